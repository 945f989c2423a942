"""Reading what the build kept of each `resolve`."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from dqmill.match import stored_resolutions
from dqmill.project import Project

Record = dict[str, Any]


@dataclass
class Stored:
    folder: Path

    @classmethod
    def all_in(cls, project: Project) -> list["Stored"]:
        return [cls(folder) for folder in stored_resolutions(project)]

    @cached_property
    def summary(self) -> Record:
        return json.loads((self.folder / "summary.json").read_bytes())

    @cached_property
    def sources(self) -> dict[str, Record]:
        return {source["name"]: source for source in self.summary["sources"]}

    def file(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"

    def columns(self, table: str, *names: str) -> pa.Table:
        return pq.ParquetFile(self.file(table)).read(list(names))

    def having(self, table: str, column: str, values: Collection[Any]) -> list[Record]:
        if not values:
            return []
        # A range lets whole parts of the file be skipped, which a list of values does not.
        wanted = [(column, ">=", min(values)), (column, "<=", max(values))]
        return pq.read_table(
            self.file(table), filters=[*wanted, (column, "in", values)]
        ).to_pylist()
