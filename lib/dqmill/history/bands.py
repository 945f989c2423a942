"""What a metric may be, learned from its history by medians, which a few bad periods leave be."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

MIN_IN_SEASON = 3
# A change that has held for so many periods is the new level.
SETTLED = 3
_MAD_TO_DEVIATION = 1.4826
_MAX_EXPONENT = 700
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
