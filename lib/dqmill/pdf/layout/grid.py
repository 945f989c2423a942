"""One region of a page, cut into a header and cells."""

from bisect import bisect_left
from itertools import pairwise

from dqmill.pdf.layout.columns import (
    Piece,
    Row,
    cell_of,
    cells_of,
    column_edges,
    gap_between,
    place,
    value_columns,
)
from dqmill.pdf.layout.lines import Line
from dqmill.pdf.layout.records import two_line_grid
from dqmill.pdf.layout.rows import body_rows, take_tall_cells
from dqmill.pdf.layout.rules import between, full_width, parted
from dqmill.pdf.layout.wording import continues, is_datum, is_number, unfinished
from dqmill.pdf.shapes import Box, Cell, Grid, Rule, bounds

_MOST_LINES = 12

_MOST_LINES_WITHOUT_HEADER = 3
_MOST_BOLD_LINES = 4
_MOST_UNMARKED_LINES = 6
_EXTRA_GAP_EM = 0.2
_NAMED_COLUMNS_SHARE = 0.6
_CENTRED_EM = 0.2
_OFF_CENTRE_SHARE = 0.2
_ALIGNED_EM = 0.15
_ROW_RULE_SHARE = 0.5


def header_length(lines: list[Row], full_rules: list[float], width: int) -> int:
    """How many lines rules, bold type or the start of the figures mark as the header."""
    values = value_columns(lines[len(lines) // 3 :])
    bold = next((n for n, line in enumerate(lines) if not all(p.phrase.bold for p in line)), 0)
    data = next((n for n, line in enumerate(lines) if _is_data(line, values)), None)
    if data == 0:
        inner = [y for y in full_rules if lines[0][0].phrase.y < y < lines[-1][0].phrase.y]
        set_off = (
            len(inner) == 1
            and len(lines) > _MOST_LINES_WITHOUT_HEADER
            and inner[0] < lines[1][0].phrase.y
        )
        return int((bold == 1 or set_off) and _is_label_row(lines[0]))
    ruled = [
        n
        for n, (above, below) in enumerate(pairwise(lines[: _MOST_LINES + 1]), 1)
        if any(above[0].phrase.y < y < below[0].phrase.y for y in full_rules)
        and _names_columns(lines[:n], width)
    ]
    if data is None:
        if ruled and (bold >= ruled[0] or len(ruled) == 1):
            return ruled[0]
        return bold if bold <= _MOST_BOLD_LINES and _names_columns(lines[:bold], width) else 0
    if ruled and ruled[0] <= data + 1:
        # Where rows are striped, the first rule may lie below the first row.
        is_row = ruled[0] > data and _is_first_row(lines[data], lines[:data], values, width)
        length = data if is_row else ruled[0]
    elif 0 < bold <= data and _names_columns(lines[:bold], width):
        length = bold
    else:
        length = _set_apart(lines[: data + 2], width) or (
            data if data <= _MOST_UNMARKED_LINES else 0
        )
        length = min(length, data)
    while length > 1 and length not in ruled and [p.first for p in lines[length - 1]] == [0]:
        length -= 1
    # Words over columns of figures tell a header from the end of a row on the page before.
    headed = any(
        p.first <= column <= p.last for line in lines[:length] for p in line for column in values
    )
    return length if headed else 0


def _set_apart(lines: list[Row], width: int) -> int:
    """How many lines name the columns before a gap wider than that within a cell, or else 0."""
    gaps = [gap_between(above, below) for above, below in pairwise(lines)]
    wide = (n for n, gap in enumerate(gaps, 1) if gap > max(min(gaps), 0) + _EXTRA_GAP_EM)
    return next((n for n in wide if len({p.first for line in lines[:n] for p in line}) == width), 0)


def _is_data(line: Row, values: set[int]) -> bool:
    figures = [p for p in line if p.first in values and is_datum(p.phrase.text)]
    worded = [
        p
        for p in line
        if p.first in values and p.first and p.phrase.text[:3].isalpha() and p not in figures
    ]
    years = [p for p in line if p.first in values and is_number(p.phrase.text)]
    return len(figures) > len(worded) or (len(values) == len(years) == 1 and len(line) > 1)


def _is_first_row(line: Row, above: list[Row], values: set[int], width: int) -> bool:
    """A whole record, under whole headings or under the end of a row from the page before."""
    figures = {piece.first for piece in line if is_datum(piece.phrase.text)}
    columns = {piece.first for higher in above for piece in higher}
    is_tail = bool(columns - {0}) and all(
        values.isdisjoint(range(p.first, p.last + 1)) for higher in above for p in higher
    )
    return line[0].first == 0 and values <= figures and (len(columns) == width or is_tail)


def _is_label_row(line: Row) -> bool:
    return line[0].first > 0 or not is_number(line[0].phrase.text)


def _names_columns(lines: list[Row], width: int) -> bool:
    named = {piece.first for line in lines for piece in line if piece.first == piece.last}
    return len(named - {0}) >= _NAMED_COLUMNS_SHARE * (width - 1)


def header_cells(lines: list[Row], xs: list[float], across: list[Rule], ruled: bool) -> list[Cell]:
    """Lines stacked over the same columns are one cell. A heading over several is a row above."""
    if not ruled:
        for number, line in enumerate(lines[:-1]):
            below = next((lower for lower in lines[number + 1 :] if len(lower) > 1), lines[-1])
            if not _widen_over_underlines(line, below, xs, across):
                _widen_by_centring(line, [p for lower in lines[number + 1 :] for p in lower], xs)
    stacks: list[list[Piece]] = []
    depths: list[int] = []
    lowest: dict[int, int] = {}
    for line, piece in ((each, piece) for each in lines for piece in each):
        columns = range(piece.first, piece.last + 1)
        above = {lowest[column] for column in columns if column in lowest}
        if len(above) == 1 and _same_cell((stack := stacks[min(above)])[-1], piece, line, across):
            stack.append(piece)
            first, last = min(p.first for p in stack), max(p.last for p in stack)
            for each in stack:
                each.first, each.last = first, last
            lowest.update(dict.fromkeys(range(first, last + 1), min(above)))
            continue
        depths.append(max((depths[index] + 1 for index in above), default=0))
        stacks.append([piece])
        lowest.update(dict.fromkeys(columns, len(stacks) - 1))
    height = max(depths, default=0) + 1
    cells = []
    for index, (stack, depth) in enumerate(zip(stacks, depths, strict=True)):
        if any(lowest[column] != index for column in range(stack[0].first, stack[0].last + 1)):
            cells.append(cell_of(stack, depth))
            continue
        if not ruled:
            depth = height - 1
        elif depth == 0:
            ends = {
                d
                for s, d in zip(stacks, depths, strict=True)
                if s[0].room.bottom <= stack[0].room.top
            }
            depth = min(max(ends, default=-1) + 1, height - 1)
        cells.append(cell_of(stack, depth, height - depth))
    return sorted(cells)


def _same_cell(above: Piece, below: Piece, line: Row, across: list[Rule]) -> bool:
    """The lines of a heading that is centred over several columns differ in their reach."""
    upper, lower = above.phrase, below.phrase
    is_centred = abs(upper.x - lower.x) < _CENTRED_EM * upper.size and (
        (continues(lower.text) and lower.text[0] != "(")
        or unfinished(upper.text)
        or below.last - below.first > above.last - above.first
    )
    is_alone = sum(p.first <= above.last and above.first <= p.last for p in line) == 1
    is_alike = (is_centred and is_alone) or (above.first, above.last) == (below.first, below.last)
    return is_alike and not parted(across, upper.y, lower.y, lower.x)


def _widen_by_centring(line: Row, lower: list[Piece], xs: list[float]) -> None:
    """Headings that share out the columns evenly, each centred over its share, span them."""
    heads = [piece for piece in line if piece.first]
    share, rest = divmod(len(xs) - 2, max(len(heads), 1))
    if not heads or rest or share < 2 or len({piece.first for piece in lower} - {0}) < len(xs) - 2:
        return
    firsts = range(1, len(xs) - 1, share)
    if not all(
        first <= p.first and p.last < first + share for p, first in zip(heads, firsts, strict=True)
    ):
        return
    off_centre = abs(heads[0].phrase.x - (xs[1] + xs[-1]) / 2) / (xs[-1] - xs[1])
    is_wrapped = any(_lines_up(heads[0], p) and p.phrase.text[0].islower() for p in lower)
    if len(heads) == 1 and (heads[0].first > 1 or is_wrapped) and off_centre > _OFF_CENTRE_SHARE:
        return
    texts = [piece.phrase.text for piece in lower if piece.first]
    repeated = len(heads) > 1 and len(set(texts)) <= len(texts) / 2
    distinct = len(heads) > 1 and share > 2 and not any(map(continues, texts[: len(xs) - 2]))
    if repeated or distinct or not any(_lines_up(head, piece) for head in heads for piece in lower):
        for head, first in zip(heads, firsts, strict=True):
            head.first, head.last = first, first + share - 1


def _lines_up(above: Piece, below: Piece) -> bool:
    a, b = above.phrase, below.phrase
    offset = min(abs(a.left - b.left), abs(a.x - b.x), abs(a.right - b.right))
    return above.first == above.last and offset < _ALIGNED_EM * a.size


def _widen_over_underlines(line: Row, below: Row, xs: list[float], across: list[Rule]) -> bool:
    """A short rule under a heading shows which columns it covers. Several share them out."""
    middles = [(left + right) / 2 for left, right in pairwise(xs)]
    is_widened = False
    for rule in between(across, line[0].phrase.y, below[0].phrase.y):
        over = [piece for piece in line if rule.start <= piece.phrase.x <= rule.end]
        columns = [column for column, x in enumerate(middles) if rule.start <= x <= rule.end]
        if not over or not len(over) < len(columns) < len(middles):
            continue
        share, rest = divmod(len(columns), len(over))
        firsts = columns[::share]
        if len(over) == 1 or (
            not rest
            and all(f <= p.first and p.last < f + share for p, f in zip(over, firsts, strict=True))
        ):
            for piece, first in zip(over, firsts, strict=True):
                piece.first, piece.last = first, first + share - 1
            is_widened = True
    return is_widened


def grid_of(
    lines: list[Line], box: Box, across: list[Rule], down: list[Rule], xs: list[float] | None = None
) -> Grid:
    """`down` is empty for a table without rules between its columns."""
    xs = xs or column_edges(lines, down, box)
    across = [
        r for r in between(across, box.top, box.bottom) if r.start < box.right and r.end > box.left
    ]
    placed = place(lines, xs, box, across, down)
    if not down and (doubled := two_line_grid(placed, xs, box)):
        return doubled
    length = header_length(placed, full_width(across, box), len(xs) - 1)
    head, body = placed[:length], placed[length:]
    cells = header_cells(head, xs, across, ruled=bool(down))
    header_rows = max((cell.row + cell.row_span for cell in cells), default=0)

    rules = (
        sorted({rule.at for rule in across}) if down else full_width(across, box, _ROW_RULE_SHARE)
    )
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
