"""Telling a footnote from a last row: it is prose in one cell, unlike its column's values."""

import re
from collections.abc import Sequence

from dqmill.tables.lines import is_split_prose
from dqmill.values import cell_kind

_MARKER = re.compile(
    r"(?:(?:foot)?notes?|sources?|n\.?b\.?|key|caveats?)(?: ?\d*\s*:|$)|please note\b|```$|"
    r"end of (?:report|file|data|table)\b|page \d+ of \d+$|(?:[*†‡#©]+|\[\d+\]|\(\d+\))\s*\S+\s|"
    r"\(?\d[\d,]* (?:rows?|records?|row\(s\))\b",
    re.IGNORECASE,
)
Row = Sequence[str]


def find_footnotes(rows: list[tuple[str, ...]], lines: list[int], gaps: set[int]) -> list[int]:
    """The positions of the footnotes that end these rows."""
    sample = rows[: max(1, len(rows) // 2)][:20]
    end = len(rows)
    while end and _prose_of(rows[end - 1], sample):
        end -= 1
    above = [row for row in rows[:end] if sum(map(bool, row)) > 1]
    found: list[int] = []
    after_gap = under_heading = False
    for row in range(end, len(rows)):
        position, text = _prose_of(rows[row], sample) or (0, "")
        after_gap |= lines[row] - 1 in gaps
        if _is_footnote(position, text, above, after_gap) or under_heading:
            found.append(row)
            under_heading |= text.endswith(":") or len(text.split()) == 1
        elif found and after_gap and len(text.split()) > 1:
            found.append(row)
        else:
            found = []
    return found


def _prose_of(row: Row, above: Sequence[Row]) -> tuple[int, str] | None:
    """The position and text of a row's only cell, also if it was cut at its commas."""
    filled = [position for position, cell in enumerate(row) if cell.strip()]
    if len(filled) == 1:
        return filled[0], row[filled[0]].strip()
    if is_split_prose(row) and not any(is_split_prose(other) for other in above):
        return 0, ",".join(row).strip(", ")
    return None


def _is_footnote(position: int, text: str, above: Sequence[Row], after_gap: bool) -> bool:
    """`above` holds rows that have several cells filled."""
    values = [row[position] for row in above if position < len(row) and row[position]]
    if not above or cell_kind(text) != "text":
        return False
    if _MARKER.match(text):
        return not any(_MARKER.match(value) for value in values)
    words = len(text.split())
    most_words = max((len(value.split()) for value in values), default=0)
    if all(cell_kind(value) != "text" for value in values):
        return words >= 3 if values else words >= 3 and after_gap
    if after_gap:
        return words >= 4 and words > most_words
    # The long name of a person or a body has capitals, and a sentence has few.
    lower = sum(word.islower() and len(word) > 3 for word in text.split())
    return words >= 6 and words > 2 * most_words and (lower > 1 or text.isupper())
