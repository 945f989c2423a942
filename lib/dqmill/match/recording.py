"""Recording and undoing verdicts. Each call takes effect at once and whole, or not at all."""

import getpass
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from dqmill.core import VERSION_FIELD, VERSIONS, DqError, Git, locked, short_path, write_whole
from dqmill.match.parts import IN_HISTORY, Parts, new_salt
from dqmill.match.verdicts import (
    DIFFERENT,
    PROFILE,
    RECORD_COLUMNS,
    SAME,
    UNDONE,
    UNSURE,
    Batch,
    Verdict,
    parse_verdict,
    project_verdicts,
    read_verdicts,
    refuse_contradictions,
    typed_table,
    verdicts_in,
)
from dqmill.notes import counted, say
from dqmill.project import Project
from dqmill.tables import HandTable

# An uncommitted batch is written anew with each answer, until it has this many.
BATCH_ROWS = 100
_MENTION_COLUMNS = {"left_id", "right_id", "left_source", "right_source", *RECORD_COLUMNS}
_MERGE_RULE = "verdicts.csv merge=union"


def record_verdicts(
    given: Sequence[Verdict],
    author: str | None = None,
    *,
    overrule: bool = False,
    path: Path | None = None,
) -> list[Verdict]:
    """Keep verdicts, by default among the project's. Returns those that were new, with their keys.

    One that contradicts an earlier verdict is refused, unless it may `overrule` it.
    """
    path = path or project_verdicts()
    given = [replace(one, verdict=parse_verdict(one.verdict, one.place or None)) for one in given]
    author, time = author or default_author(), _now()
    with _alone(path):
        _migrate(path)
        stored = read_verdicts(path, missing_ok=True)
        known = {(one.pair, one.verdict, one.audit) for one in stored}
        known |= {(pair, verdict, "") for pair, verdict, _ in known}
        decided = [*given, *([] if overrule else stored)]
        settled = {one.pair for one in decided if one.verdict in (SAME, DIFFERENT)}
        new = {
            (one.pair, one.verdict): replace(
                one, author=author, time=time, scope=one.scope or PROFILE, key=_new_key()
            )
            for one in given
            if (one.pair, one.verdict, one.audit) not in known
            and not (one.verdict == UNSURE and one.pair in settled)
        }
        changed = {pair for pair, _ in new}
        outdated = {
            one.key: one.pair
            for one in stored
            if one.key and one.pair in changed and (overrule or one.verdict == UNSURE)
        }
        kept = [one for one in stored if one.key not in outdated]
        refuse_contradictions(
            ((one.left, one.right, one) for one in [*kept, *given] if one.left.values),
            advice="Correct one of them. To change an earlier verdict on the same pair, "
            "add --replace.",
        )
        rows = [
            _cells(one, [key for key, pair in outdated.items() if pair == one.pair])
            for one in new.values()
        ]
        _add_batch(path, rows, new.values())
    return list(new.values())


def undo_verdict(key: str, author: str | None = None, *, path: Path | None = None) -> Verdict:
    """Withdraw a recorded verdict, and return it. Any that it overruled holds again."""
    path = path or project_verdicts()
    with _alone(path):
        stored = read_verdicts(path, missing_ok=True)
        found = next((one for one in stored if key and one.key == key), None)
        if found is None:
            advice = f"The keys are in {short_path(Parts(path).folder)}/*.csv."
            raise DqError(f'No verdict in force has the key "{key}".', advice=advice)
        # Two branches may each have recorded it.
        copies = [
            one.key for one in stored if (one.pair, one.verdict) == (found.pair, found.verdict)
        ]
        undoing = Verdict(
            found.left, found.right, UNDONE, author or default_author(), _now(), key=_new_key()
        )
        _add_batch(path, [_cells(undoing, copies)], [])
    return found


def migrate_verdicts(path: Path | None = None) -> None:
    """Move the rows of format 1 that hold whole records out of the file that git keeps."""
    path = path or project_verdicts()
    if path.exists():
        with _alone(path):
            _migrate(path)


def default_author() -> str:
    try:
        return Git(Path()).user_name() or getpass.getuser()
    except (KeyError, OSError):
        raise DqError("Verdicts need an author.", advice="Give one with --author.") from None


def _migrate(path: Path) -> None:
    if not path.exists() or not (table := typed_table(path)).header.keys() & set(RECORD_COLUMNS):
        return
    table.require_text()
    moving = [
        replace(one, key=_new_key())
        for one in verdicts_in(table)
        if one.left.values or one.right.values
    ]
    rows = []
    for one in moving:
        cells = one.row.values() if one.row else {}
        own = {
            table.header[key]: cell for key, cell in cells.items() if key not in _MENTION_COLUMNS
        }
        rows.append(own | _cells(one, []))
    _add_batch(path, rows, moving)
    moved = {id(one.row) for one in moving}
    table.rows = [row for row in table.rows if id(row) not in moved]
    table.header = {key: name for key, name in table.header.items() if key not in RECORD_COLUMNS}
    if moving:
        # It stops an older dqmill, and a clone that lacks the folder, from matching without them.
        where = f"Recorded verdicts are in {Parts(path).folder.name}"
        table.append({"note": where, VERSION_FIELD: str(VERSIONS["verdicts"])})
    table.save(table.to_bytes())
    if not (attributes := path.with_name(".gitattributes")).exists():
        write_whole(attributes, f"{_MERGE_RULE}\n")
    if moving:
        say(
            f"{short_path(path)} held whole records. {counted(len(moving), 'verdict')} moved to "
            f"{short_path(Parts(path).folder)}/, where DVC holds the records. Commit both, and run "
            f"`dvc push`.\n{IN_HISTORY}"
        )


def _add_batch(path: Path, rows: list[dict[str, str]], verdicts: Iterable[Verdict]) -> None:
    if not rows:
        return
    parts = Parts(path)
    drafts = (
        Batch(parts, name) for name in parts.names(".csv") if f"{name}.csv" not in parts.in_git
    )
    draft = next((batch for batch in drafts if len(batch.table.rows) < BATCH_ROWS), None)
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{new_salt()[:12]}"
    table, records = (draft.table, draft.records) if draft else (HandTable(path), {})
    for row in rows:
        table.append(row)
    for one in verdicts:
        records[one.key] = [
            [side.id, side.source, dict(side.values)] for side in (one.left, one.right)
        ]
    private = json.dumps({"salt": new_salt(), "records": records}, indent=1)
    parts.write(name, private.encode(), {parts.folder / f"{name}.csv": table.to_bytes()})
    if draft:
        draft.table.path.unlink()
        parts.remove(draft.name)


def _cells(verdict: Verdict, replaces: list[str]) -> dict[str, str]:
    names = ("key", "verdict", "author", "time", "note", "scope", "audit")
    return {
        **{name: getattr(verdict, name) for name in names},
        "replaces": " ".join(replaces),
        VERSION_FIELD: str(VERSIONS["verdicts"]),
    }


def _alone(path: Path) -> AbstractContextManager[None]:
    """Two reviewers at once would each write a batch without the other's answer."""
    return locked(Project.find().state_dir / f"{path.name}.lock")


def _new_key() -> str:
    """The letter keeps a spreadsheet from taking it for a number."""
    return f"v{os.urandom(6).hex()}"


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


if __name__ == "__main__":
    # `make` starts this, as it loads no data library itself.
    try:
        migrate_verdicts()
    except DqError as error:
        raise SystemExit(str(error)) from None
