"""The tables that the build has fused, and what the project's schemas say of them."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqmill.build import BuildPlan
from dqmill.core import DqError
from dqmill.notes import FACTS_FILE
from dqmill.project import Project
from dqmill.release.manifest import MANIFEST, listed, metadata_of, resource_stem, table_name
from dqmill.release.storage import AbsentDataError

if TYPE_CHECKING:
    from dqmill.rules import Source

FOLDER = "fuse/"
_TABLES = (".csv", ".tsv", ".parquet", ".jsonl")
# These can as well be a report or a descriptor.
_TABLES_WITH_A_SCHEMA = (".xlsx", ".json")


class Fused:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.plan = BuildPlan(project)
        self.folder = Path(self.plan.graph.path(FOLDER))

    @cached_property
    def paths(self) -> dict[str, str]:
        """Each table's path below the fuse folder, by its name."""
        outputs = [n[len(FOLDER) :] for n in self.plan.graph.writers if n.startswith(FOLDER)]
        suffixes = [*_TABLES, *_TABLES_WITH_A_SCHEMA]
        found: dict[str, str] = {}
        # A table that is written in two formats is released once, in the plainer.
        for suffix in suffixes:
            for path in outputs:
                if path.lower().endswith(suffix) and (suffix in _TABLES or path in self._schemas):
                    found.setdefault(table_name(path), path)
        return dict(sorted(found.items()))

    @cached_property
    def on_request(self) -> list[str]:
        """Where some tables have a schema, one without is a working file until someone names it."""
        bare = [name for name, path in self.paths.items() if path not in self._schemas]
        return bare if len(bare) < len(self.paths) else []

    def declared_columns(self, name: str) -> set[str]:
        schemas = self._schemas.get(self.paths[name], [])
        return {field["name"] for schema in schemas for field in schema["fields"]}

    def facts(self, event: str) -> list[dict[str, Any]]:
        """What the scripts recorded of one kind when they last ran."""
        files = (self.project.notes_of(script) / FACTS_FILE for script in self.plan.graph.steps)
        lines = (line for file in files if file.exists() for line in file.read_bytes().splitlines())
        return [fact for fact in map(json.loads, lines) if fact["event"] == event]

    def file(self, name: str) -> Path:
        file = self.folder / self.paths[name]
        if not file.is_file():
            raise AbsentDataError("This table has not been built.", file=file, advice="Run `make`.")
        return file

    def md5(self, name: str) -> str | None:
        return self.plan.disk.md5(os.fspath(self.folder / self.paths[name]))

    def key(self, name: str) -> list[str]:
        """A primary key, or else what the schema says is unique, filled columns first."""
        schemas = self._schemas.get(self.paths[name], [])
        keys = [listed(schema["primaryKey"]) for schema in schemas if schema.get("primaryKey")]
        fields = [field for schema in schemas for field in schema["fields"]]
        filled = {field["name"] for field in fields if _has(field, "required")}
        unique = [[field["name"]] for field in fields if _has(field, "unique")]
        unique += [key for schema in schemas for key in schema.get("uniqueKeys", [])]
        keys += sorted(unique, key=lambda key: not filled.issuperset(key))
        return keys[0] if keys else []

    def schema(self, name: str, columns: Sequence[str]) -> dict[str, Any]:
        """A Table Schema with exactly these columns."""
        schemas = self._schemas.get(self.paths[name], [])[::-1]
        fields = {field["name"]: field for schema in schemas for field in schema["fields"]}
        chosen = [fields.get(column, {"name": column, "type": "string"}) for column in columns]
        kept = ("primaryKey", "foreignKeys", "missingValues")
        schema = {"fields": chosen, **{k: s[k] for s in schemas for k in kept if k in s}}
        key = self.key(name)
        if key and all(_has(fields.get(column, {}), "required") for column in key):
            schema.setdefault("primaryKey", key)
        return schema

    def metadata(self) -> dict[str, Any]:
        return {"name": "dataset", **metadata_of(self._package)}

    @cached_property
    def _package(self) -> dict[str, Any]:
        if FOLDER + MANIFEST in self.plan.graph.writers:
            with suppress(FileNotFoundError):
                try:
                    return dict(json.loads((self.folder / MANIFEST).read_bytes()))
                except (ValueError, TypeError):
                    raise DqError("This is no JSON object.", file=self.folder / MANIFEST) from None
        return {}

    @cached_property
    def _schemas(self) -> dict[str, list[dict[str, Any]]]:
        """Every Table Schema that describes each file: the checks' first, then the package's."""
        from dqmill.check import Schema, find_checks
        from dqmill.rules import DatavalidSchema

        found: dict[str, list[dict[str, Any]]] = {}
        for job in find_checks(self.project.root).jobs:
            path = Path(os.path.relpath(job.source.path or ".", self.folder)).as_posix()
            for rules in job.rule_sets:
                if isinstance(rules, DatavalidSchema):
                    schema = {**rules.table_schema(), "uniqueKeys": _unique_keys(rules.tasks)}
                    found.setdefault(path, []).append(schema)
                elif isinstance(rules, Schema):
                    schema = dict(rules.node.value)
                    if "foreignKeys" in schema and not rules.parents:
                        schema["foreignKeys"] = list(self._links(schema["foreignKeys"], job.source))
                    found.setdefault(path, []).append(schema)
        for resource in self._package.get("resources", []):
            if isinstance(schema := resource.get("schema"), dict) and "fields" in schema:
                found.setdefault(str(resource.get("path")), []).append(schema)
        return found

    def _links(self, keys: list[dict[str, Any]], source: "Source") -> Iterator[dict[str, Any]]:
        """The foreign keys among fused tables, with each parent named as a resource."""
        from dqmill.rules import find_file

        for key in keys:
            reference = key["reference"]
            if (name := reference.get("resource", "")) in ("", "self"):
                yield key
                continue
            with suppress(DqError):
                parent = Path(os.path.relpath(find_file(name, source).path or "", self.folder))
                if ".." not in parent.parts:
                    resource = resource_stem(table_name(parent.as_posix()))
                    yield key | {"reference": reference | {"resource": resource}}


def _unique_keys(tasks: Sequence[Any]) -> list[list[str]]:
    return [
        [column.name for column in task.rule.key]
        for task in tasks
        if task.checker == "unique" and task.rule.where is None and not task.rule.warn_only
    ]


def _has(field: dict[str, Any], constraint: str) -> bool:
    return bool(field.get("constraints", {}).get(constraint))
