"""The distinct values of a column in batches, dealt into shares that each fit in memory.

All of a value's rows are in one share, so its counts are exact and it is cleaned only once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.clean.distinct import TEXT, Distinct, Tally
from dqmill.tables import Column, Piece

# While it is parsed, a value takes up to a kilobyte.
SHARE_VALUES = 250_000
SHARE_BYTES = 32 * 2**20


@dataclass
class Share:
    """`entries` has each batch's values in turn, and `codes` their places in `tally`."""

    tally: Tally
    entries: Tally
    codes: np.ndarray
    sizes: list[int]


class Shares:
    def __init__(self, column: Column) -> None:
        self._column = column
        self._codes: list[Piece] = []
        self.has_fractions = self.has_text = False
        tallies, start, values, size = [], 0, 0, 0
        for cells in column.batches():
            distinct = Distinct(cells)
            tallies.append(
                Piece.of(Tally(distinct.array, distinct.counts, distinct.firsts + start))
            )
            self._codes.append(Piece.of(distinct.codes))
            self.has_fractions |= distinct.held[0]
            self.has_text |= distinct.held[1]
            start += len(cells)
            values, size = values + len(distinct.array), size + distinct.array.nbytes
        self.count = 1 + max(values // SHARE_VALUES, size // SHARE_BYTES)
        # By batch, and then by share.
        self._dealt = [self._deal(number, tally) for number, tally in enumerate(tallies)]

    def _deal(self, number: int, stored: Piece) -> list[Piece]:
        if self.count == 1:
            return [stored]
        tally = stored.load()
        texts = tally.values.to_numpy(zero_copy_only=False)
        shares = (pd.util.hash_array(texts, categorize=False) % self.count).astype(np.int32)
        order = shares.argsort(kind="stable")
        moved = np.empty(len(order), np.int32)
        moved[order] = np.arange(len(order))
        self._codes[number] = Piece.of(pa.array(moved).take(self._codes[number].load()))
        ends = np.bincount(shares, minlength=self.count).cumsum()
        return [Piece.of(tally.take(places)) for places in np.split(order, ends[:-1])]

    def __iter__(self) -> Iterator[Share]:
        for pieces in zip(*self._dealt, strict=True):
            tallies = [piece.load() for piece in pieces]
            entries = Tally.joined(tallies)
            tally, codes = entries.grouped(entries.values)
            yield Share(tally, entries, codes, [len(each) for each in tallies])

    def spread(self, results_of: Callable[[Share], tuple[pd.DataFrame, np.ndarray]]) -> Any:
        """As `Batches`, from each share's results, and the row of those that each entry gets."""
        by_batch: list[list[Piece]] = [[] for _ in self._dealt]
        for share in self:
            frame, rows = results_of(share)
            dtypes = frame.dtypes
            table = pa.table({str(name): pa.array(cells) for name, cells in frame.items()})
            parts = np.split(rows, np.cumsum(share.sizes)[:-1])
            for pieces, part in zip(by_batch, parts, strict=True):
                pieces.append(Piece.of(table.take(part)))

        def frames() -> Iterator[pd.DataFrame]:
            for codes in self._codes:
                table = pa.concat_tables(piece.load() for piece in by_batch.pop(0))
                pairs = zip(dtypes.items(), table.take(codes.load()).columns, strict=True)
                columns = {name: dtype.__from_arrow__(cells) for (name, dtype), cells in pairs}
                yield pd.DataFrame(columns, copy=False)

        return self._column.alongside(frames())


def rows_with_same_text(texts: Any, *, only_above: bool = False) -> Any:
    """In a column with no blank, how many rows have each row's text: all, or those above it."""
    if isinstance(texts, pd.Series):
        groups = texts.groupby(pd.factorize(texts)[0], sort=False)
        return groups.cumcount() if only_above else groups.transform("size")

    def counts(share: Share) -> tuple[pd.DataFrame, np.ndarray]:
        own = pd.Series(share.entries.rows)
        found = own.groupby(share.codes).cumsum() - own if only_above else share.tally.rows
        rows = np.arange(len(own)) if only_above else share.codes
        return pd.DataFrame({"rows": np.asarray(found)}, dtype="int64[pyarrow]"), rows

    found = Shares(texts.astype(TEXT)).spread(counts)["rows"].astype(int)
    if only_above:
        found += texts.each(lambda cells: rows_with_same_text(cells, only_above=True))
    return found
