"""Telling tables from what only looks like them: columns of prose, lists and charts."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise

from dqmill.pdf.layout.lines import Line
from dqmill.pdf.layout.wording import LIST_MARK, continues, is_number, is_value
from dqmill.pdf.shapes import Grid, Sheet, Text, bounds


def prose_words(lines: list[Line]) -> set[Text]:
    """The words of running text that has other text beside it, as on a page of two columns."""
    blocks: list[list[Text]] = []
    growing: list[list[Text]] = []
    for line in lines:
        growing = [block for block in growing if line.top - block[-1].bottom < 1.6 * line.size]
        for phrase in line.phrases:
            if is_number(phrase.text):
                continue
            block = next((block for block in growing if _follows(block[-1], phrase)), None)
            if block is None:
                blocks.append(block := [])
                growing.append(block)
            block.append(phrase)
    found: set[Text] = set()
    paragraphs = list(filter(_is_prose, blocks))
    running = {phrase for block in paragraphs for phrase in block}
    labels = {
        p: line.phrases[0]
        for line in lines
        for p in line.phrases[1:]
        if line.phrases[0] not in running
        and len(line.phrases[0].words) < 6
        and not continues(line.phrases[0].text)
    }
    for block in paragraphs:
        if _is_column_of_cells(block, labels):
            continue
        box = bounds(block)
        level = [line for line in lines if box.top <= line.y <= box.bottom]
        beside = [line for line in level if line.left < box.left - 5 or line.right > box.right + 5]
        if len(beside) > 0.6 * len(block):
            found.update(w for line in level for p in line.phrases if box.holds(p) for w in p.words)
    return found


def _is_column_of_cells(block: list[Text], labels: dict[Text, Text]) -> bool:
    """Whether each paragraph starts exactly level with a label, and outruns it."""
    starts = [block[0], *(b for a, b in pairwise(block) if b.top - a.bottom > 0.4 * b.size)]
    level = all(start in labels and abs(labels[start].y - start.y) < 0.5 for start in starts)
    return (
        level
        and len(block) <= 10 * len(starts)
        and sum(phrase in labels for phrase in block) < 0.7 * len(block)
    )


def _follows(above: Text, below: Text) -> bool:
    return (
        abs(above.left - below.left) < 2 * below.size
        and abs(above.size - below.size) < 1
        and below.y > above.y + 1
    )


def _is_prose(block: list[Text]) -> bool:
    if len(block) < 3:
        return False
    widest = max(phrase.right - phrase.left for phrase in block)
    full = [p.right - p.left > 0.75 * widest and p.text.count(" ") >= 2 for p in block]
    running = sum(
        was_full and below.text[0].islower() and below.top - above.bottom < 0.7 * below.size
        for was_full, (above, below) in zip(full, pairwise(block), strict=False)
    )
    distinct = len({phrase.text for phrase in block}) > 0.9 * len(block)
    return distinct and widest > 10 * block[0].size and running >= 0.55 * (len(block) - 1)


def is_table(grid: Grid, sheet: Sheet, ruled: bool) -> bool:
    height, width = len(grid.ys) - 1, len(grid.xs) - 1
    per_row = Counter(cell.row for cell in grid.cells)
    full_rows = sum(count > 1 for count in per_row.values())
    filled = sum(cell.row_span * cell.column_span for cell in grid.cells) / (height * width)
    if width < 2 or full_rows < 2:
        return False
    wordless = sum(cell.text[0].isalpha() for cell in grid.cells) < 3
    if (filled < 0.8 or wordless) and any(grid.box.overlaps(mark) for mark in sheet.chart_marks):
        return False
    if ruled:
        return filled > 0.35 or (grid.header_rows > 0 and filled > 0.15)
    columns: dict[int, list[str]] = defaultdict(list)
    for cell in grid.cells:
        columns[cell.column].append(cell.text)
    figures = sum(sum(map(is_value, texts)) >= len(texts) / 2 for texts in columns.values())
    if (
        width == 2
        and _mostly(columns[0], lambda text: LIST_MARK.fullmatch(text) or text.isdigit())
        and not _mostly(columns[1], is_value)
        and (not grid.header_rows or not grid.cells[0].text[0].isupper())
    ):
        return False
    if not figures and not grid.header_rows and _mostly([c.text for c in grid.cells], continues):
        return False
    wordy = sum(_mostly(texts, lambda text: text.count(" ") >= 5) for texts in columns.values())
    if wordy == width and not grid.header_rows:
        return False
    if full_rows == 2:
        return width > 2 and filled > 0.8 and grid.header_rows > 0
    return filled > (0.35 if grid.header_rows else 0.55) and (
        width > 2 or figures > 0 or grid.header_rows > 0 or full_rows > 4
    )


def _mostly(texts: list[str], test: Callable[[str], object]) -> bool:
    return sum(bool(test(text)) for text in texts) > 0.6 * len(texts)
