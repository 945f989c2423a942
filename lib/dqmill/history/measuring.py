"""Choosing a table's metrics, and the one query that measures them all in every period."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa
from dqmill.core import DqError
from dqmill.history.measurable import Files, Measurable
from dqmill.history.metrics import (
    ROW_COUNT,
    TOP,
    TOP_COUNT,
    UNIQUE,
    Columns,
    Metric,
    from_sql,
    profile,
)
from dqmill.history.options import Options
from dqmill.history.points import Point, Uncast
from dqmill.history.spellings import SHARE_OF_KIND, iso_times, plain_numbers
from dqmill.rules import SHARED, Expr, any_of, regex_like, sql
from dqmill.values import is_code_column
from sqlglot import exp

WHOLE_TABLE = exp.cast(exp.convert(0), "int")
# PostgreSQL takes 1,664 outputs, and DuckDB's planning grows with the square of their number.
METRICS_A_SCAN = 320
# What `values.column_kind` goes by, for cells that stay in their engine.
_KIND_COUNTS = (
    "COUNT(:x)",
    "COUNT(:number)",
    "COUNT(:time)",
    "COUNT(CASE WHEN :x LIKE '0_%' AND NOT :x LIKE '%.%' THEN :number END)",
    "COUNT(CASE WHEN :x LIKE '%.%' THEN :number END)",
)
PERIOD = exp.var("dq_period")
Span = tuple[datetime, datetime]


class Measurer:
    def __init__(self, table: Measurable, options: Options) -> None:
        self.table, self.columns, self.options = table, Columns(table), options
        self.date_column = options.date_column and self.columns.find(options.date_column)
        self.metrics: list[Metric] = []
        self._held: dict[str, str] | None = None

    def measure(self, period: Expr, where: Expr | None = None) -> dict[Any, Point]:
        """A point for each value of `period`, not yet labelled."""
        self.metrics = self._chosen(where)
        if not isinstance(self.table, Files):
            return self._scanned(period, where)
        self.table.required = self.date_column
        unread = {}
        if self.options.decimal == ",":
            # 1.234 would cast, and to the wrong number.
            unread = self._casts(self.metrics)
        else:
            points = self._scanned(period, where)
            found = (pair for point in points.values() for pair in point.uncast.items())
            unread = {name: one.kind for name, one in found if any(map(str.isdigit, one.example))}
            if not unread:
                return points
        readers = {name: partial(self._respelt, name, kind) for name, kind in unread.items()}
        if (readers and self.table.respell(readers)) or self.options.decimal == ",":
            return self._scanned(period, where)
        return points

    def _chosen(self, where: Expr | None) -> list[Metric]:
        options, columns, profiled = self.options, self.columns, {}
        if options.profiles_all:
            held = self._kinds_held(where).items()
            left_out = {self.date_column, *map(columns.find, options.ignore)}
            profiled = {name: kind for name, kind in held if name not in left_out}
        for names, kind in ((options.numeric, "number"), (options.categorical, "text")):
            profiled |= {columns.find(name): kind for name in names}
        written = [*[ROW_COUNT] * bool(profiled or options.profiles_all), *options.metrics]
        limits = {**dict.fromkeys(written, options.threshold), **options.thresholds}

        def is_time(name: str) -> bool:
            return name == self.date_column or self._kinds_held(where)[name] == "time"

        metrics = [from_sql(text, limit, columns, is_time) for text, limit in limits.items()]
        for name, kind in profiled.items():
            metrics += profile(columns, name, kind, options.threshold)
        return metrics

    def _casts(self, metrics: Sequence[Metric]) -> dict[str, str]:
        """The columns whose cells may fail to cast, and to what."""
        casts = [pair for metric in metrics for pair in sorted(metric.casts)]
        casts += [(self.date_column, "time")] if self.date_column else []
        return {name: kind for name, kind in casts if self.columns.kinds[name] != kind}

    def _scanned(self, period: Expr, where: Expr | None) -> dict[Any, Point]:
        points: dict[Any, Point] = {}
        for metrics in _in_scans(self.metrics, METRICS_A_SCAN):
            casts = self._casts(metrics)
            values = [sql("COUNT(*)"), *(metric.value for metric in metrics)]
            values += [value for pair in casts.items() for value in self._uncast(*pair)]
            keys = [(metric.name, metric.column) for metric in metrics]
            for key, rows, *found in self.table.run(grouped(period, values, where, self.table)):
                point = points.setdefault(key, Point("", int(rows)))
                point.values |= zip(keys, map(_plain, found), strict=False)
                counts, examples = found[len(keys) :: 2], found[len(keys) + 1 :: 2]
                for (name, kind), count, example in zip(
                    casts.items(), counts, examples, strict=True
                ):
                    if count:
                        point.uncast[name] = Uncast(kind, int(count), example[1:])
        return points

    def _uncast(self, name: str, kind: str) -> list[Expr]:
        """How many cells will not cast, and one of them: if it can be, one that has a digit."""
        text = self.columns.as_text(name)
        is_period = (name, kind) == (self.date_column, "time")
        parts = {"x": text, "cast": PERIOD if is_period else self.columns.cast(name, kind)}
        ranked = "CASE WHEN :digit THEN '0' ELSE '1' END || :x"
        example = f"MIN(CASE WHEN :cast IS NULL THEN {ranked} END)"
        return [
            sql("COUNT(:x) - COUNT(:cast)", **parts),
            sql(example, digit=regex_like(text, "[0-9]"), **parts),
        ]

    def _respelt(self, name: str, kind: str, cells: pa.Array) -> pa.Array:
        options = self.options
        try:
            if kind == "number":
                return plain_numbers(cells, options.decimal)
            return iso_times(cells, options.date_order, options.period)
        except DqError as error:
            if kind == "number":
                # Its odd cells are reported, with the option that settles them.
                return cells
            advice = "Give the order of day and month: --date-order DMY, MDY or YMD."
            raise DqError(error.problem, file=self.table.name, column=name, advice=advice) from None

    def _kinds_held(self, where: Expr | None) -> dict[str, str]:
        """Each column's kind. That of text is `number` or `time` where nearly all its cells are."""
        if self._held is None:
            sampled = self.table.sampled_kinds() if isinstance(self.table, Files) else None
            held = sampled or self.columns.kinds | dict(self._counted_kinds(where))
            # The sum or the mean of ids says nothing.
            codes = (name for name in held if held[name] == "number" and is_code_column(name))
            self._held = held | dict.fromkeys(codes, "text")
        return self._held

    def _counted_kinds(self, where: Expr | None) -> Iterator[tuple[str, str]]:
        """Within the history only: a warehouse bills what it reads, and may demand a filter."""
        columns = self.columns
        texts = [name for name, kind in columns.kinds.items() if kind == "text"]
        for names in _in_scans(texts, METRICS_A_SCAN // len(_KIND_COUNTS)):
            counts = [
                sql(
                    template,
                    x=columns.as_text(name),
                    number=columns.as_number(name),
                    time=columns.as_time(name),
                )
                for name in names
                for template in _KIND_COUNTS
            ]
            for _, *found in self.table.run(grouped(WHOLE_TABLE, counts, where, self.table)):
                each = _in_scans(found, len(_KIND_COUNTS))
                for name, (filled, numbers, times, codes, fractions) in zip(
                    names, each, strict=True
                ):
                    if times > SHARE_OF_KIND * filled:
                        yield name, "time"
                    elif numbers > SHARE_OF_KIND * filled and codes <= fractions:
                        yield name, "number"


def _in_scans(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bool):
        return int(value)
    return value if value is None or isinstance(value, int | str) else str(value)


class _Layer:
    """A subquery that gives each distinct value a name, so that it is computed once."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.named: dict[Expr, str] = {}

    def name(self, value: Expr) -> Expr:
        if value not in self.named:
            self.named[value.copy()] = f"{self._prefix}{len(self.named)}"
        return exp.var(self.named[value])

    def outputs(self) -> list[Expr]:
        return [exp.alias_(value, name, copy=False) for value, name in self.named.items()]


def grouped(
    period: Expr,
    values: Sequence[Expr],
    where: Expr | None,
    table: Measurable,
    by: Sequence[Expr] = (),
) -> exp.Select:
    """A row for each period and value of `by`: the period, those values, then the `values`."""
    cells, counts, tops = _Layer("dq_"), _Layer("dq_count_"), _Layer("dq_top_")

    def lifted(node: Expr) -> Expr:
        return cells.name(node) if isinstance(node, exp.Column) or node.meta.get(SHARED) else node

    spelled = _in_duckdb if table.dialect == "duckdb" else _by_windows(counts, tops)
    outputs = [value.transform(lifted).transform(spelled, copy=False) for value in values]
    keys = [PERIOD, *map(cells.name, by)]
    rows = exp.select(exp.alias_(period, PERIOD.name), *cells.outputs())
    rows = rows.from_(table.node.copy(), copy=False)
    if where is not None:
        rows = rows.where(where.copy(), copy=False)
    for number, layer in enumerate((counts, tops)):
        if layer.named:
            inner = rows.subquery(f"dq_layer_{number}", copy=False)
            rows = exp.select("*", *layer.outputs()).from_(inner, copy=False)
    named = [exp.alias_(output, f"dq_metric_{i}", copy=False) for i, output in enumerate(outputs)]
    inner = rows.subquery("dq_rows", copy=False)
    query = exp.select(*(key.copy() for key in keys), *named).from_(inner, copy=False)
    return query.group_by(*(key.copy() for key in keys), copy=False)


def period_of(columns: Columns, name: str, unit: str) -> Expr:
    return exp.TimestampTrunc(this=columns.as_time(name), unit=exp.var(unit.upper()))


def within(columns: Columns, name: str, judged: Span, baseline: Span) -> Expr:
    spans = sorted([judged, baseline])
    (start, end), (later_start, later_end) = spans
    if later_start <= end:
        spans = [(start, max(end, later_end))]
    inside = any_of(columns.table.within(name, *span) for span in spans)
    if columns.kinds[name] == "time":
        return inside
    # Text that is no date may belong to any period, so it is counted and reported.
    return sql("COALESCE(:inside, TRUE)", inside=inside)


def at_any_time(columns: Columns, name: str) -> Expr:
    """All rows but those of placeholders such as infinity, which no date of Python's can hold."""
    inside = columns.table.within(name, datetime(1, 1, 8), datetime(9999, 12, 30))
    return sql("COALESCE(:inside, TRUE)", inside=inside)


def _in_duckdb(node: Expr) -> Expr:
    """One histogram of a column serves three metrics."""
    if not isinstance(node, exp.Anonymous) or node.name not in (UNIQUE, TOP, TOP_COUNT):
        return node
    tally = exp.Anonymous(this="HISTOGRAM", expressions=node.expressions)
    if node.name == UNIQUE:
        return exp.Anonymous(this="CARDINALITY", expressions=[tally])
    counts = exp.Anonymous(this="MAP_VALUES", expressions=[tally.copy()])
    most = exp.Anonymous(this="LIST_MAX", expressions=[counts.copy()])
    if node.name == TOP_COUNT:
        return most
    # A histogram is sorted, so of two equally common values this takes the lesser. MODE may not.
    place = exp.Anonymous(this="LIST_POSITION", expressions=[counts, most])
    keys = exp.Anonymous(this="MAP_KEYS", expressions=[tally])
    return exp.Anonymous(this="LIST_EXTRACT", expressions=[keys, place])


def _by_windows(counts: _Layer, tops: _Layer) -> Callable[[Expr], Expr]:
    """The commonest value in SQL that every engine runs exactly, and with the same ties."""

    def over(layer: _Layer, function: str, **parts: Expr) -> Expr:
        return layer.name(sql(function, p=PERIOD, **parts))

    def spelled(node: Expr) -> Expr:
        if not isinstance(node, exp.Anonymous) or node.name not in (UNIQUE, TOP, TOP_COUNT):
            return node
        x = node.expressions[0]
        if node.name == UNIQUE:
            return sql("COUNT(DISTINCT :x)", x=x)
        count = over(counts, "COUNT(:x) OVER (PARTITION BY :p, :x)", x=x)
        if node.name == TOP_COUNT:
            return sql("MAX(:count)", count=count)
        most = over(tops, "MAX(:count) OVER (PARTITION BY :p)", count=count)
        return sql("MIN(CASE WHEN :count = :most THEN :x END)", count=count, most=most, x=x)

    return spelled
