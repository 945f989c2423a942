"""Text that was painted over and left in the file. What the page hides is not passed on."""

import ctypes
import math
from bisect import bisect
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from dqmill.pdf.drawing import Drawing
from dqmill.pdf.runs import Run
from dqmill.pdf.shapes import Box, Text
from dqmill.pdf.words import View

if TYPE_CHECKING:
    from PIL.Image import Image

_BLACKED_OUT = "█"
_DARK = 60
_MOST_PIXELS = 50_000_000
# Shades of grey that differ by less than this show no letters.
_FAINT = 8
_COVERING = (
    raw.FPDF_ANNOT_SQUARE,
    raw.FPDF_ANNOT_HIGHLIGHT,
    raw.FPDF_ANNOT_REDACT,
    raw.FPDF_ANNOT_FREETEXT,
)
_height = attrgetter("y")

_NARROWEST_REDACTION_PT = 4
# A picture with this share of the page is the page itself, and no patch on it.
_SCAN_SHARE = 0.5
# From a word's middle to the edge of the part whose shades are read.
_SAMPLE_WIDTH_SHARE = 0.35
_SAMPLE_HEIGHT_EM = 0.25


def without_redacted(
    words: list[Text], dark_boxes: list[Box], page: pdfium.PdfPage, view: View
) -> tuple[list[Text], int]:
    """The words, with a block for each that is blacked out, and the number of those."""
    boxes = [
        box for box in dark_boxes if box.right - box.left > _NARROWEST_REDACTION_PT
    ] + _annotations(page, view)
    ordered = sorted(words, key=_height) if boxes else []
    suspects = {word for box in boxes for word in _level_with(box, ordered) if box.holds(word)}
    if not suspects:
        return words, 0
    # A dark box may as well be the ground of white text, or lie under a lighter one.
    greys = _greys(view)
    hidden = {word for word in suspects if greys(word)[-1] < _DARK}
    return [replace(w, text=_BLACKED_OUT) if w in hidden else w for w in words], len(hidden)


def without_covered(
    runs: list[Run], drawing: Drawing, page: pdfium.PdfPage, view: View
) -> list[Run]:
    """Leaves out what a pale box hides, as when a figure is whited out and typed anew."""
    covers = drawing.covers + [(len(drawing.texts), box) for box in _annotations(page, view)]
    if not covers:
        return runs
    order = {ctypes.addressof(item.contents): n for n, item in enumerate(drawing.texts)}
    words = {Text(*view.place(run), run.text): run for run in runs if not run.style.hidden}
    painted = {word: order.get(run.style.source, -1) for word, run in words.items()}
    starts = {painted[word]: word.left for word in reversed(words)}
    columns = Counter(round(box.left) for _, box in covers)
    ordered = sorted(words, key=_height)
    suspects, replaced = set(), set()
    for earlier, box in covers:
        held = [word for word in _level_with(box, ordered) if box.holds(word)]
        on_top = [word for word in held if painted[word] >= earlier]
        for word in (word for word in held if painted[word] < earlier):
            # A long text runs on under the ground of the next cell, and is still wanted whole.
            if columns[round(box.left)] > 2 and starts[painted[word]] < box.left - 1:
                continue
            suspects.add(word)
            line = _level_with(word, on_top)
            if any(new.left + 1 < word.right and word.left + 1 < new.right for new in line):
                replaced.add(word)
    if not suspects:
        return runs
    # The box may be clipped, or the same text be printed again on top.
    greys = _greys(view)
    # A mark such as _ has no ink in its middle.
    shades = {w: greys(w) for w in suspects - replaced if any(map(str.isalnum, w.text))}
    blank = {word for word, each in shades.items() if _is_blank(each)}
    gone = {words[word] for word in replaced | blank}
    return [run for run in runs if run not in gone]


def without_pasted_over(
    runs: list[Run], drawing: Drawing, view: View
) -> tuple[list[Run], list[Box]]:
    """Leaves out what a picture hides, and gives the pictures in which a word is blacked out.

    A scan rightly lies over its own text, so there a word goes only if its place shows no ink.
    """
    has_layer = bool(drawing.pictures) and any(run.style.hidden for run in runs)
    pictures = [(earlier, box) for earlier, box in drawing.pictures if earlier or has_layer]
    if not pictures:
        return runs, []
    order = {ctypes.addressof(item.contents): n for n, item in enumerate(drawing.texts)}
    words = {
        Text(*view.place(run), run.text): run for run in runs if any(map(str.isalnum, run.text))
    }
    ordered = sorted(words, key=_height)
    under = {
        word: box
        for earlier, box in pictures
        for word in _level_with(box, ordered)
        if box.holds(word)
        and (words[word].style.hidden or order.get(words[word].style.source, earlier) < earlier)
    }
    if not under:
        return runs, []
    greys = _greys(view)
    shades = {word: greys(word) for word in under}
    dark = {word for word, each in shades.items() if each[-1] < _DARK}
    gone = {word for word, each in shades.items() if _is_blank(each)}
    if patched := [
        word
        for word, box in under.items()
        if not words[word].style.hidden
        and (box.right - box.left) * (box.bottom - box.top) < _SCAN_SHARE * view.width * view.height
    ]:
        texts = [drawing.texts[n] for n in {order[words[word].style.source] for word in patched}]
        gone |= _unseen(patched, texts, view) - dark
    hidden = {words[word] for word in gone}
    return [run for run in runs if run not in hidden], list({under[word] for word in dark})


def _unseen(words: list[Text], texts: list[Any], view: View) -> set[Text]:
    """Those without which the page looks the same. A stamp may be clear between its strokes."""
    shown = _middles(view)
    modes = [raw.FPDFTextObj_GetTextRenderMode(text) for text in texts]
    for text in texts:
        raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    bare = _middles(view)
    for text, mode in zip(texts, modes, strict=True):
        raw.FPDFTextObj_SetTextRenderMode(text, mode)
    return {word for word in words if shown(word).tobytes() == bare(word).tobytes()}


def _is_blank(shades: list[int]) -> bool:
    return max(_DARK, shades[-1] - _FAINT) <= shades[0]


def _level_with(box: Box | Text, words: list[Text]) -> list[Text]:
    """`words` are in order of height."""
    return words[bisect(words, box.top, key=_height) : bisect(words, box.bottom, key=_height)]


def _greys(view: View) -> Callable[[Text], list[int]]:
    """Gives the shades that the page shows in the middle of a word, darkest first."""
    middle = _middles(view)
    return lambda word: [shade for shade, count in enumerate(middle(word).histogram()) if count]


def _middles(view: View) -> Callable[[Text], "Image"]:
    scale = min(2, math.sqrt(_MOST_PIXELS / max(view.width * view.height, 1)))
    picture = view.picture(scale)

    def within(word: Text) -> "Image":
        across, down = (
            _SAMPLE_WIDTH_SHARE * (word.right - word.left) + 0.5,
            _SAMPLE_HEIGHT_EM * word.size + 0.5,
        )
        middle = word.x - across, word.y - down, word.x + across, word.y + down
        left, top, right, bottom = (round(edge * scale) for edge in middle)
        return picture.crop((left, top, right + 1, bottom + 1))

    return within


def _annotations(page: pdfium.PdfPage, view: View) -> list[Box]:
    boxes, rect = [], raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        mark = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(mark) in _COVERING and raw.FPDFAnnot_GetRect(mark, rect):
            boxes.append(view.box(rect.left, rect.bottom, rect.right, rect.top))
        raw.FPDFPage_CloseAnnot(mark)
    return boxes
