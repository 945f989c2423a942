"""Finding the records that verdicts speak of in today's tables.

Ids alone would not do: two tables can both have a record 17, and a reissued file can number its
rows afresh. So a verdict also keeps each record's values.
"""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.records import Records, Table, column_as_text
from dqmill.match.saved_ids import respelt_ids
from dqmill.match.verdicts import (
    DIFFERENT,
    KEPT_CHARACTERS,
    SAME,
    UNSURE,
    Mention,
    Verdict,
    read_verdicts,
    refuse_contradictions,
)
from dqmill.notes import counted, say
from dqmill.tables import TRACE_COLUMNS, column_key
from rapidfuzz.distance import Indel

VerdictSource = str | os.PathLike[str] | Literal[False] | None

# How alike a record must still be for its id to count as the same record.
MINIMUM_LIKENESS = 0.75
# This many values identify a record even under another id in a file of another name.
DISTINCTIVE_VALUES = 4


@dataclass(frozen=True)
class Rulings:
    """The verdicts that apply to one match, as arrays with a pair of positions in each row."""

    same: np.ndarray
    different: np.ndarray
    unsure: np.ndarray
    # In a match of two tables: records of one table that are different people.
    different_within: np.ndarray


def find_rulings(records: Records, source: VerdictSource) -> Rulings:
    verdicts = [] if source is False else read_verdicts(None if source is None else Path(source))
    ids = {mention.id for verdict in verdicts for mention in (verdict.left, verdict.right)}
    left = _Finder(records.left, ids)
    right = left if records.is_dedupe else _Finder(records.right, ids)
    claims, within = [], []
    for verdict in verdicts:
        found, verdict = _pairs_meant(verdict, left, right)
        claims += [(min(pair), max(pair), verdict) for pair in found]
        if not found and verdict.verdict == DIFFERENT and left is not right:
            for side in (left, right):
                pairs = product(side.find(verdict.left), side.find(verdict.right))
                within += [(a, b, verdict) for a, b in pairs if a != b]
    refuse_contradictions(claims + within)
    if bare := [
        v for *_, v in claims if v.verdict == SAME and not any(map(_is_placed, (v.left, v.right)))
    ]:
        say(f"Linked {counted(len(bare), 'pair')} by id alone, the first by {bare[0]}.")
    same, different, unsure = (
        {(a, b) for a, b, verdict in claims if verdict.verdict == word}
        for word in (SAME, DIFFERENT, UNSURE)
    )
    chosen = same, different, unsure - same - different, {(a, b) for a, b, _ in within}
    return Rulings(*(np.array(sorted(pairs), np.int64).reshape(-1, 2) for pairs in chosen))


def _is_placed(mention: Mention) -> bool:
    return bool(mention.values or mention.source)


def _pairs_meant(
    verdict: Verdict, left: "_Finder", right: "_Finder"
) -> tuple[list[tuple[int, int]], Verdict]:
    """The pairs that a verdict is about, and what it still says of them."""
    for one, other in ((verdict.left, verdict.right), (verdict.right, verdict.left)):
        a, b = left.find(one), right.find(other)
        pairs = [pair for pair in product(a, b) if pair[0] != pair[1]]
        if verdict.verdict == SAME and len(pairs) > 1 and left is not right:
            say(f"{verdict} was not applied: several records are exactly alike. Give them ids.")
            return [], verdict
        if pairs:
            return pairs, verdict
    sides = (left, verdict.left), (right, verdict.right)
    lost = [mention.id for finder, mention in sides if not finder.find(mention)]
    same_files = all(finder.is_source_of(mention) for finder, mention in sides)
    traced = all(finder.has_trace_of(mention) for finder, mention in sides)
    if not (lost and traced and (len(lost) == 1 or same_files)):
        return [], verdict
    a, b = (finder.find(mention) or finder.with_id(mention) for finder, mention in sides)
    # An edit to a record must not bring back a link that a person refused.
    held = [] if verdict.verdict == SAME else [(x, y) for x, y in product(a, b) if x != y]
    effect = "now only holds the pair back" if held else "was not applied"
    say(f"{verdict} {effect}: {lost[0]} no longer looks like the record judged.")
    return held, replace(verdict, verdict=UNSURE)


class _Finder:
    def __init__(self, table: Table, ids: set[str]) -> None:
        self.table = table
        self._respelt = respelt_ids(ids, set(table.text_ids.tolist())) if ids else {}
        self._lookups: dict[str, pd.Index] = {}
        # Line numbers serve as ids, but go to other records whenever a row is added.
        self._by_line = table.frame.index.name in TRACE_COLUMNS

    def with_id(self, mention: Mention) -> list[int]:
        lasting = self.table.has_ids and not self._by_line
        return [self.table.start + row for row in self._by_id(mention) if lasting]

    def _by_id(self, mention: Mention) -> list[int]:
        return _positions(self.table.text_ids, self._respelt.get(mention.id, mention.id))

    def find(self, mention: Mention) -> list[int]:
        return [self.table.start + row for row in self._rows(mention)]

    def is_source_of(self, mention: Mention) -> bool:
        return bool(mention.source) and mention.source.lower() == self.table.source.lower()

    def has_trace_of(self, mention: Mention) -> bool:
        """Whether a record that cannot be found may have changed, rather than be absent."""
        if self._by_line or not self.table.has_ids:
            return self.is_source_of(mention)
        alike = self.is_source_of(mention) and self._holding(self._shared_values(mention))
        return bool(mention.values) and bool(self._by_id(mention) or alike)

    def _rows(self, mention: Mention) -> list[int]:
        by_id = self._by_id(mention)
        if not mention.values:
            return by_id if not mention.source or self.is_source_of(mention) else []
        values = self._shared_values(mention)
        if self._by_line or not self.table.has_ids:
            rows = self._holding(values) if 2 * len(values) > len(mention.values) else []
            return by_id if self._by_line and by_id and by_id[0] in rows else rows
        likeness = self._likeness(by_id[0], values) if by_id else 0
        renumbered = bool(by_id) and self.is_source_of(mention)
        distinctive = sum(len(value) > 2 for value in values.values()) >= DISTINCTIVE_VALUES
        if likeness < 1 and (renumbered or distinctive):
            moved = self._holding(values)
            if moved:
                return moved if len(moved) == 1 else []
        return by_id if likeness >= MINIMUM_LIKENESS else []

    def _shared_values(self, mention: Mention) -> dict[str, str]:
        cells = _comparable(pa.array([value for _, value in mention.values], pa.string()))
        names = (column_key(name) for name, _ in mention.values)
        known = zip(names, cells.to_pylist(), strict=True)
        return {name: value for name, value in known if name in self._columns}

    def _holding(self, values: dict[str, str]) -> list[int]:
        """The rows that have exactly these values."""
        filled = [name for name, value in values.items() if value]
        if not filled:
            return []
        rarest = max(filled, key=self._variety.__getitem__)
        if rarest not in self._lookups:
            self._lookups[rarest] = pd.Index(self._columns[rarest].to_pandas())
        return [
            row
            for row in _positions(self._lookups[rarest], values[rarest])
            if all(self._columns[name][row].as_py() == value for name, value in values.items())
        ]

    def _likeness(self, row: int, values: dict[str, str]) -> float:
        """A column counts by its number of distinct values: a shared rank or sex says little."""
        parts = [
            (self._variety[name], Indel.normalized_similarity(value, cell))
            for name, value in values.items()
            if value and (cell := self._columns[name][row].as_py())
        ]
        total = sum(weight for weight, _ in parts)
        return sum(weight * likeness for weight, likeness in parts) / total if total else 0

    @cached_property
    def _columns(self) -> dict[str, pa.Array]:
        return {
            column_key(str(name)): _comparable(pa.array(column_as_text(cells)))
            for name, cells in self.table.frame.items()
        }

    @cached_property
    def _variety(self) -> dict[str, int]:
        return {name: len(cells.unique()) for name, cells in self._columns.items()}


def _comparable(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, KEPT_CHARACTERS))


def _positions(index: pd.Index, key: str) -> list[int]:
    if key not in index:
        return []
    found = index.get_loc(key)
    return [found] if isinstance(found, int) else np.arange(len(index))[found].tolist()
