"""The end of every match: constraints and verdicts, then links or clusters."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.audit import audit_name
from dqmill.match.clusters import form_clusters
from dqmill.match.constraints import compile_constraints
from dqmill.match.errors import Estimator, expected_errors
from dqmill.match.graph import all_pairs_in_blocks, components, pair_keys, pairs_in_blocks
from dqmill.match.pairs import ACCEPTED, CONFLICT, Edges, Lessons, Outcome, PairTest, ScoredPairs
from dqmill.match.records import Records
from dqmill.match.result import Matches
from dqmill.match.rulings import Casebook, Rulings, find_rulings
from dqmill.match.teaching import learn_lessons, taught

# Whether a left record, and a right record, may have only one link.
LINK_KINDS = {
    "one-to-one": (True, True),
    "many-to-one": (True, False),
    "one-to-many": (False, True),
    "many-to-many": (False, False),
}
EDGES_PER_ROUND = 20_000
# The most records in the clusters that verdicts join whole.
MOST_JOINED = 1000


def decide(
    left: pd.DataFrame,
    right: pd.DataFrame | None,
    pairs: ScoredPairs,
    *,
    threshold: float | Callable[[np.ndarray], float],
    possible: float,
    precision: float | None = None,
    lessons: Lessons | None = None,
    links: str = "one-to-one",
    cohesion: float | None = 0.5,
    constraints: Iterable[Any] = (),
    casebook: Casebook,
    settings: Mapping[str, Any] | None = None,
) -> Matches:
    """Sort scored pairs into matches, possible matches and non-matches.

    Where the pairs have `evidence`, verdicts first teach their scores, unless the `lessons` are
    given, and the errors are estimated. The threshold may be chosen from the scores so taught,
    and a `precision` takes its place.
    """
    records = Records(left, right, pairs.columns)
    allowed = compile_constraints(constraints, records)
    one_per_left, one_per_right = limited_sides(links)
    repeating = not one_per_right, not one_per_left
    rulings = find_rulings(records, casebook, pairs.profiles, pairs.identifying, repeating)
    rules = Rules(records, rulings, allowed, links, cohesion)
    # Equal rows of a table that lists everyone once are namesakes, to be asked about one by one.
    everyone = np.arange(records.count)
    repeats = np.where(everyone < len(left), *repeating)
    pairs = replace(pairs, profiles=np.where(repeats, pairs.profiles_of(records), everyone))
    stated = precision, None if callable(threshold) else threshold
    sample = audit_name([table.source for table in records.tables], pairs.scores, stated)
    if lessons is None:
        lessons = learn_lessons(pairs, records, rules.rulings, links)
    pairs = taught(pairs, lessons, links)
    if precision is not None:
        threshold = Estimator(pairs, records, links).threshold_for(precision)
    elif callable(threshold):
        threshold = threshold(pairs.scores)
    matches = rules.apply(pairs, threshold, possible, settings or {})
    matches.lessons = lessons
    if pairs.evidence:
        matches.errors = expected_errors(matches, links)
        matches.audit_name = sample
    matches.report_ties()
    return matches


@dataclass(frozen=True)
class Rules:
    """All that decides a match, besides its scores and thresholds."""

    records: Records
    rulings: Rulings
    allowed: PairTest | None
    links: str
    cohesion: float | None

    def apply(
        self, pairs: ScoredPairs, threshold: float, possible: float, settings: Mapping[str, Any]
    ) -> Matches:
        records = self.records
        possible = min(possible, threshold)
        edges, outcomes = self._overrule(pairs, possible)
        by_score = outcomes == Outcome.MATCH
        passing = (by_score & (edges.scores >= threshold)) | (outcomes == Outcome.SAME_BY_VERDICT)
        labels = None
        if records.is_dedupe:
            labels, grouped = self._clusters(pairs, edges, passing)
            outcomes[passing & by_score] = grouped[by_score[passing]]
            weak = by_score & ~passing & (labels[edges.a] != labels[edges.b])
            outcomes[weak] = Outcome.BELOW_THRESHOLD
        else:
            rivals = by_score | passing
            chosen = choose_links(
                records.count, edges[rivals], self.links, self._may_share_a_link()
            )
            outcomes[by_score] = chosen[by_score[rivals]]
            outcomes[(outcomes == Outcome.MATCH) & ~passing] = Outcome.BELOW_THRESHOLD
            settings = {"links": self.links, **settings}
        accepted = np.isin(outcomes, ACCEPTED)
        self.rulings.refuse_lost_links(edges.a[accepted], edges.b[accepted])
        shown = outcomes != Outcome.LOW_SCORE
        return Matches(
            records,
            pairs,
            self.rulings,
            edges[shown],
            outcomes[shown],
            labels,
            threshold,
            possible,
            settings,
        )

    def _clusters(
        self, pairs: ScoredPairs, edges: Edges, passing: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        apart = np.concatenate([self.rulings.different, self.rulings.unsure])
        opposed = edges[:0] if pairs.apart is None else edges[np.flatnonzero(pairs.apart)]
        rules = self.cohesion, self.allowed, apart
        if pairs.evidence and len(self.rulings.same):
            by_score = passing & np.isfinite(edges.strength)
            before, _ = form_clusters(self.records, edges, by_score, *rules, opposed)
            implied, conflicting = _implied_pairs(pairs, before, self.rulings.same)
            keys, implied_keys = pair_keys(edges.a, edges.b), pair_keys(implied.a, implied.b)
            scores = np.where(np.isin(keys, implied_keys), 1, edges.scores)
            edges = replace(edges, scores=scores) + implied[~np.isin(implied_keys, keys)]
            passing = np.pad(passing, (0, len(edges) - len(passing)))
            opposed = opposed[~np.isin(pair_keys(opposed.a, opposed.b), implied_keys)] + conflicting
        return form_clusters(self.records, edges, passing, *rules, opposed)

    def without_clusters(self, pairs: ScoredPairs, threshold: float) -> Matches:
        """Accept every pair that passes, with no regard to its rivals."""
        edges, outcomes = self._overrule(pairs, threshold)
        return Matches(
            self.records, pairs, self.rulings, edges, outcomes, None, threshold, threshold, {}
        )

    def _overrule(self, pairs: ScoredPairs, possible: float) -> tuple[Edges, np.ndarray]:
        """The pairs after constraints and verdicts. Those still marked MATCH go by their score."""
        edges = Edges(
            pairs.left.astype(np.int64),
            pairs.right.astype(np.int64) + self.records.right.start,
            pairs.scores.astype(float),
            # Infinity is kept for verdicts.
            np.nan_to_num(
                (pairs.scores if pairs.strength is None else pairs.strength).astype(float)
            ),
        )
        outcomes = np.where(edges.scores >= possible, Outcome.MATCH, Outcome.LOW_SCORE)
        outcomes = outcomes.astype(np.int8)
        if self.allowed:
            live = np.flatnonzero(outcomes == Outcome.MATCH)
            refused = live[~self.allowed(edges.a[live], edges.b[live])]
            outcomes[refused] = Outcome.BREAKS_A_CONSTRAINT
        for judged, outcome in (
            (self.rulings.unsure, Outcome.UNSURE_BY_VERDICT),
            (self.rulings.different, Outcome.DIFFERENT_BY_VERDICT),
            (self._same_pairs(), Outcome.SAME_BY_VERDICT),
        ):
            if len(judged):
                edges, outcomes = _mark(edges, outcomes, judged, outcome)
        edges.strength[outcomes == Outcome.SAME_BY_VERDICT] = np.inf
        return edges, outcomes

    def _may_share_a_link(self) -> PairTest | None:
        """Which records of one table may both link to one record of the other."""
        allowed, barred = self.allowed, pair_keys(*self.rulings.different_within.T)
        if not len(barred):
            return allowed
        return lambda a, b: ~np.isin(pair_keys(a, b), barred) & (allowed(a, b) if allowed else True)

    def _same_pairs(self) -> np.ndarray:
        """Within one table, two records that are the same as a third are the same."""
        same = self.rulings.same
        if not (self.records.is_dedupe and len(same)):
            return same
        rows = np.unique(same)
        return np.column_stack(
            all_pairs_in_blocks(components(self.records.count, *same.T)[rows], rows)
        )


def _implied_pairs(pairs: ScoredPairs, labels: np.ndarray, same: np.ndarray) -> tuple[Edges, Edges]:
    """A verdict that joins two clusters vouches for their other pairs too.

    Not so for those with a conflict that the judged pairs lack, which are returned second.
    """
    assert pairs.evidence
    joined = components(len(labels), *labels[same.T])[labels]
    rows = np.flatnonzero(
        np.isin(joined, joined[same]) & (np.bincount(joined)[joined] <= MOST_JOINED)
    )
    a, b = all_pairs_in_blocks(joined[rows], rows)
    a, b = (ends[labels[a] != labels[b]] for ends in (a, b))
    implied = Edges(a, b, np.ones(len(a)), np.zeros(len(a)))
    if not len(a):
        return implied, implied
    conflict = pairs.evidence(a, b)[CONFLICT].levels
    kinds = joined[a] << 32 | (conflict + 1)
    judged = np.isin(pair_keys(a, b), pair_keys(*same.T))
    is_vouched = (conflict < 0) | np.isin(kinds, kinds[judged])
    return implied[is_vouched], implied[~is_vouched]


def _mark(
    edges: Edges, outcomes: np.ndarray, judged: np.ndarray, outcome: Outcome
) -> tuple[Edges, np.ndarray]:
    """Give judged pairs their outcome, adding without a score those that were never compared."""
    keys, judged_keys = pair_keys(edges.a, edges.b), pair_keys(*judged.T)
    known = pd.Index(keys).isin(judged_keys)
    outcomes[known] = outcome
    a, b = judged[~np.isin(judged_keys, keys[known])].T
    unscored = np.full(len(a), np.nan)
    return (
        Edges(
            np.append(edges.a, a),
            np.append(edges.b, b),
            np.append(edges.scores, unscored),
            np.append(edges.strength, np.zeros(len(a))),
        ),
        np.append(outcomes, np.full(len(a), outcome, np.int8)),
    )


def limited_sides(links: str) -> tuple[bool, bool]:
    if links not in LINK_KINDS:
        raise DqError(f'"{links}" is no kind of link.', advice=f"Use {', '.join(LINK_KINDS)}.")
    return LINK_KINDS[links]


def choose_links(count: int, edges: Edges, links: str, allowed: PairTest | None) -> np.ndarray:
    """The outcome of each edge. The strongest link wins, and a tie has no winner.

    An infinite strength stands for a verdict, which always holds.
    """
    one_per_left, one_per_right = limited_sides(links)
    # An end without a limit becomes a node of its own, for which nothing competes.
    own = count + np.arange(len(edges))
    a = edges.a if one_per_left else own
    b = edges.b if one_per_right else own + len(edges)
    outcomes = _strongest_first(a, b, edges.strength, count + 2 * len(edges))
    if allowed and one_per_left != one_per_right:
        many, one = (edges.a, edges.b) if one_per_left else (edges.b, edges.a)
        _hold_constraints(many, one, edges.strength, outcomes, allowed)
    return outcomes


def _strongest_first(a: np.ndarray, b: np.ndarray, strength: np.ndarray, count: int) -> np.ndarray:
    degree = np.bincount(np.concatenate([a, b]), minlength=count)
    settled = (degree[a] + degree[b] == 2) | np.isposinf(strength)
    outcomes = np.where(settled, Outcome.MATCH, Outcome.BEATEN_BY_A_RIVAL).astype(np.int8)
    taken = bytearray(count)
    is_taken = np.frombuffer(taken, bool)
    is_taken[a[settled]] = is_taken[b[settled]] = True

    queue = np.flatnonzero(~settled)
    queue = queue[np.argsort(-strength[queue])]
    weakness = -strength[queue]
    cuts = np.searchsorted(weakness, weakness[EDGES_PER_ROUND::EDGES_PER_ROUND])
    won: list[int] = []
    tied: list[int] = []
    for batch in np.split(queue, cuts):
        batch = batch[~(is_taken[a[batch]] | is_taken[b[batch]])]
        rows = zip(*(x.tolist() for x in (strength[batch], batch, a[batch], b[batch])), strict=True)
        for _, level in groupby(rows, lambda row: row[0]):
            live = [row for row in level if not (taken[row[2]] or taken[row[3]])]
            claims = Counter(end for row in live for end in row[2:]) if len(live) > 1 else None
            for _, edge, left, right in live:
                (tied if claims and claims[left] + claims[right] > 2 else won).append(edge)
                taken[left] = taken[right] = True
    outcomes[won] = Outcome.MATCH
    outcomes[tied] = Outcome.TIED_WITH_A_RIVAL
    return outcomes


def _hold_constraints(
    many: np.ndarray, one: np.ndarray, strength: np.ndarray, outcomes: np.ndarray, allowed: PairTest
) -> None:
    """Records that link to one record are one person, so constraints hold between them too."""
    linked = np.flatnonzero(outcomes == Outcome.MATCH)
    for first, second in pairs_in_blocks(one[linked], linked):
        clash = ~allowed(many[first], many[second])
        for edge, rival in ((first[clash], second[clash]), (second[clash], first[clash])):
            tied = edge[(strength[edge] == strength[rival]) & np.isfinite(strength[edge])]
            outcomes[tied] = np.maximum(outcomes[tied], Outcome.TIED_WITH_A_RIVAL)
            outcomes[edge[strength[edge] < strength[rival]]] = Outcome.BREAKS_A_CONSTRAINT
