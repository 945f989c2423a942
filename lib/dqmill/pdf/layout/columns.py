"""Where a table's columns are: from its rules, and from the white space between its phrases."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

from dqmill.pdf.layout.lines import Line, phrase_of
from dqmill.pdf.layout.rules import BORDER_PT, between
from dqmill.pdf.layout.wording import LIST_MARK, is_figure, is_number
from dqmill.pdf.shapes import Box, Rule, Text

Span = tuple[float, float]
_left = attrgetter("left")

_STRAY_STACK_SHARE = 0.2
_SPACE_EM = 0.13
_ALIGNED_PT = 0.6
_TYPEWRITER_SLACK_EM = 0.02
_WIDE_SPACE_EM = 0.4
_FEWEST_SPLIT_ROWS = 3
_SPLIT_ROWS_SHARE = 0.5
_OVERHANG_EM = 0.4


def stacks(rows: Sequence[Sequence[Text]]) -> list[Span]:
    """The left and right of each stack of phrases. The fullest rows are believed first."""
    lefts: list[float] = []
    rights: list[float] = []
    for row in sorted(rows, key=lambda row: (-len(row), -sum(is_number(p.text) for p in row))):
        if len(row) == 1 and len(lefts) > 1:
            break
        for phrase in row:
            first, last = bisect_right(rights, phrase.left), bisect_left(lefts, phrase.right)
            if first >= last:
                lefts.insert(first, phrase.left)
                rights.insert(first, phrase.right)
            elif first == last - 1:
                lefts[first] = min(lefts[first], phrase.left)
                rights[first] = max(rights[first], phrase.right)
    spans = list(zip(lefts, rights, strict=True))
    index = 0
    while index < len(spans) - 1:
        if _are_one(spans[index], spans[index + 1], rows):
            spans[index : index + 2] = [(spans[index][0], spans[index + 1][1])]
        else:
            index += 1
    return spans


def _are_one(first: Span, second: Span, rows: Sequence[Sequence[Text]]) -> bool:
    """Stacks are one column if more phrases bridge them than stand side by side in them."""
    bridges = both = on_left = on_right = 0
    for row in rows:
        left = right = False
        for phrase in row[_near(row, first[0], second[1])]:
            if phrase.right > first[0] and phrase.left < second[1]:
                reaches_left, reaches_right = phrase.left < first[1], phrase.right > second[0]
                if reaches_left and reaches_right:
                    bridges += len(row) > 1 and _cut(phrase, first[1], second[0]) is None
                else:
                    left, right = left or reaches_left, right or reaches_right
        both += left and right
        on_left, on_right = on_left + left, on_right + right
    return bridges > both or (
        not both and min(on_left, on_right) <= max(2, _STRAY_STACK_SHARE * len(rows))
    )


def _near(row: Sequence[Text], low: float, high: float) -> slice:
    """The phrases of a line that may reach between two positions."""
    return slice(max(0, bisect_left(row, low, key=_left) - 2), bisect_left(row, high, key=_left))


def _cut(phrase: Text, low: float, high: float) -> int | None:
    """The word at which a phrase is really two cells that nearly touch across a gutter."""
    for index, (last, word) in enumerate(pairwise(phrase.words), 1):
        gap = (word.left - last.right) / phrase.size
        if last.right <= high and word.left >= low and gap > _SPACE_EM:
            aligned = abs(word.left - high) < _ALIGNED_PT
            figures = is_figure(last.text) and is_figure(word.text)
            typewritten = all(
                abs((w.right - w.left) / len(w.text) / phrase.size - gap) < _TYPEWRITER_SLACK_EM
                for w in (last, word)
            )
            clear = last.right <= low + _ALIGNED_PT and word.left >= high - _ALIGNED_PT
            if aligned or figures or (gap > _WIDE_SPACE_EM and (clear or not typewritten)):
                return index
    return None


def column_edges(lines: list[Line], down: list[Rule], box: Box) -> list[float]:
    """The edges of the columns, the outer two included. Phrases that hide an edge are cut."""
    inner = sorted({rule.at for rule in between(down, box.left + BORDER_PT, box.right - BORDER_PT)})
    walls = [box.left, *inner, box.right]
    strips: list[list[list[Text]]] = [[] for _ in walls[1:]]
    for line in lines:
        row: dict[int, list[Text]] = {}
        for phrase in line.phrases:
            first, last = columns_under(phrase, walls)
            if first == last:
                row.setdefault(first, []).append(phrase)
        for strip, phrases in row.items():
            strips[strip].append(phrases)
    edges = []
    for wall, rows in zip(walls, strips, strict=False):
        if rows:
            edges.append(wall)
            spans = stacks(rows) if any(len(row) > 1 for row in rows) else []
            for (_, low), (high, _) in pairwise(spans):
                if not inner or _divides_ruled_column(rows, (low + high) / 2):
                    edges.append((low + high) / 2)
                    cut_lines(lines, low, high)
    return [box.left, *edges[1:], box.right]


def _divides_ruled_column(rows: list[list[Text]], x: float) -> bool:
    """Between rules, a gap is an edge if most rows have it, and no one heading covers it."""
    split = [row for row in rows if row[0].right <= x <= row[-1].left]
    if len(split) < max(_FEWEST_SPLIT_ROWS, _SPLIT_ROWS_SHARE * len(rows)) or all(
        LIST_MARK.fullmatch(row[0].text) and not is_number(row[-1].text) for row in split
    ):
        return False
    headed = any(not is_figure(row[-1].text) for row in split)
    bracketed = sum(row[-1].text[0] in "([%±" for row in split) > len(split) / 2
    return headed or not bracketed


def cut_lines(lines: list[Line], low: float, high: float) -> None:
    for line in lines:
        near = _near(line.phrases, low, high)
        for index, phrase in enumerate(line.phrases[near], near.start):
            if phrase.left < low and phrase.right > high and len(line.phrases) > 1:
                if at := _cut(phrase, low, high):
                    halves = phrase.words[:at], phrase.words[at:]
                    line.phrases[index : index + 1] = map(phrase_of, halves)
                break


def columns_under(phrase: Text, edges: Sequence[float]) -> tuple[int, int]:
    """The first and last column that a phrase reaches well into."""
    slack = min(_OVERHANG_EM * phrase.size, (phrase.right - phrase.left) / 2)
    last = len(edges) - 1
    return (
        bisect_right(edges, phrase.left + slack, 1, last) - 1,
        bisect_right(edges, phrase.right - slack, 1, last) - 1,
    )
