"""Which pairs to ask a person about."""

import numpy as np
from dqmill.match.pairs import POSSIBLE, DecidedPairs, Outcome


def best_questions(matches: DecidedPairs, count: int) -> np.ndarray:
    """The edges that are most worth a verdict, best first."""
    chosen = matches.ranked(Outcome.MATCH, *set(POSSIBLE) - {Outcome.UNSURE_BY_VERDICT})
    scores = matches.edges.scores[chosen]
    held_back = (matches.outcomes[chosen] != Outcome.MATCH) & (scores >= matches.threshold)
    doubt = np.where(held_back, 0.5, np.minimum(scores, 1 - scores))
    return chosen[np.argsort(-doubt, kind="stable")[:count]]
