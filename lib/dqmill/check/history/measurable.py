"""What a history check needs of a table, and files and frames that give it through DuckDB."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stderr
from datetime import datetime, timedelta
from functools import cached_property
from io import StringIO
from itertools import chain
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.check.arrays import text_array
from dqmill.check.duck import as_sql, run_sql
from dqmill.check.expressions import Expr, column, number, sql, timestamp
from dqmill.check.history.typed import TABLE, open_parquet
from dqmill.check.rules import Header
from dqmill.check.sources import Source
from dqmill.errors import DqError
from dqmill.tables.arrays import numbers
from sqlglot import exp

FILE_NUMBER = "dq_file"
_SAMPLE_ROWS = 10_000
# A month or a year stands for its first day, where the periods are no shorter.
_FIRST_DAYS = {"month": {7: "-01"}, "year": {7: "-01", 4: "-01-01"}}


class Measurable(Protocol):
    """The part of a warehouse's `RemoteTable` that a history check uses."""

    name: str
    node: exp.Table

    @property
    def dialect(self) -> str: ...

    @property
    def columns(self) -> Mapping[str, str]: ...

    def text(self, name: str) -> Expr: ...

    def number(self, name: str) -> Expr: ...

    def moment(self, name: str) -> Expr: ...

    def within(self, name: str, start: datetime, end: datetime) -> Expr: ...

    def run(self, select: exp.Query) -> list[tuple[Any, ...]]: ...


class Files:
    """Files or a frame as one table, streamed. A column that a file lacks is blank in it."""

    dialect = "duckdb"
    node = exp.to_table(TABLE)

    def __init__(self, name: str, sources: Sequence[Source]) -> None:
        self.name, self.sources = name, sources
        self._parquet = open_parquet(sources)
        self._dates: tuple[str, pa.Array, pa.Array] | None = None
        self._unread: Iterator[pa.Table] | None = None

    @cached_property
    def columns(self) -> Mapping[str, str]:
        if self._parquet:
            return self._parquet.kinds
        return dict.fromkeys(self._sample.column_names, "text")

    def text(self, name: str) -> Expr:
        return sql("CAST(:x AS TEXT)", x=column(name))

    def number(self, name: str) -> Expr:
        is_typed = self.columns[name] == "number"
        return sql("CAST(:x AS DOUBLE)", x=column(name)) if is_typed else number(self.text(name))

    def moment(self, name: str) -> Expr:
        if self.columns[name] == "timestamp":
            return sql("CAST(:x AS TIMESTAMP)", x=column(name))
        return timestamp(self.text(name))

    def within(self, name: str, start: datetime, end: datetime) -> Expr:
        """Every row from `start` up to `end`, and perhaps some within a day of them."""
        last = end - timedelta(microseconds=1)
        exact = sql(":x BETWEEN :start AND :last", x=self.moment(name), start=start, last=last)
        if self.columns[name] == "timestamp":
            return exact
        # ISO text sorts as its dates do, which spares most wanted rows a cast.
        days = {"first": str(start.date()), "last": str(end.date())}
        template = "CASE WHEN :x >= :first AND :x < :last THEN TRUE ELSE :exact END"
        return sql(template, x=self.text(name), exact=exact, **days)

    def run(self, select: exp.Query) -> list[tuple[Any, ...]]:
        return self._select(select, whole=True)

    def run_on_sample(self, select: exp.Query) -> list[tuple[Any, ...]]:
        return self._select(select, whole=bool(self._parquet))

    def respell_dates(self, name: str, order: Any, unit: str) -> bool:
        """Read a column's dates in any spelling from now on. False if that reads no more."""
        import pandas as pd
        from dqmill.clean import parse_datetimes

        self._parquet = None
        chunks = [pc.unique(cells["c0"]) for cells in self._stacked([name])]
        written = pc.unique(pa.chunked_array(chunks, pa.string())).drop_null()
        series = pd.Series(written.to_pylist(), dtype="str", name=name)
        try:
            # Its note counts distinct values. The check reports these by row.
            with redirect_stderr(StringIO()):
                read = parse_datetimes(series, order, excel_serials=True, errors="blank")
        except DqError as error:
            advice = "Give the order of day and month: --date-order DMY or MDY."
            raise DqError(error.problem, file=self.name, column=name, advice=advice) from None
        for length, rest in _FIRST_DAYS.get(unit, {}).items():
            read = read.mask(read.str.len() == length, read + rest)
        self._dates = name, written, text_array(read.fillna(series).tolist())
        return bool(read.notna().any())

    def _select(self, query: exp.Query, whole: bool) -> list[tuple[Any, ...]]:
        query = query.copy()
        names = list(dict.fromkeys(node.name for node in query.find_all(exp.Column)))
        for node in list(query.find_all(exp.Column)):
            node.replace(exp.var(f"c{names.index(node.name)}"))
        text = as_sql(query)
        if self._parquet:
            answer = self._parquet.run(text, names)
        else:
            parts = self._stacked(names) if whole else iter([self._picked(self._sample, names, 0)])
            answer = _Streamed(parts).answer(text)
        return list(zip(*(values.to_pylist() for values in answer.columns), strict=True))

    @cached_property
    def _sample(self) -> pa.Table:
        """The newest file says which columns there are, and then is read on from there."""
        batches = _named(self.sources[-1])
        first = next(batches)
        self._unread = chain([first], batches)
        sample = first.slice(0, _SAMPLE_ROWS)
        if len(self.sources) > 1:
            # A column that the newest file has lost must still be measured.
            earlier = next(_named(self.sources[-2])).slice(0, _SAMPLE_ROWS)
            header = Header(tuple(sample.column_names))
            names = [header.resembling(name) or name for name in earlier.column_names]
            both = [sample, earlier.rename_columns(Header(tuple(names)).names)]
            sample = pa.concat_tables(both, promote_options="default")
        return sample

    def _stacked(self, names: list[str]) -> Iterator[pa.Table]:
        for place, source in enumerate(self.sources):
            batches = None
            if source is self.sources[-1]:
                batches, self._unread = self._unread, None
            for cells in batches or _named(source):
                yield self._picked(cells, names, place)

    def _picked(self, cells: pa.Table, names: list[str], place: int) -> pa.Table:
        header, picked = Header(tuple(cells.column_names)), {}
        for position, name in enumerate(names):
            found = header.resembling(name)
            values = cells[found] if found else pa.nulls(len(cells), pa.string())
            if self._dates and self._dates[0] == name:
                values = self._dates[2].take(pc.index_in(values, self._dates[1]))
            picked[f"c{position}"] = values
        return pa.table(picked | {FILE_NUMBER: numbers(np.full(len(cells), place, np.int32))})


class _Streamed:
    """Stands in for an Arrow table, so that DuckDB reads batches while they are being parsed."""

    def __init__(self, parts: Iterator[pa.Table]) -> None:
        first = next(parts)
        self.schema, self._parts = first.schema, chain([first], parts)
        self._error: BaseException | None = None

    def to_reader(self, rows: int) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self._batches(rows))

    def answer(self, select: str) -> pa.Table:
        answer = run_sql(select, **{TABLE: self})
        if self._error:
            raise self._error
        return answer

    def _batches(self, rows: int) -> Iterator[pa.RecordBatch]:
        try:
            for part in self._parts:
                yield from part.to_batches(rows)
        except (Exception, KeyboardInterrupt) as error:
            # DuckDB would pass on only its text, without the file and the line.
            self._error = error


def _named(source: Source) -> Iterator[pa.Table]:
    for batch in source.batches():
        yield batch.cells.rename_columns(Header(tuple(batch.header)).names)
