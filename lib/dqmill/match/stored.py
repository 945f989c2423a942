"""The small tables that matching keeps: verdicts, ledgers and truth files."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dqmill.errors import DqError
from dqmill.files import replacing


def read_rows(
    path: Path, required: Sequence[str], sheet: str | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and cells. `Left ID` is read as `left_id`, and an empty cell as ""."""
    from dqmill.tables import read_table

    table = read_table(path, keep_all=True, sheet=sheet)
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


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with replacing(path) as partial, open(partial, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def plain_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().casefold())
