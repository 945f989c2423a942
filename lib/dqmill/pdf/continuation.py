"""A table that continues from page to page, with the rows and cells that a break cuts in two."""

import re
from collections import Counter
from itertools import pairwise

from dqmill.pdf.layout.wording import (
    CAPTION,
    continues,
    is_figure,
    is_value,
    joined_lines,
    unfinished,
)
from dqmill.pdf.shapes import GUESS, Grid
from dqmill.pdf.table import Doubt, PdfTable, distinct_names

# The confidence of what was guessed in mending a break, by row and column.
Guesses = dict[tuple[int, int], float]
_ROWS_COMPARED = 100

_USUALLY_FILLED_SHARE = 0.7
_OVERLAP_SHARE = 0.6
_KEPT_COLUMNS_SHARE = 0.6
_SAME_EDGE_PT = 12


def mend_split_row(table: PdfTable, rows: list[list[str]]) -> Guesses:
    """Move the start of a page's `rows` into the table's last row, if it is the rest of that."""
    guesses: Guesses = {}
    last, number = table.rows[-1], len(table.rows) - 1
    while rows and (filled := _filled(rows[0])) and all(last[column] for column in filled):
        tail = rows[0]
        if any(is_value(tail[column]) and table.holds_numbers(column) for column in filled):
            break
        others = table.rows[-_ROWS_COMPARED:] + rows[1:_ROWS_COMPARED]
        if not _is_fragment(tail, others):
            break
        whole = _whole_rows(table, rows)
        flowing = {c for c in filled if unfinished(last[c]) or _starts_midway(tail, c, whole)}
        is_usual = any(_filled(row) == filled for row in whole)
        if is_usual and not flowing:
            break
        if 0 in filled - flowing:
            # As likely the heading of a section, or someone of whom little is known.
            guesses[number + 1, 0] = GUESS
            break
        for column in filled:
            last[column] = joined_lines(last[column], tail[column])
            if is_usual or not flowing:
                guesses[number, column] = GUESS
        del rows[0]
    return guesses


def _filled(row: list[str]) -> set[int]:
    return {column for column, text in enumerate(row) if text}


def _whole_rows(table: PdfTable, rows: list[list[str]]) -> list[list[str]]:
    """Nearby rows, but for those at the top of this page that may be more of the fragment."""
    fuller = (n for n, row in enumerate(rows) if len(_filled(row)) > len(_filled(rows[0])))
    return table.rows[-_ROWS_COMPARED:] + rows[next(fuller, len(rows)) : _ROWS_COMPARED]


def _is_fragment(row: list[str], others: list[list[str]]) -> bool:
    """Whether it lacks half the cells that nearly all rows have, or starts in mid-sentence."""
    filled = _filled(row)
    counts = Counter(column for other in others for column in _filled(other))
    usual = {
        column
        for column, count in counts.items()
        if count >= _USUALLY_FILLED_SHARE * max(counts.values())
    }
    if len(usual - filled) >= len(usual) / 2:
        return True
    return all(_starts_midway(row, column, others) for column in filled)


def _starts_midway(row: list[str], column: int, others: list[list[str]]) -> bool:
    return continues(row[column]) and not any(continues(o[column]) for o in others if o[column])


def carry_spans(table: PdfTable, start: int) -> Guesses:
    """In a column of merged cells, blank rows at the break belong to the cell across it."""
    guesses: Guesses = {}
    rows, first = table.rows, table.row_pages.index(table.row_pages[start - 1])
    near = [span for span in table.spans if span[0] + span[2] > first]
    for column in sorted({column for _, column, _ in near}):
        heights = {row: height for row, at, height in near if at == column}
        owners = {row: row for row in range(first, len(rows)) if rows[row][column]}
        owners |= {row: top for top, height in heights.items() for row in range(top, top + height)}
        if sum(heights.values()) < len(owners) / 2 or (start in owners) == (start - 1 in owners):
            continue
        if start in owners:
            top = 1 + max((row for row in owners if row < start), default=first - 1)
            owner, end = start, start + heights.get(start, 1)
            rows[top][column], rows[owner][column] = rows[owner][column], ""
        else:
            top = owner = owners[start - 1]
            end = min((row for row in owners if row > start), default=len(rows))
        table.spans[:] = [span for span in table.spans if span[:2] != (owner, column)]
        table.spans.append((top, column, end - top))
        guesses[top, column] = GUESS
    return guesses


_CONTINUED = re.compile(r"\bcont(?:inued|'?d|\.)|\bsuite\b", re.IGNORECASE)
_SHORTEST_WRAPPED = 20


class Growing:
    def __init__(self, grid: Grid, page: int, number: int, doubts: list[Doubt]) -> None:
        self.first, self.number, self._doubts = grid, number, doubts
        self._above = _plain(grid.preamble or grid.title)
        rows = _rows(grid)
        height = grid.header_rows or int(_could_be_header(rows))
        self.table = PdfTable(_names(grid, height), rows[:height], grid.title)
        self._doubts += [
            self._doubt(page, 0, cell.column, cell.text, cell.confidence)
            for cell in grid.cells
            if cell.row < height and cell.is_doubtful
        ]
        self.add(grid, page, height, list(range(len(grid.xs) - 1)))

    @property
    def page(self) -> int:
        return self.table.grid_pages[-1]

    def is_under(self, title: str) -> bool:
        """Whether a later page's title says nothing that its first page did not."""
        return not title or _plain(title) in self._above

    def fit(self, grid: Grid, follows: bool) -> tuple[int, list[int]] | None:
        """If the grid continues the table: the rows that repeat the header, and its columns."""
        rows, header, width = _rows(grid), self.table.header, len(self.table.columns)
        resumed = bool(_CONTINUED.search(grid.title))
        same_title = self.is_under(grid.title)
        for height in sorted({grid.header_rows, len(header)} - {0}):
            if header and (
                _headings(rows[:height]) == _headings(header)
                or (follows and height == 1 and self._under_headings(rows[0]))
            ):
                return (height, list(range(width))) if resumed or same_title else None
        if not follows or (CAPTION.match(grid.title) and not resumed and not same_title):
            return None
        columns = self._columns_of(grid)
        if columns is None:
            return None
        figures = [self.table.holds_numbers(column) for column in columns]
        worded = sum(
            text[:2].isalpha() for text, figure in zip(rows[0], figures, strict=True) if figure
        )
        seen = {
            (c, text)
            for row in self.table.rows[-_ROWS_COMPARED:]
            for c, text in enumerate(row)
            if text
        }
        familiar = not seen.isdisjoint(zip(columns, rows[0], strict=True))
        if worded > sum(figures) / 2 or (
            grid.header_rows and not familiar and not any(map(is_figure, rows[0]))
        ):
            return None
        return 0, columns

    def _under_headings(self, row: list[str]) -> list[str]:
        """The end of a split row, where no rule parts it from the repeated header. Or nothing."""
        if len(self.table.header) != 1 or len(row) != len(headings := self.table.header[0]):
            return []
        if not all(f"{text} ".startswith(f"{h} ") for text, h in zip(row, headings, strict=True)):
            return []
        rest = [text[len(heading) + 1 :] for text, heading in zip(row, headings, strict=True)]
        above = self.table.rows[-1] if self.table.rows else []
        wraps = any(len(a) >= _SHORTEST_WRAPPED for a, b in zip(above, rest, strict=False) if b)
        return rest if wraps and sum(map(bool, rest)) <= len(rest) / 2 else []

    def _columns_of(self, grid: Grid) -> list[int] | None:
        known = list(pairwise(self.first.xs))
        columns = []
        for left, right in pairwise(grid.xs):
            shares = [
                (min(right, b) - max(left, a)) / max(min(right - left, b - a), 1e-6)
                for a, b in known
            ]
            under = [column for column, share in enumerate(shares) if share > _OVERLAP_SHARE]
            columns.append(under[0] if len(under) == 1 else -1)
        if -1 not in columns and len(set(columns)) == len(columns) >= _KEPT_COLUMNS_SHARE * len(
            known
        ):
            return columns
        # Facing pages have different margins.
        shift = grid.xs[0] - self.first.xs[0]
        alike = len(grid.xs) == len(self.first.xs) and all(
            abs(x - shift - before) < _SAME_EDGE_PT
            for x, before in zip(grid.xs, self.first.xs, strict=True)
        )
        return list(range(len(known))) if alike else None

    def add(self, grid: Grid, page: int, skip: int, columns: list[int]) -> None:
        table, start = self.table, len(self.table.rows)
        rest = self._under_headings(_rows(grid)[0]) if start and skip == 1 else []
        rows = [[""] * len(table.columns) for _ in grid.ys[1 + skip :]]
        unsure, spans = {}, []
        for cell in grid.cells:
            if cell.row >= skip:
                row, column = cell.row - skip, columns[cell.column]
                rows[row][column] = joined_lines(rows[row][column], cell.text)
                if cell.row_span > 1:
                    spans.append((row, column, cell.row_span))
                if cell.is_doubtful:
                    unsure[row, column] = cell.confidence
        count = len(rows)
        rows[:0] = [rest] if rest else []
        guesses = mend_split_row(table, rows) if start else {}
        shift = start + len(rows) - count
        table.rows += rows
        table.row_pages += [page] * len(rows)
        table.spans += [(r + shift, c, height) for r, c, height in spans if r + shift >= start]
        if start and rows:
            guesses |= carry_spans(table, start)
        guesses |= {(max(start - 1, r + shift), c): sure for (r, c), sure in unsure.items()}
        self._doubts += [
            self._doubt(table.row_pages[row], row + 1, column, table.rows[row][column], sure)
            for (row, column), sure in sorted(guesses.items())
        ]
        table.grid_pages += [page] * (page not in table.grid_pages[-1:])

    def _doubt(self, page: int, row: int, column: int, text: str, confidence: float) -> Doubt:
        return Doubt(self.number, page, row, column + 1, text, round(confidence, 2))


def _rows(grid: Grid) -> list[list[str]]:
    rows = [[""] * (len(grid.xs) - 1) for _ in grid.ys[1:]]
    for cell in grid.cells:
        rows[cell.row][cell.column] = cell.text
    return rows


def _could_be_header(rows: list[list[str]]) -> bool:
    first = [text for text in rows[0] if text]
    repeats = any(
        text and text == below for row in rows[1:] for text, below in zip(rows[0], row, strict=True)
    )
    return (
        len(first) >= len(rows[0]) - 1
        and len(rows) > 1
        and not repeats
        and not any(map(is_figure, first))
    )


def _plain(text: str) -> str:
    """Padded with spaces, so that one text is found in another only as whole words."""
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "


def _headings(rows: list[list[str]]) -> list[str]:
    return [_plain("".join(column)).replace(" ", "") for column in zip(*rows, strict=True)]


def _names(grid: Grid, height: int) -> list[str]:
    width = len(grid.xs) - 1
    names: list[list[str]] = [[] for _ in range(width)]
    for cell in sorted(grid.cells):
        if cell.row < height and cell.text and (cell.column_span < width or height == 1):
            for name in names[cell.column : cell.column + cell.column_span]:
                name.append(cell.text)
    return distinct_names([" ".join(name) for name in names])
