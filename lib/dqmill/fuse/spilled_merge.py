"""Merging the clusters of a table in batches: a part at a time, each as a frame would be."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from dqmill.fuse.key_store import key_store
from dqmill.fuse.lent_dates import is_dated
from dqmill.fuse.merging import Merge, WholeTable, in_listed_order
from dqmill.fuse.ordering import Column, holds_numbers, text_of_column
from dqmill.fuse.parts import piled_by_key, texts_of
from dqmill.fuse.precedence import MergeRules
from dqmill.tables import Batches


class SpilledMerge:
    def __init__(self, table: Batches, rules: MergeRules) -> None:
        self._rules = rules
        self._whole = WholeTable(
            numbers={
                name for name in table.columns if all(map(holds_numbers, texts_of(table, name)))
            },
            dates={
                name for name in table.columns if rules.trace and is_dated(texts_of(table, name))
            },
        )
        self._piles = piled_by_key(table, rules.by, self._cluster_ranks)

    def _cluster_ranks(self, cells: pd.Series) -> np.ndarray:
        return Column(text_of_column(cells), self._rules.by in self._whole.numbers).ranks()

    def parts(self) -> Iterator[Merge]:
        return (Merge(pile, self._rules, self._whole) for pile in self._piles)

    def conflicts(self) -> Batches:
        return self._listing(Merge.conflicts)

    def origins(self) -> Batches:
        return self._listing(Merge.origins)

    def _listing(self, of_part: Callable[[Merge], pd.DataFrame]) -> Batches:
        # It is sorted as pandas sorts, where 10 may come before 9, and so across the parts.
        listed = Batches.of(map(of_part, self.parts()))
        piles = piled_by_key(listed, self._rules.by, lambda c: pd.factorize(c, sort=True)[0])
        return Batches.of(map(in_listed_order, piles))


def is_unique(table: Batches, name: str) -> bool:
    """Two blanks are a repeat."""
    with key_store() as store:
        texts = texts_of(table, name)
        store.add_keys("ids", (([text], np.zeros(len(text), int)) for text in texts))
        return store.number("SELECT count(*) FROM (SELECT DISTINCT key FROM ids)") == len(table)
