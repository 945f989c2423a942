"""People's decisions on pairs, and the file that keeps them."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from dqmill.core import DqError, short_path
from dqmill.match.saved_ids import refuse_rounded
from dqmill.project import Project, consult
from dqmill.tables import HandTable, Row

SAME, DIFFERENT, UNSURE = "same", "different", "unsure"
SPELLINGS = {
    **dict.fromkeys([SAME, "s", "yes", "y", "match", "true", "1"], SAME),
    **dict.fromkeys([DIFFERENT, "d", "no", "n", "non-match", "false", "0"], DIFFERENT),
    **dict.fromkeys([UNSURE, "u", "maybe", "?"], UNSURE),
}
COLUMNS = [
    "left_id", "right_id", "verdict", "author", "time", "note",
    "left_source", "right_source", "left_record", "right_record",
]  # fmt: skip
# As much of a record as is kept with a verdict. It has to fit one cell of a workbook.
KEPT_VALUES, KEPT_CHARACTERS = 100, 200


@dataclass(frozen=True)
class Mention:
    """A record as it stood when someone judged it."""

    id: str
    source: str = ""
    values: tuple[tuple[str, str], ...] = ()

    @property
    def record(self) -> str:
        return json.dumps(dict(self.values), ensure_ascii=False) if self.values else ""


@dataclass(frozen=True)
class Verdict:
    left: Mention
    right: Mention
    verdict: str
    author: str = ""
    time: str = ""
    note: str = ""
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


def read_verdicts(path: Path) -> list[Verdict]:
    return verdicts_in(HandTable.read(path, COLUMNS[:3], optional=COLUMNS, kind="verdicts"))


def editing_verdicts(path: Path) -> AbstractContextManager[HandTable]:
    """Two reviewers at once would each write the file without the other's answer."""
    return HandTable.editing(path, COLUMNS[:3], optional=COLUMNS, kind="verdicts")


def verdicts_in(table: HandTable) -> list[Verdict]:
    """Every row. One that nobody has decided yet has an empty verdict."""
    verdicts, path = [], table.path
    for row in table.rows:
        cells, line = defaultdict(str, row.values()), row.line or 0
        if not any(cells.values()):
            continue
        left, right = (_mention(cells, side, path, line) for side in ("left", "right"))
        verdicts.append(
            Verdict(
                left,
                right,
                cells["verdict"] and parse_verdict(cells["verdict"], path, line),
                cells["author"],
                cells["time"],
                cells["note"],
                place=f"{short_path(path)}, line {line}",
                row=row,
            )
        )
    return verdicts


def write_verdicts(verdicts: Sequence[Verdict], table: HandTable) -> None:
    """Make these the table's rows. One that came from it stays as it was written."""
    table.rows = []
    for found in verdicts:
        if found.row:
            table.rows.append(found.row)
            continue
        cells = [
            *(found.left.id, found.right.id, found.verdict, found.author, found.time, found.note),
            *(found.left.source, found.right.source, found.left.record, found.right.record),
        ]
        table.append(dict(zip(COLUMNS, cells, strict=True)))


def parse_verdict(text: str, file: str | os.PathLike[str], line: int) -> str:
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
