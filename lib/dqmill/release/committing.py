"""`dq commit`: one git commit that names the fused tables, their sources and their ids."""

import json
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from dqmill.add import require_decided
from dqmill.core import (
    DqError,
    Git,
    locked,
    md5_of_file,
    on_stop_signals,
    remove_partials,
    replacing,
    write_whole,
)
from dqmill.match import current_audits, files_to_commit
from dqmill.notes import say
from dqmill.project import Project
from dqmill.release import merging, privacy, readiness, storage
from dqmill.release.comparing import Version, compare
from dqmill.release.fused import Fused
from dqmill.release.history import Release, releases
from dqmill.release.manifest import (
    MANIFEST,
    OWN_KEY,
    Archive,
    Released,
    Snapshot,
    parsed,
    pick,
    resource_stem,
)
from dqmill.release.provenance import provenance
from dqmill.release.storage import pointer_of
from dqmill.release.tracking import Tracking, note_caught_up, plan_tracking
from dqmill.release.upheavals import refusal, upheavals


class Undo:
    """Makes a release all or nothing.

    The files that it will write are first copied to a folder under `.git`. An error or a signal
    puts them back; after a kill, the next `dq commit` does.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._folder = git.own_path("dq-release")
        self._journal = self._folder / "journal.json"

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep other releases out, and clear up after one that was killed."""
        busy = DqError("Another `dq commit` is at work in this repository.")
        with locked(Path(f"{self._folder}.lock"), busy):
            if self._journal.exists():
                say("Clearing up after a `dq commit` that was killed.")
            self._settle()
            yield

    @contextmanager
    def committing(
        self, message: str, *, data: Sequence[str], files: Sequence[str], also: Sequence[str]
    ) -> Iterator[None]:
        """Commit `files`, the manifest first, once the block has written them and `data`.

        If it fails, restore both. `also` are committed as they stand, and are never put back.
        """
        root, paths = self._git.root, [*data, *files]
        with on_stop_signals(signal.default_int_handler):
            try:
                self._folder.mkdir()
                for number, path in enumerate(paths):
                    if os.path.lexists(root / path):
                        # Data is replaced, never edited in place, so a second name preserves it.
                        keep = _link if path in data else shutil.copy2
                        keep(root / path, self._folder / str(number))
                above = {folder for path in paths for folder in (root / path).parents}
                journal = {
                    "root": os.path.relpath(root, self._folder),
                    "head": self._git.commit_of("HEAD"),
                    "paths": {path: os.path.lexists(root / path) for path in paths},
                    "files": [*files, *also],
                    "folders": [os.path.relpath(f, root) for f in above if not f.exists()],
                }
                write_whole(self._journal, json.dumps(journal))
                yield
                self._git.commit_only([*files, *also], message, self._folder / "index")
            finally:
                with on_stop_signals(signal.SIG_IGN):
                    self._settle()

    def _settle(self) -> None:
        if self._journal.exists():
            journal = json.loads(self._journal.read_bytes())
            git = Git(Path(os.path.normpath(self._folder / journal["root"])))
            manifest = journal["files"][0]
            if git.file_at("HEAD", manifest) == git.file_at(journal["head"], manifest):
                self._restore(git.root, journal)
            else:
                # The commit was made, and the real index has yet to hear of it.
                git.run("reset", "--quiet", "--", *(f":(literal){f}" for f in journal["files"]))
            self._journal.unlink()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _restore(self, root: Path, journal: dict[str, Any]) -> None:
        for number, (path, existed) in enumerate(journal["paths"].items()):
            if not existed:
                (root / path).unlink(missing_ok=True)
            elif os.path.lexists(kept := self._folder / str(number)):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                try:
                    kept.replace(root / path)
                except OSError:
                    # Between disks a move is a copy, which must not write through a link.
                    (root / path).unlink(missing_ok=True)
                    shutil.move(kept, root / path)
        for folder in {(root / path).parent for path in journal["paths"]}:
            remove_partials(folder)
        for folder in sorted(journal["folders"], reverse=True):
            with suppress(OSError):
                (root / folder).rmdir()


def _link(source: Path, target: Path) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)


def commit(
    message: str,
    tables: Sequence[str] = (),
    project: Project | None = None,
    *,
    accept: bool = False,
) -> Release | None:
    """Release these fused tables, or all. None if they are all as last released.

    `accept` lets through a sharp change of rows or ids, and records it.
    """
    if not message.strip():
        raise DqError("The message is empty.", advice="Say what this release changes.")
    archive = Archive(project)
    archive.git.require_repository()
    undo = Undo(archive.git)
    with undo.alone():
        readiness.require_settled_repository(archive)
        fused, last = Fused(archive.project), archive.latest()
        readiness.require_current_build(fused.plan)
        require_decided(archive.project)
        with readiness.passing_checks(archive) as verdict:
            names = _chosen(fused, last, tables)
            tracking = plan_tracking(archive)
            readiness.require_committed(archive, fused.plan, tracking.sources)
            privacy.require_no_dropped_values(fused, names)
            following = _next_snapshot(archive, fused, last, names)
        _tell_what_stays(fused, following, is_whole=not tables)
        if (
            replace(following, accepted=last.accepted, provenance=last.provenance).text()
            == last.text()
        ):
            return None
        _require_readable(following, fused)
        if (found := upheavals(archive, last, following)) and not accept:
            raise refusal(found)
        made = provenance(fused, following, verdict.get("run"))
        following = replace(_with_measures(fused, last, following), accepted=found, provenance=made)
        _record(archive, fused, undo, (last, following), tracking, message)
    return releases(archive.project, limit=1)[0]


def merge(message: str, project: Project | None = None, *, accept: bool = False) -> Release | None:
    """End a merge or rebase that stopped at two releases, build, and release the result."""
    archive = Archive(project)
    if merging.conclude(archive):
        say("The branches are merged, with the releases of both.")
    readiness.require_settled_repository(archive)
    if not merging.is_unreleased(archive):
        raise DqError("There is no merge or rebase to finish.", advice="Run `git pull` first.")
    merging.rebuild(archive)
    return commit(message, project=archive.project, accept=accept)


def _chosen(fused: Fused, last: Snapshot, asked: Sequence[str]) -> list[str]:
    known = sorted({*fused.paths, *last.tables})
    if not known:
        raise DqError("There is no table to release: no script writes one to data/fuse/.")
    named = [pick(name, known, "fused table") for name in asked]
    return named or [name for name in known if name not in fused.on_request]


def _tell_what_stays(fused: Fused, following: Snapshot, is_whole: bool) -> None:
    tables = following.tables
    if behind := [n for n, t in tables.items() if n in fused.paths and t.md5 != fused.md5(n)]:
        say(f"Changed too, but not released: {', '.join(behind)}.")
    bare = [name for name in fused.on_request if name in behind or name not in tables]
    if bare and is_whole:
        say(f"A table with no schema is released only when you name it: {', '.join(bare)}.")


def _with_measures(fused: Fused, last: Snapshot, following: Snapshot) -> Snapshot:
    """Adds the counts that history checks took, which give every clone the same baseline."""
    if not (fused.project.root / "checks").exists():
        return following
    from dqmill.history import counts_of_build

    tables = dict(following.tables)
    for name, table in tables.items():
        is_fresh = table != last.tables.get(name)
        if is_fresh and (counts := counts_of_build(fused.project, fused.file(name), table.md5)):
            tables[name] = Released(table.resource | {OWN_KEY: table.facts | {"counts": counts}})
    return replace(following, tables=tables)


def _next_snapshot(archive: Archive, fused: Fused, last: Snapshot, names: list[str]) -> Snapshot:
    # An earlier release may have taken such a table unasked.
    tables = {
        name: table
        for name, table in last.tables.items()
        if name not in fused.on_request or not privacy.dropped_columns_in(fused, name)
    }
    for name in names:
        was = tables.pop(name, None)
        if name in fused.paths:
            taken = {table.resource["name"] for table in tables.values()}
            now = _described(archive, fused, name, was, _resource_name(name, was, taken))
            tables[name] = was if was and was.is_same_as(now) else now
    audits = [audit.facts() for audit in current_audits(fused.project, fused.plan.graph.steps)]
    return Snapshot(None, fused.metadata(), tables, audits=audits)


def _require_readable(following: Snapshot, fused: Fused) -> None:
    """No later command, not even the next release, could open it."""
    try:
        parsed(following.text().encode(), "", MANIFEST)
    except DqError:
        problem = "A table's types or keys are not as Table Schema writes them."
        raise DqError(problem, file=fused.folder / MANIFEST, advice="Correct its schema.") from None


def _resource_name(name: str, was: Released | None, taken: set[str]) -> str:
    """A Data Package allows no name twice."""
    stem = was.resource["name"] if was else resource_stem(name)
    names = chain([stem], (f"{stem}-{copy}" for copy in count(2)))
    return next(candidate for candidate in names if candidate not in taken)


def _described(
    archive: Archive, fused: Fused, name: str, was: Released | None, resource_name: str
) -> Released:
    file, md5 = fused.file(name), fused.md5(name)
    now = Version.fused(archive, fused, name)
    try:
        found = compare(Version.released(archive, was), now)
        counts = found.counts()
    except storage.AbsentDataError as error:
        # A colleague's release that was never pushed must not block all later ones.
        say(str(error))
        found, counts = compare(Version.released(archive, None), now), {}
    facts = {
        "key": fused.key(name),
        "rows": found.new_rows,
        "since": was and was.md5,
        "changes": counts,
    }
    resource = {
        "name": resource_name,
        "path": fused.paths[name],
        "format": file.suffix[1:].lower(),
        "encoding": "utf-8",
        "hash": md5,
        "bytes": file.stat().st_size,
        "profile": "tabular-data-resource",
        "schema": fused.schema(name, found.columns.new),
    }
    if resource["format"] == "tsv":
        resource["dialect"] = {"delimiter": "\t", "doubleQuote": True}
    return Released({**resource, OWN_KEY: facts})


def _record(
    archive: Archive,
    fused: Fused,
    undo: Undo,
    snapshots: tuple[Snapshot, Snapshot],
    tracking: Tracking,
    message: str,
) -> None:
    last, following = snapshots
    fresh = [table for name, table in following.tables.items() if table != last.tables.get(name)]
    kept = {table.path for table in following.tables.values()}
    copies = [archive.folder / table.path for table in fresh]
    gone = [archive.folder / t.path for t in last.tables.values() if t.path not in kept]
    added = [*copies, *(source for source in tracking.added_by_hand if source.exists())]
    files = [
        archive.project.root / archive.manifest,
        *map(pointer_of, [*copies, *gone]),
        *tracking.files,
        *(path.with_name(".gitignore") for path in added if not _is_listed(archive, path)),
    ]
    ledgers = files_to_commit(archive.project.data_dir)
    with undo.committing(
        message,
        data=[archive.relative(path) for path in [*copies, *gone]],
        files=list(dict.fromkeys(map(archive.relative, files))),
        also=[*map(archive.relative, ledgers), *tracking.uncommitted],
    ):
        # With DVC's link modes, a released file leads to the cache's own, which must not change.
        for path in [*filter(Path.is_symlink, copies), *gone, *map(pointer_of, gone)]:
            path.unlink(missing_ok=True)
        for table, copy in zip(fresh, copies, strict=True):
            with replacing(copy) as partial:
                shutil.copyfile(fused.file(table.name), partial)
            if md5_of_file(copy) != table.md5:
                raise DqError("This table changed while it was being released.", file=copy)
        write_whole(archive.project.root / archive.manifest, following.text())
        tracking.apply(archive.project)
        if copies:
            storage.track(archive.project.root, copies)
        # A source that changed in the meantime is now recorded, and is not what was built from.
        readiness.require_nothing_stale(Fused(archive.project).plan)
    note_caught_up(archive.project)


def _is_listed(archive: Archive, path: Path) -> bool:
    """Whether DVC's ignore line is committed, so that any edit of that file is someone else's."""
    lines = archive.git.file_at("HEAD", archive.relative(path.with_name(".gitignore"))) or b""
    return f"/{path.name}" in lines.decode(errors="replace").splitlines()
