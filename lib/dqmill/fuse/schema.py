"""The output tables, as `data/datavalid.yml` states them and as a Data Package."""

import json
import os
import re
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import pandas as pd
from anyascii import anyascii
from dqmill.clean import SUGGESTIONS, quoted, some
from dqmill.core import DqError, did_you_mean, write_whole
from dqmill.project import Project

if TYPE_CHECKING:
    from dqmill.rules import Datavalid, DatavalidSchema


def schema_file() -> Path:
    return Project.find().schema_file


def load_schemas() -> "Datavalid":
    from dqmill.check import Datavalid

    return Datavalid.of_project(Project.find())


def find_schema(table: str) -> "DatavalidSchema":
    """By a schema's name, or by the path or stem of a file that has it."""
    stated = load_schemas()
    stems = {PurePosixPath(file).stem: schema for file, schema in stated.files.items()}
    named = {**stems, **stated.files, **stated.schemas}
    if not isinstance(table, str) or table not in named:
        advice = f"Its schemas are {some(stated.schemas or stated.files)}."
        raise DqError(f"There is no schema {quoted(table)}.", file=schema_file(), advice=advice)
    return named[table]


def names_under(schema: "DatavalidSchema", frames: list[pd.DataFrame]) -> list[str]:
    """The schema's columns, which must include all those of the frames."""
    names = [column.name for column in schema.columns]
    known = set(names)
    for frame in frames:
        strangers = [name for name in map(str, frame.columns) if name not in known]
        lines = [
            f"  {quoted(name)}" + (f": {hint}" if (hint := did_you_mean(name, names)) else "")
            for name in strangers[:SUGGESTIONS]
        ]
        if lines:
            lines += map("  {}".format, map(quoted, strangers[SUGGESTIONS:]))
            raise DqError(
                "\n".join([f"The schema {schema.name} lacks these columns:", *lines]),
                file=frame.attrs.get("source"),
                advice="Add them to data/datavalid.yml, rename them, or drop them.",
            )
    return names


def write_package(path: str | os.PathLike[str], name: str = "dataset", **metadata: Any) -> None:
    """Describe each table that `data/datavalid.yml` lists in the folder of `path`, or below it.

    The descriptor depends on the schema alone. `metadata` adds keys such as `title` or `licenses`.
    """
    from datapackage import Package

    source, folder = schema_file(), Path(os.path.abspath(path)).parent
    resources = [
        _resource(table.relative_to(folder), schema.table_schema())
        for file, schema in load_schemas().files.items()
        if (table := Path(os.path.abspath(Project.find().data_dir / file))).is_relative_to(folder)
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
        "name": re.sub("[^a-z0-9._-]+", "-", anyascii(path.with_suffix("").as_posix()).lower()),
        "path": path.as_posix(),
        "profile": "tabular-data-resource",
        "format": path.suffix.removeprefix(".").lower(),
        "encoding": "utf-8",
        **({"dialect": {"delimiter": "\t"}} if path.suffix.lower() == ".tsv" else {}),
        "schema": schema,
    }
