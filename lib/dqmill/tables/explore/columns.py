"""The profile of one column."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from string import ascii_letters, digits
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.tables import arrays
from dqmill.tables.cell_text import cell_text
from dqmill.tables.explore.types import Apparent, apparent_type
from dqmill.values import DATE_KINDS

T = TypeVar("T")
TOP_VALUES = 5
_LONG_COLUMN, _MOST_THREADS = 20_000, 4
_BINS = 12
_ODD_PATTERNS = 4
_OUTLINE = bytes.maketrans((digits + ascii_letters).encode(), b"9" * 10 + b"A" * 52)
# Shapes are worth comparing when a few of them cover a column, as with postcodes.
_USUAL_SHAPES, _USUAL_SHARE, _RARE_SHARE = 6, 0.95, 0.02


@dataclass(frozen=True)
class OddPattern:
    """In `shape`, 9 stands for a digit and A for a letter."""

    shape: str
    count: int
    example: str


@dataclass(frozen=True)
class Histogram:
    """Even bins from `low` to `high`, `of` the values, or of their lengths for text."""

    of: str
    low: str
    high: str
    counts: list[int]


@dataclass(frozen=True)
class ColumnProfile:
    """`misfits` counts the cells of another type. Two `formats` leave the day order open."""

    name: str
    type: str
    formats: tuple[str, ...]
    blanks: int
    distinct: int
    misfits: int
    top: list[tuple[str, int]]
    odd: list[OddPattern]
    histogram: Histogram | None


def each_column(describe: Callable[[str, pa.ChunkedArray], T], cells: pa.Table) -> list[T]:
    """Counting the values of long columns is Arrow's work, which threads can share."""
    workers = min(os.cpu_count() or 1, _MOST_THREADS) if len(cells) >= _LONG_COLUMN else 1
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(describe, cells.column_names, cells.columns))


def profile_column(name: str, column: pa.ChunkedArray) -> ColumnProfile:
    try:
        values, counts = _tally(column)
    except pa.ArrowCapacityError:
        problem = "The distinct values of this column are past the limit of 2 GB for a profile."
        raise DqError(problem, column=name, advice="Profile a part, with --last-line.") from None
    apparent = apparent_type(values, counts, name)
    commonest = np.argsort(-counts, kind="stable")[:TOP_VALUES].tolist()
    return ColumnProfile(
        name=name,
        type=apparent.type,
        formats=apparent.formats,
        blanks=column.null_count,
        distinct=len(values),
        misfits=int(counts[~apparent.fits].sum()),
        top=[(values[position].as_py(), int(counts[position])) for position in commonest],
        odd=_odd_patterns(values, counts, apparent),
        histogram=_histogram(values, counts, apparent),
    )


def misfits_of(column: pa.ChunkedArray) -> np.ndarray:
    """The places of the cells that lack the column's type."""
    values, counts = _tally(column)
    odd = values.filter(arrays.booleans(~apparent_type(values, counts, "").fits))
    return np.flatnonzero(arrays.mask_of(pc.is_in(column, odd).combine_chunks()))


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the spaces around them, and blank where that leaves nothing."""
    bare = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(bare, arrays.scalar("")), pa.nulls(1, bare.type)[0], bare)


def _tally(column: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    tally = pc.value_counts(column)
    tally = tally.filter(tally.field("values").is_valid())
    return tally.field("values"), arrays.numbers_of(tally.field("counts"))


def _odd_patterns(values: pa.Array, counts: np.ndarray, apparent: Apparent) -> list[OddPattern]:
    """The shapes of the misfits, or else the rare shapes in a column of codes."""
    if not apparent.fits.all():
        misfits = ~apparent.fits
        return _shapes(values.filter(arrays.booleans(misfits)), counts[misfits])[:_ODD_PATTERNS]
    sample = values[:: len(values) // 100 + 1]
    has_digits = arrays.mask_of(pc.match_substring_regex(sample, r"\d"))
    if apparent.type not in ("text", "code") or has_digits.mean() < 0.5:
        return []
    shapes = _shapes(values, counts)
    if sum(shape.count for shape in shapes[:_USUAL_SHAPES]) < _USUAL_SHARE * counts.sum():
        return []
    return [shape for shape in shapes if shape.count <= _RARE_SHARE * counts.sum()][-_ODD_PATTERNS:]


def _shapes(values: pa.Array, counts: np.ndarray) -> list[OddPattern]:
    """Commonest first."""
    outline = bytes(arrays.bytes_of(values)).translate(_OUTLINE)
    offsets = arrays.offsets_of(values)
    shapes = pa.StringArray.from_buffers(
        len(values), pa.py_buffer(offsets - offsets[0]), pa.py_buffer(outline)
    ).dictionary_encode()
    codes = arrays.numbers_of(shapes.indices)
    totals = np.bincount(codes, counts)
    _, examples = np.unique(codes, return_index=True)
    return [
        OddPattern(
            shapes.dictionary[code].as_py(), int(totals[code]), values[int(examples[code])].as_py()
        )
        for code in np.argsort(-totals, kind="stable")[:200].tolist()
    ]


def _histogram(values: pa.Array, counts: np.ndarray, apparent: Apparent) -> Histogram | None:
    of, positions, weights = "values", apparent.positions, counts[apparent.fits]
    if positions is None:
        of, positions, weights = "lengths", arrays.numbers_of(pc.utf8_length(values)), counts
    known = np.isfinite(positions)
    if not known.any():
        return None
    positions, weights = positions[known].astype(float), weights[known]
    low, high = float(positions.min()), float(positions.max())
    whole = of == "lengths" or apparent.type == "integer"
    bins = min(_BINS, int(high - low) + 1) if whole or low == high else _BINS
    slots = ((positions - low) / (high - low or 1) * bins).astype(int).clip(0, bins - 1)
    heights = np.bincount(slots, weights, bins).astype(int).tolist()
    if of == "values" and apparent.type in DATE_KINDS:
        first, last = (datetime(1970, 1, 1) + timedelta(seconds=end) for end in (low, high))
        return Histogram(of, cell_text(first), cell_text(last), heights)
    return Histogram(of, cell_text(low), cell_text(high), heights)
