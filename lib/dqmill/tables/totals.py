"""Telling a total from a payment: a total has no details, and equals the sum above it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.amounts import amounts_of
from dqmill.tables.table import Table
from dqmill.values import cell_kind, read_form

_WORD = r"(?:totals?|totaal|totale|totaux|summe|gesamt|sum)"
_OF_WHAT = "for|of|amounts?|spend|spending|expenditure|payments|paid|costs?|value"
LABEL = re.compile(
    rf"\W*(?:(?:grand|sub|overall|net)[- ]?)?{_WORD}\W*(?:(?:{_OF_WHAT})\b.*)?"
    r"|.* (?:sub-?)?totals?\W*",
    re.IGNORECASE,
)
_LOOSE_LABEL = re.compile(rf"\W*{_WORD}\b.*", re.IGNORECASE)
_GRAND_TOTAL_ROWS = 200
_TOTAL = re.compile(rf"(?i){_WORD}")


def find_totals(table: Table, last: int) -> dict[int, bool]:
    """The rows up to `last` that claim to be totals, and whether each is the sum above it.

    Only the last row can be a total without saying so.
    """
    sums = _Sums(table)
    is_detail = np.ones(len(table.lines), bool)
    found: dict[int, bool] = {}
    in_part, start = [], 0
    for (row, cells), later in pairwise([*labelled_rows(table, last), (0, ())]):
        # Only one of the last few can be a grand total, and summing from the top is slow.
        starts = (start, 0) if row > last - _GRAND_TOTAL_ROWS else (start,)
        found[row] = any(sums.explain(row, cells, since, is_detail) for since in starts)
        if found[row] and row < last and not found.get(start - 1) and _may_be_a_name(table, row):
            # To equal one row proves nothing, unless the next group ends in a total too.
            has_next = bool(later[0]) and sums.explain(*later, row + 1, is_detail)
            found[row] = has_next or not sums.explain(row, cells, row - 1, is_detail)
        if found[row] and not all(sums.agreeing(row, amounts_in(cells), start, is_detail)):
            in_part.append(row)
        is_detail[row], start = not found[row], row + 1
    if found and not found[max(found)]:
        # The last total may rest on earlier ones, whose figures the rows do not quite give.
        found |= dict.fromkeys(in_part, False)
    cells = table.last_row if last == len(table.lines) - 1 else table.row(last)
    if last not in found and label_of(cells):
        amounts = amounts_in(cells)
        if _is_no_coincidence(table, last) and all(sums.agreeing(last, amounts, 0, is_detail)):
            found[last] = True
        elif _is_labelled_in_full(cells) and last > 1:
            agreeing = compress(amounts, sums.agreeing(last, amounts, 0, is_detail))
            if sum(_digits(cells[at]) > 2 for at in agreeing) > 1:
                found[last] = True
    return found


def _is_labelled_in_full(cells: Sequence[str]) -> bool:
    """Whether a row says "total" beside other text, such as a code. It takes several sums."""
    return label_of(cells) == "loose" and any(LABEL.fullmatch(cell.strip()) for cell in cells)


def hold_a_value_alone(table: Table, rows: list[int]) -> bool:
    """Whether one of these totals has a figure in a column that its group leaves empty."""
    ends = np.array(sorted(rows), np.int64)
    starts = np.append(0, ends[:-1] + 1)
    for position, column in enumerate(table.columns if rows else ()):
        if column.null_count:
            is_filled = arrays.mask_of(column.is_valid())
            before = np.append(0, np.cumsum(is_filled))
            alone = is_filled[ends] & (ends > starts) & (before[ends] == before[starts])
            for start, end in zip(starts[alone].tolist(), ends[alone].tolist(), strict=True):
                if table.skipped and table.skipped.fill(position, *table.lines_around(start, end)):
                    continue
                if _is_number(cell := column[end].as_py().strip()) and _digits(cell):
                    return True
    return False


def may_hold_totals(table: Table) -> bool:
    """Whether a part of a table has a row that would be a total, if the rows above added up."""
    last = len(table.lines) - 1
    is_bare = label_of(table.last_row) is not None and _is_no_coincidence(table, last)
    return is_bare or _is_labelled_in_full(table.last_row) or any(labelled_rows(table, last))


def _may_be_a_name(table: Table, row: int) -> bool:
    """Whether a row says no more than "Total", and has every detail that the row above has."""
    above, cells = table.rows(row - 1, row + 1)
    is_full = all(cell for cell, upper in zip(cells, above, strict=True) if upper)
    return is_full and any(_TOTAL.fullmatch(cell.strip()) for cell in cells)


def labelled_rows(table: Table, last: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    """A total has one cell of text, so a row that fills two columns of text needs no look."""
    worded = (
        column for column in table.columns if (cell := column[0].as_py()) and not _is_number(cell)
    )
    pair = list(islice(worded, 2))
    if len(pair) == 2 and not any(column.null_count for column in pair):
        return
    cells, rows = table.cells.slice(0, last + 1), np.arange(last + 1)
    if len(pair) == 2:
        gaps = pc.or_(*(column[: last + 1].is_null() for column in pair))
        rows, cells = rows[arrays.mask_of(gaps)], cells.filter(gaps)
    mentions = np.zeros(len(cells), bool)
    for column in cells.columns:
        if _may_mention(column):
            found = pc.match_substring_regex(column, _TOTAL.pattern)
            mentions |= arrays.mask_of(pc.and_kleene(found, column.is_valid()))
    if mentions.any():
        chosen = replace(table, cells=cells.filter(arrays.booleans(mentions)))
        labelled = zip(rows[mentions].tolist(), chosen.rows(0, len(rows)), strict=True)
        yield from ((row, written) for row, written in labelled if label_of(written) == "total")


def _may_mention(column: pa.ChunkedArray) -> bool:
    """Every word for a total has one of these letters, and a search for a byte is fast."""
    texts = (bytes(arrays.bytes_of(chunk)) for chunk in column.chunks)
    return any(letter in text for text in texts for letter in b"tTuU")


def _is_no_coincidence(table: Table, last: int) -> bool:
    """With no clear label it takes more than a sum: row 3 of ids is no total of rows 1 and 2."""
    cells = table.row(last)
    above = last + table.row_count - len(table.lines)
    usual = [cell for at, cell in enumerate(cells) if 2 * table.empty_cells(at, last) < above]
    digits = max(_digits(cells[at]) for at in amounts_in(cells))
    return last > 1 and not all(usual) and (digits > 2 or (digits > 0 and last > 3))


def _digits(amount: str) -> int:
    return len(re.sub(r"\D", "", amount).lstrip("0"))


class _Sums:
    """Sums of a table's columns, with either decimal mark, made when first needed."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._amounts: dict[tuple[int, str], np.ndarray] = {}

    def explain(self, row: int, cells: Sequence[str], start: int, counted: np.ndarray) -> bool:
        """Beside one large sum, a total may hold other numbers, such as a year or a mean."""
        positions = amounts_in(cells)
        agreeing = self.agreeing(row, positions, start, counted)
        large = (_digits(cells[at]) > 2 for at in compress(positions, agreeing))
        return all(agreeing) or (row - start > 1 and any(large))

    def agreeing(
        self, row: int, positions: list[int], start: int, counted: np.ndarray
    ) -> list[bool]:
        """Whether each of a row's amounts is the sum of the counted rows from `start` to it."""
        return [
            any(self._agrees(row, position, mark, start, counted) for mark in ".,")
            for position in positions
        ]

    def _agrees(self, row: int, position: int, mark: str, start: int, counted: np.ndarray) -> bool:
        if (position, mark) not in self._amounts:
            self._amounts[position, mark] = amounts_of(self._table.columns[position], mark)
        amounts = self._amounts[position, mark]
        sums = sums_of(amounts[start:row][counted[start:row]])
        if skipped := self._table.skipped:
            sums += skipped.sums(position, mark, *self._table.lines_around(start, row))
        total, size, count = sums
        return bool(count and is_sum(amounts[row], total, size))


def is_sum(claim: np.ndarray, total: np.ndarray, size: float) -> np.ndarray:
    """To the cent. `size` is the sum without signs, by which the error of floats grows."""
    return abs(total - claim) < 0.005 + 1e-14 * size


def sums_of(amounts: np.ndarray) -> np.ndarray:
    """The sum, the sum without signs, and the count."""
    parts = amounts[~np.isnan(amounts)]
    return np.array([parts.sum(), np.abs(parts).sum(), len(parts)])


def _is_number(cell: str) -> bool:
    """Below the header, `SEK 2000` and `kr150` are amounts too."""
    return cell_kind(cell) == "number" or bool(read_form(cell).currency and read_form(cell).places)


def amounts_in(row: Sequence[str]) -> list[int]:
    """Where a row holds amounts. Percentages are left out: they seldom add up."""
    return [
        position
        for position, cell in enumerate(row)
        if _is_number(cell.strip()) and "%" not in cell
    ]


def label_of(row: Sequence[str]) -> str | None:
    """`total` for a row that says so, `loose` for one that may, `bare` for only amounts."""
    cells = [cell.strip() for cell in row]
    worded = (cell for cell in cells if any(map(str.isalnum, cell)) and not _is_number(cell))
    # Most rows show at their first word that they are no total.
    texts = list(worded if _TOTAL.search(" ".join(cells)) else islice(worded, 1))
    if (texts and not _TOTAL.search(" ".join(texts))) or not amounts_in(cells):
        return None
    if not texts:
        return "bare"
    if any(map(LABEL.fullmatch, texts)):
        return "total" if len(texts) == 1 else "loose"
    return "loose" if len(texts) == 1 and _LOOSE_LABEL.fullmatch(texts[0]) else None
