"""Keeps requests away from private addresses.

A name may resolve differently each time that it is looked up. So the check is made where the
socket is opened, and the socket goes to the very address that passed.
"""

import socket
from collections.abc import Collection
from typing import Any

from dqmill.fetch.addresses import is_listed, is_private
from dqmill.fetch.errors import Cause, FetchError
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.exceptions import ConnectTimeoutError, NameResolutionError
from urllib3.util import parse_url


class GuardedAdapter(HTTPAdapter):
    def __init__(self, allowed_hosts: Collection[str], **options: Any) -> None:
        super().__init__(**options)
        self._allowed_hosts = allowed_hosts
        pools = self.poolmanager.pool_classes_by_scheme
        self.poolmanager.pool_classes_by_scheme = {
            scheme: _guarded(pool, allowed_hosts) for scheme, pool in pools.items()
        }

    def request_url(self, request: Any, proxies: Any) -> str:
        # A proxy opens the socket itself, so all that can be checked is our own look-up.
        if proxies:
            target = parse_url(request.url)
            host = (target.host or "").strip("[]")
            if not is_listed(host, target.port, self._allowed_hosts):
                try:
                    public_addresses(host, target.port)
                except socket.gaierror:
                    if "." not in host:
                        raise _refusal(host) from None
        return super().request_url(request, proxies)


def public_addresses(host: str, port: int | None) -> list[str]:
    """Every address of a host, or a refusal if any of them is private."""
    found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if any(map(is_private, found)):
        raise _refusal(host)
    return found


def _refusal(host: str) -> FetchError:
    return FetchError(f'{host} is a private address, and not in "allowed_hosts"', Cause.PRIVATE)


def _guarded(pool: type[HTTPConnectionPool], allowed_hosts: Collection[str]) -> type:
    plain: Any = pool.ConnectionCls

    class Connection(plain):
        _dns_host: str

        def _new_conn(self) -> socket.socket:
            name = self._dns_host
            if is_listed(name, self.port, allowed_hosts):
                return super()._new_conn()
            try:
                *others, last = public_addresses(name.strip("[]"), self.port)
            except socket.gaierror as error:
                raise NameResolutionError(name, self, error) from error
            try:
                for self._dns_host in others:
                    try:
                        return super()._new_conn()
                    except ConnectTimeoutError:
                        continue
                self._dns_host = last
                return super()._new_conn()
            finally:
                # The certificate and the Host header go by the name.
                self._dns_host = name

    return type(pool.__name__, (pool,), {"ConnectionCls": Connection})
