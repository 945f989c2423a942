"""Cells that hold no value: empty ones, and those that say so in words."""

import re

from dqmill.values.words import word_list

# For SQL, which has to be told what to trim.
SPACES = " \t\r\n\xa0"
PLACEHOLDERS = frozenset(word_list("placeholders"))
_LONGEST_PLACEHOLDER = 40
_BLANKING = re.compile(r"\s*[-–—.…*?_/][-–—.…*?_/\s]*")
_WORD = re.compile(r"[^\W_]+")


def is_missing(cell: str | None) -> bool:
    """A cell of spaces is as empty as one without."""
    return not cell or cell.isspace()


def is_placeholder(cell: str) -> bool:
    """`N/A`, `(not known)`, or only dashes, dots, stars or question marks."""
    if len(cell) > _LONGEST_PLACEHOLDER:
        return False
    words = _WORD.findall(cell.lower())
    return " ".join(words) in PLACEHOLDERS if words else bool(_BLANKING.fullmatch(cell))
