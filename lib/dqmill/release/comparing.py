"""What differs between two releases, or between a release and the fused tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqmill.core import DqError
from dqmill.project import Project
from dqmill.release.fused import Fused
from dqmill.release.manifest import Archive, Released, pick
from dqmill.release.storage import AbsentDataError

if TYPE_CHECKING:
    from dqmill.diff import Diff


@dataclass(frozen=True)
class Version:
    """A table on one side of a comparison. `file` is None where it does not exist."""

    file: Path | None
    label: str
    key: Sequence[str] = ()

    @classmethod
    def released(cls, archive: Archive, table: Released | None) -> Version:
        if table is None:
            return cls(None, "not released")
        return cls(archive.file(table), table.label, table.facts["key"])

    @classmethod
    def fused(cls, archive: Archive, fused: Fused, name: str) -> Version:
        if name not in fused.paths:
            return cls(None, "no longer built")
        file = fused.file(name)
        return cls(file, archive.relative(file), fused.key(name))


@dataclass(frozen=True)
class Changes:
    """`tables` holds a diff for each table whose bytes differ, new and withdrawn ones too."""

    since: str | None
    tables: dict[str, Diff] = field(default_factory=dict)
    # Row counts of the tables whose bytes are the same.
    identical: dict[str, int] = field(default_factory=dict)
    # Why a table could not be compared.
    unavailable: dict[str, str] = field(default_factory=dict)
    is_stale: bool = False


def changes(
    project: Project | None = None,
    tables: Sequence[str] = (),
    *,
    old: str | None = None,
    new: str | None = None,
    ignore: Sequence[str] = (),
    compare_lines: bool = False,
    download: bool = False,
) -> Changes:
    """From the release at revision `old` (the last) to the one at `new` (the fused tables).

    Columns in `ignore` are not compared, in the tables that have them. Nor, without
    `compare_lines`, are those that say where in its source file a row stood.
    `download` lets DVC fetch released data that is not on this machine.
    """
    archive = Archive(project, download=download)
    before = archive.at(old) if old else archive.latest()
    after, fused = archive.at(new).tables if new else {}, None if new else Fused(archive.project)
    names = sorted({*before.tables, *after, *(fused.paths if fused else ())})
    columns = {column for table in before.tables.values() for column in table.columns}
    if unknown := [column for column in ignore if columns and column not in columns]:
        raise DqError(f'No released table has a column "{unknown[0]}" to ignore.')
    found = Changes(
        before.commit if before.tables else None, is_stale=bool(fused and fused.plan.stale())
    )
    unasked = set(fused.on_request if fused else ()) - before.tables.keys()
    chosen = [pick(asked, names, "fused or released table") for asked in tables]
    for name in chosen or [name for name in names if name not in unasked]:
        was = before.tables.get(name)
        md5 = (
            after[name].md5 if name in after else fused and name in fused.paths and fused.md5(name)
        )
        if was and was.md5 == md5:
            found.identical[name] = was.facts["rows"]
            continue
        try:
            if fused:
                now = Version.fused(archive, fused, name)
            else:
                now = Version.released(archive, after.get(name))
            skipped = [column for column in ignore if was and column in was.columns]
            found.tables[name] = compare(
                Version.released(archive, was), now, ignore=skipped, compare_lines=compare_lines
            )
        except AbsentDataError as error:
            found.unavailable[name] = str(error)
    return found


def compare(old: Version, new: Version, key: Sequence[str] = (), **options: Any) -> Diff:
    """By `key`, or else by the newest of the schemas' keys that both versions have."""
    from dqmill.diff import UnknownKeyError, diff

    # What was released is compared as it was written.
    options = {"trim": False, **options, "labels": (old.label, new.label)}
    if key:
        return diff(old.file, new.file, key, **options)
    notes = []
    for usual in filter(None, dict.fromkeys([tuple(new.key), tuple(old.key)])):
        try:
            found = diff(old.file, new.file, usual, **options)
            break
        except UnknownKeyError:
            notes.append(f"The schema's key ({', '.join(usual)}) is not in both versions.")
    else:
        found = diff(old.file, new.file, **options)
    found.notes.extend(notes)
    return found
