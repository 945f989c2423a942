"""The rows that a comparison found, kept as Arrow tables until someone asks for them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from dqmill.diff import shelves
from dqmill.diff.cells import codes, differ
from dqmill.diff.pairing import take
from dqmill.diff.shelves import RowsByKey, RowsByLine, Shelf
from dqmill.tables import arrays

COMMONEST = 5


class Findings:
    """The first column of every table here is a line."""

    def __init__(self) -> None:
        self.added = RowsByLine()
        self.removed = RowsByLine()
        self.changed = RowsByLine()
        self.repeats = RowsByLine()
        self._new_width = 0
        # A pile for each compared column, of its old and new cells where they differ.
        self._cells = Shelf(shelves.RESULT_BYTES)
        self._piles: dict[str, int] = {}
        self.cells_changed: Counter[str] = Counter()

    def keep_changed(self, old: pa.Table, new: pa.Table) -> None:
        self._new_width = new.num_columns
        self.changed.add(pa.table(new.columns + old.columns, new.column_names + old.column_names))
        for name in old.column_names[1:] if len(old) else ():
            if (unequal := differ(old[name], new[name])).any():
                cells = pa.table([old[name], new[name]], ["old", "new"])
                cells = cells.filter(arrays.booleans(unequal))
                pile = self._piles.setdefault(name, len(self._piles))
                self._cells.put_parts({pile: cells}, cells.get_total_buffer_size())
                self.cells_changed[name] += len(cells)

    def keep_repeats(self, keys: pa.Table, in_old: np.ndarray, in_new: np.ndarray) -> None:
        keys = keys.append_column(" in old", arrays.numbers(in_old))
        self.repeats.add(keys.append_column(" in new", arrays.numbers(in_new)))

    def old_and_new(self, changed: pa.Table) -> tuple[pa.Table, pa.Table]:
        places = range(changed.num_columns)
        return changed.select(places[self._new_width :]), changed.select(places[: self._new_width])

    def changed_cells(self, name: str) -> Iterator[pa.Table]:
        return self._cells.each(self._piles[name])


def commonest(changes: Iterator[pa.Table]) -> list[tuple[str, str, int]]:
    """The commonest old-to-new pairs. Ties go by text, so the order of the rows has no say."""
    best: list[tuple[int, str, str]] = []
    for part in RowsByKey(changes, [0, 1]).parts():
        _, firsts, counts = np.unique(codes(part.columns), return_index=True, return_counts=True)
        leading = counts >= np.sort(counts)[-COMMONEST:].min(initial=len(part))
        texts = [column.fill_null(arrays.scalar("")) for column in take(part, firsts[leading])]
        ranked = pa.table([arrays.numbers(-counts[leading]), *texts], ["rank", "old", "new"])
        top = ranked.sort_by([(name, "ascending") for name in ranked.column_names])[:COMMONEST]
        best += zip(*top.to_pydict().values(), strict=True)
    return [(old, new, -rank) for rank, old, new in sorted(best)[:COMMONEST]]
