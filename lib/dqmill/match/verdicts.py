"""People's decisions on pairs, and reading the files that keep them."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dqmill.core import VERSION_FIELD, DqError, short_path
from dqmill.match.parts import Parts
from dqmill.match.saved_ids import refuse_rounded
from dqmill.project import Project, consult
from dqmill.tables import TRACE_COLUMNS, HandTable, Row

SAME, DIFFERENT, UNSURE = "same", "different", "unsure"
SPELLINGS = {
    **dict.fromkeys([SAME, "s", "yes", "y", "match", "true", "1"], SAME),
    **dict.fromkeys([DIFFERENT, "d", "no", "n", "non-match", "false", "0"], DIFFERENT),
    **dict.fromkeys([UNSURE, "u", "maybe", "?"], UNSURE),
}
COLUMNS = [
    "left_id", "right_id", "verdict", "author", "time", "note",
    "left_source", "right_source", "scope", "audit",
]  # fmt: skip
# Format 1 kept the records in the file itself.
RECORD_COLUMNS = ["left_record", "right_record"]
UNDONE = "undone"
# What a verdict covers: all rows that equal its records in the identifying columns, or one row.
PROFILE, ROW = "profile", "row"
# As much of a record as is kept with a verdict. It has to fit one cell of a workbook.
KEPT_VALUES, KEPT_CHARACTERS = 100, 200


@dataclass(frozen=True)
class Mention:
    """A record as it stood when someone judged it."""

    id: str
    source: str = ""
    values: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, record_id: str, source: str, cells: Mapping[str, str]) -> "Mention":
        """`source` is the name of the record's file."""
        kept = [name for name in cells if name not in TRACE_COLUMNS][:KEPT_VALUES]
        return cls(record_id, source, tuple((name, cells[name][:KEPT_CHARACTERS]) for name in kept))


@dataclass(frozen=True)
class Verdict:
    left: Mention
    right: Mention
    verdict: str
    author: str = ""
    time: str = ""
    note: str = ""
    # PROFILE or ROW. Empty is a profile, unless other verdicts tell its rows apart.
    scope: str = ""
    # The name of the random sample of links that it was asked for, if any.
    audit: str = ""
    # By which a recorded verdict is undone. A typed one has none.
    key: str = field(default="", compare=False)
    # Where it is written, for messages.
    place: str = field(default="", compare=False)
    # The row that holds it, with any columns that people added.
    row: Row | None = field(default=None, compare=False)

    @property
    def pair(self) -> Hashable:
        if self.left.values:
            return frozenset((self.left, self.right))
        return self.left, self.right

    def __str__(self) -> str:
        signed = ", ".join(filter(None, [self.author, self.time]))
        text = f"{self.place}: {self.left.id} and {self.right.id}: {self.verdict}"
        return f"{text} ({signed})" if signed else text


Step = tuple[Hashable, Verdict]


def project_verdicts() -> Path:
    return consult(Project.find().data_dir / "hand" / "verdicts.csv")


class Batch:
    """Verdicts that a tool recorded: a table that git holds, and their records, which DVC holds."""

    def __init__(self, parts: Parts, name: str) -> None:
        self.name = name
        self.table = HandTable.read(
            parts.folder / f"{name}.csv", ["key", "verdict"], kind="verdicts"
        )
        self.records: dict[str, list[Any]] = json.loads(parts.read(name))["records"]

    def verdicts(self) -> Iterator[Verdict]:
        for row in self.table.rows:
            if not row["verdict"] or row["verdict"] == UNDONE:
                continue
            if row["key"] not in self.records:
                advice = "Restore it from git. Type verdicts of your own in verdicts.csv."
                raise self.table.error(row, "key", "No records are kept under this key.", advice)
            left, right = (
                Mention(record_id, source, tuple(values.items()))
                for record_id, source, values in self.records[row["key"]]
            )
            yield _verdict(self.table.path, row, left, right, row["key"])


def read_verdicts(path: Path | None = None, missing_ok: bool = False) -> list[Verdict]:
    """The verdicts in force, typed and recorded. By default they are the project's."""
    if path is None:
        path, missing_ok = project_verdicts(), True
    parts = Parts(path)
    is_typed = path.exists() or not (missing_ok or parts.folder.exists())
    typed = verdicts_in(typed_table(path)) if is_typed else []
    batches = _batches(parts)
    if not batches and any(
        one.row and one.row[VERSION_FIELD] == "2" and not one.verdict for one in typed
    ):
        raise DqError(
            f"The verdicts that moved to {short_path(parts.folder)}/ are missing.",
            file=path,
            advice="Whoever has that folder must commit it and run `dvc push`. "
            "Then run `git pull` and `dvc pull`.",
        )
    rows = [row for batch in batches for row in batch.table.rows]
    ended = {key for row in rows if row["verdict"] == UNDONE for key in row["replaces"].split()}
    ended |= {key for row in rows if row["key"] not in ended for key in row["replaces"].split()}
    recorded = {
        (one.key, one.verdict): one
        for batch in batches
        for one in batch.verdicts()
        if one.key not in ended
    }
    return [one for one in typed if one.verdict] + sorted(
        recorded.values(), key=lambda one: one.time
    )


def _batches(parts: Parts) -> list[Batch]:
    while True:
        names = parts.names(".csv")
        try:
            return [Batch(parts, name) for name in names]
        except (DqError, FileNotFoundError):
            # A review may have replaced its batch just now.
            if names == parts.names(".csv"):
                raise


def typed_table(path: Path) -> HandTable:
    return HandTable.read(path, COLUMNS[:3], optional=COLUMNS + RECORD_COLUMNS, kind="verdicts")


def verdicts_in(table: HandTable) -> list[Verdict]:
    """Every row of a typed file. One that nobody has decided yet has an empty verdict."""
    verdicts, path = [], table.path
    for row in table.rows:
        cells = defaultdict(str, row.values())
        # A merge of two branches that each began the file can repeat its header.
        if any(cells.values()) and cells["verdict"].casefold() != "verdict":
            left, right = (_mention(cells, side, path, row.line or 0) for side in ("left", "right"))
            verdicts.append(_verdict(path, row, left, right))
    return verdicts


def _verdict(path: Path, row: Row, left: Mention, right: Mention, key: str = "") -> Verdict:
    cells = defaultdict(str, row.values())
    scope = cells["scope"].casefold()
    return Verdict(
        left,
        right,
        cells["verdict"] and parse_verdict(cells["verdict"], path, row.line),
        cells["author"],
        cells["time"],
        cells["note"],
        # People may have a column of this name for a purpose of their own.
        scope if scope in (PROFILE, ROW) else "",
        cells["audit"],
        key,
        place=f"{short_path(path)}, line {row.line}",
        row=row,
    )


def parse_verdict(text: str, file: str | os.PathLike[str] | None, line: int | None = None) -> str:
    if (spelling := text.strip().casefold()) in SPELLINGS:
        return SPELLINGS[spelling]
    raise DqError(
        f'"{text}" is not a verdict.',
        file=file,
        line=line,
        column="verdict",
        advice="Write same, different or unsure.",
    )


def refuse_contradictions(
    claims: Iterable[tuple[Hashable, Hashable, Verdict]],
    advice: str = "Correct or delete one of them.",
) -> None:
    """Raise if two records are called different while other verdicts chain them together."""
    chains: defaultdict[Hashable, list[Step]] = defaultdict(list)
    denials = []
    for a, b, verdict in claims:
        if verdict.verdict == SAME:
            chains[a].append((b, verdict))
            chains[b].append((a, verdict))
        elif verdict.verdict == DIFFERENT and a != b:
            denials.append((a, b, verdict))
    origin: dict[Hashable, Hashable] = {}
    for start in chains:
        if start not in origin:
            origin |= dict.fromkeys(_reached(start, chains), start)
    for start, node, denial in denials:
        if origin.get(start, start) == origin.get(node, node):
            steps, chain = _reached(start, chains), [denial]
            while step := steps[node]:
                node, verdict = step
                chain.append(verdict)
            listed = "".join(f"\n  {verdict}" for verdict in reversed(chain))
            raise DqError(f"These verdicts contradict each other:{listed}", advice=advice)


def _reached(start: Hashable, chains: Mapping[Hashable, list[Step]]) -> dict[Hashable, Step | None]:
    """Each record that verdicts of "same" lead to, with the last step of the shortest way."""
    steps: dict[Hashable, Step | None] = {start: None}
    queue = deque([start])
    while queue:
        node = queue.popleft()
        for neighbour, verdict in chains[node]:
            if neighbour not in steps:
                steps[neighbour] = node, verdict
                queue.append(neighbour)
    return steps


def _mention(cells: dict[str, str], side: str, path: Path, line: int) -> Mention:
    try:
        values = tuple((k, str(v)) for k, v in json.loads(cells[f"{side}_record"] or "{}").items())
    except (ValueError, AttributeError, RecursionError):
        raise DqError(
            "This cell should hold the record's values as a JSON object.",
            file=path,
            line=line,
            column=f"{side}_record",
            advice="Restore it, or empty it to go by the id alone.",
        ) from None
    refuse_rounded(cells[f"{side}_id"], path, line, f"{side}_id")
    if cells["verdict"] and not (cells[f"{side}_id"] or values):
        raise DqError("The verdict names no record.", file=path, line=line, column=f"{side}_id")
    return Mention(cells[f"{side}_id"], cells[f"{side}_source"], values)
