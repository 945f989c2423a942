"""`link` and `dedupe`: every step from two frames, or one, to the decided pairs."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.competition import probabilities
from dqmill.match.decide import decide
from dqmill.match.encoded import Spread
from dqmill.match.learn.blocking import ALL_PAIRS_UP_TO, choose_keys, find_candidates
from dqmill.match.learn.blocks import Copies, Space
from dqmill.match.learn.choices import (
    choose_columns,
    choose_fields,
    choose_threshold,
    choose_weights,
    describe,
    sources,
)
from dqmill.match.learn.fit import mistaken_names
from dqmill.match.learn.model import Model
from dqmill.match.learn.plan import Plan
from dqmill.match.learn.scoring import held_apart, learn, score
from dqmill.match.pairs import Errors, Evidence, ScoredPairs, parts_of
from dqmill.match.records import Records, require_frame
from dqmill.match.result import Matches
from dqmill.match.rulings import VerdictSource
from dqmill.match.spark import gathered
from dqmill.notes import counted, say

POSSIBLE = 0.1
# Above a half, so that a record which fits two people does not make them one.
COHESION = 0.55
# From this many records, a run is long enough to say how far it is.
LONG_RUN = 100_000


@dataclass(repr=False, eq=False)
class LearnedMatches(Matches):
    """What a match found, and the plan that repeats it."""

    plan: Plan


def link(
    left: pd.DataFrame,
    right: pd.DataFrame,
    *,
    id: str | tuple[str, str] | None = None,
    plan: Plan | str | os.PathLike[str] | None = None,
    constraints: Iterable[Any] = (),
    verdicts: VerdictSource = None,
    **choices: Any,
) -> LearnedMatches:
    """Find the records of `left` and `right` that are about one person or thing.

    `id` names the column of record ids, or each table's; by default they are the index.
    Spark frames have none, and need `id`.
    `choices` are fields of `Plan`, and take the place of those in `plan`.
    """
    ids = id if isinstance(id, tuple | list) else (id, id)
    return _match([left, right], [ids[0], ids[-1]], Plan.of(plan, choices), constraints, verdicts)


def dedupe(
    frame: pd.DataFrame,
    *,
    id: str | None = None,
    plan: Plan | str | os.PathLike[str] | None = None,
    constraints: Iterable[Any] = (),
    verdicts: VerdictSource = None,
    **choices: Any,
) -> LearnedMatches:
    """Group the records of `frame` that are about one person or thing. Arguments as in `link`."""
    return _match([frame], [id], Plan.of(plan, choices), constraints, verdicts)


def with_ids(frame: pd.DataFrame, column: str | None) -> pd.DataFrame:
    require_frame(frame)
    if column is None or (column not in frame and column == frame.index.name):
        return frame
    source = frame.attrs.get("source")
    alike = [name for name in frame if str(name).casefold() == str(column).casefold()]
    if column not in frame and len(alike) != 1:
        columns = f"The columns are: {', '.join(map(str, frame.columns))}."
        raise DqError(f'There is no id column "{column}".', file=source, advice=columns)
    column = column if column in frame else str(alike[0])
    if blank := int(frame[column].isna().sum()):
        problem = f"There is no id in {counted(blank, 'row')}."
        raise DqError(problem, file=source, column=column, advice="Give every record an id.")
    return frame.set_index(column)


def _match(
    given: list[pd.DataFrame],
    ids: list[str | None],
    plan: Plan,
    constraints: Iterable[Any],
    verdicts: VerdictSource,
) -> LearnedMatches:
    frames, spread = gathered(given, ids)
    frames = list(map(with_ids, frames, ids))
    right = frames[1] if len(frames) == 2 else None
    space = Space(len(frames[0]), None if right is None else len(right))
    if not all(frame.columns.is_unique for frame in frames):
        Records(frames[0], right)
    if space.pairs:
        pairs, plan, model, chosen = _score(frames, space, plan, spread)
        chosen_threshold = partial(choose_threshold, model=model)
    else:
        nobody = np.zeros(0, int)
        pairs, chosen = ScoredPairs(nobody, nobody, np.zeros(0), lambda *_: {}), lambda _: {}
        plan = replace(plan, threshold=plan.threshold or 0, precision=None)
    decided = decide(
        frames[0],
        right,
        pairs,
        threshold=chosen_threshold if plan.threshold is None else plan.threshold,
        possible=plan.possible or 0,
        precision=plan.precision,
        lessons=plan.lessons,
        links=plan.links or "many-to-many",
        cohesion=plan.cohesion or 0,
        constraints=constraints,
        verdicts=verdicts,
    )
    plan = replace(plan, threshold=decided.threshold, precision=None, lessons=decided.lessons)
    matches = LearnedMatches(**vars(decided), plan=plan)
    matches.errors = matches.errors or Errors(0, 0)
    if choices := chosen(plan):
        if plan.lessons:
            choices["weights"] += ", and corrected by verdicts"
        say("\n".join(["Chose:", *(f"  {name}: {line}" for name, line in choices.items())]))
    matches.settings = {**matches.settings, **choices}
    say(f"Found {matches}.\n{matches.errors}")
    return matches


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


def _score(
    frames: list[pd.DataFrame], space: Space, plan: Plan, spread: Spread
) -> tuple[ScoredPairs, Plan, Model, Callable[[Plan], dict[str, str]]]:
    linking = space.right is not None
    progress = say if space.records >= LONG_RUN else lambda _: None
    progress(f"Looking at the columns of {space.records:,} records")
    stated = plan
    sides, judged = choose_columns(frames, plan)
    fields, plan, dropped = choose_fields(sides, space, judged, plan)
    progress("Finding candidates")
    copies = Copies(fields, space)
    if plan.keys is None:
        few = space.pairs <= min(ALL_PAIRS_UP_TO, plan.budget or ALL_PAIRS_UP_TO)
        plan = replace(plan, keys=[] if few else list(map(list, choose_keys(fields, copies))))
    keys = [tuple(key) for key in plan.keys or ()]
    budget = plan.budget or space.default_budget()
    first, second = find_candidates(fields, copies, keys, budget, spread)
    progress(f"Learning weights from {len(first):,} candidates")
    trainer = learn(fields, copies, first, second, plan.links)
    if better := mistaken_names(
        trainer, sides, [plan.kinds, plan.right_kinds], stated.kinds | stated.right_kinds
    ):
        columns = ", ".join(dict.fromkeys(name for own in better for name in own))
        say(f"Read as people's names, {columns} did not fit the other columns. Starting again.")
        right_kinds = stated.right_kinds | (better[1] if linking else {})
        stated = replace(stated, kinds=stated.kinds | better[0], right_kinds=right_kinds)
        return _score(frames, space, stated, spread)
    model = trainer.model
    plan = choose_weights(model, plan)
    scored = score(trainer, copies, first, second, progress, spread)
    scores = probabilities(scored.bits, scored.first, scored.second, trainer.links)
    plan = replace(
        plan,
        links=trainer.links if linking else None,
        possible=POSSIBLE if plan.possible is None else plan.possible,
        cohesion=None if linking else COHESION if plan.cohesion is None else plan.cohesion,
    )
    chosen = partial(
        describe, model=model, dropped=dropped, candidates=len(first), matches=trainer.matches
    )

    def numbered(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        offset = space.left if linking else 0
        return np.sort([sides[0].numbers[left], sides[-1].numbers[right] + offset], axis=0)

    def evidence(left: np.ndarray, right: np.ndarray) -> dict[str, Evidence]:
        return model.evidence(model.compare(*copies.stand_in[numbered(left, right)]))

    def conflicts(left: np.ndarray, right: np.ndarray) -> list[str]:
        pairs = model.compare(*copies.stand_in[numbered(left, right)])
        found: list[dict[str, None]] = [{} for _ in left]
        for words, has_it in model.conflicts.each(pairs.levels, pairs.rarity, pairs.first):
            for pair in np.flatnonzero(has_it & pairs.doubted):
                found[pair][words] = None
        return list(map("; ".join, found))

    def was_candidate(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        one, other = numbered(left, right)
        return pd.Index(one * space.records + other).isin(first * space.records + second)

    rows = np.concatenate([side.rows for side in sides])
    positions = rows + space.left * (np.arange(space.records) >= space.left)
    profiles = np.empty_like(positions)
    profiles[positions] = positions[copies.first_copy]
    names = {kind: name for name, kind in plan.right_kinds.items() if kind in NAME_KINDS}
    same_part = {name: names[kind] for name, kind in plan.kinds.items() if kind in names}
    pairs = ScoredPairs(
        rows[scored.first],
        rows[scored.second],
        scores.round(6),
        partial(parts_of, evidence),
        strength=scored.bits.round(3),
        columns=same_part | plan.columns,
        was_candidate=was_candidate,
        evidence=evidence,
        about_people=model.conflicts.about_people,
        profiles=profiles,
        identifying=_identifying(frames, plan),
        apart=held_apart(model, copies, scored),
        conflicts=conflicts if model.doubt else None,
        sources={
            own.name: (
                sources(own.kind, plan.kinds),
                sources(own.kind, plan.right_kinds or plan.kinds),
            )
            for own in fields
            if own.kind in NAME_KINDS
        },
    )
    return pairs, plan, model, chosen
