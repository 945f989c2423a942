"""What verdicts teach: a correction to every field's weights, by Bayesian logistic regression.

The weights that were learned without labels are the prior mean. The fit is to the set of
verdicts, so their order cannot matter.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from dqmill.match.competition import competing_odds, probabilities
from dqmill.match.graph import pair_keys
from dqmill.match.pairs import CONFLICT, PRIOR, SCALE, Evidence, Lessons, ScoredPairs
from dqmill.match.records import Records
from dqmill.match.rulings import Rulings

# How far the weights may be off, as standard deviations in bits: the prior, a level of a field,
# and a conflict. Then as shares: the bits of one field, and those of all together.
PRIOR_SPREAD, LEVEL_SPREAD, CONFLICT_SPREAD = 2.5, 1.5, 2.0
FIELD_SPREAD, COMMON_SPREAD = 0.2, 0.25
# How much alike the corrections of two neighbouring levels are.
NEIGHBOURLY = 0.7
# The share of verdicts that are mistakes.
MISTAKES = 0.02
# What is left of the most surprising verdict, so that no single one can move much.
BOLDEST = 0.25
# So many pairs that score above this, and as many as far below, each count as part of a verdict.
ANCHORS, SURE, ANCHOR_WEIGHT = 100, 0.99, 0.2
STEPS, TRUST_REVIEWS = 24, (5, 10, 15)
# The most bits by which one step may move a judged pair.
LONGEST_STEP = 3
TYPICAL_PAIRS = 2000
BATCH = 400_000
DIGITS = 3
NATS = np.log(2)


class Features:
    """Pairs as rows of numbers, whose product with a correction is the bits that it adds."""

    def __init__(self, pairs: ScoredPairs) -> None:
        assert pairs.evidence
        self.evidence = pairs.evidence
        typical = spread_over(pairs.scores * (1 - pairs.scores) + 1e-9, TYPICAL_PAIRS)
        seen = self.evidence(pairs.left[typical], pairs.right[typical])
        self.names = [(part, name) for part, own in seen.items() for name in (SCALE, *own.names)]
        # Measured from a typical doubtful pair, a change of scale leaves the threshold in place.
        self.centre = _columns(seen).mean(axis=0) * [name == SCALE for _, name in self.names]
        self.covariance = _prior_covariance(seen)

    def of(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if not len(left):
            return np.zeros((0, len(self.names)))
        return _columns(self.evidence(left, right)) - self.centre

    def lessons(self, correction: np.ndarray) -> Lessons:
        found: dict[str, dict[str, float]] = {}
        for (part, name), bits in zip(self.names, correction, strict=True):
            if part == PRIOR and name != SCALE:
                bits -= self.centre @ correction
            if bits := round(float(bits), DIGITS):
                found.setdefault(part, {})[name] = bits
        return found


def spread_over(weights: np.ndarray, count: int) -> np.ndarray:
    """A systematic sample, in which each item is as likely as its weight."""
    total = np.cumsum(weights)
    return np.searchsorted(total, (np.arange(count) + 0.5) * total[-1] / count)


def _columns(seen: Mapping[str, Evidence]) -> np.ndarray:
    blocks = [(own.bits, own.levels[:, None] == np.arange(len(own.names))) for own in seen.values()]
    return np.column_stack([columns for block in blocks for columns in block]).astype(float)


def _prior_covariance(seen: Mapping[str, Evidence]) -> np.ndarray:
    sizes = np.array([len(own.names) + 1 for own in seen.values()])
    scales = np.cumsum(sizes) - sizes
    covariance = np.zeros((sizes.sum(), sizes.sum()))
    covariance[np.ix_(scales, scales)] = COMMON_SPREAD**2 + FIELD_SPREAD**2 * np.eye(len(sizes))
    for part, start, size in zip(seen, scales, sizes, strict=True):
        levels = np.arange(start + 1, start + size)
        apart = abs(levels[:, None] - levels)
        if part == PRIOR:
            own = np.full(apart.shape, PRIOR_SPREAD**2)
        elif part == CONFLICT:
            own = CONFLICT_SPREAD**2 * np.where(apart, 0.25, 1)
        else:
            own = LEVEL_SPREAD**2 * NEIGHBOURLY**apart
        covariance[np.ix_(levels, levels)] = own
    return covariance


def judged_pairs(pairs: ScoredPairs, records: Records, rulings: Rulings) -> np.ndarray:
    """For each scored pair: 1 if it was called the same, 0 if different, and otherwise NaN."""
    keys = pd.Index(pair_keys(pairs.left, pairs.right + records.right.start))
    answers = np.full(len(keys), np.nan)
    for answer, judged in enumerate((rulings.different, rulings.same)):
        answers[keys.isin(pair_keys(*judged.T))] = answer
    return answers


def learn_lessons(pairs: ScoredPairs, records: Records, rulings: Rulings, links: str) -> Lessons:
    if not (pairs.evidence and (len(rulings.same) or len(rulings.different))):
        return {}
    answers = judged_pairs(pairs, records, rulings)
    a, b = pairs.left, pairs.right + records.right.start
    judged = np.flatnonzero(~np.isnan(answers))
    # An answer counts once, however many equal rows it covers.
    profile = pairs.profiles_of(records)
    judged = judged[np.unique(pair_keys(profile[a[judged]], profile[b[judged]]), True)[1]]
    return fit_lessons(pairs, answers, judged, links)


def fit_lessons(pairs: ScoredPairs, answers: np.ndarray, judged: np.ndarray, links: str) -> Lessons:
    """`answers` has a place for every pair, and `judged` are those to learn from."""
    if not len(judged):
        return {}
    assert pairs.strength is not None
    a, b = pairs.left, pairs.right
    anchors = np.setdiff1d(_anchors(pairs.scores), np.flatnonzero(~np.isnan(answers)))
    answers[anchors] = pairs.scores[anchors].round()
    near = taken = np.union1d(judged, anchors)
    for _ in range(0 if links == "many-to-many" else 2):
        near = np.flatnonzero(np.isin(a, a[near]) | np.isin(b, b[near]))
    features = Features(pairs)
    seen = features.of(pairs.left[near], pairs.right[near])
    fit = _Fit(seen, pairs.strength[near], a[near], b[near], links)
    asked, is_verdict = np.searchsorted(near, taken), np.isin(taken, judged)
    return features.lessons(fit.to(asked, answers[taken], is_verdict, features.covariance))


def _anchors(scores: np.ndarray) -> np.ndarray:
    """Some pairs beyond doubt either way. Verdicts on hard pairs must not unsettle them."""
    groups = np.flatnonzero(scores > SURE), np.flatnonzero(scores < 1 - SURE)
    return np.concatenate([own[:: len(own) // ANCHORS + 1] for own in groups])


class _Fit:
    """The judged pairs among their rivals. A pair that lost to a rival teaches how they differ."""

    def __init__(
        self, features: np.ndarray, bits: np.ndarray, a: np.ndarray, b: np.ndarray, links: str
    ) -> None:
        self.features, self.bits, self.links = features * NATS, bits, links
        self.a, self.b = (np.unique(end, return_inverse=True)[1] for end in (a, b))

    def to(
        self, asked: np.ndarray, answers: np.ndarray, is_verdict: np.ndarray, covariance: np.ndarray
    ) -> np.ndarray:
        """The likeliest correction, by damped Gauss-Newton steps."""
        precision = np.linalg.inv(covariance)
        correction, trust = np.zeros(len(precision)), np.where(is_verdict, 1, ANCHOR_WEIGHT)
        for step in range(STEPS):
            logits, slopes = self._linearised(correction, asked)
            chances = _logistic(logits)
            pull, firmness = trust * (answers - chances), trust * chances * (1 - chances)
            posterior = np.linalg.inv(precision + (slopes.T * firmness) @ slopes)
            if step in TRUST_REVIEWS:
                variance = np.sum(slopes @ posterior * slopes, axis=1)
                # What the other verdicts alone would say of each pair.
                variance /= np.maximum(1 - firmness * variance, 1e-3)
                expected = expected_chance(logits - pull * variance, variance)
                trust[is_verdict] = _trust(expected[is_verdict], answers[is_verdict])
                continue
            change = posterior @ (slopes.T @ pull - precision @ correction)
            correction += change / max(1, abs(slopes @ change).max() / (LONGEST_STEP * NATS))
        return correction

    def _linearised(
        self, correction: np.ndarray, asked: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log odds of the asked pairs once they compete, and how a correction moves them."""
        bits = self.bits + self.features @ correction / NATS
        odds = competing_odds(bits, self.a, self.b, self.links)
        chances, own = odds / (1 + odds), self.features[asked]
        slopes = own.copy()
        for end, is_free in (self.a, "one-to-many"), (self.b, "many-to-one"):
            if self.links not in (is_free, "many-to-many"):
                weighted = self.features * chances[:, None]
                sums = np.zeros((end.max() + 1, own.shape[1]))
                np.add.at(sums, end, weighted)
                rivals = sums[end[asked]] - weighted[asked]
                shares = np.bincount(end, chances)[end[asked]] - chances[asked]
                # Each rival counts by its chance, given that the pair itself is false.
                unless = np.maximum(1 - chances[asked], shares).clip(1e-9)
                slopes -= rivals / unless[:, None]
        return np.log(odds[asked]), slopes


def _trust(expected: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The chance that each verdict is no mistake, given what the others lead one to expect."""
    fits = np.where(answers == 1, expected, 1 - expected)
    trust = (1 - MISTAKES) * fits / ((1 - MISTAKES) * fits + MISTAKES * (1 - fits))
    trust[np.argmin(fits.round(9))] *= BOLDEST
    return trust


def expected_chance(logits: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The mean chance where the log odds are uncertain, by MacKay's approximation."""
    return _logistic(logits / np.sqrt(1 + np.pi * variance / 8))


def _logistic(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def taught(pairs: ScoredPairs, lessons: Lessons, links: str) -> ScoredPairs:
    """The pairs scored again, with each lesson added to its part of the score."""
    if not (lessons and pairs.evidence and len(pairs.left)):
        return pairs
    evidence = pairs.evidence

    def added(left: np.ndarray, right: np.ndarray) -> dict[str, np.ndarray]:
        parts = evidence(left, right).items()
        return {part: own.correction(lessons.get(part, {})) for part, own in parts}

    def explain(left: np.ndarray, right: np.ndarray) -> dict[str, np.ndarray]:
        more = added(left, right)
        return {part: bits + more[part] for part, bits in pairs.explain(left, right).items()}

    batches = (slice(at, at + BATCH) for at in range(0, len(pairs.left), BATCH))
    more = [sum(added(pairs.left[batch], pairs.right[batch]).values()) for batch in batches]
    bits = pairs.strength + np.concatenate(more)
    return replace(
        pairs,
        scores=probabilities(bits, pairs.left, pairs.right, links).round(6),
        strength=bits.round(3),
        explain=explain,
        apart=None if pairs.apart is None else pairs.apart & (bits <= 0),
    )
