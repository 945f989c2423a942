"""The one query that measures every metric in every period."""

from collections.abc import Callable, Sequence
from datetime import datetime

from dqmill.check.expressions import SHARED, Expr, all_of, any_of, column, missing, sql
from dqmill.check.history.metrics import TOP, TOP_COUNT, Columns
from sqlglot import exp

TABLE = "cells"
_PERIOD = exp.var("dq_period")
_MEDIAN = "AVG(CASE WHEN 2 * :rank BETWEEN :count AND :count + 2 THEN :x END)"
Span = tuple[datetime, datetime]


class _Layer:
    """A subquery that gives each distinct value a name, so that it is computed once."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.named: dict[Expr, str] = {}

    def name(self, value: Expr) -> Expr:
        return exp.var(self.named.setdefault(value.copy(), f"{self._prefix}{len(self.named)}"))

    def outputs(self) -> list[Expr]:
        return [exp.alias_(value, name) for value, name in self.named.items()]


def grouped(period: Expr, values: Sequence[Expr], where: Expr | None, dialect: str) -> exp.Select:
    """A row for each period: the period, then the values."""
    cells, counts, tops = _Layer("dq_"), _Layer("dq_count_"), _Layer("dq_top_")

    def lifted(node: Expr) -> Expr:
        return cells.name(node) if isinstance(node, exp.Column) or node.meta.get(SHARED) else node

    spelled = _in_duckdb if dialect == "duckdb" else _by_windows(counts, tops)
    outputs = [value.transform(lifted).transform(spelled) for value in values]
    rows = exp.select(exp.alias_(period, _PERIOD.name), *cells.outputs()).from_(TABLE)
    if where is not None:
        rows = rows.where(where, copy=False)
    for number, layer in enumerate((counts, tops)):
        if layer.named:
            inner = rows.subquery(f"dq_layer_{number}", copy=False)
            rows = exp.select("*", *layer.outputs()).from_(inner, copy=False)
    named = [exp.alias_(output, f"dq_metric_{i}", copy=False) for i, output in enumerate(outputs)]
    query = exp.select(_PERIOD.copy(), *named).from_(rows.subquery("dq_rows"), copy=False)
    return query.group_by(_PERIOD.copy(), copy=False)


def period_of(columns: Columns, name: str, unit: str) -> Expr:
    return exp.TimestampTrunc(this=columns.as_time(name), unit=exp.var(unit.upper()))


def within(columns: Columns, name: str, spans: Sequence[Span]) -> Expr:
    """Rows of these times. A date column stands bare, so that a warehouse can skip partitions."""
    is_typed = columns.kinds[name] == "time"
    moment = column(name) if is_typed else columns.as_time(name)
    tests = []
    for first, beyond in spans:
        # Whole days, since an hour is no literal of a DATE column.
        days = first.toordinal(), beyond.toordinal() + (beyond.hour > 0)
        low, high = map(datetime.fromordinal, days)
        bounds = (str(low.date()), str(high.date())) if is_typed else (low, high)
        tests.append(
            all_of([sql(":x >= :b", x=moment, b=bounds[0]), sql(":x < :b", x=moment, b=bounds[1])])
        )
    # Text that is no date may belong to any period, so it is counted and reported.
    return any_of(tests if is_typed else [*tests, missing(moment)])


def _in_duckdb(node: Expr) -> Expr:
    if not isinstance(node, exp.Anonymous) or node.name not in (TOP, TOP_COUNT):
        return node
    tally = exp.Anonymous(this="HISTOGRAM", expressions=node.expressions)
    counts = exp.Anonymous(this="MAP_VALUES", expressions=[tally.copy()])
    most = exp.Anonymous(this="LIST_MAX", expressions=[counts.copy()])
    if node.name == TOP_COUNT:
        return most
    # A histogram is sorted, so of two equally common values this takes the lesser. MODE may not.
    place = exp.Anonymous(this="LIST_POSITION", expressions=[counts, most])
    keys = exp.Anonymous(this="MAP_KEYS", expressions=[tally])
    return exp.Anonymous(this="LIST_EXTRACT", expressions=[keys, place])


def _by_windows(counts: _Layer, tops: _Layer) -> Callable[[Expr], Expr]:
    """Median and commonest value in SQL that every engine runs, and runs exactly."""

    def over(layer: _Layer, function: str, **parts: Expr) -> Expr:
        return layer.name(sql(function, p=_PERIOD, **parts))

    def spelled(node: Expr) -> Expr:
        if isinstance(node, exp.Median):
            x = node.this
            order = "ORDER BY CASE WHEN :x IS NULL THEN 1 ELSE 0 END, :x"
            rank = over(counts, f"ROW_NUMBER() OVER (PARTITION BY :p {order})", x=x)
            count = over(counts, "COUNT(:x) OVER (PARTITION BY :p)", x=x)
            return sql(_MEDIAN, rank=rank, count=count, x=x)
        if not isinstance(node, exp.Anonymous) or node.name not in (TOP, TOP_COUNT):
            return node
        x = node.expressions[0]
        count = over(counts, "COUNT(:x) OVER (PARTITION BY :p, :x)", x=x)
        if node.name == TOP_COUNT:
            return sql("MAX(:count)", count=count)
        most = over(tops, "MAX(:count) OVER (PARTITION BY :p)", count=count)
        return sql("MIN(CASE WHEN :count = :most THEN :x END)", count=count, most=most, x=x)

    return spelled
