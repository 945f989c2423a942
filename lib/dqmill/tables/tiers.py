"""Headers of several lines: headings that each span some sub-headings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import dropwhile

from dqmill.tables.errors import AmbiguousFileError, argument
from dqmill.tables.header import is_heading, is_label, named_typed_columns, typed_columns
from dqmill.tables.lines import Line, is_unit

# For a line of a sheet, the first and last column of each range that is merged across it.
Spans = Mapping[int, Mapping[int, int]]
_MOST_TIERS = 4


def find_tiers(lines: list[Line], found: int, spans: Spans) -> tuple[int, int]:
    """The positions of the header's first and last line, given one of them.

    A neighbour belongs to it only if it names or tells apart columns that would lack a name.
    """
    first = last = found
    used = {position for line in lines[found + 1 :] for position in line.filled}

    def faults(start: int, end: int) -> int:
        names = joined_names(lines[start : end + 1], spans)
        own = [names[position] for position in used if position < len(names)]
        return len(used) - len(set(own) - {""})

    while last - first + 1 < _MOST_TIERS and (before := faults(first, last)):
        above = first and _may_be_above(lines[first - 1], lines[first])
        if above and faults(first - 1, last) < before:
            first -= 1
        elif _is_below(lines[last], lines[last + 1 :]) and faults(first, last + 1) < before:
            last += 1
        else:
            break
    return first, last


def joined_names(tiers: Sequence[Line], spans: Spans) -> list[str]:
    """Each column's headings from the top down, as in `Arrests Men`."""
    if len(tiers) == 1:
        return tiers[0].cells
    width = max(len(tier.cells) for tier in tiers)
    parts: list[list[str]] = [[] for _ in range(width)]
    borders: set[int] = set()
    for level, tier in enumerate(tiers):
        under = tiers[level + 1 :]
        for start in tier.filled:
            if merged := spans.get(tier.number):
                end = merged.get(start, start)
            else:
                end = _end_of_span(tier, start, under, borders)
            for position in range(start, min(end + 1, width)):
                parts[position].append(" ".join(tier.cells[start].split()))
        borders.update(tier.filled)
    return [" ".join(dict.fromkeys(words)) for words in parts]


def refuse_unclear_spans(tiers: Sequence[Line], spans: Spans) -> None:
    """Where a heading is centred, the first of its sub-headings would go to its neighbour."""
    lowest = tiers[-1]
    counts = Counter(lowest.cells)
    start = min(tier.filled[0] for tier in tiers[:-1])
    if any(tier.number in spans for tier in tiers):
        return
    if any(counts[lowest.cells[position]] > 1 for position in lowest.filled if position < start):
        raise AmbiguousFileError(
            "The header takes several lines, and it is unclear which heading is over which column.",
            line=tiers[0].number,
            advice=f"Give {argument('header', lowest.number)}, with names= for the columns.",
        )


def refuse_second_header(header: Line, below: list[Line]) -> None:
    """A first row with a different word over every column of numbers or dates may be no row."""
    if len(below) < 4 or not below[0].follows(header) or below[0].has_values:
        return
    line, rows = below[0], below[1:]
    typed = typed_columns(rows)
    words = {line.cells[position] for position in named_typed_columns(line, rows)}
    has_words = any(row.kind(position) == "text" for row in rows for position in typed)
    if len(words) == len(typed) > 1 and not has_words and not all(map(is_unit, words)):
        both = header.number, line.number
        raise AmbiguousFileError(
            "This line has words where the rows have numbers or dates: it may be part of the "
            "header.",
            line=line.number,
            advice=f"To join the two lines: {argument('header', both)}. "
            f"If it is a row: {argument('header', header.number)}.",
        )


def _end_of_span(tier: Line, start: int, under: Sequence[Line], borders: set[int]) -> int:
    """A heading reaches right, over blanks that have something beneath them."""
    end = start
    while (
        end + 1 not in borders
        and not tier.cell(end + 1)
        and all(any(line.cell(position) for line in under) for position in (end, end + 1))
    ):
        end += 1
    if under and len(tier.filled) > 1 and start == tier.filled[-1]:
        # Where the groups repeat their sub-headings, a further column, such as Notes, is in none.
        counts = Counter(filter(None, under[0].cells))
        if repeats := [at for at in range(start, end + 1) if counts[under[0].cell(at)] > 1]:
            usual = max(repeats[-1], 2 * start - tier.filled[-2] - 1)
            return next((at - 1 for at in under[0].filled if usual < at <= end), end)
    return end


def _may_be_above(line: Line, header: Line) -> bool:
    is_title = len(line.filled) == 1 and line.filled[0] <= header.filled[0]
    labelled = any(is_label(line.cells[position]) for position in line.filled[:1])
    return header.follows(line) and not is_title and not labelled and is_heading(line, [])


def _is_below(header: Line, below: list[Line]) -> bool:
    """Whether the next line holds sub-headings. When in doubt, it is a row."""
    if len(below) < 2 or not below[0].follows(header):
        return False
    line = below[0]
    rows = list(dropwhile(lambda row: not row.has_values, below[1:])) or below[1:]
    spanned = {
        position
        for right in line.filled
        if right > header.filled[0] and header.cell(right) in ("", header.cell(right - 1))
        for position in (right - 1, right)
    }
    if not spanned or not is_heading(line, rows):
        return False
    named = {line.cells[position] for position in named_typed_columns(line, rows)}
    alone = [position for position in header.filled if position not in spanned]
    is_open = [line.cell(position) in ("", header.cells[position]) for position in alone]
    is_full = {at: all(row.cell(at) for row in rows) for at in {*alone, *spanned}}
    if all(is_open) and any(map(is_full.get, alone)) and all(map(is_full.get, spanned)):
        return True
    is_valued = any(line.kind(at) != "text" for at in line.filled if line.cells[at] not in named)
    return len(named) > 1 and not is_valued
