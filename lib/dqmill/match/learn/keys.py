"""Choosing the keys that candidates are found by."""

from itertools import combinations

import numpy as np
from dqmill.match.comparisons.base import Comparison, Key
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.learn.blocks import Twins

MOST_PARTS = 8
# With fewer fields than this, records also meet by parts of a value.
ENOUGH_FIELDS = 6
# From this many records, any three of the best few fields are a key too.
MANY_RECORDS, PARTS_IN_THREES = 20_000, 4


def choose_keys(fields: list[Comparison], twins: Twins) -> list[Key]:
    """The most telling fields alone and in twos, and the keys that are their own."""
    ranked = sorted(fields, key=lambda field: -usefulness(field.of_records(twins.usual)))
    ranked = [field for field in ranked if field.is_key] or ranked
    parts = [field.name for field in ranked[:MOST_PARTS]]
    keys: list[Key] = [(part,) for part in parts] + list(combinations(parts, 2))
    for field in [f for f in ranked if f.name in parts or f.kind in NAME_KINDS]:
        keys += field.keys()
        if len(ranked) < ENOUGH_FIELDS:
            keys += field.loose_keys([part for part in parts if part != field.name])
    if len(twins.usual) > MANY_RECORDS:
        keys += list(combinations(parts[:PARTS_IN_THREES], 3))
    return keys


def usefulness(field: Comparison) -> float:
    """Bits that a value gives, times the share of records that have one."""
    counts = field.values.counts
    filled = max(counts.sum(), 1)
    return float(-np.log2(max(np.sum((counts / filled) ** 2), 1e-9)) * filled / len(field.codes))
