"""A sheet's cells as the text that they stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from dqmill.tables import limits
from dqmill.tables.cell_text import cell_text, note_types
from dqmill.tables.formats.number_formats import Spellers
from dqmill.tables.grid import Content, Grid
from dqmill.tables.header import MOST_TITLES, YEAR
from dqmill.tables.table import Note
from dqmill.values import cell_kind
from python_calamine import CalamineSheet, CellError

_ROWS_AT_ONCE = 20_000
_LABEL_HEADING = re.compile(
    r"(?:(?:fiscal|financial|calendar|tax)[ _])?(?:year|yr|fy|quarter|month|week)"
    r"|(?:.*[ _])?(?:id|code|ref)",
    re.IGNORECASE,
)
# The first and last cell of a merged range, each as a row and a column counted from 0.
Range = tuple[tuple[int, int], tuple[int, int]]


class PlainSheet:
    """Rows of text with merged ranges, which are read as a workbook's sheet is."""

    start = (0, 0)

    def __init__(self, rows: list[list[str]], merged: list[Range]) -> None:
        self.height, self.width = len(rows), max(map(len, rows), default=0)
        limits.check_area(self.height, self.width)
        self._rows, self._merged = rows, merged

    def iter_rows(self, preserve_errors: bool) -> Iterator[list[Any]]:
        return (row + [""] * (self.width - len(row)) for row in self._rows)

    def content(self, kind: str, name: str) -> Content:
        cells = SheetCells(self, merged=self._merged)
        return Content(kind, cells.grids(), sheet=name, notes=cells.notes, spans=cells.spans())


@dataclass
class SheetCells:
    sheet: CalamineSheet | PlainSheet
    spellers: Spellers = field(default_factory=dict)
    merged: list[Range] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    types: dict[int, frozenset[str]] = field(default_factory=dict)
    _row_types: set[tuple[type, ...]] = field(default_factory=set)

    @property
    def left(self) -> int:
        return self.sheet.start[1] if self.sheet.start else 0

    def spans(self) -> dict[int, dict[int, int]]:
        """For each line, the first and last column of the ranges that are merged across it."""
        found: dict[int, dict[int, int]] = {}
        for (top, left), (_, right) in self.merged:
            if right > left:
                found.setdefault(top + 1, {})[left - self.left] = right - self.left
        return found

    def grids(self) -> Iterator[Grid]:
        rows, line = self._filled_down(), 1
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            note_types(self.types, self._row_types, self.left)
            self._row_types.clear()
            yield Grid.from_rows(batch, range(line, line + len(batch)))
            line += len(batch)

    def rows(self) -> Iterator[list[str]]:
        """Every row from the sheet's first, starting at the first column in use."""
        blank = [""] * self.sheet.width
        if not self.sheet.height:
            return
        stored: Iterator[list[Any]] = self.sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(stored):
            if row == blank:
                yield blank
                continue
            self._row_types.add(tuple(map(type, row)))
            texts = [
                cell
                if type(cell) is str
                else (cell.value if type(cell) is CellError else cell_text(cell, digits=15))
                for cell in row
            ]
            for column, spell in self.spellers.get(number, {}).items():
                position = column - self.left
                if not 0 <= position < len(row):
                    continue
                if isinstance(spell, str):
                    texts[position] = spell
                elif type(row[position]) not in (str, bool, CellError):
                    texts[position] = spell(row[position])
            yield texts

    def _filled_down(self) -> Iterator[list[str]]:
        """A label merged down over several rows holds for each. An amount must count once."""
        starts: dict[int, list[tuple[int, int]]] = {}
        for (top, left), (bottom, _) in self.merged:
            if bottom > top and 0 <= left - self.left < self.sheet.width:
                starts.setdefault(top, []).append((left - self.left, bottom))
        reaching: list[tuple[int, int, str]] = []
        columns = {position for ranges in starts.values() for position, _ in ranges}
        labelled: set[int] = set()
        for number, row in enumerate(self.rows()):
            if number < MOST_TITLES:
                labelled.update(at for at in columns if _LABEL_HEADING.fullmatch(row[at].strip()))
            if reaching and any(row):
                reaching = [entry for entry in reaching if entry[1] >= number]
                for position, _, text in reaching:
                    row[position] = row[position] or text
            for position, bottom in starts.get(number, ()):
                text = row[position].strip()
                is_label = position in labelled or (position == 0 and YEAR.fullmatch(text))
                if is_label or cell_kind(text) != "number":
                    reaching.append((position, bottom, row[position]))
                else:
                    self.notes.append(Note("merged_number", number + 1))
            yield row
