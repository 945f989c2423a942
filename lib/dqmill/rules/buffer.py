"""The rows of a scan, kept for a second look."""

import tempfile
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
from dqmill.tables import numbers

MEMORY_BYTES = 640 * 2**20


class RowBuffer:
    """They go to disk once they outgrow memory."""

    def __init__(self) -> None:
        self._chunks: list[pa.Table | IO[bytes]] = []
        self._starts = [0]
        self._bytes = 0

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def spilled(self) -> bool:
        return self._bytes > MEMORY_BYTES

    def add(self, chunk: pa.Table) -> None:
        self._starts.append(len(self) + chunk.num_rows)
        self._bytes += chunk.get_total_buffer_size()
        self._chunks.append(_spill(chunk) if self.spilled else chunk)

    def columns(self, names: Sequence[str]) -> pa.Table:
        return pa.concat_tables(self.chunks(names))

    def chunks(self, names: Sequence[str]) -> Iterator[pa.Table]:
        return (self._load(i, names) for i in range(len(self._chunks)))

    def take(self, positions: np.ndarray, names: Sequence[str]) -> pa.Table:
        """The rows at sorted positions."""
        pieces = list(self._pieces(positions, names))
        return pa.concat_tables(pieces or [self._load(0, names).slice(0, 0)]).combine_chunks()

    def close(self) -> None:
        for chunk in self._chunks:
            if not isinstance(chunk, pa.Table):
                chunk.close()
        self._chunks.clear()

    def _pieces(self, positions: np.ndarray, names: Sequence[str]) -> Iterator[pa.Table]:
        """Batch by batch, because Arrow would first join the whole table into one."""
        cuts = np.searchsorted(positions, self._starts)
        for i in np.flatnonzero(np.diff(cuts)):
            start = self._starts[i]
            for batch in self._load(int(i), names).to_batches():
                first, last = np.searchsorted(positions, [start, start + batch.num_rows])
                if last > first:
                    taken = batch.take(numbers(positions[first:last] - start))
                    yield pa.Table.from_batches([taken])
                start += batch.num_rows

    def _load(self, index: int, names: Sequence[str]) -> pa.Table:
        chunk = self._chunks[index]
        if not isinstance(chunk, pa.Table):
            import mmap

            # Only the pages that are looked at are read, and they go with the last reference.
            mapped = mmap.mmap(chunk.fileno(), 0, access=mmap.ACCESS_READ)
            chunk = pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()
        return chunk.select(names)


def _spill(chunk: pa.Table) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with pa.ipc.new_stream(file, chunk.schema) as writer:
        writer.write_table(chunk)
    file.flush()
    return file
