"""One stored result as facts: its counts for everyone, and its cells for the local report."""

import json
import re
from collections.abc import Iterable
from itertools import islice

from dqmill.pages import metric_label, rule_label
from dqmill.report.survey import MOST_COLUMNS, MOST_ROWS, PRIVATE, Facts, shortened
from dqmill.rules import Result, TableResult

_WORST_FIRST = ("error", "fail", "warn", "silenced", "pass", "empty")
# Other metrics, such as a maximum, can be some row's own value.
_COUNTING = re.compile(r"count(_if)?\([^()]*\)|num_\w+|percent_null|top_freq", re.IGNORECASE)
_QUOTED_COLUMN = re.compile(r'(?<=\w\()(?<!\b[iI][nN]\()"[^"\\]*"(?=\))')
# Each engine ends its texts and comments in its own way, so nothing after their start is kept.
_TEXT_START = re.compile(r"""['"$#]|--|/\*""")
_NUMBER = re.compile(r"\b\d[\w.]*")


def worst(statuses: Iterable[str]) -> str:
    return min(statuses, key=rank, default="empty")


def rank(status: str) -> int:
    return _WORST_FIRST.index(status)


def without_literals(metric: str) -> str:
    """`count_if(name = 'Ada')` would publish a name."""
    plain = _QUOTED_COLUMN.sub(lambda column: column[0].strip('"'), metric)
    start, *rest = _TEXT_START.split(plain, maxsplit=1)
    unclosed = ")" * (start.count("(") - start.count(")"))
    return _NUMBER.sub("…", start) + f"…{unclosed}" * bool(rest)


def describe(table: TableResult, result: Result, number: int) -> Facts:
    details = result.details or {}
    period = details.get("period") or details.get("judged")
    kind = table.kind if period or table.kind == "python" else "table"
    is_refused_as_empty = result.status == "empty" and not table.allow_empty
    rule = without_literals(result.rule) if kind == "history" else result.rule
    facts = {
        "kind": kind,
        "anchor": f"rule-{number}",
        "rule": rule,
        "label": metric_label(rule) if kind == "history" else rule_label(rule),
        "column": result.column,
        "status": "fail" if is_refused_as_empty else result.status,
        "is_empty": result.status == "empty",
        "checked": result.checked,
        "failed": result.failed,
        "by_row": bool(result.rows) and "cells" in result.rows[0],
        "until": details.get("silenced_until"),
    }
    private: Facts = {"expected": result.expected, "found": result.found}
    if result.status != "pass":
        private |= {"advice": result.advice, **_rows(table, result)}
    if kind == "python":
        params = details.get("params") or {}
        given = [json.dumps(value, ensure_ascii=False) for value in params.get("args", ())]
        given += [f"{name}={json.dumps(v)}" for name, v in params.get("kwargs", {}).items()]
        private |= {key: details.get(key) for key in ("output", "traceback")}
        private |= {"params": ", ".join(given), "expected": None}
    if kind == "history":
        private["label"] = result.rule if rule != result.rule else None
        (facts if _COUNTING.fullmatch(result.rule) else private)["series"] = _series(details)
        facts["period"] = period
        if cause := details.get("cause"):
            name = without_literals(cause["rule"])
            facts["cause"] = {"label": metric_label(name), "column": cause["column"]}
    elif "observed_value" in details:
        facts["is_measured"], observed = True, details["observed_value"]
        private["observed"] = observed if type(observed) in (int, float) else None
    return facts | {PRIVATE: private}


def _rows(table: TableResult, result: Result) -> Facts:
    """The failing rows with their bad cells first, so that those need no scrolling."""
    rows = result.rows[:MOST_ROWS]
    if not rows or "cells" not in rows[0]:
        return {
            "places": [{key: row.get(key) for key in ("line", "column", "value")} for row in rows]
        }
    names, column = list(rows[0]["cells"]), rows[0]["column"] or ""
    bad = [column] if column in names else [name for name in column.split(", ") if name in names]
    others = islice((name for name in names if name not in bad), MOST_COLUMNS)
    names = [*bad, *others]
    return {
        "names": names,
        "bad": len(bad),
        "more_columns": len(rows[0]["cells"]) - len(names),
        "rows": [
            [row["line"], *(shortened(row["cells"].get(name)) for name in names)] for row in rows
        ],
    }


def _series(details: Facts) -> Facts | None:
    if "series" not in details:
        return None
    points = [*details["series"], [details["period"], details["value"]]]
    if len(points) < 2 or not all(isinstance(value, int | float | None) for _, value in points):
        return None
    points.sort(key=lambda point: point[0])
    labels = [label for label, _ in points]
    return {
        "labels": labels,
        "points": [value for _, value in points],
        "judged": labels.index(details["period"]),
        **{key: details.get(key) for key in ("low", "high")},
    }
