"""Where a table's columns are, by rules and white space, and the phrases placed in them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import attrgetter

from dqmill.pdf.layout.direction import runs_from_the_right
from dqmill.pdf.layout.lines import Line, levels_of, phrase_of
from dqmill.pdf.layout.rules import BORDER_PT, between, enclosing
from dqmill.pdf.layout.wording import LIST_MARK, is_figure, is_number, is_value, joined_lines
from dqmill.pdf.shapes import Box, Cell, Rule, Text

Span = tuple[float, float]
_left = attrgetter("left")

_STRAY_STACK_SHARE = 0.2
_SPACE_EM = 0.13
_ALIGNED_PT = 0.6
_TYPEWRITER_SLACK_EM = 0.02
_WIDE_SPACE_EM = 0.4
_FEWEST_SPLIT_ROWS = 3
_SPLIT_ROWS_SHARE = 0.5
_OVERHANG_EM = 0.4
_OVERHANG_SHARE = 0.15


def stacks(rows: Sequence[Sequence[Text]]) -> list[Span]:
    """The left and right of each stack of phrases. The fullest rows are believed first."""
    lefts: list[float] = []
    rights: list[float] = []
    for row in sorted(rows, key=lambda row: (-len(row), -sum(is_number(p.text) for p in row))):
        if len(row) == 1 and len(lefts) > 1:
            break
        for phrase in row:
            first, last = bisect_right(rights, phrase.left), bisect_left(lefts, phrase.right)
            if first >= last:
                lefts.insert(first, phrase.left)
                rights.insert(first, phrase.right)
            elif first == last - 1:
                lefts[first] = min(lefts[first], phrase.left)
                rights[first] = max(rights[first], phrase.right)
    spans = list(zip(lefts, rights, strict=True))
    index = 0
    while index < len(spans) - 1:
        if _are_one(spans[index], spans[index + 1], rows):
            spans[index : index + 2] = [(spans[index][0], spans[index + 1][1])]
        else:
            index += 1
    return spans


def _are_one(first: Span, second: Span, rows: Sequence[Sequence[Text]]) -> bool:
    """Stacks are one column if more phrases bridge them than stand side by side in them."""
    bridges = both = on_left = on_right = 0
    for row in rows:
        left = right = False
        for phrase in row[_near(row, first[0], second[1])]:
            if phrase.right > first[0] and phrase.left < second[1]:
                reaches_left, reaches_right = phrase.left < first[1], phrase.right > second[0]
                if reaches_left and reaches_right:
                    bridges += len(row) > 1 and _cut(phrase, first[1], second[0]) is None
                else:
                    left, right = left or reaches_left, right or reaches_right
        both += left and right
        on_left, on_right = on_left + left, on_right + right
    return bridges > both or (
        not both and min(on_left, on_right) <= max(2, _STRAY_STACK_SHARE * len(rows))
    )


def _near(row: Sequence[Text], low: float, high: float) -> slice:
    """The phrases of a line that may reach between two positions."""
    return slice(max(0, bisect_left(row, low, key=_left) - 2), bisect_left(row, high, key=_left))


def _cut(phrase: Text, low: float, high: float) -> int | None:
    """The word at which a phrase is really two cells that nearly touch across a gutter."""
    for index, (last, word) in enumerate(pairwise(phrase.words), 1):
        gap = (word.left - last.right) / phrase.size
        if last.right <= high and word.left >= low and gap > _SPACE_EM:
            aligned = abs(word.left - high) < _ALIGNED_PT
            figures = is_figure(last.text) and is_figure(word.text)
            typewritten = all(
                abs((w.right - w.left) / len(w.text) / phrase.size - gap) < _TYPEWRITER_SLACK_EM
                for w in (last, word)
            )
            clear = last.right <= low + _ALIGNED_PT and word.left >= high - _ALIGNED_PT
            if aligned or figures or (gap > _WIDE_SPACE_EM and (clear or not typewritten)):
                return index
    return None


def column_edges(lines: list[Line], down: list[Rule], box: Box) -> list[float]:
    """The edges of the columns, the outer two included. Phrases that hide an edge are cut."""
    inner = sorted({rule.at for rule in between(down, box.left + BORDER_PT, box.right - BORDER_PT)})
    walls = [box.left, *inner, box.right]
    strips: list[list[list[Text]]] = [[] for _ in walls[1:]]
    for line in lines:
        row: dict[int, list[Text]] = {}
        for phrase in line.phrases:
            first, last = columns_under(phrase, walls)
            if first == last:
                row.setdefault(first, []).append(phrase)
        for strip, phrases in row.items():
            strips[strip].append(phrases)
    edges = []
    for wall, rows in zip(walls, strips, strict=False):
        if rows:
            edges.append(wall)
            spans = stacks(rows) if any(len(row) > 1 for row in rows) else []
            for (_, low), (high, _) in pairwise(spans):
                if not inner or _divides_ruled_column(rows, (low + high) / 2):
                    edges.append((low + high) / 2)
                    cut_lines(lines, low, high)
    return [box.left, *edges[1:], box.right]


def _divides_ruled_column(rows: list[list[Text]], x: float) -> bool:
    """Between rules, a gap is an edge if most rows have it, and no one heading covers it."""
    split = [row for row in rows if row[0].right <= x <= row[-1].left]
    if len(split) < max(_FEWEST_SPLIT_ROWS, _SPLIT_ROWS_SHARE * len(rows)) or all(
        LIST_MARK.fullmatch(row[0].text) and not is_number(row[-1].text) for row in split
    ):
        return False
    headed = any(not is_figure(row[-1].text) for row in split)
    bracketed = sum(row[-1].text[0] in "([%±" for row in split) > len(split) / 2
    return headed or not bracketed


def cut_lines(lines: list[Line], low: float, high: float) -> None:
    for line in lines:
        near = _near(line.phrases, low, high)
        for index, phrase in enumerate(line.phrases[near], near.start):
            if phrase.left < low and phrase.right > high and len(line.phrases) > 1:
                if at := _cut(phrase, low, high):
                    halves = phrase.words[:at], phrase.words[at:]
                    line.phrases[index : index + 1] = map(phrase_of, halves)
                break


def columns_under(phrase: Text, edges: Sequence[float]) -> tuple[int, int]:
    """The first and last column that a phrase reaches well into."""
    width = phrase.right - phrase.left
    overhang = max(_OVERHANG_EM * phrase.size, min(_OVERHANG_SHARE * width, phrase.size / 2))
    slack = min(overhang, width / 2)
    last = len(edges) - 1
    return (
        bisect_right(edges, phrase.left + slack, 1, last) - 1,
        bisect_right(edges, phrase.right - slack, 1, last) - 1,
    )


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
        if not only.phrase.words[0].tilt:
            return Cell(row, only.first, only.phrase.text, row_span, span, only.phrase.confidence)
    first, last = min(p.first for p in pieces), max(p.last for p in pieces)
    phrases = [piece.phrase for piece in pieces]
    text = reduce(joined_lines, _lines_in_a_cell(phrases), "")
    return Cell(row, first, text, row_span, last - first + 1, min(p.confidence for p in phrases))


def _lines_in_a_cell(phrases: list[Text]) -> Iterator[str]:
    words = [word for phrase in phrases for word in phrase.words]
    if all(word.tilt for word in words):
        # The lines of a sideways heading stand side by side.
        yield from (
            w.text for w in sorted(words, key=lambda w: (round(w.tilt * w.x), -w.tilt * w.y))
        )
        return
    for level in levels_of(phrases):
        texts = [phrase.text for phrase in level]
        yield " ".join(texts[::-1] if runs_from_the_right("".join(texts)) else texts)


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
