"""The queries that answer, row by row, all that a table's rules can ask of a single row."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.rules.arrays import NO_ROWS, to_numpy, true_at
from dqmill.rules.duck import RULES_A_QUERY, Query
from dqmill.rules.expressions import Expr
from dqmill.rules.rule import Header, Rule, RuleSet
from dqmill.rules.structure import structure_rules
from sqlglot import exp

# Below this many rows, a second query costs more than it saves.
FEWEST_ROWS = 50_000
_SAMPLE_ROWS, _MOST_DISTINCT = 8_192, 0.6


class Section:
    """One query, with an output for each distinct flag or hash that its rules need."""

    def __init__(self, header: Header, prefix: str) -> None:
        self.query = Query(header)
        # For each output, the number of its column if it is a flag that reads no other.
        self.column_of: dict[str, int | None] = {}
        self._prefix = prefix
        self._names: dict[str, str] = {}

    def bind(self, expression: Expr) -> str:
        return f"({self.query.bind(expression)})"

    def output(self, text: str, column: int | None) -> str:
        name = self._names.setdefault(text, f"{self._prefix}_{len(self._names)}")
        self.column_of[name] = column
        return name

    def select(self, wanted: Collection[str]) -> str:
        outputs = (f"{text} AS {name}" for text, name in self._names.items() if name in wanted)
        return f"SELECT {', '.join(outputs)} FROM {self.query.rows}"


class QueryPlan:
    def __init__(self, header: Header, rule_sets: Sequence[RuleSet]) -> None:
        self.header = header
        self.whole, self.rules = _is_whole(rule_sets), rules_for(header, rule_sets)
        self.sections: list[Section] = []
        # Each maps a rule to the name of an output of a section.
        self.flags: dict[Rule, str] = {}
        self.hashes: dict[Rule, str] = {}
        self.unselected: dict[Rule, str] = {}
        self.unchecked: dict[Rule, str] = {}
        for number, rule in enumerate(self.rules):
            if number % RULES_A_QUERY == 0:
                self.sections.append(Section(header, f"o{number}"))
            self._add(rule, self.sections[-1])

    def _add(self, rule: Rule, section: Section) -> None:
        scope = [section.bind(part) for part in rule.scope]
        within = " AND ".join(scope)
        column = self.header.numbers.get(rule.reads[0]) if len(rule.reads) == 1 else None
        if rule.where is not None:
            self.unselected[rule] = section.output(f"{scope[0]} IS NOT TRUE", column)
        if scope:
            self.unchecked[rule] = section.output(f"({within}) IS NOT TRUE", column)
        if rule.fails is None:
            return
        if rule.key:
            # An odd hash, which leaves 0 to mark the rows that the rule passes over.
            keys = ", ".join(map(section.bind, rule.key))
            hashed = f"CAST(HASH({keys}) >> 32 AS UINT32) | 1::UINT32"
            if scope:
                hashed = f"CASE WHEN {within} THEN {hashed} ELSE 0::UINT32 END"
            self.hashes[rule] = section.output(hashed, None)
        elif not rule.fails.find(exp.Window):
            failing = " AND ".join([*scope, section.bind(rule.fails)])
            self.flags[rule] = section.output(failing, column)


def rules_for(header: Header, rule_sets: Sequence[RuleSet]) -> list[Rule]:
    own = [rule for rule_set in rule_sets for rule in rule_set.rules(header)]
    has_key = any(rule.name == "unique-constraint" for rule in own)
    copies_warn = not has_key and any(rule_set.allows_copies for rule_set in rule_sets)
    whole, telling = _is_whole(rule_sets), _identifier(own)
    return [*structure_rules(header, whole=whole, telling=telling, copies_warn=copies_warn), *own]


def _is_whole(rule_sets: Sequence[RuleSet]) -> bool:
    return not rule_sets or any(rule_set.structure for rule_set in rule_sets)


def _identifier(rules: Sequence[Rule]) -> tuple[str, ...]:
    """Columns that the rules hold to be filled and unique, and so to tell most rows apart."""
    filled = {rule.columns for rule in rules if rule.name == "required-constraint"}
    keys = (rule.columns for rule in rules if rule.name == "unique-constraint")
    return next((key for key in keys if key[:1] in filled), ())


def run_section(section: Section, chunk: pa.Table) -> dict[str, np.ndarray]:
    """For each flag the rows that carry it, and for each hash its value on every row.

    A column of few values is judged once a value.
    """
    repeating = _repeating(section, chunk)
    by_row = [name for name, number in section.column_of.items() if number not in repeating]
    if not repeating:
        return _run(section, by_row, chunk)
    with ThreadPoolExecutor(1) as encoder:
        coming = {number: encoder.submit(_encoded, chunk[number]) for number in repeating}
        found = _run(section, by_row, chunk)
    return found | _by_value(
        section, {n: done.result() for n, done in coming.items()}, chunk.schema
    )


def _repeating(section: Section, chunk: pa.Table) -> set[int]:
    if chunk.num_rows < FEWEST_ROWS:
        return set()
    sample = chunk.slice(chunk.num_rows // 2, _SAMPLE_ROWS)
    judged = {number for number in section.column_of.values() if number is not None}
    judged -= section.query.in_python
    return {n for n in judged if len(sample[n].unique()) < sample.num_rows * _MOST_DISTINCT}


def _by_value(
    section: Section, encoded: dict[int, tuple[pa.Array, np.ndarray]], schema: pa.Schema
) -> dict[str, np.ndarray]:
    """The columns' values stand side by side in one table, though its rows mean nothing."""
    height = max(len(values) for values, _ in encoded.values())
    blanks = pa.nulls(height, pa.string())
    columns = [blanks] * len(schema)
    for number, (values, _) in encoded.items():
        columns[number] = pa.concat_arrays([values.cast(pa.string()), blanks[len(values) :]])
    names = [name for name, number in section.column_of.items() if number in encoded]
    flagged = _run(section, names, pa.Table.from_arrays(columns, schema.names))
    found = {}
    for number, (_, codes) in encoded.items():
        own = [name for name in names if section.column_of[name] == number]
        suspects = _places(codes, (flagged[name] for name in own), height)
        for name in own:
            found[name] = suspects[_places(codes[suspects], [flagged[name]], height)]
    return found


def _run(section: Section, names: list[str], cells: pa.Table) -> dict[str, np.ndarray]:
    outputs = section.query.run(section.select(set(names)), cells).columns if names else []
    return {
        name: true_at(output) if output.type == pa.bool_() else to_numpy(output)
        for name, output in zip(names, outputs, strict=True)
    }


def _encoded(cells: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct values, a blank among them, and each row's place in that list."""
    chunks = pc.dictionary_encode(cells, null_encoding="encode").chunks
    return chunks[-1].dictionary, to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]))


def _places(codes: np.ndarray, wanted: Iterable[np.ndarray], height: int) -> np.ndarray:
    is_wanted = np.zeros(height, bool)
    is_wanted[np.concatenate(list(wanted))] = True
    return np.flatnonzero(is_wanted.take(codes)) if is_wanted.any() else NO_ROWS
