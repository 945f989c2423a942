"""Texts as words weighted by their rarity, and which words of one text another holds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.encoded import Values
from dqmill.match.graph import distinct, spans
from dqmill.values import word_list
from rapidfuzz.distance import OSA, Prefix
from rapidfuzz.process import cpdist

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


@dataclass(frozen=True)
class Overlap:
    """For each pair of texts, the share of each one's weight that the other holds too."""

    first: np.ndarray
    second: np.ndarray
    numbers_differ: np.ndarray


@dataclass(frozen=True)
class Held:
    """Each word of one text of each pair, and the share of it that the other text holds."""

    word: np.ndarray
    pair: np.ndarray
    share: np.ndarray
    pairs: int

    def total(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.pair, amounts, self.pairs)

    def most(self, amounts: np.ndarray) -> np.ndarray:
        found = np.zeros(self.pairs)
        np.maximum.at(found, self.pair, amounts.astype(float))
        return found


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
        found = [self._overlap(*batch) for batch in self.batches(first, second)]
        return Overlap(*map(np.concatenate, zip(*found, strict=True)))

    def batches(self, first: np.ndarray, second: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """The pairs of texts, as many at a time as `held` has room for."""
        work = np.cumsum(self.lengths[first] * self.lengths[second]) // WORD_PAIRS_AT_ONCE
        cuts = np.flatnonzero(np.diff(work)) + 1
        return zip(np.split(first, cuts), np.split(second, cuts), strict=True)

    def _overlap(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
        sides = self.held(first, second)
        shares = [
            own.total(self.weight[own.word] * own.share) / self.total[texts]
            for own, texts in zip(sides, (first, second), strict=True)
        ]
        stray = [own.total(self.is_number[own.word] & (own.share == 0)) for own in sides]
        return *shares, (stray[0] > 0) & (stray[1] > 0)

    def held(self, first: np.ndarray, second: np.ndarray) -> tuple[Held, Held]:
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
        pairs = len(first)
        return Held(word, pair, held, pairs), Held(other_word, other_pair, other_held, pairs)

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
