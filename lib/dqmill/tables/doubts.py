"""Refusing a table whose rows would put cells under the wrong names."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from dqmill.tables.errors import (
    AmbiguousFileError,
    UnclosedQuoteError,
    UnreadableFileError,
    argument,
)
from dqmill.tables.header import fits, named_typed_columns, typed_columns
from dqmill.tables.lines import Line
from dqmill.tables.options import Options
from dqmill.tables.table import Table

_SAMPLE_ROWS = 20
_FEW_ROWS = 10
# A file with more gaps than this is spaced out, not divided.
_MOST_GAPS = 200
_KEEP_ALL = "keep_all=True (--keep-all)"


def refuse_doubtful_rows(table: Table, options: Options, ends_in_line: bool) -> None:
    """`ends_in_line` says that the text's last line has no line end."""
    doubts = _Doubts(table)
    doubts.formulas_without_result()
    doubts.swallowed_cells()
    if len(table.header) < 2 or not len(table.lines):
        return
    doubts.second_table()
    if table.format == "csv":
        doubts.broken_row()
        if ends_in_line and not options.last_line:
            doubts.cut_off_row()


class _Doubts:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.short = [note for note in table.notes if note.kind == "short_row"]

    def _lines(self, start: int, stop: int) -> list[Line]:
        rows = self.table.rows(start, stop)
        return list(map(Line, self.table.lines[start:stop].tolist(), rows))

    @cached_property
    def _typed(self) -> dict[int, str]:
        return typed_columns(self._lines(0, _SAMPLE_ROWS))

    def formulas_without_result(self) -> None:
        """One in a title does no harm."""
        lines = [note.line for note in self.table.notes if note.kind == "no_result"]
        if lines := [line for line in lines if line >= self.table.header_line]:
            raise UnreadableFileError(
                "A formula has no saved result, so its value is unknown.",
                line=lines[0],
                advice="Open the workbook in a spreadsheet program, let it calculate, and save it. "
                f"To read such cells as empty: {_KEEP_ALL}.",
            )

    def swallowed_cells(self) -> None:
        repaired = {note.line for note in self.table.notes if note.kind == "bad_quote"}
        for note in self.short:
            if note.line in repaired:
                raise UnclosedQuoteError(
                    "A quote is not closed, and swallows a separator.",
                    line=note.line,
                    advice="Close the quote or remove it.",
                )

    def broken_row(self) -> None:
        """A line end in a cell with no quotes leaves two short rows, the second one shifted."""
        for upper, lower in pairwise(self.short[:_MOST_GAPS]):
            if lower.line != upper.line + 1:
                continue
            whole = [*upper.cells[:-1], f"{upper.cells[-1]} {lower.cells[0]}", *lower.cells[1:]]
            is_whole = len(whole) == len(self.table.header) and fits(whole, self._typed)
            if is_whole and not fits(lower.cells, self._typed):
                raise AmbiguousFileError(
                    "This line and the next look like one row, with a line end in a cell.",
                    line=upper.line,
                    advice=f"Join them, or put quotes around the cell. If not: {_KEEP_ALL}.",
                )

    def cut_off_row(self) -> None:
        """In a few rows, a last column of words may be full by chance, and yet optional."""
        lines = self.table.lines
        if len(lines) < 3 or [note.line for note in self.short] != [lines[-1]]:
            return
        lacking = range(len(self.short[0].cells), len(self.table.header))
        full = [at for at in lacking if self.table.columns[at].null_count == 1]
        if len(full) > 1 or any(at in self._typed or len(lines) > _FEW_ROWS for at in full):
            raise UnreadableFileError(
                "The file ends in the middle of this row, so it seems to be cut off.",
                line=self.short[0].line,
                advice="Get a new copy of it. "
                f"If the row is whole: {argument('last_line', self.short[0].line)}.",
            )

    def second_table(self) -> None:
        """After a gap comes a line of words, above columns of another kind than so far."""
        if not (blank := [note.line for note in self.table.notes if note.kind == "blank_row"]):
            return
        starts = np.unique(np.searchsorted(self.table.lines, blank)).tolist()
        for start in starts if len(starts) <= _MOST_GAPS else ():
            lines = self._lines(start, start + _SAMPLE_ROWS) if start else []
            titles = next((n for n, line in enumerate(lines[:4]) if len(line.filled) > 1), None)
            if titles is None or lines[titles].has_values:
                continue
            line, *below = lines[titles:]
            named = named_typed_columns(line, below)
            above = self._lines(max(0, start - _SAMPLE_ROWS), start)
            words = {line.cells[position] for position in named}
            is_new = [all(row.kind(at) == "text" for row in above) for at in named]
            goes_on = any(line.cells[at] == above[-1].cell(at) for at in line.filled)
            if (any(is_new) or len(words) > 1) and not goes_on:
                raise another_header(line.number)


def another_header(line: int) -> AmbiguousFileError:
    return AmbiguousFileError(
        "This line looks like the header of another table, with other columns or in another order.",
        line=line,
        advice=f"Read the upper table with {argument('last_line', line - 1)}, and the lower with "
        f"{argument('header', line)}. If it is a row: {_KEEP_ALL}.",
    )
