"""Running heads and feet: lines that stand in the same place from page to page."""

import re
from itertools import pairwise
from statistics import median

from dqmill.pdf.layout.wording import is_figure
from dqmill.pdf.shapes import Grid, Page

_SAME_PLACE = 12
_NUMBER = re.compile(r"(?<![\d.,/:-])\d{1,5}(?![\d.,/:-])")


def without_furniture(pages: dict[int, Page]) -> dict[int, Page]:
    """Also where such a line lay so near a table that it was taken for the first or last row."""
    lines = {number: _outer_lines(page) for number, page in pages.items()}

    def repeats(number: int, y: float, text: str) -> bool:
        return any(
            abs(y - other_y) < _SAME_PLACE and _is_same(text, other, step)
            for step in (-1, 1)
            for other_y, other in lines.get(number + step, ())
        )

    cleared = {}
    for number, page in pages.items():
        strays = [stray for stray in page.strays if not repeats(number, stray.y, stray.text)]
        page = page._replace(strays=strays)
        for end in (0, -1):
            if (line := _set_apart(page, end)) and repeats(number, *line):
                grids = list(page.grids)
                grids[end] = _without_row(grids[end], end)
                remark = f'left out the page\'s {"foot" if end else "head"}, "{line[1][:60]}"'
                page = page._replace(grids=grids).remarking(_NUMBER.sub("N", remark))
        cleared[number] = page
    return cleared


def _outer_lines(page: Page) -> list[tuple[float, str]]:
    strays = [*page.strays[:5], *page.strays[-5:]]
    rows = filter(None, (_set_apart(page, end) for end in (0, -1)))
    return [*((stray.y, stray.text) for stray in strays), *rows]


def _set_apart(page: Page, end: int) -> tuple[float, str] | None:
    """The place and text of the page's first or last row, if a gap parts it from the rest."""
    if not page.grids or len((grid := page.grids[end]).ys) < 6:
        return None
    heights = [below - above for above, below in pairwise(grid.ys)]
    if min(heights[-2:] if end else heights[:2]) < 1.15 * median(heights):
        return None
    texts = [cell.text for cell in grid.cells if cell.row == end % len(heights)]
    # A header repeats too.
    if not end and (grid.header_rows or not any(map(is_figure, texts))):
        return None
    return grid.ys[end], " | ".join(texts)


def _is_same(text: str, other: str, step: int) -> bool:
    """But for the number of the page."""
    if _NUMBER.sub("", text) != _NUMBER.sub("", other):
        return False
    numbers = zip(_NUMBER.findall(text), _NUMBER.findall(other), strict=False)
    return all(int(theirs) - int(ours) in (0, step) for ours, theirs in numbers)


def _without_row(grid: Grid, end: int) -> Grid:
    if end:
        last = len(grid.ys) - 2
        return grid._replace(cells=[c for c in grid.cells if c.row < last], ys=grid.ys[:-1])
    cells = [cell._replace(row=cell.row - 1) for cell in grid.cells if cell.row]
    return grid._replace(cells=cells, ys=grid.ys[1:])
