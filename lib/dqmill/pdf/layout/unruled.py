"""Finding tables by the alignment of their text."""

from collections.abc import Iterator
from itertools import pairwise

from dqmill.pdf.layout.alignment import is_headed, is_outside, line_gap, spans_under, usual_gap
from dqmill.pdf.layout.columns import Span, stacks
from dqmill.pdf.layout.ends import is_last_wrap, with_header
from dqmill.pdf.layout.lines import Line, words_in
from dqmill.pdf.layout.rules import full_width
from dqmill.pdf.layout.wording import (
    is_number,
)
from dqmill.pdf.shapes import Box, Rule, bounds


def aligned_regions(lines: list[Line], across: list[Rule]) -> Iterator[list[Line]]:
    """Runs of lines whose phrases stand in the same columns."""
    free = 0
    cores = _without_lone_headers(lines, _cores(lines))
    for number, (start, end) in enumerate(cores):
        start = max(start, free)
        spans = _spans(lines[start:end])
        while start < end and not _is_row(lines[start], spans):
            start += 1
        while start < end and not _fits(lines[end - 1], spans):
            end -= 1
        if end <= start or len(spans) < 2:
            continue
        box = Box(spans[0][0], lines[0].top - 30, spans[-1][1], lines[-1].bottom + 30)
        rules = full_width(across, box)
        start = with_header(lines, start, free, spans, rules, across)
        limit = cores[number + 1][0] if number + 1 < len(cores) else len(lines)
        while end < limit and is_last_wrap(lines[end - 1], lines[end], spans, rules):
            end += 1
        if end - start > 1:
            free = end
            yield lines[start:end]


def _spans(lines: list[Line]) -> list[Span]:
    return stacks([line.phrases for line in lines if len(line.phrases) > 1])


def _fits(line: Line, spans: list[Span]) -> bool:
    """Whether a line has several phrases, of which most keep to a column of their own."""
    own = {under[0] for phrase in line.phrases if len(under := spans_under(phrase, spans)) == 1}
    return len(own) > max(1, 0.6 * len(line.phrases))


def _is_row(line: Line, spans: list[Span]) -> bool:
    return _fits(line, spans) and len(line.phrases) >= 0.5 * len(spans)


def _cores(lines: list[Line]) -> list[tuple[int, int]]:
    """Ranges of lines that begin and end with several phrases, and agree on their columns."""
    blocks: list[list[int]] = []
    for number, line in enumerate(lines):
        if len(line.phrases) > 1 and not is_outside(line):
            close = blocks and blocks[-1][1] == number and line_gap(lines[number - 1], line) < 0.9
            if close:
                blocks[-1][1] += 1
            else:
                blocks.append([number, number + 1])
    cores: list[tuple[int, int]] = []
    for start, end in blocks:
        if cores and _carries_on(lines, *cores[-1], start, end):
            start = cores.pop()[0]
        cores.append((start, end))
    return cores


def _without_lone_headers(lines: list[Line], cores: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A few lines of words just above figures are left for those to take in as their header."""
    return [
        (start, end)
        for (start, end), (following, _) in pairwise(cores)
        if end - start > 6
        or following - end > 4
        or is_headed(lines[following])
        or not all(map(is_headed, lines[start:end]))
    ] + cores[-1:]


def _carries_on(lines: list[Line], start: int, end: int, next_start: int, next_end: int) -> bool:
    upper, lower = (
        lines[max(start, end - 25) : end],
        lines[next_start : min(next_end, next_start + 25)],
    )
    widest = max(line_gap(a, b) for a, b in pairwise(lines[end - 1 : next_start + 1]))
    usual = usual_gap(upper)
    # Figures with no header of their own can only be more of the same table.
    reach = max(3.2, 1.5 * usual) if is_headed(lower[0]) else max(4.5, 3 * usual + 2)
    if widest > reach or next_start - end > 25:
        return False
    above, below = _spans(upper), _spans(lower)
    spans = max(above, below, key=len)
    if len(spans) < 2:
        return False
    for line in lines[end:next_start]:
        crossed = len(spans_under(line.phrases[0], spans))
        long = line.right - line.left > 0.6 * (spans[-1][1] - spans[0][0])
        if is_outside(line) or (
            crossed > 1 and long and (next_start - end > 2 or is_headed(lower[0]))
        ):
            return False
    has_numbers = any(is_number(p.text) for line in upper for p in line.phrases[1:])
    retitled = (
        widest > 0.9 if next_start > end else widest > max(0.9, 1.2 * usual) and len(upper) > 3
    )
    more_figures = not all(map(is_headed, lines[next_start : next_start + 5]))
    if (
        has_numbers
        and more_figures
        and retitled
        and is_headed(lower[0])
        and len(lower[0].phrases) >= len(below) - 1
    ):
        return False
    if (
        len(upper) == 1
        and widest > 1.2
        and (len(lower) > 1 or len(above) < len(below))
        and not 0.7 * len(below) <= len(above) <= len(below)
    ):
        return False
    together = _spans(upper + lower)
    fewer = upper if len(above) < len(below) else lower
    return len(spans) <= len(together) <= len(spans) + 1 + len(spans) // 4 and (
        sum(_fits(line, together) for line in fewer) >= 0.6 * len(fewer)
    )


def box_around(lines: list[Line]) -> Box:
    left, top, right, bottom = bounds(words_in(lines))
    return Box(left - 2, top - 2, right + 2, bottom + 2)
