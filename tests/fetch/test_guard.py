"""Addresses other than loopback appear here only as text: no socket is opened to them."""

import shutil
import socket
import ssl
from pathlib import Path

import pytest
from dqmill.fetch.addresses import is_private, unique_file_name
from dqmill.fetch.client import Client
from dqmill.fetch.errors import Cause, FetchError
from dqmill.fetch.limits import Limits
from hypothesis import given
from hypothesis import strategies as st

from fetch.loopback import Reply


def get(url, allowed=()):
    client = Client(Limits(retries=0), allowed_hosts=allowed)
    return client.get(url, lambda response, body: b"".join(body))


def refused(url, allowed=()):
    with pytest.raises(FetchError) as failure:
        get(url, allowed)
    return failure.value.cause is Cause.PRIVATE


@pytest.fixture
def lookups(monkeypatch):
    """Every name is 127.0.0.1, which passes for public. Gives the names that were looked up."""
    names, real = [], socket.getaddrinfo

    def resolve(host, *arguments, **options):
        names.append(host)
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr("dqmill.fetch.guard.is_private", lambda address: False)
    return names


PRIVATE = """127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1
    224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1
    ::127.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private_addresses(address):
    assert is_private(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:4700::1", "64:ff9b::93.184.215.14"])
def test_public_addresses(address):
    assert not is_private(address)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1", "0x7f.0.0.1"])
def test_loopback_is_refused_however_it_is_spelled(server, host):
    assert refused(f"http://{host}:{server.server_port}/a")
    assert not server.requests


def test_a_listed_host_is_allowed_but_not_where_it_redirects(serve):
    portal, inside = serve(), serve()
    allowed = [portal.url.removeprefix("http://")]
    assert get(portal.add("/a", b"x"), allowed) == b"x"
    redirect = Reply(status=302, headers={"Location": inside.add("/secret", b"x")})
    assert refused(portal.add("/b", redirect), allowed)
    assert not inside.requests


def test_the_socket_goes_to_the_address_that_was_checked(server, lookups):
    server.add("/a", b"x")
    assert get(f"http://portal.test:{server.server_port}/a") == b"x"
    assert lookups == ["portal.test", "127.0.0.1"]
    assert server.requests[0].headers["Host"] == f"portal.test:{server.server_port}"


def test_a_proxy_is_used_and_is_no_way_round(serve, monkeypatch):
    proxy, inside = serve(), serve()
    monkeypatch.setenv("http_proxy", proxy.url)
    proxy.add("/a", b"through the proxy")
    assert refused(f"{inside.url}/a")
    assert not proxy.requests
    assert get(f"{inside.url}/a", ["127.0.0.1"]) == b"through the proxy"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_certificate_is_checked_against_the_name(serve, lookups, shell, monkeypatch):
    request = (
        "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=portal.test"
    )
    shell("openssl", *request.split(), "-addext", "subjectAltName=DNS:portal.test")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server = serve(context)
    server.add("/a", b"x")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "cert.pem")
    assert get(f"https://portal.test:{server.server_port}/a") == b"x"
    with pytest.raises(FetchError, match="secure connection"):
        get(f"https://other.test:{server.server_port}/a")


@given(
    st.text() | st.lists(st.sampled_from(["..", "/", "%2e", "%2f", "\\", "a" * 300])).map("".join)
)
def test_no_address_names_a_file_outside_the_cache(tail):
    name = unique_file_name(f"http://portal.test/{tail}")
    assert Path(name).name == name
    assert name[0].isalnum()
    assert len(name.encode()) < 200
