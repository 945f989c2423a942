"""Rows as a CSV file in which no spreadsheet finds a formula."""

import tempfile
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import csv_bytes, csv_line, inert
from flask import Response, send_file

# Only cells that start with something else than a letter or digit need a closer look.
_SUSPECT = r"^[^\pL\pN]"


def download(name: str, columns: Sequence[str], batches: Iterable[pa.Table]) -> Response:
    """It is written in full first, so that an error cannot leave a short file that looks whole."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        file.write(f"{csv_line(list(map(inert, columns)))}\n".encode())
        for batch in batches:
            cells = pa.table(list(map(_inert_cells, batch.columns)), batch.column_names)
            _, *rows = csv_bytes(columns, cells)
            file.writelines(rows)
        file.seek(0)
    except BaseException:
        file.close()
        raise
    plain = "".join(mark if mark.isalnum() else "_" for mark in name)
    return send_file(file, "text/csv", as_attachment=True, download_name=f"{plain}.csv")


def _inert_cells(column: pa.ChunkedArray) -> pa.Array:
    cells = column.combine_chunks()
    suspect = pc.match_substring_regex(cells, _SUSPECT).fill_null(False)
    mended = pa.array(map(inert, cells.filter(suspect).to_pylist()), cells.type)
    return pc.replace_with_mask(cells, suspect, mended)
