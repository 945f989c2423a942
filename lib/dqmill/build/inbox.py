"""Keeps review workbooks that someone has edited from being overwritten.

A workbook carries a checksum of its parts in its zip comment. Any program that saves it again
drops or outdates that seal, so an edit shows without a record kept elsewhere.
"""

import hashlib
import re
import shutil
import zipfile
from pathlib import Path

from dqmill.core import Git, short_path, unused_name, write_whole
from dqmill.project import Project

INBOX = "hand/inbox"
_RECORD_HEADER = re.compile(rb"(left|right)[ _-]record\b", re.IGNORECASE)


def seal(workbook: Path) -> None:
    """Mark a workbook as holding nothing that would be lost with it."""
    with zipfile.ZipFile(workbook, "a") as archive:
        archive.comment = _checksum(archive)


def is_sealed(workbook: Path) -> bool:
    try:
        with zipfile.ZipFile(workbook) as archive:
            return archive.comment == _checksum(archive)
    except zipfile.BadZipFile:
        return False


def rescue(workbook: Path, project: Project) -> str | None:
    """Move an edited workbook to the inbox, and return the line that tells people so."""
    if not workbook.is_file() or is_sealed(workbook):
        return None
    inbox = project.data_dir / INBOX
    inbox.mkdir(parents=True, exist_ok=True)
    hide_inbox(project)
    kept = unused_name(inbox / workbook.name)
    shutil.move(workbook, kept)
    return (
        f"{short_path(workbook)} was edited, so it moved to {short_path(kept)}. "
        "Run `dq review` to take its verdicts."
    )


def hide_inbox(project: Project) -> str | None:
    """Workbooks hold every cell, so the folder ignores itself, whatever the project's own rules.

    Returns a warning if git has some already.
    """
    inbox = project.data_dir / INBOX
    if not inbox.is_dir():
        return None
    if not (inbox / ".gitignore").exists():
        write_whole(inbox / ".gitignore", "*\n")
    if not Git(inbox).output("ls-files", "--", ":(icase)*.xlsx"):
        return None
    return (
        f"git holds the review workbooks in {short_path(inbox)}, with all their cells. Run "
        f'`git rm -r --cached {short_path(inbox)}`, and see "Old values in git\'s history" in '
        "docs/reference/review.md."
    )


def holds_records(project: Project) -> bool:
    """Whether the verdicts file is of format 1, which kept whole records where git sees them."""
    verdicts = project.data_dir / "hand/verdicts.csv"
    header = verdicts.read_bytes().partition(b"\n")[0] if verdicts.is_file() else b""
    return bool(_RECORD_HEADER.search(header))


def _checksum(archive: zipfile.ZipFile) -> bytes:
    parts = sorted((part.filename, part.CRC) for part in archive.infolist())
    return b"dqmill " + hashlib.md5(repr(parts).encode()).hexdigest().encode()
