"""One GET, with its redirects, retries and limits. All of dqmill's HTTP goes through here."""

import json
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
import urllib3.exceptions as low_level
from dqmill.fetch.addresses import host_of, is_web_address
from dqmill.fetch.failures import Cause, FetchError
from dqmill.fetch.guard import GuardedAdapter
from dqmill.fetch.hosts import Host
from dqmill.fetch.limits import Limits
from requests.adapters import HTTPAdapter
from urllib3 import Retry

T = TypeVar("T")
Receiver = Callable[[requests.Response, Iterator[bytes]], T]

MAX_CONNECTIONS = 48
MAX_REDIRECTS = 10
FIRST_BACKOFF_SECONDS = 0.25
PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
# A proxy or a hotel's network wants a login: the publisher never saw the request.
OWN_NETWORK_STATUSES = (407, 511)


class _Session(requests.Session):
    def resolve_redirects(self, *args: Any, **kwargs: Any) -> Any:
        """Even when told not to follow a redirect, requests would read its body without limit."""
        return iter(())


class Client:
    """Safe to share between threads.

    With `allowed_hosts`, private addresses of any other host are refused. `token` holds headers
    that go to the scheme, host and port of `portal`, and nowhere else.
    """

    def __init__(
        self,
        limits: Limits,
        *,
        allowed_hosts: Collection[str] | None = None,
        portal: str = "",
        token: Mapping[str, str] | None = None,
    ) -> None:
        self.limits = limits
        self.allowed_hosts = allowed_hosts
        self.stopped = threading.Event()
        self._portal, self._token = _origin(portal), token or {}
        self._hosts: dict[str, Host] = {}
        self._proxies: dict[tuple[str, str], dict[str, str]] = {}
        self._session = _Session()
        # Else requests would offer the passwords in ~/.netrc to any host that a catalogue names.
        self._session.trust_env = False
        self._session.verify = (
            os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or True
        )
        # Uncompressed, a body has a length to hold it to, and an ETag that servers honour.
        self._session.headers.update({"User-Agent": "dqmill", "Accept-Encoding": "identity"})
        pools: dict[str, Any] = {"pool_connections": 128, "pool_maxsize": limits.per_host}
        adapter = (
            HTTPAdapter(**pools)
            if allowed_hosts is None
            else GuardedAdapter(allowed_hosts, **pools)
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, adapter)

    def host(self, url: str) -> Host:
        name = host_of(url)
        return self._hosts.get(name) or self._hosts.setdefault(
            name, Host(self.limits, self.stopped)
        )

    def get(self, url: str, receive: Receiver[T], headers: Mapping[str, str] | None = None) -> T:
        """Hand a 200 or 304 answer and its body to `receive`, which a retry calls afresh."""
        attempt = 0
        while True:
            try:
                return self._follow(url, receive, headers or {})
            except FetchError as failure:
                if attempt >= min(failure.retries, self.limits.retries):
                    raise
                self.stopped.wait(max(failure.wait, FIRST_BACKOFF_SECONDS * 2 ** min(attempt, 8)))
                attempt += 1

    def get_json(self, url: str) -> Any:
        try:
            return json.loads(self.get(url, lambda _, body: b"".join(body)))
        except FetchError:
            raise
        except (ValueError, RecursionError):
            raise FetchError("the answer is not JSON", Cause.BAD_ANSWER) from None

    def answers(self, url: str) -> bool:
        """Whether the host gives any answer at all just now."""
        try:
            with self.host(url).turn(), self._send(url, {}, "HEAD") as response:
                return response.status_code not in OWN_NETWORK_STATUSES
        except FetchError:
            return False

    def _follow(self, url: str, receive: Receiver[T], headers: Mapping[str, str]) -> T:
        for _ in range(MAX_REDIRECTS + 1):
            if not is_web_address(url):
                raise FetchError("not an http or https address", Cause.BAD_ADDRESS)
            with self.host(url).turn(), self._send(url, headers) as response:
                self.host(url).has_answered = True
                if not response.is_redirect:
                    self._check_status(url, response, conditional=bool(headers))
                    return receive(response, self._body(response))
                try:
                    url = urljoin(url, self._session.get_redirect_target(response))
                except ValueError:
                    raise FetchError("a malformed redirect", Cause.BAD_ANSWER) from None
        raise FetchError(f"more than {MAX_REDIRECTS} redirects", Cause.BAD_ANSWER)

    def _send(self, url: str, headers: Mapping[str, str], method: str = "GET") -> requests.Response:
        retries, origin = self.limits.retries, _origin(url)
        try:
            # Some addresses name one host to one parser and another to the next.
            sent_to = _origin(requests.Request("GET", url).prepare().url or "")
            if origin not in self._proxies:
                proxy = requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))
                self._proxies[origin] = {"all": proxy} if proxy else {}
            return self._session.request(
                method,
                url,
                headers={**headers, **(self._token if origin == sent_to == self._portal else {})},
                timeout=self.limits.timeout,
                proxies=self._proxies[origin],
                allow_redirects=False,
                stream=True,
            )
        except FetchError:
            raise
        except requests.ReadTimeout:
            problem = f"no answer within {self.limits.timeout:g} seconds"
            raise FetchError(problem, Cause.SILENT, retries=1) from None
        except requests.exceptions.SSLError:
            raise FetchError("no trusted secure connection", Cause.UNREACHABLE, retries=1) from None
        except requests.ConnectTimeout:
            raise FetchError("no connection in time", Cause.UNREACHABLE, retries=1) from None
        except requests.ConnectionError as error:
            if isinstance(error.args[0], low_level.ProtocolError):
                raise FetchError("the server hung up", Cause.SILENT, retries=retries) from None
            raise FetchError("no connection", Cause.UNREACHABLE, retries=retries) from None
        except (ValueError, low_level.HTTPError):
            raise FetchError("a malformed address or header", Cause.BAD_ADDRESS) from None

    def _check_status(self, url: str, response: requests.Response, conditional: bool) -> None:
        status = response.status_code
        if status == 200 or (status == 304 and conditional):
            return
        problem = f"HTTP {status}"
        if status not in PASSING_STATUSES:
            ours = status in OWN_NETWORK_STATUSES
            raise FetchError(problem, Cause.UNREACHABLE if ours else Cause.BAD_ANSWER)
        try:
            wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        except (low_level.InvalidHeader, ValueError, OverflowError):
            wait = 0
        if wait > self.limits.max_wait:
            raise FetchError(f"{problem}, and asked to wait {wait:.0f} seconds", Cause.LIMIT)
        self.host(url).hold(wait)
        cause = Cause.LIMIT if status == 429 else Cause.BAD_ANSWER
        raise FetchError(problem, cause, retries=self.limits.retries, wait=wait)

    def _body(self, response: requests.Response) -> Iterator[bytes]:
        limits = self.limits
        too_large = FetchError(f"larger than {limits.max_megabytes:g} MB", Cause.LIMIT)
        room, deadline = limits.max_megabytes * 1e6, time.monotonic() + limits.max_seconds
        if (response.raw.length_remaining or 0) > room:
            raise too_large
        try:
            while chunk := response.raw.read1(2**18, decode_content=True):
                if (room := room - len(chunk)) < 0:
                    raise too_large
                if time.monotonic() > deadline:
                    raise FetchError(f"slower than {limits.max_seconds:g} seconds", Cause.LIMIT)
                if self.stopped.is_set():
                    raise InterruptedError
                yield chunk
        except low_level.ReadTimeoutError:
            raise FetchError("the download stalled", Cause.BAD_ANSWER, retries=1) from None
        except low_level.HTTPError:
            problem = "the download was cut off"
            raise FetchError(problem, Cause.BAD_ANSWER, retries=limits.retries) from None


def _origin(url: str) -> tuple[str, str]:
    return urlsplit(url).scheme, host_of(url)
