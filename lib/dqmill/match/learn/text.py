"""Comparing free text: titles, addresses, and the names of businesses and products."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from dqmill.clean.organisations import LEGAL_FORMS
from dqmill.match.learn.fields import SAME, Field, Level
from dqmill.match.learn.tokens import Tokens
from dqmill.match.learn.values import LONGEST, Values
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

# The bounds of the bands of shared words, by weight.
BANDS = np.array([1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.15, 0])
FORMS = frozenset(map(str.lower, LEGAL_FORMS))
SHORTEST_SLIPPED = 4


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
    RESPELT, OTHER_NUMBER, NEARLY_ALL = 1, 2, 3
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
        if self.is_strict:
            close = np.flatnonzero(graded < self.NEARLY_ALL + 1)
            names = (self.values.texts(ends[close]) for ends in (one, other))
            apart = np.fromiter(map(_are_two_names, *names), bool, len(close))
            graded[close[apart]] = self.NEARLY_ALL + 1.5
            graded[(edits == 0) & ~overlap.numbers_differ] = SAME
        return graded


def _are_two_names(one: str, other: str) -> bool:
    """One common word parts East London from North East London, and one initial two Patels."""
    ours, theirs = ([w for w in name.split() if w not in ("the", "and")] for name in (one, other))
    forms = {name.pop() for name in (ours, theirs) if len(name) > 1 and name[-1] in FORMS}
    if len(forms) > 1:
        return True
    if "".join(ours) == "".join(theirs) or set(ours) == set(theirs):
        return False
    odd = sorted(set(ours) ^ set(theirs), key=len)
    return len(odd) != 2 or len(odd[0]) < SHORTEST_SLIPPED or OSA.distance(*odd) > 1
