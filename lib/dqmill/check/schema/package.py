"""A Data Package: a job for each of its tables, with the keys between them."""

import csv
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from dqmill.check.documents import Node, load_document
from dqmill.check.engine import Job
from dqmill.check.schema.table_schema import Schema
from dqmill.check.sources import Source, joined
from dqmill.errors import short_path
from dqmill.project import consult
from dqmill.tables import UnreadableFileError

_TABLE_FORMATS = {"csv", "tsv", "txt", "xls", "xlsx", "ods", "parquet", "gz"}


def is_package(path: str | os.PathLike[str]) -> bool:
    """Told by its `resources`, since a JSON file can also be a table."""
    if Path(path).suffix.lower() != ".json" or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(2**20).lstrip(b"\xef\xbb\xbf \t\r\n")
    return start.startswith(b"{") and b'"resources"' in start


def package_jobs(path: str | os.PathLike[str], **options: bool) -> list[Job]:
    package = load_document(path)
    package["resources"].of(list)
    jobs, parents = [], {}
    for number, resource in enumerate(package["resources"].each(), 1):
        if not _is_table(resource):
            continue
        name = resource["name"].get(str, f"resource {number}")
        schema = Schema(_inline(resource["schema"]), **options) if resource["schema"] else None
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
    return load_document(_local(node, node.value)) if isinstance(node.value, str) else node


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
    return joined(f"{short_path(paths[0])} and its further parts", paths, options)


def _reader_options(resource: Node, schema: Schema | None) -> dict[str, Any]:
    dialect = _inline(resource["dialect"]) if resource["dialect"] else Node({})
    options = {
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
    if rows and all(isinstance(row, dict) for row in rows):
        keys = dict.fromkeys([*(_names(schema) if schema else []), *(k for r in rows for k in r)])
        rows = [list(keys), *([row.get(key) for key in keys] for row in rows)]
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "rows.csv")
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(map(_cell, row) for row in rows)
        return joined(name, [path], {"separator": ",", "header": 1})


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else value


def _names(schema: Schema) -> list[str]:
    return [field["name"].value for field in schema.node["fields"].each()]
