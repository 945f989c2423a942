"""What is usual for a series of values, by medians, which a few bad periods leave be."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from operator import add, mul, sub, truediv
from statistics import median
from typing import NamedTuple

import numpy as np

MIN_IN_SEASON = 3
_MAD_TO_DEVIATION = 1.4826
_MAX_EXPONENT = 700
_MIN_FOR_TREND = 6
_RECENT, _LATELY = 4 * 7 + 1, 7
# Without a trend, steps stray 1.4 times as far as levels do.
_TREND_GAIN = 0.7
_NEAR_THE_EDGE = 0.9
Season = tuple[int, ...]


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


def following(
    values: Sequence[float], seasons: Sequence[Season], season: Season, deviations: float
) -> Band | None:
    """Where the series is heading: its last value, moved by the usual step into this season.

    It also reaches from the value before, so that the return from one odd period is no surprise.
    """
    values, seasons = values[-_RECENT:], seasons[-_RECENT:]
    if len(values) < _MIN_FOR_TREND:
        return None
    step, apply = (truediv, mul) if min(values) > 0 else (sub, add)
    steps = [step(later, earlier) for earlier, later in pairwise(values)]
    next_step = band(steps, seasons[1:], season, deviations)
    # A quiet month says little of a week that has turned lively.
    lately = band(steps[-_LATELY:], [()] * len(steps[-_LATELY:]), (), deviations / 2)
    undisturbed = apply(values[-2], usual(steps[:-1], seasons[1:-1], seasons[-1]))
    starts = values[-1], undisturbed
    return Band(
        apply(values[-1], next_step.expected),
        apply(min(starts), min(next_step.low, lately.low)),
        apply(max(starts), max(next_step.high, lately.high)),
    )


def is_trending(values: Sequence[float], seasons: Sequence[Season]) -> bool:
    """Whether a period says more of the next one than their season does."""
    if len(values) < _MIN_FOR_TREND:
        return False
    levels = np.log(values) if min(values) > 0 else np.array(values, float)
    strays = _strays(levels, seasons)
    return bool(_strays(np.diff(levels), seasons[1:]) < _TREND_GAIN * strays)


def _strays(values: np.ndarray, seasons: Sequence[Season]) -> float:
    """How far the values usually lie from the median of their season."""
    depth, groups = alike(seasons, seasons[-1]), defaultdict(list)
    for value, own in zip(values.tolist(), seasons, strict=True):
        groups[own[:depth]].append(value)
    return median(error for group in groups.values() for error in _errors(sorted(group)))


def lasted(value: float, allowed: Band, values: Sequence[float], seasons: Sequence[Season]) -> bool:
    """Whether the last of the values had already left its band this way, and gone half as far."""
    if len(values) <= MIN_IN_SEASON:
        return False
    its_usual = usual(values[:-1], seasons[:-1], seasons[-1])
    scale = its_usual / allowed.expected if min(its_usual, allowed.expected) > 0 else 1
    edge = allowed.high if value > allowed.expected else allowed.low
    least = max((value - allowed.expected) / 2, _NEAR_THE_EDGE * (edge - allowed.expected), key=abs)
    return (values[-1] - its_usual) / (least * scale) >= 1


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
