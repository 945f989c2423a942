"""Hashes of rows of text, worked out a column at a time."""

import numpy as np
import pyarrow as pa
from dqmill.tables import arrays

_HASHED_BYTES = 512
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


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
