"""Choosing, in each cluster, the row whose values its record keeps."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from dqmill.fuse.ordering import (
    ROWS_AT_ONCE,
    Column,
    numbered,
    sort_numbers_within,
    sorted_by,
    starts,
)


class Choice(NamedTuple):
    """Each cluster's row, or -1 where all are blank; and for each column, whether a value lost."""

    rows: np.ndarray
    has_loser: list[np.ndarray]


class Ranking:
    """The rows of each cluster, best first, before their values have a say."""

    def __init__(
        self, by: Column, precedence: Iterable[np.ndarray], tie_breaks: Iterable[np.ndarray]
    ) -> None:
        self.rows, self.clusters = by.sorted()
        self._precedence = self._refined(self.clusters, precedence)
        self._standing = self._refined(self._precedence, tie_breaks)
        firsts = np.flatnonzero(starts(self.clusters))
        self.leaders = self.rows.take(firsts)
        cuts = np.unique(firsts[self.clusters[::ROWS_AT_ONCE]]).tolist()
        self._stretches = [slice(*ends) for ends in pairwise([*cuts, len(self.rows)])]

    def _refined(self, runs: np.ndarray, keys: Iterable[np.ndarray]) -> np.ndarray:
        for key in keys:
            order, is_new = sort_numbers_within(runs, key.take(self.rows))
            self.rows, runs = self.rows.take(order), numbered(is_new)
        return runs

    def choose(self, columns: Sequence[Column]) -> Choice:
        """For columns that must come from one row."""
        count = len(self.leaders)
        choice = Choice(np.full(count, -1), [np.zeros(count, bool) for _ in columns])
        for stretch in self._stretches:
            first, last = self.clusters[stretch][[0, -1]]
            own = slice(first, last + 1)
            into = Choice(choice.rows[own], [each[own] for each in choice.has_loser])
            self._vote(columns, stretch, into)
        return choice

    def _vote(self, columns: Sequence[Column], stretch: slice, into: Choice) -> None:
        runs = self.clusters[stretch] - self.clusters[stretch.start]
        places, votes, filled = _candidates(columns, runs, self.rows[stretch])
        rows, clusters = self.rows[stretch].take(places), runs.take(places)
        criteria = [-votes] if len(columns) == 1 else [-filled, -votes]
        if self._precedence is not self.clusters:
            criteria.insert(0, self._precedence[stretch].take(places))
        if self._standing is not self._precedence:
            criteria.append(self._standing[stretch].take(places))
        best = _least(clusters, criteria, len(into.rows))
        is_first = starts(clusters.take(best))
        if not is_first.all() and any(column.is_numbers for column in columns):
            tied = np.flatnonzero(~is_first | np.append(~is_first[1:], False))
            keys = [key for column in columns for key in column.sort_keys(rows[best[tied]])]
            best[tied] = best[tied[sorted_by([clusters[best[tied]], *keys])]]
        winners = best.compress(is_first)
        into.rows[clusters.take(winners)] = rows.take(winners)
        if len(columns) == 1:
            into.has_loser[0][:] = np.bincount(clusters, minlength=len(into.rows)) > 1
            return
        for column, has_loser in zip(columns, into.has_loser, strict=True):
            has_lost = column.is_filled(rows) & column.differs(rows, into.rows[clusters])
            has_loser[clusters[has_lost]] = True


def _candidates(
    columns: Sequence[Column], runs: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each run's values in their order: its first row's place, its votes and its filled cells."""
    places, is_new, is_filled = columns[0].sort_within(runs, rows)
    filled = is_filled.astype(np.int16)
    for column in columns[1:]:
        order, is_new, is_filled = column.sort_within(numbered(is_new), rows.take(places))
        places, filled = places.take(order), filled + is_filled
    bounds = np.flatnonzero(np.append(is_new, True))
    running = np.flatnonzero(filled.take(bounds[:-1]))
    firsts = bounds.take(running)
    return places.take(firsts), bounds[1:].take(running) - firsts, filled.take(firsts)


def _least(clusters: np.ndarray, criteria: list[np.ndarray], count: int) -> np.ndarray:
    """The places that are least in their cluster, by each criterion in turn."""
    best = np.arange(len(clusters))
    for criterion in criteria:
        within, values = clusters.take(best), criterion.take(best)
        least = np.full(count, np.iinfo(values.dtype).max, values.dtype)
        np.minimum.at(least, within, values)
        best = best.compress(values == least.take(within))
    return best
