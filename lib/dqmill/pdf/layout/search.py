"""Looking for the tables of a page."""

from bisect import bisect
from itertools import groupby

from dqmill.pdf.layout.grid import grid_of
from dqmill.pdf.layout.lines import Line, lines_of, words_in
from dqmill.pdf.layout.prose import is_table, prose_words
from dqmill.pdf.layout.ruled import framed_region, joined
from dqmill.pdf.layout.rules import fences, frames, full_width
from dqmill.pdf.layout.unruled import aligned_regions, box_around
from dqmill.pdf.shapes import Box, Grid, Sheet, Text


class Search:
    """Takes tables off the page, starting with those that are most clearly marked."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.words = sheet, sheet.words
        self.grids: list[Grid] = []

    def in_frames(self) -> None:
        for frame, across, down in joined(frames(self.sheet), self.words):
            lines, box = framed_region(self.words, frame, across, down)
            if lines:
                self._take(grid_of(lines, box, across, down), ruled=True)

    def between_rules(self) -> None:
        """Rules of one length fence a table off from prose and other tables beside it."""
        for fence in fences(self.sheet.across):
            words = [word for word in self.words if fence.left - 6 <= word.x <= fence.right + 6]
            if not any(map(fence.holds, words)):
                continue
            for region in self._regions(lines_of(words, self.sheet.down)):
                box = box_around(region)
                rules = full_width(
                    self.sheet.across, box._replace(top=box.top - 12, bottom=box.bottom + 12)
                )
                loose = self._short_phrases_level_with(box) - set(words)
                cut_off = len(loose) > len(region) / 2 and not self._fenced_elsewhere(loose, fence)
                prose = len(prose_words(region)) > 0.8 * len(words_in(region))
                if len(rules) >= (4 if prose else 2) and not cut_off:
                    self._take(grid_of(region, box, self.sheet.across, []), ruled=False)

    def _short_phrases_level_with(self, box: Box) -> set[Text]:
        lines = lines_of((word for word in self.words if box.top < word.y < box.bottom), [])
        phrases = [phrase for line in lines for phrase in line.phrases if len(phrase.words) < 5]
        return {word for phrase in phrases for word in phrase.words} - prose_words(lines)

    def _fenced_elsewhere(self, words: set[Text], fence: Box) -> bool:
        """Whether words beside a fence are a table with labels of its own, and not more columns."""
        others = [other for other in fences(self.sheet.across) if not other.overlaps(fence)]
        apart = all(
            o.left - fence.right > 10 or fence.left - o.right > 10
            for o in others
            if any(map(o.holds, words))
        )
        inside = sum(any(other.holds(word) for other in others) for word in words)
        labels = sum(word.text.isalpha() for word in words)
        return apart and inside > 0.8 * len(words) and labels > 0.2 * len(words)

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
