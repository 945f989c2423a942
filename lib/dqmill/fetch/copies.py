"""Local copies of web files, downloaded again only when the server says that they changed."""

import hashlib
import json
import re
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import requests
from dqmill.core import md5_of_file, replacing, write_whole
from dqmill.fetch.addresses import digest
from dqmill.fetch.client import Client
from dqmill.fetch.failures import Cause, FetchError

VALIDATORS = ("ETag", "Last-Modified")
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_START_BYTES = 1024


class Copies:
    """`log` keeps what servers said of each copy, a line at a time, so a killed run loses none.

    The copies of the addresses in `treasured` give way to neither nothing nor an error page.
    """

    def __init__(self, client: Client, log: Path, treasured: Collection[str] = ()) -> None:
        self.client = client
        self._log = log
        self._treasured = treasured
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

        def conditions(asked: str) -> dict[str, str]:
            """A redirect may lead to another file today, which the old answers say nothing of."""
            found = {}
            # A signed link has a new query every time, and its tag still stands for its content.
            if "ETag" in known and known.get("path") == _place(asked)["path"]:
                found["If-None-Match"] = known["ETag"]
            if "Last-Modified" in known and known.get("from") == _place(asked)["from"]:
                found["If-Modified-Since"] = known["Last-Modified"]
            return found if intact else {}

        def receive(response: requests.Response, body: Iterator[bytes]) -> None:
            if response.status_code == 304:
                # Reading the empty body frees the connection for the next request.
                b"".join(body)
                return
            md5 = hashlib.md5()
            with replacing(path) as partial:
                with open(partial, "wb") as file:
                    for chunk in body:
                        md5.update(chunk)
                        file.write(chunk)
                if url in self._treasured and (what := _stand_in(partial)) and not _stand_in(path):
                    raise FetchError(f"the server now sends {what}", Cause.BAD_ANSWER)
            said = {name: response.headers[name] for name in VALIDATORS if name in response.headers}
            self._remember(
                {"address": digest(url), "md5": md5.hexdigest(), **_place(response.url), **said}
            )

        self.client.get(url, receive, conditions)

    def _remember(self, entry: dict[str, str]) -> None:
        with self._lock:
            if self._known.get(entry["address"]) != entry:
                self._known[entry["address"]] = entry
                self._log.parent.mkdir(parents=True, exist_ok=True)
                with open(self._log, "a", encoding="utf-8") as file:
                    file.write(json.dumps(entry) + "\n")


def _place(url: str) -> dict[str, str]:
    return {"from": digest(url), "path": digest(url.partition("?")[0])}


def _stand_in(path: Path) -> str | None:
    """What servers send with a 200 in place of a file that is gone."""
    with open(path, "rb") as file:
        start = file.read(_START_BYTES)
    return "an HTML page" if _WEB_PAGE.match(start) else None if start else "an empty file"
