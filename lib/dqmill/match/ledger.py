"""Ids that stay with their people as records arrive, merge and split."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from dqmill.core import DqError, is_committed, short_path
from dqmill.match.graph import components
from dqmill.match.records import Table, as_text, codes_without_blanks
from dqmill.match.result import name_clusters
from dqmill.match.saved_ids import refuse_rounded, respelt_ids
from dqmill.notes import counted, say
from dqmill.tables import HandTable, Row

COLUMNS = ["event", "id", "record", "successor"]
NEW, ADD, MERGE, SPLIT = "new", "add", "merge", "split"
DIGITS = 6
MOST_SHOWN = 5
RESTORE = "Restore the ledger from git. Only its script should write it."


class Ledger:
    """The history of every id, as a list of events that only grows."""

    def __init__(self) -> None:
        self.events: list[dict[str, str]] = []
        self.id_of: dict[str, str] = {}
        # Ids stand in the order of issue, and their records in the order of arrival.
        self.records_of: dict[str, dict[str, None]] = {}
        self.merged: set[str] = set()
        # Each (id, other id) between which a merge or a split has moved records.
        self.moves: set[tuple[str, str]] = set()

    def successor(self, old_id: str) -> str:
        """The id itself while it is in use, or else the id that most of its records have now."""
        if old_id not in self.records_of:
            raise DqError(f'The ledger never issued the id "{old_id}".')
        if old_id not in self.merged:
            return old_id
        return Counter(self.id_of[one] for one in self.records_of[old_id]).most_common(1)[0][0]

    def enter(self, event: str, person: str, record: str = "", successor: str = "") -> None:
        self.events.append({"event": event, "id": person, "record": record, "successor": successor})
        if event in (NEW, ADD):
            previous = self.id_of.get(record)
            if previous and previous not in self.merged:
                del self.records_of[previous][record]
            self.id_of[record] = person
            self.records_of.setdefault(person, {})[record] = None
        else:
            self.moves.add((person, successor))
        if event == MERGE:
            self.merged.add(person)

    def objection(self, event: str, person: str, record: str, successor: str) -> str | None:
        """Why an event cannot be the next one."""
        if event not in (NEW, ADD, MERGE, SPLIT):
            return f'"{event}" is not an event.'
        if not (person and (record if event in (NEW, ADD) else successor)):
            return "A cell is missing."
        if event == NEW and person in self.records_of:
            return f"{person} is issued twice, as happens when two branches both add people."
        if event != NEW and (person not in self.records_of or person in self.merged):
            return f"{person} is not in use at this point. Were the rows sorted?"
        previous = self.id_of.get(record, person)
        if previous != person and (previous, person) not in self.moves:
            return f"The record {record} has the id {previous} already. Were the rows sorted?"
        return None


def read_ledger(path: str | os.PathLike[str]) -> Ledger:
    """The ledger in a file, for looking up what became of an id."""
    return _replayed(HandTable.read(path, COLUMNS, kind="ledger"))


def _replayed(table: HandTable) -> Ledger:
    ledger, path = Ledger(), table.path
    for row in table.rows:
        line, record = row.line or 0, row["record"]
        event = row["event"].lower(), _whole(row["id"]), record, _whole(row["successor"])
        if not any(event) and not any(row.trimmed().values()):
            continue
        refuse_rounded(record, path, line, "record")
        if problem := ledger.objection(*event):
            raise DqError(problem, file=path, line=line, advice=RESTORE)
        ledger.enter(*event)
    if stranded := ledger.merged.intersection(ledger.id_of.values()):
        problem = f"{min(stranded)} is retired and still has records. Were rows deleted?"
        raise DqError(problem, file=path, advice=RESTORE)
    return ledger


def _whole(person: str) -> str:
    """A spreadsheet drops the zeros of an id that has no prefix."""
    return person.zfill(DIGITS) if person.isdecimal() else person


def assign_ids(clusters: pd.Series, ledger: str | os.PathLike[str], prefix: str = "P") -> pd.Series:
    """A lasting id for each record, given its cluster. What changes is added to the ledger."""
    path = Path(ledger)
    if not isinstance(clusters, pd.Series):
        problem = f"The clusters must be a Series, not a {type(clusters).__name__}."
        raise DqError(problem, advice="Give `matches.clusters`, or use clusters_from_pairs.")
    table = Table(clusters.to_frame(), 0)
    records = table.text_ids.tolist()
    if not table.has_ids or "" in records or not table.text_ids.is_unique:
        raise DqError(
            "Every record needs an id of its own that does not change when the rows move.",
            advice="Index the clusters by such a column, with set_index.",
        )
    if not path.exists() and is_committed(path):
        raise DqError("This ledger is in git but missing here.", file=path, advice=RESTORE)
    stored = HandTable.read(path, COLUMNS, kind="ledger") if path.exists() else HandTable(path)
    history = _replayed(stored)
    written = respelt_ids(records, history.id_of)
    records = [written.get(record, record) for record in records]
    groups = defaultdict(list)
    for record, code in sorted(zip(records, codes_without_blanks(clusters).tolist(), strict=True)):
        groups[code if code >= 0 else record].append(record)
    entered, before = len(history.events), history.id_of.copy()
    _update(history, list(groups.values()), prefix)
    if len(history.events) > entered or not path.exists():
        stored.add_columns(COLUMNS)
        stored.save(stored.appended(list(map(Row, history.events[entered:]))))
    if moves := [event for event in history.events[entered:] if event["successor"]]:
        steps = {one: (before[one], history.id_of[one]) for one in sorted(records) if one in before}
        say(_moves_text(path, moves, steps))
    ids = [history.id_of[one] for one in records]
    return pd.Series(ids, clusters.index, "str", name=f"{path.stem}_id")


def _moves_text(path: Path, moves: list[dict[str, str]], steps: dict[str, tuple[str, str]]) -> str:
    """`steps` has each record's id before and after."""
    records_by_step = defaultdict(list)
    for record, step in steps.items():
        records_by_step[step].append(record)

    def some(records: list[str]) -> str:
        more = len(records) - MOST_SHOWN
        return ", ".join(records[:MOST_SHOWN]) + (f" and {more:,} more" if more > 0 else "")

    kinds = Counter(move["event"] for move in moves)
    counts = " and ".join(counted(count, kind) for kind, count in kinds.items())
    lines = [f"{short_path(path)}: {counts} changed ids that were in use."]
    for move in moves[:MOST_SHOWN]:
        old, new = move["id"], move["successor"]
        moved = some(records_by_step[old, new])
        if move["event"] == MERGE:
            lines.append(f"  {old} ({moved}) merged into {new} ({some(records_by_step[new, new])})")
        else:
            rest = [one for one, (was, now) in steps.items() if was == old and now != new]
            lines.append(f"  {old} ({some(rest)}) split, and {new} took {moved}")
    if len(moves) > MOST_SHOWN:
        lines.append(f"  and {len(moves) - MOST_SHOWN:,} more, at the end of the ledger")
    lines.append(
        "To undo one, give a record from each side the verdict `different` (a merge) or `same` "
        "(a split); see `dq review`. Then restore the ledger from git, and run again."
    )
    return "\n".join(lines)


def fates(ids: Iterable[str], folder: Path) -> list[str]:
    """Each merge and split of these ids in a folder's ledgers, in words, newest first."""
    wanted, lines = set(ids), []
    for path in sorted(folder.glob("*.csv")):
        # The folder may hold files of the project's own.
        with suppress(DqError):
            ledger = read_ledger(path)
            for old in sorted(wanted & ledger.merged):
                # The id that it was merged into may since have lost these records again.
                if (old, now := ledger.successor(old)) not in ledger.moves:
                    lines.append(f"{old} is now {now} ({short_path(path)})")
            for event in reversed(ledger.events):
                old, new = event["id"], event["successor"]
                if new and wanted & {old, new}:
                    verb = "was merged into" if event["event"] == MERGE else "lost records to"
                    lines.append(f"{old} {verb} {new} ({short_path(path)})")
    return lines


def clusters_from_pairs(
    ids: Iterable[Hashable], pairs: pd.DataFrame | Iterable[tuple[Hashable, Hashable]]
) -> pd.Series:
    """Group records by links that are already accepted. Each is labelled with its lowest id."""
    index = pd.Index(list(ids), name="record", tupleize_cols=False)
    table = Table(pd.DataFrame(index=index), 0)
    if isinstance(pairs, pd.DataFrame):
        if not {"left_id", "right_id"} <= set(pairs):
            raise DqError("The pairs need the columns left_id and right_id.")
        pairs = zip(pairs["left_id"], pairs["right_id"], strict=True)
    ends = pd.Index([end for a, b in pairs for end in (a, b)], tupleize_cols=False)
    rows = index.get_indexer(ends)
    if (rows < 0).any():
        raise DqError(
            f'A pair names "{as_text(ends[int(np.argmin(rows))])}", which is not among the ids.'
        )
    return name_clusters(table, components(len(index), rows[::2], rows[1::2]))


def _update(ledger: Ledger, groups: list[list[str]], prefix: str) -> None:
    """An id follows most of its records, or on a tie its first. A group keeps its oldest id."""
    group_of = {record: number for number, group in enumerate(groups) for record in group}
    inherited = defaultdict(list)
    for person, records in ledger.records_of.items():
        votes = [group_of[record] for record in records if record in group_of]
        if votes and person not in ledger.merged:
            heir = votes[0] if len(set(votes)) == 1 else Counter(votes).most_common(1)[0][0]
            inherited[heir].append(person)
    numbers = (re.search(r"\d*$", person.removeprefix(prefix)) for person in ledger.records_of)
    issued = max((int(found[0]) for found in numbers if found and found[0]), default=0)

    merges = []
    for number, group in enumerate(groups):
        if number not in inherited:
            issued += 1
        person, *absorbed = inherited.get(number) or [f"{prefix}{issued:0{DIGITS}}"]
        merges += [(gone, person) for gone in absorbed]
        staying = {person, *absorbed}
        movers = [record for record in group if ledger.id_of.get(record) not in staying]
        for parent in sorted({ledger.id_of[one] for one in movers if one in ledger.id_of}):
            ledger.enter(SPLIT, parent, successor=person)
        for record in movers:
            ledger.enter(ADD if person in ledger.records_of else NEW, person, record)
    # Merges come last, so that they carry only the records that no split took away.
    for gone, person in merges:
        ledger.enter(MERGE, gone, successor=person)
        for record in list(ledger.records_of[gone]):
            ledger.enter(ADD, person, record)
