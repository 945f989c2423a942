"""Scoring every pair that shares a block, a batch at a time."""

import time

import numpy as np
from dqmill.match.decide import Rules
from dqmill.match.described.blocks import Blocks
from dqmill.match.described.scorers import BulkScorer
from dqmill.match.graph import pair_keys
from dqmill.match.pairs import ScoredPairs
from dqmill.notes import say

SECONDS_BETWEEN_REPORTS = 5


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
