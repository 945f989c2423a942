"""The text that says what a record is, where the match is not about people."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
from dqmill.match.comparisons.base import MISSING, SAME, Comparison, Key
from dqmill.match.comparisons.organisation import (
    Difference,
    are_only_sisters,
    share_only_a_kind,
    swap_a_rare_word,
)
from dqmill.match.comparisons.resemblance import UNLIKE, Resemblance
from dqmill.match.comparisons.text import Text
from dqmill.match.comparisons.trigrams import Nearest, Trigrams
from dqmill.match.encoded import look_up
from dqmill.match.graph import distinct

# Fewer names than this cannot show which words are common, and make any two look likely.
FEW_NAMES = 60
# A table with a smaller share of distinct names is one of events, copied from a list of its own.
DISTINCT = 0.8
# From this many texts, a search by trigrams is cut short, and words find candidates too.
MANY_TEXTS = 50_000
# A word of no more texts than this is a name's own, and says nothing of what kind of thing it is.
RARE_WORD_TEXTS = 2
# The most bits for two councils or schools that share nothing else, however few the tables have.
OF_ONE_KIND = -10


class Measured(Text):
    """A text whose bits are measured for each pair. Its levels' weights are added to them."""

    # What a summary says in place of its weights.
    summary: ClassVar[str]
    is_subject = True
    levels = tuple(replace(level, name=f"added if {level.name}") for level in Text.levels)
    fixed_weights = (0.0,) * len(Text.levels)

    # The place of a pair within its level runs through this many bits, from `UNLIKE`.
    RANGE = 40

    @classmethod
    def of(cls, text: Text) -> Self:
        field = cls(text.name, text.values)
        vars(field).update(vars(text))
        return field

    def measure(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def neighbours(self) -> list[Nearest]:
        raise NotImplementedError

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        levels = np.floor(super().compare(first, second))
        present = np.flatnonzero(levels != MISSING)
        size = len(self.values.distinct)
        both = self.codes[first[present]].astype(np.int64) * size + self.codes[second[present]]
        pairs, which = np.unique(both, return_inverse=True)
        shortfall = 1 - (self.measure(*np.divmod(pairs, size)) - UNLIKE) / self.RANGE
        levels[present] += shortfall.clip(0, 0.999)[which]
        return levels

    def bits(self, within_level: np.ndarray, prior: float) -> np.ndarray:
        return UNLIKE + self.RANGE * (1 - within_level)

    def keys(self) -> list[Key]:
        return [(f"{self.name}:neighbours",)]

    def loose_keys(self, others: list[str]) -> list[Key]:
        is_enough = not others and len(self.values.distinct) < MANY_TEXTS
        return [] if is_enough else [*super().keys(), *super().loose_keys(others)]

    def key_values(self, cut: str) -> list[np.ndarray] | None:
        """The cut "neighbours" files a text under itself and under those nearest to it."""
        if cut != "neighbours":
            return super().key_values(cut)
        nearest = (rank for own in self.neighbours() for rank in own.texts.T)
        return [self.codes, *(look_up(rank, self.codes, -1) for rank in nearest)]


class Title(Measured):
    """The name of a thing in two tables, judged by the trained network."""

    summary = "weighed by its rare words, spelling and lookalikes"
    resemblance: Resemblance
    _beyond: dict[int, float]

    @classmethod
    def linking(cls, text: Text, left: int) -> Self:
        field = cls.of(text)
        field.resemblance = Resemblance(text.values, left, text.tokens)
        field._beyond = {}
        return field

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        graded = super().grade(one, other)
        close = np.flatnonzero(graded < self.SHARES_40)
        found = self.differences(one[close], other[close])
        graded[close[found == Difference.NONE]] = SAME
        for kind, are_two in (
            (Difference.SISTER, are_only_sisters),
            (Difference.ANOTHER_NAME, partial(swap_a_rare_word, rare=self._rare_words)),
        ):
            own = close[found == kind]
            names = (self.values.texts(ends[own]) for ends in (one, other))
            graded[own[np.fromiter(map(are_two, *names), bool)]] = self.OTHER_WORD
        return graded

    @cached_property
    def _rare_words(self) -> frozenset[str]:
        words = self.tokens.words
        return frozenset(words.distinct.filter(words.counts <= RARE_WORD_TEXTS).to_pylist())

    def measure(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        bits = self.resemblance.bits(one, other)
        likely = np.flatnonzero(bits > OF_ONE_KIND)
        names = (self.values.texts(ends[likely]) for ends in (one, other))
        bits[likely[np.fromiter(map(share_only_a_kind, *names), bool)]] = OF_ONE_KIND
        return bits

    def neighbours(self) -> list[Nearest]:
        return self.resemblance.across

    def beyond_decoys(self, table: int) -> float:
        """The share of seeming partners in a table that its own names would not find there too."""
        if table not in self._beyond:
            decoys = self.resemblance.decoys(table).seeming_partners(0)
            self._beyond[table] = 1 - decoys / (self.resemblance.seeming_partners(table) + 1e-9)
        return self._beyond[table]


class Spellings(Measured):
    """One table's texts, where each thing is written in many ways, with more or fewer details."""

    summary = "written in many ways, so grouped by shared spelling"

    NEIGHBOURS = 12
    # Texts are grouped down to a mean cosine, at which two of a group have so many bits. Other
    # fields will add theirs, and may well agree for two works of one author.
    ALONE, AMONG_OTHERS = (0.3, 1.0), (0.7, -1.0)
    # The bits for a whole unit of cosine above that, and below. Two groups start lower by `GAP`.
    RISE, FALL, GAP = 6, 30, 2.5
    # A text is part of another if that holds this share of it. So many texts are, or have, a part.
    HELD, NESTED = 0.9, 0.6
    # Words in a text, on average. Shorter ones are bare names.
    FEWEST_WORDS = 4.5
    FEWEST_TEXTS, SAMPLE = 10, 500

    is_alone = True

    @cached_property
    def trigrams(self) -> Trigrams:
        return Trigrams(self.values.distinct)

    def are_many(self) -> bool:
        """Whether most texts are another with details added. Beside other fields, typos count."""
        size = len(self.values.distinct)
        if size < self.FEWEST_TEXTS or self.tokens.lengths.mean() < self.FEWEST_WORDS:
            return False
        asking = np.arange(size) % (size // self.SAMPLE + 1) == 0
        nearest = self.trigrams.nearest(asking, np.ones(size, bool), self.NEIGHBOURS).texts
        one, place = np.nonzero(nearest >= 0)
        other = nearest[one, place]
        overlap = self.tokens.overlap(one, other)
        nested = np.flatnonzero(np.maximum(overlap.first, overlap.second) > self.HELD)
        if self.is_alone:
            nested = nested[self.differences(one[nested], other[nested]) == Difference.PARTIAL]
        return len(set(one[nested])) > self.NESTED * asking.sum()

    def measure(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        least, bits = self._grouping
        excess = self.trigrams.cosine(one, other) - least
        together = bits + self.RISE * np.maximum(excess, 0)
        apart = bits - self.GAP + self.FALL * np.minimum(excess, 0)
        return np.where(self._groups[one] == self._groups[other], together, apart)

    def bits(self, within_level: np.ndarray, prior: float) -> np.ndarray:
        """The groups give the odds themselves, so the prior has no say."""
        return super().bits(within_level, prior) - prior

    def neighbours(self) -> list[Nearest]:
        return [self._nearest]

    @property
    def _grouping(self) -> tuple[float, float]:
        return self.ALONE if self.is_alone else self.AMONG_OTHERS

    @cached_property
    def _nearest(self) -> Nearest:
        every = np.ones(len(self.values.distinct), bool)
        return self.trigrams.nearest(every, every, self.NEIGHBOURS)

    @cached_property
    def _groups(self) -> np.ndarray:
        return self.trigrams.groups(self._nearest, self._grouping[0])


def as_subject(
    text: Text, others: list[Comparison], left: int, right: int | None, stated: Collection[str]
) -> Text:
    """The way to compare a text that names the records, given the `others` that are compared.

    The levels for which a plan has `stated` weights show whether it was measured, as it must stay.
    """
    text.is_subject = True
    was_measured = any(level.name in stated for level in Measured.levels)
    is_open = not (stated or text.is_party)
    if right is None:
        spellings = Spellings.of(text)
        spellings.is_alone = not others
        is_open &= not any(own.is_whereabouts for own in others)
        if was_measured or (is_open and spellings.are_many()):
            return spellings
    tables = [codes[codes >= 0] for codes in np.split(text.codes, [left])]
    recurs = right is not None and any(len(distinct(own)) < DISTINCT * len(own) for own in tables)
    is_alone = all(own.is_steady or own.kind == "code" for own in others)
    is_exact = is_alone and (recurs or len(text.codes) < FEW_NAMES)
    if right is not None and (was_measured or (is_open and not is_exact)):
        return Title.linking(text, left)
    text.is_strict = text.is_party or is_exact or (right is None and not others)
    return text
