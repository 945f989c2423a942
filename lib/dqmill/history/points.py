"""What was measured in one period, and in the periods that it is compared with."""

import json
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from dqmill.history.bands import Season
from dqmill.history.metrics import Metric

MIN_PERIODS = 3
Key = tuple[str, str | None]
_ADVICE = "Find what changed. If the data is right, silence this or start the history later."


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
    # For each grouping, a line for each segment: its rows, then the sum of each measure.
    totals: dict[str | None, np.ndarray] = field(default_factory=dict)
    # A batch that failed is no part of a mean, but the next may continue its change.
    failed: bool = False
    # Whether only some metrics were kept, so that a count that is absent is not known to be 0.
    is_partial: bool = False

    def value(self, metric: Metric) -> Any:
        found = self.values.get((metric.name, metric.column))
        if found is None and metric.is_count and not self.is_partial:
            return 0 if self.values or not self.rows else None
        return found

    def figures(self, columns: Container[str | None] | None = None) -> str:
        """Equal for equal tables, though sums of floats differ in their last digits."""
        values = [v for (_, name), v in self.values.items() if columns is None or name in columns]
        return json.dumps([f"{v:.9g}" if isinstance(v, float) else v for v in values])


@dataclass
class Comparison:
    current: Point
    # Those that hold rows, in order, and how many of them lie before the current one.
    baseline: Sequence[Point]
    earlier: int
    needed: int = MIN_PERIODS
    # Whether such periods have always been empty, as an office's Sundays are.
    rests: bool = False
    hint: str = ""
    advice: str = _ADVICE
    # Whether a history that is too short is to be expected, and only warns.
    is_young: bool = False
    # Whether the baseline came later, and not at once, so that only a gross difference tells.
    is_hindsight: bool = False
    # Whether a holiday explains this share of the usual rows. Finding out may take a query.
    is_holiday: Callable[[float], bool] = lambda share: False

    @property
    def before(self) -> Sequence[Point]:
        return self.baseline[: self.earlier]


def shown(value: object) -> str:
    if not isinstance(value, int | float):
        return "no value" if value is None else f'"{value!s:.70}"'
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
