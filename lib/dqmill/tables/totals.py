"""Telling a total from a payment: a total has no details, and equals the sum above it."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.amounts import amounts_of
from dqmill.tables.lines import kind_of
from dqmill.tables.table import Table

_WORD = r"(?:totals?|totaal|totale|totaux|summe|gesamt|sum)"
_OF_WHAT = "for|of|amounts?|spend|spending|expenditure|payments|paid|costs?|value"
_LABEL = re.compile(
    rf"\W*(?:(?:grand|sub|overall|net)[- ]?)?{_WORD}\W*(?:(?:{_OF_WHAT})\b.*)?"
    r"|.* (?:sub-?)?totals?\W*",
    re.IGNORECASE,
)
_LOOSE_LABEL = re.compile(rf"\W*{_WORD}\b.*", re.IGNORECASE)
_MENTION = rf"(?i){_WORD}"


def find_totals(table: Table, last: int) -> list[int]:
    """The row `last` if it is a total, and the subtotals above it."""
    sums = _Sums(table.cells)
    is_detail = np.ones(len(table.lines), bool)
    cells = table.row(last)
    adds_up = sums.agree(last, _amounts_in(cells), 0, is_detail)
    if label_of(cells) != "total":
        return [last] if adds_up and _is_no_coincidence(table, last) else []
    if adds_up:
        return [last]
    start = 0
    for row in _rows_that_mention_totals(table.cells.slice(0, last + 1)).tolist():
        cells = table.row(row)
        if label_of(cells) == "total":
            starts = {start, 0} if row == last else {start}
            is_detail[row] = not any(
                sums.agree(row, _amounts_in(cells), since, is_detail) for since in starts
            )
            start = row + 1
    return np.flatnonzero(~is_detail).tolist()


def _is_no_coincidence(table: Table, last: int) -> bool:
    """With no clear label it takes more than a sum: row 3 of ids is no total of rows 1 and 2."""
    cells = table.row(last)
    above = table.cells.slice(0, last).columns
    usual = [
        cell for cell, column in zip(cells, above, strict=True) if 2 * column.null_count < last
    ]
    digits = max(len(re.sub(r"\D", "", cells[at]).lstrip("0")) for at in _amounts_in(cells))
    return last > 1 and not all(usual) and (digits > 2 or (digits > 0 and last > 3))


class _Sums:
    """Sums of a table's columns, with either decimal mark, made when first needed."""

    def __init__(self, cells: pa.Table) -> None:
        self._cells = cells
        self._amounts: dict[tuple[int, str], np.ndarray] = {}

    def agree(self, row: int, positions: list[int], start: int, counted: np.ndarray) -> bool:
        """Whether each of a row's amounts is the sum of the counted rows from `start` to it."""
        return any(
            all(self._agrees(row, position, mark, start, counted) for position in positions)
            for mark in ".,"
        )

    def _agrees(self, row: int, position: int, mark: str, start: int, counted: np.ndarray) -> bool:
        if (position, mark) not in self._amounts:
            self._amounts[position, mark] = amounts_of(self._cells.column(position), mark)
        amounts = self._amounts[position, mark]
        parts = amounts[start:row][counted[start:row]]
        parts = parts[~np.isnan(parts)]
        rounding = 0.005 + 1e-14 * np.abs(parts).sum()
        return len(parts) > 0 and bool(abs(parts.sum() - amounts[row]) < rounding)


def _amounts_in(row: Sequence[str]) -> list[int]:
    """Where a row holds amounts. Percentages are left out: they seldom add up."""
    return [
        position
        for position, cell in enumerate(row)
        if kind_of(cell.strip()) == "number" and "%" not in cell
    ]


def label_of(row: Sequence[str]) -> str | None:
    """`total` for a row that says so, `loose` for one that may, `bare` for only amounts."""
    texts = [cell.strip() for cell in row if kind_of(cell.strip()) in ("text", "date")]
    texts = [text for text in texts if any(map(str.isalnum, text))]
    if not _amounts_in(row):
        return None
    if not texts:
        return "bare"
    if any(map(_LABEL.fullmatch, texts)):
        return "total" if len(texts) == 1 else "loose"
    return "loose" if len(texts) == 1 and _LOOSE_LABEL.fullmatch(texts[0]) else None


def _rows_that_mention_totals(cells: pa.Table) -> np.ndarray:
    found = np.zeros(len(cells), bool)
    for column in cells.columns:
        mentions = pc.match_substring_regex(column, _MENTION)
        found |= arrays.mask_of(pc.and_kleene(mentions, column.is_valid()))
    return np.flatnonzero(found)
