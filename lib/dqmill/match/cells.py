"""Texts in Arrow arrays, handled so that a million records' values are in memory only once."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.records import column_as_text
from dqmill.tables import TRACE_COLUMNS, column_key

TEXT = pa.large_string()
NOTHING = pa.scalar("", TEXT)
BATCH_ROWS = 32_768
# ASCII's separators: of a record's values, and of a value from its column.
_BETWEEN, _NAMED = "\x1e", "\x1f"


def chunks(cells: Any) -> pa.ChunkedArray:
    if isinstance(cells, pd.Series | pd.Index):
        # Arrow would probe a Series for attributes, which makes pandas hash its whole index.
        cells = cells.array
    found = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells, TEXT)
    return found if isinstance(found, pa.ChunkedArray) else pa.chunked_array([found])


def texts(cells: Any) -> pa.Array:
    found = chunks(cells)
    return found.chunk(0) if found.num_chunks == 1 else found.combine_chunks()


def places(wanted: Any, among: Any) -> np.ndarray:
    """Where each text first stands among others, or -1."""
    if not len(among):
        return np.full(len(wanted), -1, np.int32)
    return np.array(pc.index_in(chunks(wanted), texts(among)).fill_null(-1))


def places_in_sorted(wanted: pa.Array | pa.ChunkedArray, among: pa.Array) -> np.ndarray:
    """As `places`, for texts that all differ. It hashes `wanted`, and reads only its range."""
    ends = pc.min_max(wanted).as_py()
    start = bisect_left(among, ends["min"], key=pa.StringScalar.as_py)
    stop = bisect_right(among, ends["max"], key=pa.StringScalar.as_py)
    found = np.full(len(wanted) + 1, -1, np.int32)
    found[places(among[start:stop], wanted)] = np.arange(start, stop)
    return found[:-1]


def numbered(cells: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Each text's place among the distinct ones, which stand in the order that they appear."""
    if not len(cells):
        return np.zeros(0, np.int32), texts([])
    encoded = pc.dictionary_encode(cells).chunks
    return np.concatenate([chunk.indices.to_numpy() for chunk in encoded]), encoded[-1].dictionary


def numbered_after(known: Any, cells: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Each text's place among `known` ones, which all differ, or after them. Also those others."""
    codes, distinct = numbered(cells)
    again = places(known, distinct)
    numbers = np.full(len(distinct), -1, np.int32)
    numbers[again[again >= 0]] = np.flatnonzero(again >= 0)
    is_new = numbers < 0
    numbers[is_new] = len(known) + np.arange(is_new.sum())
    return numbers[codes], distinct.filter(is_new)


def differ(ones: Any, others: Any) -> np.ndarray:
    return pc.not_equal(ones, others).to_numpy(zero_copy_only=False)


def are_filled(cells: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return differ(cells, NOTHING)


def batches(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + BATCH_ROWS] for start in range(0, len(rows), BATCH_ROWS))


def _taken(table: pa.Table, rows: np.ndarray) -> pa.Table:
    """Some rows. Arrow's own `take` would first copy all of a table that is in chunks."""
    pieces = table.to_batches()
    if len(pieces) < 2 or not len(rows):
        return table.take(rows) if len(rows) else table.slice(0, 0)
    starts = np.cumsum([0, *map(len, pieces[:-1])])
    order = np.argsort(rows)
    wanted = np.split(rows[order], np.searchsorted(rows[order], starts[1:]))
    found = [
        chunk.take(own - start)
        for chunk, own, start in zip(pieces, wanted, starts, strict=True)
        if len(own)
    ]
    return pa.Table.from_batches(found).take(inverse(order))


def inverse(order: np.ndarray) -> np.ndarray:
    """Where each row stands in an order."""
    found = np.empty_like(order)
    found[order] = np.arange(len(order), dtype=order.dtype)
    return found


class PackedRows:
    """Each record's values as one text, which is equal for equal rows in any order of columns.

    The texts are made when they are asked for. `rows` has each record's place among the rows of
    all the frames, or -1.
    """

    def __init__(self, frames: list[pd.DataFrame], rows: np.ndarray) -> None:
        self._rows = rows
        self._starts = np.cumsum([0, *map(len, frames)])
        self._tables = list(map(_as_table, frames))

    def take(self, records: np.ndarray) -> pa.ChunkedArray:
        return pa.chunked_array(map(self.pack, batches(records)), TEXT)

    def any(self) -> bool:
        """Whether any record has a value."""
        everyone = np.arange(len(self._rows) * bool(self._tables))
        return any(are_filled(self.pack(some)).any() for some in batches(everyone))

    def pack(self, records: np.ndarray) -> pa.Array:
        rows, found = self._rows[records], pa.repeat(NOTHING, len(records))
        for table, start, end in zip(self._tables, self._starts, self._starts[1:], strict=False):
            is_own = (rows >= start) & (rows < end)
            if table.num_columns and is_own.any():
                packed = _packed(_taken(table, rows[is_own] - start))
                found = packed if is_own.all() else pc.replace_with_mask(found, is_own, packed)
        return found


def _as_table(frame: pd.DataFrame) -> pa.Table:
    named = [(column_key(str(n)), cells) for n, cells in frame.items() if n not in TRACE_COLUMNS]
    named.sort(key=lambda column: column[0])
    columns = [
        chunks(cells if isinstance(cells.dtype, pd.StringDtype) else column_as_text(cells))
        for _, cells in named
    ]
    return pa.Table.from_arrays(columns, [name for name, _ in named])


def _packed(table: pa.Table) -> pa.Array:
    pieces = []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        column = pc.utf8_lower(pc.utf8_trim_whitespace(texts(cells).fill_null(NOTHING)))
        label = pa.scalar(f"{_BETWEEN}{name}{_NAMED}", TEXT)
        pieces += [pc.if_else(pc.equal(column, NOTHING), NOTHING, label), column]
    return pc.binary_join_element_wise(*pieces, NOTHING)


def unpacked(text: str) -> dict[str, str]:
    return dict(piece.partition(_NAMED)[::2] for piece in text.split(_BETWEEN)[1:])
