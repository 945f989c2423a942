"""Comparing free text: titles, addresses, and the names of businesses and products."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from dqmill.match.learn.fields import Field, Level
from dqmill.match.learn.tokens import Tokens
from dqmill.match.learn.values import Values
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

# The lower bound of each band of shared words, by weight.
BANDS = np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.15])
FIRST_BAND = 5


class Text(Field):
    levels = (
        Level("same", 0.45, 2e-4),
        Level("respelt or reordered", 0.12, 2e-5),
        Level("one holds most of the other", 0.08, 5e-5),
        Level("one holds the other", 0.05, 5e-4),
        Level("alike but for a number", 0.01, 1e-3),
        Level("90% shared", 0.03, 2e-5),
        Level("80% shared", 0.04, 5e-5),
        Level("70% shared", 0.04, 2e-4),
        Level("60% shared", 0.035, 5e-4),
        Level("50% shared", 0.03, 1e-3),
        Level("40% shared", 0.025, 3e-3),
        Level("30% shared", 0.02, 1e-2),
        Level("15% shared", 0.02, 4e-2),
        Level("different", 0.05, 0.94),
    )
    agrees_up_to = 3
    graded_from = FIRST_BAND
    # Where the usual pair of each level lies within it. The last is for a missing value.
    middles = 0.9 * np.array(
        [0, 0, 0.12, 0.35, 0.3, 0.05, *(1 - (BANDS[1:] + BANDS[:-1]) / 2), 0, 0]
    )

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.values)

    @cached_property
    def _unspaced(self) -> Values:
        letters = pc.replace_substring(self.values.distinct, " ", "")
        return Values(self.codes, pc.utf8_slice_codeunits(letters, 0, 500))

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        overlap = self.tokens.overlap(one, other)
        less, more = np.sort([overlap.first, overlap.second], axis=0)
        letters = self._unspaced
        edits = cpdist(
            letters.texts(one), letters.texts(other), scorer=OSA.distance, score_cutoff=2
        )
        shorter = np.minimum(letters.lengths[one], letters.lengths[other])
        shared = np.sqrt(less * more)
        shared = np.where(edits <= np.minimum(shorter // 4, 2), np.maximum(shared, 0.75), shared)
        band = np.searchsorted(-BANDS, -shared)
        slip = (edits == 1) & (shorter >= 5) & ~overlap.numbers_differ
        level = np.select(
            [
                (edits == 0) | slip | (less > 0.97),
                overlap.numbers_differ & (shared >= 0.5),
                (more > 0.97) & (less >= 0.6),
                (more > 0.97) & (less >= 0.25),
            ],
            [1, 4, 2, 3],
            FIRST_BAND + band,
        )
        return level + np.where((level > 1) & (level < self.different), (1 - shared) * 0.9, 0)
