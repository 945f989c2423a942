"""Where an unruled table begins and ends: its header above, and its last wrapped lines."""

from dqmill.pdf.layout.alignment import is_headed, is_outside, line_gap, spans_under, usual_gap
from dqmill.pdf.layout.columns import Span
from dqmill.pdf.layout.lines import Line
from dqmill.pdf.layout.rules import between
from dqmill.pdf.layout.wording import (
    continues,
)
from dqmill.pdf.shapes import Rule


def with_header(
    lines: list[Line],
    start: int,
    free: int,
    spans: list[Span],
    rules: list[float],
    across: list[Rule],
) -> int:
    """Take in the lines above that head the columns, up to the title or the top rule."""
    limit = max(free, start - 10)
    reach = max(2.2, 1.3 * usual_gap(lines[start : start + 6]))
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
    if is_outside(line) or line.size > 1.3 * below.size:
        return False
    if gap < -0.1:
        return True
    several, clear_of_labels = len(line.phrases) > 1, line.left > spans[0][1]
    aligned = clear_of_labels or line.phrases[0].right < spans[1][0]
    ruled_off = any(line.y < y < below.y for y in rules)
    more_above = len(above) > 1 and line_gap(above[-2], line) < max(1.5, 1.2 * gap)
    more_above = more_above and any(len(higher.phrases) > 1 for higher in above[-5:-1])
    if not is_headed(below) or (len(below.phrases) == 1 and below.left <= spans[0][1]):
        # Here lie the header's last line, a section's heading or the start of a label.
        wrapped = aligned and gap < 0.5 and not ruled_off and continues(below.text)
        return aligned if several or clear_of_labels else more_above or wrapped
    roofed = _is_roofed(above, spans, rules)
    if ruled_off:
        return (roofed and aligned and (several or clear_of_labels)) or (
            gap < 1.2 and several and clear_of_labels
        )
    underlined = any(
        r.start <= line.phrases[0].x <= r.end for r in between(across, line.y, below.y)
    )
    if roofed or (underlined and clear_of_labels):
        return aligned
    if several:
        return aligned and gap < 1.2
    narrow = len(spans_under(line.phrases[0], spans)) <= 1
    return (
        narrow
        and gap < 0.7
        and (clear_of_labels or (more_above and line.bold == below.bold and gap < 0.3))
    )


def _is_roofed(above: list[Line], spans: list[Span], rules: list[float]) -> bool:
    """Whether a rule lies over these lines with nothing but headings beneath it."""
    for line, higher in zip(reversed(above[-6:]), [*reversed(above[:-1]), None], strict=False):
        if is_outside(line) or (line.left <= spans[0][1] and line.phrases[0].right > spans[1][0]):
            return False
        ceiling = max(line.top - 1.5 * line.size, higher.y if higher else 0)
        if any(ceiling < y < line.y for y in rules):
            return True
        if higher and line_gap(higher, line) > 1.2:
            return False
    return False


def is_last_wrap(last: Line, line: Line, spans: list[Span], rules: list[float]) -> bool:
    if is_outside(line) or line_gap(last, line) > 0.5 or any(last.y < y < line.y for y in rules):
        return False
    one_column = all(len(spans_under(phrase, spans)) == 1 for phrase in line.phrases)
    closed = any(line.y < y < line.bottom + 8 * line.size for y in rules)
    same_type = abs(line.size - last.size) < 0.3 and line.text[0].isalnum()
    return one_column and (closed or continues(line.text) or line.left > spans[0][1] or same_type)
