"""Filling in what a plan leaves open, checking what it states, and telling what was chosen."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.comparisons.base import Comparison
from dqmill.match.comparisons.date import DATE_KINDS, Event
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.comparisons.subject import Measured, as_subject
from dqmill.match.comparisons.text import Text
from dqmill.match.comparisons.timeline import RANDOM_PAIRS, Timeline
from dqmill.match.learn.blocks import Space
from dqmill.match.learn.columns import correspond, find_names, judge_tables
from dqmill.match.learn.lives import births_of, years_of
from dqmill.match.learn.model import Model, name_fields
from dqmill.match.learn.plan import Plan
from dqmill.match.learn.prepare import Side, build_fields, with_implied_births
from dqmill.match.learn.selection import (
    EVENT,
    hold_only_namesakes,
    irrelevant_fields,
    links_of_events,
    may_recur,
    surplus_fields,
)
from dqmill.match.learn.training import PRIOR_MATCHES
from dqmill.notes import counted
from dqmill.tables import TRACE_COLUMNS

# What a false link costs, in missed links. One between people accuses the wrong person.
FALSE_LINK_COST = 2
FALSE_PERSON_COST = 4
LOWEST_THRESHOLD = 0.5
# For people, and where there were too few matches to learn from.
CAUTIOUS_THRESHOLD = 0.75
DIGITS = 3

MOST_NAMED = 30


def choose_columns(frames: list[pd.DataFrame], plan: Plan) -> tuple[list[Side], Plan]:
    """The tables, and the plan with every column's kind and partner."""
    stated = [plan.kinds, plan.right_kinds][: len(frames)]
    names = [[str(name) for name in frame.columns] for frame in frames]
    everywhere = [name for own in names for name in own]
    _require("column", [*plan.ignore, *plan.kinds], everywhere)
    _require("column", plan.right_kinds, names[-1])
    _require("column", plan.columns, names[0])
    _require("column", plan.columns.values(), names[-1])
    # Where a row came from says nothing about who it is.
    skipped = {*plan.ignore, *({*TRACE_COLUMNS} - plan.kinds.keys())}
    sides = [Side.of(frame, skipped, {*plan.kinds, *plan.right_kinds}) for frame in frames]
    samples = [list(side.columns.values()) for side in sides]
    given = [
        {name: kind for name, kind in (plan.kinds | own).items() if name in side.columns}
        for side, own in zip(sides, stated, strict=True)
    ]
    kinds = judge_tables(samples, given)
    if len(sides) == 1:
        return with_implied_births(sides, kinds), replace(
            plan, kinds=kinds[0], right_kinds={}, columns={}
        )
    for one, other in (0, 1), (1, 0):
        unstated = [p for p in samples[other] if p.name not in plan.kinds | stated[other]]
        kinds[other] |= find_names(samples[one], kinds[one], unstated, kinds[other])
    sides = with_implied_births(sides, kinds)
    paired = {
        left: right
        for left, right in (map(Side.holder, sides, pair) for pair in plan.columns.items())
        if not {left, right} & skipped
        if "ignore" not in (plan.kinds.get(left), plan.right_kinds.get(right))
        if not (kinds[0][left] == kinds[1][right] and kinds[0][left] in NAME_KINDS)
    }
    ours, theirs = (births_of(side.columns, own) for side, own in zip(sides, kinds, strict=True))
    by_age = ours and theirs and (ours.births or theirs.births)
    if (
        ours
        and theirs
        and by_age
        and ours.name not in paired
        and theirs.name not in paired.values()
    ):
        paired[ours.name] = theirs.name
    columns = correspond(samples[0], samples[1], kinds, paired)
    return sides, replace(plan, kinds=kinds[0], right_kinds=kinds[1], columns=columns)


def choose_fields(
    sides: list[Side], space: Space, plan: Plan, stated: Plan
) -> tuple[list[Comparison], Plan, dict[str, str]]:
    """The fields, the plan without the columns that proved irrelevant, and the reason for each."""
    kinds = [plan.kinds, plan.right_kinds][: len(sides)]
    fields = build_fields(sides, kinds, _compared_columns(plan, len(sides) == 2))
    if not fields:
        raise DqError(
            "No column of one table matches a column of the other."
            if len(sides) == 2
            else "No column holds anything to compare.",
            advice="Say which to compare, with columns= and kinds= (--column and --kind).",
        )
    keyed = {part.rpartition(":")[0] or part for key in stated.keys or () for part in key}
    wanted = {*stated.kinds, *stated.columns, *stated.weights, *keyed}
    dropped = irrelevant_fields(fields, space)
    dropped |= surplus_fields([field for field in fields if field.name not in dropped])
    dropped = {name: reason for name, reason in dropped.items() if name not in wanted}
    if space.right and not plan.links and (EVENT in dropped.values() or may_recur(fields)):
        plan = replace(plan, links=links_of_events(fields, space))
    kept = [field for field in fields if field.name not in dropped]
    if space.right and not plan.links and hold_only_namesakes(kept, space):
        plan = replace(plan, links="one-to-one")
    partners = [plan.columns[name] for name in dropped if name in plan.columns]
    before = plan
    plan = replace(
        plan,
        kinds=plan.kinds | dict.fromkeys(dropped, "ignore"),
        right_kinds=plan.right_kinds | dict.fromkeys(partners, "ignore"),
        columns={name: other for name, other in plan.columns.items() if name not in dropped},
    )
    fields = kept
    for number in name_fields(fields):
        if isinstance(text := fields[number], Text):
            others = [field for field in fields if field is not text]
            levels = stated.weights.get(text.name, {})
            fields[number] = as_subject(text, others, space.left, space.right, levels)
    if any(field.kind in NAME_KINDS for field in fields):
        plan, timeline = _choose_timeline(sides, space, before, plan, stated)
        fields += timeline
    return fields, plan, dropped


def _choose_timeline(
    sides: list[Side], space: Space, judged: Plan, plan: Plan, stated: Plan
) -> tuple[Plan, list[Comparison]]:
    """Dates that are not compared with their like still say when someone was alive and at work."""
    compared = _compared_columns(plan, len(sides) == 2)
    kinds, years, is_needed = [dict(plan.kinds), dict(plan.right_kinds)], [], False
    for side, own, guessed, paired in zip(
        sides,
        kinds,
        (judged.kinds, judged.right_kinds),
        (compared, compared.values()),
        strict=False,
    ):
        births = births_of(side.columns, own)
        for name, column in side.columns.items():
            if guessed[name] in DATE_KINDS and name not in paired:
                is_needed = True
                is_open = name not in stated.kinds | stated.right_kinds and column is not births
                if is_open and own[name] in ("date", "ignore"):
                    own[name] = Event.kind
        years.append(years_of(side.columns, own, len(side.rows)))
    if is_needed:
        timeline = Timeline(np.hstack(years))
        if timeline.fit(*space.sample(RANDOM_PAIRS)):
            return replace(plan, kinds=kinds[0], right_kinds=kinds[1]), [timeline]
    return plan, []


def _compared_columns(plan: Plan, linking: bool) -> dict[str, str]:
    """The pairs of columns that are compared whole, in the order of the left table."""
    if linking:
        return {name: plan.columns[name] for name in plan.kinds if name in plan.columns}
    apart = (*NAME_KINDS, Event.kind, "ignore")
    return {name: name for name, kind in plan.kinds.items() if kind not in apart}


def choose_weights(model: Model, plan: Plan) -> Plan:
    """Give the model what the plan states, and the plan what the model learned.

    Both hold the rounded figures, so that a saved plan repeats its run exactly.
    """
    names = [field.name for field in model.fields]
    caps: dict[str, dict[str, float]] = {}
    for (field, other), most in model.caps.items():
        caps.setdefault(names[field], {})[names[other]] = round(most, DIGITS)
    caps = caps if plan.caps is None else plan.caps
    _require("field", [*plan.weights, *caps, *(name for of in caps.values() for name in of)], names)
    weights = {}
    for own, learned in zip(model.fields, model.weights, strict=True):
        levels = [level.name for level in own.levels]
        stated = plan.weights.get(own.name, {})
        _require("level", stated, levels)
        weights[own.name] = dict(zip(levels, learned.round(DIGITS).tolist(), strict=True)) | stated
    model.weights = [np.array(list(own.values()), float) for own in weights.values()]
    model.caps = {
        (names.index(name), names.index(other)): most
        for name, of in caps.items()
        for other, most in of.items()
    }
    model.prior = round(model.prior, DIGITS) if plan.prior is None else plan.prior
    relatives = float(f"{model.relatives:.{DIGITS}g}")
    model.relatives = relatives if plan.relatives is None else plan.relatives
    model.doubt = round(model.doubt, DIGITS) if plan.doubt is None else plan.doubt
    odds = {name: getattr(model, name) for name in ("prior", "relatives", "doubt")}
    return replace(plan, weights=weights, caps=caps, **odds)


def choose_threshold(scores: np.ndarray, model: Model) -> float:
    """The cut with the best expected F-measure, reading each score as a probability."""
    about_people = any(field.kind in NAME_KINDS for field in model.fields)
    missed = scores.sum() / (FALSE_PERSON_COST if about_people else FALSE_LINK_COST)
    hundredths = 100 - (scores * 100).astype(int)
    accepted, true = (np.cumsum(np.bincount(hundredths, w, 101)) for w in (None, scores))
    # At the best cut, the last pair accepted is exactly as likely as this ratio.
    best = float(np.max(true / (missed + accepted + 1e-9)))
    cautious = about_people or scores.sum() < PRIOR_MATCHES
    return round(max(best, CAUTIOUS_THRESHOLD if cautious else LOWEST_THRESHOLD), 2)


def _require(noun: str, wanted: Iterable[str], present: list[str]) -> None:
    for name in wanted:
        if name not in present:
            known = ", ".join(dict.fromkeys(present))
            raise DqError(f'There is no {noun} "{name}".', advice=f"The {noun}s are: {known}.")


def sources(kind: str, kinds: dict[str, str]) -> str:
    """The column that a part of a name comes from."""
    inside = ("surname", "given_name") if kind == "suffix" else ("given_name", "surname")
    options = (kind, "full_name", *inside)
    return next((name for option in options for name, own in kinds.items() if own == option), "")


def describe(
    plan: Plan, model: Model, dropped: dict[str, str], candidates: int, matches: float
) -> dict[str, str]:
    """Each choice in a line, for the terminal and the workbook."""
    tables = [plan.kinds, plan.right_kinds] if model.space.right is not None else [plan.kinds]
    lines = {}
    used: list[set[str]] = [set(), set()]
    for field, weights, rarity in zip(model.fields, model.weights, model.rarity, strict=True):
        if isinstance(field, Timeline):
            dated = [[n for n, kind in kinds.items() if kind in DATE_KINDS] for kinds in tables]
            for own, names in zip(used, dated, strict=False):
                own.update(names)
            lines[f"{' and '.join(map(listed, filter(None, dated)))} (one life)"] = bits_of(
                field, weights, rarity
            )
            continue
        if field.kind in NAME_KINDS:
            columns = [sources(field.kind, kinds) for kinds in tables]
            # A suffix is compared even if only one table writes any.
            written = [
                codes.max(initial=-1) >= 0 for codes in np.split(field.codes, [model.space.left])
            ]
            columns = [name if has else "" for name, has in zip(columns, written, strict=False)]
        else:
            columns = [field.name, plan.columns.get(field.name, field.name)]
        for own, column in zip(used, columns, strict=False):
            own.add(column)
        titles = field.titles or filter(None, columns)
        lines[f"{' = '.join(dict.fromkeys(titles))} ({field.label})"] = bits_of(
            field, weights, rarity
        )
    unused = [
        name
        for kinds, own in zip(tables, used, strict=False)
        for name, kind in kinds.items()
        if name not in own and name not in dropped and kind != "alias"
    ]
    for reason in dict.fromkeys(dropped.values()):
        lines[f"not compared, as it {reason}"] = listed(
            [n for n in dropped if dropped[n] == reason]
        )
    if unused:
        lines["not compared"] = listed(list(dict.fromkeys(unused)))
    keys = f"from {counted(len(plan.keys), 'key')}" if plan.keys else "which is all of them"
    lines["candidates"] = f"{counted(candidates, 'pair')}, {keys}"
    lines["weights"] = (
        f"learned from about {matches:,.0f} matching pairs"
        if matches >= PRIOR_MATCHES
        else "too few matches to learn from, so mostly the stated priors"
    )
    if plan.links:
        lines["links"] = plan.links
    lines["scores"] = f"a match from {plan.threshold}, a possible match from {plan.possible}"
    return lines


def bits_of(field: Comparison, weights: np.ndarray, rarity: np.ndarray) -> str:
    if isinstance(field, Measured):
        return field.summary
    if not field.has_rarity:
        return f"from {weights[1:].max():+.1f} bits to {weights[1:].min():+.1f}"
    same = weights[0] + rarity[field.codes >= 0].mean()
    return f"same {same:+.1f} bits, different {weights[-1]:+.1f}"


def listed(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
