"""Comparing the parts of people's names. The parts share one vocabulary, so swaps show."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.learn.fields import MISSING, SAME, Field, Level
from dqmill.match.learn.names import are_two_names, short_forms
from dqmill.match.learn.values import Values
from rapidfuzz.distance import JaroWinkler, LCSseq, Postfix, Prefix
from rapidfuzz.process import cpdist


class NamePart(Field):
    def __init__(self, kind: str, parts: dict[str, Values]) -> None:
        super().__init__(kind.replace("_", " "), kind, parts[kind])
        self.parts = {part: values.codes for part, values in parts.items()}

    @property
    def loose_from(self) -> int:
        return self.different

    def of_records(self, records: np.ndarray) -> Self:
        some = super().of_records(records)
        some.parts = {part: codes[records] for part, codes in self.parts.items()}
        return some

    def _measure(self, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, ...]:
        """The shorter length, whether it starts the longer, and how alike the two look."""
        texts = self.values.texts(one), self.values.texts(other)
        shorter = np.minimum(self.values.lengths[one], self.values.lengths[other])
        starts = cpdist(*texts, scorer=Prefix.similarity, dtype=np.int32) == shorter
        return shorter, starts, cpdist(*texts, scorer=JaroWinkler.similarity, score_cutoff=0.8)

    def _crosses(self, part: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether either record has this part where the other has another."""
        if part not in self.parts:
            return np.zeros(len(first), bool)
        own, other = self.codes, self.parts[part]
        return self._is_name(own[first], other[second]) | self._is_name(own[second], other[first])

    def _is_swapped(self, part: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Morgan Jones is "Jones Morgan" or "Jnoes Morgan", and is not Clinton Morgan."""
        swapped = self._crosses(part, first, second)
        for one, other in (first, second), (second, first):
            if swapped.any():
                ours, theirs = self.codes[one], self.parts[part][other]
                both = np.flatnonzero(swapped & (ours >= 0) & (theirs >= 0))
                swapped[both] = self.edits(ours[both], theirs[both]) <= 2
        return swapped

    def _is_name(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return (one == other) & (one >= 0) & (self.values.lengths[one] > 1)


class GivenName(NamePart):
    levels: ClassVar[Sequence[Level]] = (
        Level("same", 0.77, 8e-3),
        Level("nickname", 0.07, 3e-3),
        Level("unlike nickname", 0.003, 1e-3),
        Level("initial", 0.03, 5e-3),
        Level("cut short", 0.02, 1e-3),
        Level("one edit", 0.04, 5e-4),
        Level("similar", 0.015, 5e-3),
        Level("goes by the middle name", 0.015, 2e-3),
        Level("swapped with the surname", 0.01, 2e-4),
        Level("alike but another name", 0.004, 2e-3),
        Level("same first letter", 0.01, 6e-2),
        Level("different", 0.02, 0.91),
    )
    BY_MIDDLE, SWAPPED, ANOTHER_NAME, FIRST_LETTER = 7, 8, 9, 10
    NICKNAME, UNLIKE_NICKNAME = 1, 2
    RESPELT = (1, 2, 4, 5, 6, ANOTHER_NAME)
    graded_from = FIRST_LETTER

    @property
    def loose_from(self) -> int:
        return min(self.FIRST_LETTER, self.different)

    @cached_property
    def _known(self) -> np.ndarray:
        return pc.is_in(self.values.distinct, pa.array(list(short_forms()))).to_numpy(False)

    @cached_property
    def _initials(self) -> np.ndarray:
        return Values.of(pc.utf8_slice_codeunits(self.values.distinct, 0, 1)).codes

    def _is_nickname(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        found = (one >= 0) & (other >= 0) & self._known[one] & self._known[other]
        related = short_forms()
        texts = self.values.texts(one[found]), self.values.texts(other[found])
        found[found] = [b in related[a] for a, b in zip(*texts, strict=True)]
        return found

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        shorter, starts, likeness = self._measure(one, other)
        edits = self.edits(one, other)
        # Mary and Mark are one edit apart, but neither is a slip for the other.
        slip = (edits == 1) & (shorter >= 3) & ~(self._known[one] & self._known[other])
        nickname = self._is_nickname(one, other)
        same_letter = self._initials[one] == self._initials[other]
        # Bob has some of Robert in it. Ian may stand for John, but is far more often just Ian.
        unlike = nickname & ~same_letter
        texts = self.values.texts(one[unlike]), self.values.texts(other[unlike])
        unlike[unlike] = cpdist(*texts, scorer=LCSseq.similarity) < 2
        level = self.first_that_holds(
            nickname & ~unlike,
            unlike,
            starts & (shorter == 1),
            starts & (shorter >= 3) & (edits > 1),
            slip,
            (likeness >= 0.84) | (edits <= np.minimum(shorter // 2, 2) - (shorter == 4)),
        )
        alike = np.flatnonzero(level < self.FIRST_LETTER)
        texts = self.values.texts(one[alike]), self.values.texts(other[alike])
        apart = np.array(list(map(are_two_names, *texts)), bool)
        level[alike[apart]] = self.ANOTHER_NAME
        return np.where(same_letter & (level == self.different), self.FIRST_LETTER, level)

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        levels = super().compare(first, second)
        rest = np.flatnonzero(levels >= self.ANOTHER_NAME)
        first, second = first[rest], second[rest]
        levels[rest[self._is_swapped("surname", first, second)]] = self.SWAPPED
        family = self.parts.get("surname", self.codes)
        kin = family[first] == family[second]
        rest, first, second = rest[kin], first[kin], second[kin]
        middles = self.parts.get("middle_name", np.full(len(self.codes), MISSING))
        # A stated nickname, as in Rafael "Ted" Cruz, is no guess, and so comes last and prevails.
        for part, level in ("middle_name", self.BY_MIDDLE), ("alias", self.NICKNAME):
            if part not in self.parts:
                continue
            for one, other in (first, second), (second, first):
                ours, theirs = self.codes[one], self.parts[part][other]
                found = self._is_name(ours, theirs) | self._is_nickname(ours, theirs)
                if part == "middle_name":
                    # Thomas may be Jay Thomas, but Thomas H. is not.
                    fits = self._initials[middles[one]] == self._initials[self.codes[other]]
                    found &= fits | (middles[one] < 0)
                levels[rest[found]] = level
        return levels


class MiddleName(GivenName):
    levels = (
        Level("same", 0.5, 2e-2),
        Level("initial or variant", 0.45, 5e-2),
        Level("different", 0.05, 0.93),
    )

    graded_from = 1

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        _, starts, likeness = self._measure(one, other)
        return self.first_that_holds(starts | (likeness >= 0.85) | self._is_nickname(one, other))

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        levels = Field.compare(self, first, second)
        rest = np.flatnonzero(levels == self.different)
        if (third := self.parts.get("third_name")) is not None:
            # In Ana María Torres Martín, the third word is the chief surname.
            one, other = third[first], third[second]
            both = np.flatnonzero((one >= 0) & (other >= 0) & (one != other))
            levels[both] = np.maximum(levels[both], self.grade(one[both], other[both]))
        first, second = first[rest], second[rest]
        # "Ben E." and "E. Benjamin" hold the same names in another order.
        given = self.parts.get("given_name", self.codes)
        letters = self._initials
        reordered = letters[self.codes[first]] == letters[given[second]]
        reordered &= letters[self.codes[second]] == letters[given[first]]
        levels[rest[reordered | self._crosses("alias", first, second)]] = MISSING
        return levels


class Surname(NamePart):
    levels = (
        Level("same", 0.86, 1e-3),
        Level("one edit", 0.05, 3e-4),
        Level("part of a double name", 0.025, 2e-4),
        Level("similar", 0.02, 2e-3),
        Level("swapped with the given name", 0.01, 2e-4),
        Level("different", 0.035, 0.99),
    )
    SIMILAR, SWAPPED = 3, 4
    RESPELT = (1, 3)
    graded_from = SWAPPED

    def is_doe(self, records: np.ndarray) -> np.ndarray:
        """John Doe may be someone's name, and may be anyone's."""
        return self.codes[records] == self._doe

    @cached_property
    def _doe(self) -> int:
        found = pc.index(self.values.distinct, "doe").as_py()
        return found if found >= 0 else len(self.values.distinct)

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        shorter, starts, likeness = self._measure(one, other)
        edits = self.edits(one, other)
        texts = self.values.texts(one), self.values.texts(other)
        ends = cpdist(*texts, scorer=Postfix.similarity, dtype=np.int32) == shorter
        return self.first_that_holds(
            (edits == 1) & (shorter >= 3),
            (starts | ends) & (shorter >= 4) & (edits > 3),
            (likeness >= 0.88) | ((edits == 2) & (shorter >= 5)),
        )

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        levels = super().compare(first, second)
        rest = np.flatnonzero(levels == self.different)
        levels[rest[self._is_swapped("given_name", first[rest], second[rest])]] = self.SWAPPED
        return levels

    def key(self, part: str) -> np.ndarray:
        """The part "either" is the given name and surname in either order."""
        if part != "either":
            return super().key(part)
        low, high = np.sort([self.codes, self.parts["given_name"]], axis=0).astype(np.int64)
        return np.where(low < 0, -1, low * len(self.values.distinct) + high)


class Suffix(NamePart):
    """Junior and senior. Records often leave it out, but hardly ever give the wrong one."""

    levels = (
        Level("same", 0.7, 0.4),
        Level("only one has it", 0.3, 0.3),
        Level("different", 0, 0.3),
    )
    agrees_up_to = SAME
    fixed_weights = (-0.5, -0.5, -16.0)
    ONE_SIDED = 1

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        one, other = self.codes[first], self.codes[second]
        tests = [(one < 0) & (other < 0), one == other, (one < 0) | (other < 0)]
        return np.select(tests, [MISSING, SAME, self.ONE_SIDED], self.different).astype(np.float32)


NAME_FIELDS = {
    "given_name": GivenName,
    "middle_name": MiddleName,
    "surname": Surname,
    "suffix": Suffix,
}
