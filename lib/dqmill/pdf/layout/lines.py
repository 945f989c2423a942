"""Words into lines, and lines into phrases."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from dqmill.pdf.layout.rules import parted
from dqmill.pdf.layout.wording import BULLET, is_number
from dqmill.pdf.shapes import Rule, Text, bounds

# Gaps, as shares of the type size.
_SPACE = 0.13
_BETWEEN_NUMBERS = 0.45
_GUTTER = 0.8
_LEADERS = re.compile(r"(?: ?[.…·_]){4,} ?|…{2,}")
_TYPED_RULE = re.compile(r"[-=_+─━═]{6,}")
_CURRENCIES = ("$", "£", "€")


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
        if middle and text.y - middle.y < 0.38 * min(text.size, middle.size):
            levels[-1].append(text)
        else:
            levels.append([text])
    return [sorted(level, key=lambda text: text.left) for level in levels]


def lines_of(words: Iterable[Text], down: list[Rule]) -> list[Line]:
    return [Line(_phrases(level, down)) for level in levels_of(words)]


def _phrases(words: list[Text], down: list[Rule]) -> list[Text]:
    groups = [[words[0]]]
    for last, word in pairwise(words):
        gap = (word.left - last.right) / max(last.size, word.size)
        if down and parted(down, max(last.x, last.right - 2), min(word.x, word.left + 2), word.y):
            apart = True
        elif gap < _BETWEEN_NUMBERS or (
            last.text in _CURRENCIES and len(groups[-1]) == 1 and is_number(word.text)
        ):
            apart = False
        elif BULLET.fullmatch(last.text) and not BULLET.fullmatch(word.text):
            apart = gap > 3
        else:
            alone = len(groups[-1]) == 1 and is_number(last.text)
            apart = gap > _GUTTER or (alone and (is_number(word.text) or word.text in _CURRENCIES))
        if apart:
            groups.append([word])
        else:
            groups[-1].append(word)
    return [phrase_of(group) for group in groups]


def phrase_of(words: Sequence[Text]) -> Text:
    first = words[0]
    if len(words) == 1:
        return Text(
            first.left,
            first.top,
            first.right,
            first.bottom,
            first.text,
            first.bold,
            first.confidence,
            words,
        )
    text = first.text + "".join(
        " " * (abs(word.left - last.right + 0.2 * word.size) > (0.2 + _SPACE) * word.size)
        + word.text
        for last, word in pairwise(words)
    )
    main = max(words, key=lambda word: len(word.text))
    right, confidence = max(w.right for w in words), min(w.confidence for w in words)
    return Text(first.left, main.top, right, main.bottom, text, main.bold, confidence, words)


def without_typed_lines(words: list[Text]) -> tuple[list[Text], list[Rule], list[Rule]]:
    """Drop dot leaders, and turn lines typed with dashes and bars into rules across and down."""
    kept, across, down = [], [], []
    for level in levels_of(words):
        only_dashes = all(not word.text.strip("-=_+|") for word in level)
        ruled = only_dashes and any(len(word.text) > 2 for word in level)
        leaders = _spaced_leaders(level)
        for word in level:
            if ruled or _TYPED_RULE.fullmatch(word.text):
                across.append(Rule(word.y, word.left, word.right))
            elif word.text in ("|", "│"):
                down.append(Rule(word.x, word.top - 0.7 * word.size, word.bottom + 0.7 * word.size))
            elif word not in leaders:
                kept += _around_leaders(word) if len(word.text) > 3 else [word]
    return kept, across, down


def _spaced_leaders(level: list[Text]) -> set[Text]:
    runs: list[list[Text]] = [[]]
    for word in level:
        if word.text.strip(".…·"):
            if runs[-1]:
                runs.append([])
        elif runs[-1] and word.left - runs[-1][-1].right > word.size:
            runs.append([word])
        else:
            runs[-1].append(word)
    return {word for run in runs if sum(len(word.text) for word in run) > 3 for word in run}


def _around_leaders(word: Text) -> list[Text]:
    found = _LEADERS.search(word.text)
    if not found:
        return [word]
    before, after = word.text[: found.start()], word.text[found.end() :]
    letter = max(0.5 * word.size, (word.right - word.left) / len(word.text))
    pieces = [
        (word.left, min(word.right, word.left + letter * len(before)), before),
        (max(word.left, word.right - letter * len(after)), word.right, after),
    ]
    return [
        Text(left, word.top, right, word.bottom, text, word.bold, word.confidence)
        for left, right, text in pieces
        if text
    ]
