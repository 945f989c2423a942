"""Released tables with the types that their cells bear out, written in each typed format."""

import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.databases import NewTable, Remote, replace_tables
from dqmill.notes import say
from dqmill.release.edition import Edition
from dqmill.release.manifest import Released, Snapshot, listed
from dqmill.release.sheets import fill_sheets
from dqmill.tables import fits_a_cell, postgres_csv, read_table, settle_long_rows

# A double, and so a spreadsheet, keeps 15 digits. A leading zero marks a code, not a number.
_EXACT_DIGITS = 15
_NUMBERS = {
    "integer": (r"^-?(0|[1-9]\d*)(\.0+)?$", pa.int64()),
    "number": (r"^-?(0|[1-9]\d*)(\.\d{1,300})?$", pa.float64()),
}


class SheetLimitError(DqError):
    pass


class Link(NamedTuple):
    columns: list[str]
    parent: str
    parent_columns: list[str]


@dataclass
class Typed:
    name: str
    cells: pa.Table
    fields: dict[str, dict[str, Any]]
    key: list[str]
    # Whether every row has the key, and no two share it.
    is_keyed: bool
    links: list[Link] = field(default_factory=list)


def load(release: Snapshot, files: dict[str, Path]) -> list[Typed]:
    tables = {name: typed(table, cells_of(files[name])) for name, table in release.tables.items()}
    by_resource = {release.tables[name].resource["name"]: table for name, table in tables.items()}
    for name, table in tables.items():
        declared = [
            (listed(link["fields"]), parent, listed(link["reference"]["fields"]))
            for link in release.tables[name].schema.get("foreignKeys", [])
            if (parent := by_resource.get(link["reference"].get("resource"), table))
        ]
        for columns, parent, targets in [*declared, *_namesakes(table, list(tables.values()))]:
            link = Link(columns, parent.name, targets)
            if link not in table.links and _holds(table, link, parent):
                table.links.append(link)
    return list(tables.values())


def cells_of(file: Path) -> pa.Table:
    return settle_long_rows(read_table(file, keep_all=True, trim=False), "refuse").cells


def typed(table: Released, cells: pa.Table) -> Typed:
    fields = {field["name"]: field for field in table.schema["fields"]}
    for place, name in enumerate(cells.column_names):
        if (kind := fields.get(name, {}).get("type")) in _NUMBERS:
            if (numbers := _as_numbers(cells[name], *_NUMBERS[kind])) is None:
                say(f"{table.name}, column {name}: kept as text, since numbers would alter it.")
            else:
                cells = cells.set_column(place, name, numbers)
    key = table.facts["key"] if set(table.facts["key"]) <= set(cells.column_names) else []
    is_keyed = bool(key) and len(_distinct(cells, key)) == len(cells)
    return Typed(table.name, cells, fields, key, is_keyed)


def _as_numbers(texts: pa.ChunkedArray, pattern: str, kind: pa.DataType) -> pa.ChunkedArray | None:
    unpadded = pc.replace_substring_regex(texts, r"(\.\d*?)0+$", r"\1")
    digits = pc.utf8_length(pc.replace_substring_regex(unpadded, r"^[-0.]+|\.", ""))
    is_plain = pc.all(pc.match_substring_regex(texts, pattern), min_count=0).as_py()
    if not is_plain or (pc.max(digits).as_py() or 0) > _EXACT_DIGITS:
        return None
    return texts.cast(pa.float64()).cast(kind)


def _namesakes(table: Typed, tables: list[Typed]) -> list[tuple[list[str], Typed, list[str]]]:
    """datavalid.yml cannot state a foreign key, so a column named as a key stands for one."""
    keys = [other.key for other in tables]
    return [
        (parent.key, parent, parent.key)
        for parent in tables
        if parent is not table and parent.key and keys.count(parent.key) == 1
    ]


def _holds(table: Typed, link: Link, parent: Typed) -> bool:
    if not (parent.is_keyed and link.parent_columns == parent.key):
        return False
    if not set(link.columns) <= set(table.cells.column_names):
        return False
    used = _distinct(table.cells, link.columns).rename_columns(parent.key)
    known = parent.cells.select(parent.key)
    if used.schema.types != known.schema.types:
        return False
    return not len(used.join(known, parent.key, join_type="left anti"))


def _distinct(cells: pa.Table, columns: list[str]) -> pa.Table:
    return cells.select(columns).drop_null().group_by(columns).aggregate([])


_SQL_TYPES = {pa.string(): "TEXT", pa.int64(): "INTEGER", pa.float64(): "REAL"}
_POSTGRES_TYPES = {pa.string(): "text", pa.int64(): "bigint", pa.float64(): "numeric"}
SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL, _SHEET_NAME = 1_048_575, 16_384, 32_767, 31
_ABOUT = "About"


def write_sqlite(tables: list[Typed], edition: Edition, target: Path) -> None:
    try:
        _fill_database(tables, edition, target)
    except sqlite3.Error as error:
        raise DqError(f"SQLite could not write the export: {error}.") from None


def _fill_database(tables: list[Typed], edition: Edition, target: Path) -> None:
    with closing(sqlite3.connect(target)) as database:
        database.execute("PRAGMA journal_mode = OFF")
        for table in tables:
            name, marks = _names(table.name), ", ".join("?" * table.cells.num_columns)
            try:
                database.execute(f"CREATE TABLE {name} (\n  {_definition(table)}\n)")
                database.executemany(f"INSERT INTO {name} VALUES ({marks})", _rows(table))
                sought = [link.columns for link in table.links]
                sought += [table.key] if table.key and not table.is_keyed else []
                for columns in sought:
                    index = _names(f"{table.name} by {' '.join(columns)}")
                    on = f"{name} ({_names(*columns)})"
                    database.execute(f"CREATE INDEX IF NOT EXISTS {index} ON {on}")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                    raise
                problem = f"SQLite cannot hold the table {table.name}: {error}."
                advice = "It takes 2,000 columns, and names that differ in more than letter case."
                raise DqError(problem, advice=advice) from None
        # A view, so that a program which lists the tables finds the data's alone.
        facts = [
            database.execute("SELECT quote(?) || ', ' || quote(?)", fact).fetchone()[0]
            for fact in _about(edition).items()
        ]
        rows = ", ".join(f"({fact})" for fact in facts)
        database.execute(f"CREATE VIEW IF NOT EXISTS _about (fact, value) AS VALUES {rows}")
        database.commit()


def _about(edition: Edition) -> dict[str, str]:
    return edition.facts() | {"readme": edition.readme(), "changes": edition.changes()}


def write_postgres(tables: list[Typed], remote: Remote, overwrite: bool) -> None:
    def as_new(table: Typed) -> NewTable:
        columns = {column.name: _POSTGRES_TYPES[column.type] for column in table.cells.schema}
        return NewTable(columns, postgres_csv(table.cells), table.key if table.is_keyed else ())

    parents_first = sorted(tables, key=lambda table: len(table.links))
    replace_tables(remote, {table.name: as_new(table) for table in parents_first}, overwrite)


def write_parquet(tables: list[Typed], edition: Edition, target: Path) -> None:
    import pyarrow.parquet

    for table in tables:
        file = target / f"{table.name}.parquet" if target.is_dir() else target
        file.parent.mkdir(parents=True, exist_ok=True)
        pyarrow.parquet.write_table(table.cells.replace_schema_metadata(_about(edition)), file)


def write_workbook(tables: list[Typed], edition: Edition, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _write_all_but_rows(tables, edition, frame := Path(scratch, "frame.xlsx"))
        fill_sheets(frame, [table.cells for table in tables], target)


def _write_all_but_rows(tables: list[Typed], edition: Edition, target: Path) -> None:
    from dqmill.tables import open_workbook

    with open_workbook(target) as book:
        bold, whole = book.add_format({"bold": True}), book.add_format({"num_format": "0"})
        names = _sheet_names(tables)
        for table, name in zip(tables, names, strict=True):
            cells, sheet = table.cells, book.add_worksheet(name)
            if len(cells) > SHEET_ROWS or cells.num_columns > _SHEET_COLUMNS:
                raise _too_large(table, f"{SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns")
            if name != table.name:
                say(f'The table {table.name} is on the sheet "{name}", as Excel limits names.')
            sheet.write_row(0, 0, cells.column_names, bold)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(cells), cells.num_columns - 1)
            for place, title in enumerate(cells.column_names):
                column = cells[place]
                lengths = pc.utf8_length(texts := column.cast(pa.string()))
                longest = pc.max(lengths).as_py() or 0
                long = texts.filter(pc.greater(lengths, _SHEET_CELL // 2)).to_pylist()
                if not all(map(fits_a_cell, [title, *long])):
                    raise _too_large(table, f"{_SHEET_CELL:,} characters in a cell of {title}")
                style = whole if column.type == pa.int64() else None
                sheet.set_column(place, place, min(max(longest, len(title) + 2) + 3, 60), style)
        about = book.add_worksheet(_ABOUT)
        about.write(0, 0, edition.title, bold)
        about.write(1, 0, f"Release {edition.release.commit}")
        about.write(2, 0, f"Version {edition.version}, released {edition.date}")
        about.write_row(3, 0, ["Sheet", "Column", "Key", "Description"], bold)
        about.set_column(0, 1, 24)
        about.set_column(3, 3, 80)
        dictionary = [
            [name, title, "key" * (title in table.key), str(field.get("description", ""))]
            for table, name in zip(tables, names, strict=True)
            for title, field in table.fields.items()
        ]
        for number, row in enumerate(dictionary, 4):
            about.write_row(number, 0, row)
        start = len(dictionary) + 5
        about.write_row(start, 0, ["Version", "Released", "Table", "Changes"], bold)
        changes = [[s.version, s.date, *news] for s in edition.steps for news in s.news().items()]
        for number, row in enumerate(changes, start + 1):
            about.write_row(number, 0, row)


WRITERS = {"sqlite": write_sqlite, "parquet": write_parquet, "xlsx": write_workbook}


def _definition(table: Typed) -> str:
    key = table.key if table.is_keyed else []
    parts = [
        f"{_names(column.name)} {_SQL_TYPES[column.type]}{' NOT NULL' * (column.name in key)}"
        for column in table.cells.schema
    ]
    parts += [f"PRIMARY KEY ({_names(*key)})"] if key else []
    parts += [
        f"FOREIGN KEY ({_names(*columns)}) REFERENCES {_names(parent)} ({_names(*targets)})"
        for columns, parent, targets in table.links
    ]
    return ",\n  ".join(parts)


def _names(*names: str) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def _rows(table: Typed) -> Iterator[tuple[Any, ...]]:
    for batch in table.cells.to_batches(10_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _sheet_names(tables: list[Typed]) -> list[str]:
    taken, names = {_ABOUT.lower(), "history"}, []
    for table in tables:
        name = stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", table.name)[:_SHEET_NAME]
        copy = 1
        while name.lower() in taken:
            copy += 1
            name = f"{stem[: _SHEET_NAME - 4]} {copy}"
        taken.add(name.lower())
        names.append(name)
    return names


def _too_large(table: Typed, limit: str) -> DqError:
    problem = f"The table {table.name} is past a sheet's limit of {limit}."
    return SheetLimitError(problem, advice="Export it as SQLite or Parquet.")
