"""Which entry of a ledger each of today's records continues, and which id each cluster inherits."""

import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from dqmill.match.cells import (
    PackedRows,
    are_filled,
    differ,
    numbered,
    places,
    places_in_sorted,
    unpacked,
)
from dqmill.match.encoded import look_up
from dqmill.match.graph import components
from dqmill.match.ids.ledger import Ledger
from dqmill.match.likeness import BESIDE_A_NEW_VALUE, BESIDE_A_TYPO, Values
from dqmill.match.row_numbers import count_the_rows, have_shifted
from dqmill.tables import release_memory

NOBODY, SEVERAL = -1, -2
# Values that more departed records share cannot single one out.
MOST_NEAR = 50


@dataclass(frozen=True)
class Delivery:
    """Today's records, in the order of their ids."""

    records: pa.Array
    values: PackedRows
    # Each record's cluster, numbered from 0.
    groups: np.ndarray
    # Rows of events that found no record of their person to link to.
    unlinked: np.ndarray
    # Pairs of rows that a verdict keeps apart.
    apart: np.ndarray


class Trace:
    """`entries` has the entry that each record continues, and `holders` that entry's id, or -1.

    `by_id` has the entry with the record's own id, which may be a stranger's. `lookalikes` are the
    records that resemble that entry, but have only a row's number to show that they continue it.
    """

    def __init__(self, ledger: Ledger, now: Delivery, earlier: "Trace | None" = None) -> None:
        """A trace through `earlier` parts of the ledger spares comparing the same values again."""
        self.ledger, self._now = ledger, now
        self.by_id = self._same_ids()
        self.entries = self.by_id.copy()
        release_memory()
        self.changed = self._changed(earlier)
        self.lookalikes = self.changed[:0]
        if len(ledger.rows) and (self.changed.size or (self.by_id < 0).any()) and now.values.any():
            release_memory()
            self._follow_values()
        self.holders = self._holders_of(self.entries)
        release_memory()

    def _same_ids(self) -> np.ndarray:
        found = np.full(len(self._now.records) + 1, NOBODY, np.int32)
        for entries, table in self.ledger.history.scan(self.ledger.rows, ["record"]):
            found[places_in_sorted(table[0], self._now.records)] = entries
        return found[:-1]

    def _changed(self, earlier: "Trace | None") -> np.ndarray:
        """The records whose values are not those of the entry with their id."""
        rows = look_up(self.ledger.rows, self.by_id, NOBODY)
        if earlier and all(map(operator.is_, earlier.ledger.parts, self.ledger.parts)):
            is_equal = rows == look_up(earlier.ledger.rows, earlier.by_id, NOBODY)
            is_equal &= rows < sum(part.size for part in earlier.ledger.parts)
            is_equal[earlier.changed] = False
            rows[is_equal] = NOBODY
        records, is_changed = np.flatnonzero(rows >= 0), np.zeros(len(rows), bool)
        for own, table in self.ledger.history.scan(rows[records], ["values"]):
            is_changed[records[own]] = differ(self._now.values.pack(records[own]), table[0])
        return np.flatnonzero(is_changed)

    @cached_property
    def _unsettled(self) -> tuple[np.ndarray, pa.Table]:
        """The entries that no record has kept as they were. Only these are ever looked at."""
        is_kept = np.zeros(len(self.ledger.rows) + 1, bool)
        is_kept[self.by_id] = True
        is_kept[self.by_id[self.changed]] = False
        entries = np.flatnonzero(~is_kept[:-1])
        return entries, self.ledger.history.take(self.ledger.rows[entries])

    def unsettled(self, entries: np.ndarray) -> pa.Table:
        every, table = self._unsettled
        return table.take(np.searchsorted(every, entries))

    def _stored(self, entries: np.ndarray) -> pa.ChunkedArray:
        return self.unsettled(entries)["values"]

    def _holders_of(self, entries: np.ndarray) -> np.ndarray:
        return look_up(self.ledger.holders, entries, NOBODY)

    def _follow_values(self) -> None:
        self.entries[self.changed] = NOBODY
        self._find_reissued()
        kept = self._still_their_own()
        self.entries[kept] = self.by_id[kept]
        self._find_corrected()

    def _still_their_own(self) -> np.ndarray:
        """The changed records that are still about the person who had their record id."""
        rows, likeness = self.changed, self.ledger.likeness
        if not len(rows):
            return rows
        # A record whose old values turned up under another number has passed its own number on.
        is_own = (self.entries[rows] < 0) & self._unclaimed()[self.by_id[rows]]
        is_own[is_own] = ~self._is_renumbered(rows[is_own])
        is_own[is_own] = [not likeness.is_stranger(*pair) for pair in self._versions(rows[is_own])]
        shifted = have_shifted(self._now.records.take(rows), ~is_own)[is_own]
        rows = rows[is_own]
        judged = zip(self._versions(rows), shifted, strict=True)
        doubted = np.array([likeness.may_be_another(*pair, not own) for pair, own in judged], bool)
        unshifted = doubted & ~shifted
        doubted[unshifted] = count_the_rows(
            self._now.records.take(rows[unshifted]), self._now.records
        )
        self.lookalikes = rows[doubted]
        return rows[~doubted]

    def _versions(self, rows: np.ndarray) -> Iterator[tuple[Values, Values]]:
        return zip(self._old(self.by_id[rows]), self._new(rows), strict=True)

    def _unclaimed(self) -> np.ndarray:
        free = np.ones(len(self.ledger.rows), bool)
        free[self.entries[self.entries >= 0]] = False
        return free

    def _is_renumbered(self, rows: np.ndarray) -> np.ndarray:
        """Whether a row's old or new values stand under another number, however little they tell.

        A common name is too weak to bring an id along, but it shows that the numbers have moved.
        """
        old, new = self._stored(self.by_id[rows]), self._now.values.take(rows)
        untraced = self._now.values.take(np.flatnonzero(self.entries < 0))
        left = self._stored(np.flatnonzero(self._unclaimed() & self.ledger.is_present))
        went = (places(old, untraced) >= 0) & are_filled(old)
        return went | (places(new, left) >= 0) & are_filled(new)

    def _find_reissued(self) -> None:
        """The same values under another record id, where they fit one person only."""
        free, rows = np.flatnonzero(self._unclaimed()), np.flatnonzero(self.entries < 0)
        values = self._now.values.take(rows)
        found = places(values, self._stored(free))
        values, rows, found = values.filter(found >= 0), rows[found >= 0], free[found[found >= 0]]
        if not len(rows):
            return
        alike, values = np.zeros(len(self.ledger.rows), np.int32), values.unique()
        for entries, table in self.ledger.history.scan(self.ledger.rows, ["values"]):
            alike[entries] = places(table[0], values) + 1
        single = _sole(alike, self.ledger.holders)[alike[found]] >= 0
        rows, found = rows[single], found[single]
        # Namesakes come and go, so it takes more to know someone who has been away.
        was_here = self.ledger.is_present[found]
        weights = [self.ledger.likeness.weight(values.values()) for values in self._new(rows)]
        sure = np.array(weights) >= np.where(was_here, BESIDE_A_TYPO, BESIDE_A_NEW_VALUE)
        self.entries[rows[sure]] = found[sure]

    def _find_corrected(self) -> None:
        """Pair those who just left with clusters that are wholly new, if one value parts them."""
        now, ledger = self._now, self.ledger
        holders = self._holders_of(self.entries)
        left = ledger.is_present & self._unclaimed()
        left = np.flatnonzero(left & ~np.isin(ledger.holders, holders[~now.unlinked]))
        left = left[are_filled(self._stored(left))]
        arrived = np.flatnonzero(~np.isin(now.groups, now.groups[holders >= 0]))
        if not (len(left) and len(arrived)):
            return
        old, near = dict(zip(left.tolist(), self._old(left), strict=True)), defaultdict(list)
        # One entry stands for all that are equal.
        distinct = {
            (ledger.holders[entry], *values.items()): entry for entry, values in old.items()
        }
        for entry in distinct.values():
            for key in _all_but_one(old[entry]):
                near[key].append(entry)
        few = {key: entries for key, entries in near.items() if len(entries) <= MOST_NEAR}
        pairs = [
            (row, entry)
            for row, values in zip(arrived.tolist(), self._new(arrived), strict=True)
            for entry in {one for key in _all_but_one(values) for one in few.get(key, ())}
            if ledger.likeness.is_correction(old[entry], values)
        ]
        if pairs:
            rows, entries = np.array(pairs).T
            groups, ids = now.groups[rows], ledger.holders[entries]
            sure = (_sole(groups, ids)[groups] >= 0) & (_sole(ids, groups)[ids] >= 0)
            self.entries[rows[sure]] = entries[sure]

    def held(self) -> np.ndarray:
        """The unlinked events that stay with their person, since nothing says that they are not
        theirs: the roster dropped the person, or changed a value by which they were linked.
        """
        now, holders = self._now, self.holders
        loose = now.unlinked & (holders >= 0)
        if not loose.any():
            return loose
        rows = np.flatnonzero(np.isin(holders, holders[loose]))
        rows = rows[np.isin(rows, self.changed) | (self.entries[rows] != self.by_id[rows])]
        old = self._stored(self.entries[rows])
        rows = rows[differ(now.values.take(rows), old) & are_filled(old)]
        versions = zip(self._old(self.entries[rows]), self._new(rows), strict=True)
        is_mended = np.array([self.ledger.likeness.is_correction(*pair) for pair in versions], bool)
        listed = ~now.unlinked
        listed[rows[is_mended]] = False
        was_held = self.ledger.is_held[self.entries]
        gone = self.ledger.is_present.copy()
        gone[self.by_id[(self.by_id >= 0) & (self.by_id == self.entries)]] = False
        upset = np.append(self.ledger.holders[gone], holders[rows[is_mended]])
        held = loose & (was_held | (np.isin(holders, upset) & ~np.isin(holders, holders[listed])))
        held[rows[~is_mended]] = False
        return held

    def _old(self, entries: np.ndarray) -> Iterator[Values]:
        return map(unpacked, self._stored(entries).to_pylist())

    def _new(self, rows: np.ndarray) -> Iterator[Values]:
        return map(unpacked, self._now.values.take(rows).to_pylist())


def _all_but_one(values: Values) -> Iterator[int]:
    items = tuple(values.items())
    yield hash(items)
    yield from (hash(items[:at] + items[at + 1 :]) for at in range(len(items)))


def _sole(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each key, the one value that it comes with, or else NOBODY or SEVERAL."""
    found = np.full(keys.max(initial=-1) + 1, NOBODY, np.int32)
    found[keys] = values
    found[keys[found[keys] != values]] = SEVERAL
    return found


def kept_together(
    now: Delivery, holders: np.ndarray, held: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The groups after `held` rows, and new rows that equal them, have joined their people.

    Also the rows that did so.
    """
    if not held.any():
        return now.groups, held
    new = now.unlinked & (holders < 0)
    rows = np.flatnonzero(held | new)
    values, alike, known = now.values.take(rows), np.zeros(len(held), np.int32), held.copy()
    alike[rows] = numbered(values)[0]
    known[rows] &= are_filled(values)
    owner = _sole(np.append(alike[known], alike.max() + 1), np.append(holders[known], NOBODY))
    holders = np.where(new, owner[alike], holders)
    held = (held | new) & (holders >= 0)
    # A group joins whole, so it must be one person's, with no row at odds with that person.
    person = _sole(
        np.append(now.groups[held], now.groups.max() + 1), np.append(holders[held], NOBODY)
    )
    joining = np.where(person[now.groups] == NOBODY, holders, person[now.groups])
    a, b = now.apart[joining[now.apart[:, 0]] == joining[now.apart[:, 1]]].T
    # Of two groups that must part, the one goes that is at odds with more rows.
    a, b = now.groups[a], now.groups[b]
    size = np.bincount(now.groups, minlength=len(person))
    odds = np.bincount(np.append(a, b), minlength=len(person)) / size.clip(1) * (person >= 0)
    person[np.where(odds[a] > odds[b], a, b)] = NOBODY
    held &= person[now.groups] >= 0
    home = np.zeros(holders.max() + 1, np.int64)
    for rows in (held, ~now.unlinked & (holders >= 0)):
        home[holders[rows]] = now.groups[rows]
    joined = components(now.groups.max() + 1, now.groups[held], home[holders[held]])
    return joined[now.groups], held


def heirs(holders: np.ndarray, seniority: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each group's id, or -1. An id follows most of its records, or on a tie its first.

    A group that inherits several keeps the oldest.
    """
    inherited = np.full(groups.max(initial=-1) + 1, NOBODY, np.int32)
    rows = np.flatnonzero(holders >= 0).astype(np.int32)
    ids, homes = holders[rows], groups[rows]
    heir = _sole(ids, homes)
    torn = heir[ids] == SEVERAL
    if torn.any():
        by_age = np.argsort(seniority[rows[torn]], kind="stable")
        votes = ids[torn][by_age].astype(np.int64) * len(inherited) + homes[torn][by_age]
        votes, first, count = np.unique(votes, return_index=True, return_counts=True)
        winners = votes[np.lexsort((first, -count))]
        chosen, best = np.unique(winners // len(inherited), return_index=True)
        heir[chosen] = winners[best] % len(inherited)
    claimed = np.flatnonzero(heir >= 0).astype(np.int32)
    inherited[heir[claimed]] = len(heir)
    np.minimum.at(inherited, heir[claimed], claimed)
    return inherited
