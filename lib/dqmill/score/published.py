"""A file as its publisher put it out, with the faults that the reader would otherwise forgive."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from dqmill import tables
from dqmill.portal import standard_format
from dqmill.rules import Source
from dqmill.score.formula import TITLE_ROW
from dqmill.tables import JSON_START, Note, Table

_MOST_LINES = 3
_TROUBLE = re.compile(
    r"\b(errors?|sorry|unavailable|unauthori[sz]ed|forbidden|denied|moved|expired|invalid|please"
    r"|not (found|available|allowed|exist)|no (longer|such)|try again|too many|timed out"
    r"|(under|for) maintenance|bad (gateway|request)|gateway time-?out|rate limit)\b",
    re.IGNORECASE,
)
# In any language. A header may end in a point too, but after a short form such as "No.".
_SENTENCE = re.compile(r"(\S+ ){2,}[^\W\dA-Z]{4,}[.!](\s|$)")


class NoTable(tables.UnreadableFileError):
    """The reader can read this file, but it does not count as a published table."""


@dataclass(frozen=True, eq=False)
class Published(Source):
    """Hands the check engine a file's batches, the first of which has been read already."""

    replay: Callable[[], Iterator[Table]] = lambda: iter(())

    def batches(self) -> Iterator[Table]:
        return self.replay()


def open_published(path: Path, label: str, encoding: str, blanks: list[str]) -> Iterator[Table]:
    """The batches of a file whose format is given as `label`. `blanks` count as empty cells."""
    if not os.path.isfile(path):
        raise NoTable("there is no such file")
    if not os.access(path, os.R_OK):
        # Like a limit, this is no fault of the publisher's.
        raise tables.LimitError("this user may not read the file")
    with open(path, "rb") as file:
        # Whatever can be extracted from it, it is not open data.
        if file.read(5) == b"%PDF-":
            raise tables.BinaryFileError("This is a PDF, not a table.", file=path)
    options: dict[str, Any] = {"encoding": encoding or None}
    if standard_format(label) == "tsv":
        options["separator"] = "\t"
    first, rest = _open(path, options)
    if first.compression:
        raise NoTable(f"it is compressed ({first.compression})")
    if first.format.startswith("json") and standard_format(label) in ("csv", "tsv", "excel"):
        raise NoTable(f"it is listed as {standard_format(label)}, but is JSON")
    if first.format in ("html", "xml") and standard_format(label) != first.format:
        raise NoTable(f"it is {'an HTML page' if first.format == 'html' else 'an XML document'}")
    if len(first.header) < 2 and not first.cells.num_rows:
        raise NoTable("it is one line of text, not a table")
    if is_message(first):
        raise NoTable("it is a message, not a table")
    return (_blanked(batch, blanks) if any(blanks) else batch for batch in chain([first], rest))


def mislabelling(table: Table, label: str) -> str:
    kinds = {
        "csv": "text",
        "tsv": "text",
        "txt": "text",
        "excel": "a workbook",
        "ods": "a workbook",
    }
    listed, found = kinds.get(standard_format(label)), kinds.get(standard_format(table.format))
    differs = listed and found and listed != found
    return f"It is listed as {standard_format(label)}, but is {found}." if differs else ""


def above_header(table: Table) -> Counter[str]:
    return Counter(
        TITLE_ROW if note.kind == "title" else "blank-row"
        for note in table.notes
        if note.set_aside and note.line < table.header_line
    )


def below_header(batch: Table, header: list[str]) -> Table:
    notes = [note for note in batch.notes if note.line >= batch.header_line]
    return replace(batch, header=header, notes=notes)


def _open(path: Path, options: dict[str, Any]) -> tuple[Table, Iterator[Table]]:
    """Where the reader would ask, take what other programs take: the first sheet, or commas."""
    try:
        return _first_batch(path, options)
    except tables.AmbiguousFileError:
        with open(path, "rb") as file:
            # Split on commas, JSON that is no table would pass for a faultless header.
            if JSON_START.match(file.read(2**16).removeprefix(codecs.BOM_UTF8)):
                raise
    try:
        return _first_batch(path, {"sheet": 1} | options)
    except tables.AmbiguousFileError:
        return _first_batch(path, {"separator": ","} | options)


def _first_batch(path: Path, options: dict[str, Any]) -> tuple[Table, Iterator[Table]]:
    batches = tables.open_table(path, keep_all=True, trim=False, **options)
    return next(batches), batches


def _blanked(batch: Table, blanks: list[str]) -> Table:
    import pyarrow.compute as pc

    empty = pa.array(blanks, pa.string())
    columns = [pc.if_else(pc.is_in(column, empty), None, column) for column in batch.cells.columns]
    filled = reduce(pc.or_, map(pc.is_valid, columns)).to_numpy()
    emptied = set(batch.lines[~filled].tolist())
    notes = [note for note in batch.notes if note.line not in emptied]
    return replace(
        batch,
        header=["" if name in blanks else name for name in batch.header],
        cells=pa.table(columns, names=batch.cells.column_names).filter(filled),
        lines=batch.lines[filled],
        notes=notes + [Note("blank_row", line) for line in sorted(emptied)],
    )


def is_message(table: Table) -> bool:
    """Tells a server's message from a very small table. The reader takes both for tables."""
    if table.cells.num_rows >= _MOST_LINES:
        return False
    rows = table.rows(0, _MOST_LINES)
    if table.format == "jsonl" and len(rows) == 1:
        told = dict(zip(map(str.lower, table.header), rows[0], strict=True))
        reasons = " ".join(told.get(key, "") for key in ("message", "detail", "title", "status"))
        return bool(told.get("error") or _TROUBLE.search(reasons))
    # In prose, a space follows each comma.
    if table.format != "csv" or any(not name.startswith(" ") for name in table.header[1:]):
        return False
    lines = [",".join(table.header), *(",".join(n.cells) for n in table.notes if n.kind == "title")]
    if len(table.header) == len(rows) == 1:
        lines += rows[0]
    return any(map(_is_prose, lines))


def _is_prose(line: str) -> bool:
    """A word such as "error" may as well name a column, so it must come with others."""
    has_phrase = any(len(part.split()) > 1 for part in line.split(","))
    return bool(_SENTENCE.search(line[:500]) or (has_phrase and _TROUBLE.search(line)))
