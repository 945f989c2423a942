"""A frame's cells as `write` spells them."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
from dqmill.tables import arrays
from dqmill.tables.cell_text import cell_text, column_text, has_times

if TYPE_CHECKING:
    import pandas as pd

# An array of Arrow's `string` holds 2 GB, and quoting and joining its cells adds to that.
_PIECE_BYTES = 2**28


def text_table(frame: pd.DataFrame, timed: Container[int] = ()) -> pa.Table:
    """`timed` has the places of the columns that hold times of day in other batches."""
    columns = [_text(column, at in timed) for at, (_, column) in enumerate(frame.items())]
    return pa.Table.from_arrays(columns, [str(name) for name in frame.columns])


def has_times_in(column: pd.Series) -> bool:
    return has_times(typed_cells(column))


def typed_cells(column: pd.Series) -> pa.ChunkedArray:
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.name.startswith(("object", "period", "interval", "category", "complex")):
        missing = column.isna().tolist()
        values = zip(column.tolist(), missing, strict=True)
        texts = ["" if gap else cell_text(value) for value, gap in values]
        return pa.chunked_array(list(_string_pieces(texts)))
    converted = pa.array(column, from_pandas=True)
    return converted if isinstance(converted, pa.ChunkedArray) else pa.chunked_array([converted])


def _text(column: pd.Series, with_times: bool) -> pa.ChunkedArray:
    typed = typed_cells(column)
    with_times = with_times or has_times(typed)
    # A wide table's columns come in many small chunks, and each has a fixed cost.
    chunks = [typed.combine_chunks()] if typed.nbytes < 2**20 else typed.chunks
    pieces = (piece for chunk in chunks for piece in _pieces(chunk))
    return pa.chunked_array([column_text(piece, with_times) for piece in pieces], pa.string())


def _string_pieces(texts: list[str]) -> Iterator[pa.Array]:
    # A character takes up to four bytes, so a piece stays under 2 GB.
    if len(texts) <= 1 or sum(map(len, texts)) <= _PIECE_BYTES:
        yield arrays.strings(texts)
    else:
        yield from _string_pieces(texts[: len(texts) // 2])
        yield from _string_pieces(texts[len(texts) // 2 :])


def _pieces(chunk: pa.Array) -> Iterator[pa.Array]:
    is_text = len(chunk) and chunk.type in (pa.string(), pa.large_string())
    if not is_text or arrays.offsets_of(chunk)[-1] <= _PIECE_BYTES:
        yield chunk
    elif len(chunk) == 1 or len(arrays.bytes_of(chunk)) <= _PIECE_BYTES:
        # A slice keeps the offsets of the whole, and a cast goes by those. A copy starts at 0.
        yield pa.concat_arrays([chunk])
    else:
        yield from _pieces(chunk[: len(chunk) // 2])
        yield from _pieces(chunk[len(chunk) // 2 :])
