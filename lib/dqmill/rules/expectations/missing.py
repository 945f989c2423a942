"""The words that a suite takes for missing values."""

from collections.abc import Sequence
from dataclasses import replace

from dqmill.rules.expressions import IN_PYTHON, Expr, blanked
from dqmill.rules.rule import Header, Rule
from sqlglot import exp

# Great Expectations reads these formats with pandas, whose default `na_values` follow.
_READ_BY_PANDAS = ("csv", "xlsx", "xls", "xlsb", "ods", "html", "fixed-width")
_PANDAS_WORDS = (
    *("NA", "N/A", "n/a", "<NA>", "#N/A", "#N/A N/A", "#NA", "NULL", "null", "None"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
)


def missing_words(header: Header, stated: Sequence[str] | None) -> list[str]:
    if stated is not None:
        return [word for word in stated if word]
    return list(_PANDAS_WORDS) if header.format in _READ_BY_PANDAS else []


def with_missing(rule: Rule, words: Sequence[str]) -> Rule:
    """The same rule, to which a cell that holds one of the words is blank."""
    if not words:
        return rule

    def cell(node: Expr) -> Expr:
        is_for_python = node.parent is not None and node.parent.meta_get(IN_PYTHON)
        is_cell = isinstance(node, exp.Column) and not is_for_python
        return blanked(node.name, words) if is_cell else node

    def changed(part: Expr | None) -> Expr | None:
        return None if part is None else part.transform(cell)

    return replace(
        rule,
        where=changed(rule.where),
        applies=changed(rule.applies),
        fails=changed(rule.fails),
        tally=changed(rule.tally),
        key=tuple(part.transform(cell) for part in rule.key),
        metrics={name: part.transform(cell) for name, part in rule.metrics.items()},
    )
