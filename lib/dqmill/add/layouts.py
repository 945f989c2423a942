"""Files that have the same headers over the same kinds of value, and so are mapped as one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from dqmill.add.samples import DATE, EMPTY, NUMBER, Sample
from dqmill.add.wording import currency_in, meaning_of, says_nothing, scale_of
from dqmill.clean import Part
from dqmill.tables import TRACE_COLUMNS
from dqmill.values import cell_kind, snake_case

SAMPLE_ROWS = 240
_MOST_FILES_SAMPLED = 6
_ROWS_FOR_KINDS = 12
_FEWEST_ORDERED_ROWS = 3
_NEVER_SCALED = frozenset({"id", "year", "month", "age", "percent", "postcode", "phone"})


class Unit(NamedTuple):
    currency: str | None
    scale: int


def column_name(header: str) -> str:
    name = snake_case(header) or "unnamed"
    return f"original_{name}" if name in TRACE_COLUMNS else name


class Layout:
    """By position, `fixed` has what is decided for these files, and `hints` for other layouts."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = list(parts)
        self.headers = parts[0].headers
        self.units = _units_of(parts[0])
        self.fixed: dict[int, str | None] = {}
        self.hints: dict[int, str] = {}
        chosen = self.parts[:: -(-len(parts) // _MOST_FILES_SAMPLED)]
        pieces = [_some_rows(part, SAMPLE_ROWS // len(chosen)) for part in chosen]
        self.samples = [
            Sample(header, [cell for piece in pieces for cell in piece[place]])
            for place, header in enumerate(self.headers)
        ]
        for place, sample in enumerate(self.samples):
            if sample.family == EMPTY and (cells := _filled_cells(parts, place)):
                self.samples[place] = Sample(sample.header, cells[: len(sample.cells)])

    @cached_property
    def precedence(self) -> np.ndarray:
        """For two columns of dates or numbers, how often the first is less. Otherwise NaN."""
        shares = np.full((len(self.samples), len(self.samples)), np.nan)
        for family in (DATE, NUMBER):
            places = [
                place
                for place, sample in enumerate(self.samples)
                if sample.family == family and len(sample.cells) == len(self.samples[0].cells)
            ]
            columns = np.array([self.samples[place].quantities for place in places])
            for column, place in zip(columns, places, strict=True):
                less, more = (column < columns).sum(axis=1), (column > columns).sum(axis=1)
                ordered = np.where(less + more >= _FEWEST_ORDERED_ROWS, less + more, np.nan)
                shares[place, places] = less / ordered
        return shares


def group_by_layout(parts: Iterable[Part]) -> list[list[Part]]:
    """A header row that says nothing ties no files together."""
    groups = defaultdict(list)
    for part in parts:
        kinds = tuple(map(_usual_kind, _some_rows(part, _ROWS_FOR_KINDS)))
        alone = part.name if all(map(says_nothing, part.headers)) else None
        groups[tuple(part.headers), kinds, _units_of(part), alone].append(part)
    return list(groups.values())


def _units_of(part: Part) -> tuple[Unit, ...]:
    """By each column's header, its cell in a row of units, or else the title."""
    assert part.table
    below = [note.cells for note in part.table.notes if note.kind == "units"]
    # Blank columns are gone from the headers, so the row's cells may not line up with them.
    lined_up = [cells for cells in below if len(cells) == len(part.headers)]
    unplaced = (cell for cells in below if cells not in lined_up for cell in cells)
    overall = scale_of(" | ".join([part.table.title, *unplaced]))
    units = []
    for texts in zip(part.headers, *lined_up, strict=True):
        scale = max(map(scale_of, texts))
        if scale == 1 < overall and _NEVER_SCALED.isdisjoint(meaning_of(texts[0])):
            scale = overall
        units.append(Unit(next(filter(None, map(currency_in, texts)), None), scale))
    return tuple(units)


def _usual_kind(cells: list[str | None]) -> str:
    kinds = [cell_kind(cell) for cell in cells if cell]
    return max(sorted(set(kinds)), key=kinds.count, default="")


def _some_rows(part: Part, most: int) -> list[list[str | None]]:
    """Evenly spaced rows, as columns."""
    assert part.table
    count = 0 if part.is_nil_return else len(part.table.lines)
    places = np.linspace(0, count - 1, min(count, most)).astype(np.int64)
    return [column.to_pylist() for column in part.table.cells.take(places).columns]


def _filled_cells(parts: Sequence[Part], place: int) -> list[str | None]:
    """A column that is seldom filled may have no cell in the sampled rows."""
    columns = (part.table.columns[place] for part in parts if part.table and not part.is_nil_return)
    return [cell for column in columns for cell in column.drop_null()[:SAMPLE_ROWS].to_pylist()]
