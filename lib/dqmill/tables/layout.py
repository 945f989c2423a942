"""Laying records out under their header: names, blank lines and ragged rows."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
from dqmill.tables import arrays, limits
from dqmill.tables.errors import AmbiguousFileError, EmptyFileError, UnreadableFileError, argument
from dqmill.tables.grid import Content, Grid
from dqmill.tables.header import (
    SAMPLE_LINES,
    find_header,
    is_plainly_header,
    lacks_row_names,
    looks_like_a_row,
)
from dqmill.tables.lines import Line
from dqmill.tables.naming import names_for, renamed, unique_names
from dqmill.tables.options import NO_SEPARATOR, Options
from dqmill.tables.table import Note, Table


def lay_out(
    path: str, compression: str | None, content: Content, options: Options
) -> Iterator[Table]:
    """A table for each grid, and at least one."""
    grids = _within_limits(content.grids)
    top = _top(grids, options)
    notes = [Note("other_sheet", 0, content.other_sheets)] if content.other_sheets else []
    header, header_line, top_rows = _header(top, content, options, notes)
    names = unique_names(header)
    separator = "," if content.separator == NO_SEPARATOR else content.separator
    keeps_blank_rows = content.verbatim and not options.keep_all
    for grid in chain(top or [Grid.from_rows([], [])], grids):
        is_row = _sort_records(grid, top_rows, len(names), keeps_blank_rows, options, notes)
        top_rows -= len(grid)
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
        blank, total = blank + int(grid.blank().sum()), total + len(grid)
        limits.check_blank_lines(blank, total - blank, int(grid.lines[-1]))
        yield grid


def _top(grids: Iterator[Grid], options: Options) -> list[Grid]:
    """Enough grids to hold the header and a sample of what follows it."""
    top, filled = [], 0
    for grid in grids:
        top.append(grid)
        filled += int((~grid.blank() & (grid.lines >= (options.header or 0))).sum())
        if filled >= SAMPLE_LINES:
            break
    return top


def _sample(top: list[Grid], count: int, from_line: int = 0) -> tuple[list[int], list[Line]]:
    """The first lines that are not blank, and their positions among the records."""
    positions: list[int] = []
    lines: list[Line] = []
    passed = 0
    for grid in top:
        chosen = np.flatnonzero(~grid.blank() & (grid.lines >= from_line))[: count - len(lines)]
        lines += map(Line, grid.lines[chosen].tolist(), grid.rows(chosen))
        positions += (chosen + passed).tolist()
        passed += len(grid)
    return positions, lines


def _header(
    top: list[Grid], content: Content, options: Options, notes: list[Note]
) -> tuple[list[str], int, int]:
    """The names, the header's line, and how many records come before the first row."""
    if content.names is not None:
        return renamed(content.names, options), 0, 0
    positions, lines = _sample(top, 1, options.header or 0)
    if options.header and (not lines or lines[0].number != options.header):
        raise UnreadableFileError(
            "No row starts on this line, so it cannot be the header.", line=options.header
        )
    if not lines:
        raise EmptyFileError("The file is empty.")
    if not options.has_header:
        _, lines = _sample(top, SAMPLE_LINES)
        return names_for(lines, options), 0, 0
    found = 0
    widths = {width for grid in top for width in grid.widths[:SAMPLE_LINES].tolist()}
    if not (options.header or content.verbatim or is_plainly_header(lines[0], widths)):
        positions, lines = _sample(top, SAMPLE_LINES)
        found = find_header(lines)
        if not options.keep_all and looks_like_a_row(lines[found], lines[found + 1 :]):
            raise AmbiguousFileError(
                "This line looks like a row of data, so the file seems to have no header.",
                line=lines[found].number,
                advice='Name the columns with names=["id", ...] (dq read: --names id,...), '
                "or number them with header=False (--no-header). "
                f"If it is the header: {argument('header', lines[found].number)}.",
            )
    line = lines[found]
    header = line.cells if options.trim else list(line.written)
    if content.starts_quoted and not options.keep_all and lacks_row_names(line, lines[found + 1 :]):
        header = ["", *header]
        notes.append(Note("row_names", line.number))
    return renamed(header, options), line.number, positions[found] + 1


def _sort_records(
    grid: Grid,
    top_rows: int,
    width: int,
    keeps_blank_rows: bool,
    options: Options,
    notes: list[Note],
) -> np.ndarray:
    """Say which records are rows, and add a note for each odd one."""
    blank = grid.blank()
    if keeps_blank_rows:
        blank &= grid.widths == 0
    in_body = np.arange(len(grid)) >= top_rows
    is_row = in_body & ~blank
    is_long = is_row & (grid.widths > width)
    if not options.keep_all and is_long.any():
        is_long &= ~grid.blank(from_column=width)
    bad_quote = np.zeros(len(grid), bool)
    bad_quote[list(grid.bad_quotes)] = True
    kinds = [
        ("title", ~blank & (np.arange(len(grid)) < top_rows - 1), True),
        ("blank_row", blank, True),
        ("bad_quote", bad_quote, False),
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
        columns = [column.cast(pa.large_string()) for column in columns]
    cells = pa.Table.from_arrays(columns, names)
    first = len(grid) - np.count_nonzero(is_row)
    return cells.slice(first) if is_row[first:].all() else cells.filter(arrays.booleans(is_row))
