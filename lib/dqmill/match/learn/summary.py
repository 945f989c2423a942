"""Telling people what was chosen."""

import numpy as np
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.learn.model import Model
from dqmill.match.learn.plan import Plan
from dqmill.match.learn.train import PRIOR_MATCHES
from dqmill.notes import counted

MOST_NAMED = 30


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
        same = weights[0] + rarity[field.codes >= 0].mean()
        lines[f"{' = '.join(dict.fromkeys(filter(None, columns)))} ({field.label})"] = (
            f"same {same:+.1f} bits, different {weights[-1]:+.1f}"
        )
    unused = [
        name
        for kinds, own in zip(tables, used, strict=False)
        for name, kind in kinds.items()
        if name not in own and name not in dropped and kind != "alias"
    ]
    for reason in dict.fromkeys(dropped.values()):
        lines[f"not compared, as it {reason}"] = _listed(
            [n for n in dropped if dropped[n] == reason]
        )
    if unused:
        lines["not compared"] = _listed(list(dict.fromkeys(unused)))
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


def _listed(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
