"""What the words after `dq diff` name: files, tables and revisions."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dqmill.core import DqError
from dqmill.diff import Columns, Diff
from dqmill.notes import say
from dqmill.release.comparing import Version, changes, compare
from dqmill.release.fused import Fused
from dqmill.release.manifest import Archive, find, pick

_FORMS = "Give two files, or [TABLE] [REVISION [REVISION]], or TABLE@REVISION."
_STALE = "The build is not current, so the fused tables may be out of date. Run `make`."


def compare_named(
    words: Sequence[str], key: Sequence[str], options: dict[str, Any]
) -> tuple[Diff | dict[str, Diff], tuple[str | None, str | None] | None]:
    """Also gives the two revisions, where the project is compared with an earlier state of it."""
    archive = Archive()
    is_revision = [_is_revision(archive, word) for word in words]
    if len(words) == 2 and not any(is_revision):
        old, new = (_side(archive, word) for word in words)
        return compare(old, new, key, **options), None
    if len(words) == 1 and "@" in words[0] and not is_revision[0]:
        words, is_revision = words[0].split("@", 1), [False, True]
    table = None
    if words and (not is_revision[0] or find(words[0], _table_names(archive))):
        table, *words = words
    revisions = [part or "HEAD" for word in words for part in word.split("..", 1)]
    if len(revisions) > 2:
        raise DqError("There are too many things to compare.", advice=_FORMS)
    before, after, *_ = [*revisions, None, None]
    if table:
        return compare(*_table_versions(archive, table, before, after), key, **options), (
            before,
            after,
        )
    if key or any(
        value for name, value in options.items() if name not in ("ignore", "compare_lines")
    ):
        raise DqError(
            "--key and the reader's options are for one table.",
            advice="Name the table, or two files.",
        )
    ignore = [name for names in options["ignore"] for name in names.split(",")]
    return _every_table(archive, before, after, ignore, options["compare_lines"]), (before, after)


def _is_revision(archive: Archive, word: str) -> bool:
    if os.path.isfile(word) or not archive.git.is_repository():
        return False
    return all(archive.git.commit_of(part or "HEAD") for part in word.split("..", 1))


def _table_names(archive: Archive) -> set[str]:
    return {*archive.latest().tables, *Fused(archive.project).paths}


def _side(archive: Archive, word: str) -> Version:
    """A file, `TABLE@REVISION`, or a fused table."""
    if os.path.isfile(word):
        return Version(Path(word), word)
    table, marked, revision = word.partition("@")
    if marked:
        return Version.released(archive, archive.at(revision or "HEAD").table(table))
    fused = Fused(archive.project)
    if word not in fused.paths:
        raise DqError(f'There is no file, table or git revision "{word}".', advice=_FORMS)
    return Version.fused(archive, fused, word)


def _table_versions(
    archive: Archive, table: str, old: str | None, new: str | None
) -> tuple[Version, Version]:
    before = (archive.at(old) if old else archive.latest()).tables
    if new:
        after = archive.at(new).tables
        name = pick(table, {*before, *after}, "table of either release")
        now = Version.released(archive, after.get(name))
    else:
        fused = Fused(archive.project)
        if os.path.isfile(table) and not find(table, fused.paths):
            raise DqError("There is nothing to compare this file with.", file=table, advice=_FORMS)
        name = pick(table, {*before, *fused.paths}, "fused or released table, nor a git revision")
        now = Version.fused(archive, fused, name)
        if fused.plan.stale():
            say(_STALE)
    return Version.released(archive, before.get(name)), now


def _every_table(
    archive: Archive, old: str | None, new: str | None, ignore: list[str], compare_lines: bool
) -> dict[str, Diff]:
    found = changes(
        archive.project, old=old, new=new, ignore=ignore, compare_lines=compare_lines, download=True
    )
    if found.unavailable:
        raise DqError("\n".join(found.unavailable.values()))
    if not (found.tables or found.identical):
        raise DqError("There is no fused or released table to compare.", advice=_FORMS)
    if found.is_stale:
        say(_STALE)
    same = {
        name: Diff(name, name, [], rows, rows, Columns([], [], {}))
        for name, rows in found.identical.items()
    }
    return dict(sorted({**found.tables, **same}.items()))
