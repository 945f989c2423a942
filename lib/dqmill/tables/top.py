"""Reading the top of a file: which lines are the header, and what the columns are called."""

from collections.abc import Iterator

import numpy as np
from dqmill.tables import header as headers
from dqmill.tables import tiers
from dqmill.tables.errors import AmbiguousFileError, EmptyFileError, UnreadableFileError, argument
from dqmill.tables.grid import Content, Grid
from dqmill.tables.headless import looks_like_a_row
from dqmill.tables.lines import Line
from dqmill.tables.naming import names_for, renamed
from dqmill.tables.options import Options
from dqmill.tables.table import Note


def take_top(grids: Iterator[Grid], options: Options) -> list[Grid]:
    """Enough grids to hold the header and a sample of what follows it."""
    top, filled = [], 0
    for grid in grids:
        top.append(grid)
        filled += int(np.count_nonzero(~grid.blank & (grid.lines >= options.header_lines[1])))
        if filled >= headers.SAMPLE_LINES:
            break
    return top


def read_header(
    top: list[Grid], content: Content, options: Options, notes: list[Note]
) -> tuple[list[str], int, int]:
    """The names, the header's last line, and how many records come before the first row."""
    if content.names is not None:
        return renamed(content.names, options), 0, 0
    start, end = options.header_lines
    lines = _sample(top, 2 + min(end - start, headers.SAMPLE_LINES), start)
    numbers = [line.number for line in lines]
    if missing := [number for number in (start, end) if number and number not in numbers]:
        raise UnreadableFileError(
            "No row starts on this line, so it cannot be the header.", line=missing[0]
        )
    if not lines:
        raise EmptyFileError("The file is empty.")
    if not options.has_header:
        return names_for(_sample(top, headers.SAMPLE_LINES), options), 0, 0
    first, last = 0, numbers.index(end) if end else 0
    widths = set().union(*(grid.widths[: headers.SAMPLE_LINES].tolist() for grid in top))
    if not (start or content.verbatim or headers.is_plainly_header(lines, widths)):
        lines = _sample(top, headers.SAMPLE_LINES)
        first, last = _guess(lines, content, options)
        may_be_r = content.starts_quoted and not options.keep_all
        if may_be_r and headers.lacks_row_names(lines[last], lines[last + 1 :]):
            notes.append(Note("row_names", lines[last].number))
            return renamed(["", *lines[last].cells], options), *_place(lines[last])
    header = tiers.joined_names(lines[first : last + 1], content.spans)
    if first < last:
        upper = tuple(str(line.number) for line in lines[first:last])
        notes.append(Note("joined_header", lines[last].number, upper))
    elif not options.trim:
        header = list(lines[last].written)
    return renamed(header, options), *_place(lines[last])


def _place(header: Line) -> tuple[int, int]:
    return header.number, header.record + 1


def _sample(top: list[Grid], count: int, from_line: int = 0) -> list[Line]:
    """The first lines that are not blank."""
    lines: list[Line] = []
    passed = 0
    for grid in top:
        chosen = np.flatnonzero(~grid.blank & (grid.lines >= from_line))[: count - len(lines)]
        records = (chosen + passed).tolist()
        lines += map(Line, grid.lines[chosen].tolist(), grid.rows(chosen), records)
        passed += len(grid)
    return lines


def _guess(lines: list[Line], content: Content, options: Options) -> tuple[int, int]:
    """The positions of the header's first and last line. A check reports what a script refuses."""
    found = headers.find_header(lines)
    first, last = tiers.find_tiers(lines, found, content.spans)
    line, below = lines[last], lines[last + 1 :]
    if first < last:
        try:
            tiers.refuse_unclear_spans(lines[first : last + 1], content.spans)
        except AmbiguousFileError:
            if not options.keep_all:
                raise
            return found, found
    if options.keep_all:
        return first, last
    if first == last and looks_like_a_row(line, below):
        raise AmbiguousFileError(
            "This line looks like a row of data, so the file seems to have no header.",
            line=line.number,
            advice='Name the columns with names=["id", ...] (dq read: --names id,...), '
            "or number them with header=False (--no-header). "
            f"If it is the header: {argument('header', line.number)}.",
        )
    if other := headers.table_among_titles(lines[:first], len(below)):
        raise AmbiguousFileError(
            f"There are two tables, with headers on this line and on line {line.number}.",
            line=other.number,
            advice=f"Choose one, as with {argument('header', line.number)}. "
            "For the upper one, give last_line= too.",
        )
    tiers.refuse_second_header(line, below)
    return first, last
