"""Tables that people keep by hand, read and changed without losing what they put in them."""

import codecs
import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from dqmill.core import VERSION_FIELD, DqError, locked, require_known, write_together
from dqmill.project import Project
from dqmill.tables import arrays
from dqmill.tables.csv_text import inert
from dqmill.tables.errors import AmbiguousFileError, EmptyFileError
from dqmill.tables.reader import read_table
from dqmill.tables.table import Table

MOST_SHEETS = 20
# From a table's columns, the places of the rows that are worth holding.
Pick = Callable[[dict[str, pa.ChunkedArray]], np.ndarray]


def column_key(name: str) -> str:
    """`Publisher ID` is `publisher_id`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


@dataclass(slots=True)
class Row:
    """Cells by `column_key`. They are kept as written, and trimmed when asked for."""

    cells: dict[str, str]
    line: int | None = None

    def __getitem__(self, key: str) -> str:
        return self.cells.get(key, "").strip()

    def trimmed(self) -> dict[str, str]:
        return {key: cell.strip() for key, cell in self.cells.items()}

    def values(self) -> dict[str, str]:
        """The cells as a spreadsheet shows them: without an apostrophe before a formula."""
        cells = self.trimmed().items()
        return {key: cell.removeprefix("'") if _is_formula(cell) else cell for key, cell in cells}


@dataclass
class HandTable:
    """`header` gives each column's name as written, by its key."""

    path: Path
    header: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    titles: list[tuple[str, ...]] = field(default_factory=list)
    separator: str = ","
    original: bytes = b""
    is_text: bool = True
    is_utf8: bool = True
    added: list[str] = field(default_factory=list)

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        required: Sequence[str] = (),
        *,
        optional: Sequence[str] = (),
        kind: str | None = None,
        sheet: str | None = None,
        pick: Pick | None = None,
    ) -> Self:
        """Refuses a row with too many cells, and a column of the caller's that is there twice.

        A stored format gives its `kind`, so that a later layout is refused.
        """
        path = Path(path)
        # Taken first, so that an edit made while the table is read shows in `was_edited`.
        original = path.read_bytes() if path.is_file() else b""
        table = _only_table(path, required, sheet)
        header = _keyed(table.header, [*required, *optional])
        columns = dict(zip(header, table.columns, strict=True))
        if kind and VERSION_FIELD in columns:
            for version in columns[VERSION_FIELD].unique().to_pylist():
                require_known(kind, (version or "").strip() or None, path)
        _require_columns(table, header, required, optional)
        _refuse_long_rows(table)
        cells, lines = table.cells, table.lines
        if pick and len(lines):
            places = pick(columns)
            cells, lines = cells.take(arrays.numbers(places)), lines[places]
        texts = [[cell or "" for cell in column.to_pylist()] for column in cells.columns]
        rows = [
            Row(dict(zip(header, row, strict=True)), line)
            for line, *row in zip(lines.tolist(), *texts, strict=True)
        ]
        return cls(
            path,
            header,
            rows,
            titles=[note.cells for note in table.notes if note.kind == "title"],
            separator=table.separator or ",",
            original=original,
            is_text=table.format == "csv" and not table.compression,
            is_utf8=codecs.lookup(table.encoding or "utf-8").name.startswith(("utf-8", "ascii")),
        )

    @classmethod
    def load(cls, path: Path, required: Sequence[str] = (), **options: Any) -> Self:
        """As `read`, but a file that is absent or empty gives a table without columns."""
        if not path.exists():
            return cls(path)
        try:
            return cls.read(path, required, **options)
        except EmptyFileError:
            return cls(path, original=path.read_bytes())

    @classmethod
    @contextmanager
    def editing(cls, path: Path, required: Sequence[str] = (), **options: Any) -> Iterator[Self]:
        """Load a table, and save what the block changes, while no other command can.

        with HandTable.editing(path, ["value", "standard"]) as table:
            table.append({"value": "Sgt", "standard": "sergeant"})
        """
        with locked(Project.find().state_dir / f"{path.name}.lock"):
            table = cls.load(path, required, **options)
            before = [dict(row.cells) for row in table.rows]
            yield table
            if [row.cells for row in table.rows[: len(before)]] != before:
                table.save(table.to_bytes())
            elif table.added or len(table.rows) > len(before):
                table.save(table.appended(table.rows[len(before) :]))

    def records(self) -> list[tuple[int, dict[str, str]]]:
        """The line and the trimmed cells of each row that is not blank."""
        found = ((row.line or 0, row.trimmed()) for row in self.rows)
        return [(line, cells) for line, cells in found if any(cells.values())]

    def entries(self, required: Sequence[str], hint: str = "") -> list[tuple[int, dict[str, str]]]:
        """Each entry's line and filled values, of which none that is `required` may be lacking."""
        entries = []
        for row in self.rows:
            filled = {key: value for key, value in row.values().items() if value}
            is_remark = filled.keys().isdisjoint(required)
            # As where two tables were pasted together.
            is_header = all(_letters(row[key]) == _letters(key) for key in required)
            if is_remark or is_header:
                continue
            for key in required:
                if key not in filled:
                    advice = f"Fill it in, or remove the row. {hint}".rstrip()
                    raise self.error(row, key, "This cell is empty.", advice)
            entries.append((row.line or 0, filled))
        return entries

    def add_columns(self, names: Iterable[str]) -> None:
        for name in names:
            if column_key(name) not in self.header:
                self.header[column_key(name)] = name
                self.added.append(name)

    def append(self, values: Mapping[str, str]) -> None:
        self.rows.append(Row({}))
        self.update(self.rows[-1], values)

    def update(self, row: Row, values: Mapping[str, str]) -> None:
        """Set some cells, adding their columns if need be. No spreadsheet will run them."""
        self.add_columns(name for name in values if name not in self.header)
        for name, value in values.items():
            key = name if name in self.header else column_key(name)
            row.cells[key] = f"'{value}" if _is_formula(value) else value

    def error(self, row: Row, key: str, problem: str, advice: str | None = None) -> DqError:
        column = self.header.get(key, key)
        return DqError(problem, file=self.path, line=row.line, column=column, advice=advice)

    def was_edited(self) -> bool:
        return self.path.exists() and self.path.read_bytes() != self.original

    def require_text(self) -> None:
        if not self.is_text:
            raise DqError("This table has to be updated.", file=self.path, advice="Save it as CSV.")

    def save(self, content: bytes) -> None:
        """Write what `to_bytes` or `appended` gave. A lock does not keep a spreadsheet out."""
        if self.was_edited():
            problem = "This file was saved by another program just now, so it was left alone."
            raise DqError(problem, file=self.path, advice="Try again.")
        write_together({self.path: content})

    def to_bytes(self) -> bytes:
        """UTF-8, with the file's own separator and line ends."""
        self.require_text()
        # Excel takes a file for UTF-8 only if it has the mark.
        needs_mark = self.original.startswith(codecs.BOM_UTF8) or not self.is_utf8
        top = [*self.titles, self.header.values()]
        return codecs.BOM_UTF8 * needs_mark + self._lines(top, self.rows)

    def appended(self, rows: list[Row]) -> bytes:
        """The whole file with more rows. What it held keeps its bytes, if the header can stay."""
        self.require_text()
        if self.added or not self.is_utf8:
            # This table may hold only the rows that were picked. Added columns come last.
            stored = self.load(self.path).rows
            old = [Row(dict(zip(self.header, row.cells.values(), strict=False))) for row in stored]
            return replace(self, rows=old + rows).to_bytes()
        unended = [] if self.original.endswith((b"\n", b"\r")) else [()]
        return self.original + self._lines(unended, rows)

    def _lines(self, top: Iterable[Iterable[str]], rows: list[Row]) -> bytes:
        first_end = re.search(rb"\r\n|\r\0\n|\n", self.original)
        ending = "\r\n" if first_end and first_end[0] != b"\n" else "\n"
        lines: list[str] = []
        # With its own line end, csv quotes a cell that holds either half of it.
        writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=self.separator)
        writer.writerows(top)
        writer.writerows([row.cells.get(key, "") for key in self.header] for row in rows)
        text = "".join(line.removesuffix("\r\n") + ending for line in lines)
        return text.encode(errors="replace")


def _is_formula(cell: str) -> bool:
    """Such a cell is stored with an apostrophe before it. One that has its own gets another."""
    return inert(bare := cell.lstrip("'")) != bare


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _keyed(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """`LeftID` or `Value:` stands for a known column that no other name spells better."""
    keys = list(map(column_key, names))
    lacking = {_letters(key): key for key in map(column_key, known) if key not in keys}
    header: dict[str, str] = {}
    for number, (plain, name) in enumerate(zip(keys, names, strict=True)):
        key = lacking.get(_letters(name), plain)
        header[f"{key} {number}" if key in header else key] = name
    return header


def _only_table(path: Path, required: Sequence[str], sheet: str | None) -> Table:
    """Of a workbook's several sheets, the one that has the columns."""
    try:
        return read_table(path, sheet=sheet, keep_all=True, trim=False)
    except AmbiguousFileError as error:
        if not required:
            raise
        wanted = set(map(column_key, required))
        fitting = [one for one in _sheets(path) if wanted <= set(_keyed(one.header, required))]
        if len(fitting) == 1:
            return fitting[0]
        error.advice = f"Save just the table with the columns {', '.join(required)}, as a CSV file."
        raise


def _sheets(path: Path) -> Iterator[Table]:
    for sheet in range(1, MOST_SHEETS + 1):
        with suppress(DqError):
            yield read_table(path, sheet=sheet, keep_all=True, trim=False)


def _require_columns(
    table: Table, header: dict[str, str], required: Sequence[str], optional: Sequence[str]
) -> None:
    repeated = {key.partition(" ")[0] for key in header if " " in key}
    if missing := [name for name in required if column_key(name) not in header]:
        problem = f"The header lacks {', '.join(missing)}."
        present = ", ".join(table.header)
        advice = f"The table needs the columns {', '.join(required)}, and has: {present:.500}."
    elif twice := [name for name in (*required, *optional) if column_key(name) in repeated]:
        problem = f"The header has more than one column {', '.join(dict.fromkeys(twice))}."
        advice = "Remove or rename all but one."
    else:
        return
    raise DqError(problem, file=table.path, line=table.header_line, advice=advice)


def _refuse_long_rows(table: Table) -> None:
    for note in table.notes:
        if note.kind == "long_row" and "".join(note.cells[len(table.header) :]).strip():
            raise DqError(
                "This row has more cells than the header.",
                file=table.path,
                line=note.line,
                advice="Put quotes around a cell that holds the separator.",
            )
