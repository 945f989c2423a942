"""Describing the fused tables as a Data Package."""

import json
import os
import re
from pathlib import Path
from typing import Any

from dqmill.errors import DqError
from dqmill.files import write_whole
from dqmill.fuse.schema import Schema, schema_file


def write_package(path: str | os.PathLike[str], name: str = "dataset", **metadata: Any) -> None:
    """Describe each table that `data/datavalid.yml` lists in the folder of `path`, or below it.

    The descriptor depends on the schema alone. `metadata` adds keys such as `title` or `licenses`.
    """
    from datapackage import Package

    source, folder = schema_file(), Path(os.path.abspath(path)).parent
    resources = [
        _resource(table.relative_to(folder), schema)
        for file, schema in Schema.by_file().items()
        if (table := Path(os.path.abspath(source.parent / file))).is_relative_to(folder)
    ]
    if not resources:
        advice = "List each fused table under `files:`, with its schema."
        raise DqError(f"No table in {folder.name}/ is listed here.", file=source, advice=advice)
    tabular = all(resource["format"] == "csv" for resource in resources)
    profile = "tabular-data-package" if tabular else "data-package"
    package = Package({"name": name, **metadata, "profile": profile, "resources": resources})
    if not package.valid:
        raise DqError(f"The package would not be valid: {package.errors[0]}", file=path)
    write_whole(path, json.dumps(package.descriptor, indent=2, ensure_ascii=False) + "\n")


def _resource(path: Path, schema: Schema) -> dict[str, Any]:
    return {
        "name": re.sub("[^a-z0-9._-]+", "-", path.with_suffix("").as_posix().lower()),
        "path": path.as_posix(),
        "profile": "tabular-data-resource",
        "format": path.suffix.removeprefix(".").lower(),
        "encoding": "utf-8",
        "schema": {"fields": [_field(column) for column in schema.columns]},
    }


def _field(column: dict[str, Any]) -> dict[str, Any]:
    numeric = column.get("float") or column.get("range")
    kind = "integer" if column.get("integer") else "number" if numeric else "string"
    constraints: dict[str, Any] = {}
    if column.get("no_na"):
        constraints["required"] = True
    if column.get("unique"):
        constraints["unique"] = True
    if column.get("options"):
        constraints["enum"] = list(dict.fromkeys(map(str, column["options"])))
    if column.get("range"):
        constraints["minimum"], constraints["maximum"] = column["range"]
    if (pattern := column.get("match_regex")) and kind == "string":
        # A Table Schema pattern must cover the whole value; datavalid's need only start it.
        whole = pattern.endswith("$") and not pattern.endswith(r"\$") and "|" not in pattern
        constraints["pattern"] = pattern if whole else rf"(?:{pattern})[\s\S]*"
    field = {
        "name": column["name"],
        "type": kind,
        "description": str(column.get("description") or "").strip(),
        "constraints": constraints,
    }
    return {key: value for key, value in field.items() if value}
