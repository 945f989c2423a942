"""DuckDB on a file's batches while they are still being parsed."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
from dqmill.history.typed import TABLE
from dqmill.rules import run_sql


class Streamed:
    """Stands in for an Arrow table."""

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
