"""The steps from tables to scored pairs, each of which can run wherever its input is held."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dqmill.match.comparisons.base import Comparison
from dqmill.match.comparisons.column import Column
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.competition import probabilities
from dqmill.match.graph import are_among
from dqmill.match.learn.blocking import (
    ALL_PAIRS_UP_TO,
    Search,
    choose_keys,
    find_candidates,
    searches,
)
from dqmill.match.learn.blocks import Copies, Space
from dqmill.match.learn.choices import choose_columns, choose_fields, choose_weights, sources
from dqmill.match.learn.fit import guessed_names, mistaken_names
from dqmill.match.learn.model import Compared
from dqmill.match.learn.plan import Plan
from dqmill.match.learn.scoring import Scored, Scorer, between_copies, learn, score, within_groups
from dqmill.match.pairs import Evidence, ScoredPairs, parts_of
from dqmill.match.workers import Workers
from dqmill.notes import say

POSSIBLE = 0.1
# Above a half, so that a record which fits two people does not make them one.
COHESION = 0.55
# From this many records, a run is long enough to say how far it is.
LONG_RUN = 100_000
PAIRS_A_PART = 1_000_000

# Gives the frames by their ids. Only a step may call it.
Tables = Callable[[], list[pd.DataFrame]]


@dataclass(frozen=True)
class Numbering:
    """For each record: its row in its table, and the first record that equals it."""

    rows: np.ndarray
    first_copy: np.ndarray
    left: int

    @property
    def positions(self) -> np.ndarray:
        """Each record's place among the rows of both tables."""
        return self.rows + self.left * (np.arange(len(self.rows)) >= self.left)

    @cached_property
    def _numbers(self) -> np.ndarray:
        numbers = np.empty_like(self.rows)
        numbers[self.positions] = np.arange(len(numbers))
        return numbers

    def of_rows(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The records at these rows of the left and right table, the lower one first."""
        offset = 0 if self.left == len(self.rows) else self.left
        return np.sort([self._numbers[left], self._numbers[right + offset]], axis=0)

    def profiles(self) -> np.ndarray:
        positions, profiles = self.positions, np.empty_like(self.rows)
        profiles[positions] = positions[self.first_copy]
        return profiles


class Scoring(NamedTuple):
    """All that was chosen, learned and scored. The lists are in parts."""

    plan: Plan
    dropped: dict[str, str]
    matches: float
    numbering: Numbering
    scorer: Scorer
    candidates: list[np.ndarray]
    scored: list[list[Scored]]


def learn_and_score(tables: Tables, space: Space, stated: Plan, workers: Workers) -> Scoring:
    progress = say if space.records >= LONG_RUN else lambda _: None
    progress(f"Looking at the columns of {space.records:,} records")
    chosen, fields, copies, by_key, numbering, guessed = workers.run(_study, tables, space, stated)
    plan, dropped, budget = workers.fetch(chosen).values()
    progress("Finding candidates")
    parts = max(min(budget, space.pairs) // PAIRS_A_PART + 1, workers.width)
    candidates = find_candidates(by_key, copies, space, parts, workers)
    del by_key
    progress("Learning weights")
    told, scorer = workers.run(_learn, fields, copies, candidates, guessed, plan)
    plan, matches, better = workers.fetch(told).values()
    if better:
        columns = ", ".join(dict.fromkeys(name for own in better for name in own))
        say(f"Read as people's names, {columns} did not fit the other columns. Starting again.")
        right_kinds = stated.right_kinds | (better[1] if better[1:] else {})
        stated = replace(stated, kinds=stated.kinds | better[0], right_kinds=right_kinds)
        return learn_and_score(tables, space, stated, workers)
    further = partial(within_groups, space) if space.right is None else None
    if plan.links == "many-to-many":
        further = partial(between_copies, copies, budget)
    del fields, copies, guessed
    progress("Scoring candidates")
    scored = score(scorer, candidates, further, workers)
    return Scoring(plan, dropped, matches, numbering, scorer, candidates, scored)


def _study(
    tables: Tables, space: Space, stated: Plan
) -> tuple[dict[str, Any], list[Comparison], Copies, list[Search], Numbering, list[list[Column]]]:
    sides, judged = choose_columns(tables(), stated)
    fields, plan, dropped = choose_fields(sides, space, judged, stated)
    guessed = guessed_names(
        sides, [plan.kinds, plan.right_kinds], stated.kinds | stated.right_kinds
    )
    rows = np.concatenate([side.rows for side in sides])
    del sides
    copies = Copies(fields, space)
    if plan.keys is None:
        few = space.pairs <= min(ALL_PAIRS_UP_TO, plan.budget or ALL_PAIRS_UP_TO)
        plan = replace(plan, keys=[] if few else list(map(list, choose_keys(fields, copies))))
    budget = plan.budget or space.default_budget()
    by_key = searches(fields, copies, [tuple(key) for key in plan.keys or ()], budget)
    chosen = {"plan": plan, "dropped": dropped, "budget": budget}
    return chosen, fields, copies, by_key, Numbering(rows, copies.first_copy, space.left), guessed


def _learn(
    fields: list[Comparison],
    copies: Copies,
    candidates: list[np.ndarray],
    guessed: list[list[Column]],
    plan: Plan,
) -> tuple[dict[str, Any], Scorer]:
    trainer = learn(fields, copies, candidates, plan.links)
    if not (better := mistaken_names(trainer, guessed)):
        plan = replace(
            choose_weights(trainer.model, plan),
            links=trainer.links if copies.linking else None,
            possible=POSSIBLE if plan.possible is None else plan.possible,
            cohesion=None
            if copies.linking
            else COHESION
            if plan.cohesion is None
            else plan.cohesion,
        )
    told = {"plan": plan, "matches": trainer.matches, "better": better}
    return told, Scorer(trainer, copies, candidates)


def scored_pairs(scoring: Scoring, frames: list[pd.DataFrame]) -> ScoredPairs:
    plan, _, _, numbering, scorer, candidates, _ = scoring
    model, scored = scorer.model, Scored.joined([part for own in scoring.scored for part in own])
    scores = probabilities(scored.bits, scored.first, scored.second, plan.links or "many-to-many")

    def compared(left: np.ndarray, right: np.ndarray) -> Compared:
        return model.compare(*scorer.stand_in[numbering.of_rows(left, right)])

    def evidence(left: np.ndarray, right: np.ndarray) -> dict[str, Evidence]:
        return model.evidence(compared(left, right))

    def conflicts(left: np.ndarray, right: np.ndarray) -> list[str]:
        pairs = compared(left, right)
        found: list[dict[str, None]] = [{} for _ in left]
        for words, has_it in model.conflicts.each(pairs.levels, pairs.rarity, pairs.first):
            for pair in np.flatnonzero(has_it & pairs.doubted):
                found[pair][words] = None
        return list(map("; ".join, found))

    def was_candidate(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        pairs = scorer.space.packed(*numbering.of_rows(left, right))
        return np.asarray(np.any([are_among(pairs, part) for part in candidates], axis=0))

    names = {kind: name for name, kind in plan.right_kinds.items() if kind in NAME_KINDS}
    same_part = {name: names[kind] for name, kind in plan.kinds.items() if kind in names}
    return ScoredPairs(
        numbering.rows[scored.first],
        numbering.rows[scored.second],
        scores.round(6),
        partial(parts_of, evidence),
        strength=scored.bits.round(3),
        columns=same_part | plan.columns,
        was_candidate=was_candidate,
        evidence=evidence,
        about_people=model.conflicts.about_people,
        profiles=numbering.profiles(),
        identifying=_identifying(frames, plan),
        apart=scorer.held_apart(scored),
        conflicts=conflicts if model.doubt else None,
        sources={
            own.name: (
                sources(own.kind, plan.kinds),
                sources(own.kind, plan.right_kinds or plan.kinds),
            )
            for own in model.fields
            if own.kind in NAME_KINDS
        },
    )


def _identifying(frames: list[pd.DataFrame], plan: Plan) -> list[list[str]]:
    """Each table's columns that are compared: its names, and whatever the other table has too."""
    partners = {name: plan.columns.get(name, name) for name in plan.kinds}
    paired = {name: other for name, other in partners.items() if other in frames[-1]}
    sides = (plan.kinds, paired), (plan.right_kinds or plan.kinds, paired.values())
    return [
        [
            name
            for name, kind in kinds.items()
            if name in frame and (kind in NAME_KINDS or (kind != "ignore" and name in shared))
        ]
        for frame, (kinds, shared) in zip(frames, sides, strict=False)
    ]
