"""Parquet. It has no lines, so its rows are numbered as in a CSV with a header."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from dqmill.tables import limits
from dqmill.tables.cell_text import column_text, has_times, types_of
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.formats import OpenFile
from dqmill.tables.grid import Content, Grid
from dqmill.tables.options import Options

_DAMAGE = (pa.ArrowException, OSError, OverflowError, UnicodeError)
_ROWS_AT_ONCE = 16_384


def parse(source: OpenFile, options: Options) -> Content:
    stream, size = source.stream, source.packed_size
    try:
        schema = pyarrow.parquet.ParquetFile(stream).schema_arrow
        names = schema.names
        limits.check_columns(len(names))
        # Text is first read as a dictionary, so that its size is known before it is spelled out.
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        file = pyarrow.parquet.ParquetFile(
            stream,
            read_dictionary=texts,
            # In Arrow's default of nanoseconds, Spark's 9999-12-31 wraps round to 1816.
            coerce_int96_timestamp_unit="us",
            page_checksum_verification=True,
        )
    except _DAMAGE as error:
        raise _damaged(error) from None
    types = dict(enumerate(map(types_of, schema.types)))
    return Content("parquet", _grids(file, size), names, verbatim=True, types=types)


def _grids(file: pyarrow.parquet.ParquetFile, size: int) -> Iterator[Grid]:
    line, unpacked = 2, 0
    try:
        timed = _columns_with_times(file)
        for batch in file.iter_batches(_ROWS_AT_ONCE):
            unpacked += sum(map(_size, batch.columns))
            limits.check_unpacked(unpacked, size)
            columns = [
                column_text(column, name in timed)
                for name, column in zip(batch.column_names, batch.columns, strict=True)
            ]
            yield Grid(columns, np.full(len(batch), len(columns)), np.arange(len(batch)) + line)
            line += len(batch)
    except _DAMAGE as error:
        raise _damaged(error) from None


def _columns_with_times(file: pyarrow.parquet.ParquetFile) -> set[str]:
    names = [field.name for field in file.schema_arrow if pa.types.is_timestamp(field.type)]
    timed: set[str] = set()
    for batch in file.iter_batches(_ROWS_AT_ONCE, columns=names) if names else ():
        timed.update(compress(batch.column_names, map(has_times, batch.columns)))
        if len(timed) == len(names):
            break
    return timed


def _size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and pa.types.is_string(column.type.value_type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _damaged(error: Exception) -> UnreadableFileError:
    return UnreadableFileError(
        f"The Parquet file is damaged or cut off: {error}", advice="Get a new copy of it."
    )
