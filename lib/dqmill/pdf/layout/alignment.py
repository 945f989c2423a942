"""Measures of lines that the search for unruled tables goes by."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from operator import itemgetter

from dqmill.pdf.layout.columns import Span
from dqmill.pdf.layout.lines import Line
from dqmill.pdf.layout.wording import (
    CAPTION,
    FOOTNOTE,
    PAGE_NUMBER,
    is_datum,
)
from dqmill.pdf.shapes import Text


def spans_under(phrase: Text, spans: list[Span]) -> list[int]:
    first = bisect_right(spans, phrase.left, key=itemgetter(1))
    return list(range(first, bisect_left(spans, phrase.right, key=itemgetter(0))))


def is_outside(line: Line) -> bool:
    numbered = len(line.phrases) <= 3 and any(
        PAGE_NUMBER.search(p.text) and "age" in p.text.lower() for p in line.phrases
    )
    return bool(numbered or CAPTION.match(line.text) or FOOTNOTE.match(line.text))


def line_gap(above: Line, below: Line) -> float:
    return (below.top - above.bottom) / min(above.size, below.size)


def usual_gap(lines: list[Line]) -> float:
    gaps = sorted(line_gap(above, below) for above, below in pairwise(lines))
    return gaps[len(gaps) * 3 // 4] if gaps else 1.0


def is_headed(line: Line) -> bool:
    return not any(is_datum(phrase.text) for phrase in line.phrases)
