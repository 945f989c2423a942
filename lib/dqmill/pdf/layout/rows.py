"""The rows of a table's body, and the cells that span several of them."""

from bisect import bisect_left
from collections import defaultdict
from itertools import groupby, pairwise

from dqmill.pdf.layout.pieces import Piece, Row
from dqmill.pdf.layout.wording import continues, is_value
from dqmill.pdf.layout.wrapping import Wrapping
from dqmill.pdf.shapes import Box


def take_tall_cells(lines: list[Row], ys: list[float]) -> list[list[Piece]]:
    """Remove and return the text of ruled cells that span several rows."""
    rooms: dict[tuple[Box, int], list[Piece]] = defaultdict(list)
    for piece in (piece for line in lines for piece in line):
        if bisect_left(ys, piece.room.bottom - 3) > bisect_left(ys, piece.room.top + 3):
            rooms[piece.room, piece.first].append(piece)
    tall = [pieces for pieces in rooms.values() if _is_one_text(pieces, ys)]
    taken = {piece for pieces in tall for piece in pieces}
    if taken:
        lines[:] = filter(None, ([p for p in line if p not in taken] for line in lines))
    return tall


def _is_one_text(pieces: list[Piece], ys: list[float]) -> bool:
    """Otherwise the column merely lacks the rules that its neighbours have."""
    phrases = [piece.phrase for piece in pieces]
    if len(phrases) == 1:
        return True
    room = pieces[0].room
    bands = bisect_left(ys, room.bottom - 3) - bisect_left(ys, room.top + 3) + 1
    used = len({bisect_left(ys, phrase.y) for phrase in phrases})
    tight = all(below.top - above.bottom < 0.45 * above.size for above, below in pairwise(phrases))
    flowing = sum(continues(phrase.text) for phrase in phrases[1:]) >= (len(phrases) - 1) / 2
    figures = sum(is_value(phrase.text) for phrase in phrases) > 1
    return tight and not figures and (flowing or used < bands or len(phrases) == 2)


def body_rows(lines: list[Row], ys: list[float]) -> list[Row]:
    """`ys` are the rules that part rows. Lines between two of them may still be several rows."""
    bands = [
        list(band) for _, band in groupby(lines, lambda line: bisect_left(ys, line[0].phrase.y))
    ]
    wrapping = Wrapping(lines)
    every_row_ruled = len(bands) >= 3 and max(map(len, bands)) <= max(0.6 * len(lines), 4)
    rows: list[Row] = []
    for band in bands:
        if len(band) == 1 or (every_row_ruled and not wrapping.holds_records(band)):
            rows.append([piece for line in band for piece in line])
        else:
            rows += wrapping.rows(band)
    return rows
