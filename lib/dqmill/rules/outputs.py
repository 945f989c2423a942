"""The files that a check writes, none of which may take the place of data or rules."""

import os
from collections.abc import Iterable

from dqmill.core import DqError

# How each kind begins. A file that begins so came from an earlier check, and may be replaced.
FAILING_ROWS = b"dq_source,dq_line,dq_failed"
JUNIT = b'<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="dq check"'
DICTIONARY = b"# Tables\n"


def is_earlier(path: str | os.PathLike[str], kind: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(kind)) == kind


def require_free(path: str | os.PathLike[str], kind: bytes | None, *, force: bool) -> None:
    """`--save-failing *.csv`, with the name forgotten, must not cost the first of those files."""
    if not os.path.exists(path):
        return
    if not os.path.isfile(path):
        raise DqError("This is a folder or a device.", file=path, advice="Name a file.")
    if not (force or not os.path.getsize(path) or (kind and is_earlier(path, kind))):
        advice = "Write to another name, or replace it with --force (in Python, force=True)."
        raise DqError("This file exists, and would be lost.", file=path, advice=advice)


def require_unchecked(path: str | os.PathLike[str], inputs: Iterable[str | None]) -> None:
    if os.path.realpath(path) in {os.path.realpath(file) for file in inputs if file}:
        raise DqError("This file is being checked.", file=path, advice="Write to another name.")
