"""Free text, such as titles and the names of businesses, as words weighted by their rarity."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.base import Comparison, Key, Level, Sign
from dqmill.match.comparisons.column import Column
from dqmill.match.comparisons.organisation import Difference, difference
from dqmill.match.encoded import LONGEST, Values, look_up
from dqmill.match.graph import distinct, spans
from dqmill.values import text_keys, word_list
from rapidfuzz.distance import OSA, Prefix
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

NUMBER = r"\d|^(i{1,3}|iv)$"
FILLERS = list(word_list("filler_words"))
MOST_WORDS = 24
WORD_PAIRS_AT_ONCE = 2_000_000
# Rarity is reckoned as if there were this many more texts.
IMAGINED_TEXTS = 20
# A filler weighs at most this share of the rarest word.
FILLER_WEIGHT = 0.25
# How much of a word another stands for, by how the two differ.
ONE_TYPO, CUT_SHORT, TWO_TYPOS, SAME_NUMBER, SAME_STEM, REMOTE = 0.9, 0.8, 0.7, 0.7, 0.6, 0.5
# In letters.
SHORTEST_WITH_TYPO, SHORTEST_WITH_TWO_TYPOS = 5, 8
SHORTEST_CUT, SHORTEST_STEM, LONGEST_ENDING = 3, 4, 2


class Text(Comparison):
    kind = "text"

    SAME = Level("same", 0.4, 2e-4)
    RESPELT = Level("respelt or reordered", 0.1, 2e-5)
    OTHER_NUMBER = Level("alike but for a number", 0.01, 2e-2)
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
    # Whether it says that this is a payee or an organisation.
    is_party = False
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
            is_paid = has_amounts and column.says("name") and not column.could_be_names
            return is_paid or column.says("payee") or column.says("organisation")

        field = super().of_columns(columns, beside)
        field.is_party = any(map(names_parties, columns))
        field.is_name = field.is_party or any(column.says("subject") for column in columns)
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
        return self._strictly(graded, one, other) if self.is_strict else graded

    def _strictly(self, graded: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Each kind of difference has a level of its own, which the conflicts go by."""
        close = np.flatnonzero(graded < self.SHARES_30)
        names = (self.values.texts(ends[close]) for ends in (one, other))
        found = np.fromiter(map(difference, *names), int, len(close))
        levels = {
            Difference.NONE: self.SAME,
            Difference.TYPO: self.RESPELT,
            Difference.PARTIAL: self.SHARES_90,
            Difference.ANOTHER_NAME: np.maximum(graded[close] - MIDDLE, self.SHARES_80),
            Difference.SISTER: self.OTHER_NUMBER,
        }
        graded[close] = np.choose(found, [levels[own] for own in Difference]) + MIDDLE
        return graded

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


@dataclass(frozen=True)
class Overlap:
    """For each pair of texts, the share of each one's weight that the other holds too."""

    first: np.ndarray
    second: np.ndarray
    numbers_differ: np.ndarray


class Tokens:
    """The words of each distinct text, rarest first. A long text keeps its rarest words."""

    def __init__(self, texts: Values) -> None:
        split = pc.split_pattern(texts.distinct, " ")
        self.words = Values.of(split.flatten())
        size = max(len(self.words.distinct), 1)
        owner = pc.list_parent_indices(split).to_numpy().astype(np.int64)
        spread = np.bincount(self.words.codes, minlength=size)
        by_rarity = np.argsort(spread, kind="stable")
        owner, rank = np.divmod(
            distinct(owner * size + np.argsort(by_rarity)[self.words.codes]), size
        )
        lengths = np.bincount(owner, minlength=len(texts.distinct))
        place = np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
        kept = place < MOST_WORDS
        self.owner, self.place, self.word = owner[kept], place[kept], by_rarity[rank[kept]]
        self.lengths = np.minimum(lengths, MOST_WORDS)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.weight = np.log((len(texts.distinct) + IMAGINED_TEXTS) / (spread + 1))
        # A small table cannot show that these are common.
        filler = pc.is_in(self.words.distinct, pa.array(FILLERS)).to_numpy(False)
        self.weight[filler] = np.minimum(
            self.weight[filler], self.weight.max(initial=0) * FILLER_WEIGHT
        )
        self.total = np.bincount(self.owner, self.weight[self.word], len(texts.distinct))
        self.is_number = pc.match_substring_regex(self.words.distinct, NUMBER).to_numpy(False)
        # Only words with one start can be one word. That of "xa12" and of "12th" is 12.
        starts = pc.replace_substring_regex(self.words.distinct, r"^\D*(\d+).*|^(.).*", r"\1\2")
        self.initial = Values.of(starts).codes

    def rarest(self, place: int) -> np.ndarray:
        """Each text's rarest word, or the next rarest, and so on; -1 where it has too few."""
        found = np.full(len(self.lengths), -1)
        found[self.owner[self.place == place]] = self.word[self.place == place]
        return found

    def overlap(self, first: np.ndarray, second: np.ndarray) -> Overlap:
        work = np.cumsum(self.lengths[first] * self.lengths[second]) // WORD_PAIRS_AT_ONCE
        cuts = np.flatnonzero(np.diff(work)) + 1
        batches = map(self._overlap, np.split(first, cuts), np.split(second, cuts))
        return Overlap(*map(np.concatenate, zip(*batches, strict=True)))

    def _overlap(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
        at, pair = spans(self.starts[first], self.lengths[first])
        other_at, other_pair = spans(self.starts[second], self.lengths[second])
        word, other_word = self.word[at], self.word[other_at]
        lengths = self.lengths[second]
        other, one = spans((np.cumsum(lengths) - lengths)[pair], lengths[pair])
        alike = np.flatnonzero(self.initial[word][one] == self.initial[other_word][other])
        one, other = one[alike], other[alike]
        held, other_held = np.zeros(len(word)), np.zeros(len(other_word))
        same = word[one] == other_word[other]
        held[one[same]] = other_held[other[same]] = 1
        spare = (held[one] == 0) & (other_held[other] == 0)
        one, other = one[spare], other[spare]
        likeness = self._likeness(word[one], other_word[other])
        np.maximum.at(held, one, likeness)
        np.maximum.at(other_held, other, likeness)
        sides = (word, pair, held, first), (other_word, other_pair, other_held, second)
        shares = [
            np.bincount(p, self.weight[w] * h, len(first)) / self.total[texts]
            for w, p, h, texts in sides
        ]
        stray = [np.bincount(p, self.is_number[w] & (h == 0), len(first)) for w, p, h, _ in sides]
        return *shares, (stray[0] > 0) & (stray[1] > 0)

    def _likeness(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """How nearly two different words are one word: misspelt, inflected or cut short."""
        texts = self.words.texts(one), self.words.texts(other)
        shorter = np.minimum(self.words.lengths[one], self.words.lengths[other])
        longer = np.maximum(self.words.lengths[one], self.words.lengths[other])
        edits = cpdist(*texts, scorer=OSA.distance, score_cutoff=2, dtype=np.int32)
        prefix = cpdist(*texts, scorer=Prefix.similarity, dtype=np.int32)
        likeness = np.select(
            [
                (edits == 1) & (longer >= SHORTEST_WITH_TYPO),
                (edits == 2) & (longer >= SHORTEST_WITH_TWO_TYPOS),
                (prefix == shorter) & (shorter >= SHORTEST_CUT),
                (prefix >= SHORTEST_STEM) & (prefix >= shorter - LONGEST_ENDING),
                (prefix == shorter) | ((edits == 1) & (longer == SHORTEST_WITH_TYPO - 1)),
            ],
            [ONE_TYPO, TWO_TYPOS, CUT_SHORT, SAME_STEM, REMOTE],
        )
        numbered = np.flatnonzero(self.is_number[one] | self.is_number[other])
        likeness[numbered] = [
            SAME_NUMBER * (not a.isalpha() and (a in b or b in a))
            for a, b in zip(texts[0][numbered], texts[1][numbered], strict=True)
        ]
        return likeness
