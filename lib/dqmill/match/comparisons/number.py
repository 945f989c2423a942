"""Amounts, measures and coordinates."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from dqmill.match.comparisons.base import Comparison, Level, Sign
from dqmill.match.comparisons.column import MOST, Column
from dqmill.tables import amounts_of
from dqmill.values import CLEAR_SHARE, decimal_mark, number_kind, read_form

# Bare whole numbers may be codes. Amounts show by this share having decimals or a currency.
MARKED = 0.3
# About this many values are asked for the decimal mark.
WITNESSES = 2000


class Number(Comparison):
    """Nearness is the share of records that lie between two values."""

    kind = "number"
    header = r"\b(price|amount|cost|total|salary|lat|latitude|lon|lng|longitude|weight)\b"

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

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        if not column.has_digits or not column.passes(number_kind, CLEAR_SHARE):
            return Sign.NONE
        if cls.heads(column):
            return Sign.PARSED
        mark = decimal_mark(column.cells) or "."

        def is_marked(cell: str) -> bool:
            form = read_form(cell)
            return bool(form.currency or form.places.get(mark) or number_kind(cell) == "number")

        return Sign.PARSED.where(column.passes(is_marked, MARKED))

    @staticmethod
    def standardise(texts: pa.Array, /) -> pa.Array:
        mark = decimal_mark(texts[:: len(texts) // WITNESSES + 1].to_pylist()) or "."
        amounts = amounts_of(pa.chunked_array([texts]), mark)
        if (unread := np.isnan(amounts)).any():
            # In a stack of files, some may have the other mark.
            strays = pa.chunked_array([texts.filter(unread)])
            amounts[unread] = amounts_of(strays, "," if mark == "." else ".")
        # Adding zero makes one value of -0.00 and 0.
        return pa.array(amounts + 0.0, from_pandas=True).cast("string")

    @cached_property
    def _quantiles(self) -> np.ndarray:
        order = np.argsort(self.values.distinct.cast("float64").to_numpy())
        counts = self.values.counts[order]
        return ((np.cumsum(counts) - counts / 2) / counts.sum())[np.argsort(order)]

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        gap = np.abs(self._quantiles[one] - self._quantiles[other])
        widest = {self.NEXT: 0.001, self.CLOSE: 0.01, self.NEAR: 0.05, self.FAR: 0.2}
        return self.first_level({level: gap <= share for level, share in widest.items()})


class Age(Number):
    """Beside a date, it is compared as the year of birth that it implies."""

    kind = "age"
    # Exports run words together, as in `POAGE`. Any word will not do: mileage and wage end so too.
    header = r"\b(po|ofc|off|officer|emp|employee|member|current|subj|subject|victim)?age\b"

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        return Sign.UNMISTAKABLE.where(
            cls.heads(column) and column.share(r"\d{1,3}(\.\d+)?") > MOST
        )
