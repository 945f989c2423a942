"""The fields that Great Expectations gives a result, in its four formats."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dqmill.core import Node
from dqmill.rules.expressions import column, sql
from dqmill.rules.rule import SAMPLE_ROWS, Facts, Judgement, Rule

_FORMATS = ["BOOLEAN_ONLY", "BASIC", "SUMMARY", "COMPLETE"]


def with_result_fields(rule: Rule, result_format: Node, *, per_row: bool) -> Rule:
    partial = SAMPLE_ROWS
    if isinstance(result_format.value, dict):
        partial = max(result_format["partial_unexpected_count"].get(int, SAMPLE_ROWS), 0)
        result_format = result_format["result_format"]
    level = _FORMATS.index(result_format.one_of(_FORMATS, "SUMMARY"))
    own: Callable[[Facts], Judgement] = rule.judge or (lambda facts: Judgement())

    is_aggregate = bool(rule.metrics) or rule.tally is not None
    filled = {"filled": sql("COUNT(:x)", x=column(rule.columns[0]))} if is_aggregate else {}

    def judge(facts: Facts) -> Judgement:
        verdict = own(facts)
        fields = _row_fields(rule, facts, level, partial) if per_row else {}
        if filled:
            blank = facts.selected - facts.metrics.get("filled", 0)
            fields = {"element_count": facts.selected, **_missing_fields(blank, facts)}
        return verdict._replace(details=fields | (verdict.details or {}) if level else {})

    sample = None if _FORMATS[level] == "COMPLETE" else max(partial, SAMPLE_ROWS)
    return replace(rule, judge=judge, sample_rows=sample, metrics={**rule.metrics, **filled})


def _row_fields(rule: Rule, facts: Facts, level: int, partial: int) -> dict[str, Any]:
    failed, blank = facts.failed, facts.selected - facts.checked
    values = _values(rule, facts) if failed else []
    fields: dict[str, Any] = {
        "element_count": facts.selected,
        "unexpected_count": failed,
        "unexpected_percent": _percent(failed, facts.checked),
        "partial_unexpected_list": values[:partial],
    }
    if rule.applies is not None or len(rule.columns) > 1:
        fields |= _missing_fields(blank, facts) | {
            "unexpected_percent_total": _percent(failed, facts.selected),
            "unexpected_percent_nonmissing": _percent(failed, facts.checked),
        }
    if level >= _FORMATS.index("SUMMARY"):
        counts = Counter(map(json.dumps, values)).most_common(partial)
        fields["partial_unexpected_counts"] = [
            {"value": json.loads(value), "count": count} for value, count in counts
        ]
        if facts.positions is not None:
            fields["partial_unexpected_index_list"] = facts.positions[:partial].tolist()
    if level >= _FORMATS.index("COMPLETE") and facts.positions is not None:
        fields["unexpected_list"] = values
        fields["unexpected_index_list"] = positions = facts.positions.tolist()
        fields["unexpected_index_query"] = f"df.iloc[{positions}]"
    return fields


def _missing_fields(blank: int, facts: Facts) -> dict[str, Any]:
    return {"missing_count": blank, "missing_percent": _percent(blank, facts.selected)}


def _values(rule: Rule, facts: Facts) -> list[Any]:
    """A file's cells are text. A frame's numbers and truth values stay what they are."""
    rows = [[row["cells"][name] for name in rule.columns] for row in facts.sample]
    if (frame := facts.layout.source.frame) is not None and facts.positions is not None:
        numbers = list(map(facts.layout.header.names.index, rule.columns))
        taken = frame.iloc[facts.positions[: len(rows)], numbers].astype(object)
        for texts, values in zip(rows, taken.to_numpy().tolist(), strict=True):
            texts[:] = [_typed(*pair) for pair in zip(texts, values, strict=True)]
    if len(rule.columns) == 1:
        return [row[0] for row in rows]
    is_pair = "_pair_" in rule.name
    return rows if is_pair else [dict(zip(rule.columns, row, strict=True)) for row in rows]


def _typed(text: str | None, value: object) -> object:
    return value if text and isinstance(value, int | float) and "inf" not in text else text


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
