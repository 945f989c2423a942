"""Brings every source of a run to a local file, or says why there is none."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dqmill.core import DqError, redact
from dqmill.fetch import (
    Cause,
    FetchError,
    has_scheme,
    host_of,
    is_listed,
    is_web_address,
    unique_file_name,
    url_digest,
)
from dqmill.notes import counted, say
from dqmill.portal import Settings
from dqmill.score.schemas import load_schema

if TYPE_CHECKING:
    from dqmill.fetch import Copies

VALIDATORS = ".validators.jsonl"
UNFINISHED = ".unfinished-run"
RESUME_HOURS = 12
WHOLE_HOST = 3
_PUBLISHERS_FAULTS = (Cause.BAD_ANSWER, Cause.UNREACHABLE, Cause.SILENT)
ALLOW_ADVICE = 'If the host is yours, add it to "allowed_hosts" in the config.'
DEAD_ADVICE = 'Harvest again, or try later. If the files are gone, add the host to "dead_hosts".'


class Cache:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = settings.path("cache_dir")
        self._limits = settings.limits()
        self._starts = (settings.project.root, settings.path("data_dir"), Path.cwd())
        self._unfinished = self.folder / UNFINISHED

    @cached_property
    def _copies(self) -> "Copies":
        # A project of local files never pays for importing requests.
        from dqmill.fetch import Client, Copies

        client = Client(self._limits, allowed_hosts=self.settings["allowed_hosts"])
        return Copies(client, self.folder / VALIDATORS)

    def path_of(self, address: str) -> Path:
        """A relative path starts at the config's folder, or else the data or the working one."""
        if is_web_address(address):
            return self.folder / unique_file_name(address)
        paths = (start / address for start in self._starts)
        return next(filter(os.path.isfile, paths), None) or self._starts[0] / address

    def schema(self, address: str) -> Any:
        """A schema that cannot be had stops the run: that is no fault of a publisher's."""
        path = self.path_of(address)
        try:
            if has_scheme(address):
                self._copies.update(address, path)
        except FetchError as failure:
            raise DqError(
                f"The schema {redact(address)} could not be fetched: {failure}.",
                advice=ALLOW_ADVICE if failure.cause is Cause.PRIVATE else "Correct its address.",
            ) from None
        return load_schema(path, redact(address))

    def fill(self, addresses: Collection[str]) -> dict[str, FetchError]:
        """Download what is new or changed, and return the failures."""
        paths = {url: self.path_of(url) for url in addresses if is_web_address(url)}
        fetched = self._fetched_by_unfinished_run()
        resumed = {
            url for url, path in paths.items() if url_digest(url) in fetched and path.exists()
        }
        paths = {url: path for url, path in paths.items() if url not in resumed}
        failures = {
            address: FetchError("not an http or https address", Cause.BAD_ADDRESS)
            for address in addresses
            if has_scheme(address) and not is_web_address(address)
        }
        if resumed:
            say(f"Resuming an unfinished run: {counted(len(resumed), 'file')} already fetched.")
        if paths or resumed:
            from dqmill.fetch import download_all

            self.folder.mkdir(parents=True, exist_ok=True)
            with open(self._unfinished, "a" if resumed else "w", 1, encoding="ascii") as log:
                failures |= download_all(
                    self._copies,
                    paths,
                    done=lambda url: log.write(url_digest(url) + "\n"),
                    fetched_before=resumed,
                )
        refused = [failure for failure in failures.values() if failure.cause is Cause.PRIVATE]
        if len(refused) == len(addresses):
            raise self.settings.error(f"Every source was refused: {refused[0]}.", ALLOW_ADVICE)
        if refused:
            say(f"Refused {counted(len(refused), 'source')}: {refused[0]}. {ALLOW_ADVICE}")
        self._refuse_failed_hosts(addresses, failures)
        return failures

    def charset_of(self, address: str) -> str:
        return self._copies.stated(address, "charset") if is_web_address(address) else ""

    def _refuse_failed_hosts(
        self, addresses: Collection[str], failed: Mapping[str, FetchError]
    ) -> None:
        """A block or a retired address is likelier than that each file has gone."""
        by_host = defaultdict(list)
        for url in filter(is_web_address, addresses):
            parts = urlsplit(url)
            if not is_listed(parts.hostname or "", parts.port, self.settings["dead_hosts"]):
                by_host[host_of(url)].append(failed.get(url))
        told = [
            f"  {host}: {counted(len(failures), 'source')}, {failures[0]}"
            for host, failures in by_host.items()
            if len(failures) >= min(WHOLE_HOST, max(len(addresses), 2))
            and all(failure and failure.cause in _PUBLISHERS_FAULTS for failure in failures)
        ]
        if told:
            problem = "\n".join(["Nothing was scored, as every source of a host failed:", *told])
            raise self.settings.error(problem, DEAD_ADVICE)

    def finish(self) -> None:
        self._unfinished.unlink(missing_ok=True)

    def _fetched_by_unfinished_run(self) -> set[str]:
        log = self._unfinished
        if not log.exists() or time.time() - log.stat().st_mtime > RESUME_HOURS * 3600:
            return set()
        return set(log.read_text(encoding="ascii", errors="replace").split())
