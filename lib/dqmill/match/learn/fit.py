"""Holding a guess at a column's kind against what the match then finds."""

from collections.abc import Container

import numpy as np
from dqmill.match.comparisons.base import KINDS
from dqmill.match.comparisons.column import NEARLY_ALL, Column
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.learn.columns import SPARSE
from dqmill.match.learn.prepare import Side
from dqmill.match.learn.training import Trainer

# Of the pairs that the other fields alone would match, true names hold back at most this share,
# unless more than the second share of those have two different names.
MOST_HELD_BACK, FEWEST_DIFFERING = 0.4, 0.2
FEWEST_PAIRS, FEWEST_FIELDS = 5, 2


def guessed_names(
    sides: list[Side], kinds: list[dict[str, str]], stated: Container[str]
) -> list[list[Column]]:
    """Each table's columns of names, if they may prove to be something else."""
    guessed = [
        [side.columns[name] for name, kind in own.items() if kind in NAME_KINDS]
        for side, own in zip(sides, kinds, strict=False)
    ]
    columns = [column for own in guessed for column in own]
    # Names that nearly every row has cannot hold a pair back by their absence.
    if all(own.filled > NEARLY_ALL for own in columns):
        return []
    return [] if any(own.name in stated or _is_headed(own) for own in columns) else guessed


def mistaken_names(trainer: Trainer, guessed: list[list[Column]]) -> list[dict[str, str]]:
    """For each table, a better kind for the columns that only looked like people's names.

    May and June are also months. Read as names, they hold back every pair that lacks one. Names
    that part relatives or colleagues hold back many pairs too, but by differing.
    """
    if not guessed:
        return []
    model, pairs = trainer.model, trainer.pairs
    others = [n for n, own in enumerate(model.fields) if own.kind not in NAME_KINDS]
    agreeing = sum(model.agrees(pairs, number).astype(int) for number in others)
    is_likely = model.parts(pairs)[others].sum(axis=0) + model.prior > 0
    alike = pairs[is_likely | (agreeing >= max(len(others), FEWEST_FIELDS))]
    if len(alike) < FEWEST_PAIRS or alike.doubted.mean() <= MOST_HELD_BACK:
        return []
    held = alike[alike.doubted]
    differing = np.any([held.levels[n] >= model.fields[n].loose_from for n in model.names], axis=0)
    if not model.names or differing.mean() > FEWEST_DIFFERING:
        return []
    return [{column.name: _next_best(column) for column in own} for own in guessed]


def _is_headed(column: Column) -> bool:
    return column.says("name") or any(KINDS[kind].heads(column) for kind in NAME_KINDS)


def _next_best(column: Column) -> str:
    if column.filled < SPARSE:
        return "ignore"
    others = (kind for name, kind in KINDS.items() if name not in NAME_KINDS)
    return max(others, key=lambda kind: kind.recognise(column)).kind
