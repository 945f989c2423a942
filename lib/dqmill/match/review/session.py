"""`dq review`: take the verdicts in workbooks, or ask for them in the terminal."""

import shutil
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from dqmill.build import INBOX, is_sealed, seal
from dqmill.core import DqError, file_sum, files_under, replacing, short_path
from dqmill.match.pairs import doubt_order
from dqmill.match.parts import Parts
from dqmill.match.recording import default_author, migrate_verdicts, record_verdicts
from dqmill.match.review.reading import NotForReviewError, ShownPair, read_workbook
from dqmill.match.verdicts import SPELLINGS, UNSURE, Verdict, project_verdicts, read_verdicts
from dqmill.notes import counted, printable, say
from dqmill.project import Project

PROMPT = "[s]ame, [d]ifferent, [u]nsure, Enter to skip, [q]uit: "


def review_pairs(workbooks: Sequence[Path], author: str | None, ask: bool, overrule: bool) -> None:
    migrate_verdicts()
    paths = workbooks or _project_workbooks()
    if not paths:
        raise DqError(
            "There is no review workbook in data/match or data/hand/inbox.",
            advice="Run `make` first, or name a workbook.",
        )

    @cache
    def contents(path: Path) -> tuple[list[ShownPair], list[Verdict]]:
        try:
            return read_workbook(path)
        except NotForReviewError as error:
            if workbooks:
                raise
            say(f"Skipped {short_path(path)}. {error.problem}")
            return [], []

    author = author or default_author()
    # A workbook is sealed again once its verdicts are taken, and must not undo later changes.
    as_read = {path: file_sum(path, "md5") for path in paths}
    edited = [path for path in paths if (workbooks or not is_sealed(path)) and contents(path)[1]]
    given = [verdict for path in edited for verdict in contents(path)[1]]
    added = len(record_verdicts(given, author, overrule=overrule))
    for path in filter(zipfile.is_zipfile, edited):
        _mark_as_taken(path, as_read[path])
    if ask or not edited:
        added += _ask([pair for path in paths for pair in contents(path)[0]], author)
    folder = short_path(Parts(project_verdicts()).folder)
    print(f"Added {counted(added, 'verdict')} to {printable(folder)}.")
    if added:
        say("Run `make`, or the match, again to apply them.")


def _mark_as_taken(path: Path, as_read: str) -> None:
    """A workbook that is read-only, or was saved again since, stays unsealed and loses nothing."""
    with suppress(OSError, _SavedAgainError), replacing(path) as copy:
        shutil.copyfile(path, copy)
        seal(copy)
        if file_sum(path, "md5") != as_read:
            raise _SavedAgainError


class _SavedAgainError(Exception):
    pass


def _project_workbooks() -> list[Path]:
    data = Project.find().data_dir
    paths = (Path(file) for folder in ("match", INBOX) for file in files_under(str(data / folder)))
    return [
        path
        for path in paths
        # Excel keeps a file whose name starts with ~$ beside an open workbook.
        if path.suffix.lower() == ".xlsx"
        and not path.name.startswith("~$")
        and not (path.is_relative_to(data / INBOX) and is_sealed(path))
    ]


def _ask(pairs: list[ShownPair], author: str) -> int:
    judged = {verdict.pair for verdict in read_verdicts()}
    waiting = []
    for pair in pairs:
        key = Verdict(pair.left, pair.right, UNSURE).pair
        doubtful = pair.status.startswith("possible") or (pair.status == "match" and pair.score < 1)
        if doubtful and key not in judged and not pair.status.endswith("by verdict"):
            judged.add(key)
            waiting.append(pair)
    order = doubt_order(
        np.array([pair.score for pair in waiting]),
        np.array([pair.status.startswith("possible") for pair in waiting], bool),
        np.array([pair.threshold for pair in waiting]),
    )
    added = 0
    for number, pair in enumerate((waiting[i] for i in order), 1):
        say(f"\nPair {number:,} of {len(waiting):,}: score {pair.score:.3f}, {pair.status}")
        say(_side_by_side(pair))
        while (answer := _answer()) not in ("", "q", "quit", *SPELLINGS):
            pass
        if answer in ("q", "quit"):
            break
        if answer:
            verdict = Verdict(pair.left, pair.right, SPELLINGS[answer], place="your answer")
            try:
                added += len(record_verdicts([verdict], author))
            except DqError as error:
                say(f"Not kept. {error.problem}")
    return added


def _answer() -> str:
    print(PROMPT, end="", file=sys.stderr, flush=True)
    return (sys.stdin.readline() or "q").strip().casefold()


def _side_by_side(pair: ShownPair) -> str:
    rows = [("id", pair.left.id, pair.right.id), *(row for row in pair.cells if any(row[1:]))]
    rows = [(name, " ".join(a.split()), " ".join(b.split())) for name, a, b in rows]
    name_width, left_width = (min(max(len(row[i]) for row in rows), 50) for i in (0, 1))
    lines = [
        f"{'*' if a != b and number else ' '} {name:<{name_width}}  {a:<{left_width}}  {b}"
        for number, (name, a, b) in enumerate(rows)
    ]
    return "\n".join([*lines, f"  By field: {pair.parts}"])
