"""Each table as files to download, and as pieces for its page to browse."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import md5_of_file
from dqmill.notes import say
from dqmill.release import SHEET_ROWS, WRITERS, Edition, SheetLimitError, typed
from dqmill.site import folder
from dqmill.site.shape import Table
from dqmill.tables import csv_bytes, inert

FORMATS = {"csv": "CSV", "xlsx": "Workbook", "sqlite": "SQLite", "parquet": "Parquet"}
MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "sqlite": "application/vnd.sqlite3",
    "parquet": "application/vnd.apache.parquet",
}
# Parts aim at this share of the largest file, by the size of a trial with so many rows.
_FILL, _TRIAL_ROWS = 0.85, 20_000
_PIECE_BYTES = 500_000


@dataclass(frozen=True)
class Download:
    format: str
    path: str
    size: int
    first_row: int
    last_row: int


def write_downloads(site: Path, table: Table, stem: str, edition: Edition) -> list[Download]:
    """A file that would be too large for a host comes in parts, each whole in itself."""
    (site / "downloads").mkdir(exist_ok=True)
    own = replace(edition, release=replace(edition.release, tables={table.name: table.released}))
    numbers = typed(table.released, table.cells)

    def write(format: str, start: int, count: int, file: Path) -> None:
        file.unlink(missing_ok=True)
        if format == "csv":
            cells = _inert(table.cells.slice(start, count))
            with file.open("wb") as stream:
                stream.writelines(csv_bytes(list(map(inert, table.columns)), cells))
        else:
            WRITERS[format]([replace(numbers, cells=numbers.cells.slice(start, count))], own, file)

    found = []
    for format in FORMATS:
        scratch = site / f"downloads/.{format}"
        try:
            parts = _in_parts(partial(write, format), len(table.cells), scratch)
        except SheetLimitError as error:
            say(f"{error.problem} The site offers it in the other formats.")
            for file in scratch.parent.glob(f"{scratch.name}*"):
                file.unlink()
            continue
        for number, (file, start, count) in enumerate(parts, 1):
            path = f"downloads/{stem}{f'.part{number}' * (len(parts) > 1)}.{format}"
            size = file.rename(site / path).stat().st_size
            found.append(Download(format, path, size, start + 1, start + count))
    return found


def _in_parts(
    write: Callable[[int, int, Path], None], rows: int, scratch: Path
) -> list[tuple[Path, int, int]]:
    """Each file, with the place of its first row and their number."""
    size = max(rows, 1)
    if rows > _TRIAL_ROWS:
        write(rows // 2 - _TRIAL_ROWS // 2, _TRIAL_ROWS, scratch)
        fitting = int(_FILL * folder.LARGEST_FILE / scratch.stat().st_size * _TRIAL_ROWS)
        size = max(1, min(fitting, SHEET_ROWS))
        scratch.unlink()
    waiting = [(start, min(size, rows - start)) for start in range(0, max(rows, 1), size)]
    parts = []
    while waiting:
        start, count = waiting.pop(0)
        write(start, count, file := scratch.with_name(f"{scratch.name}{start}"))
        if count > 1 and file.stat().st_size > folder.LARGEST_FILE:
            waiting[:0] = [(start, count // 2), (start + count // 2, count - count // 2)]
        else:
            parts.append((file, start, count))
    return parts


def _inert(cells: pa.Table) -> pa.Table:
    """Readers open CSV in spreadsheets, which would run a cell that looks like a formula."""
    for place, name in enumerate(cells.column_names):
        column = cells[place].combine_chunks()
        signed = pc.match_substring_regex(column, r"^[\pZ\pC]*[-=@+＝＠－＋\t\r\n]").fill_null(
            False
        )
        if signed.true_count:
            safe = pa.array(map(inert, column.filter(signed).to_pylist()), pa.string())
            cells = cells.set_column(place, name, pc.replace_with_mask(column, signed, safe))
    return cells


def write_pieces(site: Path, cells: pa.Table, stem: str) -> int:
    """Returns their number. Each holds some rows, as a list for each column."""
    size = max(1, _PIECE_BYTES * len(cells) // max(cells.nbytes, 1))
    starts = range(0, len(cells), size)
    for number, start in enumerate(starts):
        columns = [column.fill_null("").to_pylist() for column in cells.slice(start, size).columns]
        folder.write_data(site, f"rows/{stem}/{number}", columns)
    return len(starts)


def write_descriptions(site: Path, edition: Edition, downloads: dict[str, list[Download]]) -> None:
    """The README, the changes, and a Data Package of the CSV files, part by part."""
    resources = [
        {
            "name": Path(download.path).stem,
            "path": Path(download.path).name,
            "format": "csv",
            "encoding": "utf-8",
            "bytes": download.size,
            "hash": md5_of_file(site / download.path),
            "schema": table.schema,
        }
        for name, table in edition.release.tables.items()
        for download in downloads[name]
        if download.format == "csv"
    ]
    package = json.dumps(
        edition.metadata() | {"resources": resources}, indent=2, ensure_ascii=False
    )
    texts = {
        "datapackage.json": package,
        "README.md": edition.readme(),
        "CHANGES.md": edition.changes(),
    }
    for name, text in texts.items():
        folder.write_text(site / "downloads" / name, text)
