"""`dq merge`: ends a merge or rebase in which both sides released, and releases the two as one."""

import re
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise

from dqmill.core import DqError, Git, write_together
from dqmill.notes import counted, listing, say
from dqmill.release.manifest import Archive, Snapshot
from dqmill.release.storage import pointer_of

_REBASED = re.compile(r"\(finish\): \S+ onto ([0-9a-f]+)$")
_HAND_TABLES = (".csv", ".tsv")


def conclude(archive: Archive) -> bool:
    """Settle the conflicts in the release folder, to the end. False if nothing was unfinished."""
    git = archive.git
    git.require_repository()
    if git.commit_of("MERGE_HEAD"):
        base = git.output("merge-base", "HEAD", "MERGE_HEAD").strip()
        _settle(archive, base, "MERGE_HEAD")
        git.run("commit", "--quiet", "--no-edit", "--cleanup=strip")
        return True
    if not _is_rebasing(git):
        return False
    while _is_rebasing(git):
        if replayed := git.commit_of("REBASE_HEAD"):
            _settle(archive, git.commit_of(f"{replayed}^") or "", replayed)
        try:
            git.run("rebase", "--continue")
        except DqError:
            # It fails too when it only stops at the next commit that conflicts.
            if git.commit_of("REBASE_HEAD") in (None, replayed):
                raise
    return True


def is_unreleased(archive: Archive) -> bool:
    """Whether a merge or rebase has ended, and no release has followed."""
    return any(_joins(archive.git, archive.latest().commit))


def rebuild(archive: Archive) -> None:
    for name, command in (("dvc pull", [sys.executable, "-m", "dvc", "pull"]), ("make", ["make"])):
        say(f"Running `{name}`.")
        done = subprocess.run(command, cwd=archive.project.root, stdout=2)
        if done.returncode:
            raise DqError(
                f"The branches are merged, but `{name}` failed.",
                advice="Mend that, then run `dq merge` again to release them together.",
            )


def _is_rebasing(git: Git) -> bool:
    return any(git.own_path(name).exists() for name in ("rebase-merge", "rebase-apply"))


def _unmerged(git: Git) -> list[str]:
    entries = git.names("ls-files", "--unmerged", "-z", ":/")
    return sorted({entry.partition("\t")[2] for entry in entries})


def _settle(archive: Archive, base: str, incoming: str) -> None:
    """Each table comes whole from the side that changed it, or else from the incoming one."""
    git, folder = archive.git, f"{archive.relative(archive.folder)}/"
    unmerged = _unmerged(git)
    if others := [path for path in unmerged if not path.startswith(folder)]:
        raise DqError(
            listing("Both sides changed these files, which a person must settle:", others),
            advice="Edit each and `git add` it, then run `dq merge` again. For a pointer, "
            "`git checkout --ours` or `--theirs` chooses a version.",
        )
    if not unmerged:
        return
    before = archive.at(base).tables if base else {}
    ours, theirs = archive.at("HEAD"), archive.at(incoming)
    tables, files, gone = {}, {}, set()
    for name in {*before, *ours.tables, *theirs.tables}:
        was, new = before.get(name), theirs.tables.get(name)
        side = ours if (was.is_same_as(new) if was else new is None) else theirs
        versions = filter(None, (ours.tables.get(name), new))
        gone |= {pointer_of(archive.folder / version.path) for version in versions}
        if table := side.tables.get(name):
            tables[name], pointer = table, pointer_of(archive.folder / table.path)
            files[pointer] = git.file_at(table.commit, archive.relative(pointer)) or b""
    merged = Snapshot(None, theirs.metadata, tables, theirs.accepted, theirs.audits)
    files[archive.project.root / archive.manifest] = merged.text().encode()
    for path in (path for path in unmerged if path.endswith("/.gitignore")):
        texts = (git.file_at(side, path) or b"" for side in ("HEAD", incoming))
        lines = dict.fromkeys(line for text in texts for line in text.splitlines())
        files[archive.project.root / path] = b"\n".join([*lines, b""])
    write_together(files)
    for pointer in gone - files.keys():
        pointer.unlink(missing_ok=True)
    git.stage(map(archive.relative, {*files, *gone}))


def revived_rows(archive: Archive, since: str | None) -> Iterator[str]:
    """Keeping both sides' rows also keeps one that a side removed, next to the other's."""
    git, hand = archive.git, archive.relative(archive.project.data_dir / "hand")
    for one, other, result in _joins(git, since):
        base = git.output("merge-base", one, other).strip()
        changed = [
            set(git.names("diff", "-z", "--name-only", "--relative", base, side, "--", hand))
            for side in (one, other)
            if base
        ]
        for path in sorted(changed[0] & changed[1]) if base else ():
            old, ours, theirs, joined, now = (
                (git.file_at(commit, path) or b"").splitlines()
                for commit in (base, one, other, result, "HEAD")
            )
            doubtful = _overruled({*old}, {*ours}, {*theirs}, {*joined} & {*now})
            lines = [str(n) for n, line in enumerate(now, 1) if line in doubtful and line.strip()]
            if lines and path.endswith(_HAND_TABLES):
                rows = f"{counted(len(lines), 'row')} that one side removed or changed"
                yield f"{path}, line {', '.join(lines)}: a merge kept {rows}"


def _overruled(
    old: set[bytes], ours: set[bytes], theirs: set[bytes], kept: set[bytes]
) -> set[bytes]:
    """Rows that a side removed, and both sides' versions of one row, known by its first cell."""
    versions = [kept & (ours - theirs - old), kept & (theirs - ours - old)]
    rivals = set.intersection(
        *({*map(_first_cell, rows)} for rows in [old - ours - theirs, *versions])
    )
    both_versions = {row for rows in versions for row in rows if _first_cell(row) in rivals}
    return (kept & (old - (ours & theirs))) | both_versions


def _first_cell(row: bytes) -> bytes:
    return re.split(rb"[,;\t]", row)[0]


def _joins(git: Git, since: str | None) -> Iterator[tuple[str, str, str]]:
    """The two sides and the result of each merge and rebase from a release on."""
    if not git.commit_of("HEAD"):
        return
    span = f"{since}..HEAD" if since else "HEAD"
    recent = [line.split() for line in git.run("rev-list", "--parents", span, "--").splitlines()]
    # Settling two releases can itself make the last one.
    recent += [git.run("rev-list", "--parents", "-1", since, "--").split()] if since else []
    yield from ((line[1], line[2], line[0]) for line in recent if len(line) == 3)
    # A rebase leaves no trace in the history, only in this clone's log of the branch.
    branch = git.output("symbolic-ref", "--quiet", "HEAD").strip()
    log = git.output("reflog", "--format=%H %gs", branch, "--").splitlines() if branch else []
    commits = {line[0] for line in recent}
    for entry, earlier in pairwise(log):
        if (found := _REBASED.search(entry)) and entry.split()[0] in commits:
            yield earlier.split()[0], found[1], entry.split()[0]
