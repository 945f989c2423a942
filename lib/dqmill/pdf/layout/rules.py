"""Ruling lines: joining their pieces, and finding the frames that they form."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import NamedTuple

from dqmill.pdf.shapes import Box, Rule, Sheet

_SAME_LINE = 1.6
_REACH = 3.0
_SHORTEST = 5.0
_MOST_FENCES = 30

# A rule this near a box's edge is its border.
BORDER_PT = 3
NARROWEST_COLUMN_PT = 8
_FULL_WIDTH_SHARE = 0.85
_SHORTEST_FENCE_PT = 100
_SAME_ENDS_PT = 8


def merged(pieces: list[Rule]) -> list[Rule]:
    """Whole rules, sorted, from dashes, double strokes and the borders of single cells."""
    levels: list[list[Rule]] = []
    for piece in sorted(pieces):
        if levels and piece.at - levels[-1][0].at <= _SAME_LINE:
            levels[-1].append(piece)
        else:
            levels.append([piece])
    rules: list[Rule] = []
    for level in levels:
        at = max(level, key=lambda piece: piece.end - piece.start).at
        whole: list[Rule] = []
        for _, start, end in sorted(level, key=lambda piece: piece.start):
            if whole and start <= whole[-1].end + _REACH:
                whole[-1] = Rule(at, whole[-1].start, max(end, whole[-1].end))
            else:
                whole.append(Rule(at, start, end))
        rules += [rule for rule in whole if rule.end - rule.start >= _SHORTEST]
    return rules


def between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    return rules[bisect_left(rules, (low,)) : bisect_right(rules, (high, float("inf")))]


def parted(rules: list[Rule], low: float, high: float, along: float) -> bool:
    """Whether a rule lies between two positions, at this point along its length."""
    near = between(rules, low, high)
    return bool(near) and any(rule.start <= along <= rule.end for rule in near)


def enclosing(
    rules: list[Rule], at: float, along: float, low: float, high: float
) -> tuple[float, float]:
    """The nearest rule on each side of a point, or else the given limits."""
    split = bisect_left(rules, (at,))
    for index in range(split - 1, -1, -1):
        if rules[index].start <= along <= rules[index].end:
            low = rules[index].at
            break
    for index in range(split, len(rules)):
        if rules[index].start <= along <= rules[index].end:
            high = rules[index].at
            break
    return low, high


def full_width(across: list[Rule], box: Box, share: float = _FULL_WIDTH_SHARE) -> list[float]:
    """The heights at which rules, whole or in pieces, cover most of a box's width."""
    covered: dict[float, float] = defaultdict(float)
    for rule in between(across, box.top, box.bottom):
        covered[rule.at] += max(0, min(rule.end, box.right) - max(rule.start, box.left))
    return [at for at, length in covered.items() if length >= share * (box.right - box.left)]


def fences(across: list[Rule]) -> list[Box]:
    """The areas between long rules that start and end alike, widest first."""
    groups: list[list[Rule]] = []
    for rule in sorted(
        (r for r in across if r.end - r.start > _SHORTEST_FENCE_PT), key=lambda r: r.start - r.end
    ):
        alike = (
            g
            for g in groups
            if abs(g[0].start - rule.start) + abs(g[0].end - rule.end) < _SAME_ENDS_PT
        )
        if group := next(alike, None):
            group.append(rule)
        elif len(groups) < _MOST_FENCES:
            groups.append([rule])
    return [Box(g[0].start, min(g).at, g[0].end, max(g).at) for g in groups if len(g) > 1]


class Frame(NamedTuple):
    box: Box
    across: list[Rule]
    down: list[Rule]


def frames(sheet: Sheet) -> list[Frame]:
    """Each set of touching rules that divides its area into columns."""
    leader = {rule: rule for rule in sheet.across}

    def find(rule: Rule) -> Rule:
        while leader[rule] != rule:
            leader[rule] = leader[leader[rule]]
            rule = leader[rule]
        return rule

    held = []
    for upright in sheet.down:
        near = between(sheet.across, upright.start - _REACH, upright.end + _REACH)
        touched = [rule for rule in near if rule.start - _REACH <= upright.at <= rule.end + _REACH]
        if touched:
            first = find(touched[0])
            for rule in touched[1:]:
                leader[find(rule)] = first
            held.append((upright, first))
    groups: dict[Rule, tuple[list[Rule], list[Rule]]] = defaultdict(lambda: ([], []))
    for rule in sheet.across:
        groups[find(rule)][0].append(rule)
    for upright, rule in held:
        groups[find(rule)][1].append(upright)
    found = []
    for across, down in groups.values():
        xs = [x for rule in across for x in rule[1:]]
        ys = [y for rule in down for y in rule[1:]] + [across[0].at, across[-1].at]
        if between(down, min(xs) + NARROWEST_COLUMN_PT, max(xs) - NARROWEST_COLUMN_PT):
            found.append(Frame(Box(min(xs), min(ys), max(xs), max(ys)), across, down))
    return found
