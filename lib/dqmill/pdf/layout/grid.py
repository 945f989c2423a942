"""One region of a page, cut into cells."""

from bisect import bisect_left
from itertools import pairwise

from dqmill.pdf.layout.columns import column_edges
from dqmill.pdf.layout.header import header_cells, header_length
from dqmill.pdf.layout.lines import Line
from dqmill.pdf.layout.pieces import Row, cells_of, place
from dqmill.pdf.layout.rows import body_rows, take_tall_cells
from dqmill.pdf.layout.rules import between, full_width
from dqmill.pdf.shapes import Box, Cell, Grid, Rule, bounds


def grid_of(
    lines: list[Line], box: Box, across: list[Rule], down: list[Rule], xs: list[float] | None = None
) -> Grid:
    """`down` is empty for a table without rules between its columns."""
    xs = xs or column_edges(lines, down, box)
    across = [
        r for r in between(across, box.top, box.bottom) if r.start < box.right and r.end > box.left
    ]
    placed = place(lines, xs, box, across, down)
    length = header_length(placed, full_width(across, box), len(xs) - 1)
    head, body = placed[:length], placed[length:]
    cells = header_cells(head, xs, across, ruled=bool(down))
    header_rows = max((cell.row + cell.row_span for cell in cells), default=0)

    rules = sorted({rule.at for rule in across}) if down else full_width(across, box, 0.5)
    tall = take_tall_cells(body, rules) if down else []
    rows = body_rows(body, rules) if body else []
    middles = [_middle(row) for row in rows]
    starts: dict[tuple[int, int], int] = {}
    for pieces in tall:
        room = pieces[0].room
        first, last = bisect_left(middles, room.top), bisect_left(middles, room.bottom)
        if first == last:
            # No other cell shares its rows, so it is a row itself.
            rows.insert(first, [])
            middles.insert(first, _middle(pieces))
            starts = {
                (row + (row >= first), column): span for (row, column), span in starts.items()
            }
        rows[first] += pieces
        starts[first, pieces[0].first] = max(1, last - first)
    for number, row in enumerate(rows):
        for cell in cells_of(row, header_rows + number):
            span = starts.get((number, cell.column))
            cells.append(cell._replace(row_span=span) if span else cell)

    taken = {piece for pieces in tall for piece in pieces}
    own = [[piece for piece in row if piece not in taken] or row for row in rows]
    ys = _row_edges([[p for line in head for p in line], *own] if head else own, rules, box)
    if header_rows > 1:
        ys[1:1] = [ys[0] + (ys[1] - ys[0]) * row / header_rows for row in range(1, header_rows)]
    return _without_empty_columns(Grid(cells, xs, ys, header_rows))


def _middle(row: Row) -> float:
    return (row[0].phrase.y + row[-1].phrase.y) / 2


def _row_edges(rows: list[Row], rules: list[float], box: Box) -> list[float]:
    edges = [box.top]
    for above, below in pairwise(bounds(piece.phrase for piece in row) for row in rows):
        index = bisect_left(rules, above.bottom - 2)
        on_rule = index < len(rules) and rules[index] <= below.top + 2
        edges.append(rules[index] if on_rule else (above.bottom + below.top) / 2)
    return [*edges, box.bottom]


def _without_empty_columns(grid: Grid) -> Grid:
    used = sorted({cell.column for cell in grid.cells})
    if len(used) == len(grid.xs) - 1:
        return grid
    cells: list[Cell] = []
    for cell in grid.cells:
        first, last = (bisect_left(used, cell.column + more) for more in (0, cell.column_span))
        cells.append(cell._replace(column=first, column_span=last - first))
    return grid._replace(cells=cells, xs=[grid.xs[0], *(grid.xs[c] for c in used[1:]), grid.xs[-1]])
