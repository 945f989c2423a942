"""How far a column's distribution lies from an expected one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from dqmill.core import DqError
from dqmill.rules import expressions as ex
from dqmill.rules.expectations.aggregates import counts_as, observed, on_values
from dqmill.rules.expectations.catalogue import expectation
from dqmill.rules.rule import Facts, Judgement, Rule

_Weights = tuple[np.ndarray, np.ndarray, dict[str, Any]]


@expectation
def expect_column_kl_divergence_to_be_less_than(
    column: str,
    partition_object: dict[str, Any] | None = None,
    threshold: float | None = None,
    internal_weight_holdout: float = 0,
    tail_weight_holdout: float = 0,
    bucketize_data: bool = True,
) -> Rule:
    inner, tail, partition = internal_weight_holdout, tail_weight_holdout, partition_object
    if not (0 <= inner <= 1 and 0 <= tail <= 1) or (threshold or 0) < 0:
        raise DqError("Holdouts must lie between 0 and 1, and the threshold be at least 0.")
    if partition is not None:
        _validate(partition, inner, tail, bucketize_data)
    is_binned = partition is not None and "bins" in partition

    def judge(facts: Facts) -> Judgement:
        if not facts.tally:
            return observed(threshold is None, None)
        if partition is None:
            # With nothing to compare with, the column is compared with itself.
            return observed(True, 0.0)
        weigh = _binned if is_binned else _categorical
        seen, wanted, details = weigh(facts.tally, partition, inner, tail)
        with np.errstate(divide="ignore", invalid="ignore"):
            terms = seen * np.log(seen / (wanted / wanted.sum()))
        divergence = float(terms[seen > 0].sum())
        passed = threshold is None or divergence <= threshold
        if np.isfinite(divergence):
            return observed(passed, divergence, **details)
        return observed(passed, None, **details)._replace(found="found values of weight 0")

    value = ex.number(ex.column(column)) if is_binned else ex.column(column)
    expected = f"the divergence from the expected distribution must be at most {threshold}"
    return on_values(column, expected, value, tally=value, judge=judge)


def _validate(partition: dict[str, Any], inner: float, tail: float, bucketize: bool) -> None:
    try:
        weights = np.array(partition["weights"], float)
        tails = np.array(partition.get("tail_weights", [0, 0]), float)
        bins = np.array(partition["bins"], float) if "bins" in partition else None
        sized = len(weights) == (len(partition["values"]) if bins is None else len(bins) - 1)
        rising = bins is None or (np.diff(bins) > 0).all()
        whole = len(tails) == 2 and np.isclose(weights.sum() + tails.sum(), 1)
        if bins is None:
            values = partition["values"]
            sized &= all(
                isinstance(v, str | int | float) and (isinstance(v, str) or abs(v) < np.inf)
                for v in values
            )
        sized &= weights.ndim == tails.ndim == 1 and bool((weights >= 0).all())
    except (KeyError, TypeError, ValueError, OverflowError):
        sized = False
    if not (sized and rising and whole):
        raise DqError('A partition needs "weights" that sum to 1, and its "values" or "bins".')
    if tail and "tail_weights" in partition:
        raise DqError("Give tail_weights or tail_weight_holdout, not both.")
    if bins is None and inner:
        raise DqError("internal_weight_holdout is for bins only.")
    if bins is not None:
        if not bucketize:
            raise DqError("A partition with bins needs bucketize_data.")
        endless = np.isinf(bins[[0, -1]])
        if (endless.all() and tail) or (endless.any() and "tail_weights" in partition):
            raise DqError("Bins that reach infinity leave no tail to give weight to.")


def _categorical(
    tally: Mapping[str, int], partition: dict[str, Any], inner: float, tail: float
) -> _Weights:
    counts = counts_as(tally, partition["values"])
    weights = dict(zip(partition["values"], partition["weights"], strict=True))
    if unseen := [value for value in counts if value not in weights]:
        weights = {value: weight * (1 - tail) for value, weight in weights.items()}
        weights |= dict.fromkeys(unseen, tail / len(unseen))
    seen = np.array([counts.get(value, 0) for value in weights]) / sum(counts.values())
    wanted = np.array(list(weights.values()), float)
    details = {
        f"{side}_partition": {"values": list(weights), "weights": shares.tolist()}
        for side, shares in (("observed", seen), ("expected", wanted))
    }
    return seen, wanted, details


def _binned(
    tally: Mapping[float, int], partition: dict[str, Any], inner: float, tail: float
) -> _Weights:
    bins = np.array(partition["bins"], float)
    values, counts = np.array(list(tally)), np.array(list(tally.values()))
    seen = np.histogram(values, bins, weights=counts)[0]
    wanted = np.array(partition["weights"], float) * (1 - tail - inner)
    if inner and (is_zero := wanted == 0).any():
        wanted[is_zero] = inner / is_zero.sum()
    # A finite end leaves a tail beyond it; at an infinite one, the outer bin is the tail.
    low, high = np.isfinite(bins[[0, -1]]).tolist()
    tails = partition.get("tail_weights") or [tail / max(low + high, 1)] * 2
    if low:
        seen, wanted = np.r_[counts[values < bins[0]].sum(), seen], np.r_[tails[0], wanted]
    if high:
        seen, wanted = np.r_[seen, counts[values > bins[-1]].sum()], np.r_[wanted, tails[1]]
    seen = seen / counts.sum()
    details = {
        f"{side}_partition": {
            "bins": bins[np.isfinite(bins)].tolist(),
            "weights": shares[1:-1].tolist(),
            "tail_weights": shares[[0, -1]].tolist(),
        }
        for side, shares in (("observed", seen), ("expected", wanted))
    }
    return seen, wanted, details
