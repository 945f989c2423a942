"""From the words and rules of a page to its grids. The same for text pages and scans."""

import math
import re
from bisect import bisect
from collections.abc import Sequence
from itertools import groupby

from dqmill.pdf.layout.amounts import with_whole_amounts
from dqmill.pdf.layout.grid import grid_of
from dqmill.pdf.layout.lines import Line, lines_of, phrase_of, words_in
from dqmill.pdf.layout.rules import BORDER_PT, between
from dqmill.pdf.layout.search import Search
from dqmill.pdf.layout.typed import without_typed_lines
from dqmill.pdf.layout.unruled import box_around, line_gap
from dqmill.pdf.layout.wording import CAPTION, PAGE_NUMBER
from dqmill.pdf.shapes import Box, Grid, Rule, Sheet, Stray, Text

_SAME_HEIGHT_PT = 10
_TITLE_REACH_PT = 70
_TITLE_GAP_EM = 0.8
_LARGER_PT = 0.5
_LONGEST_PLAIN_TITLE = 6
_LONGEST_SUBTITLE = 8


def find_grids(sheet: Sheet, area: Box | None = None, columns: Sequence[float] = ()) -> list[Grid]:
    """The tables of a page from the top. An area is one table, and so are given columns."""
    sheet = with_whole_amounts(without_typed_lines(sheet))
    if area:
        return _stated(lines_of(filter(area.holds, sheet.words), sheet.down), sheet, columns)
    search = Search(sheet)
    search.in_frames()
    search.between_rules()
    search.in_the_open()
    grids = search.grids
    if columns:
        regions = [list(filter(grid.box.holds, sheet.words)) for grid in grids] or [sheet.words]
        grids = [g for inside in regions for g in _stated(lines_of(inside, []), sheet, columns)]
    grids.sort(key=lambda grid: (round(grid.ys[0] / _SAME_HEIGHT_PT), grid.xs[0]))
    return [_with_title(grid, search.words, grids) for grid in grids]


def stray_rows(sheet: Sheet, grids: list[Grid]) -> list[Stray]:
    """One row is no table, but it may end the table on the page before, as may a lone line."""
    words = sheet.words
    for box in (grid.box for grid in grids):
        words = [word for word in words if not box.holds(word)]
    loose = with_whole_amounts(without_typed_lines(sheet._replace(words=words)))
    lines = lines_of(loose.words, sheet.down)
    top = grids[0].ys[0] if grids else math.inf
    return [
        Stray(line.y, [(p.left, p.right, p.text, p.confidence) for p in line.phrases])
        for line in lines
        if (len(line.phrases) > 1 or line.y < top)
        and not any(mark.top < line.y < mark.bottom for mark in sheet.chart_marks)
    ]


def _stated(lines: list[Line], sheet: Sheet, columns: Sequence[float]) -> list[Grid]:
    if not lines:
        return []
    box = box_around(lines)
    if not columns:
        inner = between(sheet.down, box.left + BORDER_PT, box.right - BORDER_PT)
        down = [rule for rule in inner if rule.start < box.bottom and rule.end > box.top]
        return [grid_of(lines, box, sheet.across, down)]
    for line in lines:
        cells = groupby(words_in([line]), lambda word: bisect(columns, word.x))
        line.phrases = [phrase_of(list(cell)) for _, cell in cells]
    box = box._replace(left=min(box.left, columns[0] - 1), right=max(box.right, columns[-1] + 1))
    down = [Rule(x, box.top, box.bottom) for x in columns]
    return [grid_of(lines, box, sheet.across, down, [box.left, *columns, box.right])]


def _with_title(grid: Grid, words: list[Text], grids: list[Grid]) -> Grid:
    """The caption above a table, or else the lines of a title just above it."""
    box = grid.box
    above = lines_of((word for word in words if word.y < box.top), [])
    ceiling = max([box.top - _TITLE_REACH_PT, *(g.ys[-1] for g in grids if g.ys[-1] <= box.top)])
    lines: list[Line] = []
    for line in above:
        over = [
            p
            for p in line.phrases
            if p.left < box.right and (p.right > box.left or len(line.phrases) == 1)
        ]
        if line.y > ceiling and over and PAGE_NUMBER.sub("", Line(over).text).strip():
            lines.append(Line(over))
    texts = [PAGE_NUMBER.sub("", line.text).strip() for line in lines]
    start = max((n for n, text in enumerate(texts) if CAPTION.match(text)), default=None)
    if start is None:
        start = len(lines) - 1
        while start > 0 and _is_title_over(lines[start - 1], lines[start]):
            start -= 1
    preamble = " ".join(PAGE_NUMBER.sub("", line.text) for line in above)
    return grid._replace(title=" ".join(texts[start:]), preamble=preamble)


def _is_title_over(upper: Line, lower: Line) -> bool:
    """As a contest's name stands over `Vote For 1`."""
    if line_gap(upper, lower) > _TITLE_GAP_EM or len(upper.phrases) > 1 or upper.text[-1] == ".":
        return False
    is_label = len(upper.text.split()) <= _LONGEST_PLAIN_TITLE and not re.search(r"\d", upper.text)
    stands_out = upper.bold or upper.size > lower.size + _LARGER_PT
    return (stands_out or is_label) and len(lower.text.split()) <= _LONGEST_SUBTITLE
