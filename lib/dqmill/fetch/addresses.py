"""What an address is: a web address or not, private or public, and the name of its copy."""

import hashlib
import ipaddress
import re
from collections.abc import Collection
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

# IPv6 ranges whose last 32 bits are the IPv4 address that a gateway will really reach.
_CARRIES_IPV4 = [ipaddress.ip_network(net) for net in ("::ffff:0:0/96", "64:ff9b::/96")]
_PUBLIC_IPV6 = ipaddress.ip_network("2000::/3")
# Socrata retired the first form of its export address, and its catalogues now list the second.
_SOCRATA_OLD, _SOCRATA_NEW = "/api/views/{}/rows.csv", "/api/v3/views/{}/export.csv"
_SOCRATA_ID = r"(\w{4}-\w{4})"
_WHOLE_TABLE = r"(?=(\?accessType=DOWNLOAD)?$)"
# The parts of a signed link that are new each time.
_SIGNING = re.compile(
    r"x-(amz|goog)-.*|signature|expires|policy|key-pair-id|awsaccesskeyid|googleaccessid|token"
    r"|s(ig|[eptv]|pr|k[a-z]+)",
    re.IGNORECASE,
)


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def has_scheme(text: str) -> bool:
    """True for `ftp://host/file` as well, and false for a path."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", text) is not None


def host_of(url: str) -> str:
    """The host, with its port if the address gives one. Empty for a malformed address."""
    return urlsplit(url).netloc.rpartition("@")[2].lower() if is_web_address(url) else ""


def origin_of(url: str) -> tuple[str, str]:
    return url.partition(":")[0].lower(), host_of(url)


def is_listed(name: str, port: int | None, hosts: Collection[str]) -> bool:
    """Whether `hosts` holds this name alone, which covers every port, or `name:port`."""
    name = name.lower().strip("[]").rstrip(".")
    spellings = {name, f"[{name}]", f"{name}:{port}", f"[{name}]:{port}"}
    return any(host.lower().rstrip(".") in spellings for host in hosts)


def is_private(address: str) -> bool:
    """Whether an IP address is anything but an ordinary one of the public internet."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if any(ip in network for network in _CARRIES_IPV4):
            ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        elif ip.sixtofour:
            ip = ip.sixtofour
        elif ip not in _PUBLIC_IPV6:
            return True
    return not ip.is_global or ip.is_multicast


def current_address(url: str) -> str:
    return re.sub(_SOCRATA_OLD.format(_SOCRATA_ID) + _WHOLE_TABLE, _SOCRATA_NEW.format(r"\1"), url)


def former_address(url: str) -> str:
    return re.sub(_SOCRATA_NEW.format(_SOCRATA_ID) + _WHOLE_TABLE, _SOCRATA_OLD.format(r"\1"), url)


def unsigned(url: str) -> str:
    parts = urlsplit(url)
    kept = [pair for pair in parse_qsl(parts.query, True) if not _SIGNING.fullmatch(pair[0])]
    return parts._replace(query=urlencode(kept, errors="replace")).geturl()


def url_digest(url: str) -> str:
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:16]


def url_file_name(url: str) -> str:
    """The last part of an address, reduced to characters that are safe in any file name."""
    return safe_file_name(unquote(re.split("[?#]", url)[0].rstrip("/").rpartition("/")[2]))


def safe_file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "_", name)[-100:].strip("._-") or "file"


def unique_file_name(url: str) -> str:
    """A safe name that no other address shares."""
    stem, dot, extension = url_file_name(url).partition(".")
    return f"{stem}-{url_digest(url)}{dot}{extension}"
