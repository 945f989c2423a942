"""Telling when a file has no header, so that its first row is not lost as one."""

import re

from dqmill.tables.header import BODY_LINES, JUDGED_CELLS, are_steps, are_years, typed_columns
from dqmill.tables.lines import Line

_VALUE_PATTERNS = re.compile(r"[A-Z]{1,4}[-/]?\d{3,}[A-Z]?"), re.compile(r"[^@\s]+@[^@\s]+\.\w+")


def looks_like_a_row(line: Line, below: list[Line]) -> bool:
    """Whether a would-be header holds values just like those beneath it."""
    values = [position for position in line.filled[:JUDGED_CELLS] if line.kind(position) != "text"]
    usual = typed_columns(below[:BODY_LINES])
    if not values:
        return not usual and _has_words_like_the_rows(line, below[:BODY_LINES])
    if any(line.kind(position) != usual.get(position) for position in values):
        return False
    if any(line.kind(position) == "text" for position in usual):
        return False
    return not are_years(line, values, below) and not are_steps(line, values, fewest=2)


def _has_words_like_the_rows(line: Line, below: list[Line]) -> bool:
    """A would-be name that is one more code or e-mail address, or that recurs in its column."""
    rows = [row for row in below if _folded(row) != _folded(line)]
    for position in line.filled[:JUDGED_CELLS] if len(rows) > 1 and len(line.filled) > 1 else ():
        name, column = line.cells[position], [row.cell(position) for row in rows]
        if all(column) and 1 < column.count(name) >= len(column) // 5:
            return True
        for pattern in _VALUE_PATTERNS:
            if pattern.fullmatch(name) and all(map(pattern.fullmatch, column)):
                return True
    return False


def _folded(line: Line) -> list[str]:
    return [line.cells[position].casefold().strip('\ufeff"') for position in line.filled]
