"""A sheet: grids of cells, seen as lines that are not blank, of which any part is a sheet again."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.grid import Grid, Spans
from dqmill.tables.lines import Line, is_mark

# A column with more different words than this in one grid is no column of figures.
_MOST_WORDS = 1000


class Sheet:
    """Its lines are counted from 0, without the blank ones. `left` is its first column's place."""

    def __init__(self, grids: list[Grid], spans: Spans, left: int = 0) -> None:
        self.grids = grids
        self.spans = spans
        self.left = left
        self.records = np.flatnonzero(~self._joined(lambda grid: grid.blank))
        self._lines: dict[int, Line] = {}
        self._worded: dict[int, np.ndarray] = {}
        self._echoes: dict[tuple[int, tuple[str, ...]], np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.records)

    def lines(self, start: int, stop: int) -> list[Line]:
        wanted = range(max(start, 0), min(stop, len(self)))
        if new := [index for index in wanted if index not in self._lines]:
            records = self.records[new]
            made: list[Line] = []
            for grid, offset in self._reaching(int(records[0]), int(records[-1]) + 1):
                own = records[(records >= offset) & (records < offset + len(grid))]
                rows = own - offset
                made += map(Line, grid.lines[rows].tolist(), grid.rows(rows), own.tolist())
            self._lines.update(zip(new, made, strict=True))
        return [self._lines[index] for index in wanted]

    def line(self, index: int) -> Line:
        return self._lines.get(index) or self.lines(index, index + 1)[0]

    def index_of(self, number: int) -> int:
        """How many of its lines come before the file's line with this number."""
        return int(np.searchsorted(self._joined(lambda grid: grid.lines)[self.records], number))

    @cached_property
    def after_gaps(self) -> np.ndarray:
        """The lines that follow a blank one."""
        if not len(self) or self.records[-1] - self.records[0] == len(self) - 1:
            return self.records[:0]
        return np.flatnonzero(np.diff(self.records) > 1) + 1

    @cached_property
    def lone(self) -> np.ndarray:
        """The lines of one cell."""
        if not (is_lone := self._joined(_is_lone)).any():
            return self.records[:0]
        return np.flatnonzero(is_lone[self.records])

    def filled(self, position: int) -> np.ndarray:
        """Whether each line has a cell in a column."""
        return self._mask(position, lambda column: arrays.mask_of(column.is_valid()))

    def worded(self, position: int) -> np.ndarray:
        """The lines that have a word in a column of figures."""
        if position not in self._worded:
            self._worded[position] = np.flatnonzero(self._mask(position, _has_word))
        return self._worded[position]

    def echoing(self, position: int, names: tuple[str, ...]) -> np.ndarray:
        """The lines that have one of these names in a column."""
        if (position, names) not in self._echoes:
            found = self._mask(position, lambda column: is_one_of(column, names))
            self._echoes[position, names] = np.flatnonzero(found)
        return self._echoes[position, names]

    def between(self, start: int, stop: int) -> "Sheet":
        """Some of its lines, with the blank ones below them."""
        if start == 0 and stop == len(self):
            return self
        first = int(self.records[start]) if start else 0
        last = int(self.records[stop]) if stop < len(self) else sum(map(len, self.grids))
        parts = [
            grid.part(slice(max(first - offset, 0), last - offset), slice(0, None))
            for grid, offset in self._reaching(first, last)
        ]
        return Sheet(parts, self.spans, self.left)

    def columns(self, left: int, right: int | None) -> "Sheet":
        spans = {
            number: {first - left: last - left for first, last in ranges.items() if first >= left}
            for number, ranges in self.spans.items()
        }
        parts = [grid.part(slice(None), slice(left, right)) for grid in self.grids]
        return Sheet(parts, spans, self.left + left)

    def _reaching(self, first: int, stop: int) -> Iterator[tuple[Grid, int]]:
        """The grids that hold some of these records, each with the number of records before it."""
        offset = 0
        for grid in self.grids:
            if offset < stop and offset + len(grid) > first:
                yield grid, offset
            offset += len(grid)

    def _mask(self, position: int, test: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        def of(grid: Grid) -> np.ndarray:
            is_there = position < len(grid.trimmed)
            return test(grid.trimmed[position]) if is_there else np.zeros(len(grid), bool)

        mask = self._joined(of)
        return mask if len(mask) == len(self) else mask[self.records]

    def _joined(self, of: Callable[[Grid], np.ndarray]) -> np.ndarray:
        if len(self.grids) == 1:
            return of(self.grids[0])
        return np.concatenate([np.zeros(0, bool), *map(of, self.grids)])


def is_one_of(column: pa.Array | pa.ChunkedArray, names: tuple[str, ...]) -> np.ndarray:
    return arrays.mask_of(pc.call_function("is_in", [column], _spellings(names, column.type)))


@lru_cache(maxsize=16)
def _spellings(names: tuple[str, ...], kind: pa.DataType) -> pc.SetLookupOptions:
    cases = {case for name in names for case in (name, name.upper(), name.lower(), name.title())}
    # A file that was appended may start with a byte-order mark.
    marked = [f"\ufeff{quote}{name}{quote}" for name in names[:1] for quote in ("", '"')]
    return pc.SetLookupOptions(arrays.strings([*cases - {""}, *marked]).cast(kind))


def _is_lone(grid: Grid) -> np.ndarray:
    full = (column for column in grid.trimmed if not column.null_count)
    if next(islice(full, 1, None), None) is not None:
        return np.zeros(len(grid), bool)
    counts = np.zeros(len(grid), np.int32)
    for column in grid.trimmed:
        counts += arrays.mask_of(column.is_valid())
        if counts.min(initial=2) > 1:
            break
    return np.asarray(counts == 1)


def _has_word(column: pa.Array) -> np.ndarray:
    """Only cells that start with a letter are looked at, and each spelling once."""
    if column.null_count == len(column):
        return np.zeros(len(column), bool)
    offsets = arrays.offsets_of(column)
    firsts = np.frombuffer(column.buffers()[2], np.uint8).take(offsets[:-1], mode="clip")
    # 0xC2 starts `£` and `¥`, and 0xE2 starts `€` and the minus sign.
    found = (firsts >= ord("A")) & (firsts != 0xC2) & (firsts != 0xE2)
    if np.count_nonzero(found) <= 1:
        return found & (offsets[1:] > offsets[:-1])
    spellings = column.filter(arrays.booleans(found)).unique().drop_null()
    if len(spellings) > _MOST_WORDS:
        return np.zeros(len(column), bool)
    words = arrays.strings([cell for cell in spellings.to_pylist() if not is_mark(cell)])
    return arrays.mask_of(pc.is_in(column, value_set=words, skip_nulls=True))
