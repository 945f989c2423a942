"""Why a project cannot be released: whatever would keep a clone from building the same bytes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dqmill.build import FETCHED, GATE, LEDGER, BuildPlan, gates_answer, stages
from dqmill.core import EXIT_FAILED_CHECK, DqError, files_under, is_hidden
from dqmill.match import is_private
from dqmill.notes import listing
from dqmill.project import LAST_REFRESH
from dqmill.release.manifest import Archive
from dqmill.release.storage import dvc_folder, ignored_by_dvc

_BUILD_FILES = ("Makefile", "scripts/write_deps.py", "requirements.txt")
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


class FailedChecksError(DqError):
    """The data failed a check, which the command reports with exit status 1."""


def require_settled_repository(archive: Archive) -> None:
    git = archive.git
    for name, action in _UNFINISHED.items():
        if git.own_path(name).exists():
            raise DqError(f"A {action} is unfinished.", advice="Run `dq merge`, or finish it.")
    if (lock := git.own_path("index.lock")).exists():
        advice = "Wait for it. If none is running, delete this file."
        raise DqError("Another git command is at work.", file=lock, advice=advice)
    if git.commit_of("HEAD") and git.attempt("symbolic-ref", "--quiet", "HEAD").returncode:
        problem = "git is on no branch, so the release would be lost at the next checkout."
        raise DqError(problem, advice="Run `git switch BRANCH`, or `git switch -c NEW_BRANCH`.")
    if archive.manifest.startswith("../"):
        raise DqError("The data folder must lie inside the project to be released.")


def require_current_build(plan: BuildPlan) -> None:
    if problems := plan.problems():
        raise DqError("\n\n".join(["The project does not build:", *map(str, problems)]))
    require_nothing_stale(plan)


def require_nothing_stale(plan: BuildPlan) -> None:
    if stale := plan.stale():
        reasons = (f"{script}: {'; '.join(why)}" for script, why in stale.items())
        raise DqError(listing("The build is stale:", reasons), advice="Run `make` first.")


def require_committed(archive: Archive, plan: BuildPlan, under_dvc: Iterable[Path]) -> None:
    """Everything that the build and the checks rest on, but for what the release will record."""
    committed, edited = archive.git.committed_files(), archive.git.edited_files()
    recorded = tuple(
        f"{archive.relative(path)}/" for path in [*under_dvc, Path(plan.graph.path(LEDGER))]
    )
    used = set(_needed(archive, plan))
    needed = {path for path in used if not f"{path}/".startswith(recorded)}
    if unseen := ignored_by_dvc(archive.project.root, sorted(used - needed)):
        raise DqError(
            listing("The build reads files that DVC ignores:", unseen),
            advice="Take them out of .dvcignore, so that a clone has them too.",
        )
    if outside := [path for path in needed if path.startswith("../")]:
        raise DqError(
            listing("The build reads files outside the project:", sorted(outside)),
            advice="Copy them to data/raw/ or data/hand/, so that a clone has them too.",
        )
    code = tuple(f"{folder}/" for folder in [*stages(archive.project), "lib"])
    hand = plan.shown("hand/")
    schema_file = archive.relative(archive.project.schema_file)
    loose = {
        path
        for path in edited
        if path in needed
        or (path.startswith(code) and path.endswith(".py"))
        or (path.startswith((hand, "checks/")) and not _is_litter(path, hand))
        or (path in (*_BUILD_FILES, schema_file, archive.project.config_file.name))
    }
    ignored = needed - committed - edited
    config = archive.relative(dvc_folder(archive.project.root) / "config")
    if archive.git.file_at("HEAD", config) is None:
        loose.add(config)
    if loose or ignored:
        lines = [*sorted(loose), *(f"{path} (git ignores it)" for path in sorted(ignored - loose))]
        raise DqError(
            listing("These files are not committed, so the release could not be rebuilt:", lines),
            advice="Commit them with `git add` and `git commit`, or undo the edits.",
        )


@contextmanager
def passing_checks(archive: Archive) -> Iterator[dict[str, Any]]:
    """While the block runs, asks the gate that ends `make`: a silence may have run out since.

    What it yields holds the gate's answer once the block has ended.
    """
    project = archive.project
    verdict: dict[str, Any] = {}
    if not (project.schema_file.exists() or (project.root / "checks").exists()):
        yield verdict
        return
    with tempfile.TemporaryDirectory() as scratch:
        answer = Path(scratch, "verdict.json")
        gate = [sys.executable, "-P", "-m", GATE, str(answer)]
        with subprocess.Popen(gate, cwd=project.root, stdout=subprocess.DEVNULL) as running:
            try:
                yield verdict
                running.wait()
            finally:
                running.terminate()
        verdict |= gates_answer(running.returncode, answer)
    if verdict["status"]:
        kind = FailedChecksError if verdict["status"] == EXIT_FAILED_CHECK else DqError
        raise kind(verdict["text"], advice="Nothing was released: the checks must pass first.")


def _needed(archive: Archive, plan: BuildPlan) -> Iterator[str]:
    root, graph = archive.project.root, plan.graph
    names: set[str | Path] = {archive.project.config_file, archive.project.schema_file}
    names.update(_BUILD_FILES)
    for stamp in filter(None, map(plan.stamps.get, graph.steps)):
        # A local file that was fetched reaches a clone through data/fetched.
        observed = {} if graph.steps[stamp.script].fetches else stamp.observed
        if LAST_REFRESH in observed:
            raise DqError(
                "This script reads a database, so the release could not be rebuilt.",
                file=stamp.script,
                advice="Fetch the table in a script of fetch/, and read the copy.",
            )
        names.update(stamp.code, (path for path in observed if not _is_local(path)))
        names.update(map(graph.path, [*stamp.inputs, *stamp.outputs]))
    for name in names:
        for file in files_under(os.fspath(root / name)) if (root / name).exists() else ():
            in_data = os.path.relpath(file, graph.data_dir)
            is_built = graph.writer_of(in_data) and not in_data.startswith(f"{FETCHED}/")
            if not is_built and "__pycache__" not in file and not is_private(file):
                yield archive.relative(file)


def _is_local(path: str) -> bool:
    """A listing is no file, and hidden files such as `.env` hold one machine's secrets."""
    return path.endswith("/") or any(part != ".." and is_hidden(part) for part in path.split("/"))


def _is_litter(path: str, hand: str) -> bool:
    """Workbooks in the inbox await `dq review`, and no script reads them."""
    parts = path.split("/")
    return path.startswith(f"{hand}inbox/") or is_hidden(parts[-1]) or "__pycache__" in parts
