"""A table's body page by page, with the height of each row, to be laid beside another's."""

from bisect import bisect
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from dqmill.pdf.layout.wording import PAGE_NUMBER, is_figure
from dqmill.pdf.shapes import Cell, Grid, Stray

Band = tuple[float, float]
MOST_UNMATCHED_ROWS = 3
_MOST_HEADING_WORDS = 8
_HALF_LINE_PT = 5
_SAME_ROW_SHARE = 0.7
_LEVEL_PT = 2.5
_SINGLE_ROW_RATIO = 1.3
_TOTAL_REACH_ROWS = 2.5


class Leaf(NamedTuple):
    """The rows on one page. They count from 0, below any header."""

    page: int
    bands: list[Band]
    cells: list[Cell]

    @property
    def row_height(self) -> float:
        return median(bottom - top for top, bottom in self.bands)

    def level_rows(self, other: "Leaf") -> int:
        """How many rows from the top are level with the other's."""
        pairs = list(zip(self.bands, other.bands, strict=False))
        return next((n for n, pair in enumerate(pairs) if not are_level(*pair)), len(pairs))


@dataclass
class Strip:
    """`first` is its first page's grid, of which `header_rows` are the header."""

    first: Grid
    names: list[str]
    leaves: list[Leaf]
    is_sure: bool = True
    """Whether each cell is known to be in its row."""

    @property
    def pages(self) -> list[int]:
        return [leaf.page for leaf in self.leaves]

    @property
    def header(self) -> list[Cell]:
        return [cell for cell in self.first.cells if cell.row < self.first.header_rows]

    def column(self, number: int) -> list[str]:
        return [cell.text for leaf in self.leaves for cell in leaf.cells if cell.column == number]


def are_level(one: Band, other: Band) -> bool:
    """Without rules, a row's edges depend on which of its cells wrap."""
    overlap = min(one[1], other[1]) - max(one[0], other[0])
    return overlap >= _SAME_ROW_SHARE * min(one[1] - one[0], other[1] - other[0])


def leaf_of(page: int, grid: Grid, header_rows: int, columns: list[int]) -> Leaf:
    cells = [
        cell._replace(row=cell.row - header_rows, column=columns[cell.column])
        for cell in grid.cells
        if cell.row >= header_rows
    ]
    return Leaf(page, list(pairwise(grid.ys[header_rows:])), cells)


def leaf_of_ending(page: int, ending: Grid) -> Leaf:
    """Its `ys` are the middles of lines, and no edges."""
    bands = [(y - _HALF_LINE_PT, y + _HALF_LINE_PT) for y in ending.ys[:-1]]
    return Leaf(page, bands, ending.cells)


def lone_column(beside: Strip, lines: dict[int, list[Stray]]) -> Strip | None:
    """The lines of pages without a table, if they stand level with a strip's header and rows."""
    ys, height = beside.first.ys, beside.first.header_rows
    heading = [line for line in next(iter(lines.values())) if ys[0] < line.y < ys[height]]
    name = " ".join(line.text for line in heading)
    if not heading or len(name.split()) > _MOST_HEADING_WORDS:
        return None
    leaves, is_sure = [], all(len(line.cells) == 1 for line in heading)
    cells = [cell for line in heading for cell in line.cells]
    for (page, strays), leaf in zip(lines.items(), beside.leaves, strict=False):
        rows = _by_row(strays, leaf)
        is_level = all(_is_centred(row, leaf.bands[n], leaf) for n, row in rows.items())
        below = _running_on(strays, leaf)
        if len(below) > MOST_UNMATCHED_ROWS or (not is_level and len(rows) < len(leaf.bands)):
            return None
        is_sure &= is_level and not below and not _starts_higher(strays, leaf, heading)
        is_sure &= all(len(line.cells) == 1 for row in rows.values() for line in row)
        cells += [cell for row in rows.values() for line in row for cell in line.cells]
        found = [_cell(number, row) for number, row in enumerate(rows.values())]
        leaves.append(Leaf(page, [leaf.bands[n] for n in rows], found))
    if not any(leaf.bands for leaf in leaves):
        return None
    xs = [min(cell[0] for cell in cells), max(cell[1] for cell in cells)]
    return Strip(Grid([_cell(0, heading)], xs, [ys[0], ys[height]], 1), [name], leaves, is_sure)


def _by_row(lines: list[Stray], leaf: Leaf) -> dict[int, list[Stray]]:
    tops = [top for top, _ in leaf.bands]
    rows: dict[int, list[Stray]] = {}
    for line in lines:
        if (row := bisect(tops, line.y) - 1) >= 0 and line.y < leaf.bands[row][1]:
            rows.setdefault(row, []).append(line)
    return rows


def _is_centred(lines: list[Stray], band: Band, leaf: Leaf) -> bool:
    """One line may be anywhere in a row that another cell has made tall."""
    is_tall = band[1] - band[0] > _SINGLE_ROW_RATIO * min(b - a for a, b in leaf.bands)
    off_centre = abs(fmean(line.y for line in lines) - fmean(band))
    return off_centre < _LEVEL_PT or (is_tall and len(lines) == 1)


def _starts_higher(lines: list[Stray], leaf: Leaf, heading: list[Stray]) -> bool:
    """As a wrapped cell in the first row may, where no rule shows that row's top."""
    top, texts = leaf.bands[0][0], {line.text for line in heading}
    return any(0 < top - line.y < leaf.row_height and line.text not in texts for line in lines)


def _running_on(lines: list[Stray], leaf: Leaf) -> list[Stray]:
    """The lines in rows that the leaf lacks, down to the first gap. A total may be one."""
    below: list[Stray] = []
    y = leaf.bands[-1][1]
    for line in lines:
        is_foot = bool(PAGE_NUMBER.fullmatch(line.text)) and not is_figure(line.text)
        if 0 < line.y - y < _TOTAL_REACH_ROWS * leaf.row_height and not is_foot:
            below.append(line)
            y = line.y
    return below


def _cell(row: int, lines: list[Stray]) -> Cell:
    confidence = min(cell[3] for line in lines for cell in line.cells)
    return Cell(row, 0, " ".join(line.text for line in lines), confidence=confidence)
