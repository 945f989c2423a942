"""Choosing the keys that candidates are found by."""

from itertools import combinations

import numpy as np
from dqmill.match.learn.blocks import Twins
from dqmill.match.learn.fields import Field
from dqmill.match.learn.text import Text

MOST_PARTS = 8

Key = tuple[str, ...]


def choose_keys(fields: list[Field], twins: Twins) -> list[Key]:
    """The most telling fields alone and in twos, and the rare words of texts."""
    ranked = sorted(fields, key=lambda field: -usefulness(field.of_records(twins.usual)))
    ranked = [field for field in ranked if field.kind not in ("suffix", "middle_name")] or ranked
    parts = [field.name for field in ranked[:MOST_PARTS]]
    keys: list[Key] = [(part,) for part in parts] + list(combinations(parts, 2))
    for field in ranked[:MOST_PARTS]:
        if isinstance(field, Text):
            keys += [(f"{field.name}:words",)]
            if len(ranked) < 6:
                keys += [(f"{field.name}:word pairs",)]
                keys += [(f"{field.name}:rarest", part) for part in parts[:3] if part != field.name]
        if len(ranked) < 6 and field.kind not in ("category", "number", "date"):
            others = [part for part in parts if part != field.name][:2]
            for cut in (f"{field.name}:start", f"{field.name}:end"):
                keys += [(cut,), *((cut, other) for other in others)]
    if any(field.kind == "given_name" for field in fields):
        keys += [(f"{field.name}:either",) for field in fields if field.kind == "surname"]
    if len(twins.usual) > 20_000:
        keys += list(combinations(parts[:4], 3))
    return keys


def usefulness(field: Field) -> float:
    """Bits that a value gives, times the share of records that have one."""
    counts = field.values.counts
    filled = max(counts.sum(), 1)
    return float(-np.log2(max(np.sum((counts / filled) ** 2), 1e-9)) * filled / len(field.codes))
