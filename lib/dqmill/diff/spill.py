"""Keeping more rows than memory should hold: in numbered piles, which overflow to a file."""

import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import IO

import numpy as np
import pyarrow as pa
from dqmill.diff.sides import integers
from dqmill.tables import arrays, hashes

MB = 2**20
# A table up to this size is compared in one piece. A larger one is cut by key into PARTS.
WHOLE_TABLE_BYTES = 256 * MB
WHOLE_TABLE_ROWS = 2_000_000
PARTS = 64
RESULT_BYTES = 48 * MB
LINES_IN_A_PILE = 100_000


class SpillBuffer:
    """Piles of rows. Once they take more than `budget` bytes, further rows go to disk."""

    def __init__(self, budget: int) -> None:
        self._room = budget
        self._piles: dict[int, list[pa.Table | tuple[int, int]]] = defaultdict(list)
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, rows: pa.Table, piles: np.ndarray) -> None:
        """Put each row on the pile that has its number."""
        if (piles[1:] < piles[:-1]).any():
            rows = rows.take(arrays.numbers(np.argsort(piles, kind="stable")))
        counts = np.bincount(piles)
        starts = np.cumsum(counts) - counts
        parts = {
            pile: rows.slice(int(starts[pile]), int(counts[pile]))
            for pile in np.flatnonzero(counts).tolist()
        }
        self.put_parts(parts, rows.get_total_buffer_size())

    def put_parts(self, parts: Mapping[int, pa.Table], size: int) -> None:
        with self._lock:
            self._room -= size
            for pile, part in parts.items():
                self._piles[pile].append(part if self._room >= 0 else self._written(part))

    def each(self, pile: int) -> Iterator[pa.Table]:
        for part in self._piles[pile]:
            with self._lock:
                rows = self._read(*part) if isinstance(part, tuple) else part
            yield rows

    def piles(self) -> list[int]:
        return sorted(pile for pile, parts in self._piles.items() if parts)

    def _written(self, rows: pa.Table) -> tuple[int, int]:
        start = self._file.seek(0, 2)
        with pa.ipc.new_stream(self._file, rows.schema) as stream:
            stream.write_table(rows)
        return start, self._file.tell() - start

    def _read(self, start: int, size: int) -> pa.Table:
        self._file.seek(start)
        return pa.ipc.open_stream(self._file.read(size)).read_all()


class RowsByLine:
    """Rows that arrive in any order, and leave in the order of their first column, a line."""

    def __init__(self) -> None:
        self._buffer = SpillBuffer(RESULT_BYTES)
        self.count = 0

    def add(self, rows: pa.Table) -> None:
        self.count += len(rows)
        self._buffer.put(rows, integers(rows[0]) // LINES_IN_A_PILE)

    def batches(self) -> Iterator[pa.Table]:
        for pile in self._buffer.piles():
            rows = pa.concat_tables(self._buffer.each(pile))
            yield rows.take(arrays.numbers(np.argsort(integers(rows[0]), kind="stable")))


class RowsByKey:
    """A table that can be taken in parts, such that rows with one key are in one part."""

    def __init__(self, batches: Iterator[pa.Table], key: Sequence[int]) -> None:
        self._key = list(key)
        self._buffer = SpillBuffer(0)
        self._held = [next(batches)]
        self._no_rows = pa.Table.from_batches([], self._held[0].schema)
        self.count = len(self._held[0])
        self.is_cut = False
        size = self._held[0].get_total_buffer_size()
        for batch in batches:
            self._held.append(batch)
            self.count += len(batch)
            size += batch.get_total_buffer_size()
            if size > WHOLE_TABLE_BYTES or self.count > WHOLE_TABLE_ROWS:
                self._cut()

    def parts(self, cut: bool = False) -> Iterator[pa.Table]:
        """The whole table, or PARTS of it if it is large or if `cut` says so."""
        if not (cut or self.is_cut):
            yield pa.concat_tables(self._held)
            return
        self._cut()
        for part in range(PARTS):
            yield pa.concat_tables([self._no_rows, *self._buffer.each(part)])

    def _cut(self) -> None:
        self.is_cut = True
        while self._held:
            batch = self._held.pop(0)
            self._buffer.put(batch, (hashes(batch.select(self._key)) % PARTS).astype(np.uint8))
