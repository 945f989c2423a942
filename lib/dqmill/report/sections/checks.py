"""Checks: the stored results of the last build, and of whatever was checked by hand since."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from dqmill.core import EXIT_COULD_NOT_RUN, redact
from dqmill.report.sections.courses import batch_label, follow, link
from dqmill.report.sections.results import describe, rank, without_literals, worst
from dqmill.report.survey import PRIVATE, Facts, Page, Survey, page_name
from dqmill.rules import TableResult
from dqmill.store import STORE_VARIABLE, Store

BATCHES_PER_GRID, MOST_GRIDS = 36, 10
_CELL = ("status", "anchor", "by_row", "is_empty", "failed", "checked")


def grids(tables: list[Facts]) -> Iterator[Facts]:
    """Tables that belong to no asset share one grid."""
    groups = defaultdict(list)
    for table in tables:
        if table["kind"] == "table":
            groups[table["asset"]].append(table)
    for asset, group in groups.items():
        most = BATCHES_PER_GRID * MOST_GRIDS
        order = sorted(range(len(group)), key=lambda at: (group[at]["status"] == "pass", -at))
        shown = [group[at] for at in sorted(order[:most])]
        for start in range(0, len(shown), BATCHES_PER_GRID):
            block = shown[start : start + BATCHES_PER_GRID]
            yield {
                "asset": asset,
                "is_first": not start,
                "hidden": len(group) - len(shown),
                "heads": _heads(block),
                "lines": _lines(block, by_column=bool(asset)),
            }


def _lines(block: list[Facts], by_column: bool) -> list[Facts]:
    found: dict[tuple[str, str], list[list[Facts]]] = defaultdict(lambda: [[] for _ in block])
    for place, table in enumerate(block):
        for result in table["results"]:
            column = result["column"] if by_column else None
            found[result["label"], column or ""][place].append(result)
    lines = [
        {"label": label, "column": column, "cells": list(map(_cell, cells))}
        for (label, column), cells in found.items()
    ]
    return sorted(lines, key=lambda line: rank(worst(c["status"] for c in line["cells"] if c)))


def _cell(results: list[Facts]) -> Facts | None:
    status = worst(result["status"] for result in results)
    found = next((result for result in results if result["status"] == status), None)
    return found and {key: found[key] for key in _CELL}


def _heads(block: list[Facts]) -> list[Facts]:
    """Each table goes by the shortest of its names that no other in the grid has."""
    names = [
        (
            batch_label(source) if table["asset"] else source.rpartition("/")[2],
            source,
            f"{source} ({table['rules']})",
        )
        for table in block
        for source in [table["source"]]
    ]
    owners = Counter(name for own in names for name in set(own))
    labels = (next((name for name in own if owners[name] == 1), own[-1]) for own in names)
    return [
        {"label": label, "page": table["page"]} for label, table in zip(labels, block, strict=True)
    ]


_NOUNS = {
    "batch": ("batch", "batches"),
    "table": ("table", "tables"),
    "history": ("history check", "history checks"),
    "python": ("Python check", "Python checks"),
}


def _failing(tables: list[Facts]) -> list[Facts]:
    """How many of each kind of thing fail, for the kinds of which any does."""
    kinds = defaultdict(list)
    for table in tables:
        kinds["batch" if table["asset"] else table["kind"]].append(table["status"])
    return [
        {"nouns": nouns, "failing": failing, "all": len(kinds[kind])}
        for kind, nouns in _NOUNS.items()
        if (failing := sum(status in ("fail", "error") for status in kinds[kind]))
    ]


MOST_LATER_RUNS = 30
_BUILD = "make"
_STATUS_OF_EXIT = {0: "pass", 1: "fail", 2: "error"}


def gather(survey: Survey) -> Facts | None:
    verdict, project = survey.outline["outcome"], survey.project
    is_elsewhere = os.environ.get(STORE_VARIABLE) or project.setting("results_store")
    store = Store(project=project)
    runs = store.runs() if is_elsewhere or (project.state_dir / "results.sqlite").exists() else []
    builds = [run for run in runs if run["command"] == _BUILD]
    own = [run for run in builds if run["id"] == verdict["run"]] if verdict else builds
    built = own[0] if own and survey.outline["has_checks"] else None
    since = builds[0]["id"] if builds else 0
    later = [run for run in runs if run["id"] > since][:MOST_LATER_RUNS]
    counted, extra = _newest(store, built, later[::-1])
    if not (built or verdict):
        counted, extra = extra, []
    if not (counted or extra or (verdict and verdict["status"])):
        return None
    namesakes: Counter[object] = Counter()
    tables, by_hand = ([_table(survey, t, namesakes) for t in group] for group in (counted, extra))
    status = worst(table["status"] for table in tables)
    if verdict and not built:
        status = _STATUS_OF_EXIT[verdict["status"]]
    before = [run for run in builds if built and run["id"] < built["id"]][:1]
    could_not_run = verdict and not built and verdict["status"] == EXIT_COULD_NOT_RUN
    courses, failures = follow(tables)
    earlier = store.report(before[0]["id"]).tables if before else None
    return {
        "status": status,
        "courses": courses,
        "failures": failures,
        "time": next((run["finished"] for run in (built, *later) if run), None),
        "tables": tables,
        "grids": list(grids(tables)),
        "tally": Counter(result["status"] for table in tables for result in table["results"]),
        "failing": _failing(tables),
        "change": None if earlier is None else _change(earlier, counted, tables),
        "silences": _silences(survey, store) if runs else [],
        PRIVATE: {
            "by_hand": by_hand,
            "error": verdict["text"] if could_not_run else None,
        },
    }


def pages(facts: Facts) -> Iterator[Page]:
    for table in [*facts["tables"], *facts.get(PRIVATE, {}).get("by_hand", [])]:
        yield Page(table["page"], "check", table["title"], {"table": table})
    for course in facts["courses"]:
        yield Page(course["page"], "batches", course["asset"], course)
    yield Page("checks.html", "checks", "Checks", facts)


def _newest(
    store: Store, built: Facts | None, later: list[Facts]
) -> tuple[list[TableResult], list[TableResult]]:
    """The build's tables, and the others. Only a run of the very same rules replaces a result."""
    counted = store.report(built["id"]).tables if built else []
    places = {(_name(table), _rules(table)): place for place, table in enumerate(counted)}
    extra = {}
    for run in later:
        for table in store.report(run["id"]).tables:
            if (place := places.get((_name(table), _rules(table)))) is None:
                extra[_name(table)] = table
            else:
                counted[place] = table
    return counted, list(extra.values())


def _name(table: TableResult) -> tuple[str, str | None, str]:
    return table.source, table.asset, table.rules


def _rules(table: TableResult) -> tuple[object, ...]:
    return table.allow_empty, *((result.rule, result.expected) for result in table.results)


def _table(survey: Survey, table: TableResult, namesakes: Counter[object]) -> Facts:
    # A group's check is named after its element, which can be a cell's value.
    source, _, element = _unplaced(survey, table.source).partition("::")
    results = [describe(table, result, number) for number, result in enumerate(table.results)]
    # A history check keeps what it compared in `asset`, and is no batch.
    asset = table.asset if table.kind == "table" else None
    title = f"{asset} {source}" if asset else source
    if table.kind == "history":
        title = f"{source} against its history"
    namesakes[title] += 1
    return {
        "title": title,
        "source": source,
        "asset": asset,
        "file": table.file and survey.portable(table.file),
        "rules": survey.portable(table.rules),
        "rows": table.rows,
        "kind": table.kind,
        "page": page_name("check", title, namesakes[title]),
        "status": worst(result["status"] for result in results),
        "results": results,
        PRIVATE: {"notes": table.notes, "element": element},
    }


def _unplaced(survey: Survey, source: str) -> str:
    """A source without this machine's folders, or a warehouse's user and host."""
    return survey.portable(re.sub(r"^[\w+]+://[^/]*/", "", redact(source)))


def _change(before: list[TableResult], now: list[TableResult], shown: list[Facts]) -> Facts:
    """The results that fail and did not, and those that pass and did not."""
    old, new = (
        {(_name(table), r.rule, r.column) for table in tables for r in table.problems}
        for tables in (before, now)
    )
    broken, mended = [], []
    for table, facts in zip(now, shown, strict=True):
        for result, told in zip(table.results, facts["results"], strict=True):
            key = _name(table), result.rule, result.column
            entry = {"label": told["label"], "column": result.column, "title": facts["title"]}
            if key not in old and told["status"] in ("fail", "error"):
                broken.append(entry | {"link": link(facts, told)})
            elif key in old and key not in new and result.status == "pass":
                mended.append(entry | {"link": link(facts, told)})
    return {"broken": broken, "mended": mended}


def _silences(survey: Survey, store: Store) -> list[Facts]:
    return [
        {
            "target": _unplaced(survey, silence.target).partition("::")[0],
            "rule": silence.rule and without_literals(silence.rule),
            "column": silence.column,
            "until": silence.until.isoformat(),
            PRIVATE: {"reason": silence.reason},
        }
        for silence in store.silences()
    ]
