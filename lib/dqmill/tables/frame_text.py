"""A frame's cells as `write` spells them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
from dqmill.tables import arrays
from dqmill.tables.cell_text import cell_text, column_text, has_times

if TYPE_CHECKING:
    import pandas as pd

# An array of Arrow's `string` holds 2 GB, and quoting and joining its cells adds to that.
_PIECE_BYTES = 2**28
_CELLS_AT_ONCE, _FEWEST_ROWS = 2**19, 2**14
_BY_VALUE = ("object", "period", "interval", "category", "complex")


def text_table(frame: pd.DataFrame, timed: Container[int] = ()) -> pa.Table:
    """`timed` has the places of the columns that hold times of day in other batches."""
    columns = [_text(column, at in timed) for at, (_, column) in enumerate(frame.items())]
    return pa.Table.from_arrays(columns, [str(name) for name in frame.columns])


def texts_in_slices(frame: pd.DataFrame) -> Callable[[], Iterator[pa.Table]]:
    """Gives `text_table` in pieces, as often as it is called, and holds no more than is needed."""
    step = max(_FEWEST_ROWS, _CELLS_AT_ONCE // len(frame.columns))
    if len(frame) <= step:
        whole = text_table(frame)
        return lambda: iter([whole])
    # Python spells these value by value, which is too slow to do twice.
    slow = {at for at, dtype in enumerate(frame.dtypes) if dtype.name.startswith(_BY_VALUE)}
    columns = [column for _, column in frame.items()]
    spelled = {at: _text(columns[at], False) for at in slow}
    timed = [column.dtype.kind == "M" and has_times_in(column) for column in columns]

    def piece(at: int, start: int) -> pa.ChunkedArray:
        rows = slice(start, start + step)
        return spelled[at][rows] if at in slow else _text(columns[at].iloc[rows], timed[at])

    def slices() -> Iterator[pa.Table]:
        for start in range(0, len(frame), step):
            pieces = [piece(at, start) for at in range(len(columns))]
            yield pa.Table.from_arrays(pieces, list(map(str, frame.columns)))

    return slices


def has_times_in(column: pd.Series) -> bool:
    return has_times(typed_cells(column))


def typed_cells(column: pd.Series) -> pa.ChunkedArray:
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy(), column.index)
    if column.dtype.name.startswith(_BY_VALUE):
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
