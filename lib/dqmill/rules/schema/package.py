"""A Data Package: a job for each of its tables, with the keys between them."""

import csv
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from dqmill.core import YAML_ENDINGS, Node, short_path
from dqmill.project import consult
from dqmill.rules.documents import load_rules, refuse_misspelt
from dqmill.rules.engine import Job
from dqmill.rules.schema.fields import missing_values
from dqmill.rules.schema.table_schema import Schema
from dqmill.rules.sources import Source, from_parts
from dqmill.tables import UnreadableFileError

_TABLE_FORMATS = {"csv", "tsv", "txt", "xls", "xlsx", "ods", "parquet", "gz"}
_UNREAD_DIALECT = ["escapeChar", "commentChar", "commentRows"]


def is_package(path: str | os.PathLike[str]) -> bool:
    """Told by its `resources`, since a JSON file can also be a table."""
    file = Path(path)
    if file.suffix.lower() not in (".json", *YAML_ENDINGS) or not file.is_file():
        return False
    if file.suffix.lower() != ".json" or file.stem.lower().endswith("datapackage"):
        return True
    with open(path, "rb") as opened:
        start = opened.read(2**20).lstrip(b"\xef\xbb\xbf \t\r\n")
    return start.startswith(b"{") and b'"resources"' in start


def package_jobs(path: str | os.PathLike[str], **options: bool) -> list[Job]:
    package = load_rules(path)
    package["resources"].of(list)
    jobs, parents = [], {}
    for number, resource in enumerate(package["resources"].each(), 1):
        refuse_misspelt(resource, ["schema", "dialect", "encoding"], ["scheme", "path", "format"])
        if not _is_table(resource):
            continue
        name = resource["name"].get(str, f"resource {number}")
        if name in parents:
            raise resource["name"].error("Two resources have this name.")
        schema = Schema(_schema_of(resource), **options) if resource["schema"] else None
        source = _source(resource, name, schema)
        jobs.append(Job(source, (schema,) if schema else ()))
        if schema:
            parents[name] = (source, schema)
    if not jobs:
        raise package["resources"].error("The package holds no table.")
    if any(schema.node["foreignKeys"] for _, schema in parents.values()):
        readable = {name: pair if _is_readable(pair[0]) else None for name, pair in parents.items()}
        for _, schema in parents.values():
            schema.parents = readable
    return jobs


def _schema_of(resource: Node) -> Node:
    """The dialect's `nullSequence` is one more missing value."""
    schema = _inline(resource["schema"])
    if (null := _dialect(resource)["nullSequence"].get(str)) is None:
        return schema
    blanks = [*missing_values(schema, [""]), null]
    return replace(schema, value=schema.value | {"missingValues": blanks})


def _dialect(resource: Node) -> Node:
    dialect = _inline(resource["dialect"]) if resource["dialect"] else Node({})
    for key in _UNREAD_DIALECT:
        if dialect[key].value:
            advice = "Remove the key if the file does not need it, or else save it as plain CSV."
            raise dialect[key].error("Files are not read in this way.", advice)
    return dialect


def _is_table(resource: Node) -> bool:
    endings = [Path(path).suffix[1:] for path in resource["path"].names()]
    kinds = {kind.lower() for kind in (resource["format"].get(str, ""), *endings)}
    return bool(resource["schema"] or kinds & _TABLE_FORMATS)


def _is_readable(source: Source) -> bool:
    """An unreadable parent is one error, its own, and not one for each row that refers to it."""
    try:
        for _ in source.batches():
            pass
    except UnreadableFileError:
        return False
    return True


def _inline(node: Node) -> Node:
    return load_rules(_local(node, node.value)) if isinstance(node.value, str) else node


def _local(node: Node, name: str) -> Path:
    """A package may come from anyone, so it names only files in its own folder."""
    if "://" in name:
        raise node.error("Only local files are checked.", "Fetch the file, and name the copy.")
    if os.path.isabs(name) or ".." in Path(name).parts:
        raise node.error("A path must stay inside the package's folder.")
    assert node.file
    return consult(node.file.parent / name)


def _source(resource: Node, name: str, schema: Schema | None) -> Source:
    if resource["data"]:
        return _written_out(resource["data"], name, schema)
    place = resource["path"] or resource["url"]
    paths = [str(_local(place, part)) for part in place.names()]
    if not paths:
        raise resource.error('A resource needs "path" or "data".')
    options = _reader_options(resource, schema)
    if len(paths) == 1:
        return Source.of(paths[0], options)
    return from_parts(f"{short_path(paths[0])} and its further parts", paths, options)


def _reader_options(resource: Node, schema: Schema | None) -> dict[str, Any]:
    dialect = _dialect(resource)
    lines = [line.of(int) for line in dialect["headerRows"].each()]
    if len(lines) > 1:
        raise dialect["headerRows"].error("A header must stand on one line.")
    options = {
        "header": lines[0] if lines else None,
        "encoding": resource["encoding"].get(str),
        "separator": dialect["delimiter"].get(str),
        "quote": dialect["quoteChar"].get(str),
        "trim": dialect["skipInitialSpace"].get(bool),
        "sheet": dialect["sheetName"].get(str) or dialect["sheetNumber"].get(int),
    }
    if dialect["header"].get(bool) is False:
        options |= {"header": False, "names": schema and _names(schema)}
    return {key: value for key, value in options.items() if value is not None}


def _written_out(data: Node, name: str, schema: Schema | None) -> Source:
    """Rows that stand in the descriptor go through the reader like any others."""
    rows = [row.of(list, dict) for row in data.each()]
    if len(set(map(type, rows))) > 1:
        raise data.error("Rows must be all lists or all mappings.")
    if rows and isinstance(rows[0], dict):
        keys = dict.fromkeys([*(_names(schema) if schema else []), *(k for r in rows for k in r)])
        rows = [list(keys), *([row.get(key) for key in keys] for row in rows)]
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "rows.csv")
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(map(_cell, row) for row in rows)
        return from_parts(name, [path], {"separator": ",", "header": 1})


def _cell(value: Any) -> Any:
    return json.dumps(value, default=str) if isinstance(value, dict | list) else value


def _names(schema: Schema) -> list[str]:
    return [field["name"].value for field in schema.node["fields"].each()]
