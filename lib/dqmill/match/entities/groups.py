"""Comparing groups of profiles. All that is known of one is held against all of the other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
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

    def members(self, groups: np.ndarray) -> np.ndarray:
        wanted = np.zeros(len(self.of_profile), bool)
        wanted[groups] = True
        return np.flatnonzero(wanted[self.of_profile])

    def every_pair(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each profile of one group with each of the other, and the number of their pair."""
        members = self.members(np.append(a, b))
        return self._crossed(members[np.argsort(self.of_profile[members], kind="stable")], a, b)

    def compare(self, a: np.ndarray, b: np.ndarray) -> tuple[Compared, np.ndarray]:
        """Each field counts by the two values that agree best. Also gives whose those are."""
        model = self.model
        pooled = np.flatnonzero((self.sizes[a] > 1) | (self.sizes[b] > 1))
        members = self.members(np.append(a[pooled], b[pooled]))

        def best(number: int) -> tuple[np.ndarray, np.ndarray]:
            field, ends = model.fields[number], np.stack([a, b]).astype(np.int32)
            if not len(pooled):
                return field.compare(a, b), ends
            if isinstance(field, Timeline):
                return field.pooled(self.of_profile).compare(a, b), ends
            first, second, pair = self._crossed(self._witnesses(field, members), *ends[:, pooled])
            if len(pair) > len(pooled):
                levels = field.compare(first, second).astype(int)
                rarity = np.minimum(*model.rarity[number][np.stack([first, second])])
                bits = look_up(model.weights[number], levels, 0) + rarity * (levels == SAME)
                starts = np.flatnonzero(np.diff(pair, prepend=-1))
                top = np.flatnonzero(bits == np.maximum.reduceat(bits, starts)[pair])
                top = top[np.diff(pair[top], prepend=-1) > 0]
                first, second = first[top], second[top]
            ends[:, pooled] = first, second
            return field.compare(*ends), ends

        graded, ends = map(np.array, zip(*in_threads(best, range(len(model.fields))), strict=True))
        rarity = [np.minimum(*bits[own]) for bits, own in zip(model.rarity, ends, strict=True)]
        return model.compared(a, b, graded, np.array(rarity)), ends

    def _witnesses(self, field: Comparison, members: np.ndarray) -> np.ndarray:
        """A profile for each of a group's values, by group. An initial yields to a whole name."""
        codes, groups = field.codes[members], self.of_profile[members]
        if field.kind in NAME_KINDS:
            detail = look_up(np.minimum(field.values.lengths, 2), codes, -1)
        else:
            detail = np.where(codes < 0, -1, field.detail(members))
        most = np.full(len(self.of_profile), -1, detail.dtype)
        np.maximum.at(most, groups, detail)
        kept = detail == most[groups]
        # Most profiles only repeat what the first of their group says.
        kept &= (members == groups) | (codes != field.codes[groups])
        members, codes, groups = members[kept], codes[kept], groups[kept].astype(np.int64)
        _, first = np.unique(groups << 32 | (codes + 1), return_index=True)
        members = np.sort(groups[first] << 32 | members[first])
        place = np.arange(len(members)) - np.searchsorted(members, members >> 32 << 32)
        return members[place < MOST_VALUES] & 0xFFFFFFFF

    def _crossed(self, members: np.ndarray, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, ...]:
        counts = np.bincount(self.of_profile[members], minlength=len(self.of_profile))
        starts = np.cumsum(counts) - counts
        one, pair = spans(starts[a], counts[a])
        other, which = spans(starts[b][pair], counts[b][pair])
        return members[one[which]], members[other], pair[which]
