"""Labels from a short list, such as a state or a rank."""

from collections import Counter

import numpy as np
from dqmill.match.comparisons.base import Comparison, Level, Sign
from dqmill.match.comparisons.column import NEARLY_ALL, Column
from dqmill.match.encoded import Values, look_up

# In a column of labels, this many values, each seen this often, cover nearly all rows.
MOST_LABELS, FEWEST_USES = 60, 3
SHORTEST_WITH_TYPO = 4
# A label translates another if it meets it in this many matches, and this share of its own.
FEWEST_TRANSLATED, STEADY_TRANSLATION = 3, 0.7
# A typo that recurs is no translation, and not worth learning everything again for.
WORTH_TRANSLATING = 0.02


class Category(Comparison):
    kind = "category"

    SAME = Level("same", 0.92, 0.2)
    ONE_EDIT = Level("one edit", 0.01, 5e-3)
    DIFFERENT = Level("different", 0.07, 0.8)

    is_wordy = is_weak = is_steady = True
    cuts = ()

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        uses = [count for _, count in Counter(column.sample).most_common(MOST_LABELS)]
        covered = sum(count for count in uses if count >= FEWEST_USES)
        abbreviated = not column.has_digits and column.share(r"\w{1,2}") > NEARLY_ALL
        return Sign.REPETITION.where(abbreviated or covered >= NEARLY_ALL * len(column.sample))

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        is_long = self.values.lengths[one] >= SHORTEST_WITH_TYPO
        return self.first_level({self.ONE_EDIT: (self.edits(one, other) == 1) & is_long})

    def translate(self, left: int, first: np.ndarray, second: np.ndarray) -> bool:
        """Learn from sure matches that one table's "NY" is the other's "New York"."""
        codes, size = self.codes, len(self.values.distinct)
        ours, theirs = codes[first].astype(np.int64), codes[second]
        foreign = (ours >= 0) & (theirs >= 0) & ~np.isin(theirs, codes[:left])
        seen, counts = np.unique(ours[foreign] * size + theirs[foreign], return_counts=True)
        ours, theirs = np.divmod(seen, size)
        steady = counts > STEADY_TRANSLATION * np.bincount(theirs, counts, size)[theirs]
        steady &= counts >= FEWEST_TRANSLATED
        if counts[steady].sum() <= WORTH_TRANSLATING * len(first):
            return False
        meaning = np.arange(size)
        meaning[theirs[steady]] = ours[steady]
        self.values = Values(look_up(meaning, codes, -1), self.values.distinct)
        return True
