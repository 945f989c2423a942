"""The result of a comparison. The terminal, JSON, CSV and HTML all show this one object."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dqmill.diff.cells import differ
from dqmill.diff.columns import Columns
from dqmill.diff.findings import Findings
from dqmill.diff.shelves import RowsByLine
from dqmill.diff.sides import EXTRA, LINE
from dqmill.tables import arrays

_ROWS_AT_ONCE = 2048


class Row(NamedTuple):
    """An added or removed row. A blank cell is the empty string."""

    line: int
    cells: dict[str, str]


class Change(NamedTuple):
    """A changed row: its `cells` as they are now, and the `old` value of each that changed."""

    old_line: int
    new_line: int
    cells: dict[str, str]
    old: dict[str, str]


class RepeatedKey(NamedTuple):
    key: dict[str, str]
    old_rows: int
    new_rows: int


class ColumnChanges(NamedTuple):
    column: str
    changed: int
    commonest: list[tuple[str, str, int]]


@dataclass(frozen=True, eq=False)
class Diff:
    """Counts are exact. Rows come in the order of their file, and are decoded only on demand."""

    old: str
    new: str
    key: list[str]
    old_rows: int
    new_rows: int
    columns: Columns
    changes_by_column: list[ColumnChanges] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_long_rows: bool = False
    findings: Findings = field(default_factory=Findings, repr=False)

    @property
    def added(self) -> int:
        return self.findings.added.count

    @property
    def removed(self) -> int:
        return self.findings.removed.count

    @property
    def changed(self) -> int:
        return self.findings.changed.count

    @property
    def unchanged(self) -> int:
        return self.new_rows - self.added - self.changed

    @property
    def repeated(self) -> int:
        """How many keys belong to several rows of either version."""
        return self.findings.repeats.count

    @property
    def differs(self) -> bool:
        return any(self.counts().values())

    def counts(self) -> dict[str, Any]:
        """All that changed, without a cell's value."""
        return {
            "added": self.added,
            "removed": self.removed,
            "changed": self.changed,
            "columns_added": self.columns.added,
            "columns_removed": self.columns.removed,
            "columns_moved": self.columns.moved,
            "columns_renamed": self.columns.renamed,
        }

    def added_rows(self, limit: int | None = None) -> Iterator[Row]:
        return _rows(self.findings.added, limit)

    def removed_rows(self, limit: int | None = None) -> Iterator[Row]:
        return _rows(self.findings.removed, limit)

    def changed_rows(self, limit: int | None = None) -> Iterator[Change]:
        for old, new in map(self.findings.old_and_new, _slices(self.findings.changed, limit)):
            before: list[dict[str, str]] = [{} for _ in range(len(new))]
            cells = _cells(new)
            for name in old.column_names[1:]:
                changed = differ(old[name], new[name])
                values = old[name].filter(arrays.booleans(changed)).to_pylist()
                for row, value in zip(np.flatnonzero(changed).tolist(), values, strict=True):
                    before[row][name.strip()] = value or ""
                    cells[row].setdefault(name.strip(), "")
            yield from map(Change, old[LINE].to_pylist(), new[LINE].to_pylist(), cells, before)

    def repeated_keys(self, limit: int | None = None) -> Iterator[RepeatedKey]:
        for rows in _slices(self.findings.repeats, limit):
            counts = [column.to_pylist() for column in rows.columns[-2:]]
            yield from map(RepeatedKey, _cells(rows.select([LINE, *self.key])), *counts)

    def __str__(self) -> str:
        from dqmill.diff.terminal import lines

        return "\n".join(lines(self))


def _slices(rows: RowsByLine, limit: int | None) -> Iterator[pa.Table]:
    left = rows.count if limit is None else limit
    for batch in rows.batches():
        if left <= 0:
            return
        batch, left = batch[:left], left - len(batch)
        yield from (batch.slice(at, _ROWS_AT_ONCE) for at in range(0, len(batch), _ROWS_AT_ONCE))


def _rows(found: RowsByLine, limit: int | None) -> Iterator[Row]:
    for rows in _slices(found, limit):
        yield from map(Row, rows[LINE].to_pylist(), _cells(rows))


def _cells(rows: pa.Table) -> list[dict[str, str]]:
    names = [name for name in rows.column_names if name not in (LINE, EXTRA)]
    columns = [rows[name].fill_null(arrays.scalar("")).to_pylist() for name in names]
    cells = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if EXTRA in rows.column_names and rows[EXTRA].null_count < len(rows):
        for row, extra in zip(cells, rows[EXTRA].to_pylist(), strict=True):
            row.update({EXTRA.strip(): extra} if extra else {})
    return cells
