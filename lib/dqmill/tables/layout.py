"""Laying records out under their header: names, blank lines and ragged rows."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays, limits
from dqmill.tables.grid import Content, Grid
from dqmill.tables.naming import unique_names
from dqmill.tables.options import NO_SEPARATOR, Options
from dqmill.tables.stray_quotes import refuse_stray_quotes
from dqmill.tables.table import Note, Table
from dqmill.tables.top import read_header, take_top

_TO_LARGE = pc.CastOptions(pa.large_string())


def lay_out(
    path: str, compression: str | None, content: Content, options: Options
) -> Iterator[Table]:
    """A table for each grid, and at least one."""
    grids = _within_limits(content.grids)
    top = take_top(grids, options)
    notes: list[Note] = []
    header, header_line, top_rows = read_header(top, content, options, notes)
    names = unique_names(header)
    separator = "," if content.separator == NO_SEPARATOR else content.separator
    keeps_blank_rows = content.verbatim and not options.keep_all
    for grid in chain(top or [Grid.from_rows([], [])], grids):
        is_row = _sort_records(grid, top_rows, len(names), keeps_blank_rows, options, notes)
        top_rows -= len(grid)
        if content.separator and options.quote is None and not content.verbatim:
            refuse_stray_quotes(grid, is_row, len(names), content.separator)
        notes[:0] = content.notes
        content.notes.clear()
        if notes:
            notes = sorted(notes, key=lambda note: note.line)
        yield Table(
            path,
            header,
            header_line,
            _cells(grid, is_row, names, options),
            grid.lines[is_row],
            notes,
            content.format,
            compression,
            content.encoding,
            separator,
            content.sheet,
        )
        notes = []


def _within_limits(grids: Iterator[Grid]) -> Iterator[Grid]:
    blank = total = 0
    for grid in filter(len, grids):
        blank, total = blank + int(np.count_nonzero(grid.blank)), total + len(grid)
        limits.check_blank_lines(blank, total - blank, int(grid.lines[-1]))
        yield grid


def _sort_records(
    grid: Grid,
    top_rows: int,
    width: int,
    keeps_blank_rows: bool,
    options: Options,
    notes: list[Note],
) -> np.ndarray:
    """Say which records are rows, and add a note for each odd one."""
    is_even = not grid.bad_quotes and (grid.widths == width).all() and not grid.blank.any()
    if is_even and top_rows <= 1 and not options.last_line:
        return np.arange(len(grid)) >= top_rows
    blank = grid.blank & (grid.widths == 0) if keeps_blank_rows else grid.blank
    in_body = np.arange(len(grid)) >= top_rows
    is_past = grid.lines > (options.last_line or np.inf)
    is_row = in_body & ~blank & ~is_past
    is_long = is_row & (grid.widths > width)
    if not options.keep_all and is_long.any():
        is_long &= ~grid.blank_from(width)
    bad_quote = np.zeros(len(grid), bool)
    bad_quote[list(grid.bad_quotes)] = True
    kinds = [
        ("title", ~blank & (np.arange(len(grid)) < top_rows - 1), True),
        ("blank_row", blank & ~is_past, True),
        ("past_last_line", in_body & is_past, True),
        ("bad_quote", bad_quote & ~is_past, False),
        ("short_row", is_row & (grid.widths < width), False),
        ("long_row", is_long, False),
    ]
    for kind, chosen, set_aside in kinds:
        if chosen.any():
            positions = np.flatnonzero(chosen)
            found = zip(grid.lines[positions].tolist(), grid.rows(positions), strict=True)
            notes += [Note(kind, line, cells, set_aside) for line, cells in found]
    return is_row


def _cells(grid: Grid, is_row: np.ndarray, names: list[str], options: Options) -> pa.Table:
    columns = (grid.trimmed if options.trim else grid.columns)[: len(names)]
    if len(columns) < len(names):
        limits.check_area(len(grid), len(names))
        columns += [pa.nulls(len(grid), pa.string())] * (len(names) - len(columns))
    if options.large_strings:
        columns = [pc.call_function("cast", [column], _TO_LARGE) for column in columns]
    cells = pa.Table.from_arrays(columns, names)
    first = len(grid) - np.count_nonzero(is_row)
    return cells.slice(first) if is_row[first:].all() else cells.filter(arrays.booleans(is_row))
