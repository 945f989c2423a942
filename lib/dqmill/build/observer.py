"""What a script's native code and subprocesses open, which no audit hook sees.

On Linux, inotify reports every open and listing in the project's folders, though not by whom, so
each counts for every such script that is running. Elsewhere any of the project's files may count.
"""

import ctypes
import os
import struct
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from select import select

from dqmill.build.layout import is_a_tools
from dqmill.build.syntax import Dotted

QUIET_PACKAGES = {"dqmill", "deba", "numpy", "pandas"}
_NATIVE_MODULES = {
    *("subprocess", "multiprocessing", "concurrent", "asyncio", "ctypes", "gc"),
    *("sqlite3", "dbm", "shelve", "importlib", "runpy"),
}
_NATIVE_CALLS = (
    *("read_parquet", "read_orc", "read_hdf", "read_sql", "HDFStore"),
    *("system", "popen", "spawn", "posix_spawn", "exec"),
)
_MODIFY, _OPEN, _MOVED_TO, _CREATE, _OVERFLOW, _IS_DIR = 0x2, 0x20, 0x80, 0x100, 0x4000, 0x40000000
_WRITTEN = _MODIFY | _MOVED_TO | _CREATE
_EVENT = struct.Struct("iIII")


def is_unwatched(name: Dotted) -> bool:
    """Any package may have a reader of its own in C, as DuckDB and Arrow do."""
    is_known = name[0] in QUIET_PACKAGES or name[0] in sys.stdlib_module_names
    return not is_known or name[0] in _NATIVE_MODULES or name[-1].startswith(_NATIVE_CALLS)


class Observer:
    """Paths are absolute, and that of a folder which was listed ends in a slash."""

    def __init__(self, *roots: str, is_too_late: bool = False) -> None:
        self._tree = dict(_walk(roots))
        # Opening such a file touches no folder of the project's.
        files = (f"{folder}/{name}" for folder, names in self._tree.items() for name in names)
        within = tuple(f"{os.path.realpath(root)}/" for root in roots)
        links = filter(os.path.islink, files)
        self._links_out = {link for link in links if not os.path.realpath(link).startswith(within)}
        self._opened: set[str] = set()
        self._written: set[str] = set()
        self._folders: dict[int, str] = {}
        self._events = self._subscribe() if sys.platform == "linux" else -1
        self._is_blind = is_too_late or len(self._folders) < len(self._tree)
        self._woken, self._wake = os.pipe()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def folders(self) -> list[str]:
        return list(self._tree)

    def stop(self) -> tuple[set[str], set[str]]:
        """What was, or may have been, opened; and what was seen to be written."""
        if self._listener.is_alive():
            os.close(self._wake)
            self._listener.join()
        if not self._is_blind:
            return self._opened | self._links_out, self._written
        tree = self._tree.items()
        return {f"{folder}/{name}" for folder, files in tree for name in ["", *files]}, set()

    def _subscribe(self) -> int:
        libc = ctypes.CDLL(None)
        events = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        for folder in self._tree:
            if (
                number := libc.inotify_add_watch(events, os.fsencode(folder), _OPEN | _WRITTEN)
            ) > 0:
                self._folders[number] = folder
        return events

    def _listen(self) -> None:
        """The kernel's queue is short, so it is emptied while the script runs."""
        sources, is_over = [self._woken, *[self._events] * (self._events >= 0)], False
        while not is_over:
            is_over = self._woken in select(sources, [], [])[0]
            with suppress(OSError):
                while self._events >= 0:
                    self._note(os.read(self._events, 2**16))
        for source in sources:
            os.close(source)

    def _note(self, events: bytes) -> None:
        at = 0
        while at < len(events):
            number, mask, _, length = _EVENT.unpack_from(events, at)
            at += _EVENT.size + length
            name = os.fsdecode(events[at - length : at].rstrip(b"\0"))
            self._is_blind |= bool(mask & _OVERFLOW)
            if number in self._folders and not is_a_tools(name):
                path = os.path.join(self._folders[number], name).rstrip("/")
                path += "/" * bool(mask & _IS_DIR)
                if mask & (_OPEN | _WRITTEN):
                    (self._opened if mask & _OPEN else self._written).add(path)


def _walk(roots: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Without tools' folders and virtual environments, whose packages count by their versions."""
    reached = list(map(os.path.realpath, roots))

    def leads_elsewhere(link: str) -> bool:
        real = os.path.realpath(link)
        if any(os.path.commonpath([real, known]) in (real, known) for known in reached):
            return False
        reached.append(real)
        return True

    for root in roots:
        for folder, below, files in os.walk(root, followlinks=True):
            inner = {name: os.path.join(folder, name) for name in below if not is_a_tools(name)}
            below[:] = [
                n for n in inner if not os.path.islink(inner[n]) or leads_elsewhere(inner[n])
            ]
            if "pyvenv.cfg" in files and folder != root:
                below.clear()
            else:
                yield folder, [name for name in files if not is_a_tools(name)]
