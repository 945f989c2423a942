"""Where the phrases of a scan are. Text detectors miss lone digits, which tables are full of."""

from typing import NamedTuple

import cv2
import numpy as np
from dqmill.pdf.scan.straighten import Image, blots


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
