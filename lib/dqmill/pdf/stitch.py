"""From the grids of each page to whole tables, past running heads and feet."""

import re
from itertools import pairwise
from statistics import median

from dqmill.notes import counted
from dqmill.pdf.continuation import Growing
from dqmill.pdf.endings import ending_of
from dqmill.pdf.layout.wording import is_figure
from dqmill.pdf.shapes import Grid, Page, Stray
from dqmill.pdf.table import Extraction
from dqmill.pdf.wide import WideSheets

_SAME_PLACE = 12
_NUMBER = re.compile(r"(?<![\d.,/:-])\d{1,5}(?![\d.,/:-])")

_QUOTED_LENGTH = 60
_OUTER_LINES = 5
_FEWEST_ROW_EDGES = 6
_SET_APART_RATIO = 1.15
_FEWEST_ROW_CELLS = 3
_NEAR = 25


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
                part, quoted = "foot" if end else "head", line[1][:_QUOTED_LENGTH]
                remark = f'left out the page\'s {part}, "{quoted}"'
                page = page._replace(grids=grids).remarking(_NUMBER.sub("N", remark))
        cleared[number] = page
    return cleared


def _outer_lines(page: Page) -> list[tuple[float, str]]:
    strays = [*page.strays[:_OUTER_LINES], *page.strays[-_OUTER_LINES:]]
    rows = filter(None, (_set_apart(page, end) for end in (0, -1)))
    return [*((stray.y, stray.text) for stray in strays), *rows]


def _set_apart(page: Page, end: int) -> tuple[float, str] | None:
    """The place and text of the page's first or last row, if a gap parts it from the rest."""
    if not page.grids or len((grid := page.grids[end]).ys) < _FEWEST_ROW_EDGES:
        return None
    heights = [below - above for above, below in pairwise(grid.ys)]
    if min(heights[-2:] if end else heights[:2]) < _SET_APART_RATIO * median(heights):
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


def stitch(source: str, pages: dict[int, Page]) -> Extraction:
    result = Extraction(source)
    sheets = WideSheets(without_furniture(pages), pages)
    table: Growing | None = None
    for number, page in sorted(sheets.pages.items()):
        ending = None
        if table and table.page == number - 1 and number not in sheets.emptied:
            ending, page = ending_of(table.table, table.first.xs, page)
            if ending:
                table.add(ending, number, 0, list(range(len(ending.xs) - 1)))
        for position, grid in enumerate(page.grids):
            if table and position == 0 and (fit := table.fit(grid, table.page >= number - 1)):
                table.add(grid, number, *fit)
            else:
                table = Growing(grid, number, len(result.tables) + 1, result.doubts)
                result.tables.append(table.table)
        _note(result, number, page, has_rows=bool(page.grids or ending) or number in sheets.emptied)
    return result


def _note(result: Extraction, number: int, page: Page, has_rows: bool) -> None:
    if has_rows and (lost := [s for s in page.strays if _looks_like_a_row(s, page.grids)]):
        example = lost[0].text[:_QUOTED_LENGTH]
        page = page.remarking(f'{counted(len(lost), "row")} in no table, as in "{example}"')
    if page.remark:
        kind = result.unread if page.failed else result.remarks if has_rows else result.skipped
        kind[number] = page.remark


def _looks_like_a_row(stray: Stray, grids: list[Grid]) -> bool:
    if not grids:
        return len(stray.cells) > 1
    return sum(is_figure(text) for *_, text, _ in stray.cells) > 1 or any(
        grid.ys[0] - _NEAR < stray.y < grid.ys[-1] + _NEAR
        and len(stray.cells) >= max(_FEWEST_ROW_CELLS, (len(grid.xs) - 1) / 2)
        for grid in grids
    )
