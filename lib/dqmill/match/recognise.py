"""Finding the records that verdicts speak of in today's tables.

Ids alone would not do: two tables can both have a record 17, and a reissued file can number its
rows afresh. So a verdict also keeps each record's values.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from dqmill.match.records import Records, Table, column_as_text
from dqmill.match.stored import plain_name
from dqmill.match.verdicts import (
    DIFFERENT,
    KEPT_CHARACTERS,
    SAME,
    UNSURE,
    Mention,
    Verdict,
    project_verdicts,
    read_verdicts,
    refuse_contradictions,
)
from dqmill.notes import say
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


def find_rulings(records: Records, source: VerdictSource) -> Rulings:
    if source is None:
        source = path if (path := project_verdicts()).exists() else False
    verdicts = [] if source is False else read_verdicts(Path(source))
    left = _Finder(records.left)
    right = left if records.is_dedupe else _Finder(records.right)
    claims = [
        (min(a, b), max(a, b), verdict)
        for verdict in verdicts
        for a, b in _pairs_meant(verdict, left, right)
    ]
    refuse_contradictions(claims)
    same, different, unsure = (
        {(a, b) for a, b, verdict in claims if verdict.verdict == word}
        for word in (SAME, DIFFERENT, UNSURE)
    )
    chosen = same, different, unsure - same - different
    return Rulings(*(np.array(sorted(pairs), np.int64).reshape(-1, 2) for pairs in chosen))


def _pairs_meant(verdict: Verdict, left: "_Finder", right: "_Finder") -> list[tuple[int, int]]:
    for one, other in ((verdict.left, verdict.right), (verdict.right, verdict.left)):
        a, b = left.find(one), right.find(other)
        pairs = [pair for pair in product(a, b) if pair[0] != pair[1]]
        if verdict.verdict == SAME and len(pairs) > 1 and left is not right:
            say(f"{verdict} was not applied: several records are exactly alike. Give them ids.")
            return []
        if pairs:
            return pairs
    sides = (left, verdict.left), (right, verdict.right)
    if all(finder.has_id(mention) for finder, mention in sides):
        changed = [mention.id for finder, mention in sides if not finder.find(mention)]
        if len(changed) == 1:
            say(f"{verdict} was not applied: {changed[0]} no longer looks like the record judged.")
    return []


class _Finder:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._lookups: dict[tuple[str, ...], pd.Index] = {}

    def has_id(self, mention: Mention) -> bool:
        return self.table.has_ids and mention.id in self.table.text_ids

    def find(self, mention: Mention) -> list[int]:
        return [self.table.start + row for row in self._rows(mention)]

    def _rows(self, mention: Mention) -> list[int]:
        by_id = _positions(self.table.text_ids, mention.id)
        if not mention.values:
            return by_id
        cells = _comparable(pd.Series(dict(mention.values), dtype="str"))
        known = {plain_name(str(name)): value for name, value in cells.items()}
        values = {name: value for name, value in known.items() if name in self._columns}
        if not self.table.has_ids:
            return self._holding(values) if 2 * len(values) > len(known) else []
        likeness = self._likeness(by_id[0], values) if by_id else 0
        if likeness == 1:
            return by_id
        same_file = bool(mention.source) and mention.source == self.table.source
        distinctive = sum(len(value) > 2 for value in values.values()) >= DISTINCTIVE_VALUES
        # A namesake is not the record, so its id must have gone to somebody else.
        if likeness < MINIMUM_LIKENESS and (distinctive or (same_file and by_id)):
            moved = self._holding(values)
            return moved if len(moved) == 1 else []
        return by_id if likeness >= MINIMUM_LIKENESS else []

    def _holding(self, values: dict[str, str]) -> list[int]:
        names = tuple(values)
        if not names:
            return []
        if names not in self._lookups:
            first, *rest = (self._columns[name] for name in names)
            self._lookups[names] = pd.Index(sum(("\x1f" + cells for cells in rest), first))
        return _positions(self._lookups[names], "\x1f".join(values.values()))

    def _likeness(self, row: int, values: dict[str, str]) -> float:
        """A column counts by its number of distinct values: a shared rank or sex says little."""
        parts = [
            (self._variety[name], Indel.normalized_similarity(value, cell))
            for name, value in values.items()
            if (cell := self._columns[name].iat[row])
        ]
        total = sum(weight for weight, _ in parts)
        return sum(weight * likeness for weight, likeness in parts) / total if total else 0

    @cached_property
    def _columns(self) -> dict[str, pd.Series]:
        return {
            plain_name(str(name)): _comparable(column_as_text(cells))
            for name, cells in self.table.frame.items()
        }

    @cached_property
    def _variety(self) -> dict[str, int]:
        return {name: cells.nunique() for name, cells in self._columns.items()}


def _comparable(texts: pd.Series) -> pd.Series:
    return texts.str.slice(0, KEPT_CHARACTERS).str.lower()


def _positions(index: pd.Index, key: str) -> list[int]:
    if key not in index:
        return []
    found = index.get_loc(key)
    return [found] if isinstance(found, int) else np.arange(len(index))[found].tolist()
