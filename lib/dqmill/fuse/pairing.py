"""Finding each row's partner in a join: for frames in memory, and for batches through DuckDB."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.fuse import parts
from dqmill.fuse.key_store import KeyStore
from dqmill.fuse.ordering import Column, stable_order, text_of_column
from dqmill.fuse.parts import Piles, Table, cells_of, row_sizes, rows_at, written
from dqmill.tables import arrays

Side = Literal["left", "right"]
# Left rows, right rows, and for each left row the label of its partner among those.
Pairs = tuple[pd.DataFrame, pd.DataFrame, pd.Index | np.ndarray]


def _key_texts(table: Table, on: list[str]) -> Iterator[list[pa.Array]]:
    """For each batch. A timestamp at midnight is the date that `parse_dates` gives."""
    columns = [
        written(table, name) if table[name].dtype.kind == "M" else cells_of(table, name)
        for name in on
    ]
    return (list(map(text_of_column, cells)) for cells in zip(*columns, strict=True))


class Pairing:
    """Each method takes a side's table with whichever columns are wanted."""

    def __init__(self, left: pd.DataFrame, right: pd.DataFrame, on: list[str]) -> None:
        codes, is_blank = np.zeros(0, int), np.zeros(len(left) + len(right), bool)
        for name in on:
            text = pa.concat_arrays([next(_key_texts(side, [name]))[0] for side in (left, right)])
            is_blank |= arrays.mask_of(text.is_null())
            ranks = Column(text, is_numbers=False).ranks()
            codes = pd.factorize(codes * len(ranks) + ranks)[0] if len(codes) else ranks
        self._size = codes.max(initial=0) + 2
        codes[is_blank] = self._size - 1
        self._codes = {"left": codes[: len(left)], "right": codes[len(left) :]}

    def _counts(self, side: Side) -> np.ndarray:
        """How many rows have each key. A blank is no key."""
        counts = np.bincount(self._codes[side], minlength=self._size)
        counts[-1] = 0
        return counts

    def _is_lone(self, side: Side) -> np.ndarray:
        return (self._counts("right" if side == "left" else "left") == 0)[self._codes[side]]

    def repeated(self, side: Side, table: pd.DataFrame) -> Iterator[pd.DataFrame]:
        yield table[(self._counts(side) > 1)[self._codes[side]]]

    def lone(self, side: Side, table: pd.DataFrame) -> Iterator[pd.DataFrame]:
        yield table[self._is_lone(side)]

    def pairs(self, left: pd.DataFrame, right: pd.DataFrame, keeps_lone: bool) -> Iterator[Pairs]:
        """In the order of the left rows, and then of the right."""
        counts, keys = self._counts("right"), self._codes["left"]
        times = np.maximum(counts, keeps_lone)[keys]
        by_key = np.append(stable_order(self._codes["right"].view(np.uint64)), -1)
        places = np.where(counts > 0, np.cumsum(counts) - counts, -1)[keys]
        if (times != 1).any():
            rows = np.repeat(np.arange(len(left)), times)
            places = (places - np.cumsum(times) + times)[rows] + np.arange(len(rows))
            left = left.take(rows)
        yield left, right.reset_index(drop=True), by_key[places]


class SpilledPairing:
    """The same, within bounded memory."""

    def __init__(self, store: KeyStore, left: Table, right: Table, on: list[str]) -> None:
        self._store = store
        for side, table in (("left", left), ("right", right)):
            sizes = map(row_sizes, parts.frames_of(table))
            store.add_keys(f"{side}_keys", zip(_key_texts(table, on), sizes, strict=True))

    def repeated(self, side: Side, table: Table) -> Iterator[pd.DataFrame]:
        keys = f"SELECT key FROM {side}_keys GROUP BY key HAVING count(*) > 1"
        return self._rows(table, f"{side}_keys SEMI JOIN ({keys}) USING (key)")

    def lone(self, side: Side, table: Table) -> Iterator[pd.DataFrame]:
        other = "right" if side == "left" else "left"
        return self._rows(table, f"{side}_keys ANTI JOIN {other}_keys USING (key)")

    def _rows(self, table: Table, source: str) -> Iterator[pd.DataFrame]:
        yield parts.no_rows(table)
        for rows, _ in rows_at(
            table, self._store.numbers(f"SELECT place FROM {source} ORDER BY 1")
        ):
            yield rows

    def pairs(self, left: Table, right: Table, keeps_lone: bool) -> Iterator[Pairs]:
        # A pair is labelled with the bytes that the result has up to it, which also gives its pile.
        self._store.run("CREATE TABLE partners (place BIGINT, label BIGINT)")
        lefts = _piled(left, self._labelled(keeps_lone))
        rights = _piled(right, self._store.numbers("FROM partners ORDER BY place"))
        for number in lefts.numbers():
            rows = lefts[number]
            yield rows, rights[number], rows.index

    def _labelled(self, keeps_lone: bool) -> Iterator[list[np.ndarray]]:
        total = 0
        for rows, partners, sizes in self._store.numbers(
            "SELECT l.place, coalesce(r.place, -1), l.size + coalesce(r.size, 0) FROM left_keys l "
            f"{'LEFT' if keeps_lone else 'INNER'} JOIN right_keys r USING (key) ORDER BY 1, 2"
        ):
            labels = total + np.cumsum(sizes)
            total, is_paired = total + int(sizes.sum()), partners >= 0
            paired = {"place": partners[is_paired], "label": labels[is_paired]}
            self._store.insert("partners", paired)
            yield [rows, labels]


def _piled(table: Table, places_and_labels: Iterator[list[np.ndarray]]) -> Piles:
    labelled = (rows.set_axis(labels) for rows, (labels,) in rows_at(table, places_and_labels))
    return Piles(table, labelled, lambda rows: rows.index.to_numpy() // parts.PART_BYTES)
