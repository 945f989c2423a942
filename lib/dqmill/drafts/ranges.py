"""The range that leaves room for the numbers of the next batch."""

import math
from collections.abc import Callable, Sequence

# A code such as 12E345 also reads as a number.
_BEYOND_AMOUNTS = 1e30
# Of one batch's numbers, less a few at each end.
Ends = tuple[float, float]


def range_of(seen: Sequence[Ends]) -> Ends | None:
    low, high = min(low for low, _ in seen), max(high for _, high in seen)
    if max(-low, high) > _BEYOND_AMOUNTS:
        return None
    room = max(high - low, abs(high) / 2, 1) * (1 if len(seen) > 2 else 3)
    return 0 if low >= 0 else rounded(low - room, math.floor), rounded(high + room, math.ceil)


def drifts(seen: Sequence[Ends]) -> bool:
    return max(low for low, _ in seen) > min(high for _, high in seen)


def rounded(value: float, direction: Callable[[float], int]) -> float:
    """To two significant digits, outwards."""
    if abs(value) < 1 / _BEYOND_AMOUNTS:
        return 0
    digits = 1 - math.floor(math.log10(abs(value)))
    found = round(direction(value * 10**digits) / 10**digits, digits)
    return int(found) if found == int(found) else found
