"""Expectations that compare the cells of a row."""

from itertools import combinations
from typing import Any

from dqmill.core import DqError
from dqmill.rules.expectations.catalogue import SORTABLE, before, expectation, rule, same
from dqmill.rules.expressions import (
    Expr,
    all_of,
    among,
    any_of,
    column,
    has_twin,
    is_in,
    missing,
    number,
    present,
    sql,
    total,
    unless,
)
from dqmill.rules.rule import Rule, listed

_BOTH, _ALL = "both_values_are_missing", "all_values_are_missing"
_IGNORING = {
    _BOTH: any_of,
    _ALL: any_of,
    "either_value_is_missing": all_of,
    "any_value_is_missing": all_of,
    "neither": None,
    "never": None,
}


def _each_row(names: list[str], ignore_row_if: str, expected: str, good: Expr, **more: Any) -> Rule:
    if ignore_row_if not in _IGNORING:
        raise DqError(f"ignore_row_if must be one of {listed(list(_IGNORING))}.")
    join = _IGNORING[ignore_row_if]
    applies = join(present(column(name)) for name in names) if join else None
    return rule(expected, *names, applies=applies, fails=unless(good), **more)


def _cells(names: list[str], fewest: int = 2) -> list[Expr]:
    if len(names) < fewest or not all(isinstance(name, str) for name in names):
        raise DqError(f"column_list must name at least {fewest} columns.")
    return [column(name) for name in names]


def _same_or_blank(first: Expr, second: Expr) -> Expr:
    return any_of([same(first, second), all_of([missing(first), missing(second)])])


@expectation
def expect_column_pair_values_a_to_be_greater_than_b(
    column_A: str, column_B: str, or_equal: bool = False, ignore_row_if: str = _BOTH
) -> Rule:
    good = before(column(column_B), column(column_A), or_equal=or_equal)
    expected = f"{column_A} must be {'at least' if or_equal else 'above'} {column_B}"
    return _each_row([column_A, column_B], ignore_row_if, expected, good, advice=SORTABLE)


@expectation
def expect_column_pair_values_to_be_equal(
    column_A: str, column_B: str, ignore_row_if: str = _BOTH
) -> Rule:
    good = same(column(column_A), column(column_B))
    return _each_row([column_A, column_B], ignore_row_if, f"{column_A} must equal {column_B}", good)


@expectation
def expect_column_pair_values_to_be_in_set(
    column_A: str, column_B: str, value_pairs_set: list[Any], ignore_row_if: str = _BOTH
) -> Rule:
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in value_pairs_set):
        raise DqError("value_pairs_set must be a list of pairs.")
    first, second = column(column_A), column(column_B)
    words = [pair for pair in value_pairs_set if all(isinstance(value, str) for value in pair)]
    joined = sql("LENGTH(:a) || ':' || :a || :b", a=first, b=second)
    tests = [is_in(joined, [f"{len(a)}:{a}{b}" for a, b in words])]
    for pair in value_pairs_set:
        if not all(isinstance(value, str) for value in pair):
            cells = zip((first, second), pair, strict=True)
            tests.append(all_of(missing(c) if v is None else among(c, [v]) for c, v in cells))
    expected = f"each pair must be one of {listed(value_pairs_set)}"
    return _each_row([column_A, column_B], ignore_row_if, expected, any_of(tests))


@expectation
def expect_compound_columns_to_be_unique(column_list: list[str], ignore_row_if: str = _ALL) -> Rule:
    keys = _cells(column_list, 1)
    good, expected = unless(has_twin(keys)), "each combination must be unique"
    return _each_row(column_list, ignore_row_if, expected, good, key=tuple(keys))


@expectation
def expect_select_column_values_to_be_unique_within_record(
    column_list: list[str], ignore_row_if: str = _ALL
) -> Rule:
    good = unless(any_of(_same_or_blank(*pair) for pair in combinations(_cells(column_list), 2)))
    return _each_row(column_list, ignore_row_if, "a row's values must all differ", good)


@expectation
def expect_multicolumn_values_to_be_unique(
    column_list: list[str], ignore_row_if: str = _ALL
) -> Rule:
    return expect_select_column_values_to_be_unique_within_record(column_list, ignore_row_if)


@expectation
def expect_multicolumn_values_to_be_equal(
    column_list: list[str], ignore_row_if: str = _ALL
) -> Rule:
    first, *others = _cells(column_list)
    good = all_of(_same_or_blank(first, other) for other in others)
    return _each_row(column_list, ignore_row_if, "a row's values must all be equal", good)


@expectation
def expect_multicolumn_sum_to_equal(
    column_list: list[str], sum_total: float, ignore_row_if: str = _ALL
) -> Rule:
    # In decimals, where 0.1 and 0.2 do make 0.3. A blank adds nothing; other text spoils the sum.
    term = (
        "CASE WHEN :x IS NULL THEN 0 WHEN :n IS NOT NULL THEN TRY_CAST(:x AS DECIMAL(38, 12)) END"
    )
    terms = [sql(term, x=cell, n=number(cell)) for cell in _cells(column_list)]
    test = "ABS(:sum - TRY_CAST(:total AS DECIMAL(38, 12))) < 0.0000000001"
    good = sql(test, sum=total(terms), total=str(sum_total))
    return _each_row(column_list, ignore_row_if, f"a row's values must add up to {sum_total}", good)
