"""datamatch's variators and scorers over arrays of pairs. NaN stands for a refusal to score."""

from collections.abc import Hashable, Iterator, Mapping
from functools import reduce
from itertools import count, product
from typing import Any

import numpy as np
import pandas as pd
from datamatch import (
    AbsoluteScorer,
    AlterScorer,
    MaxScorer,
    MinScorer,
    RefuseToScoreException,
    SimSumScorer,
    Swap,
    Variator,
)
from dqmill.core import DqError
from dqmill.match.records import Records, codes_without_blanks, keeps_method
from dqmill.match.threshold.similarities import Measure, compile_similarity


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


class BulkScorer:
    def __init__(self, scorer: Any, variants: Variants) -> None:
        self._variants = variants
        self._first = np.cumsum(variants.counts) - variants.counts
        self._parts: dict[str, Measure] = {}
        self._measure = self._compile(scorer)

    def score(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if (self._variants.counts == 1).all():
            return self._measure(a, b)
        best = np.full(len(a), np.nan)
        for having, one, other in self._variant_pairs(a, b):
            best[having] = np.fmax(best[having], self._measure(one, other))
        return best

    def explain(self, a: np.ndarray, b: np.ndarray) -> dict[str, np.ndarray]:
        """Each field's similarity, for the variants that gave the score."""
        best = np.full(len(a), -np.inf)
        best_a, best_b = self._first[a], self._first[b]
        for having, one, other in self._variant_pairs(a, b):
            scores = self._measure(one, other)
            better = scores > best[having]
            pairs = having[better]
            best[pairs], best_a[pairs], best_b[pairs] = scores[better], one[better], other[better]
        return {name: measure(best_a, best_b) for name, measure in self._parts.items()}

    def _variant_pairs(self, a: np.ndarray, b: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        counts = self._variants.counts
        for i, j in product(range(counts.max(initial=0)), repeat=2):
            having = np.flatnonzero((counts[a] > i) & (counts[b] > j))
            yield having, self._first[a[having]] + i, self._first[b[having]] + j

    def _compile(self, scorer: Any) -> Measure:
        if isinstance(scorer, Mapping):
            return self._root_mean_square(scorer)
        if keeps_method(scorer, "score", SimSumScorer):
            return self._root_mean_square(scorer._fields)
        if keeps_method(scorer, "score", AbsoluteScorer):
            return self._absolute(scorer)
        if keeps_method(scorer, "score", AlterScorer):
            return self._altered(scorer)
        for kind, choose in ((MaxScorer, np.fmax), (MinScorer, np.fmin)):
            if keeps_method(scorer, "score", kind):
                return self._chosen([self._compile(child) for child in scorer._scorers], choose)
        return self._users(getattr(scorer, "score", scorer))

    def _shown_as(self, name: str, measure: Measure) -> Measure:
        names = (name if n == 1 else f"{name} ({n})" for n in count(1))
        self._parts[next(free for free in names if free not in self._parts)] = measure
        return measure

    def _root_mean_square(self, fields: Mapping[str, Any]) -> Measure:
        if not fields:
            raise DqError("The scorer names no column to compare.")
        columns = {name: _without_spaces(self._variants.column(name)) for name in fields}
        measures = [
            self._shown_as(str(name), compile_similarity(fields[name], cells, name))
            for name, cells in columns.items()
        ]
        # Empty strings are alike, but a record that holds nothing else resembles nobody.
        has_content = np.logical_or.reduce(
            [
                (cells.notna() & (cells.astype(object) != "")).to_numpy()
                for cells in columns.values()
            ]
        )

        def measure(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            scores = np.sqrt(sum(part(a, b) ** 2 for part in measures) / len(measures))
            return scores if has_content.all() else scores * (has_content[a] & has_content[b])

        return measure

    def _absolute(self, scorer: Any) -> Measure:
        if scorer._ignore_key_error and not self._variants.has_column(scorer._column):
            return lambda a, b: np.full(len(a), np.nan)
        codes = codes_without_blanks(self._variants.column(scorer._column))
        return self._shown_as(
            str(scorer._column),
            lambda a, b: np.where(
                (codes[a] == codes[b]) & (codes[a] >= 0), scorer._default_score, np.nan
            ),
        )

    def _altered(self, scorer: Any) -> Measure:
        inner = self._compile(scorer._scorer)
        if not scorer._values.index.is_unique:
            raise DqError("AlterScorer's values hold an id more than once.")
        codes = np.append(scorer._values.factorize()[0], -1)
        codes = codes[scorer._values.index.get_indexer(self._variants.ids())]

        def measure(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            scores = inner(a, b)
            alike = (codes[a] == codes[b]) & (codes[a] >= 0) & ~np.isnan(scores)
            scores[alike] = [scorer._alter(score) for score in scores[alike].tolist()]
            return scores

        return measure

    def _chosen(self, children: list[Measure], choose: np.ufunc) -> Measure:
        return lambda a, b: reduce(
            choose, (child(a, b) for child in children), np.full(len(a), np.nan)
        )

    def _users(self, score: Any) -> Measure:
        if not callable(score):
            raise DqError(
                f"A {type(score).__name__} is not a scorer.",
                advice="Give {column: similarity}, a scorer, or a function of two records.",
            )
        row = self._variants.row

        def one_pair(a: int, b: int) -> float:
            try:
                return score(row(a), row(b))
            except RefuseToScoreException:
                return np.nan

        return self._shown_as(
            getattr(score, "__name__", "score"),
            lambda a, b: np.array(list(map(one_pair, a.tolist(), b.tolist())), float),
        )


def _without_spaces(cells: pd.Series) -> pd.Series:
    """A cell that holds only spaces is missing."""
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.mask(cells.str.isspace().fillna(False))
    if cells.dtype.kind != "O":
        return cells
    blank = [isinstance(cell, str) and cell.isspace() for cell in cells.tolist()]
    return cells.mask(np.array(blank, bool))
