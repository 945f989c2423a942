"""Columns as numbers, so that work on text is done once for each distinct value."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

T = TypeVar("T")
R = TypeVar("R")

# Typos are looked for in this many letters: the work grows with the square of it.
LONGEST = 500


@dataclass(frozen=True)
class Values:
    """Each record's place in `distinct`, or -1 where it has no value."""

    codes: np.ndarray
    distinct: pa.Array

    @classmethod
    def of(cls, cells: pa.Array) -> "Values":
        encoded = cells.dictionary_encode()
        return cls(encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary)

    def map(self, change: Callable[[pa.Array], pa.Array]) -> "Values":
        changed = change(self.distinct)
        return self if changed.equals(self.distinct) else self.renamed(changed)

    def renamed(self, distinct: pa.Array) -> "Values":
        """The same records, each distinct value replaced. Equal replacements become one."""
        merged = Values.of(distinct)
        return Values(look_up(merged.codes, self.codes, -1), merged.distinct)

    def of_records(self, records: np.ndarray) -> "Values":
        return Values(self.codes[records], self.distinct)

    def take(self, rows: np.ndarray) -> "Values":
        """Some of the records, their values numbered in the order that they appear."""
        codes = self.codes[rows]
        again = Values.of(pa.array(codes, mask=codes < 0))
        return Values(again.codes, self.distinct.take(again.distinct))

    def cells(self) -> pa.Array:
        return self.distinct.take(pa.array(self.codes, mask=self.codes < 0))

    def texts(self, codes: np.ndarray) -> np.ndarray:
        """Python strings for rapidfuzz, which are made only as far as they are needed."""
        if len(codes) * 4 < len(self.distinct):
            return _as_python(self.distinct.take(codes))
        return self._texts[codes]

    @cached_property
    def _texts(self) -> np.ndarray:
        return _as_python(self.distinct)

    @cached_property
    def lengths(self) -> np.ndarray:
        return pc.utf8_length(self.distinct).to_numpy()

    @cached_property
    def counts(self) -> np.ndarray:
        return tally(self.codes, len(self.distinct))


def _as_python(texts: pa.Array) -> np.ndarray:
    return pc.utf8_slice_codeunits(texts, 0, LONGEST).to_numpy(zero_copy_only=False)


def stack(parts: list[Values]) -> Values:
    """The records of each part in turn, over one vocabulary."""
    if len(parts) == 1:
        return parts[0]
    merged = Values.of(pa.concat_arrays([part.distinct for part in parts]))
    ends = np.cumsum([len(part.distinct) for part in parts])
    codes = [
        look_up(merged.codes[end - len(part.distinct) : end], part.codes, -1)
        for part, end in zip(parts, ends, strict=True)
    ]
    return Values(np.concatenate(codes), merged.distinct)


def tally(codes: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(codes + 1, minlength=size + 1)[1:]


def look_up(table: np.ndarray, codes: np.ndarray, missing: float) -> np.ndarray:
    """`table[codes]`, with `missing` where the code is -1."""
    return np.append(table, np.array(missing, table.dtype))[codes]


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Arrow, NumPy and rapidfuzz release the interpreter, so threads do run side by side."""
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(work, items))
