"""Every entry that a ledger's parts hold, as one table of which little is unpacked at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from dqmill.match.cells import BATCH_ROWS
from dqmill.match.ids.part import ENTRY, Part

Columns = Sequence[str]


class History:
    """Rows are in the order of arrival. Large parts stay compressed; small ones are joined."""

    def __init__(self, parts: list[Part]) -> None:
        self._readers: list[Callable[[Columns], pa.Table]] = []
        self._starts = [0]
        small: list[pa.Table] = []
        for part in parts:
            is_large = part.size >= BATCH_ROWS
            if small and (is_large or sum(map(len, small)) >= BATCH_ROWS):
                self.append(pa.concat_tables(small))
                small = []
            if not is_large:
                small.append(part.entries)
                continue
            for number, size in enumerate(part.group_sizes):
                self._readers.append(partial(part.group, number))
                self._starts.append(len(self) + size)
        if small:
            self.append(pa.concat_tables(small))

    def __len__(self) -> int:
        return self._starts[-1]

    def append(self, entries: pa.Table) -> None:
        self._readers.append(entries.combine_chunks().select)
        self._starts.append(len(self) + len(entries))

    def scan(
        self, rows: np.ndarray, columns: Columns = ENTRY.names
    ) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """Different rows, in batches. Each comes with its rows' places in `rows`."""
        order = np.argsort(rows, kind="stable")
        pieces = np.split(order, np.searchsorted(rows[order], self._starts[1:-1]))
        for read, start, own in zip(self._readers, self._starts, pieces, strict=False):
            if len(own):
                table = read(columns)
                yield own, table if len(own) == len(table) else table.take(rows[own] - start)

    def take(self, rows: np.ndarray, columns: Columns = ENTRY.names) -> pa.Table:
        if not len(rows):
            return ENTRY.empty_table().select(columns)
        distinct, which = np.unique(rows, return_inverse=True)
        return pa.concat_tables(table for _, table in self.scan(distinct, columns)).take(which)

    def column(self, name: str) -> pa.ChunkedArray:
        chunks = [chunk for read in self._readers for chunk in read([name])[0].chunks]
        return pa.chunked_array(chunks, ENTRY.field(name).type)
