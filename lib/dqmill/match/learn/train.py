"""Learning the weights without labels, by expectation and maximisation."""

import numpy as np
from dqmill.match.comparisons.base import SAME
from dqmill.match.learn.chance import (
    FEW_FIELDS,
    PRIOR_PAIRS,
    Dependence,
    among_lookalikes,
    at_random,
)
from dqmill.match.learn.model import Compared, Model
from dqmill.match.learn.rivals import choose_links, prior_bits, probabilities, smaller_picks

ROUNDS = 12
# The priors count as this many true pairs.
PRIOR_MATCHES = 30
# A loose level holds at most this many times its prior share of true pairs.
MOST_DRIFT = 2.5
MOST_TYPOS = 0.5


class Trainer:
    """Starts a model from the priors. It will learn from the given share of the records."""

    pairs: Compared
    chances: np.ndarray
    names_agree: np.ndarray

    def __init__(self, model: Model, share: float, links: str | None) -> None:
        self.model, self.share = model, share
        space, fields = model.space, model.fields
        self.stated_links = "many-to-many" if space.right is None else links
        self.links = self.stated_links or smaller_picks(space)
        self.matches = max(min(space.left, space.right or space.left) / 4, 0.5)
        self.by_chance, self.filled = at_random(model)
        self.lookalikes = [
            among_lookalikes(field, space) if len(fields) <= FEW_FIELDS else None
            for field in fields
        ]
        self.priors = [np.array([level.among_matches for level in f.levels]) for f in fields]
        self.among_matches = [priors / priors.sum() for priors in self.priors]
        self._set_weights([np.zeros(len(priors)) for priors in self.priors])

    def train(self, pairs: Compared, counted: np.ndarray) -> None:
        """Pairs that are not `counted` are there only as rivals to those that are."""
        model, self.pairs = self.model, pairs
        self.names_agree = model.names_agree(pairs)
        dependence = Dependence(model)
        totals = [self._count(number, counted) for number in range(len(model.fields))]
        for turn in range(ROUNDS):
            if turn in (0, 2, 6):
                model.caps = dependence.caps(self.among_matches, self.by_chance)
            parts = model.parts(pairs)
            if turn in (2, 6) and model.conflicts.about_people:
                bits = model.undoubted_bits(parts)
                chances = probabilities(bits, pairs.first, pairs.second, self.links) * counted
                model.doubt = model.conflicts.doubt(chances, pairs.levels, pairs.conflict)
            bits = model.bits(pairs, parts if turn else model.forgiving(parts))
            if turn in (2, 6) and not self.stated_links:
                self.links = choose_links(model.space, bits, pairs.first, pairs.second, counted)
            self.chances = probabilities(bits, pairs.first, pairs.second, self.links) * counted
            self._maximise(parts, totals)

    def _maximise(self, parts: np.ndarray, totals: list[np.ndarray]) -> None:
        model, chances = self.model, self.chances
        self.matches = (chances.sum() + 0.5) / self.share
        relatives = model.as_relatives(parts)
        if relatives is not None:
            model.relatives = ((chances * relatives).sum() + 3) / (chances.sum() + 10)
        matched = [self._count(number, chances) for number in range(len(totals))]
        # Left to themselves, "true pairs" drift to mean one family, one race or one subject. So
        # the other fields learn only from pairs whose names agree, and no name may stray far.
        named = chances * self.names_agree
        for number, (field, priors) in enumerate(zip(model.fields, self.priors, strict=True)):
            counts = matched[number] if number in model.names else self._count(number, named)
            learned = counts + PRIOR_MATCHES * priors
            learned /= learned.sum()
            loose = slice(field.loose_from, None)
            learned[loose] = np.minimum(learned[loose], MOST_DRIFT * priors[loose])
            if field.near_is_typo:
                # Typos are rarer than what they are typos of. Serial numbers only look like them.
                learned[1:-1] = np.minimum(learned[1:-1], MOST_TYPOS * learned[SAME])
            if len(totals) == 1:
                # One field alone shows how many true pairs agree, but not how the rest differ.
                learned[1:] = priors[1:] * (1 - learned[SAME]) / priors[1:].sum()
            self.among_matches[number] = learned
        self._set_weights([total - own for total, own in zip(totals, matched, strict=True)])

    def _set_weights(self, unmatched: list[np.ndarray]) -> None:
        model = self.model
        model.prior = prior_bits(model.space, self.links, self.matches)
        model.weights = []
        for n, matched in enumerate(self.among_matches):
            if fixed := model.fields[n].fixed_weights:
                model.weights.append(np.array(fixed))
                continue
            # A level too rare for the random pairs to show is still seen among the candidates.
            seen = self.lookalikes[n]
            if seen is None:
                seen = unmatched[n] / (
                    self.share * self.filled[n] * model.space.pairs + PRIOR_PAIRS
                )
            ratios = _never_rising(
                matched, np.maximum(self.by_chance[n], seen), model.fields[n].graded_from
            )
            ratios[SAME], ratios[-1] = matched[SAME], min(ratios[-1], 1)
            model.weights.append(np.log2(ratios))

    def _count(self, number: int, weights: np.ndarray) -> np.ndarray:
        levels = len(self.model.fields[number].levels)
        return np.bincount(self.pairs.levels[number] + 1, weights, levels + 1)[1:]


def _never_rising(matched: np.ndarray, by_chance: np.ndarray, start: int) -> np.ndarray:
    """The ratios, with neighbouring levels pooled wherever less agreement would count for more."""
    pools: list[np.ndarray] = []
    for level in zip(matched[start:], by_chance[start:], np.ones(len(matched)), strict=False):
        pools.append(np.array(level))
        while len(pools) > 1 and pools[-1][0] * pools[-2][1] > pools[-2][0] * pools[-1][1]:
            pools.append(pools.pop() + pools.pop())
    graded = [ours / theirs for ours, theirs, levels in pools for _ in range(int(levels))]
    return np.append(matched[:start] / by_chance[:start], graded)
