"""Where one table ends and the next below it starts, and which lines between belong to which."""

import re
from collections import Counter
from collections.abc import Iterator
from heapq import merge
from itertools import takewhile

from dqmill.tables.footnotes import is_marked_note
from dqmill.tables.head import Head
from dqmill.tables.header import count_metadata
from dqmill.tables.lines import (
    BODY_LINES,
    Line,
    are_years,
    is_heading,
    is_label,
    is_unit,
    named_typed_columns,
    records_among,
    typed_columns,
)
from dqmill.tables.sheet import Sheet
from dqmill.tables.table import Note
from dqmill.tables.totals import label_of

# After this many lines of one sort that start no table, such lines are how the table is written.
_MOST_FALSE_STARTS = 200
# How many titles and notes may stand between two tables.
_MOST_BETWEEN = 30
_NUMBERED_TITLE = re.compile(r"(?:table|tabelle|tableau|tabla|tabel|exhibit) \w*\d", re.IGNORECASE)
_PAGE = re.compile(r"\W*\b(?:page \d+(?: of \d+)?|cont(?:inued|'?d|\.))\W*", re.IGNORECASE)


def table_among(titles: list[Line]) -> int:
    """How many of the lines above a header are a table of their own, with its notes."""
    for start, line in enumerate(titles):
        if line.is_lone or is_label(line.cell(0)):
            continue
        later = titles[start + 1 :]
        rows = [row for row in later if row.has_values and {*row.filled} >= {*line.filled}]
        if len(rows) > 1 and is_heading(line, rows) and named_typed_columns(line, rows):
            end = max(n for n, row in enumerate(titles, 1) if not _is_prose(row))
            return len(titles) - _count_titles(titles[end - 1 :], None)
    return 0


def _is_prose(line: Line) -> bool:
    """A title or a note has one cell, or a second for its mark, as in `Source:`."""
    return line.is_lone or (len(line.filled) == 2 and is_label(line.cells[line.filled[0]]))


def _count_titles(above: list[Line], header: Line | None) -> int:
    """How many of the last lines are titles of what follows, and not notes on what went before."""
    lone = list(takewhile(_is_prose, reversed(above[1:])))[::-1]
    lines = [above[-len(lone) - 1], *lone, *([header] if header else [])]
    numbered = [n for n, line in enumerate(lone) if _NUMBERED_TITLE.match(line.text)]
    gaps = [n for n in range(len(lines) - 1) if not lines[n + 1].follows(lines[n])]
    notes = [n + 1 for n, line in enumerate(lone) if is_marked_note(line.text)]
    after_notes = [n for n in gaps if n >= max(notes, default=0)]
    first = min(numbered[-1:] + after_notes[:1], default=max(notes, default=0))
    return len(lone) - first


class Body:
    """The lines below a header, up to where another table starts."""

    def __init__(self, sheet: Sheet, head: Head, start: int, end: int, for_one: bool) -> None:
        self.sheet, self.head, self.start, self.end = sheet, head, start, end
        self.for_one = for_one
        self.repeats: dict[int, str] = {}
        self.false_starts = Counter[int]()
        # The lines above this one have been looked at.
        self.passed = start

    def find_end(self, stop: int | None = None) -> int:
        """With `stop`, the lines from there on only show what those above them are."""
        for index, sort in self._suspects(self.end if stop is None else min(stop, self.end)):
            if index < self.passed:
                continue
            farthest = min(index + _MOST_BETWEEN, self.end)
            while index < farthest and _is_prose(self.sheet.line(index)):
                index += 1
            self.passed = index + 1
            if index == self.end:
                break
            if block := self._repeated_header(index):
                if (start := self._start_of_page(block)) is not None:
                    return start
                self.passed = block.stop
            elif (start := self._start_of_table(index)) is not None:
                return start
            else:
                self.false_starts[sort] += 1
        return self.end

    def _suspects(self, stop: int) -> Iterator[tuple[int, int]]:
        """Lines after a gap, of one cell, with a name of the header, or a word among figures."""
        sheet, line = self.sheet, self.head.lines[-1]
        names = tuple(cell for upper in self.head.lines for cell in upper.cells if cell)
        sorts = [sheet.after_gaps, sheet.lone, sheet.echoing(line.filled[0], names)]
        first = sheet.lines(self.start, self.start + (1 if self.head.is_plain else BODY_LINES))
        if row := next((row for row in first if row.has_values), None):
            figures = (at for at in row.filled[1:] if row.kind(at) != "text")
            sorts.append(sheet.worded(next(figures, row.filled[0])))

        def of_sort(sort: int) -> Iterator[tuple[int, int]]:
            for index in map(int, sorts[sort][sorts[sort].searchsorted(self.passed) :]):
                if index >= stop or self.false_starts[sort] > _MOST_FALSE_STARTS:
                    return
                yield index, sort

        live = [sort for sort, found in enumerate(sorts) if len(found) and found[-1] >= self.start]
        return merge(*map(of_sort, live))

    def _repeated_header(self, index: int) -> range | None:
        """The lines around this one that are the header again, with any units below it."""
        line = self.sheet.line(index)
        header = [upper.folded for upper in self.head.lines]
        if line.folded not in header:
            return None
        first = index - header.index(line.folded)
        stop = first + len(header)
        again = [other.folded for other in self.sheet.lines(first, stop)]
        if first < self.start or again != header:
            return None
        pair = self.sheet.lines(self.start, self.start + 1) + self.sheet.lines(stop, stop + 1)
        units = [[other.cells[at] for at in other.filled] for other in pair]
        return range(first, stop + (units == units[:1] * 2 and all(map(is_unit, units[0]))))

    def _start_of_page(self, block: range) -> int | None:
        """Under a title of its own, the same header starts another table. Else it is noted."""
        above = self.sheet.lines(max(self.start, block.start - _MOST_BETWEEN), block.start)
        header = self.sheet.lines(block.start, block.stop)
        known = {_PAGE.sub("", title.text) for title in self.head.titles} | {""}
        again = list(takewhile(lambda line: _PAGE.sub("", line.text) in known, reversed(above)))
        count = _count_titles(above, header[0]) if above else 0
        own = [
            line for line in above[len(above) - count :] if _PAGE.sub("", line.text) not in known
        ]
        if own and not any(line.has_values for line in own):
            rest = above[: len(above) - count]
            is_apart = len(own[0].text.split()) > 2 and not own[0].follows(rest[-1])
            if self.for_one and len(own) == 1 and is_apart and self._has_other_rows(block.stop):
                self.head.notes.append(Note("other_title", header[-1].number + 1))
                again += own
            elif self.head.titles or is_apart:
                return block.start - count
        self.repeats |= {line.number: "title" for line in again}
        self.repeats |= {line.number: "repeated_header" for line in header}
        return None

    def _has_other_rows(self, index: int) -> bool:
        """Whether the rows from here on are about other things than the first ones."""
        earlier = self.sheet.lines(self.start, min(self.start + BODY_LINES, index))
        rows = [records_among(earlier), records_among(self.sheet.lines(index, index + BODY_LINES))]
        labels = [{row.cell(0) for row in own if label_of(row.cells) != "total"} for own in rows]
        return not self.head.titles or 2 * len(labels[0] & labels[1]) < len(labels[1])

    def _start_of_table(self, index: int) -> int | None:
        """Where the titles start of the table that this line heads, if it heads one."""
        line = self.sheet.line(index)
        if line.is_lone or index == self.start or not is_heading(line, []):
            return None
        below = self.sheet.lines(index + 1, min(index + 1 + BODY_LINES, self.end))
        above = self.sheet.lines(max(self.start, index - _MOST_BETWEEN), index)
        if not is_heading(line, records_among(below)):
            return None
        top = line
        while len(above) > 1 and _is_upper_heading(above[-1], top, above[:-1]):
            top, index = above.pop(), index - 1
        count = _count_titles(above, top)
        titles, above = above[len(above) - count :], above[: len(above) - count]
        rows = [row for row in above if not _is_prose(row)]
        is_first = index - len(above) - count == self.start
        if not rows or (is_first and count_metadata(self.head.lines[-1], [*above, line, *below])):
            return None
        is_apart = not [*titles, top][0].follows(above[-1])
        return index - count if self._heads_another(line, rows, below, titles, is_apart) else None

    def _heads_another(
        self, line: Line, above: list[Line], below: list[Line], titles: list[Line], is_apart: bool
    ) -> bool:
        """The less there is to set a line apart, the more it has to look like a header."""
        cells = list(line.folded.values())
        names = {cell for upper in self.head.lines for cell in upper.folded.values()}
        shared = len(names.intersection(cells))
        if shared > 1 and 3 * shared >= 2 * len(cells) and not line.has_values:
            return True
        if not below or any(line.cells[at] == above[-1].cell(at) for at in line.filled):
            return False
        rows = records_among(below)
        is_numbered = any(_NUMBERED_TITLE.match(title.text) for title in titles)
        lacks_label = line.filled[0] > above[-1].filled[0]
        is_led_up_to = bool(titles) or label_of(above[-1].cells) == "total"
        if line.has_values:
            is_announced = is_numbered or (is_apart and bool(titles or self.head.lines[-1].values))
            return _are_periods(line, above) and bool(lacks_label or shared or is_announced)
        if len(set(cells)) == 1 or all(is_unit(line.cells[at]) for at in line.filled[1:]):
            # A heading or a unit for the section below, unless the first column is named anew.
            return is_apart and not lacks_label and bool(shared and rows)
        named = named_typed_columns(line, rows)
        words = {line.cells[position] for position in named}
        if not is_apart and not is_numbered:
            return len(words) + bool(shared) > 1 and bool(shared or lacks_label or is_led_up_to)
        if len(words) > 1 or any(all(row.has_word(at) for row in above) for at in named):
            return True
        if any(row.cell(at) == line.cells[at] for row in above + below for at in line.filled):
            return False
        is_wider = line.filled[-1] >= max(len(self.head.lines[-1].filled), above[-1].filled[-1] + 1)
        is_new = is_wider and not any(upper.cell(line.filled[-1]) for upper in self.head.lines)
        return bool(words or shared or is_numbered or (is_new and titles))


def _is_upper_heading(line: Line, under: Line, above: list[Line]) -> bool:
    """Whether a line has headings over the figures, as no row has, above more of them."""
    if not under.follows(line) or line.filled == [0] or label_of(line.cells) == "total":
        return False
    rows = records_among(above)
    if line.has_values:
        return _are_periods(line, rows) and (not line.cell(0) or under.filled[0] > 0)
    is_wider = all(line.filled[-1] > row.filled[-1] for row in rows)
    return (is_wider and bool(rows) and not line.cell(0)) or any(
        at and line.has_word(at) for at in typed_columns(rows)
    )


def _are_periods(line: Line, above: list[Line]) -> bool:
    """Whether its values are years or dates in order, in columns that held other things."""
    cells = [line.cells[position] for position in line.values]
    typed = typed_columns(above)
    if all(line.kind(at) == "date" and typed.get(at) != "date" for at in line.values):
        return len(cells) > 1
    years = list(dict.fromkeys(cells))
    is_ordered = years in (sorted(years), sorted(years, reverse=True))
    return len(years) > 1 and is_ordered and are_years(line, line.values, above[-3:])
