"""Writing a frame: whole or not at all, and the same bytes on every machine."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
from dqmill.core import DqError, replacing, write_whole
from dqmill.databases import Remote, is_remote
from dqmill.notes import record
from dqmill.tables import arrays
from dqmill.tables.cell_text import cell_text, column_text, has_times
from dqmill.tables.csv_text import csv_bytes
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.reader import read_table

if TYPE_CHECKING:
    import pandas as pd

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
# An array of Arrow's `string` holds 2 GB, and quoting and joining its cells adds to that.
_PIECE_BYTES = 2**28
_ROWS_A_PIECE = 65_536
_SQL_TYPES = {
    "integer": "bigint",
    "floating": "double precision",
    "decimal": "numeric",
    "boolean": "boolean",
    "date": "date",
    "datetime64": "timestamp",
}


def write(frame: pd.DataFrame | pd.Series, path: str | os.PathLike[str]) -> None:
    """Write a frame as the extension says, or to PostgreSQL. An index is kept if it has a name."""
    import pandas as pd

    remote = Remote(str(path)) if is_remote(path) else None
    name = remote.name if remote else os.fspath(path)
    writer = partial(_write_database, remote) if remote else _WRITERS.get(Path(path).suffix.lower())
    if isinstance(frame, pd.Series) and frame.name is not None:
        frame = frame.to_frame()
    try:
        if not isinstance(frame, pd.DataFrame):
            raise DqError(
                f"write() takes a DataFrame and then a path, not a {type(frame).__name__}."
            )
        if writer is None:
            raise DqError(
                "The name does not say which format to write.",
                advice=f"End it with one of {', '.join(_WRITERS)}.",
            )
        writer(_with_plain_columns(frame), Path(path))
    except DqError as error:
        error.file = name
        raise
    record("write", file=name, rows=len(frame))


def text_table(frame: pd.DataFrame) -> pa.Table:
    """A frame's cells as `write` spells them."""
    columns = [_text(column) for _, column in frame.items()]
    return pa.Table.from_arrays(columns, [str(name) for name in frame.columns])


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name is a column."""
    keys = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(keys) if keys else frame


def _with_plain_columns(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.columns.nlevels > 1:
        raise DqError("The columns have several levels.", advice="Give each column one name.")
    for level in range(frame.index.nlevels):
        labels = frame.index.get_level_values(level)
        if labels.name is None and len(labels) and labels.inferred_type != "integer":
            raise DqError(
                f"The index has labels, such as {labels[0]!r}, and no name, so they would be lost.",
                advice='Keep them with frame.rename_axis("name"), or drop them with '
                "frame.reset_index(drop=True).",
            )
    frame = with_named_index(frame)
    names = [str(name).strip() for name in frame.columns]
    if not names:
        raise DqError("The frame has no columns.", advice="Name them, even if there are no rows.")
    for name, count in Counter(names).items():
        if count > 1 or not name:
            problem = f'{count} columns are named "{name}".' if name else "A column has no name."
            raise DqError(problem, advice="Give each column a name of its own.")
    return frame.set_axis(names, axis="columns")


def _typed(column: pd.Series) -> pa.ChunkedArray:
    if column.dtype == object or column.dtype.name.startswith(("period", "interval", "category")):
        missing = column.isna().tolist()
        values = zip(column.tolist(), missing, strict=True)
        texts = ["" if gap else cell_text(value) for value, gap in values]
        return pa.chunked_array(list(_string_pieces(texts)))
    converted = pa.array(column, from_pandas=True)
    return converted if isinstance(converted, pa.ChunkedArray) else pa.chunked_array([converted])


def _text(column: pd.Series) -> pa.ChunkedArray:
    typed = _typed(column)
    with_times = has_times(typed)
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


def _write_delimited(separator: str, frame: pd.DataFrame, path: Path) -> None:
    cells = text_table(frame)
    with replacing(path) as draft:
        for verbatim in (False, True):
            with draft.open("wb") as file:
                file.writelines(csv_bytes(cells.column_names, cells, separator, verbatim=verbatim))
            if verbatim or _reads_back(draft, cells):
                break


def _reads_back(path: Path, cells: pa.Table) -> bool:
    try:
        table = read_table(path, trim=False)
    except UnreadableFileError:
        return False
    return table.encoding == "utf-8" and table.cells.equals(cells)


def _write_json(frame: pd.DataFrame, path: Path, *, as_lines: bool) -> None:
    members = [_json_members(str(name), column) for name, column in frame.items()]
    records = [f"{{{', '.join(row)}}}" for row in zip(*members, strict=True)]
    text = "\n".join([*records, ""]) if as_lines else "[\n" + ",\n".join(records) + "\n]\n"
    write_whole(path, text)


def _json_members(name: str, column: pd.Series) -> list[str]:
    """Numbers and booleans keep their types, and decimals all their digits."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    key, bare = encode(name), column.dtype.kind == "b" or _is_numeric(column)
    return [
        f"{key}: {cell.lower() if bare and cell and 'inf' not in cell.lower() else encode(cell)}"
        for cell in _text(column).to_pylist()
    ]


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    import pyarrow.parquet

    columns = [_typed(column) for _, column in frame.items()]
    table = pa.Table.from_arrays(columns, list(frame.columns)).combine_chunks()
    with replacing(path) as draft:
        pyarrow.parquet.write_table(table, draft, compression="snappy", store_schema=False)


def _write_database(remote: Remote, frame: pd.DataFrame, _: Path) -> None:
    from dqmill.databases import NewTable, replace_tables

    columns = {str(name): _sql_type(column) for name, column in frame.items()}
    replace_tables(remote, {"": NewTable(columns, postgres_csv(text_table(frame)))})


def postgres_csv(cells: pa.Table) -> Iterator[bytes]:
    """All text is quoted, so that only a missing cell is null and no cell ends the data."""
    import pyarrow.csv

    for number, batch in enumerate(cells.to_batches(_ROWS_A_PIECE)):
        options = pyarrow.csv.WriteOptions(include_header=number == 0)
        pyarrow.csv.write_csv(batch, piece := BytesIO(), options)
        yield piece.getvalue()


def _sql_type(column: pd.Series) -> str:
    from pandas.api.types import infer_dtype

    if getattr(column.dtype, "tz", None):
        return "timestamptz"
    return _SQL_TYPES.get(infer_dtype(column), "text")


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from dqmill.tables.workbook import open_workbook

    if len(frame) > _SHEET_ROWS or len(frame.columns) > _SHEET_COLUMNS:
        raise DqError(
            f"A sheet holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns.",
            advice="Write CSV or Parquet instead.",
        )
    with open_workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, list(frame.columns), workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for position, (name, column) in enumerate(frame.items()):
            cells = [cell or "" for cell in _text(column).to_pylist()]
            longest = max(map(len, [str(name), *cells]))
            sheet.set_column(position, position, min(longest + 2, 60))
            is_exact = column.dtype.kind != "f"
            values = _as_numbers(cells, is_exact) if _is_numeric(column) else cells
            sheet.write_column(1, position, values)


def _is_numeric(column: pd.Series) -> bool:
    from pandas.api.types import infer_dtype

    return infer_dtype(column) in ("integer", "floating", "decimal")


def _as_numbers(cells: list[str], is_exact: bool) -> list[float | str]:
    """A spreadsheet keeps 15 digits, so a longer whole number or exact decimal stays text."""

    def fits(cell: str) -> bool:
        whole, _, fraction = cell.lstrip("-").partition(".")
        return len((whole + fraction.rstrip("0") * is_exact).lstrip("0")) <= 15

    return [float(cell) if cell[-1:].isdigit() and fits(cell) else cell for cell in cells]


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".xlsx": _write_workbook,
    ".json": partial(_write_json, as_lines=False),
    ".jsonl": partial(_write_json, as_lines=True),
    ".parquet": _write_parquet,
}
