"""Finding tables by their rules."""

from itertools import groupby

from dqmill.pdf.layout.columns import columns_under
from dqmill.pdf.layout.lines import Line, lines_of
from dqmill.pdf.layout.rules import NARROWEST_COLUMN_PT, Frame, between, full_width
from dqmill.pdf.layout.wording import CAPTION, FOOTNOTE, is_figure, is_number, is_value
from dqmill.pdf.shapes import Box, Rule, Text

_SAME_SIDES_PT = 4
_WIDEST_FRAME_GAP_PT = 35
_FIRST_LINE_REACH_PT = 40
_TOUCHING_PT = 6
_RULE_OVERLAP_PT = 5
_LAST_ROW_GAP_EM = 1.2
_HEADER_REACH_EM = 3.5
_HEADER_LINE_GAP_EM = 0.7
_WRAP_GAP_EM = 0.3
_LEVEL_PT = 1.5
_LABELLED_ROWS_SHARE = 0.7
_LONGEST_MARK = 3
_MOST_SPACES_IN_A_HEADING = 11
_FILLED_COLUMNS_SHARE = 0.6


def joined(frames: list[Frame], words: list[Text]) -> list[Frame]:
    """Mends frames that a section's heading has broken. The smallest come first."""
    whole: list[Frame] = []
    for frame in sorted(frames, key=lambda frame: frame.box.top):
        upper = next(
            (other for other in reversed(whole) if _goes_on(other.box, frame.box, words)), None
        )
        if upper:
            whole.remove(upper)
            box = upper.box._replace(bottom=frame.box.bottom)
            frame = Frame(box, upper.across + frame.across, sorted(upper.down + frame.down))
        whole.append(frame)
    return sorted(whole, key=lambda f: (f.box.right - f.box.left) * (f.box.bottom - f.box.top))


def _goes_on(upper: Box, lower: Box, words: list[Text]) -> bool:
    if (
        abs(upper.left - lower.left) + abs(upper.right - lower.right) > _SAME_SIDES_PT
        or not 0 <= lower.top - upper.bottom < _WIDEST_FRAME_GAP_PT
    ):
        return False
    gap = lines_of(filter(lower._replace(top=upper.bottom, bottom=lower.top).holds, words), [])
    first = lines_of(
        filter(lower._replace(bottom=lower.top + _FIRST_LINE_REACH_PT).holds, words), []
    )[:1]
    if any(CAPTION.match(line.text) for line in gap):
        return False
    touching = lower.top - upper.bottom < _TOUCHING_PT
    return touching or any(is_figure(p.text) for line in first for p in line.phrases)


def framed_region(
    words: list[Text], box: Box, across: list[Rule], down: list[Rule]
) -> tuple[list[Line], Box]:
    """The lines of a frame, without its title and notes, and with rows that lie just outside."""
    lines = lines_of(filter(box.holds, words), down)
    if labels := _labels_outside(words, box, lines):
        box = box._replace(left=min(label.left for label in labels) - 1)
        lines = lines_of(filter(box.holds, words), down)
    inner = between(down, box.left + NARROWEST_COLUMN_PT, box.right - NARROWEST_COLUMN_PT)
    rules = full_width(across, box)

    def band_of(line: Line) -> tuple[int, bool]:
        return sum(y < line.y for y in rules), any(r.start <= line.y <= r.end for r in inner)

    bands = [list(band) for _, band in groupby(lines, band_of)]
    whole = len(bands)
    while bands and _is_remark(bands[0], inner):
        last = bands.pop(0)[-1]
        below = bands[0][0].y if bands else box.bottom
        box = box._replace(top=next((y for y in rules if last.y < y < below), last.bottom))
    while bands and _is_remark(bands[-1], inner):
        first = bands.pop()[0]
        above_it = bands[-1][-1].y if bands else box.top
        box = box._replace(
            bottom=max((y for y in rules if above_it < y < first.y), default=first.top)
        )
    lines = [line for band in bands for line in band]
    if not lines:
        return lines, box
    if len(bands) < whole:
        # A title's box may be wider than the table.
        xs = [
            rule.at
            for rule in down
            if rule.start < box.bottom - _RULE_OVERLAP_PT and rule.end > box.top + _RULE_OVERLAP_PT
        ]
        xs += [x for line in lines for x in (line.left - 1, line.right + 1)]
        return lines, box._replace(left=min(xs), right=max(xs))
    walls = [box.left, *sorted({rule.at for rule in inner}), box.right]
    beside = [w for w in words if box.left <= w.x <= box.right and not box.holds(w)]
    for line in lines_of((word for word in beside if word.y > box.bottom), []):
        if line.top - box.bottom > _LAST_ROW_GAP_EM * line.size or not _keeps_to(line, walls):
            break
        lines.append(line)
        box = box._replace(bottom=line.bottom + 1)
    if any(is_number(phrase.text) for phrase in lines[0].phrases):
        for line in reversed(lines_of((word for word in beside if word.y < box.top), [])):
            if box.top - line.bottom > line.size or not _keeps_to(line, walls):
                break
            lines.insert(0, line)
            box = box._replace(top=line.top - 1)
    if any(is_figure(phrase.text) for phrase in lines[0].phrases):
        above = lines_of((word for word in beside if word.y < box.top), [])
        if header := _detached_header(above, box, walls):
            return header + lines, box._replace(top=header[0].top - 1)
    return lines, box


def _detached_header(above: list[Line], box: Box, walls: list[float]) -> list[Line]:
    """Headings that stand over a frame's columns, loose or in a box of their own."""
    header: list[Line] = []
    named: set[int] = set()
    top, reach = box.top, _HEADER_REACH_EM
    for line in reversed(above):
        under = [columns_under(phrase, walls) for phrase in line.phrases]
        if (
            top - line.bottom > reach * line.size
            or CAPTION.match(line.text)
            or any(is_figure(phrase.text) for phrase in line.phrases)
            or any(first < last for first, last in under)
            or (under == [(0, 0)] and top - line.bottom > _WRAP_GAP_EM * line.size)
        ):
            break
        header.insert(0, line)
        named.update(first for first, _ in under)
        top, reach = line.top, _HEADER_LINE_GAP_EM
    return header if len(named) >= max(2, _FILLED_COLUMNS_SHARE * (len(walls) - 1)) else []


def is_part_of_rows(lines: list[Line], box: Box, words: list[Text], found: list[Frame]) -> bool:
    """Whether its rows go on to the right of a frame, with figures that no frame holds."""
    beyond = [w for w in words if w.left > box.right and box.top < w.y < box.bottom]
    loose = [w for w in beyond if not any(frame.box.holds(w) for frame in found)]
    if not loose or not all(is_value(word.text) for word in loose):
        return False
    rows = [line.y for line in lines if is_figure(line.phrases[-1].text)]
    longer = sum(any(abs(word.y - y) < _LEVEL_PT for word in loose) for y in rows)
    return longer > max(1, _LABELLED_ROWS_SHARE * len(rows))


def _labels_outside(words: list[Text], box: Box, lines: list[Line]) -> list[Text]:
    """Where only the figures are ruled, the labels that stand level with their rows on the left."""
    rows = [line.y for line in lines if is_figure(line.phrases[0].text)]
    if len(rows) < max(2, len(lines) / 2):
        return []
    left = lines_of(filter(box._replace(left=0, right=box.left).holds, words), [])
    labels = [
        line.phrases[-1]
        for line in left
        if line.phrases[-1].text[0].isupper() and any(abs(line.y - y) < _LEVEL_PT for y in rows)
    ]
    return labels if len(labels) > _LABELLED_ROWS_SHARE * max(len(rows), len(left) - 2) else []


def _is_remark(band: list[Line], inner: list[Rule]) -> bool:
    """A title or a note in a cell as wide as the table."""
    if any(rule.start <= band[len(band) // 2].y <= rule.end for rule in inner):
        return False
    text = " ".join(line.text for line in band)
    if CAPTION.match(text) or FOOTNOTE.match(text):
        return True
    sparse = sum(len(p.text) > _LONGEST_MARK for line in band for p in line.phrases) <= 2 * len(
        band
    )
    figures = any(sum(is_number(phrase.text) for phrase in line.phrases) > 1 for line in band)
    return sparse and not figures and (len(band) > 1 or text.count(" ") > _MOST_SPACES_IN_A_HEADING)


def _keeps_to(line: Line, walls: list[float]) -> bool:
    under = [columns_under(phrase, walls) for phrase in line.phrases]
    filled = len(set(under))
    return all(first == last for first, last in under) and filled >= max(
        2, _FILLED_COLUMNS_SHARE * (len(walls) - 1)
    )
