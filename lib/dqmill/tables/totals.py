"""Telling a total from a payment: a total has no details, and equals the sum above it."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.header import kind_of

_WORD = r"(?:totals?|totaal|totale|totaux|summe|gesamt|sum)"
_LABEL = re.compile(
    rf"\W*(?:(?:grand|sub|overall|net)[- ]?)?{_WORD}\W*(?:(?:for|of|amount|spend|paid|value)\b.*)?"
    r"|.* (?:sub-?)?totals?\W*",
    re.IGNORECASE,
)
_LOOSE_LABEL = re.compile(rf"\W*{_WORD}\b.*", re.IGNORECASE)
_MENTION = rf"(?i){_WORD}"


class Sums:
    """Running sums of a table's columns, with either decimal mark, made when first needed."""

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
            self._amounts[position, mark] = _amounts(self._cells.column(position), mark)
        amounts = self._amounts[position, mark]
        parts = amounts[start:row][counted[start:row]]
        parts = parts[~np.isnan(parts)]
        rounding = 0.005 + 1e-14 * np.abs(parts).sum()
        return len(parts) > 0 and bool(abs(parts.sum() - amounts[row]) < rounding)


def amounts_in(row: Sequence[str]) -> list[int]:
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
    if not amounts_in(row) or len(texts) > 1:
        return None
    if not texts:
        return "bare"
    if _LABEL.fullmatch(texts[0]):
        return "total"
    return "loose" if _LOOSE_LABEL.fullmatch(texts[0]) else None


def rows_that_mention_totals(cells: pa.Table) -> np.ndarray:
    found = np.zeros(len(cells), bool)
    for column in cells.columns:
        mentions = pc.match_substring_regex(column, _MENTION)
        found |= arrays.mask_of(pc.and_kleene(mentions, column.is_valid()))
    return np.flatnonzero(found)


def _amounts(column: pa.ChunkedArray, mark: str) -> np.ndarray:
    """The column as floats, and NaN where a cell is no amount."""
    encoded = pa.concat_arrays(column.chunks).fill_null(arrays.scalar("")).dictionary_encode()
    values = np.array([amount_of(text, mark) for text in encoded.dictionary.to_pylist()])
    return values[arrays.numbers_of(encoded.indices)]


_NOT_AMOUNT = re.compile(r"[\s£$€()+]|CR$")
_GROUPED = {
    ".": re.compile(r"-?(?:\d*|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:[eE]-?\d+)?-?"),
    ",": re.compile(r"-?(?:\d*|\d{1,3}(?:\.\d{3})+)(?:,\d*)?-?"),
}


def amount_of(text: str, mark: str) -> float:
    digits = _NOT_AMOUNT.sub("", text)
    if not _GROUPED[mark].fullmatch(digits):
        return np.nan
    try:
        size = float(digits.strip("-").replace("," if mark == "." else ".", "").replace(",", "."))
    except ValueError:
        return np.nan
    negative = "(" in text or text.endswith("CR") or "-" in (digits[0], digits[-1])
    return -size if negative else size
