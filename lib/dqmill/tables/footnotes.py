"""Telling a footnote from a last row: it is prose in one cell, unlike its column's values."""

import re
from collections.abc import Sequence

from dqmill.tables.lines import RULE, is_mark, is_split_prose
from dqmill.values import cell_kind

_OPENER = (
    r"(?:foot)?notes?|sources?|n\.?b\.?|key|caveats?|quellen?|anmerkung(?:en)?|stand|fuente|fonte|"
    r"notas?|bron|källa|kilde|kaynak|last updated?"
)
_SIGN = r"[*†‡§#©]+|\[\w{1,2}\]|\((?:\d+|[a-z])\)|[¹²³⁴-⁹]+|(?:\d{1,2}|[a-z])[)/]"
_MARKER = re.compile(
    rf"(?:{_OPENER})(?: ?\d*\s*:|$)|please note\b|copyright\b|```$|[-=_]{{3,}}$|"
    rf"end of (?:report|file|data|table)\b|page \d+ of \d+$|(?:{_SIGN})\s*\S+\s|"
    r"\(?\d[\d,]* (?:rows?|records?|row\(s\))\b",
    re.IGNORECASE,
)
# A line that opens so is a note even where it was cut at the separator.
_CREDIT = re.compile(rf"©|copyright\b|(?:{_OPENER}) ?\d*\s*:", re.IGNORECASE)
# The key to a note that stands in the next cell: a sign, a number or a word for a note.
_KEY = re.compile(rf"(?:{_OPENER}) ?\d*:?|{_SIGN}|\w{{1,2}}\.?|\W{{1,3}}", re.IGNORECASE)
Row = Sequence[str]


def is_marked_note(text: str) -> bool:
    return bool(_MARKER.match(text))


def may_be_a_note(row: Row) -> bool:
    """A quick look at a last row that is as wide as the others."""
    cells = [cell for cell in row if cell]
    if len(cells) < 2 or len(row[0].split()) > 3:
        return True
    return _is_keyed(cells) or _is_rule(cells) or bool(_CREDIT.match(cells[0]))


def find_footnotes(rows: list[tuple[str, ...]], lines: list[int], gaps: set[int]) -> list[int]:
    """The positions of the footnotes that end these rows. A sure one vouches for those below it."""
    sample = rows[: max(1, len(rows) // 2)][:20]
    end = len(rows)
    while end and _prose_of(rows[end - 1], sample):
        end -= 1
    if (rule := _closing_rule(rows)) is not None and rule < end:
        return list(range(rule, len(rows)))
    above = [row for row in rows[:end] if sum(map(bool, row)) > 1]
    found: list[int] = []
    # Lines that are notes only if a sure one follows them.
    unsure: list[int] = []
    after_gap = is_vouched_for = False
    for row in range(end, len(rows)):
        position, text = _prose_of(rows[row], sample) or (0, "")
        after_gap |= lines[row] - 1 in gaps
        is_keyed = _is_keyed([cell for cell in rows[row] if cell.strip()])
        is_legend = after_gap and (text.endswith(":") or (is_keyed and not text[0].isalnum()))
        may_open = after_gap or not is_keyed or is_marked_note(text)
        is_sure = is_legend or (may_open and _is_footnote(position, text, above, after_gap))
        if is_vouched_for or (is_sure and above):
            found, unsure = [*found, *unsure, row], []
            is_vouched_for |= is_legend or text.endswith(":") or len(text.split()) == 1
            is_vouched_for |= after_gap and is_marked_note(text)
        elif found and (after_gap or is_marked_note(rows[found[0]][0])) and len(text.split()) > 1:
            found.append(row)
        else:
            is_unsure = after_gap and len(text.split()) > 1 and all(map(_has_figures, above))
            found, unsure = [], [*unsure, row] if is_unsure else []
    return found


def _closing_rule(rows: list[tuple[str, ...]]) -> int | None:
    """A ruled line with only sentences below it, though the separator may have cut them."""
    for position in reversed(range(1, len(rows))):
        cells = [cell.strip() for cell in rows[position] if cell.strip()]
        if len(cells) == 1 and _is_rule(cells):
            return position if _has_figures(rows[position - 1]) else None
        if len(cells) > 1 and _has_figures(cells) and not _CREDIT.match(cells[0]):
            break
    return None


def _prose_of(row: Row, above: Sequence[Row]) -> tuple[int, str] | None:
    """The position and text of a row's only cell, also if it has a key or was cut at its commas."""
    filled = [position for position, cell in enumerate(row) if cell.strip()]
    cells = [row[position].strip() for position in filled]
    if len(cells) == 1 or _is_rule(cells):
        return filled[0], cells[0]
    if is_split_prose(row) and not any(is_split_prose(other) for other in above):
        return 0, ",".join(row).strip(", ")
    is_sparse = all(sum(map(bool, other)) > len(cells) for other in above if any(other))
    if is_sparse and cells and _CREDIT.match(cells[0]):
        return filled[0], " ".join(cells)
    if _is_keyed(cells):
        others = [other for other in above if any(other)]
        if is_sparse or all(cell_kind("".join(o[filled[1] :][:1])) == "number" for o in others):
            return (filled[0], " ".join(cells)) if others else None
    return None


def _has_figures(row: Row) -> bool:
    return any(cell_kind(cell.strip()) == "number" or is_mark(cell) for cell in row if cell)


def _is_keyed(cells: Row) -> bool:
    return len(cells) == 2 and bool(_KEY.fullmatch(cells[0])) and cell_kind(cells[1]) == "text"


def _is_rule(cells: Row) -> bool:
    return bool(cells) and all(len(cell) > 2 and RULE.fullmatch(cell) for cell in cells)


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
