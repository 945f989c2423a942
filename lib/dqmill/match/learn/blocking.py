"""The pairs worth comparing: records that share a key in a block that is small enough.

Each key is a table of (record, value). Its pairs are that table joined to itself on the value,
for the values whose COUNT is within the key's limit, so any SQL engine can find the same pairs.
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np
from dqmill.core import DqError
from dqmill.match.comparisons.base import Comparison, Key
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.encoded import look_up, tally
from dqmill.match.graph import distinct, spans
from dqmill.match.learn.blocks import MOST_PAIRS_A_BLOCK, Copies, Space, blocks
from dqmill.match.workers import HERE, Workers

# Gives the pairs that one key finds, packed.
Search = Callable[[], np.ndarray]

MOST_PARTS = 8
# With fewer fields than this, records also meet by parts of a value.
ENOUGH_FIELDS = 6
# From this many records, any three of the best few fields are a key too.
MANY_RECORDS, PARTS_IN_THREES = 20_000, 4
VERY_MANY_RECORDS = 100_000

ALL_PAIRS_UP_TO = 20_000
# However small the budget, a block of three records is compared.
FEWEST_PAIRS_A_BLOCK = 3
# Fibonacci hashing, into a table with a few times as many slots as rows.
GOLDEN_RATIO, SPARE_HASH_BITS = np.uint64(0x9E3779B97F4A7C15), 1


def choose_keys(fields: list[Comparison], copies: Copies) -> list[Key]:
    """The most telling fields alone and in twos, and the keys that are their own."""
    ranked = sorted(
        fields, key=lambda field: -usefulness(Comparison.of_records(field, copies.usual))
    )
    ranked = [field for field in ranked if field.is_key] or ranked
    parts = [field.name for field in ranked[:MOST_PARTS]]
    keys: list[Key] = [(part,) for part in parts] + list(combinations(parts, 2))
    for field in [f for f in ranked if f.name in parts or f.kind in NAME_KINDS]:
        keys += field.keys()
        if len(ranked) < ENOUGH_FIELDS:
            loose = field.loose_keys([part for part in parts if part != field.name])
            if len(copies.usual) > VERY_MANY_RECORDS and len(ranked) > PARTS_IN_THREES:
                # Whole fields find nearly every pair, and part of a name with a field the rest.
                loose = [key for key in loose if len(key) > 1 and field.kind in NAME_KINDS]
            keys += loose
    if len(copies.usual) > MANY_RECORDS:
        keys += list(combinations(parts[:PARTS_IN_THREES], 3))
    return keys


def usefulness(field: Comparison) -> float:
    """Bits that a value gives, times the share of records that have one."""
    counts = field.values.counts
    filled = max(counts.sum(), 1)
    return float(-np.log2(max(np.sum((counts / filled) ** 2), 1e-9)) * filled / len(field.codes))


def searches(
    fields: list[Comparison], copies: Copies, keys: list[Key], budget: int
) -> list[Search]:
    """One for each key. It holds only that key's parts, so that it can run anywhere."""
    space = copies.space
    if not keys:
        if space.pairs > max(budget, ALL_PAIRS_UP_TO):
            raise DqError(
                f"With no keys there are {space.pairs:,} pairs, and the budget is {budget:,}.",
                advice="Name some keys, leave them to be chosen, or raise the budget.",
            )
        return [lambda: space.packed(*space.everything())]
    blocker = Blocker(fields, copies, keys, budget)
    # A record that is paired with itself stands for the pairs among its copies.
    repeated = np.flatnonzero((copies.size > 1) & (not copies.linking))
    by_key: list[Search] = [partial(blocker.only(key).pairs, key) for key in keys]
    return [*by_key, partial(space.packed, repeated, repeated)]


def find_candidates(
    searches: list[Search], copies: Copies, space: Space, parts: int = 1, workers: Workers = HERE
) -> list[np.ndarray]:
    """Packed pairs of record numbers, each once, in rising order through so many parts."""

    def with_copies(groups: list[np.ndarray]) -> list[np.ndarray]:
        found = _united(groups)
        first, second = space.unpacked(found)
        more = space.packed(*copies.expand(first, second))
        return space.split(np.append(found[first != second], more), parts)

    found = workers.regroup(lambda search: space.split(search(), parts), searches)
    return workers.each(_united, workers.regroup(with_copies, found))


def _united(groups: list[np.ndarray]) -> np.ndarray:
    return distinct(np.concatenate(groups))


class Blocker:
    def __init__(
        self, fields: list[Comparison], copies: Copies, keys: list[Key], budget: int
    ) -> None:
        self.space, self.share = copies.space, budget // len(keys)
        named = {field.name: field for field in fields}
        parts = sorted({part for key in keys for part in key})
        self.parts, self.is_first = {part: _filed(part, named) for part in parts}, copies.is_first
        # A record that one part places in a small block needs no longer key with that part.
        self.settled = {
            key[0]: self._is_settled(self._of_firsts(key[0])) for key in keys if len(key) == 1
        }

    def only(self, key: Key) -> Self:
        some = copy(self)
        some.parts = {part: self.parts[part] for part in key}
        some.settled = {part: self.settled[part] for part in key if part in self.settled}
        return some

    def _of_firsts(self, part: str) -> np.ndarray:
        """Further copies of a record are in no block."""
        return np.where(self.is_first, self.parts[part].reshape(-1, self.space.records), -1).ravel()

    def table(self, key: Key) -> tuple[np.ndarray, np.ndarray]:
        """The key's rows: a record and a value. A record with a blank part has none."""
        if len(key) == 1:
            filled = np.flatnonzero((values := self._of_firsts(key[0])) >= 0)
            return (filled % self.space.records).astype(np.int32), values[filled]
        wanted = self.is_first.copy()
        for part in key:
            if len(self.parts[part]) != self.space.records or part.endswith(("words", "pairs")):
                raise DqError(f'The key "{part}" cannot be combined with another.')
            wanted &= (self.parts[part] >= 0) & ~self.settled.get(part, np.False_)
        records = np.flatnonzero(wanted)
        values = np.zeros(len(records), np.int64)
        for part in key:
            values *= self.parts[part].max() + 1
            values += self.parts[part][records]
        return records.astype(np.int32), values

    def pairs(self, key: Key) -> np.ndarray:
        records, values = self.table(key)
        if len(key) > 1:
            records, values = self._repeated(records, values)
        records, starts, sizes = blocks(records, values)
        del values
        starts, sizes = starts[sizes > 1], sizes[sizes > 1]
        lefts = self._lefts(records, starts, sizes)
        cost = self._cost(sizes, lefts)
        kept = (cost > 0) & (cost <= self.limit(cost))
        starts, sizes, lefts = starts[kept], sizes[kept], lefts[kept]
        one, block = spans(starts, lefts)
        begins = one + 1 if self.space.right is None else (starts + lefts)[block]
        other, which = spans(begins, (starts + sizes)[block] - begins)
        return self.space.packed(records[one][which], records[other])

    def _repeated(self, records: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose value may make a pair. To hash costs less than to sort the others too."""
        bits = len(values).bit_length() + SPARE_HASH_BITS
        slots = values.view(np.uint64) * GOLDEN_RATIO
        slots = np.right_shift(slots, np.uint64(64 - bits), out=slots).view(np.int64)
        if self.space.right is None:
            kept = (np.bincount(slots) > 1)[slots]
        else:
            ours, theirs = np.split(slots, [np.searchsorted(records, self.space.left)])
            seen = np.zeros(1 << bits, np.int8)
            seen[ours] = 1
            seen[theirs] |= 2
            kept = seen[slots] == 3
        rows = np.flatnonzero(kept)
        return records[rows], values[rows]

    def limit(self, cost: np.ndarray) -> int:
        """The most pairs that a block may make: small blocks go first, until the share is spent."""
        spent = np.bincount(cost[cost <= MOST_PAIRS_A_BLOCK], minlength=1)
        spent = np.cumsum(spent * np.arange(len(spent)))
        return max(int(np.searchsorted(spent, self.share, "right")) - 1, FEWEST_PAIRS_A_BLOCK)

    def _lefts(self, records: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        if self.space.right is None:
            return sizes
        before = np.append(0, np.cumsum(records < self.space.left))
        return before[starts + sizes] - before[starts]

    def _cost(self, sizes: np.ndarray, lefts: np.ndarray) -> np.ndarray:
        return sizes * (sizes - 1) // 2 if self.space.right is None else lefts * (sizes - lefts)

    def _is_settled(self, values: np.ndarray) -> np.ndarray:
        size = values.max(initial=0) + 1
        if len(values) != self.space.records or size > 20 * len(values):
            return np.zeros(self.space.records, bool)
        cost = self._cost(tally(values, size), tally(values[: self.space.left], size))
        return look_up(cost <= self.limit(cost), values, True)


def _filed(part: str, fields: dict[str, Comparison]) -> np.ndarray:
    """Each record's value, or -1. A cut that files a record several times repeats the records."""
    name, _, cut = (part, "", "") if part in fields else part.rpartition(":")
    filed = fields[name].key_values(cut) if name in fields else None
    if filed is None:
        raise DqError(f'There is no key "{part}".', advice=f"The fields are: {', '.join(fields)}.")
    return filed[0] if len(filed) == 1 else np.concatenate(filed)
