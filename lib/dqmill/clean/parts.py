"""The tables that a publisher's file holds: one, or one for each zip member and sheet."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from dqmill.clean.decisions import READ, READER_OPTIONS, Decision, Decisions
from dqmill.clean.spellings import DROP
from dqmill.core import DqError, file_sum
from dqmill.tables import (
    AmbiguousFileError,
    StoredTable,
    Table,
    UnreadableFileError,
    find_subtotals,
    list_tables,
    read_table,
    zip_members,
)

Reader = Callable[..., Table | StoredTable]
_CHECKSUM_DIGITS = 12
_FEWEST_NIL_CELLS = 3


@dataclass
class Part:
    """`name` is its `source_file`. It has a `table`, or else the `error` that reading gave."""

    name: str
    path: Path
    table: Table | None = None
    error: DqError | None = None
    # In batches, this has the rows, and `table` only the first.
    stored: StoredTable | None = None

    @property
    def row_count(self) -> int:
        if self.stored is not None:
            return len(self.stored)
        return len(self.table.lines) if self.table else 0

    def blocks(self) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """The rows' lines and cells."""
        if self.stored is not None:
            yield from self.stored.blocks()
        elif self.table:
            yield self.table.lines, self.table.cells

    def text_of(self, lines: Sequence[int]) -> Iterator[str]:
        for numbers, cells in self.blocks():
            for row in cells.filter(np.isin(numbers, lines)).to_pylist():
                yield ", ".join(filter(None, row.values()))

    @cached_property
    def totals(self) -> dict[int, bool]:
        """The lines among its rows that seem to be totals, and whether the sums prove each one."""
        notes = self.table.notes if self.table else []
        unequal = {note.line: False for note in notes if note.kind == "unequal_total"}
        return unequal | find_subtotals(self.blocks)

    @cached_property
    def checksum(self) -> str:
        """Of the whole file. The letter keeps a spreadsheet from taking it for a number."""
        return f"x{file_sum(self.path, 'md5')[:_CHECKSUM_DIGITS]}"

    @property
    def is_nil_return(self) -> bool:
        """A body with nothing to declare sends one row that says NIL, or the like, throughout."""
        if not self.table or len(self.table.lines) != 1:
            return False
        cells = list(filter(None, self.table.row(0)))
        return len(cells) >= _FEWEST_NIL_CELLS and len(set(cells)) == 1 and cells[0].isalpha()

    @property
    def headers(self) -> list[str]:
        return self.table.cells.column_names if self.table else []


def read_parts(
    name: str, path: Path, decisions: Decisions, reader: Reader = read_table
) -> list[Part]:
    return list(_parts(name, path, {}, decisions, reader))


def file_answer(decisions: Decisions, name: str) -> str | None:
    """`read`, `(drop)`, or None while it is undecided. A file that has no row is read."""
    if not decisions.get("file", file=name):
        return READ
    return {True: READ, False: DROP, None: None}[decisions.is_read("file", name)]


def _parts(
    name: str, path: Path, options: dict[str, Any], decisions: Decisions, reader: Reader
) -> Iterator[Part]:
    options = options | _reader_options(decisions.get("file", file=name))
    try:
        if isinstance(found := reader(path, **options), Table):
            yield Part(name, path, found)
        else:
            yield Part(name, path, found.outline, stored=found)
    except UnreadableFileError as error:
        may_hold_several = isinstance(error, AmbiguousFileError) and (
            file_answer(decisions, name) != DROP
        )
        pieces = _pieces(path, options) if may_hold_several else {}
        for ending, choice in pieces.items():
            yield from _parts(name + ending, path, options | choice, decisions, reader)
        if not pieces:
            yield Part(name, path, error=error)


def _pieces(path: Path, options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """What follows the file's name for each table in it, and the option that chooses that one."""
    if "member" not in options and len(members := zip_members(path)) > 1:
        return {f"/{member}": {"member": member} for member in sorted(members)}
    with suppress(UnreadableFileError):
        if "table" not in options and len(tables := list_tables(path, **options)) > 1:
            return {f"#{listed.number}": {"table": listed.number} for listed in tables}
    return {}


def _reader_options(row: Decision | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name in READER_OPTIONS:
        if row and (cell := row.cells.get(name)):
            is_line = name in ("header", "last_line") and cell.isdecimal()
            options[name] = (int(cell) or False) if is_line else cell
    return options
