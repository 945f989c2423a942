"""The last rows of a table, where too few of them are on a page to be found as one."""

from bisect import bisect

from dqmill.pdf.layout.wording import continues, is_value, unfinished
from dqmill.pdf.shapes import GUESS, Cell, Grid, Page, Stray
from dqmill.pdf.table import PdfTable

_OVERHANG_PT = 10
_FULL_ROW_SHARE = 0.7
_VALUES_SHARE = 0.6
_WEAK_EVIDENCE_CELLS = 3
_DEEPEST_INDENT_PT = 20
_OVERRUN_PT = 5
_LETTER_WIDTH_PT = 4
_ROWS_COMPARED = 20
_FEWEST_PROSE_LINES = 3
_PROSE_SPACES = 8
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
