"""Ids in a file that went through a spreadsheet, which drops zeros and rounds long numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from dqmill.core import DqError

# How a spreadsheet saves a long number, or an id that it took for one.
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d+|\dE\+\d\d+")


def plain_id(text: str) -> str:
    """What is left of an id in a file that went through a spreadsheet."""
    return text.lstrip("0") or "0" if text.isdecimal() else text.casefold()


def respelt_ids(written: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """The known id that each unknown one stands for, as 42 does for 0042, where only one can."""
    if not known:
        return {}
    written = set(written)
    strays = [text for text in written if text not in known and not _has_zeros(text)]
    if not strays:
        return {}
    free = [text for text in known if text not in written]
    counts = Counter(map(plain_id, [*strays, *free]))
    meant = {plain_id(text): text for text in free}
    plain = {text: plain_id(text) for text in strays}
    return {text: meant[key] for text, key in plain.items() if key in meant and counts[key] == 2}


def _has_zeros(text: str) -> bool:
    """A spreadsheet adds none, so `0042` never stands for `42`."""
    return text.isdecimal() and plain_id(text) != text


def refuse_rounded(text: str, path: Path, line: int, column: str) -> None:
    if _ROUNDED.fullmatch(text):
        raise DqError(
            f'A spreadsheet has rounded this id to "{text}".',
            file=path,
            line=line,
            column=column,
            advice="Restore the file, and open it with its columns as text.",
        )
