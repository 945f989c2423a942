"""The output tables, as `data/datavalid.yml` states them."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import yaml
from dqmill.clean.refusal import did_you_mean, quoted, some
from dqmill.errors import DqError
from dqmill.project import Project, consult


def schema_file() -> Path:
    return consult(Project.find().data_dir / "datavalid.yml")


@dataclass(frozen=True)
class Schema:
    name: str
    columns: list[dict[str, Any]]

    @property
    def names(self) -> list[str]:
        return [column["name"] for column in self.columns]

    @classmethod
    def find(cls, table: str) -> "Schema":
        """By a schema's name, or by the path or stem of a file that has it."""
        schemas, files = _load()
        stems = {PurePosixPath(file).stem: name for file, name in files.items()}
        name = table if table in schemas else {**stems, **files}.get(table)
        if name is None:
            advice = f"Its schemas are {some(schemas)}."
            raise DqError(f"There is no schema {quoted(table)}.", file=schema_file(), advice=advice)
        return cls(name, schemas[name])

    @classmethod
    def by_file(cls) -> dict[str, "Schema"]:
        schemas, files = _load()
        return {file: cls(name, schemas[name]) for file, name in files.items()}

    def refuse_strangers(self, frame: pd.DataFrame) -> None:
        lines = [
            f"  {quoted(name)}" + (f": {hint}" if (hint := did_you_mean(name, self.names)) else "")
            for name in map(str, frame.columns)
            if name not in self.names
        ]
        if lines:
            raise DqError(
                "\n".join([f"The schema {self.name} lacks these columns:", *lines]),
                file=frame.attrs.get("source"),
                advice="Add them to data/datavalid.yml, rename them, or drop them.",
            )


def _load() -> tuple[dict[str, list[dict[str, Any]]], dict[str, str]]:
    config = yaml.safe_load(schema_file().read_bytes())
    schemas = {name: schema["columns"] for name, schema in config["schemas"].items()}
    return schemas, {file: entry["schema"] for file, entry in config["files"].items()}
