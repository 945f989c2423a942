"""What a server's answer means: its status, where it leads, and whether its body is whole."""

import codecs
import time
from collections.abc import Iterator
from email.message import Message
from string import punctuation
from urllib.parse import quote, urljoin, urlsplit

import requests
import urllib3.exceptions as low_level
from dqmill.fetch.addresses import origin_of, safe_file_name
from dqmill.fetch.errors import Cause, FetchError
from dqmill.fetch.limits import Limits
from urllib3 import Retry

# 203 is a 200 that a proxy has touched.
GOOD_STATUSES = (200, 203)
GONE_STATUSES = (404, 410)
# With 202 a portal says that it is still preparing an export. Neither is a fault in the file.
COME_BACK_STATUSES = (202, 429)
PASSING_STATUSES = (*COME_BACK_STATUSES, 408, 425, 500, 502, 503, 504)
# A proxy or a hotel's network wants a login: the publisher never saw the request.
OWN_NETWORK_STATUSES = (407, 511)
# What a proxy says in the publisher's place when it may not, or cannot, reach it.
PROXY_STATUSES = (403, 502, 503, 504)
# Servers say these of any file, whatever it holds.
_DEFAULT_CHARSETS = ("utf-8", "ascii", "iso8859-1")


def is_from_own_network(response: requests.Response, proxied: bool) -> bool:
    # Within an https tunnel, only the publisher can answer.
    may_be_proxy = proxied and urlsplit(response.url).scheme == "http"
    return response.status_code in OWN_NETWORK_STATUSES + PROXY_STATUSES * may_be_proxy


def refusal(response: requests.Response, limits: Limits, proxied: bool) -> FetchError:
    """The failure that an error status stands for."""
    status = response.status_code
    problem = f"HTTP {status}"
    cause = Cause.LIMIT if status in COME_BACK_STATUSES else Cause.BAD_ANSWER
    if is_from_own_network(response, proxied):
        cause = Cause.UNREACHABLE
    if status not in PASSING_STATUSES:
        return FetchError(problem, cause)
    try:
        wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except (low_level.InvalidHeader, ValueError, OverflowError):
        wait = 0
    if wait > limits.max_wait:
        problem = f"{problem}, and asked to wait {wait:.0f} seconds"
        return FetchError(problem, Cause.LIMIT, wait=wait)
    return FetchError(problem, cause, retries=limits.retries, wait=wait)


def redirect_target(url: str, response: requests.Response) -> str:
    """As in a browser, bytes past ASCII go back as they came, and a login stays with its host."""
    try:
        location = quote(response.headers["Location"].strip(), punctuation, encoding="latin-1")
        here, target = urlsplit(url), urljoin(url, location)
        there = urlsplit(target)
    except ValueError:
        raise FetchError("a malformed redirect", Cause.BAD_ANSWER) from None
    if here.username and not there.username and origin_of(url) == origin_of(target):
        return there._replace(netloc=here.netloc).geturl()
    return target


def description(response: requests.Response) -> dict[str, str]:
    """The `charset` and the file's `name`, as far as the server states them."""
    headers, found = Message(), {}
    for header in ("Content-Type", "Content-Disposition"):
        headers[header] = response.headers.get(header, "")
    if name := headers.get_filename():
        found["name"] = safe_file_name(name.replace("\\", "/").rpartition("/")[2])
    try:
        charset = codecs.lookup(headers.get_content_charset() or "ascii").name
        b"".decode(charset)
    except (LookupError, ValueError):
        return found
    return found if charset in _DEFAULT_CHARSETS else found | {"charset": charset}


def body_of(response: requests.Response, limits: Limits) -> Iterator[bytes]:
    too_large = FetchError(f"larger than {limits.max_megabytes:g} MB", Cause.LIMIT)
    cut_off = FetchError("the download was cut off", Cause.BAD_ANSWER, retries=limits.retries)
    room, deadline = limits.max_megabytes * 1e6, time.monotonic() + limits.max_seconds
    if (response.raw.length_remaining or 0) > room:
        raise too_large
    try:
        while chunk := response.raw.read1(2**18, decode_content=True):
            if (room := room - len(chunk)) < 0:
                raise too_large
            if time.monotonic() > deadline:
                raise FetchError(f"slower than {limits.max_seconds:g} seconds", Cause.LIMIT)
            yield chunk
    except low_level.ReadTimeoutError:
        raise FetchError("the download stalled", Cause.BAD_ANSWER, retries=1) from None
    except low_level.HTTPError:
        raise cut_off from None
    if _ends_within_compression(response):
        raise cut_off


def _ends_within_compression(response: requests.Response) -> bool:
    """urllib3 takes half a gzip stream for the whole, and has no public way to ask."""
    decoder = getattr(response.raw, "_decoder", None)
    has_trailing_bytes = getattr(decoder, "_state", 0) == 2
    is_at_end = getattr(getattr(decoder, "_obj", None), "eof", True)
    has_body = (
        response.status_code in GOOD_STATUSES and response.headers.get("Content-Length") != "0"
    )
    return has_body and not (is_at_end or has_trailing_bytes)
