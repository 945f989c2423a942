"""Moving values in and out of Arrow without loading pandas.

`pa.array`, `pa.scalar` and `to_numpy` all import it, which takes longer than reading most files.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def strings(values: Sequence[str], *, empty_is_null: bool = True) -> pa.Array:
    text = "".join(values)
    encoded = text.encode(errors="replace")
    pieces = values if text.isascii() else [value.encode(errors="replace") for value in values]
    offsets = np.zeros(len(values) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, pieces), np.int32, len(values)), out=offsets[1:])
    array = pa.StringArray.from_buffers(len(values), pa.py_buffer(offsets), pa.py_buffer(encoded))
    return without_empties(array) if empty_is_null else array


@lru_cache(maxsize=64)
def scalar(text: str) -> pa.Scalar:
    return strings([text], empty_is_null=False)[0]


def numbers(values: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def booleans(mask: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, _bits(mask)])


def mask_of(flags: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Arrow's booleans as numpy's. They must hold no null."""
    if isinstance(flags, pa.ChunkedArray):
        return np.concatenate([np.zeros(0, bool), *map(mask_of, flags.chunks)])
    if not len(flags):
        return np.zeros(0, bool)
    bits = np.unpackbits(np.frombuffer(flags.buffers()[1], np.uint8), bitorder="little")
    return bits[flags.offset : flags.offset + len(flags)].view(bool)


def numbers_of(array: pa.Array) -> np.ndarray:
    """Arrow's numbers as numpy's. They must hold no null."""
    return np.from_dlpack(array)


def offsets_of(texts: pa.Array) -> np.ndarray:
    size = 8 if texts.type == pa.large_string() else 4
    return np.frombuffer(texts.buffers()[1], f"i{size}", len(texts) + 1, size * texts.offset)


def bytes_of(texts: pa.Array) -> memoryview:
    """All the values of a string array, end to end."""
    offsets = offsets_of(texts)
    return memoryview(texts.buffers()[2] or b"")[offsets[0] : offsets[-1]]


def byte_from_end(texts: pa.Array, back: int) -> np.ndarray:
    """Of each value, where 1 is its last. A value that is too short gives any byte."""
    if not len(data := np.frombuffer(texts.buffers()[2] or b"", np.uint8)):
        return np.zeros(len(texts), np.uint8)
    return data.take(offsets_of(texts)[1:] - back, mode="clip")


def picked(
    text: np.ndarray, offsets: np.ndarray, places: np.ndarray, is_valid: np.ndarray
) -> pa.Array:
    """Some of the pieces into which `offsets` cut a text, as large strings."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    pieces = pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
    chosen = pa.Array.from_buffers(pa.int64(), len(places), [_bits(is_valid), pa.py_buffer(places)])
    return pc.call_function("array_take", [pieces, chosen])


def without_empties(texts: pa.Array) -> pa.Array:
    offsets = offsets_of(texts)
    filled = _bits(offsets[1:] > offsets[:-1])
    buffers = [filled, pa.py_buffer(offsets), texts.buffers()[2]]
    return pa.Array.from_buffers(texts.type, len(texts), buffers)


def _bits(mask: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))
