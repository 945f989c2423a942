"""Which tables there are, where their files lie, and what their schemas say."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dqmill.build import FETCHED, RAW
from dqmill.core import DqError, choose_from, files_under
from dqmill.notes import printable
from dqmill.project import Project
from dqmill.release import Archive, Fused

FUSED = "fuse"
# Folders of the data folder, in the order in which people look for a table.
AREAS = {
    FUSED: "Fused",
    "clean": "Clean",
    "match": "Matched",
    "score": "Scored",
    "hand": "Kept by hand",
    RAW: "Raw",
    FETCHED: "Fetched",
}
_AS_PUBLISHED = (RAW, FETCHED)
# A table that is written in two formats goes by the plainer.
_WRITTEN = (".csv", ".tsv", ".parquet", ".jsonl")


@dataclass(frozen=True)
class TableFile:
    """`name` is the path below the area's folder. Only a publisher's file keeps its ending."""

    area: str
    name: str
    path: Path
    # One of the several tables of a publisher's file, counted from 1.
    part: int | None = None

    @property
    def is_as_published(self) -> bool:
        return self.area in _AS_PUBLISHED


class Catalogue:
    """The tables as they are now, or those released as of `revision`."""

    def __init__(self, project: Project, revision: str | None = None) -> None:
        self.project = project
        self._archive = Archive(project)
        self._release = self._archive.at(revision) if revision else None
        if self._release and not self._release.tables:
            self._release.table("")

    def names(self, area: str) -> list[str]:
        if self._release:
            return sorted(self._release.tables) if area == FUSED else []
        return sorted(self._files(area))

    def tables(self, area: str) -> list[TableFile]:
        if self._release:
            return [self.table(area, name) for name in self.names(area)]
        return [TableFile(area, name, path) for name, path in sorted(self._files(area).items())]

    def table(self, area: str, name: str) -> TableFile:
        if self._release:
            return TableFile(area, name, self._archive.file(self._release.table(name)))
        if name not in (files := self._files(area)):
            advice = choose_from(name, sorted(files), "`make` builds the project's tables.")
            raise DqError(f'There is no table "{name}" in {area}/.', advice=advice)
        return TableFile(area, name, files[name])

    def fields(self, table: TableFile, columns: list[str]) -> list[dict[str, Any]]:
        """The Table Schema field of each column. Only fused tables have a schema."""
        if self._release:
            declared = self._release.tables[table.name].schema["fields"]
        elif table.area == FUSED and table.name in self._fused.paths:
            declared = self._fused.schema(table.name, columns)["fields"]
        else:
            declared = []
        by_name = {field["name"]: field for field in declared}
        return [by_name.get(column, {}) for column in columns]

    @cached_property
    def _fused(self) -> Fused:
        return Fused(self.project)

    def _files(self, area: str) -> dict[str, Path]:
        folder = self.project.data_dir / area
        if area not in AREAS or not folder.is_dir():
            return {}
        # A link may lead anywhere, as one in a cloned repository could.
        roots = self.project.data_dir.resolve(), (self.project.root / ".dvc/cache").resolve()
        paths = [
            path
            for path in map(Path, files_under(str(folder)))
            if any(map(path.resolve().is_relative_to, roots))
        ]
        if area in _AS_PUBLISHED:
            return {printable(path.relative_to(folder).as_posix()): path for path in paths}
        return {
            printable(path.relative_to(folder).with_suffix("").as_posix()): path
            for ending in reversed(_WRITTEN)
            for path in paths
            if path.suffix.lower() == ending
        }
