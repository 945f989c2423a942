"""Small tables that people keep by hand, read with each row's line."""

import os
from collections.abc import Sequence

from dqmill.clean.refusal import some
from dqmill.clean.text import snake_case
from dqmill.errors import DqError


def read_hand_table(
    path: str | os.PathLike[str], required: Sequence[str], hint: str
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line, and its filled cells by snake-case header. `required` ones are filled."""
    from dqmill.tables import read_table

    table = read_table(path, keep_all=True)
    names = [snake_case(name) for name in table.cells.column_names]
    if not set(required) <= set(names):
        raise DqError(
            f"This table needs the columns {some(required)}, but has {some(table.header)}.",
            file=path,
            line=table.header_line,
        )
    for note in table.notes:
        if note.kind == "long_row" and any(note.cells[len(names) :]):
            advice = "Put quotes around a value that holds the separator."
            raise DqError("This row has too many cells.", file=path, line=note.line, advice=advice)
    rows, fill = [], f"Fill it in, or remove the row. {hint}"
    for line, cells in zip(table.lines.tolist(), table.cells.to_pylist(), strict=True):
        row = {name: cell for name, cell in zip(names, cells.values(), strict=True) if cell}
        if all(snake_case(row.get(name, "")) == name for name in required):
            continue  # The header again, where two tables were pasted together.
        for name in required:
            if name not in row:
                raise DqError("This cell is empty.", file=path, line=line, column=name, advice=fill)
        rows.append((line, row))
    return rows
