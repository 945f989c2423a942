"""A cell that cannot be ordered meets no condition, and its row would slip out of a rule unseen."""

from collections.abc import Iterator

from dqmill.rules.expressions import Expr, all_of, column, missing, present
from dqmill.rules.rule import Rule
from sqlglot import exp

_ORDERING = "dq_ordering"


def ordering(test: Expr) -> Expr:
    """Mark a comparison that is null where its cells are not of the kind that it needs."""
    test.meta[_ORDERING] = True
    return test


def rules_for_orderings(rule: Rule, *conditions: Expr | None) -> Iterator[Rule]:
    """For each marked comparison, a rule that reports such cells."""
    nodes = (node for part in conditions if part is not None for node in part.walk())
    tests = [node for node in nodes if node.meta_get(_ORDERING)]
    distinct = {(_names(test), type(test.args.get("expression"))): test for test in tests}
    for (names, _), test in distinct.items():
        yield Rule(
            "type-or-format-error",
            f'each value must be a number or ISO date that the condition of "{rule.name}" can use',
            names,
            "Correct these cells: the rule cannot tell whether it applies to their rows.",
            applies=all_of(present(column(name)) for name in names),
            fails=missing(test),
            warn_only=rule.warn_only,
            quiet=True,
        )


def _names(test: Expr) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found.name for found in test.find_all(exp.Column)))
