"""Words into lines, and lines into phrases."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import pairwise

from dqmill.pdf.layout.direction import in_reading_order
from dqmill.pdf.layout.rules import parted
from dqmill.pdf.layout.wording import BULLET, is_number
from dqmill.pdf.shapes import Rule, Text, bounds

# Gaps, as shares of the type size.
_SPACE = 0.13
_BETWEEN_NUMBERS = 0.45
_GUTTER = 0.68
_LEADS_IN = re.compile(rf"{BULLET.pattern}|\W|\(?\w{{1,3}}[.)]|.*:")

_SAME_LINE_EM = 0.38
_NEARBY_LINES = 6
_LONGEST_UNCUT_PHRASE = 12
_CROSSING_LEFT_PT = 0.5
_CROSSING_RIGHT_PT = 1.5
_ROWS_PER_CROSSING = 5
_ALIGNED_PT = 0.4
_WIDE_SPACE_RATIO = 1.25
_BULLET_REACH_EM = 3
_SAME_SPACE_EM = 0.025
_WIDEST_JUSTIFIED_EM = 4
_MOST_OVERLAP_EM = 0.55


class Line:
    def __init__(self, phrases: list[Text]) -> None:
        self.phrases = phrases
        self.left, self.top, self.right, self.bottom = bounds(phrases)
        self.y = sorted(phrase.y for phrase in phrases)[len(phrases) // 2]
        self.size = max(phrase.size for phrase in phrases)

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)

    @property
    def bold(self) -> bool:
        return all(phrase.bold for phrase in self.phrases)


def words_in(lines: Iterable[Line]) -> list[Text]:
    return [word for line in lines for phrase in line.phrases for word in phrase.words]


def levels_of(texts: Iterable[Text]) -> list[list[Text]]:
    """Texts that share a line, from the top, each line from the left."""
    levels: list[list[Text]] = []
    for text in sorted(texts, key=lambda text: text.y):
        middle = levels[-1][len(levels[-1]) // 2] if levels else None
        if middle and text.y - middle.y < _SAME_LINE_EM * min(text.size, middle.size):
            levels[-1].append(text)
        else:
            levels.append([text])
    return [sorted(level, key=lambda text: text.left) for level in levels]


def lines_of(words: Iterable[Text], down: list[Rule]) -> list[Line]:
    rows = [_phrases(level, down) for level in levels_of(words)]
    rows = _cut_at_seams(rows)
    starts = [[phrase.left for phrase in row[1:]] for row in rows]
    lines = []
    for number, row in enumerate(rows):
        if any(len(phrase.words) > 2 for phrase in row):
            stops = sorted(
                x
                for near in starts[max(0, number - _NEARBY_LINES) : number + _NEARBY_LINES + 1]
                for x in near
            )
            row = [part for phrase in row for part in _cut_at_stops(phrase, stops)]
        lines.append(Line(row))
    return lines


def _cut_at_seams(rows: list[list[Text]]) -> list[list[Text]]:
    """Cells that touch, as a number set right does the text set left in the next column."""
    seams = [
        (number, phrase, last, word)
        for number, row in enumerate(rows)
        for phrase in row
        if len(phrase.words) > 1
        for last, word in pairwise(phrase.words)
        if word.seam
        and word.left - last.right < _BETWEEN_NUMBERS * word.size
        and word.text[0].isalnum()
        and not _LEADS_IN.fullmatch(last.text)
    ]
    if not seams:
        return rows
    spaced = {word for *_, last, word in seams if word.left - last.right > _SPACE * word.size}
    lefts = sorted(text.left for text in [*spaced, *(p for row in rows for p in row[1:])])
    rights = sorted(phrase.right for row in rows for phrase in row[1:])
    cuts = set()
    for number, phrase, last, word in seams:
        if word in spaced:
            lined_up = _count_near(lefts, word.left) > 2 or _count_near(rights, last.right) > 2
        else:
            # Kerning also leaves seams, within a word.
            lined_up = len(phrase.text) > _LONGEST_UNCUT_PHRASE and len(
                word.text
            ) > 1 < _count_near(lefts, word.left)
        first = max(0, min(number - _NEARBY_LINES, len(rows) - (2 * _NEARBY_LINES + 1)))
        if lined_up and _is_gutter(word.left, rows[first : first + (2 * _NEARBY_LINES + 1)]):
            cuts.add(word)
    return [[part for phrase in row for part in _cut_before(phrase, cuts)] for row in rows]


def _is_gutter(x: float, rows: list[list[Text]]) -> bool:
    """Whether these lines stand in columns, and their words keep off this edge."""
    rows = [row for row in rows if len(row) > 1]
    over = (p for row in rows for p in row if p.left < x < p.right)
    crossings = sum(
        word.left + _CROSSING_LEFT_PT < x < word.right - _CROSSING_RIGHT_PT
        for p in over
        for word in p.words
    )
    return len(rows) > 2 and crossings <= len(rows) // _ROWS_PER_CROSSING


def _count_near(edges: list[float], x: float) -> int:
    return bisect(edges, x + _ALIGNED_PT) - bisect(edges, x - _ALIGNED_PT)


def _cut_before(phrase: Text, cuts: set[Text]) -> list[Text]:
    words = phrase.words
    if cuts.isdisjoint(words):
        return [phrase]
    starts = [index for index, word in enumerate(words) if not index or word in cuts]
    return [phrase_of(words[a:b]) for a, b in pairwise([*starts, len(words)])]


def _cut_at_stops(phrase: Text, stops: list[float]) -> list[Text]:
    """A space that is wider than the rest is a gutter if cells start after it on nearby lines."""
    words = phrase.words
    gaps = [word.left - last.right for last, word in pairwise(words)]
    spaces = sorted(gap for gap in gaps if gap > _SPACE * phrase.size)
    if not stops or len(spaces) < 2:
        return [phrase]
    wide = _WIDE_SPACE_RATIO * spaces[(len(spaces) - 1) // 2]
    after_wide = (word for word, gap in zip(words[1:], gaps, strict=True) if gap > wide)
    return _cut_before(phrase, {word for word in after_wide if _count_near(stops, word.left) > 1})


def _phrases(words: list[Text], down: list[Rule]) -> list[Text]:
    groups = [[words[0]]]
    justified = _justified(words)
    for last, word in pairwise(words):
        gap = (word.left - last.right) / max(last.size, word.size)
        if last.fills_cell or word.fills_cell or (down and ruled_apart(last, word, down)):
            apart = True
        elif gap < _BETWEEN_NUMBERS or word in justified:
            apart = False
        elif BULLET.fullmatch(last.text) and not BULLET.fullmatch(word.text):
            apart = gap > _BULLET_REACH_EM
        else:
            alone = len(groups[-1]) == 1 and is_number(last.text)
            apart = gap > _GUTTER or (alone and _starts_number(last.text, word.text))
        if apart:
            groups.append([word])
        else:
            groups[-1].append(word)
    return [phrase_of(group) for group in groups]


def ruled_apart(last: Text, word: Text, down: list[Rule]) -> bool:
    return parted(down, max(last.x, last.right - 2), min(word.x, word.left + 2), word.y)


def _starts_number(number: str, following: str) -> bool:
    thousands = all(part.isdigit() for part in (number, following)) and len(number) <= 3 == len(
        following
    )
    return is_number(following) and following[0] != "(" and not thousands


def _justified(words: list[Text]) -> set[Text]:
    """Words that follow a stretched space: in a justified line, every space is the same."""
    if sum(word.text[0].islower() for word in words) < 2:
        return set()
    runs: list[list[Text]] = []
    width = 0.0
    for last, word in pairwise(words):
        gap = word.left - last.right
        if runs and abs(gap - width) < _SAME_SPACE_EM * word.size:
            runs[-1].append(word)
        else:
            runs.append([word])
            width = gap
        if not _BETWEEN_NUMBERS < gap / word.size < _WIDEST_JUSTIFIED_EM:
            runs[-1].clear()
    return {
        word
        for run in runs
        if len({word.text for word in run if word.text[0].islower()}) >= max(2, len(run) / 2)
        for word in run
    }


def phrase_of(words: Sequence[Text]) -> Text:
    first = words[0]
    if len(words) == 1:
        return Text(
            first.left,
            first.top,
            first.right,
            first.bottom,
            in_reading_order(first.text),
            first.bold,
            first.confidence,
            words,
        )
    text = first.text
    for last, word in pairwise(words):
        touching = -_MOST_OVERLAP_EM < (word.left - last.right) / word.size < _SPACE
        text += word.text if touching else f" {word.text}"
    main = max(words, key=lambda word: len(word.text))
    right, confidence = max(w.right for w in words), min(w.confidence for w in words)
    return Text(
        first.left,
        main.top,
        right,
        main.bottom,
        in_reading_order(text),
        main.bold,
        confidence,
        words,
    )
