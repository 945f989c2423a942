"""What is measured in each period: users' SQL aggregates, and the ready-made profiles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import sqlglot
from dqmill.core import DqError, choose_from
from dqmill.history.measurable import Measurable
from dqmill.rules import Expr, Header, as_moment, column, shared, sql
from sqlglot import exp

MAX_METRIC_LENGTH = 10_000
ROW_COUNT = "count(*)"
# Engines have no common way to these: `query` gives each its own.
UNIQUE, TOP, TOP_COUNT = "DQ_UNIQUE", "DQ_TOP", "DQ_TOP_COUNT"
_PERCENT_NULL = "100 * CAST(COUNT(*) - COUNT(:x) AS DOUBLE) / COUNT(*)"
FILLED = {"num_records": "COUNT(:x)", "percent_null": _PERCENT_NULL}
NUMERIC = FILLED | {
    "mean": "AVG(:n)",
    "std_dev": "STDDEV_SAMP(:n)",
    "num_zero": "COUNT(CASE WHEN :n = 0 THEN 1 END)",
    "min": "MIN(:n)",
    "median": "MEDIAN(:n)",
    "max": "MAX(:n)",
}
CATEGORICAL = FILLED | {
    "num_unique": f"{UNIQUE}(:t)",
    "top": f"{TOP}(:t)",
    "top_freq": f"{TOP_COUNT}(:t)",
    "avg_str_len": "AVG(LENGTH(:t))",
}
# Dates move on from one period to the next, so they are only counted.
PROFILES = {"number": NUMERIC, "time": FILLED}
_PASSES_ON = (
    *(exp.Paren, exp.Distinct, exp.Coalesce, exp.Nullif, exp.Case, exp.If),
    *(exp.Ordered, exp.Order, exp.Trim),
)
_TAKES_NUMBERS = (
    *(exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Median, exp.Quantile, exp.ApproxQuantile),
    *(exp.PercentileCont, exp.PercentileDisc, exp.WithinGroup, exp.Corr, exp.CovarPop),
    *(exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop, exp.CovarSamp),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Pow, exp.Neg, exp.SafeDivide),
    *(exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Ln, exp.Log, exp.Sqrt, exp.Sign),
    *(exp.Greatest, exp.Least),
)
_COUNTS = ("num_unique", "top_freq")
_KINDS = {"integer": "number", "date": "time", "timestamp": "time"}
_ORDERED = "number or time"
_ORDERS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    column: str | None
    value: Expr
    threshold: float | None = None
    # The columns that it casts, each with `number` or `time`.
    casts: frozenset[tuple[str, str]] = frozenset()

    @cached_property
    def is_count(self) -> bool:
        return isinstance(self.value, exp.Count | exp.CountIf) or self.name in _COUNTS


class Columns:
    """A table's columns as SQL."""

    def __init__(self, table: Measurable) -> None:
        self.table = table
        self.kinds = {name: _KINDS.get(kind, kind) for name, kind in table.columns.items()}
        self._header = Header(tuple(self.kinds))

    def find(self, name: str) -> str:
        if found := self._header.resembling(name):
            return found
        advice = choose_from(name, self.kinds)
        raise DqError(f'There is no column "{name}".', file=self.table.name, advice=advice)

    def as_it_is(self, name: str) -> Expr:
        return self.as_text(name) if self.kinds[name] == "text" else column(name)

    def cast(self, name: str, kind: str) -> Expr:
        return self.as_number(name) if kind == "number" else self.as_time(name)

    def as_number(self, name: str) -> Expr:
        return shared(self.table.number(name))

    def as_text(self, name: str) -> Expr:
        return shared(self.table.text(name))

    def as_time(self, name: str) -> Expr:
        return shared(self.table.moment(name))


def profile(name: str, kind: str, threshold: float | None) -> list[Metric]:
    """Each holds only the form of its SQL, which `profile_values` writes out for a column."""
    casts = frozenset([(name, "number")] if kind == "number" else [])
    return [
        Metric(metric, name, _form(template), threshold, casts)
        for metric, template in PROFILES.get(kind, CATEGORICAL).items()
    ]


def profile_values(columns: Columns, name: str, kind: str) -> list[Expr]:
    parts = {"n": columns.as_number(name)} if kind == "number" else {"t": columns.as_text(name)}
    templates = PROFILES.get(kind, CATEGORICAL).values()
    return [sql(template, x=columns.as_it_is(name), **parts) for template in templates]


@cache
def _form(template: str) -> Expr:
    return sqlglot.parse_one(template)


def from_sql(
    text: str, threshold: float | None, columns: Columns, is_time: Callable[[str], bool]
) -> Metric:
    """A user's aggregate. A text column is cast wherever it is used as a number or a date."""
    tree, casts = exp.Paren(this=_parsed(text, columns.table.dialect)), set()
    uses = [
        (node, *_path_of(node, columns), _wanted_as(node)) for node in tree.find_all(exp.Column)
    ]
    for node, name, fields, wanted in uses:
        if fields:
            node.replace(exp.Dot.build([column(name), *fields]))
            continue
        if columns.kinds[name] != "text" or wanted is None:
            node.replace(_uncast(node, name, columns))
            continue
        if wanted == _ORDERED:
            wanted = "time" if is_time(name) else "number"
        casts.add((name, wanted))
        node.replace(columns.cast(name, wanted))
    return Metric(text, None, tree.this, threshold, frozenset(casts))


def _path_of(node: exp.Column, columns: Columns) -> tuple[str, list[Expr]]:
    """The column that a name means, and for `rec.amount` the fields within it."""
    parts: list[Expr] = [part.copy() for part in node.parts]
    holders = {name.lower(): name for name, kind in columns.kinds.items() if kind == "other"}
    if len(parts) > 1 and parts[0].name.lower() not in holders:
        parts = parts[1:] if parts[0].name == columns.table.node.name else parts
    if len(parts) > 1 and (holder := holders.get(parts[0].name.lower())):
        return holder, parts[1:]
    return columns.find(".".join(part.name for part in parts)), []


def _uncast(node: exp.Column, name: str, columns: Columns) -> Expr:
    """In a warehouse, a column means what it does to the engine. A file's blank cell equals ''."""
    if columns.table.dialect != "duckdb":
        return column(name)
    value, test = columns.as_it_is(name), node.find_ancestor(exp.EQ, exp.NEQ, exp.In, exp.AggFunc)
    others = test.iter_expressions() if isinstance(test, exp.Predicate) else ()
    if columns.kinds[name] == "text" and any(o.is_string and not o.name for o in others):
        return sql("COALESCE(:x, '')", x=value)
    return value


def _parsed(text: str, dialect: str) -> Expr:
    advice = "A metric is one SQL aggregate, such as count(*) or avg(fare)."
    if len(text) > MAX_METRIC_LENGTH:
        raise DqError(f"A metric may have {MAX_METRIC_LENGTH:,} characters.", advice=advice)
    try:
        tree = sqlglot.parse_one(text, dialect="bigquery" if "`" in text else dialect)
        is_plain = isinstance(tree, exp.Condition | exp.Filter | exp.WithinGroup)
        reaches_out = tree.find(exp.Query, exp.Table, exp.Window, exp.Placeholder)
        if is_plain and not reaches_out and tree.find(exp.AggFunc, exp.Anonymous):
            return tree
    except (sqlglot.errors.SqlglotError, RecursionError):
        raise DqError(f'The metric "{text:.200}" is not valid SQL.', advice=advice) from None
    raise DqError(f'The metric "{text:.200}" is not an aggregate of the table.', advice=advice)


def _wanted_as(node: Expr) -> str | None:
    while isinstance(parent := node.parent, _PASSES_ON):
        if isinstance(parent, exp.Case) and node.arg_key == "this":
            return "number" if parent.args["ifs"][0].this.is_number else None
        if isinstance(parent, exp.If) and node.arg_key == "this":
            return None
        if any(other.is_number for other in parent.iter_expressions()):
            return "number"
        node = parent
    if isinstance(parent, exp.Cast):
        if parent.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            return "time"
        return "number" if parent.to.is_type(*exp.DataType.NUMERIC_TYPES) else None
    if isinstance(parent, exp.Predicate) and not isinstance(parent, exp.Is):
        others = [other for other in parent.iter_expressions() if other is not node]
        if any(other.is_number for other in others):
            return "number"
        if any(map(_is_date, others)):
            return "time"
        # As text, 9 would be more than 10.
        is_order = isinstance(parent, _ORDERS) and not any(other.is_string for other in others)
        return _ORDERED if is_order else None
    return "number" if isinstance(parent, _TAKES_NUMBERS) else None


def _is_date(node: Expr) -> bool:
    if isinstance(node, exp.Cast):
        return node.to.is_type(*exp.DataType.TEMPORAL_TYPES)
    return node.is_string and isinstance(node.parent, _ORDERS) and bool(as_moment(node.name))
