"""Finding the header among a region's first lines: one line of it, and then how far it reaches."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from dqmill.tables.grid import Spans
from dqmill.tables.lines import (
    BODY_LINES,
    COMMENTS,
    Line,
    is_heading,
    is_label,
    is_period,
    is_split_prose,
    is_unit,
    named_typed_columns,
    records_among,
    typed_columns,
    usual_fill,
)
from dqmill.tables.naming import joined_names
from dqmill.values import cell_kind

# Titles may take this many lines that are not blank. The rest of the sample shows the body.
MOST_TITLES = 100
SAMPLE_LINES = MOST_TITLES + BODY_LINES
MOST_METADATA = 20
# Beside a line of years, these name the line and not the first column.
_TIME = ("time", "period")
YEAR = re.compile(r"(?:1[89]|2[01])\d\d")


def find_header(lines: list[Line]) -> int:
    """The position of a header line: the first line, unless a later one shows it to be a title."""
    if all(line.is_lone for line in lines):
        return _header_of_one_column(lines)
    best = 0
    for position in range(1, min(len(lines), MOST_TITLES + 1)):
        line, below = lines[position], lines[position + 1 : position + 1 + BODY_LINES]
        if line.is_lone or (not below and not lines[best].is_lone and position > 1):
            continue
        if position == best + 1 and count_metadata(lines[best], lines[position:]):
            return best
        if is_heading(line, below) and _are_titles(lines[:position], line, below):
            best = position
        elif _starts_the_rows(line, lines[best], below):
            return best or _above_the_rows(lines, position)
    return best or _above_the_rows(lines, next(n for n, x in enumerate(lines) if not x.is_lone))


def _header_of_one_column(lines: list[Line]) -> int:
    """Any value could be the name, so a title has to be a comment or stand apart."""
    texts = [line.cells[line.filled[0]] for line in lines]
    comments = len(list(takewhile(lambda text: text.startswith(COMMENTS), texts)))
    if 0 < comments < len(texts) - 1 and cell_kind(texts[comments]) == "text":
        return comments
    for position in range(1, min(len(lines) - 1, 10)):
        if " " not in texts[position - 1] or cell_kind(texts[position]) != "text":
            break
        if lines[position].number > lines[position - 1].number + 1:
            below = lines[position + 1 :]
            alone_in_lower_case = [text for text in texts if text.islower()] == [texts[position]]
            if alone_in_lower_case or named_typed_columns(lines[position], below):
                return position
    return 0


def _above_the_rows(lines: list[Line], start: int) -> int:
    """No line made titles of those above it. A lone phrase at the top is no header even so."""
    rows = lines[start : start + BODY_LINES]
    if not lines[0].is_lone or lines[0].filled[0] in typed_columns(rows[1:]).keys() - {0}:
        return 0
    for position in reversed(range(1, start)):
        if set(named_typed_columns(lines[position], rows)) - {lines[start].filled[0]}:
            return position
    is_phrase = len(lines[0].text.split()) > 2 and not lines[1].follows(lines[0])
    return start if is_phrase and lines[start].has_values and len(rows[0].filled) > 2 else 0


def _starts_the_rows(line: Line, header: Line, below: list[Line]) -> bool:
    """A line as full as those below it, or one with a value under each name so far."""
    fits = line.has_values and line.filled == header.filled and not is_label(header.cell(0))
    is_full = len(line.filled) >= usual_fill(below) and not is_split_prose(line.written)
    return len(line.filled) > 2 and (fits or is_full)


def _are_titles(above: list[Line], header: Line, below: list[Line]) -> bool:
    typed = len(named_typed_columns(header, records_among(below)))
    names_the_figures = not header.cell(0) and typed == len(header.filled)
    if 2 * len(header.filled) < usual_fill(below) + (not names_the_figures):
        return False
    if len(above) == 1 and above[0].is_lone and not typed:
        return _is_lone_title(above[0], header, below)
    gap = header.number > above[-1].number + 1
    return all(_is_title(line, header, below, typed, gap) for line in above)


def _is_lone_title(line: Line, header: Line, below: list[Line]) -> bool:
    """One cell above rows of plain text may be the only name that the header has."""
    if header.number > line.number + 1 or line.cells[0].startswith(COMMENTS):
        return True
    if len(line.written) == 1 and is_split_prose(header.written):
        return False
    if not below and len(header.filled) == 2:
        return False
    even = all(len(row.written) == len(header.written) for row in below if not row.is_lone)
    return len(line.text.split()) > 1 or (even and len(header.filled) > 2)


def _is_title(line: Line, header: Line, below: list[Line], typed: int, gap: bool) -> bool:
    """The more cells a line has, the more it takes to call it a title."""
    filled, wanted = len(line.filled), len(header.filled)
    if filled <= 1 or (is_split_prose(line.written) and not is_split_prose(header.written)):
        return True
    signs = typed + gap + is_label(line.cells[line.filled[0]])
    if 2 * filled <= wanted:
        return signs > 0 or wanted >= 3 * filled
    if signs > 1 and (
        filled < wanted + (gap and signs > 2) or is_label(line.cells[line.filled[0]])
    ):
        return True
    widths = {len(row.written) for row in [header, *below[:5]]}
    fits_no_row = len(widths) == 1 and len(line.written) not in widths and len(below) > 1
    return typed > 0 and fits_no_row and filled != wanted


class Extent:
    """A header's first and last line among `lines`, grown from the one at `found`.

    A neighbour joins it if it tells columns apart, or if it stands over the figures and has no
    row label. A line between two lines of the header belongs to it too.
    """

    def __init__(self, lines: list[Line], found: int, spans: Spans) -> None:
        self._lines, self._spans = lines, spans
        self._used = {position for line in lines[found + 1 :] for position in line.filled}
        self.first = self.last = found
        self._grow_down()
        self._grow_up()

    def _faults(self, first: int, last: int, from_column: int = 0) -> int:
        """How many of the columns in use these lines leave with a blank or a repeated name."""
        names = joined_names(self._lines[first : last + 1], self._spans)
        used = [position for position in self._used if position >= from_column]
        return len(used) - len({names[at] for at in used if at < len(names)} - {""})

    def _grow_up(self) -> None:
        rows = records_among(self._lines[self.last + 1 :])
        for position in reversed(range(self.first)):
            line, under = self._lines[position], self._lines[position + 1]
            if not _may_be_above(line, under, self._lines[self.first]):
                return
            faults = self._faults(self.first, self.last)
            if (faults and self._faults(position, self.last) < faults) or (
                position + 1 == self.first and self._tops_the_figures(line, under, rows)
            ):
                self.first = position

    def _tops_the_figures(self, line: Line, under: Line, rows: list[Line]) -> bool:
        """Headings that are merged, or evenly spaced, over nothing but columns of figures."""
        if line.is_lone or line.cell(0) or not under.follows(line):
            return False
        named = named_typed_columns(line, rows)
        if len(named) < len(line.filled[: len(typed_columns(rows))]) or len(named) < 2:
            return False
        if all(is_unit(line.cells[position]) for position in line.filled):
            return False
        step = line.filled[1] - line.filled[0]
        is_even = line.filled == list(range(line.filled[0], under.filled[-1] + 1, step))
        return is_even or self._spans.get(line.number, {}).keys() >= set(line.filled)

    def _grow_down(self) -> None:
        for position in range(self.last + 1, len(self._lines) - 1):
            line, rest = self._lines[position], self._lines[position + 1 :]
            is_complete = not self._faults(self.first, self.last, 1)
            if is_complete and count_metadata(self._lines[self.last], [line, *rest]):
                return
            rows = records_among(rest)
            verdict = self._heads_figures(position, rows) if rows else False
            if verdict or (verdict is False and self._heads_words(position)):
                self.last = position
            elif verdict is False:
                return

    def _heads_figures(self, position: int, rows: list[Line]) -> bool | None:
        """Whether a line below the header is part of it. None if only a later one can show that."""
        line, above = self._lines[position], self._lines[self.first : position]
        if line.folded == above[-1].folded:
            return None
        if not is_heading(line, rows):
            return False
        faults = self._faults(self.first, position - 1)
        tells_apart = self._faults(self.first, position) < faults
        named = named_typed_columns(line, rows)
        corner = [cell for upper in above for cell in upper.cells[: line.filled[-1] + 1]]
        if all(
            is_label(cell) or (cell.lower() in _TIME and above[-1].has_values)
            for cell in corner
            if cell
        ):
            return self._names_the_labels(position, rows, named)
        if any(row.cell(at) == line.cells[at] for at in named if line.has_word(at) for row in rows):
            return False
        label = rows[0].filled[0]
        is_open = line.cell(label) in ("", *(upper.cell(label) for upper in above))
        cells = [line.cells[at] for at in line.filled if at > label]
        are_units = bool(cells) and all(map(is_unit, cells))
        if not is_open:
            words = {line.cells[at] for at in named}
            has_figures = any(line.cells[at] not in words for at in line.values)
            return tells_apart and not has_figures and (len(words) > 1 or are_units)
        if not named:
            is_scale = line.has_values and all(row.cell(label) for row in rows)
            return tells_apart and is_scale and line.filled == line.values
        own = [at for at in line.filled if all(upper.cell(at) != line.cells[at] for upper in above)]
        if (len(named) == 1 and len(own) > 1) or (line.is_lone and self._recurs(position)):
            return False
        if tells_apart:
            return True
        is_stray = line.is_lone and len(typed_columns(rows)) > 2
        return None if are_units or is_stray else not line.has_values or len(named) > 1

    def _names_the_labels(self, position: int, rows: list[Line], named: list[int]) -> bool | None:
        """Left of all headings, a line names the row labels, or else heads the first section."""
        line = self._lines[position]
        if line.has_values or self._recurs(position):
            return False
        is_near = line.follows(self._lines[position - 1]) and position > 1
        stands_apart = is_near and not self._lines[position + 1].follows(line)
        is_announced = self._lines[position - 1].cell(0).lower() in _TIME
        return bool(named) or not line.is_lone or stands_apart or is_announced or None

    def _recurs(self, position: int) -> bool:
        """Whether a line is one of several alike, as the headings of sections are."""
        filled = self._lines[position].filled
        later = self._lines[position + 1 :]
        return any(
            line.filled == filled and not line.has_values and following.has_values
            for line, following in pairwise(later)
        )

    def _heads_words(self, position: int) -> bool:
        """With no figures to go by, sub-headings leave open the columns that need none."""
        line, header = self._lines[position], self._lines[position - 1]
        rows = self._lines[position + 1 :]
        spanned = {
            at
            for right in line.filled
            if right > header.filled[0] and header.cell(right) in ("", header.cell(right - 1))
            for at in (right - 1, right)
        }
        alone = [at for at in header.filled if at not in spanned]
        is_full = {at: all(row.cell(at) for row in rows) for at in {*alone, *spanned}}
        return (
            bool(spanned)
            and line.follows(header)
            and is_heading(line, rows)
            and all(line.cell(at) in ("", header.cells[at]) for at in alone)
            and any(map(is_full.get, alone))
            and all(map(is_full.get, spanned))
            and self._faults(self.first, position) < self._faults(self.first, position - 1)
        )


def _may_be_above(line: Line, under: Line, header: Line) -> bool:
    """A title starts at the left edge, and one blank line may part headings, but not a lone one."""
    if line.is_lone:
        is_near = under.follows(line) and line.filled[0] > header.filled[0]
    else:
        is_near = under.follows(line) or (under.record == line.record + 2 and not line.cell(0))
    is_remark = is_label(line.cells[line.filled[0]]) and len(line.filled) < 3
    return is_near and not is_remark and not is_split_prose(line.written) and is_heading(line, [])


def count_metadata(header: Line, lines: Sequence[Line]) -> int:
    """How many lines below a header describe its series, as `Unit` and `Frequency` do.

    Each has a word of its own where the rows have their period, and some have words for figures.
    """
    top = list(takewhile(lambda line: not is_period(line.cell(0)), lines[: MOST_METADATA + 1]))
    rows = list(lines[len(top) : len(top) + 3])
    labels = {line.cell(0) for line in top if line.has_word(0)}
    if not rows or len(labels) != len(top) or not all(is_period(row.cell(0)) for row in rows):
        return 0
    figures = {at for row in lines[len(top) :][:BODY_LINES] for at in row.values} - {0}
    worded = [line for line in top if any(map(line.has_word, figures)) and not line.has_values]
    is_new_header = len(top) > 1 and not top[-1].follows(top[-2])
    is_named = all(map(header.cell, figures))
    return len(top) if len(worded) > 1 and is_named and not is_new_header else 0
