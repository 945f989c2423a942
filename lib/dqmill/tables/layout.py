"""Laying records out under their header: names, blank lines and ragged rows."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
from dqmill.notes import counted
from dqmill.tables import arrays, limits
from dqmill.tables.errors import AmbiguousFileError, EmptyFileError, UnreadableFileError, argument
from dqmill.tables.grid import Content, Grid
from dqmill.tables.header import (
    SAMPLE_LINES,
    Line,
    find_header,
    is_plainly_header,
    looks_like_a_row,
)
from dqmill.tables.options import NO_SEPARATOR, Options
from dqmill.tables.table import Note, Table


def lay_out(
    path: str, compression: str | None, content: Content, options: Options
) -> Iterator[Table]:
    """A table for each grid, and at least one."""
    top = _top(content.grids, options)
    header, header_line, top_rows = _header(top, content, options)
    names = unique_names(header)
    separator = "," if content.separator == NO_SEPARATOR else content.separator
    notes = [Note("other_sheet", 0, content.other_sheets)] if content.other_sheets else []
    keeps_blank_rows = content.verbatim and not options.keep_all
    for grid in chain(top or [Grid.from_rows([], [])], content.grids):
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


def unique_names(header: Sequence[str]) -> list[str]:
    """A blank name becomes `column_N`, and a repeated one `NAME_2`. Other names never change."""
    written = [name.strip() for name in header]
    taken = set(written)
    copies: dict[str, int] = {}
    names = []
    for position, given in enumerate(written, 1):
        name = stem = given or f"column_{position}"
        if not given or given in copies:
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
        copies.setdefault(stem, 1)
        taken.add(name)
        names.append(name)
    return names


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


def _header(top: list[Grid], content: Content, options: Options) -> tuple[list[str], int, int]:
    """The names, the header's line, and how many records come before the first row."""
    if content.names is not None:
        return _renamed(content.names, options), 0, 0
    positions, lines = _sample(top, 1, options.header or 0)
    if options.header and (not lines or lines[0].number != options.header):
        raise UnreadableFileError(
            "No row starts on this line, so it cannot be the header.", line=options.header
        )
    if not lines:
        raise EmptyFileError("The file is empty.")
    if not options.has_header:
        _, lines = _sample(top, SAMPLE_LINES)
        return _names_for(lines, options), 0, 0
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
    header = _renamed(line.cells if options.trim else list(line.written), options)
    return header, line.number, positions[found] + 1


def _renamed(header: list[str], options: Options) -> list[str]:
    if options.names is None:
        return header
    used = max((position for position, name in enumerate(header, 1) if name), default=0)
    return _checked_names(options.names, used, len(header))


def _names_for(lines: list[Line], options: Options) -> list[str]:
    widest = max(len(line.written) for line in lines)
    if options.names is None:
        return [f"column_{position}" for position in range(1, widest + 1)]
    return _checked_names(options.names, min(line.filled[-1] + 1 for line in lines), widest)


def _checked_names(names: Sequence[str], fewest: int, most: int) -> list[str]:
    if not fewest <= len(names) <= most:
        raise UnreadableFileError(
            f"{counted(len(names), 'name')} given, but the file has {counted(most, 'column')}.",
            advice="Give one name for each column.",
        )
    return list(map(str, names))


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
    cells = pa.Table.from_arrays(columns, names)
    first = len(grid) - np.count_nonzero(is_row)
    return cells.slice(first) if is_row[first:].all() else cells.filter(arrays.booleans(is_row))
