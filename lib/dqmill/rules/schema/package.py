"""A Data Package: a job for each of its tables, with the keys between them."""

import os
from dataclasses import replace
from pathlib import Path

from dqmill.core import YAML_ENDINGS, Node
from dqmill.rules.documents import load_rules, refuse_misspelt
from dqmill.rules.engine import Job
from dqmill.rules.schema.fields import missing_values
from dqmill.rules.schema.resources import inline, local, source_of, stated_dialect
from dqmill.rules.schema.stated import Stated, listing_of, states_content
from dqmill.rules.schema.table_schema import Schema
from dqmill.rules.sources import Source
from dqmill.tables import UnreadableFileError

_TABLE_FORMATS = {"csv", "tsv", "txt", "xls", "xlsx", "ods", "parquet", "gz"}
_TABLE_KINDS = ("table", "tabular-data-resource")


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
        stated = Stated(resource, _files(resource))
        if not _is_table(resource):
            jobs += [Job(listing_of(stated), (stated,))] if stated.is_about_files else []
            continue
        name = resource["name"].get(str, f"resource {number}")
        if name in parents:
            raise resource["name"].error("Two resources have this name.")
        schema = Schema(_schema_of(resource), **options) if resource["schema"] else None
        source = source_of(resource, name, _names(schema) if schema else None)
        jobs.append(Job(source, (schema, stated) if schema else (stated,)))
        if schema:
            parents[name] = (source, schema)
    if not jobs:
        raise package["resources"].error("The package holds no table.")
    if any(schema.node["foreignKeys"] for _, schema in parents.values()):
        readable = {name: pair if _is_readable(pair[0]) else None for name, pair in parents.items()}
        for _, schema in parents.values():
            schema.parents = readable
    return jobs


def has_foreign_keys(path: str | os.PathLike[str]) -> bool:
    schemas = [resource["schema"] for resource in load_rules(path)["resources"].each()]
    at_hand = [s for s in schemas if s and not (isinstance(s.value, str) and "://" in s.value)]
    return any(inline(schema)["foreignKeys"].value for schema in at_hand)


def _schema_of(resource: Node) -> Node:
    """The dialect's `nullSequence` is one more missing value."""
    schema = inline(resource["schema"])
    if (null := stated_dialect(resource)["nullSequence"].get(str)) is None:
        return schema
    blanks = [*missing_values(schema, [""]), null]
    return replace(schema, value=schema.value | {"missingValues": blanks})


def _files(resource: Node) -> list[Path]:
    """Those that are at hand. A document that is only linked to is no part of the check."""
    place = resource["path"] or resource["url"]
    is_checked = _is_table(resource) or states_content(resource)
    return [local(place, name) for name in place.names() if is_checked and "://" not in name]


def _is_table(resource: Node) -> bool:
    endings = [Path(path).suffix[1:] for path in resource["path"].names()]
    kinds = {kind.lower() for kind in (resource["format"].get(str, ""), *endings)}
    is_called_so = any(resource[key].value in _TABLE_KINDS for key in ("type", "profile"))
    return bool(resource["schema"] or is_called_so or kinds & _TABLE_FORMATS)


def _is_readable(source: Source) -> bool:
    """An unreadable parent is one error, its own, and not one for each row that refers to it."""
    try:
        for _ in source.batches():
            pass
    except UnreadableFileError:
        return False
    return True


def _names(schema: Schema) -> list[str]:
    return [field["name"].value for field in schema.node["fields"].each()]
