"""One metric of one period against its baseline: by a ratio, or by a band.

A band is learned from the history by medians, which a few bad periods leave be.
"""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import median
from typing import Any, NamedTuple

from dqmill.history.metrics import Metric
from dqmill.rules import Status
from sqlglot import exp

MIN_IN_SEASON = 3
# A change that has held for so many periods is the new level.
SETTLED = 3
_MAD_TO_DEVIATION = 1.4826
_MAX_EXPONENT = 700
Season = tuple[int, ...]
FORMULAS = ("max_over_min", "relative_diff")
# One odd row moves these, so outside a band they are worth a look and no more.
_SET_BY_ONE_ROW = (exp.Min, exp.Max, exp.Stddev, exp.StddevSamp, exp.StddevPop, exp.Variance)
_PARTS_OF_ROWS = ("num_records", "num_zero", "top_freq")
_SHARES = ("percent_null", "num_zero", "top_freq")
_ALWAYS_ALLOWED = 0.01
# A profile judges a hundred metrics at once, and real tails are far heavier than normal ones.
DEVIATIONS = 6
# Holidays and weather thin out a day's rows by less than this; lost rows and wrong units, by more.
_GROSS_FACTOR = 5 / 3
# A count that moved so far needs fewer deviations to fail.
_COUNT_DEVIATIONS = 3
_CHANCE_DEVIATIONS = 4
_FEW_ROWS = 9
# A wrong unit moves a mean tenfold or more, give or take chance.
_UNIT_FACTOR = 8
Key = tuple[str, str | None]


class Band(NamedTuple):
    expected: float
    low: float
    high: float


def alike(seasons: Sequence[Season], season: Season) -> int:
    """How many parts of the season to go by: the most for which there are enough periods."""
    for depth in range(len(season), 0, -1):
        if sum(other[:depth] == season[:depth] for other in seasons) >= MIN_IN_SEASON:
            return depth
    return 0


def usual(values: Sequence[float], seasons: Sequence[Season], season: Season) -> float:
    depth = alike(seasons, season)
    return median(
        v for v, own in zip(values, seasons, strict=True) if own[:depth] == season[:depth]
    )


def band(
    values: Sequence[float], seasons: Sequence[Season], season: Season, deviations: float
) -> Band:
    """Around the median of like periods, as wide as all periods stray from their own like."""
    # Sizes vary by shares: a quiet Sunday strays by fewer rows than a busy Monday.
    by_share = min(values) > 0 and max(values) < math.inf
    depth, groups = alike(seasons, season), defaultdict(list)
    for value, own in zip(values, seasons, strict=True):
        groups[own[:depth]].append(math.log(value) if by_share else value)
    errors = [error for group in groups.values() for error in _errors(sorted(group))]
    # A short history understates its spread; this widens the band as Student's t would.
    reach = deviations * _MAD_TO_DEVIATION * median(errors) * (1 + 2 / len(errors))
    centre = usual(values, seasons, season)
    if by_share:
        factor = math.exp(min(reach, _MAX_EXPONENT))
        return Band(centre, centre / factor, centre * factor)
    return Band(centre, centre - reach, centre + reach)


def widened(found: Band, reach: float) -> Band:
    """At least this far on each side."""
    centre = found.expected
    return Band(centre, min(found.low, centre - reach), max(found.high, centre + reach))


def settled(shift: float, values: Sequence[float], seasons: Sequence[Season], earlier: int) -> bool:
    """Whether the last of the `earlier` values each strayed this way, and at least half as far."""
    start = earlier - SETTLED
    return start >= MIN_IN_SEASON and all(
        (values[i] - usual(values[:start], seasons[:start], seasons[i])) / shift >= 1 / 2
        for i in range(start, earlier)
    )


def like_another_season(
    value: float, allowed: Band, values: Sequence[float], seasons: Sequence[Season]
) -> bool:
    """A holiday's rows look like a Sunday's."""
    groups = defaultdict(list)
    for found, season in zip(values, seasons, strict=True):
        groups[season].append(found)
    # In a short history, the two that a season has must do.
    needed = max(2, min(MIN_IN_SEASON, max(map(len, groups.values()))))
    others = (median(found) for found in groups.values() if len(found) >= needed)
    reach = (allowed.high - allowed.low) / 2
    return len(groups) > 1 and any(abs(value - other) <= reach for other in others)


def _errors(ordered: list[float]) -> list[float]:
    """How far each value is from the median of the others, as a new value would be."""
    others = len(ordered) - 1
    low, high = (others - 1) // 2, others // 2
    return [
        abs(value - (ordered[low + (low >= i)] + ordered[high + (high >= i)]) / 2)
        for i, value in enumerate(ordered if others else [])
    ]


class Uncast(NamedTuple):
    """The cells of a column that are no `number`, or no `time`."""

    kind: str
    cells: int
    example: str


@dataclass
class Point:
    """The measurements of one period, batch or build."""

    label: str
    rows: int = 0
    values: dict[Key, Any] = field(default_factory=dict)
    season: Season = ()
    uncast: dict[str, Uncast] = field(default_factory=dict)
    # Whether only some metrics were kept, so that a count that is absent is not known to be 0.
    is_partial: bool = False

    def value(self, metric: Metric) -> Any:
        found = self.values.get((metric.name, metric.column))
        is_zero = metric.is_count and not self.is_partial and (self.values or not self.rows)
        return 0 if found is None and is_zero else found

    def figures(self) -> str:
        """Equal for equal tables, though sums of floats differ in their last digits."""
        return json.dumps([f"{v:.9g}" if isinstance(v, float) else v for v in self.values.values()])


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
    allowed, seasons = _allowed(metric, values, current, past), [point.season for point in past]
    told = f"{shown(value)}, where {shown(allowed.low)} to {shown(allowed.high)} is usual"
    # However few the rows, a column that always held values may not go wholly blank.
    if metric.name == "percent_null" and value == 100 > max(values) and allowed.expected < 50:
        return Finding("fail", f"100, where {shown(allowed.expected)} is usual", allowed)
    if allowed.low <= value <= allowed.high:
        return Finding("pass", told, allowed)
    if isinstance(metric.value, _SET_BY_ONE_ROW) or _is_on_a_pile(metric, value, past[-1]):
        return Finding("warn", told, allowed)
    if metric.name == "mean" and _is_nudged(current, metric, allowed.expected):
        return Finding("warn", f"{told}; a few rows moved it", allowed)
    is_size = not metric.column or metric.name == "num_unique"
    if not is_size and like_another_season(value, allowed, values, seasons):
        return Finding("warn", f"{told}; it is like another time of the week", allowed)
    shift = value - allowed.expected
    if not _is_gross(metric, value, allowed.expected) and settled(shift, values, seasons, earlier):
        return Finding("warn", f"{told}; the {SETTLED} before it were alike", allowed)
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
    if metric.is_count or metric.name == "percent_null":
        allowed = allowed._replace(low=max(allowed.low, 0))
    return allowed


def _is_gross(metric: Metric, value: float, usual: float) -> bool:
    """Lost or doubled rows, a lost column and wrong units are faults however long they last."""
    if metric.name in _SHARES or not usual:
        return metric.name == "percent_null" and value == 100
    factor = _UNIT_FACTOR if metric.name in ("mean", "median") else _GROSS_FACTOR
    return not 1 / factor < value / usual < factor


def _is_nudged(current: Point, metric: Metric, usual: float) -> bool:
    """Whether a mean moved a little, and by no more than a few odd rows explain."""
    value, spread = current.value(metric), current.values.get(("std_dev", metric.column)) or 0
    # k rows that lie far out move a mean by the root of k standard errors.
    by_few = abs(value - usual) <= spread * math.sqrt(_FEW_ROWS / current.rows)
    return by_few and bool(usual) and 1 / _GROSS_FACTOR < value / usual < _GROSS_FACTOR


def _is_on_a_pile(metric: Metric, value: float, last: Point) -> bool:
    """Where nearly half the rows hold one value, a few more make the median leap to it."""
    ends = (last.values.get((end, metric.column)) for end in ("min", "max"))
    return metric.name == "median" and value in (0, *ends)


def by_identity(value: object, past: Sequence[object], status: Status) -> Finding:
    """For what is no number, such as the commonest value: it may not leave a constant."""
    if len(set(past)) == 1 and value != past[0]:
        return Finding(status, f"{shown(value)}, where it was always {shown(past[0])}")
    return Finding("pass", shown(value))


def shown(value: object) -> str:
    if not isinstance(value, int | float):
        return "no value" if value is None else f'"{value!s:.70}"'
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _least_reach(
    metric: Metric, allowed: Band, values: Sequence[float], current: Point, past: Sequence[Point]
) -> float:
    """What chance alone does to this metric among so many rows, however still its history."""
    usual, rows, reach = allowed.expected, current.rows, 0.0
    # The spread of the rows being judged would let a wild one widen its own band.
    spread = median(point.values.get(("std_dev", metric.column)) or 0 for point in past)
    if metric.name in (*_PARTS_OF_ROWS, "percent_null"):
        whole = 100 if metric.name == "percent_null" else rows
        share = min(usual / whole, 1)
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
