"""Which pairs a review workbook shows, and what its columns and sheets are called."""

import numpy as np
from dqmill.core import DqError
from dqmill.match.pairs import ACCEPTED, POSSIBLE, Outcome
from dqmill.match.result import Matches

DECISION_SHEET = "Decision"
THRESHOLD_ROW = "match_threshold"
# Hidden: the record as it stood, which lets a verdict find it again.
RECORD_COLUMN = "dq_record"
PAIR_COLUMNS = ["pair_idx", "sim_score", "status", "verdict", "note", "row_key"]
PARTS_COLUMN = "score_by_field"


def listed_pairs(matches: Matches, include_exact_matches: bool) -> np.ndarray:
    """Matches, possible matches, and whatever else passed the threshold or has a verdict."""
    chosen = matches.ranked(*Outcome)
    outcomes, scores = matches.outcomes[chosen], matches.edges.scores[chosen]
    shown = np.isin(outcomes, [*ACCEPTED, *POSSIBLE, Outcome.DIFFERENT_BY_VERDICT])
    shown |= scores >= matches.threshold
    if not include_exact_matches:
        shown &= (scores != 1) | np.isin(outcomes, POSSIBLE)
    return chosen[shown]


def sample_pairs(
    scores: np.ndarray, per_range: int, lower: float, upper: float, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """The last few in each range of scores that are given best first, and each one's range."""
    if step < 0.001:
        raise DqError(f"A step of {step} is too small.", advice="Use 0.001 or more.")
    tops = np.arange(upper, lower + 1e-9, -step).tolist() or [upper]
    chosen: list[int] = []
    ranges: list[str] = []
    for top, bottom in zip(tops, [*tops[1:], lower], strict=True):
        above = scores >= bottom if bottom == lower else scores > bottom
        inside = np.flatnonzero(above & (scores <= top))[::-1][:per_range][::-1]
        chosen += inside.tolist()
        ranges += [f"{top:.2f}-{bottom:.2f}"] * len(inside)
    return np.array(chosen, np.int64), np.array(ranges, object)


def doubt_order(
    scores: np.ndarray, is_possible: np.ndarray, threshold: np.ndarray | float
) -> np.ndarray:
    """Most doubtful first: pairs held back despite their score, then by distance from threshold."""
    held_back = is_possible & (scores >= threshold)
    return np.argsort(np.where(held_back, -1, abs(scores - threshold)), kind="stable")
