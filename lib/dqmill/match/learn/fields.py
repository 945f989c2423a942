"""A field is one thing to compare. It sorts each pair of records into a level of agreement."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from dqmill.match.learn.values import Values, look_up
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

MISSING = -1
SAME = 0
# Birth dates this many years apart are more likely a parent's and a child's than two slips.
GENERATION = 12


class Level(NamedTuple):
    """The priors: how often true pairs agree this far, and how often unrelated records do."""

    name: str
    among_matches: float
    by_chance: float


class Field:
    """The values of every record, the left table's first. Subclasses grade unequal values."""

    # From "same" to "different".
    levels: ClassVar[Sequence[Level]]
    # Whether a near miss on a common value is worth no more than agreeing on that value.
    near_is_capped: ClassVar[bool] = True
    # The last level at which the two records most likely mean one value.
    agrees_up_to: ClassVar[int] = 1
    # From this level on, each shows less agreement than the one before.
    graded_from: ClassVar[int] = 1
    # Weights that are known better than any one table could teach them.
    fixed_weights: ClassVar[Sequence[float]] = ()

    def __init__(self, name: str, kind: str, values: Values) -> None:
        self.name, self.kind, self.values = name, kind, values

    @property
    def codes(self) -> np.ndarray:
        return self.values.codes

    @property
    def different(self) -> int:
        return len(self.levels) - 1

    @cached_property
    def is_identifier(self) -> bool:
        """Whether relatives at one address would differ in it."""
        return self.kind == "date"

    def of_records(self, records: np.ndarray) -> Self:
        some = copy(self)
        some.values = self.values.of_records(records)
        return some

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The level of each pair of records. A fraction places a pair within its level."""
        one, other = self.codes[first], self.codes[second]
        present = (one >= 0) & (other >= 0)
        levels = np.where(present, np.float32(SAME), np.float32(MISSING))
        unequal = np.flatnonzero(present & (one != other))
        if len(unequal):
            one, other, size = one[unequal], other[unequal], len(self.values.distinct)
            both = np.minimum(one, other).astype(np.int64) * size + np.maximum(one, other)
            which, pairs = pd.factorize(both)
            levels[unequal] = self.grade(*np.divmod(pairs, size))[which]
        return levels

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The level of each pair of unequal values."""
        raise NotImplementedError

    def first_that_holds(self, *tests: np.ndarray) -> np.ndarray:
        """The level of the first true test, given one for each level below "same"."""
        return np.select(tests, range(1, len(tests) + 1), self.different)

    def edits(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        texts = self.values.texts(one), self.values.texts(other)
        return cpdist(*texts, scorer=OSA.distance, score_cutoff=3, dtype=np.int32)

    def key(self, part: str) -> np.ndarray:
        """A number for each record to find candidates by: its value, or its "start" or "end"."""
        if not part:
            return self.codes
        bounds = (0, 4) if part == "start" else (-4, None)
        cut = Values.of(pc.utf8_slice_codeunits(self.values.distinct, *bounds))
        return look_up(cut.codes, self.codes, -1)


class Spelling(Field):
    """A place or other short name, which may be misspelt."""

    levels = (
        Level("same", 0.80, 5e-3),
        Level("one edit", 0.06, 5e-4),
        Level("similar", 0.03, 2e-3),
        Level("different", 0.11, 0.99),
    )

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        edits = self.edits(one, other)
        longer = np.maximum(self.values.lengths[one], self.values.lengths[other])
        return self.first_that_holds(
            (edits == 1) & (longer >= 4), edits <= np.minimum(longer // 3, 3)
        )


class Code(Spelling):
    """Consecutive codes are often issued to different people, so a near miss starts weak."""

    levels = (
        Level("same", 0.86, 1e-4),
        Level("one edit", 0.04, 1e-3),
        Level("similar", 0.02, 5e-3),
        Level("different", 0.08, 0.99),
    )

    @cached_property
    def is_identifier(self) -> bool:
        return self.kind == "code" and bool(np.median(self.values.lengths) >= 6)


class Category(Field):
    levels = (
        Level("same", 0.92, 0.2),
        Level("one edit", 0.01, 5e-3),
        Level("different", 0.07, 0.8),
    )

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self.first_that_holds((self.edits(one, other) == 1) & (self.values.lengths[one] > 3))


class Number(Field):
    """An amount or a coordinate. Nearness is the share of records that lie between two values."""

    levels = (
        Level("same", 0.5, 0.01),
        Level("within 0.1% of records", 0.1, 0.002),
        Level("within 1% of records", 0.12, 0.02),
        Level("within 5% of records", 0.1, 0.08),
        Level("within 20% of records", 0.09, 0.26),
        Level("different", 0.09, 0.63),
    )
    near_is_capped = False

    @cached_property
    def _quantiles(self) -> np.ndarray:
        order = np.argsort(self.values.distinct.cast("float64").to_numpy())
        counts = self.values.counts[order]
        return ((np.cumsum(counts) - counts / 2) / counts.sum())[np.argsort(order)]

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        gap = np.abs(self._quantiles[one] - self._quantiles[other])
        return self.first_that_holds(*(gap <= share for share in (0.001, 0.01, 0.05, 0.2)))


class Date(Field):
    """Eight digits, with zeros for a month or day that is not given."""

    levels = (
        Level("same", 0.82, 2e-4),
        Level("day and month swapped", 0.01, 1e-4),
        Level("same as far as given", 0.05, 8e-3),
        Level("one digit", 0.05, 3e-3),
        Level("two digits", 0.02, 3e-2),
        Level("different", 0.05, 0.96),
    )

    graded_from = 3

    @cached_property
    def _parts(self) -> np.ndarray:
        number = self.values.distinct.cast("int32").to_numpy()
        return np.stack([number // 10000, number // 100 % 100, number % 100])

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        year, month, day = self._parts[:, one]
        other_year, other_month, other_day = self._parts[:, other]
        # The first of January is how many systems write a bare year.
        bare = [
            (m == 0) | ((m == 1) & (d == 1)) for m, d in ((month, day), (other_month, other_day))
        ]
        no_day = (day == 0) | (other_day == 0)
        edits = self.edits(one, other)
        return self.first_that_holds(
            (year == other_year) & (month == other_day) & (day == other_month),
            (year == other_year) & (bare[0] | bare[1] | (no_day & (month == other_month))),
            (edits == 1) & (~no_day | (np.abs(year - other_year) <= 1)),
            (edits == 2) & ~no_day & (np.abs(year - other_year) < GENERATION),
        )
