"""Finding tables by the alignment of their text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter

from dqmill.pdf.layout.columns import Span, stacks
from dqmill.pdf.layout.lines import Line, words_in
from dqmill.pdf.layout.rules import between, full_width
from dqmill.pdf.layout.wording import (
    CAPTION,
    FOOTNOTE,
    PAGE_NUMBER,
    continues,
    is_datum,
    is_number,
)
from dqmill.pdf.shapes import Box, Rule, Text, bounds

_MOST_FOOTER_PHRASES = 3
_STRETCHED_SPACE_EM = 0.9
_SENTENCE_WORDS = 8
_LOWER_CASE_SHARE = 0.7
_MOST_HEADER_LINES = 10
_HEADER_REACH_EM = 2.2
_HEADER_REACH_RATIO = 1.3
_LINES_SAMPLED = 6
_TITLE_SIZE_RATIO = 1.3
_OVERLAP_EM = 0.1
_TIER_GAP_EM = 1.5
_WIDER_GAP_RATIO = 1.2
_NEARBY_LINES = 5
_WRAP_GAP_EM = 0.5
_HEADER_GAP_EM = 1.2
_LONE_HEADING_GAP_EM = 0.7
_LONE_LABEL_GAP_EM = 0.3
_MOST_LINES_UNDER_A_ROOF = 6
_ROOF_REACH_EM = 1.5
_BOTTOM_RULE_REACH_EM = 8
_SAME_SIZE_PT = 0.3
_RULE_REACH_PT = 30
_OWN_COLUMN_SHARE = 0.6
_FILLED_COLUMNS_SHARE = 0.5
_ROW_GAP_EM = 0.9
_LONGEST_LONE_HEADER = 6
_MOST_LINES_BELOW_LONE_HEADER = 4
_LINES_COMPARED = 25
_WORDS_REACH_EM = 3.2
_WORDS_REACH_RATIO = 1.5
_FIGURES_REACH_EM = 4.5
_FIGURES_REACH_RATIO = 3
_MOST_LINES_BETWEEN = 25
_LONG_LINE_SHARE = 0.6
_LONGEST_UNSETTLED_PART = 3
_SAME_COLUMNS_SHARE = 0.7
_COLUMNS_PER_NEW_COLUMN = 4
_FITTING_LINES_SHARE = 0.6


def spans_under(phrase: Text, spans: list[Span]) -> list[int]:
    first = bisect_right(spans, phrase.left, key=itemgetter(1))
    return list(range(first, bisect_left(spans, phrase.right, key=itemgetter(0))))


def is_outside(line: Line) -> bool:
    numbered = len(line.phrases) <= _MOST_FOOTER_PHRASES and any(
        PAGE_NUMBER.search(p.text) and "age" in p.text.lower() for p in line.phrases
    )
    return bool(numbered or CAPTION.match(line.text) or FOOTNOTE.match(line.text))


def is_running(line: Line) -> bool:
    """A line of prose that was cut into phrases where no gap is wider than a stretched space."""
    if len(line.phrases) < 2 or any(
        right.left - left.right > _STRETCHED_SPACE_EM * line.size
        for left, right in pairwise(line.phrases)
    ):
        return False
    words = line.text.split()
    return len(words) >= _SENTENCE_WORDS and sum(map(continues, words)) > _LOWER_CASE_SHARE * len(
        words
    )


def line_gap(above: Line, below: Line) -> float:
    return (below.top - above.bottom) / min(above.size, below.size)


def usual_gap(lines: list[Line]) -> float:
    gaps = sorted(line_gap(above, below) for above, below in pairwise(lines))
    return gaps[len(gaps) * 3 // 4] if gaps else 1.0


def is_headed(line: Line) -> bool:
    return not any(is_datum(phrase.text) for phrase in line.phrases)


def with_header(
    lines: list[Line],
    start: int,
    free: int,
    spans: list[Span],
    rules: list[float],
    across: list[Rule],
) -> int:
    """Take in the lines above that head the columns, up to the title or the top rule."""
    limit = max(free, start - _MOST_HEADER_LINES)
    reach = max(
        _HEADER_REACH_EM, _HEADER_REACH_RATIO * usual_gap(lines[start : start + _LINES_SAMPLED])
    )
    while (
        start > limit
        and line_gap(lines[start - 1], lines[start]) <= reach
        and _heads(lines[limit:start], lines[start], spans, rules, across)
    ):
        start -= 1
    return start


def _heads(
    above: list[Line], below: Line, spans: list[Span], rules: list[float], across: list[Rule]
) -> bool:
    """Whether the last line of `above` belongs to the table that starts at `below`."""
    line = above[-1]
    gap = line_gap(line, below)
    if is_outside(line) or is_running(line) or line.size > _TITLE_SIZE_RATIO * below.size:
        return False
    if gap < -_OVERLAP_EM:
        return True
    several, clear_of_labels = len(line.phrases) > 1, line.left > spans[0][1]
    aligned = clear_of_labels or line.phrases[0].right < spans[1][0]
    ruled_off = any(line.y < y < below.y for y in rules)
    more_above = len(above) > 1 and line_gap(above[-2], line) < max(
        _TIER_GAP_EM, _WIDER_GAP_RATIO * gap
    )
    more_above = more_above and any(
        len(higher.phrases) > 1 and not is_running(higher) for higher in above[-_NEARBY_LINES:-1]
    )
    if not is_headed(below) or (len(below.phrases) == 1 and below.left <= spans[0][1]):
        # Here lie the header's last line, a section's heading or the start of a label.
        wrapped = aligned and gap < _WRAP_GAP_EM and not ruled_off and continues(below.text)
        return aligned if several or clear_of_labels else more_above or wrapped
    roofed = _is_roofed(above, spans, rules)
    if ruled_off:
        return (roofed and aligned and (several or clear_of_labels)) or (
            gap < _HEADER_GAP_EM and several and clear_of_labels
        )
    underlined = any(
        r.start <= line.phrases[0].x <= r.end for r in between(across, line.y, below.y)
    )
    if roofed or (underlined and clear_of_labels):
        return aligned
    if several:
        return aligned and gap < _HEADER_GAP_EM
    narrow = len(spans_under(line.phrases[0], spans)) <= 1
    return (
        narrow
        and gap < _LONE_HEADING_GAP_EM
        and (
            clear_of_labels or (more_above and line.bold == below.bold and gap < _LONE_LABEL_GAP_EM)
        )
    )


def _is_roofed(above: list[Line], spans: list[Span], rules: list[float]) -> bool:
    """Whether a rule lies over these lines with nothing but headings beneath it."""
    for line, higher in zip(
        reversed(above[-_MOST_LINES_UNDER_A_ROOF:]), [*reversed(above[:-1]), None], strict=False
    ):
        if is_outside(line) or (line.left <= spans[0][1] and line.phrases[0].right > spans[1][0]):
            return False
        ceiling = max(line.top - _ROOF_REACH_EM * line.size, higher.y if higher else 0)
        if any(ceiling < y < line.y for y in rules):
            return True
        if higher and line_gap(higher, line) > _HEADER_GAP_EM:
            return False
    return False


def is_last_wrap(last: Line, line: Line, spans: list[Span], rules: list[float]) -> bool:
    if (
        is_outside(line)
        or line_gap(last, line) > _WRAP_GAP_EM
        or any(last.y < y < line.y for y in rules)
    ):
        return False
    one_column = all(len(spans_under(phrase, spans)) == 1 for phrase in line.phrases)
    closed = any(line.y < y < line.bottom + _BOTTOM_RULE_REACH_EM * line.size for y in rules)
    same_type = abs(line.size - last.size) < _SAME_SIZE_PT and line.text[0].isalnum()
    return one_column and (closed or continues(line.text) or line.left > spans[0][1] or same_type)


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
        box = Box(
            spans[0][0],
            lines[0].top - _RULE_REACH_PT,
            spans[-1][1],
            lines[-1].bottom + _RULE_REACH_PT,
        )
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
    return len(own) > max(1, _OWN_COLUMN_SHARE * len(line.phrases))


def _is_row(line: Line, spans: list[Span]) -> bool:
    return _fits(line, spans) and len(line.phrases) >= _FILLED_COLUMNS_SHARE * len(spans)


def _cores(lines: list[Line]) -> list[tuple[int, int]]:
    """Ranges of lines that begin and end with several phrases, and agree on their columns."""
    blocks: list[list[int]] = []
    for number, line in enumerate(lines):
        if len(line.phrases) > 1 and not is_outside(line) and not is_running(line):
            close = (
                blocks
                and blocks[-1][1] == number
                and line_gap(lines[number - 1], line) < _ROW_GAP_EM
            )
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
        if end - start > _LONGEST_LONE_HEADER
        or following - end > _MOST_LINES_BELOW_LONE_HEADER
        or (is_headed(lines[following]) and not _is_upper_tier(lines, end, following))
        or not all(map(is_headed, lines[start:end]))
    ] + cores[-1:]


def _is_upper_tier(lines: list[Line], end: int, following: int) -> bool:
    """Whether more headings follow at once, and figures below them."""
    stretch = lines[end - 1 : following + 1]
    return all(
        line_gap(above, below) < _LONE_HEADING_GAP_EM and not is_outside(below)
        for above, below in pairwise(stretch)
    ) and not all(map(is_headed, lines[following : following + _MOST_HEADER_LINES]))


def _carries_on(lines: list[Line], start: int, end: int, next_start: int, next_end: int) -> bool:
    upper, lower = (
        lines[max(start, end - _LINES_COMPARED) : end],
        lines[next_start : min(next_end, next_start + _LINES_COMPARED)],
    )
    widest = max(line_gap(a, b) for a, b in pairwise(lines[end - 1 : next_start + 1]))
    usual = usual_gap(upper)
    # Figures with no header of their own can only be more of the same table.
    reach = (
        max(_WORDS_REACH_EM, _WORDS_REACH_RATIO * usual)
        if is_headed(lower[0])
        else max(_FIGURES_REACH_EM, _FIGURES_REACH_RATIO * usual + 2)
    )
    if widest > reach or next_start - end > _MOST_LINES_BETWEEN:
        return False
    above, below = _spans(upper), _spans(lower)
    spans = max(above, below, key=len)
    if len(spans) < 2:
        return False
    for line in lines[end:next_start]:
        crossed = len(spans_under(line.phrases[0], spans))
        long = line.right - line.left > _LONG_LINE_SHARE * (spans[-1][1] - spans[0][0])
        if is_outside(line) or (
            crossed > 1 and long and (next_start - end > 2 or is_headed(lower[0]))
        ):
            return False
    has_numbers = any(is_number(p.text) for line in upper for p in line.phrases[1:])
    retitled = (
        widest > _ROW_GAP_EM
        if next_start > end
        else widest > max(_ROW_GAP_EM, _WIDER_GAP_RATIO * usual)
        and len(upper) > _LONGEST_UNSETTLED_PART
    )
    more_figures = not all(map(is_headed, lines[next_start : next_start + _NEARBY_LINES]))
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
        and widest > _HEADER_GAP_EM
        and (len(lower) > 1 or len(above) < len(below))
        and not _SAME_COLUMNS_SHARE * len(below) <= len(above) <= len(below)
    ):
        return False
    together = _spans(upper + lower)
    fewer = upper if len(above) < len(below) else lower
    return len(spans) <= len(together) <= len(spans) + 1 + len(
        spans
    ) // _COLUMNS_PER_NEW_COLUMN and (
        sum(_fits(line, together) for line in fewer) >= _FITTING_LINES_SHARE * len(fewer)
    )


def box_around(lines: list[Line]) -> Box:
    left, top, right, bottom = bounds(words_in(lines))
    return Box(left - 2, top - 2, right + 2, bottom + 2)
