"""What filled rectangles mean: the edges of shaded cells, or the bars of a chart."""

from collections import defaultdict
from collections.abc import Iterable

from dqmill.pdf.shapes import Box, Rule

_WIDEST_SEAM = 3.5


def bars(filled: list[Box]) -> list[Box]:
    """Rectangles of one thickness that stand on one line and have many lengths."""
    groups: dict[tuple[int, int, int], dict[int, Box]] = defaultdict(dict)
    for box in filled:
        width, height = round(box.right - box.left), round(box.bottom - box.top)
        groups[0, round(box.bottom), width][height] = box
        groups[1, round(box.left), height][width] = box
    return [
        box
        for (_, _, thickness), group in groups.items()
        if len(group) > 3 and thickness > _WIDEST_SEAM
        for box in group.values()
    ]


def shade_edges(shades: Iterable[list[Box]]) -> tuple[list[Rule], list[Rule]]:
    """Where shading ends is a rule across. It is a rule down only where other shading begins."""
    across, lefts, rights = [], [], []
    for boxes in shades:
        outermost = _outermost(boxes)
        tops = [Rule(box.top, box.left, box.right) for box in outermost]
        bottoms = [Rule(box.bottom, box.left, box.right) for box in outermost]
        across += _unmet(tops, bottoms, 0.3) + _unmet(bottoms, tops, 0.3)
        starts = [Rule(box.left, box.top, box.bottom) for box in outermost]
        ends = [Rule(box.right, box.top, box.bottom) for box in outermost]
        lefts += _unmet(starts, ends, 0.3)
        rights += _unmet(ends, starts, 0.3)
    return across, list(set(lefts) - set(_unmet(lefts, rights, _WIDEST_SEAM)))


def _outermost(boxes: list[Box]) -> list[Box]:
    """Word processors shade a cell, and then each line of text in it again."""
    kept: list[Box] = []
    reaching: list[Box] = []
    for box in sorted(boxes, key=lambda b: (round(b.top), (b.left - b.right) * (b.bottom - b.top))):
        reaching = [other for other in reaching[-200:] if other.bottom > box.top]
        if not any(
            other.left - 1 < box.left
            and box.right < other.right + 1
            and box.bottom < other.bottom + 1
            for other in reaching
        ):
            kept.append(box)
            reaching.append(box)
    return kept


def _unmet(edges: list[Rule], opposite: list[Rule], reach: float) -> list[Rule]:
    near: dict[int, list[Rule]] = defaultdict(list)
    for other in opposite:
        for step in (-1, 0, 1):
            near[int(other.at // reach) + step].append(other)
    return [
        edge
        for edge in edges
        if not any(
            abs(other.at - edge.at) <= reach
            and other.start <= (edge.start + edge.end) / 2 <= other.end
            for other in near[int(edge.at // reach)]
        )
    ]
