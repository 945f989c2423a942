"""Python objects as rows of bytes, which Spark can keep and shuffle.

They are put together again in a file. Arrays stay there, and take memory only while they are read.
"""

import io
import mmap
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyspark.cloudpickle import CloudPickler

# In bytes. Spark may hand a task 10,000 pieces at once.
PIECE, BATCH = 1 << 12, 1 << 22
# Arrays start at a multiple of this many bytes, as Arrow wants.
ALIGNMENT = 64
WORD = 8


class Address(NamedTuple):
    """Which of a step's results a parcel belongs to, which part of that, and its place there."""

    slot: int
    part: int = 0
    place: int = 0


# A parcel of `size` bytes has a row for each piece, which belongs at `start`.
ROWS = pa.schema(
    [*((name, pa.int64()) for name in (*Address._fields, "size", "start")), ("piece", pa.binary())]
)
SPARK_ROWS = "slot long, part long, place long, size long, start long, piece binary"


class Packer(CloudPickler):
    def reducer_override(self, value: object) -> Any:
        # pandas would copy a column into one chunk.
        if isinstance(value, pd.arrays.ArrowStringArray):
            return _strings, (value.__arrow_array__(), value.dtype)
        return super().reducer_override(value)


def _strings(chunks: pa.ChunkedArray, dtype: Any) -> Any:
    return dtype.__from_arrow__(chunks)


class Parcel:
    """A pickle, then its arrays, then where each of them lies, and the length of that list."""

    def __init__(self, value: object) -> None:
        stream, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
        Packer(stream, pickle.HIGHEST_PROTOCOL, arrays.append).dump(value)
        self.contents = [stream.getbuffer(), *(array.raw() for array in arrays)]
        self.spans, end = [], 0
        for content in self.contents:
            self.spans.append((end, end + len(content)))
            end = _aligned(end + len(content))
        listed = pickle.dumps(self.spans)
        self.contents.append(memoryview(listed + len(listed).to_bytes(WORD)))
        self.size = end + len(listed) + WORD
        self.spans.append((end, self.size))

    def rows(self, address: Address) -> Iterator[pa.RecordBatch]:
        rows, weight = [], 0
        for (start, _), content in zip(self.spans, self.contents, strict=True):
            for at in range(0, len(content), PIECE):
                rows.append((*address, self.size, start + at, bytes(content[at : at + PIECE])))
                weight += len(rows[-1][-1])
                if weight >= BATCH or start + at + len(rows[-1][-1]) == self.size:
                    yield pa.record_batch(list(map(list, zip(*rows, strict=True))), ROWS)
                    rows, weight = [], 0


def rows_of(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        *numbers, pieces = batch.columns
        contents = (piece.as_buffer() for piece in pieces)
        yield from zip(*(own.to_pylist() for own in numbers), contents, strict=True)


def unpack(rows: Iterable[tuple[Any, ...]]) -> dict[tuple[int, ...], Callable[[], Any]]:
    """What opens each parcel, in order. A row is an address of any length, and then as `ROWS`."""
    spans: dict[tuple[int, ...], slice] = {}
    end = 0
    with TemporaryFile(dir=scratch_folder()) as file:
        for *address, size, start, piece in rows:
            if (key := tuple(address)) not in spans:
                spans[key], end = slice(end, end + size), _aligned(end + size)
            file.seek(spans[key].start + start)
            file.write(piece)
        file.flush()
        whole = memoryview(mmap.mmap(file.fileno(), 0) if spans else b"")
    return {key: _opener(whole[spans[key]]) for key in sorted(spans)}


def _opener(parcel: memoryview) -> Callable[[], Any]:
    def opened() -> Any:
        spans = pickle.loads(parcel[-WORD - int.from_bytes(parcel[-WORD:]) :])
        stream, *arrays = (parcel[start:end] for start, end in spans)
        return pickle.loads(stream, buffers=arrays)

    return opened


def scratch_folder() -> str | None:
    """The disk that Spark has for such files. An executor's /tmp is often small."""
    return os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0] or None


def _aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT
