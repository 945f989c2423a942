"""The pairs worth comparing: records that share a key in a block that is small enough.

Each key is a table of (record, value). Its pairs are that table joined to itself on the value,
for the values whose COUNT is within the key's limit, so any SQL engine can find the same pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from dqmill.errors import DqError
from dqmill.match.learn.fields import Field
from dqmill.match.learn.text import Text
from dqmill.match.learn.tokens import distinct
from dqmill.match.learn.values import in_parallel, look_up, spans, tally

ALL_PAIRS_UP_TO = 20_000
MOST_PAIRS_A_BLOCK = 600
MOST_PARTS = 8
# In a block of records that agree on everything, each meets this many of its neighbours.
WINDOW = 2

Key = tuple[str, ...]


@dataclass(frozen=True)
class Space:
    """All possible pairs. Records are numbered through the left table and then the right one."""

    left: int
    # None within one table.
    right: int | None

    @property
    def records(self) -> int:
        return self.left + (self.right or 0)

    @property
    def pairs(self) -> int:
        return self.left * (self.left - 1) // 2 if self.right is None else self.left * self.right

    def default_budget(self) -> int:
        return min(120 * self.records, 3_000_000) + 5 * self.records

    def everything(self) -> tuple[np.ndarray, np.ndarray]:
        if self.right is None:
            return np.triu_indices(self.left, 1)
        first, second = np.divmod(np.arange(self.pairs), max(self.right, 1))
        return first, second + self.left

    def sample(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        if self.pairs <= size:
            return self.everything()
        draws = pd.util.hash_array(np.arange(2 * size)).astype(np.int64).reshape(2, size)
        first = draws[0] % self.left
        if self.right is None:
            return first, (first + 1 + draws[1] % (self.left - 1)) % self.left
        return first, self.left + draws[1] % self.right


def choose_keys(fields: list[Field], space: Space) -> list[Key]:
    """The most telling fields alone and in twos, and the rare words of texts."""
    ranked = sorted(fields, key=lambda field: -_usefulness(field))
    ranked = [field for field in ranked if field.kind not in ("suffix", "middle_name")]
    parts = [field.name for field in ranked[:MOST_PARTS]]
    keys: list[Key] = [(part,) for part in parts] + list(combinations(parts, 2))
    for field in ranked[:MOST_PARTS]:
        if isinstance(field, Text):
            keys += [(f"{field.name}:words",)]
            if len(ranked) < 6:
                keys += [(f"{field.name}:word pairs",)]
                keys += [(f"{field.name}:rarest", part) for part in parts[:3] if part != field.name]
        if len(ranked) < 6 and field.kind not in ("category", "number", "date"):
            others = [part for part in parts if part != field.name][:2]
            for cut in (f"{field.name}:start", f"{field.name}:end"):
                keys += [(cut,), *((cut, other) for other in others)]
    if {"given_name", "surname"} <= {field.kind for field in fields}:
        keys.append(("surname:either",))
    if space.records > 20_000:
        keys += list(combinations(parts[:4], 3))
    return keys


def _usefulness(field: Field) -> float:
    """Bits that a value gives, times the share of records that have one."""
    counts = field.values.counts
    filled = max(counts.sum(), 1)
    return float(-np.log2(max(np.sum((counts / filled) ** 2), 1e-9)) * filled / len(field.codes))


def find_candidates(
    fields: list[Field], space: Space, keys: list[Key], budget: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of record numbers, sorted, each once."""
    if not keys:
        return space.everything()
    blocker = Blocker(fields, space, keys, budget)
    found = in_parallel(blocker.pairs, keys)
    return np.divmod(distinct(np.concatenate([*found, blocker.twins()])), space.records)


class Blocker:
    def __init__(self, fields: list[Field], space: Space, keys: list[Key], budget: int) -> None:
        self.fields = {field.name: field for field in fields}
        self.space = space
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
        records, starts, sizes = blocks(*self.table(key))
        lefts = self._lefts(records, starts)
        cost = self._cost(sizes, lefts)
        kept = (cost > 0) & (cost <= self.limit(cost))
        starts, sizes, lefts = starts[kept], sizes[kept], lefts[kept]
        one, block = spans(starts, lefts)
        begins = one + 1 if self.space.right is None else (starts + lefts)[block]
        other, which = spans(begins, (starts + sizes)[block] - begins)
        return records[one][which] * self.space.records + records[other]

    def limit(self, cost: np.ndarray) -> int:
        """The most pairs that a block may make: small blocks go first, until the share is spent."""
        spent = np.bincount(cost[cost <= MOST_PAIRS_A_BLOCK], minlength=1)
        spent = np.cumsum(spent * np.arange(len(spent)))
        return max(int(np.searchsorted(spent, self.share, "right")) - 1, 3)

    def twins(self) -> np.ndarray:
        """Records that agree on everything meet, however many of them there are."""
        values = np.zeros(self.space.records, np.int64)
        for field in self.fields.values():
            values = values * 1_000_003 + field.codes
        records, starts, sizes = blocks(np.arange(self.space.records), values)
        at, block = spans(starts[sizes > 1], sizes[sizes > 1])
        lefts = self._lefts(records, starts)[sizes > 1][block]
        starts, ends = starts[sizes > 1][block], (starts + sizes)[sizes > 1][block]
        found = []
        for step in range(WINDOW):
            if self.space.right is None:
                other = starts + step
                fit = other < at
            else:
                is_left = at < starts + lefts
                other = starts + step + lefts * is_left
                fit = other < np.where(is_left, ends, starts + lefts)
            first, second = np.sort([records[at[fit]], records[other[fit]]], axis=0)
            found.append(first * self.space.records + second)
        return np.concatenate(found)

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
        everyone = np.arange(self.space.records)
        if isinstance(field, Text) and cut in ("words", "word pairs", "rarest"):
            columns = [look_up(found, field.codes, -1) for found in _word_keys(field, cut)]
            return np.tile(everyone, len(columns)), np.concatenate(columns)
        either = cut == "either" and name == "surname" and "given name" in self.fields
        if field is None or not (either or cut in ("", "start", "end")):
            raise DqError(
                f'There is no key "{part}".', advice=f"The fields are: {', '.join(self.fields)}."
            )
        return everyone, field.key(cut)


def _word_keys(field: Text, cut: str) -> Iterator[np.ndarray]:
    tokens = field.tokens
    most = {"rarest": 1, "words": 5, "word pairs": 5}[cut]
    rarest = [tokens.rarest(place) for place in range(min(most, tokens.lengths.max()))]
    if cut != "word pairs" or len(rarest) == 1:
        yield from rarest
        return
    for one, other in combinations(rarest, 2):
        yield np.where(other < 0, -1, one * len(tokens.weight) + other)


def blocks(records: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The records sorted by value and then by number, with each block's start and size."""
    bits = int(records.max(initial=0)).bit_length()
    if values.min(initial=0) < 0 or int(values.max(initial=0)) >> (63 - bits):
        values = pd.factorize(values)[0]
    packed = np.sort((values.astype(np.int64) << bits) | records)
    starts = np.flatnonzero(np.diff(packed >> bits, prepend=-1))
    return packed & ((1 << bits) - 1), starts, np.diff(starts, append=len(packed))
