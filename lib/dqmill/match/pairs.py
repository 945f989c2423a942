"""What a scorer hands over, and what can become of each pair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from dqmill.match.graph import pair_keys
from dqmill.match.records import Records
from dqmill.match.rulings import Rulings
from dqmill.notes import counted

PairTest = Callable[[np.ndarray, np.ndarray], np.ndarray]

# The parts of a learned score that are no field's.
PRIOR, CONFLICT = "prior", "conflict"
# What verdicts taught. For each part of a score, the bits to add at each of its levels,
# and under `SCALE`, those to add for each bit that it has.
SCALE = "per bit"
Lessons = dict[str, dict[str, float]]


class Evidence(NamedTuple):
    """One part of some pairs' scores: its bits, and its level as a place in `names`, or -1."""

    bits: np.ndarray
    levels: np.ndarray
    names: Sequence[str]

    def correction(self, lesson: Mapping[str, float]) -> np.ndarray:
        """The bits that a lesson adds."""
        by_level = np.array([*(lesson.get(name, 0) for name in self.names), 0], float)
        return self.bits * lesson.get(SCALE, 0) + by_level[self.levels]


def parts_of(
    evidence: Callable[[np.ndarray, np.ndarray], Mapping[str, Evidence]],
    left: np.ndarray,
    right: np.ndarray,
) -> dict[str, np.ndarray]:
    """Each part's bits. A conflict is a part only of the pairs that have one."""
    found = dict(evidence(left, right))
    conflict = found.pop(CONFLICT, None)
    parts = {name: own.bits for name, own in found.items()}
    if conflict and (conflict.levels >= 0).any():
        parts[CONFLICT] = np.where(conflict.levels >= 0, conflict.bits, np.nan)
    return parts


class Errors(NamedTuple):
    """The numbers of pairs that are expected to be decided wrongly."""

    false_links: float
    missed_links: float

    def __str__(self) -> str:
        false, missed = (counted(round(count), "link") for count in self)
        return f"Expect about {false} to be false, and at least {missed} to be missed."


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
    # What verdicts can teach about. With it, `strength` is log odds in bits, and a score a chance.
    evidence: Callable[[np.ndarray, np.ndarray], Mapping[str, Evidence]] | None = None
    about_people: bool = True
    # For each of the `Records`: the position of the first that is equal to it, and its rows.
    profiles: np.ndarray | None = None
    sizes: np.ndarray | None = None
    # The columns of each table that say who a record is about. Where none are named, all do.
    identifying: Sequence[Sequence[str]] = ((), ())

    def profiles_of(self, records: Records) -> np.ndarray:
        return np.arange(records.count) if self.profiles is None else self.profiles


@dataclass(frozen=True)
class Edges:
    """Pairs as positions in `Records`, where the right table's rows follow the left one's."""

    a: np.ndarray
    b: np.ndarray
    scores: np.ndarray
    strength: np.ndarray

    def __getitem__(self, chosen: np.ndarray | slice) -> "Edges":
        return Edges(self.a[chosen], self.b[chosen], self.scores[chosen], self.strength[chosen])

    def __add__(self, other: "Edges") -> "Edges":
        return Edges(*map(np.append, vars(self).values(), vars(other).values()))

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


@dataclass(repr=False, eq=False)
class DecidedPairs:
    """Every pair that is shown to people, with its outcome."""

    records: Records
    scored: ScoredPairs
    rulings: Rulings
    edges: Edges
    outcomes: np.ndarray
    labels: np.ndarray | None
    threshold: float
    lower_bound: float
    settings: Mapping[str, Any]
    lessons: Lessons = field(default_factory=dict, kw_only=True)
    # None where scores are similarities, and no chances.
    errors: Errors | None = field(default=None, kw_only=True)
    # Names the tables and these scores of them, so that an audit does not outlive its links.
    audit_name: str = field(default="", kw_only=True)

    # Whether an answer always moves the first record's cluster, and never the second's.
    left_moves: ClassVar[bool] = False

    def columns_of(self, field: str) -> tuple[str, str]:
        """The left and right column that a field is read from."""
        return self.scored.sources.get(field, (field, self.records.right_names.get(field, field)))

    def count(self, *outcomes: Outcome) -> int:
        return int(np.isin(self.outcomes, outcomes).sum())

    def ranked(self, *outcomes: Outcome) -> np.ndarray:
        """The edges with these outcomes, strongest first and then by id."""
        chosen = np.flatnonzero(np.isin(self.outcomes, outcomes))
        a, b = self.rows(chosen)
        by_id = self.records.right.id_order(b), self.records.left.id_order(a)
        return chosen[np.lexsort((*by_id, -self.edges.strength[chosen]))]

    def rows(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The edges' rows in the left and right tables. In one table, the lower id is left."""
        a, b = self.edges.a[chosen], self.edges.b[chosen] - self.records.right.start
        if not self.records.is_dedupe:
            return a, b
        rank_a, rank_b = np.split(self.records.left.id_order(np.concatenate([a, b])), 2)
        return np.where(rank_a < rank_b, a, b), np.where(rank_a < rank_b, b, a)

    def was_candidate(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        start = self.records.right.start
        if self.scored.was_candidate:
            return self.scored.was_candidate(a, b - start)
        compared = pair_keys(self.scored.left, self.scored.right + start)
        return pd.Index(pair_keys(a, b)).isin(compared)

    def reasons(self, chosen: np.ndarray) -> np.ndarray:
        """Why each edge has its outcome. A conflict says more than the low score that it causes."""
        outcomes = self.outcomes[chosen]
        reasons = np.array([outcome.reason for outcome in Outcome], object)[outcomes]
        low = np.flatnonzero(outcomes == Outcome.BELOW_THRESHOLD)
        if self.scored.conflicts and len(low):
            for at, words in zip(low, self.scored.conflicts(*self.rows(chosen[low])), strict=True):
                if words:
                    reasons[at] = f"conflict ({words})"
        return reasons

    def table(self, chosen: np.ndarray) -> pd.DataFrame:
        a, b = self.rows(chosen)
        return pd.DataFrame(
            {
                "left_id": self.records.left.frame.index.to_flat_index().take(a),
                "right_id": self.records.right.frame.index.to_flat_index().take(b),
                "score": self.edges.scores[chosen],
                "reason": pd.array(self.reasons(chosen), dtype="str"),
            }
        )


def doubt_order(
    scores: np.ndarray, is_possible: np.ndarray, threshold: np.ndarray | float
) -> np.ndarray:
    """Most doubtful first: pairs held back despite their score, then by distance from threshold."""
    held_back = is_possible & (scores >= threshold)
    return np.argsort(np.where(held_back, -1, abs(scores - threshold)), kind="stable")
