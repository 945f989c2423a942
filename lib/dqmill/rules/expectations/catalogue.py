"""What expectations are built from. Each is a function whose parameters are its arguments."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple

from dqmill.core import DqError
from dqmill.rules.expressions import (
    LOCAL_DATE,
    Expr,
    all_of,
    as_moment,
    compare,
    is_number,
    number,
    orderable,
    significant_digits,
    sql,
    timestamp,
)
from dqmill.rules.patterns import regex_like
from dqmill.rules.rule import Rule
from dqmill.values import CURRENCY_SIGNS

Builder = Callable[..., Rule]
BUILDERS: dict[str, Builder] = {}
SORTABLE = "Correct these cells. Only numbers, ISO dates and words have an order."
# As text, $900 would come after $1,000, and 9:00 after 10:00.
_AMOUNT = rf"^[-+( ]*[{CURRENCY_SIGNS}]?[-+ ]*[0-9][0-9., ]*[{CURRENCY_SIGNS}%) ]*$"
UNORDERED = f"{LOCAL_DATE}|{_AMOUNT}|^[0-9]:[0-9][0-9]|^[0-9: ]+[AaPp][Mm]$"
_CODE = r"^0[0-9]"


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


def before(first: Expr, second: Expr, *, or_equal: bool) -> Expr:
    """Null unless both cells are numbers, both ISO dates, or both words."""
    less = "<=" if or_equal else "<"
    return sql(
        f"CASE WHEN COALESCE(:n1, :n2) IS NOT NULL THEN :n1 {less} :n2 "
        f"WHEN COALESCE(:t1, :t2) IS NOT NULL THEN :t1 {less} :t2 "
        f"WHEN NOT :odd1 AND NOT :odd2 THEN :first {less} :second END",
        n1=number(first),
        n2=number(second),
        t1=timestamp(first),
        t2=timestamp(second),
        odd1=regex_like(first, UNORDERED),
        odd2=regex_like(second, UNORDERED),
        first=first,
        second=second,
    )


def same(first: Expr, second: Expr) -> Expr:
    """1 equals 1.0, but the code 0042 is not 42."""
    return sql(
        "CASE WHEN :first = :second THEN TRUE "
        "WHEN :n1 = :n2 THEN :digits1 = :digits2 AND NOT :code1 AND NOT :code2 ELSE FALSE END",
        first=first,
        second=second,
        n1=number(first),
        n2=number(second),
        digits1=significant_digits(first),
        digits2=significant_digits(second),
        code1=regex_like(first, _CODE),
        code2=regex_like(second, _CODE),
    )
