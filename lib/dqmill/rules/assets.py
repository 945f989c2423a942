"""An asset: a folder whose files are batches of one table, told apart by a pattern's groups."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from dqmill.core import (
    VERSION_FIELD,
    VERSIONS,
    DqError,
    Node,
    files_under,
    is_glob,
    list_folder,
    require_known,
    write_whole,
)
from dqmill.notes import counted
from dqmill.project import Project, consult
from dqmill.rules.documents import load_rules, saved_as
from dqmill.rules.patterns import compile_pattern
from dqmill.rules.rule import listed

ENDING = ".asset.json"


class Batch(NamedTuple):
    name: str
    path: Path
    groups: dict[str, str]


class BatchFolder:
    """What an asset's file says. `suites` and `schema` name its rules, in `checks/`."""

    def __init__(
        self,
        name: str,
        folder: str | os.PathLike[str],
        pattern: str,
        *,
        suites: Sequence[str] = (),
        schema: str | None = None,
        project: Project | None = None,
    ) -> None:
        self.name, self.folder = name, Path(os.path.abspath(folder))
        self.pattern = compile_pattern(pattern)
        self.suites, self.schema = [suites] if isinstance(suites, str) else list(suites), schema
        self._project = project or Project.find()

    @classmethod
    def load(cls, name: str, project: Project | None = None) -> Self:
        project = project or Project.find()
        return cls.from_node(load_rules(saved_as(name, ENDING, project)), project)

    @classmethod
    def from_node(cls, node: Node, project: Project) -> Self:
        assert node.file
        require_known("asset", node[VERSION_FIELD].value, node.file)
        node.only(["folder", "pattern", "suites", "schema", VERSION_FIELD])
        name, folder = (
            node.file.stem.removesuffix(".asset"),
            project.data_dir / node["folder"].of(str),
        )
        suites, schema = node["suites"].names(), node["schema"].get(str)
        with node["pattern"].blamed():
            pattern = node["pattern"].of(str)
            return cls(name, folder, pattern, suites=suites, schema=schema, project=project)

    def save(self) -> Path:
        inside = self.folder.is_relative_to(self._project.root)
        folder = os.path.relpath(self.folder, self._project.data_dir) if inside else self.folder
        saved = {"folder": Path(folder).as_posix(), "pattern": self.pattern.pattern}
        named = {"suites": self.suites} | ({"schema": self.schema} if self.schema else {})
        path = saved_as(self.name, ENDING, self._project)
        write_whole(
            path, json.dumps({VERSION_FIELD: VERSIONS["asset"]} | saved | named, indent=2) + "\n"
        )
        return path

    def batches(self, **wanted: object) -> list[Batch]:
        """All of them, or those asked for: `year=2019`, `month=["01", "02"]`."""
        for group in wanted.keys() - self.pattern.groupindex.keys():
            advice = f"Its groups are {listed(list(self.pattern.groupindex))}."
            raise DqError(f'The asset {self.name} has no group "{group}".', advice=advice)
        found = [
            batch
            for batch in self._listed()[0]
            if all(_is_wanted(batch.groups.get(group), v) for group, v in wanted.items())
        ]
        # A batch that was asked for and is absent must not pass for checked.
        unmet = [
            {group: value}
            for group, values in wanted.items()
            for value in _several(values)
            if not any(_is_wanted(batch.groups.get(group), value) for batch in found)
        ]
        if unmet or not found:
            lacking = wanted | (unmet[0] if found else {})
            asked = ", ".join(f"{g}={','.join(map(str, _several(v)))}" for g, v in lacking.items())
            problem = f"No file here matches {self.pattern.pattern}" + (asked and f" with {asked}")
            advice = f"Check the folder and pattern of the asset {self.name}."
            raise DqError(f"{problem}.", file=self.folder, advice=advice)
        return found

    def notes(self) -> list[str]:
        """A batch that is misnamed would go unchecked, so files of its kind are pointed out."""
        batches, others = self._listed()
        endings = {batch.path.suffix.lower() for batch in batches}
        if not (strays := [name for name in others if Path(name).suffix.lower() in endings]):
            return []
        count = counted(len(strays), "file")
        return [f"The pattern of the asset {self.name} leaves out {count}: {listed(strays, 3)}."]

    def _listed(self) -> tuple[list[Batch], list[str]]:
        batches: dict[str, Batch] = {}
        others = []
        for file in watched_files(self.folder):
            relative = Path(os.path.relpath(file, self.folder)).as_posix()
            if not (found := self.pattern.search(relative)):
                others.append(relative)
                continue
            groups = {k: v for k, v in found.groupdict().items() if v is not None}
            name = "-".join(f"{group}_{value}" for group, value in groups.items()) or relative
            if name in batches:
                problem = f"This file and {batches[name].path.name} are both the batch {name}."
                advice = "Remove one, or add a group to the pattern that tells them apart."
                raise DqError(problem, file=file, advice=advice)
            batches[name] = Batch(name, Path(file), groups)
        return sorted(batches.values(), key=_in_order), others


def watched_files(path: Path) -> list[str]:
    """The files that a name stands for. The build learns which folders could add to them."""
    if not consult(path).exists() and not is_glob(str(path)):
        return []
    return files_under(str(path), lambda folder: list_folder(str(consult(Path(folder)))))


def _is_wanted(found: str | None, wanted: object) -> bool:
    return found is not None and _sortable(found) in {_sortable(str(v)) for v in _several(wanted)}


def _several(values: object) -> list[object]:
    return list(values) if isinstance(values, list | tuple | set | range) else [values]


def _sortable(value: str) -> str:
    return value.zfill(20) if value.isdecimal() else value


def _in_order(batch: Batch) -> list[str]:
    return list(map(_sortable, batch.groups.values()))
