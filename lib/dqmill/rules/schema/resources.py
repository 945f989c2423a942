"""Reads a resource as its Table Dialect says.

Most dialects are options of the reader. For the rest, the records are laid out here.
"""

import csv
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from dqmill.core import Node, short_path
from dqmill.project import consult
from dqmill.rules.documents import load_rules, refuse_misspelt
from dqmill.rules.sources import Source
from dqmill.tables import (
    EmptyFileError,
    Options,
    Table,
    UnreadableFileError,
    joined,
    read_grid,
    read_table,
    spell_rows,
)

_KEYS = [
    *("header", "headerRows", "headerJoin", "commentRows", "commentChar", "delimiter"),
    *("lineTerminator", "quoteChar", "doubleQuote", "escapeChar", "nullSequence"),
    *("skipInitialSpace", "property", "itemType", "itemKeys", "sheetNumber", "sheetName", "table"),
]
# frictionless writes a format's keys under its name, and calls some of them otherwise.
_GROUPS = ("csv", "json", "excel", "ods", "sql")
_RENAMED = {"keys": "itemKeys"}
_LINE_ENDS = ("\r\n", "\n", "\r")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_WITHOUT_LINES = (".json", ".jsonl", ".ndjson", ".geojson", ".parquet", ".sqlite", ".db")
# A line of the file, and the cells of the record that starts there.
Record = tuple[int, Sequence[str]]


@dataclass(frozen=True, eq=False)
class _Assembled(Source):
    """A table that is put together when first asked for, so that a fault in it is its result."""

    assemble: Callable[[], Table] | None = None

    def _as_written(self) -> Iterator[Table]:
        assert self.assemble
        return iter([self.assemble()])

    def start_reading(self, reader: object = None) -> None:
        pass


def inline(node: Node) -> Node:
    """A schema or dialect, which may be given as a file's name."""
    return load_rules(local(node, node.value)) if isinstance(node.value, str) else node


def local(node: Node, name: str) -> Path:
    """A package may come from anyone, so it names only files in its own folder."""
    if "://" in name:
        raise node.error("Only local files are checked.", "Fetch the file, and name the copy.")
    if os.path.isabs(name) or ".." in Path(name).parts:
        raise node.error("A path must stay inside the package's folder.")
    assert node.file
    return consult(node.file.parent / name)


def stated_dialect(resource: Node) -> Node:
    given = inline(resource["dialect"]) if resource["dialect"] else replace(resource, value={})
    keys = dict(given.of(dict))
    for group in _GROUPS:
        keys |= {_RENAMED.get(k, k): value for k, value in given[group].get(dict, {}).items()}
    if (sheet := keys.pop("sheet", None)) is not None:
        keys["sheetName" if isinstance(sheet, str) else "sheetNumber"] = sheet
    dialect = replace(given, value=keys)
    refuse_misspelt(dialect, _KEYS)
    if dialect["lineTerminator"].get(str, "\n") not in _LINE_ENDS:
        advice = "Save the file with a row on each line."
        raise dialect["lineTerminator"].error("Only a line break can end a row.", advice)
    for key in ("delimiter", "escapeChar"):
        if len(dialect[key].get(str, "").replace("\\t", "\t")) > 1:
            raise dialect[key].error("Only one character is supported.", "Save the file as CSV.")
    return dialect


def source_of(resource: Node, name: str, fields: list[str] | None) -> Source:
    dialect = stated_dialect(resource)
    if resource["data"] and not isinstance(resource["data"].value, str):
        return Source(name, table=_written_out(resource["data"], dialect, fields))
    options = _reader_options(resource, dialect, fields)
    if resource["data"]:
        ending = "." + resource["format"].get(str, "csv").lower()
        content = resource["data"].value.encode()
        options["encoding"] = "utf-8"
        read = partial(_from_parts, lambda: [content], ending, options, dialect, fields)
        return _Assembled(name, assemble=cache(read))
    place = resource["path"] or resource["url"]
    if not (paths := [local(place, part) for part in place.names()]):
        raise resource.error('A resource needs "path" or "data".')
    first = paths[0]
    if len(paths) > 1:
        contents = partial(_contents, paths)
        read = partial(_from_parts, contents, first.suffix, options, dialect, fields)
        return _Assembled(f"{short_path(first)} and its further parts", assemble=cache(read))
    if _needs_layout(first, dialect) or dialect["itemKeys"]:
        read = partial(_read, first, options, dialect, fields)
        return _Assembled(short_path(first), str(first), options, assemble=read)
    return Source.of(first, options)


def _reader_options(resource: Node, dialect: Node, fields: list[str] | None) -> dict[str, Any]:
    sheets = dialect["sheetName"].get(str), dialect["sheetNumber"].get(int)
    options = {
        "header": min(dialect["headerRows"].get(list[int], []), default=None),
        "encoding": resource["encoding"].get(str),
        "separator": dialect["delimiter"].get(str),
        "quote": dialect["quoteChar"].get(str),
        "trim": dialect["skipInitialSpace"].get(bool),
        "sheet": sheets[0] or sheets[1] or dialect["table"].get(str),
        "member": dialect["property"].get(str) or resource["innerpath"].get(str),
    }
    if dialect["header"].get(bool) is False:
        options |= {"header": False, "names": fields}
    options = {key: value for key, value in options.items() if value is not None}
    with dialect.blamed():
        Options(**options)
    return options


def _needs_layout(path: Path, dialect: Node) -> bool:
    is_asked = any(dialect[key].value for key in ("commentChar", "commentRows", "escapeChar"))
    has_lines = path.suffix.lower() not in _WITHOUT_LINES
    return has_lines and (is_asked or len(dialect["headerRows"].each()) > 1)


def _contents(paths: Sequence[Path]) -> list[bytes]:
    try:
        return [path.read_bytes() for path in paths]
    except OSError as error:
        problem = f"The part {short_path(error.filename)} cannot be read: {error.strerror}."
        raise UnreadableFileError(problem) from None


def _from_parts(
    contents: Callable[[], list[bytes]],
    ending: str,
    options: dict[str, Any],
    dialect: Node,
    fields: list[str] | None,
) -> Table:
    """Further parts may repeat the header of the first."""
    first, *others = contents()
    if options.get("header") is not False and first:
        header = first.splitlines(keepends=True)[0]
        others = [part.removeprefix(header) for part in others]
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "table" + (ending if ending[1:].isalnum() else ""))
        parts = filter(None, [first, *others])
        whole.write_bytes(b"".join(p if p.endswith(b"\n") else p + b"\n" for p in parts))
        return _read(whole, options, dialect, fields)


def _read(path: Path, options: dict[str, Any], dialect: Node, fields: list[str] | None) -> Table:
    if not _needs_layout(path, dialect):
        table = joined(list(Source.of(path, options).batches()))
        return _with_keys(table, dialect["itemKeys"].names()) if dialect["itemKeys"] else table
    plain = options | {"header": False, "names": None, "keep_all": True, "trim": False}
    if path.suffix.lower() in _WORKBOOKS:
        table = read_table(path, **plain)
        records = _every_line(table)
    else:
        table = read_table(path, **plain | {"separator": "none", "quote": "none"})
        separator = Options(**options).separator or ("\t" if ".tsv" in path.suffixes else ",")
        records = list(_parsed(_every_line(table), separator, dialect))
    laid_out = _laid_out(records, dialect, fields)
    kinds = (table.types.get(name, frozenset()) for name in table.cells.column_names)
    types = dict(zip(laid_out.cells.column_names, kinds, strict=False)) if table.types else {}
    return replace(
        laid_out, path=table.path, format=table.format, encoding=table.encoding, types=types
    )


def _with_keys(table: Table, keys: list[str]) -> Table:
    found = [key for key in keys if key in table.cells.column_names]
    if not found:
        raise UnreadableFileError('The records have none of the "itemKeys".')
    return replace(table, header=found, cells=table.cells.select(found))


def _every_line(table: Table) -> list[Record]:
    cells = {note.line: note.cells for note in table.notes if note.set_aside}
    cells |= zip(table.lines.tolist(), table.rows(0, len(table.lines)), strict=True)
    return [(line, cells.get(line, ())) for line in range(1, max(cells, default=0) + 1)]


def _parsed(lines: list[Record], separator: str, dialect: Node) -> Iterator[Record]:
    """A comment is one cell, whatever quotes it holds."""
    mark, quote = dialect["commentChar"].get(str), dialect["quoteChar"].get(str, '"')
    headers = dialect["headerRows"].get(list[int], [])
    comments = dialect["commentRows"].get(list[int], [])
    texts = ["".join(cells) for _, cells in lines]
    at = 0

    def following() -> Iterator[str]:
        nonlocal at
        while at < len(texts):
            at += 1
            yield texts[at - 1] + "\n"

    reader = csv.reader(
        following(),
        delimiter=separator,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        escapechar=dialect["escapeChar"].get(str, "").replace(quote, "") or None,
        skipinitialspace=dialect["skipInitialSpace"].get(bool, False),
        strict=True,
    )
    for number in count(1):
        if (line := at + 1) > len(texts):
            return
        if number in comments or (mark and number not in headers and texts[at].startswith(mark)):
            at += 1
            yield line, [texts[line - 1]]
            continue
        try:
            cells = next(reader)
        except csv.Error as error:
            advice = "Correct its quotes, or the package's dialect."
            problem = f"This row does not fit the dialect: {error}."
            raise UnreadableFileError(problem, line=line, advice=advice) from None
        yield line, cells


def _laid_out(records: list[Record], dialect: Node, fields: list[str] | None) -> Table:
    mark, comments = dialect["commentChar"].get(str), dialect["commentRows"].get(list[int], [])
    has_header = dialect["header"].get(bool, True)
    headers = dialect["headerRows"].get(list[int], []) if has_header else []
    kept = {
        number: (line, cells)
        for number, (line, cells) in enumerate(records, 1)
        if number in headers
        or not (number in comments or (mark and cells and cells[0].startswith(mark)))
    }
    if has_header and not headers:
        headers = [number for number, (_, cells) in kept.items() if any(cells)][:1]
    if not kept or (has_header and not (headers and kept.keys() >= set(headers))):
        raise EmptyFileError("The file ends before its header.")
    last = max(headers, default=0)
    rows = [record for number, record in kept.items() if number > last]
    if headers:
        names = _joined([kept[n][1] for n in headers], dialect["headerJoin"].get(str, " "))
        rows.insert(0, (kept[last][0], names))
    options = {"header": 1} if headers else {"header": False, "names": fields}
    [table] = read_grid([cells for _, cells in rows], keep_all=True, trim=False, **options)
    lines = np.array([0, *(line for line, _ in rows)])
    notes = [note._replace(line=int(lines[note.line])) for note in table.notes]
    header_line = int(lines[table.header_line])
    return replace(table, lines=lines[table.lines], notes=notes, header_line=header_line)


def _joined(rows: list[Sequence[str]], joint: str) -> list[str]:
    """An upper heading also stands over the blanks to its right."""
    filled = [list(row) for row in zip(*zip_longest(*rows, fillvalue=""), strict=True)]
    for row in filled[:-1]:
        for place in range(1, len(row)):
            row[place] = row[place] or row[place - 1]
    return [joint.join(dict.fromkeys(filter(None, parts))) for parts in zip(*filled, strict=True)]


def _written_out(data: Node, dialect: Node, fields: list[str] | None) -> Table:
    """Rows that stand in the descriptor, numbered as in a CSV file."""
    if isinstance(data.value, dict) and dialect["property"]:
        data = data[dialect["property"].of(str)]
    rows = [row.of(list, dict) for row in data.each()]
    if len(set(map(type, rows))) > 1:
        raise data.error("Rows must be all lists or all mappings.")
    if not rows or isinstance(rows[0], dict):
        found = dict.fromkeys([*(fields or []), *(key for row in rows for key in row)])
        keys = dialect["itemKeys"].names() or list(found)
        rows, dialect = [keys, *([row.get(key) for key in keys] for row in rows)], Node({})
    texts, types = spell_rows(rows)
    with data.blamed():
        table = _laid_out(list(enumerate(texts, 1)), dialect, fields)
    named = {name: types.get(at, frozenset()) for at, name in enumerate(table.cells.column_names)}
    return replace(table, format="json", types=named)
