"""A diff as lines for people: the summary, then the first rows of each kind."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from dqmill.diff.result import Diff, Row
from dqmill.notes import counted, printable

ROWS_SHOWN = 10
_CELL_WIDTH = 60
_CONTEXT_CELLS = 3


def summary(counts: Mapping[str, Any]) -> str:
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
