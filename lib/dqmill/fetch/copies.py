"""Local copies of web files, downloaded again only when the server says that they changed."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import requests
from dqmill.fetch.addresses import digest
from dqmill.fetch.client import Client
from dqmill.files import md5_of_file, replacing, write_whole

CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Copies:
    """`log` keeps what servers said of each copy, a line at a time, so a killed run loses none."""

    def __init__(self, client: Client, log: Path) -> None:
        self.client = client
        self._log = log
        self._lock = threading.Lock()
        self._known: dict[str, dict[str, str]] = {}
        lines = log.read_bytes().splitlines(keepends=True) if log.exists() else []
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self._known[entry["address"]] = entry
        if len(lines) != len(self._known):
            write_whole(log, "".join(json.dumps(entry) + "\n" for entry in self._known.values()))

    def update(self, url: str, path: Path) -> None:
        """Make `path` hold what `url` serves now. A failure leaves it as it was."""
        known = self._known.get(digest(url), {})
        intact = known and known.get("md5") == md5_of_file(path)
        conditions = {
            ask: known[said] for said, ask in CONDITIONS.items() if intact and said in known
        }

        def receive(response: requests.Response, body: Iterator[bytes]) -> None:
            if response.status_code == 304:
                # Reading the empty body frees the connection for the next request.
                b"".join(body)
                return
            md5 = hashlib.md5()
            with replacing(path) as partial, open(partial, "wb") as file:
                for chunk in body:
                    md5.update(chunk)
                    file.write(chunk)
            said = {name: response.headers[name] for name in CONDITIONS if name in response.headers}
            self._remember({"address": digest(url), "md5": md5.hexdigest(), **said})

        self.client.get(url, receive, conditions)

    def _remember(self, entry: dict[str, str]) -> None:
        with self._lock:
            if self._known.get(entry["address"]) != entry:
                self._known[entry["address"]] = entry
                self._log.parent.mkdir(parents=True, exist_ok=True)
                with open(self._log, "a", encoding="utf-8") as file:
                    file.write(json.dumps(entry) + "\n")
