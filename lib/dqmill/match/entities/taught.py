"""Letting verdicts correct the model that profiles are compared by."""

from collections.abc import Sequence

import numpy as np
from dqmill.match.competition import HOPELESS, probabilities
from dqmill.match.learn.model import Model
from dqmill.match.pairs import Evidence, ScoredPairs
from dqmill.match.rulings import Rulings
from dqmill.match.teaching import SURE, fit_lessons

SAMPLED_PAIRS = 60_000


def teach(model: Model, candidates: Sequence[np.ndarray], rulings: Rulings) -> None:
    """Correct a model of one table, given a sample of its candidates.

    Rivals are not in view here, and a sure pair that was refused most likely lost to one.
    """
    judged = np.concatenate([rulings.same, rulings.different])
    if not len(judged):
        return
    first, second = (ends[candidates[0] < candidates[1]] for ends in candidates)
    stride = len(first) // SAMPLED_PAIRS + 1
    seen = model.compare(
        np.append(judged[:, 0], first[::stride]), np.append(judged[:, 1], second[::stride])
    )
    bits = model.bits(seen)
    answers = np.full(len(seen), np.nan)
    answers[: len(judged)] = np.arange(len(judged)) < len(rulings.same)
    scores = probabilities(bits, seen.first, seen.second, "many-to-many")

    def evidence(left: np.ndarray, right: np.ndarray) -> dict[str, Evidence]:
        return model.evidence(model.compare(left, right))

    pairs = ScoredPairs(seen.first, seen.second, scores, lambda *_: {}, bits, evidence=evidence)
    telling = np.flatnonzero(
        ((answers == 1) | ((answers == 0) & (scores < SURE))) & (bits > HOPELESS)
    )
    model.lessons = fit_lessons(pairs, answers, telling, "many-to-many")
