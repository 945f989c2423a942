"""Reading a file that is too large to hold, with the result that a whole read has.

Its rows pass by in blocks. Those that the reader has to look at make an outline: the first and last
ones, repeated heads, long rows and totals. That is tidied as any table is, and so says which lines
are set aside and which columns remain.
"""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
from dqmill.tables import arrays, limits
from dqmill.tables.amounts import amounts_of
from dqmill.tables.breaks import Body
from dqmill.tables.contents import only_table
from dqmill.tables.errors import AmbiguousFileError, argument
from dqmill.tables.grid import Content, Grid
from dqmill.tables.head import find_head
from dqmill.tables.layout import lay_out, stream, within_limits
from dqmill.tables.naming import unique_names
from dqmill.tables.options import Options
from dqmill.tables.reader import opened_file
from dqmill.tables.regions import Region, lines_of_tables_above, possible_gutters
from dqmill.tables.sheet import Sheet
from dqmill.tables.table import Note, Table, joined
from dqmill.tables.tidy import settle_long_rows, tidy, without_heads
from dqmill.tables.totals import labelled_rows, sums_of

# More lines than the search for a header, or for a further table, looks at in one place.
_MARGIN_LINES = 200
# More rows than footnotes, a total and the notes above it take.
_LAST_ROWS = 600
# The parsers of all other formats hold the whole file.
_STREAMED_FORMATS = ("csv", "parquet")

# Some rows' lines, and their cells.
Block = tuple[np.ndarray, pa.Table]


class Outline:
    """Go through `blocks` first. `finish` then needs them again only if some rows are odd."""

    def __init__(self, content: Content, options: Options, block_bytes: int | None = None) -> None:
        self._block_bytes = min(block_bytes or limits.BATCH_BYTES, limits.BATCH_BYTES)
        self._content, self._options = content, options
        self._is_tidied = not (options.keep_all or content.verbatim)
        self._whole: Table | None = None
        self._repeats: dict[int, str] = {}
        self._notes: list[Note] = []
        self._odd_lines: list[int] = []
        self._false_starts = Counter[int]()
        self._passed_below = 0
        self._odd_cells = self._row_count = 0
        # For each column, a record in which it has a cell, below those that the head was found in.
        self._fillers: dict[int, Grid] = {}

    def blocks(self) -> Iterator[Block]:
        """Every line below the header that is not blank, at least one block of them."""
        content, options = self._content, self._options
        groups = _grouped(within_limits(content.grids), options.header_lines[1], self._block_bytes)
        group = next(groups, [])
        if content.format not in _STREAMED_FORMATS or (after := next(groups, None)) is None:
            rest = chain.from_iterable(groups)
            self._whole = _read_whole(replace(content, grids=chain(group, rest)), options)
            yield self._whole.lines, self._whole.cells
            return
        self._start(group)
        before: list[Grid] = []
        while group:
            self._look_for_heads(before, group, _margin(after))
            table = joined(list(lay_out(content, self._head, group, options, is_top=not before)))
            self._take_in(table, is_top=not before)
            before, group, after = _margin(group[::-1])[::-1], after, next(groups, [])
            yield table.lines, table.cells

    def finish(self, again: Callable[[], Iterable[Block]]) -> Table:
        """The tidied outline. Its notes are those of the whole file."""
        if self._whole:
            return self._whole
        options = self._options
        table = self._named(self._outline(again))
        self._names = table.cells.column_names
        if options.keep_all:
            return settle_long_rows(table, options.long_rows)
        return tidy(table, options, self._content, self._repeats)

    def _start(self, group: list[Grid]) -> None:
        content, options = self._content, self._options
        self._top = _margin(group, options.header_lines[1])
        sheet = Sheet(self._top, content.spans)
        self._head = head = find_head(sheet, content, options)
        self._is_searched = self._is_tidied and bool(head.lines) and len(head.names) > 1
        self._gutters = possible_gutters(Region(sheet, head), options) if self._is_searched else []
        if self._is_searched and lines_of_tables_above(self._body(sheet), content, options):
            raise _further_table(head.lines[0].number)
        if head.doubt and not options.keep_all:
            raise head.doubt

    def _body(self, sheet: Sheet) -> Body:
        last_line = self._options.last_line
        end = sheet.index_of(last_line + 1) if last_line else len(sheet)
        return Body(sheet, self._head, self._head.size, end, for_one=True)

    def _look_for_heads(self, before: list[Grid], group: list[Grid], after: list[Grid]) -> None:
        """Of a further page or table, as if the lines that are not shown had never been."""
        if not self._head.is_plain:
            self._note_fillers(grid for grid in group if grid not in self._top)
        if not self._is_searched:
            return
        grids = list(dict.fromkeys([*self._top, *before, *group, *after]))
        body = self._body(sheet := Sheet(grids, self._content.spans))
        stop = len(sheet) - _filled_lines(after)
        body.passed = max(body.start, stop - _filled_lines(group) + self._passed_below)
        body.repeats, body.false_starts = self._repeats, self._false_starts
        if (end := body.find_end(stop)) < body.end:
            raise _further_table(sheet.line(end).number)
        self._passed_below = max(0, body.passed - stop)

    def _note_fillers(self, grids: Iterable[Grid]) -> None:
        for grid in grids:
            for position, column in enumerate(grid.trimmed):
                if position not in self._fillers and column.null_count < len(column):
                    row = int(arrays.mask_of(column.is_valid()).argmax())
                    self._fillers[position] = Grid.from_rows(grid.rows([row]), [grid.lines[row]])

    def _take_in(self, table: Table, is_top: bool) -> None:
        if is_top:
            self._first, self._last = rows_of(table, slice(_MARGIN_LINES)), rows_of(table, slice(0))
            self._first_row = rows_of(without_heads(self._first, self._repeats), slice(1))
            self._empty_cells = np.zeros(len(table.header), np.int64)
        self._last = rows_of(joined([self._last, table]), slice(-_LAST_ROWS, None))
        self._row_count += len(table.lines)
        self._empty_cells += [column.null_count for column in table.columns]
        self._notes += table.notes
        self._odd_lines += [note.line for note in table.notes if note.kind == "long_row"]
        self._odd_cells += sum(len(note.cells) for note in table.notes)
        if not len(table.lines):
            line = self._notes[-1].line if self._notes else 0
        else:
            line = int(table.lines[-1])
            if self._is_tidied and len(table.header) > 1:
                # The table's first row says in which columns to look.
                searched = joined([self._first_row, table])
                found = [row for row, _ in labelled_rows(searched, len(searched.lines) - 1)]
                self._odd_lines += searched.lines[found].tolist()
        kept = len(self._odd_lines) + len(self._repeats)
        cells = self._odd_cells + kept * len(table.header)
        limits.check_odd_lines(len(self._notes) + kept, cells, line)

    def _outline(self, again: Callable[[], Iterable[Block]]) -> Table:
        first, last = self._first, self._last
        below_first = last.lines > first.lines.max(initial=0)
        last = rows_of(last, below_first)
        parts = [first]
        if (odd := [*self._odd_lines, *self._repeats]) and len(last.lines):
            for lines, cells in again():
                # Whether a row is a total depends on the two above it, which may end a block.
                is_odd = np.append(np.isin(lines, odd), [True, True])
                is_wanted = is_odd[:-2] | is_odd[1:-1] | is_odd[2:]
                is_wanted &= (lines > first.lines[-1]) & (lines < last.lines[0])
                cells = cells.rename_columns(first.cells.column_names)
                parts.append(rows_of(replace(first, lines=lines, cells=cells), is_wanted))
        table = joined([*parts, last])
        empty = self._empty_cells - [column.null_count for column in table.columns]
        skipped = _Skipped(table.lines, self._row_count - len(table.lines), empty.tolist(), again)
        known = set(self._notes)
        late = [note for note in self._head.notes if note not in known]
        notes = sorted([*late, *self._notes], key=lambda note: note.line)
        return replace(table, notes=notes, skipped=skipped)

    def _named(self, table: Table) -> Table:
        """A heading over several columns names only those that hold something, however far down."""
        if self._head.is_plain or self._options.keep_all:
            return table
        if any(position not in self._fillers for position in self._gutters):
            raise AmbiguousFileError(
                "An empty column may part two tables, and in batches that cannot be told.",
                line=table.header_line,
                advice=f"If it is one table: {argument('header', table.header_line)}.",
            )
        fillers = sorted(self._fillers.values(), key=lambda grid: int(grid.lines[0]))
        sheet = Sheet([*self._top, *fillers], self._content.spans)
        names = find_head(sheet, self._content, self._options).names
        return replace(table, header=names, cells=table.cells.rename_columns(unique_names(names)))

    def kept_columns(self, outline: Table) -> list[int]:
        """The places in a block of those that are not blank. Long rows may add more."""
        if self._whole:
            return list(range(len(outline.header)))
        blank = {note.cells[0] for note in outline.notes if note.kind == "blank_column"}
        return [place for place, name in enumerate(self._names) if name not in blank]

    def tidied(self, block: Block, outline: Table) -> Block:
        """A block with the rows and columns that the finished outline leaves it."""
        lines, cells = block
        is_row = ~np.isin(lines, lines_set_aside(outline))
        lines, cells = lines[is_row], cells.filter(arrays.booleans(is_row))
        columns = [cells.column(place) for place in self.kept_columns(outline)]
        if extras := outline.columns[len(columns) :]:
            places = outline.lines.searchsorted(lines).clip(max=len(outline.lines) - 1)
            long_rows = pa.array(places, mask=outline.lines[places] != lines)
            columns += [extra.take(long_rows) for extra in extras]
        return lines, pa.Table.from_arrays(columns, outline.cells.column_names)


def read_blocks(path: str | os.PathLike[str]) -> Iterator[Block]:
    """The rows that `read` gives, with no disk used. A large file is read twice."""
    again = partial(untidied_blocks, path, options := Options())
    with opened_file(path, options) as (content, _):
        reading = Outline(content, options)
        deque(reading.blocks(), maxlen=0)
        outline = reading.finish(again)
    if outline.skipped:
        yield from (reading.tidied(block, outline) for block in again())
    else:
        yield outline.lines, outline.cells


def untidied_blocks(path: str | os.PathLike[str], options: Options) -> Iterator[Block]:
    with opened_file(path, options) as (content, _):
        yield from Outline(content, options).blocks()


def lines_set_aside(table: Table) -> np.ndarray:
    return np.array([note.line for note in table.notes if note.set_aside], np.int64)


class _Skipped:
    """The rows between an outline's, summed up by the row of the outline that they stand above."""

    def __init__(
        self, lines: np.ndarray, rows: int, empty: list[int], again: Callable[[], Iterable[Block]]
    ) -> None:
        self.rows = rows
        self._lines, self._empty, self._again = lines, empty, again
        self._sums: dict[tuple[int, str], np.ndarray] = {}

    def empty_cells(self, position: int) -> int:
        return self._empty[position] if position < len(self._empty) else self.rows

    def fill(self, position: int, after: int, before: int) -> bool:
        return bool(self._filled[self._between(after, before), position].any())

    def sums(self, position: int, mark: str, after: int, before: int) -> np.ndarray:
        if (position, mark) not in self._sums:
            sums = self._sums[position, mark] = np.zeros((len(self._lines), 3))
            for cells, stretches in self._stretches():
                amounts = amounts_of(cells.column(position), mark)
                for below, rows in stretches:
                    sums[below] += sums_of(amounts[rows])
        return np.asarray(self._sums[position, mark][self._between(after, before)].sum(axis=0))

    @cached_property
    def _filled(self) -> np.ndarray:
        filled = np.zeros((len(self._lines), len(self._empty)), bool)
        for cells, stretches in self._stretches():
            for below, rows in stretches:
                filled[below] |= [each.null_count < len(each) for each in cells[rows].columns]
        return filled

    def _between(self, after: int, before: int) -> slice:
        return slice(*self._lines.searchsorted([after, before], "right"))

    def _stretches(self) -> Iterator[tuple[pa.Table, list[tuple[int, slice]]]]:
        for lines, cells in self._again():
            edges = pairwise([-1, *np.flatnonzero(np.isin(lines, self._lines)), len(lines)])
            runs = [slice(above + 1, below) for above, below in edges if below > above + 1]
            if runs:
                yield cells, [(int(self._lines.searchsorted(lines[r.start])), r) for r in runs]


def _read_whole(content: Content, options: Options) -> Table:
    if options.keep_all:
        return settle_long_rows(joined(list(stream(content, options))), options.long_rows)
    return only_table(content, options).read(options)


def _grouped(grids: Iterable[Grid], header_line: int, block_bytes: int) -> Iterator[list[Grid]]:
    group: list[Grid] = []
    size = lines = 0
    for grid in grids:
        group.append(grid)
        size += sum(len(arrays.bytes_of(column)) + 8 * len(grid) for column in grid.columns)
        lines += _filled_lines([grid], header_line)
        if size >= block_bytes and lines >= _MARGIN_LINES:
            yield group
            group, size, lines = [], 0, 0
    if group:
        yield group


def _margin(grids: list[Grid], from_line: int = 0) -> list[Grid]:
    """As many of the first grids as it takes."""
    lines = 0
    for count, grid in enumerate(grids, 1):
        if (lines := lines + _filled_lines([grid], from_line)) >= _MARGIN_LINES:
            return grids[:count]
    return grids


def _filled_lines(grids: list[Grid], from_line: int = 0) -> int:
    return sum(int(np.count_nonzero(~grid.blank & (grid.lines >= from_line))) for grid in grids)


def rows_of(table: Table, chosen: slice | np.ndarray) -> Table:
    """A copy, which does not keep the rest of the block in memory."""
    is_chosen = np.zeros(len(table.lines), bool)
    is_chosen[chosen] = True
    cells = table.cells.filter(arrays.booleans(is_chosen))
    return replace(table, cells=cells, lines=table.lines[is_chosen], notes=[])


def _further_table(line: int) -> AmbiguousFileError:
    return AmbiguousFileError(
        "The file holds several tables, of which one starts here.",
        line=line,
        advice=f"In batches, take one with header= and {argument('last_line', line - 1)}. "
        "To read all of it as one table: keep_all=True (--keep-all).",
    )
