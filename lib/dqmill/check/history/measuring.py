"""Choosing a table's metrics, and measuring them all in one scan."""

import math
from decimal import Decimal
from typing import Any

from dqmill.check.expressions import Expr, sql
from dqmill.check.history.measurable import Files, Measurable
from dqmill.check.history.metrics import ROW_COUNT, Columns, Metric, from_sql, profile
from dqmill.check.history.options import Options
from dqmill.check.history.query import PERIOD, grouped
from dqmill.check.history.verdicts import Point
from sqlglot import exp

# A column of numbers stays one though a few of its cells are broken.
_NUMERIC_SHARE = 0.9
WHOLE_TABLE = exp.cast(exp.convert(0), "int")


class Measurer:
    def __init__(self, table: Measurable, options: Options) -> None:
        self.table, self.columns = table, Columns(table)
        self.date_column = options.date_column and self.columns.find(options.date_column)
        profiled = self._guess_profiles() if options.profiles_all else {}
        for names, numeric in ((options.numeric, True), (options.categorical, False)):
            profiled |= {self.columns.find(name): numeric for name in names}
        written = dict.fromkeys(
            [*[ROW_COUNT] * bool(profiled), *options.metrics], options.threshold
        )
        self.metrics: list[Metric] = [
            from_sql(text, limit, self.columns, table.dialect)
            for text, limit in {**written, **options.thresholds}.items()
        ]
        for name, numeric in profiled.items():
            self.metrics += profile(self.columns, name, numeric, options.threshold)

    def measure(self, period: Expr, where: Expr | None = None) -> dict[Any, Point]:
        """A point for each value of `period`, not yet labelled."""
        watched = {name: self.columns.as_number(name) for name in [*self.columns.cast_to_number]}
        if self.date_column and self.columns.kinds[self.date_column] != "time":
            watched[self.date_column] = PERIOD
        values = [sql("COUNT(*)"), *(metric.value for metric in self.metrics)]
        for name, cast in watched.items():
            parts = {"x": self.columns.as_text(name), "cast": cast}
            values.append(sql("COUNT(:x) - COUNT(:cast)", **parts))
            values.append(sql("MIN(CASE WHEN :cast IS NULL THEN :x END)", **parts))
        keys, points = [(metric.name, metric.column) for metric in self.metrics], {}
        for key, rows, *found in self.table.run(grouped(period, values, where, self.table)):
            faults = zip(watched, found[len(keys) :: 2], found[len(keys) + 1 :: 2], strict=True)
            uncast = {name: (int(count), example) for name, count, example in faults if count}
            measured = dict(zip(keys, map(_plain, found), strict=False))
            points[key] = Point("", int(rows), measured, uncast=uncast)
        return points

    def _guess_profiles(self) -> dict[str, bool]:
        """For each column but those of dates, whether it holds numbers."""
        kinds = {name: k for name, k in self.columns.kinds.items() if name != self.date_column}
        guessed = {name: kind == "number" for name, kind in kinds.items() if kind != "time"}
        if not (texts := [name for name, kind in kinds.items() if kind == "text"]):
            return guessed
        trial = Columns(self.table)
        counts = [
            sql("COUNT(:x)", x=value)
            for name in texts
            for value in (trial.as_text(name), trial.as_number(name), trial.as_time(name))
        ]
        ask = self.table.run_on_sample if isinstance(self.table, Files) else self.table.run
        for _, *found in ask(grouped(WHOLE_TABLE, counts, None, self.table)):
            for position, name in enumerate(texts):
                filled, numbers, times = found[3 * position : 3 * position + 3]
                guessed[name] = numbers > _NUMERIC_SHARE * filled
                if times > _NUMERIC_SHARE * filled:
                    del guessed[name]
        return guessed


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bool):
        return int(value)
    return value if value is None or isinstance(value, int | str) else str(value)
