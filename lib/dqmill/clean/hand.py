"""Small tables that people keep by hand, read with each row's line."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dqmill.clean.text import some
from dqmill.core import VERSION_FIELD, DqError, require_known
from dqmill.tables import AmbiguousFileError, Table, inert, read_table
from dqmill.values import snake_case

MOST_SHEETS = 20


def read_hand_table(
    path: str | os.PathLike[str], required: Sequence[str], hint: str
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line, and its filled cells by snake-case header. `required` ones are filled."""
    table = _only_table(path, required)
    names = [snake_case(name) for name in table.cells.column_names]
    if VERSION_FIELD in names:
        for version in table.cells.column(names.index(VERSION_FIELD)).unique().to_pylist():
            require_known("corrections", version or None, path)
    if not set(required) <= set(names):
        raise DqError(
            f"This table needs the columns {some(required)}, but has {some(table.header)}.",
            file=path,
            line=table.header_line,
        )
    if twice := [name for name in [*required, "column"] if names.count(name) > 1]:
        problem = f"This table has more than one column {some(twice)}."
        raise DqError(problem, file=path, line=table.header_line)
    for note in table.notes:
        if note.kind == "long_row" and any(note.cells[len(names) :]):
            advice = "Put quotes around a value that holds the separator."
            raise DqError("This row has too many cells.", file=path, line=note.line, advice=advice)
    rows, fill = [], f"Fill it in, or remove the row. {hint}"
    for line, cells in zip(table.lines.tolist(), table.cells.to_pylist(), strict=True):
        row = {
            name: _unguarded(cell) for name, cell in zip(names, cells.values(), strict=True) if cell
        }
        if row.keys().isdisjoint(required):
            continue  # A remark beside the table.
        if all(snake_case(row.get(name, "")) == name for name in required):
            continue  # The header again, where two tables were pasted together.
        for name in required:
            if name not in row:
                raise DqError("This cell is empty.", file=path, line=line, column=name, advice=fill)
        rows.append((line, row))
    return rows


def _only_table(path: str | os.PathLike[str], required: Sequence[str]) -> Table:
    """Of a workbook's several sheets, the one that has the columns."""
    try:
        return read_table(path, keep_all=True)
    except AmbiguousFileError as error:
        fitting = [
            table
            for table in _sheets(path)
            if set(required) <= set(map(snake_case, table.cells.column_names))
        ]
        if len(fitting) == 1:
            return fitting[0]
        error.advice = f"Save just the table with the columns {some(required)}, as a CSV file."
        raise


def _sheets(path: str | os.PathLike[str]) -> Iterator[Table]:
    for sheet in range(1, MOST_SHEETS + 1):
        with suppress(DqError):
            yield read_table(path, sheet=sheet, keep_all=True)


def _unguarded(cell: str) -> str:
    """A draft has an apostrophe before what a spreadsheet would run as a formula."""
    return cell[1:] if inert(cell[1:]) == cell else cell
