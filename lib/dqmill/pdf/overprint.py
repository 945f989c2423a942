"""Text that is printed over other text, as where a spreadsheet's cell is too small for it."""

import re
from itertools import pairwise

from dqmill.pdf.runs import Run

# As shares of the type size.
_KERNING, _SPACE, _GUTTER = 0.25, 0.6, 0.8
_SAME_LINE, _OVERLAPPING_LINES = 0.1, 0.6
_LETTER = re.compile("[0-9A-Za-z]|[^\\W_]{2}")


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
            and -_KERNING < (run.start - last.end) / size < (0.02 if run.seam else _SPACE)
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
    if first.style.turn != other.style.turn or not 0.8 < first.style.size / size < 1.25:
        return
    room = other.start - first.start - _GUTTER * size
    if room < size or abs(first.baseline - other.baseline) > _SAME_LINE * size:
        for stroke in (left, right):
            stroke[:] = [run._replace(overprinted=True) for run in stroke]
        return
    # One run, since squeezed spaces would be too narrow to count.
    text = first.text + "".join(
        " " * (run.start - last.end > 0.12 * size) + run.text for last, run in pairwise(left)
    )
    left[:] = [first._replace(text=text, end=first.start + room, overprinted=True)]
