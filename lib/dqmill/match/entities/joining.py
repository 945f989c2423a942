"""Deciding which profiles are one entity, for all tables at once.

Round by round, each group picks its likeliest partner among the groups that tell more than it does.
Partners that cannot be one person compete for it, so a record that fits two goes to neither.
"""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np
from dqmill.match.comparisons.base import MISSING
from dqmill.match.entities.candidates import Pairs
from dqmill.match.entities.groups import Groups
from dqmill.match.entities.lookalikes import Lookalikes
from dqmill.match.entities.profiles import Profiles
from dqmill.match.graph import all_pairs_in_blocks, components, distinct, pair_keys
from dqmill.match.learn.model import Compared, Model
from dqmill.match.pairs import Outcome, PairTest
from dqmill.match.rulings import Rulings

BATCH = 200_000
MOST_ROUNDS = 25
# In bits: pairs below this are forgotten, and two rows of one roster start this far behind.
HOPELESS, ROSTER_BITS = -12, 10
# With this much evidence, an id among it, a link need not wait for rivals under other names.
SURE_BITS = 10
# A refused rival is worth telling of from these log odds, and competes within so many bits.
NOTABLE, RIVAL_BITS = -4, 8
# A partner with a conflict counts as a rival with this many bits fewer.
CONFLICT_BITS = 8
# So many groups may join one in a round, as each is held against all the others.
MOST_JOINERS = 40
# Above this score, two partners are not rivals.
LIKELY = 0.5


@dataclass(frozen=True)
class Links:
    """Pairs of groups. `upper` has the lower number, and so tells more."""

    upper: np.ndarray
    lower: np.ndarray
    # The log odds that the two are one, and the evidence that orders rivals once those are high.
    bits: np.ndarray
    strength: np.ndarray
    is_sure: np.ndarray
    # `Outcome.MATCH`, or what bars the pair.
    outcome: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, own.name)[chosen] for own in fields(self)))

    def __add__(self, other: Self) -> Self:
        return self.joined([self, other])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(own).values() for own in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.upper)

    @property
    def keys(self) -> np.ndarray:
        return self.lower.astype(np.int64) << 32 | self.upper

    def bits_between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The links are in the order of their keys. A pair that is absent or barred has no odds."""
        if not len(a):
            return np.zeros(0)
        keys, wanted = self.keys, np.maximum(a, b).astype(np.int64) << 32 | np.minimum(a, b)
        at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        is_open = (keys[at] == wanted) & (self.outcome[at] == Outcome.MATCH)
        return np.where(is_open, self.bits[at], -np.inf)


def link_keys(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """In order and each once, for pairs of groups."""
    return distinct((np.maximum(a, b).astype(np.int64) << 32 | np.minimum(a, b))[a != b])


@dataclass(eq=False)
class Joining:
    """The entities, how each profile came to its own, and the links that were left open."""

    model: Model
    profiles: Profiles
    rulings: Rulings
    allowed: PairTest | None
    threshold: float
    # The groups before each round.
    history: list[np.ndarray] = field(default_factory=list)
    lookalikes: Lookalikes | None = None
    # Fewer, for a roster that shows repeats.
    roster_bits: float = ROSTER_BITS

    def __post_init__(self) -> None:
        count = len(self.profiles)
        self.groups = Groups(self.model, components(count, *self.rulings.same.T).astype(np.int32))
        # For each profile that led a group into another: that group, the round and the score.
        self.joined = np.full(count, -1, np.int32)
        self.round = np.full(count, -1, np.int8)
        self.score, self.bits = np.ones((2, count), np.float32)
        # Groups that fit a partner no better than a namesake of theirs does.
        self.tied = np.zeros(count, bool)
        # The other links that groups had when they joined one.
        self.passed_over: list[Links] = []

    def join_by_name(self, links: Links) -> np.ndarray:
        """Make the sure links. Returns the profiles that must look further."""
        self.links = links
        is_repeat = self.in_one_roster(links.upper, links.lower) & (links.bits > 0)
        if repeats := len(distinct(links.lower[is_repeat])):
            listed = np.count_nonzero(self.profiles.is_listed)
            self.roster_bits = min(ROSTER_BITS, np.log2(listed / repeats) + 1)
        self._join(only_sure=True)
        groups = self.groups.of_profile
        # Two rows of one roster have met by name, and need meet in no other way.
        sources = self.profiles.source[groups]
        return np.flatnonzero(~(self.profiles.is_listed[groups] & (sources == sources[0])))

    def join(self, links: Links) -> None:
        self.links = links
        self._join()

    def find_lookalikes(self, tried: Pairs) -> bool:
        """Whether the open links gain from them. `tried` has every candidate of some profiles."""
        lookalikes = Lookalikes(self.model, self.profiles)
        if (
            self.profiles.is_roster.any()
            and self.model.conflicts.about_people
            and lookalikes.fit(self.groups, (self.links.upper, self.links.lower), tried)
        ):
            self.lookalikes = lookalikes
        return self.lookalikes is not None

    def _join(self, *, only_sure: bool = False) -> None:
        for _ in range(MOST_ROUNDS):
            best, scores = self.picks()
            picks = self.links[best]
            taken = (scores >= self.threshold) & (picks.is_sure | (not only_sure))
            ties = np.count_nonzero(self.tied)
            moving, scores = self._without_clashes(picks[taken], scores[taken])
            if len(moving):
                self._move(moving, scores)
            elif np.count_nonzero(self.tied) == ties:
                return

    def _move(self, moving: Links, scores: np.ndarray) -> None:
        links, before = self.links, self.groups.of_profile
        self.joined[moving.lower], self.score[moving.lower] = moving.upper, scores
        self.round[moving.lower], self.bits[moving.lower] = len(self.history), moving.bits
        is_other = (self.joined[links.lower] >= 0) & (self.joined[links.lower] != links.upper)
        self.passed_over.append(links[is_other & (links.bits > NOTABLE)])
        self.history.append(before)
        after = before.copy()
        after[moving.lower] = moving.upper
        self.groups = Groups(self.model, after[before])
        touched = np.zeros(len(before), bool)
        touched[moving.lower] = touched[moving.upper] = True
        stale = touched[links.lower] | touched[links.upper]
        links = links[~stale] + self.scored(self.between(links.upper[stale], links.lower[stale]))
        self.links = links[np.argsort(links.keys, kind="stable")]

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The keys of the links between these profiles' groups."""
        return link_keys(self.groups.of_profile[first], self.groups.of_profile[second])

    def scored(self, keys: np.ndarray) -> Links:
        """The links that have these keys, but for the hopeless ones."""
        upper, lower = (keys & 0xFFFFFFFF).astype(np.int32), (keys >> 32).astype(np.int32)
        bits, strength = np.empty((2, len(keys)), np.float32)
        is_sure = np.zeros(len(keys), bool)
        model = self.model
        ids = [n for n, own in enumerate(model.fields) if own.is_identifier and own.has_rarity]
        for start in range(0, len(keys), BATCH):
            batch = slice(start, start + BATCH)
            pairs, _ = self.groups.compare(upper[batch], lower[batch])
            parts = model.parts(pairs)
            evidence = parts.sum(axis=0) + model.prior
            bits[batch] = model.bits(pairs, parts)
            if self.lookalikes:
                is_alone = self.groups.sizes[pairs.first] == 1
                least = self.lookalikes.bits(pairs, evidence, is_alone)
                bits[batch] = np.maximum(bits[batch], least)
            strength[batch] = evidence - CONFLICT_BITS * (pairs.doubted & (bits[batch] < 0))
            is_sure[batch] = (strength[batch] > SURE_BITS) & (parts[ids] > 0).any(axis=0)
        links = Links(upper, lower, bits, strength, is_sure, np.zeros(len(keys), np.int8))
        links = links[bits > HOPELESS]
        listed = self.in_one_roster(links.upper, links.lower)
        links.bits[listed] -= self.roster_bits
        links.strength[listed] -= self.roster_bits
        links = links[links.bits > HOPELESS]
        links.outcome[:] = self._bars(links.upper, links.lower)
        return links

    def in_one_roster(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        rosters, groups = self.profiles.in_rosters, self.groups.of_profile
        listed = np.flatnonzero(self.profiles.is_listed)
        moved = listed[groups[listed] != listed]
        if len(moved):
            rosters = rosters.copy()
            np.bitwise_or.at(rosters, groups[moved], rosters[moved])
        return np.asarray((rosters[a] & rosters[b]).any(axis=1))

    def _bars(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        outcome = np.full(len(a), Outcome.MATCH, np.int8)
        if self.allowed and len(a):
            first, second, pair = self.groups.every_pair(a, b)
            outcome[pair[~self.allowed(first, second)]] = Outcome.BREAKS_A_CONSTRAINT
        for judged, bar in (
            (self.rulings.unsure, Outcome.UNSURE_BY_VERDICT),
            (self.rulings.different, Outcome.DIFFERENT_BY_VERDICT),
        ):
            if len(judged):
                outcome[np.isin(pair_keys(a, b), pair_keys(*self.groups.of_profile[judged.T]))] = (
                    bar
                )
        return outcome

    def picks(self) -> tuple[np.ndarray, np.ndarray]:
        """Each group's best link upward, and its score among the rivals."""
        links = self.links
        # A pair that someone was unsure of still competes.
        live = np.flatnonzero(np.isin(links.outcome, (Outcome.MATCH, Outcome.UNSURE_BY_VERDICT)))
        if not len(live):
            return live, np.zeros(0)
        lower, strength = links.lower[live], links.strength[live]
        is_first = np.diff(lower, prepend=-1) > 0
        picker = np.cumsum(is_first) - 1
        behind = np.maximum.reduceat(strength, np.flatnonzero(is_first))[picker] - strength
        top = np.flatnonzero(behind == 0)
        best = live[top[np.diff(picker[top], prepend=-1) > 0]]
        near = np.flatnonzero((behind < RIVAL_BITS) & (live != best[picker]))
        picker, weight = picker[near], np.exp2(-behind[near])
        partner = links.upper[best][picker]
        are_two = 1 / (1 + np.exp2(links.bits_between(partner, links.upper[live[near]])))
        alone = 1 + np.exp2(-links.bits[best].astype(float))
        are_two[are_two < 1 - self.threshold] = 0
        torn = self.tied.copy()
        # A partner that is torn between two people does not bring them together.
        for _ in range(3):
            rivals = np.bincount(picker, weight * np.where(torn[partner], 1, are_two), len(best))
            scores = 1 / (alone + rivals)
            torn[links.lower[best]] |= (scores < self.threshold) & (1 / alone >= self.threshold)
        scores[self.tied[links.lower[best]]] *= LIKELY
        return best, np.where(links.outcome[best] == Outcome.MATCH, scores, 0)

    def _without_clashes(self, picks: Links, scores: np.ndarray) -> tuple[Links, np.ndarray]:
        """The picks that hold in this round. Those that join one group must fit each other too."""
        is_moving = np.zeros(len(self.tied), bool)
        is_moving[picks.lower] = True
        order = np.flatnonzero(~is_moving[picks.upper])
        order = order[np.lexsort((-picks.strength[order], picks.upper[order]))]
        targets = picks.upper[order]
        order = order[np.arange(len(order)) - np.searchsorted(targets, targets) < MOST_JOINERS]
        picks, scores = picks[order], scores[order]
        stronger, weaker = all_pairs_in_blocks(picks.upper, np.arange(len(picks)))
        a, b = picks.lower[stronger], picks.lower[weaker]
        clash = self.in_one_roster(a, b) | (self._bars(a, b) != Outcome.MATCH)
        unsure = np.flatnonzero(~(picks.is_sure[stronger] & picks.is_sure[weaker]))
        clash[unsure] |= self.links.bits_between(a[unsure], b[unsure]) < 0
        stronger, weaker, a, b = (own[clash] for own in (stronger, weaker, a, b))
        waits = np.zeros(len(picks), bool)
        waits[weaker] = True
        is_close = picks.strength[stronger] - picks.strength[weaker] < self._least_margin
        stronger, a, b = stronger[is_close], a[is_close], b[is_close]
        tied = self._are_two(a, b, picks.upper[stronger])
        waits[stronger[tied]] = self.tied[a[tied]] = self.tied[b[tied]] = True
        return picks[~waits], scores[~waits]

    @property
    def _least_margin(self) -> float:
        return float(np.log2(self.threshold / max(1 - self.threshold, 1e-9) + 1e-9))

    def _are_two(self, a: np.ndarray, b: np.ndarray, partner: np.ndarray) -> np.ndarray:
        """Whether two groups are different people, by something on which the partner is silent."""
        found = (self._bars(a, b) != Outcome.MATCH) | self.in_one_roster(a, b)
        if len(a):
            between, toward = (self.groups.compare(own, a)[0] for own in (b, partner))
            parting = [
                (levels == own.DIFFERENT) & (silent == MISSING)
                for own, levels, silent in zip(
                    self.model.fields, between.levels, toward.levels, strict=True
                )
                if not own.is_weak
            ]
            found |= between.doubted & np.any(parting, axis=0)
        return found

    def compare(self, upper: np.ndarray, lower: np.ndarray) -> tuple[Compared, np.ndarray]:
        """As `Groups.compare`, for the groups as they stood when the lower joined another."""
        stages = [*self.history, self.groups.of_profile]
        stage = np.where(self.round[lower] < 0, len(self.history), self.round[lower])
        stages.append(np.arange(len(self.tied)))
        for number, groups in enumerate(stages[:-1]):
            # Two profiles of one group can only be compared by themselves.
            stage[(stage == number) & (groups[upper] == groups[lower])] = len(stages) - 1
        pairs, ends = self.groups.compare(upper[:0], lower[:0])
        for number in np.unique(stage):
            groups, chosen = stages[number], stage == number
            some = Groups(self.model, groups).compare(groups[upper[chosen]], groups[lower[chosen]])
            pairs, ends = pairs + some[0], np.append(ends, some[1], axis=-1)
        back = np.argsort(np.argsort(stage, kind="stable"))
        return pairs[back], ends[..., back]
