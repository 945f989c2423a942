"""One version of a table, as batches of text with each row's line."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError, short_path
from dqmill.databases import is_remote
from dqmill.notes import counted
from dqmill.tables import Table, arrays, csv_line, encoding_remark, open_table, titles_among

if TYPE_CHECKING:
    import pandas as pd

    TableOrPath = str | os.PathLike[str] | pd.DataFrame | None


# No UTF-8 text holds this byte, so cells that are joined by it cannot run together.
_SEPARATOR = pa.Array.from_buffers(
    pa.large_binary(), 1, [None, pa.py_buffer(np.array([0, 1], np.int64)), pa.py_buffer(b"\xff")]
)[0]


def integers(column: pa.ChunkedArray) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.int64), *map(arrays.numbers_of, column.chunks)])


def differ(old: pa.ChunkedArray, new: pa.ChunkedArray) -> np.ndarray:
    unequal = pc.not_equal(old, new)
    if old.null_count or new.null_count:
        unequal = pc.coalesce(unequal, pc.xor(pc.is_null(old), pc.is_null(new)))
    return arrays.mask_of(unequal)


def all_blank(columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    return np.logical_and.reduce([arrays.mask_of(pc.is_null(column)) for column in columns])


def codes(columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    """A number for each row, counted from 0, which rows share only if all their cells are equal."""
    joined = pc.binary_join_element_wise(
        *(column.cast(pa.large_binary()) for column in columns),
        _SEPARATOR,
        null_handling="replace",
    )
    return integers(pa.chunked_array([c.indices for c in joined.dictionary_encode().chunks], "i4"))


# The reader trims names, so no column of a file can have one of these.
LINE, EXTRA = " line", " (extra cells)"


@dataclass
class Side:
    label: str
    names: list[str]
    tables: Iterator[Table]
    notes: list[str] = field(default_factory=list)
    long_rows: int = 0
    # Columns with no name and, so far, no cell: what a separator at each line's end leaves.
    phantoms: set[str] = field(default_factory=set)

    @classmethod
    def open(cls, source: TableOrPath, label: str | None, options: dict[str, Any]) -> Side:
        if source is None:
            return cls(label or "nothing", [], iter(()))
        if isinstance(source, str | os.PathLike):
            # Against a file, a query is for the database alone.
            options = options if is_remote(source) else {**options, "query": None}
            tables = open_table(source, keep_all=True, **options)
            first = next(tables)
            label = label or short_path(first.path)
        else:
            first, tables, label = _of_frame(source), iter(()), label or "frame"
        side = cls(label, first.cells.column_names, chain([first], tables))
        side.phantoms = {n for n, h in zip(side.names, first.header, strict=True) if not h.strip()}
        if titles := len(titles_among(first.notes)):
            side.notes.append(f"{label}: {counted(titles, 'line')} above the header not compared.")
        for others in (note.cells for note in first.notes if note.kind == "other_sheet"):
            side.notes.append(f"{label}: hidden or note sheets not compared: {', '.join(others)}.")
        if unknown := sum(note.kind == "no_result" for note in first.notes):
            rows = counted(unknown, "row")
            side.notes.append(f"{label}: formulas with no saved result count as blank in {rows}.")
        if not options.get("encoding") and (remark := encoding_remark(first)):
            side.notes.append(f"{label}: {remark}")
        return side

    def batches(self, names: Sequence[str]) -> Iterator[pa.Table]:
        """At least one batch: the line, the cells under `names`, and any beyond the header."""
        types = [(LINE, pa.int64()), *((name, pa.string()) for name in [*names, EXTRA])]
        schema = pa.schema(types)
        yield pa.Table.from_batches([], schema)
        is_cut = False
        for table in self.tables:
            self.phantoms = {
                n for n in self.phantoms if table.cells[n].null_count == len(table.lines)
            }
            for note in table.notes:
                if note.kind == "past_last_line" and any(note.cells) and not is_cut:
                    self.notes.append(f"{self.label}: not compared from line {note.line} on.")
                    is_cut = True
            lines = arrays.numbers(table.lines.astype(np.int64, copy=False))
            yield pa.Table.from_arrays(
                [lines, *table.cells.columns, self._extra_cells(table)], schema=schema
            )

    def _extra_cells(self, table: Table) -> pa.Array:
        """The reader cuts a long row, and a change in what it cut is still a change."""
        width = len(table.header)
        extra = {
            note.line: csv_line(note.cells[width:]).rstrip(",")
            for note in table.notes
            if note.kind == "long_row" and "".join(note.cells[width:]).strip()
        }
        self.long_rows += len(extra)
        if not extra:
            return pa.nulls(len(table.lines), pa.string())
        return arrays.strings([extra.get(line, "") for line in table.lines.tolist()])


def _of_frame(frame: pd.DataFrame) -> Table:
    from dqmill.tables import text_table, unique_names, with_named_index

    if not hasattr(frame, "columns"):
        raise DqError(f"diff() compares files or DataFrames, not a {type(frame).__name__}.")
    cells = text_table(with_named_index(frame))
    names = unique_names(cells.column_names)
    return Table("", names, 1, cells.rename_columns(names), np.arange(len(cells)) + 2, [], "csv")
