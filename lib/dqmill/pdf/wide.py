"""A sheet too wide for the paper, whose columns are printed in strips on pages of their own."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise
from statistics import median

from dqmill.pdf.continuation import Growing
from dqmill.pdf.document import page_ranges
from dqmill.pdf.endings import ending_of
from dqmill.pdf.layout.wording import CAPTION
from dqmill.pdf.shapes import Cell, Grid, Page
from dqmill.pdf.strips import (
    MOST_UNMATCHED_ROWS,
    Leaf,
    Strip,
    are_level,
    leaf_of,
    leaf_of_ending,
    lone_column,
)
from dqmill.values import read_form

_FEWEST_ROWS = 2
_MOST_STRIPS = 20
_TALLER_RATIO = 1.2
_MOST_ROWS_ALIKE_BY_CHANCE = 9
_ROWS_PER_UNMATCHED_ROW = 10
_SAME_TOP_PT = 6


class Verdict(Enum):
    APART = auto()
    ALIKE = auto()
    """Different tables, as far as can be told, whose rows line up."""
    UNSURE = auto()
    JOINED = auto()


class WideSheets:
    """Puts each wide sheet's columns on the pages of its first strip.

    `pages` lack their running heads and feet. `printed` have them, since the repeated values of a
    lone column look the same.
    """

    def __init__(self, pages: dict[int, Page], printed: dict[int, Page]) -> None:
        self.pages, self._printed = dict(pages), printed
        self.emptied: set[int] = set()
        done = 0
        for number in sorted(pages):
            if number > done and pages[number].grids:
                done = self._in_turns(number) or self._one_after_another(number)

    def _in_turns(self, start: int) -> int:
        """Over, then down. Gives the last page, or 0 if the pages are not in that order."""
        strips = [self._strip(start)]
        for number in range(start + 1, start + _MOST_STRIPS):
            if self._more_of(strips[0], number):
                break
            strip = self._strip_beside(strips[0], [number])
            if not strip or not _starts_level(strips[0], strip):
                return 0
            strips.append(strip)
        if len(strips) == 1 or not self._more_of(strips[0], start + len(strips)):
            return 0
        while leaf := self._more_of(strips[0], strips[0].pages[-1] + len(strips)):
            strips[0].leaves.append(leaf)
        for place, strip in enumerate(strips[1:], 1):
            strips[place] = self._extended(strip, strips[0], [n + place for n in strips[0].pages])
        verdicts = [self._verdict(strips[: n + 1], in_turns=True) for n in range(1, len(strips))]
        if Verdict.APART in verdicts:
            return 0
        self._settle(strips, verdicts)
        return max(strip.pages[-1] for strip in strips)

    def _one_after_another(self, start: int) -> int:
        """Down, then over. Gives the last page."""
        strips = [first := self._strip(start)]
        while leaf := self._more_of(first, first.pages[-1] + 1):
            first.leaves.append(leaf)
        verdicts: list[Verdict] = []
        while True:
            following = strips[-1].pages[-1] + 1
            numbers = list(range(following, following + len(first.leaves)))
            strip = self._strip_beside(first, numbers)
            if not strip or not _starts_level(first, strip):
                break
            strip = self._extended(strip, first, numbers)
            verdict = self._verdict([*strips, strip], in_turns=False)
            if verdict is Verdict.APART or self._more_of(strip, strip.pages[-1] + 1):
                break
            if verdict is Verdict.ALIKE:
                self._remark(strip.pages[0], f"this may be more columns of {_named(first)}")
                break
            strips.append(strip)
            verdicts.append(verdict)
        self._settle(strips, verdicts)
        return strips[-1].pages[-1]

    def _strip(self, number: int) -> Strip:
        grid = max(self.pages[number].grids, key=lambda grid: len(grid.cells))
        table = Growing(grid, number, 0, []).table
        height, columns = len(table.header), list(range(len(table.columns)))
        leaf = leaf_of(number, grid, height, columns)
        return Strip(grid._replace(header_rows=height), table.columns, [leaf])

    def _strip_beside(self, first: Strip, numbers: list[int]) -> Strip | None:
        if numbers[0] not in self.pages:
            return None
        if self.pages[numbers[0]].grids:
            return self._strip(numbers[0])
        lines = {}
        for number in numbers:
            if number not in self.pages or self.pages[number].grids:
                break
            lines[number] = list(self._printed[number].strays)
        return lone_column(first, lines)

    def _extended(self, strip: Strip, first: Strip, numbers: list[int]) -> Strip:
        """With its rows on the pages that answer to the first strip's."""
        if not self.pages[numbers[0]].grids:
            return self._strip_beside(first, numbers) or strip
        for number in numbers[1:]:
            if not (leaf := self._more_of(strip, number)):
                break
            strip.leaves.append(leaf)
        return strip

    def _more_of(self, strip: Strip, number: int) -> Leaf | None:
        page = self.pages.get(number)
        if not page or len(strip.names) == 1:
            return None
        table = Growing(strip.first, strip.pages[0], 0, [])
        if page.grids:
            fit = table.fit(page.grids[0], follows=True)
            leaf = leaf_of(number, page.grids[0], *fit) if fit else None
            return leaf if leaf and leaf.bands else None
        ending, _ = ending_of(table.table, strip.first.xs, page)
        # The lines of a lone column may pass for the end of a wrapped cell.
        has_row = ending and len({cell.column for cell in ending.cells}) > 1
        return leaf_of_ending(number, ending) if ending and has_row else None

    def _verdict(self, strips: list[Strip], in_turns: bool) -> Verdict:
        """On the last strip."""
        first, *_, strip = strips
        pairs = list(zip(first.leaves, strip.leaves, strict=False))
        is_level = all(a.level_rows(b) == len(a.bands) == len(b.bands) for a, b in pairs)
        if not (is_level or _is_nearly_level(pairs)) or _is_restated(first, strip):
            return Verdict.APART
        is_exact = is_level and len(first.leaves) == len(strip.leaves)
        pages = [self.pages[number] for number in first.pages + strip.pages]
        is_sure = is_exact and strip.is_sure and all(len(page.grids) < 2 for page in pages)
        is_sure &= bool(first.header and strip.header)
        is_titled = _has_own_title(first, strip)
        if in_turns:
            # A report may give two tables for each region in turn, but it would title them all.
            theirs = pages[len(first.pages) :]
            if is_titled and all(page.grids and page.grids[0].title for page in theirs):
                return Verdict.APART
            return Verdict.JOINED if is_sure else Verdict.UNSURE
        if CAPTION.match(strip.first.title):
            return Verdict.APART
        is_dependent = len(strip.names) == 1 or _are_amounts(strip.column(0))
        may_be_full, is_full = _fullness(strips, pages[0].width)
        if not (is_dependent and is_level and pages[0].width) and (is_titled or not may_be_full):
            is_long = sum(len(leaf.bands) for leaf in first.leaves) > _MOST_ROWS_ALIKE_BY_CHANCE
            return Verdict.ALIKE if is_exact and is_long else Verdict.APART
        # Two sheets of one page each often have the same number of rows.
        is_no_chance = len(first.leaves) > 1 or _repeated_columns(first, strip) > 0
        is_proven = may_be_full if is_dependent else is_full and is_no_chance
        return Verdict.JOINED if is_sure and is_proven and not is_titled else Verdict.UNSURE

    def _settle(self, strips: list[Strip], verdicts: list[Verdict]) -> None:
        first, *others = strips
        if Verdict.UNSURE in verdicts:
            why = (
                f"this may be more columns of {_named(first)}, or a table of its own. "
                "Extract each part with --pages, and a single column with --area too"
            )
            for number in (number for strip in others for number in strip.pages):
                self.pages[number] = Page([], why, failed=True)
        elif others:
            for place, grid in enumerate(_side_by_side(strips)):
                self._replace_rows(first.pages[place], grid, [grid])
                for number in (strip.leaves[place].page for strip in others):
                    self._replace_rows(number, grid, [])
                    self._remark(number, f"taken as more columns of {_named(first)}")
                    self.emptied.add(number)

    def _replace_rows(self, number: int, joined: Grid, grids: list[Grid]) -> None:
        page = self.pages[number]
        if not page.grids:
            strays = [line for line in page.strays if line.y > joined.ys[-1]]
            page = page._replace(remark="", strays=strays)
        self.pages[number] = page._replace(grids=grids)

    def _remark(self, number: int, remark: str) -> None:
        self.pages[number] = self.pages[number].remarking(remark)


def _named(strip: Strip) -> str:
    return f"the table on {page_ranges(strip.pages)}"


def _widths(grid: Grid) -> list[float]:
    return [right - left for left, right in pairwise(grid.xs)]


def _fullness(strips: list[Strip], paper: float) -> tuple[bool, bool]:
    """Whether the last strip's first column may not have fitted on the page before, and did not."""
    first, before, strip = strips[0], strips[-2], strips[-1]
    room = paper - first.first.xs[0] - before.first.xs[-1]
    own, others = _widths(strip.first)[_repeated_columns(first, strip) :], _widths(first.first)
    # Without rules, the last column may be wider than its text.
    unseen = max(0, median(others) - _widths(before.first)[-1])
    return paper > 0 and room < 2 * max(own + others), paper > 0 and room < own[0] + unseen


def _starts_level(first: Strip, strip: Strip) -> bool:
    ours, theirs = first.leaves[0].bands, strip.leaves[0].bands
    if len(ours) < _FEWEST_ROWS:
        return False
    has_same_top = abs(first.first.ys[0] - strip.first.ys[0]) < _SAME_TOP_PT
    return has_same_top or (bool(theirs) and are_level(ours[0], theirs[0]))


def _is_nearly_level(pairs: list[tuple[Leaf, Leaf]]) -> bool:
    """As where some rows are blank in one strip, such as a total that has no label."""
    ours, theirs = pairs[-1]
    if not theirs.bands:
        return True
    rows = sum(len(leaf.bands) for leaf, _ in pairs)
    slack = min(MOST_UNMATCHED_ROWS, rows // _ROWS_PER_UNMATCHED_ROW) + 0.5
    ends_near = abs(ours.bands[-1][1] - theirs.bands[-1][1]) < slack * ours.row_height
    return ends_near or any(_skips_rows(*pair) for pair in pairs)


def _skips_rows(ours: Leaf, theirs: Leaf) -> bool:
    """Whether it ends level with one of our rows, and has fewer above that."""
    if not theirs.bands:
        return True
    later = ours.bands[len(theirs.bands) :]
    is_on_rows = all(any(are_level(band, own) for own in ours.bands) for band in theirs.bands)
    is_as_tall = min((b - a for a, b in theirs.bands)) < _TALLER_RATIO * ours.row_height
    return is_on_rows and is_as_tall and any(are_level(theirs.bands[-1], band) for band in later)


def _has_own_title(first: Strip, strip: Strip) -> bool:
    return not Growing(first.first, 0, 0, []).is_under(strip.first.title)


def _repeated_columns(first: Strip, strip: Strip) -> int:
    """A sheet may print its first columns again in each strip."""
    names = enumerate(zip(first.names, strip.names, strict=False))
    differing = (n for n, (a, b) in names if a != b or first.column(n) != strip.column(n))
    return next(differing, min(len(first.names), len(strip.names)))


def _is_restated(first: Strip, strip: Strip) -> bool:
    """Whether it has the same headings over other values, as another table would."""
    names = strip.names[_repeated_columns(first, strip) :]
    shared = sum(name in first.names for name in names)
    return not names or names[0] == first.names[0] or shared > len(names) / 2


def _are_amounts(texts: list[str]) -> bool:
    """No table starts with such a column."""
    return all(read_form(text).places for text in texts) and not all(map(str.isdigit, texts))


def _side_by_side(strips: list[Strip]) -> Iterator[Grid]:
    """A grid for each page of the first strip, and each with the whole header."""
    first = strips[0]
    height = max(strip.first.header_rows for strip in strips)
    xs, header = list(first.first.xs[:1]), list[Cell]()
    bodies: list[list[Cell]] = [[] for _ in first.leaves]
    for strip in strips:
        repeated = 0 if strip is first else _repeated_columns(first, strip)
        shift = len(xs) - 1 - repeated
        header += _moved(strip.header, height - strip.first.header_rows, shift, repeated)
        for body, leaf in zip(bodies, strip.leaves, strict=True):
            body += _moved(leaf.cells, height, shift, repeated)
        for width in _widths(strip.first)[repeated:]:
            xs.append(xs[-1] + width)
    for body, leaf in zip(bodies, first.leaves, strict=True):
        tops = [top for top, _ in leaf.bands]
        ys = [*tops[:1] * height, *tops, leaf.bands[-1][1]]
        yield first.first._replace(cells=header + body, xs=xs, ys=ys, header_rows=height)


def _moved(cells: list[Cell], down: int, across: int, first_column: int) -> list[Cell]:
    return [
        cell._replace(row=cell.row + down, column=cell.column + across)
        for cell in cells
        if cell.column >= first_column
    ]
