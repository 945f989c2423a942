"""Expectations on a table's columns and size, and those written as queries."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import Any

from dqmill.notes import counted
from dqmill.rules.expectations.aggregates import ADVICE, observed
from dqmill.rules.expectations.catalogue import Bounds, expectation, rule
from dqmill.rules.expectations.queries import LINE, Select, other_table
from dqmill.rules.rule import Facts, Fault, Judgement, Rule, listed

# Their results depend on more than the table that is checked.
READING_OTHER_TABLES = [
    "expect_table_row_count_to_equal_other_table",
    "expect_query_results_to_match_comparison",
]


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


@expectation
def expect_table_row_count_to_equal_other_table(other_table_name: str) -> Rule:
    def judge(facts: Facts) -> Judgement:
        other = other_table(other_table_name, facts.layout.source)
        count = sum(len(batch.lines) for batch in other.batches())
        verdict = observed(facts.selected == count, {"self": facts.selected, "other": count})
        return verdict._replace(found=f"found {facts.selected:,} against {count:,}")

    return _on_table(f"there must be as many rows as in {other_table_name}", judge)


@expectation
def unexpected_rows_expectation(unexpected_rows_query: str) -> Rule:
    select = Select(unexpected_rows_query)

    def judge(facts: Facts) -> Judgement:
        lines: list[int] = []
        if remote := facts.layout.remote:
            count = select.count_in(remote)
        else:
            found = select.on(*facts.cells())
            count = found.num_rows
            lines = found[LINE].to_pylist() if found.column_names.count(LINE) == 1 else []
        verdict, told = observed(not count, count), counted(count, "unexpected row")
        faults = [Fault(line) for line in lines if line]
        return verdict._replace(found=told, faults=faults, failures=count)

    expected = f"this query must find no rows: {' '.join(unexpected_rows_query.split())}"
    return rule(expected, judge=judge)


@expectation
def expect_query_results_to_match_comparison(
    base_query: str, comparison_data_source_name: str, comparison_query: str, mostly: float = 1
) -> Rule:
    base, comparison = Select(base_query), Select(comparison_query)

    def judge(facts: Facts) -> Judgement:
        other = other_table(comparison_data_source_name, facts.layout.source)
        ours, theirs = _rows(base.on(*facts.cells())), _rows(comparison.on_source(other))
        total = max(ours.total(), theirs.total())
        wrong = total - (ours & theirs).total()
        details = {"unexpected_count": wrong, "unexpected_percent": 100 * wrong / max(total, 1)}
        passed = not wrong or (total - wrong) / total >= mostly
        return Judgement(passed, f"{wrong:,} of {counted(total, 'row')} differ", details)

    return _on_table(f"the query must give the same rows on {comparison_data_source_name}", judge)


def _rows(found: Any) -> Counter[tuple[object, ...]]:
    columns = zip(found.column_names, found.columns, strict=True)
    cells = (column.to_pylist() for name, column in columns if name != LINE)
    rows = zip(*cells, strict=True)
    return Counter(tuple(repr(c) if isinstance(c, list | dict) else c for c in row) for row in rows)
