"""A file's tables as one, as when there is a sheet for each year or a block for each county."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from dqmill.core import DqError
from dqmill.tables import arrays
from dqmill.tables.contents import choose
from dqmill.tables.options import Options
from dqmill.tables.reader import tables_of
from dqmill.tables.remarks import told
from dqmill.tables.table import TITLE_BREAK, Table

_SHOWN_NAMES = 5


def stack_tables(
    path: str | os.PathLike[str],
    into: str,
    by: str,
    only: Sequence[str | int] | None,
    union: bool,
    options: dict[str, Any],
) -> Table:
    """It takes the arguments of `read_stacked`, and says what was set aside in each table."""
    chosen = Options(**options)
    if by not in ("sheet", "title"):
        raise DqError(f'by must be "sheet" or "title", not {by!r}.')
    if chosen.table is not None or isinstance(only, str | int) or (only is not None and not only):
        raise DqError('Name the tables to stack in a list, as in only=["2023", "2024"].')
    with tables_of(path, chosen) as found:
        every = list(found)
        wanted = every if only is None else [choose(every, name) for name in only]
        if len(set(map(id, wanted))) < len(wanted):
            raise DqError("only= names one table twice.")
        tables = [told(each.under(chosen).read(chosen), options) for each in wanted]
        labels = _labels(tables, by)
        _check_columns(tables, labels, into, union)
    parts = []
    for table, label in zip(tables, labels, strict=True):
        column = pa.repeat(arrays.scalar(label), len(table.lines)).cast(table.columns[0].type)
        parts.append(table.cells.add_column(0, into, column))
    cells = pa.concat_tables(parts, promote_options="default")
    headings = {
        name: heading
        for table in tables
        for name, heading in zip(table.cells.column_names, table.headings, strict=False)
    }
    return replace(
        tables[0],
        header=cells.column_names,
        cells=cells,
        lines=np.concatenate([table.lines for table in tables]),
        notes=[],
        headings=[headings.get(name, (name,)) for name in cells.column_names] if headings else (),
    )


def _labels(tables: list[Table], by: str) -> list[str]:
    """Of a title, the lines that tell it from the others. The first also has the file's own."""
    labels = [table.sheet or "" for table in tables]
    if by == "title":
        titles = [table.title.split(TITLE_BREAK) for table in tables]
        if len(titles) > 1 and tables[0].sheet == tables[1].sheet:
            titles[0] = titles[0][-max(map(len, titles[1:])) :]
        shared = set(titles[0]).intersection(*titles) if len(titles) > 1 else set()
        labels = [TITLE_BREAK.join(line for line in own if line not in shared) for own in titles]
    counts = Counter(labels)
    for table, label in zip(tables, labels, strict=True):
        if not label or counts[label] > 1:
            other = "title" if by == "sheet" else "sheet"
            place = f' of the sheet "{table.sheet}"' if table.sheet else ""
            raise DqError(
                f"The table on this line{place} has no {by} of its own to name its rows by.",
                line=table.header_line or None,
                advice=f'Stack with by="{other}" (dq read: --stack-by {other}), or choose the '
                "tables with only=. `dq read --list` shows them.",
            )
    return labels


def _check_columns(tables: list[Table], labels: list[str], into: str, union: bool) -> None:
    first = set(tables[0].cells.column_names)
    for table, label in zip(tables, labels, strict=True):
        names = table.cells.column_names
        if into in names:
            raise DqError(f'"{label}" already has a column "{into}".', advice="Give another name.")
        if not union and (odd := sorted(first.symmetric_difference(names))):
            shown = ", ".join(f'"{name}"' for name in odd[:_SHOWN_NAMES])
            raise DqError(
                f'"{labels[0]}" and "{label}" have different columns: only one has {shown}.',
                advice="With read_stacked, choose the tables with only=, or give union=True to "
                "leave empty what a table lacks.",
            )
