"""Finding tables by the alignment of their text."""

from collections.abc import Iterator
from itertools import pairwise

from dqmill.pdf.layout.columns import Span, stacks
from dqmill.pdf.layout.lines import Line, words_in
from dqmill.pdf.layout.rules import between, full_width
from dqmill.pdf.layout.wording import CAPTION, FOOTNOTE, PAGE_NUMBER, continues, is_figure, is_value
from dqmill.pdf.shapes import Box, Rule, Text, bounds


def aligned_regions(lines: list[Line], across: list[Rule]) -> Iterator[list[Line]]:
    """Runs of lines whose phrases stand in the same columns."""
    free = 0
    cores = _cores(lines)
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
        start = _with_header(lines, start, free, spans, rules, across)
        limit = cores[number + 1][0] if number + 1 < len(cores) else len(lines)
        while end < limit and _is_last_wrap(lines[end - 1], lines[end], spans, rules):
            end += 1
        if end - start > 1:
            free = end
            yield lines[start:end]


def _spans(lines: list[Line]) -> list[Span]:
    return stacks([line.phrases for line in lines if len(line.phrases) > 1])


def _under(phrase: Text, spans: list[Span]) -> list[int]:
    return [
        n for n, (left, right) in enumerate(spans) if phrase.left < right and phrase.right > left
    ]


def _fits(line: Line, spans: list[Span]) -> bool:
    """Whether a line has several phrases, of which most keep to a column of their own."""
    own = {under[0] for phrase in line.phrases if len(under := _under(phrase, spans)) == 1}
    return len(own) > max(1, 0.6 * len(line.phrases))


def _is_row(line: Line, spans: list[Span]) -> bool:
    return _fits(line, spans) and len(line.phrases) >= 0.5 * len(spans)


def _is_outside(line: Line) -> bool:
    numbered = len(line.phrases) <= 3 and any(
        PAGE_NUMBER.search(p.text) and "age" in p.text.lower() for p in line.phrases
    )
    return bool(numbered or CAPTION.match(line.text) or FOOTNOTE.match(line.text))


def _cores(lines: list[Line]) -> list[tuple[int, int]]:
    """Ranges of lines that begin and end with several phrases, and agree on their columns."""
    blocks: list[list[int]] = []
    for number, line in enumerate(lines):
        if len(line.phrases) > 1 and not _is_outside(line):
            close = blocks and blocks[-1][1] == number and _gap(lines[number - 1], line) < 0.9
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


def _gap(above: Line, below: Line) -> float:
    return (below.top - above.bottom) / min(above.size, below.size)


def _carries_on(lines: list[Line], start: int, end: int, next_start: int, next_end: int) -> bool:
    upper, lower = (
        lines[max(start, end - 25) : end],
        lines[next_start : min(next_end, next_start + 25)],
    )
    widest = max(_gap(a, b) for a, b in pairwise(lines[end - 1 : next_start + 1]))
    usual = max((_gap(a, b) for a, b in pairwise(upper)), default=0.5)
    if widest > max(3.2, 1.3 * usual) or next_start - end > 12:
        return False
    above, below = _spans(upper), _spans(lower)
    spans = max(above, below, key=len)
    if len(spans) < 2:
        return False
    for line in lines[end:next_start]:
        crossed = len(_under(line.phrases[0], spans))
        long = line.right - line.left > 0.6 * (spans[-1][1] - spans[0][0])
        if _is_outside(line) or (crossed > 1 and long):
            return False
    has_figures = any(is_figure(p.text) for line in upper for p in line.phrases[1:])
    headed = not any(is_value(p.text) and is_figure(p.text) for p in lower[0].phrases)
    words_over_figures = (
        headed
        and len(lower[0].phrases) >= len(below) - 1
        and any(is_figure(p.text) for line in lower[1:3] for p in line.phrases[1:])
    )
    if has_figures and words_over_figures and widest > max(0.9, 1.2 * usual):
        return False
    if len(upper) == 1 and widest > 1.2 and len(above) < 0.7 * len(below):
        return False
    together = _spans(upper + lower)
    fewer = upper if len(above) < len(below) else lower
    return len(spans) <= len(together) <= len(spans) + 1 + len(spans) // 4 and (
        sum(_fits(line, together) for line in fewer) >= 0.6 * len(fewer)
    )


def _with_header(
    lines: list[Line],
    start: int,
    free: int,
    spans: list[Span],
    rules: list[float],
    across: list[Rule],
) -> int:
    """Take in the lines above that head the columns, up to the title or the top rule."""
    first = start
    while start > free and first - start < 8:
        line, below = lines[start - 1], lines[start]
        if _is_outside(line) or _gap(line, below) > 2 or line.size > 1.3 * below.size:
            break
        in_header = not any(is_figure(phrase.text) for phrase in below.phrases)
        ruled_off = any(line.y < y < below.y for y in rules)
        boxed = any(line.top - 2.5 * line.size < y < line.y for y in rules)
        underlined = not ruled_off and any(
            rule.start <= line.phrases[0].x <= rule.end for rule in between(across, line.y, below.y)
        )
        clear_of_labels = line.left > spans[0][1]
        one_column = all(len(_under(phrase, spans)) <= 1 for phrase in line.phrases)
        if len(line.phrases) > 1:
            aligned = clear_of_labels or one_column or line.phrases[0].right < spans[1][0]
            belongs = aligned and (
                boxed
                or (not (ruled_off and in_header) and (_gap(line, below) < 0.9 or not in_header))
            )
        elif not in_header:
            # A section's heading, or the start of a label, between the header and the first row.
            belongs = start - 1 > free and (
                one_column
                or any(len(a.phrases) > 1 for a in lines[max(free, start - 3) : start - 1])
            )
        elif clear_of_labels:
            belongs = (
                boxed or underlined or (one_column and not ruled_off and _gap(line, below) < 0.5)
            )
        else:
            belongs = (
                one_column
                and not ruled_off
                and (
                    boxed
                    or (
                        start - 1 > free
                        and len(lines[start - 2].phrases) > 1
                        and _gap(line, below) < 0.5
                    )
                )
            )
        if not belongs:
            break
        start -= 1
    return start


def _is_last_wrap(last: Line, line: Line, spans: list[Span], rules: list[float]) -> bool:
    if _is_outside(line) or _gap(last, line) > 0.5 or any(last.y < y < line.y for y in rules):
        return False
    one_column = all(len(_under(phrase, spans)) == 1 for phrase in line.phrases)
    closed = any(line.y < y < line.bottom + 3 * line.size for y in rules)
    same_type = abs(line.size - last.size) < 0.3 and line.text[0].isalnum()
    return one_column and (closed or continues(line.text) or line.left > spans[0][1] or same_type)


def box_around(lines: list[Line]) -> Box:
    left, top, right, bottom = bounds(words_in(lines))
    return Box(left - 2, top - 2, right + 2, bottom + 2)
