"""Records as a parser found them, before anything is known about a header."""

from collections.abc import Container, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays, limits
from dqmill.tables.table import Note

# For a line, the first and last column, counted from 0, of each range that is merged across it.
Spans = Mapping[int, Mapping[int, int]]


class Grid:
    """Consecutive records, held as columns and padded with nulls to the widest.

    `widths` has the number of cells that each record really had, which is 0 for an empty line.
    `bad_quotes` has the positions of the records whose quoting needed repair. A parser that
    knows which columns may have space around a cell gives them as `padded`.
    """

    def __init__(
        self,
        columns: list[pa.Array],
        widths: np.ndarray,
        lines: np.ndarray,
        bad_quotes: Sequence[int] = (),
        padded: Container[int] | None = None,
    ) -> None:
        self.columns = columns
        self._padded = padded
        self._trimmed: list[pa.Array] = []
        self.widths = widths
        self.lines = lines
        self.bad_quotes = bad_quotes

    @classmethod
    def from_rows(
        cls, rows: Sequence[Sequence[str]], lines: Sequence[int], bad_quotes: Sequence[int] = ()
    ) -> "Grid":
        widths = np.fromiter(map(len, rows), np.int64, len(rows))
        if len(rows):
            limits.check_area(len(rows), int(widths.max()), lines[int(widths.argmax())])
        empty = pa.nulls(len(rows), pa.string())
        by_column = zip_longest(*rows, fillvalue="")
        columns = [arrays.strings(cells) if any(cells) else empty for cells in by_column]
        return cls(columns, widths, np.array(lines, np.int64), bad_quotes)

    @property
    def trimmed(self) -> list[pa.Array]:
        return self.trim()._trimmed

    def trim(self) -> "Grid":
        """Work out `trimmed` now. A check, which takes cells as written, is spared that."""
        if not self._trimmed:
            self._trimmed = list(map(self._trimmed_at, range(len(self.columns))))
        return self

    def _trimmed_at(self, position: int) -> pa.Array:
        if self._trimmed:
            return self._trimmed[position]
        column = self.columns[position]
        return _trim(column) if self._padded is None or position in self._padded else column

    def part(self, rows: slice, columns: slice) -> "Grid":
        """No cell is copied."""
        part = copy(self)
        part.__dict__.pop("blank", None)
        part.columns = [column[rows] for column in self.columns[columns]]
        part._trimmed = [column[rows] for column in self.trimmed[columns]]
        part.widths = (self.widths[rows] - columns.start).clip(0, len(part.columns))
        part.lines = self.lines[rows]
        kept = range(len(self))[rows]
        part.bad_quotes = [row - kept.start for row in self.bad_quotes if row in kept]
        return part

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, positions: Sequence[int] | np.ndarray) -> list[tuple[str, ...]]:
        """The cells of some records, as written. The positions must ascend."""
        widths = self.widths[positions].tolist()
        columns = self.columns[: max(widths, default=0)]
        if not columns:
            return [()] * len(widths)
        if len(widths) <= 2:
            return [
                tuple([column[int(row)].as_py() or "" for column in columns[:width]])
                for row, width in zip(positions, widths, strict=True)
            ]
        first, count = int(positions[0]), int(positions[-1] - positions[0]) + 1
        columns = [column.slice(first, count) for column in columns]
        if count > len(widths):
            wanted = np.zeros(count, bool)
            wanted[np.subtract(positions, first)] = True
            chosen = arrays.booleans(wanted)
            columns = [column.filter(chosen) for column in columns]
        if all(column.null_count == len(column) for column in columns):
            empty = {width: ("",) * width for width in set(widths)}
            return [empty[width] for width in widths]
        records = zip(*(column.to_pylist() for column in columns), strict=True)
        return [
            tuple([cell or "" for cell in record[:width]])
            for record, width in zip(records, widths, strict=True)
        ]

    @cached_property
    def blank(self) -> np.ndarray:
        return self.blank_from(0)

    def blank_from(self, from_column: int) -> np.ndarray:
        """Which records hold nothing, from a column onwards."""
        blank = np.ones(len(self), bool)
        for column in map(self._trimmed_at, range(from_column, len(self.columns))):
            if column.null_count == 0:
                return np.zeros(len(self), bool)
            blank &= arrays.mask_of(column.is_null())
            if not blank.any():
                break
        return blank


@dataclass
class Content:
    """What a format's parser hands over.

    `names` is set by formats that state their columns, such as JSON. `verbatim` promises a header
    on the first line and nothing but rows below it. `spans` has a sheet's merged headings.
    `title` is a caption that stands outside the grid. `types` has, by their place in the sheet,
    the types of the columns' cells. It and `notes` may grow as the grids are read.
    """

    format: str
    grids: Iterator[Grid]
    names: list[str] | None = None
    verbatim: bool = False
    starts_quoted: bool = False
    ends_in_line: bool = False
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    notes: list[Note] = field(default_factory=list)
    spans: Spans = field(default_factory=dict)
    title: str = ""
    # The place in its sheet of the grids' first column, counted from 0.
    left: int = 0
    types: dict[int, frozenset[str]] = field(default_factory=dict)
    currencies: dict[int, str] = field(default_factory=dict)
    # The reader fills these in.
    path: str = ""
    compression: str | None = None


def may_hold_space(column: pa.Array) -> bool:
    """As signed bytes, every kind of space is at most 32. Most columns hold none at all."""
    if column.null_count == len(column):
        return False
    text = np.frombuffer(arrays.bytes_of(column), np.int8)
    return bool(np.minimum.reduce(text, initial=127) <= ord(" "))


def _trim(column: pa.Array) -> pa.Array:
    if not may_hold_space(column):
        return column
    trimmed = pc.call_function("utf8_trim_whitespace", [column])
    unchanged = len(arrays.bytes_of(trimmed)) == len(arrays.bytes_of(column))
    return column if unchanged else arrays.without_empties(trimmed)
