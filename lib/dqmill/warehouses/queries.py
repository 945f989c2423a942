"""The queries that judge rules inside an engine. They return only counts and samples."""

from collections.abc import Callable, Sequence

from dqmill.rules import (
    PARSED_TIME,
    SHARED,
    Expr,
    Rule,
    Source,
    all_of,
    column,
    missing,
    raggedness,
    repeats_earlier,
    row_position,
    shared,
    sql,
    unless,
)
from dqmill.warehouses.table import NUMERIC, TEMPORAL, RemoteTable
from dqmill.warehouses.translation import rewritten
from sqlglot import exp

# What `counts` calls its answers, beside a rule's own metrics.
SELECTED, CHECKED, FAILED = "dq_selected", "dq_checked", "dq_failed"


class Rows:
    """Binds rules' expressions to one table. Each value has a name, in the lowest layer it fits."""

    def __init__(self, table: RemoteTable) -> None:
        self._table = table
        self._names: dict[Expr, str] = {}
        self._layers: dict[str, int] = {}
        self._done: dict[Expr, Expr] = {}

    def bind(self, expression: Expr) -> Expr:
        """The expression in terms of named values. Raises if the engine cannot compute it."""
        plain = rewritten(expression.transform(self._bound), _unordered)
        return rewritten(self._table.translator.spelt_out(plain), self._named)

    def source(self, *users: Expr) -> Expr:
        """A subquery with the values that these bound expressions need, and no others."""
        needed = {name for user in users for name in self._used_by(user)}
        layers: dict[int, dict[str, Expr]] = {}
        for value, name in reversed(self._names.items()):
            if name in needed:
                needed.update(self._used_by(value))
                layers.setdefault(self._layers[name], {})[name] = value
        source: Expr = self._table.node.copy()
        for depth in sorted(layers):
            values = [exp.alias_(value, name) for name, value in layers[depth].items()]
            select = exp.Select(expressions=[exp.Star(), *values] if depth else values)
            source = select.from_(source, copy=False).subquery(f"dq_layer{depth}", copy=False)
        return source

    def _bound(self, node: Expr) -> Expr:
        """Operands get their names first: a cast, spelt out, repeats its operand many times."""
        if (typed := self._typed(node)) is not node:
            return self._once(node, lambda: self._table.translator.spelt_out(typed))
        if isinstance(node, exp.TryCast):
            return self._once(node, lambda: self._cast(node))
        if node.meta.get(SHARED) and not node.find(exp.Window):
            return self._once(node, lambda: shared(self.bind(node.this)))
        return node

    def _cast(self, node: exp.TryCast) -> Expr:
        operand = self._named(shared(self.bind(node.this)))
        return self._table.translator.spelt_out(exp.TryCast(this=operand, to=node.to.copy()))

    def _once(self, node: Expr, build: Callable[[], Expr]) -> Expr:
        if (key := node.copy()) not in self._done:
            self._done[key] = rewritten(build(), self._named)
        return self._done[key].copy()

    def _typed(self, node: Expr) -> Expr:
        """A column that has the type already is not read back from its text."""
        if isinstance(node, exp.Column):
            return shared(self._table.text(node.name))
        if node.meta.get(PARSED_TIME) and (cell := node.find(exp.Column)):
            is_timed = self._table.columns[cell.name] in TEMPORAL
            return shared(self._table.moment(cell.name)) if is_timed else node
        if isinstance(node, exp.TryCast) and isinstance(cell := node.this, exp.Column):
            is_number = self._table.columns[cell.name] in NUMERIC and node.to.is_type("double")
            return shared(self._table.number(cell.name)) if is_number else node
        return node

    def _named(self, node: Expr) -> Expr:
        if not node.meta.get(SHARED) or node.find(exp.Window):
            return node
        if isinstance(value := node.this.copy(), exp.Var):
            return value
        name = self._names.setdefault(value, f"dq_v{len(self._names)}")
        self._layers[name] = max((self._layers[n] + 1 for n in self._used_by(value)), default=0)
        return exp.var(name)

    def _used_by(self, value: Expr) -> list[str]:
        return [node.name for node in value.find_all(exp.Var) if node.name in self._layers]


def _unordered(node: Expr) -> Expr:
    """Which of two equal rows is the repeat does not change how many repeats there are."""
    if isinstance(node, exp.Window) and isinstance(node.this, exp.RowNumber):
        keys = [key for key in node.args["partition_by"] if key != raggedness()]
        node.set("partition_by", keys)
        if (order := node.args["order"].expressions[0]).this == row_position():
            order.set("this", keys[0].copy())
    return node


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
        if rule.parent is None or isinstance(name := rule.parent.source, Source):
            raise self._table.translator.cannot("its foreign key refers to a file")
        theirs = Rows(table := self._table.other(name) if name else self._table)
        known = theirs.bind(all_of([rule.parent.key(table.header)]))
        parents = _select([exp.alias_(known, "dq_known")], theirs.source(known)).distinct()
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
