"""From the grids of each page to whole tables, past running heads and feet."""

import re
from bisect import bisect
from itertools import pairwise
from statistics import median

from dqmill.notes import counted
from dqmill.pdf.continuation import Growing
from dqmill.pdf.layout.wording import CAPTION, continues, is_figure, is_value, unfinished
from dqmill.pdf.shapes import GUESS, Cell, Grid, Page, Stray
from dqmill.pdf.table import Extraction, PdfTable

_SAME_PLACE = 12
_NUMBER = re.compile(r"(?<![\d.,/:-])\d{1,5}(?![\d.,/:-])")

_QUOTED_LENGTH = 60
_OUTER_LINES = 5
_FEWEST_ROW_EDGES = 6
_SET_APART_RATIO = 1.15
_OVERHANG_PT = 10
_FULL_ROW_SHARE = 0.7
_VALUES_SHARE = 0.6
_WEAK_EVIDENCE_CELLS = 3
_DEEPEST_INDENT_PT = 20
_OVERRUN_PT = 5
_LETTER_WIDTH_PT = 4
_ROWS_COMPARED = 20
_MOST_EDGES_ALIKE_BY_CHANCE = 10
_FEWEST_ROW_CELLS = 3
_FEWEST_PROSE_LINES = 3
_PROSE_SPACES = 8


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


_WIDEST_LEADING = 22
_FOOT_OF_ANY_PAGE = 20_000.0


def ending_of(table: PdfTable, xs: list[float], page: Page) -> tuple[Grid | None, Page]:
    """The rows that fill the table's columns, between the edges `xs`, and the page without them."""
    top = page.grids[0].ys[0] if page.grids else _FOOT_OF_ANY_PAGE
    is_open = not (page.grids and page.grids[0].header_rows)
    found: list[Cell] = []
    ys: list[float] = []
    rest: list[Stray] = []
    last_y = 0.0
    for stray in page.strays:
        cells = _placed(stray, xs) if stray.y < top and table.rows else []
        is_next = stray.y - last_y < _WIDEST_LEADING if found else not rest
        if [cell.text for cell in cells] in table.header:
            continue
        if sum(map(_is_prose, rest)) >= _FEWEST_PROSE_LINES:
            cells = []
        if cells and _is_full_row(table, cells):
            ys.append(stray.y)
        elif cells and (is_next or not found) and _wraps(table, xs, stray, cells):
            ys = ys or [stray.y]
        elif (
            cells and is_next and is_open and _keeps_to_columns(table, xs, stray, cells, not found)
        ):
            ys.append(stray.y)
            cells[0] = cells[0]._replace(confidence=min(GUESS, cells[0].confidence))
        else:
            rest.append(stray)
            continue
        found += [cell._replace(row=len(ys) - 1) for cell in cells]
        last_y = stray.y
    if not found:
        return None, page
    remark = page.remark if page.grids else ""
    return Grid(found, xs, [*ys, last_y]), page._replace(strays=rest, remark=remark)


def _is_prose(stray: Stray) -> bool:
    """A table does not go on below a paragraph."""
    return len(stray.cells) == 1 and stray.text.count(" ") >= _PROSE_SPACES


def _placed(stray: Stray, xs: list[float]) -> list[Cell]:
    def column_at(x: float) -> int:
        return bisect(xs, x, 1, len(xs) - 1) - 1

    cells = []
    for left, right, text, sure in stray.cells:
        # A phrase that reaches well into two columns may be two cells.
        is_two = column_at(left + _OVERHANG_PT) < column_at(right - _OVERHANG_PT)
        confidence = min(sure, GUESS) if is_two else sure
        cells.append(Cell(0, column_at((left + right) / 2), text, confidence=confidence))
    return cells if len({cell.column for cell in cells}) == len(cells) else []


def _is_full_row(table: PdfTable, cells: list[Cell]) -> bool:
    numbers = [cell.text for cell in cells if table.holds_numbers(cell.column)]
    return (
        len(cells) >= _FULL_ROW_SHARE * len(table.columns)
        and sum(map(is_value, numbers)) >= _VALUES_SHARE * len(numbers)
        and len(cells) + len(numbers) > _WEAK_EVIDENCE_CELLS
    )


def _wraps(table: PdfTable, xs: list[float], stray: Stray, cells: list[Cell]) -> bool:
    return all(
        -2 < left - xs[cell.column] < _DEEPEST_INDENT_PT
        and right < xs[cell.column + 1] + _OVERRUN_PT
        and not (table.holds_numbers(cell.column) or is_value(cell.text))
        for cell, (left, right, *_) in zip(cells, stray.cells, strict=True)
    ) and any(cell.column and _may_run_on(table, xs, cell) for cell in cells)


def _may_run_on(table: PdfTable, xs: list[float], cell: Cell) -> bool:
    """Its column has texts longer than a line, or the last row stops in mid-sentence."""
    texts = [row[cell.column] for row in table.rows[-_ROWS_COMPARED:]]
    if texts[-1] and (unfinished(texts[-1]) or (continues(cell.text) and " " in texts[-1])):
        return True
    return _LETTER_WIDTH_PT * max(map(len, texts)) > xs[cell.column + 1] - xs[cell.column]


def _keeps_to_columns(
    table: PdfTable, xs: list[float], stray: Stray, cells: list[Cell], alone: bool
) -> bool:
    """A row with blanks. It must start in the first column, as a signature or a note may too."""
    return (
        cells[0].column == 0
        and (table.holds_numbers(0) or not is_value(cells[0].text))
        and not (alone and len(cells) == 1)
        and all(
            xs[cell.column] - 2 < left
            and (right < xs[cell.column + 1] + _OVERRUN_PT or cell.column == len(xs) - 2)
            and (is_value(cell.text) or not table.holds_numbers(cell.column))
            for cell, (left, right, *_) in zip(cells, stray.cells, strict=True)
        )
    )


_NEAR = 25


def stitch(source: str, pages: dict[int, Page]) -> Extraction:
    result = Extraction(source)
    # A sheet too wide for the paper is printed in parts. The part last added to is at the end.
    parts: list[Growing] = []
    for number, page in sorted(without_furniture(pages).items()):
        ending = None
        if table := _due(parts, number):
            ending, page = ending_of(table.table, table.first.xs, page)
            if ending:
                _add(parts, table, ending, number, (0, list(range(len(ending.xs) - 1))))
        for position, grid in enumerate(page.grids):
            last = parts[-1] if parts else None
            if position == 0 and _continues(parts, grid, number):
                if parts[-1] is not last and not grid.header_rows:
                    page = page.remarking(f"taken as more rows of table {parts[-1].number}")
                continue
            table = Growing(grid, number, len(result.tables) + 1, result.doubts)
            result.tables.append(table.table)
            if position == 0 and parts and not ending and _lines_up(parts, table):
                remark = f"table {table.number} may be more columns of table {parts[0].number}"
                page, parts = page.remarking(remark), [*parts, table]
            else:
                parts = [table]
        _note(result, number, page, has_rows=bool(page.grids or ending))
    return result


def _due(parts: list[Growing], page: int) -> Growing | None:
    """The table that this page would go on with. Parts take turns, or each runs to its end."""
    turns = [len(part.table.grid_pages) for part in parts]
    if parts and parts[0].page == page - len(parts) and turns[0] <= turns[-1]:
        return parts[0]
    return parts[-1] if parts and parts[-1].page >= page - 1 else None


def _continues(parts: list[Growing], grid: Grid, page: int) -> bool:
    due = _due(parts, page)
    for table in dict.fromkeys(filter(None, [due, *parts[-1:]])):
        if fit := table.fit(grid, follows=table is due or table.page >= page - 1):
            _add(parts, table, grid, page, fit)
            return True
    return False


def _add(
    parts: list[Growing], table: Growing, grid: Grid, page: int, fit: tuple[int, list[int]]
) -> None:
    table.add(grid, page, *fit)
    parts.append(parts.pop(parts.index(table)))


def _lines_up(parts: list[Growing], table: Growing) -> bool:
    ys, others = table.first.ys, parts[0].first.ys
    return (
        len(ys) == len(others) > _MOST_EDGES_ALIKE_BY_CHANCE
        and all(abs(y - other) < 2 for y, other in zip(ys, others, strict=True))
        and all(part.table.columns != table.table.columns for part in parts)
        and not CAPTION.match(table.table.title)
    )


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
