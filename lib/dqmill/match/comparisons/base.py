"""What every kind of comparison states, and what they have in common."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.column import Column
from dqmill.match.encoded import Values, look_up, stack
from dqmill.values import compact_keys
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

# In every comparison, the level of a pair with a blank and that of two equal values.
MISSING, SAME = -1, 0
MOST_EDITS = 3
KEY_LETTERS = 4

# Records that share every part of a key are candidates. A part is `FIELD` or `FIELD:CUT`.
Key = tuple[str, ...]

KINDS: dict[str, type["Comparison"]] = {}


class Sign(IntEnum):
    """How clearly a column shows itself to be of a kind. The clearest sign wins."""

    NONE = auto()
    # Any column can be compared so.
    DEFAULT = auto()
    HEADER = auto()
    # The values look right, but would also in a column of a few repeated labels.
    SHAPE = auto()
    REPETITION = auto()
    WORDING = auto()
    PATTERN = auto()
    PARSED = auto()
    UNMISTAKABLE = auto()

    def where(self, seen: object) -> "Sign":
        return self if seen else Sign.NONE


@dataclass
class Level:
    """A level of agreement. Read from its class, it is its number there, counted from `SAME`."""

    # As plans spell it.
    name: str
    # The starting weights: how often true pairs agree this far, and how often unrelated ones do.
    among_matches: float
    by_chance: float
    number: int = SAME

    def __get__(self, instance: object, owner: type) -> int:
        return self.number


class Comparison:
    """Sorts pairs of records into levels of agreement. An instance is one field of a match.

    A subclass names its `kind`, lists its levels in capitals from `SAME` to `DIFFERENT`, and
    writes `recognise` and `grade`. All else has a default.
    """

    # As plans and `--kind` spell it.
    kind: ClassVar[str]
    # Everyday header words. They settle what the values leave open, and never overrule them.
    header: ClassVar[str] = "(?!)"
    levels: ClassVar[Sequence[Level]] = ()
    DIFFERENT: ClassVar[Level]
    # The last level at which two records most likely mean one value. By default the second.
    agrees_up_to: ClassVar[Level]
    # From this level on, each shows less agreement than the one before. By default the second.
    graded_from: ClassVar[Level]
    # The last level at which a value has not changed between one name's rows. By default `SAME`.
    unchanged_up_to: ClassVar[Level]
    # Weights that are known better than any one table could teach them.
    fixed_weights: ClassVar[Sequence[float]] = ()
    # Whether a near miss on a common value is worth no more than agreeing on that value.
    near_is_capped: ClassVar[bool] = True
    # Whether the levels between the first and the last are typos, and so rarer than agreement.
    near_is_typo: ClassVar[bool] = False
    # Whether values are words, so that a column of another such kind may hold the same.
    is_wordy: ClassVar[bool] = False
    # Whether tables have few such columns, so that two of them likely correspond.
    is_distinctive: ClassVar[bool] = False
    # Whether such a column often has nothing to do with who a record is.
    is_weak: ClassVar[bool] = False
    # Whether it stays the same from one of a person's rows to the next, as an amount does not.
    is_steady: ClassVar[bool] = False
    # Whether it tells where someone lives, and whether it reaches that household alone.
    is_whereabouts: ClassVar[bool] = False
    is_contact: ClassVar[bool] = False
    # Whether records have a value of their own, which may be rare. A fit between two has none.
    has_rarity: ClassVar[bool] = True
    # Where two tables differ about a column, the kind with the higher number is used.
    precedence: ClassVar[int] = 0
    # Whether to find candidates by it while other fields exist, and by which cuts of a value.
    is_key: ClassVar[bool] = True
    cuts: ClassVar[Sequence[str]] = ("start", "end")

    # Whether the records come from several tables, each with its own habits.
    spans_tables = False
    # What a summary calls its column in each table.
    titles: Sequence[str] = ()

    def __init_subclass__(cls) -> None:
        own = vars(cls)
        if levels := [v for name, v in own.items() if name.isupper() and isinstance(v, Level)]:
            if levels[0] is not own.get("SAME") or levels[-1] is not own.get("DIFFERENT"):
                raise TypeError(f"The levels of {cls.__name__} must run from SAME to DIFFERENT.")
            for number, level in enumerate(levels):
                level.number = number
            cls.levels = levels
            cls.agrees_up_to = own.get("agrees_up_to", levels[:-1][:2][-1])
            cls.unchanged_up_to = own.get("unchanged_up_to", levels[0])
            cls.graded_from = own.get("graded_from", levels[1])
        if "kind" in own:
            KINDS[cls.kind] = cls

    def __init__(self, name: str, values: Values) -> None:
        """`values` are those of every record, the left table's first."""
        self.name, self.values = name, values

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        """By default, a kind is used only where it is stated."""
        return Sign.NONE

    @classmethod
    def heads(cls, column: Column) -> bool:
        return column.header_has(cls.header)

    @staticmethod
    def standardise(texts: pa.Array, /) -> pa.Array:
        """One spelling for each of a column's distinct values, or null where it says nothing."""
        return compact_keys(texts)

    @classmethod
    def of_columns(cls, columns: list[Column], beside: list[Column]) -> Self:
        """The field for a column of each table. `beside` has all the columns of the left one."""
        return cls(columns[0].name, stack([own.values.map(cls.standardise) for own in columns]))

    @property
    def label(self) -> str:
        """What a summary calls this kind."""
        return self.kind.replace("_", " ")

    @property
    def codes(self) -> np.ndarray:
        return self.values.codes

    @property
    def is_identifier(self) -> bool:
        """Whether relatives at one address would differ in it."""
        return False

    @property
    def loose_from(self) -> int:
        """From this level on, true pairs are known to be few. Most fields may differ freely."""
        return len(self.levels)

    def of_records(self, records: np.ndarray) -> Self:
        some = copy(self)
        some.values = self.values.of_records(records)
        return some

    def detail(self, records: np.ndarray) -> np.ndarray:
        """Higher for a value that says more, as a day does than a year."""
        return np.zeros(len(records), int)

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
        """The level of each pair of unequal values, given as places in `values.distinct`."""
        raise NotImplementedError

    def first_level(self, tests: dict[int, np.ndarray]) -> np.ndarray:
        """For each pair, the first level whose test holds, or else `DIFFERENT`."""
        return np.select(list(tests.values()), list(tests), self.DIFFERENT)

    def edits(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        texts = self.values.texts(one), self.values.texts(other)
        return cpdist(*texts, scorer=OSA.distance, score_cutoff=MOST_EDITS, dtype=np.int32)

    def keys(self) -> list[Key]:
        """The keys of its own that are always worth trying, besides the whole value."""
        return []

    def loose_keys(self, others: list[str]) -> list[Key]:
        """More keys, for a match with few fields. `others` are those fields, most telling first."""
        parts = [f"{self.name}:{cut}" for cut in self.cuts]
        seconds: list[Key] = [(), *((other,) for other in others[:2])]
        return [(part, *second) for part in parts for second in seconds]

    def key_values(self, cut: str) -> list[np.ndarray] | None:
        """The numbers under which each record is filed, or -1. None if there is no such cut."""
        bounds = {"start": (0, KEY_LETTERS), "end": (-KEY_LETTERS, None), "initial": (0, 1)}
        if cut not in bounds:
            return None if cut else [self.codes]
        letters = Values.of(pc.utf8_slice_codeunits(self.values.distinct, *bounds[cut]))
        return [look_up(letters.codes, self.codes, -1)]


class Spelling(Comparison):
    """A value of one word, which may be misspelt."""

    ONE_EDIT: ClassVar[Level]
    SIMILAR: ClassVar[Level]
    near_is_typo = True

    SHORTEST_WITH_TYPO = 4
    LETTERS_PER_EDIT = 3

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        edits = self.edits(one, other)
        longer = np.maximum(self.values.lengths[one], self.values.lengths[other])
        return self.first_level(
            {
                self.ONE_EDIT: (edits == 1) & (longer >= self.SHORTEST_WITH_TYPO),
                self.SIMILAR: edits <= np.minimum(longer // self.LETTERS_PER_EDIT, MOST_EDITS),
            }
        )
