"""Expectations on a table's columns and size, on other tables, and those written as queries."""

from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import zip_longest
from typing import Any

import numpy as np
from dqmill.core import DqError
from dqmill.notes import counted
from dqmill.rules import expressions
from dqmill.rules.expectations.aggregates import ADVICE, observed
from dqmill.rules.expectations.catalogue import Bounds, expectation, rule
from dqmill.rules.expectations.queries import Found, Select
from dqmill.rules.expressions import Expr, sql
from dqmill.rules.other_tables import LocalTable, column_of, table_at_hand, table_name
from dqmill.rules.rule import SAMPLE_ROWS, Facts, Fault, Header, Judgement, Queryable, Rule, listed
from dqmill.tables import numbers
from sqlglot import exp

# A warehouse sends no more rows than this to be compared.
MOST_COMPARED_ROWS = 100_000
# Decimals add up alike in any order and on any engine, as doubles do not.
_EXACT = "TRY_CAST(:x AS DECIMAL(38, 9))"
_SUMS = {"sum": f"SUM({_EXACT})", "unread": f"COUNT(:x) - COUNT({_EXACT})"}
_DISAGREE = "Find which of the tables has lost, gained or changed rows."


def _on_table(expected: str, judge: Callable[[Facts], Judgement]) -> Rule:
    return rule(expected, judge=judge, advice=ADVICE)


def _trimmed(names: Iterable[str]) -> list[str]:
    """Rules find a column whatever spaces pad its heading."""
    return [name.strip() for name in names]


def _count(noun: str, bounds: Bounds, words: object) -> Rule:
    def judge(facts: Facts) -> Judgement:
        count = facts.selected if noun == "rows" else len(facts.layout.header.names)
        return observed(bounds.hold(count), count)

    return _on_table(f"the number of {noun} must be {words}", judge)


@expectation
def expect_table_row_count_to_be_between(
    min_value: float | None = None,
    max_value: float | None = None,
    strict_min: bool = False,
    strict_max: bool = False,
) -> Rule:
    bounds = Bounds(min_value, max_value, strict_min, strict_max).sound("number")
    return _count("rows", bounds, bounds)


@expectation
def expect_table_row_count_to_equal(value: float) -> Rule:
    return _count("rows", Bounds(value, value), value)


@expectation
def expect_table_column_count_to_be_between(
    min_value: float | None = None, max_value: float | None = None
) -> Rule:
    bounds = Bounds(min_value, max_value).sound("number")
    return _count("columns", bounds, bounds)


@expectation
def expect_table_column_count_to_equal(value: float) -> Rule:
    return _count("columns", Bounds(value, value), value)


@expectation
def expect_column_to_exist(column: str, column_index: int | None = None) -> Rule:
    def judge(facts: Facts) -> Judgement:
        index = facts.layout.header.names.index(column)
        return Judgement(column_index in (None, index), f"found it at index {index}", {})

    place = "" if column_index is None else f" at index {column_index}"
    return rule(f"the column must exist{place}", column, judge=judge, advice=ADVICE)


@expectation
def expect_table_columns_to_match_ordered_list(column_list: list[str] | None) -> Rule:
    def judge(facts: Facts) -> Judgement:
        found = _trimmed(facts.layout.header.written)
        pairs = enumerate(
            zip_longest(found if column_list is None else _trimmed(column_list), found)
        )
        wrong = [
            {"Expected Column Position": i, "Expected": wanted, "Found": name}
            for i, (wanted, name) in pairs
            if wanted != name
        ]
        return observed(False, found, mismatched=wrong) if wrong else observed(True, found)

    return _on_table(f"the columns must be {listed(column_list or [])}, in order", judge)


@expectation
def expect_table_columns_to_match_set(
    column_set: list[str] | None, exact_match: bool = True
) -> Rule:
    wanted = set(_trimmed(column_set or []))

    def judge(facts: Facts) -> Judgement:
        found = _trimmed(facts.layout.header.written)
        extra, absent = sorted(set(found) - wanted), sorted(wanted - set(found), key=str)
        wrong = {key: names for key, names in (("unexpected", extra), ("missing", absent)) if names}
        verdict = observed(not absent and not (exact_match and extra), found, mismatched=wrong)
        return verdict._replace(found="; ".join(f"{k} {listed(v)}" for k, v in wrong.items()))

    words = "be" if exact_match else "include"
    return _on_table(f"the columns must {words} {listed(column_set or [])}", judge)


def _measured(table: Queryable, values: Iterable[Expr]) -> tuple[Any, ...]:
    outputs = (exp.alias_(value, f"dq_a{number}") for number, value in enumerate(values))
    return table.run(exp.select(*outputs).from_(table.node.copy()))[0]


@expectation
def expect_table_row_count_to_equal_other_table(other_table_name: str) -> Rule:
    def judge(facts: Facts) -> Judgement:
        other = table_at_hand(facts).other(other_table_name)
        [count] = _measured(other, [sql("COUNT(*)")])
        verdict = observed(facts.selected == count, {"self": facts.selected, "other": count})
        return verdict._replace(found=f"found {facts.selected:,} against {count:,}")

    expected = f"there must be as many rows as in {table_name(other_table_name)}"
    return rule(expected, judge=judge, advice=_DISAGREE, other_tables=(other_table_name,))


@expectation
def expect_column_sum_to_equal_other_table(
    column: str, other_table_name: str, other_column: str | None = None, tolerance: float = 0
) -> Rule:
    if tolerance < 0:
        raise DqError("The tolerance cannot be negative.")
    name, theirs = table_name(other_table_name), other_column or column

    def judge(facts: Facts) -> Judgement:
        other = table_at_hand(facts).other(name)
        text = other.text(column_of(name, Header(tuple(other.columns)), theirs))
        total, unread = _measured(other, (sql(template, x=text) for template in _SUMS.values()))
        for count, table in ((facts.metrics.get("unread"), "this table"), (unread, name)):
            if count:
                return Judgement(False, f"{counted(count, 'cell')} of {table} cannot be added up")
        own, total = (Decimal(str(value or 0)) for value in (facts.metrics.get("sum"), total))
        agree = abs(own - total) <= Decimal(str(tolerance))
        verdict = observed(agree, {"self": float(own), "other": float(total)})
        return verdict._replace(found=f"found {own.normalize():,f} against {total.normalize():,f}")

    within = f", to within {tolerance}" if tolerance else ""
    return rule(
        f'the sum must equal that of "{theirs}" in {name}{within}',
        column,
        metrics={key: sql(text, x=expressions.column(column)) for key, text in _SUMS.items()},
        judge=judge,
        advice=_DISAGREE,
        other_tables=(name,),
    )


@expectation
def unexpected_rows_expectation(unexpected_rows_query: str) -> Rule:
    select = Select(unexpected_rows_query)

    def judge(facts: Facts) -> Judgement:
        found = select.run(table := table_at_hand(facts), SAMPLE_ROWS)
        return observed(not found.total, found.total)._replace(
            found=counted(found.total, "unexpected row"),
            faults=[Fault(line) for line in found.lines],
            failures=found.total,
            rows=_own_rows(table, found),
        )

    expected = f"this query must find no rows: {' '.join(unexpected_rows_query.split())}"
    return rule(expected, judge=judge, other_tables=select.other_tables)


def _own_rows(table: Queryable, found: Found) -> list[tuple[int | None, dict[str, Any]]]:
    """Only the checked table's columns are shown: another table's may be private."""
    if isinstance(table, LocalTable):
        cells, lines = table.cells
        places = np.flatnonzero(np.isin(lines, found.lines))[:SAMPLE_ROWS]
        rows = cells.take(numbers(places)).to_pylist() if len(places) else []
        return list(zip(lines[places].tolist(), rows, strict=True))
    names = [name.lower() for name in found.names]
    own = {name: names.index(name.lower()) for name in table.columns if name.lower() in names}
    return [
        (None, {name: None if row[at] is None else str(row[at]) for name, at in own.items()})
        for row in found.rows
        if own and len(row) == len(names)
    ]


@expectation
def expect_query_results_to_match_comparison(
    base_query: str, comparison_data_source_name: str, comparison_query: str, mostly: float = 1
) -> Rule:
    base, comparison = Select(base_query), Select(comparison_query)
    name = table_name(comparison_data_source_name)

    def judge(facts: Facts) -> Judgement:
        table = table_at_hand(facts)
        ours, theirs = _rows(base, table), _rows(comparison, table.other(name))
        total = max(ours.total(), theirs.total())
        wrong = total - (ours & theirs).total()
        details = {"unexpected_count": wrong, "unexpected_percent": 100 * wrong / max(total, 1)}
        passed = not wrong or (total - wrong) / total >= mostly
        return Judgement(passed, f"{wrong:,} of {counted(total, 'row')} differ", details)

    expected = f"the query must give the same rows on {name}"
    return rule(expected, judge=judge, advice=ADVICE, other_tables=(name,))


def _rows(select: Select, table: Queryable) -> Counter[tuple[object, ...]]:
    is_local = isinstance(table, LocalTable)
    found = select.run(table, None if is_local else MOST_COMPARED_ROWS)
    if not is_local and found.total > MOST_COMPARED_ROWS:
        problem = f"The query gives more than {MOST_COMPARED_ROWS:,} rows to compare."
        raise DqError(problem, advice="Join the tables in an unexpected_rows_expectation.")
    return Counter(
        tuple(repr(cell) if isinstance(cell, list | dict) else cell for cell in row)
        for row in found.rows
    )
