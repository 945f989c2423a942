"""`link` and `dedupe`: from two frames, or one, to the decided pairs."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.decide import decide
from dqmill.match.digest import leave_only_digest
from dqmill.match.held import workers_for
from dqmill.match.learn.blocks import Space
from dqmill.match.learn.choices import choose_threshold, describe
from dqmill.match.learn.plan import Plan
from dqmill.match.learn.results import SMALL, LearnedMatches, SparkMatches
from dqmill.match.learn.steps import Scoring, Tables, learn_and_score, scored_pairs
from dqmill.match.pairs import Errors, ScoredPairs
from dqmill.match.records import Records, require_frame
from dqmill.match.rulings import Casebook, VerdictSource, keep_notes
from dqmill.match.workers import HERE
from dqmill.notes import counted, say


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
    given: list[Any],
    ids: list[str | None],
    plan: Plan,
    constraints: Iterable[Any],
    verdicts: VerdictSource,
) -> LearnedMatches:
    workers = workers_for(given, ids)
    casebook, frames = Casebook.read(verdicts), list(map(workers.hold, given))
    space = Space(len(frames[0]), len(frames[1]) if len(frames) == 2 else None)

    def tables() -> list[pd.DataFrame]:
        indexed = list(map(with_ids, frames, ids))
        if not all(frame.columns.is_unique for frame in indexed):
            Records(indexed[0], None if space.right is None else indexed[1])
        return indexed

    scoring = learn_and_score(tables, space, plan, workers) if space.pairs else None
    matches, told = workers.run(_decide, tables, scoring, plan, list(constraints), casebook)
    summary, small, notes = workers.fetch(told).values()
    keep_notes(notes)
    leave_only_digest(matches, workers)
    return matches if workers is HERE else SparkMatches(workers, matches, summary, small)


def _decide(
    tables: Tables, scoring: Scoring | None, plan: Plan, constraints: list[Any], casebook: Casebook
) -> tuple[LearnedMatches, dict[str, Any]]:
    left, *right = frames = tables()
    if scoring:
        pairs, plan, model = scored_pairs(scoring, frames), scoring.plan, scoring.scorer.model
    else:
        nobody = np.zeros(0, int)
        pairs = ScoredPairs(nobody, nobody, np.zeros(0), lambda *_: {})
        plan = replace(plan, threshold=plan.threshold or 0, precision=None)
    decided = decide(
        left,
        right[0] if right else None,
        pairs,
        threshold=partial(choose_threshold, model=model)
        if plan.threshold is None
        else plan.threshold,
        possible=plan.possible or 0,
        precision=plan.precision,
        lessons=plan.lessons,
        links=plan.links or "many-to-many",
        cohesion=plan.cohesion or 0,
        constraints=constraints,
        casebook=casebook,
    )
    plan = replace(plan, threshold=decided.threshold, precision=None, lessons=decided.lessons)
    matches = LearnedMatches(**vars(decided), plan=plan)
    matches.errors = matches.errors or Errors(0, 0)
    if scoring:
        candidates = sum(map(len, scoring.candidates))
        choices = describe(plan, model, scoring.dropped, candidates, scoring.matches)
        if plan.lessons:
            choices["weights"] += ", and corrected by verdicts"
        say("\n".join(["Chose:", *(f"  {name}: {line}" for name, line in choices.items())]))
        matches.settings = {**matches.settings, **choices}
    say(f"Found {(summary := repr(matches))}.\n{matches.errors}")
    small = {name: getattr(matches, name) for name in SMALL}
    return matches, {"summary": summary, "small": small, "notes": matches.rulings.notes}
