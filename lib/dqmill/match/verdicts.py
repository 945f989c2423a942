"""People's decisions on pairs, and the file that keeps them."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dqmill.errors import DqError, short_path
from dqmill.match.stored import read_rows, write_rows
from dqmill.project import Project, consult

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


def project_verdicts() -> Path:
    return consult(Project.find().data_dir / "hand" / "verdicts.csv")


def read_verdicts(path: Path) -> list[Verdict]:
    verdicts = []
    for line, row in read_rows(path, COLUMNS[:3]):
        cells = defaultdict(str, row)
        if not cells["verdict"]:
            continue
        left, right = (_mention(cells, side, path, line) for side in ("left", "right"))
        verdicts.append(
            Verdict(
                left,
                right,
                parse_verdict(cells["verdict"], path, line),
                cells["author"],
                cells["time"],
                cells["note"],
                place=f"{short_path(path)}, line {line}",
                extra={name: cell for name, cell in row.items() if name not in COLUMNS},
            )
        )
    return verdicts


def write_verdicts(verdicts: Sequence[Verdict], path: Path) -> None:
    extra = list(dict.fromkeys(name for verdict in verdicts for name in verdict.extra))
    rows = [
        [
            *(found.left.id, found.right.id, found.verdict, found.author, found.time, found.note),
            *(found.left.source, found.right.source, found.left.record, found.right.record),
            *(found.extra.get(name, "") for name in extra),
        ]
        for found in verdicts
    ]
    write_rows(path, COLUMNS + extra, rows)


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
    chains: defaultdict[Hashable, list[tuple[Hashable, Verdict]]] = defaultdict(list)
    denials = []
    for a, b, verdict in claims:
        if verdict.verdict == SAME:
            chains[a].append((b, verdict))
            chains[b].append((a, verdict))
        elif verdict.verdict == DIFFERENT and a != b:
            denials.append((a, b, verdict))
    for start, goal, denial in denials:
        paths: dict[Hashable, list[Verdict]] = {start: []}
        queue = deque([start])
        while queue and goal not in paths:
            node = queue.popleft()
            for neighbour, verdict in chains.get(node, ()):
                if neighbour not in paths:
                    paths[neighbour] = [*paths[node], verdict]
                    queue.append(neighbour)
        if goal in paths:
            listed = "".join(f"\n  {verdict}" for verdict in [*paths[goal], denial])
            raise DqError(f"These verdicts contradict each other:{listed}", advice=advice)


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
    if not (cells[f"{side}_id"] or values):
        raise DqError("The verdict names no record.", file=path, line=line, column=f"{side}_id")
    return Mention(cells[f"{side}_id"], cells[f"{side}_source"], values)
