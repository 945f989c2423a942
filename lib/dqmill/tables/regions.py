"""Dividing a sheet into regions, one for each table, which may lie below or beside each other."""

from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import numpy as np
from dqmill.tables.breaks import Body, table_among
from dqmill.tables.grid import Content
from dqmill.tables.head import Head, find_head
from dqmill.tables.header import SAMPLE_LINES
from dqmill.tables.lines import (
    BODY_LINES,
    Line,
    is_period,
    named_typed_columns,
    typed_columns,
)
from dqmill.tables.options import Options
from dqmill.tables.sheet import Sheet
from dqmill.tables.table import Note

# A summary has fewer rows than this, above a table with several times as many.
_SUMMARY_ROWS = 10
_SUMMARY_RATIO = 5


@dataclass
class Region:
    """`repeats` gives the kind of each line on which a further page repeats the head."""

    sheet: Sheet
    head: Head
    repeats: dict[int, str] = field(default_factory=dict)


def find_regions(
    sheet: Sheet, content: Content, options: Options, *, for_one: bool = False
) -> list[Region]:
    """Every table of a sheet, from left to right and from the top down. There is at least one.

    `for_one` is for a reader who expects one table, and only notes what puts no cell under a wrong
    name: a short summary above a long table, and other rows under the same header and a new title.
    """
    regions: list[Region] = []
    end = sheet.index_of(options.last_line + 1) if options.last_line else len(sheet)
    start = 0
    while not regions or start < end:
        head = find_head(sheet, content, options, start)
        if content.verbatim or not head.lines or len(head.names) < 2:
            return [*regions, _part(sheet, start, len(sheet), head, content, options)]
        if not start and (sides := _side_by_side(Region(sheet, head), content, options)):
            return sides
        body = Body(sheet, head, start + head.size, end, for_one)
        if count := lines_of_tables_above(body, content, options):
            regions += find_regions(sheet.between(start, start + count), content, options)
            start += count
            continue
        stop = body.find_end()
        region = _part(sheet, start, stop if stop < end else len(sheet), head, content, options)
        region.repeats = body.repeats
        sides = [] if region.sheet is sheet else _side_by_side(region, content, options)
        regions += sides or [region]
        start = stop
        options = replace(options, header=None, names=None) if options.header else options
    return regions


def lines_of_tables_above(body: Body, content: Content, options: Options) -> int:
    """How many of a head's titles are tables of their own. A mere summary is noted."""
    head, start = body.head, body.start - body.head.size
    if options.header or not (count := table_among(head.titles)):
        return 0
    upper = find_regions(body.sheet.between(start, start + count), content, options)[0].head
    rows = count - upper.size
    if body.for_one and rows < _SUMMARY_ROWS and _SUMMARY_RATIO * rows <= body.end - body.start:
        head.notes.append(Note("summary", upper.lines[0].number))
        return 0
    return count


def _part(
    sheet: Sheet, start: int, stop: int, head: Head, content: Content, options: Options
) -> Region:
    """The head is found anew, as other tables' lines had a say in it."""
    part = sheet.between(start, stop)
    return Region(part, head if part is sheet else find_head(part, content, options))


def _side_by_side(region: Region, content: Content, options: Options) -> list[Region]:
    """The tables on both sides of an empty column, unless it only spaces out one table."""
    sheet = region.sheet
    if not (runs := _runs_of_columns(region, options)):
        return []
    lines = sheet.lines(0, SAMPLE_LINES)
    edges, first = [0], runs[0][0]
    for before, run in pairwise(runs):
        if before[-1] == first or len(run) < 2 or not _has_own_labels(lines, first, run[0]):
            continue
        nearest = sheet.columns(edges[-1], run[0] - 1), sheet.columns(run[0], run[-1] + 1)
        is_gutter = not sheet.filled(run[0] - 1).any()
        if is_gutter and _are_apart(*(_top_of(side, content, options) for side in nearest)):
            edges.append(first := run[0])
    sides = map(sheet.columns, edges, [*edges[1:], None]) if len(edges) > 1 else ()
    return [each for side in sides for each in find_regions(side, content, options)]


def possible_gutters(region: Region, options: Options) -> list[int]:
    """The columns that may part two tables, by the first lines alone."""
    lines, runs = region.sheet.lines(0, SAMPLE_LINES), _runs_of_columns(region, options)
    return [
        run[0] - 1
        for before, run in pairwise(runs)
        if before[-1] != runs[0][0] and len(run) > 1 and _has_own_labels(lines, runs[0][0], run[0])
    ]


def _runs_of_columns(region: Region, options: Options) -> list[list[int]]:
    """Those that the first lines fill, unless the table is known to take them all."""
    if region.head.is_plain or options.header or options.last_line:
        return []
    used = {position for line in region.sheet.lines(0, SAMPLE_LINES) for position in line.filled}
    runs = groupby(range(max(used) + 1), used.__contains__)
    return [list(run) for is_used, run in runs if is_used]


def _top_of(side: Sheet, content: Content, options: Options) -> Region:
    head = find_head(side, content, options)
    end = Body(side, head, head.size, len(side), False).find_end()
    return _part(side, 0, end, head, content, options)


def _has_own_labels(lines: list[Line], first: int, position: int) -> bool:
    """Whether a column could start a table: it has words or periods, or the first one's name."""
    own = [line for line in lines if line.cell(position)]
    labels = sum(line.has_word(position) or is_period(line.cells[position]) for line in own[1:])
    is_named_alike = any(
        line.has_word(first) and line.cell(first) == line.cell(position) for line in own
    )
    return len(own) > 1 and (is_named_alike or 2 * labels > len(own))


def _are_apart(left: Region, right: Region) -> bool:
    """Whether the cells of a line on both sides are no one row."""
    rows = [_rows_of(side) for side in (left, right)]
    if not all(rows) or right.head.doubt:
        return False
    ends = [side.head.lines[-1].number for side in (left, right)]
    if ends[0] >= rows[1][0].number or ends[1] >= rows[0][0].number:
        names_figures = any(named_typed_columns(line, rows[1]) for line in right.head.lines)
        return names_figures or bool(right.head.titles)
    labels = [[row.cell(own[0].filled[0]) for row in own] for own in rows]
    if any(title.filled == [0] for title in right.head.titles) and left.head.titles:
        return True
    if labels[0] == labels[1]:
        return False
    first_names = [next(filter(None, side.head.names), "") for side in (left, right)]
    if first_names[0] == first_names[1] or all(map(_is_labels_and_figures, rows)):
        return True
    full = [_full_lines(side) for side in (left, right)]
    is_solid = all(len(own) > 1 and own[-1] - own[0] == len(own) - 1 for own in full)
    return is_solid and full[0][0] == full[1][0] and len(full[0]) != len(full[1])


def _rows_of(side: Region) -> list[Line]:
    lines = side.sheet.lines(side.head.size, side.head.size + BODY_LINES)
    return [line for line in lines if not line.is_lone]


def _is_labels_and_figures(rows: list[Line]) -> bool:
    label, *others = rows[0].filled
    are_distinct = len({row.cell(label) for row in rows if row.has_word(label)}) == len(rows) > 1
    return are_distinct and all(typed_columns(rows).get(at) == "number" for at in others)


def _full_lines(side: Region) -> np.ndarray:
    """The records that fill most of a side's columns, as its totals and notes do not."""
    named = [position for position, name in enumerate(side.head.names) if name]
    counts = sum((side.sheet.filled(position) for position in named), np.zeros(len(side.sheet)))
    is_full = (2 * counts > len(named))[side.head.size :]
    return side.sheet.records[side.head.size :][is_full]
