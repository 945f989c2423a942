"""The rows of a table's body: which lines wrap, and which cells span several rows."""

from bisect import bisect_left
from collections import defaultdict
from itertools import groupby, pairwise

from dqmill.pdf.layout.columns import Piece, Row, gap_between, value_columns
from dqmill.pdf.layout.rules import BORDER_PT
from dqmill.pdf.layout.wording import continues, is_value, unfinished
from dqmill.pdf.shapes import GUESS, Box

_WIDEST_PADDING = 20

_FEWEST_BARE_ROWS = 4
_BARE_ROWS_SHARE = 0.15
_LONGEST_WRAPPED_RECORD = 3
_WIDEST_WRAP_GAP_EM = 0.75
_INTERLEAVED_EM = 0.15
_SAME_GAP_EM = 0.15
_WIDEST_TIGHT_GAP_EM = 0.65
_GAPS_PER_ROW_GAP = 8
_UPWARD_WRAP_RATIO = 3
_SPACE_EM = 0.25
_NARROWEST_WRAPPED_EM = 5
_ONE_TEXT_GAP_EM = 0.45
_FEWEST_BANDS = 3
_TALLEST_BAND_SHARE = 0.6
_SHORT_BAND_LINES = 4


class Wrapping:
    def __init__(self, lines: list[Row]) -> None:
        self.values = value_columns(lines)
        self.widths: dict[int, float] = defaultdict(float)
        for piece in (piece for line in lines for piece in line if piece.first == piece.last):
            width = piece.phrase.right - piece.phrase.left
            self.widths[piece.first] = max(self.widths[piece.first], width)
        self.key = min(self.widths, default=0)
        lefts: dict[int, list[float]] = defaultdict(list)
        for piece in (piece for line in lines for piece in line):
            lefts[piece.first].append(piece.phrase.left)
        # Where the next column is set flush left, this one had room up to there.
        for column in self.widths:
            following = lefts.get(column + 1)
            if following and column + 1 not in self.values and max(following) - min(following) < 1:
                room = min(following) - min(lefts[column]) - _WIDEST_PADDING
                self.widths[column] = max(self.widths[column], room)
        # Labels with nothing beside them that cannot be the rest of the label above.
        bare = sum(
            len(line) == 1
            and line[0].first == above[0].first == self.key
            and line[0].phrase.bold == above[0].phrase.bold
            and not self._flows({self.key: above[0]}, line)
            for above, line in pairwise(lines)
        )
        self._has_bare_rows = bare >= max(_FEWEST_BARE_ROWS, _BARE_ROWS_SHARE * len(lines))

    def _figures(self, line: Row) -> set[int]:
        return {p.first for p in line if p.first in self.values and is_value(p.phrase.text)}

    def holds_records(self, lines: list[Row]) -> bool:
        """Whether several lines each have a label and figures of their own."""
        records = [line for line in lines if len(line) > 1 and self._figures(line)]
        labelled = [line for line in records if line[0].first == self.key]
        if len(records) > 2 and all(len(self._figures(line)) > 1 for line in records):
            labelled = records
        return any(
            self._figures(above) & self._figures(below) and below[-1].phrase.text[0] != "("
            for above, below in pairwise(labelled)
        ) or (
            len(lines) > _LONGEST_WRAPPED_RECORD
            and all(
                len(line) == len(self.widths) and not any(continues(p.phrase.text) for p in line)
                for line in lines
            )
        )

    def rows(self, lines: list[Row]) -> list[Row]:
        lines = self._interleaved_joined(lines)
        gaps = [gap_between(above, below) for above, below in pairwise(lines)]
        if spaced := self._by_spacing(lines, gaps):
            return spaced
        if hanging := self._set_at_the_bottom(lines):
            return hanging
        rows = [list(lines[0])]
        for number, (line, gap) in enumerate(zip(lines[1:], gaps, strict=True), 1):
            following = lines[number + 1] if number + 1 < len(lines) else None
            if gap < _WIDEST_WRAP_GAP_EM and (
                self._ends(rows[-1], line) or self._wraps(rows[-1], line, following)
            ):
                rows[-1] += line
            else:
                rows.append(list(line))
        return rows

    def _interleaved_joined(self, lines: list[Row]) -> list[Row]:
        """A cell that is centred beside a wrapped one overlaps the lines of that one."""
        joined = [list(lines[0])]
        for above, line in pairwise(lines):
            apart = not {p.first for p in above} & {p.first for p in line}
            if (
                gap_between(above, line) < -_INTERLEAVED_EM
                and apart
                and not self._figures(joined[-1]) & self._figures(line)
            ):
                joined[-1] += line
            else:
                joined.append(list(line))
        return joined

    def _by_spacing(self, lines: list[Row], gaps: list[float]) -> list[Row] | None:
        """Rows that are set further apart than the lines within them."""
        tight = min(gaps, default=0) + _SAME_GAP_EM
        if tight > _WIDEST_TIGHT_GAP_EM or sum(gap > tight for gap in gaps) < max(
            1, len(gaps) / _GAPS_PER_ROW_GAP
        ):
            return None
        groups = [[lines[0]]]
        for line, gap in zip(lines[1:], gaps, strict=True):
            if gap > tight:
                groups.append([])
            groups[-1].append(line)
        for group in groups:
            if any(
                self._figures(a) & self._figures(b)
                for a, b in pairwise(filter(self._figures, group))
            ):
                return None
            if self.holds_records(group):
                return None
        return [[piece for line in group for piece in line] for group in groups]

    def _set_at_the_bottom(self, lines: list[Row]) -> list[Row] | None:
        """Rows whose cells end level, as a spreadsheet's do, if the wrapped text says that."""
        parts = [not self._figures(line) and len(line) <= len(self.widths) / 2 for line in lines]
        downward = upward = 0
        for number, line in enumerate(lines):
            if parts[number] and line[0].first != self.key:
                joins_above = number > 0 and self._could_wrap(lines[number - 1], line)
                joins_below = number + 1 < len(lines) and self._could_wrap(line, lines[number + 1])
                downward += joins_above and not joins_below
                upward += joins_below and not joins_above
        if parts[-1] or upward < 2 or upward <= _UPWARD_WRAP_RATIO * downward:
            return None
        rows: list[Row] = [[]]
        for number, line in enumerate(lines):
            rows[-1] += line
            is_heading = line[0].first == self.key and number + 1 < len(lines)
            if not parts[number] or (is_heading and not self._could_wrap(line, lines[number + 1])):
                rows.append([])
        return rows[:-1]

    def _could_wrap(self, line: Row, below: Row) -> bool:
        above = {piece.first: piece for piece in line}
        shared = [piece for piece in below if piece.first in above]
        return len(shared) == min(len(line), len(below)) and self._flows(above, shared)

    def _ends(self, row: Row, line: Row) -> bool:
        """Whether a line brings the figures of a label that began on the lines above."""
        if self._figures(row) or not self._figures(line) or {p.first for p in row} & self.values:
            return False
        above, below = row[-1].phrase, line[0].phrase
        if line[0].first > row[-1].last:
            return len(row) == 1 and not above.bold
        if above.text.endswith(":") or above.bold != below.bold or line[0].first != row[-1].first:
            return False
        return (
            continues(below.text)
            or unfinished(above.text)
            or (
                self._is_full(row[-1], line[0])
                and below.left >= above.left - 1
                and len(above.words) > 2
            )
        )

    def _wraps(self, row: Row, line: Row, following: Row | None) -> bool:
        above = {piece.first: piece for piece in row}
        if any(piece.first not in above or piece.last > above[piece.first].last for piece in line):
            return False
        if self._figures(line) or any(p.phrase.bold != above[p.first].phrase.bold for p in line):
            return False
        if line[0].first != self.key:
            return (
                bool(self.values & set(above))
                or len(line) < len(above) - 1
                or self._flows(above, line)
            )
        if continues(line[0].phrase.text) and not continues(row[0].phrase.text):
            return True
        if len(line) == len(above) > 1 or line[0].phrase.text.endswith(":"):
            return False
        if following and len(line) == 1:
            indented = (
                following[0].first == self.key
                and following[0].phrase.left > line[0].phrase.left + 2
            )
            if indented and (
                len(row) == 1 or line[0].phrase.left <= above[self.key].phrase.left + 1
            ):
                return False
            if (
                following[0].first == self.key
                and continues(following[0].phrase.text)
                and self._figures(following)
            ):
                return False
        if line[0].phrase.left < above[self.key].phrase.left - 2 and not continues(
            line[0].phrase.text
        ):
            return False
        sparse = len(line) == 1 or bool(self._figures(row)) or continues(line[-1].phrase.text)
        if not (sparse and self._flows(above, line)):
            return False
        label, before = line[0].phrase, above[self.key].phrase
        if len(line) == 1 and not (
            continues(label.text) or unfinished(before.text) or label.left > before.left + 2
        ):
            # Only its width says so: it might be a row of its own with every other cell empty.
            label.confidence = min(label.confidence, GUESS)
            return not self._has_bare_rows
        return True

    def _flows(self, above: dict[int, Piece], line: Row) -> bool:
        return all(
            continues(piece.phrase.text)
            or unfinished(above[piece.first].phrase.text)
            or self._is_full(above[piece.first], piece)
            for piece in line
        )

    def _is_full(self, above: Piece, below: Piece) -> bool:
        """Whether the first word below could not have fitted on the line above."""
        word = below.phrase.words[0]
        needed = (
            above.phrase.right - above.phrase.left + _SPACE_EM * word.size + word.right - word.left
        )
        return needed > self.widths[above.first] >= _NARROWEST_WRAPPED_EM * word.size


def take_tall_cells(lines: list[Row], ys: list[float]) -> list[list[Piece]]:
    """Remove and return the text of ruled cells that span several rows."""
    rooms: dict[tuple[Box, int], list[Piece]] = defaultdict(list)
    for piece in (piece for line in lines for piece in line):
        if bisect_left(ys, piece.room.bottom - BORDER_PT) > bisect_left(
            ys, piece.room.top + BORDER_PT
        ):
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
    bands = bisect_left(ys, room.bottom - BORDER_PT) - bisect_left(ys, room.top + BORDER_PT) + 1
    used = len({bisect_left(ys, phrase.y) for phrase in phrases})
    tight = all(
        below.top - above.bottom < _ONE_TEXT_GAP_EM * above.size
        for above, below in pairwise(phrases)
    )
    flowing = sum(continues(phrase.text) for phrase in phrases[1:]) >= (len(phrases) - 1) / 2
    figures = sum(is_value(phrase.text) for phrase in phrases) > 1
    return tight and not figures and (flowing or used < bands or len(phrases) == 2)


def body_rows(lines: list[Row], ys: list[float]) -> list[Row]:
    """`ys` are the rules that part rows. Lines between two of them may still be several rows."""
    bands = [
        list(band) for _, band in groupby(lines, lambda line: bisect_left(ys, line[0].phrase.y))
    ]
    wrapping = Wrapping(lines)
    every_row_ruled = len(bands) >= _FEWEST_BANDS and max(map(len, bands)) <= max(
        _TALLEST_BAND_SHARE * len(lines), _SHORT_BAND_LINES
    )
    rows: list[Row] = []
    for band in bands:
        if len(band) == 1 or (every_row_ruled and not wrapping.holds_records(band)):
            rows.append([piece for line in band for piece in line])
        else:
            rows += wrapping.rows(band)
    return rows
