"""Checks one table inside its engine: one scan for the counts, and one query for the samples."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from dqmill.core import DqError
from dqmill.databases import Refused, Unreachable
from dqmill.rules import (
    DUPLICATE_ROW,
    Facts,
    Job,
    Layout,
    Rule,
    RuleSet,
    Source,
    TableResult,
    failing_row,
    finish_result,
    new_result,
    prior_patterns,
    rules_for,
    sql,
    unreadable_result,
)
from dqmill.warehouses.drivers import connect
from dqmill.warehouses.queries import CHECKED, FAILED, SELECTED, Queries, is_by_row, united
from dqmill.warehouses.table import RemoteTable
from sqlglot import exp

MOST_DISTINCT = 100_000
MOST_SAMPLE_ROWS = 1_000
# PostgreSQL takes 1,664 outputs, and BigQuery a megabyte of SQL.
_RULES_A_SCAN, _RULES_A_SAMPLE = 150, 20
_CANNOT = "Check a copy of the table as a file or a frame, or state the rule another way."


def check_remote(job: Job) -> TableResult:
    """A table that cannot be reached or read is an error of this job alone."""
    try:
        table = _checked(job.source, job.rule_sets)
    except DqError as error:
        error.advice = error.advice or "Check the table's URL, and that you may read it."
        table = unreadable_result(job.source, error)
        table.results[0].expected = "the table must be readable"
    return job.labelled(table)


def _checked(source: Source, rule_sets: Sequence[RuleSet]) -> TableResult:
    with connect(source.remote) as table:
        if not table.columns:
            raise DqError("This table has no columns.", file=table.name)
        layout = Layout(source, table.header, 1, remote=table)
        return _Check(table, layout, rules_for(layout.header, rule_sets)).result()


class _Check:
    def __init__(self, table: RemoteTable, layout: Layout, rules: list[Rule]) -> None:
        self._table, self._layout, self._rules = table, layout, rules
        self._queries = Queries(table)
        self._counts: dict[Rule, dict[str, Any]] = {}
        self._samples: dict[Rule, list[dict[str, Any]]] = defaultdict(list)
        self._tallies: dict[Rule, dict[Any, int]] = defaultdict(dict)
        self._errors: dict[Rule, str] = {}
        self._patterns, self._has_copies = prior_patterns(rules), False

    def result(self) -> TableResult:
        self._each(self._count, self._rules, _RULES_A_SCAN)
        # As in a file, a row that repeats another is one fault, and is not judged again.
        copies = [rule for rule in self._rules if rule.name == DUPLICATE_ROW]
        self._each(self._sample, copies, 1)
        self._has_copies = any(rule in self._samples for rule in copies)
        suspects = [rule for rule in self._rules if rule not in copies and self._may_fail(rule)]
        self._each(self._sample, suspects, _RULES_A_SAMPLE)
        self._each(self._tally, [rule for rule in self._rules if rule.tally is not None], 1)
        layout = self._layout
        table = TableResult(self._table.name, None, layout.rows, layout.header.names)
        for rule in self._rules:
            self._judge(rule, table)
        return table

    def _each(self, step: Callable[[list[Rule]], None], rules: list[Rule], size: int) -> None:
        """Take rules together. If that fails, halve them until the rule at fault stands alone."""
        rules = [rule for rule in rules if rule not in self._errors]
        for start in range(0, len(rules), size):
            some = rules[start : start + size]
            try:
                step(some)
            except (Unreachable, Refused):
                raise
            except DqError as error:
                if len(some) == 1:
                    self._errors[some[0]] = error.problem
                else:
                    self._each(step, some, (len(some) + 1) // 2)

    def _buildable(self, build: Callable[[Rule], Any], rules: list[Rule]) -> dict[Rule, Any]:
        """A rule that cannot be put in this engine's SQL costs the others no second query."""
        built = {}
        for rule in rules:
            try:
                built[rule] = build(rule)
            except DqError as error:
                self._errors[rule] = error.problem
        return built

    def _count(self, rules: list[Rule]) -> None:
        wanted = self._buildable(self._queries.counts, rules)
        values = [value for counts in wanted.values() for value in counts.values()]
        distinct = list(dict.fromkeys([sql("COUNT(*)"), *values]))
        [row] = self._run(self._queries.scan(distinct))
        self._layout.rows, answers = row[0], dict(zip(distinct, row, strict=True))
        for rule, counts in wanted.items():
            self._counts[rule] = {name: answers[value] for name, value in counts.items()}

    def _may_fail(self, rule: Rule) -> bool:
        if is_by_row(rule):
            return bool(self._counts.get(rule, {}).get(FAILED))
        return rule.fails is not None or rule.parent is not None

    def _sample(self, rules: list[Rule]) -> None:
        def failing(rule: Rule) -> exp.Select:
            limit = min(rule.sample_rows or MOST_SAMPLE_ROWS, MOST_SAMPLE_ROWS)
            skip = self._has_copies and rule.after_structure
            return self._queries.failing(
                rule, limit, skip_copies=skip, skip_failing=self._patterns.get(rule)
            )

        if not (selects := self._buildable(failing, rules)):
            return
        rows, rules = self._run(united(list(selects.values()))), list(selects)
        for rule in rules:
            self._counts[rule][FAILED] = 0
        for number, total, *values in sorted(rows, key=lambda row: [str(v) for v in row]):
            rule, cells = rules[number], dict(zip(self._layout.header.names, values, strict=True))
            self._counts[rule][FAILED] = total
            self._samples[rule].append(failing_row(rule, None, cells))

    def _tally(self, rules: list[Rule]) -> None:
        [rule] = rules
        rows = self._run(self._queries.tally(rule, MOST_DISTINCT + 1))
        if len(rows) > MOST_DISTINCT:
            reason = f"it counts each value, and there are more than {MOST_DISTINCT:,}"
            raise self._table.translator.cannot(reason)
        self._tallies[rule] = dict(sorted(rows))

    def _run(self, select: exp.Query) -> list[Any]:
        return self._table.run_as_written(self._table.translator.respelt(select))

    def _judge(self, rule: Rule, table: TableResult) -> None:
        counts = self._counts.get(rule, {})
        result = new_result(rule, table, counts.get(CHECKED, 0))
        if rule in self._errors:
            result.status, result.found, result.advice = "error", self._errors[rule], _CANNOT
            table.results.append(result)
            return
        result.failed, result.rows = counts.get(FAILED, 0), self._samples[rule]
        metrics = {name: counts[name] for name in rule.metrics if counts[SELECTED]}
        numbers = counts[SELECTED], result.checked, result.failed
        facts = Facts(
            self._layout, *numbers, None, result.rows, metrics, self._tallies[rule], self._all_cells
        )
        finish_result(rule, result, table, self._layout, facts)

    def _all_cells(self) -> NoReturn:
        raise self._table.translator.cannot("it needs a copy of the whole table")
