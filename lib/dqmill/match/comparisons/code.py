"""Ids, reference numbers, and addresses on the internet."""

from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.base import Comparison, Key, Level, Sign, Spelling
from dqmill.match.comparisons.column import MOST, USUALLY, Column
from dqmill.match.encoded import Values, look_up
from dqmill.match.graph import spans
from dqmill.values import code_keys

SHORTEST_IDENTIFIER = 6
# Serial numbers are dense if the middle half of them spans under this many times their count.
DENSE_SPAN, FEWEST_SERIALS = 10, 20
MOST_BADGES = 20


class Code(Spelling):
    """Consecutive codes are issued to different people, so another last digit is no typo."""

    kind = "code"
    # A number that is one person's.
    header = (
        r"\b(employee|empl?|staff|personnel|payroll|officer|worker|person|member|student|patient)"
        r" ?(id|no|nr|num|nbr|number)$|^(ssn|social security (no|number))$"
    )

    SAME = Level("same", 0.86, 1e-4)
    ONE_EDIT = Level("one edit", 0.04, 1e-3)
    SIMILAR = Level("similar", 0.02, 5e-3)
    DIFFERENT = Level("different", 0.08, 0.99)

    precedence = 1
    standardise = staticmethod(code_keys)

    # Whether its header calls it a person's number, and whether it is taken to be one for life.
    is_headed = is_lasting = False

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        if column.share(r"\S+@\S+|(https?://|www\.)\S+") > USUALLY:
            return Sign.PARSED
        shaped = column.has_digits and column.share(r"\S+|[^a-z]+|(\S*\d\S* ?)+") > MOST
        # A person's number may repeat as often as a label does.
        return (Sign.PATTERN if cls.heads(column) else Sign.SHAPE).where(shaped)

    @classmethod
    def of_columns(cls, columns: list[Column], beside: list[Column]) -> Self:
        field = super().of_columns(columns, beside)
        field.is_headed = all(map(cls.heads, columns))
        return field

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


class Badge(Comparison):
    """Numbers of which one person may hold several in turn, and which pass to others after."""

    kind = "badge"
    header = r"\b(badge|star|shield|collar)s?( ?(no|nr|num|numbers?|id))?( ?\d+)?$"

    SAME = Level("same", 0.85, 2e-4)
    DIFFERENT = Level("different", 0.15, 1)

    is_distinctive = True
    precedence = 2
    cuts = ()

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        return Sign.UNMISTAKABLE.where(cls.heads(column) and column.has_digits)

    @staticmethod
    def standardise(texts: pa.Array, /) -> pa.Array:
        """A cell's numbers, with a space between them."""
        split = pc.split_pattern_regex(texts, r"[;|/]|, ", max_splits=MOST_BADGES)
        keys = code_keys(split.flatten()).fill_null("")
        joined = pc.binary_join(pa.ListArray.from_arrays(split.offsets, keys), " ")
        joined = pc.utf8_trim_whitespace(pc.replace_substring_regex(joined, "  +", " "))
        return pc.if_else(pc.equal(joined, ""), None, joined)

    @property
    def is_identifier(self) -> bool:
        return True

    @cached_property
    def _numbers(self) -> np.ndarray:
        """A row for each distinct value's first number, one for its second, and so on."""
        split = pc.split_pattern(self.values.distinct, " ")
        counts = pc.list_value_length(split).to_numpy()
        place, owner = spans(np.zeros(len(counts), int), counts)
        numbers = np.full((counts.max(initial=1), len(counts)), -1, np.int32)
        numbers[place, owner] = Values.of(split.flatten()).codes
        return numbers

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        shared, left = np.zeros(len(one), bool), np.arange(len(one))
        for ours in self._numbers:
            left = left[ours[one[left]] >= 0]
            shared[left] |= (self._numbers[:, other[left]] == ours[one[left]]).any(axis=0)
        return self.first_level({self.SAME: shared})

    def keys(self) -> list[Key]:
        return [(f"{self.name}:any",)] if len(self._numbers) > 1 else []

    def key_values(self, cut: str) -> list[np.ndarray] | None:
        if cut != "any":
            return super().key_values(cut)
        return [look_up(numbers, self.codes, -1) for numbers in self._numbers]
