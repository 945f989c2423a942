"""PDFium's characters, in runs that touch."""

import ctypes
import math
from collections import defaultdict
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from dqmill.pdf.layout.direction import RIGHT_TO_LEFT

# PDFium marks a hyphen that ends a line with the code 2.
_SPELLING = {2: "-", 0xAD: "-", 0xFFFE: "-", 0: "\ufffd"} | {
    0xFB00 + i: letters for i, letters in enumerate(["ff", "fi", "fl", "ffi", "ffl"])
}

_SAME_LINE_EM = 0.5
_DOUBLE_PRINT_SHIFT_SHARE = 0.3
_TOUCHING_EM = 0.06
_WIDEST_SPACE_EM = 0.5
_SMALLEST_SIZE_RATIO = 0.4
_SMALLEST_TYPE_PT = 1.5
_SIZE_TO_HEIGHT_RATIO = 1.3
_MOST_SLANT_QUARTERS = 0.1
_VISIBLE_SHARE = 0.4
_REPRINT_REACH_EM = 0.15
_REPRINT_REACH_SHARE = 0.4
_REPRINT_BAND_PT = 4


def _unchecked(function: Any, result: Any) -> Any:
    """Without the argument checks of pypdfium2's prototypes, for calls made for each character."""
    return ctypes.CFUNCTYPE(result)(ctypes.cast(function, ctypes.c_void_p).value or 0)


_code_at = _unchecked(raw.FPDFText_GetUnicode, ctypes.c_uint)
_object_at = _unchecked(raw.FPDFText_GetTextObject, ctypes.c_void_p)
_box_at = _unchecked(raw.FPDFText_GetLooseCharBox, ctypes.c_int)
_origin_at = _unchecked(raw.FPDFText_GetCharOrigin, ctypes.c_int)
_is_generated = _unchecked(raw.FPDFText_IsGenerated, ctypes.c_int)


class Style(NamedTuple):
    turn: int | None
    size: float
    bold: bool
    hidden: bool
    clipped: bool = False
    """Whether it lies outside the area that it may be painted in, as a cell's overflow does."""
    source: int = 0
    """The address of the text object."""


class Run(NamedTuple):
    """Characters that touch, placed along their own direction of writing."""

    text: str
    start: float
    end: float
    baseline: float
    style: Style
    seam: bool = False
    """Whether it was set apart from the run before, where a typed space would have joined them."""
    after_space: bool = False
    overprinted: bool = False


def turned(
    turn: int, left: float, bottom: float, right: float, top: float
) -> tuple[float, float, float, float]:
    if turn == 0:
        return left, -top, right, -bottom
    if turn == 1:
        return bottom, left, top, right
    if turn == 2:
        return -right, bottom, -left, top
    return -top, -right, -bottom, -left


def read_runs(text_page: pdfium.PdfTextPage) -> list[Run]:
    handle, rect = text_page.raw, raw.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    to_rect, to_x, to_y = map(ctypes.byref, (rect, x, y))
    styles: dict[int, Style] = {}
    runs: list[Run] = []
    letters, start, end, baseline = "", 0.0, 0.0, 0.0
    style, owner, last_start, last_top = Style(None, 0, False, False), None, 0.0, 0.0
    space = typed = seam = after_space = False
    # Some programs place every word by itself. Then a seam says nothing.
    types_spaces = joins_words = False
    for index in range(text_page.count_chars()):
        code = _code_at(handle, index)
        letter = _SPELLING.get(code) or chr(min(code, 0x10FFFF))
        if letter.isspace():
            space = True
            typed = typed or not _is_generated(handle, index)
            continue
        source = _object_at(handle, index)
        new = styles.get(source) or styles.setdefault(source, _style(handle, index, source))
        if new.turn is None:
            continue
        _box_at(handle, index, to_rect)
        if new.turn:
            x0, top, x1, _ = turned(new.turn, rect.left, rect.bottom, rect.right, rect.top)
        else:
            x0, top, x1 = rect.left, -rect.top, rect.right
        level = abs(top - last_top) < _SAME_LINE_EM * new.size
        shift = abs(x0 - last_start)
        # Bold by printing twice. The letters of a ligature also share one box, exactly.
        if (
            level
            and shift < _DOUBLE_PRINT_SHIFT_SHARE * (x1 - x0)
            and letters[-1:] == letter
            and (shift or source != owner)
        ):
            continue
        if (
            source == owner
            and level
            and not space
            and last_start <= x0 < end + _TOUCHING_EM * new.size
        ):
            # A run holds its letters from the left, also those of an Arabic ligature.
            if not shift and RIGHT_TO_LEFT.match(letter):
                letters = letters[:-1] + letter + letters[-1:]
            else:
                letters += letter
        else:
            if letters:
                runs.append(Run(letters, start, end, baseline, style, seam, after_space))
            if level and 0 < x0 - end < _WIDEST_SPACE_EM * new.size:
                types_spaces = types_spaces or typed
                joins_words = joins_words or source == owner
            seam = not typed and (source != owner or types_spaces)
            letters, start, style, owner, after_space = letter, x0, new, source, typed
            _origin_at(handle, index, to_x, to_y)
            baseline = turned(new.turn, x.value, y.value, x.value, y.value)[1]
        end, last_start, last_top, space, typed = x1, x0, top, False, False
    if letters:
        runs.append(Run(letters, start, end, baseline, style, seam, after_space))
    if not (types_spaces or joins_words):
        runs = [run._replace(seam=False) for run in runs]
    return _printed_once(runs)


def _style(handle: Any, index: int, source: int) -> Style:
    matrix, rect, name = raw.FS_MATRIX(), raw.FS_RECTF(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(handle, index, matrix)
    raw.FPDFText_GetLooseCharBox(handle, index, rect)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    font_size = raw.FPDFText_GetFontSize(handle, index)
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2) + 2 * (font_size < 0)
    turn = round(quarters) % 4
    size = abs(font_size) * math.hypot(matrix.c, matrix.d)
    height = rect.right - rect.left if turn % 2 else rect.top - rect.bottom
    if size < _SMALLEST_SIZE_RATIO * height or size < _SMALLEST_TYPE_PT:
        # A Type 3 font has a scale of its own.
        size = max(_SIZE_TO_HEIGHT_RATIO * height, 1.0)
    item = raw.FPDFText_GetTextObject(handle, index)
    mode = raw.FPDFTextObj_GetTextRenderMode(item)
    font = name.value.lower()
    return Style(
        # Slanting text is a watermark or a chart's label.
        turn if abs(quarters - round(quarters)) < _MOST_SLANT_QUARTERS else None,
        size,
        b"bold" in font or b"black" in font or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        _is_clipped(item),
        source,
    )


def _is_clipped(item: Any) -> bool:
    clip = raw.FPDFPageObj_GetClipPath(item)
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        # Only a rectangle is worth measuring.
        if (count := raw.FPDFClipPath_CountPathSegments(clip, path)) not in (4, 5):
            continue
        x, y, *edges = (ctypes.c_float() for _ in range(6))
        raw.FPDFPageObj_GetBounds(item, *edges)
        left, bottom, right, top = (edge.value for edge in edges)
        xs, ys = [], []
        for number in range(count):
            segment = raw.FPDFClipPath_GetPathSegment(clip, path, number)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            xs.append(x.value)
            ys.append(y.value)
        margin = _VISIBLE_SHARE * min(right - left, top - bottom)
        across = min(right, max(xs)) - max(left, min(xs))
        if min(across, min(top, max(ys)) - max(bottom, min(ys))) < margin:
            return True
    return False


def _printed_once(runs: list[Run]) -> list[Run]:
    seen: dict[str, dict[int, list[Run]]] = defaultdict(dict)
    kept = []
    for run in runs:
        alike = seen[run.text]
        reach = min(
            _REPRINT_REACH_EM * run.style.size, _REPRINT_REACH_SHARE * (run.end - run.start)
        )
        row = int(run.baseline // _REPRINT_BAND_PT)
        if not alike or not any(
            abs(other.start - run.start) <= reach and abs(other.baseline - run.baseline) <= reach
            for near in (row - 1, row, row + 1)
            for other in alike.get(near, ())
        ):
            alike.setdefault(row, []).append(run)
            kept.append(run)
    return kept
