"""Finding the record that a verdict speaks of in today's table.

Ids alone would not do: two tables can both have a record 17, and a reissued file can number its
rows afresh. So a verdict also keeps each record's values.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.cells import texts
from dqmill.match.likeness import SAMPLE, Likeness
from dqmill.match.records import Table, column_as_text
from dqmill.match.row_numbers import count_the_rows
from dqmill.match.saved_ids import respelt_ids
from dqmill.match.verdicts import KEPT_CHARACTERS, Mention
from dqmill.tables import TRACE_COLUMNS, column_key
from rapidfuzz.distance import Indel

# How alike a record must still be for its id to count as the same record.
MINIMUM_LIKENESS = 0.75
# This many values identify a record even under another id in a file of another name.
DISTINCTIVE_VALUES = 4
# A value that more rows have is no lead to a lost record.
MOST_LEADS = 200


class Finder:
    """It gives records as positions among all the records of a match."""

    def __init__(self, table: Table, ids: set[str], identifying: Sequence[str] = ()) -> None:
        self.table = table
        self._identifying = {column_key(name) for name in identifying}
        self._respelt = respelt_ids(ids, set(table.text_ids.tolist())) if ids else {}
        self._lookups: dict[str, tuple[pd.Index, np.ndarray, np.ndarray]] = {}
        # Line numbers serve as ids, but go to other records whenever a row is added.
        self._by_line = table.frame.index.name in TRACE_COLUMNS

    def has(self, record: int) -> bool:
        return 0 <= record - self.table.start < len(self.table.frame)

    def with_id(self, mention: Mention) -> list[int]:
        lasting = self.table.has_ids and not self._by_line
        return [self.table.start + row for row in self._by_id(mention) if lasting]

    def _by_id(self, mention: Mention) -> list[int]:
        return _positions(self.table.text_ids, self._respelt.get(mention.id, mention.id))

    def find(self, mention: Mention) -> list[int]:
        return [self.table.start + row for row in self._rows(mention)]

    def equals(self, mention: Mention) -> list[int]:
        """The records that have its values in the identifying columns, whatever their ids."""
        values = self._identity(mention)
        if not self.may_hold(mention) or len(values) < len(self._identifying):
            return []
        return [self.table.start + row for row in self._holding(values)]

    def corrections(self, mention: Mention) -> list[int]:
        """The records that may be this one, reissued under another id with a value changed."""
        old = _filled(self._identity(mention))
        return [
            record
            for record in self.leads(mention)
            if self._judge.is_correction(old, self._values_of(record, self._identity(mention)))
        ]

    def leads(self, mention: Mention) -> list[int]:
        """The records that share an uncommon value with it."""
        values = _filled(self._identity(mention)) if self.may_hold(mention) else {}
        found = (self._having(name, value) for name, value in values.items())
        rows = {row for rows in found if len(rows) <= MOST_LEADS for row in rows}
        return [self.table.start + row for row in sorted(rows)]

    def resembles(self, mention: Mention, record: int) -> bool:
        if not (self.may_hold(mention) and self.has(record)):
            return False
        old = self._identity(mention)
        return not self._judge.is_stranger(_filled(old), self._values_of(record, old))

    def may_hold(self, mention: Mention) -> bool:
        """Whether it may come from this table: verdicts apply to every match of a project."""
        if mention.source and self.table.source:
            return self.is_source_of(mention) and bool(self._shared_values(mention))
        return 2 * len(self._shared_values(mention)) > len(mention.values)

    def _identity(self, mention: Mention) -> dict[str, str]:
        values = self._shared_values(mention)
        return {name: values[name] for name in values if name in (self._identifying or values)}

    def _values_of(self, record: int, names: Iterable[str]) -> dict[str, str]:
        row = record - self.table.start
        return _filled({name: self._columns[name][row].as_py() for name in names})

    @cached_property
    def _judge(self) -> Likeness:
        step = max(1, len(self.table.frame) // SAMPLE)
        names = [name for name in self._columns if name in (self._identifying or self._columns)]
        rows = zip(*(self._columns[name][::step].to_pylist() for name in names), strict=True)
        return Likeness(dict(zip(names, row, strict=True)) for row in rows)

    def mentions(self, records: list[int]) -> list[Mention]:
        rows = np.array(records, np.int64) - self.table.start
        described = zip(self.table.text_ids[rows], self.table.texts(rows), strict=True)
        return [Mention.of(record_id, self.table.source, cells) for record_id, cells in described]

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
        distinctive = sum(len(value) > 2 for value in values.values()) >= DISTINCTIVE_VALUES
        if likeness < 1 and (self.is_source_of(mention) or distinctive):
            moved = self._holding(values)
            if moved:
                return moved if len(moved) == 1 else []
        if likeness < MINIMUM_LIKENESS or (likeness < 1 and self._is_lookalike(by_id[0], mention)):
            return []
        return by_id

    def _is_lookalike(self, row: int, mention: Mention) -> bool:
        """Whether a row's number is all that shows it to be this record, and not a relative's."""
        old = self._identity(mention)
        new = self._values_of(self.table.start + row, old)
        return self._judge.may_be_another(_filled(old), new) and bool(self._numbers_rows[row])

    @cached_property
    def _numbers_rows(self) -> np.ndarray:
        ids = texts(self.table.text_ids)
        return count_the_rows(ids, ids)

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
        return [
            row
            for row in self._having(rarest, values[rarest])
            if all(self._columns[name][row].as_py() == value for name, value in values.items())
        ]

    def _having(self, name: str, value: str) -> list[int]:
        if name not in self._lookups:
            codes = self._columns[name].dictionary_encode()
            order = np.argsort(codes.indices.to_numpy(), kind="stable")
            ends = np.append(0, np.cumsum(np.bincount(codes.indices.to_numpy())))
            self._lookups[name] = pd.Index(codes.dictionary.to_pandas()), order, ends
        distinct, order, ends = self._lookups[name]
        found = (order[ends[code] : ends[code + 1]] for code in _positions(distinct, value))
        return next(found, order[:0]).tolist()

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
            column_key(str(name)): _comparable(texts(column_as_text(cells)))
            for name, cells in self.table.frame.items()
        }

    @cached_property
    def _variety(self) -> dict[str, int]:
        return {name: len(cells.unique()) for name, cells in self._columns.items()}


def _filled(values: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}


def _comparable(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, KEPT_CHARACTERS))


def _positions(index: pd.Index, key: str) -> list[int]:
    if key not in index:
        return []
    found = index.get_loc(key)
    return [found] if isinstance(found, int) else np.arange(len(index))[found].tolist()
