"""Releases and their tables on standard output."""

import sys
from collections.abc import Iterator
from operator import itemgetter
from pathlib import PurePosixPath
from typing import Any

from dqmill.diff import change_text, counts_text, key_text, one_line
from dqmill.notes import counted, printable
from dqmill.release.history import Release, RowEvent, compared
from dqmill.release.manifest import Archive, short_hash

_BLOCK = 2**20


def release_text(release: Release) -> str:
    width = max(map(len, release.tables), default=0)
    lines = [f"  {name:<{width}}  {_news(facts)}" for name, facts in release.tables.items()]
    lines += [f"  accepted: {text}" for text in release.accepted]
    if release.audits:
        from dqmill.match import Audit

        counts = itemgetter("name", "same", "different", "unsure")
        lines += [f"  audit of {Audit(*counts(facts))}" for facts in release.audits]
    return "\n".join(map(one_line, [_heading(release), *lines]))


def event_text(event: RowEvent) -> str:
    lines = [_heading(event.release)]
    for old, new in event.pairs():
        if old and new:
            which = f"{key_text(new, event.key)}  " if event.key else ""
            changed = [name for name in compared(old, new) if old[name] != new[name]]
            lines += [f"  ~ {which}{name}: {change_text(old[name], new[name])}" for name in changed]
        elif row := old or new:
            lines.append(f"  {'-' if old else '+'} {key_text(row, [n for n in row if row[n]])}")
    return "\n".join(map(one_line, lines))


def table_bytes(asked: str) -> Iterator[bytes | memoryview]:
    """`TABLE@REVISION`: a released CSV byte for byte, and any other format as CSV."""
    name, _, revision = asked.partition("@")
    archive = Archive()
    table = archive.at(revision or "HEAD").table(name)
    file = archive.file(table)
    if PurePosixPath(table.path).suffix.lower() == ".csv" and not sys.stdout.isatty():
        with file.open("rb") as stream:
            yield from iter(lambda: stream.read(_BLOCK), b"")
        return
    from dqmill.tables import csv_bytes, read_table

    read = read_table(file, keep_all=True, trim=False)
    for piece in csv_bytes(read.header, read.cells):
        yield printable(bytes(piece).decode()).encode() if sys.stdout.isatty() else piece


def _news(facts: dict[str, Any] | None) -> str:
    if facts is None:
        return "withdrawn"
    changes = (
        counts_text(facts) if "added" in facts else "not counted, as a version's data is absent"
    )
    return f"{changes} ({counted(facts['rows'], 'row')})"


def _heading(release: Release) -> str:
    tags = f" ({', '.join(release.tags)})" if release.tags else ""
    subject = release.message.partition("\n")[0]
    return f"{short_hash(release.commit)}{tags}  {release.date[:10]}  {release.author}  {subject}"
