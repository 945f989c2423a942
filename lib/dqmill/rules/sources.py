"""What can be checked: a file, a frame, a table that was already read, or one in an engine."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError, short_path
from dqmill.databases import Remote, is_remote
from dqmill.tables import Options, Table, has_spaced_separators, may_hold_space, numbers, open_table

if TYPE_CHECKING:
    import pandas as pd

# A frame's rows get the lines that they would have in a CSV file.
FIRST_LINE = 2
TINY_BYTES, LARGE_BYTES, HEAD_START_BYTES = 2**18, 8 * 2**20, 48 * 2**20
BATCHES_AHEAD = 6
_BY_DTYPE_KIND = {"i": "integer", "u": "integer", "f": "number", "b": "boolean", "M": "timestamp"}


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    path: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    frame: pd.DataFrame | None = None
    table: Table | None = None
    remote: Remote | None = None
    _started: list[Iterator[Table]] = field(default_factory=list, repr=False)

    @classmethod
    def of(cls, given: object, options: Mapping[str, Any] | None = None) -> Source:
        if isinstance(given, Source):
            return given
        if is_remote(given):
            return cls(Remote.of(given).name, remote=Remote.of(given))
        for name in set(options or ()) - {option.name for option in fields(Options)}:
            raise DqError(f'There is no option "{name}".', advice="Files take the options of read.")
        if isinstance(given, str | os.PathLike):
            return cls(short_path(given), os.fspath(given), options or {})
        if isinstance(given, Table):
            return cls(short_path(given.path), given.path, table=given)
        import pandas as pd

        if not isinstance(given, pd.DataFrame):
            raise DqError(f"Give a path or a DataFrame to check, not {type(given).__name__}.")
        return cls("frame", frame=given)

    def batches(self) -> Iterator[Table]:
        """Every row below the header, with cells as written: a stray space can be the fault."""
        return map(_without_cells_of_spaces, self._as_written())

    def _as_written(self) -> Iterator[Table]:
        if self.remote:
            raise DqError("The rows of this table stay in its engine.", file=self.name)
        if self.frame is not None:
            return iter([_as_text(self.frame)])
        if self.table is not None:
            return iter([self.table])
        self.start_reading()
        batches = self._started.pop()
        first = next(batches)
        if (
            has_spaced_separators(first)
            and "trim" not in self.options
            and os.path.isfile(first.path)
        ):
            return Source.of(self.path, {**self.options, "trim": True}).batches()
        return chain([first], batches)

    def remarks(self, first: Table) -> list[str]:
        """What was left out, and a guess at the encoding, which can spoil every accented cell."""
        last = self.options.get("last_line")
        said = [f"Lines below line {last} were not checked."] if last else []
        is_guessed = self.table is None and not self.options.get("encoding")
        if is_guessed and first.encoding not in (None, "utf-8"):
            from dqmill.tables import encoding_remark

            said += [f"The file was {remark}"] if (remark := encoding_remark(first)) else []
        return said

    @property
    def size(self) -> int:
        return os.path.getsize(self.path) if self.path and os.path.isfile(self.path) else 0

    def start_reading(self, reader: Executor | None = None) -> None:
        """Give the next call of `batches` a head start. A `reader` takes the whole file at once."""
        if self.path and not self._started:
            batches = open_table(self.path, **{"keep_all": True, "trim": False, **self.options})
            if reader:
                batches = read_whole(batches, reader)
            elif self.size > LARGE_BYTES:
                batches = read_ahead(batches)
            self._started.append(batches)


def start_reading(sources: Sequence[Source]) -> None:
    """Read the first files on another core. Tiny ones are mostly Python's work, and wait."""
    reader, room = ThreadPoolExecutor(1), HEAD_START_BYTES
    for source in sources:
        room -= (size := source.size)
        if room < 0 or size > LARGE_BYTES:
            source.start_reading()
            break
        if size > TINY_BYTES:
            source.start_reading(reader)
    reader.shutdown(wait=False)


def with_rows_of_blanks(batch: Table) -> Table:
    """Where `blank-row` only warns, a line such as `,,` must not escape a rule against blanks."""
    fewest = min(2, len(batch.header))
    blanks = [
        note.line
        for note in batch.notes
        if note.kind == "blank_row" and len(note.cells) >= fewest and note.line > batch.header_line
    ]
    if not blanks or batch.format != "csv":
        return batch
    nulls = pa.table(
        [pa.nulls(len(blanks), pa.string())] * len(batch.header), batch.cells.schema.names
    )
    lines = np.append(batch.lines, blanks)
    order = np.argsort(lines)
    cells = pa.concat_tables([batch.cells, nulls]).take(numbers(order))
    return replace(batch, cells=cells, lines=lines[order])


def _without_cells_of_spaces(batch: Table) -> Table:
    cells = batch.cells
    for place, column in enumerate(cells.columns):
        if not any(map(may_hold_space, column.chunks)):
            continue
        spaces = pc.utf8_is_space(column)
        if any(chunk.true_count for chunk in spaces.chunks):
            blanked = pc.if_else(spaces, pa.nulls(1, column.type)[0], column)
            cells = cells.set_column(place, cells.field(place), blanked)
    return batch if cells is batch.cells else replace(batch, cells=cells)


def _as_text(frame: pd.DataFrame) -> Table:
    """A frame is judged as the file that `write` would make of it."""
    from dqmill.tables import text_table

    if frame.columns.empty:
        raise DqError("The frame has no columns, so there is nothing to check.")
    cells = text_table(frame)
    lines = np.arange(cells.num_rows) + FIRST_LINE
    kinds = zip(cells.column_names, (dtype.kind for dtype in frame.dtypes), strict=False)
    types = {name: frozenset([_BY_DTYPE_KIND[k]]) for name, k in kinds if k in _BY_DTYPE_KIND}
    header = [name.strip() for name in cells.column_names]
    return Table("frame", header, 1, cells, lines, [], "frame", types=types)


def read_ahead(batches: Iterator[Table]) -> Iterator[Table]:
    """The same batches. Reading starts now, not when the first is asked for."""
    reader = ThreadPoolExecutor(1)
    coming = deque(reader.submit(next, batches, None) for _ in range(BATCHES_AHEAD))

    def in_turn() -> Iterator[Table]:
        try:
            while (batch := coming.popleft().result()) is not None:
                coming.append(reader.submit(next, batches, None))
                yield batch
        finally:
            reader.shutdown(cancel_futures=True)

    return in_turn()


def read_whole(batches: Iterator[Table], reader: Executor) -> Iterator[Table]:
    """The same, for a file that fits in memory and shares its reader with others."""
    coming = reader.submit(list, batches)

    def in_turn() -> Iterator[Table]:
        yield from coming.result()

    return in_turn()
