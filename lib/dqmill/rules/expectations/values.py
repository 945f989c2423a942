"""Expectations on each value of one column. But for the two on nulls, they skip blank cells."""

from typing import Any

from dqmill.core import DqError
from dqmill.rules import expressions as ex
from dqmill.rules.expectations.catalogue import SORTABLE, Bounds, before, expectation, rule
from dqmill.rules.expressions import Expr, all_of, among, any_of, over, present, sql, unless
from dqmill.rules.rule import Rule, listed


def each_value(column: str, words: str, good: Expr, **parts: Any) -> Rule:
    filled = present(ex.column(column))
    return rule(f"each value must {words}", column, applies=filled, fails=unless(good), **parts)


@expectation
def expect_column_values_to_be_null(column: str) -> Rule:
    return rule("each cell must be blank", column, fails=present(ex.column(column)))


@expectation
def expect_column_values_to_not_be_null(column: str) -> Rule:
    fails, advice = ex.missing(ex.column(column)), "Fill these cells, or change the rule."
    return rule("each cell must be filled", column, fails=fails, advice=advice)


@expectation
def expect_column_values_to_be_unique(column: str) -> Rule:
    key = ex.column(column)
    return each_value(column, "be unique", unless(ex.has_twin([key])), key=(key,))


@expectation
def expect_column_values_to_be_between(
    column: str,
    min_value: Any = None,
    max_value: Any = None,
    strict_min: bool = False,
    strict_max: bool = False,
) -> Rule:
    bounds = Bounds(min_value, max_value, strict_min, strict_max)
    bounds.sound("number", "date", "text", required=True)
    kind = {"number": "a number, ", "date": "an ISO date, ", "text": ""}[bounds.kind]
    return each_value(column, f"be {kind}{bounds}", bounds.test(ex.column(column)))


@expectation
def expect_column_values_to_be_in_set(column: str, value_set: list[Any] | None) -> Rule:
    good = ex.literal(True) if value_set is None else among(ex.column(column), value_set)
    return each_value(column, f"be one of {listed(value_set or [])}", good)


@expectation
def expect_column_values_to_not_be_in_set(column: str, value_set: list[Any]) -> Rule:
    good = unless(among(ex.column(column), value_set))
    return each_value(column, f"be none of {listed(value_set)}", good)


@expectation
def expect_column_values_to_be_increasing(column: str, strictly: bool = False) -> Rule:
    return _monotonic(column, strictly, rising=True)


@expectation
def expect_column_values_to_be_decreasing(column: str, strictly: bool = False) -> Rule:
    return _monotonic(column, strictly, rising=False)


def _monotonic(column: str, strictly: bool, *, rising: bool) -> Rule:
    text = ex.column(column)
    last = sql("LAG(:x) OVER (ORDER BY :row)", x=text, row=ex.row_position())
    ordered = before(*((last, text) if rising else (text, last)), or_equal=not strictly)
    words = (
        f"be {'' if strictly else 'equal to or '}{'above' if rising else 'below'} the one before"
    )
    return each_value(column, words, any_of([ex.missing(last), ordered]), advice=SORTABLE)


@expectation
def expect_column_value_lengths_to_be_between(
    column: str,
    min_value: float | None = None,
    max_value: float | None = None,
    strict_min: bool = False,
    strict_max: bool = False,
) -> Rule:
    bounds = Bounds(min_value, max_value, strict_min, strict_max).sound("number", required=True)
    length = sql("LENGTH(:x)", x=ex.column(column))
    good = all_of(sql(f":x {operator} :n", x=length, n=n) for operator, n in bounds.comparisons())
    return each_value(column, f"be {bounds} characters long", good)


@expectation
def expect_column_value_lengths_to_equal(column: str, value: float) -> Rule:
    good = sql("LENGTH(:x) = :n", x=ex.column(column), n=value)
    return each_value(column, f"be {value} characters long", good)


@expectation
def expect_column_value_z_scores_to_be_less_than(
    column: str, threshold: float, double_sided: bool = True
) -> Rule:
    gap = "ABS(:x - AVG(:x) OVER ())" if double_sided else "(:x - AVG(:x) OVER ())"
    test = f"COALESCE({gap} / NULLIF(STDDEV_SAMP(:x) OVER (), 0), 0) < :limit"
    limit = abs(threshold) if double_sided else threshold
    return _by_spread(column, f"have a z-score below {threshold}", test, limit)


@expectation
def expect_column_values_to_not_be_outliers(
    column: str, method: str = "iqr", multiplier: float = 1.5
) -> Rule:
    low, high = (f"PERCENTILE_CONT(:x, {share}) OVER ()" for share in (0.25, 0.75))
    reach, gap = f":limit * ({high} - {low})", "ABS(:x - AVG(:x) OVER ())"
    tests = {
        "iqr": f":x BETWEEN {low} - {reach} AND {high} + {reach}",
        "std": f"COALESCE({gap} = 0 OR {gap} < :limit * STDDEV_SAMP(:x) OVER (), TRUE)",
    }
    if method not in tests or multiplier < 0:
        raise DqError('method must be "iqr" or "std", and multiplier at least 0.')
    return _by_spread(column, f"be no outlier ({multiplier} {method})", tests[method], multiplier)


def _by_spread(column: str, words: str, test: str, limit: float) -> Rule:
    # The square of a larger number overflows, and beside an endless spread nothing stands out.
    template = "CASE WHEN ABS(:x) < 1e140 THEN :x END"
    value = ex.shared(sql(template, x=ex.number(ex.column(column))))
    return each_value(column, words, all_of([present(value), over(test, [], x=value, limit=limit)]))
