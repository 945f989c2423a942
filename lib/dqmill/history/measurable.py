"""What a history check needs of a table, and files and frames that give it through DuckDB."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from dqmill.core import DqError
from dqmill.history.parquet import TABLE, open_parquet
from dqmill.history.spellings import kind_in
from dqmill.notes import counted
from dqmill.rules import Expr, Header, Source, as_sql, column, number, run_sql, sql, timestamp
from dqmill.tables import is_tidy, numbers, settle_long_rows
from sqlglot import exp

FILE_NUMBER = "dq_file"
# A larger file is streamed for as long as it shows no sign of a total or a footnote.
WHOLE_BYTES = 256 * 2**20
_SAMPLE_ROWS = 10_000
# The two usual spellings have no zone, and are spared the search for one.
_PLAIN_FIRST = (
    "CASE WHEN :x LIKE '____-__-_____:__:__' OR :x LIKE '____-__-__' "
    "THEN TRY_CAST(:x AS TIMESTAMP) ELSE :careful END"
)
_SET_ASIDE = {"total": "total row", "long_row": "overlong row", "footnote": "footnote"}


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
        # Every file with rows must have this column.
        self.required: str | None = None
        # The file whose columns count besides those of the newest.
        self.reference = -2
        self._respelt: dict[str, pa.Array] = {}
        self._set_aside: dict[Source, Counter[str]] = {}
        self._unread: Iterator[pa.Table] | None = None
        # Each scan would read every file again.
        all_fit = sum(source.size for source in sources) <= WHOLE_BYTES
        kept = lru_cache(None if all_fit else 2)
        self._whole = kept(lambda source: list(self._read(source, whole=True)))

    @cached_property
    def columns(self) -> Mapping[str, str]:
        if self._parquet:
            return self._parquet.kinds
        return dict.fromkeys(self._sample.column_names, "text")

    def type_of(self, name: str) -> str:
        return self._parquet.types[name] if self._parquet else "text"

    def text(self, name: str) -> Expr:
        return sql("CAST(:x AS TEXT)", x=column(name))

    def number(self, name: str) -> Expr:
        is_typed = self.columns[name] == "number"
        return sql("CAST(:x AS DOUBLE)", x=column(name)) if is_typed else number(self.text(name))

    def moment(self, name: str) -> Expr:
        if self.columns[name] == "timestamp":
            return sql("CAST(:x AS TIMESTAMP)", x=column(name))
        # DuckDB would take PM for a time zone, and drop it.
        template = "CASE WHEN :x NOT LIKE '%M' AND :x NOT LIKE '%m' THEN :moment END"
        careful = sql(template, x=self.text(name), moment=timestamp(self.text(name)))
        if self.columns[name] != "text":
            return careful
        return sql(_PLAIN_FIRST, x=column(name), careful=careful)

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
        """The query is used up."""
        places: dict[str, int] = {}
        for node in list(select.find_all(exp.Column)):
            node.this.args.update(this=f"c{places.setdefault(node.name, len(places))}")
        text, names = as_sql(select), list(places)
        if self._parquet:
            answer = self._parquet.run(text, names)
        else:
            answer = Streamed(self._stacked(names)).answer(text)
        return list(zip(*(values.to_pylist() for values in answer.columns), strict=True))

    def sampled_kinds(self) -> dict[str, str] | None:
        """What each column of text holds. None where a query says so more quickly."""
        if self._parquet:
            return None
        return {name: kind_in(self._sample[name]) for name in self.columns}

    def respell(self, readers: Mapping[str, Callable[[pa.Array], pa.Array]]) -> bool:
        """From now on, these columns hold what their readers make of them. False if the same."""
        self._parquet = None
        cells, before = pa.concat_tables(self._stacked(list(readers))), len(self._respelt)
        for (name, read), chunks in zip(readers.items(), cells.columns, strict=False):
            written = chunks.combine_chunks()
            if not (plain := read(written)).equals(written):
                self._respelt[name] = plain
        return len(self._respelt) > before

    def notes(self) -> list[str]:
        kinds = sum(self._set_aside.values(), Counter[str]())
        told = [counted(kinds[kind], noun) for kind, noun in _SET_ASIDE.items() if kinds[kind]]
        return [f"No metric counts {' and '.join(told)}, which `dq read` places."] if told else []

    @cached_property
    def _sample(self) -> pa.Table:
        """The newest file says which columns there are, and then is read on from there."""
        batches = self._batches(self.sources[-1])
        first = next(batches)
        self._unread = chain([first], batches)
        sample = first.slice(0, _SAMPLE_ROWS)
        if len(self.sources) > 1:
            # A column that the newest file has lost must still be measured.
            earlier = next(self._batches(self.sources[self.reference])).slice(0, _SAMPLE_ROWS)
            header = Header(tuple(sample.column_names))
            names = [header.resembling(name) or name for name in earlier.column_names]
            both = [sample, earlier.rename_columns(Header(tuple(names)).names)]
            sample = pa.concat_tables(both, promote_options="default")
        return sample

    def _stacked(self, names: list[str]) -> Iterator[pa.Table]:
        start = 0
        for place, source in enumerate(self.sources):
            batches = None
            if source is self.sources[-1]:
                batches, self._unread = self._unread, None
            for cells in batches or self._batches(source):
                picked = self._picked(cells, names, source, start)
                yield pa.table(
                    picked | {FILE_NUMBER: numbers(np.full(len(cells), place, np.int32))}
                )
                start += len(cells)

    def _picked(
        self, cells: pa.Table, names: list[str], source: Source, start: int
    ) -> dict[str, Any]:
        header, picked = Header(tuple(cells.column_names)), {}
        for position, name in enumerate(names):
            found = header.resembling(name)
            if not found and name == self.required and len(cells):
                advice = "Give it the name that the other files use, or leave this file out."
                raise DqError(f'There is no column "{name}".', file=source.name, advice=advice)
            values = cells[found] if found else pa.nulls(len(cells), pa.string())
            if name in self._respelt:
                values = self._respelt[name].slice(start, len(cells))
            picked[f"c{position}"] = values
        return picked

    def _batches(self, source: Source) -> Iterator[pa.Table]:
        is_small = source.size <= WHOLE_BYTES
        return iter(self._whole(source)) if is_small else self._read(source, whole=False)

    def _read(self, source: Source, whole: bool) -> Iterator[pa.Table]:
        """The cells of an overlong row may stand in the wrong columns, so it is left out."""
        options = {"keep_all": not whole, "long_rows": "set_aside", **source.options}
        kinds = self._set_aside[source] = Counter[str]()
        done = 0
        for batch in replace(source, options=options, _started=[]).batches():
            if not whole and "keep_all" not in source.options and not is_tidy(batch):
                # Only the whole table can say whether a row is the sum of those above it.
                yield pa.concat_tables(self._read(source, whole=True)).slice(done)
                return
            if options["keep_all"]:
                batch = settle_long_rows(batch, "set_aside")
            kinds.update(note.kind for note in batch.notes if note.set_aside)
            done += len(batch.cells)
            yield batch.cells.rename_columns(Header(tuple(batch.header)).names)


class Streamed:
    """Stands in for an Arrow table, so that DuckDB runs on batches that are still being parsed."""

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
