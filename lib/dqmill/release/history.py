"""The releases in git's history, and the way of some rows through them."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any

from dqmill.core import DqError
from dqmill.project import Project
from dqmill.release.comparing import Version, compare
from dqmill.release.manifest import Archive, Released, Snapshot, pick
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
    accepted: list[str] = field(default_factory=list)
    audits: list[dict[str, Any]] = field(default_factory=list)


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


def walk(
    archive: Archive, table: str | None, last: str = "HEAD"
) -> Iterator[tuple[Release, Any, Any]]:
    """Each release up to `last`, with `table` as it made it and as it found it."""
    entries = list(_log(archive, last))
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
            notes = [*now.accepted], [*now.audits]
            release = Release(commit, date, author, tags, message.strip(), facts, *notes)
            yield release, now.tables.get(table or ""), earlier[0].get(table or "")


def columns_ever(archive: Archive, release: Snapshot) -> set[tuple[str, str]]:
    """Each table and column of any release that leads to HEAD, or to this one."""
    commits = {entry[0] for last in {"HEAD", release.commit or ""} for entry in _log(archive, last)}
    tables = (table for commit in commits for table in archive.snapshot(commit).tables.values())
    return {(table.name, column) for table in tables for column in table.columns}


def _log(archive: Archive, last: str) -> Iterator[list[str]]:
    if archive.git.commit_of(last):
        layout = f"--format={'%x00'.join(_FIELDS)}%x00"
        # Without --full-history, git leaves out the side of a merge whose release was not kept.
        options = [
            "--full-history",
            "--date-order",
            "--encoding=UTF-8",
            "--no-commit-header",
            layout,
        ]
        text = archive.git.run("rev-list", *options, last, "--", f":(literal){archive.manifest}")
        fields = os.fsencode(text).decode(errors="replace").split("\0")
        for start in range(0, len(fields) - 1, len(_FIELDS)):
            yield [one.strip() for one in fields[start : start + len(_FIELDS)]]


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


Cells = dict[str, str]


@dataclass(frozen=True)
class RowEvent:
    """`change` is added, changed or removed. `old` and `new` hold the rows that differ.

    Rows that agree on the `key` columns are one row, before and after.
    """

    release: Release
    change: str
    old: list[Cells]
    new: list[Cells]
    key: list[str]

    def pairs(self) -> list[tuple[Cells | None, Cells | None]]:
        """Each row before and after. None where it was added or removed."""
        if not self.key:
            alone = len(self.old) == len(self.new) == 1
            partners = {0: 0} if alone else {}
        else:
            before, after = _places(self.old, self.key), _places(self.new, self.key)
            partners = {before[value]: after[value] for value in before.keys() & after.keys()}
        taken = set(partners.values())
        return [
            *(
                (old, self.new[partners[n]] if n in partners else None)
                for n, old in enumerate(self.old)
            ),
            *((None, new) for n, new in enumerate(self.new) if n not in taken),
        ]


def row_history(
    table: str, key: Sequence[str], project: Project | None = None, *, limit: int | None = None
) -> list[RowEvent]:
    """Each release that touched a row, newest first.

    `key` has a value for each column of the table's key, or is made of `COLUMN=VALUE`.
    """
    archive = Archive(project)
    archive.git.require_repository()
    return list(islice(_events(archive, table, [key] if isinstance(key, str) else key), limit))


def _events(archive: Archive, table: str, values: Sequence[str]) -> Iterator[RowEvent]:
    steps = list(walk(archive, table))
    versions = {version.md5: version for _, *pair in steps for version in pair if version}
    wanted = _wanted(values, list(versions.values())) if versions else {}

    @cache
    def matching(md5: str) -> list[Cells]:
        return _rows_with(archive, versions[md5], {name: {text} for name, text in wanted.items()})

    for release, now, was in steps:
        old, new = (matching(version.md5) if version else [] for version in (was, now))
        key = (now or was).facts["key"]
        if not all(set(key) <= set(version.columns) for version in (was, now) if version):
            key = []
        if key and was and now:
            # A row that ceased to match, or began to, was changed and not removed or added.
            old, new = (
                old + _namesakes(archive, was, key, new, old),
                new + _namesakes(archive, now, key, old, new),
            )
        gone, come = _not_among(old, new), _not_among(new, old)
        if gone or come:
            change = "changed" if gone and come else "added" if come else "removed"
            yield RowEvent(release, change, gone, come, key)


def _values(row: Cells, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(row[name] for name in columns)


def _places(rows: list[Cells], key: list[str]) -> dict[tuple[str, ...], int]:
    """Of the rows that have a key to themselves."""
    values = [_values(row, key) for row in rows]
    counts = Counter(values)
    return {value: n for n, value in enumerate(values) if counts[value] == 1 and any(value)}


def _namesakes(
    archive: Archive, table: Released, key: list[str], rows: list[Cells], known: list[Cells]
) -> list[Cells]:
    """The table's rows with the key of one of `rows`, and of none of the `known`."""
    sought = _places(rows, key).keys() - {_values(row, key) for row in known}
    if not sought:
        return []
    found = _rows_with(
        archive, table, dict(zip(key, map(set, zip(*sought, strict=True)), strict=True))
    )
    return [row for row in found if _values(row, key) in sought]


def compared(row: Cells, other: Cells) -> list[str]:
    """As in a diff, a row that only moved within its source file has not changed."""
    from dqmill.diff import Columns

    columns = Columns(list(row), list(other), {})
    moved = columns.places_in_source(())
    return [name for name in columns.shared if name not in moved]


def _not_among(rows: list[Cells], others: list[Cells]) -> list[Cells]:
    """On the columns that both have, and counting copies."""
    shared = compared(rows[0], others[0]) if rows and others else []
    spare = Counter(_values(row, shared) for row in others)
    found = []
    for row in rows:
        cells = _values(row, shared)
        spare[cells] -= 1
        if spare[cells] < 0:
            found.append(row)
    return found


def _wanted(values: Sequence[str], versions: list[Released]) -> Cells:
    """The newest version comes first."""
    columns = {column for version in versions for column in version.columns}
    name, key = versions[0].name, versions[0].facts["key"]
    named = [value.partition("=") for value in values]
    if named and all(mark and column in columns for column, mark, _ in named):
        wanted = {column: value for column, _, value in named}
        if len(wanted) < len(named):
            raise DqError("--key names a column twice.", advice="Ask for one value at a time.")
        return wanted
    if len(values) == 1 and len(key) > 1:
        values = values[0].split(",")
    if len(values) != len(key) or not key:
        has = f"is keyed by {', '.join(key)}" if key else "has no key in its schema"
        advice = "Give --key once for each column of the key, or --key COLUMN=VALUE."
        raise DqError(f"The table {name} {has}.", advice=advice)
    return dict(zip(key, values, strict=True))


def _rows_with(archive: Archive, table: Released, wanted: dict[str, set[str]]) -> list[Cells]:
    import pyarrow.compute as pc
    from dqmill.tables import arrays, open_table

    found: list[Cells] = []
    for batch in open_table(archive.file(table), keep_all=True, trim=False):
        rows = batch.cells
        if not set(wanted) <= set(rows.column_names):
            return []
        for name, texts in wanted.items():
            cells = rows[name].fill_null(arrays.scalar(""))
            rows = rows.filter(pc.is_in(cells, arrays.strings(list(texts), empty_is_null=False)))
        found += [{name: cell or "" for name, cell in row.items()} for row in rows.to_pylist()]
    return found
