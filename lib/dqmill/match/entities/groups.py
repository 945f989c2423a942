"""Comparing groups of profiles. All that is known of one is held against all of the other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from dqmill.match.comparisons.base import SAME, Comparison
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.comparisons.timeline import Timeline
from dqmill.match.encoded import in_threads, look_up
from dqmill.match.graph import spans
from dqmill.match.learn.model import Compared, Model

# Of a group's different values in one field, those of its most telling profiles are compared.
MOST_VALUES = 6


@dataclass(frozen=True, eq=False)
class Groups:
    """A group is numbered as its most telling profile is."""

    model: Model
    of_profile: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.of_profile, minlength=len(self.of_profile))

    def every_pair(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each profile of one group with each of the other, and the number of their pair."""
        some = self._some(a, b)
        return some.crossed(np.ones(len(some.members), bool))

    def compare(self, a: np.ndarray, b: np.ndarray) -> tuple[Compared, np.ndarray]:
        """Each field counts by the two values that agree best. Also gives whose those are."""
        model = self.model
        pooled = np.flatnonzero((self.sizes[a] > 1) | (self.sizes[b] > 1))
        some = self._some(a[pooled], b[pooled])

        def best(number: int) -> tuple[np.ndarray, np.ndarray]:
            field, ends = model.fields[number], np.stack([a, b]).astype(np.int32)
            if not len(pooled):
                return field.compare(a, b), ends
            if isinstance(field, Timeline):
                return field.pooled(some.members, some.starts).compare(a, b), ends
            first, second, pair = some.crossed(some.witnesses(field))
            graded = field.compare(first, second)
            if len(pair) > len(pooled):
                levels, rarity = graded.astype(int), model.rarity[number]
                bits = look_up(model.weights[number], levels, 0)
                bits += np.minimum(rarity[first], rarity[second]) * (levels == SAME)
                starts = np.flatnonzero(np.diff(pair, prepend=-1))
                top = np.flatnonzero(bits == np.maximum.reduceat(bits, starts)[pair])
                top = top[np.diff(pair[top], prepend=-1) > 0]
                first, second, graded = first[top], second[top], graded[top]
            found = np.empty(len(a), np.float32)
            found[single], found[pooled] = field.compare(a[single], b[single]), graded
            ends[:, pooled] = first, second
            return found, ends

        single = np.flatnonzero((self.sizes[a] == 1) & (self.sizes[b] == 1))
        graded, ends = map(np.array, zip(*in_threads(best, range(len(model.fields))), strict=True))
        rarity = [np.minimum(*bits[own]) for bits, own in zip(model.rarity, ends, strict=True)]
        return model.compared(a, b, graded, np.array(rarity)), ends

    @cached_property
    def _by_group(self) -> tuple[np.ndarray, np.ndarray]:
        """The profiles by group and then by number, and where each group starts."""
        packed = np.sort(self.of_profile.astype(np.int64) << 32 | np.arange(len(self.of_profile)))
        return (packed & 0xFFFFFFFF).astype(np.int32), np.cumsum(self.sizes) - self.sizes

    def _some(self, a: np.ndarray, b: np.ndarray) -> "_Some":
        ends, groups = pd.factorize(np.append(a, b))
        profiles, starts = self._by_group if len(a) else (a, b)
        places, owner = spans(starts[groups], self.sizes[groups])
        return _Some(profiles[places], owner, *np.split(ends, 2))


@dataclass(frozen=True)
class _Some:
    """The groups of some pairs, numbered afresh so that the work follows their number."""

    # Each group's profiles in turn, and the group of each.
    members: np.ndarray
    owner: np.ndarray
    a: np.ndarray
    b: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.owner, prepend=-1))

    def witnesses(self, field: Comparison) -> np.ndarray:
        """A member for each of a group's values. An initial yields to a whole name."""
        codes = field.codes[self.members]
        if field.kind in NAME_KINDS:
            detail = look_up(np.minimum(field.values.lengths, 2), codes, -1)
        else:
            detail = np.where(codes < 0, -1, field.detail(self.members))
        left = np.flatnonzero(detail == np.maximum.reduceat(detail, self.starts)[self.owner])
        chosen = np.zeros(len(codes), bool)
        for _ in range(MOST_VALUES):
            is_first = np.diff(self.owner[left], prepend=-1) > 0
            chosen[left[is_first]] = True
            left = left[codes[left] != codes[left[is_first]][np.cumsum(is_first) - 1]]
        return chosen

    def crossed(self, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
        members = self.members[chosen]
        if len(members) == len(self.starts):
            return members[self.a], members[self.b], np.arange(len(self.a))
        counts = np.bincount(self.owner[chosen])
        starts = np.cumsum(counts) - counts
        one, pair = spans(starts[self.a], counts[self.a])
        other, which = spans(starts[self.b][pair], counts[self.b][pair])
        return members[one[which]], members[other], pair[which]
