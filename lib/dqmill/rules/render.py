"""A report as terminal text, as JUnit XML, and as HTML for a notebook."""

from collections import Counter
from typing import Any

from dqmill.core import short_path
from dqmill.notes import counted, printable
from dqmill.pages import template
from dqmill.rules.results import Result, RunResult, TableResult

_VALUE_WIDTH = 70
_EFFECTS_WIDTH = 200
_METRICS_SHOWN = 12
_EMPTY = 'The table has no rows. If that is right, use --allow-empty or the key "allow_empty".'


def as_text(report: RunResult, rows: int, passed: bool) -> str:
    lines = []
    for table in report.tables:
        if not (passed or table.notes or _standing(table) != "pass"):
            continue
        lines.append(f"{_standing(table).upper():<5} {_title(table)}")
        if table.kind != "table":
            lines += [f"  {line}" for line in _in_brief(table, passed)]
        for result in table.results if table.kind == "table" else ():
            if result.status not in ("pass", "empty"):
                lines += [f"  {line}" for line in _explained(result, rows)]
        if _standing(table) == "empty" and table.kind == "table":
            lines.append(f"  {_EMPTY}")
        lines += [f"  Note: {note}" for note in table.notes]
    lines += [*(f"Note: {note}" for note in report.notes), _summary(report)]
    return "\n".join(printable(line).replace("\n", "\\n") for line in lines)


def as_junit(report: RunResult) -> str:
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    def legal(text: str) -> str:
        return printable(text).replace("\ufffe", "?").replace("\uffff", "?")

    root, totals = Element("testsuites", name="dq check"), Counter[str]()
    for table in report.tables:
        suite, kinds = SubElement(root, "testsuite", name=legal(_name(table))), Counter[str]()
        problems = set(map(id, table.problems))
        for result in table.results:
            name = legal(_rule(result))
            case = SubElement(suite, "testcase", classname=legal(_name(table)), name=name)
            kinds["tests"] += 1
            if result.status == "pass":
                continue
            told = (
                [_EMPTY]
                if result.status == "empty" and not result.found
                else _explained(result, 20)
            )
            if id(result) in problems:
                tag = "error" if result.status == "error" else "failure"
                kinds[f"{tag}s"] += 1
                detail = SubElement(case, tag, type=result.status, message=legal(told[0]))
            else:
                detail = SubElement(case, "system-out")
            detail.text = legal("\n".join(told))
        totals += kinds
        for element, counts in ((suite, kinds), (root, totals)):
            element.attrib |= {key: str(counts[key]) for key in ("tests", "failures", "errors")}
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def as_html(report: RunResult) -> str:
    tables = [
        {
            "status": _standing(table),
            "title": _title(table),
            "success": table.success,
            "rows": map(_html_row, sorted(table.results, key=lambda r: r.status == "pass")),
            "notes": table.notes,
        }
        for table in report.tables
    ]
    return template("rules/report.html").render(summary=_summary(report), tables=tables)


def _html_row(result: Result) -> tuple[str, list[str | list[str]]]:
    told = [result.expected] if result.status == "pass" else _explained(result, 5)[1:]
    counts = f"{result.checked:,}", f"{result.failed:,}"
    return result.status, [_rule(result), *counts, [line.strip() for line in told]]


def _standing(table: TableResult) -> str:
    present = {result.status for result in table.problems or table.results}
    worst = ("error", "fail", "empty") if table.problems else ("warn", "silenced")
    return next((status for status in worst if status in present), "pass")


def _name(table: TableResult) -> str:
    is_batch = table.asset and table.kind == "table"
    return f"{table.asset} {table.source}" if is_batch else table.source


def _title(table: TableResult) -> str:
    if table.kind != "table":
        counts = counted(len(table.results), "metric" if table.kind == "history" else "rule")
        named = f"{table.kind} {table.check_name}".strip()
        return f"{table.source}: {counts} ({named})"
    named_otherwise = table.file and short_path(table.file) != table.source
    place = f" ({short_path(table.file or '')})" if named_otherwise and not table.success else ""
    counts = f"{counted(table.rows, 'row')}, {counted(len(table.results), 'rule')}"
    return f"{_name(table)}{place}: {counts} ({table.rules})" if table.header else _name(table)


def _rule(result: Result) -> str:
    return f"{result.rule}, column {result.column}" if result.column else result.rule


def _in_brief(table: TableResult, passed: bool) -> list[str]:
    """A line for each metric or Python rule. One cause fails many, so it is told once."""
    is_short = passed and table.kind == "history" and len(table.results) <= _METRICS_SHOWN
    shown = [result for result in table.results if is_short or result.status != "pass"]
    alike: dict[tuple[str, ...], list[Result]] = {}
    effects: dict[tuple[Any, ...], list[Result]] = {}
    # The sort is stable, and a history check lists the likeliest cause first.
    for number, result in enumerate(shown if is_short else sorted(shown, key=_is_no_failure)):
        details = result.details or {}
        if cause := details.get("cause"):
            effects.setdefault((_period(result), cause["rule"], cause["column"]), []).append(result)
            continue
        is_shared = table.kind == "history" and "expected" not in details
        key = result.status, result.found or "", "" if is_shared else str(number)
        alike.setdefault(key, []).append(result)
    lines = []
    for result, *others in alike.values():
        more = f" and {counted(len(others), 'other metric')}" if others else ""
        lines.append(f"{_status(result)}: {_rule(result)}{_setting(result)}{more}: {result.found}")
        causes = [(_period(one), one.rule, one.column) for one in (result, *others)]
        if following := [_rule(effect) for cause in causes for effect in effects.get(cause, ())]:
            lines.append(f"  and with it: {_cut('; '.join(following), _EFFECTS_WIDTH)}")
    advice = dict.fromkeys(result.advice for result in shown if result.status != "pass")
    return [*(part for line in lines for part in line.splitlines()), *filter(None, advice)]


def _is_no_failure(result: Result) -> bool:
    return result.status not in ("fail", "error")


def _period(result: Result) -> str:
    """What a history check found begins with the period's label."""
    return (result.found or "").partition(": ")[0]


def _setting(result: Result) -> str:
    """A Python rule's arguments, or a metric's threshold."""
    details = result.details or {}
    if details.get("threshold"):
        return f" (threshold {details['threshold']:g})"
    given = details.get("params") or {"args": [], "kwargs": {}}
    parts = [*map(repr, given["args"]), *(f"{k}={v!r}" for k, v in given["kwargs"].items())]
    return f"({_cut(', '.join(parts), _VALUE_WIDTH)})" if parts else ""


def _status(result: Result) -> str:
    until = (result.details or {}).get("silenced_until")
    return f"silenced until {until[:16].replace('T', ' ')} UTC" if until else result.status


def _explained(result: Result, rows: int) -> list[str]:
    """The rule, how often it failed, some of the places, and what to do."""
    by_row = bool(result.rows) and "cells" in result.rows[0]
    count = f"{result.failed:,} of {counted(result.checked, 'row')}" if by_row else None
    outcome = "; ".join(filter(None, [count, result.found])) or counted(result.failed, "failure")
    lines = [f"{_status(result)}: {_rule(result)}: {outcome}", f"  Rule: {result.expected}."]
    shown = result.rows[:rows]
    lines += [f"  {_place(row)}" for row in shown]
    if shown and (more := result.failed - sum(row.get("count", 1) for row in shown)) > 0:
        lines.append(f"  and {more:,} more")
    return [*lines, f"  {result.advice}"]


def _place(row: dict[str, Any]) -> str:
    # A warehouse's rows have no lines.
    place = f"line {row['line']}" if row["line"] else "a row"
    if "cells" not in row:
        column = row.get("column") or row.get("column_number")
        place += f", column {column}" if column else ""
        return f"{place}: {_quoted(row['value'])}" if row.get("value") else place
    value = row["value"] if row["column"] else list(row["cells"].values())
    values = value if isinstance(value, list) else [value]
    shown = _cut(", ".join(map(_quoted, values)), 2 * _VALUE_WIDTH)
    return f"{place}: {shown}{_origin(row['cells'])}"


def _origin(cells: dict[str, str | None]) -> str:
    """Where a row of a built table was published, and so where it can be corrected."""
    file, line = cells.get("source_file"), cells.get("source_line")
    return f" (from {_cut(f'{file}, line {line}', 2 * _VALUE_WIDTH)})" if file and line else ""


def _quoted(value: str | None) -> str:
    return "(blank)" if value is None else f'"{_cut(value, _VALUE_WIDTH)}"'


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def _summary(report: RunResult) -> str:
    total, failing = len(report.tables), sum(not table.success for table in report.tables)
    reused = sum(table.reused for table in report.tables)
    unchanged = f" ({reused:,} unchanged since the last check)" if reused else ""
    noun = "table" if all(table.kind == "table" for table in report.tables) else "check"
    if failing:
        return f"{failing:,} of {counted(total, noun)} did not pass{unchanged}."
    quieted = sum(result.status == "silenced" for result in report.results)
    but = f", with {counted(quieted, 'failure')} silenced" if quieted else ""
    return f"{counted(total, noun)} passed{unchanged}{but}."
