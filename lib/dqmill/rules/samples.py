"""The cells of the failing rows that results show, which every run stores."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from dqmill.rules.arrays import NO_ROWS, distinct
from dqmill.rules.rule import Rule
from dqmill.rules.scan import Scan

# Whole rows of a wider table, for a rule on each column, would grow as the square of its width.
WHOLE_ROW_COLUMNS, LEADING_COLUMNS = 100, 10
CELL_CHARACTERS = 2_000


class Samples:
    def __init__(self, scan: Scan, failing: Mapping[Rule, np.ndarray]) -> None:
        wanted = [
            found[first:last][: rule.sample_rows]
            for rule, found in failing.items()
            if len(found)
            for first, last in pairwise(np.searchsorted(found, scan.starts).tolist())
            if first < last
        ]
        positions = distinct(np.concatenate([NO_ROWS, *wanted]))
        self._places = {at: place for place, at in enumerate(positions.tolist())}
        self._cells = scan.cells_at(positions)
        self._is_whole = self._cells.num_columns <= WHOLE_ROW_COLUMNS
        names = scan.plan.header.names[: None if self._is_whole else LEADING_COLUMNS]
        columns = [list(map(_abridged, self._cells[name].to_pylist())) for name in names]
        self._leading = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def of(self, rule: Rule, positions: np.ndarray) -> list[dict[str, str | None]]:
        names = [] if self._is_whole else [*rule.columns, *rule.reads[:LEADING_COLUMNS]]
        own = {name: self._cells[name] for name in names}
        rows = []
        for at in positions[: rule.sample_rows].tolist():
            place = self._places[at]
            cells = self._leading[place]
            if own:
                cells = cells | {
                    name: _abridged(texts[place].as_py()) for name, texts in own.items()
                }
            rows.append(cells)
        return rows


def _abridged(text: str | None) -> str | None:
    return f"{text[:CELL_CHARACTERS]}..." if text and len(text) > CELL_CHARACTERS else text
