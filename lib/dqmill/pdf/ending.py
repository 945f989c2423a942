"""Lines at the top of a page that are too few to be a table, and end the one before."""

from bisect import bisect

from dqmill.pdf.layout.wording import is_value
from dqmill.pdf.shapes import GUESS, Cell, Grid, Page, Stray
from dqmill.pdf.table import PdfTable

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


def _placed(stray: Stray, xs: list[float]) -> list[Cell]:
    def column_at(x: float) -> int:
        return bisect(xs, x, 1, len(xs) - 1) - 1

    cells = []
    for left, right, text, sure in stray.cells:
        # A phrase that reaches well into two columns may be two cells.
        is_two = column_at(left + 10) < column_at(right - 10)
        confidence = min(sure, GUESS) if is_two else sure
        cells.append(Cell(0, column_at((left + right) / 2), text, confidence=confidence))
    return cells if len({cell.column for cell in cells}) == len(cells) else []


def _is_full_row(table: PdfTable, cells: list[Cell]) -> bool:
    numbers = [cell.text for cell in cells if table.holds_numbers(cell.column)]
    return (
        len(cells) >= 0.7 * len(table.columns)
        and sum(map(is_value, numbers)) >= 0.6 * len(numbers)
        and len(cells) + len(numbers) > 3
    )


def _wraps(table: PdfTable, xs: list[float], stray: Stray, cells: list[Cell]) -> bool:
    return all(
        -2 < left - xs[cell.column] < 20
        and right < xs[cell.column + 1] + 5
        and not (table.holds_numbers(cell.column) or is_value(cell.text))
        for cell, (left, right, *_) in zip(cells, stray.cells, strict=True)
    ) and any(
        # Longer than a line of its column, at about 4 points a letter.
        cell.column and 4 * len(row[cell.column]) > xs[cell.column + 1] - xs[cell.column]
        for cell in cells
        for row in table.rows[-20:]
    )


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
            and (right < xs[cell.column + 1] + 5 or cell.column == len(xs) - 2)
            and (is_value(cell.text) or not table.holds_numbers(cell.column))
            for cell, (left, right, *_) in zip(cells, stray.cells, strict=True)
        )
    )
