"""The options of a history check, which Python, `dq history` and files in `checks/` share."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from dqmill.core import DqError, Node, OneOf
from dqmill.history.periods import DEFAULT_WINDOW, LATEST, is_relative
from dqmill.history.points import MIN_PERIODS
from dqmill.history.thresholds import FORMULAS

HISTORIES = ("periods", "batches", "builds")
READER_OPTIONS = ("sheet", "member", "encoding", "separator", "quote", "header", "names", "trim")
LISTS = ("metrics", "numeric", "categorical", "accept", "group_by", "ignore")
_DEFAULT_LENGTH = 24


@dataclass
class Options:
    name: str | None = None
    against: Annotated[str, OneOf(HISTORIES)] = "periods"
    date_column: str | None = None
    date_order: Annotated[str, OneOf(("DMY", "MDY", "YMD"))] | None = None
    decimal: Annotated[str, OneOf((".", ","))] | None = None
    period: Annotated[str, OneOf(DEFAULT_WINDOW)] = "day"
    # Each is whatever `periods.When` allows, and is checked where it is parsed.
    on: Any = None
    through: Any = None
    start: Any = None
    end: Any = None
    window: int | None = None
    days_back: int | None = None
    accept: list[str] = field(default_factory=list)
    thresholds: dict[Any, float] = field(default_factory=dict)
    metrics: list[str] = field(default_factory=list)
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    profile: bool = False
    group_by: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    threshold: float | None = None
    formula: Annotated[str, OneOf(FORMULAS)] = FORMULAS[0]
    ignore_zero: bool = False
    allow_empty: bool = False
    reader: dict[Annotated[str, OneOf(READER_OPTIONS)], Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Letter case does not matter in a period or an order, and one name stands for a list."""
        options = dict(given)
        for option, value in given.items():
            if option in LISTS and isinstance(value, Iterable):
                options[option] = [value] if isinstance(value, str) else list(value)
            elif option in ("period", "date_order") and isinstance(value, str):
                options[option] = value.lower() if option == "period" else value.upper()
        return cls(**Node(options).fields_of(cls, "option"))

    def __post_init__(self) -> None:
        self._check_thresholds()
        self._check_window()

    @property
    def profiles_all(self) -> bool:
        named = self.thresholds or self.metrics or self.numeric or self.categorical
        return self.profile or not named

    @property
    def length(self) -> int:
        """Of a history of batches or builds."""
        return self.window or _DEFAULT_LENGTH

    @property
    def dated(self) -> bool:
        """Whether today's date decides which periods are compared."""
        times = (self.on or "today", self.through, self.start, self.end)
        return self.against == "periods" and any(map(is_relative, times))

    def _check_thresholds(self) -> None:
        least = 1 if self.formula == "max_over_min" else 0
        limits = [*self.thresholds.values(), *([] if self.threshold is None else [self.threshold])]
        for limit in limits:
            if not least < limit < math.inf:
                problem = f"A threshold of {self.formula} must be a number above {least}"
                raise DqError(f"{problem}, not {limit!r}.", advice=f"Try {least + 0.5}.")

    def _check_window(self) -> None:
        if self.window is not None and self.window < MIN_PERIODS:
            raise DqError(f"The window must be at least {MIN_PERIODS}.")
        if self.accept and self.against != "batches":
            raise DqError(f"accept has no meaning against {self.against}.", advice="Give a start.")
        if self.group_by and self.against == "builds":
            raise DqError("group_by has no meaning against builds.")
        if self.against != "periods":
            unused = ["date_column", "through", "end", "days_back"]
            for option in unused + ["on"] * (self.against == "builds"):
                if getattr(self, option) is not None:
                    raise DqError(f"{option} has no meaning against {self.against}.")
        elif not self.date_column:
            advice = "Name it with --date-column, or compare --against batches or builds."
            raise DqError("A history of periods needs a column of dates.", advice=advice)
        if self.through is not None and self.on == LATEST:
            raise DqError('"through" needs a date for "on", not latest.')
        if self.window and self.start and self.against == "periods":
            raise DqError("Give a start or a window, not both.")
        if self.days_back is None:
            return
        if not self.days_back:
            raise DqError("days_back must not be 0: a period cannot be compared with itself.")
        if self.start or self.end or self.window:
            raise DqError("Give days_back or a window of history, not both.")
        if not self.threshold and (self.profiles_all or self.metrics or self._profiles_some):
            raise DqError("One period gives no band.", advice="Give every metric a threshold.")

    @property
    def _profiles_some(self) -> bool:
        return bool(self.numeric or self.categorical)
