"""Which header of each layout is which column.

Every header gets log odds for every column, from its name, its values and what the other layouts
have shown. A layout's headers are then weighed together, since each column takes one at most. What
is sure in one round is evidence in the next.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from dqmill.add.layouts import Layout, column_name
from dqmill.add.pairing import TURNS, Mapped, Orders
from dqmill.add.samples import DATE, EMPTY, NUMBER, TEXT, VARIED, Sample, resemblance
from dqmill.add.wording import QUANTITIES, likeness, meaning_of, names_someone, says_nothing
from dqmill.clean import header_identity, quoted
from dqmill.values import words_of

# The probability at which a header is mapped, in each round. The surest go first.
SURE = (0.985, 0.96, 0.9, 0.9, 0.9, 0.9)
# Below this probability for every column, a header is dropped without a question.
UNLIKELY = 0.12
# Each layout is compared with at most so many others, so that time grows with the files alone.
MOST_REFERENCES = 80
NO_EVIDENCE = "The file lacks that column otherwise."

# Log odds by the likeness of a header to a name.
_LIKENESS, _NAME_ODDS = (-1, 0, 0.25, 0.5, 0.7, 0.85, 1), (-5, -0.7, -0.2, 1.5, 3, 4.5, 7.5)
_OF_AN_ALIAS = 0.7
_DECIDED_ELSEWHERE, _SEEN_BESIDE_IT = 3, -3.5
_UNMISTAKABLE = frozenset({"email", "url", "phone", "postcode", "sex", "state", "address", "first"})
_TEXT_WORDS = frozenset(words_of("name description note city county country organisation"))


class Choice(NamedTuple):
    """`column` is the likeliest, if any is likely at all."""

    column: str | None
    probability: float
    why: str

    @property
    def is_sure(self) -> bool:
        return self.probability >= SURE[-1]


def map_layouts(layouts: Sequence[Layout], columns: Sequence[str]) -> list[list[Choice]]:
    """For each layout, a choice for each of its headers."""
    if not layouts:
        return []
    matcher = _Matcher(layouts, columns)
    mapped = [{at: name for at, name in layout.fixed.items() if name} for layout in layouts]
    for threshold in SURE:
        choices = [matcher.choose(number, mapped) for number in range(len(layouts))]
        before, mapped = mapped, [_surest(some, threshold) for some in choices]
        if threshold == SURE[-1] and mapped == before:
            break
    return choices


def _surest(choices: list[Choice], threshold: float) -> Mapped:
    likely = ((place, one) for place, one in enumerate(choices) if one.probability >= threshold)
    return {place: one.column for place, one in likely if one.column}


class _Matcher:
    def __init__(self, layouts: Sequence[Layout], columns: Sequence[str]) -> None:
        self.layouts, self.columns = layouts, columns
        self.names = [
            np.array([[_name_odds(one, name) for name in columns] for one in layout.samples])
            for layout in layouts
        ]
        self._credit_origins()
        self.expected = [
            np.array([[_expected_odds(one, name) for name in columns] for one in layout.samples])
            for layout in layouts
        ]
        self.references = self._best_known()
        self.others = [one for number in self.references for one in layouts[number].samples]
        owners = [(n, at) for n in self.references for at in range(len(layouts[n].samples))]
        self.owners = np.array([number for number, _ in owners])
        self.places = [place for _, place in owners]
        self.identities = np.array([_identity(one) for one in self.others], object)
        self.are_filled = np.array([one.family != EMPTY for one in self.others])
        self.alike = _resemblances(layouts, self.others)
        self._meant: tuple[list[Mapped], np.ndarray] | None = None

    def _credit_origins(self) -> None:
        """`V3` says nothing across layouts, but the first that has it gave `v3` its name."""
        taken = {name for layout in self.layouts for name in layout.fixed.values()}
        free = {name: at for at, name in enumerate(self.columns) if name not in taken}
        for layout, names in zip(self.layouts, self.names, strict=True):
            for place, header in enumerate(layout.headers):
                if says_nothing(header) and (name := column_name(header)) in free:
                    names[place, free.pop(name)] = _NAME_ODDS[-1]

    def _best_known(self) -> list[int]:
        """The layouts that best name each column, and then those of most files."""
        numbers = sorted(range(len(self.layouts)), key=lambda n: -len(self.layouts[n].parts))
        best = np.array([self.names[number].max(axis=0) for number in numbers])
        for row, number in enumerate(numbers):
            best[
                row, np.isin(self.columns, list(map(str, self.layouts[number].fixed.values())))
            ] = 9
        namers = [numbers[row] for row in np.argsort(-best, axis=0, kind="stable")[:3].ravel()]
        return list(dict.fromkeys(namers + numbers))[:MOST_REFERENCES]

    def _meanings(self, mapped: list[Mapped]) -> np.ndarray:
        """The column of each of the other samples in this round, or "" for none."""
        if self._meant is None or self._meant[0] is not mapped:
            pairs = zip(self.owners, self.places, strict=True)
            self._meant = mapped, np.array([mapped[n].get(place, "") for n, place in pairs])
            self._orders = Orders(self.layouts, self.columns, mapped, self.references)
        return self._meant[1]

    def choose(self, number: int, mapped: list[Mapped]) -> list[Choice]:
        layout, meanings = self.layouts[number], self._meanings(mapped)
        if len(layout.fixed) == len(layout.headers):
            return [Choice(layout.fixed[at], 1, "") for at in range(len(layout.headers))]
        weighed = [self._weigh(number, at, meanings) for at in range(len(self.columns))]
        odds = np.column_stack([some for some, _ in weighed])
        for place, hint in layout.hints.items():
            odds[place, np.equal(self.columns, hint)] += _DECIDED_ELSEWHERE
        for place, name in layout.fixed.items():
            odds[place] = -np.inf
            odds[:, np.equal(self.columns, name or "")] = -np.inf
        shares = self._orders.shares(number, odds)
        choices = []
        for place, sample in enumerate(layout.samples):
            best = int(shares[place].argmax())
            if place in layout.fixed:
                choices.append(Choice(layout.fixed[place], 1, ""))
            elif shares[place].sum() < UNLIKELY:
                choices.append(Choice(None, 1 - shares[place].sum(), ""))
            else:
                why = self._reason(number, place, best, weighed[best][1][place], sample)
                choices.append(Choice(self.columns[best], float(shares[place, best]), why))
        return choices

    def _weigh(self, number: int, at: int, meanings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each header's log odds for one column, and that column's nearest sample elsewhere."""
        samples, alike = self.layouts[number].samples, self.alike[number][0]
        names, expected = self.names[number][:, at], self.expected[number][:, at]
        elsewhere = self.owners != number
        members = elsewhere & (meanings == self.columns[at])
        having, of = members.sum(), len(self.references) - (number in self.references)
        # A column that was asked for is likelier there than not, until other layouts lack it.
        prior = np.clip(math.log((having + 2) / ((of - having) / 2 + 1)), -1.5, 1.2)
        filled = members & self.are_filled
        if not filled.any():
            return names + expected + max(prior, 0.5), np.full(len(samples), -1)
        nearest = np.flatnonzero(filled)[alike[:, filled].argmax(axis=1)]
        values = alike[:, filled].max(axis=1)
        # What stands beside the column in another layout is not that column.
        rivals = np.isin(self.owners, self.owners[members]) & ~members
        dropped = rivals & (meanings == "")
        behind = np.maximum(
            alike[:, rivals].max(axis=1, initial=-9) - values,
            alike[:, dropped].max(axis=1, initial=-9) - values + 1,
        )
        # One file among many is bound to look alike, which counts fully only if they share values.
        shared = self.alike[number][1][np.arange(len(samples)), nearest]
        values -= (0.5 - shared).clip(0) * (values - np.median(alike[:, filled], axis=1)).clip(0, 4)
        # Publishers differ, above all in sizes and dates, so values hardly outweigh a good name.
        has_range = np.array([sample.family in (DATE, NUMBER) for sample in samples])
        is_named = (names > _NAME_ODDS[-2]) | (has_range & (names > 1.5))
        floor = np.where(is_named & (alike[:, filled].max(axis=1) > -3.5), -1, -3.5)
        values = np.where(values < -6, values, (values - behind.clip(0, 4)).clip(floor, None))
        aliases = frozenset(self.others[other].header for other in np.flatnonzero(members).tolist())
        seen_beside = set(self.identities[rivals]) - set(self.identities[members]) - {""}
        by_name = [
            max(name, _OF_AN_ALIAS * _alias_odds(sample.header, sample.traits, aliases))
            if name > _NAME_ODDS[0] / 2 and not says_nothing(sample.header)
            else name
            for sample, name in zip(samples, names, strict=True)
        ]
        beside = [_SEEN_BESIDE_IT * (_identity(sample) in seen_beside) for sample in samples]
        return prior + np.add(by_name, beside) + values + expected / 2, nearest

    def _reason(self, number: int, place: int, at: int, nearest: int, sample: Sample) -> str:
        name, reasons = self.names[number][place, at], []
        if name >= _NAME_ODDS[-1]:
            return "It has the column's name."
        if name > 1:
            reasons.append("its name is like the column's")
        if nearest >= 0:
            odds, shared = (matrix[place, nearest] for matrix in self.alike[number])
            other = f"{quoted(self.others[nearest].header)} in other files"
            if shared > 0.4:
                reasons.append(f"it shares values with {other}")
            elif odds > 0:
                reasons.append(f"its values are like those of {other}")
        elif self.expected[number][place, at] > 0:
            reasons.append("its values are of the kind that the column's name suggests")
        text = ", and ".join(reasons)
        return f"{text[0].upper()}{text[1:]}." if text else NO_EVIDENCE


def _resemblances(layouts: Sequence[Layout], others: list[Sample]) -> list[tuple[np.ndarray, ...]]:
    found: list[tuple[np.ndarray, ...]] = []
    for start in range(0, len(layouts), MOST_REFERENCES):
        some = layouts[start : start + MOST_REFERENCES]
        matrices = resemblance([one for layout in some for one in layout.samples], others)
        cuts = np.cumsum([len(layout.samples) for layout in some])[:-1]
        found += zip(*(np.split(m.astype(np.float32), cuts) for m in matrices), strict=True)
    return found


def _identity(sample: Sample) -> str:
    return (
        "" if says_nothing(sample.header) else f"{sample.family} {header_identity(sample.header)}"
    )


def _name_odds(sample: Sample, name: str) -> float:
    found = likeness(sample.header, name, sample.traits)
    if says_nothing(sample.header) and not found:
        return 0
    return _odds_of_likeness(found)


@lru_cache(maxsize=2**15)
def _alias_odds(header: str, traits: frozenset[str], aliases: frozenset[str]) -> float:
    return _odds_of_likeness(max(likeness(header, alias, traits) for alias in aliases))


def _odds_of_likeness(found: float) -> float:
    for (low, high), (least, most) in zip(pairwise(_LIKENESS), pairwise(_NAME_ODDS), strict=True):
        if found <= high:
            return least + (most - least) * (found - low) / (high - low)
    return _NAME_ODDS[-1]


def _expected_odds(sample: Sample, name: str) -> float:
    """What the values say for a column of this name, before any other file has shown it."""
    words, traits = set(meaning_of(name)), sample.traits
    if "name" not in words:
        words -= {"first", "last"}
    if sample.family == EMPTY:
        return -1.5
    if "date" in words or words <= TURNS.keys():
        return 1.5 if sample.family == DATE else -2 if "year" in traits else -5
    if sample.family == DATE:
        return -5 if words & (QUANTITIES | _TEXT_WORDS | _UNMISTAKABLE | {"id"}) else 0
    if marked := words & (_UNMISTAKABLE | {"year", "percent"}):
        if marked & traits:
            return 3.5
        return -4 if marked & {"email", "url"} or traits & _UNMISTAKABLE else -1
    if "id" in words:
        if "id" in traits:
            return sample.is_reference and "year" not in traits
        return -5 if sample.length > 1.5 else -2
    if words & QUANTITIES:
        return (1.5 if words & traits else 0.3) if sample.family == NUMBER else -4
    if words & _TEXT_WORDS and sample.family != TEXT:
        return -4
    if "last" in words:
        return (
            1.5 if sample.length < 1.4 and sample.variety > VARIED and "first" not in traits else -2
        )
    if ("name" in words or names_someone(name)) and traits & {"person", "organisation"}:
        return 2.5
    return 2.5 * bool(words & traits) - bool(traits & _UNMISTAKABLE)
