"""Totals that the reader keeps: `Parks, Total, 93300`, or with no label, `Parks, , 93300`.

In a table of statistics they are values of a category. Among records they count amounts twice.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.amounts import amounts_of
from dqmill.tables.outline import Block
from dqmill.tables.totals import LABEL, amounts_in, is_sum
from dqmill.values import read_number

_CARRIED = r"(?:balance |total )?(?:(?:carried|brought) (?:forward|fwd|over)|[bc]/fw?d?)|übertrag"
_PATTERN = rf"(?i)^(?:{LABEL.pattern}|\W*(?:{_CARRIED})\W*)$"
# A smaller sum may agree by chance.
_LEAST_PROOF = 100
_DIGITS_OF_PROOF = 8
_ROWS_SAMPLED = 20
# A total with no label lacks at least this share of the details that most rows have.
_LACKING = 1 / 3
Blocks = Callable[[], Iterable[Block]]


def find_subtotals(blocks: Blocks) -> dict[int, bool]:
    """The lines that seem to be totals, and whether their sums prove it. Some sum has to agree."""
    details = _details(blocks)
    marked = [(lines, _labelled(cells), _sparse(cells, details)) for lines, cells in blocks()]
    if not marked:
        return {}
    lines, is_labelled, is_sparse = map(np.concatenate, zip(*marked, strict=True))
    is_bare = is_sparse & ~is_labelled
    if is_bare.any():
        has_amount, adds_up, proved = _weigh(blocks, is_labelled | is_bare)
        proofs = proved[is_bare & (proved != 0)]
        agreeing, claims = adds_up[is_bare].sum(), has_amount[is_bare].sum()
        if len(proofs) and 2 * agreeing >= claims:
            # Anonymous gifts lack details too, and round ones often equal a sum by chance.
            digits = sum(map(significant_digits, proofs[:_ROWS_SAMPLED]))
            is_proved = agreeing == claims and len(proofs) > 1 and digits >= _DIGITS_OF_PROOF
            is_sure = adds_up & (is_labelled | is_proved)
            return dict(zip(lines[has_amount].tolist(), is_sure[has_amount].tolist(), strict=True))
    has_amount, adds_up, _ = _weigh(blocks, is_labelled)
    return dict(zip(lines[has_amount].tolist(), adds_up[has_amount].tolist(), strict=True))


def _weigh(blocks: Blocks, is_claim: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which claims have an amount where one adds up, which add up, and the sums that prove it."""
    has_amount, adds_up = np.zeros((2, len(is_claim)), bool)
    proved = np.zeros(len(is_claim))
    for position, mark in _places_of_amounts(blocks, is_claim):
        amounts = np.concatenate([amounts_of(cells[position], mark) for _, cells in blocks()])
        claims, rows = amounts[is_claim], _rows_summed(amounts, is_claim)
        if (is_proof := (rows > 1) & (abs(claims) >= _LEAST_PROOF)).any():
            has_amount[is_claim] |= ~np.isnan(claims)
            adds_up[is_claim] |= rows > 0
            proved[np.flatnonzero(is_claim)[is_proof]] = claims[is_proof]
    return has_amount, adds_up, proved


def significant_digits(amount: float) -> int:
    return len(f"{amount:.2f}".replace(".", "").strip("-0"))


def _places_of_amounts(blocks: Blocks, is_claim: np.ndarray) -> set[tuple[int, str]]:
    """Each column with each decimal mark by which some of these rows have an amount."""
    places, start = set[tuple[int, str]](), 0
    for lines, cells in blocks() if is_claim.any() else ():
        for row in np.flatnonzero(is_claim[start : start + len(lines)])[:_ROWS_SAMPLED].tolist():
            texts = [column[row].as_py() or "" for column in cells.columns]
            places.update(
                (position, mark)
                for position, mark in product(amounts_in(texts), ".,")
                if read_number(texts[position].strip(), mark) is not None
            )
        start += len(lines)
    return places


def _details(blocks: Blocks) -> list[int]:
    """The columns of text or dates that at least half of the rows fill."""
    rows, empty, first = 0, Counter[int](), dict[int, str]()
    for lines, cells in blocks():
        rows += len(lines)
        for position, column in enumerate(cells.columns):
            empty[position] += column.null_count
            if position not in first and column.null_count < len(column):
                first[position] = column.drop_null()[0].as_py()
    return [at for at, cell in first.items() if 2 * empty[at] <= rows and not amounts_in([cell])]


def _sparse(cells: pa.Table, details: list[int]) -> np.ndarray:
    lacking = np.zeros(len(cells), np.int32)
    for column in (cells[position] for position in details):
        if column.null_count:
            lacking += arrays.mask_of(column.is_null())
    return lacking >= max(1, _LACKING * len(details))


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
