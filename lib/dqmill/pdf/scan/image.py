"""A scanned page as level, black ink on white: its rules, and where its phrases are."""

from typing import NamedTuple

import cv2
import numpy as np
from dqmill.pdf.shapes import Rule

Image = np.ndarray
_MOST_TILT = 0.18


def whitened(grey: Image) -> Image:
    """Evens out grey paper, shadows and shaded rows."""
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((25, 25), np.uint8))
    return cv2.divide(grey, np.maximum(paper, 90), scale=255)


def ink_of(grey: Image) -> Image:
    threshold, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
    return (grey <= min(threshold, 200)).astype(np.uint8)


def blots(ink: Image) -> Image:
    """The left, top, width, height and area of each connected mark."""
    return cv2.connectedComponentsWithStats(ink, connectivity=8)[2][1:]


def letter_height(ink: Image) -> float:
    """About the height of a digit. 0 where there is no text."""
    _, _, width, height, area = blots(ink).T
    heights = height[(height > 9) & (height < 120) & (width < 6 * height) & (area > 40)]
    return float(np.percentile(heights, 65)) if len(heights) >= 5 else 0.0


def lies_sideways(ink: Image, letter: float) -> bool:
    """Letters run together into words along their lines, and so make fewer marks that way."""
    reach = max(2, round(0.3 * letter))
    along, down = (
        len(blots(cv2.dilate(ink, np.ones(shape, np.uint8)))) for shape in ((1, reach), (reach, 1))
    )
    return down < 0.8 * along


def straightened(grey: Image) -> Image:
    """Levels the lines, and then rights the columns, which a feeder may have sheared."""
    height, width = grey.shape
    ys, xs = _sample(grey)
    angle = np.degrees(np.arctan(_slope(ys, xs, _MOST_TILT)))
    turn = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1), [0, 0, 1]])
    xs, ys, _ = turn @ [xs, ys, np.ones_like(xs)]
    lean = _slope(xs, ys, 0.03)
    both = np.array([[1, -lean, lean * height / 2], [0, 1, 0]]) @ turn
    # Move whatever ink would fall off the page back onto it.
    xs = xs - lean * (ys - height / 2)
    left, top = min(0, xs.min() - 5), min(0, ys.min() - 5)
    both[:, 2] -= left, top
    size = int(max(width, xs.max() + 5) - left), int(max(height, ys.max() + 5) - top)
    return cv2.warpAffine(grey, both, size, flags=cv2.INTER_LINEAR, borderValue=(255,))


def _sample(grey: Image) -> tuple[Image, Image]:
    ys, xs = np.nonzero(ink_of(grey))
    step = 1 + len(ys) // 60_000
    return ys[::step].astype(float), xs[::step].astype(float)


def _slope(across: Image, along: Image, limit: float) -> float:
    """The slope at which the ink gathers into the sharpest lines."""

    def sharpness(slope: float) -> float:
        level = across - slope * along
        return float(np.square(np.bincount(((level - level.min()) / 3).astype(int))).sum())

    rough = max(np.arange(-limit, limit + 0.001, 0.003), key=sharpness)
    return float(max(rough + np.arange(-10, 11) * 0.0003, key=sharpness))


def find_rules(ink: Image, letter: float) -> tuple[list[Rule], list[Rule], Image]:
    """The rules across and down, in pixels, and a mask of them."""
    across, flat = _level_rules(ink, letter, 3.5)
    down, upright = _level_rules(np.ascontiguousarray(ink.T), letter, 2.2)
    return across, down, flat | upright.T


def _level_rules(ink: Image, letter: float, shortest: float) -> tuple[list[Rule], Image]:
    length = np.ones((1, int(shortest * letter) | 1), np.uint8)
    core: Image = cv2.morphologyEx(ink, cv2.MORPH_OPEN, length)
    # A thin rule wavers by a pixel, so it is long only once it has been thickened.
    thick = cv2.dilate(ink, np.ones((3, 1), np.uint8))
    core |= (
        cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones((1, int(7 * letter) | 1), np.uint8)) & ink
    )
    bridged = cv2.morphologyEx(core, cv2.MORPH_CLOSE, np.ones((3, int(letter) | 1), np.uint8))
    _, _, stats, centres = cv2.connectedComponentsWithStats(bridged, connectivity=8)
    rules = [
        Rule(float(y), float(left), float(left + width))
        for (left, _, width, _, area), (_, y) in zip(stats[1:], centres[1:], strict=True)
        if area < 0.6 * letter * width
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
    keep = (stats[:, 4] > 0.008 * letter**2) & (stats[:, 3] < 8 * letter)
    keep[0] = False
    return keep.astype(np.uint8)[np.asarray(labels, np.int32)]


def sideways_patches(ink: Image, letter: float) -> list[Patch]:
    """Narrow, tall stacks of letters, which may be headings written up the page."""
    words = blots(_closed(ink, 0.3 * letter, 0.15 * letter))
    seeds = words[
        (words[:, 3] > 2.0 * letter) & (words[:, 2] < 1.7 * letter) & (words[:, 2] > 0.6 * letter)
    ]
    if not len(seeds):
        return []
    return [
        Patch(left, top, width, height)
        for left, top, width, height, _ in blots(_closed(ink, 0.8 * letter, 0.15 * letter)).tolist()
        if width < 2 * letter
        and any(left <= x < left + width and top <= y < top + height for x, y in seeds[:, :2])
    ]


def level_patches(ink: Image, walls: Image, letter: float) -> list[Patch]:
    """Runs of letters on one line, with no wide gap or rule between them."""
    joined = _closed(_closed(ink, 0.15 * letter, 1), 1, 0.85 * letter) & (ink | (1 - walls))
    patches = []
    for left, top, width, height, area in blots(joined).tolist():
        dash = max(0.28 * letter, 1.25 * height) < width < 2 * letter and area > 0.03 * letter**2
        if height > 0.5 * letter or dash:
            patches += _lines_of(Patch(left, top, width, height), ink, walls, letter)
    return patches


def _lines_of(patch: Patch, ink: Image, walls: Image, letter: float) -> list[Patch]:
    """Parts lines that touch, where the ink between them is thinnest."""
    if patch.height < 2 * letter:
        return [patch]
    inside, edge = patch.of(ink), int(0.7 * letter)
    profile = inside.sum(axis=1)
    cut = edge + int(profile[edge:-edge].argmin())
    if profile[cut] > 0.2 * min(profile[:cut].max(), profile[cut:].max()):
        return [patch]
    return [
        Patch(patch.left + part.left, patch.top + start + part.top, part.width, part.height)
        for start, end in ((0, cut), (cut + 1, patch.height))
        for part in level_patches(inside[start:end], patch.of(walls)[start:end], letter)
        if part.height > 0.5 * letter
    ]


def _closed(ink: Image, height: float, width: float) -> Image:
    kernel = np.ones((int(height) | 1, int(width) | 1), np.uint8)
    return cv2.morphologyEx(np.ascontiguousarray(ink), cv2.MORPH_CLOSE, kernel)
