"""A scan's answers as NumPy arrays, without Arrow's own converters, which import pandas."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import booleans, numbers, strings

NO_ROWS = np.empty(0, np.int64)
_SAMPLE_RUNS, _RUN_CELLS = 4, 1024
_WORKERS = min(os.cpu_count() or 1, 4)
_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")


def to_numpy(numbers: pa.ChunkedArray) -> np.ndarray:
    """A column of numbers that has no nulls."""
    chunks = [np.from_dlpack(chunk) for chunk in numbers.chunks if len(chunk)]
    return np.concatenate(chunks) if chunks else NO_ROWS


def true_at(flags: pa.ChunkedArray) -> np.ndarray:
    if not pc.any(flags).as_py():
        return NO_ROWS
    return np.from_dlpack(pc.indices_nonzero(flags)).astype(np.int64)


def distinct(values: np.ndarray) -> np.ndarray:
    """Sorted. `np.unique` and `np.isin` would first import masked arrays, which takes longer."""
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])] if len(ordered) else ordered


def among_sorted(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each value, whether it is among the known ones, of which there is at least one."""
    return known.take(np.searchsorted(known, values), mode="clip") == values


def in_threads(work: Callable[[_Item], _Answer], items: Sequence[_Item]) -> list[_Answer]:
    """For work in NumPy and Arrow. DuckDB would need a connection for each thread."""
    if len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(_WORKERS) as pool:
        return list(pool.map(work, items))


def sample_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A few runs of cells, from all over a column."""
    starts = range(0, len(cells), max(len(cells) // _SAMPLE_RUNS, _RUN_CELLS))
    runs = [chunk for start in starts for chunk in cells.slice(start, _RUN_CELLS).chunks]
    return pa.chunked_array(runs, cells.type)


def text_array(texts: list[str | None]) -> pa.Array:
    filled = booleans(np.array([text is not None for text in texts], bool))
    spelled = strings([text or "" for text in texts], empty_is_null=False)
    return pc.if_else(filled, spelled, pa.nulls(len(texts), pa.string()))


def as_one_column(columns: Sequence[pa.ChunkedArray]) -> pa.Table:
    """Columns of text end to end as `cell`, with the `place` of each cell's column among them."""
    chunks = [chunk for cells in columns for chunk in cells.chunks]
    places = np.repeat(np.arange(len(columns), dtype=np.int32), list(map(len, columns)))
    long = pa.table({"place": numbers(places), "cell": pa.chunked_array(chunks, pa.string())})
    return long.combine_chunks() if len(long) < _RUN_CELLS * len(chunks) else long
