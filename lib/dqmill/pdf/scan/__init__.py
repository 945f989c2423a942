"""The words and rules of a scanned page. Needs the `ocr` extra."""

import re
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
import pypdfium2 as pdfium
from dqmill.pdf.layout.wording import is_number
from dqmill.pdf.scan.image import (
    TALLEST_DASH_LETTERS,
    Image,
    Patch,
    find_rules,
    ink_of,
    letter_height,
    level_patches,
    lies_sideways,
    sideways_patches,
    straightened,
    whitened,
    without_specks,
)
from dqmill.pdf.scan.recognise import Reading, recognise
from dqmill.pdf.shapes import Rule, Sheet, Text

_DPI = 300
_LONGEST_SIDE = 5100
_MOST_PATCHES = 8000
_REVIEW_SIDE = 1700
_LETTER_TO_TYPE = 1.4
_DIGIT_LIKE = re.compile(r"[\dOoIl|SB\[\],.]+|[adDQ]")

_LINE_HEIGHT_LETTERS = 1.6
_TOP_MARGIN_SHARE = 0.1
_SIDE_MARGIN_LETTERS = 0.35
_SHORTEST_SAMPLE_LETTERS = 3
_LONGEST_SAMPLE_LETTERS = 15
_SAMPLES = 6
_SURELY_UPRIGHT = 0.98
_SURELY_SIDEWAYS = 0.85
_LARGE_TYPE_SHARE = 0.8
_TALLEST_LINE_RATIO = 1.1
_SAME_LINE_LETTERS = 0.3
_LINES_STACKED = 15
_SURE_OF_ONE_LETTER = 0.97
_TEXT_AMONG_NUMBERS_CONFIDENCE = 0.5
_DASH_CONFIDENCE = 0.9
_SURE_BESIDE_A_RULE = 0.95
_ONE_CHARACTER_LETTERS = 1.1
_SURE_OF_ONE_CHARACTER = 0.9
_LEGIBLE = 0.6
_SHORTEST_GLYPH_LETTERS = 0.8
_TALLEST_GLYPH_LETTERS = 1.5
_NARROWEST_GLYPH_LETTERS = 0.4


class _Parts(NamedTuple):
    grey: Image
    text: Image
    """The page with nothing but its letters."""
    ink: Image
    walls: Image
    across: list[Rule]
    down: list[Rule]


def scan_page(page: pdfium.PdfPage) -> tuple[Sheet, PIL.Image.Image, float]:
    """What is on the straightened page, a picture of that, and the picture's pixels per point."""
    cv2.setNumThreads(1)
    scale = min(_DPI / 72, _LONGEST_SIDE / max(page.get_size()))
    grey = whitened(np.array(page.render(scale=scale, grayscale=True).to_pil()))
    sheet = Sheet([], [], [])
    if letter := letter_height(ink := ink_of(grey)):
        if lies_sideways(ink, letter):
            grey = np.ascontiguousarray(np.rot90(grey))
        grey = straightened(grey)
        letter = letter_height(ink_of(grey)) or letter
        parts = _take_apart(grey, letter)
        if _is_upside_down(parts, letter):
            parts = _take_apart(grey := np.ascontiguousarray(grey[::-1, ::-1]), letter)
        across, down = (
            [Rule(*(v / scale for v in rule)) for rule in rules]
            for rules in (parts.across, parts.down)
        )
        sheet = Sheet(_words(parts, letter, scale), across, down)
    shrink = min(1, _REVIEW_SIDE / max(grey.shape))
    picture = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return sheet, PIL.Image.fromarray(picture), scale * shrink


def _take_apart(grey: Image, letter: float) -> _Parts:
    ink = ink_of(grey)
    across, down, walls = find_rules(ink, letter)
    ink = without_specks(ink & (1 - walls), letter)
    near = cv2.dilate(ink, np.ones((5, 5), np.uint8)) & (1 - walls)
    return _Parts(grey, np.where(near, grey, 255).astype(np.uint8), ink, walls, across, down)


def _picture(patch: Patch, page: Image, letter: float) -> Image:
    """A patch with the white margins that the model was trained on."""
    inside = patch.of(page, 1)
    tall = max(
        2,
        round((_LINE_HEIGHT_LETTERS * letter - patch.height) / 2),
        round(_TOP_MARGIN_SHARE * patch.height),
    )
    wide = round(_SIDE_MARGIN_LETTERS * letter)
    return np.pad(inside, ((tall, tall), (wide, wide)), constant_values=255)


def _is_upside_down(parts: _Parts, letter: float) -> bool:
    patches = [
        p
        for p in level_patches(parts.ink, parts.walls, letter)
        if _SHORTEST_SAMPLE_LETTERS * letter < p.width < _LONGEST_SAMPLE_LETTERS * letter
    ]
    pictures = [_picture(p, parts.text, letter) for p in patches[:: 1 + len(patches) // _SAMPLES]]
    upright = [recognise(picture).mean for picture in pictures]
    if not pictures or np.mean(upright) > _SURELY_UPRIGHT:
        return False
    return sum(recognise(picture[::-1, ::-1].copy()).mean for picture in pictures) > sum(upright)


def _words(parts: _Parts, letter: float, scale: float) -> list[Text]:
    words = []

    def keep(patch: Patch, middle: float, height: float, reading: Reading) -> None:
        half = _LETTER_TO_TYPE * height / 2
        edges = patch.left, middle - half, patch.left + patch.width, middle + half
        left, top, right, bottom = (edge / scale for edge in edges)
        words.append(Text(left, top, right, bottom, reading.text, confidence=reading.confidence))

    for patch in sideways_patches(parts.ink, letter):
        turned = [np.rot90(patch.of(parts.text, 3), turn) for turn in (-1, 1)]
        margins = ((4, 4), (10, 10))
        reading = max(
            (recognise(np.pad(t, margins, constant_values=255)) for t in turned),
            key=lambda r: r.mean,
        )
        if reading.mean > _SURELY_SIDEWAYS and sum(map(str.isalpha, reading.text)) > 2:
            keep(patch, patch.top + patch.height - letter / 2, letter, reading)
            patch.of(parts.ink)[:] = 0
    patches = level_patches(parts.ink, parts.walls, letter)
    # A photograph breaks into more marks than any page has phrases.
    patches = patches if len(patches) <= _MOST_PATCHES else []
    patches = [patch for patch in patches if not _is_stray(patch, patches, letter)]
    readings = {patch: found for patch in patches if (found := _read(patch, parts, letter))}
    for patch, reading in readings.items():
        if reading.digits and _is_among_numbers(patch, readings):
            reading = _as_number(reading)
        height = (
            letter
            if patch.height < _LINE_HEIGHT_LETTERS * letter
            else _LARGE_TYPE_SHARE * patch.height
        )
        keep(
            patch, patch.top + min(patch.height, _TALLEST_LINE_RATIO * height) / 2, height, reading
        )
    return words


def _is_stray(patch: Patch, patches: list[Patch], letter: float) -> bool:
    """A speck looks like a dash, but seldom lies both in a line of text and in a column."""
    if patch.height > TALLEST_DASH_LETTERS * letter:
        return False
    x, y = patch.left + patch.width / 2, patch.top + patch.height / 2
    texts = [other for other in patches if other.height > TALLEST_DASH_LETTERS * letter]
    in_line = any(
        abs(other.top + other.height / 2 - y) < _SAME_LINE_LETTERS * letter for other in texts
    )
    return not (in_line and sum(0 <= x - other.left <= other.width for other in texts) > 1)


def _is_among_numbers(patch: Patch, readings: dict[Patch, Reading]) -> bool:
    """Whether what is stacked above it is mostly numbers, so that it is no heading."""
    above = [
        reading.text
        for other, reading in readings.items()
        if 0 < patch.top - other.top < _LINES_STACKED * patch.height
        and -patch.width < patch.left - other.left < other.width
    ]
    return len(above) > 1 and sum(map(is_number, above)) > len(above) / 2


def _as_number(reading: Reading) -> Reading:
    """Text among numbers is always doubtful. It is changed only if the model was unsure of it."""
    misread = _DIGIT_LIKE.fullmatch(reading.text) or (
        len(reading.text) == 1 and reading.mean < _SURE_OF_ONE_LETTER
    )
    text = reading.digits if misread else reading.text
    return reading._replace(
        text=text, confidence=min(reading.confidence, _TEXT_AMONG_NUMBERS_CONFIDENCE)
    )


def _read(patch: Patch, parts: _Parts, letter: float) -> Reading | None:
    if patch.height <= TALLEST_DASH_LETTERS * letter:
        return Reading("-", _DASH_CONFIDENCE, _DASH_CONFIDENCE)
    picture = _picture(patch, parts.text, letter)
    reading = recognise(picture)
    if reading.confidence < _SURE_BESIDE_A_RULE and patch.of(parts.walls, 2).any():
        # Removing a rule takes a slice off the letters that touch it.
        wider = Patch(max(0, patch.left - 2), patch.top, patch.width + 5, patch.height)
        whole = recognise(_picture(wider, parts.grey, letter))
        if len(whole.text) == len(reading.text) and whole.confidence > reading.confidence:
            reading = whole if is_number(whole.text) or len(whole.text) > 2 else reading
    if patch.width < _ONE_CHARACTER_LETTERS * letter and not (
        reading.text.isdigit() and reading.confidence > _SURE_OF_ONE_CHARACTER
    ):
        # Alone, 0 and O or 1 and l look the same. Three in a row read as a number if they are one.
        thrice = recognise(np.hstack([picture[:, 3:-3]] * 3))
        text = thrice.text.replace(" ", "")
        if (
            text.isdigit()
            and text == text[0] * 3
            and not (
                reading.text.isalpha()
                and reading.text not in "OoIl"
                and reading.mean > _SURE_OF_ONE_CHARACTER
            )
        ):
            return Reading(text[0], thrice.confidence, thrice.mean)
    if not reading.text or (reading.mean < _LEGIBLE and not is_number(reading.text)):
        letter_sized = (
            _SHORTEST_GLYPH_LETTERS * letter < patch.height < _TALLEST_GLYPH_LETTERS * letter
            and patch.width > _NARROWEST_GLYPH_LETTERS * letter
        )
        return reading._replace(text=reading.text or "\ufffd") if letter_sized else None
    return reading
