"""What the reader returns: the rows, where each came from, and what it noticed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

# What parts the lines of a title.
TITLE_BREAK = " | "


class Note(NamedTuple):
    """Something noticed on a line. `set_aside` says that the line is not among the rows."""

    kind: str
    line: int
    cells: tuple[str, ...] = ()
    set_aside: bool = False


class Skipped(Protocol):
    """The plain rows that an outline leaves out. `after` and `before` are lines that it has."""

    rows: int

    def empty_cells(self, position: int) -> int: ...

    def fill(self, position: int, after: int, before: int) -> bool:
        """Whether any of them has a cell in a column."""

    def sums(self, position: int, mark: str, after: int, before: int) -> np.ndarray:
        """Of their amounts in a column: the sum, the sum without signs, and the count."""


@dataclass(frozen=True, eq=False)
class Table:
    """A file's rows as text. `cells` has unique column names, and null for an empty cell."""

    path: str
    header: list[str]
    header_line: int
    cells: pa.Table
    lines: np.ndarray
    notes: list[Note]
    format: str
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    title: str = ""
    # Where the header has several lines, each column's heading in each.
    headings: Sequence[tuple[str, ...]] = ()
    # In a format that has types, those that each column's cells had before they became text.
    types: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # For a sheet's column of bare numbers, the currency that its format shows.
    currencies: Mapping[str, str] = field(default_factory=dict)
    # Only an outline, which stands for a file that is too large to hold, has these.
    skipped: Skipped | None = None

    @property
    def row_count(self) -> int:
        return len(self.lines) + (self.skipped.rows if self.skipped else 0)

    def empty_cells(self, position: int, stop: int | None = None) -> int:
        """In a column, up to one of the last rows."""
        skipped = self.skipped.empty_cells(position) if self.skipped else 0
        return self.columns[position][:stop].null_count + skipped

    def lines_around(self, start: int, stop: int) -> tuple[int, int]:
        """Those of the rows just above and below some rows."""
        return int(self.lines[start - 1]) if start else 0, int(self.lines[stop])

    @cached_property
    def columns(self) -> list[pa.ChunkedArray]:
        """Arrow wraps them anew each time that it is asked."""
        return self.cells.columns

    @cached_property
    def last_row(self) -> tuple[str, ...]:
        return self.row(-1)

    def row(self, index: int) -> tuple[str, ...]:
        return tuple([column[int(index)].as_py() or "" for column in self.columns])

    def rows(self, start: int, stop: int) -> list[tuple[str, ...]]:
        columns = [column.to_pylist() for column in self.cells[start:stop].columns]
        return [tuple([cell or "" for cell in row]) for row in zip(*columns, strict=True)]


def titles_among(notes: Sequence[Note]) -> list[Note]:
    """The lines above the header. Its own upper lines have `title` notes too, and are left out."""
    upper = {line for note in notes if note.kind == "joined_header" for line in note.cells}
    return [note for note in notes if note.kind == "title" and str(note.line) not in upper]


def has_spaced_separators(table: Table) -> bool:
    """In a file written like `a, b, c`, the spaces belong to the separator."""
    rows = range(min(table.cells.num_rows, 10))
    cells = (table.cells[i][row].as_py() for row in rows for i in range(1, table.cells.num_columns))
    # A cell that had to be quoted has lost its space with its quotes.
    marks = {table.separator, '"', "\n"}
    starts = (cell[0] for cell in cells if cell and (cell[0] == " " or marks.isdisjoint(cell)))
    return next(starts, "") == " " and all(start == " " for start in starts)


def joined(batches: Sequence[Table]) -> Table:
    """Consecutive batches of one file as a single table. No cell is copied."""
    if len(batches) == 1:
        return batches[0]
    return replace(
        batches[0],
        cells=pa.concat_tables([batch.cells for batch in batches]),
        lines=np.concatenate([batch.lines for batch in batches]),
        notes=[note for batch in batches for note in batch.notes],
        types=batches[-1].types,
    )
