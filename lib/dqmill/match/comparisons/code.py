"""Ids, reference numbers, and addresses on the internet."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from dqmill.match.comparisons.base import Level, Sign, Spelling
from dqmill.match.comparisons.column import MOST, USUALLY, Column
from dqmill.values import code_keys

SHORTEST_IDENTIFIER = 6
# Serial numbers are dense if the middle half of them spans under this many times their count.
DENSE_SPAN, FEWEST_SERIALS = 10, 20


class Code(Spelling):
    """Consecutive codes are issued to different people, so another last digit is no typo."""

    kind = "code"

    SAME = Level("same", 0.86, 1e-4)
    ONE_EDIT = Level("one edit", 0.04, 1e-3)
    SIMILAR = Level("similar", 0.02, 5e-3)
    DIFFERENT = Level("different", 0.08, 0.99)

    precedence = 1
    standardise = staticmethod(code_keys)

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        if column.share(r"\S+@\S+|(https?://|www\.)\S+") > USUALLY:
            return Sign.PARSED
        shaped = column.has_digits and column.share(r"\S+|[^a-z]+|(\S*\d\S* ?)+") > MOST
        return Sign.SHAPE.where(shaped)

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        levels = super().grade(one, other)
        near = np.flatnonzero((levels < self.DIFFERENT) & self.is_identifier)
        texts = self.values.texts(one[near]), self.values.texts(other[near])
        serial = [self._is_dense or a[:-1] == b[:-1] for a, b in zip(*texts, strict=True)]
        levels[near[np.array(serial, bool)]] = self.DIFFERENT
        return levels

    @cached_property
    def _is_dense(self) -> bool:
        """Whether so many numbers are in use that a near miss is likely someone else's."""
        codes = self.values.distinct
        numbers = codes.filter(pc.match_substring_regex(codes, r"^\d{1,18}$")).cast("int64")
        if len(numbers) < FEWEST_SERIALS:
            return False
        low, high = np.quantile(numbers.to_numpy(), [0.25, 0.75])
        return bool(high - low < DENSE_SPAN * len(numbers))

    @cached_property
    def is_identifier(self) -> bool:
        return bool(np.median(self.values.lengths) >= SHORTEST_IDENTIFIER)
