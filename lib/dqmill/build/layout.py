"""Who owns each folder under `data/`, and which folders hold scripts."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dqmill.core import PARTIAL_SUFFIX, DqError, is_hidden
from dqmill.project import BUILT_FOLDERS, Project

if TYPE_CHECKING:
    from dqmill.build.disk import Disk

STAGES = ["fetch", "clean", "match", "score", "fuse"]
FOLDERS_CLOSED_TO_SCRIPTS = ("raw", "hand", "release")
RAW, FETCHED, LEDGER = "raw", "fetched", "ledger"
_TOOLS_FOLDERS = {
    *("__pycache__", "node_modules", ".git", ".dq", ".dvc", ".venv", ".tox", ".hypothesis"),
    *(".ipynb_checkpoints", ".idea", ".vscode", ".DS_Store"),
}


def top_folder(name: str) -> str:
    return name.partition("/")[0]


def is_kept(name: str) -> bool:
    """Fetched files and ledgers cannot be made again, so the build never removes them."""
    return top_folder(name) in (FETCHED, LEDGER)


def is_a_tools(name: str) -> bool:
    """Whether a file or folder is some tool's own state, which no result rests on."""
    return (
        name in _TOOLS_FOLDERS
        or name.startswith("~$")
        or (name.startswith(".") and ("cache" in name or name.endswith(PARTIAL_SUFFIX)))
    )


def parts_name(name: str) -> str:
    """The folder in which a ledger or a verdicts file has its parts."""
    return f"{posixpath.splitext(name)[0]}.parts"


def ledger_parts(outputs: Iterable[str]) -> list[str]:
    """A script that writes a ledger writes these too, without naming them."""
    return [parts_name(name) for name in outputs if top_folder(name) == LEDGER]


def folders_above(name: str) -> Iterator[str]:
    while name := posixpath.dirname(name).rstrip("/"):
        yield name


def stages(project: Project) -> list[str]:
    names = project.setting("stages", STAGES)
    if not isinstance(names, list) or not all(map(_is_name, names)):
        raise DqError(
            '"stages" must be a list of folder names, such as ["clean", "fuse"].',
            file=project.config_file,
        )
    return list(dict.fromkeys(map(posixpath.normpath, names)))


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(name) and name.isprintable()


def require_scripts_apart(project: Project) -> None:
    """The build empties the built folders, so they must not be where the scripts are."""
    built = {(project.data_dir / name).resolve() for name in BUILT_FOLDERS}
    for stage in stages(project):
        folder = (project.root / stage).resolve()
        if folder.is_dir() and built & {folder, *folder.parents}:
            raise DqError(
                f"The scripts in {stage}/ lie among built files, which `make clean` removes.",
                file=project.config_file,
                advice='Give the data a folder of its own, such as "data_dir": "data".',
            )


def find_scripts(project: Project, disk: "Disk") -> Iterator[str]:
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
