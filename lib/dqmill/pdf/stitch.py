"""From each page's grids to whole tables."""

import math
import re
from bisect import bisect
from itertools import pairwise

from dqmill.notes import counted
from dqmill.pdf.layout.wording import CAPTION, is_figure, is_number, is_value
from dqmill.pdf.shapes import Cell, Grid, Page, Stray
from dqmill.pdf.table import Doubt, Extraction, PdfTable, distinct_names

DOUBTFUL_BELOW = 0.9
_CONTINUED = re.compile(r"\bcont(?:inued|'?d|\.)|\bsuite\b", re.IGNORECASE)


def stitch(source: str, pages: dict[int, Page]) -> Extraction:
    result = Extraction(source)
    last: _Growing | None = None
    for number, page in sorted(pages.items()):
        page = _with_strays(page, last if last and last.page == number - 1 else None)
        if page.remark:
            kind = (
                result.unread if page.failed else result.remarks if page.grids else result.skipped
            )
            kind[number] = page.remark
        for position, grid in enumerate(page.grids):
            fit = last.fit(grid, number) if last and position == 0 else None
            if last is None or fit is None:
                last = _Growing(grid)
                result.tables.append(last.table)
                fit = len(last.table.header), list(range(len(grid.xs) - 1))
            result.doubts += last.add(grid, number, *fit, len(result.tables))
    return result


def _with_strays(page: Page, before: "_Growing | None") -> Page:
    """Rows too few to be a table may end the one before. Other rows of figures are pointed out."""
    top = page.grids[0].ys[0] if page.grids else math.inf
    rows = {s.y: row for s in page.strays if before and s.y < top and (row := before.row_of(s))}
    if before and rows:
        cells = [
            cell._replace(row=number) for number, row in enumerate(rows.values()) for cell in row
        ]
        ending = Grid(cells, before.first.xs, [*rows, top])
        page = page._replace(grids=[ending, *page.grids], remark=page.remark if page.grids else "")
    lost = [
        " | ".join(text for _, text, _ in stray.cells)
        for stray in page.strays
        if stray.y not in rows and sum(is_figure(text) for _, text, _ in stray.cells) > 1
    ]
    if lost and page.grids:
        remark = f'{counted(len(lost), "line")} of figures in no table, as in "{lost[0][:60]}"'
        return page._replace(remark="; ".join(filter(None, [page.remark, remark])))
    return page


class _Growing:
    def __init__(self, grid: Grid) -> None:
        self.first, self.page, self.above = grid, 0, _plain(grid.preamble or grid.title)
        rows = _rows(grid)
        height = grid.header_rows or int(_could_be_header(rows))
        self.table = PdfTable(_names(grid, height), rows[:height], grid.title)

    def fit(self, grid: Grid, page: int) -> tuple[int, list[int]] | None:
        """If the grid continues the table: the rows that repeat the header, and its columns."""
        rows, header, width = _rows(grid), self.table.header, len(self.table.columns)
        resumed = bool(_CONTINUED.search(grid.title))
        same_title = not grid.title or _plain(grid.title) in self.above
        for height in {grid.header_rows, len(header)} - {0}:
            if header and _headings(rows[:height]) == _headings(header):
                return (height, list(range(width))) if resumed or same_title else None
        if page != self.page + 1 or (CAPTION.match(grid.title) and not resumed and not same_title):
            return None
        columns = self._columns_of(grid)
        if columns is None:
            return None
        figures = [self._holds_numbers(column) for column in columns]
        worded = sum(
            text[:2].isalpha() for text, figure in zip(rows[0], figures, strict=True) if figure
        )
        if worded > sum(figures) / 2 or (grid.header_rows and not any(map(is_figure, rows[0]))):
            return None
        return 0, columns

    def row_of(self, stray: Stray) -> list[Cell]:
        """The line's cells, if it fills this table's columns as its rows do."""
        xs = self.first.xs
        cells = [
            Cell(0, bisect(xs, x, 1, len(xs) - 1) - 1, text, confidence=sure)
            for x, text, sure in stray.cells
        ]
        numbers = [cell.text for cell in cells if self._holds_numbers(cell.column)]
        full = len({cell.column for cell in cells}) == len(cells) >= 0.7 * (len(xs) - 1)
        alike = sum(map(is_value, numbers)) >= 0.6 * len(numbers) and len(cells) + len(numbers) > 3
        running_head = (
            any(_plain(cell.text) in self.above for cell in cells[:1] if cell.text[0].isalpha())
            and not numbers
        )
        return (
            cells
            if full
            and alike
            and not running_head
            and [c.text for c in cells] not in self.table.header
            else []
        )

    def _holds_numbers(self, column: int) -> bool:
        texts = [row[column] for row in self.table.rows[-20:] if row[column]]
        return sum(map(is_number, texts)) > len(texts) / 2

    def _columns_of(self, grid: Grid) -> list[int] | None:
        known = list(pairwise(self.first.xs))
        columns = []
        for left, right in pairwise(grid.xs):
            shares = [
                (min(right, b) - max(left, a)) / max(min(right - left, b - a), 1e-6)
                for a, b in known
            ]
            under = [column for column, share in enumerate(shares) if share > 0.6]
            columns.append(under[0] if len(under) == 1 else -1)
        if -1 not in columns and len(set(columns)) == len(columns) >= 0.6 * len(known):
            return columns
        # Facing pages have different margins.
        shift = grid.xs[0] - self.first.xs[0]
        alike = len(grid.xs) == len(self.first.xs) and all(
            abs(x - shift - before) < 12 for x, before in zip(grid.xs, self.first.xs, strict=True)
        )
        return list(range(len(known))) if alike else None

    def add(self, grid: Grid, page: int, skip: int, columns: list[int], number: int) -> list[Doubt]:
        table, offset = self.table, len(self.table.rows) - skip
        added = len(grid.ys) - 1 - skip
        table.rows += [[""] * len(table.columns) for _ in range(added)]
        table.row_pages += [page] * added
        doubts = []
        for cell in grid.cells:
            row, column = cell.row + offset, columns[cell.column]
            if cell.row >= skip:
                table.rows[row][column] = cell.text
                if cell.row_span > 1:
                    table.spans.append((row, column, cell.row_span))
            if is_doubtful(cell) and (cell.row >= skip or grid is self.first):
                shown = row + 1 if cell.row >= skip else 0
                doubts.append(
                    Doubt(number, page, shown, column + 1, cell.text, round(cell.confidence, 2))
                )
        self.page = page
        return doubts


def is_doubtful(cell: Cell) -> bool:
    return cell.confidence < DOUBTFUL_BELOW


def _rows(grid: Grid) -> list[list[str]]:
    rows = [[""] * (len(grid.xs) - 1) for _ in grid.ys[1:]]
    for cell in grid.cells:
        rows[cell.row][cell.column] = cell.text
    return rows


def _could_be_header(rows: list[list[str]]) -> bool:
    first = [text for text in rows[0] if text]
    repeats = any(
        text and text == below for row in rows[1:] for text, below in zip(rows[0], row, strict=True)
    )
    return (
        len(first) >= len(rows[0]) - 1
        and len(rows) > 1
        and not repeats
        and not any(map(is_figure, first))
    )


def _plain(text: str) -> str:
    """Padded with spaces, so that one text is found in another only as whole words."""
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "


def _headings(rows: list[list[str]]) -> list[str]:
    return [_plain("".join(column)).replace(" ", "") for column in zip(*rows, strict=True)]


def _names(grid: Grid, height: int) -> list[str]:
    width = len(grid.xs) - 1
    names: list[list[str]] = [[] for _ in range(width)]
    for cell in sorted(grid.cells):
        if cell.row < height and cell.text and (cell.column_span < width or height == 1):
            for name in names[cell.column : cell.column + cell.column_span]:
                name.append(cell.text)
    return distinct_names([" ".join(name) for name in names])
