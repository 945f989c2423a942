"""A real HTTP server on loopback, whose every answer a test decides."""

import hashlib
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    cut_at: int | None = None
    stall: bool = False


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    at: float


class Server(ThreadingHTTPServer):
    """`routes` maps a path to bytes, JSON, a `Reply`, or a function of the request giving one."""

    request_queue_size = 128

    def __init__(self, context=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(context)}://127.0.0.1:{self.server_port}"
        self.routes, self.requests, self.bodies = {}, [], []
        self.active = self.most_active = 0
        self.lock, self.stopped = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, path, answer):
        self.routes[path] = answer
        return self.url + path

    def stop(self):
        if not self.stopped.is_set():
            self.stopped.set()
            self.shutdown()
            self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, parts = self.server, urlsplit(self.path)
        if server.stopped.is_set():
            self.close_connection = True
            return
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        request = Request(self.command, parts.path, query, dict(self.headers), time.monotonic())
        with server.lock:
            server.requests.append(request)
            server.active += 1
            server.most_active = max(server.most_active, server.active)
        reply = self.reply_to(request)
        server.stopped.wait(reply.delay)
        with server.lock:
            server.active -= 1
        with suppress(OSError):
            self.send(reply, request)

    do_HEAD = do_GET

    def reply_to(self, request):
        answer = self.server.routes.get(request.path, Reply(status=404))
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, Reply):
            return answer
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        tag = f'"{hashlib.md5(body).hexdigest()}"'
        if request.headers.get("If-None-Match") == tag:
            return Reply(status=304)
        return Reply(body, headers={"ETag": tag})

    def send(self, reply, request):
        body = b"" if request.method == "HEAD" else reply.body[: reply.cut_at]
        if body:
            self.server.bodies.append(request.path)
        self.send_response(reply.status)
        headers = {"Content-Length": len(reply.body), **reply.headers}
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        if reply.stall:
            self.server.stopped.wait(30)
        self.close_connection = reply.cut_at is not None or headers["Content-Length"] is None

    def log_message(self, *arguments):
        pass


def in_turn(*answers):
    """Gives these answers one by one, and the last from then on."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


@pytest.fixture
def serve(monkeypatch):
    """Starts servers, and stops them after the test. Retries wait for no backoff."""
    monkeypatch.setattr("dqmill.fetch.client.FIRST_BACKOFF_SECONDS", 0)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    servers = []

    def start(context=None):
        servers.append(Server(context))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def server(serve):
    return serve()
