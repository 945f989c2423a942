"""Reading the small tables that matching keeps: verdicts, ledgers and truth files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dqmill.errors import DqError


def read_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and cells. `Left ID` is read as `left_id`, and an empty cell as ""."""
    from dqmill.tables import read_table

    table = read_table(path, keep_all=True)
    names = [plain_name(name) for name in table.cells.column_names]
    if missing := [name for name in required if name not in names]:
        raise DqError(
            f"The header lacks {', '.join(missing)}.",
            file=path,
            line=table.header_line,
            advice=f"The file needs the columns {', '.join(required)}.",
        )
    columns = [column.fill_null("").to_pylist() for column in table.cells.columns]
    for line, *cells in zip(table.lines.tolist(), *columns, strict=True):
        yield line, dict(zip(names, cells, strict=True))


def plain_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().casefold())
