"""Rows with one rare name are nearly always one person's, and so show what the columns mean."""

import numpy as np
import pandas as pd
from dqmill.match.comparisons.base import Comparison

# The most namesakes that a rare name may expect.
RARE = 0.05
# Where few names are as rare as that, this share of them must serve.
RAREST_SHARE = 0.2
MOST_NAMES, MOST_PAIRS = 30_000, 3000


def whole_names(names: list[Comparison]) -> np.ndarray:
    """A number for each record's name, or -1 where a part is missing."""
    parts = [field.codes.astype(np.int64) for field in names]
    return np.where(np.min(parts, axis=0) < 0, -1, parts[0] * (parts[-1].max() + 1) + parts[-1])


def rare_names(names: list[Comparison]) -> np.ndarray:
    """For a sample of the rare names, a number that their records share. Others have -1."""
    whole = whole_names(names)
    named = np.flatnonzero(whole >= 0)
    numbers, distinct = pd.factorize(whole[named])
    example = np.zeros(len(distinct), int)
    example[numbers] = named
    is_rare = np.ones(len(distinct), bool)
    if len(names) > 1 and len(distinct):
        # Each name counts once, so that one busy person does not make a given name look common.
        given, surname = (np.bincount(own := f.codes[example])[own] - 1 for f in names)
        namesakes = given * surname / len(distinct)
        is_rare = namesakes <= max(RARE, np.quantile(namesakes, RAREST_SHARE))
    is_rare &= np.cumsum(is_rare) % (is_rare.sum() // MOST_NAMES + 1) == 0
    whole[named] = np.where(is_rare[numbers], numbers, -1)
    return whole


def repeats(names: np.ndarray) -> np.ndarray:
    """Pairs of one table's rows that share a name. A busy person gives more of them."""
    rows = np.flatnonzero(names >= 0)
    rows = rows[np.argsort(names[rows], kind="stable")]
    pairs = np.stack([rows[:-1], rows[1:]])
    return _some(pairs[:, names[pairs[0]] == names[pairs[1]]])


def shared(names: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A row of each of two tables for each name that both have."""
    rows = [np.flatnonzero(own >= 0) for own in (names, others)]
    _, ours, theirs = np.intersect1d(names[rows[0]], others[rows[1]], return_indices=True)
    return _some(np.stack([rows[0][ours], rows[1][theirs]]))


def _some(pairs: np.ndarray) -> np.ndarray:
    return pairs[:, :: pairs.shape[1] // MOST_PAIRS + 1]
