"""Telling people what the reader did with their file."""

import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import short_path
from dqmill.notes import counted, notes_dir, record, say
from dqmill.tables import arrays
from dqmill.tables.csv_text import csv_line, inert
from dqmill.tables.errors import argument
from dqmill.tables.formats.text import UNICODE, configured_encoding
from dqmill.tables.reader import read_table
from dqmill.tables.table import Note, Table
from dqmill.tables.tidy import settle_long_rows

# Each column, as its chunks.
Columns = Iterable[Iterable[pa.Array]]

_JUDGED_CELLS = 200
_NOUNS = {
    "past_last_line": "later row",
    "title": "title row",
    "total": "total row",
    "units": "units row",
    "bad_quote": "row",
    "no_result": "row",
    "metadata": "metadata row",
    "column_numbers": "column-number row",
    "unequal_total": "total",
    "needed_total": "total",
    "cut_cell": "row",
    "other_title": "further table",
}
_KEPT = {
    "short_row": "padded {} with empty cells",
    "long_row": "put the extra cells of {} in new columns",
    "bad_quote": "kept the stray quotes of {}",
    "no_result": "left empty the formulas with no saved result in {}",
    "unequal_total": "kept {} among the rows, as it is not a sum of rows above it",
    "needed_total": "kept {} among the rows, as totals hold figures that no other row has",
    "cut_cell": "the file may be cut off: it has no final line end, and the last cell of {} is "
    "shorter than those above it",
    "summary": "took {} above the table for titles; `dq read --list` shows every table",
    "other_title": "read on into {} with the same header; `dq read --list` shows each table",
    "merged_number": "kept {} in the top row only, so that an amount counts once",
}


def read_aloud(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read for a person: cut no cell, and say what was guessed and set aside."""
    return told(read_table(path, **options), options)


def told(table: Table, options: dict[str, Any]) -> Table:
    if options.get("keep_all"):
        table = settle_long_rows(table, options.get("long_rows", "refuse"))
    tell(table, options)
    return table


def tell(table: Table, options: dict[str, Any], columns: Columns | None = None) -> None:
    """An outline comes with the `columns` of the whole table."""
    remarks = _remarks(table)
    if options.get("encoding") is None and (remark := encoding_remark(table, columns)):
        remarks.append(remark)
    for remark in remarks:
        say(f"{short_path(table.path)}: {remark}")
    _leave_for_the_build(table, options.get("member"))


def _leave_for_the_build(table: Table, member: str | None) -> None:
    aside = [note for note in table.notes if note.set_aside]
    place = f"\0{member}\0{table.header_line}\0{table.header}"
    identity = zlib.crc32(os.fsencode(f"{table.path}\0{table.sheet}{place}"))
    counts = {"rows": table.row_count, "set_aside": len(aside)}
    reasons = Counter(note.kind for note in aside)
    record(
        "read",
        file=table.path,
        part=member or table.sheet,
        table=identity,
        **counts,
        reasons=reasons,
    )
    if aside and (folder := notes_dir()):
        name = f"set-aside-{os.path.basename(table.path)[:40]}-{identity:08x}.csv"
        rows = [["file", "line", "reason", "cells"]]
        rows += [
            [short_path(table.path), str(note.line), note.kind, inert(csv_line(note.cells))]
            for note in aside
        ]
        (folder / name).write_bytes(
            "".join(f"{csv_line(row)}\n" for row in rows).encode(errors="replace")
        )


def _remarks(table: Table) -> list[str]:
    groups: dict[tuple[str, bool], list[Note]] = defaultdict(list)
    upper = [line for note in table.notes if note.kind == "joined_header" for line in note.cells]
    for note in table.notes:
        if note.kind != "title" or str(note.line) not in upper:
            groups[note.kind, note.set_aside].append(note)
    aside = [_tally(notes) for (_, set_aside), notes in groups.items() if set_aside]
    if blank := groups.get(("blank_column", False)):
        aside.append(counted(len(blank), "blank column"))
    said = [f"set aside {', '.join(aside)}."] if aside else []
    said += [
        f"{wording.format(_tally(groups[kind, False]))}."
        for kind, wording in _KEPT.items()
        if (kind, False) in groups
    ]
    for note in groups.get(("other_sheet", False), []):
        others = ", ".join(f'"{name}"' for name in note.cells)
        said.append(f'read the sheet "{table.sheet}", and not the hidden or note sheets {others}.')
    for note in groups.get(("member", False), []):
        said.append(f'read the records under "{note.cells[0]}", and no other key.')
    if upper:
        said.append(f"joined lines {upper[0]} to {table.header_line} into one header.")
    if ("row_names", False) in groups:
        said.append("the header is one name short, so the first column is taken for R's row names.")
    return said


def encoding_remark(table: Table, columns: Columns | None = None) -> str | None:
    """What to say where the encoding is a guess that another code page could also fit."""
    if table.encoding in (None, *UNICODE) or table.encoding == configured_encoding():
        return None
    other = "cp1250" if table.encoding == "cp1252" else "cp1252"
    words = _accented_words(table, columns or (column.chunks for column in table.columns))
    return (
        f"read as {table.encoding}, which gives {', '.join(words)}. "
        f"If that is wrong, name another, as in {argument('encoding', other)}."
    )


def _tally(notes: list[Note]) -> str:
    kind = notes[0].kind
    noun = _NOUNS.get(kind, kind.replace("_", " "))
    lines = ", ".join(str(note.line) for note in notes[:3]) + ", …" * (len(notes) > 3)
    return f"{counted(len(notes), noun)} (line{'s' * (len(notes) > 1)} {lines})"


def _accented_words(table: Table, columns: Columns, most: int = 4) -> list[str]:
    """A few words to judge an encoding by: those with letters first, since `£` tells little."""
    texts = [*table.header, *(cell for note in table.notes[:20] for cell in note.cells)]
    for chunks in columns:
        odd = (chunk for chunk in chunks if not bytes(arrays.bytes_of(chunk)).isascii())
        cells = (cell for each in odd for cell in each.filter(pc.invert(pc.string_is_ascii(each))))
        texts += [cell.as_py() for cell in islice(cells, _JUDGED_CELLS)]
    words = dict.fromkeys(word for text in texts for word in text.split(" ") if not word.isascii())
    ranked = sorted(words, key=lambda word: not any(c.isalpha() and not c.isascii() for c in word))
    return [f'"{" ".join(word[:30].splitlines())}"' for word in ranked[:most]] or [
        "only odd spaces"
    ]
