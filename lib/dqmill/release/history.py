"""The releases in git's history."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from dqmill.core import DqError
from dqmill.project import Project
from dqmill.release.comparing import Version, compare
from dqmill.release.manifest import Archive, Released, pick
from dqmill.release.storage import AbsentDataError

_FIELDS = ("%H", "%P", "%aI", "%an", "%D", "%B")


@dataclass(frozen=True)
class Release:
    """`tables` has the `rows` and `Diff.counts` of each table released, None for one withdrawn."""

    commit: str
    date: str
    author: str
    tags: list[str]
    message: str
    tables: dict[str, dict[str, Any] | None]


def releases(
    project: Project | None = None,
    table: str | None = None,
    *,
    limit: int | None = None,
    download: bool = False,
) -> list[Release]:
    """The releases that lead to HEAD, newest first. None outside a repository."""
    archive = Archive(project, download=download)
    if not archive.git.is_repository():
        return []
    return [release for release, *_ in islice(walk(archive, table), limit)]


def walk(archive: Archive, table: str | None) -> Iterator[tuple[Release, Any, Any]]:
    """Each release, with `table` as it made it and as it found it."""
    entries = list(_log(archive))
    if table:
        names = {name for commit, *_ in entries for name in archive.snapshot(commit).tables}
        if not names:
            raise DqError("Nothing has been released.", advice="Run `dq commit -m MESSAGE` first.")
        table = pick(table, names, "released table")
    for commit, parents, date, author, refs, message in entries:
        now = archive.snapshot(commit)
        earlier = [archive.snapshot(parent).tables for parent in parents.split()] or [{}]
        # A merge releases only what none of its parents had.
        touched = [
            name
            for name in ([table] if table else sorted({*now.tables, *earlier[0]}))
            if not any(_is_same(now.tables.get(name), tables.get(name)) for tables in earlier)
        ]
        if touched or not (table or len(earlier) > 1):
            tags = [ref[5:] for ref in refs.split(", ") if ref.startswith("tag: ")]
            facts = {n: _facts(archive, earlier[0].get(n), now.tables.get(n)) for n in touched}
            release = Release(commit, date, author, tags, message.strip(), facts)
            yield release, now.tables.get(table or ""), earlier[0].get(table or "")


def _log(archive: Archive) -> Iterator[list[str]]:
    if archive.git.commit_of("HEAD"):
        layout = f"--format={'%x00'.join(_FIELDS)}%x00"
        options = ["--date-order", "--encoding=UTF-8", "--no-commit-header", layout]
        text = archive.git.run("rev-list", *options, "HEAD", "--", f":(literal){archive.manifest}")
        fields = os.fsencode(text).decode(errors="replace").split("\0")
        for start in range(0, len(fields) - 1, len(_FIELDS)):
            yield [field.strip() for field in fields[start : start + len(_FIELDS)]]


def _is_same(one: Released | None, other: Released | None) -> bool:
    return one.is_same_as(other) if one else other is None


def _facts(archive: Archive, was: Released | None, now: Released | None) -> dict[str, Any] | None:
    if now is None:
        return None
    counts = now.facts["changes"]
    # After a revert or a rebase, the stored counts are those of another step.
    if not counts or now.facts["since"] != (was and was.md5):
        try:
            old, new = Version.released(archive, was), Version.released(archive, now)
            counts = compare(old, new).counts()
        except AbsentDataError:
            counts = {}
    return {"rows": now.facts["rows"], **counts}
