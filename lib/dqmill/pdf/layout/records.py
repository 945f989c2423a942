"""Printouts whose records take two lines, under a header of two lines."""

from itertools import pairwise

from dqmill.pdf.layout.columns import Row, cells_of, gap_between
from dqmill.pdf.layout.wording import continues
from dqmill.pdf.shapes import Box, Cell, Grid, bounds

_FEWEST_RECORDS = 3
_EXTRA_GAP_EM = 0.3
_SHARED_COLUMNS = 2


def two_line_grid(lines: list[Row], xs: list[float], box: Box) -> Grid | None:
    """Each column under two headings becomes two. Wrapped cells lack the signs asked for here."""
    if len(lines) % 2 or len(lines) < 2 * (_FEWEST_RECORDS + 1):
        return None
    upper, lower = ({piece.first for piece in line} for line in lines[:2])
    if len(upper & lower) < _SHARED_COLUMNS or not lower - upper:
        return None
    gaps = [gap_between(above, below) for above, below in pairwise(lines[2:])]
    if (
        min(gaps[1::2]) < max(gaps[::2]) + _EXTRA_GAP_EM
        or any(piece.first < piece.last for line in lines for piece in line)
        or any(piece.first not in upper for line in lines[::2] for piece in line)
        or any(piece.first not in lower for line in lines[1::2] for piece in line)
        or any(continues(piece.phrase.text) for piece in lines[1])
    ):
        return None
    places = sorted([*((column, 0) for column in upper), *((column, 1) for column in lower)])
    cells: list[Cell] = [
        cell._replace(column=places.index((cell.column, number % 2)))
        for number, line in enumerate(lines)
        for cell in cells_of(line, number // 2)
    ]
    edges = [
        (xs[at] + xs[at + 1]) / 2 if second and at in upper else xs[at] for at, second in places
    ]
    tops = [bounds(piece.phrase for piece in line).top - 1 for line in lines[2::2]]
    return Grid(sorted(cells), [*edges, xs[-1]], [box.top, *tops, box.bottom], 1)
