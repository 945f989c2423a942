"""What to ask a person: each doubt once, and first what teaches most or moves most rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from dqmill.match.graph import pair_keys
from dqmill.match.pairs import CONFLICT, POSSIBLE, PRIOR, DecidedPairs, Edges, Outcome
from dqmill.match.teaching import NATS, Features, expected_chance, judged_pairs, spread_over

# Questions are chosen from a sample of this many, by what they teach about as many pairs.
POOL = 3000
# After this many, there is little left to teach, and only the rows moved count.
MOST_TEACHING = 200
# Beside the pairs that an answer teaches about, those that it settles count as this share of
# themselves: between two tables, and where it parts a cluster.
LINKING, PARTING = 0.1, 0.5
# A record's closest partners are its links above this quantile of strength.
CLOSE = 0.75
# What is left of a question's worth for each one about the same record or cluster.
FRESH = 0.5
# Pairs count as doubtful within about this many nats of even odds.
DOUBT_WIDTH = 2.5
# The least doubt that is worth a question.
LEAST_DOUBT = 1e-6
# A field speaks for or against a pair from this many bits, or from and below these similarities.
TELLING_BITS, SIMILAR, DISSIMILAR = 1, 0.9, 0.8
MOST_NAMED = 3

HELD_BACK = {
    Outcome.TIED_WITH_A_RIVAL: "Another record fits as well.",
    Outcome.BEATEN_BY_A_RIVAL: "Another record fits better.",
    Outcome.WEAK_LINK: "The records that are linked to them do not fit together.",
    Outcome.BREAKS_A_CONSTRAINT: "A constraint or a verdict keeps them apart.",
    Outcome.UNSURE_BY_VERDICT: "Someone was unsure.",
    Outcome.SAME_BY_VERDICT: "Someone judged them the same.",
    Outcome.DIFFERENT_BY_VERDICT: "Someone judged them different.",
}


@dataclass(frozen=True)
class Questions:
    """Its methods take and give places in `matches.edges`."""

    matches: DecidedPairs

    @classmethod
    def about_every_pair(cls, matches: DecidedPairs) -> "Questions":
        """A pair that scored too low to be shown may still teach that the scores are too low."""
        pairs, shown = matches.scored, matches.edges
        a, b = pairs.left, pairs.right + matches.records.right.start
        low = ~pd.Index(pair_keys(a, b)).isin(pair_keys(shown.a, shown.b))
        if pairs.evidence is None or pairs.strength is None or not low.any():
            return cls(matches)
        edges = shown + Edges(a, b, pairs.scores, pairs.strength)[low]
        outcomes = np.append(matches.outcomes, np.full(low.sum(), Outcome.LOW_SCORE, np.int8))
        return cls(replace(matches, edges=edges, outcomes=outcomes))

    @cached_property
    def _profiles(self) -> np.ndarray:
        return self.matches.scored.profiles_of(self.matches.records)

    def _sides(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What an answer is about: two clusters, or else two profiles."""
        ends, labels = (self._profiles[a], self._profiles[b]), self.matches.labels
        if labels is None:
            return ends
        apart, count = labels[a] != labels[b], self.matches.records.count
        one, other = (
            np.where(apart, labels[row] + count, end) for row, end in zip((a, b), ends, strict=True)
        )
        return one, other

    def once_each(self, ranked: np.ndarray) -> np.ndarray:
        """The middle one of each question's edges. The strongest would flatter two clusters."""
        edges = self.matches.edges[ranked]
        question, _ = pd.factorize(pair_keys(*self._sides(edges.a, edges.b)))
        sizes = np.bincount(question)
        return ranked[np.argsort(question, kind="stable")[np.cumsum(sizes) - sizes // 2 - 1]]

    def once_for_equal_rows(self, chosen: np.ndarray) -> np.ndarray:
        """The first of these edges for each pair of profiles and outcome."""
        edges = self.matches.edges[chosen]
        keys = pair_keys(self._profiles[edges.a], self._profiles[edges.b])
        seen = pd.DataFrame({"pair": keys, "outcome": self.matches.outcomes[chosen]})
        return chosen[~seen.duplicated().to_numpy()]

    def random_links(self, count: int) -> np.ndarray:
        """Links that their scores made, in an order that their ids fix and nothing can favour."""
        matches = self.matches
        chosen = self.once_for_equal_rows(matches.ranked(Outcome.MATCH))
        a, b = matches.rows(chosen)
        ids = matches.records.left.text_ids[a] + "\t" + matches.records.right.text_ids[b]
        return chosen[np.argsort(pd.util.hash_array(ids.to_numpy()), kind="stable")[:count]]

    def unanswered(self, *outcomes: Outcome) -> np.ndarray:
        """An edge for each question that has no verdict."""
        matches, rulings = self.matches, self.matches.rulings
        chosen = self.once_each(matches.ranked(*outcomes))
        judged = np.concatenate([rulings.same, rulings.different, rulings.unsure])
        keys = pair_keys(*self._sides(matches.edges.a[chosen], matches.edges.b[chosen]))
        return chosen[~pd.Index(keys).isin(pair_keys(*self._sides(*judged.T)))]

    def rows_moved(self, chosen: np.ndarray) -> np.ndarray:
        """The rows that an answer puts on, or takes off, a person."""
        matches, edges = self.matches, self.matches.edges[chosen]
        sizes, count = matches.scored.sizes, matches.records.count
        rows = np.bincount(self._profiles, sizes, count)
        one, other = self._sides(edges.a, edges.b)
        if matches.labels is None:
            return np.maximum(rows[one], rows[other]).astype(int)
        rows = np.append(rows, np.bincount(matches.labels, sizes, count))
        return np.minimum(rows[one], rows[one if matches.left_moves else other]).astype(int)

    def _reach(self, chosen: np.ndarray) -> np.ndarray:
        """The pairs that an answer settles by itself."""
        matches, edges = self.matches, self.matches.edges[chosen]
        if matches.labels is None:
            # Much repeated records are peculiar, and would take every question.
            return LINKING * np.sqrt(self.rows_moved(chosen))
        one, other = matches.labels[edges.a], matches.labels[edges.b]
        # Between two clusters, pairs that were never candidates are not at stake.
        every = pair_keys(matches.labels[matches.edges.a], matches.labels[matches.edges.b])
        joined = pd.Series(every).value_counts()[pair_keys(one, other)].to_numpy()
        # Within a cluster, each record would take its closest partners with it.
        close = matches.edges[matches.outcomes == Outcome.MATCH]
        close = close[close.strength >= np.quantile(close.strength, CLOSE)] if len(close) else close
        partners = 1 + np.bincount(np.append(close.a, close.b), minlength=len(matches.labels))
        parted = PARTING * partners[edges.a] * partners[edges.b]
        return np.where(one == other, parted, joined)

    def _doubt(self, chosen: np.ndarray) -> np.ndarray:
        """The chance that each edge was decided wrongly."""
        matches = self.matches
        scores, outcomes = matches.edges.scores[chosen].clip(0, 1), matches.outcomes[chosen]
        if matches.scored.strength is None:
            # A similarity is no chance, and is most in doubt at the threshold.
            return np.where(scores >= matches.threshold, 1, 0.5) - abs(scores - matches.threshold)
        return np.where(outcomes == Outcome.MATCH, 1 - scores, scores)

    @cached_property
    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """Every possible match that is unanswered, best first, and the number of its question.

        Rivals for one record share a number, and stand together.
        """
        chosen = self.unanswered(*POSSIBLE)
        chosen = self.best(chosen, len(chosen))
        edges = self.matches.edges[chosen]
        one, other = self._sides(edges.a, edges.b)
        claims = np.bincount(np.append(one, other))
        contested = np.where((claims[one] >= claims[other]) | self.matches.left_moves, one, other)
        number = pd.factorize(contested)[0]
        order = np.argsort(number, kind="stable")
        return chosen[order], number[order] + 1

    def doubts_among_rivals(self) -> np.ndarray:
        """The doubts, each question followed by the weaker pairs that compete for its records."""
        matches, (chosen, numbers) = self.matches, self.doubts
        beaten = self.once_for_equal_rows(matches.ranked(Outcome.BEATEN_BY_A_RIVAL))
        places = np.full(len(beaten), len(chosen) + 1)
        for ends, free in (matches.edges.a, "one-to-many"), (matches.edges.b, "many-to-one"):
            if matches.labels is None and matches.settings.get("links") != free:
                first = np.full(matches.records.count, len(chosen) + 1)
                np.minimum.at(first, ends[chosen], numbers)
                places = np.minimum(places, first[ends[beaten]])
        near = places <= len(chosen)
        order = np.argsort(np.append(numbers, places[near]), kind="stable")
        return np.append(chosen, beaten[near])[order]

    def rival(self, edge: int) -> int | None:
        """The best other pair for one of its records, where such a pair holds this one back."""
        edges, profiles = self.matches.edges, self._profiles
        if self.matches.outcomes[edge] in (Outcome.TIED_WITH_A_RIVAL, Outcome.BEATEN_BY_A_RIVAL):
            for shared, other in (edges.a, edges.b), (edges.b, edges.a):
                near = np.flatnonzero((shared == shared[edge]) & np.isfinite(edges.scores))
                near = near[profiles[other[near]] != profiles[other[edge]]]
                if len(near):
                    return int(near[edges.scores[near].argmax()])
        return None

    def best(self, chosen: np.ndarray, count: int) -> np.ndarray:
        """So many of these edges, the most worth an answer first."""
        rows = self.rows_moved(chosen)
        worth = rows * self._doubt(chosen)
        first = np.zeros(0, int)
        if self.matches.scored.evidence and len(chosen) and count:
            pool = np.unique(spread_over(self._reach(chosen) * self._openness(chosen), POOL))
            first = pool[self._most_telling(chosen[pool], min(count, MOST_TEACHING))]
        rest = np.argsort(-worth, kind="stable")
        return chosen[np.append(first, rest[~np.isin(rest, first)])[:count]]

    def _logits(self, chosen: np.ndarray) -> np.ndarray:
        scores = self.matches.edges.scores[chosen].clip(LEAST_DOUBT, 1 - LEAST_DOUBT)
        return np.log(scores / (1 - scores))

    def _openness(self, chosen: np.ndarray) -> np.ndarray:
        """How likely it is that other weights would decide each edge otherwise."""
        return 1 / np.cosh(self._logits(chosen) / DOUBT_WIDTH) ** 2

    def _most_telling(self, pool: np.ndarray, count: int) -> list[int]:
        """Places in the pool. Each one chosen counts as answered, so the next is unlike it."""
        matches, pairs = self.matches, self.matches.scored
        features = Features(pairs)
        judged = np.flatnonzero(~np.isnan(judged_pairs(pairs, matches.records, matches.rulings)))
        known = features.of(pairs.left[judged], pairs.right[judged]) * NATS
        firmness = pairs.scores[judged] * (1 - pairs.scores[judged])
        covariance = np.linalg.inv(np.linalg.inv(features.covariance) + known.T * firmness @ known)

        scored = np.flatnonzero(np.isfinite(matches.edges.scores))
        stakes = self._openness(scored)
        affected = features.of(*matches.rows(scored[spread_over(stakes, POOL)])) * NATS
        # The pairs decided wrongly fall by about this much for each unit of their variance.
        at_stake = affected.T @ affected * stakes.sum() / POOL / (16 * DOUBT_WIDTH)

        asked, logits = features.of(*matches.rows(pool)) * NATS, self._logits(pool)
        reach = self._reach(pool)
        is_match = matches.outcomes[pool] == Outcome.MATCH
        groups = self._profiles if matches.labels is None else matches.labels
        one, other = groups[matches.edges.a[pool]], groups[matches.edges.b[pool]]
        shifts = asked @ covariance
        effects = shifts @ at_stake
        fresh = np.ones(len(pool))
        picked: list[int] = []
        for _ in range(min(count, len(pool))):
            variance = np.einsum("ij,ij->i", shifts, asked)
            chance = expected_chance(logits, variance)
            firm = chance * (1 - chance) / np.sqrt(1 + np.pi * variance / 8)
            gain = firm / (1 + firm * variance)
            teaches = gain * np.einsum("ij,ij->i", shifts, effects)
            worth = fresh * (teaches + reach * np.where(is_match, 1 - chance, chance))
            worth[picked] = -1
            picked.append(pick := int(np.argmax(worth.round(9))))
            alike = (gain[pick] * (asked @ shifts[pick]))[:, None]
            shifts, effects = shifts - alike * shifts[pick], effects - alike * effects[pick]
            # An answer about a record says much about its other pairs.
            fresh[np.isin(one, (one[pick], other[pick]))] *= FRESH
            fresh[np.isin(other, (one[pick], other[pick]))] *= FRESH
        return picked

    def sentences(self, chosen: np.ndarray) -> list[str]:
        """Why each edge has its outcome."""
        matches = self.matches
        if not len(chosen):
            return []
        rows, scored = matches.rows(chosen), matches.scored
        parts = {str(k): v for k, v in scored.explain(*rows).items() if k not in (PRIOR, CONFLICT)}
        names = np.array(list(parts), object)
        table = np.array(list(parts.values()), float).reshape(len(names), len(chosen)).T
        high, low = (SIMILAR, DISSIMILAR) if scored.strength is None else (TELLING_BITS, 0)
        conflicts = scored.conflicts(*rows) if scored.conflicts else [""] * len(chosen)
        found = []
        for own, conflict, edge in zip(table, conflicts, chosen, strict=True):
            order, outcome = np.argsort(-own), Outcome(matches.outcomes[edge])
            alike, unlike = names[order[own[order] >= high]], names[order[own[order] < low]][::-1]
            why = HELD_BACK.get(outcome, "")
            if not why and outcome != Outcome.MATCH:
                why = f"Against them: {conflict}." if conflict else self._why_low(edge)
            found.append(f"{_likeness([*alike], [*unlike])} {why}".strip())
        return found

    def _why_low(self, edge: int) -> str:
        strength = self.matches.edges.strength[edge]
        alone = 1 / (1 + np.exp2(-np.clip(strength, -200, 200)))
        if self.matches.scored.strength is not None and alone >= self.matches.threshold:
            return "Another record fits too."
        return "That is too little to be sure."

    def table(self, chosen: np.ndarray) -> pd.DataFrame:
        reasons = pd.array(self.sentences(chosen), dtype="str")
        found = self.matches.table(chosen).assign(reason=reasons)
        found.insert(3, "rows", self.rows_moved(chosen))
        return found


def _likeness(alike: Sequence[str], unlike: Sequence[str]) -> str:
    clauses = [
        f"{verb} in {_listed(names[:MOST_NAMED])}"
        for verb, names in (("are alike", alike), ("differ", unlike))
        if len(names)
    ]
    return f"They {', but '.join(clauses)}." if clauses else "No field tells much."


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
