"""One request, with its redirects, retries and limits. All of dqmill's HTTP goes through here."""

import json
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import requests
import urllib3.exceptions as low_level
from dqmill.fetch import responses
from dqmill.fetch.addresses import current_address, host_of, is_web_address, origin_of
from dqmill.fetch.errors import Cause, FetchError
from dqmill.fetch.guard import GuardedAdapter
from dqmill.fetch.limits import Limits
from requests.adapters import HTTPAdapter


class Host:
    def __init__(self, limits: Limits, stopped: threading.Event) -> None:
        # A pause between requests means nothing while several run at once.
        self.lanes = 1 if limits.sleep else limits.per_host
        self.has_answered = False
        self._slots = threading.Semaphore(self.lanes)
        self._sleep = limits.sleep
        self._stopped = stopped
        self._free_at = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._slots:
            while (wait := self._free_at - time.monotonic()) > 0 and not self._stopped.wait(wait):
                pass
            if self._stopped.is_set():
                raise InterruptedError
            try:
                yield
            finally:
                self.hold(self._sleep)

    def hold(self, seconds: float) -> None:
        """Start no request to this host for that long."""
        self._free_at = max(self._free_at, time.monotonic() + seconds)


T = TypeVar("T")
Receiver = Callable[[requests.Response, Iterator[bytes]], T]
# Gives the headers that make a request for an address conditional.
Conditions = Callable[[str], Mapping[str, str]]

MAX_CONNECTIONS = 48
MAX_REDIRECTS = 10
FIRST_BACKOFF_SECONDS = 0.25
# Parsed, JSON takes several times its size in memory.
MAX_JSON_MEGABYTES = 500
# The address itself has passed by then, so these can only be about the proxy's.
_UNUSABLE_PROXY = (
    requests.exceptions.InvalidSchema,
    requests.exceptions.InvalidURL,
    low_level.LocationValueError,
)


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
        self._portal, self._token = origin_of(portal), token or {}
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

    def get(self, url: str, receive: Receiver[T], conditions: Conditions = lambda url: {}) -> T:
        """Hand a 200 or 304 answer and its body to `receive`, which a retry calls afresh."""
        attempt = 0
        while True:
            try:
                return self._follow(url, receive, conditions)
            except FetchError as failure:
                if attempt >= min(failure.retries, self.limits.retries):
                    raise
                self.stopped.wait(max(failure.wait, FIRST_BACKOFF_SECONDS * 2 ** min(attempt, 8)))
                attempt += 1

    def get_json(self, url: str) -> Any:
        try:
            # Real catalogues hold raw line ends and tabs within their texts.
            return json.loads(self.get(url, self._whole_json), strict=False)
        except FetchError:
            raise
        except (ValueError, RecursionError):
            raise FetchError("the answer is not JSON", Cause.BAD_ANSWER) from None

    def post_json(self, url: str, content: object) -> None:
        """Send it once, follow no redirect, and wait no longer than the timeout in all."""
        late = FetchError(f"no answer within {self.limits.timeout:g} seconds", Cause.SILENT)
        failures = [late]

        def post() -> None:
            try:
                with self._send(url, {}, "POST", content) as response:
                    status = response.status_code
                refusal = FetchError(f"it answered {status}", Cause.BAD_ANSWER)
                failures[:] = [] if 200 <= status < 300 else [refusal]
            except FetchError as failure:
                failures[:] = [failure]
            except Exception as error:
                # Its text, and a thread's traceback, would show an address that may be a secret.
                failures[:] = [FetchError(type(error).__name__, Cause.UNREACHABLE)]

        # The timeout of requests starts again with each byte, so a slow server could outlast it.
        sender = threading.Thread(target=post, daemon=True)
        sender.start()
        sender.join(self.limits.timeout)
        for failure in failures:
            raise failure

    def answers(self, url: str) -> bool:
        """Whether the host gives any answer at all just now."""
        try:
            with self.host(url).turn(), self._send(url, {}, "HEAD") as response:
                return not responses.is_from_own_network(response, bool(self._proxy_for(url)))
        except FetchError:
            return False

    def _follow(self, url: str, receive: Receiver[T], conditions: Conditions) -> T:
        for _ in range(MAX_REDIRECTS + 1):
            if not is_web_address(url):
                raise FetchError("not an http or https address", Cause.BAD_ADDRESS)
            headers, host = conditions(url), self.host(url)
            with host.turn(), self._send(url, headers) as response:
                proxied = bool(self._proxy_for(url))
                host.has_answered |= not responses.is_from_own_network(response, proxied)
                if response.is_redirect:
                    url = responses.redirect_target(url, response)
                    continue
                status = response.status_code
                if status in responses.GOOD_STATUSES or (status == 304 and headers):
                    response.url = url
                    return receive(response, self._body(response))
                if status in responses.GONE_STATUSES and current_address(url) != url:
                    url = current_address(url)
                    continue
                failure = responses.refusal(response, self.limits, proxied)
                if failure.wait <= self.limits.max_wait:
                    host.hold(failure.wait)
                raise failure
        raise FetchError(f"more than {MAX_REDIRECTS} redirects", Cause.BAD_ANSWER)

    def _proxy_for(self, url: str) -> dict[str, str]:
        if (origin := origin_of(url)) not in self._proxies:
            proxy = requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))
            self._proxies[origin] = {"all": proxy} if proxy else {}
        return self._proxies[origin]

    def _send(
        self, url: str, headers: Mapping[str, str], method: str = "GET", content: object = None
    ) -> requests.Response:
        retries, proxies = self.limits.retries, {}
        try:
            # Some addresses name one host to one parser and another to the next.
            sent_to = origin_of(requests.Request("GET", url).prepare().url or "")
            token = self._token if origin_of(url) == sent_to == self._portal else {}
            proxies = self._proxy_for(url)
            return self._session.request(
                method,
                url,
                headers={**headers, **token},
                json=content,
                timeout=self.limits.timeout,
                proxies=proxies,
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
        except (ValueError, low_level.HTTPError) as error:
            if proxies and isinstance(error, _UNUSABLE_PROXY):
                raise FetchError("the proxy's address is unusable", Cause.UNREACHABLE) from None
            raise FetchError("a malformed address or header", Cause.BAD_ADDRESS) from None

    def _body(self, response: requests.Response) -> Iterator[bytes]:
        for chunk in responses.body_of(response, self.limits):
            if self.stopped.is_set():
                raise InterruptedError
            yield chunk

    def _whole_json(self, response: requests.Response, _: Iterator[bytes]) -> bytes:
        most = min(self.limits.max_megabytes, MAX_JSON_MEGABYTES)
        return b"".join(responses.body_of(response, replace(self.limits, max_megabytes=most)))
