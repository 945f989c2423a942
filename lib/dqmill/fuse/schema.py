"""The output tables, as `data/datavalid.yml` states them."""

from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import pandas as pd
from dqmill.clean import SUGGESTIONS, did_you_mean, quoted, some
from dqmill.core import DqError
from dqmill.project import Project, consult

if TYPE_CHECKING:
    from dqmill.rules import Datavalid, DatavalidSchema


def schema_file() -> Path:
    return consult(Project.find().data_dir / "datavalid.yml")


def load_schemas() -> "Datavalid":
    from dqmill.check import Datavalid

    return Datavalid.load(schema_file())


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
