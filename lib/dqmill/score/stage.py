"""The pipeline's score stage: scores with no time and no path of this machine in them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from dqmill.errors import DqError
from dqmill.fetch.manifest import gap_at
from dqmill.globs import is_glob
from dqmill.project import Project, expand
from dqmill.score.assess import Assessor, Job
from dqmill.score.formula import Assessment
from dqmill.score.schemas import load_schema
from dqmill.score.settings import PIPELINE, Settings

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
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = list(dict.fromkeys(file for name in names for file in _files(Path(name))))
    assessor = Assessor(settings)
    descriptor = None
    if isinstance(schema, Mapping):
        descriptor = assessor.schemas.prepare(dict(schema), "schema")
    elif schema is not None:
        descriptor = assessor.schemas.prepare(load_schema(Path(schema), str(schema)), str(schema))
    encoding = settings[f"{PIPELINE}.encoding"]
    assessments = assessor.assess_all([Job(file, descriptor, encoding=encoding) for file in files])
    rows = []
    for file, found in zip(files, assessments, strict=True):
        if found.past_limit:
            raise DqError(f"This file cannot be scored: {found.fatal}.", file=file)
        if found.fatal and (gap := gap_at(file)):
            found = Assessment(fatal=f"it could not be fetched ({gap})")
        errors = sum(found.counts.values()) + bool(found.fatal)
        rows.append((_portable(file, project), found.rows, errors, found.score, found.summary))
    return pd.DataFrame(rows, columns=["file", "rows", "errors", "score", "summary"])


def _files(name: Path) -> list[Path]:
    """A file that is named outright and missing is scored. A glob must match something."""
    return expand(name) if name.exists() or is_glob(str(name)) else [name]


def _portable(file: Path, project: Project) -> str:
    path = Path(os.path.abspath(file))
    for folder in (project.data_dir, project.root):
        if path.is_relative_to(folder):
            return path.relative_to(folder).as_posix()
    return path.name if file.is_absolute() else file.as_posix()
