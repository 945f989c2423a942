"""One pass over the rows of tables that share a header and rules, and the queries that follow it.

Each table is a `part` of the scan, and `pos` counts rows across all of them.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from dqmill.core import DqError
from dqmill.rules.arrays import NO_ROWS, text_array, to_numpy
from dqmill.rules.buffer import RowBuffer
from dqmill.rules.duck import METRICS_A_QUERY, Query, positional
from dqmill.rules.expressions import Expr, all_of
from dqmill.rules.other_tables import find_file
from dqmill.rules.plan import QueryPlan
from dqmill.rules.rule import Header, Layout, Parent, Rule
from dqmill.rules.sections import Output
from dqmill.rules.sources import Source, with_rows_of_blanks
from dqmill.rules.twins import Twins
from dqmill.tables import Table, numbers

CHUNK_BYTES = 32 * 2**20
# A frame comes as one batch, and is judged in slices: an array of text holds 2 GB at most.
_MOST_BYTES = 128 * 2**20


class Scan:
    def __init__(self, plan: QueryPlan) -> None:
        self.plan = plan
        self.layouts: list[Layout] = []
        self.buffer = RowBuffer()
        self._names = positional(len(plan.header.names))
        self._pending: list[pa.Table] = []
        self._pending_bytes = 0
        self._lines: list[np.ndarray] = []
        self._found: dict[Output, list[np.ndarray]] = defaultdict(list)

    def add(self, layout: Layout, batch: Table) -> None:
        if batch.notes and not self.plan.whole:
            batch = with_rows_of_blanks(batch)
        if not self.layouts or self.layouts[-1] is not layout:
            self.layouts.append(layout)
            layout.first_line = int(batch.lines[0]) if len(batch.lines) else 0
        layout.rows += len(batch.lines)
        for note in batch.notes:
            layout.notes.setdefault(note.kind, []).append(note)
        self._pending.append(batch.cells.rename_columns(self._names))
        self._pending_bytes += batch.cells.get_total_buffer_size()
        self._lines.append(batch.lines)
        if self._pending_bytes >= CHUNK_BYTES:
            self._flush()

    def finish(self) -> None:
        if self._pending:
            self._flush()
        self.lines = np.concatenate(self._lines)
        self._lines.clear()
        self.starts = np.cumsum([0, *(layout.rows for layout in self.layouts)])
        self._twins = Twins(self.plan, self.buffer, self.starts)

    def failing(self, rule: Rule) -> np.ndarray:
        """The sorted positions of a rule's failing rows."""
        if flag := self.plan.flags.get(rule):
            return np.concatenate([NO_ROWS, *self._found[flag]])
        if rule.parent:
            return self._orphans(rule, rule.parent)
        if rule.fails is None:
            return NO_ROWS
        suspects = self._twins.suspects(rule) if rule.key else None
        if suspects is not None and not len(suspects):
            return NO_ROWS
        query = Query(self.plan.header)
        tests = f"WHERE {query.bind(all_of(rule.scope))} QUALIFY {query.bind(rule.fails)}"
        select = f"SELECT pos FROM {query.rows} {tests} ORDER BY pos"
        return to_numpy(query.run(select, self._rows(query, suspects))["pos"])

    def count_within(self, outside: Output | None) -> list[int]:
        """For each part, its rows less those that carry the flag."""
        counts = np.diff(self.starts)
        for positions in self._found[outside] if outside else ():
            counts = counts - np.diff(np.searchsorted(positions, self.starts))
        return counts.tolist()

    def metrics(self, rules: Sequence[Rule]) -> dict[tuple[Rule, int], dict[str, Any]]:
        """The aggregates of each rule and part. Rules with one `where` share a query."""
        groups: dict[object, list[Rule]] = defaultdict(list)
        width = 0
        for rule in (rule for rule in rules if rule.metrics):
            # Rows that had to leave memory come back a few columns at a time.
            place = width if self.buffer.spilled else width // METRICS_A_QUERY
            groups[place, rule.where].append(rule)
            width += len(rule.metrics)
        measured: dict[tuple[Rule, int], dict[str, Any]] = defaultdict(dict)
        for group in groups.values():
            query = Query(self.plan.header)
            wanted = [(r, name, query.bind(e)) for r in group for name, e in r.metrics.items()]
            aliases = {text: f"m{i}" for i, (_, _, text) in enumerate(wanted)}
            values = ", ".join(f"{text} AS {alias}" for text, alias in aliases.items())
            where = query.bind(all_of([group[0].where]))
            select = f"SELECT part, {values} FROM {query.rows} WHERE {where} GROUP BY part"
            for row in query.run(select, self._rows(query)).to_pylist():
                for rule, name, text in wanted:
                    measured[rule, row["part"]][name] = row[aliases[text]]
        return measured

    def tallies(self, rule: Rule) -> dict[int, dict[Any, int]]:
        """For each part, how often each value occurs."""
        counts: dict[int, dict[Any, int]] = defaultdict(dict)
        if rule.tally is not None:
            query = Query(self.plan.header)
            value, where = query.bind(rule.tally), query.bind(all_of([rule.where]))
            select = (
                f"SELECT part, {value} AS found, COUNT(*) AS n FROM {query.rows} "
                f"WHERE {where} AND ({value}) IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2"
            )
            columns = query.run(select, self._rows(query)).to_pydict().values()
            for part, found, count in zip(*columns, strict=True):
                counts[part][found] = count
        return counts

    def cells_at(self, positions: np.ndarray) -> pa.Table:
        return self.buffer.take(positions, self._names).rename_columns(self.plan.header.names)

    def cells_of(self, part: int) -> tuple[pa.Table, np.ndarray]:
        start, end = self.starts[part : part + 2]
        cells = self.buffer.columns(self._names).slice(start, end - start)
        return cells.rename_columns(self.plan.header.names), self.lines[start:end]

    def position_of(self, part: int, lines: Sequence[int]) -> np.ndarray:
        start, end = self.starts[part : part + 2]
        return start + np.searchsorted(self.lines[start:end], lines)

    def _flush(self) -> None:
        chunk = pa.concat_tables(self._pending)
        if len(self._pending) > 1 and chunk.num_rows < 2048 * len(self._pending):
            chunk = chunk.combine_chunks()
        height = chunk.num_rows // (1 + self._pending_bytes // _MOST_BYTES) + 1
        self._pending, self._pending_bytes = [], 0
        for start, section in product(range(0, chunk.num_rows, height), self.plan.sections):
            for name, found in section.run(chunk.slice(start, height)):
                if len(found):
                    self._found[name].append(found + start + len(self.buffer))
        self.buffer.add(chunk)

    def _orphans(self, rule: Rule, parent: Parent) -> np.ndarray:
        if not isinstance(parent.source, str):
            return self._absent_from(rule, parent)
        # Tables in different folders may mean different files by one name.
        found, by_file = [NO_ROWS], {}
        for part, layout in enumerate(self.layouts):
            try:
                file = find_file(parent.source, layout.source)
                if file.path not in by_file:
                    by_file[file.path] = self._absent_from(rule, parent._replace(source=file))
            except DqError as error:
                layout.unmet[rule] = error
                continue
            first, last = np.searchsorted(by_file[file.path], self.starts[part : part + 2])
            found.append(by_file[file.path][first:last])
        return np.concatenate(found)

    def _absent_from(self, rule: Rule, parent: Parent) -> np.ndarray:
        query = Query(self.plan.header)
        key, where = query.bind(rule.key[0]), query.bind(all_of(rule.scope))
        if parent.source is None:
            own = query.bind(parent.key(self.plan.header) or rule.key[0])
            keys, others = f"(SELECT part AS home, {own} AS known FROM {query.rows})", {}
            joint = "home = part AND "
        else:
            keys, others, joint = "parent", {"parent": _keys_of(parent)}, ""
        select = (
            f"SELECT pos FROM {query.rows} ANTI JOIN {keys} ON {joint}known = ({key}) "
            f"WHERE {where} ORDER BY pos"
        )
        return to_numpy(query.run(select, self._rows(query), **others)["pos"])

    def _rows(self, query: Query, positions: np.ndarray | None = None) -> pa.Table:
        names = list(query.columns.values()) or self._names[:1]
        if positions is None:
            cells, positions = self.buffer.columns(names), np.arange(len(self.buffer))
        else:
            cells = self.buffer.take(positions, names)
            cells = cells.append_column("ragged", self._ragged(positions))
        parts = np.searchsorted(self.starts, positions, "right") - 1
        cells = cells.append_column("pos", numbers(positions))
        return cells.append_column("part", numbers(parts))

    def _ragged(self, positions: np.ndarray) -> pa.Array:
        written: dict[int, str] = {}
        for part, layout in enumerate(self.layouts):
            if notes := [*layout.noted("short_row"), *layout.noted("long_row")]:
                places = self.position_of(part, [note.line for note in notes]).tolist()
                written |= {at: repr(note.cells) for at, note in zip(places, notes, strict=True)}
        if not written:
            return pa.nulls(len(positions), pa.string())
        return text_array([written.get(at) for at in positions.tolist()])


def _keys_of(parent: Parent) -> pa.Table:
    assert isinstance(parent.source, Source)
    found = []
    for batch in parent.source.batches():
        header = Header.of(batch)
        query = Query(header)
        key: Expr | None = parent.key(header)
        assert key is not None
        select = f"SELECT DISTINCT {query.bind(key)} AS known FROM {query.rows}"
        found.append(query.run(select, batch.cells.rename_columns(positional(len(header.names)))))
    return pa.concat_tables(found)
