"""The short way out of `make` when nothing changed.

A finished build lists every file and folder that it looked at. If each still has its size, times
and inode, the answer stands. This module imports nothing that Python has not already loaded.
"""

import marshal
import os
import sys

from dqmill.project import STATE_DIR

SNAPSHOT = f"{STATE_DIR}/idle.snapshot"
IDLE_RULES = f"{STATE_DIR}/idle.mk"

Signature = tuple[int, int, int, int] | None


def signature(path: str) -> Signature:
    """The change time comes last. No program can set it back, as it can the modification time."""
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns


def surroundings() -> tuple[str, ...]:
    return os.getcwd(), sys.executable, sys.version, *sys.path


def nothing_changed() -> bool:
    try:
        with open(SNAPSHOT, "rb") as file:
            built_in, paths, signatures = marshal.loads(file.read())
        return built_in == surroundings() and list(map(signature, paths)) == signatures
    except (OSError, ValueError, EOFError, TypeError):
        return False
