"""The words of a text page, from PDFium's characters."""

import ctypes
import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from dqmill.pdf.shapes import Box, Text

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# PDFium marks a hyphen that ends a line with the code 2.
_SPELLING = {2: "-", 0xAD: "-", 0xFFFE: "-", 0: "\ufffd"} | {
    0xFB00 + i: letters for i, letters in enumerate(["ff", "fi", "fl", "ffi", "ffl"])
}
# Called for every character, so without the argument checks of pypdfium2's prototypes.
_code_at = ctypes.CFUNCTYPE(ctypes.c_uint)(
    ctypes.cast(raw.FPDFText_GetUnicode, ctypes.c_void_p).value or 0
)
_object_at = ctypes.CFUNCTYPE(ctypes.c_void_p)(
    ctypes.cast(raw.FPDFText_GetTextObject, ctypes.c_void_p).value or 0
)


class Style(NamedTuple):
    turn: int | None
    size: float
    bold: bool
    hidden: bool


class Run(NamedTuple):
    """Characters that touch, placed along their own direction of writing."""

    text: str
    start: float
    end: float
    baseline: float
    style: Style


class View:
    """Maps PDF space to the page as seen after `turn` quarter turns clockwise."""

    def __init__(self, page: pdfium.PdfPage, turn: int) -> None:
        self.turn = turn
        left, bottom, right, top = page.get_bbox()
        self._x, self._y, x, y = _turned(turn, left, bottom, right, top)
        self.width, self.height = x - self._x, y - self._y

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        x0, y0, x1, y1 = _turned(self.turn, left, bottom, right, top)
        return Box(x0 - self._x, y0 - self._y, x1 - self._x, y1 - self._y)


def _turned(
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
    styles: dict[int, Style] = {}
    runs: list[Run] = []
    letters, start, end, baseline = "", 0.0, 0.0, 0.0
    style, owner, last_start, last_top = Style(None, 0, False, False), None, 0.0, 0.0
    space = False
    for index in range(text_page.count_chars()):
        code = _code_at(handle, index)
        letter = _SPELLING.get(code) or chr(min(code, 0x10FFFF))
        if letter.isspace():
            space = True
            continue
        source = _object_at(handle, index)
        if source not in styles:
            styles[source] = _style(handle, index)
        new = styles[source]
        if new.turn is None:
            continue
        raw.FPDFText_GetLooseCharBox(handle, index, rect)
        x0, top, x1, _ = _turned(new.turn, rect.left, rect.bottom, rect.right, rect.top)
        level = abs(top - last_top) < 0.5 * new.size
        shift = abs(x0 - last_start)
        # Bold by printing twice. The letters of a ligature also share one box, exactly.
        if (
            level
            and shift < 0.3 * (x1 - x0)
            and letters[-1:] == letter
            and (shift or source != owner)
        ):
            continue
        if source == owner and level and not space and last_start <= x0 < end + 0.06 * new.size:
            letters += letter
        else:
            if letters:
                runs.append(Run(letters, start, end, baseline, style))
            letters, start, style, owner = letter, x0, new, source
            baseline = _baseline(handle, index, new.turn)
        end, last_start, last_top, space = x1, x0, top, False
    if letters:
        runs.append(Run(letters, start, end, baseline, style))
    return _printed_once(runs)


def _baseline(handle: Any, index: int, turn: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(handle, index, x, y)
    return _turned(turn, x.value, y.value, x.value, y.value)[1]


def _style(handle: Any, index: int) -> Style:
    matrix, rect, name = raw.FS_MATRIX(), raw.FS_RECTF(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(handle, index, matrix)
    raw.FPDFText_GetLooseCharBox(handle, index, rect)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    font_size = raw.FPDFText_GetFontSize(handle, index)
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2) + 2 * (font_size < 0)
    turn = round(quarters) % 4
    size = abs(font_size) * math.hypot(matrix.c, matrix.d)
    height = rect.right - rect.left if turn % 2 else rect.top - rect.bottom
    if size < 0.4 * height or size < 1.5:
        # A Type 3 font has a scale of its own.
        size = max(1.3 * height, 1.0)
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(handle, index))
    font = name.value.lower()
    return Style(
        # Slanting text is a watermark or a chart's label.
        turn if abs(quarters - round(quarters)) < 0.1 else None,
        size,
        b"bold" in font or b"black" in font or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
    )


def _printed_once(runs: list[Run]) -> list[Run]:
    seen: dict[tuple[str, int], list[Run]] = defaultdict(list)
    kept = []
    for run in runs:
        reach = min(0.15 * run.style.size, 0.4 * (run.end - run.start))
        row = int(run.baseline // 4)
        if not any(
            abs(other.start - run.start) <= reach and abs(other.baseline - run.baseline) <= reach
            for near in (row - 1, row, row + 1)
            for other in seen.get((run.text, near), ())
        ):
            seen[run.text, row].append(run)
            kept.append(run)
    return kept


def main_turn(runs: list[Run], default: int) -> int:
    """The quarter turns that make most of the page's words upright."""
    counts = Counter(run.style.turn or 0 for run in runs)
    counts[default] *= 2
    return counts.most_common(1)[0][0] if runs else default


def place_words(runs: list[Run], view: View) -> list[Text]:
    """Upright runs as they are. Sideways ones as phrases, at the height of their foot."""
    words: list[Text] = []
    for run in _with_marks_and_sideways_phrases(runs, view.turn):
        size, turn = run.style.size, run.style.turn or 0
        x0, y0, x1, y1 = run.start, run.baseline - 0.8 * size, run.end, run.baseline + 0.2 * size
        left, top, right, bottom = _turned(-turn % 4, x0, -y1, x1, -y0)
        box = view.box(left, -bottom, right, -top)
        # Half of a UTF-16 pair, or a control code, cannot be written as text.
        text = run.text if run.text.isprintable() else _repaired(run.text)
        word = Text(box.left, box.bottom - size, box.right, box.bottom, text, run.style.bold)
        if "\ufffd" in text:
            word.confidence = 0.0
        if 0 <= word.x <= view.width and 0 <= word.y <= view.height:
            words.append(word)
    return words


def _repaired(text: str) -> str:
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join("\ufffd" if letter < " " else letter for letter in whole)


def _with_marks_and_sideways_phrases(runs: list[Run], upright: int) -> list[Run]:
    """Raised and lowered marks join the line of their neighbour."""
    joined: list[Run] = []
    for run in runs:
        last = joined[-1] if joined else None
        if last and last.style.turn == run.style.turn:
            size = max(last.style.size, run.style.size)
            gap, rise = (run.start - last.end) / size, (last.baseline - run.baseline) / size
            if run.style.turn != upright and -0.3 < gap < 0.7 and abs(rise) < 0.5:
                text = last.text + " " * (gap > 0.12) + run.text
                joined[-1] = last._replace(text=text, end=run.end)
                continue
            if -0.3 < gap < 0.35 and 0.1 < abs(rise) < 0.6:
                if run.style.size < 0.9 * size:
                    run = _levelled(run, last, last.text[-1], rise > 0)
                elif last.style.size < 0.9 * size:
                    joined[-1] = _levelled(last, run, run.text[0], rise < 0)
        joined.append(run)
    return joined


def _levelled(mark: Run, base: Run, beside: str, raised: bool) -> Run:
    """A footnote's number stays raised beside a digit, so that 12 with note 3 is not 123."""
    text = mark.text.translate(_SUPERSCRIPTS) if raised and beside.isdigit() else mark.text
    return mark._replace(text=text, baseline=base.baseline, style=base.style)
