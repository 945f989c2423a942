"""Lines that are typed and not drawn: dot leaders, and rules of dashes and bars."""

import re
from dataclasses import replace
from itertools import pairwise

from dqmill.pdf.layout.lines import levels_of
from dqmill.pdf.layout.rules import merged
from dqmill.pdf.shapes import Rule, Sheet, Text

_LEADERS = re.compile(r"(?: ?[.…·_]){4,} ?|…{2,}|(?<=\w)…\.*$")
_TYPED_RULE = re.compile(r"[-=_+─━═]{6,}")

_BAR_REACH_EM = 0.7
_LONGEST_ELLIPSIS = 3
_ROW_BELOW_EM = 3.5
_HEADING_ABOVE_EM = 1.5
_SPACE_EM = 0.13
_NARROWEST_LETTER_EM = 0.5


def without_typed_lines(sheet: Sheet) -> Sheet:
    """Drops the leaders, and turns the dashes and bars into rules."""
    kept, across, down = [], list(sheet.across), list(sheet.down)
    levels = levels_of(sheet.words)
    for number, level in enumerate(levels):
        only_dashes = all(not word.text.strip("-=_+|") for word in level)
        ruled = only_dashes and any(len(word.text) > 2 for word in level)
        if ruled and len(level) > 2 and number:
            edges = _gaps_in_underline(levels, number)
            across += [Rule(level[0].y, level[0].left, level[-1].right)] * bool(edges)
            down += edges
        for word in _without_spaced_leaders(level):
            if ruled or _TYPED_RULE.fullmatch(word.text):
                across.append(Rule(word.y, word.left, word.right))
            elif word.text in ("|", "│"):
                down.append(
                    Rule(
                        word.x,
                        word.top - _BAR_REACH_EM * word.size,
                        word.bottom + _BAR_REACH_EM * word.size,
                    )
                )
            else:
                kept += _around_leaders(word) if len(word.text) > _LONGEST_ELLIPSIS else [word]
    return sheet._replace(words=kept, across=merged(across), down=merged(down))


def _gaps_in_underline(levels: list[list[Text]], number: int) -> list[Rule]:
    """A printout underlines each heading, and so shows columns that one space keeps apart."""
    dashes = levels[number]
    xs = [(left.right + right.left) / 2 for left, right in pairwise(dashes)]

    def reach(step: int) -> int:
        end = number
        while 0 <= end + step < len(levels):
            level = levels[end + step]
            near = (
                abs(level[0].y - levels[end][0].y)
                < (_ROW_BELOW_EM if step > 0 else _HEADING_ABOVE_EM) * dashes[0].size
            )
            crossing = any(word.left < x < word.right for word in level for x in xs)
            if not near or crossing or level[0].right < dashes[0].left:
                break
            end += step
        return end

    first, last = reach(-1), reach(1)
    if first == number or last < number + 2:
        return []
    top, bottom = levels[first][0].top, levels[last][0].bottom
    return [Rule(x, top, bottom) for x in xs]


def _without_spaced_leaders(level: list[Text]) -> list[Text]:
    """Dots that trail a label. Two dots on their own in a column are a missing value, and stay."""
    kept: list[Text] = []
    dots: list[Text] = []
    for word in [*level, None]:
        is_dot = word is not None and not word.text.strip(".…·")
        if word and is_dot and (not dots or word.left - dots[-1].right < word.size):
            dots.append(word)
            continue
        if dots:
            spaced = len(dots) > 1 and dots[1].left - dots[0].right > _SPACE_EM * dots[0].size
            trailing = spaced and kept and dots[0].left - kept[-1].right < dots[0].size
            if trailing and kept[-1].text.endswith(".") and len(kept[-1].text) > 1:
                kept[-1] = replace(kept[-1], text=kept[-1].text[:-1])
            elif not trailing and sum(len(dot.text) for dot in dots) <= _LONGEST_ELLIPSIS:
                kept += dots
        dots = [word] if word and is_dot else []
        if word and not is_dot:
            kept.append(word)
    return kept


def _around_leaders(word: Text) -> list[Text]:
    found = _LEADERS.search(word.text)
    if not found:
        return [word]
    before, after = word.text[: found.start()], word.text[found.end() :]
    letter = max(_NARROWEST_LETTER_EM * word.size, (word.right - word.left) / len(word.text))
    pieces = [
        replace(word, right=min(word.right, word.left + letter * len(before)), text=before),
        replace(word, left=max(word.left, word.right - letter * len(after)), text=after),
    ]
    return [piece for piece in pieces if piece.text]
