"""Choosing a table's metrics, and measuring them together."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa
from dqmill.core import DqError
from dqmill.history.measurable import Files, Measurable
from dqmill.history.metrics import ROW_COUNT, Columns, Metric, from_sql, profile
from dqmill.history.options import Options
from dqmill.history.query import PERIOD, grouped
from dqmill.history.spellings import SHARE_OF_KIND, iso_times, plain_numbers
from dqmill.history.verdicts import Point, Uncast
from dqmill.rules import Expr, regex_like, sql
from sqlglot import exp

WHOLE_TABLE = exp.cast(exp.convert(0), "int")
# PostgreSQL takes 1,664 outputs, and DuckDB's planning grows with the square of their number.
METRICS_A_SCAN = 320


class Measurer:
    def __init__(self, table: Measurable, options: Options) -> None:
        self.table, self.columns, self._options = table, Columns(table), options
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
        if self._options.decimal == ",":
            # 1.234 would cast, and to the wrong number.
            unread = self._casts(self.metrics)
        else:
            points = self._scanned(period, where)
            found = (pair for point in points.values() for pair in point.uncast.items())
            unread = {name: one.kind for name, one in found if any(map(str.isdigit, one.example))}
            if not unread:
                return points
        readers = {name: partial(self._respelt, name, kind) for name, kind in unread.items()}
        if (readers and self.table.respell(readers)) or self._options.decimal == ",":
            return self._scanned(period, where)
        return points

    def _chosen(self, where: Expr | None) -> list[Metric]:
        options, columns, profiled = self._options, self.columns, {}
        if options.profiles_all:
            held = self._kinds_held(where).items()
            profiled = {name: kind for name, kind in held if name != self.date_column}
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
        options = self._options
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
            self._held = sampled or self.columns.kinds | dict(self._counted_kinds(where))
        return self._held

    def _counted_kinds(self, where: Expr | None) -> Iterator[tuple[str, str]]:
        """Within the history only: a warehouse bills what it reads, and may demand a filter."""
        columns = self.columns
        texts = [name for name, kind in columns.kinds.items() if kind == "text"]
        for names in _in_scans(texts, METRICS_A_SCAN // 3):
            counts = [
                sql("COUNT(:x)", x=value)
                for name in names
                for value in (columns.as_text(name), columns.as_number(name), columns.as_time(name))
            ]
            for _, *found in self.table.run(grouped(WHOLE_TABLE, counts, where, self.table)):
                for position, name in enumerate(names):
                    filled, *cast = found[3 * position : 3 * position + 3]
                    for kind, count in zip(("number", "time"), cast, strict=True):
                        if count > SHARE_OF_KIND * filled:
                            yield name, kind


def _in_scans(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bool):
        return int(value)
    return value if value is None or isinstance(value, int | str) else str(value)
