"""The pipeline's score stage: scores with no time and no path of this machine in them."""

import os
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from dqmill.core import DqError, is_glob, manifest_entry
from dqmill.fetch import has_scheme
from dqmill.portal import OPTIONS, PIPELINE, Settings
from dqmill.project import Project, consult, expand
from dqmill.score.assess import Assessor, FileToScore
from dqmill.score.cache import Cache
from dqmill.score.formula import Assessment
from dqmill.score.schemas import Descriptor, load_schema

Name = str | os.PathLike[str]


def score_files(
    paths: Name | Iterable[Name], *, schema: Name | Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """A row for each file: `file`, `rows`, `errors`, `score` and `summary`.

    `paths` is a file, a folder, a glob or a list of those. `schema` is a Table Schema for all of
    them. The config's processors and their options apply, as in `dq run`.
    """
    project = Project.find()
    settings = Settings(project)
    settings.check()
    names = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if wrong := [name for name in names if not isinstance(name, str | os.PathLike)]:
        raise DqError(f"score_files takes names of files, and not {reprlib.repr(wrong[0])}.")
    files = list(dict.fromkeys(file for name in names for file in _files(Path(name))))
    assessor = Assessor(settings)
    descriptor = _descriptor(schema, assessor, settings)
    label, encoding = (settings[f"{PIPELINE}.{key}"] for key in ("format", "encoding"))
    assessments = assessor.assess_all(
        [FileToScore(file, descriptor, label, encoding) for file in files]
    )
    rows = []
    for file, found in zip(files, assessments, strict=True):
        if found.past_limit:
            raise DqError(f"This file cannot be scored: {found.fatal}.", file=file)
        if found.fatal and (gap := manifest_entry(file).get("missing")):
            found = Assessment(fatal=f"it could not be fetched ({gap})")
        errors = sum(found.counts.values()) + bool(found.fatal)
        rows.append((_portable(file, project), found.rows, errors, found.score, found.summary))
    return pd.DataFrame(rows, columns=["file", "rows", "errors", "score", "summary"])


def _descriptor(schema: object, assessor: Assessor, settings: Settings) -> Descriptor | None:
    if schema is None:
        if not (assessor.schemas.are_used and (address := settings[f"{OPTIONS}.schema.schema"])):
            return None
        if has_scheme(address):
            problem = (
                "The config's schema is on the web, and scoring a build's files fetches nothing."
            )
            raise settings.error(problem, "Fetch it, and give its file as schema=.")
        schema = consult(Cache(settings).path_of(address))
    if isinstance(schema, str | os.PathLike):
        return assessor.schemas.prepare(load_schema(Path(schema), str(schema)), str(schema))
    return assessor.schemas.prepare(
        dict(schema) if isinstance(schema, Mapping) else schema, "schema"
    )


def _files(name: Path) -> list[Path]:
    """A file that is named outright and missing is scored. A glob must match something."""
    return expand(name) if name.exists() or is_glob(str(name)) else [name]


def _portable(file: Path, project: Project) -> str:
    path = Path(os.path.abspath(file))
    for folder in (project.data_dir, project.root):
        if path.is_relative_to(folder):
            return path.relative_to(folder).as_posix()
    return path.name if file.is_absolute() else file.as_posix()
