"""Array operations on pairs of row positions."""

from collections.abc import Iterator

import numpy as np

BATCH_PAIRS = 500_000


def pair_keys(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One integer for each pair, the same either way round."""
    return (np.minimum(a, b).astype(np.int64) << 32) | np.maximum(a, b)


def components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest node that the edges connect it to."""
    roots = np.arange(count)
    while len(a):
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        a, b = roots[a], roots[b]
        apart = a != b
        a, b = a[apart], b[apart]
    return roots


def spans(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every position in every span, and the number of the span that it is in."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return np.arange(len(owner)) + (starts - (np.cumsum(lengths) - lengths))[owner], owner


def distinct(numbers: np.ndarray) -> np.ndarray:
    """Sorted and without repeats. `np.unique` hashes, which is many times slower."""
    numbers = np.sort(numbers)
    return numbers[np.diff(numbers, prepend=-1) != 0]


def are_among(numbers: np.ndarray, rising: np.ndarray) -> np.ndarray:
    if not len(rising):
        return np.zeros(len(numbers), bool)
    return np.asarray(rising.take(np.searchsorted(rising, numbers), mode="clip") == numbers)


def pairs_in_blocks(
    keys: np.ndarray, rows: np.ndarray, first_right_row: int | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of the pairs of rows that share a key, the lower row first.

    With `first_right_row`, only the pairs that have a row on each side of it.
    """
    entries = distinct((keys.astype(np.int64) << 32) | rows)
    blocks, rows = entries & ~0xFFFFFFFF, entries & 0xFFFFFFFF
    ends = np.searchsorted(entries, blocks + (1 << 32))
    if first_right_row is None:
        starts = np.arange(len(rows)) + 1
    else:
        starts = np.where(
            rows < first_right_row, np.searchsorted(entries, blocks + first_right_row), ends
        )
    partners = ends - starts
    cuts = np.flatnonzero(np.diff(np.cumsum(partners) // BATCH_PAIRS)) + 1
    for batch in np.split(np.arange(len(rows)), cuts):
        if partners[batch].any():
            other, one = spans(starts[batch], partners[batch])
            yield rows[batch][one], rows[other]


def all_pairs_in_blocks(keys: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b = zip((rows[:0], rows[:0]), *pairs_in_blocks(keys, rows), strict=True)
    return np.concatenate(a), np.concatenate(b)
