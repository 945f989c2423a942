"""Parquet. It has no lines, so its rows are numbered as in a CSV with a header."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from dqmill.tables import limits
from dqmill.tables.column_text import column_text
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.grid import Content, Grid

_DAMAGE = (pa.ArrowException, OSError)


def parse_parquet(stream: IO[bytes], size: int) -> Content:
    try:
        file = pyarrow.parquet.ParquetFile(stream)
    except _DAMAGE as error:
        raise _damaged(error) from None
    names = file.schema_arrow.names
    limits.check_columns(len(names))
    return Content("parquet", _grids(file, size), names, verbatim=True)


def _grids(file: pyarrow.parquet.ParquetFile, size: int) -> Iterator[Grid]:
    line, unpacked = 2, 0
    try:
        for batch in file.iter_batches(batch_size=16_384):
            unpacked += batch.nbytes
            limits.check_unpacked(unpacked, size)
            columns = [column_text(column) for column in batch.columns]
            yield Grid(columns, np.full(len(batch), len(columns)), np.arange(len(batch)) + line)
            line += len(batch)
    except _DAMAGE as error:
        raise _damaged(error) from None


def _damaged(error: Exception) -> UnreadableFileError:
    return UnreadableFileError(
        f"The Parquet file is damaged or cut off: {error}", advice="Get a new copy of it."
    )
