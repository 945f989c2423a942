"""Reading a ledger of format 1: one CSV file of events, with record ids, that git held."""

import re
from collections import Counter
from collections.abc import Collection

import pandas as pd
from dqmill.core import DqError
from dqmill.match.ids.part import DIGITS, MERGE, MOVE, SPLIT, Event, Part, entries_table
from dqmill.match.saved_ids import refuse_rounded, respelt_ids
from dqmill.tables import HandTable

COLUMNS = ["event", "id", "record", "successor"]
NEW, ADD = "new", "add"
RESTORE = "Restore the ledger from git. Only its script should write it."


class _Replay:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.id_of: dict[str, str] = {}
        # Ids stand in the order of issue, and their records in the order of arrival.
        self.records_of: dict[str, dict[str, None]] = {}
        self.merged: dict[str, str] = {}
        # Each (id, other id) between which a merge or a split has moved records.
        self.moves: set[tuple[str, str]] = set()

    def enter(self, event: str, person: str, record: str, successor: str) -> None:
        if event in (NEW, ADD):
            previous = self.id_of.get(record)
            if previous and previous not in self.merged:
                del self.records_of[previous][record]
            self.id_of[record] = person
            self.records_of.setdefault(person, {})[record] = None
        else:
            self.events.append(Event(event, person, successor))
            self.moves.add((person, successor))
        if event == MERGE:
            self.merged[person] = successor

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


def as_part(table: HandTable, records: Collection[str] = ()) -> Part:
    """`records` are today's, and give back the zeros and the case that a spreadsheet took."""
    replay = _replayed(table)
    for old, absorber in replay.merged.items():
        # A merge that was undone gave the records a new id.
        holders = Counter(replay.id_of[record] for record in replay.records_of[old])
        if holders and (now := holders.most_common(1)[0][0]) != absorber:
            replay.events.append(Event(MOVE, old, now))
    has_zeros = any(record.isdecimal() and record[0] == "0" for record in replay.id_of)
    written = {
        stored: meant
        for stored, meant in respelt_ids(replay.id_of, set(records)).items()
        if not (has_zeros and stored.isdecimal())
    }
    entries = [
        (written.get(record, record), person)
        for person, held in replay.records_of.items()
        for record in held
        if person not in replay.merged
    ]
    frame = pd.DataFrame(entries, columns=["record", "id"], dtype="str")
    numbers = (re.search(r"\d*$", person) for person in replay.records_of)
    return Part.of(
        generation=0,
        issued=max(
            (int(found[0][-2 * DIGITS :]) for found in numbers if found and found[0]), default=0
        ),
        entries=[entries_table(frame["record"], frame["id"])],
        events=replay.events,
        original=table.original,
    )


def _replayed(table: HandTable) -> _Replay:
    replay, path = _Replay(), table.path
    for row in table.rows:
        line, record = row.line or 0, row["record"]
        event = row["event"].lower(), _whole(row["id"]), record, _whole(row["successor"])
        if not any(event) and not any(row.trimmed().values()):
            continue
        refuse_rounded(record, path, line, "record")
        if problem := replay.objection(*event):
            raise DqError(problem, file=path, line=line, advice=RESTORE)
        replay.enter(*event)
    if stranded := replay.merged.keys() & replay.id_of.values():
        problem = f"{min(stranded)} is retired and still has records. Were rows deleted?"
        raise DqError(problem, file=path, advice=RESTORE)
    return replay


def _whole(person: str) -> str:
    """A spreadsheet drops the zeros of an id that has no prefix."""
    return person.zfill(DIGITS) if person.isdecimal() else person
