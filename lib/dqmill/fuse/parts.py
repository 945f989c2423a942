"""Cutting a table in batches into parts that fit in memory, in whatever order a step needs."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean import TEXT, as_written, batches_in, refuse_all, require_frame
from dqmill.core import DqError
from dqmill.fuse.ordering import starts, text_of_column
from dqmill.tables import FILE_AND_LINE, Batches, Piece, arrays, read, with_named_index

Table = pd.DataFrame | Batches
Source = Table | str | os.PathLike[str]

PART_BYTES = 64 * 2**20
_CELL_BYTES = 8
# With so many keys sampled for each part, parts differ in size by about a tenth.
_SAMPLES_A_PART = 100


def with_index_as_columns(frame: pd.DataFrame, what: str = "The table") -> pd.DataFrame:
    """A named index holds data, as after `groupby`, and fusing gives rows a new index."""
    if isinstance(frame, Batches):
        raise DqError(
            "Of the steps that fuse, only stack, join and merge_clusters take batches.",
            advice="Go on from .to_frame(), which is held in memory.",
        )
    require_frame(frame, what)
    return with_named_index(frame)


def opened(source: Source, what: str = "The table") -> Table:
    """A file is read in batches."""
    if isinstance(source, str | os.PathLike):
        return read(source, batches=True)
    if not isinstance(source, Batches):
        return with_index_as_columns(source, what)
    require_frame(source, what)
    is_named = any(name is not None for name in no_rows(source).index.names)
    return Batches.of(map(with_named_index, source.frames())) if is_named else source


def texts_of(table: Table, name: str) -> Iterator[pa.Array]:
    """Each batch of a column as it is compared."""
    return map(text_of_column, batches_in(table[name]))


def among(text: pa.Array, keys: Sequence[str]) -> pa.Array:
    return pc.is_in(text, pa.array(keys, text.type))


def written(table: Table, name: str) -> Iterator[pd.Series]:
    """Each batch of a column as the text that `write` gives it."""
    if isinstance(table, Batches):
        return (pd.Series(part.column(0), dtype=TEXT) for part in table[[name]].texts())
    return iter([as_written(table[name])])


def no_rows(table: Table) -> pd.DataFrame:
    return table.head(0).take([])


def identifying(table: Table, columns: list[str]) -> Table:
    """The columns that a message about its rows needs."""
    return table[[name for name in table.columns if name in [*columns, *FILE_AND_LINE]]]


def rows_where(table: Table, masks: Iterator[np.ndarray]) -> Table:
    """Given a mask for each batch."""
    if isinstance(table, Batches):
        return table[table.alongside(map(pd.Series, masks))]
    return table[next(masks)]


def refuse_unless(
    table: Table, name: str, is_sound: Callable[[pa.Array], pa.Array], problem: str, advice: str
) -> None:
    """`is_sound` judges the text of a column."""

    def masks() -> Iterator[np.ndarray]:
        return (~arrays.mask_of(is_sound(text)) for text in texts_of(table, name))

    if any(mask.any() for mask in masks()):
        refuse_all(rows_where(identifying(table, [name]), masks()), [name], problem, advice)


def row_sizes(frame: pd.DataFrame) -> np.ndarray:
    """About how many bytes each row takes in memory."""
    sizes = np.full(len(frame), _CELL_BYTES * (len(frame.columns) + 1))
    for _, cells in frame.items():
        if cells.dtype == TEXT:
            sizes += pc.binary_length(pa.array(cells.array)).fill_null(0).to_numpy()
        elif len(cells):
            sizes += cells.memory_usage(index=False, deep=True) // len(cells)
    return sizes


def runs_of(numbers: np.ndarray) -> Iterator[tuple[int, slice]]:
    """Each number that repeats in a row, and where."""
    for start, stop in pairwise([*np.flatnonzero(starts(numbers)).tolist(), len(numbers)]):
        yield int(numbers[start]), slice(start, stop)


def gathered(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The same rows, with small frames joined until they make a part."""
    held: list[pd.DataFrame] = []
    size = 0
    for frame in frames:
        held.append(frame)
        size += frame.memory_usage(index=False, deep=True).sum()
        if size >= PART_BYTES:
            yield pd.concat(held)
            held, size = [], 0
    if held:
        yield pd.concat(held)


def rows_at(table: Table, wanted: Iterable[list[np.ndarray]]) -> Iterator[pd.DataFrame]:
    """A part at a time, from pieces of two columns: rising positions, and a label for each."""
    frames, start, sizes = batches_in(table), 0, np.zeros(0, int)
    for positions, labels in wanted:
        while len(positions):
            while positions[0] >= start + len(sizes):
                start += len(sizes)
                sizes = row_sizes(frame := next(frames))
            rows = positions[: np.searchsorted(positions, start + len(sizes))] - start
            for _, own in runs_of(np.cumsum(sizes[rows]) // PART_BYTES):
                yield frame.take(rows[own]).set_axis(labels[own])
            positions, labels = positions[len(rows) :], labels[len(rows) :]


class Piles:
    """Rows on numbered piles on disk. A pile keeps them in the order in which they came."""

    def __init__(
        self,
        like: Table,
        frames: Iterable[pd.DataFrame],
        pile_of: Callable[[pd.DataFrame], np.ndarray],
    ) -> None:
        self._no_rows = no_rows(like)
        self._pieces: dict[int, list[Piece]] = defaultdict(list)
        # Each frame adds a piece to every pile, so few large ones are best.
        for frame in gathered(frames):
            piles = pile_of(frame)
            frame.attrs = {}
            if (piles[1:] < piles[:-1]).any():
                order = np.argsort(piles.astype(np.min_scalar_type(piles.max())), kind="stable")
                frame, piles = frame.take(order), piles[order]
            for pile, own in runs_of(piles):
                self._pieces[pile].append(Piece.of(frame.iloc[own]))

    def numbers(self) -> list[int]:
        """Of the piles that have rows, or else of one that has none."""
        return sorted(self._pieces) or [0]

    def __getitem__(self, number: int) -> pd.DataFrame:
        pieces = [piece.load() for piece in self._pieces.get(number, ())]
        pile = pd.concat(pieces) if pieces else self._no_rows.copy()
        pile.attrs = self._no_rows.attrs
        return pile

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(self.__getitem__, self.numbers())


def piled_by_key(table: Batches, key: str, ranks: Callable[[pd.Series], np.ndarray]) -> Piles:
    """Rows of one rank share a pile, and each pile's ranks are below those of the next."""
    chance, samples = np.random.default_rng(0), []
    for frame in table.frames():
        is_drawn = chance.random(len(frame)) * PART_BYTES < row_sizes(frame) * _SAMPLES_A_PART
        samples.append(frame[key].take(np.flatnonzero(is_drawn)))
    sample = pd.concat(samples)
    bounds = sample.take(np.argsort(ranks(sample))[_SAMPLES_A_PART::_SAMPLES_A_PART])

    def pile_of(frame: pd.DataFrame) -> np.ndarray:
        found = ranks(pd.concat([bounds, frame[key]]))
        below = np.bincount(found[: len(bounds)], minlength=len(found)).cumsum()
        return below[found[len(bounds) :]]

    return Piles(table, table.frames(), pile_of)
