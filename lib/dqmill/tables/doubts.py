"""Refusing a table whose rows would put cells under the wrong names."""

import re
from functools import cached_property
from itertools import pairwise

from dqmill.tables.errors import (
    AmbiguousFileError,
    UnclosedQuoteError,
    UnreadableFileError,
    argument,
)
from dqmill.tables.lines import Line, fits, typed_columns
from dqmill.tables.options import Options
from dqmill.tables.table import Note, Table

_SAMPLE_ROWS = 20
_FEW_ROWS = 10
_FEWEST_ALIKE = 2
_MOST_SHORT_ROWS = 200
_DIGIT = re.compile(r"\d")
_KEEP_ALL = "keep_all=True (--keep-all)"


def refuse_doubtful_rows(table: Table, options: Options, ends_in_line: bool) -> None:
    """`ends_in_line` says that the text's last line has no line end."""
    doubts = _Doubts(table)
    doubts.formulas_without_result()
    doubts.swallowed_cells()
    if len(table.header) < 2 or not len(table.lines):
        return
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
        for upper, lower in pairwise(self.short[:_MOST_SHORT_ROWS]):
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
        full = [at for at in lacking if self.table.empty_cells(at) == 1]
        if len(full) > 1 or any(at in self._typed or len(lines) > _FEW_ROWS for at in full):
            raise UnreadableFileError(
                "The file ends in the middle of this row, so it seems to be cut off.",
                line=self.short[0].line,
                advice="Get a new copy of it. "
                f"If the row is whole: {argument('last_line', self.short[0].line)}.",
            )


def shortened_last_cell(table: Table) -> list[Note]:
    """In a text with no final line end, a last figure with fewer places than all above it."""
    lines = table.lines
    if len(lines) <= _FEWEST_ALIKE or any(note.line > lines[-1] for note in table.notes[-1:]):
        return []
    *above, last = [cell or "" for cell in table.columns[-1][-_SAMPLE_ROWS:].to_pylist()]
    figures = [cell for cell in above if cell]
    if not last[:1].isdigit() or len(figures) < _FEWEST_ALIKE:
        return []
    shape, *shapes = (_DIGIT.sub("0", cell) for cell in (last, *figures))
    is_short = all(len(other) > len(shape) and other.startswith(shape) for other in shapes)
    endings = {other.lstrip("0,") for other in shapes}
    lacks_ending = len(endings) == 1 and len(shape.lstrip("0,")) < len(*endings)
    return [Note("cut_cell", int(lines[-1]), table.last_row)] if is_short or lacks_ending else []
