"""The options of a history check, which Python, `dq history` and files in `checks/` share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dqmill.core import DqError
from dqmill.history.judging import MIN_PERIODS
from dqmill.history.periods import DEFAULT_WINDOW, LATEST, When, is_relative
from dqmill.history.verdicts import FORMULAS
from dqmill.rules import choose_from, is_number

HISTORIES = ("periods", "batches", "builds")
READER_OPTIONS = ("sheet", "member", "encoding", "separator", "quote", "header", "names", "trim")
LISTS = ("metrics", "numeric", "categorical", "accept")
_DEFAULT_LENGTH = 24
KINDS: dict[str, Any] = {
    **dict.fromkeys(("name", "date_column", "date_order"), str),
    **dict.fromkeys(("window", "days_back"), int),
    **dict.fromkeys(("profile", "ignore_zero", "allow_empty"), bool),
    **dict.fromkeys(("thresholds", "reader"), Mapping),
}
_NOUNS = {str: "text", int: "a whole number", bool: "true or false", Mapping: "a mapping"}


@dataclass
class Options:
    name: str | None = None
    against: str = "periods"
    date_column: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    period: str = "day"
    on: When = None
    through: When = None
    start: When = None
    end: When = None
    window: int | None = None
    days_back: int | None = None
    accept: Sequence[str] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    metrics: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    profile: bool = False
    threshold: float | None = None
    formula: str = FORMULAS[0]
    ignore_zero: bool = False
    allow_empty: bool = False
    reader: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for option, kind in KINDS.items():
            if not isinstance(given := getattr(self, option), kind | None):
                raise DqError(f"{option} must be {_NOUNS[kind]}, not {given!r:.60}.")
        self.period = str(self.period).lower()
        choices = {"period": list(DEFAULT_WINDOW), "formula": FORMULAS, "against": HISTORIES}
        for option, known in choices.items():
            if (given := getattr(self, option)) not in known:
                raise DqError(
                    f'There is no {option} "{given}".', advice=choose_from(str(given), known)
                )
        for option in self.reader.keys() - set(READER_OPTIONS):
            advice = choose_from(str(option), READER_OPTIONS)
            raise DqError(f'The reader has no option "{option}".', advice=advice)
        if self.decimal not in (None, ".", ","):
            raise DqError('decimal must be "." or ",".')
        self.date_order = self.date_order and self.date_order.upper()
        if self.date_order not in (None, "DMY", "MDY", "YMD"):
            raise DqError("date_order must be DMY, MDY or YMD.")
        for option in LISTS:
            given = getattr(self, option)
            names = (
                list(given) if isinstance(given, Iterable) and type(given) is not str else [given]
            )
            if not all(isinstance(name, str) for name in names):
                raise DqError(f"{option} must be text, or a list of texts.")
            setattr(self, option, names)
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
            if not is_number(limit) or not least < limit < math.inf:
                problem = f"A threshold of {self.formula} must be a number above {least}"
                raise DqError(f"{problem}, not {limit!r}.", advice=f"Try {least + 0.5}.")

    def _check_window(self) -> None:
        if self.window is not None and self.window < MIN_PERIODS:
            raise DqError(f"The window must be at least {MIN_PERIODS}.")
        if self.accept and self.against != "batches":
            raise DqError(f"accept has no meaning against {self.against}.", advice="Give a start.")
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
