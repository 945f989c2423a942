"""From log odds to chances. Where a record can have one partner, its candidates compete."""

import numpy as np

ROUNDS = 4
# Pairs below this many bits can neither match nor sway another candidate.
HOPELESS = -12


def probabilities(
    bits: np.ndarray, first: np.ndarray, second: np.ndarray, links: str
) -> np.ndarray:
    odds = competing_odds(bits, first, second, links)
    return odds / (1 + odds)


def competing_odds(
    bits: np.ndarray, first: np.ndarray, second: np.ndarray, links: str
) -> np.ndarray:
    odds = np.exp2(np.clip(bits, -200, 200), dtype=float)
    live = np.flatnonzero(bits > HOPELESS)
    if links != "many-to-many" and len(live):
        own, first, second = odds[live], first[live], second[live]
        if links != "one-to-one":
            odds[live] /= 1 + _others(own, first if links == "many-to-one" else second)
        else:
            # Belief propagation: a rival counts for less if it has a better partner itself.
            left_rivals = np.zeros(len(live))
            for _ in range(ROUNDS):
                right_rivals = _others(own / (1 + left_rivals), second)
                left_rivals = _others(own / (1 + right_rivals), first)
            odds[live] /= (1 + left_rivals) * (1 + right_rivals)
    return odds


def _others(odds: np.ndarray, record: np.ndarray) -> np.ndarray:
    """The summed odds of a record's other pairs. Subtracting the largest would lose them."""
    best = np.zeros(record.max() + 1)
    np.maximum.at(best, record, odds)
    top = best[record]
    is_top = odds == top
    rest, tops = np.bincount(record, odds * ~is_top)[record], np.bincount(record, is_top)[record]
    return rest + (tops - 1) * top + (top - odds)
