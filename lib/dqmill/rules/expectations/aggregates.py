"""Expectations on a column as a whole. A cell that will not cast fails them, and is shown."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import numpy as np
from dqmill.core import DqError
from dqmill.rules import expressions as ex
from dqmill.rules.expectations.catalogue import Bounds, Builder, expectation, rule
from dqmill.rules.expressions import Expr, all_of, is_number, missing, present, sql
from dqmill.rules.rule import Facts, Judgement, Rule, listed

ADVICE = "Find out what changed in the data, or change the rule."
_STATISTICS = {
    "min": ("minimum", "MIN(:x)"),
    "max": ("maximum", "MAX(:x)"),
    "mean": ("mean", "AVG(:x)"),
    "median": ("median", "MEDIAN(:x)"),
    "sum": ("sum", "SUM(:x)"),
    "stdev": ("standard deviation", "STDDEV_SAMP(:x)"),
}
_COUNTS = {
    "unique_value_count": ("number of distinct values", "COUNT(DISTINCT :x)"),
    "proportion_of_unique_values": (
        "share of distinct values",
        "COALESCE(CAST(COUNT(DISTINCT :x) AS DOUBLE) / NULLIF(COUNT(:x), 0), 0)",
    ),
    "proportion_of_non_null_values": (
        "share of filled cells",
        "CAST(COUNT(:x) AS DOUBLE) / COUNT(*)",
    ),
}


def observed(passed: bool, value: Any, **details: Any) -> Judgement:
    value = value.isoformat() if isinstance(value, datetime) else value
    shown = listed(value) if isinstance(value, list) else value
    result = {"observed_value": value} | ({"details": details} if details else {})
    return Judgement(passed, "found no value" if value in (None, []) else f"found {shown}", result)


def on_values(column: str, expected: str, value: Expr, **parts: Any) -> Rule:
    """A rule that `judge` decides from a column's values, once they have all cast."""
    text = ex.column(column)
    fails = None if value == text else all_of([present(text), missing(value)])
    return rule(expected, column, fails=fails, advice=ADVICE, **parts)


def _between(name: str, words: str, template: str) -> Builder:
    def build(
        column: str,
        min_value: Any = None,
        max_value: Any = None,
        strict_min: bool = False,
        strict_max: bool = False,
    ) -> Rule:
        kinds = ["number", "date", "text"] if name in ("min", "max") else ["number"]
        bounds = Bounds(min_value, max_value, strict_min, strict_max).sound(*kinds)
        text = ex.column(column)
        casts: dict[str, Callable[[Expr], Expr]] = {"number": ex.number, "date": _moment}
        value = casts[bounds.kind](text) if name in _STATISTICS and bounds.kind in casts else text
        if name in ("mean", "sum"):
            truth = "COALESCE(:n, CASE LOWER(:x) WHEN 'true' THEN 1 WHEN 'false' THEN 0 END)"
            value = ex.shared(sql(truth, n=value, x=text))

        def judge(facts: Facts) -> Judgement:
            found = facts.metrics.get("value")
            found = _tidy(
                found, summed=name in ("sum", "mean", "stdev") and found not in bounds.ends
            )
            return observed(bounds.hold(found), found)

        expected = f"the {words} must be {bounds}"
        if value is not text:
            expected += f", and each value {'a number' if bounds.kind == 'number' else 'a date'}"
        metrics = {"value": sql(template, x=value)}
        return on_values(column, expected, value, metrics=metrics, judge=judge)

    build.__name__ = f"expect_column_{name}_to_be_between"
    return build


for _name, _statistic in (_STATISTICS | _COUNTS).items():
    expectation(_between(_name, *_statistic))


def _moment(text: Expr) -> Expr:
    """SQL also has the years 0 and 10000, which Python cannot take back."""
    template = "CASE WHEN :x BETWEEN :first AND :last THEN :x END"
    return ex.shared(sql(template, x=ex.timestamp(text), first=datetime.min, last=datetime.max))


def _tidy(value: Any, *, summed: bool) -> Any:
    """The last digits of a sum of doubles are noise, and vary with the order of addition."""
    if not isinstance(value, float):
        return value
    if not np.isfinite(value):
        return None
    value = float(f"{value:.13g}") if summed and abs(value) < 1e10 else value
    return int(value) if value.is_integer() and abs(value) < ex.EXACT_IN_DOUBLE else value


@expectation
def expect_column_quantile_values_to_be_between(
    column: str, quantile_ranges: dict[str, Any], allow_relative_error: bool | float | str = False
) -> Rule:
    shares, ranges = quantile_ranges.get("quantiles"), quantile_ranges.get("value_ranges")
    if not (
        isinstance(shares, list)
        and isinstance(ranges, list)
        and len(shares) == len(ranges)
        and all(is_number(share) and 0 <= share <= 1 for share in shares)
        and all(isinstance(ends, list) and len(ends) == 2 for ends in ranges)
    ):
        raise DqError('Give "quantiles" from 0 to 1, and a pair in "value_ranges" for each.')
    bounds = [Bounds(*ends).sound("number") for ends in ranges]
    method = allow_relative_error if isinstance(allow_relative_error, str) else "nearest"
    if method not in ("nearest", "linear", "lower", "higher", "midpoint"):
        raise DqError(f'"{method}" is no way to take a quantile.')

    def judge(facts: Facts) -> Judgement:
        values = np.repeat(list(facts.tally), list(facts.tally.values()))
        found = [None] * len(shares)
        if len(values):
            found = np.quantile(values, shares, method=method).tolist()  # type: ignore[call-overload]
        held = [ends.hold(value) for ends, value in zip(bounds, found, strict=True)]
        verdict = observed(all(held), {"quantiles": shares, "values": found}, success_details=held)
        return verdict._replace(found=f"found {listed(found)}")

    wanted = "; ".join(f"{share} {ends}" for share, ends in zip(shares, bounds, strict=True))
    value = ex.number(ex.column(column))
    return on_values(column, f"the quantiles must be: {wanted}", value, tally=value, judge=judge)


def counts_as(tally: Mapping[str, int], values: list[Any]) -> dict[Any, int]:
    """A tally of text, with each cell read in the kind of the values that it is compared with."""
    words = {value for value in values if isinstance(value, str)}
    truths = {str(value).lower(): value for value in values if isinstance(value, bool)}
    is_numeric = any(map(is_number, values)) or not values
    counts: dict[Any, int] = {}
    for text, count in tally.items():
        value: Any = text
        if text not in words:
            value = truths.get(text.lower(), _number_or_text(text) if is_numeric else text)
        counts[value] = counts.get(value, 0) + count
    return dict(sorted(counts.items(), key=lambda pair: (isinstance(pair[0], str), pair[0])))


def _number_or_text(text: str) -> Any:
    for cast in (int, float):
        try:
            if "_" not in text and abs(value := cast(text)) < float("inf"):
                return value
        except ValueError:
            continue
    return text


def _distinct(column: str, values: list[Any] | None, words: str, test: Callable[..., bool]) -> Rule:
    wanted = {value for value in values or [] if value is not None}

    def judge(facts: Facts) -> Judgement:
        counts = counts_as(facts.tally, values or [])
        pairs = [{"value": value, "count": count} for value, count in counts.items()]
        passed = values is None or test(set(counts), wanted)
        extra = [value for value in counts if value not in wanted and test is not set.issuperset]
        absent = [v for v in values or [] if v not in counts and test is not set.issubset]
        told = [f"{k} {listed(v)}" for k, v in (("also found", extra), ("lacks", absent)) if v]
        return observed(passed, list(counts), value_counts=pairs)._replace(found="; ".join(told))

    text, expected = ex.column(column), f"the distinct values must {words} {listed(values or [])}"
    return on_values(column, expected, text, tally=text, judge=judge)


@expectation
def expect_column_distinct_values_to_be_in_set(column: str, value_set: list[Any] | None) -> Rule:
    return _distinct(column, value_set, "be among", set.issubset)


@expectation
def expect_column_distinct_values_to_contain_set(column: str, value_set: list[Any]) -> Rule:
    return _distinct(column, value_set, "include", set.issuperset)


@expectation
def expect_column_distinct_values_to_equal_set(column: str, value_set: list[Any]) -> Rule:
    return _distinct(column, value_set, "be exactly", set.__eq__)


@expectation
def expect_column_most_common_value_to_be_in_set(
    column: str, value_set: list[Any], ties_okay: bool = False
) -> Rule:
    def judge(facts: Facts) -> Judgement:
        counts = counts_as(facts.tally, value_set)
        most = max(counts.values(), default=0)
        modes = [value for value, count in counts.items() if count == most]
        is_decided = ties_okay or len(modes) == 1
        return observed(is_decided and any(mode in value_set for mode in modes), modes)

    text, expected = ex.column(column), f"the commonest value must be one of {listed(value_set)}"
    return on_values(column, expected, text, tally=text, judge=judge)
