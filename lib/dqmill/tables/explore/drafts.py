"""Drafting a schema from a profile. A draft claims only what every row bears out."""

from typing import Any

from dqmill.tables.explore.columns import ColumnProfile

# Fewer rows than this are unique, or share a few values, by chance.
_ENOUGH_ROWS = 20


def table_schema(columns: list[ColumnProfile], rows: int) -> dict[str, Any]:
    return {"fields": [_field(column, rows) for column in columns], "missingValues": [""]}


def datavalid_schema(file: str, schema: dict[str, Any]) -> str:
    import yaml

    columns = []
    for field in schema["fields"]:
        constraints = field.get("constraints", {})
        rules = {
            "name": field["name"],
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


def _field(column: ColumnProfile, rows: int) -> dict[str, Any]:
    field: dict[str, Any] = {"name": column.name, "type": "string"}
    if column.misfits:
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
    if all_values_seen and column.type in ("text", "boolean"):
        constraints["enum"] = sorted(value for value, _ in column.top)
    return field | ({"constraints": constraints} if constraints else {})
