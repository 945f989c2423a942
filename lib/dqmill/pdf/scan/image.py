"""A scanned page as level, black ink on white: its rules, and where its phrases are."""

from typing import NamedTuple

import cv2
import numpy as np
from dqmill.pdf.shapes import Rule

Image = np.ndarray
_MOST_TILT = 0.18

TALLEST_DASH_LETTERS = 0.5
_PAPER_WINDOW_PX = 25
_DARKEST_PAPER = 90
_PALEST_INK = 200
_SHORTEST_LETTER_PX = 9
_TALLEST_LETTER_PX = 120
_WIDEST_LETTER_RATIO = 6
_LEAST_LETTER_AREA_PX = 40
_DIGIT_PERCENTILE = 65
_FEWEST_LETTERS = 5
_LETTER_GAP_LETTERS = 0.3
_SIDEWAYS_MARKS_RATIO = 0.8
_MOST_SHEAR = 0.03
_MARGIN_PX = 5
_PIXELS_SAMPLED = 60_000
_SLOPE_BIN_PX = 3
_ROUGH_SLOPE_STEP = 0.003
_FINE_SLOPE_STEP = 0.0003
_SHORTEST_RULE_ACROSS_LETTERS = 3.5
_SHORTEST_RULE_DOWN_LETTERS = 2.2
_SHORTEST_THIN_RULE_LETTERS = 7
_THICKEST_RULE_LETTERS = 0.6
_DUST_SQUARE_LETTERS = 0.008
_TALLEST_MARK_LETTERS = 8
_CRACK_LETTERS = 0.15
_SHORTEST_STACK_LETTERS = 2.0
_WIDEST_STACK_LETTERS = 1.7
_NARROWEST_STACK_LETTERS = 0.6
_SIDEWAYS_WORD_GAP_LETTERS = 0.8
_WORD_GAP_LETTERS = 0.85
_SHORTEST_DASH_LETTERS = 0.28
_DASH_SHAPE_RATIO = 1.25
_LEAST_DASH_SQUARE_LETTERS = 0.03
_SHORTEST_LINE_LETTERS = 0.7
_INK_BETWEEN_LINES_SHARE = 0.2


def whitened(grey: Image) -> Image:
    """Evens out grey paper, shadows and shaded rows."""
    paper = cv2.morphologyEx(
        grey, cv2.MORPH_CLOSE, np.ones((_PAPER_WINDOW_PX, _PAPER_WINDOW_PX), np.uint8)
    )
    return cv2.divide(grey, np.maximum(paper, _DARKEST_PAPER), scale=255)


def ink_of(grey: Image) -> Image:
    threshold, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
    return (grey <= min(threshold, _PALEST_INK)).astype(np.uint8)


def blots(ink: Image) -> Image:
    """The left, top, width, height and area of each connected mark."""
    return cv2.connectedComponentsWithStats(ink, connectivity=8)[2][1:]


def letter_height(ink: Image) -> float:
    """About the height of a digit. 0 where there is no text."""
    _, _, width, height, area = blots(ink).T
    heights = height[
        (height > _SHORTEST_LETTER_PX)
        & (height < _TALLEST_LETTER_PX)
        & (width < _WIDEST_LETTER_RATIO * height)
        & (area > _LEAST_LETTER_AREA_PX)
    ]
    return (
        float(np.percentile(heights, _DIGIT_PERCENTILE)) if len(heights) >= _FEWEST_LETTERS else 0.0
    )


def lies_sideways(ink: Image, letter: float) -> bool:
    """Letters run together into words along their lines, and so make fewer marks that way."""
    reach = max(2, round(_LETTER_GAP_LETTERS * letter))
    along, down = (
        len(blots(cv2.dilate(ink, np.ones(shape, np.uint8)))) for shape in ((1, reach), (reach, 1))
    )
    return down < _SIDEWAYS_MARKS_RATIO * along


def straightened(grey: Image) -> Image:
    """Levels the lines, and then rights the columns, which a feeder may have sheared."""
    height, width = grey.shape
    ys, xs = _sample(grey)
    angle = np.degrees(np.arctan(_slope(ys, xs, _MOST_TILT)))
    turn = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1), [0, 0, 1]])
    xs, ys, _ = turn @ [xs, ys, np.ones_like(xs)]
    lean = _slope(xs, ys, _MOST_SHEAR)
    both = np.array([[1, -lean, lean * height / 2], [0, 1, 0]]) @ turn
    # Move whatever ink would fall off the page back onto it.
    xs = xs - lean * (ys - height / 2)
    left, top = min(0, xs.min() - _MARGIN_PX), min(0, ys.min() - _MARGIN_PX)
    both[:, 2] -= left, top
    size = (
        int(max(width, xs.max() + _MARGIN_PX) - left),
        int(max(height, ys.max() + _MARGIN_PX) - top),
    )
    return cv2.warpAffine(grey, both, size, flags=cv2.INTER_LINEAR, borderValue=(255,))


def _sample(grey: Image) -> tuple[Image, Image]:
    ys, xs = np.nonzero(ink_of(grey))
    step = 1 + len(ys) // _PIXELS_SAMPLED
    return ys[::step].astype(float), xs[::step].astype(float)


def _slope(across: Image, along: Image, limit: float) -> float:
    """The slope at which the ink gathers into the sharpest lines."""

    def sharpness(slope: float) -> float:
        level = across - slope * along
        return float(
            np.square(np.bincount(((level - level.min()) / _SLOPE_BIN_PX).astype(int))).sum()
        )

    rough = max(np.arange(-limit, limit + 0.001, _ROUGH_SLOPE_STEP), key=sharpness)
    return float(max(rough + np.arange(-10, 11) * _FINE_SLOPE_STEP, key=sharpness))


def find_rules(ink: Image, letter: float) -> tuple[list[Rule], list[Rule], Image]:
    """The rules across and down, in pixels, and a mask of them."""
    across, flat = _level_rules(ink, letter, _SHORTEST_RULE_ACROSS_LETTERS)
    down, upright = _level_rules(np.ascontiguousarray(ink.T), letter, _SHORTEST_RULE_DOWN_LETTERS)
    return across, down, flat | upright.T


def _level_rules(ink: Image, letter: float, shortest: float) -> tuple[list[Rule], Image]:
    length = np.ones((1, int(shortest * letter) | 1), np.uint8)
    core: Image = cv2.morphologyEx(ink, cv2.MORPH_OPEN, length)
    # A thin rule wavers by a pixel, so it is long only once it has been thickened.
    thick = cv2.dilate(ink, np.ones((3, 1), np.uint8))
    core |= (
        cv2.morphologyEx(
            thick,
            cv2.MORPH_OPEN,
            np.ones((1, int(_SHORTEST_THIN_RULE_LETTERS * letter) | 1), np.uint8),
        )
        & ink
    )
    bridged = cv2.morphologyEx(core, cv2.MORPH_CLOSE, np.ones((3, int(letter) | 1), np.uint8))
    _, _, stats, centres = cv2.connectedComponentsWithStats(bridged, connectivity=8)
    rules = [
        Rule(float(y), float(left), float(left + width))
        for (left, _, width, _, area), (_, y) in zip(stats[1:], centres[1:], strict=True)
        if area < _THICKEST_RULE_LETTERS * letter * width
    ]
    return rules, cv2.dilate(bridged, np.ones((3, 3), np.uint8))


class Patch(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def of(self, image: Image, margin: int = 0) -> Image:
        return image[
            max(0, self.top - margin) : self.top + self.height + margin,
            max(0, self.left - margin) : self.left + self.width + margin,
        ]


def without_specks(ink: Image, letter: float) -> Image:
    """Drops dust, and marks far too large to be letters."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink, connectivity=8)
    keep = (stats[:, 4] > _DUST_SQUARE_LETTERS * letter**2) & (
        stats[:, 3] < _TALLEST_MARK_LETTERS * letter
    )
    keep[0] = False
    return keep.astype(np.uint8)[np.asarray(labels, np.int32)]


def sideways_patches(ink: Image, letter: float) -> list[Patch]:
    """Narrow, tall stacks of letters, which may be headings written up the page."""
    words = blots(_closed(ink, _LETTER_GAP_LETTERS * letter, _CRACK_LETTERS * letter))
    seeds = words[
        (words[:, 3] > _SHORTEST_STACK_LETTERS * letter)
        & (words[:, 2] < _WIDEST_STACK_LETTERS * letter)
        & (words[:, 2] > _NARROWEST_STACK_LETTERS * letter)
    ]
    if not len(seeds):
        return []
    return [
        Patch(left, top, width, height)
        for left, top, width, height, _ in blots(
            _closed(ink, _SIDEWAYS_WORD_GAP_LETTERS * letter, _CRACK_LETTERS * letter)
        ).tolist()
        if width < 2 * letter
        and any(left <= x < left + width and top <= y < top + height for x, y in seeds[:, :2])
    ]


def level_patches(ink: Image, walls: Image, letter: float) -> list[Patch]:
    """Runs of letters on one line, with no wide gap or rule between them."""
    joined = _closed(_closed(ink, _CRACK_LETTERS * letter, 1), 1, _WORD_GAP_LETTERS * letter) & (
        ink | (1 - walls)
    )
    patches = []
    for left, top, width, height, area in blots(joined).tolist():
        dash = (
            max(_SHORTEST_DASH_LETTERS * letter, _DASH_SHAPE_RATIO * height) < width < 2 * letter
            and area > _LEAST_DASH_SQUARE_LETTERS * letter**2
        )
        if height > TALLEST_DASH_LETTERS * letter or dash:
            patches += _lines_of(Patch(left, top, width, height), ink, walls, letter)
    return patches


def _lines_of(patch: Patch, ink: Image, walls: Image, letter: float) -> list[Patch]:
    """Parts lines that touch, where the ink between them is thinnest."""
    if patch.height < 2 * letter:
        return [patch]
    inside, edge = patch.of(ink), int(_SHORTEST_LINE_LETTERS * letter)
    profile = inside.sum(axis=1)
    cut = edge + int(profile[edge:-edge].argmin())
    if profile[cut] > _INK_BETWEEN_LINES_SHARE * min(profile[:cut].max(), profile[cut:].max()):
        return [patch]
    return [
        Patch(patch.left + part.left, patch.top + start + part.top, part.width, part.height)
        for start, end in ((0, cut), (cut + 1, patch.height))
        for part in level_patches(inside[start:end], patch.of(walls)[start:end], letter)
        if part.height > TALLEST_DASH_LETTERS * letter
    ]


def _closed(ink: Image, height: float, width: float) -> Image:
    kernel = np.ones((int(height) | 1, int(width) | 1), np.uint8)
    return cv2.morphologyEx(np.ascontiguousarray(ink), cv2.MORPH_CLOSE, kernel)
