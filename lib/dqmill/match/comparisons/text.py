"""Free text, such as titles and the names of businesses, as words weighted by their rarity."""

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pyarrow.compute as pc
from dqmill.match.comparisons.base import Comparison, Key, Level, Sign
from dqmill.match.comparisons.column import Column
from dqmill.match.comparisons.organisation import Difference, differ_by_a_word, difference
from dqmill.match.comparisons.tokens import Tokens
from dqmill.match.encoded import LONGEST, Values, look_up
from dqmill.values import romanise_cells, text_keys
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

# The bounds of the levels of shared words, by weight.
BANDS = np.array([1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.15, 0])
# A text that only adds words is closer than one that replaces some. This much goes by the text
# that is better covered, and the rest by both.
CONTAINMENT = 0.3
# Texts this few edits apart share at least `FEW_EDITS_SHARE`, whatever their words.
FEW_EDITS, LETTERS_PER_EDIT, FEW_EDITS_SHARE = 2, 4, 0.75
SAME_WORDS, ALIKE = 0.97, 0.5
# Where a pair stands within a level that has no finer grades.
MIDDLE = 0.5
# How many of a text's rarest words each cut files it under.
KEY_WORDS = {"rarest": 1, "words": 5, "word pairs": 5}

SHORTEST_WITH_TYPO = 5
MODEL_NUMBER = r"\b(?P<code>[a-z]{2,}\d{3,}[a-z\d]*)\b"
# Among more texts than this, they are not searched for each other's model numbers.
MOST_CODED = 200


class Text(Comparison):
    kind = "text"

    SAME = Level("same", 0.4, 2e-4)
    RESPELT = Level("respelt or reordered", 0.1, 2e-5)
    OTHER_NUMBER = Level("alike but for a number", 0.01, 2e-2)
    OTHER_WORD = Level("alike but for a word", 0.005, 2e-5)
    SHARES_90 = Level("90% shared", 0.08, 2e-5)
    SHARES_80 = Level("80% shared", 0.1, 5e-5)
    SHARES_70 = Level("70% shared", 0.09, 3e-4)
    SHARES_60 = Level("60% shared", 0.07, 3e-3)
    SHARES_50 = Level("50% shared", 0.05, 1e-2)
    SHARES_40 = Level("40% shared", 0.03, 2e-2)
    SHARES_30 = Level("30% shared", 0.015, 3e-2)
    SHARES_15 = Level("15% shared", 0.015, 6e-2)
    DIFFERENT = Level("different", 0.04, 0.86)

    graded_from = SHARES_90
    agrees_up_to = SHARES_70
    unchanged_up_to = SHARES_60
    is_wordy = True
    precedence = 6
    standardise = staticmethod(text_keys)

    # Whether the header says that this is what a row is about, as "supplier" or "title" does.
    is_name = False
    # Whether this is whom the row's amount was paid to.
    is_party = False
    # Whether the match goes by this text above all.
    is_subject = False
    # Whether records are one thing just if this is one name, but for its spelling.
    is_strict = False

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        names_something = any(map(column.says, ("payee", "organisation", "name")))
        return Sign.WORDING if names_something and not column.has_digits else Sign.DEFAULT

    @classmethod
    def of_columns(cls, columns: list[Column], beside: list[Column]) -> Self:
        has_amounts = any(column.says("amount") for column in beside)

        def names_parties(column: Column) -> bool:
            is_named = column.says("name") or column.says("organisation")
            return column.says("payee") or (has_amounts and is_named)

        if len({script for column in columns for script in column.scripts}) > 1:
            columns = [replace(own, values=own.values.map(romanise_cells)) for own in columns]
        field = super().of_columns(columns, beside)
        field.is_party = any(map(names_parties, columns))
        roles = ("payee", "organisation", "subject", "name")
        field.is_name = any(column.says(role) for column in columns for role in roles)
        return field

    @property
    def loose_from(self) -> int:
        return self.OTHER_NUMBER

    @cached_property
    def tokens(self) -> "Tokens":
        return Tokens(self.values)

    @cached_property
    def _unspaced(self) -> Values:
        letters = pc.replace_substring(self.values.distinct, " ", "")
        return Values(self.codes, pc.utf8_slice_codeunits(letters, 0, LONGEST))

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        overlap = self.tokens.overlap(one, other)
        less, more = np.sort([overlap.first, overlap.second], axis=0)
        letters = self._unspaced
        texts = letters.texts(one), letters.texts(other)
        edits = cpdist(*texts, scorer=OSA.distance, score_cutoff=FEW_EDITS)
        shorter = np.minimum(letters.lengths[one], letters.lengths[other])
        shared = (1 - CONTAINMENT) * np.sqrt(less * more) + CONTAINMENT * more
        few_edits = edits <= np.minimum(shorter // LETTERS_PER_EDIT, FEW_EDITS)
        shared = np.where(few_edits, np.maximum(shared, FEW_EDITS_SHARE), shared)
        typo = (edits == 1) & (shorter >= SHORTEST_WITH_TYPO) & ~overlap.numbers_differ
        band = np.interp(-shared, -BANDS, np.arange(len(BANDS)))
        graded = np.select(
            [(edits == 0) | typo | (less > SAME_WORDS), overlap.numbers_differ & (shared >= ALIKE)],
            [self.RESPELT + MIDDLE, self.OTHER_NUMBER + MIDDLE],
            np.minimum(self.SHARES_90 + band, self.DIFFERENT + MIDDLE),
        )
        if self.is_strict:
            graded = self._strictly(graded, one, other)
        if self.is_subject:
            is_sister = self.is_strict & (np.floor(graded) == self.OTHER_NUMBER)
            near = np.flatnonzero((edits > 0) & (edits <= FEW_EDITS) & ~is_sister)
            names = (self.values.texts(ends[near]) for ends in (one, other))
            apart = np.fromiter(map(differ_by_a_word, *names), bool, len(near))
            graded[near[apart]] = self.OTHER_WORD + MIDDLE
        return graded

    def differences(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.fromiter(map(difference, self.values.texts(one), self.values.texts(other)), int)

    def _strictly(self, graded: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Each kind of difference has a level of its own, which the conflicts go by."""
        close = np.flatnonzero(graded < self.SHARES_30)
        found = self.differences(one[close], other[close])
        levels = {
            Difference.NONE: self.SAME,
            Difference.TYPO: self.RESPELT,
            Difference.PARTIAL: self.SHARES_90,
            Difference.ANOTHER_NAME: np.maximum(graded[close] - MIDDLE, self.SHARES_80),
            Difference.SISTER: self.OTHER_NUMBER,
        }
        graded[close] = np.choose(found, [levels[own] for own in Difference]) + MIDDLE
        if self.spans_tables:
            loose = np.flatnonzero(graded >= self.OTHER_NUMBER)
            graded[loose[self._share_a_code(one[loose], other[loose])]] = self.RESPELT + MIDDLE
        return graded

    @cached_property
    def _coded(self) -> np.ndarray:
        """For each text, the only other that holds its model number, or -1."""
        found = np.full(len(self.values.distinct), -1)
        if len(found) <= MOST_CODED:
            codes = pc.extract_regex(self.values.distinct, MODEL_NUMBER).flatten()[0]
            for text, code in enumerate(codes.to_pylist()):
                if code:
                    holders = pc.indices_nonzero(pc.match_substring(self._unspaced.distinct, code))
                    if len(holders) == 2:
                        found[text] = sum(holders.to_pylist()) - text
        return found

    def _share_a_code(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return (self._coded[one] == other) | (self._coded[other] == one)

    def keys(self) -> list[Key]:
        return [(f"{self.name}:words",)]

    def loose_keys(self, others: list[str]) -> list[Key]:
        with_others = [(f"{self.name}:rarest", other) for other in others[:2]]
        return [(f"{self.name}:word pairs",), *with_others, *super().loose_keys(others)]

    def key_values(self, cut: str) -> list[np.ndarray] | None:
        if cut not in KEY_WORDS:
            return super().key_values(cut)
        tokens = self.tokens
        found = list(map(tokens.rarest, range(min(KEY_WORDS[cut], tokens.lengths.max()))))
        if cut == "word pairs" and len(found) > 1:
            found = [
                np.where(other < 0, -1, one * len(tokens.weight) + other)
                for one, other in combinations(found, 2)
            ]
        return [look_up(words, self.codes, -1) for words in found]
