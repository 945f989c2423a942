"""The forms of each record that a variator yields, of which a pair's best is its score."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from datamatch import Swap, Variator
from dqmill.match.records import Records, keeps_method


class Variants:
    """The records as they stand. Record `r` has `counts[r]` variants, which lie side by side."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.counts = np.ones(records.count, np.int64)

    def column(self, name: Hashable) -> pd.Series:
        return self.records.column(name)

    def has_column(self, name: Hashable) -> bool:
        return self.records.has_column(name)

    def row(self, position: int) -> pd.Series:
        return self.records.row(position)

    def ids(self) -> pd.Index:
        first, *rest = (table.frame.index for table in self.records.tables)
        return first.append(rest).repeat(self.counts)


class _Swapped(Variants):
    def __init__(self, records: Records, one: Hashable, other: Hashable) -> None:
        super().__init__(records)
        self.counts *= 2
        self.partner = {one: other, other: one}
        for name in self.partner:
            records.column(name)

    def column(self, name: Hashable) -> pd.Series:
        forms = [self.records.column(name), self.records.column(self.partner.get(name, name))]
        return pd.concat(forms).sort_index(kind="stable").reset_index(drop=True)

    def row(self, position: int) -> pd.Series:
        row = self.records.row(position // 2)
        if position % 2 == 0:
            return row
        return row.set_axis([self.partner.get(name, name) for name in row.index])[row.index]


class _Listed(Variants):
    def __init__(self, records: Records, variator: Any) -> None:
        super().__init__(records)
        forms = [list(variator.variations(records.row(row))) for row in range(records.count)]
        self.counts = np.array([len(found) for found in forms], np.int64)
        self.rows = [form for found in forms for form in found]

    def column(self, name: Hashable) -> pd.Series:
        if not (self.rows and self.has_column(name)):
            return self.records.column(name)
        return pd.Series([row[name] for row in self.rows])

    def has_column(self, name: Hashable) -> bool:
        return all(name in row for row in self.rows)

    def row(self, position: int) -> pd.Series:
        return self.rows[position]


def find_variants(variator: Any, records: Records) -> Variants:
    if variator is None or keeps_method(variator, "variations", Variator):
        return Variants(records)
    if keeps_method(variator, "variations", Swap):
        return _Swapped(records, variator._col_a, variator._col_b)
    return _Listed(records, variator)
