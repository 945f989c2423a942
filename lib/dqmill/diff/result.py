"""The result of a comparison, and its lines for people. Every format shows this one object."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dqmill.diff.columns import Columns
from dqmill.diff.pairing import Findings
from dqmill.diff.sides import EXTRA, LINE, differ
from dqmill.diff.spill import RowsByLine
from dqmill.notes import counted, printable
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


class LostValue(NamedTuple):
    """A value of a removed column, in a row that both versions have."""

    column: str
    old_line: int
    key: dict[str, str]
    value: str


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
    def lost(self) -> dict[str, int]:
        """For each removed column, how many of its values no added column has taken over."""
        found = self.findings.lost
        return {name: found[name].count for name in self.columns.old if name in found}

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

    def lost_values(self, limit: int | None = None) -> Iterator[LostValue]:
        """At most `limit` of each column."""
        for column in self.lost:
            for line, cells in _rows(self.findings.lost[column], limit):
                yield LostValue(column, line, {n: cells[n] for n in self.key}, cells[column])

    def repeated_keys(self, limit: int | None = None) -> Iterator[RepeatedKey]:
        for rows in _slices(self.findings.repeats, limit):
            counts = [column.to_pylist() for column in rows.columns[-2:]]
            yield from map(RepeatedKey, _cells(rows.select([LINE, *self.key])), *counts)

    def __str__(self) -> str:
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


ROWS_SHOWN = 10
_CELL_WIDTH = 60
_CONTEXT_CELLS = 3


def counts_text(counts: Mapping[str, Any]) -> str:
    """`Diff.counts` in one line."""
    rows = [f"{counts[kind]:,} {kind}" for kind in ("added", "removed", "changed") if counts[kind]]
    columns = [
        f"{counted(len(names), 'column')} {kind}"
        for kind in ("added", "removed", "moved", "renamed")
        if (names := counts[f"columns_{kind}"])
    ]
    return ", ".join(rows + columns) or "no changes"


def column_news(found: Diff) -> dict[str, list[str]]:
    columns = found.columns
    news = {
        "added": columns.added,
        "removed": columns.removed,
        "moved": columns.moved,
        "renamed": [f"{old} → {new}" for old, new in columns.renamed.items()],
    }
    return {kind: names for kind, names in news.items() if names}


def lines(found: Diff, limit: int | None = ROWS_SHOWN) -> Iterator[str]:
    return map(one_line, _lines(found, limit))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def key_text(cells: Mapping[str, str], names: list[str]) -> str:
    return " ".join(f"{name}={_shown(cells[name])}" for name in names)


def change_text(old: str, new: str) -> str:
    """Of long cells, the stretch where they part. Of look-alikes, the code points."""
    if _looks(old) == _looks(new):
        old, new = (cell.encode("ascii", "backslashreplace").decode() for cell in (old, new))
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    same = min(len(old), len(new)) if same is None else same
    start = same - _CELL_WIDTH // 3 if same > _CELL_WIDTH * 2 // 3 else 0
    return " → ".join(_shown("…" * bool(start) + cell[start:]) for cell in (old, new))


def _lines(found: Diff, limit: int | None) -> Iterator[str]:
    how = f"by {', '.join(found.key)}" if found.key else "comparing whole rows"
    yield f"{found.old} → {found.new}, {how}"
    if found.differs:
        yield (
            f"{found.added:,} added, {found.removed:,} removed, {found.changed:,} changed, "
            f"{found.unchanged:,} unchanged ({found.old_rows:,} → {counted(found.new_rows, 'row')})"
        )
    else:
        yield f"No changes in {counted(found.new_rows, 'row')}."
    for kind, names in column_news(found).items():
        yield f"Columns {kind}: {', '.join(names)}"
    if found.repeated:
        yield f"{counted(found.repeated, 'repeated key')}: every row of each is counted."
    yield from found.notes
    yield from _by_column(found)
    yield from _lost(found, limit)
    sections = [
        ("Changed", found.changed, _changed(found, limit)),
        ("Added", found.added, (_row("+", found, row) for row in found.added_rows(limit))),
        ("Removed", found.removed, (_row("-", found, row) for row in found.removed_rows(limit))),
        ("Repeated keys", found.repeated, _repeats(found, limit)),
    ]
    for title, count, rows in sections:
        if count and limit != 0:
            yield from ("", title)
            yield from rows
            if limit is not None and count > limit:
                yield f"  and {count - limit:,} more (--all shows them)"


def _by_column(found: Diff) -> Iterator[str]:
    if found.changes_by_column:
        yield from ("", "Changes by column")
    for column, count, commonest in found.changes_by_column:
        yield f"  {column}: {counted(count, 'cell')}"
        width = len(f"{commonest[0][2]:,}")
        yield from (f"    {times:>{width},} × {change_text(a, b)}" for a, b, times in commonest)


def _lost(found: Diff, limit: int | None) -> Iterator[str]:
    if counts := found.lost:
        yield from ("", "Values lost with removed columns")
    values = found.lost_values(limit)
    for column, count in counts.items():
        yield f"  {column}: {counted(count, 'value')}"
        for _, line, key, value in islice(values, count if limit is None else min(count, limit)):
            place = f"{key_text(key, found.key)}  (line {line})".lstrip()
            yield f"    {place}  {_shown(value)}"


def _changed(found: Diff, limit: int | None) -> Iterator[str]:
    for change in found.changed_rows(limit):
        # An id alone does not tell a reader whose row this is.
        steady = [v for n, v in change.cells.items() if v and n not in {*found.key, *change.old}]
        context = ", ".join(map(_shown, steady[:_CONTEXT_CELLS]))
        yield f"~ {key_text(change.cells, found.key)}  (line {change.new_line})  {context}".rstrip()
        for name, old in change.old.items():
            yield f"    {name}: {change_text(old, change.cells[name])}"


def _row(sign: str, found: Diff, row: Row) -> str:
    rest = [name for name, value in row.cells.items() if value and name not in found.key]
    parts = key_text(row.cells, found.key), f"(line {row.line})", key_text(row.cells, rest)
    return f"{sign} {'  '.join(filter(None, parts))}"


def _repeats(found: Diff, limit: int | None) -> Iterator[str]:
    for key, before, after in found.repeated_keys(limit):
        yield f"! {key_text(key, found.key)}  {counted(before, 'row')} before, {after:,} now"


def _looks(cell: str) -> str:
    plain = unicodedata.normalize("NFKC", cell)
    return "".join(mark for mark in plain if unicodedata.category(mark) != "Cf")


def _shown(cell: str) -> str:
    if not cell:
        return "(blank)"
    text = cell if len(cell) <= _CELL_WIDTH else f"{cell[: _CELL_WIDTH - 1]}…"
    is_plain = text != "(blank)" and not any(mark.isspace() or mark in ',="' for mark in text)
    return text if is_plain else f'"{text}"'
