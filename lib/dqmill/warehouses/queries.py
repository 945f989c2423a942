"""The queries that judge rules inside an engine. They return only counts and samples."""

from collections.abc import Sequence

from dqmill.rules import Expr, Header, Rule, all_of, column, missing, repeats_earlier, sql, unless
from dqmill.warehouses.rows import Rows
from dqmill.warehouses.table import RemoteTable
from sqlglot import exp

# What `counts` calls its answers, beside a rule's own metrics.
SELECTED, CHECKED, FAILED = "dq_selected", "dq_checked", "dq_failed"


def is_by_row(rule: Rule) -> bool:
    """Whether each row passes or fails whatever the others hold."""
    return rule.fails is not None and not rule.fails.find(exp.Window)


class Queries:
    def __init__(self, table: RemoteTable) -> None:
        self._table, self._rows = table, Rows(table)
        self._cells = [self._rows.bind(column(name)) for name in table.columns]

    def counts(self, rule: Rule) -> dict[str, Expr]:
        """A rule's aggregates, each confined to the rule's rows so that all can share a scan."""
        wanted = {SELECTED: _count([rule.where]), CHECKED: _count(rule.scope)}
        if is_by_row(rule):
            wanted[FAILED] = _count([*rule.scope, rule.fails])
        wanted |= {name: _confined(value, rule.where) for name, value in rule.metrics.items()}
        return {name: self._rows.bind(value) for name, value in wanted.items()}

    def scan(self, aggregates: Sequence[Expr]) -> exp.Select:
        outputs = [exp.alias_(value, f"dq_a{i}") for i, value in enumerate(aggregates)]
        return _select(outputs, self._rows.source(*aggregates))

    def failing(
        self, rule: Rule, limit: int, *, skip_copies: bool, skip_failing: Rule | None
    ) -> exp.Select:
        """Some failing rows. Each is led by the number of them all."""
        scope = self._rows.bind(all_of(rule.scope))
        fails = self._rows.bind(rule.key[0] if rule.parent else all_of([rule.fails]))
        blamed = [unless(self._rows.bind(all_of([skip_failing.fails])))] if skip_failing else []
        source = self._rows.source(scope, fails, *blamed, *self._cells)
        if skip_copies:
            source = _with(source, self._rows.bind(repeats_earlier(self._cells)), "dq_copy")
            scope = all_of([scope, unless(exp.var("dq_copy"))])
        inside = _select([exp.Star()], source, scope).subquery("dq_checked", copy=False)
        flagged = self._orphans(rule, inside, fails) if rule.parent else _flagged(inside, fails)
        total = exp.alias_(sql("COUNT(*) OVER ()"), "dq_total")
        failing = all_of([exp.var("dq_fails"), *blamed])
        return _select([total, *self._cells], flagged, failing).limit(limit, copy=False)

    def tally(self, rule: Rule, limit: int) -> exp.Select:
        value, where = self._rows.bind(all_of([rule.tally])), self._rows.bind(all_of([rule.where]))
        rows = _select([exp.alias_(value, "dq_value")], self._rows.source(value, where), where)
        found = exp.var("dq_value")
        outputs, filled = [found, sql("COUNT(*)")], sql(":x IS NOT NULL", x=found)
        select = _select(outputs, rows.subquery("dq_values", copy=False), filled)
        return select.group_by(found.copy(), copy=False).limit(limit, copy=False)

    def _orphans(self, rule: Rule, rows: Expr, key: Expr) -> Expr:
        if rule.parent is None or rule.parent.source is not None:
            raise self._table.translator.cannot("its foreign key refers to a file")
        known = self._rows.bind(all_of([rule.parent.key(Header(tuple(self._table.columns)))]))
        parents = _select([exp.alias_(known, "dq_known")], self._rows.source(known)).distinct()
        absent = exp.alias_(missing(exp.var("dq_known")), "dq_fails")
        joined = _select([exp.Star(), absent], rows).join(
            parents.subquery("dq_parents", copy=False),
            on=sql(":a = :b", a=exp.var("dq_known"), b=key),
            join_type="left",
            copy=False,
        )
        return joined.subquery("dq_joined", copy=False)


def united(selects: Sequence[exp.Select]) -> exp.Query:
    """Many samples from one query, which BigQuery bills once. Each row gains its query's number."""
    parts = [
        _select([exp.alias_(exp.convert(i), "dq_rule"), exp.Star()], select.subquery(f"dq_s{i}"))
        for i, select in enumerate(selects)
    ]
    return exp.union(*parts, distinct=False, copy=False) if len(parts) > 1 else parts[0]


def _flagged(rows: Expr, fails: Expr) -> Expr:
    """A window over all rows becomes a join with their aggregate, which an engine can spread."""
    fails, totals = fails.copy(), dict[Expr, str]()
    for window in list(fails.find_all(exp.Window)):
        if not window.args.get("partition_by") and not window.args.get("order"):
            window.replace(exp.var(totals.setdefault(window.this.copy(), f"dq_t{len(totals)}")))
    if totals:
        whole = _select([exp.alias_(value, name) for value, name in totals.items()], rows.copy())
        joined = _select([exp.Star()], rows).join(whole.subquery("dq_totals"), join_type="cross")
        rows = joined.subquery("dq_joined", copy=False)
    return _with(rows, fails, "dq_fails")


def _with(rows: Expr, value: Expr, name: str) -> Expr:
    return _select([exp.Star(), exp.alias_(value, name)], rows).subquery(f"{name}_rows", copy=False)


def _select(outputs: Sequence[Expr], source: Expr, where: Expr | None = None) -> exp.Select:
    select = exp.Select(expressions=[output.copy() for output in outputs]).from_(source, copy=False)
    return select if where is None else select.where(where.copy(), copy=False)


def _count(conditions: Sequence[Expr | None]) -> Expr:
    given = [condition for condition in conditions if condition is not None]
    return sql("COUNT(CASE WHEN :x THEN 1 END)", x=all_of(given)) if given else sql("COUNT(*)")


def _confined(metric: Expr, where: Expr | None) -> Expr:
    metric = metric.copy()
    for aggregate in list(metric.find_all(exp.AggFunc)) if where is not None else ():
        given = aggregate.this
        value = given.expressions[0] if isinstance(given, exp.Distinct) else given
        counted = 1 if isinstance(value, exp.Star) else value
        value.replace(sql("CASE WHEN :ok THEN :x END", ok=where, x=counted))
    return metric
