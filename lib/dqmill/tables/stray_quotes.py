"""Two stray quotes, such as ditto marks, make one valid cell of all the rows between them."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.errors import UnclosedQuoteError, argument
from dqmill.tables.grid import Grid
from dqmill.tables.header import fits, typed_columns
from dqmill.tables.lines import Line

_SAMPLE_ROWS = 20
_MOST_SUSPECTS = 200
_LINE_END = re.compile(r"[\r\n]+")


def refuse_stray_quotes(grid: Grid, is_row: np.ndarray, width: int, separator: str) -> None:
    if width < 2 or not (suspects := sorted(_suspects(grid, is_row, width, separator))):
        return
    sample = grid.rows(np.flatnonzero(is_row)[:_SAMPLE_ROWS])
    typed = typed_columns([Line(0, cells) for cells in sample])
    for row, position in suspects:
        (cells,) = grid.rows([row])
        text = cells[position]
        first, *middle, last = (line.split(separator) for line in _LINE_END.split(text))
        pieces = [[*cells[:position], *first], *middle, [*last, *cells[position + 1 :]]]
        are_alone = not first[0] and not last[-1] and len(pieces[0]) > 1
        are_dittos = are_alone and len(last) == position + 1
        # With no numbers or dates to go by, prose shows in the spaces after its commas.
        are_alike = (
            all(fits(piece, typed) for piece in pieces)
            if typed
            else width > 2 and f"{separator} " not in text
        )
        if are_dittos or (are_alike and all(len(piece) == width for piece in pieces)):
            raise UnclosedQuoteError(
                "A quote opens here, and the lines up to the next quote look like rows.",
                line=int(grid.lines[row]),
                advice=f"Remove the stray quotes, or give {argument('quote', 'none')}. "
                "If it is one cell: quote='\"'.",
            )


def _suspects(
    grid: Grid, is_row: np.ndarray, width: int, separator: str
) -> Iterator[tuple[int, int]]:
    """Cells of several lines that have a row's separators for each, or start with a lone quote."""
    if not is_row.any():
        return
    in_last = _LINE_END.search("".join(grid.rows([len(grid) - 1])[0]))
    if not in_last and grid.lines[-1] - grid.lines[0] == len(grid) - 1:
        return
    is_tall = is_row & np.append(np.diff(grid.lines) > 1, bool(in_last))
    rows, chosen = np.flatnonzero(is_tall), arrays.booleans(is_tall)
    for position, column in enumerate(grid.columns):
        written = bytes(arrays.bytes_of(column))
        if separator.encode() not in written or not (b"\n" in written or b"\r" in written):
            continue
        texts = column.filter(chosen).fill_null(arrays.scalar(""))
        marks = arrays.numbers_of(pc.count_substring(texts, separator))
        if not (has_a_row := marks >= width - 1).any():
            continue
        breaks = arrays.numbers_of(pc.count_substring_regex(texts, _LINE_END.pattern))
        opens_alone = pc.match_substring_regex(texts, rf"^[\r\n\x{ord(separator):02x}]")
        for likely in marks == breaks * (width - 1), arrays.mask_of(opens_alone):
            found = rows[likely & has_a_row & (breaks > 0)][:_MOST_SUSPECTS]
            yield from ((row, position) for row in found.tolist())
