"""Whether two records' dates can be those of one life: birth, service, events and death."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.match.comparisons.base import MISSING, Comparison, Level
from dqmill.match.comparisons.date import BY_AGE, date_parts
from dqmill.match.encoded import Values, look_up, tally

# The rows of `Timeline.years`. The first three are as early, and the rest as late, as may be.
BORN, STARTED, FIRST_SEEN, DIED, ENDED, LAST_SEEN = range(6)
# Ages: of the youngest recruit, of most who are on record, and of the oldest.
YOUNGEST_AT_WORK, USUAL_AGES, OLDEST = 12, (17, 85), 115
# A pension, a lawsuit or a medal may bear a name for some years after a death.
YEARS_AFTER_DEATH = 5
LONGEST_SERVICE = 60
# Random pairs that show which levels occur, and how many the stated shares count as.
RANDOM_PAIRS, PRIOR_PAIRS = 5000, 100


def in_years(dates: Values) -> np.ndarray:
    """The earliest and the latest time that each record's date may mean, or NaN."""
    year, month, day = date_parts(dates)
    exact = year + (month - 1) / 12 + np.where(day > 0, day, 15) / 372
    bounds = np.where(month > 0, exact, [year - (day == BY_AGE), year + 1]).astype(np.float32)
    return np.stack([look_up(own, dates.codes, np.nan) for own in bounds])


class Timeline(Comparison):
    """Made of all a record's dates, and so no column's kind."""

    # Never reached: two people are as often at one event as one person is in two tables.
    SAME = Level("same", 1e-3, 1e-3)
    IN_SERVICE = Level("within the term of service", 0.4, 0.2)
    TOGETHER = Level("active in the same years", 0.25, 0.12)
    USUAL_AGE = Level("at a usual age", 0.25, 0.2)
    OUT_2 = Level("up to 2 years outside the term", 0.02, 0.03)
    OUT_10 = Level("up to 10 years outside the term", 0.008, 0.08)
    OUT_OF_SERVICE = Level("over 10 years outside the term", 0.002, 0.1)
    APART_10 = Level("active up to 10 years apart", 0.05, 0.07)
    APART_25 = Level("active up to 25 years apart", 0.012, 0.06)
    FAR_APART = Level("active over 25 years apart", 0.002, 0.04)
    UNUSUAL_AGE = Level("at an unusual age", 0.005, 0.05)
    AS_A_CHILD = Level("as a child", 0.005, 0.05)
    DIFFERENT = Level("not within one life", 0.001, 0.05)

    agrees_up_to = USUAL_AGE
    graded_from = DIFFERENT
    near_is_capped = is_key = has_rarity = False
    cuts = ()

    def __init__(self, years: np.ndarray) -> None:
        """`years` is NaN where nothing is known, and infinite for a term that has not ended."""
        dated = np.flatnonzero(~np.isnan(years).all(axis=0))
        key = np.zeros(len(dated), np.uint64)
        for moment in years[:, dated]:
            key = pd.util.hash_array(key + moment.view(np.uint32))
        codes = np.full(years.shape[1], -1, np.int32)
        codes[dated], distinct = pd.factorize(key)
        super().__init__("dates", Values(codes, pa.nulls(len(distinct), pa.string())))
        self.years = years
        self.kind = "timeline"  # type: ignore[misc]

    @property
    def is_identifier(self) -> bool:
        return True

    def of_records(self, records: np.ndarray) -> Self:
        some = super().of_records(records)
        some.years = self.years[:, records]
        return some

    def fit(self, first: np.ndarray, second: np.ndarray) -> bool:
        """Start from the levels that these random pairs reach, if they reach any.

        Which levels can occur depends on the tables' columns. One that all pairs reach is no news.
        """
        counts = tally(self.compare(first, second).astype(int), len(self.levels))
        usual = type(self).levels
        by_chance = counts + PRIOR_PAIRS * np.array([level.by_chance for level in usual])
        matched = by_chance * [level.among_matches / level.by_chance for level in usual]
        self.levels = [  # type: ignore[misc]
            replace(level, among_matches=ours / matched.sum(), by_chance=theirs / by_chance.sum())
            for level, ours, theirs in zip(usual, matched, by_chance, strict=True)
        ]
        return bool(counts.any())

    def pooled(self, members: np.ndarray, starts: np.ndarray) -> Self:
        """The first record of each run of `members` gets the span of the whole run."""
        pooled = copy(self)
        pooled.years = self.years.copy()
        for moment, years in enumerate(pooled.years):
            widen = np.fmin if moment < DIED else np.fmax
            years[members[starts]] = widen.reduceat(years[members], starts)
        return pooled

    def give_an_age(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The pairs in which one record has a birth, and the other a time of being active."""
        one, other = self.years[:, first], self.years[:, second]
        ages = np.fmin(_active(one)[0] - other[BORN], _active(other)[0] - one[BORN])
        return np.asarray(~np.isnan(ages))

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        one, other = self.years[:, first], self.years[:, second]
        outside = np.fmax(outside_term(one, other), outside_term(other, one))
        (begins, ends), (other_begins, other_ends) = _active(one), _active(other)
        apart = np.maximum(begins - other_ends, other_begins - ends)
        # Two terms are compared by their starts and ends, where both are known.
        apart[np.isnan(one[FIRST_SEEN]) & np.isnan(other[FIRST_SEEN])] = np.nan
        youngest = np.fmin(begins - other[BORN], other_begins - one[BORN])
        oldest = np.fmax(ends - other[BORN], other_ends - one[BORN])
        hired_at = np.fmin(one[STARTED] - other[BORN], other[STARTED] - one[BORN])
        dead_for = np.fmax(begins - other[DIED], other_begins - one[DIED])
        is_usual = (youngest >= USUAL_AGES[0]) & (oldest <= USUAL_AGES[1])
        tests = {
            self.DIFFERENT: (youngest < -1)
            | (oldest > OLDEST)
            | (hired_at < YOUNGEST_AT_WORK)
            | (dead_for > YEARS_AFTER_DEATH)
            | (one[STARTED] > other[DIED])
            | (other[STARTED] > one[DIED]),
            self.IN_SERVICE: outside <= 0,
            self.OUT_OF_SERVICE: outside > 10,
            self.AS_A_CHILD: youngest < USUAL_AGES[0],
            self.OUT_2: outside <= 2,
            self.OUT_10: outside <= 10,
            self.UNUSUAL_AGE: ~np.isnan(youngest) & ~is_usual,
            self.TOGETHER: apart <= 2,
            self.APART_10: apart <= 10,
            self.APART_25: apart <= 25,
            self.FAR_APART: apart > 25,
            self.USUAL_AGE: is_usual,
        }
        return np.select(list(tests.values()), list(tests), MISSING).astype(np.float32)


def _active(years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last times at which someone is known to have been active."""
    ended = np.where(np.isinf(years[ENDED]), np.nan, years[ENDED])
    begins = np.fmin(np.fmin(years[STARTED], years[FIRST_SEEN]), ended)
    return begins, np.fmax(np.fmax(ended, years[LAST_SEEN]), begins)


def outside_term(served: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """By how many years one record's events overrun the other's term.

    An event's year is given a year's grace, as it may mean any day of it.
    """
    ended = np.fmin(served[ENDED], served[STARTED] + LONGEST_SERVICE)
    return np.fmax(served[STARTED] - seen[FIRST_SEEN], seen[LAST_SEEN] - ended) - 1
