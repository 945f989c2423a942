"""The project's own tables, changed without losing what people put in them."""

import csv
import os
import re
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from dqmill.errors import DqError
from dqmill.files import replacing
from dqmill.tables import EmptyFileError, read_table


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
    added: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path, required: Iterable[str] = ()) -> "Sheet":
        """A file that is absent or empty gives a sheet without columns."""
        try:
            original = path.read_bytes()
            table = read_table(path, keep_all=True, trim=False)
        except FileNotFoundError:
            return cls(path)
        except EmptyFileError:
            return cls(path, original=original)
        for note in table.notes:
            if note.kind == "long_row" and "".join(note.cells[len(table.header) :]).strip():
                raise DqError(
                    "This row has more cells than the header.",
                    file=path,
                    line=note.line,
                    advice="Put quotes around a cell that holds the separator.",
                )
        header: dict[str, str] = {}
        for number, name in enumerate(table.header):
            key = column_key(name)
            header[f"{key} {number}" if key in header else key] = name
        if missing := [name for name in required if column_key(name) not in header]:
            raise DqError(
                f"The header lacks {', '.join(missing)}.",
                file=path,
                line=table.header_line,
                advice=f"Its columns are: {', '.join(table.header)}.",
            )
        columns = [[cell or "" for cell in column.to_pylist()] for column in table.cells.columns]
        rows = [
            Row(dict(zip(header, cells, strict=True)), line)
            for line, *cells in zip(table.lines.tolist(), *columns, strict=True)
        ]
        titles = [note.cells for note in table.notes if note.kind == "title"]
        is_text = table.format == "csv" and not table.compression
        return cls(path, header, rows, titles, table.separator or ",", original, is_text)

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
        ending = "\r\n" if self.original.partition(b"\n")[0].endswith(b"\r") else "\n"
        lines: list[str] = []
        # With its own line end, csv quotes a cell that holds either half of it.
        writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=self.separator)
        writer.writerows([*self.titles, self.header.values()])
        writer.writerows([row.cells.get(key, "") for key in self.header] for row in self.rows)
        had_mark = self.original.startswith(b"\xef\xbb\xbf")
        text = "".join(line.removesuffix("\r\n") + ending for line in lines)
        return text.encode("utf-8-sig" if had_mark else "utf-8", "replace")


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Write every file in full before any takes its place, and let no signal come between them."""
    with _signals_deferred(), ExitStack() as stack:
        for path, content in contents.items():
            if not path.exists() or path.read_bytes() != content:
                stack.enter_context(replacing(path)).write_bytes(content)


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Two commands that rewrite one project's tables would lose each other's rows."""
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DqError(
                "Another dq command is working on these tables.",
                file=folder,
                advice="Wait until it ends.",
            ) from None
        yield
    finally:
        os.close(handle)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    caught: list[int] = []
    in_main_thread = threading.current_thread() is threading.main_thread()
    kinds = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if in_main_thread else ()
    handlers = {
        kind: signal.signal(kind, lambda number, _: caught.append(number)) for kind in kinds
    }
    try:
        yield
    finally:
        for kind, handler in handlers.items():
            signal.signal(kind, handler)
        for number in caught:
            signal.raise_signal(number)
