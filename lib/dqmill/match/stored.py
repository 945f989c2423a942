"""The small tables that matching keeps: verdicts, ledgers and truth files."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from dqmill.core import VERSION_FIELD, DqError, require_known, write_whole

Row = dict[str, str]
# How a spreadsheet saves a long number, or an id that it took for one.
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d+|\dE\+\d\d+")


def read_rows(
    path: Path, required: Sequence[str], sheet: str | None = None, kind: str | None = None
) -> list[tuple[int, Row]]:
    """Each row's line and cells. `Left ID` is read as `left_id`, and an empty cell as "".

    A stored format gives its `kind`, so that a later layout is refused.
    """
    from dqmill.tables import read_table

    table = read_table(path, keep_all=True, sheet=sheet)
    names = [plain_name(name) for name in table.cells.column_names]
    columns = [column.fill_null("").to_pylist() for column in table.cells.columns]
    if kind and VERSION_FIELD in names:
        for version in sorted(set(columns[names.index(VERSION_FIELD)]) - {""}):
            require_known(kind, version, path)
    missing = [name for name in required if name not in names]
    doubled = [name for name in required if names.count(name) > 1]
    if missing or doubled:
        raise DqError(
            f"The header {'lacks' if missing else 'repeats'} {', '.join(missing or doubled)}.",
            file=path,
            line=table.header_line,
            advice=f"The file needs the columns {', '.join(required)}.",
        )
    rows = zip(table.lines.tolist(), *columns, strict=True)
    return [(line, dict(zip(names, cells, strict=True))) for line, *cells in rows if any(cells)]


def write_rows(path: Path, header: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    """Columns that people added follow those of the header."""
    import pyarrow as pa
    from dqmill.tables import csv_bytes

    names = list(dict.fromkeys(chain(header, chain.from_iterable(rows))))
    columns = [pa.array([row.get(name, "") for row in rows], pa.string()) for name in names]
    write_whole(path, b"".join(csv_bytes(names, pa.table(columns, names))))


def plain_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def plain_id(text: str) -> str:
    """What is left of an id in a file that went through a spreadsheet."""
    return text.lstrip("0") or "0" if text.isdecimal() else text.casefold()


def respelt_ids(written: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """The known id that each unknown one stands for, as 42 does for 0042, where only one can."""
    if not known:
        return {}
    written = set(written)
    strays = [text for text in written if text not in known]
    if not strays:
        return {}
    free = [text for text in known if text not in written]
    counts = Counter(map(plain_id, [*strays, *free]))
    meant = {plain_id(text): text for text in free}
    plain = {text: plain_id(text) for text in strays}
    return {text: meant[key] for text, key in plain.items() if key in meant and counts[key] == 2}


def refuse_rounded(text: str, path: Path, line: int, column: str) -> None:
    if _ROUNDED.fullmatch(text):
        raise DqError(
            f'A spreadsheet has rounded this id to "{text}".',
            file=path,
            line=line,
            column=column,
            advice="Restore the file, and open it with its columns as text.",
        )
