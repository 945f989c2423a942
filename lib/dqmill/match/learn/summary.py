"""Telling people what was chosen."""

from dqmill.match.learn.kinds import NAME_KINDS
from dqmill.match.learn.model import Model
from dqmill.match.learn.plan import Plan
from dqmill.match.learn.train import PRIOR_MATCHES
from dqmill.notes import counted


def sources(kind: str, kinds: dict[str, str]) -> str:
    """The column that a part of a name comes from."""
    options = (kind, "full_name", "given_name", "surname")
    return next((name for option in options for name, own in kinds.items() if own == option), "")


def describe(plan: Plan, model: Model, candidates: int, matches: float) -> dict[str, str]:
    """Each choice in a line, for the terminal and the workbook."""
    tables = [plan.kinds, plan.right_kinds] if model.space.right is not None else [plan.kinds]
    lines = {}
    used: list[set[str]] = [set(), set()]
    for field, weights, rarity in zip(model.fields, model.weights, model.rarity, strict=True):
        if field.kind in NAME_KINDS:
            columns = [sources(field.kind, kinds) for kinds in tables]
        else:
            columns = [field.name, plan.columns.get(field.name, field.name)]
        for own, column in zip(used, columns, strict=False):
            own.add(column)
        same = weights[0] + rarity[field.codes >= 0].mean()
        kind = field.kind.replace("_", " ")
        lines[f"{' = '.join(dict.fromkeys(filter(None, columns)))} ({kind})"] = (
            f"same {same:+.1f} bits, different {weights[-1]:+.1f}"
        )
    unused = [
        name
        for kinds, own in zip(tables, used, strict=False)
        for name, kind in kinds.items()
        if name not in own and kind != "alias"
    ]
    if unused:
        lines["not compared"] = ", ".join(dict.fromkeys(unused))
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
