"""Who owns each folder under `data/`, and which folders hold scripts."""

import os
import posixpath
from collections.abc import Iterator

from dqmill.build.disk import Disk
from dqmill.errors import DqError
from dqmill.globs import is_hidden
from dqmill.project import Project

STAGES = ["fetch", "clean", "match", "score", "fuse"]
FOLDERS_CLOSED_TO_SCRIPTS = ("raw", "hand", "release")
FETCHED, LEDGER = "fetched", "ledger"


def top_folder(name: str) -> str:
    return name.partition("/")[0]


def is_kept(name: str) -> bool:
    """Fetched files and ledgers cannot be made again, so the build never removes them."""
    return top_folder(name) in (FETCHED, LEDGER)


def folders_above(name: str) -> Iterator[str]:
    while name := posixpath.dirname(name):
        yield name


def stages(project: Project) -> list[str]:
    names = project.setting("stages", STAGES)
    if not isinstance(names, list) or not all(isinstance(name, str) and name for name in names):
        raise DqError(
            '"stages" must be a list of folder names, such as ["clean", "fuse"].',
            file=project.config_file,
        )
    return list(dict.fromkeys(map(posixpath.normpath, names)))


def find_scripts(project: Project, disk: Disk) -> Iterator[str]:
    """The Python files of the stage folders, but for tests and names that start with `_`."""
    root = os.fspath(project.root)
    pending = stages(project)[::-1]
    while pending:
        folder = pending.pop()
        inner = []
        for name in disk.listing(os.path.join(root, folder)):
            if is_hidden(name) or name.startswith(("_", "test_")) or name.endswith("_test.py"):
                continue
            if os.path.isdir(os.path.join(root, folder, name)):
                inner.append(f"{folder}/{name}")
            elif name.endswith(".py"):
                yield f"{folder}/{name}"
        pending += inner[::-1]
