"""Local copies of web files: many at once, and again only when the server says they changed."""

import hashlib
import json
import queue
import re
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import requests
from dqmill.core import (
    DqError,
    md5_of_file,
    progress,
    remove_partials,
    replacing,
    write_whole,
)
from dqmill.fetch.addresses import host_of, is_listed, unsigned, url_digest
from dqmill.fetch.client import MAX_CONNECTIONS, Client
from dqmill.fetch.errors import Cause, FetchError
from dqmill.fetch.responses import description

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
        known = self._known.get(url_digest(url), {})
        intact = known and known.get("md5") == md5_of_file(path)

        def conditions(asked: str) -> dict[str, str]:
            """A redirect may lead to another file today, which the old answers say nothing of."""
            found = {}
            # A signed link is signed anew every time, and its tag still stands for its content.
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
            said |= description(response)
            self._remember(
                {"address": url_digest(url), "md5": md5.hexdigest(), **_place(response.url), **said}
            )

        self.client.get(url, receive, conditions)

    def stated(self, url: str, fact: str) -> str:
        """What the server last gave as the copy's `name` or `charset`, if anything."""
        return self._known.get(url_digest(url), {}).get(fact, "")

    def _remember(self, entry: dict[str, str]) -> None:
        with self._lock:
            if self._known.get(entry["address"]) != entry:
                self._known[entry["address"]] = entry
                self._log.parent.mkdir(parents=True, exist_ok=True)
                with open(self._log, "a", encoding="utf-8") as file:
                    file.write(json.dumps(entry) + "\n")


def _place(url: str) -> dict[str, str]:
    return {"from": url_digest(url), "path": url_digest(unsigned(url))}


def _stand_in(path: Path) -> str | None:
    """What servers send with a 200 in place of a file that is gone."""
    with open(path, "rb") as file:
        start = file.read(_START_BYTES)
    return "an HTML page" if _WEB_PAGE.match(start) else None if start else "an empty file"


# A host that has turned us away from this many of its addresses in a row is given up.
PATIENCE = 4
# This many public hosts, all unreachable, are an outage even while listed hosts answer.
OUTAGE_HOSTS = 3
_UNANSWERED = (Cause.UNREACHABLE, Cause.SILENT)

Outcome = tuple[str, BaseException | None]


class NetworkDown(DqError):
    def __init__(self, url: str, failure: FetchError) -> None:
        super().__init__(
            f"The network seems to be down: no host answers ({host_of(url)}: {failure}).",
            advice="Check the connection and any proxy, then run this again.",
        )


def download_all(
    copies: Copies,
    paths: Mapping[str, Path],
    *,
    done: Callable[[str], object] = lambda url: None,
    fetched_before: Collection[str] = (),
) -> dict[str, FetchError]:
    """Bring each address to its path, and return the failures. Raises `NetworkDown`."""
    failures: dict[str, FetchError] = {}

    def attempt(urls: Collection[str]) -> None:
        with (
            progress("Fetching", len(urls)) as advance,
            closing(_outcomes(copies, urls, paths)) as outcomes,
        ):
            for url, error in outcomes:
                advance(1)
                if error is None:
                    failures.pop(url, None)
                    done(url)
                elif isinstance(error, FetchError):
                    failures[url] = error
                else:
                    raise error

    def check_network() -> None:
        unanswered = [url for url in failures if failures[url].cause in _UNANSWERED]
        answered = [url for url in paths if url not in failures or failures[url].answered]
        if unanswered and not _is_up(copies.client, [*answered, *fetched_before], unanswered):
            raise NetworkDown(unanswered[0], failures[unanswered[0]])

    for folder in {path.parent for path in paths.values()}:
        remove_partials(folder)
    attempt(paths)
    check_network()
    # The network is up now, but may not have been when these had their turn.
    if unreachable := [url for url in failures if failures[url].cause is Cause.UNREACHABLE]:
        attempt(unreachable)
        check_network()
    return failures


def _is_up(client: Client, answered: list[str], unanswered: list[str]) -> bool:
    """Whether a host that answered earlier still does."""

    def is_public(url: str) -> bool:
        parts = urlsplit(url)
        return not is_listed(parts.hostname or "", parts.port, client.allowed_hosts or ())

    if len({host_of(url) for url in unanswered if is_public(url)}) >= OUTAGE_HOSTS:
        answered = list(filter(is_public, answered))
    for url in list({host_of(url): url for url in answered}.values())[:OUTAGE_HOSTS]:
        if client.answers(url):
            return True
    return False


def _outcomes(
    copies: Copies, urls: Collection[str], paths: Mapping[str, Path]
) -> Generator[Outcome, None, None]:
    """Each host has a line of addresses and a few lanes, so a slow host holds up no other."""
    client = copies.client
    lines: dict[str, deque[str]] = defaultdict(deque)
    for url in urls:
        lines[host_of(url)].append(url)
    ranked = [
        (rank, host)
        for host, line in lines.items()
        for rank in range(min(len(line), client.host(line[0]).lanes))
    ]
    lanes = deque(host for _, host in sorted(ranked))
    misses: dict[str, list[FetchError]] = defaultdict(list)
    outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()

    def download(host: str, url: str) -> BaseException | None:
        missed = misses[host][-PATIENCE:]
        if len(missed) == PATIENCE and (
            all(miss.answered for miss in missed) or not client.host(url).has_answered
        ):
            return missed[-1]
        try:
            copies.update(url, paths[url])
        except BaseException as error:
            if isinstance(error, FetchError) and error.turns_us_away:
                misses[host].append(error)
            return error
        misses[host].clear()
        return None

    def work() -> None:
        for host in _drain(lanes):
            for url in _drain(lines[host]):
                if client.stopped.is_set():
                    return
                outcomes.put((url, download(host, url)))

    # Daemons, so that Ctrl-C need not wait for a server that has stalled.
    count = min(MAX_CONNECTIONS, len(lanes))
    workers = [threading.Thread(target=work, daemon=True) for _ in range(count)]
    for worker in workers:
        worker.start()
    try:
        for _ in urls:
            yield outcomes.get()
    except BaseException:
        client.stopped.set()
        raise
    for worker in workers:
        worker.join()


def _drain(shared: deque[str]) -> Iterator[str]:
    while True:
        try:
            yield shared.popleft()
        except IndexError:
            return
