"""Every failing row, fetched again by its line, so that a result need not hold them all."""

from __future__ import annotations

import csv
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from dqmill.check.results import TableResult
from dqmill.check.sources import FIRST_LINE
from dqmill.errors import DqError
from dqmill.files import replacing
from dqmill.tables.arrays import numbers
from dqmill.tables.csv_text import inert

if TYPE_CHECKING:
    import pandas as pd

RULES_COLUMN = "dq_failed"
_PLACE_COLUMNS = ["dq_source", "dq_line", RULES_COLUMN]


def split(table: TableResult) -> tuple[pd.DataFrame, pd.DataFrame]:
    import pandas as pd

    if table.origin is None:
        raise DqError("This table was not read in this run, so it has no rows.", file=table.file)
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


def save(tables: Sequence[TableResult], path: str | os.PathLike[str]) -> int:
    refuse_to_overwrite(path, [table.file for table in tables])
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


def is_saved_rows(path: str | os.PathLike[str]) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(100).startswith(",".join(_PLACE_COLUMNS).encode())


def refuse_to_overwrite(path: str | os.PathLike[str], inputs: Sequence[str | None]) -> None:
    if os.path.realpath(path) in {os.path.realpath(file) for file in inputs if file}:
        raise DqError("This file is being checked.", file=path, advice="Write to another name.")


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
            places = np.flatnonzero(np.isin(batch.lines, wanted))
            rows = batch.cells.take(numbers(places)).rename_columns(table.header).to_pylist()
            found = dict(zip(batch.lines[places].tolist(), rows, strict=True))
            end = int(np.searchsorted(wanted, batch.lines[-1], "right"))
            yield from ((line, found.get(line, {})) for line in lines[done:end])
            done = end
    yield from ((line, {}) for line in lines[done:])
