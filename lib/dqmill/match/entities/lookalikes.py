"""How much a difference counts in these tables, as the profiles that found their roster row show.

A profile that is left over often fits one roster row but for a single conflict. It is either that
person or a lookalike. Profiles whose person is known have lookalikes too, and so tell how many to
expect. Where the leftovers have far more, the difference is a habit of the tables.
"""

from dataclasses import dataclass, field

import numpy as np
from dqmill.match.comparisons.base import SAME
from dqmill.match.comparisons.date import GENERATION
from dqmill.match.comparisons.person import GivenName
from dqmill.match.comparisons.timeline import BORN
from dqmill.match.entities.groups import Groups
from dqmill.match.entities.profiles import Profiles
from dqmill.match.graph import distinct
from dqmill.match.learn.model import Compared, Model

OTHER_GIVEN_NAME = "different given names"
# The conflicts that one person's records may have. Relatives have the others.
EXCUSABLE = (
    OTHER_GIVEN_NAME,
    "a missing given name",
    "a remote nickname",
    "one's given name is the other's middle name",
    "different middle names",
    "different surnames",
    "surnames that are only similar",
    "different birth dates",
    "an event far outside the term of service",
    "only a common name agrees",
)
# The evidence in bits at which the odds are measured, and how far below and above they look.
BITS = np.arange(-12, 41)
BELOW, ABOVE = 1, 4
# So many lookalikes are expected beyond those seen, so that a handful of cases shows nothing.
UNSEEN = 3
FEWEST_DECOYS = 30


@dataclass(eq=False)
class Lookalikes:
    model: Model
    profiles: Profiles
    # For no conflict and for each excusable one: the log odds at each of `BITS`.
    odds: np.ndarray = field(init=False)

    def fit(
        self,
        groups: Groups,
        open_links: tuple[np.ndarray, np.ndarray],
        tried: tuple[np.ndarray, np.ndarray],
    ) -> bool:
        """`tried` has every candidate of a sample of the profiles. True if any link gains."""
        profiles, of_profile = self.profiles, groups.of_profile
        is_placed, everyone = profiles.is_listed[of_profile], np.arange(len(of_profile))
        leftovers = np.flatnonzero(~is_placed & (of_profile == everyone))
        others, probes = tried
        decoys = distinct(probes[is_placed[probes] & ~profiles.is_listed[probes]])
        left, known = (
            np.bincount(profiles.source[own], minlength=len(profiles.starts))
            for own in (leftovers, decoys)
        )
        self._is_measured = known >= FEWEST_DECOYS
        self._born = profiles.years[BORN]
        alone = of_profile.copy()
        alone[decoys] = decoys
        is_other = np.isin(probes, decoys) & (of_profile[others] != of_profile[probes])
        seen = self._tally(groups, *open_links, np.ones(len(left)))
        weights = left / np.maximum(known, 1)
        expected = self._tally(
            Groups(self.model, alone),
            of_profile[others[is_other]],
            probes[is_other],
            weights,
        )
        # Where a decoy stands for many leftovers, so does each lookalike that is lacking by chance.
        measured = left * self._is_measured
        unseen = UNSEEN * max(1.0, float(measured @ weights / max(measured.sum(), 1)))
        odds = np.maximum(seen - expected, 1e-9) / (expected + unseen)
        self.odds = np.maximum.accumulate(np.log2(odds), axis=1)
        return bool((self.odds > 0).any())

    def bits(self, pairs: Compared, evidence: np.ndarray, is_alone: np.ndarray) -> np.ndarray:
        """The log odds that these pairs have at least, given the bits of their fields.

        `is_alone` tells where nothing has joined the roster row yet.
        """
        found = np.full(len(pairs), -np.inf, np.float32)
        asked, kinds = self._kinds(pairs, evidence, is_alone)
        found[asked] = self.odds[kinds, _place(evidence[asked])]
        return found

    def _tally(
        self, groups: Groups, upper: np.ndarray, lower: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """How many of the lower groups have their best roster row at about each of `BITS`."""
        count = len(groups.of_profile)
        is_asked = self.profiles.is_listed[upper] & ~self.profiles.is_listed[lower]
        lower, upper = np.divmod(
            distinct((lower.astype(np.int64) * count + upper)[is_asked]), count
        )
        pairs, _ = groups.compare(upper, lower)
        evidence = self.model.parts(pairs).sum(axis=0) + self.model.prior
        order = np.lexsort((-evidence, lower))
        best = order[np.diff(lower[order], prepend=-1) > 0]
        asked, kinds = self._kinds(pairs[best], evidence[best], groups.sizes[upper[best]] == 1)
        counts = np.zeros((len(EXCUSABLE) + 1, len(BITS)))
        best = best[asked]
        np.add.at(
            counts, (kinds, _place(evidence[best])), weights[self.profiles.source[lower[best]]]
        )
        gap = BITS[:, None] - BITS
        return counts @ ((gap >= -BELOW) & (gap <= ABOVE))

    def _kinds(
        self, pairs: Compared, evidence: np.ndarray, is_alone: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of a leftover and a roster row with at most one conflict, and its number."""
        profiles, conflicts = self.profiles, self.model.conflicts
        asked = profiles.is_listed[pairs.first] & ~profiles.is_listed[pairs.second]
        asked &= (evidence >= BITS[0]) & self._is_measured[profiles.source[pairs.second]]
        # A son is often missing from the roster that lists his father.
        asked &= ~(np.abs(self._born[pairs.first] - self._born[pairs.second]) >= GENERATION)
        for given in self.model.fields:
            if isinstance(given, GivenName):
                # So is the wife of a man on it, however many such rows there are.
                asked &= ~given.names_others(pairs.first) & ~given.names_others(pairs.second)
        pairs = pairs[asked]
        # So is a twin. Another given name passes for a nickname only where those are the rule and
        # nobody has a better claim, or where the two were hired on one day.
        is_no_twin = is_alone[asked] & conflicts.middle_names_serve
        is_no_twin |= (pairs.levels[conflicts.careers] == SAME).any(axis=0)
        kinds = np.zeros(len(pairs), int)
        for words, has_it in conflicts.each(pairs.levels, pairs.rarity, pairs.first):
            has_it = has_it & pairs.doubted
            is_excusable = (words in EXCUSABLE) & (is_no_twin | (words != OTHER_GIVEN_NAME))
            own = EXCUSABLE.index(words) + 1 if words in EXCUSABLE else -1
            kinds[has_it] = np.where((kinds == 0) & is_excusable, own, -1)[has_it]
        return np.flatnonzero(asked)[kinds >= 0], kinds[kinds >= 0]


def _place(evidence: np.ndarray) -> np.ndarray:
    return (np.floor(evidence).clip(BITS[0], BITS[-1]) - BITS[0]).astype(int)
