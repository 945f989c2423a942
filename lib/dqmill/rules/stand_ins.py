"""A few cells whose verdicts are those of a whole column, so that DuckDB need judge no others.

Nothing here decides whether a cell is good. It only finds cells that are alike to the rules.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.rules.arrays import NO_ROWS, sample_of, text_array, to_numpy
from dqmill.rules.distinctions import Distinctions
from dqmill.tables import booleans, bytes_of, mask_of, numbers_of, offsets_of

# The share of a sample's cells that may be distinct, if the column has some 15,000 values at most.
_MOST_DISTINCT = 0.88
# Characters that cannot overflow a 64-bit integer, or a double.
_LONGEST_INTEGER, _LONGEST_NUMBER = 18, 32
# So many that the work on them stays in the processor's cache.
_CELLS_AT_ONCE = 2**16
_FALSE = booleans(np.zeros(1, bool))[0]
_PLAIN = {True: "^-?[0-9]+$", False: r"^-?[0-9]*\.?[0-9]+$"}


class StandIns(Protocol):
    @property
    def cells(self) -> pa.ChunkedArray: ...

    def rows(self, chosen: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each sorted choice of these cells, the sorted rows for which they stand."""


class Themselves(NamedTuple):
    cells: pa.ChunkedArray

    def rows(self, chosen: Sequence[np.ndarray]) -> list[np.ndarray]:
        return list(chosen)


class _Values(NamedTuple):
    """The distinct values, a blank among them, and each row's place in that list."""

    cells: pa.ChunkedArray
    codes: np.ndarray

    def rows(self, chosen: Sequence[np.ndarray]) -> list[np.ndarray]:
        suspects = self._places(self.codes, np.concatenate(chosen))
        return [suspects[self._places(self.codes[suspects], wanted)] for wanted in chosen]

    def _places(self, codes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        is_wanted = np.zeros(len(self.cells), bool)
        is_wanted[wanted] = True
        return np.flatnonzero(is_wanted.take(codes)) if len(wanted) else NO_ROWS


class _Exceptions(NamedTuple):
    """Every cell that is not of the usual kind, and the first that is, at `places[usual]`."""

    cells: pa.ChunkedArray
    places: np.ndarray
    usual: int
    is_usual: np.ndarray

    def rows(self, chosen: Sequence[np.ndarray]) -> list[np.ndarray]:
        return list(map(self._rows, chosen))

    def _rows(self, wanted: np.ndarray) -> np.ndarray:
        if self.usual not in wanted:
            return self.places[wanted]
        is_wanted = self.is_usual.copy()
        is_wanted[self.places[wanted]] = True
        return np.flatnonzero(is_wanted)


def stand_ins_for(cells: pa.ChunkedArray, distinctions: Distinctions | None) -> StandIns:
    sample = sample_of(cells)
    if (distinctions is None or distinctions.reads_text) and _repeats(sample):
        return _values(cells)
    if distinctions is None:
        return Themselves(cells)
    if distinctions.atoms is None:
        return _exceptions(cells, distinctions)
    if _repeats(_shapes(sample, distinctions.alphabet)):
        return _values(_shapes(cells, distinctions.alphabet))
    return Themselves(cells)


def plain_numbers(texts: pa.Array, *, whole: bool) -> tuple[np.ndarray, np.ndarray]:
    """Which cells are digits, with at most a minus and a point, and the numbers of those."""
    offsets, written = offsets_of(texts), np.frombuffer(bytes_of(texts), np.uint8)
    offsets = offsets - offsets[0] if offsets[0] else offsets
    lengths = np.diff(offsets)
    is_plain = (lengths > 0) & (lengths <= (_LONGEST_INTEGER if whole else _LONGEST_NUMBER))
    if texts.null_count:
        is_plain &= mask_of(texts.is_valid())
    if not len(written):
        return is_plain, np.zeros(len(texts))
    # Arrow's cast stops at the first cell that is no number, so it must not see the likely ones.
    is_foreign = written - np.uint8(ord("0")) > 9
    is_plain &= ~is_foreign.take(offsets[1:] - 1)
    is_foreign &= written != ord("-")
    if not whole:
        is_foreign &= written != ord(".")
    foreign = np.flatnonzero(is_foreign).astype(offsets.dtype)
    is_plain[np.searchsorted(offsets, foreign, "right") - 1] = False
    try:
        return is_plain, _cast(texts, offsets, is_plain, whole)
    except pa.ArrowInvalid:
        is_plain &= mask_of(pc.match_substring_regex(texts, _PLAIN[whole]).fill_null(_FALSE))
        return is_plain, _cast(texts, offsets, is_plain, whole)


def _cast(texts: pa.Array, offsets: np.ndarray, is_plain: np.ndarray, whole: bool) -> np.ndarray:
    buffers = [booleans(is_plain).buffers()[1], *map(pa.py_buffer, (offsets, bytes_of(texts)))]
    plain = pa.Array.from_buffers(texts.type, len(texts), buffers)
    return _slots(plain.cast(pa.int64() if whole else pa.float64())).astype(float, copy=False)


def _slots(values: pa.Array) -> np.ndarray:
    """An array's numbers, with any number for a null."""
    buffers = [None, values.buffers()[1]]
    return numbers_of(pa.Array.from_buffers(values.type, len(values), buffers, 0, values.offset))


def _repeats(sample: pa.ChunkedArray) -> bool:
    return len(sample.unique()) <= 1 + (len(sample) - sample.null_count) * _MOST_DISTINCT


def _values(cells: pa.ChunkedArray) -> _Values:
    chunks = pc.dictionary_encode(cells, null_encoding="encode").chunks
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]))
    return _Values(pa.chunked_array([chunks[-1].dictionary]), codes)


def _shapes(cells: pa.ChunkedArray, alphabet: bytes) -> pa.ChunkedArray:
    """AB-123 and XY-789 may both become ZZ-999."""
    texts = pa.concat_arrays(cells.chunks)
    valid, offsets, written = texts.buffers()
    spelt = pa.py_buffer(bytes(written or b"").translate(alphabet))
    buffers = [valid, offsets, spelt]
    shapes = pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)
    return pa.chunked_array([shapes])


def _exceptions(cells: pa.ChunkedArray, distinctions: Distinctions) -> StandIns:
    """The usual cell is filled, is none of the words, and lies between the same two bounds."""
    counts, measures = _measured(sample_of(cells), distinctions)
    ranges = [_usual_range(values[counts], bounds) for values, bounds in measures]
    is_usual = np.empty(len(cells), bool)
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        counts, measures = _measured(cells.slice(start, _CELLS_AT_ONCE), distinctions)
        for (values, _), (low, high) in zip(measures, ranges, strict=True):
            counts &= (values > low) & (values < high)
        is_usual[start : start + _CELLS_AT_ONCE] = counts
    if not is_usual[first := int(is_usual.argmax())]:
        return Themselves(cells)
    is_judged = ~is_usual
    is_judged[first] = True
    places, judged = np.flatnonzero(is_judged), cells.filter(booleans(is_judged))
    return _Exceptions(judged, places, int(places.searchsorted(first)), is_usual)


def _measured(
    cells: pa.ChunkedArray, distinctions: Distinctions
) -> tuple[np.ndarray, list[tuple[np.ndarray, Collection[float]]]]:
    """Which cells could be usual, and their numbers and lengths, each with its bounds."""
    texts = pa.concat_arrays(cells.chunks)
    counts = mask_of(texts.is_valid())
    measures: list[tuple[np.ndarray, Collection[float]]] = []
    if distinctions.words:
        counts &= ~mask_of(pc.is_in(texts, text_array([*distinctions.words])))
    if distinctions.casts:
        is_plain, values = plain_numbers(texts, whole="integer" in distinctions.casts)
        counts &= is_plain
        measures.append((values, distinctions.numbers))
    if distinctions.lengths:
        is_ascii = np.frombuffer(bytes_of(texts), np.uint8).max(initial=0) < 128
        lengths = np.diff(offsets_of(texts)) if is_ascii else _slots(pc.utf8_length(texts))
        measures.append((lengths, distinctions.lengths))
    return counts, measures


def _usual_range(sample: np.ndarray, bounds: Collection[float]) -> list[float]:
    """The two neighbouring bounds that have the most values between them."""
    edges = np.array([-np.inf, *sorted(bounds), np.inf])
    below = int(np.bincount(edges.searchsorted(sample), minlength=2)[1:].argmax())
    return edges[below : below + 2].tolist()
