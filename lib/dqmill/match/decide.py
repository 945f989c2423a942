"""The end of every match: constraints and verdicts, then links or clusters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from dqmill.match.clusters import form_clusters
from dqmill.match.constraints import compile_constraints
from dqmill.match.digest import leave_digest
from dqmill.match.graph import all_pairs_in_blocks, components, pair_keys
from dqmill.match.links import choose_links
from dqmill.match.pairs import Edges, Outcome, PairTest, ScoredPairs
from dqmill.match.recognise import Rulings, VerdictSource, find_rulings
from dqmill.match.records import Records
from dqmill.match.result import Matches


def decide(
    left: pd.DataFrame,
    right: pd.DataFrame | None,
    pairs: ScoredPairs,
    *,
    threshold: float,
    possible: float,
    links: str = "one-to-one",
    cohesion: float | None = 0.5,
    constraints: Iterable[Any] = (),
    verdicts: VerdictSource = None,
    settings: Mapping[str, Any] | None = None,
) -> Matches:
    """Sort scored pairs into matches, possible matches and non-matches."""
    records = Records(left, right, pairs.columns)
    allowed = compile_constraints(constraints, records)
    rules = Rules(records, find_rulings(records, verdicts), allowed, links, cohesion)
    matches = rules.apply(pairs, threshold, possible, settings or {})
    matches.report_ties()
    leave_digest(matches)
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
            apart = np.concatenate([self.rulings.different, self.rulings.unsure])
            opposed = edges[:0] if pairs.apart is None else edges[np.flatnonzero(pairs.apart)]
            labels, grouped = form_clusters(
                records, edges, passing, self.cohesion, self.allowed, apart, opposed
            )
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
