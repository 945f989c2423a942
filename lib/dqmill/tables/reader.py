"""Reading a table."""

import csv
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from dqmill.tables.errors import EmptyFileError
from dqmill.tables.table import Note, Table


def read_table(
    path: str | os.PathLike[str], *, keep_all: bool = False, trim: bool = True, **options: Any
) -> Table:
    import charset_normalizer

    raw = Path(path).read_bytes()
    if raw[:2] == b"PK":
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheet = book.get_sheet_by_name(options.get("sheet") or book.sheet_names[0])
        rows = [
            (n, [str(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in r])
            for n, r in enumerate(sheet.to_python(skip_empty_area=False), 1)
        ]
    else:
        text = str(
            charset_normalizer.from_bytes(
                raw, cp_isolation=["utf_8", "utf_16", "cp1252", "latin_1"], threshold=1.0
            ).best()
        )
        reader = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=options.get("separator") or max(",;\t|", key=text.partition("\n")[0].count),
        )
        rows, line = [], 1
        for row in reader:
            rows.append((line, row))
            line = reader.line_num + 1
    notes = [Note("blank_row", n, tuple(r), True) for n, r in rows if not any(r)]
    rows = [(n, [c.strip() for c in r] if trim else r) for n, r in rows if any(r)]
    if not rows:
        raise EmptyFileError("The file is empty.", file=path)
    (header_line, header), *rows = rows
    width = len(header)
    notes += [
        Note("short_row" if len(r) < width else "long_row", n, tuple(r))
        for n, r in rows
        if len(r) != width
    ]
    columns = [
        pa.array([r[i] or None if i < len(r) else None for _, r in rows], pa.string())
        for i in range(width)
    ]
    names = [
        h if h and h not in header[:i] else f"{h or 'column'}_{i + 1}" for i, h in enumerate(header)
    ]
    return Table(
        os.fspath(path),
        header,
        header_line,
        pa.table(columns, names),
        np.array([n for n, _ in rows], dtype=np.int64),
        notes,
        "csv",
        None,
        "utf-8",
        ",",
    )


def open_table(path: str | os.PathLike[str], **options: Any) -> Iterator[Table]:
    yield read_table(path, **options)


def read(path: str | os.PathLike[str], *, trace: bool = False, **options: Any) -> Any:
    table = read_table(path, **options)
    frame = table.cells.to_pandas()
    if trace:
        frame["source_file"] = os.fspath(path).rpartition("/data/")[2]
        frame["source_line"] = table.lines.astype(str)
    frame.attrs["source"] = os.fspath(path)
    return frame


def write(frame: Any, path: str | os.PathLike[str]) -> None:
    from dqmill.files import write_whole

    write_whole(path, frame.to_csv(index=False, lineterminator="\n"))
