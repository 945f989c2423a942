"""Which new row continues which old row, and the rows that differ, kept as Arrow tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from dqmill.diff import spill
from dqmill.diff.sides import all_blank, codes, differ
from dqmill.diff.spill import RowsByKey, RowsByLine, SpillBuffer
from dqmill.tables import arrays, hashes

NONE = -1


@dataclass
class Pairing:
    # For each new row, the position of its old row, or NONE.
    partners: np.ndarray
    # For each repeated key: its first row, counting the new rows after the old, and how many
    # old and new rows have it.
    repeats: tuple[np.ndarray, np.ndarray, np.ndarray]
    blank_keys: tuple[int, int]


def sorted_hashes(keys: pa.Table, row_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """The hashes that just one row has, in order, and those rows."""
    bits = np.uint64(row_bits)
    # Sorting plain numbers is several times faster than argsort, so each carries its row.
    packed = (hashes(keys) >> bits << bits) | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    hashed = packed >> bits
    alone = np.ones(len(hashed) + 1, bool)
    alone[1:-1] = hashed[1:] != hashed[:-1]
    alone = alone[1:] & alone[:-1]
    return hashed[alone], (packed[alone] & np.uint64(2**row_bits - 1)).view(np.int64)


def likely_partners(
    old: tuple[np.ndarray, np.ndarray], new: tuple[np.ndarray, np.ndarray], new_rows: int
) -> np.ndarray:
    """For each new row, the only old row with its hash, or NONE. Takes two `sorted_hashes`."""
    partners = np.full(new_rows, NONE)
    if len(old[0]):
        places = np.minimum(np.searchsorted(old[0], new[0]), len(old[0]) - 1)
        partners[new[1]] = np.where(old[0][places] == new[0], old[1][places], NONE)
    return partners


def pair_exactly(old: pa.Table, new: pa.Table, key: Sequence[str]) -> Pairing:
    """Equal rows pair off first. Then a key pairs two rows if it has just one left on each side.

    Any other choice among the rows of a repeated key would be a guess, as would pairing two rows
    because both lack a key.
    """
    both, split = pa.concat_tables([old, new]), len(old)
    has_both = len(old) and len(new)
    partners = _pair_equals(codes(both.columns), split) if has_both else np.full(len(new), NONE)
    if not key:
        nothing = np.zeros(0, np.int64)
        return Pairing(partners, (nothing, nothing, nothing), (0, 0))
    key_columns = both.select(key).columns
    keys, blank = codes(key_columns), all_blank(key_columns)

    def tally(rows: np.ndarray) -> np.ndarray:
        return np.bincount(keys[rows], minlength=len(both))

    keyed = np.flatnonzero(~blank)
    free = keyed[np.concatenate([unclaimed(partners, split), partners == NONE])[keyed]]
    is_pair = (tally(free[free < split]) == 1) & (tally(free[free >= split]) == 1)
    free = free[is_pair[keys[free]]]
    olds, news = free[np.argsort(keys[free], kind="stable")].reshape(-1, 2).T
    partners[news - split] = olds

    in_old, in_new = tally(keyed[keyed < split]), tally(keyed[keyed >= split])
    repeated = np.flatnonzero((in_old > 1) | (in_new > 1))
    firsts = np.unique(keys, return_index=True)[1][repeated]
    blanks = int(blank[:split].sum()), int(blank[split:].sum())
    return Pairing(partners, (firsts, in_old[repeated], in_new[repeated]), blanks)


def unclaimed(partners: np.ndarray, old_rows: int) -> np.ndarray:
    """Whether each old row is without a partner."""
    free = np.ones(old_rows + 1, bool)
    free[partners] = False
    return free[:-1]


def take(table: pa.Table, rows: np.ndarray) -> pa.Table:
    """A few rows in any order. Arrow's own take would first copy each column into one piece."""
    wanted = np.zeros(len(table), bool)
    wanted[rows] = True
    ordered = np.flatnonzero(wanted)
    table = table if len(ordered) == len(table) else table.filter(arrays.booleans(wanted))
    if np.array_equal(ordered, rows):
        return table
    return table.take(arrays.numbers(np.searchsorted(ordered, rows)))


def _pair_equals(values: np.ndarray, split: int) -> np.ndarray:
    """The n-th new row with some value is paired with the n-th old row that has it."""
    order = np.argsort(values, kind="stable")
    totals = np.bincount(values)
    starts = (np.cumsum(totals) - totals)[values[split:]]
    in_old = np.bincount(values[:split], minlength=len(totals))[values[split:]]
    places = np.empty(len(values), np.int64)
    places[order] = np.arange(len(values))
    mirrored = places[split:] - in_old
    return np.where(mirrored - starts < in_old, order[mirrored], NONE)


COMMONEST = 5


class Findings:
    """The first column of every table here is a line."""

    def __init__(self) -> None:
        self.added = RowsByLine()
        self.removed = RowsByLine()
        self.changed = RowsByLine()
        self.repeats = RowsByLine()
        # For each removed column, the line, key and value where a row stayed and its value did not.
        self.lost: defaultdict[str, RowsByLine] = defaultdict(RowsByLine)
        self._new_width = 0
        # A pile for each compared column, of its old and new cells where they differ.
        self._cells = SpillBuffer(spill.RESULT_BYTES)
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
