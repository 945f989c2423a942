"""`dq review`: take the verdicts in workbooks, or ask for them in the terminal."""

import shutil
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from dqmill.build import INBOX, is_sealed, seal
from dqmill.core import DqError, file_sum, files_under, replacing, short_path
from dqmill.match.audit import Audit
from dqmill.match.parts import Parts
from dqmill.match.recording import default_author, migrate_verdicts, record_verdicts
from dqmill.match.review.asking import Asker
from dqmill.match.review.reading import NotForReviewError, ShownPair, read_workbook
from dqmill.match.verdicts import Verdict, project_verdicts, read_verdicts
from dqmill.notes import counted, printable, say
from dqmill.project import Project


def review_pairs(
    workbooks: Sequence[Path],
    author: str | None,
    ask: bool,
    overrule: bool,
    audit: int | None = None,
) -> None:
    """With `audit`, ask about so many of each workbook's random sample of links."""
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
    asker, audits = Asker(author), {verdict.audit for verdict in given} - {""}
    if audit:
        samples = _samples([pair for path in paths for pair in contents(path)[0]])
        audits |= samples.keys()
        for name, sample in samples.items():
            asker.audit(name, sample, audit)
    elif ask or not edited:
        asker.settle_doubts([contents(path)[0] for path in paths])
    added += asker.added
    folder = short_path(Parts(project_verdicts()).folder)
    print(f"Added {counted(added, 'verdict')} to {printable(folder)}.")
    for name in sorted(audits):
        print(f"Audit of {printable(str(Audit.of(name, read_verdicts())))}.")
    if added:
        say("Run `make`, or the match, again to apply them.")


def _samples(pairs: list[ShownPair]) -> dict[str, list[ShownPair]]:
    samples: dict[str, list[ShownPair]] = {}
    for pair in sorted(pairs, key=lambda pair: pair.number):
        if pair.audit:
            samples.setdefault(pair.audit, []).append(pair)
    if not samples:
        raise DqError(
            "No workbook has a sample of accepted links to audit.",
            advice="Write one with save_pairs_to_excel or --review, from link, dedupe or resolve.",
        )
    return samples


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
