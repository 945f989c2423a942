import gzip
import threading
from email.utils import formatdate
from itertools import pairwise
from time import time

import pytest
from dqmill.fetch.client import Client
from dqmill.fetch.downloads import Copies, NetworkDown, download_all
from dqmill.fetch.errors import Cause, FetchError
from dqmill.fetch.limits import Limits

from fetch.loopback import Reply, in_turn


def get(url, client=None, **limits):
    return (client or Client(Limits(**limits))).get(url, lambda response, body: b"".join(body))


@pytest.fixture
def download(tmp_path):
    def run(urls, **limits):
        paths = {url: tmp_path / str(number) for number, url in enumerate(urls)}
        return download_all(Copies(Client(Limits(**limits)), tmp_path / "log"), paths)

    return run


@pytest.mark.parametrize(
    "first", [Reply(status=500), Reply(status=429), Reply(b"whole", cut_at=2), Reply(delay=30)]
)
def test_a_passing_failure_is_tried_again(server, first):
    assert get(server.add("/a", in_turn(first, b"whole")), timeout=0.5) == b"whole"


@pytest.mark.parametrize(
    ("reply", "problem", "requests"),
    [
        (Reply(status=404), "HTTP 404", 1),
        (Reply(b"part", status=206), "HTTP 206", 1),
        (Reply(status=304), "HTTP 304", 1),
        (Reply(status=500), "HTTP 500", 4),
        (Reply(b"whole", cut_at=2), "cut off", 4),
        (
            Reply(b"2\r\nab\r\n", headers={"Transfer-Encoding": "chunked", "Content-Length": None}),
            "cut off",
            4,
        ),
        (Reply(b"whole", cut_at=2, stall=True), "stalled", 2),
        (Reply(status=302, headers={"Location": "/a"}), "redirects", 11),
        (Reply(status=302, headers={"Location": "file:///a.csv"}), "not an http", 1),
        (Reply(status=429, headers={"Retry-After": 3600}), "asked to wait", 1),
    ],
)
def test_a_lasting_failure_says_why(server, reply, problem, requests):
    with pytest.raises(FetchError, match=problem):
        get(server.add("/a", reply), timeout=0.5)
    assert len(server.requests) == requests


@pytest.mark.parametrize("when", [lambda: 7, lambda: formatdate(time() + 60, usegmt=True)])
def test_retry_after_is_honoured(server, when):
    class Recorder(threading.Event):
        def wait(self, seconds):
            raise InterruptedError(seconds)

    client = Client(Limits())
    client.stopped = Recorder()
    with pytest.raises(InterruptedError) as waited:
        get(server.add("/a", Reply(status=429, headers={"Retry-After": when()})), client)
    assert waited.value.args[0] >= 7


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"x" * 2000),
        Reply(b"x" * 2000, headers={"Content-Length": None}),
        Reply(gzip.compress(b"x" * 100_000), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_the_size_limit_holds_whatever_the_headers_say(server, reply):
    with pytest.raises(FetchError, match="larger than") as failure:
        get(server.add("/a", reply), max_megabytes=0.001)
    assert failure.value.cause is Cause.LIMIT


def test_a_token_goes_only_to_the_portal(serve, tmp_path, monkeypatch):
    portal, other = serve(), serve()
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    url = portal.add("/a", Reply(status=302, headers={"Location": other.add("/b", b"x")}))
    assert get(url, Client(Limits(), portal=portal.url, token={"X-App-Token": "secret"})) == b"x"
    assert portal.requests[0].headers["X-App-Token"] == "secret"
    assert not {"X-App-Token", "Authorization"} & other.requests[0].headers.keys()


def test_hosts_run_side_by_side_each_within_its_limit(serve, download):
    servers, together = [serve(), serve()], threading.Barrier(4, timeout=20)
    urls = [
        server.add(f"/{number}", lambda request: Reply(b"%d" % together.wait()))
        for server in servers
        for number in range(6)
    ]
    assert download(urls, per_host=2, retries=0) == {}
    assert [server.most_active for server in servers] == [2, 2]


def test_sleep_is_the_pause_between_requests_to_one_host(server, download):
    download([server.add(f"/{number}", b"x") for number in range(4)], sleep=0.05)
    assert all(b.at - a.at >= 0.05 for a, b in pairwise(server.requests))


def test_last_modified_makes_a_request_conditional(server, download):
    stamp = "Wed, 01 Jan 2020 00:00:00 GMT"
    url = server.add(
        "/a", in_turn(Reply(b"x", headers={"Last-Modified": stamp}), Reply(status=304))
    )
    assert download([url]) == download([url]) == {}
    assert server.requests[1].headers["If-Modified-Since"] == stamp


def test_a_dead_host_beside_a_live_one_is_that_hosts_failure(serve, download):
    live, dead = serve(), serve()
    dead.stop()
    failures = download([live.add("/a", b"x"), *(f"{dead.url}/{n}" for n in range(50))])
    assert [failure.cause for failure in failures.values()] == [Cause.UNREACHABLE] * 50


def test_a_network_that_goes_down_halfway_is_noticed(server, download):
    def go_down(request):
        server.stop()
        return b"x"

    with pytest.raises(NetworkDown):
        download([server.add("/a", go_down), server.add("/b", b"x")], per_host=1)


def test_a_terminal_gets_a_progress_bar(server, download, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    download([server.add(f"/{number}", b"x") for number in range(3)])
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize("length", [{}, {"Content-Length": None}])
def test_half_a_gzip_stream_is_cut_off(server, length):
    text = b"".join(b"%d\n" % number for number in range(5000))
    packed, headers = gzip.compress(text), {"Content-Encoding": "gzip", **length}
    for whole in (packed, packed + b"\0\0\0\0"):
        assert get(server.add("/a", Reply(whole, headers=headers))) == text
    with pytest.raises(FetchError, match="cut off"):
        get(server.add("/a", Reply(packed[:3000], headers=headers)))


def test_an_export_that_is_being_prepared_is_waited_for_and_no_fault(server):
    assert get(server.add("/a", in_turn(Reply(b"pending", status=202), b"whole"))) == b"whole"
    with pytest.raises(FetchError) as failure:
        get(server.add("/a", Reply(status=202)))
    assert failure.value.cause is Cause.LIMIT


@pytest.mark.parametrize(("raw", "path"), [("/\xa3 1", "/%A3%201"), ("/\xc2\xa3", "/%C2%A3")])
def test_a_redirect_past_ascii_is_followed(server, raw, path):
    server.add(path, b"x")
    assert get(server.add("/a", Reply(status=302, headers={"Location": raw}))) == b"x"


def test_a_login_follows_a_redirect_within_its_host_only(serve):
    home, other = serve(), serve()
    second = home.add("/b", Reply(status=302, headers={"Location": other.add("/c", b"x")}))
    first = home.add("/a", Reply(status=302, headers={"Location": second}))
    assert get(first.replace("//", "//me:secret@")) == b"x"
    sent = ["Authorization" in request.headers for request in home.requests + other.requests]
    assert sent == [True, True, False]


def test_a_redirect_that_leads_to_another_file_is_not_asked_conditionally(
    server, download, tmp_path
):
    def dated(body):
        headers = {"Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT", "ETag": '"1"'}
        return lambda request: (
            Reply(status=304)
            if {"If-Modified-Since", "If-None-Match"} & request.headers.keys()
            else Reply(body, headers=headers)
        )

    for month in ("may", "june", "june"):
        target = server.add(f"/{month}", dated(month.encode()))
        download([server.add("/latest", Reply(status=302, headers={"Location": target}))])
        assert (tmp_path / "0").read_text() == month
    assert server.bodies == ["/may", "/june"]


def test_a_host_that_wants_a_long_pause_is_left_alone(server, download):
    busy = Reply(status=429, headers={"Retry-After": 3600})
    failures = download([server.add(f"/{number}", busy) for number in range(30)], per_host=1)
    assert [failure.cause for failure in failures.values()] == [Cause.LIMIT] * 30
    assert len(server.requests) == 4


@pytest.mark.parametrize("scheme", ["http", "socks9", "gopher"])
def test_a_proxy_that_reaches_nobody_is_our_own_fault(serve, download, monkeypatch, scheme):
    proxy, publisher = serve(), serve()
    proxy.add("/a", Reply(status=503))
    monkeypatch.setenv("http_proxy", proxy.url.replace("http", scheme))
    with pytest.raises(NetworkDown):
        download([publisher.add("/a", b"x")])


def test_the_limit_of_a_catalogue_is_held_before_it_is_read(server):
    url = server.add("/a", Reply(b"[", headers={"Content-Length": 501_000_000}))
    with pytest.raises(FetchError, match="larger than 500 MB"):
        Client(Limits()).get_json(url)
