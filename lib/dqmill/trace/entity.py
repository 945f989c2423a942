"""Gathering one entity's values, rows, reasons, verdicts and history. Nothing is matched again."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from dqmill.core import DqError
from dqmill.match import Mention, Verdict, ledgers_in, read_verdicts
from dqmill.project import Project
from dqmill.tables import TRACE_COLUMNS
from dqmill.trace.mentions import Cells, Mentions, mentions_of, require_one_meaning
from dqmill.trace.sources import excerpts, has_changed, likeliest
from dqmill.trace.stored import Record, Stored
from dqmill.values import ISO_DATE

# In a table of profiles, these say nothing about the entity.
_BOOKKEEPING = ("profile", "source", "id", "rows", "joined", "score")


@dataclass
class Row:
    source: str
    id: str
    file: str | None
    line: int | None
    page: int | None
    # As cleaned, where a built table has the row with its entity's id.
    cells: Cells = field(default_factory=dict)
    date: str = ""
    # The cells that describe the event, and not the person.
    details: list[str] = field(default_factory=list)
    # `sheet` and `text` of the raw line: one, unless several sheets could hold it.
    published: list[Record] = field(default_factory=list)

    @property
    def label(self) -> str:
        """The id, unless it only repeats the row's place."""
        return "" if self.id == f"{self.file}:{self.line}" else self.id


@dataclass
class Profile:
    source: str
    name: str
    traits: Cells
    rows: list[Row]
    # Why it is in the entity, as a sentence and field by field.
    reason: str = ""
    evidence: list[Record] = field(default_factory=list)
    rivals: list[Record] = field(default_factory=list)
    # What a verdict calls its source.
    judged_as: str = ""

    def mention(self, row: Row) -> Mention:
        if not (row.cells or row.label):
            # A line number alone would go to another row when the file is reissued.
            raise DqError(
                f"No built table has the cells of {row.id}, and a verdict needs them.",
                advice=f"Build data/fuse/{self.source}.csv with each row's source_file and "
                "source_line, or use the Review screen.",
            )
        return Mention.of(row.id, self.judged_as, row.cells)


@dataclass
class Trace:
    id: str
    name: str = ""
    values: list[Record] = field(default_factory=list)
    profiles: list[Profile] = field(default_factory=list)
    verdicts: list[Record] = field(default_factory=list)
    questions: list[Record] = field(default_factory=list)
    history: list[str] = field(default_factory=list)
    # Raw files that are no longer those that the last build read. Their lines are left out.
    changed_files: list[str] = field(default_factory=list)

    @property
    def timeline(self) -> list[Row]:
        rows = (row for profile in self.profiles for row in profile.rows if row.date)
        return sorted(rows, key=lambda row: row.date)


def trace_entity(project: Project, asked: str) -> Trace | None:
    """None unless the project has this id. A retired one leads to its successor."""
    found, is_issued = Trace(asked), False
    for ledger in ledgers_in(project.data_dir / "ledger"):
        if asked in ledger.merged:
            found.id = ledger.successor(asked)
        found.history += ledger.story({asked, found.id})
        is_issued |= ledger.ids.index(found.id).as_py() >= 0
    mentions = list(mentions_of(project, found.id))
    if not is_issued:
        require_one_meaning(found.id, mentions)
    for stored in Stored.all_in(project):
        found.profiles += _profiles(stored, found.id, mentions)
        found.questions += _questions(stored, found.id)
    found.profiles = found.profiles or _rows_as_profiles(mentions)
    if not (found.profiles or mentions or found.history):
        return None
    _add_raw_lines(project, found)
    found.values = _values(mentions)
    found.verdicts = _verdicts(read_verdicts(), found.profiles)
    names = [one["value"] for one in found.values if "name" in one["column"].lower()]
    found.name = next((own.name for own in found.profiles if own.name), " ".join(names).strip())
    return found


def _profiles(stored: Stored, entity: str, mentions: Sequence[Mentions]) -> list[Profile]:
    records = {one["profile"]: one for one in stored.having("profiles", "entity_id", [entity])}
    rows = _by_profile(stored.having("rows", "entity_id", [entity] if records else []))
    evidence = _by_profile(stored.having("evidence", "profile", list(records)))
    rivals = _by_profile(stored.having("rivals", "profile", list(records)))
    numbers = [one["rival_profile"] for own in rivals.values() for one in own]
    others = {one["profile"]: one for one in stored.having("profiles", "profile", numbers)}
    cleaned, profiles = _Cleaned(mentions), []
    for number, record in sorted(records.items(), key=lambda pair: pair[1]["joined"] is not None):
        source = stored.sources[record["source"]]
        traits = {n: record[n] for n in stored.summary["fields"] if n != "name" and record[n]}
        own = Profile(record["source"], record["name"] or "", traits, [])
        own.rows = [cleaned.row(one, source) for one in rows[number]]
        own.reason = _reason(record, records.get(record["joined"])) if len(records) > 1 else ""
        own.evidence = [
            _only(one, "field value other_value level bits") for one in evidence[number]
        ]
        for one in own.evidence:
            if one["field"] == "prior":
                one.update(field="before any evidence", level=None)
        own.rivals = [
            {"id": one["rival_entity_id"], "name": others[one["rival_profile"]]["name"]}
            | _only(one, "bits reason conflict")
            for one in rivals[number]
        ]
        own.judged_as = os.path.basename(source["file"] or "") or source["name"]
        profiles.append(own)
    return profiles


def _reason(record: Record, joined: Record | None) -> str:
    if joined is None:
        return "The other profiles were compared with this one." * (record["joined"] is None)
    other = f"{joined['name']} in {joined['source']}"
    if record["score"] is None:
        return f"A verdict joins it to {other}."
    return f"It joined {other}, with a score of {min(record['score'], 0.9999):.4f}."


class _Cleaned:
    """Finds a resolved row among the built tables, by its id or else by its place in a raw file."""

    def __init__(self, mentions: Sequence[Mentions]) -> None:
        self._cells: dict[tuple[str, ...], Cells] = {}
        self._placed: dict[tuple[str, ...], Cells] = {}
        # The match's own tables come last and so count, as they hold every column.
        for table in mentions:
            for row in table.rows:
                cells = {name: cell for name, cell in row.items() if name != table.column}
                place = tuple(row.get(name, "") for name in TRACE_COLUMNS)
                self._cells |= {(*place, name, cell): cells for name, cell in cells.items()}
                if row.get("source_line"):
                    self._placed[table.table, *place] = cells

    def row(self, record: Record, source: Record) -> Row:
        file, line, page = place = [record[name] for name in TRACE_COLUMNS]
        keys = [[str(part or "") for part in place], [""] * len(place)]
        found = (self._cells.get((*key, source["id"], record["id"])) for key in keys)
        cells = next(filter(None, found), None) or self._placed.get((source["name"], *keys[0]), {})
        date, personal = _date(cells, source["dated_by"]), [source["id"], *source["identifying"]]
        details = _details(cells, date, personal)
        return Row(source["name"], record["id"], file, line, page, cells, date, details)


def _details(cells: Cells, date: str, skipped: Iterable[str] = ()) -> list[str]:
    left_out = {*skipped, *TRACE_COLUMNS}
    return [cell for name, cell in cells.items() if name not in left_out and cell not in ("", date)]


def _date(cells: Cells, columns: Iterable[str]) -> str:
    return next((cells[name] for name in columns if ISO_DATE.fullmatch(cells.get(name, ""))), "")


def _rows_as_profiles(mentions: Sequence[Mentions]) -> list[Profile]:
    """Without `resolve` there are no reasons, but each table's rows can still be shown."""

    def row(table: Mentions, cells: Cells) -> Row:
        file, line, page = (cells.get(name) or None for name in TRACE_COLUMNS)
        at = [int(n) if n and n.isdecimal() else None for n in (line, page)]
        dated = [name for name in cells if "date" in name.lower() and "birth" not in name.lower()]
        date = _date(cells, dated)
        return Row(table.table, "", file, at[0], at[1], cells, date, _details(cells, date))

    return [
        Profile(f"{table.area}/{table.table}", "", {}, [row(table, one) for one in table.rows])
        for table in mentions
        if table.area == "fuse" or TRACE_COLUMNS[0] in table.rows[0]
    ]


def _add_raw_lines(project: Project, trace: Trace) -> None:
    by_file = defaultdict(list)
    for profile in trace.profiles:
        for row in profile.rows:
            if row.file and row.line:
                by_file[row.file].append((row, row.line, profile.name))
    for file, rows in by_file.items():
        # A file that is absent leaves its rows with their place, and no text.
        with suppress(DqError):
            if has_changed(project, file):
                trace.changed_files.append(file)
                continue
            found = list(excerpts(project, file, [line for _, line, _ in rows]))
            for row, line, name in rows:
                words = set(re.findall(r"\w{2,}", " ".join([name, *row.cells.values()]).casefold()))
                row.published = [
                    {"sheet": one.sheet, "text": " | ".join(one.lines[line]).rstrip(" |")}
                    for one in likeliest(found, line, words)
                ]


def _values(mentions: Sequence[Mentions]) -> list[Record]:
    """What each table of entities holds, and what else the entity's rows hold in that column."""
    rows = [
        {name: cell for name, cell in row.items() if name not in _BOOKKEEPING}
        if row.keys() >= set(_BOOKKEEPING)
        else row
        for table in mentions
        if table.area == "match"
        for row in table.rows
    ]

    def lost(column: str, kept: str) -> list[Record]:
        first = {
            row[column]: row for row in reversed(rows) if row.get(column, "") not in ("", kept)
        }
        return [
            {"value": value, "file": row.get("source_file"), "line": row.get("source_line")}
            for value, row in sorted(first.items())
        ]

    return [
        {"table": table.table, "column": column, "value": value, "lost": lost(column, value)}
        for table in mentions
        if table.area == "fuse" and table.is_of_entities
        for column, value in table.rows[0].items()
        if column not in (table.column, *TRACE_COLUMNS)
    ]


def _verdicts(verdicts: Sequence[Verdict], profiles: Sequence[Profile]) -> list[Record]:
    rows = {(own.judged_as.lower(), row.id): row for own in profiles for row in own.rows if row.id}
    ids = {row_id for _, row_id in rows}

    def is_own(mention: Mention) -> bool:
        if not mention.source and not mention.values:
            return mention.id in ids
        filled = [(name, value.casefold()) for name, value in mention.values if value]
        is_equal = (
            all(row.cells.get(name, "").casefold() == value for name, value in filled)
            for row in rows.values()
        )
        return (mention.source.lower(), mention.id) in rows or (bool(filled) and any(is_equal))

    return [
        {"left_id": one.left.id, "right_id": one.right.id}
        | _only(vars(one), "verdict author time note key")
        for one in verdicts
        if is_own(one.left) or is_own(one.right)
    ]


def _questions(stored: Stored, entity: str) -> list[Record]:
    return [
        {"id": one[f"{other}_entity_id"], "name": one[f"{other}_name"]} | _only(one, "reason rows")
        for own, other in (("left", "right"), ("right", "left"))
        for one in stored.having("questions", f"{own}_entity_id", [entity])
    ]


def _by_profile(records: Iterable[Record]) -> dict[int, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record["profile"]].append(record)
    return grouped


def _only(record: Record, keys: str) -> Record:
    return {key: record[key] for key in keys.split()}
