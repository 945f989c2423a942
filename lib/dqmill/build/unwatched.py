"""The files that a script may open out of an audit hook's sight, found by their names in text."""

import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dqmill.build.syntax import Dotted
from dqmill.build.watch import SYSTEM_FOLDERS
from dqmill.core import files_under, is_glob, is_hidden, split_glob

QUIET_PACKAGES = {"dqmill", "deba", "numpy", "pandas"}
_UNWATCHED_CALLS = {"read_parquet", "read_orc", "read_hdf", "system", "popen"}
# Queries, programs and settings, which name files in their turn.
_NAMING_FILES = (".sql", ".sh", ".r", ".yml", ".yaml", ".toml")


def is_unwatched(name: Dotted) -> bool:
    """Any package may have a reader of its own in C, as DuckDB and Arrow do."""
    is_known = name[0] in QUIET_PACKAGES or name[0] in sys.stdlib_module_names
    return not is_known or name[0] == "subprocess" or name[-1] in _UNWATCHED_CALLS


def paths_in(text: str) -> Iterator[str]:
    """A path may be the whole text, stand in quotes as in SQL, or be a word of a command."""
    for piece in {*re.split("[\"']", text), *text.split()}:
        if 0 < len(piece) < 256 and piece.isprintable():
            yield posixpath.normpath(piece)


def paths_in_files(root: str, files: Iterable[str]) -> Iterator[str]:
    for file in files:
        if file.lower().endswith(_NAMING_FILES):
            with suppress(OSError):
                yield from paths_in(Path(root, file).read_text("utf-8", errors="replace"))


def files_named(root: str, path: str) -> list[str]:
    """The files that a text stands for, if it is a path. Most are just words."""
    hidden = any(is_hidden(part) for part in path.split("/") if part != "..")
    if hidden or path.startswith(tuple(f"{folder}/" for folder in SYSTEM_FOLDERS)):
        return []
    full = os.path.join(root, path)
    if os.path.isfile(full):
        return [full] if os.access(full, os.R_OK) else []
    folder, pattern = split_glob(path)
    holds_project = Path(root).is_relative_to(os.path.normpath(os.path.join(root, folder)))
    with suppress(OSError):
        if is_glob(path):
            # A bare star is SQL's, and "**/*.csv" is the end of a path in some other folder.
            is_path = "." in pattern and not (holds_project and "/" in pattern)
            return files_under(full) if is_path else []
        if not holds_project and not os.path.isabs(path) and _is_dataset(full):
            return files_under(full)
    return []


def _is_dataset(folder: str) -> bool:
    """Arrow reads a folder of parts as one table."""
    names = [name for name in os.listdir(folder) if not name.startswith((".", "_"))]
    return all(name.endswith(".parquet") or "=" in name for name in names)
