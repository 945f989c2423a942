"""A column as its distinct values, so that each is cleaned once however often it occurs."""

import mmap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill import notes
from dqmill.core import DqError
from dqmill.tables import TEXT as TEXT
from dqmill.tables import Batches, bytes_of

SAMPLE_ROWS = 20_000
_VALUES_AT_ONCE = 2**14


@dataclass(frozen=True)
class Tally:
    """Values, each with its number of rows and the position of the first.

    A value may stand for several `spellings`.
    """

    values: pa.Array
    rows: np.ndarray
    firsts: np.ndarray
    stands_for: np.ndarray | None = None

    @classmethod
    def none(cls) -> "Tally":
        return cls(pa.array([], pa.large_string()), np.zeros(0, np.int64), np.zeros(0, np.int64))

    @classmethod
    def joined(cls, tallies: "Sequence[Tally]") -> "Tally":
        numbers = zip(*((each.rows, each.firsts, each.spellings) for each in tallies), strict=True)
        values = pa.concat_arrays([each.values for each in tallies])
        return cls(values, *map(np.concatenate, numbers))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def spellings(self) -> np.ndarray:
        return np.ones(len(self), np.int64) if self.stands_for is None else self.stands_for

    def take(self, places: np.ndarray) -> "Tally":
        stands_for = None if self.stands_for is None else self.stands_for[places]
        return Tally(self.values.take(places), self.rows[places], self.firsts[places], stands_for)

    def grouped(self, keys: pa.Array, *, count_values: bool = False) -> "tuple[Tally, np.ndarray]":
        """The first value of each key, with the rows of all; and each value's place among those."""
        order = self.firsts.argsort(kind="stable")
        codes = np.empty(len(self), np.int64)
        codes[order] = in_order = keys.take(order).dictionary_encode().indices.to_numpy()
        leaders = order[_first_places(in_order)]
        rows = np.bincount(codes, self.rows).astype(np.int64)
        spellings = np.bincount(codes, self.spellings).astype(np.int64) if count_values else None
        return Tally(self.values.take(leaders), rows, self.firsts[leaders], spellings), codes


class Found(NamedTuple):
    """Some of a column's values: each one's rows, the two totals, and the first of those rows."""

    counts: dict[str, int]
    rows: int
    values: int
    row: int
    label: object


class Distinct:
    """`array` holds the values, as trimmed text. `codes` is null for a blank cell.

    A cleaner that takes all of `array` in one step passes `bulk`. Values that seldom repeat are
    then listed row by row, since finding the repeats would cost more than it saves.
    """

    # How many values each stands for, where that is not one.
    spellings: np.ndarray | None = None

    @staticmethod
    def of(cells: "pd.Series | Iterable[Any] | Distinct", *, bulk: bool = False) -> "Distinct":
        """In batches, a cleaner is handed its values ready made."""
        return cells if isinstance(cells, Distinct) else Distinct(cells, bulk=bulk)

    def __init__(self, cells: "pd.Series | Iterable[Any]", *, bulk: bool = False) -> None:
        if isinstance(cells, pd.DataFrame | Batches | str | bytes | Mapping) or not isinstance(
            cells, Iterable
        ):
            raise DqError(
                f"A cleaner takes one column, not {type(cells).__name__}.",
                advice='Pass frame["name"], or use frame.pipe(convert, cleaner, "name").',
            )
        self.series = cells if isinstance(cells, pd.Series) else _as_series(cells)
        self._describe(self.series)
        self.codes, written = _encode(self.series, bulk)
        self.array = pc.utf8_trim_whitespace(written)
        filled = pc.not_equal(self.array, "")
        if filled.false_count:
            kept = filled.to_numpy(zero_copy_only=False)
            self.codes = pa.array(kept.cumsum() - 1, mask=~kept).take(self.codes)
            self.array = self.array.filter(filled)
        if len(bytes_of(self.array)) < len(bytes_of(written)):
            merged = self.array.dictionary_encode()
            self.array, self.codes = merged.dictionary, merged.indices.take(self.codes)

    def _describe(self, column: Any) -> None:
        self.attrs = dict(column.attrs)
        self.file = self.attrs.get("source")
        self.column = None if column.name is None else str(column.name)

    @cached_property
    def values(self) -> list[str]:
        return self.array.to_pylist()

    @cached_property
    def row_codes(self) -> np.ndarray:
        """Each row's place in `values`, or -1."""
        return self.codes.fill_null(-1).to_numpy()

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.row_codes + 1, minlength=len(self.array) + 1)[1:]

    @cached_property
    def firsts(self) -> np.ndarray:
        """The position of each value's first row."""
        return _first_places(self.row_codes)

    @cached_property
    def held(self) -> tuple[bool, bool]:
        """Whether the column holds numbers with a fraction, and whether it holds text."""
        cells = self.series.cat.categories if self.series.dtype == "category" else self.series
        kind = pd.api.types.infer_dtype(cells)
        if kind not in ("mixed", "mixed-integer"):
            return kind in ("floating", "decimal", "mixed-integer-float"), kind == "string"
        numbers = (cell for cell in cells.dropna() if isinstance(cell, float | Decimal))
        return any(number != int(number) for number in numbers if isfinite(number)), True

    def sample(self, step_for: Callable[[int], int]) -> list[str]:
        """Every so many of the values, to judge the column by."""
        return self.array[:: step_for(len(self.array))].to_pylist()

    def count_spellings(self, places: np.ndarray) -> int:
        return len(self.array.take(places).unique())

    def report(self, places: "Sequence[int] | np.ndarray", tell: Callable[[Found], None]) -> None:
        """Tell of the values at `places`, if there are any."""
        if not len(places):
            return
        counts: dict[str, int] = {}
        chosen = np.sort(places)
        values = self.array.take(chosen).to_pylist()
        for value, rows in zip(values, self.counts[chosen].tolist(), strict=True):
            counts[value] = counts.get(value, 0) + rows
        row = int((self.row_codes == chosen[0]).argmax())
        tell(Found(counts, sum(counts.values()), len(counts), row, self.series.index[row]))

    def spread(self, results: "pa.Array | Sequence[str | None]") -> pd.Series:
        """One result per distinct value, as a column like the one that came in."""
        if not isinstance(results, pa.Array):
            results = pa.array(results, pa.large_string())
        dtype: Any = TEXT if results.type == pa.large_string() else pd.ArrowDtype(results.type)
        is_blank = dtype is TEXT and results.null_count == len(results)
        cells = dtype.__from_arrow__(
            _blank(len(self.codes)) if is_blank else results.take(self.codes)
        )
        column = pd.Series(cells, index=self.series.index, name=self.series.name, copy=False)
        column.attrs = self.attrs
        return column

    def spread_parts(
        self, fields: Sequence[str], results: Iterable[Sequence[str | None] | None]
    ) -> pd.DataFrame:
        """One tuple per distinct value, as a frame with a column per field."""
        blank, results = (None,) * len(fields), iter(results)
        chunks: dict[str, list[pa.Array]] = {name: [_blank(0)] for name in fields}
        # As tuples, the results would take ten times the room.
        while some := [result or blank for result in islice(results, _VALUES_AT_ONCE)]:
            for own, part in zip(chunks.values(), zip(*some, strict=True), strict=True):
                own.append(pa.array(part, pa.large_string()) if any(part) else _blank(len(part)))
        columns = {name: self.spread(_joined(chunks.pop(name))) for name in fields}
        return pd.DataFrame(columns, copy=False)

    def __iter__(self) -> Iterator[str]:
        """The values, without keeping them all as Python's strings."""
        for start in range(0, len(self.array), _VALUES_AT_ONCE):
            yield from self.array.slice(start, _VALUES_AT_ONCE).to_pylist()

    def map(self, change: Callable[[str], str | None]) -> pd.Series:
        return self.spread([change(value) or None for value in self])

    def say(self, text: str) -> None:
        notes.say(str(DqError(text, file=self.file, column=self.column)))


def _blank(count: int) -> pa.Array:
    """Zeros that are never written take no memory."""
    zeros = pa.py_buffer(mmap.mmap(-1, 8 * count + 8, mmap.MAP_PRIVATE))
    return pa.Array.from_buffers(pa.large_string(), count, [zeros, zeros, zeros], count)


def _joined(chunks: list[pa.Array]) -> pa.Array:
    if all(chunk.null_count == len(chunk) for chunk in chunks):
        return _blank(sum(map(len, chunks)))
    return pa.concat_arrays(chunks)


def _first_places(codes: np.ndarray) -> np.ndarray:
    """Where each code first occurs, given that they do so in order, and that -1 is none."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1) > 0)


def as_text(series: pd.Series) -> pd.Series:
    """Any column as trimmed text, with one spelling for a number and one for a blank."""
    distinct = Distinct(series)
    return distinct.spread(distinct.array)


def texts_of(series: pd.Series) -> np.ndarray:
    """The same as Python strings, with "" for a blank."""
    distinct = Distinct(series)
    return np.array([*distinct.values, ""], object)[distinct.row_codes]


def _as_series(cells: Iterable[Any]) -> pd.Series:
    # Left to choose, pandas would round a long integer beside a blank to a float.
    listed = cells.to_pylist() if isinstance(cells, pa.Array | pa.ChunkedArray) else list(cells)
    return pd.Series(listed, dtype=object)


def _encode(series: pd.Series, bulk: bool) -> tuple[pa.Array, pa.Array]:
    if isinstance(series.dtype, pd.StringDtype):
        cells = pa.array(series.array, pa.large_string())
        if bulk and _seldom_repeats(cells):
            whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
            return pa.array(np.arange(len(whole), dtype=np.int32)), whole.fill_null("")
        encoded = pc.dictionary_encode(cells)
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        return encoded.indices, encoded.dictionary
    if series.dtype == object and pd.api.types.infer_dtype(series).startswith("mixed"):
        # As keys, 1 equals True, and a list has no hash.
        series = series.map(lambda value: _encodable(text_of(value)), na_action="ignore")
    codes, values = pd.factorize(series)
    # An Index would widen a float32 of 1.1 to 1.100000023841858.
    each = values.to_numpy() if values.dtype.kind == "f" else values
    texts = [_encodable(text_of(value)) for value in each]
    return pa.array(codes, mask=codes < 0), pa.array(texts, pa.large_string())


def _seldom_repeats(cells: pa.Array) -> bool:
    return len(cells) > SAMPLE_ROWS and len(cells[:SAMPLE_ROWS].unique()) > 0.8 * SAMPLE_ROWS


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def text_of(value: object) -> str:
    if isinstance(value, float | np.floating | Decimal):
        text = format(Decimal(str(value)), "f")
        return text.rstrip("0").rstrip(".") if "." in text else text
    return str(value)
