"""One metric of one period against its baseline: by a ratio, or by a band."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from dqmill.history.bands import (
    Band,
    band,
    following,
    is_trending,
    lasted,
    like_another_season,
    widened,
)
from dqmill.history.metrics import Metric
from dqmill.history.points import Point, shown
from dqmill.rules import Status
from sqlglot import exp

FORMULAS = ("max_over_min", "relative_diff")
# One odd row moves these, so outside a band they are worth a look and no more.
_SET_BY_ONE_ROW = (exp.Min, exp.Max, exp.Stddev, exp.StddevSamp, exp.StddevPop, exp.Variance)
_PARTS_OF_ROWS = ("num_records", "num_zero", "top_freq")
_ALWAYS_ALLOWED = 0.01
# A profile judges a hundred metrics at once, and real tails are far heavier than normal ones.
DEVIATIONS = 6
# Holidays and weather thin out a day's rows by less than this; lost rows and wrong units, by more.
_GROSS_FACTOR = 5 / 3
# A count that moved so far needs fewer deviations to fail.
_COUNT_DEVIATIONS = 3
# A table that has shrunk so far is at fault however long it lasts.
_GUTTED_FACTOR = 5
_CHANCE_DEVIATIONS = 4
_FEW_ROWS = 9
_LATEST_PERIODS = 7
# A wrong unit moves a mean tenfold or more, give or take chance.
_UNIT_FACTOR = 8


class Finding(NamedTuple):
    status: Status
    found: str
    band: Band | None = None
    ratio: float | None = None


def by_ratio(value: float, past: Sequence[float], limit: float, formula: str, lax: bool) -> Finding:
    """Decimal arithmetic, so that a ratio that equals its threshold fails: 0.3 to 0.2 at 1.5."""
    now, usual = _exact(value), sum(map(_exact, past)) / Fraction(len(past))
    mean = float(usual)
    if formula == "max_over_min":
        edges = mean / limit, mean * limit
    else:
        edges = mean * (1 - limit), mean * (1 + limit)
    allowed, told = Band(mean, *sorted(edges)), f"{shown(value)} against {shown(mean)}"
    if now == usual == 0 or (lax and now * usual == 0):
        return Finding("pass", told, allowed)
    if now * usual < 0:
        return Finding("fail", f"{told}, a change of sign", allowed)
    if now * usual == 0:
        return Finding("fail", f"{told}, a change {'from' if now else 'to'} zero", allowed)
    small, large = sorted([abs(now), abs(usual)])
    ratio = large / small if formula == "max_over_min" else abs(now - usual) / abs(usual)
    status: Status = "pass" if ratio < _exact(limit) else "fail"
    rounded = float(min(ratio, Fraction(10**300)))
    return Finding(status, f"{told}, a ratio of {shown(rounded)}", allowed, rounded)


def by_band(metric: Metric, current: Point, past: Sequence[Point], earlier: int) -> Finding:
    """`earlier` of the past periods lie before the current one."""
    value, values = current.value(metric), [point.value(metric) for point in past]
    if metric.name in _PARTS_OF_ROWS:
        # Judged as shares, so that lost rows fail the row count and not every column.
        values = [v * current.rows / point.rows for v, point in zip(values, past, strict=True)]
    seasons = [point.season for point in past]
    before = values[:earlier], seasons[:earlier]
    allowed, ahead = _allowed(metric, values, current, past), None
    # However few the rows, a column that always held values may not go wholly blank.
    if metric.name == "percent_null" and value == 100 > max(values) and allowed.expected < 50:
        return Finding("fail", f"100, where {shown(allowed.expected)} is usual", allowed)
    is_usual = allowed.low <= value <= allowed.high
    is_row_count = metric.is_count and not metric.column
    is_gutted = is_row_count and value < allowed.expected / _GUTTED_FACTOR
    if not is_gutted and (not is_usual or is_far(value, values[earlier - 1])):
        deviations = _COUNT_DEVIATIONS if is_row_count else DEVIATIONS
        ahead = following(*before, current.season, deviations)
    has_trend = bool(ahead) and is_trending(*before)
    if ahead and has_trend:
        allowed = _allowed_by_trend(metric, ahead, values, current, past)
    told = f"{shown(value)}, where {shown(allowed.low)} to {shown(allowed.high)} is usual"
    if allowed.low <= value <= allowed.high:
        return Finding("pass", told, allowed)
    if isinstance(metric.value, _SET_BY_ONE_ROW) or _is_on_a_pile(metric, value, past[-1]):
        return Finding("warn", told, allowed)
    if metric.name == "mean" and _is_nudged(current, metric, allowed.expected):
        return Finding("warn", f"{told}; a few rows moved it", allowed)
    is_size = not metric.column or metric.name == "num_unique"
    if not is_size and like_another_season(value, allowed, values, seasons):
        return Finding("warn", f"{told}; it is like another time of the week", allowed)
    is_fault = is_gutted or _is_another_unit(metric, [*before[0], value], allowed.expected)
    if not (has_trend or is_fault):
        if lasted(value, allowed, *before):
            return Finding("warn", f"{told}; the one before it was alike", allowed)
        if not is_size and ahead and ahead.low <= value <= ahead.high:
            return Finding("warn", f"{told}; it has lately varied as much", allowed)
    return Finding("fail", told, allowed)


def _allowed(metric: Metric, values: list[float], current: Point, past: Sequence[Point]) -> Band:
    def reaching(deviations: float) -> Band:
        found = band(values, [point.season for point in past], current.season, deviations)
        return widened(found, _least_reach(metric, found, values, current, past))

    allowed = reaching(DEVIATIONS)
    usual = allowed.expected
    if metric.is_count and not metric.column:
        near = reaching(_COUNT_DEVIATIONS)
        low, high = min(near.low, usual / _GROSS_FACTOR), max(near.high, usual * _GROSS_FACTOR)
        allowed = Band(usual, max(allowed.low, low), min(allowed.high, high))
    if isinstance(metric.value, _SET_BY_ONE_ROW):
        allowed = widened(allowed, max(2 * (max(values) - min(values)), abs(usual)))
    return _not_below_zero(metric, allowed)


def _allowed_by_trend(
    metric: Metric, ahead: Band, values: list[float], current: Point, past: Sequence[Point]
) -> Band:
    """Trends bend without notice, so only a gross step is out of line."""
    ahead = widened(ahead, _least_reach(metric, ahead, values, current, past[-_LATEST_PERIODS:]))
    ends = ahead.low, ahead.high, ahead.expected / _GROSS_FACTOR, ahead.expected * _GROSS_FACTOR
    return _not_below_zero(metric, Band(ahead.expected, min(ends), max(ends)))


def _not_below_zero(metric: Metric, allowed: Band) -> Band:
    is_share_or_count = metric.is_count or metric.name == "percent_null"
    return allowed._replace(low=max(allowed.low, 0)) if is_share_or_count else allowed


def is_far(value: float, other: float, factor: float = _GROSS_FACTOR) -> bool:
    return value != other and not (other and 1 / factor < value / other < factor)


def _is_another_unit(metric: Metric, values: Sequence[float], usual: float) -> bool:
    """That comes in one step, and is a fault however long it lasts."""
    if metric.name not in ("mean", "median") or min(values) <= 0:
        return False
    steps = [(values[-1], usual), *pairwise(values)]
    is_leap = [is_far(one, other, _UNIT_FACTOR) for one, other in steps]
    return is_leap[0] and any(is_leap[1:])


def _is_nudged(current: Point, metric: Metric, usual: float) -> bool:
    """Whether a mean moved a little, and by no more than a few odd rows explain."""
    value, spread = current.value(metric), current.values.get(("std_dev", metric.column)) or 0
    # k rows that lie far out move a mean by the root of k standard errors.
    by_few = abs(value - usual) <= spread * math.sqrt(_FEW_ROWS / current.rows)
    return by_few and not is_far(value, usual)


def _is_on_a_pile(metric: Metric, value: float, last: Point) -> bool:
    """Where nearly half the rows hold one value, a few more make the median leap to it."""
    ends = (last.values.get((end, metric.column)) for end in ("min", "max"))
    return metric.name == "median" and value in (0, *ends)


def by_identity(value: object, past: Sequence[object], status: Status) -> Finding:
    """For what is no number, such as the commonest value: it may not leave a constant."""
    if len(set(past)) == 1 and value != past[0]:
        return Finding(status, f"{shown(value)}, where it was always {shown(past[0])}")
    return Finding("pass", shown(value))


def _least_reach(
    metric: Metric, allowed: Band, values: Sequence[float], current: Point, past: Sequence[Point]
) -> float:
    """What chance alone does to this metric among so many rows, however still its history."""
    usual, rows, reach = allowed.expected, current.rows, 0.0
    # The spread of the rows being judged would let a wild one widen its own band.
    spread = median(point.values.get(("std_dev", metric.column)) or 0 for point in past)
    if metric.name in (*_PARTS_OF_ROWS, "percent_null"):
        whole = 100 if metric.name == "percent_null" else rows
        share = min(max(usual / whole, 0), 1)
        reach = DEVIATIONS * whole / rows * math.sqrt(rows * share * (1 - share) + 1)
    elif metric.is_count:
        # A count that never varied, such as of the 50 states, is no matter of chance.
        is_fixed = usual > 0 and len(set(values)) == 1 and metric.name != "num_unique"
        reach = 0 if is_fixed else _CHANCE_DEVIATIONS * math.sqrt(usual + 1)
    elif metric.name == "mean":
        reach = DEVIATIONS * spread / math.sqrt(rows)
    elif metric.name == "median":
        # Where values come in clumps, a median stands still and then jumps to the next clump.
        is_still = allowed.low == allowed.high
        reach = 2 * spread if is_still else min(spread, abs(usual)) / 2
    return max(reach, _ALWAYS_ALLOWED * abs(usual))


def _exact(value: float) -> Fraction:
    return Fraction(repr(value))
