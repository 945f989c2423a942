"""Comparing free text: titles, addresses, and the names of businesses and products."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from dqmill.match.learn.fields import SAME, Field, Level
from dqmill.match.learn.parties import difference
from dqmill.match.learn.tokens import Tokens
from dqmill.match.learn.values import LONGEST, Values
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

# The bounds of the bands of shared words, by weight.
BANDS = np.array([1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.15, 0])


class Text(Field):
    levels = (
        Level("same", 0.4, 2e-4),
        Level("respelt or reordered", 0.1, 2e-5),
        Level("alike but for a number", 0.01, 2e-2),
        Level("90% shared", 0.08, 2e-5),
        Level("80% shared", 0.1, 5e-5),
        Level("70% shared", 0.09, 3e-4),
        Level("60% shared", 0.07, 3e-3),
        Level("50% shared", 0.05, 1e-2),
        Level("40% shared", 0.03, 2e-2),
        Level("30% shared", 0.015, 3e-2),
        Level("15% shared", 0.015, 6e-2),
        Level("different", 0.04, 0.86),
    )
    RESPELT, OTHER_NUMBER, NEARLY_ALL, SHARES_LITTLE = 1, 2, 3, 9
    graded_from = 3
    agrees_up_to = 5
    # Whether the header says that this is what a row is about, as "supplier" or "title" does.
    is_name = False
    # Whether it says that this is a payee or an organisation.
    is_party = False
    # Whether records are one thing just if this is one name, but for its spelling.
    is_strict = False

    @property
    def loose_from(self) -> int:
        return self.OTHER_NUMBER

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.values)

    @cached_property
    def _unspaced(self) -> Values:
        letters = pc.replace_substring(self.values.distinct, " ", "")
        return Values(self.codes, pc.utf8_slice_codeunits(letters, 0, LONGEST))

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        overlap = self.tokens.overlap(one, other)
        less, more = np.sort([overlap.first, overlap.second], axis=0)
        letters = self._unspaced
        texts = letters.texts(one), letters.texts(other)
        edits = cpdist(*texts, scorer=OSA.distance, score_cutoff=2)
        shorter = np.minimum(letters.lengths[one], letters.lengths[other])
        # A text that only adds words is closer than one that replaces some.
        shared = 0.7 * np.sqrt(less * more) + 0.3 * more
        shared = np.where(edits <= np.minimum(shorter // 4, 2), np.maximum(shared, 0.75), shared)
        slip = (edits == 1) & (shorter >= 5) & ~overlap.numbers_differ
        band = np.interp(-shared, -BANDS, np.arange(len(BANDS)))
        graded = np.select(
            [(edits == 0) | slip | (less > 0.97), overlap.numbers_differ & (shared >= 0.5)],
            [self.RESPELT + 0.5, self.OTHER_NUMBER + 0.5],
            np.minimum(self.graded_from + band, self.different + 0.5),
        )
        return self._strictly(graded, one, other) if self.is_strict else graded

    def _strictly(self, graded: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Each kind of difference has a level of its own, which the conflicts go by."""
        close = np.flatnonzero(graded < self.SHARES_LITTLE)
        names = (self.values.texts(ends[close]) for ends in (one, other))
        found = np.fromiter(map(difference, *names), int, len(close))
        apart = np.maximum(graded[close] - 0.5, self.NEARLY_ALL + 1)
        levels = [SAME, self.RESPELT, self.NEARLY_ALL, apart, self.OTHER_NUMBER]
        graded[close] = np.choose(found, levels) + 0.5
        return graded
