"""The short way out of `make` when nothing changed.

A finished build lists every file and folder that it looked at. If each still has its size, times
and inode, the answer stands. This module imports nothing that Python has not already loaded.
"""

import marshal
import os
import sys
import time

from dqmill.project import STATE_DIR

SNAPSHOT = f"{STATE_DIR}/idle.snapshot"
IDLE_RULES = f"{STATE_DIR}/idle.mk"
IDLE_TEXT = f"{STATE_DIR}/idle.txt"

Signature = tuple[int, int, int, int] | None


def signature(path: str) -> Signature:
    """The change time comes last. No program can set it back, as it can the modification time."""
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns


def time_zone() -> str:
    """Compiled code looks it up unseen, so every script rests on it."""
    return os.environ.get("TZ") or "/".join(time.tzname)


def surroundings() -> tuple[str, ...]:
    return os.getcwd(), sys.executable, sys.version, time_zone(), *sys.path


def nothing_changed() -> bool:
    built_in, paths, signatures, _ = _snapshot()
    try:
        return built_in == surroundings() and list(map(signature, paths)) == signatures
    except OSError:
        return False


def variables_are_unchanged() -> bool:
    """Only a recipe can ask this, since Make adds to the environment after it has parsed."""
    from dqmill.build.variables import variable_sum

    sums = _snapshot()[-1]
    return bool(sums) and all(variable_sum(name, os.environ) == sums[name] for name in sums)


def _snapshot() -> tuple[tuple[str, ...], list[str], list[Signature], dict[str, str | None]]:
    try:
        with open(SNAPSHOT, "rb") as file:
            built_in, paths, signatures, variables = marshal.loads(file.read())
    except (OSError, ValueError, EOFError, TypeError):
        return (), [], [], {}
    return built_in, paths, signatures, variables
