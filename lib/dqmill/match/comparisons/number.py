"""Amounts, measures and coordinates."""

from functools import cached_property

import numpy as np
from dqmill.match.comparisons.base import Comparison, Level, Sign
from dqmill.match.comparisons.column import NEARLY_ALL, Column
from dqmill.values import number_keys

_AMOUNT = r"[-+]?[$£€]? ?\d[\d,]*(\.\d+)?"
# Bare whole numbers may be codes. Amounts show by this share having decimals or a currency.
MARKED = 0.3


class Number(Comparison):
    """Nearness is the share of records that lie between two values."""

    kind = "number"
    header = r"\b(price|amount|cost|total|salary|age|lat|latitude|lon|lng|longitude|weight)\b"

    SAME = Level("same", 0.5, 0.01)
    NEXT = Level("within 0.1% of records", 0.1, 0.002)
    CLOSE = Level("within 1% of records", 0.12, 0.02)
    NEAR = Level("within 5% of records", 0.1, 0.08)
    FAR = Level("within 20% of records", 0.09, 0.26)
    DIFFERENT = Level("different", 0.09, 0.63)

    near_is_capped = False
    is_weak = True
    precedence = 3
    cuts = ()
    standardise = staticmethod(number_keys)

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        if not column.has_digits or column.share(_AMOUNT) <= NEARLY_ALL:
            return Sign.NONE
        return Sign.PARSED.where(cls.heads(column) or column.share(r".*[.$£€].*") > MARKED)

    @cached_property
    def _quantiles(self) -> np.ndarray:
        order = np.argsort(self.values.distinct.cast("float64").to_numpy())
        counts = self.values.counts[order]
        return ((np.cumsum(counts) - counts / 2) / counts.sum())[np.argsort(order)]

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        gap = np.abs(self._quantiles[one] - self._quantiles[other])
        widest = {self.NEXT: 0.001, self.CLOSE: 0.01, self.NEAR: 0.05, self.FAR: 0.2}
        return self.first_level({level: gap <= share for level, share in widest.items()})
