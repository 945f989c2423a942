"""Ids that stay with their people as records arrive, merge and split."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from dqmill.committed import is_committed
from dqmill.errors import DqError, short_path
from dqmill.match.graph import components
from dqmill.match.records import Table, as_text, codes_without_blanks
from dqmill.match.result import name_clusters
from dqmill.match.stored import read_rows, write_rows
from dqmill.notes import counted, say

COLUMNS = ["event", "id", "record", "successor"]
NEW, ADD, MERGE, SPLIT = "new", "add", "merge", "split"
RESTORE = "Restore the ledger from git. Only its script should write it."


class Ledger:
    """The history of every id, as a list of events that only grows."""

    def __init__(self) -> None:
        self.events: list[tuple[str, str, str, str]] = []
        self.id_of: dict[str, str] = {}
        # Ids stand in the order of issue, and their records in the order of arrival.
        self.records_of: dict[str, list[str]] = {}
        self.merged: set[str] = set()

    def successor(self, old_id: str) -> str:
        """The id itself while it is in use, or else the id that most of its records have now."""
        if old_id not in self.records_of:
            raise DqError(f'The ledger never issued the id "{old_id}".')
        if old_id not in self.merged:
            return old_id
        return Counter(self.id_of[one] for one in self.records_of[old_id]).most_common(1)[0][0]

    def enter(self, event: str, person: str, record: str = "", successor: str = "") -> None:
        self.events.append((event, person, record, successor))
        if event == MERGE:
            self.merged.add(person)
        elif event in (NEW, ADD):
            previous = self.id_of.get(record)
            if previous and previous not in self.merged:
                self.records_of[previous].remove(record)
            self.id_of[record] = person
            self.records_of.setdefault(person, []).append(record)


def read_ledger(path: str | os.PathLike[str]) -> Ledger:
    """The ledger in a file, for looking up what became of an id."""
    ledger = Ledger()
    for line, row in read_rows(Path(path), COLUMNS):
        event, person, record, successor = (row[name] for name in COLUMNS)
        known = person in ledger.records_of
        if event not in (NEW, ADD, MERGE, SPLIT):
            problem = f'"{event}" is not an event.'
        elif not (person and (record if event in (NEW, ADD) else successor)):
            problem = "A cell is missing."
        elif event == NEW and known:
            problem = f"{person} is issued twice, as happens when two branches both add people."
        elif event != NEW and (not known or person in ledger.merged):
            problem = f"{person} is not in use at this point."
        else:
            ledger.enter(event, person, record, successor)
            continue
        raise DqError(problem, file=path, line=line, advice=RESTORE)
    return ledger


def assign_ids(clusters: pd.Series, ledger: str | os.PathLike[str], prefix: str = "P") -> pd.Series:
    """A lasting id for each record, given its cluster. What changes is added to the ledger."""
    path = Path(ledger)
    table = Table(clusters.to_frame(), 0)
    records = table.text_ids.tolist()
    if not table.has_ids or "" in records or not table.text_ids.is_unique:
        raise DqError(
            "Every record needs an id of its own that does not change when the rows move.",
            advice="Index the clusters by such a column, with set_index.",
        )
    if not path.exists() and is_committed(path):
        raise DqError("This ledger is in git but missing here.", file=path, advice=RESTORE)
    history = read_ledger(path) if path.exists() else Ledger()
    groups = defaultdict(list)
    for record, code in sorted(zip(records, codes_without_blanks(clusters).tolist(), strict=True)):
        groups[code if code >= 0 else record].append(record)
    entered = len(history.events)
    _update(history, list(groups.values()), prefix)
    if len(history.events) > entered or not path.exists():
        write_rows(path, COLUMNS, history.events)
    changes = Counter(event for event, *_ in history.events[entered:])
    if changes[MERGE] or changes[SPLIT]:
        counts = f"{counted(changes[MERGE], MERGE)}, {counted(changes[SPLIT], SPLIT)}"
        say(f"{short_path(path)}: {counts}.")
    return pd.Series([history.id_of[one] for one in records], clusters.index, "str", name="id")


def clusters_from_pairs(
    ids: Iterable[Hashable], pairs: pd.DataFrame | Iterable[tuple[Hashable, Hashable]]
) -> pd.Series:
    """Group records by links that are already accepted. Each is labelled with its lowest id."""
    index = pd.Index(list(ids), name="record", tupleize_cols=False)
    table = Table(pd.DataFrame(index=index), 0)
    if isinstance(pairs, pd.DataFrame):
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
        person, *absorbed = inherited.get(number) or [f"{prefix}{issued:06}"]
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
        for record in ledger.records_of[gone]:
            ledger.enter(ADD, person, record)
