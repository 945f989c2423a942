"""What a scorer hands over, and what can become of each pair."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

PairTest = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class ScoredPairs:
    """Candidate pairs, each once, as row positions in the left and right tables."""

    left: np.ndarray
    right: np.ndarray
    scores: np.ndarray
    # Each field's part in the score of any pairs, computed only for the pairs that people see.
    explain: Callable[[np.ndarray, np.ndarray], Mapping[str, np.ndarray]]
    # Orders rivals whose scores have saturated. The scores do that otherwise.
    strength: np.ndarray | None = None
    # The right table's name for a column of the left one, where they differ.
    columns: Mapping[str, str] = field(default_factory=dict)
    # Needed only if candidates with low scores were left out.
    was_candidate: PairTest | None = None
    # Which pairs only a verdict may bring into one cluster.
    apart: np.ndarray | None = None
    # What speaks against any pairs whatever else they share, in words. Empty where nothing does.
    conflicts: Callable[[np.ndarray, np.ndarray], list[str]] | None = None
    # The left and right column behind a part of the score that is not named after one.
    sources: Mapping[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Edges:
    """Pairs as positions in `Records`, where the right table's rows follow the left one's."""

    a: np.ndarray
    b: np.ndarray
    scores: np.ndarray
    strength: np.ndarray

    def __getitem__(self, chosen: np.ndarray | slice) -> "Edges":
        return Edges(self.a[chosen], self.b[chosen], self.scores[chosen], self.strength[chosen])

    def __len__(self) -> int:
        return len(self.a)


class Outcome(IntEnum):
    MATCH = 0
    SAME_BY_VERDICT = 1
    BELOW_THRESHOLD = 2
    TIED_WITH_A_RIVAL = 3
    WEAK_LINK = 4
    UNSURE_BY_VERDICT = 5
    BEATEN_BY_A_RIVAL = 6
    BREAKS_A_CONSTRAINT = 7
    DIFFERENT_BY_VERDICT = 8
    LOW_SCORE = 9

    @property
    def reason(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def status(self) -> str:
        if self in ACCEPTED:
            return "match"
        return "possible match" if self in POSSIBLE else "non-match"


ACCEPTED = (Outcome.MATCH, Outcome.SAME_BY_VERDICT)
POSSIBLE = (
    Outcome.BELOW_THRESHOLD,
    Outcome.TIED_WITH_A_RIVAL,
    Outcome.WEAK_LINK,
    Outcome.UNSURE_BY_VERDICT,
)
