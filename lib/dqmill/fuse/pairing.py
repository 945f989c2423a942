"""Finding each row's partner in a join: for frames in memory, and for batches through DuckDB."""

from collections.abc import Iterator, Mapping
from itertools import accumulate, chain, pairwise
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.clean import batches_in
from dqmill.fuse import parts
from dqmill.fuse.key_store import KeyStore
from dqmill.fuse.ordering import (
    Column,
    numbered,
    sort_numbers_within,
    stable_order,
    starts,
    text_of_column,
)
from dqmill.fuse.parts import Piles, Table, row_sizes, rows_at, rows_where, written
from dqmill.tables import Batches

Side = Literal["left", "right"]
# Left rows, right rows, and for each left row the label of its partner among those.
Pairs = tuple[pd.DataFrame, pd.DataFrame, pd.Index | np.ndarray]
_BY_KEY = f"""
    SELECT (key IS NULL)::INT, coalesce(key >> 64, 0)::UBIGINT,
        coalesce(key & {2**64 - 1}::UHUGEINT, 0)::UBIGINT, is_many, place, size
    FROM (SELECT *, 0 AS is_many FROM one UNION ALL SELECT *, 1 FROM many)
    ORDER BY key, is_many
"""


def key_texts(table: Table, on: list[str]) -> Iterator[list[pa.Array]]:
    """For each batch. A timestamp at midnight is the date that `parse_dates` gives."""
    columns = [
        written(table, name) if table[name].dtype.kind == "M" else batches_in(table[name])
        for name in on
    ]
    return (list(map(text_of_column, cells)) for cells in zip(*columns, strict=True))


class _Found(NamedTuple):
    """Of each row. Who is lone, and whose partner, holds if no key repeats on the "one" side."""

    is_repeated: np.ndarray
    is_lone: np.ndarray
    # The first row with its key, which for one of the many is its partner.
    first: np.ndarray


def _found(is_new: np.ndarray, is_many: np.ndarray) -> _Found:
    """For the rows of both sides in the order of their keys, with the "one" side first in each."""
    is_repeat = ~(is_new | starts(is_many))
    first = np.maximum.accumulate(np.arange(len(is_new)) * is_new)
    is_lone = np.where(is_many, is_many[first], np.roll(is_new, -1))
    return _Found(is_repeat | np.roll(is_repeat, -1), is_lone, first)


def _one_and_many(many: Side) -> tuple[Side, Side]:
    return "right" if many == "left" else "left", many


class Pairing:
    """Its methods take a side's table, with whichever columns are wanted."""

    def __init__(self, tables: Mapping[Side, Table], on: list[str], many: Side) -> None:
        sides = [tables[side] for side in _one_and_many(many)]
        order, is_new = _by_key(sides, on)
        is_many = order >= len(sides[0])
        np.subtract(order, len(sides[0]), out=order, where=is_many)
        self._rows, self._many, self._found = order, many, _found(is_new, is_many)
        self._is_on = dict(zip(_one_and_many(many), (~is_many, is_many), strict=True))

    def repeated(self, side: Side, table: pd.DataFrame) -> pd.DataFrame:
        return self._those(self._found.is_repeated & self._is_on[side], table)

    def lone(self, side: Side, table: pd.DataFrame) -> pd.DataFrame:
        return self._those(self._found.is_lone & self._is_on[side], table)

    def _those(self, is_wanted: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
        return table[np.bincount(self._rows[is_wanted], minlength=len(table)) > 0]

    def pairs(self, left: pd.DataFrame, right: pd.DataFrame, keeps_lone: bool) -> Iterator[Pairs]:
        """In the order of the left rows, and then of the right."""
        is_paired = self._is_on[self._many] & ~self._found.is_lone
        paired = self._rows[self._found.first[is_paired]], self._rows[is_paired]
        rows = dict(zip(_one_and_many(self._many), paired, strict=True))
        lone = self._rows[self._found.is_lone & self._is_on["left"] & keeps_lone]
        lefts, rights = (
            np.append(rows["left"], lone),
            np.append(rows["right"], np.full_like(lone, -1)),
        )
        order = stable_order(lefts.view(np.uint64))
        # Most joins keep each left row once, and then need no copy of them.
        if not np.array_equal(lefts := lefts[order], np.arange(len(left))):
            left = left.take(lefts)
        yield left, right.reset_index(drop=True), rights[order]


def _by_key(sides: list[Table], on: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """A stable order of all their rows, and where in it a key begins. No blank equals another."""
    for number, name in enumerate(on):
        text = pa.concat_arrays([next(key_texts(side, [name]))[0] for side in sides])
        column = Column(text, is_numbers=False)
        if number == 0:
            order, runs = column.sorted()
            is_new = starts(runs)
        else:
            better, is_new = sort_numbers_within(numbered(is_new), column.ranks()[order])
            order = order[better]
        is_new |= ~column.is_filled(order)
    return order, is_new


class SpilledPairing:
    """The same within bounded memory. DuckDB only sorts, since its joins may run out of that."""

    def __init__(
        self, store: KeyStore, tables: Mapping[Side, Table], on: list[str], many: Side
    ) -> None:
        self._store = store
        for name, side in zip(("one", "many"), _one_and_many(many), strict=True):
            weights = map(row_sizes, batches_in(tables[side]))
            store.add_keys(name, zip(key_texts(tables[side], on), weights, strict=True))
        one_row, many_row = (f"{side}_row" for side in _one_and_many(many))
        # A row without a partner is paired with -1.
        store.run(f"CREATE TABLE pairs ({one_row} BIGINT, {many_row} BIGINT, size BIGINT)")
        store.run("CREATE TABLE repeats (is_left BOOLEAN, place BIGINT)")
        for (is_blank, *key, is_many, places, sizes), own in _in_context(store.numbers(_BY_KEY)):
            is_many = is_many > 0
            found = _found(_begins(is_blank, *key), is_many)
            ones = np.where(is_many & found.is_lone, -1, places[found.first])
            sizes = sizes + sizes[found.first] * ~found.is_lone
            pairs = pa.table([ones, np.where(is_many, places, -1), sizes], ["one", "many", "size"])
            store.insert("pairs", pairs[own].filter((is_many | found.is_lone)[own]))
            repeats = pa.table([is_many == (many == "left"), places], ["is_left", "place"])
            store.insert("repeats", repeats[own].filter(found.is_repeated[own]))
        store.run("DROP TABLE one; DROP TABLE many")

    def repeated(self, side: Side, table: Table) -> Table:
        return self._those(f"SELECT place FROM repeats WHERE is_left = {side == 'left'}", table)

    def lone(self, side: Side, table: Table) -> Table:
        other, _ = _one_and_many(side)
        return self._those(f"SELECT {side}_row FROM pairs WHERE {other}_row < 0", table)

    def _those(self, query: str, table: Table) -> Table:
        if not self._store.number(f"SELECT count(*) FROM ({query})"):
            return parts.no_rows(table)
        positions = (column for (column,) in self._store.numbers(f"{query} ORDER BY 1"))
        sizes = table.sizes if isinstance(table, Batches) else [len(table)]
        return rows_where(table, _masks(positions, sizes))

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
            "SELECT left_row, right_row, size FROM pairs "
            f"WHERE left_row >= 0 AND (right_row >= 0 OR {keeps_lone}) ORDER BY 1, 2"
        ):
            labels = total + np.cumsum(sizes)
            total += int(sizes.sum())
            paired = pa.table([partners, labels], ["place", "label"]).filter(partners >= 0)
            self._store.insert("partners", paired)
            yield [rows, labels]


def _begins(is_blank: np.ndarray, high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return starts(high) | starts(low) | (is_blank > 0)


def _in_context(pieces: Iterator[list[np.ndarray]]) -> Iterator[tuple[list[np.ndarray], slice]]:
    """Each piece of `_BY_KEY` with the rows of others that bear on it, and where its own are.

    Those are the rows on either side of it, and the first row of the key that it starts in.
    """
    before: list[np.ndarray] = []
    for piece, following in pairwise(chain((piece for piece in pieces if len(piece[0])), [[]])):
        start = len(before[0]) if before else 0
        around = [before, piece, [column[:1] for column in following]]
        columns = list(map(np.concatenate, zip(*filter(None, around), strict=True)))
        stop = start + len(piece[0])
        yield columns, slice(start, stop)
        kept = np.unique([np.flatnonzero(_begins(*columns[:3])[:stop])[-1], stop - 1])
        before = [column[kept] for column in columns]


def _masks(positions: Iterator[np.ndarray], sizes: list[int]) -> Iterator[np.ndarray]:
    """For batches of these sizes, from pieces of rising positions."""
    waiting = np.zeros(0, int)
    for start, stop in pairwise([0, *accumulate(sizes)]):
        mask = np.zeros(stop - start, bool)
        for piece in chain([waiting], positions):
            own, waiting = np.split(piece, [piece.searchsorted(stop)])
            mask[own - start] = True
            if len(waiting):
                break
        yield mask


def _piled(table: Table, places_and_labels: Iterator[list[np.ndarray]]) -> Piles:
    labelled = rows_at(table, places_and_labels)
    return Piles(table, labelled, lambda rows: rows.index.to_numpy() // parts.PART_BYTES)
