"""Totals that the reader keeps, as they have details like any row: `Parks, Total, 93300`.

In a table of statistics they are values of a category. Among records they count amounts twice.
"""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.amounts import amounts_of
from dqmill.tables.outline import Block
from dqmill.tables.totals import LABEL, amounts_in, is_sum

_CARRIED = r"(?:balance |total )?(?:(?:carried|brought) (?:forward|fwd|over)|[bc]/fw?d?)|übertrag"
_PATTERN = rf"(?i)^(?:{LABEL.pattern}|\W*(?:{_CARRIED})\W*)$"
# A smaller sum may agree by chance.
_LEAST_PROOF = 100
_ROWS_SAMPLED = 20


def find_subtotals(blocks: Callable[[], Iterable[Block]]) -> dict[int, bool]:
    """The lines that say they are totals, and whether each adds up, if one does beyond chance."""
    masks, lines, positions = [], [], set[int]()
    for numbers, cells in blocks():
        masks.append(_labelled(cells))
        lines += numbers[masks[-1]].tolist()
        for row in np.flatnonzero(masks[-1])[:_ROWS_SAMPLED].tolist():
            positions.update(amounts_in([column[row].as_py() or "" for column in cells.columns]))
    has_amount, adds_up = np.zeros((2, len(lines)), bool)
    for position, mark in product(positions, ".,"):
        amounts = np.concatenate([amounts_of(cells[position], mark) for _, cells in blocks()])
        is_labelled = np.concatenate(masks)
        claims, rows = amounts[is_labelled], _rows_summed(amounts, is_labelled)
        if ((rows > 1) & (abs(claims) >= _LEAST_PROOF)).any():
            has_amount |= ~np.isnan(claims)
            adds_up |= rows > 0
    return {lines[at]: bool(adds_up[at]) for at in np.flatnonzero(has_amount)}


def _labelled(cells: pa.Table) -> np.ndarray:
    found = np.zeros(len(cells), bool)
    for column in filter(_has_letters, cells.columns):
        matches = pc.match_substring_regex(column, _PATTERN)
        found |= arrays.mask_of(pc.and_kleene(matches, column.is_valid()))
    return found


def _has_letters(column: pa.ChunkedArray) -> bool:
    return any(
        np.frombuffer(arrays.bytes_of(c), np.uint8).max(initial=0) >= ord("A")
        for c in column.chunks
    )


def _rows_summed(amounts: np.ndarray, is_labelled: np.ndarray) -> np.ndarray:
    """How many rows each labelled one is the sum of: its group above or below, or all above it.

    Labelled rows that follow each other may share the group above, as with a total for each party.
    """
    is_counted = ~(is_labelled | np.isnan(amounts))
    parts, groups = amounts[is_counted], np.cumsum(is_labelled)[is_counted]
    claims, size = amounts[is_labelled], abs(parts).sum()
    sums, counts = (np.bincount(groups, weights, len(claims) + 1) for weights in (parts, None))
    runs = np.cumsum(counts[:-1] > 0)
    ways = (
        (claims, sums[:-1], counts[:-1]),
        (claims, sums[1:], counts[1:]),
        (claims, sums.cumsum()[:-1], counts.cumsum()[:-1]),
        [np.bincount(runs, np.nan_to_num(each))[runs] for each in (claims, sums[:-1], counts[:-1])],
    )
    return np.max([rows * is_sum(claim, total, size) for claim, total, rows in ways], axis=0)
