"""The grids of the Checks page: a line for each rule, and a column for each batch."""

from collections import defaultdict
from collections.abc import Iterator

from dqmill.report.sections.results import worst
from dqmill.report.survey import Facts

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
                "heads": [_head(table) for table in block],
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
    return sorted(
        lines, key=lambda line: all(not c or c["status"] == "pass" for c in line["cells"])
    )


def _cell(results: list[Facts]) -> Facts | None:
    status = worst(result["status"] for result in results)
    found = next((result for result in results if result["status"] == status), None)
    return found and {key: found[key] for key in _CELL}


def _head(table: Facts) -> Facts:
    """The batch `year_2018-month_01` is headed `2018-01`."""
    if not table["asset"]:
        label = table["source"].rpartition("/")[2]
        return {"label": label, "page": table["page"], "rules": table["rules"]}
    parts = (part.partition("_")[2] or part for part in table["source"].split("-"))
    return {"label": "-".join(parts), "page": table["page"]}
