"""Merging the clusters of one frame, which may be a part of a larger table."""

from collections.abc import Container, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean import TEXT, Distinct, keeping_integers
from dqmill.fuse.lent_dates import is_dated, note_lent_dates
from dqmill.fuse.ordering import Column, taken, text_of_column
from dqmill.fuse.precedence import MergeRules, ranks_under
from dqmill.fuse.voting import Ranking
from dqmill.tables import arrays

_MOST_THREADS = 4


class WholeTable(NamedTuple):
    """What a part cannot tell: which columns hold only numbers, and which hold dates."""

    numbers: Container[str]
    dates: Container[str]


class _Merged(NamedTuple):
    cells: Any
    has_loser: np.ndarray
    # The clusters whose date is not that of the row to which their record is traced.
    borrowers: np.ndarray


class Merge:
    """`has_loser` says for each column in which clusters some value lost."""

    def __init__(
        self, frame: pd.DataFrame, rules: MergeRules, whole: WholeTable | None = None
    ) -> None:
        # The listings are made later, when the caller's frame may have changed. Text is not copied.
        self._frame, self._rules, self._whole = frame.copy(), rules, whole
        self._frame.index = pd.RangeIndex(len(frame))
        self._cells: dict[Any, pd.Series] = dict(self._frame.items())
        self._chosen: dict[str, np.ndarray] = {}
        self._borrowers: dict[str, np.ndarray] = {}
        self.has_loser: dict[str, np.ndarray] = {}
        self.records = self._records()

    def conflicts(self) -> pd.DataFrame:
        """In no order, as are the origins."""
        return self._listing(self._lost(), ["kept", "other"])

    def origins(self) -> pd.DataFrame:
        return self._listing(self._kept(), ["kept"])

    def note_lent_dates(self, *, on_disk: bool = False) -> None:
        for name, clusters in self._borrowers.items():
            if len(clusters):
                lenders, leaders = self._chosen[name][clusters], self._ranking.leaders[clusters]
                note_lent_dates(self._frame, name, lenders, leaders, on_disk)

    def _records(self) -> pd.DataFrame:
        by, _, trace, groups = self._rules
        # One more than the cores, to prepare columns while the clusters are sorted.
        with ThreadPoolExecutor(min(pa.cpu_count() + 1, _MOST_THREADS)) as pool:
            ranking = pool.submit(self._rank)
            merged = pool.map(partial(self._merge, ranking), groups)
            self._ranking = ranking.result()
            leaders = self._ranking.leaders
            columns = {name: taken(self._cells[name].array, leaders) for name in [by, *trace]}
            for group, (chosen, outcomes) in zip(groups, merged, strict=True):
                for name, (cells, has_loser, borrowers) in zip(group, outcomes, strict=True):
                    columns[name], self._chosen[name] = cells, chosen
                    self.has_loser[name], self._borrowers[name] = has_loser, borrowers
        return pd.DataFrame({name: columns[name] for name in self._cells}, copy=False)

    def _rank(self) -> Ranking:
        by, prefer, trace, _ = self._rules
        return Ranking(
            self._column(by),
            (self._ranks(name, rule) for name, rule in prefer.items()),
            (self._column(name).ranks() for name in trace),
        )

    def _ranks(self, name: str, rule: Any) -> np.ndarray:
        return ranks_under(Distinct(self._cells[name]), rule, self._is_numbers(name))

    def _is_numbers(self, name: str) -> bool | None:
        return name in self._whole.numbers if self._whole else None

    def _column(self, name: str) -> Column:
        return Column(text_of_column(self._cells[name]), self._is_numbers(name))

    def _merge(
        self, ranking: Future[Ranking], group: list[str]
    ) -> tuple[np.ndarray, list[_Merged]]:
        columns = list(map(self._column, group))
        chosen, has_losers = ranking.result().choose(columns)
        merged = []
        for name, column, has_loser in zip(group, columns, has_losers, strict=True):
            borrowers = np.zeros(0, int)
            if self._rules.trace and self._is_dated(name, column):
                dated = np.flatnonzero((chosen >= 0) & column.is_filled(chosen))
                borrowers = dated[column.differs(chosen[dated], ranking.result().leaders[dated])]
            cells = taken(keeping_integers(self._cells[name]).array, chosen)
            merged.append(_Merged(cells, has_loser, borrowers))
        return chosen.astype(np.min_scalar_type(-len(self._frame) - 1)), merged

    def _is_dated(self, name: str, column: Column) -> bool:
        return name in self._whole.dates if self._whole else is_dated([column.text])

    def _lost(self) -> Iterator[tuple[str, np.ndarray, list[pa.Array]]]:
        ranking = self._ranking
        for name, has_loser in self.has_loser.items():
            if len(places := np.flatnonzero(has_loser[ranking.clusters])):
                rows, winners = ranking.rows[places], self._chosen[name][ranking.clusters[places]]
                column = self._column(name)
                lost = column.is_filled(rows) & column.differs(rows, winners)
                yield name, rows[lost], [column.text.take(r[lost]) for r in (winners, rows)]

    def _kept(self) -> Iterator[tuple[str, np.ndarray, list[pa.Array]]]:
        for name, chosen in self._chosen.items():
            kept = text_of_column(self._cells[name]).take(rows := chosen[chosen >= 0])
            yield name, rows[arrays.mask_of(kept.is_valid())], [pc.drop_null(kept)]

    def _listing(
        self, found: Iterable[tuple[str, np.ndarray, list[pa.Array]]], titles: list[str]
    ) -> pd.DataFrame:
        places = [np.zeros(0, int)]
        texts: dict[str, list[pa.Array]] = {title: [] for title in ["column", *titles]}
        for name, rows, values in found:
            places.append(rows)
            label = pa.repeat(pa.scalar(str(name), pa.large_string()), len(rows))
            for pieces, piece in zip(texts.values(), [label, *values], strict=True):
                pieces.append(piece)
        by, trace = self._rules.by, self._rules.trace
        listed = self._frame[[by, *trace]].iloc[np.concatenate(places)]
        for title, pieces in texts.items():
            listed[title] = TEXT.__from_arrow__(pa.chunked_array(pieces, pa.large_string()))
        listed.attrs = {}
        names = [by, *texts, *trace]
        return listed[names].drop_duplicates()


def in_listed_order(listing: pd.DataFrame) -> pd.DataFrame:
    return listing.sort_values(list(listing.columns), ignore_index=True)
