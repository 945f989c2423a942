"""Comparing values that are one word or one number: places, codes, amounts and dates."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from dqmill.match.learn.fields import Field, Level

# Birth dates this many years apart are more likely a parent's and a child's than two slips.
GENERATION = 12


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
    """Consecutive codes are issued to different people, so another last digit is no slip."""

    levels = (
        Level("same", 0.86, 1e-4),
        Level("one edit", 0.04, 1e-3),
        Level("similar", 0.02, 5e-3),
        Level("different", 0.08, 0.99),
    )

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        levels = super().grade(one, other)
        near = np.flatnonzero((levels < self.different) & self.is_identifier)
        texts = self.values.texts(one[near]), self.values.texts(other[near])
        serial = [self._is_dense or a[:-1] == b[:-1] for a, b in zip(*texts, strict=True)]
        levels[near[np.array(serial, bool)]] = self.different
        return levels

    @cached_property
    def _is_dense(self) -> bool:
        """Whether so many numbers are in use that a near miss is likely someone else's."""
        codes = self.values.distinct
        numbers = codes.filter(pc.match_substring_regex(codes, r"^\d{1,18}$")).cast("int64")
        if len(numbers) < 20:
            return False
        low, high = np.quantile(numbers.to_numpy(), [0.25, 0.75])
        return bool(high - low < 10 * len(numbers))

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

    ONE_DIGIT, TWO_DIGITS = 3, 4
    graded_from = ONE_DIGIT
    is_birth = False

    @property
    def loose_from(self) -> int:
        return self.different if self.is_birth else len(self.levels)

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
        partly = (year == other_year) & (bare[0] | bare[1] | (no_day & (month == other_month)))
        # A year of two digits may have been put in the wrong century.
        century = (month == other_month) & (day == other_day) & ~(bare[0] | no_day)
        edits = self.edits(one, other)
        return self.first_that_holds(
            (year == other_year) & (month == other_day) & (day == other_month),
            partly | (century & (np.abs(year - other_year) == 100)),
            (edits == 1) & (~no_day | (np.abs(year - other_year) <= 1)),
            (edits == 2) & ~no_day & (np.abs(year - other_year) < GENERATION),
        )
