"""Names that stand for many files. The build and the scripts must agree on what they match."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache

_WILDCARD = re.compile(r"[*?]|\[.+\]")


def is_glob(name: str) -> bool:
    return _WILDCARD.search(name) is not None


def split_glob(name: str) -> tuple[str, str]:
    """The folder before the first wildcard, and the pattern below it."""
    parts = name.split("/")
    first = next((i for i, part in enumerate(parts) if is_glob(part)), len(parts))
    return "/".join(parts[:first]), "/".join(parts[first:])


def matches(pattern: str, name: str) -> bool:
    """`*` stays within a folder and `**` crosses folders. Hidden files never match."""
    wanted, parts = pattern.split("/"), name.split("/")

    @cache
    def rest_matches(w: int, p: int) -> bool:
        if w == len(wanted) or p == len(parts):
            return w == len(wanted) and p == len(parts)
        if wanted[w] == "**":
            entered = not is_hidden(parts[p]) and (
                rest_matches(w, p + 1) or rest_matches(w + 1, p + 1)
            )
            return entered or rest_matches(w + 1, p)
        return _part_matches(wanted[w], parts[p]) and rest_matches(w + 1, p + 1)

    return rest_matches(0, 0)


def is_hidden(name: str) -> bool:
    """Dotfiles, and the lock files that Excel leaves beside an open workbook."""
    return name.startswith((".", "~$"))


def list_folder(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def files_under(path: str, listing: Callable[[str], list[str]] = list_folder) -> list[str]:
    """The files that `path` stands for. A name that exists as written is never a pattern."""
    folder = path
    pattern: list[str] = []
    while folder and not os.path.exists(folder):
        folder, part = os.path.split(folder)
        pattern.insert(0, part)
    if not pattern and not os.path.isdir(path):
        return [path]
    found = set()
    pending = [(folder, pattern or ["**"])]
    while pending:
        folder, (part, *rest) = pending.pop()
        if part == "**" and rest:
            pending.append((folder, rest))
        for name in listing(folder or "."):
            if not _part_matches("*" if part == "**" else part, name):
                continue
            child = os.path.join(folder, name)
            if not os.path.isdir(child):
                found.update([] if rest else [child])
            elif part == "**":
                pending += [] if _leads_back(child) else [(child, [part, *rest])]
            elif rest:
                pending.append((child, rest))
    return sorted(found)


def _part_matches(wanted: str, name: str) -> bool:
    if wanted == name or is_hidden(name):
        return wanted == name
    # Publishers send JAN.CSV beside feb.csv, and `*.csv` must not pass it over.
    return fnmatchcase(name, wanted) or (
        is_glob(wanted) and fnmatchcase(*map(_folded, (name, wanted)))
    )


def _folded(name: str) -> str:
    stem, extension = os.path.splitext(name)
    return stem + extension.lower()


def _leads_back(path: str) -> bool:
    """A link to a folder above it, which would list the same files again and again."""
    if not os.path.islink(path):
        return False
    return f"{os.path.realpath(os.path.dirname(path))}/".startswith(f"{os.path.realpath(path)}/")
