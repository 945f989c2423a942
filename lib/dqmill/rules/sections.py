"""One query's worth of flags on rows, and how it is run on as few cells as will do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from dqmill.rules.arrays import in_threads, true_at
from dqmill.rules.distinctions import Distinctions, distinctions_of
from dqmill.rules.duck import ROWS_PER_TASK, RULES_A_QUERY, Query
from dqmill.rules.expressions import Expr
from dqmill.rules.rule import Header
from dqmill.rules.stand_ins import StandIns, Themselves, stand_ins_for

# Below this many cells, looking for stand-ins costs more than it saves.
FEWEST_CELLS = 20_000


class Flag(NamedTuple):
    """It is on the rows that meet all of its conditions, or else on those that do not."""

    conditions: Sequence[Expr]
    is_met: bool


class Output(NamedTuple):
    """A flag as it is known to a scan. `column` is None for one that reads several."""

    name: str
    column: int | None


Flagged = Iterator[tuple[Output, np.ndarray]]


@dataclass(eq=False)
class _Stack:
    """Columns that have the same flags. They are judged end to end, in the place of the first."""

    flags: Sequence[Flag]
    names: list[str]
    columns: list[int]

    @cached_property
    def distinctions(self) -> Distinctions | None:
        return distinctions_of(part for flag in self.flags for part in flag.conditions)

    def cells(self, chunk: pa.Table) -> pa.ChunkedArray:
        pieces = [piece for number in self.columns for piece in chunk[number].chunks]
        return pa.chunked_array(pieces, chunk[self.columns[0]].type)

    def by_column(self, flagged: Sequence[np.ndarray], height: int) -> Flagged:
        starts = np.arange(len(self.columns) + 1) * height
        for name, rows in zip(self.names, flagged, strict=True):
            cuts = rows.searchsorted(starts)
            for i in np.flatnonzero(np.diff(cuts)).tolist():
                yield Output(name, self.columns[i]), rows[cuts[i] : cuts[i + 1]] - starts[i]


class Section:
    def __init__(self, header: Header, prefix: str) -> None:
        self._query, self._prefix = Query(header), prefix
        self._names: dict[str, str] = {}
        self._for_rows: dict[str, None] = {}
        self._read_by_row: set[int] = set()
        self._stacks: list[_Stack] = []

    def has_place_for(self, column: int | None) -> bool:
        is_taken = any(stack.columns[0] == column for stack in self._stacks)
        return len(self._names) < RULES_A_QUERY and not is_taken

    def add_for_rows(self, flag: Flag, columns: Iterable[int]) -> Output:
        self._read_by_row.update(columns)
        self._for_rows[name := self._named(flag)] = None
        return Output(name, None)

    def add_for_columns(self, flags: Sequence[Flag], columns: list[int]) -> list[str]:
        """The flags read the first of the columns. Returns a name for each."""
        names = list(map(self._named, flags))
        self._stacks.append(_Stack(flags, list(dict.fromkeys(names)), columns))
        return names

    def run(self, chunk: pa.Table) -> Flagged:
        """For each output, the sorted rows that carry it."""
        judged: dict[_Stack, StandIns] = {s: Themselves(s.cells(chunk)) for s in self._stacks}
        long = [stack for stack, found in judged.items() if len(found.cells) >= FEWEST_CELLS]
        fewer = in_threads(lambda s: stand_ins_for(judged[s].cells, s.distinctions), long)
        judged.update(zip(long, fewer, strict=True))
        in_place = [
            stack
            for stack, found in judged.items()
            if isinstance(found, Themselves) and len(stack.columns) == 1
        ]
        names = [*self._for_rows, *(name for stack in in_place for name in stack.names)]
        read = [*self._read_by_row, *(stack.columns[0] for stack in in_place)]
        flagged = self._flagged(names, {number: chunk[number] for number in read}, chunk.num_rows)
        yield from ((Output(name, None), flagged[name]) for name in self._for_rows)
        for stack in in_place:
            del judged[stack]
            yield from ((Output(name, stack.columns[0]), flagged[name]) for name in stack.names)
        # Columns of about one height share a query, in which the shorter ones end in blanks.
        by_height: dict[int, dict[_Stack, StandIns]] = defaultdict(dict)
        for stack, found in judged.items():
            by_height[(len(found.cells) // ROWS_PER_TASK).bit_length() // 2][stack] = found
        for some in by_height.values():
            yield from self._side_by_side(some, chunk)

    def _side_by_side(self, judged: dict[_Stack, StandIns], chunk: pa.Table) -> Flagged:
        height = max(len(found.cells) for found in judged.values())
        blanks = pa.nulls(height, chunk[0].type)
        columns = {
            stack.columns[0]: pa.concat_arrays([*found.cells.chunks, blanks[len(found.cells) :]])
            for stack, found in judged.items()
        }
        flagged = self._flagged([name for stack in judged for name in stack.names], columns, height)
        for stack, found in judged.items():
            chosen = [flagged[name][flagged[name] < len(found.cells)] for name in stack.names]
            yield from stack.by_column(found.rows(chosen), chunk.num_rows)

    def _named(self, flag: Flag) -> str:
        text = " AND ".join(f"({self._query.bind(part)})" for part in flag.conditions)
        text = text if flag.is_met else f"({text}) IS NOT TRUE"
        return self._names.setdefault(text, f"{self._prefix}_{len(self._names)}")

    def _flagged(
        self, wanted: list[str], columns: Mapping[int, pa.Array | pa.ChunkedArray], height: int
    ) -> dict[str, np.ndarray]:
        """The query's other columns are blank, which spares them any work in Python."""
        outputs = [f"{text} AS {name}" for text, name in self._names.items() if name in wanted]
        if not outputs:
            return {}
        blanks, named = pa.nulls(height, pa.string()), self._query.columns or {0: "c0"}
        cells = pa.table([columns.get(number, blanks) for number in named], list(named.values()))
        answer = self._query.run(f"SELECT {', '.join(outputs)} FROM {self._query.rows}", cells)
        return {name: true_at(answer[name]) for name in answer.column_names}
