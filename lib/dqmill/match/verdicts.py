"""People's decisions on pairs, and the file that keeps them."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dqmill.core import DqError, short_path
from dqmill.match.stored import read_rows, refuse_rounded, write_rows
from dqmill.project import Project, consult
from dqmill.tables import inert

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
    # Columns that people added to the file.
    extra: dict[str, str] = field(default_factory=dict, compare=False)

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
    """Every row. One that nobody has decided yet has an empty verdict."""
    verdicts = []
    for line, row in read_rows(path, COLUMNS[:3], kind="verdicts"):
        cells = defaultdict(str, row)
        cells |= {name: cell.removeprefix("'") for name, cell in row.items() if _is_guarded(cell)}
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
                extra={name: cells[name] for name in row if name not in COLUMNS},
            )
        )
    return verdicts


def write_verdicts(verdicts: Sequence[Verdict], path: Path) -> None:
    def row(found: Verdict) -> dict[str, str]:
        cells = [
            *(found.left.id, found.right.id, found.verdict, found.author, found.time, found.note),
            *(found.left.source, found.right.source, found.left.record, found.right.record),
        ]
        named = dict(zip(COLUMNS, cells, strict=True)) | found.extra
        return {name: "'" * _is_guarded(cell) + cell for name, cell in named.items()}

    write_rows(path, COLUMNS, list(map(row, verdicts)))


def _is_guarded(cell: str) -> bool:
    """Whether a cell is stored with a ' before it. One that has its own gets another."""
    return inert(bare := cell.lstrip("'")) != bare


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
