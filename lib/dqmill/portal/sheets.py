"""The project's own tables, changed without losing what people put in them."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
from dqmill.core import VERSION_FIELD, DqError, require_known
from dqmill.tables import EmptyFileError, Table, arrays, read_table

# From a table's columns, the places of the rows that are worth holding.
Pick = Callable[[dict[str, pa.ChunkedArray]], np.ndarray]


def column_key(name: str) -> str:
    """`Publisher ID` is `publisher_id`."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


@dataclass
class Row:
    """Cells by `column_key`. They are kept as written, and trimmed when asked for."""

    cells: dict[str, str]
    line: int | None = None

    def __getitem__(self, key: str) -> str:
        return self.cells.get(key, "").strip()


@dataclass
class Sheet:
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
    def load(cls, path: Path, required: Iterable[str] = (), pick: Pick | None = None) -> "Sheet":
        """A file that is absent or empty gives a sheet without columns."""
        if not path.exists():
            return cls(path)
        original = path.read_bytes()
        try:
            table = read_table(path, keep_all=True, trim=False)
        except EmptyFileError:
            return cls(path, original=original)
        header = _keyed_header(table)
        columns = dict(zip(header, table.cells.columns, strict=True))
        if VERSION_FIELD in columns:
            for version in columns[VERSION_FIELD].unique().to_pylist():
                require_known("score history", (version or "").strip() or None, path)
        if missing := [name for name in required if column_key(name) not in header]:
            raise DqError(
                f"The header lacks {', '.join(missing)}.",
                file=path,
                line=table.header_line,
                advice=f"Its columns are: {', '.join(table.header)[:500]}.",
            )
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

    def add_columns(self, names: Iterable[str]) -> None:
        for name in names:
            if column_key(name) not in self.header:
                self.header[column_key(name)] = name
                self.added.append(name)

    def error(self, row: Row, key: str, problem: str, advice: str | None = None) -> DqError:
        column = self.header.get(key, key)
        return DqError(problem, file=self.path, line=row.line, column=column, advice=advice)

    def was_edited(self) -> bool:
        return self.path.exists() and self.path.read_bytes() != self.original

    def require_text(self) -> None:
        if not self.is_text:
            raise DqError("This table has to be updated.", file=self.path, advice="Save it as CSV.")

    def to_bytes(self) -> bytes:
        """UTF-8, with the file's own separator and line ends."""
        self.require_text()
        # Excel takes a file for UTF-8 only if it has the mark.
        needs_mark = self.original.startswith(codecs.BOM_UTF8) or not self.is_utf8
        top = [*self.titles, self.header.values()]
        return codecs.BOM_UTF8 * needs_mark + self._lines(top, self.rows)

    def appended(self, rows: list[Row]) -> bytes:
        """The whole file with more rows. What it held keeps its bytes, if the header can stay."""
        if self.added or not self.is_utf8:
            whole = Sheet.load(self.path)
            return replace(whole, header=self.header, rows=whole.rows + rows).to_bytes()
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
        return "".join(line.removesuffix("\r\n") + ending for line in lines).encode(
            errors="replace"
        )


def _keyed_header(table: Table) -> dict[str, str]:
    for note in table.notes:
        if note.kind == "long_row" and "".join(note.cells[len(table.header) :]).strip():
            raise DqError(
                "This row has more cells than the header.",
                file=table.path,
                line=note.line,
                advice="Put quotes around a cell that holds the separator.",
            )
    header: dict[str, str] = {}
    for number, name in enumerate(table.header):
        key = column_key(name)
        header[f"{key} {number}" if key in header else key] = name
    return header
