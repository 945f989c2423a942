"""Comparing the parts of people's names. The parts share one vocabulary, so swaps show."""

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.base import MISSING, MOST_EDITS, SAME, Comparison, Key, Level, Sign
from dqmill.match.comparisons.column import SHORTEST_NAME, Column
from dqmill.match.comparisons.place import Place
from dqmill.match.encoded import Values, look_up
from dqmill.values import are_two_names, short_forms, sound_key, spelling_key, word_list
from rapidfuzz import fuzz
from rapidfuzz.distance import Hamming, Indel, JaroWinkler, LCSseq, Postfix, Prefix
from rapidfuzz.process import cpdist

# Words in one part of a name, on average.
LONGEST_PART = 1.9
# The share of a column's values that must hold a known given name: by itself, in a whole name,
# and under a header that speaks of a person.
KNOWN_ALONE, KNOWN_IN_WHOLE, KNOWN_IF_HEADED = 0.3, 0.35, 0.1
FEWEST_GIVEN_NAMES = 20
SHORTEST_WITH_TYPO = 3
# Jaro-Winkler likeness below this is not worked out.
LEAST_LIKENESS = 0.8
# Two romanisations of one name have their consonants in common, and this much of their spelling.
# Before that is worked out, they must share this much as they are written.
ROMANISED_LIKENESS, WRITTEN_LIKENESS, SHORTEST_ROMANISED = 0.65, 0.52, 5
SWAPPED_EDITS = 2


class Parts(dict[str, np.ndarray]):
    """The codes of each part of a name. Its fields share them, also for some of the records."""

    _some: tuple[np.ndarray, "Parts"] | None = None

    def of_records(self, records: np.ndarray) -> "Parts":
        if not self._some or self._some[0] is not records:
            self._some = records, Parts({part: codes[records] for part, codes in self.items()})
        return self._some[1]


class NamePart(Comparison):
    def __init__(self, parts: Parts, words: pa.Array, spans_scripts: bool = False) -> None:
        """Where names come from several scripts, any two that sound alike may be one."""
        super().__init__(self.label, Values(parts[self.kind], words))
        self.parts, self.spans_scripts = parts, spans_scripts

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        return Sign.PATTERN.where(column.is_wordy and _part_held(column) is cls)

    @property
    def loose_from(self) -> int:
        return self.DIFFERENT

    def of_records(self, records: np.ndarray) -> Self:
        some = copy(self)
        some.parts = self.parts.of_records(records)
        some.values = Values(some.parts[self.kind], self.values.distinct)
        return some

    def _measure(self, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, ...]:
        """The shorter length, whether it starts the longer, and how alike the two look."""
        texts = self.values.texts(one), self.values.texts(other)
        shorter = np.minimum(self.values.lengths[one], self.values.lengths[other])
        starts = cpdist(*texts, scorer=Prefix.similarity, dtype=np.int32) == shorter
        return (
            shorter,
            starts,
            cpdist(*texts, scorer=JaroWinkler.similarity, score_cutoff=LEAST_LIKENESS),
        )

    def _is_another_syllable(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Kim and Lim. Among names this short, a replaced letter mostly gives another."""
        lengths = self.values.lengths
        found = (lengths[one] == SHORTEST_WITH_TYPO) & (lengths[other] == SHORTEST_WITH_TYPO)
        texts = self.values.texts(one[found]), self.values.texts(other[found])
        found[found] = cpdist(*texts, scorer=Hamming.distance) == 1
        return found

    def _sound_alike(self, one: np.ndarray, other: np.ndarray, shorter: np.ndarray) -> np.ndarray:
        """Yusuf and Youssef."""
        ours, theirs = self.values.texts(one), self.values.texts(other)
        likeness = cpdist(ours, theirs, scorer=Indel.normalized_similarity)
        found = self.spans_scripts | (
            (likeness > WRITTEN_LIKENESS) & (shorter >= SHORTEST_ROMANISED)
        )
        if not self.spans_scripts and found.any():
            spelt = (list(map(spelling_key, names[found])) for names in (ours, theirs))
            found[found] = cpdist(*spelt, scorer=Indel.normalized_similarity) >= ROMANISED_LIKENESS
        both = zip(ours[found], theirs[found], strict=True)
        found[found] = [sound_key(a) == sound_key(b) for a, b in both]
        return found

    def _or_by_sound(
        self, level: np.ndarray, alike: int, one: np.ndarray, other: np.ndarray, shorter: np.ndarray
    ) -> np.ndarray:
        """Sounds are slow to work out, so only the pairs that are different so far are asked."""
        rest = np.flatnonzero(level == self.DIFFERENT)
        level[rest[self._sound_alike(one[rest], other[rest], shorter[rest])]] = alike
        return level

    def key_values(self, cut: str) -> list[np.ndarray] | None:
        if cut != "sound":
            return super().key_values(cut)
        return [
            self.values.renamed(
                pa.array(map(sound_key, self.values.distinct.to_pylist()), pa.string())
            ).codes
        ]

    def loose_keys(self, others: list[str]) -> list[Key]:
        by_sound = [(f"{self.name}:sound",), *((f"{self.name}:sound", own) for own in others[:2])]
        return super().loose_keys(others) + by_sound * self.spans_scripts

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
                swapped[both] = self.edits(ours[both], theirs[both]) <= SWAPPED_EDITS
        return swapped

    def _is_name(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return (one == other) & (one >= 0) & (self.values.lengths[one] > 1)


class FullName(NamePart):
    """Not compared itself. It is split, so that it can meet a name in several columns."""

    kind = "full_name"
    header = r"\b(full ?name|person|candidate|officer|employee|member|patient|donor)\b"
    is_wordy = True


class Forename(NamePart):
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


class GivenName(Forename):
    kind = "given_name"
    header = (
        r"\b(first|given|fore|christian|f) ?(name|nme?)s?\b|^(name )?(first|given)$"
        r"|\b(prenom|vorname|voornaam)\b"
    )

    SAME = Level("same", 0.77, 8e-3)
    NICKNAME = Level("nickname", 0.07, 3e-3)
    UNLIKE_NICKNAME = Level("unlike nickname", 0.003, 1e-3)
    INITIAL = Level("initial", 0.03, 5e-3)
    CUT_SHORT = Level("cut short", 0.02, 1e-3)
    ONE_EDIT = Level("one edit", 0.04, 5e-4)
    SIMILAR = Level("similar", 0.015, 5e-3)
    SOUNDS_ALIKE = Level("sounds alike", 0.015, 3e-4)
    BY_MIDDLE = Level("goes by the middle name", 0.015, 2e-3)
    SWAPPED = Level("swapped with the surname", 0.01, 2e-4)
    ANOTHER_NAME = Level("alike but another name", 0.004, 2e-3)
    FIRST_LETTER = Level("same first letter", 0.01, 6e-2)
    DIFFERENT = Level("different", 0.02, 0.91)

    respelt = (NICKNAME, UNLIKE_NICKNAME, CUT_SHORT, ONE_EDIT, SIMILAR, ANOTHER_NAME)
    graded_from = FIRST_LETTER

    ALIKE = 0.84
    # Letters that a nickname has of its name, where the first letters differ.
    FEWEST_SHARED = 2
    SHORTEST_STEM = 3
    # A similar name is two edits off from this length on, and one if it is shorter.
    SHORTEST_WITH_TWO_TYPOS = 5

    @property
    def loose_from(self) -> int:
        return self.FIRST_LETTER

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        shorter, starts, likeness = self._measure(one, other)
        edits = self.edits(one, other)
        # Mary and Mark are one edit apart, but neither is a typo for the other.
        typo = (
            (edits == 1)
            & (shorter >= SHORTEST_WITH_TYPO)
            & ~(self._known[one] & self._known[other])
        )
        nickname = self._is_nickname(one, other)
        same_letter = self._initials[one] == self._initials[other]
        # Bob has some of Robert in it. Ian may stand for John, but is far more often just Ian.
        unlike = nickname & ~same_letter
        texts = self.values.texts(one[unlike]), self.values.texts(other[unlike])
        unlike[unlike] = cpdist(*texts, scorer=LCSseq.similarity) < self.FEWEST_SHARED
        most_edits = np.where(shorter >= self.SHORTEST_WITH_TWO_TYPOS, 2, shorter > 1)
        level = self.first_level(
            {
                self.NICKNAME: nickname & ~unlike,
                self.UNLIKE_NICKNAME: unlike,
                self.INITIAL: starts & (shorter == 1),
                self.CUT_SHORT: starts & (shorter >= self.SHORTEST_STEM) & (edits > 1),
                self.ONE_EDIT: typo,
                self.SIMILAR: (likeness >= self.ALIKE) | (edits <= most_edits),
            }
        )
        level = self._or_by_sound(level, self.SOUNDS_ALIKE, one, other, shorter)
        alike = np.flatnonzero(level < self.FIRST_LETTER)
        texts = self.values.texts(one[alike]), self.values.texts(other[alike])
        apart = np.array(list(map(are_two_names, *texts)), bool)
        level[alike[apart]] = self.ANOTHER_NAME
        # Lu is no slip for Li, nor Ling, nor Jun for Jin. Hi may still be Hiram.
        is_guessed = (level == self.ONE_EDIT) | (level == self.SIMILAR)
        too_short = self._is_another_syllable(one, other) & ~(self._known[one] | self._known[other])
        too_short |= (shorter < SHORTEST_WITH_TYPO) & (edits < MOST_EDITS)
        level[is_guessed & too_short] = self.ANOTHER_NAME
        level = np.where(same_letter & (level == self.DIFFERENT), self.FIRST_LETTER, level)
        shared = np.flatnonzero(self._names_others[one] | self._names_others[other])
        texts = self.values.texts(one[shared]), self.values.texts(other[shared])
        is_among = cpdist(*texts, scorer=fuzz.token_set_ratio) == 100
        level[shared] = np.where(is_among, self.ANOTHER_NAME, self.DIFFERENT)
        return level

    def names_others(self, records: np.ndarray) -> np.ndarray:
        """Whether the record is about several people, or a relative of the one that it names."""
        return look_up(self._names_others, self.codes[records], False)

    @cached_property
    def _names_others(self) -> np.ndarray:
        """The values that come from `name_with_others`."""
        return pc.match_substring(self.values.distinct, " ").to_numpy(False)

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


class MiddleName(Forename):
    kind = "middle_name"
    header = r"\b(middle|m) ?(name|nme?|init|initial)s?\b|^((name )?middle|mi)$"

    SAME = Level("same", 0.5, 2e-2)
    VARIANT = Level("initial or variant", 0.45, 5e-2)
    DIFFERENT = Level("different", 0.05, 0.93)

    is_key = False

    ALIKE = 0.85

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        shorter, starts, likeness = self._measure(one, other)
        alike = starts | (likeness >= self.ALIKE) | self._is_nickname(one, other)
        alike |= self._sound_alike(one, other, shorter)
        return self.first_level({self.VARIANT: alike})

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        levels = super().compare(first, second)
        rest = np.flatnonzero(levels == self.DIFFERENT)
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
    kind = "surname"
    header = (
        r"\b(last|family|sur|l) ?(name|nme?)s?\b|^(name )?(last|family)$"
        r"|\b(apellidos?|nachname|cognome|achternaam|sobrenome)\b"
    )

    SAME = Level("same", 0.86, 1e-3)
    ONE_EDIT = Level("one edit", 0.05, 3e-4)
    PART_OF_DOUBLE = Level("part of a double name", 0.025, 2e-4)
    SIMILAR = Level("similar", 0.02, 2e-3)
    SOUNDS_ALIKE = Level("sounds alike", 0.015, 2e-4)
    SWAPPED = Level("swapped with the given name", 0.01, 2e-4)
    DIFFERENT = Level("different", 0.035, 0.99)

    respelt = (ONE_EDIT, SIMILAR)
    graded_from = SWAPPED

    ALIKE = 0.88
    # Letters in either half of a double name.
    SHORTEST_HALF = 4
    SHORTEST_WITH_TWO_TYPOS = 5

    def is_doe(self, records: np.ndarray) -> np.ndarray:
        """John Doe may be someone's name, and may be anyone's."""
        return self.codes[records] == self._doe

    def stands_in(self, records: np.ndarray) -> np.ndarray:
        """Whether the whole name is one that is given to people whose own is not known."""
        found = np.zeros(len(records), bool)
        for surname, given_names in self._stand_ins.items():
            at = np.flatnonzero(self.codes[records] == surname)
            given = self.parts.get("given_name")
            found[at] = given is None or np.isin(given[records[at]], given_names)
        return found

    @cached_property
    def _stand_ins(self) -> dict[int, list[int]]:
        """The code of each such surname, and those of its given names or of none."""
        found = {}
        for line in word_list("stand_in_names"):
            words = pa.array(line.replace(":", ",").split(", "))
            places = np.flatnonzero(pc.is_in(self.values.distinct, words).to_numpy(False))
            codes = dict(zip(self.values.texts(places), places.tolist(), strict=True))
            if (surname := codes.pop(words[0].as_py(), None)) is not None:
                found[surname] = [MISSING, *codes.values()]
        return found

    @cached_property
    def _doe(self) -> int:
        found = pc.index(self.values.distinct, "doe").as_py()
        return found if found >= 0 else len(self.values.distinct)

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        shorter, starts, likeness = self._measure(one, other)
        edits = self.edits(one, other)
        texts = self.values.texts(one), self.values.texts(other)
        ends = cpdist(*texts, scorer=Postfix.similarity, dtype=np.int32) == shorter
        halves = (shorter >= self.SHORTEST_HALF) & (edits >= self.SHORTEST_HALF)
        two_typos = (edits == 2) & (shorter >= self.SHORTEST_WITH_TWO_TYPOS)
        too_short = self._is_another_syllable(one, other)
        level = self.first_level(
            {
                self.ONE_EDIT: (edits == 1) & (shorter >= SHORTEST_WITH_TYPO) & ~too_short,
                self.PART_OF_DOUBLE: (starts | ends) & halves,
                self.SIMILAR: (likeness >= self.ALIKE) | two_typos | too_short,
            }
        )
        return self._or_by_sound(level, self.SOUNDS_ALIKE, one, other, shorter)

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        levels = super().compare(first, second)
        rest = np.flatnonzero(levels == self.DIFFERENT)
        levels[rest[self._is_swapped("given_name", first[rest], second[rest])]] = self.SWAPPED
        return levels

    def keys(self) -> list[Key]:
        return [(f"{self.name}:either",)] if "given_name" in self.parts else []

    def key_values(self, cut: str) -> list[np.ndarray] | None:
        """The cut "either" is the given name and surname in either order."""
        if cut != "either" or "given_name" not in self.parts:
            return super().key_values(cut)
        low, high = np.sort([self.codes, self.parts["given_name"]], axis=0).astype(np.int64)
        return [np.where(low < 0, -1, low * len(self.values.distinct) + high)]


class Suffix(NamePart):
    """Junior and senior. Records often leave it out, but hardly ever give the wrong one."""

    kind = "suffix"
    header = r"\bsuffix\b"

    SAME = Level("same", 0.7, 0.4)
    ONE_SIDED = Level("only one has it", 0.3, 0.3)
    DIFFERENT = Level("different", 0, 0.3)

    agrees_up_to = SAME
    fixed_weights = (-0.5, -0.5, -16.0)
    is_key = False

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        one, other = self.codes[first], self.codes[second]
        tests = [(one < 0) & (other < 0), one == other, (one < 0) | (other < 0)]
        return np.select(tests, [MISSING, SAME, self.ONE_SIDED], self.DIFFERENT).astype(np.float32)


class Alias(NamePart):
    """Not compared itself. It is what a given name may stand for."""

    kind = "alias"
    header = r"\bnick ?name\b"


NAME_PARTS = (FullName, GivenName, MiddleName, Surname, Suffix, Alias)
NAME_KINDS = tuple(part.kind for part in NAME_PARTS)


def _part_held(column: Column) -> type[NamePart] | None:
    said = [part for part in NAME_PARTS if part is not FullName and part.heads(column)]
    if said and column.length < LONGEST_PART:
        return said[0]
    if Place.heads(column) or column.says("organisation") or column.names_things:
        return None
    if column.length < SHORTEST_NAME:
        varied = len(set(column.sample)) > min(FEWEST_GIVEN_NAMES, len(column.sample) / 2)
        return GivenName if varied and column.given_names > KNOWN_ALONE else None
    likely = column.given_names > (KNOWN_IF_HEADED if FullName.heads(column) else KNOWN_IN_WHOLE)
    is_headed = column.says("name") or FullName.heads(column)
    likely |= is_headed and column.is_shaped_as_names
    return FullName if likely and column.could_be_names else None
