"""Drafting a schema from a profile. A draft claims only what every row bears out."""

import os
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.project import Project
from dqmill.tables import arrays
from dqmill.tables.explore.columns import ColumnProfile, each_column, profile_column, trimmed
from dqmill.tables.reader import read_table
from dqmill.tables.remarks import read_aloud, tell
from dqmill.tables.table import Table, has_spaced_separators
from dqmill.tables.tidy import is_tidy

# Fewer rows than this are unique, or share a few values, by chance.
_ENOUGH_ROWS = 20


class Draft(NamedTuple):
    schema: dict[str, Any]
    # As the reader names it, which is without a database's password.
    path: str
    # The rows, if a check of the file would read the same.
    table: Table | None = None

    def datavalid(self) -> str:
        return datavalid_schema(self.path, self.schema)


def draft_schema(path: str, **options: Any) -> Draft:
    """What `profile(path).schema()` gives, by one reading of a plain file."""
    if not os.path.isfile(path):
        table = read_aloud(path, **options)
        return Draft(table_schema(table.cells), table.path)
    table = as_checked(path, options)
    is_plain = not table.notes and all(map(str.strip, table.header)) and is_tidy(table)
    if is_plain and options.get("table") is None:
        tell(table, options)
        return Draft(table_schema(named_cells(table)), table.path, table)
    # It says what stands around the rows, or refuses a file of several tables.
    read_aloud(path, **options)
    return Draft(table_schema(named_cells(table)), table.path)


def as_checked(path: str, options: dict[str, Any]) -> Table:
    """As a check sees it, with the totals and spaces that `read` drops."""
    table = read_table(path, **options | {"keep_all": True, "trim": False})
    if has_spaced_separators(table):
        return read_table(path, **options | {"keep_all": True})
    return table


def named_cells(table: Table) -> pa.Table:
    cells = table.cells
    names = zip(table.header, cells.column_names, cells.columns, strict=True)
    return pa.table(
        {
            written if written.strip() == name else name: column
            for written, name, column in names
            if written.strip() or column.null_count < len(column)
        }
    )


def table_schema(cells: pa.Table) -> dict[str, Any]:
    return {"fields": each_column(_field, cells), "missingValues": [""]}


def datavalid_schema(path: str, schema: dict[str, Any]) -> str:
    """The same draft, as a `datavalid.yml` that checks this file."""
    import yaml

    inside = os.path.relpath(path or "table.csv", Project.find().data_dir)
    file = os.path.basename(inside) if inside.startswith("..") else inside
    columns = []
    for field in schema["fields"]:
        constraints = field.get("constraints", {})
        rules = {
            "name": field["name"].strip(),
            "description": field.get("description"),
            "no_na": constraints.get("required"),
            "unique": constraints.get("unique"),
            "integer": field["type"] == "integer",
            "float": field["type"] == "number",
            "options": constraints.get("enum"),
        }
        columns.append({key: value for key, value in rules.items() if value})
    name = file.rpartition("/")[2].partition(".")[0] or "table"
    document = {"files": {file: {"schema": name}}, "schemas": {name: {"columns": columns}}}
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)


def _field(name: str, cells: pa.ChunkedArray) -> dict[str, Any]:
    field: dict[str, Any] = {"name": name, "type": "string"}
    # Without the name: a schema says how cells are written, and an id may well be an integer.
    rows, column = len(cells), profile_column("", bare := trimmed(cells))
    if padded := _padded(cells, bare, column):
        field["description"] = f'Of type {column.type}, but "{padded[:40]}" has spaces around it.'
    elif column.misfits:
        field["description"] = (
            f'Mostly of type {column.type}, but not "{column.odd[0].example[:40]}".'
        )
    elif len(column.formats) > 1:
        field["description"] = f"Dates, spelled {' or '.join(column.formats)}."
    elif column.formats:
        field["type"] = column.type
        if column.formats != ("%Y-%m-%d",):
            field["format"] = column.formats[0]
    elif column.type in ("integer", "number"):
        field["type"] = column.type
    constraints: dict[str, Any] = {}
    filled = rows - column.blanks
    if rows and not column.blanks:
        constraints["required"] = True
    if column.distinct == rows >= _ENOUGH_ROWS and column.type in ("integer", "code", "text"):
        constraints["unique"] = True
    all_values_seen = 1 < column.distinct == len(column.top) and filled >= _ENOUGH_ROWS
    if all_values_seen and not padded and column.type in ("text", "boolean"):
        constraints["enum"] = sorted(value for value, _ in column.top)
    return field | ({"constraints": constraints} if constraints else {})


def _padded(cells: pa.ChunkedArray, bare: pa.ChunkedArray, column: ColumnProfile) -> str | None:
    """A cell whose spaces a check would count against its type or its list of options."""
    differs = pc.not_equal(cells, bare.fill_null(arrays.scalar("")))
    if column.type in ("integer", "number"):
        # A number may have plain spaces around it, but spaces alone are no number.
        differs = pc.and_(differs, pc.invert(pc.match_substring_regex(cells, r"^ *[!-~]+ *$")))
    found = cells.filter(differs)
    return found[0].as_py() if len(found) else None
