"""Writing a frame: whole or not at all, and the same bytes on every machine."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
from dqmill.core import DqError, replacing
from dqmill.databases import Remote, is_remote
from dqmill.notes import record
from dqmill.tables.csv_text import batches_of, csv_bytes
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.frame_text import texts_in_slices, typed_cells
from dqmill.tables.memory import release_memory
from dqmill.tables.options import Options
from dqmill.tables.outline import Outline, untidied_blocks
from dqmill.tables.reader import opened_file

if TYPE_CHECKING:
    import pandas as pd
    from dqmill.tables.batches import Batches

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
_ROWS_A_PIECE = 65_536
_CHECKED_BYTES = 2**21
# A row group of Parquet is held whole while it is written.
_GROUP_ROWS, _GROUP_CELLS = 2**20, 2**22
_NUMBERS = ("integer", "floating", "decimal")
_SQL_TYPES = {
    "integer": "bigint",
    "floating": "double precision",
    "decimal": "numeric",
    "boolean": "boolean",
    "date": "date",
    "datetime64": "timestamp",
}


def write(frame: pd.DataFrame | pd.Series | Batches, path: str | os.PathLike[str]) -> None:
    """Write a frame as the extension says, or to PostgreSQL. An index is kept if it has a name."""
    import pandas as pd
    from dqmill.tables.batches import Batches, Column

    remote = Remote(str(path)) if is_remote(path) else None
    name = remote.name if remote else os.fspath(path)
    writer = partial(_write_database, remote) if remote else _WRITERS.get(Path(path).suffix.lower())
    if isinstance(frame, pd.Series | Column) and frame.name is not None:
        frame = frame.to_frame()
    try:
        if not isinstance(frame, pd.DataFrame | Batches):
            raise DqError(
                f"write() takes a DataFrame and then a path, not a {type(frame).__name__}."
            )
        if writer is None:
            raise DqError(
                "The name does not say which format to write.",
                advice=f"End it with one of {', '.join(_WRITERS)}.",
            )
        release_memory()
        writer(_Rows(frame), Path(path))
    except DqError as error:
        error.file = name
        raise
    record("write", file=name, rows=len(frame))


class _Rows:
    """What is to be written, a batch at a time. A frame is one batch."""

    def __init__(self, table: pd.DataFrame | Batches) -> None:
        import pandas as pd

        self.count = len(table)
        if isinstance(table, pd.DataFrame):
            first = _with_plain_columns(table)
            self.frames: Callable[[], Iterator[pd.DataFrame]] = lambda: iter([first])
            self.texts: Callable[[], Iterator[pa.Table]] = texts_in_slices(first)
        else:
            first = _with_plain_columns(table.head(1))
            if len(first.columns) > len(table.columns):
                table = table.each(with_named_index)
            plain = table.set_axis(first.columns, axis="columns")
            self.frames, self.texts = plain.frames, plain.texts
        self.names, self.dtypes = list(first.columns), list(first.dtypes)

    def kinds(self) -> list[str]:
        """What pandas makes of each column's values."""
        from pandas.api.types import infer_dtype

        found: list[set[str]] = [set() for _ in self.names]
        for frame in self.frames():
            for kinds, (_, column) in zip(found, frame.items(), strict=True):
                if column.dtype != object or column.count():
                    kinds.add(infer_dtype(column))
        return [kinds.pop() if len(kinds) == 1 else "mixed" for kinds in found]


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


def _write_delimited(separator: str, rows: _Rows, path: Path) -> None:
    with replacing(path) as draft:
        for verbatim in (False, True):
            with draft.open("wb") as file:
                file.writelines(csv_bytes(rows.names, rows.texts(), separator, verbatim=verbatim))
            if verbatim or _reads_back(draft, rows):
                break


def _reads_back(path: Path, rows: _Rows) -> bool:
    options = Options(trim=False)
    try:
        with opened_file(path, options) as (content, _):
            reading = Outline(content, options, _CHECKED_BYTES)
            blocks = (cells for _, cells in reading.blocks())
            if content.encoding != "utf-8" or not _are_equal(blocks, rows.texts()):
                return False
            outline = reading.finish(partial(untidied_blocks, path, options))
    except UnreadableFileError:
        return False
    return outline.row_count == rows.count and outline.cells.column_names == rows.names


def _are_equal(these: Iterator[pa.Table], those: Iterator[pa.Table]) -> bool:
    """However each is cut into tables."""
    this, that = next(these, None), next(those, None)
    while this is not None and that is not None:
        count = min(len(this), len(that))
        if not this.slice(0, count).equals(that.slice(0, count)):
            return False
        this = this.slice(count) if count < len(this) else next(these, None)
        that = that.slice(count) if count < len(that) else next(those, None)
    return not any(table and len(table) for table in chain([this, that], these, those))


def _write_json(rows: _Rows, path: Path, *, as_lines: bool) -> None:
    are_bare = [
        dtype.kind == "b" or kind in _NUMBERS
        for dtype, kind in zip(rows.dtypes, rows.kinds(), strict=True)
    ]
    pieces = (piece for table in rows.texts() for piece in table.to_batches(_ROWS_A_PIECE))
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write("" if as_lines else "[\n")
        gap = ""
        for piece in pieces:
            members = map(_json_members, rows.names, piece.columns, are_bare)
            for row in zip(*members, strict=True):
                file.write(f"{gap}{{{', '.join(row)}}}")
                gap = "\n" if as_lines else ",\n"
        file.write(gap if as_lines else "\n]\n")


def _json_members(name: str, cells: pa.Array, bare: bool) -> list[str]:
    """Numbers and booleans keep their types, and decimals all their digits."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    key = encode(name)
    return [
        f"{key}: {cell.lower() if bare and cell and 'inf' not in cell.lower() else encode(cell)}"
        for cell in cells.to_pylist()
    ]


def _write_parquet(rows: _Rows, path: Path) -> None:
    import pyarrow.parquet

    tables = (
        pa.Table.from_arrays([typed_cells(column) for _, column in frame.items()], rows.names)
        for frame in rows.frames()
    )
    held = next(tables)
    size = max(1, min(_GROUP_ROWS, _GROUP_CELLS // len(rows.names)))
    with (
        replacing(path) as draft,
        pyarrow.parquet.ParquetWriter(
            draft, held.schema, compression="snappy", store_schema=False
        ) as file,
    ):
        for table in chain([held.slice(0, 0)], tables):
            held = pa.concat_tables([held, table])
            while len(held) > size:
                file.write_table(held.slice(0, size).combine_chunks())
                held = held.slice(size)
        file.write_table(held.combine_chunks())


def _write_database(remote: Remote, rows: _Rows, _: Path) -> None:
    from dqmill.databases import NewTable, replace_tables

    columns = {
        name: "timestamptz" if getattr(dtype, "tz", None) else _SQL_TYPES.get(kind, "text")
        for name, dtype, kind in zip(rows.names, rows.dtypes, rows.kinds(), strict=True)
    }
    replace_tables(remote, {"": NewTable(columns, postgres_csv(rows.texts()))})


def postgres_csv(cells: pa.Table | Iterable[pa.Table]) -> Iterator[bytes]:
    """All text is quoted, so that only a missing cell is null and no cell ends the data."""
    import pyarrow.csv

    for number, batch in enumerate(batches_of(cells, _ROWS_A_PIECE)):
        options = pyarrow.csv.WriteOptions(include_header=number == 0)
        pyarrow.csv.write_csv(batch, piece := BytesIO(), options)
        yield piece.getvalue()


def _write_workbook(rows: _Rows, path: Path) -> None:
    from dqmill.tables.workbook import open_workbook

    if rows.count > _SHEET_ROWS or len(rows.names) > _SHEET_COLUMNS:
        raise DqError(
            f"A sheet holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns.",
            advice="Write CSV or Parquet instead.",
        )
    texts = pa.concat_tables(rows.texts()).columns
    with open_workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, rows.names, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for position, (name, kind) in enumerate(zip(rows.names, rows.kinds(), strict=True)):
            cells = [cell or "" for cell in texts[position].to_pylist()]
            longest = max(map(len, [name, *cells]))
            sheet.set_column(position, position, min(longest + 2, 60))
            is_exact = rows.dtypes[position].kind != "f"
            values = _as_numbers(cells, is_exact) if kind in _NUMBERS else cells
            sheet.write_column(1, position, values)


def _as_numbers(cells: list[str], is_exact: bool) -> list[float | str]:
    """A spreadsheet keeps 15 digits, so a longer whole number or exact decimal stays text."""

    def fits(cell: str) -> bool:
        whole, _, fraction = cell.lstrip("-").partition(".")
        return len((whole + fraction.rstrip("0") * is_exact).lstrip("0")) <= 15

    return [float(cell) if cell[-1:].isdigit() and fits(cell) else cell for cell in cells]


_WRITERS: dict[str, Callable[[_Rows, Path], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".xlsx": _write_workbook,
    ".json": partial(_write_json, as_lines=False),
    ".jsonl": partial(_write_json, as_lines=True),
    ".parquet": _write_parquet,
}
