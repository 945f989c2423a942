"""How many links are false, and how many were missed.

Scores alone are too sure of strong links. So they are tempered, and then held against decoys:
with its best candidate hidden, how often does a record link to someone else?
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.competition import probabilities
from dqmill.match.graph import components, pair_keys
from dqmill.match.pairs import DecidedPairs, Errors, Outcome, ScoredPairs
from dqmill.match.records import Records


class Calibration(NamedTuple):
    """How far scores can be believed. These were fitted to the benchmark's sets."""

    # A link's log odds, in bits, count as this share of themselves and this many more.
    tempering: float
    head_start: float
    # In a cluster, how much a pair's own score counts beside the one that joined its records.
    own_share: float
    # The variance that the logarithm of a count of decoys gains where few records have a partner,
    # since those that have one may be unlike the rest.
    decoy_variance: float


OF_PEOPLE, OF_THINGS = Calibration(0.7, 1, 0, 0.8), Calibration(0.5, 0, 0.5, 0.3)
# The bits that a link gains from fitting a whole cluster.
CLUSTER_BITS = 0.6
# The variance of the logarithm of an estimate by the scores.
SCORE_VARIANCE = 1.5
# The thresholds that a wanted precision may choose from.
THRESHOLDS = np.append(np.arange(50, 99) / 100, 1 - np.outer(0.1 ** np.arange(3, 7), [10, 5, 2]))


def expected_errors(matches: DecidedPairs, links: str) -> Errors:
    """A verdict is taken to be right."""
    pairs, records = matches.scored, matches.records
    a, b = pairs.left, pairs.right + records.right.start
    keys = pd.Index(pair_keys(a, b))

    def having(*outcomes: Outcome) -> np.ndarray:
        edges = matches.edges[np.isin(matches.outcomes, outcomes)]
        return keys.isin(pair_keys(edges.a, edges.b))

    accepted = having(Outcome.MATCH)
    closed = Outcome.SAME_BY_VERDICT, Outcome.DIFFERENT_BY_VERDICT, Outcome.BREAKS_A_CONSTRAINT
    apart = ~accepted if matches.labels is None else matches.labels[a] != matches.labels[b]
    false = Estimator(pairs, records, links).false_links(accepted, matches.threshold)
    return Errors(false, float(pairs.scores[apart & ~having(*closed)].sum()))


@dataclass(frozen=True)
class Estimator:
    pairs: ScoredPairs
    records: Records
    links: str

    def false_links(self, accepted: np.ndarray, threshold: float) -> float:
        pairs = self.pairs
        a, b = pairs.left[accepted], pairs.right[accepted] + self.records.right.start
        scores = pairs.scores[accepted]
        trust = OF_PEOPLE if pairs.about_people else OF_THINGS

        def expected(bits: np.ndarray) -> float:
            return float(np.sum(1 / (1 + np.exp2(trust.tempering * bits + trust.head_start))))

        if self.records.is_dedupe:
            joints = _bits(_weakest_joints(self.records.count, a, b, scores))
            bits = joints + trust.own_share * (_bits(scores) - joints)
            return expected(bits + CLUSTER_BITS / trust.tempering)
        if self.links == "many-to-many" or not len(a):
            return expected(_bits(scores))
        picker, count = self._pickers()
        partnered = np.bincount(picker, pairs.scores, count).clip(0, 1)
        to_rivals = np.sum(partnered[picker[accepted]] - scores)
        by_scores = expected(_bits(partnered[picker[accepted]]))
        seen, tried = self._decoys(accepted, partnered >= threshold, threshold)
        alone = max(count - tried, 1)
        # Half a decoy is granted, as a count of none shows only that they are rare.
        by_decoys = min((seen + 0.5) / max(tried, 1) * alone, len(a))
        if not seen:
            by_decoys = min(by_decoys, by_scores)
        variance = 1 / (seen + 0.5) + trust.decoy_variance * alone / count
        weight = SCORE_VARIANCE / (SCORE_VARIANCE + variance)
        return float(min(to_rivals + by_decoys**weight * by_scores ** (1 - weight), len(a)))

    def _pickers(self) -> tuple[np.ndarray, int]:
        """Each pair's record in the table whose records have one partner, and that table's size."""
        left, right = (len(table.frame) for table in self.records.tables)
        if self.links == "many-to-one" or (self.links == "one-to-one" and left < right):
            return self.pairs.left, left
        return self.pairs.right, right

    def _decoys(self, accepted: np.ndarray, tried: np.ndarray, threshold: float) -> tuple[int, int]:
        """How many of the tried records link to another once their best candidate is hidden."""
        pairs, (picker, _) = self.pairs, self._pickers()
        assert pairs.strength is not None
        own = np.flatnonzero(tried[picker])
        own = own[np.lexsort((-pairs.strength[own], -pairs.scores[own], picker[own]))]
        rest = own[np.diff(picker[own], prepend=-1) == 0]
        if self.links == "one-to-one":
            picked = pairs.right if picker is pairs.left else pairs.left
            rest = rest[~np.isin(picked[rest], picked[accepted])]
        again = probabilities(pairs.strength[rest], picker[rest], rest, "many-to-one")
        return int(np.sum(again >= threshold)), int(tried.sum())

    def threshold_for(self, precision: float) -> float:
        """The lowest threshold whose links are estimated to be this precise."""
        return _lowest_threshold(self.pairs.scores, self.false_links, precision)


def stricter_threshold(scores: np.ndarray, precision: float) -> float:
    """The lowest threshold at which links with these scores are so precise."""
    return _lowest_threshold(scores, lambda kept, _: float(np.sum(1 - scores[kept])), precision)


def _lowest_threshold(
    scores: np.ndarray, false_links: Callable[[np.ndarray, float], float], precision: float
) -> float:
    reached: list[float] = []
    for threshold in THRESHOLDS.round(6).tolist():
        accepted = scores >= threshold
        if reached and not accepted.any():
            break
        reached.append(1 - false_links(accepted, threshold) / max(accepted.sum(), 1))
        if reached[-1] >= precision:
            return threshold
    raise DqError(
        f"No threshold gives a precision of {precision}. The best is about {max(reached):.4f}.",
        advice="Ask for less, or add a column that tells the records apart.",
    )


def _bits(scores: np.ndarray) -> np.ndarray:
    scores = scores.clip(1e-7, 1 - 1e-7)
    return np.log2(scores / (1 - scores))


def _weakest_joints(count: int, a: np.ndarray, b: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each pair of a cluster, the score that joined its two records' groups.

    A weak pair is as sure as the strong ones that connect it. Groups grow as in Borůvka's method.
    """
    joints, group, live = scores.copy(), np.arange(count), np.arange(len(a))
    while len(live):
        one, other, own = group[a[live]], group[b[live]], scores[live]
        best = np.zeros(count)
        np.maximum.at(best, one, own)
        np.maximum.at(best, other, own)
        joining = (own == best[one]) | (own == best[other])
        joined = components(count, one[joining], other[joining])
        joints[live] = np.minimum(best[one], best[other])
        group, live = joined[group], live[joined[one] != joined[other]]
    return joints
