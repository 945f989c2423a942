"""A matcher that takes datamatch's arguments and answers to its methods."""

import os
import time
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dqmill.match.constraints import compile_constraints
from dqmill.match.decide import Rules, limited_sides
from dqmill.match.digest import leave_digest
from dqmill.match.graph import components, pair_keys
from dqmill.match.pairs import ACCEPTED, Outcome, ScoredPairs
from dqmill.match.records import Records
from dqmill.match.result import Matches
from dqmill.match.review.workbook import listed_pairs, sample_pairs, save_workbook
from dqmill.match.rulings import Casebook, VerdictSource, find_rulings, keep_notes
from dqmill.match.threshold.indices import Blocks, find_blocks
from dqmill.match.threshold.scorers import BulkScorer, find_variants
from dqmill.notes import say

# Lower scores are not kept, and are computed again for a caller who asks for them.
LOWER_BOUND = 0.7

SECONDS_BETWEEN_REPORTS = 5


class ThresholdMatcher:
    """Links `dfa` to `dfb`, or without `dfb`, finds the duplicates in `dfa`."""

    def __init__(
        self,
        index: Any,
        scorer: Any,
        dfa: pd.DataFrame,
        dfb: pd.DataFrame | None = None,
        variator: Any = None,
        filters: Iterable[Any] = (),
        show_progress: bool = False,
        *,
        links: str = "one-to-one",
        verdicts: VerdictSource = None,
    ) -> None:
        limited_sides(links)
        records = Records(dfa, dfb)
        self._blocks = find_blocks(index, records)
        self._scorer = BulkScorer(scorer, find_variants(variator, records))
        allowed = compile_constraints(filters, records)
        rulings = find_rulings(records, Casebook.read(verdicts))
        keep_notes(rulings.notes)
        self._rules = Rules(records, rulings, allowed, links, cohesion=None)
        self._show_progress = show_progress
        self._reported: set[float] = set()
        self._floor = np.inf
        self._blocks.report_unblocked(records)
        self._scored_down_to(LOWER_BOUND)

    def decide(self, threshold: float, lower_bound: float = LOWER_BOUND) -> Matches:
        """The matches at a threshold. Pairs from `lower_bound` up are possible matches."""
        matches = self._decide(threshold, lower_bound)
        leave_digest(matches)
        return matches

    def get_index_pairs_within_thresholds(
        self, lower_bound: float = LOWER_BOUND, upper_bound: float = 1
    ) -> list[tuple[Hashable, Hashable]]:
        """Pairs of ids, lowest score first."""
        matches, chosen = self._pairs_within(lower_bound, upper_bound)
        table = matches.table(chosen[::-1])
        return list(zip(table["left_id"].tolist(), table["right_id"].tolist(), strict=True))

    def get_index_clusters_within_thresholds(
        self, lower_bound: float = LOWER_BOUND, upper_bound: float = 1
    ) -> list[frozenset[Hashable]]:
        """Sets of ids in which every pair scores within the bounds."""
        matches, chosen, numbers = self._clusters_within(lower_bound, upper_bound, True)
        table = matches.table(chosen)
        clusters: dict[int, set[Hashable]] = {}
        for number, *ids in zip(numbers.tolist(), table["left_id"], table["right_id"], strict=True):
            clusters.setdefault(number, set()).update(ids)
        return [frozenset(ids) for ids in clusters.values()]

    def get_clusters_within_threshold(
        self,
        lower_bound: float = LOWER_BOUND,
        upper_bound: float = 1,
        include_exact_matches: bool = True,
    ) -> pd.DataFrame:
        found = self._clusters_within(lower_bound, upper_bound, include_exact_matches)
        matches, chosen, numbers = found
        levels = {"cluster_idx": numbers, "pair_idx": number_within(numbers)}
        return pair_table(matches, chosen, levels)

    def get_all_pairs(
        self,
        lower_bound: float = LOWER_BOUND,
        upper_bound: float = 1,
        include_exact_matches: bool = True,
    ) -> pd.DataFrame:
        matches, chosen = self._pairs_within(lower_bound, upper_bound)
        shown = np.flatnonzero(include_exact_matches | (matches.edges.scores[chosen] != 1))
        return pair_table(matches, chosen[shown], {"pair_idx": shown})

    def get_sample_pairs(
        self,
        sample_counts: int = 5,
        lower_bound: float = LOWER_BOUND,
        upper_bound: float = 1,
        step: float = 0.05,
        include_exact_matches: bool = True,
    ) -> pd.DataFrame:
        matches, chosen = self._pairs_within(lower_bound, upper_bound)
        chosen = chosen[include_exact_matches | (matches.edges.scores[chosen] != 1)]
        scores = matches.edges.scores[chosen]
        shown, ranges = sample_pairs(scores, sample_counts, lower_bound, upper_bound, step)
        levels = {"score_range": ranges, "pair_idx": number_within(ranges)}
        return pair_table(matches, chosen[shown], levels)

    def save_pairs_to_excel(
        self,
        name: str | os.PathLike[str],
        match_threshold: float,
        sample_counts: int = 5,
        lower_bound: float = LOWER_BOUND,
        step: float = 0.05,
        include_exact_matches: bool = True,
    ) -> None:
        """Write the workbook for review: Sample pairs, All pairs and Decision."""
        self.decide(match_threshold, lower_bound).save_pairs_to_excel(
            name, sample_counts, step, include_exact_matches
        )

    def save_clusters_to_excel(
        self,
        name: str | os.PathLike[str],
        match_threshold: float,
        lower_bound: float = LOWER_BOUND,
        include_exact_matches: bool = True,
    ) -> None:
        """Write the workbook for review with its pairs grouped: All clusters and Decision."""
        matches = self.decide(match_threshold, lower_bound)
        listed = listed_pairs(matches, include_exact_matches=True)
        # Each cluster is shown with the possible matches that touch it.
        edges = matches.edges[listed]
        labels = components(matches.records.count, edges.a, edges.b)
        chosen, numbers = by_cluster(matches, labels, listed, include_exact_matches)
        save_workbook(matches, name, {"All clusters": (chosen, {"cluster_idx": numbers})})

    def print_decision(self, match_threshold: float) -> None:
        found = len(self._pairs_within(match_threshold, 1)[1])
        records = self._rules.records
        a, b = (100 * found // max(len(side.frame), 1) for side in (records.left, records.right))
        print(f"for threshold {match_threshold:.3f}:")
        print(f"  {found} matched pairs ({a}% of A, {b}% of B)")

    def _decide(self, threshold: float, lower_bound: float) -> Matches:
        scored = self._scored_down_to(min(threshold, lower_bound))
        matches = self._rules.apply(scored, threshold, lower_bound, {})
        if threshold not in self._reported:
            self._reported.add(threshold)
            matches.report_ties()
        return matches

    def _scored_down_to(self, floor: float) -> ScoredPairs:
        if floor < self._floor:
            self._scored = score_candidates(
                self._rules, self._blocks, self._scorer, floor, self._show_progress
            )
            self._floor = floor
        return self._scored

    def _pairs_within(self, lower: float, upper: float) -> tuple[Matches, np.ndarray]:
        """In one table these are all the pairs that pass, whichever clusters they end up in."""
        if self._rules.records.is_dedupe:
            matches = self._rules.without_clusters(self._scored_down_to(lower), lower)
        else:
            matches = self._decide(lower, lower)
        leave_digest(matches, replace=False)
        chosen = matches.ranked(*ACCEPTED)
        certain = matches.outcomes[chosen] == Outcome.SAME_BY_VERDICT
        return matches, chosen[np.where(certain, 1, matches.edges.scores[chosen]) <= upper]

    def _clusters_within(
        self, lower: float, upper: float, include_exact: bool
    ) -> tuple[Matches, np.ndarray, np.ndarray]:
        if self._rules.records.is_dedupe and upper < 1:
            scored = self._scored_down_to(lower)
            capped = replace(scored, scores=np.where(scored.scores > upper, -1, scored.scores))
            matches = self._rules.apply(capped, lower, lower, {})
            chosen = matches.ranked(*ACCEPTED)
        elif self._rules.records.is_dedupe:
            matches = self._decide(lower, lower)
            leave_digest(matches, replace=False)
            chosen = matches.ranked(*ACCEPTED)
        else:
            matches, chosen = self._pairs_within(lower, upper)
        edges = matches.edges[chosen]
        labels = components(matches.records.count, edges.a, edges.b)
        return matches, *by_cluster(matches, labels, chosen, include_exact)


def score_candidates(
    rules: Rules, blocks: Blocks, scorer: BulkScorer, floor: float, show_progress: bool
) -> ScoredPairs:
    """The candidates that pass the filters and score at least `floor`."""
    records = rules.records
    start = records.right.start
    # Users' scorers need not be symmetric, so the rows' order must not say which comes first.
    rank = None
    if records.is_dedupe:
        everyone = np.arange(records.count)
        order = records.left.id_order if records.left.has_ids else records.content_order
        rank = order(everyone)

    def in_order(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if rank is None:
            return a, b
        first = rank[a] < rank[b]
        return np.where(first, a, b), np.where(first, b, a)

    kept = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    total, done, reported = blocks.count_pairs(records), 0, time.monotonic()
    for batch in blocks.pairs(records):
        a, b = in_order(*batch)
        done += len(a)
        if rules.allowed:
            passing = rules.allowed(a, b)
            a, b = a[passing], b[passing]
        scores = scorer.score(a, b)
        high = scores >= floor
        kept.append((a[high], b[high], scores[high]))
        overdue = time.monotonic() - reported > SECONDS_BETWEEN_REPORTS
        if overdue or (show_progress and done == total):
            say(f"Scored {done:,} of {total:,} pairs.")
            reported = time.monotonic()
    a, b, scores = map(np.concatenate, zip(*kept, strict=True))
    if np.bincount(blocks.rows).max(initial=0) > 1:
        once = np.unique(pair_keys(a, b), return_index=True)[1]
        a, b, scores = a[once], b[once], scores[once]
    return ScoredPairs(
        a,
        b - start,
        scores,
        explain=lambda left, right: scorer.explain(*in_order(left, right + start)),
        was_candidate=lambda left, right: blocks.share(left, right + start),
    )


def pair_table(
    matches: Matches, chosen: np.ndarray, levels: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    a, b = matches.rows(chosen)
    rows = pd.concat([matches.records.left.frame.take(a), matches.records.right.frame.take(b)])
    rows = rows.take(np.arange(len(rows)).reshape(2, -1).T.ravel())
    per_pair = {**levels, "sim_score": matches.edges.scores[chosen]}
    index: list[Any] = [
        *(np.repeat(level, 2) for level in per_pair.values()),
        rows.index.to_flat_index(),
    ]
    return rows.set_axis(pd.MultiIndex.from_arrays(index, names=[*per_pair, "row_key"]))


def number_within(groups: np.ndarray) -> np.ndarray:
    return pd.Series(groups).groupby(groups).cumcount().to_numpy()


def by_cluster(
    matches: Matches, labels: np.ndarray, chosen: np.ndarray, include_exact: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Edges, given best first, grouped by cluster; and the number of each one's cluster."""
    numbers = pd.factorize(labels[matches.edges.a[chosen]])[0]
    order = np.argsort(numbers, kind="stable")
    if not include_exact:
        order = order[np.isin(numbers[order], numbers[matches.edges.scores[chosen] != 1])]
    return chosen[order], numbers[order]
