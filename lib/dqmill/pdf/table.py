"""What an extraction gives, here or on Azure, and the folder that it is written to."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dqmill.core import DqError, replacing, short_path, write_whole
from dqmill.notes import counted, say
from dqmill.pdf.document import page_ranges
from dqmill.pdf.extras import NEEDS_OCR
from dqmill.pdf.layout.wording import is_number

if TYPE_CHECKING:
    import pandas as pd


PAGE_COLUMN = "source_page"


class Doubt(NamedTuple):
    """A cell that may be misread. Places count from 1, and the header is row 0."""

    table: int
    page: int
    row: int
    column: int
    text: str
    confidence: float


@dataclass
class PdfTable:
    """One table, perhaps from many pages. A spanning cell's text is in its first row and column."""

    columns: list[str]
    """One distinct name for each column: its headings from the top, joined."""
    header: list[list[str]]
    """The header's rows as printed."""
    title: str = ""
    rows: list[list[str]] = field(default_factory=list)
    row_pages: list[int] = field(default_factory=list)
    spans: list[tuple[int, int, int]] = field(default_factory=list)
    """The row, column and height of each cell of `rows` that covers several rows."""
    grid_pages: list[int] = field(default_factory=list, repr=False)
    """The pages that it is printed on, also those that hold only its header or part of a row."""

    @property
    def pages(self) -> list[int]:
        return sorted(set(self.row_pages))

    def holds_numbers(self, column: int) -> bool:
        """Going by the last rows."""
        texts = [row[column] for row in self.rows[-20:] if row[column]]
        return sum(map(is_number, texts)) > len(texts) / 2

    def filled_rows(self) -> list[list[str]]:
        """The rows, with a cell that covers several repeated in each."""
        rows = [list(row) for row in self.rows]
        for first, column, height in self.spans:
            for row in rows[first + 1 : first + height]:
                row[column] = row[column] or rows[first][column]
        return rows

    def to_frame(self) -> pd.DataFrame:
        """The filled rows as text columns, and `source_page`."""
        import pandas as pd

        rows = [
            [cell or None for cell in row] + [str(page)]
            for row, page in zip(self.filled_rows(), self.row_pages, strict=True)
        ]
        return pd.DataFrame(rows, columns=distinct_names([*self.columns, PAGE_COLUMN]), dtype="str")

    def __str__(self) -> str:
        size = f"{counted(len(self.rows), 'row')}, {counted(len(self.columns), 'column')}"
        place = f", {page_ranges(self.pages)}" if self.rows else ""
        return f"{size}{place}: {(self.title or ', '.join(self.columns))[:70]}"


@dataclass
class Extraction:
    source: str
    tables: list[PdfTable] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)
    """Why each page that gave no table gave none."""
    unread: dict[int, str] = field(default_factory=dict)
    """Why each page that could not be read was not."""
    remarks: dict[int, str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """Where each table was written, if anywhere."""

    def notes(self) -> list[str]:
        notes = [f"No table on {pages}: {why}." for pages, why in _by_reason(self.skipped)]
        notes += [f"Check {pages}: {why}." for pages, why in _by_reason(self.remarks)]
        notes += [] if self._has_failed else self._unread_notes()
        if self.doubts:
            pages = page_ranges(doubt.page for doubt in self.doubts)
            notes.append(f"{counted(len(self.doubts), 'cell')} may be misread, on {pages}.")
        return notes

    def raise_for_unread(self) -> None:
        if self._has_failed:
            raise DqError(" ".join(self._unread_notes()), file=self.source)

    @property
    def _has_failed(self) -> bool:
        """A cover or a photograph does not cost a report the tables of its text pages."""
        return any(why != NEEDS_OCR or not self.tables for why in self.unread.values())

    def _unread_notes(self) -> list[str]:
        return [f"Could not read {pages}: {why}." for pages, why in _by_reason(self.unread)]


def _by_reason(reasons: dict[int, str]) -> list[tuple[str, str]]:
    pages = defaultdict(list)
    for page, reason in reasons.items():
        pages[reason].append(page)
    return [(page_ranges(numbers), reason) for reason, numbers in pages.items()]


def distinct_names(names: Sequence[str]) -> list[str]:
    distinct: list[str] = []
    for number, name in enumerate(names, 1):
        candidate, copy = name or f"column_{number}", 1
        while candidate in distinct:
            copy += 1
            candidate = f"{name or f'column_{number}'}_{copy}"
        distinct.append(candidate)
    return distinct


def write_folder(result: Extraction, folder: Path, pictures: dict[int, Path]) -> None:
    """Writes this PDF's files, and removes those of an earlier run that no longer apply."""
    stem, digits = Path(result.source).stem, max(2, len(str(len(result.tables))))
    for number, table in enumerate(result.tables, 1):
        result.files.append(folder / f"{stem}-table-{number:0{digits}}.csv")
        write_rows(result.files[-1], csv_rows(table))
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


def csv_rows(table: PdfTable) -> list[list[str]]:
    """One line of headings, and each row with its page."""
    names = table.header[0] if len(table.header) == 1 else table.columns
    rows = zip(table.rows, table.row_pages, strict=True)
    return [[*names, PAGE_COLUMN], *([*row, str(page)] for row, page in rows)]


def write_doubts(result: Extraction, path: Path) -> None:
    # Arrow comes with this, and most files have no doubts.
    from dqmill.tables import inert

    write_rows(path, [Doubt._fields, *(d._replace(text=inert(d.text)) for d in result.doubts)])
    say(f"The doubtful cells are listed in {short_path(path)}.")


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
