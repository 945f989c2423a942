"""Gives a project under `examples/` its raw files, from a folder of public data."""

import os
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from dqmill.core import EXIT_COULD_NOT_RUN, PARTIAL_SUFFIX
from dqmill.notes import counted, say
from dqmill.project import Project


def copy_raw(data_set: str, patterns: list[str]) -> None:
    """Copy the matching files of a data set into `data/raw`, all of them or none."""
    project = Project.find()
    public = os.environ.get("DQ_PUBLIC_DATA")
    folder = os.environ.get("SOURCE") or (public and Path(public, data_set))
    if not folder:
        _stop("data/raw is absent, and this project holds no data of its own.")
    source = Path(folder).expanduser()
    found = {pattern: sorted(filter(Path.is_file, source.glob(pattern))) for pattern in patterns}
    if missing := [pattern for pattern, files in found.items() if not files]:
        _stop(f"{source} does not hold {', '.join(missing)}.")
    partial = project.data_dir / f".raw{PARTIAL_SUFFIX}"
    shutil.rmtree(partial, ignore_errors=True)
    files = {file for files in found.values() for file in files}
    for file in files:
        copy = partial / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    partial.rename(project.data_dir / "raw")
    say(f"Copied {counted(len(files), 'file')} from {source} into data/raw.")


def _stop(problem: str) -> NoReturn:
    say(problem)
    say("Name the folder with this project's public files: make SOURCE=/path/to/folder")
    sys.exit(EXIT_COULD_NOT_RUN)
