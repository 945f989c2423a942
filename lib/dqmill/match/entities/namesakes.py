"""The columns that tell namesakes apart: a person's own number, and an employer.

In a small table, the rows of two namesakes are enough to make such a column look unsteady.
"""

import numpy as np
from dqmill.match.comparisons.code import Code
from dqmill.match.comparisons.column import HALF, MOST, Column
from dqmill.match.comparisons.date import DATE_KINDS, Event
from dqmill.match.entities.sources import Source
from dqmill.match.learn.anchors import repeats
from dqmill.match.learn.blocks import agreeing_pairs

# So many pairs of one name's rows can show that a column changes too often to be such.
FEWEST_TO_REFUTE = 12
FEWEST_REPEATS = 2


def own_numbers(source: Source) -> list[str]:
    """By their headers, or as a number stays with one name from date to date. A case's does not."""
    return [
        name
        for name, column in _options(source, ("code", "category", "ignore")).items()
        if column.has_digits
        and (Code.heads(column) or (source.kinds[name] != "ignore" and _recurs(column, source)))
        and not _changes(column, source)
    ]


def employers(source: Source) -> list[str]:
    return [
        name
        for name, column in _options(source, ("category", "text")).items()
        if column.says("employer") and not _changes(column, source)
    ]


def _options(source: Source, kinds: tuple[str, ...]) -> dict[str, Column]:
    if not source.name_columns or "name" in source.kinds.values():
        return {}
    return {
        name: column
        for name, column in source.columns.items()
        if source.kinds[name] in kinds
        and (name not in source.stated or source.kinds[name] == "code")
        if column.sample and len(column.values.distinct) > 1
    }


def _recurs(column: Column, source: Source) -> bool:
    pairs = agreeing_pairs(column.values.codes)
    pairs = pairs[:, (source.rare[pairs] >= 0).any(axis=0)]
    if pairs.shape[1] < FEWEST_REPEATS or np.equal(*source.rare[pairs]).mean() <= MOST:
        return False
    return any(
        np.not_equal(*own.values.codes[pairs]).mean() > HALF
        for name, own in source.columns.items()
        if source.kinds[name] == Event.kind
        or (source.kinds[name] in DATE_KINDS and own.says("event"))
    )


def _changes(column: Column, source: Source) -> bool:
    codes = column.values.codes[repeats(source.rare)]
    codes = codes[:, (codes >= 0).all(axis=0)]
    return bool(codes.shape[1] >= FEWEST_TO_REFUTE and np.equal(*codes).mean() <= HALF)
