"""The releases in git's history, and one row's way through them."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from dqmill.errors import DqError
from dqmill.project import Project
from dqmill.release.changes import Version, compare
from dqmill.release.manifest import Archive, Released, pick
from dqmill.release.storage import AbsentDataError

_FIELDS = ("%H", "%P", "%aI", "%an", "%D", "%B")
Cells = dict[str, str]


@dataclass(frozen=True)
class Release:
    """`tables` has the `rows` and `Diff.counts` of each table released, None for one withdrawn."""

    commit: str
    date: str
    author: str
    tags: list[str]
    message: str
    tables: dict[str, dict[str, Any] | None]


@dataclass(frozen=True)
class RowEvent:
    """`change` is added, changed or removed. `old` and `new` hold the rows that differ."""

    release: Release
    change: str
    old: list[Cells]
    new: list[Cells]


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
    return [release for release, *_ in islice(_walk(archive, table), limit)]


def row_history(table: str, key: Sequence[str], project: Project | None = None) -> list[RowEvent]:
    """Each release that touched a row, newest first.

    `key` has a value for each column of the table's key, or is made of `COLUMN=VALUE`.
    """
    archive = Archive(project)
    archive.git.require_repository()
    steps = list(_walk(archive, table))
    wanted = _wanted(
        [key] if isinstance(key, str) else key, next(t for s in steps for t in s[1:] if t)
    )
    versions = {t.md5: t for _, *pair in steps for t in pair if t}
    rows = {md5: _rows_with(archive, version, wanted) for md5, version in versions.items()}
    events = []
    for release, now, was in steps:
        old, new = (rows[version.md5] if version else [] for version in (was, now))
        change = "changed" if old and new else "added" if new else "removed"
        gone, come = _not_among(old, new), _not_among(new, old)
        if gone or come:
            events.append(RowEvent(release, change, gone, come))
    return events


def _not_among(rows: list[Cells], others: list[Cells]) -> list[Cells]:
    """On the columns that both have, and counting copies."""
    shared = [name for name in rows[0] if name in others[0]] if rows and others else []
    spare = Counter(tuple(row[name] for name in shared) for row in others)
    found = []
    for row in rows:
        cells = tuple(row[name] for name in shared)
        spare[cells] -= 1
        if spare[cells] < 0:
            found.append(row)
    return found


def _walk(archive: Archive, table: str | None) -> Iterator[tuple[Release, Any, Any]]:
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


def _wanted(values: Sequence[str], table: Released) -> Cells:
    columns, key = table.columns, table.facts["key"]
    named = [value.partition("=") for value in values]
    if all(mark and name in columns for name, mark, _ in named):
        return {name: value for name, _, value in named}
    if len(values) == 1 and len(key) > 1:
        values = values[0].split(",")
    if len(values) != len(key):
        has = f"is keyed by {', '.join(key)}" if key else "has no key in its schema"
        advice = "Give --key once for each column of the key, or --key COLUMN=VALUE."
        raise DqError(f"The table {table.name} {has}.", advice=advice)
    return dict(zip(key, values, strict=True))


def _rows_with(archive: Archive, table: Released, wanted: Cells) -> list[Cells]:
    import pyarrow.compute as pc
    from dqmill.tables import arrays, open_table

    found: list[Cells] = []
    for batch in open_table(archive.file(table), keep_all=True, trim=False):
        rows = batch.cells
        if not set(wanted) <= set(rows.column_names):
            return []
        for name, value in wanted.items():
            cells = rows[name].fill_null(arrays.scalar(""))
            rows = rows.filter(pc.equal(cells, arrays.scalar(value)))
        found += [{name: cell or "" for name, cell in row.items()} for row in rows.to_pylist()]
    return found
