"""Letters that one table's romanisation has for the other's, as Ukrainian `h` is Russian `g`.

They are learned only from people who share a birth date. Names alone would teach any substitution
that makes strangers look alike.
"""

from collections import Counter

import numpy as np
from dqmill.match.encoded import Values, stack
from dqmill.match.graph import all_pairs_in_blocks
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cpdist

# Those born on one date are compared if there are at most this many, and so many pairs in all.
MOST_BORN_TOGETHER, MOST_PAIRS = 60, 200_000
LEAST_LIKENESS = 0.65
# A letter is replaced in this many different names, and in this share of its uses.
FEWEST_NAMES, STEADY = 4, 0.3


def learn_substitutions(names: list[list[str]], births: list[Values]) -> dict[int, str]:
    """A table for `str.translate`, given two tables' names and birth dates, record by record."""
    born = stack(births)
    rows = np.flatnonzero(born.codes >= 0)
    rows = rows[born.counts[born.codes[rows]] <= MOST_BORN_TOGETHER]
    rows = rows[born.codes[rows] % (len(rows) * MOST_BORN_TOGETHER // MOST_PAIRS + 1) == 0]
    first, second = all_pairs_in_blocks(born.codes[rows], rows)
    across = (first < len(names[0])) & (second >= len(names[0]))
    first, second, texts = first[across], second[across], np.array([*names[0], *names[1]], object)
    likeness = cpdist(texts[first], texts[second], scorer=Indel.normalized_similarity)
    best = np.full(len(texts), LEAST_LIKENESS, likeness.dtype)
    np.maximum.at(best, np.append(first, second), np.tile(likeness, 2))
    sure = (likeness == best[first]) & (likeness == best[second])
    pairs = set(zip(texts[first[sure]], texts[second[sure]], strict=True))
    replaced = Counter(
        letters
        for one, other in pairs
        for letters in {
            (one[edit.src_pos], other[edit.dest_pos])
            for edit in Levenshtein.editops(one, other)
            if edit.tag == "replace"
        }
    )
    uses = [Counter(letter for pair in pairs for letter in {*pair[side]}) for side in (0, 1)]
    steady = [
        sorted((ours, theirs), reverse=True)
        for (ours, theirs), times in sorted(replaced.items())
        if times >= max(FEWEST_NAMES, STEADY * min(uses[0][ours], uses[1][theirs]))
        if (ours + theirs).isalpha()
    ]
    return {ord(letter): usual for letter, usual in steady}
