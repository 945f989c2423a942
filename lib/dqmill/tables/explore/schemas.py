"""Drafting a schema from a profile. A draft claims only what every row bears out."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.explore.columns import ColumnProfile, profile_column, trimmed
from dqmill.tables.reader import read_table
from dqmill.tables.table import has_spaced_separators

# Fewer rows than this are unique, or share a few values, by chance.
_ENOUGH_ROWS = 20


def as_checked(path: str, options: dict[str, Any]) -> pa.Table:
    """The cells as a check sees them, with the totals and spaces that `read` drops."""
    table = read_table(path, **options | {"keep_all": True, "trim": False})
    if has_spaced_separators(table):
        table = read_table(path, **options | {"keep_all": True})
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
    fields = list(map(_field, cells.column_names, cells.columns))
    return {"fields": fields, "missingValues": [""]}


def datavalid_schema(file: str, schema: dict[str, Any]) -> str:
    import yaml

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
