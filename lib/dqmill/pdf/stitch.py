"""From each page's grids to whole tables."""

import re
from itertools import pairwise

from dqmill.pdf.layout.wording import CAPTION, is_figure, is_number
from dqmill.pdf.shapes import Cell, Grid, Page
from dqmill.pdf.table import Doubt, Extraction, PdfTable, distinct_names

DOUBTFUL_BELOW = 0.9
_CONTINUED = re.compile(r"\bcont(?:inued|'?d|\.)|\bsuite\b", re.IGNORECASE)


def stitch(source: str, pages: dict[int, Page]) -> Extraction:
    result = Extraction(source)
    last: _Growing | None = None
    for number, page in sorted(pages.items()):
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


class _Growing:
    def __init__(self, grid: Grid) -> None:
        self.first, self.page, self.above = grid, 0, _plain(grid.preamble or grid.title)
        rows = _rows(grid)
        height = grid.header_rows or int(_could_be_header(rows))
        self.table = PdfTable(_names(grid, height), rows[:height], grid.title)

    def fit(self, grid: Grid, page: int) -> tuple[int, list[int]] | None:
        """If the grid continues the table: how many rows repeat the header, and where its columns go."""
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
        below = self.table.rows[-20:]
        figures = [sum(is_number(row[c]) for row in below) > len(below) / 2 for c in columns]
        worded = sum(
            text[:2].isalpha() for text, figure in zip(rows[0], figures, strict=True) if figure
        )
        if worded > sum(figures) / 2 or (grid.header_rows and not any(map(is_figure, rows[0]))):
            return None
        return 0, columns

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
    return re.sub(r"\W", "", text).casefold()


def _headings(rows: list[list[str]]) -> list[str]:
    return [_plain("".join(column)) for column in zip(*rows, strict=True)]


def _names(grid: Grid, height: int) -> list[str]:
    width = len(grid.xs) - 1
    names: list[list[str]] = [[] for _ in range(width)]
    for cell in sorted(grid.cells):
        if cell.row < height and cell.text and (cell.column_span < width or height == 1):
            for name in names[cell.column : cell.column + cell.column_span]:
                name.append(cell.text)
    return distinct_names([" ".join(name) for name in names])
