"""What expectations are built from. Each is a function whose parameters are its arguments."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple

from dqmill.core import DqError
from dqmill.rules.expressions import Expr, all_of, as_moment, compare, is_number, orderable
from dqmill.rules.rule import Rule

Builder = Callable[..., Rule]
BUILDERS: dict[str, Builder] = {}


def expectation(builder: Builder) -> Builder:
    BUILDERS[builder.__name__] = builder
    return builder


def rule(expected: str, *columns: str, **parts: Any) -> Rule:
    """A rule that the suite will name."""
    return Rule("", expected, columns, **parts)


class Bounds(NamedTuple):
    """A range whose ends are inclusive unless strict, and open where absent."""

    low: Any
    high: Any
    strict_low: bool = False
    strict_high: bool = False

    @property
    def ends(self) -> list[Any]:
        return [end for end in (self.low, self.high) if end is not None]

    @property
    def kind(self) -> str:
        return _kind(self.ends[0]) if self.ends else "number"

    def sound(self, *kinds: str, required: bool = False) -> "Bounds":
        found = set(map(_kind, self.ends))
        if required and not found:
            raise DqError("Give min_value, max_value or both.")
        if len(found) > 1 or not found <= set(kinds):
            raise DqError(f"The bounds must be of one kind: {' or '.join(kinds)}.")
        if self.kind == "text" and any(is_number(orderable(end)) for end in self.ends):
            raise DqError("A number in quotes would be compared as text.", advice="Unquote it.")
        if any(end != end for end in self.ends):
            raise DqError("NaN is no bound.")
        if len(self.ends) == 2 and _comparable(self.low) > _comparable(self.high):
            raise DqError("min_value is above max_value.")
        return self

    def test(self, text: Expr) -> Expr:
        return all_of(compare(text, operator, end) for operator, end in self.comparisons())

    def comparisons(self) -> list[tuple[str, Any]]:
        low = (">" if self.strict_low else ">=", self.low)
        high = ("<" if self.strict_high else "<=", self.high)
        return [(operator, end) for operator, end in (low, high) if end is not None]

    def hold(self, value: Any) -> bool:
        if value is None:
            return False
        low, high = _comparable(self.low), _comparable(self.high)
        above = low is None or value > low or (value == low and not self.strict_low)
        return above and (high is None or value < high or (value == high and not self.strict_high))

    def __str__(self) -> str:
        words = {">": "above", ">=": "at least", "<": "below", "<=": "at most"}
        parts = [f"{words[operator]} {end}" for operator, end in self.comparisons()]
        return " and ".join(parts) or "anything"


def _kind(end: object) -> str:
    if is_number(end):
        return "number"
    return "date" if as_moment(end) else "text" if isinstance(end, str) else "other"


def _comparable(end: Any) -> Any:
    moment: datetime | None = as_moment(end) if isinstance(end, str | date) else None
    return end if moment is None else moment
