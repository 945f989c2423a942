"""Texts as runs of three letters weighted by their rarity, and the texts nearest to each."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.encoded import Values
from dqmill.match.graph import distinct, spans

MOST_BYTES = 200
# Rarity is reckoned as if there were this many more texts.
IMAGINED_TEXTS = 20
PAIRS_AT_ONCE, VISITS_AT_ONCE = 100_000, 4_000_000
# A search visits the texts that share a text's rarest trigrams: so many in all, and for each.
VISITS, FEWEST_VISITS, MOST_VISITS = 20_000_000, 60, 400


class Nearest(NamedTuple):
    """For each text, others and their cosines, the nearest first. Then come -1 and 0."""

    texts: np.ndarray
    cosines: np.ndarray


class Trigrams:
    """Spaces do not count, so that `KX TG82` has all that `KXTG82` has."""

    def __init__(self, texts: pa.Array) -> None:
        letters = pc.replace_substring(texts, " ", "").cast(pa.binary())
        letters = pc.binary_join_element_wise(
            b" ", pc.binary_slice(letters, 0, MOST_BYTES), b" ", b""
        )
        lengths = pc.binary_length(letters).to_numpy().astype(np.int64)
        content = np.frombuffer(letters.buffers()[2] or b"", np.uint8).astype(np.int32)
        at, owner = spans(np.cumsum(lengths) - lengths, lengths - 2)
        grams = Values.of(pa.array(content[at] << 16 | content[at + 1] << 8 | content[at + 2]))
        self.size, self.texts = max(len(grams.distinct), 1), len(texts)
        # Numbered from the rarest, so that each text lists its rarest first.
        rank = np.argsort(np.lexsort((grams.distinct.to_numpy(), grams.counts)))
        self.entries = distinct(owner * self.size + rank[grams.codes])
        self.owner, self.gram = np.divmod(self.entries, self.size)
        self.lengths = np.bincount(self.owner, minlength=self.texts)
        self.starts = np.cumsum(self.lengths) - self.lengths
        spread = np.bincount(self.gram, minlength=self.size)
        self.square = np.log((self.texts + IMAGINED_TEXTS) / (spread + 1)) ** 2
        self.weight = np.sqrt(self.square)[self.gram]
        self.total = np.bincount(self.owner, self.weight**2, self.texts)

    def shared(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The squared weight of the trigrams that both texts have."""
        return _products(self.entries, self.weight, self.size, first, second)

    def cosine(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.shared(first, second) / np.sqrt(self.total[first] * self.total[second])

    def nearest(self, asking: np.ndarray, among: np.ndarray, count: int) -> Nearest:
        """For each text that is `asking`, the nearest others of those `among`. Both are masks."""
        listed = np.flatnonzero(among[self.owner])
        postings = self.owner[listed[np.argsort(self.gram[listed], kind="stable")]]
        sizes = np.bincount(self.gram[listed], minlength=self.size)
        starts = np.cumsum(sizes) - sizes
        visits = sizes[self.gram]
        spent = np.cumsum(visits)
        spent -= (spent - visits)[self.starts][self.owner]
        allowed = np.clip(VISITS // max(asking.sum(), 1), FEWEST_VISITS, MOST_VISITS)
        used = np.flatnonzero(asking[self.owner] & (spent <= allowed))
        nearest = Nearest(np.full((self.texts, count), -1), np.zeros((self.texts, count)))
        cuts = np.flatnonzero(np.diff(self.owner[used] // (VISITS_AT_ONCE // allowed))) + 1
        for some in np.split(used, cuts):
            at, entry = spans(starts[self.gram[some]], visits[some])
            met = self.owner[some][entry] * self.texts + postings[at]
            met, which = np.unique(met, return_inverse=True)
            one, other = np.divmod(met, self.texts)
            rough = np.bincount(which, self.square[self.gram[some]][entry], len(met))
            kept, _ = _best(one, rough / np.sqrt(self.total[other]) * (one != other), 2 * count + 2)
            one, other = one[kept], other[kept]
            cosines = self.cosine(one, other) * (one != other)
            kept, place = _best(one, cosines, count)
            nearest.texts[one[kept], place] = other[kept]
            nearest.cosines[one[kept], place] = cosines[kept]
        return nearest

    def groups(self, nearest: Nearest, least: float) -> np.ndarray:
        """A label for each text, by average linkage: groups merge down to this mean cosine.

        That mean is the product of two groups' mean vectors, so no pair need be looked at.
        """
        labels = np.arange(self.texts)
        one, place = np.nonzero(nearest.cosines >= least)
        other = nearest.texts[one, place]
        unit = self.weight / np.sqrt(self.total[self.owner])
        while len(one):
            one, other = np.sort([labels[one], labels[other]], axis=0)
            one, other = np.divmod(distinct((one * self.texts + other)[one != other]), self.texts)
            is_open = np.bincount(np.append(one, other), minlength=self.texts) > 0
            kept = np.flatnonzero(is_open[labels[self.owner]])
            owner = labels[self.owner[kept]]
            entries, which = np.unique(owner * self.size + self.gram[kept], return_inverse=True)
            mean = np.bincount(which, unit[kept] / np.bincount(labels)[owner], len(entries))
            cosines = _products(entries, mean, self.size, one, other)
            order = np.argsort(-cosines, kind="stable")[: np.sum(cosines >= least)]
            one, other = one[order], other[order]
            # Two groups merge if each is the other's nearest.
            rank, best = np.arange(len(one)), np.full(self.texts, len(one))
            np.minimum.at(best, np.append(one, other), np.tile(rank, 2))
            mutual = (best[one] == rank) & (best[other] == rank)
            merged = np.arange(self.texts)
            merged[other[mutual]] = one[mutual]
            labels = merged[labels]
        return labels


def _products(
    entries: np.ndarray, weights: np.ndarray, size: int, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """The products of pairs of sparse vectors, whose sorted entries are `vector * size + place`."""
    owner, place = np.divmod(entries, size)
    lengths = np.bincount(owner, minlength=first.max(initial=0) + 1)
    starts = np.cumsum(lengths) - lengths
    found = np.zeros(len(first))
    for start in range(0, len(first), PAIRS_AT_ONCE):
        some = slice(start, start + PAIRS_AT_ONCE)
        at, pair = spans(starts[first[some]], lengths[first[some]])
        wanted = second[some].astype(np.int64)[pair] * size + place[at]
        theirs = np.minimum(np.searchsorted(entries, wanted), len(entries) - 1)
        both = weights[at] * weights[theirs] * (entries[theirs] == wanted)
        found[some] = np.bincount(pair, both, len(found[some]))
    return found


def _best(owner: np.ndarray, scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each owner's highest scores above nothing are, and their ranks. Owners are sorted."""
    order = np.argsort(owner - scores / (2 * scores.max(initial=1)), kind="stable")
    place = np.arange(len(owner)) - np.searchsorted(owner, owner)
    kept = (place < count) & (scores[order] > 0)
    return order[kept], place[kept]
