"""Choosing a table's metrics, and measuring them in every period by the fewest scans."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa
from dqmill.core import DqError
from dqmill.history.measurable import Files, Measurable
from dqmill.history.metrics import (
    NUMERIC,
    ROW_COUNT,
    Columns,
    Metric,
    from_sql,
    profile,
    profile_values,
)
from dqmill.history.options import Options
from dqmill.history.points import Point, Uncast
from dqmill.history.queries import PERIOD, WHOLE_TABLE, Stack, grouped
from dqmill.history.spellings import SHARE_OF_KIND, iso_times, plain_numbers
from dqmill.rules import Expr, regex_like, sql
from dqmill.values import is_code_column

# PostgreSQL takes 1,664 outputs, and DuckDB's planning grows with the square of their number.
METRICS_A_SCAN = 320
# An exact median holds its cells in memory.
CELLS_A_SCAN = 10_000_000
# DuckDB holds 2,048 rows of every stacked column at once.
MOST_STACKED = 1000
# What `values.column_kind` goes by, for cells that stay in their engine.
_KIND_COUNTS = (
    "COUNT(:x)",
    "COUNT(:number)",
    "COUNT(:time)",
    "COUNT(CASE WHEN :x LIKE '0_%' AND NOT :x LIKE '%.%' THEN :number END)",
    "COUNT(CASE WHEN :x LIKE '%.%' THEN :number END)",
)


class Measurer:
    def __init__(self, table: Measurable, options: Options) -> None:
        self.table, self.columns, self.options = table, Columns(table), options
        self.date_column = options.date_column and self.columns.find(options.date_column)
        self.metrics: list[Metric] = []
        self._profiled: dict[str, str] = {}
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
            metrics += profile(name, kind, options.threshold)
        self._profiled = profiled
        return metrics

    def _casts(self, metrics: Sequence[Metric]) -> dict[str, str]:
        """The columns whose cells may fail to cast, and to what."""
        casts = [pair for metric in metrics for pair in sorted(metric.casts)]
        casts += [(self.date_column, "time")] if self.date_column else []
        return {name: kind for name, kind in casts if self.columns.kinds[name] != kind}

    def _scanned(self, period: Expr, where: Expr | None) -> dict[Any, Point]:
        """The first scan counts the rows, which says how many columns the others can take."""
        points: dict[Any, Point] = {}
        of_column = defaultdict(list)
        for metric in self.metrics:
            of_column[metric.column].append(metric)
        written, names = of_column[None], list(self._profiled)
        while written or (names and points):
            metrics, written = written[:METRICS_A_SCAN], written[METRICS_A_SCAN:]
            rows = sum(point.rows for point in points.values())
            stacks = self._stacks(names, 0 if metrics else CELLS_A_SCAN // rows)
            names = names[sum(map(len, stacks)) :]
            casts = self._casts(metrics) if metrics else {}
            values = [sql("COUNT(*)"), *(metric.value for metric in metrics)]
            values += [value for pair in casts.items() for value in self._uncast(*pair)]
            for key, name, found in self._scan(period, where, values, stacks, self._profile):
                if name is None:
                    point = points.setdefault(key, Point("", int(found[0])))
                    _record(point, metrics, casts, found[1:])
                else:
                    _record(points[key], of_column[name], self._profile_casts(name), found)
        keys, cast = [(m.name, m.column) for m in self.metrics], self._casts(self.metrics)
        for point in points.values():
            point.values = {key: point.values[key] for key in keys if key in point.values}
            point.uncast = {name: point.uncast[name] for name in cast if name in point.uncast}
        return points

    def _stacks(self, names: Sequence[str], room: int) -> list[Stack]:
        """The next columns to measure: side by side, or stacked if there is `room` for more."""
        abreast = max(METRICS_A_SCAN // len(NUMERIC), 1)
        if not isinstance(self.table, Files) or min(room, len(names)) <= abreast:
            return [[name] for name in names[:abreast]]
        alike = defaultdict(list)
        for name in names[: min(room, MOST_STACKED)]:
            alike[self.table.type_of(name), self._profiled.get(name)].append(name)
        return list(alike.values())

    def _scan(
        self,
        period: Expr,
        where: Expr | None,
        of_table: list[Expr],
        stacks: Sequence[Stack],
        of_column: Callable[[str], list[Expr]],
    ) -> Iterator[tuple[Any, str | None, list[Any]]]:
        """Each period, with no name and the table's values, then with each column and its own."""
        each = [of_column(stack[0]) for stack in stacks]
        values = [*of_table, *(value for own in each for value in own)]
        is_long = any(len(stack) > 1 for stack in stacks)
        query = grouped(period, values, where, self.table, stacks=stacks if is_long else ())
        for key, *found in self.table.run(query):
            place, start = found.pop(0) if is_long else 0, len(of_table)
            if not place:
                yield key, None, found[:start]
            for stack, own in zip(stacks, each, strict=True):
                if place < len(stack):
                    yield key, stack[place], found[start : start + len(own)]
                start += len(own)

    def _profile(self, name: str) -> list[Expr]:
        values = profile_values(self.columns, name, self._profiled[name])
        return values + [
            v for cast in self._profile_casts(name).items() for v in self._uncast(*cast)
        ]

    def _profile_casts(self, name: str) -> dict[str, str]:
        is_cast = self._profiled[name] == "number" != self.columns.kinds[name]
        return {name: "number"} if is_cast else {}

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

        def counts(name: str) -> list[Expr]:
            casts = {"number": columns.as_number(name), "time": columns.as_time(name)}
            return [sql(template, x=columns.as_text(name), **casts) for template in _KIND_COUNTS]

        while stacks := self._stacks(texts, len(texts)):
            texts = texts[sum(map(len, stacks)) :]
            for _, name, found in self._scan(WHOLE_TABLE, where, [], stacks, counts):
                if name is None:
                    continue
                filled, numbers, times, codes, fractions = found
                if times > SHARE_OF_KIND * filled:
                    yield name, "time"
                elif numbers > SHARE_OF_KIND * filled and codes <= fractions:
                    yield name, "number"


def _record(
    point: Point, metrics: Sequence[Metric], casts: dict[str, str], found: Sequence[Any]
) -> None:
    """`found` holds the metrics, and then a count and an example for each cast."""
    for metric, value in zip(metrics, found, strict=False):
        point.values[metric.name, metric.column] = _plain(value)
    counts, examples = found[len(metrics) :: 2], found[len(metrics) + 1 :: 2]
    for (name, kind), count, example in zip(casts.items(), counts, examples, strict=True):
        if count:
            point.uncast.setdefault(name, Uncast(kind, int(count), example[1:]))


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bool):
        return int(value)
    return value if value is None or isinstance(value, int | str) else str(value)
