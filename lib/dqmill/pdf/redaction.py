"""Text that someone blacked out and left in the file. What the page hides is not passed on."""

import math
from bisect import bisect
from dataclasses import replace
from operator import attrgetter

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from dqmill.pdf.shapes import Box, Text
from dqmill.pdf.words import View

_BLACKED_OUT = "█"
_DARK = 60
_MOST_PIXELS = 50_000_000
_COVERING = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_REDACT)
_height = attrgetter("y")


def without_redacted(
    words: list[Text], dark_boxes: list[Box], page: pdfium.PdfPage, view: View
) -> tuple[list[Text], int]:
    """The words, with a block for each that is blacked out, and the number of those."""
    boxes = [box for box in dark_boxes if box.right - box.left > 4] + _annotations(page, view)
    ordered = sorted(words, key=_height) if boxes else []
    suspects = {
        word
        for box in boxes
        for word in ordered[
            bisect(ordered, box.top, key=_height) : bisect(ordered, box.bottom, key=_height)
        ]
        if box.holds(word)
    }
    if not suspects:
        return words, 0
    # A dark box may as well be the ground of white text, or lie under a lighter one.
    scale = min(2, math.sqrt(_MOST_PIXELS / max(view.width * view.height, 1)))
    picture = view.picture(scale)
    hidden = set()
    for word in suspects:
        across, down = 0.35 * (word.right - word.left) + 0.5, 0.25 * word.size + 0.5
        middle = word.x - across, word.y - down, word.x + across, word.y + down
        left, top, right, bottom = (round(edge * scale) for edge in middle)
        if not any(picture.crop((left, top, right + 1, bottom + 1)).histogram()[_DARK:]):
            hidden.add(word)
    return [replace(w, text=_BLACKED_OUT) if w in hidden else w for w in words], len(hidden)


def _annotations(page: pdfium.PdfPage, view: View) -> list[Box]:
    boxes, rect = [], raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        mark = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(mark) in _COVERING and raw.FPDFAnnot_GetRect(mark, rect):
            boxes.append(view.box(rect.left, rect.bottom, rect.right, rect.top))
        raw.FPDFPage_CloseAnnot(mark)
    return boxes
