"""Finding tables by their rules."""

from itertools import groupby

from dqmill.pdf.layout.columns import columns_under
from dqmill.pdf.layout.lines import Line, lines_of
from dqmill.pdf.layout.rules import between, full_width
from dqmill.pdf.layout.wording import CAPTION, FOOTNOTE, is_number
from dqmill.pdf.shapes import Box, Rule, Text


def framed_region(
    words: list[Text], box: Box, across: list[Rule], down: list[Rule]
) -> tuple[list[Line], Box]:
    """The lines of a frame, without its title and notes, and with rows that lie just outside."""
    lines = lines_of(filter(box.holds, words), down)
    inner = between(down, box.left + 8, box.right - 8)
    rules = full_width(across, box)
    bands = [list(band) for _, band in groupby(lines, lambda line: sum(y < line.y for y in rules))]
    whole = len(bands)
    while bands and _is_remark(bands[0], inner):
        bottom = bands.pop(0)[-1].y
        box = box._replace(top=next((y for y in rules if y > bottom), bottom))
    while bands and _is_remark(bands[-1], inner):
        top = bands.pop()[0].y
        box = box._replace(bottom=max((y for y in rules if y < top), default=top))
    lines = [line for band in bands for line in band]
    if not lines or len(bands) < whole:
        return lines, box
    walls = [box.left, *sorted({rule.at for rule in inner}), box.right]
    beside = [w for w in words if box.left <= w.x <= box.right and not box.holds(w)]
    for line in lines_of((word for word in beside if word.y > box.bottom), []):
        if line.top - box.bottom > 1.2 * line.size or not _keeps_to(line, walls):
            break
        lines.append(line)
        box = box._replace(bottom=line.bottom + 1)
    if any(is_number(phrase.text) for phrase in lines[0].phrases):
        for line in reversed(lines_of((word for word in beside if word.y < box.top), [])):
            if box.top - line.bottom > line.size or not _keeps_to(line, walls):
                break
            lines.insert(0, line)
            box = box._replace(top=line.top - 1)
    return lines, box


def _is_remark(band: list[Line], inner: list[Rule]) -> bool:
    """A title or a note in a cell as wide as the table."""
    if any(rule.start <= line.y <= rule.end for line in band for rule in inner):
        return False
    text = " ".join(line.text for line in band)
    if CAPTION.match(text) or FOOTNOTE.match(text):
        return True
    sparse = sum(len(line.phrases) for line in band) <= 2 * len(band)
    figures = any(is_number(phrase.text) for line in band for phrase in line.phrases[1:])
    return sparse and not figures and (len(band) > 1 or text.count(" ") > 11)


def _keeps_to(line: Line, walls: list[float]) -> bool:
    under = [columns_under(phrase, walls) for phrase in line.phrases]
    filled = len(set(under))
    return all(first == last for first, last in under) and filled >= max(2, 0.6 * (len(walls) - 1))
