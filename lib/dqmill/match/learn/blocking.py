"""The pairs worth comparing: records that share a key in a block that is small enough.

Each key is a table of (record, value). Its pairs are that table joined to itself on the value,
for the values whose COUNT is within the key's limit, so any SQL engine can find the same pairs.
"""

from itertools import combinations

import numpy as np
from dqmill.core import DqError
from dqmill.match.comparisons.base import Comparison, Key
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.encoded import Spread, in_threads, look_up, tally
from dqmill.match.graph import distinct, spans
from dqmill.match.learn.blocks import MOST_PAIRS_A_BLOCK, Copies, blocks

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
    ranked = sorted(fields, key=lambda field: -usefulness(field.of_records(copies.usual)))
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


def find_candidates(
    fields: list[Comparison],
    copies: Copies,
    keys: list[Key],
    budget: int,
    spread: Spread = in_threads,
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of record numbers, sorted, each once."""
    space = copies.space
    if not keys:
        if space.pairs > max(budget, ALL_PAIRS_UP_TO):
            raise DqError(
                f"With no keys there are {space.pairs:,} pairs, and the budget is {budget:,}.",
                advice="Name some keys, leave them to be chosen, or raise the budget.",
            )
        return space.everything()
    blocker = Blocker(fields, copies, keys, budget)
    found = distinct(np.concatenate(spread(blocker.pairs, keys)))
    first, second = copies.expand(*np.divmod(found, space.records))
    more = distinct(first * space.records + second)
    places = np.searchsorted(found, more)
    new = np.append(found, -1)[places] != more
    return np.divmod(np.insert(found, places[new], more[new]), space.records)


class Blocker:
    def __init__(
        self, fields: list[Comparison], copies: Copies, keys: list[Key], budget: int
    ) -> None:
        self.fields = {field.name: field for field in fields}
        self.copies, self.space = copies, copies.space
        self.share = budget // len(keys)
        self.parts = {part: self._part(part) for part in sorted({p for key in keys for p in key})}
        # A record that one part places in a small block needs no longer key with that part.
        self.settled = {
            key[0]: self._is_settled(*self.parts[key[0]]) for key in keys if len(key) == 1
        }

    def table(self, key: Key) -> tuple[np.ndarray, np.ndarray]:
        """The key's rows: a record and a value. A record with a blank part has none."""
        if len(key) == 1:
            records, values = self.parts[key[0]]
            return records[values >= 0], values[values >= 0]
        wanted = np.ones(self.space.records, bool)
        for part in key:
            if len(self.parts[part][1]) != self.space.records or part.endswith(("words", "pairs")):
                raise DqError(f'The key "{part}" cannot be combined with another.')
            wanted &= (self.parts[part][1] >= 0) & ~self.settled.get(part, np.False_)
        records = np.flatnonzero(wanted)
        values = np.zeros(len(records), np.int64)
        for part in key:
            values = values * (self.parts[part][1].max() + 1) + self.parts[part][1][records]
        return records, values

    def pairs(self, key: Key) -> np.ndarray:
        records, values = self.table(key)
        if len(key) > 1:
            records, values = self._repeated(records, values)
        records, starts, sizes = blocks(records, values)
        lefts = self._lefts(records, starts)
        cost = self._cost(sizes, lefts)
        kept = (cost > 0) & (cost <= self.limit(cost))
        starts, sizes, lefts = starts[kept], sizes[kept], lefts[kept]
        one, block = spans(starts, lefts)
        begins = one + 1 if self.space.right is None else (starts + lefts)[block]
        other, which = spans(begins, (starts + sizes)[block] - begins)
        return records[one][which] * self.space.records + records[other]

    def _repeated(self, records: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose value may make a pair. To hash costs less than to sort the others too."""
        bits = len(values).bit_length() + SPARE_HASH_BITS
        slots = (values.view(np.uint64) * GOLDEN_RATIO >> np.uint64(64 - bits)).view(np.int64)
        if self.space.right is None:
            kept = np.bincount(slots)[slots] > 1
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

    def _lefts(self, records: np.ndarray, starts: np.ndarray) -> np.ndarray:
        if self.space.right is None:
            return np.diff(starts, append=len(records))
        before = np.append(0, np.cumsum(records < self.space.left))
        return np.diff(before[starts], append=before[-1])

    def _cost(self, sizes: np.ndarray, lefts: np.ndarray) -> np.ndarray:
        return sizes * (sizes - 1) // 2 if self.space.right is None else lefts * (sizes - lefts)

    def _is_settled(self, records: np.ndarray, values: np.ndarray) -> np.ndarray:
        size = values.max(initial=0) + 1
        if len(values) != self.space.records or size > 20 * len(values):
            return np.zeros(self.space.records, bool)
        cost = self._cost(tally(values, size), tally(values[: self.space.left], size))
        return look_up(cost <= self.limit(cost), values, True)

    def _part(self, part: str) -> tuple[np.ndarray, np.ndarray]:
        name, _, cut = (part, "", "") if part in self.fields else part.rpartition(":")
        field = self.fields.get(name)
        filed = field.key_values(cut) if field else None
        if filed is None:
            raise DqError(
                f'There is no key "{part}".', advice=f"The fields are: {', '.join(self.fields)}."
            )
        values = np.concatenate([np.where(self.copies.is_first, own, -1) for own in filed])
        return np.tile(np.arange(self.space.records), len(filed)), values
