"""The build's view of the disk: md5 sums behind a cache, and a record of all that it looked at."""

import hashlib
import marshal
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from dqmill.build.idle import Signature, signature
from dqmill.core import file_sum, files_under, list_folder, write_whole

# File times move in ticks, so a second change within one tick leaves the signature as it was.
TICK_NS = 20_000_000
COARSE_TICK_NS = 2_000_000_000


def md5_of(value: object) -> str:
    return hashlib.md5(ascii(value).encode(), usedforsecurity=False).hexdigest()


def is_settled(found: Signature) -> bool:
    """Whether any further change to this file is sure to show in its signature."""
    if found is None:
        return True
    changed = found[-1]
    return abs(time.time_ns() - changed) > (TICK_NS if changed % 10**9 else COARSE_TICK_NS)


class Disk:
    def __init__(self, state_dir: Path) -> None:
        self._file = state_dir / "sums"
        try:
            self._cache: dict[str, Any] = dict(marshal.loads(self._file.read_bytes()))
        except (OSError, ValueError, EOFError, TypeError):
            self._cache = {}
        self._sums = self.cache("md5")
        self.seen: dict[str, Signature] = {}
        self.seen_is_reliable = True

    def cache(self, name: str) -> dict[str, Any]:
        """A table of plain values that `save` keeps for the next build."""
        return self._cache.setdefault(name, {})

    def save(self) -> None:
        write_whole(self._file, marshal.dumps(self._cache))

    def look_afresh(self) -> None:
        self.seen, self.seen_is_reliable = {}, True

    def signature(self, path: str) -> Signature:
        found = signature(path)
        if self.seen.setdefault(path, found) != found or not is_settled(found):
            self.seen_is_reliable = False
        return found

    def exists(self, path: str) -> bool:
        return self.signature(path) is not None

    def listing(self, folder: str) -> list[str]:
        self.signature(folder)
        return list_folder(folder)

    def files(self, path: str) -> list[str]:
        """The files that a name, folder or glob stands for."""
        self.signature(path)
        folder = os.path.dirname(path)
        while not os.path.exists(folder):
            self.signature(folder)
            folder = os.path.dirname(folder)
        return files_under(path, self.listing)

    def md5(self, path: str) -> str | None:
        """The sum of a file, or of a folder's files. None where there is neither."""
        found = self.signature(path)
        if found is None:
            return None
        known = self._sums.get(path)
        if known and known[0] == found:
            return known[1]
        if os.path.isdir(path):
            return md5_of([(file[len(path) :], self.md5(file)) for file in self.files(path)])
        settled = is_settled(found)
        with suppress(FileNotFoundError):
            md5 = file_sum(path, "md5")
            if settled:
                self._sums[path] = found, md5
            return md5
        return None
