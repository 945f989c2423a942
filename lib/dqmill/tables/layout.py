"""Laying records out under their header: names, blank lines and ragged rows."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays, limits
from dqmill.tables.errors import UnclosedQuoteError, argument
from dqmill.tables.grid import Content, Grid
from dqmill.tables.head import Head, find_head
from dqmill.tables.header import SAMPLE_LINES
from dqmill.tables.lines import Line, fits, typed_columns
from dqmill.tables.naming import unique_names
from dqmill.tables.options import NO_SEPARATOR, Options
from dqmill.tables.sheet import Sheet
from dqmill.tables.table import TITLE_BREAK, Note, Table

_SAMPLE_ROWS = 20
_MOST_SUSPECTS = 200
_STRINGS = [(kind, pc.CastOptions(kind)) for kind in (pa.string(), pa.large_string())]
_LINE_END = re.compile(r"[\r\n]+")


def refuse_stray_quotes(grid: Grid, is_row: np.ndarray, width: int, separator: str) -> None:
    if width < 2 or not (suspects := sorted(_suspects(grid, is_row, width, separator))):
        return
    sample = grid.rows(np.flatnonzero(is_row)[:_SAMPLE_ROWS])
    typed = typed_columns([Line(0, cells) for cells in sample])
    for row, position in suspects:
        (cells,) = grid.rows([row])
        text = cells[position]
        first, *middle, last = (line.split(separator) for line in _LINE_END.split(text))
        pieces = [[*cells[:position], *first], *middle, [*last, *cells[position + 1 :]]]
        are_alone = not first[0] and not last[-1] and len(pieces[0]) > 1
        are_dittos = are_alone and len(last) == position + 1
        # With no numbers or dates to go by, prose shows in the spaces after its commas.
        are_alike = (
            all(fits(piece, typed) for piece in pieces)
            if typed
            else width > 2 and f"{separator} " not in text
        )
        if are_dittos or (are_alike and all(len(piece) == width for piece in pieces)):
            raise UnclosedQuoteError(
                "A quote opens here, and the lines up to the next quote look like rows.",
                line=int(grid.lines[row]),
                advice=f"Remove the stray quotes, or give {argument('quote', 'none')}. "
                "If it is one cell: quote='\"'.",
            )


def _suspects(
    grid: Grid, is_row: np.ndarray, width: int, separator: str
) -> Iterator[tuple[int, int]]:
    """Cells of several lines that have a row's separators for each, or start with a lone quote."""
    if not is_row.any():
        return
    in_last = _LINE_END.search("".join(grid.rows([len(grid) - 1])[0]))
    if not in_last and grid.lines[-1] - grid.lines[0] == len(grid) - 1:
        return
    is_tall = is_row & np.append(np.diff(grid.lines) > 1, bool(in_last))
    rows, chosen = np.flatnonzero(is_tall), arrays.booleans(is_tall)
    for position, column in enumerate(grid.columns):
        written = bytes(arrays.bytes_of(column))
        if separator.encode() not in written or not (b"\n" in written or b"\r" in written):
            continue
        texts = column.filter(chosen).fill_null(arrays.scalar(""))
        marks = arrays.numbers_of(pc.count_substring(texts, separator))
        if not (has_a_row := marks >= width - 1).any():
            continue
        breaks = arrays.numbers_of(pc.count_substring_regex(texts, _LINE_END.pattern))
        opens_alone = pc.match_substring_regex(texts, rf"^[\r\n\x{ord(separator):02x}]")
        for likely in marks == breaks * (width - 1), arrays.mask_of(opens_alone):
            found = rows[likely & has_a_row & (breaks > 0)][:_MOST_SUSPECTS]
            yield from ((row, position) for row in found.tolist())


def stream(content: Content, options: Options) -> Iterator[Table]:
    """A whole sheet as one table, holding only as much of it at once as shows its head."""
    grids = within_limits(content.grids)
    top, filled = [], 0
    for grid in grids:
        top.append(grid)
        filled += int(np.count_nonzero(~grid.blank & (grid.lines >= options.header_lines[1])))
        if filled >= SAMPLE_LINES:
            break
    head = find_head(Sheet(top, content.spans), content, options)
    return lay_out(content, head, chain(top, grids), options)


def lay_out(
    content: Content, head: Head, grids: Iterable[Grid], options: Options, *, is_top: bool = True
) -> Iterator[Table]:
    """A table for each grid, and at least one. Unless `is_top`, they lie below the head."""
    names = unique_names(head.names)
    header_line, top_rows = (
        (head.lines[-1].number, head.lines[-1].record + 1) if head.lines else (0, 0)
    )
    separator = "," if content.separator == NO_SEPARATOR else content.separator
    keeps_blank_rows = content.verbatim and not options.keep_all
    title, notes = title_of(content, head), list(head.notes)
    if not is_top:
        top_rows, notes = 0, []
    grids, places = iter(grids), list(enumerate(names, content.left))
    for grid in chain([next(grids, None) or Grid.from_rows([], [])], grids):
        is_row = _sort_records(grid, top_rows, len(names), keeps_blank_rows, options, notes)
        top_rows -= len(grid)
        if content.separator and options.quote is None and not content.verbatim:
            refuse_stray_quotes(grid, is_row, len(names), content.separator)
        notes[:0] = content.notes
        content.notes.clear()
        if notes:
            notes = sorted(notes, key=lambda note: note.line)
        yield Table(
            content.path,
            head.names,
            header_line,
            _cells(grid, is_row, names, options),
            grid.lines[is_row],
            notes,
            content.format,
            content.compression,
            content.encoding,
            separator,
            content.sheet,
            title,
            head.headings,
            {name: content.types[at] for at, name in places if at in content.types},
            {name: content.currencies[at] for at, name in places if at in content.currencies},
        )
        notes = []


def title_of(content: Content, head: Head) -> str:
    return TITLE_BREAK.join(filter(None, [content.title, *(line.text for line in head.titles)]))


def within_limits(grids: Iterator[Grid]) -> Iterator[Grid]:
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
    kind, cast = _STRINGS[options.large_strings]
    columns = [
        column if column.type == kind else pc.call_function("cast", [column], cast)
        for column in columns
    ]
    cells = pa.Table.from_arrays(columns, names)
    first = len(grid) - np.count_nonzero(is_row)
    return cells.slice(first) if is_row[first:].all() else cells.filter(arrays.booleans(is_row))
