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

    @property
    def loose_from(self) -> int:
        """From this level on, true pairs are known to be few. Most fields may differ freely."""
        return len(self.levels)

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
