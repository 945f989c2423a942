"""The words of a text page, placed as they are seen."""

import re
from bisect import bisect
from collections import Counter
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from dqmill.pdf.runs import Run, turned
from dqmill.pdf.shapes import GUESS, Box, Text

if TYPE_CHECKING:
    from PIL.Image import Image


# As shares of the type size.
_KERNING, _SPACE, _GUTTER = 0.25, 0.6, 0.8
_SAME_LINE, _OVERLAPPING_LINES = 0.1, 0.6
_LETTER = re.compile("[0-9A-Za-z]|[^\\W_]{2}")

_SEAM_EM = 0.02
_SMALLER_TYPE_RATIO = 0.8
_LARGER_TYPE_RATIO = 1.25
_NARROWEST_SPACE_EM = 0.12
_ASCENT_EM = 0.8
_DESCENT_EM = 0.2
_LONGEST_SIDEWAYS_HEADING = 15
_WATERMARK_SIZE_RATIO = 3
_MOST_OVERLAP_EM = 0.3
_SIDEWAYS_GAP_EM = 0.7
_SIDEWAYS_LINE_EM = 0.5
_MARK_GAP_EM = 0.35
_LEAST_MARK_RISE_EM = 0.1
_MOST_MARK_RISE_EM = 0.6
_MARK_SIZE_RATIO = 0.9
_LONGEST_MARK = 4
_MARK_REACH_EM = 0.3


def untangled(runs: list[Run], upright: int) -> list[Run]:
    """Text that runs on under the next cell is squeezed into its own, so that they do not mix.

    That text, and any other that is overprinted, is marked.
    """
    strokes = _strokes(runs, upright)
    worded = [stroke for stroke in strokes if _is_worded(stroke)]
    levels: list[list[list[Run]]] = []
    for stroke in sorted(worded, key=lambda stroke: stroke[0].baseline):
        first = stroke[0]
        reach = _OVERLAPPING_LINES * first.style.size
        if not levels or first.baseline - levels[-1][0][0].baseline > reach:
            levels.append([])
        levels[-1].append(stroke)
    for level in levels:
        for left, right in pairwise(sorted(level, key=lambda stroke: stroke[0].start)):
            if left[-1].end > right[0].start + _KERNING * right[0].style.size:
                _part(left, right)
    return [run for stroke in strokes for run in stroke]


def _strokes(runs: list[Run], upright: int) -> list[list[Run]]:
    """Runs that were written one after another."""
    strokes: list[list[Run]] = []
    for run in runs:
        last, size = strokes[-1][-1] if strokes else None, run.style.size
        if (
            last
            and last.style.turn == run.style.turn == upright
            and abs(run.baseline - last.baseline) < _SAME_LINE * size
            and -_KERNING < (run.start - last.end) / size < (_SEAM_EM if run.seam else _SPACE)
        ):
            strokes[-1].append(run)
        else:
            strokes.append([run])
    return strokes


def _is_worded(stroke: list[Run]) -> bool:
    """Accents, leaders and blanks to fill in are printed over on purpose."""
    return not stroke[-1].text.endswith(("..", "__")) and any(
        _LETTER.search(run.text) for run in stroke
    )


def _part(left: list[Run], right: list[Run]) -> None:
    first, other = left[0], right[0]
    size = other.style.size
    if (
        first.style.turn != other.style.turn
        or not _SMALLER_TYPE_RATIO < first.style.size / size < _LARGER_TYPE_RATIO
    ):
        return
    room = other.start - first.start - _GUTTER * size
    if room < size or abs(first.baseline - other.baseline) > _SAME_LINE * size:
        for stroke in (left, right):
            stroke[:] = [run._replace(overprinted=True) for run in stroke]
        return
    # One run, since squeezed spaces would be too narrow to count.
    text = first.text + "".join(
        " " * (run.start - last.end > _NARROWEST_SPACE_EM * size) + run.text
        for last, run in pairwise(left)
    )
    left[:] = [first._replace(text=text, end=first.start + room, overprinted=True)]


_MARGIN = 40
_TILTS = {1: 1, 3: -1}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class View:
    """Maps PDF space to the page as seen after `turn` quarter turns clockwise."""

    def __init__(self, page: pdfium.PdfPage, turn: int) -> None:
        self.turn, self._page = turn, page
        left, bottom, right, top = page.get_bbox()
        self._x, self._y, x, y = turned(turn, left, bottom, right, top)
        self.width, self.height = x - self._x, y - self._y

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        x0, y0, x1, y1 = turned(self.turn, left, bottom, right, top)
        return Box(x0 - self._x, y0 - self._y, x1 - self._x, y1 - self._y)

    def place(self, run: Run) -> Box:
        size, turn = run.style.size, run.style.turn or 0
        x0, y0, x1, y1 = (
            run.start,
            run.baseline - _ASCENT_EM * size,
            run.end,
            run.baseline + _DESCENT_EM * size,
        )
        left, top, right, bottom = turned(-turn % 4, x0, -y1, x1, -y0)
        return self.box(left, -bottom, right, -top)

    def picture(self, scale: float) -> "Image":
        """The page in grey, at `scale` pixels to a point."""
        rotation = (self.turn * 90 - self._page.get_rotation()) % 360
        return self._page.render(scale=scale, rotation=rotation, grayscale=True).to_pil()


def main_turn(runs: list[Run], default: int) -> int:
    """The quarter turns that make most of the page's words upright."""
    counts = Counter(run.style.turn or 0 for run in runs)
    counts[default] *= 2
    return counts.most_common(1)[0][0] if runs else default


def place_words(runs: list[Run], view: View) -> list[Text]:
    """Upright runs as they are. Sideways ones as phrases, at the height of their foot."""
    words: list[Text] = []
    for run in _with_marks_and_sideways_phrases(untangled(runs, view.turn), view.turn):
        size, turn, box = run.style.size, run.style.turn or 0, view.place(run)
        # Half of a UTF-16 pair, or a control code, cannot be written as text.
        text = run.text if run.text.isprintable() else _repaired(run.text)
        word = Text(box.left, box.bottom - size, box.right, box.bottom, text, run.style.bold)
        word.seam, word.after_space = run.seam, run.after_space
        word.tilt = _TILTS.get((turn - view.turn) % 4, 0)
        word.confidence = 0.0 if "\ufffd" in text else GUESS if run.overprinted else 1.0
        # A stamp that runs up the margin is no part of a row.
        is_stamp = turn != view.turn and len(text) > _LONGEST_SIDEWAYS_HEADING
        margin = _MARGIN if is_stamp else 0
        if margin <= word.x <= view.width - margin and 0 <= word.y <= view.height:
            words.append(word)
    return _without_watermarks(words)


def _without_watermarks(words: list[Text]) -> list[Text]:
    """Words so large that they stand level with several lines of the rest."""
    if not words:
        return words
    limit = _WATERMARK_SIZE_RATIO * median(word.size for word in words)
    if all(word.size < limit for word in words):
        return words
    levels = sorted({round(word.y) for word in words if word.size < limit})
    return [
        w for w in words if w.size < limit or bisect(levels, w.bottom) - bisect(levels, w.top) < 2
    ]


def _repaired(text: str) -> str:
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join("\ufffd" if letter < " " else letter for letter in whole)


def _with_marks_and_sideways_phrases(runs: list[Run], upright: int) -> list[Run]:
    """Raised and lowered marks join the line of their neighbour."""
    joined: list[Run] = []
    for run in _marks_after_their_words(runs):
        last = joined[-1] if joined else None
        if last and last.style.turn == run.style.turn:
            size = max(last.style.size, run.style.size)
            gap, rise = (run.start - last.end) / size, (last.baseline - run.baseline) / size
            if (
                run.style.turn != upright
                and -_MOST_OVERLAP_EM < gap < _SIDEWAYS_GAP_EM
                and abs(rise) < _SIDEWAYS_LINE_EM
            ):
                text = last.text + " " * (gap > _NARROWEST_SPACE_EM) + run.text
                joined[-1] = last._replace(text=text, end=run.end)
                continue
            if (
                -_MOST_OVERLAP_EM < gap < _MARK_GAP_EM
                and _LEAST_MARK_RISE_EM < abs(rise) < _MOST_MARK_RISE_EM
            ):
                if run.style.size < _MARK_SIZE_RATIO * size:
                    run = _levelled(run, last, last.text[-1], rise > 0)
                elif last.style.size < _MARK_SIZE_RATIO * size:
                    joined[-1] = _levelled(last, run, run.text[0], rise < 0)
        joined.append(run)
    return joined


def _marks_after_their_words(runs: list[Run]) -> list[Run]:
    """Some programs write a line's subscripts and footnote marks after all the rest of it."""
    if not runs:
        return runs
    small = _MARK_SIZE_RATIO * median(run.style.size for run in runs)
    marks = [run for run in runs if run.style.size < small and len(run.text) <= _LONGEST_MARK]
    if not marks:
        return runs
    by_end = sorted((run for run in runs if run.style.size >= small), key=lambda run: run.end)
    ends = [run.end for run in by_end]
    following: dict[int, Run] = {}
    for mark in marks:
        reach = _MARK_REACH_EM * mark.style.size
        for word in by_end[bisect(ends, mark.start - reach) : bisect(ends, mark.start + reach)]:
            rise = abs(word.baseline - mark.baseline) / word.style.size
            if _LEAST_MARK_RISE_EM < rise < _MOST_MARK_RISE_EM:
                following.setdefault(id(word), mark)
                break
    moved = set(map(id, following.values()))
    return [
        each
        for run in runs
        if id(run) not in moved
        for each in (run, following.get(id(run)))
        if each
    ]


def _levelled(mark: Run, base: Run, beside: str, raised: bool) -> Run:
    """A footnote's number stays raised beside a digit, so that 12 with note 3 is not 123."""
    text = mark.text.translate(_SUPERSCRIPTS) if raised and beside.isdigit() else mark.text
    return mark._replace(text=text, baseline=base.baseline, style=base.style, seam=False)
