"""Telling a footnote from a last row: it is prose in one cell, unlike its column's values."""

import re
from collections.abc import Sequence

from dqmill.tables.header import is_split_prose, kind_of

_MARKER = re.compile(
    r"(?:(?:foot)?notes?|sources?|n\.?b\.?|key|caveats?)(?: ?\d*\s*:|$)|please note\b|```$|"
    r"end of (?:report|file|data|table)\b|page \d+ of \d+$|(?:[*†‡#©]+|\[\d+\]|\(\d+\))\s*\S+\s|"
    r"\(?\d[\d,]* (?:rows?|records?|row\(s\))\b",
    re.IGNORECASE,
)
Row = Sequence[str]


def prose_of(row: Row, above: Sequence[Row]) -> tuple[int, str] | None:
    """The position and text of a row's only cell, also if it was cut at its commas."""
    filled = [position for position, cell in enumerate(row) if cell.strip()]
    if len(filled) == 1:
        return filled[0], row[filled[0]].strip()
    if is_split_prose(row) and not any(is_split_prose(other) for other in above):
        return 0, ",".join(row).strip(", ")
    return None


def is_footnote(position: int, text: str, above: Sequence[Row], after_gap: bool) -> bool:
    """`above` holds rows that have several cells filled."""
    values = [row[position] for row in above if position < len(row) and row[position]]
    if not above or kind_of(text) != "text":
        return False
    if _MARKER.match(text):
        return not any(_MARKER.match(value) for value in values)
    words = len(text.split())
    most_words = max((len(value.split()) for value in values), default=0)
    if all(kind_of(value) != "text" for value in values):
        return words >= 3 if values else words >= 3 and after_gap
    if after_gap:
        return words >= 4 and words > most_words
    return words >= 6 and words > 2 * most_words
