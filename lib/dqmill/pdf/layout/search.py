"""Looking for the tables of a page, and telling them from prose, lists and charts."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import groupby, pairwise

from dqmill.pdf.layout.banded import banded_regions
from dqmill.pdf.layout.charts import is_chart
from dqmill.pdf.layout.grid import grid_of
from dqmill.pdf.layout.lines import Line, lines_of, words_in
from dqmill.pdf.layout.ruled import framed_region, is_part_of_rows, joined
from dqmill.pdf.layout.rules import fences, frames, full_width
from dqmill.pdf.layout.unruled import aligned_regions, box_around
from dqmill.pdf.layout.wording import CONTENTS, LIST_MARK, SECTION, continues, is_number, is_value
from dqmill.pdf.shapes import Box, Grid, Sheet, Text, bounds

_BLOCK_GAP_EM = 1.6
_SENTENCE_WORDS = 6
_BESIDE_PT = 5
_BESIDE_SHARE = 0.6
_PARAGRAPH_GAP_EM = 0.4
_LEVEL_PT = 0.5
_MOST_LINES_IN_A_CELL = 10
_LABELLED_LINES_SHARE = 0.7
_FEWEST_PROSE_LINES = 3
_FULL_LINE_SHARE = 0.75
_PROSE_GAP_EM = 0.7
_DISTINCT_LINES_SHARE = 0.9
_NARROWEST_PROSE_EM = 10
_RUNNING_LINES_SHARE = 0.55
# How much of a grid must be filled. Rules and a header each vouch for a sparser one.
_WELL_FILLED_SHARE = 0.8
_FILLED_WITH_RULES_OR_HEADER_SHARE = 0.35
_FILLED_WITH_BOTH_SHARE = 0.15
_FILLED_WITH_NEITHER_SHARE = 0.55
_WORDY_SPACES = 5
_LONGEST_PLAIN_LIST = 4
_WIDEST_CONTENTS = 3
_LONGEST_PAGE_NUMBER = 3
_STRAY_NUMBERS_SHARE = 0.15
_MOSTLY_SHARE = 0.6
_FENCE_SIDE_PT = 6
_FENCE_END_PT = 12
_PROSE_SHARE = 0.8
_MOST_PROSE_LINES = 25
_FEWEST_RULES_IN_PROSE = 4
_LONG_PHRASE_WORDS = 5
_FENCES_APART_PT = 10
_FENCED_WORDS_SHARE = 0.8
_LABEL_WORDS_SHARE = 0.2


def prose_words(lines: list[Line]) -> set[Text]:
    """The words of running text that has other text beside it, as on a page of two columns."""
    blocks: list[list[Text]] = []
    growing: list[list[Text]] = []
    for line in lines:
        growing = [
            block for block in growing if line.top - block[-1].bottom < _BLOCK_GAP_EM * line.size
        ]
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
        and len(line.phrases[0].words) < _SENTENCE_WORDS
        and not continues(line.phrases[0].text)
    }
    for block in paragraphs:
        if _is_column_of_cells(block, labels):
            continue
        box = bounds(block)
        level = [line for line in lines if box.top <= line.y <= box.bottom]
        beside = [
            line
            for line in level
            if line.left < box.left - _BESIDE_PT or line.right > box.right + _BESIDE_PT
        ]
        if len(beside) > _BESIDE_SHARE * len(block):
            found.update(w for line in level for p in line.phrases if box.holds(p) for w in p.words)
    return found


def _is_mostly_prose(lines: list[Line]) -> bool:
    return len(prose_words(lines)) > _PROSE_SHARE * len(words_in(lines))


def _is_column_of_cells(block: list[Text], labels: dict[Text, Text]) -> bool:
    """Whether each paragraph starts exactly level with a label, and outruns it."""
    starts = [
        block[0],
        *(b for a, b in pairwise(block) if b.top - a.bottom > _PARAGRAPH_GAP_EM * b.size),
    ]
    level = all(start in labels and abs(labels[start].y - start.y) < _LEVEL_PT for start in starts)
    return (
        level
        and len(block) <= _MOST_LINES_IN_A_CELL * len(starts)
        and sum(phrase in labels for phrase in block) < _LABELLED_LINES_SHARE * len(block)
    )


def _follows(above: Text, below: Text) -> bool:
    return (
        abs(above.left - below.left) < 2 * below.size
        and abs(above.size - below.size) < 1
        and below.y > above.y + 1
    )


def _is_prose(block: list[Text]) -> bool:
    if len(block) < _FEWEST_PROSE_LINES:
        return False
    widest = max(phrase.right - phrase.left for phrase in block)
    full = [p.right - p.left > _FULL_LINE_SHARE * widest and p.text.count(" ") >= 2 for p in block]
    running = sum(
        was_full
        and below.text[0].islower()
        and below.top - above.bottom < _PROSE_GAP_EM * below.size
        for was_full, (above, below) in zip(full, pairwise(block), strict=False)
    )
    distinct = len({phrase.text for phrase in block}) > _DISTINCT_LINES_SHARE * len(block)
    return (
        distinct
        and widest > _NARROWEST_PROSE_EM * block[0].size
        and running >= _RUNNING_LINES_SHARE * (len(block) - 1)
    )


def is_table(grid: Grid, sheet: Sheet, ruled: bool) -> bool:
    height, width = len(grid.ys) - 1, len(grid.xs) - 1
    per_row = Counter(cell.row for cell in grid.cells)
    full_rows = sum(count > 1 for count in per_row.values())
    filled = sum(cell.row_span * cell.column_span for cell in grid.cells) / (height * width)
    if width < 2 or full_rows < 2:
        return False
    if is_chart(grid, sheet, filled, ruled):
        return False
    if not grid.header_rows and _is_contents(grid, sheet):
        return False
    if ruled:
        return filled > _FILLED_WITH_RULES_OR_HEADER_SHARE or (
            grid.header_rows > 0 and filled > _FILLED_WITH_BOTH_SHARE
        )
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
    if not grid.header_rows and _are_notes(grid, columns[0]):
        return False
    if _is_cut_prose(grid, figures):
        return False
    wordy = sum(
        _mostly(texts, lambda text: text.count(" ") >= _WORDY_SPACES) for texts in columns.values()
    )
    if wordy == width and not grid.header_rows:
        return False
    if full_rows == 2:
        return width > 2 and filled > _WELL_FILLED_SHARE and grid.header_rows > 0
    return filled > (
        _FILLED_WITH_RULES_OR_HEADER_SHARE if grid.header_rows else _FILLED_WITH_NEITHER_SHARE
    ) and (width > 2 or figures > 0 or grid.header_rows > 0 or full_rows > _LONGEST_PLAIN_LIST)


def _is_cut_prose(grid: Grid, figure_columns: int) -> bool:
    """Justified text, whose stretched spaces happen to line up."""
    texts = [cell.text for cell in grid.cells]
    if not _mostly(texts, continues):
        return False
    numbers = sum(map(is_number, texts))
    has_stray_numbers = 0 < numbers < _STRAY_NUMBERS_SHARE * len(texts) and not figure_columns
    return has_stray_numbers or not (figure_columns or grid.header_rows)


def _is_contents(grid: Grid, sheet: Sheet) -> bool:
    """Headings with rising page numbers, under such a title or with numbers of their own."""
    width = len(grid.xs) - 1
    last = [cell.text for cell in grid.cells if cell.column == width - 1]
    pages = [int(text) for text in last if text.isdecimal() and len(text) <= _LONGEST_PAGE_NUMBER]
    if (
        width > _WIDEST_CONTENTS
        or len(pages) <= _MOSTLY_SHARE * len(last)
        or pages != sorted(pages)
    ):
        return False
    entries = [cell.text for cell in grid.cells if cell.column == 0]
    return len(pages) > _LONGEST_PLAIN_LIST and (
        sum(bool(SECTION.match(text)) for text in entries) > len(entries) / 2
        or any(CONTENTS.fullmatch(word.text) for word in sheet.words if word.y < grid.ys[0])
    )


def _are_notes(grid: Grid, marks: list[str]) -> bool:
    """A mark such as † before each sentence."""
    ends = list({cell.row: cell.text for cell in sorted(grid.cells)}.values())
    return (
        _mostly(marks, lambda text: len(text) == 1)
        and _mostly(ends, lambda text: text.endswith("."))
        and not any(is_number(cell.text) for cell in grid.cells if cell.column)
    )


def _mostly(texts: list[str], test: Callable[[str], object]) -> bool:
    return sum(bool(test(text)) for text in texts) > _MOSTLY_SHARE * len(texts)


class Search:
    """Takes tables off the page, starting with those that are most clearly marked."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.words = sheet, sheet.words
        self.grids: list[Grid] = []

    def in_frames(self) -> None:
        found = joined(frames(self.sheet), self.words)
        for frame, across, down in found:
            lines, box = framed_region(self.words, frame, across, down)
            if lines and not is_part_of_rows(lines, box, self.words, found):
                self._take(grid_of(lines, box, across, down), ruled=True)

    def between_rules(self) -> None:
        """Rules of one length fence a table off from prose and other tables beside it."""
        for fence in fences(self.sheet.across):
            words = [
                word
                for word in self.words
                if fence.left - _FENCE_SIDE_PT <= word.x <= fence.right + _FENCE_SIDE_PT
            ]
            if not any(map(fence.holds, words)):
                continue
            lines = lines_of(words, self.sheet.down)
            if self._take_banded(lines, fence):
                left = set(self.words)
                lines = lines_of(filter(left.__contains__, words), self.sheet.down)
            for region in self._regions(lines):
                box = box_around(region)
                rules = full_width(
                    self.sheet.across,
                    box._replace(top=box.top - _FENCE_END_PT, bottom=box.bottom + _FENCE_END_PT),
                )
                loose = self._short_phrases_level_with(box) - set(words)
                cut_off = len(loose) > len(region) / 2 and not self._fenced_elsewhere(loose, fence)
                prose = _is_mostly_prose(region)
                if len(rules) >= (_FEWEST_RULES_IN_PROSE if prose else 2) and not cut_off:
                    self._take(grid_of(region, box, self.sheet.across, []), ruled=False)

    def _take_banded(self, lines: list[Line], fence: Box) -> bool:
        count, own = len(self.grids), set(words_in(lines))
        for region, top, bottom in banded_regions(lines, full_width(self.sheet.across, fence)):
            box = box_around(region)
            is_cut_off = any(top < word.y < bottom and word not in own for word in self.words) and (
                len(self._short_phrases_level_with(box) - own) > len(region) / 2
            )
            # A page of two columns may have rules around its head, and one at its foot.
            if is_cut_off or (len(region) > _MOST_PROSE_LINES and _is_mostly_prose(region)):
                continue
            grid = grid_of(region, box, self.sheet.across, [])
            if grid.header_rows:
                self._take(grid, ruled=True)
        return len(self.grids) > count

    def _short_phrases_level_with(self, box: Box) -> set[Text]:
        lines = lines_of((word for word in self.words if box.top < word.y < box.bottom), [])
        phrases = [
            phrase
            for line in lines
            for phrase in line.phrases
            if len(phrase.words) < _LONG_PHRASE_WORDS and not phrase.text[0].islower()
        ]
        return {word for phrase in phrases for word in phrase.words} - prose_words(lines)

    def _fenced_elsewhere(self, words: set[Text], fence: Box) -> bool:
        """Whether words beside a fence are a table with labels of its own, and not more columns."""
        others = [other for other in fences(self.sheet.across) if not other.overlaps(fence)]
        apart = all(
            o.left - fence.right > _FENCES_APART_PT or fence.left - o.right > _FENCES_APART_PT
            for o in others
            if any(map(o.holds, words))
        )
        inside = sum(any(other.holds(word) for other in others) for word in words)
        labels = sum(word.text.isalpha() for word in words)
        return (
            apart
            and inside > _FENCED_WORDS_SHARE * len(words)
            and labels > _LABEL_WORDS_SHARE * len(words)
        )

    def in_the_open(self) -> None:
        lines = lines_of(self.words, self.sheet.down)
        if prose := prose_words(lines):
            lines = lines_of((word for word in self.words if word not in prose), self.sheet.down)
        for region in self._regions(lines):
            self._take(grid_of(region, box_around(region), self.sheet.across, []), ruled=False)

    def _regions(self, lines: list[Line]) -> list[list[Line]]:
        """No region reaches across a table that was taken out of the middle of it."""
        tops = sorted(
            grid.ys[0] for grid in self.grids if not any(_is_beside(line, grid) for line in lines)
        )
        stretches = [list(part) for _, part in groupby(lines, lambda line: bisect(tops, line.y))]
        return [region for part in stretches for region in aligned_regions(part, self.sheet.across)]

    def _take(self, grid: Grid, ruled: bool) -> None:
        if is_table(grid, self.sheet, ruled):
            box = grid.box
            self.grids.append(grid)
            self.words = [word for word in self.words if not box.holds(word)]


def _is_beside(line: Line, grid: Grid) -> bool:
    return grid.ys[0] < line.y < grid.ys[-1]
