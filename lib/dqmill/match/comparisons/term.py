"""The number of a term of office or a season. One person's lie close together."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.base import Comparison, Level, Sign
from dqmill.match.comparisons.column import NEARLY_ALL, Column

COUNT = r"^\D*(?P<count>\d{1,3})\D*$"


class Term(Comparison):
    kind = "term"
    header = r"^(term|legislature|parliament|congress|season)( (no|nr|number))?$"

    SAME = Level("same", 0.2, 0.08)
    NEXT = Level("within 2", 0.5, 0.25)
    NEAR = Level("within 6", 0.25, 0.35)
    FAR = Level("within 15", 0.05, 0.27)
    DIFFERENT = Level("further apart", 1e-4, 0.05)

    near_is_capped = is_key = False
    is_weak = True
    cuts = ()

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        return Sign.PARSED.where(cls.heads(column) and column.share(COUNT) > NEARLY_ALL)

    @staticmethod
    def standardise(texts: pa.Array, /) -> pa.Array:
        return pc.struct_field(pc.extract_regex(texts, COUNT), "count").cast("int32").cast("string")

    @property
    def loose_from(self) -> int:
        return self.DIFFERENT

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.values.distinct.cast("int32").to_numpy()

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        gap = np.abs(self._counts[one] - self._counts[other])
        return self.first_level({self.NEXT: gap <= 2, self.NEAR: gap <= 6, self.FAR: gap <= 15})
