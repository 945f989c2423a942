"""Telling charts from tables: by the scales along their axes, and by their bars and lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from math import isclose

from dqmill.pdf.layout.rules import between
from dqmill.pdf.layout.wording import is_figure
from dqmill.pdf.shapes import Box, Grid, Sheet, Text, bounds

_TICK = re.compile(r"([-−–]?)[$£€]?(\d{1,3}(?:,\d{3})+|\d{1,9}(?:[.,]\d{1,3})?)%?")
_THOUSANDS = re.compile(r",(?=\d{3})")
_FEWEST_TICKS = 4
_SAME_EDGE_PT = 3
_EVEN_PT = 1.2
_LEVEL_PT = 1
_AXIS_REACH_EM = 2.5
_LABELS_BELOW_EM = 3
_FEWEST_BARS = 4
_FEWEST_WORDED_CELLS = 3
_WELL_FILLED_SHARE = 0.8


def without_axes(sheet: Sheet) -> Sheet:
    """Drops the numbers of each upright scale, and marks the plot beside it."""
    scales = list(_scales(sheet.words))
    if not scales:
        return sheet
    ticks = {tick for scale in scales for tick in scale}
    others = [word for word in sheet.words if word not in ticks]
    axes = [scale for scale in scales if not _labels_rows(scale, others)]
    dropped = {tick for scale in axes for tick in scale}
    return sheet._replace(
        words=[word for word in sheet.words if word not in dropped],
        chart_marks=[*sheet.chart_marks, *(plot for scale in axes for plot in _plot(scale, sheet))],
    )


def _scales(words: list[Text]) -> Iterator[list[Text]]:
    """Numbers that fall in equal steps, at equal distances down the page."""
    edges: dict[tuple[bool, int], list[tuple[Text, float]]] = defaultdict(list)
    for word in words:
        if (tick := _TICK.fullmatch(word.text)) and is_figure(word.text):
            value = float(_THOUSANDS.sub("", tick[2]).replace(",", ".")) * (-1 if tick[1] else 1)
            edges[False, round(word.left / _SAME_EDGE_PT)].append((word, value))
            edges[True, round(word.right / _SAME_EDGE_PT)].append((word, value))
    for column in edges.values():
        column.sort(key=lambda entry: entry[0].y)
        start = 0
        for end in range(2, len(column) + 1):
            (first, high), (second, low) = column[start : start + 2]
            if end < len(column):
                (last, before), (word, value) = column[end - 1 : end + 1]
                is_even = abs(word.y - last.y - second.y + first.y) < _EVEN_PT
                if is_even and high > low and isclose(before - value, high - low):
                    continue
            if end - start >= _FEWEST_TICKS:
                yield [word for word, _ in column[start:end]]
            start = end - 1


def _labels_rows(scale: list[Text], others: list[Text]) -> bool:
    """In a table, such numbers have cells level with them."""
    level = sum(any(abs(word.y - tick.y) < _LEVEL_PT for word in others) for tick in scale)
    return level > len(scale) / 2


def _plot(scale: list[Text], sheet: Sheet) -> Iterator[Box]:
    """As wide as the lines that start at the scale, with room for the labels below."""
    box, size = bounds(scale), scale[0].size
    lines = between(sheet.across, box.top - size, box.bottom + _AXIS_REACH_EM * size)
    if ends := [line.end for line in lines if 0 < line.start - box.right < _AXIS_REACH_EM * size]:
        yield Box(box.right, box.top, max(ends), box.bottom + _LABELS_BELOW_EM * size)


def is_chart(grid: Grid, sheet: Sheet, filled: float, ruled: bool) -> bool:
    """`filled` is the share of the grid's cells that hold text."""
    marks = [mark for mark in sheet.chart_marks if grid.box.overlaps(mark)]
    if not marks:
        return False
    wordless = sum(cell.text[0].isalpha() for cell in grid.cells) < _FEWEST_WORDED_CELLS
    if filled < _WELL_FILLED_SHARE or wordless:
        return True
    if ruled:
        return not grid.header_rows and len(marks) >= _FEWEST_BARS
    figures = [word for word in sheet.words if grid.box.holds(word) and is_figure(word.text)]
    labelled = sum(any(map(mark.holds, figures)) for mark in marks)
    is_legend = not figures and len(grid.ys) <= _FEWEST_BARS
    return is_legend or labelled >= max(_FEWEST_BARS, len(marks) / 2)
