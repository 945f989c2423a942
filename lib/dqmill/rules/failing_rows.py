"""Every failing row, fetched again by its line, so that a result need not hold them all."""

from __future__ import annotations

import csv
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from dqmill.core import DqError, replacing
from dqmill.rules.arrays import among_sorted
from dqmill.rules.outputs import FAILING_ROWS, require_free, require_unchecked
from dqmill.rules.results import Result, TableResult
from dqmill.rules.sources import FIRST_LINE
from dqmill.tables import inert, numbers

if TYPE_CHECKING:
    import pandas as pd

RULES_COLUMN = "dq_failed"
_PLACE_COLUMNS = FAILING_ROWS.decode().split(",")


def split(table: TableResult) -> tuple[pd.DataFrame, pd.DataFrame]:
    import pandas as pd

    if table.origin is None:
        problem = "This table was not read in this run, so it has no rows."
        raise DqError(
            problem, file=table.file, advice=next((r.found for r in table.problems), None)
        )
    for result in table.problems:
        if result.status == "error" or _lacks_column(result, table):
            problem = f"No row is known to be good, since {result.rule} left some unchecked."
            raise DqError(problem, file=table.file, advice=result.found or result.advice)
    if (frame := table.origin.frame) is not None:
        lines = np.arange(len(frame)) + FIRST_LINE
    else:
        batches = list(table.origin.batches())
        pieces = [batch.cells.rename_columns(table.header).to_pandas() for batch in batches]
        frame = pd.concat(pieces, ignore_index=True)
        lines = np.concatenate([batch.lines for batch in batches])
    rules = _rules_by_line(table)
    is_bad = np.isin(lines, list(rules))
    named = ["; ".join(rules[line]) for line in lines[is_bad].tolist()]
    return frame[~is_bad], frame[is_bad].assign(**{RULES_COLUMN: named})


def _lacks_column(result: Result, table: TableResult) -> bool:
    columns = [row["column"] for row in result.rows if row.get("column") and "cells" not in row]
    return any(name.strip() not in table.header for name in columns)


def save(tables: Sequence[TableResult], path: str | os.PathLike[str], *, force: bool) -> int:
    require_unchecked(path, [table.file for table in tables])
    require_free(path, FAILING_ROWS, force=force)
    failing = [table for table in tables if not table.success]
    names = list(dict.fromkeys(name for table in failing for name in table.header))
    count = 0
    with replacing(path) as partial, open(partial, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*_PLACE_COLUMNS, *map(inert, names)])
        for table in failing:
            rules = _rules_by_line(table)
            for line, cells in _rows_at(table, sorted(rules)):
                texts = [table.source, str(line), "; ".join(rules[line]), *map(cells.get, names)]
                writer.writerow(inert(text or "") for text in texts)
                count += 1
    return count


def _rules_by_line(table: TableResult) -> dict[int, list[str]]:
    rules = defaultdict(list)
    for result in table.problems:
        label = f"{result.rule} ({result.column})" if result.column else result.rule
        for line in () if result.lines is None else result.lines.tolist():
            rules[line].append(label)
    return rules


def _rows_at(table: TableResult, lines: list[int]) -> Iterator[tuple[int, dict[str, str | None]]]:
    """A line that holds no row, such as the header or a blank one, comes with no cells."""
    wanted, done = np.array(lines, np.int64), 0
    for batch in table.origin.batches() if table.origin and lines else ():
        if len(batch.lines):
            places = np.flatnonzero(among_sorted(batch.lines, wanted))
            rows = batch.cells.take(numbers(places)).rename_columns(table.header).to_pylist()
            found = dict(zip(batch.lines[places].tolist(), rows, strict=True))
            end = int(np.searchsorted(wanted, batch.lines[-1], "right"))
            yield from ((line, found.get(line, {})) for line in lines[done:end])
            done = end
    yield from ((line, {}) for line in lines[done:])
