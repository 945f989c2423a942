"""The folder that `dq extract` writes."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from dqmill.core import replacing, short_path, write_whole
from dqmill.notes import say
from dqmill.pdf.table import PAGE_COLUMN, Doubt, Extraction, PdfTable


def write_folder(result: Extraction, folder: Path, pictures: dict[int, Path]) -> None:
    """Writes this PDF's files, and removes those of an earlier run that no longer apply."""
    stem, digits = Path(result.source).stem, max(2, len(str(len(result.tables))))
    for number, table in enumerate(result.tables, 1):
        result.files.append(folder / f"{stem}-table-{number:0{digits}}.csv")
        write_rows(result.files[-1], printed_rows(table))
    written = list(result.files)
    for number, picture in pictures.items():
        written.append(folder / "review" / f"{stem}-page-{number:04}.png")
        write_whole(written[-1], picture.read_bytes())
    if result.doubts:
        written.append(folder / "review" / f"{stem}-doubtful-cells.csv")
        write_doubts(result, written[-1])
    ours = re.compile(rf"{re.escape(stem)}-(table-\d+\.csv|page-\d+\.png|doubtful-cells\.csv)")
    for path in {*folder.glob("*"), *folder.glob("review/*")}.difference(written):
        if ours.fullmatch(path.name):
            path.unlink()


def printed_rows(table: PdfTable) -> list[list[str]]:
    """The table as printed, every header row included, and then each row's page."""
    first, *lower = table.header or [table.columns]
    pages = [table.row_pages[0] if table.rows else ""] * len(lower) + table.row_pages
    rows = zip(lower + table.rows, pages, strict=True)
    return [[*first, PAGE_COLUMN], *([*row, str(page)] for row, page in rows)]


def write_doubts(result: Extraction, path: Path) -> None:
    # Arrow comes with this, and most files have no doubts.
    from dqmill.tables import inert

    write_rows(path, [Doubt._fields, *(d._replace(text=inert(d.text)) for d in result.doubts)])
    say(f"The doubtful cells are listed in {short_path(path)}.")


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
