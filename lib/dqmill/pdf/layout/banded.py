"""Tables that rules across close in: one on top, one under the header and one at the foot."""

from bisect import bisect
from collections.abc import Iterator

from dqmill.pdf.layout.columns import Span, stacks
from dqmill.pdf.layout.lines import Line
from dqmill.pdf.layout.unruled import is_headed, is_outside, line_gap, spans_under

_MOST_HEADER_LINES = 8
_DOUBLE_RULE_PT = 6
_NEXT_ROW_GAP_EM = 1.5
_CROSSING_LINES_SHARE = 0.25
_SMALLER_PT = 0.3
_SENTENCE_SPACES = 8


def banded_regions(lines: list[Line], ys: list[float]) -> Iterator[tuple[list[Line], float, float]]:
    """Each table's lines, and its top and bottom rule. `ys` are the heights of equal rules."""
    bands: list[list[Line]] = [[] for _ in range(len(ys) + 1)]
    for line in lines:
        bands[bisect(ys, line.y)].append(line)
    start = 1
    for end in range(1, len(ys) + 1):
        if end < len(ys) and not _parts_tables(bands, end, ys[end] - ys[end - 1]):
            continue
        filled = [band for band in bands[start:end] if band]
        if len(filled) > 1 and _is_whole_table(filled, lines):
            yield [line for band in filled for line in band], ys[start - 1], ys[end - 1]
        start = end + 1


def _parts_tables(bands: list[list[Line]], at: int, height: float) -> bool:
    """Whether a band holds what stands between tables: space, notes, prose or a title."""
    band = bands[at]
    if not band or any(map(is_outside, band)):
        return height > _DOUBLE_RULE_PT
    phrases = [phrase for line in band for phrase in line.phrases]
    if min(phrase.right for phrase in phrases) < max(phrase.left for phrase in phrases):
        return False
    is_prose = len(band) > 1 and any(line.text.count(" ") > _SENTENCE_SPACES for line in band)
    follows_figures = not all(map(is_headed, bands[at - 1]))
    return is_prose or (follows_figures and _is_header(bands[at + 1]))


def _is_header(band: list[Line]) -> bool:
    return (
        len(band) <= _MOST_HEADER_LINES
        and any(len(line.phrases) > 1 for line in band)
        and (all(map(is_headed, band)) or all(line.bold for line in band))
    )


def _is_whole_table(bands: list[list[Line]], lines: list[Line]) -> bool:
    header, body = bands[0], [line for band in bands[1:] for line in band]
    first, last = lines.index(header[0]), lines.index(body[-1])
    if not _is_header(header):
        return False
    spans = stacks([line.phrases for line in header + body if len(line.phrases) > 1])
    above, below = lines[max(first - 1, 0) : first], lines[last + 1 : last + 2]
    if any(len(line.phrases) > 1 and _is_beside(line, header[0]) for line in above) or any(
        _is_beside(line, body[-1]) and _may_be_a_row(line, body[-1], spans) for line in below
    ):
        return False
    crossing = sum(any(len(spans_under(p, spans)) > 1 for p in line.phrases) for line in body)
    has_figures = not all(map(is_headed, body))
    return crossing <= _CROSSING_LINES_SHARE * len(body) and not (
        has_figures
        and any(len(band) > 1 and _is_header(band) and band[0].bold for band in bands[2:])
    )


def _is_beside(outer: Line, inner: Line) -> bool:
    gap = max(line_gap(outer, inner), line_gap(inner, outer))
    return gap < _NEXT_ROW_GAP_EM and not is_outside(outer)


def _may_be_a_row(line: Line, last: Line, spans: list[Span]) -> bool:
    """Where rows are striped, the last may lie below the last rule. Notes are smaller or wider."""
    return line.size > last.size - _SMALLER_PT and (
        len(line.phrases) > 1 or len(spans_under(line.phrases[0], spans)) == 1
    )
