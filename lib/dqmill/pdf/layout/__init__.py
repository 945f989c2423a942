"""From the words and rules of a page to its grids. The same for text pages and scans."""

from bisect import bisect
from collections.abc import Sequence
from itertools import groupby

from dqmill.pdf.layout.grid import grid_of
from dqmill.pdf.layout.lines import Line, lines_of, phrase_of, without_typed_lines, words_in
from dqmill.pdf.layout.prose import is_table, prose_words
from dqmill.pdf.layout.ruled import framed_region
from dqmill.pdf.layout.rules import between, frames, merged
from dqmill.pdf.layout.unruled import aligned_regions, box_around
from dqmill.pdf.layout.wording import CAPTION, PAGE_NUMBER
from dqmill.pdf.shapes import Box, Grid, Rule, Sheet


def find_grids(sheet: Sheet, area: Box | None = None, columns: Sequence[float] = ()) -> list[Grid]:
    """The tables of a page from the top. An area is one table, and so are given columns."""
    words, typed_across, typed_down = without_typed_lines(sheet.words)
    sheet = Sheet(words, merged(sheet.across + typed_across), merged(sheet.down + typed_down))
    if area:
        return _stated(lines_of(filter(area.holds, words), sheet.down), sheet, columns)
    grids = []
    for frame, across, down in frames(sheet):
        lines, box = framed_region(words, frame, across, down)
        if lines and is_table(grid := grid_of(lines, box, across, down), ruled=True):
            grids.append(grid)
            words = [word for word in words if not box.holds(word)]
    lines = lines_of(words, sheet.down)
    if prose := prose_words(lines):
        lines = lines_of((word for word in words if word not in prose), sheet.down)
    tops = sorted(grid.ys[0] for grid in grids if not any(_is_beside(line, grid) for line in lines))
    for _, stretch in groupby(lines, lambda line: bisect(tops, line.y)):
        for region in aligned_regions(list(stretch), sheet.across):
            if is_table(grid := grid_of(region, box_around(region), sheet.across, []), ruled=False):
                grids.append(grid)
                words = [word for word in words if not grid.box.holds(word)]
    if columns:
        regions = [list(filter(grid.box.holds, sheet.words)) for grid in grids] or [words]
        grids = [g for inside in regions for g in _stated(lines_of(inside, []), sheet, columns)]
    grids.sort(key=lambda grid: (round(grid.ys[0] / 10), grid.xs[0]))
    return [
        _with_title(grid, lines_of((w for w in words if w.y < grid.ys[0]), []), grids)
        for grid in grids
    ]


def _is_beside(line: Line, grid: Grid) -> bool:
    return grid.ys[0] < line.y < grid.ys[-1]


def _stated(lines: list[Line], sheet: Sheet, columns: Sequence[float]) -> list[Grid]:
    if not lines:
        return []
    box = box_around(lines)
    if not columns:
        inner = between(sheet.down, box.left + 3, box.right - 3)
        down = [rule for rule in inner if rule.start < box.bottom and rule.end > box.top]
        return [grid_of(lines, box, sheet.across, down)]
    for line in lines:
        cells = groupby(words_in([line]), lambda word: bisect(columns, word.x))
        line.phrases = [phrase_of(list(cell)) for _, cell in cells]
    box = box._replace(left=min(box.left, columns[0] - 1), right=max(box.right, columns[-1] + 1))
    down = [Rule(x, box.top, box.bottom) for x in columns]
    return [grid_of(lines, box, sheet.across, down, [box.left, *columns, box.right])]


def _with_title(grid: Grid, above: list[Line], grids: list[Grid]) -> Grid:
    """The caption above a table, or else the line just above it."""
    box = grid.box
    ceiling = max([box.top - 70, *(g.ys[-1] for g in grids if g.ys[-1] <= box.top)])
    texts = [
        " ".join(p.text for p in line.phrases if p.left < box.right and p.right > box.left)
        for line in above
        if line.y > ceiling
    ]
    texts = [kept for text in texts if (kept := PAGE_NUMBER.sub("", text).strip())]
    start = max((n for n, text in enumerate(texts) if CAPTION.match(text)), default=-1)
    preamble = " ".join(PAGE_NUMBER.sub("", line.text) for line in above)
    return grid._replace(title=" ".join(texts[start:]), preamble=preamble)
