"""Weighing a layout's headers together, since each column takes one at most.

Two pairings also bear on each other: by standing side by side as they do in other layouts, and by
which has the lesser values.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from dqmill.add.layouts import Layout
from dqmill.add.samples import DATE
from dqmill.add.wording import meaning_of

# The column of each header that has one, by the header's place.
Mapped = dict[int, str]

_BEAM, _HOPELESS, _FAR_BEHIND = 48, -4, 8
_NEARLY_ALL = 0.9
_SAME_NEIGHBOUR = 0.5
_IN_ORDER, _OUT_OF_ORDER, _IN_NO_ORDER = 1, -4, -1.5
_SAME_SIZE = 4
_USUALLY, _NEARLY_ALWAYS = 0.75, 0.9
# Of two dates, the one whose name has the lower of these comes first.
TURNS = {"birth": 0, "start": 1, "end": 3, "death": 3}
_OTHER_TURN = 2


class Bonds(NamedTuple):
    """Header p as column c and header q as d add `headers[:, p, q] @ columns[:, c, d]` to the odds.

    The last column stands for none, and has no bonds.
    """

    headers: np.ndarray
    columns: np.ndarray

    def beside(self, places: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """What these pairings add to every other."""
        return (self.headers[:, :, places] @ self.columns[:, :, chosen].swapaxes(1, 2)).sum(axis=0)


class Orders:
    """Which columns stand side by side in the layouts, and which of two has the lesser values."""

    def __init__(
        self,
        layouts: Sequence[Layout],
        columns: Sequence[str],
        mapped: list[Mapped],
        references: list[int],
    ) -> None:
        self._layouts, self._mapped, self._references = layouts, mapped, references
        names = list(dict.fromkeys([*columns, *(n for some in mapped for n in some.values())]))
        self._numbers = {name: number for number, name in enumerate(names)}
        self._in_all = reduce(np.add, map(self._shown_by, references))
        words = [*map(meaning_of, names), ("id",)]
        can_be_ordered = np.array(["id" not in own for own in words])
        self._can_be_ordered = np.outer(can_be_ordered, can_be_ordered)
        turns = [min((TURNS[w] for w in own if w in TURNS), default=_OTHER_TURN) for own in words]
        first, second = np.array(turns)[:, None], np.array(turns)
        may_be_either = (first == TURNS["start"]) & (second == _OTHER_TURN)
        self._named_earlier = (first < second) & ~may_be_either

    def shares(self, number: int, odds: np.ndarray) -> np.ndarray:
        """From the log odds of each pairing alone, its probability within the whole layout."""
        in_reach = odds > np.maximum(odds.max(axis=0) - _FAR_BEHIND, _HOPELESS)
        order, count = np.argsort(-odds.max(axis=1), kind="stable"), odds.shape[1]
        bonds = self._bonds(number)
        fixed = {place: name for place, name in self._layouts[number].fixed.items() if name}
        alone = bonds.beside(*self._as_numbers(fixed))
        alone[:, :count] += np.where(in_reach, odds, -np.inf)
        alone[:, count:-1] = -np.inf
        scores, ways, share_kept = _likeliest_ways(alone, bonds, order)
        shares = np.zeros(alone.shape)
        weights = np.exp(scores - scores[0])
        np.add.at(shares, (np.arange(len(odds)), ways), weights[:, None] / weights.sum())
        if share_kept > _NEARLY_ALL:
            return shares[:, :count]
        # Of many headers that could change places, the few ways that were kept agree by accident.
        nearby, best = _after_one_change(alone, bonds, ways[0]), (np.arange(len(odds)), ways[0])
        return np.where((nearby[best] < shares[best])[:, None], nearby, shares)[:, :count]

    def _as_numbers(self, mapped: Mapped) -> tuple[np.ndarray, np.ndarray]:
        return np.array([*mapped], int), np.array([self._numbers[n] for n in mapped.values()], int)

    def _shown_by(self, number: int) -> np.ndarray:
        """For two columns: are they neighbours, are they comparable, and how often is one less."""
        places, columns = self._as_numbers(self._mapped[number])
        less = self._layouts[number].precedence[np.ix_(places, places)]
        shown = np.zeros((3, len(self._numbers) + 1, len(self._numbers) + 1))
        follows = places[:, None] + 1 == places
        shown[:, columns[:, None], columns] = follows, ~np.isnan(less), np.nan_to_num(less)
        return shown

    def _bonds(self, number: int) -> Bonds:
        layout = self._layouts[number]
        own = self._shown_by(number) if number in self._references else 0
        follows, seen, less = self._in_all - own
        is_less = (less / seen.clip(1)).round(9) >= _NEARLY_ALWAYS
        is_earlier = np.where(seen > 0, is_less, self._named_earlier)
        columns = np.array([follows > 0, *([is_earlier, is_less] & self._can_be_ordered)], float)
        columns *= 1 - np.eye(len(follows))
        # Where one is far larger, its size has said so already.
        sizes = np.abs([sample.median for sample in layout.samples])
        are_close = np.maximum.outer(sizes, sizes) < _SAME_SIZE * np.minimum.outer(sizes, sizes)
        share = layout.precedence
        if_less = np.select(
            [share >= _USUALLY, share > 1 - _USUALLY, share >= 0],
            [_IN_ORDER * are_close, _IN_NO_ORDER, _OUT_OF_ORDER],
        )
        is_date = np.array([sample.family == DATE for sample in layout.samples])
        neighbours = _SAME_NEIGHBOUR * np.eye(len(sizes), k=1)
        headers = np.array([neighbours, if_less * is_date, if_less * ~is_date])
        matter = headers.any(axis=(1, 2)) & columns.any(axis=(1, 2))
        kept = headers[matter], columns[matter]
        return Bonds(*(np.concatenate([some, some.swapaxes(1, 2)]) for some in kept))


def _likeliest_ways(
    alone: np.ndarray, bonds: Bonds, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Their log odds, best first; the column that each gives each header; their share of all."""
    none = alone.shape[1] - 1
    scores, ways, share_kept = np.zeros(1), np.full((1, len(alone)), none), 1.0
    for place in order:
        likeliest = np.sort(np.argsort(-alone[place, :none], kind="stable")[:_BEAM])
        tried = np.append(none, likeliest[np.isfinite(alone[place, likeliest])])
        held = np.arange(len(ways))[:, None], ways
        pull = np.zeros((len(bonds.headers), len(ways), none + 1))
        pull[:, *held] = bonds.headers[:, place, None]
        longer = (bonds.columns[:, tried] @ pull.swapaxes(1, 2)).sum(axis=0)
        longer += scores + alone[place, tried, None]
        is_taken = np.zeros(pull.shape[1:], bool)
        is_taken[held] = ways != none
        longer = np.where(is_taken[:, tried].T, -np.inf, longer).ravel()
        kept = np.argsort(-longer, kind="stable")[:_BEAM]
        kept = kept[longer[kept] > longer[kept[0]] - 2 * _FAR_BEHIND]
        weights = np.exp(longer - longer[kept[0]])
        share_kept *= weights[kept].sum() / weights.sum()
        choices, parents = np.divmod(kept, len(ways))
        scores, ways = longer[kept], ways[parents]
        ways[:, place] = tried[choices]
    return scores, ways, share_kept


def _after_one_change(alone: np.ndarray, bonds: Bonds, way: np.ndarray) -> np.ndarray:
    """Each pairing's share of this way and those in which its header moves, or swaps with one."""
    places, none = np.arange(len(way)), alone.shape[1] - 1
    odds = alone + bonds.beside(places, way)
    gains = odds - odds[places, way, None]
    between = bonds.columns[:, way[:, None], way]
    swaps = gains[:, way] + gains[:, way].T
    swaps += (bonds.headers * (between + between.swapaxes(1, 2))).sum(axis=0)
    swaps[way[:, None] == way] = -np.inf
    gains[:, way[way != none]] = -np.inf
    gains[places, way] = 0
    np.logaddexp.at(gains, (places[:, None], way), swaps)
    weights = np.exp(gains - gains.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
