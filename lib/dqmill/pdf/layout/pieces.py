"""Phrases placed in columns: what the header and the rows are put together from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from dqmill.pdf.layout.columns import columns_under
from dqmill.pdf.layout.lines import Line, levels_of
from dqmill.pdf.layout.rules import enclosing
from dqmill.pdf.layout.wording import is_figure, is_number, is_value, joined_lines
from dqmill.pdf.shapes import Box, Cell, Rule, Text


@dataclass(slots=True, eq=False)
class Piece:
    phrase: Text
    first: int
    last: int
    room: Box
    """The nearest rules around the phrase, or else the table's edges."""
    alone: bool = True
    """Whether nothing else is on its line in that room."""


Row = list[Piece]


def place(
    lines: list[Line], xs: list[float], box: Box, across: list[Rule], down: list[Rule]
) -> list[Row]:
    """One list of pieces for each line. Text alone in a ruled cell spans that cell's columns."""
    placed: list[Row] = []
    shared: set[Box] = set()
    for line in lines:
        row: Row = []
        for phrase in line.phrases:
            left, right = enclosing(down, phrase.x, phrase.y, box.left, box.right)
            top, bottom = enclosing(across, phrase.y, phrase.x, box.top, box.bottom)
            piece = Piece(phrase, *columns_under(phrase, xs), Box(left, top, right, bottom))
            if row and row[-1].room == piece.room and row[-1].last < piece.first:
                shared.add(piece.room)
                piece.alone = row[-1].alone = False
            row.append(piece)
        placed.append(row)
    if down:
        middles = [(left + right) / 2 for left, right in pairwise(xs)]
        inside: dict[tuple[float, float], list[int]] = {}
        for piece in (piece for row in placed for piece in row):
            sides = left, right = piece.room.left, piece.room.right
            if sides not in inside:
                inside[sides] = [column for column, x in enumerate(middles) if left < x < right]
            columns = inside[sides]
            if not columns:
                continue
            if piece.first < columns[0]:
                # Text that runs over a rule belongs to the cell in which it starts.
                piece.last = piece.first
            elif piece.last > columns[-1]:
                piece.last = max(piece.first, columns[-1])
            elif _fills(piece, piece.room in shared, len(columns) == len(middles)):
                piece.first, piece.last = columns[0], columns[-1]
    return placed


def _fills(piece: Piece, shared: bool, whole_row: bool) -> bool:
    """Where a ruled cell holds several columns, only a heading centred at its top spans them."""
    phrase, room = piece.phrase, piece.room
    if not shared:
        return not (whole_row and is_number(phrase.text))
    centred = abs(phrase.x - (room.left + room.right) / 2) < phrase.size
    return (
        centred
        and piece.alone
        and phrase.top - room.top < phrase.size
        and not is_figure(phrase.text)
    )


def value_columns(rows: Iterable[Row]) -> set[int]:
    """The columns that mostly hold numbers or dates."""
    votes: dict[int, int] = defaultdict(int)
    for row in rows:
        for piece in row:
            if piece.first == piece.last:
                votes[piece.first] += 1 if is_value(piece.phrase.text) else -1
    return {column for column, vote in votes.items() if vote >= 0}


def cell_of(pieces: list[Piece], row: int, row_span: int = 1) -> Cell:
    if len(pieces) == 1:
        only, span = pieces[0], pieces[0].last - pieces[0].first + 1
        return Cell(row, only.first, only.phrase.text, row_span, span, only.phrase.confidence)
    first, last = min(p.first for p in pieces), max(p.last for p in pieces)
    phrases = [piece.phrase for piece in pieces]
    text = ""
    for level in levels_of(phrases):
        text = joined_lines(text, " ".join(phrase.text for phrase in level))
    return Cell(row, first, text, row_span, last - first + 1, min(p.confidence for p in phrases))


def cells_of(row: Row, number: int) -> list[Cell]:
    """A row's cells. A span stops short of the next cell."""
    by_column: dict[int, list[Piece]] = defaultdict(list)
    for piece in row:
        by_column[piece.first].append(piece)
    cells = [cell_of(by_column[column], number) for column in sorted(by_column)]
    for index, following in enumerate(cells[1:]):
        if cells[index].column_span > (room := following.column - cells[index].column):
            cells[index] = cells[index]._replace(column_span=room)
    return cells


def gap_between(above: Row, below: Row) -> float:
    """The white space between two lines, as a share of the type size."""
    top, bottom = min(p.phrase.top for p in below), max(p.phrase.bottom for p in above)
    return (top - bottom) / below[0].phrase.size
