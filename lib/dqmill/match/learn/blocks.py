"""All the pairs that a match could consider, and the records that share a value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from dqmill.match.comparisons.base import Comparison
from dqmill.match.graph import spans

MOST_PAIRS_A_BLOCK = 600
# Where copies are too many for all their pairs, each meets this many.
MET = 2
COUNTED = 3
AGREEING_PAIRS = 600
SAMPLED_RECORDS = 100_000
# The budget: so many pairs a record up to a limit, and past it still a few for each.
PAIRS_A_RECORD, MOST_PAIRS, FEWEST_PAIRS_A_RECORD = 125, 3_250_000, 4


@dataclass(frozen=True)
class Space:
    """Records are numbered through the left table and then the right one."""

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
        return min(
            PAIRS_A_RECORD * self.records, max(MOST_PAIRS, FEWEST_PAIRS_A_RECORD * self.records)
        )

    def everything(self) -> tuple[np.ndarray, np.ndarray]:
        if self.right is None:
            return np.triu_indices(self.left, 1)
        first, second = np.divmod(np.arange(self.pairs), max(self.right, 1))
        return first, second + self.left

    def packed(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """One number for each pair, which sorts by the first record and then by the second."""
        return first.astype(np.int64, copy=False) * self.records + second

    def unpacked(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(pairs, self.records)

    def split(self, pairs: np.ndarray, parts: int) -> list[np.ndarray]:
        """Packed pairs, sorted and cut at fixed records into parts of about one size."""
        shares = np.arange(1, parts) / parts
        if self.right is None:
            # The first of two records is the lower, and so more often low.
            shares = 1 - np.sqrt(1 - shares)
        pairs, cuts = np.sort(pairs), (shares * self.left).astype(np.int64) * self.records
        return np.split(pairs, np.searchsorted(pairs, cuts))

    def sample(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        if self.pairs <= size:
            return self.everything()
        draws = pd.util.hash_array(np.arange(2 * size)).astype(np.int64).reshape(2, size)
        first = draws[0] % self.left
        if self.right is None:
            return first, (first + 1 + draws[1] % (self.left - 1)) % self.left
        return first, self.left + draws[1] % self.right


def blocks(records: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The records sorted by value and then by number, with each block's start and size."""
    bits = int(records.max(initial=0)).bit_length()
    if values.min(initial=0) < 0 or int(values.max(initial=0)) >> (63 - bits):
        values = pd.factorize(values)[0]
    packed = values.astype(np.int64)
    packed <<= bits
    packed |= records
    packed.sort()
    is_start = np.ones(len(packed), bool)
    is_start[1:] = (packed[1:] ^ packed[:-1]) >= 1 << bits
    packed &= (1 << bits) - 1
    starts = np.flatnonzero(is_start)
    return packed, starts, np.diff(starts, append=len(packed))


def agreeing_pairs(codes: np.ndarray, across: int | None = None) -> np.ndarray:
    """A sample of the pairs that share a value; with `across`, those on both sides of it."""
    filled = np.flatnonzero(codes >= 0)
    if len(filled) > SAMPLED_RECORDS:
        filled = filled[codes[filled] % (len(filled) // SAMPLED_RECORDS) == 0]
    records, starts, _ = blocks(filled, codes[filled])
    at = np.delete(np.arange(len(records)), starts)
    if across is not None:
        at = at[(records[at - 1] < across) & (records[at] >= across)]
    at = at[:: len(at) // AGREEING_PAIRS + 1]
    return np.stack([records[at - 1], records[at]])


class Copies:
    """Records of one table that agree on every field. The first stands for all in blocks.

    So a supplier that is paid a thousand times does not crowd its own misspellings out.
    """

    def __init__(self, fields: list[Comparison], space: Space) -> None:
        self.space, self.linking = space, space.right is not None
        values = np.zeros(space.records, np.int64)
        values[space.left :] = 1 << 40
        for field in fields:
            values += field.codes
            values = pd.util.hash_array(values).view(np.int64)
        # These arrays have a number for each record, and so are kept narrow.
        everyone = np.arange(space.records, dtype=np.int32)
        self.records, starts, sizes = (own.astype(np.int32) for own in blocks(everyone, values))
        del values
        self.start, self.size = np.zeros((2, space.records), np.int32)
        self.start[self.records[starts]], self.size[self.records[starts]] = starts, sizes
        self.is_first = self.size > 0
        first = np.repeat(starts, sizes)
        self.first_copy = np.empty_like(everyone)
        self.first_copy[self.records] = self.records[first]
        self.is_usual = np.zeros(space.records, bool)
        self.is_usual[self.records] = everyone - first < COUNTED
        # What is learned from: the records without their further copies, which would swamp it.
        self.usual = everyone[self.is_usual]
        left = int(self.is_usual[: space.left].sum())
        self.usual_space = Space(left, len(self.usual) - left if self.linking else None)
        # Each record's number among the usual ones, or else that of its first copy.
        self.stand_in = np.cumsum(self.is_usual) - 1
        further = np.flatnonzero(~self.is_usual)
        self.stand_in[further] = self.stand_in[self.first_copy[further]]

    def expand(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The pairs that these pairs of first copies stand for. Both may be one record."""
        several = (self.size[first] > 1) | (self.size[second] > 1)
        first, second = first[several], second[several]
        sizes = self.size[first], self.size[second]
        whole = sizes[0].astype(np.int64) * sizes[1] <= MOST_PAIRS_A_BLOCK
        few = [np.where(whole, size, np.minimum(size, MET)) for size in sizes]
        if self.linking:
            found = [
                self.cross(first, second, *n) for n in ((sizes[0], few[1]), (few[0], sizes[1]))
            ]
        else:
            found = [self.cross(first, second, *few)]
            many = first[(first == second) & ~whole]
            for step in range(1, MET + 1):
                at, _ = spans(self.start[many], self.size[many] - step)
                found.append(self.records[np.stack([at, at + step])])
        pairs = np.sort(np.concatenate(found, axis=1), axis=0)
        return pairs[:, pairs[0] != pairs[1]]

    def cross(
        self, first: np.ndarray, second: np.ndarray, firsts: np.ndarray, seconds: np.ndarray
    ) -> np.ndarray:
        """For each pair of first copies, so many copies of one with so many of the other."""
        one, pair = spans(self.start[first], firsts)
        other, which = spans(self.start[second][pair], seconds[pair])
        return self.records[np.stack([one[which], other])]
