"""Describing the fused tables as a Data Package."""

import json
import os
import re
from itertools import chain, count
from pathlib import Path
from typing import Any

from dqmill.core import DqError, write_whole
from dqmill.fuse.schema import load_schemas, schema_file
from unidecode import unidecode


def write_package(path: str | os.PathLike[str], name: str = "dataset", **metadata: Any) -> None:
    """Describe each table that `data/datavalid.yml` lists in the folder of `path`, or below it.

    The descriptor depends on the schema alone. `metadata` adds keys such as `title` or `licenses`.
    """
    from datapackage import Package

    source, folder = schema_file(), Path(os.path.abspath(path)).parent
    resources = [
        _resource(table.relative_to(folder), schema.table_schema())
        for file, schema in load_schemas().files.items()
        if (table := Path(os.path.abspath(source.parent / file))).is_relative_to(folder)
    ]
    if not resources:
        advice = "List each fused table under `files:`, with its schema."
        raise DqError(f"No table in {folder.name}/ is listed here.", file=source, advice=advice)
    # The specification wants each name once, which the library does not check.
    taken: set[str] = set()
    for resource in resources:
        numbered = (f"{resource['name']}-{number}" for number in count(2))
        resource["name"] = next(n for n in chain([resource["name"]], numbered) if n not in taken)
        taken.add(resource["name"])
    tabular = all(resource["format"] == "csv" for resource in resources)
    profile = "tabular-data-package" if tabular else "data-package"
    metadata = json.loads(json.dumps(metadata, default=str))  # Such as a date for `created`.
    package = Package({"name": name, **metadata, "profile": profile, "resources": resources})
    if not package.valid:
        raise DqError(f"The package would not be valid: {package.errors[0]}", file=path)
    write_whole(path, json.dumps(package.descriptor, indent=2, ensure_ascii=False) + "\n")


def _resource(path: Path, schema: dict[str, Any]) -> dict[str, Any]:
    return {
        "name": re.sub("[^a-z0-9._-]+", "-", unidecode(path.with_suffix("").as_posix()).lower()),
        "path": path.as_posix(),
        "profile": "tabular-data-resource",
        "format": path.suffix.removeprefix(".").lower(),
        "encoding": "utf-8",
        **({"dialect": {"delimiter": "\t"}} if path.suffix.lower() == ".tsv" else {}),
        "schema": schema,
    }
