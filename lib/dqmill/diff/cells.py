"""Comparing, numbering and hashing columns of text, none of which may load pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays

# No UTF-8 text holds this byte, so cells that are joined by it cannot run together.
_SEPARATOR = pa.Array.from_buffers(
    pa.large_binary(), 1, [None, pa.py_buffer(np.array([0, 1], np.int64)), pa.py_buffer(b"\xff")]
)[0]
_HASHED_BYTES = 512
_ODD = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def integers(column: pa.ChunkedArray) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.int64), *map(arrays.numbers_of, column.chunks)])


def differ(old: pa.ChunkedArray, new: pa.ChunkedArray) -> np.ndarray:
    unequal = pc.not_equal(old, new)
    if old.null_count or new.null_count:
        unequal = pc.coalesce(unequal, pc.xor(pc.is_null(old), pc.is_null(new)))
    return arrays.mask_of(unequal)


def all_blank(columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    return np.logical_and.reduce([arrays.mask_of(pc.is_null(column)) for column in columns])


def codes(columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    """A number for each row, counted from 0, which rows share only if all their cells are equal."""
    joined = pc.binary_join_element_wise(
        *(column.cast(pa.large_binary()) for column in columns),
        _SEPARATOR,
        null_handling="replace",
    )
    return integers(pa.chunked_array([c.indices for c in joined.dictionary_encode().chunks], "i4"))


def hashes(table: pa.Table) -> np.ndarray:
    """A hash of each row. It only finds likely partners: the cells themselves decide."""
    found = [np.zeros(0, np.uint64)]
    for batch in table.to_batches(2**16):
        state = np.zeros(len(batch), np.uint64)
        for column in batch.columns if len(batch) else ():
            _absorb(state, column)
        found.append(_mixed(state))
    return np.concatenate(found)


def _absorb(state: np.ndarray, texts: pa.Array) -> None:
    offsets = arrays.offsets_of(texts)
    starts, left = (offsets[:-1] - offsets[0]).astype(np.intp), np.diff(offsets)
    padded = b"".join([arrays.bytes_of(texts), bytes(8)])
    # The eight bytes that start at each position.
    words = np.ndarray(len(padded) - 7, np.uint64, padded, strides=(1,))
    state[:] = _mixed(state ^ (words[starts] & _LOW_BYTES[np.minimum(left, 8)]))
    rows = np.flatnonzero(left > 8)
    for skipped in range(8, min(int(left.max()), _HASHED_BYTES), 8):
        rows = rows[left[rows] > skipped]
        word = words[starts[rows] + skipped] & _LOW_BYTES[np.minimum(left[rows] - skipped, 8)]
        state[rows] = _mixed(state[rows] ^ word)


def _mixed(state: np.ndarray) -> np.ndarray:
    state = (state + _ODD) * _ODD
    return state ^ (state >> np.uint64(29))
