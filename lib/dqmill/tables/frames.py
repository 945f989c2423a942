"""Reading a file into the frame that scripts pass around."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyarrow as pa
from dqmill.core import DqError
from dqmill.databases import is_remote
from dqmill.project import Project
from dqmill.tables import arrays
from dqmill.tables.remarks import read_aloud
from dqmill.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

FILE_AND_LINE = ("source_file", "source_line")
# A row from a PDF has a page in place of a line.
TRACE_COLUMNS = (*FILE_AND_LINE, "source_page")
# The key in `attrs` under which each column has its heading in each line of the header.
HEADINGS = "headings"


def read(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    table: str | int | None = None,
    query: str | None = None,
    member: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quote: str | None = None,
    header: int | bool | tuple[int, int] | None = None,
    last_line: int | None = None,
    names: Sequence[str] | None = None,
    long_rows: str = "refuse",
    keep_all: bool = False,
    trim: bool = True,
    trace: bool = False,
    batches: bool | int = False,
) -> pd.DataFrame:
    """Read any table as text, with an empty cell missing, and say what was set aside.

    Args:
        sheet: A workbook's sheet, by name or by number counted from 1.
        table: One of several tables, by title or by number counted from 1, as `dq read --list`
            shows them.
        query: SQL that gives the rows, where `path` is the URL of a database.
        member: A file in a zip archive.
        encoding: Such as "cp1250".
        separator: One character, or "tab", "space" or "none".
        quote: One character, or "none".
        header: The header's line, counted from 1, or False if there is none. For a header of
            several lines, its first and last.
        last_line: The line on which the table ends. Later lines are set aside.
        names: Names for a file with no header. With `header`, they replace that line's.
        long_rows: What to do with rows that outrun the header: "refuse", "keep" or "set_aside".
        keep_all: Keep totals, footnotes, repeated headers and blank columns.
        trim: Remove the space around cells.
        trace: Add the columns `source_file` and `source_line`.
        batches: Keep the table on disk, as `Batches`, which cleaners and `write` take in place of
            a frame. A number is the most rows in a batch.
    """
    options: dict[str, Any] = {
        "sheet": sheet,
        "table": table,
        "query": query,
        "member": member,
        "encoding": encoding,
        "separator": separator,
        "quote": quote,
        "header": header,
        "last_line": last_line,
        "names": names,
        "long_rows": long_rows,
        "keep_all": keep_all,
        "trim": trim,
    }
    if batches is False:
        return _frame(read_aloud(path, **options, large_strings=True), trace, member)
    from dqmill.tables.batch_reader import StoredTable

    stored = StoredTable(path, options, batches)
    outline = stored.outline
    rows = stored.batches(lambda lines: _trace(outline, lines, member) if trace else {})
    rows.attrs.update(_attrs(outline))
    return cast("pd.DataFrame", rows)


def read_stacked(
    path: str | os.PathLike[str],
    into: str,
    *,
    by: str = "sheet",
    only: Sequence[str | int] | None = None,
    union: bool = False,
    trace: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Read a file's tables as one, with a first column that says which each row is from.

    Args:
        into: The name of that column, such as "year".
        by: What it holds: the "sheet" name, or the table's "title".
        only: The tables to read, each as `table=` of `read` takes it. By default, all.
        union: Allow tables whose columns differ, and leave empty what each lacks.
        options: Those of `read`.
    """
    from dqmill.tables.stacking import stack_tables

    table = stack_tables(path, into, by, only, union, {**options, "large_strings": True})
    return _frame(table, trace, options.get("member"))


def _frame(table: Table, trace: bool, member: str | None) -> pd.DataFrame:
    import pandas as pd
    from pandas.api.internals import create_dataframe_from_blocks

    columns = dict(zip(table.cells.column_names, table.columns, strict=True))
    if trace:
        columns |= _trace(table, table.lines, member)
    text = pd.StringDtype("pyarrow", na_value=np.nan)
    wrap: Callable[..., Any] = pd.arrays.ArrowStringArray
    # On a small file, the checks of pd.DataFrame() would take as long as the parsing.
    places = np.arange(len(columns)).reshape(-1, 1)
    blocks = [
        (wrap(column, dtype=text), place)
        for column, place in zip(columns.values(), places, strict=True)
    ]
    index = pd.RangeIndex(len(table.lines))
    frame = create_dataframe_from_blocks(blocks, index, _labels(tuple(columns)).copy())
    frame.attrs.update(_attrs(table))
    return frame


def _attrs(table: Table) -> dict[str, Any]:
    headings = dict(zip(table.cells.column_names, table.headings, strict=False))
    return {"source": table.path} | ({HEADINGS: headings} if headings else {})


@lru_cache(maxsize=16)
def _labels(names: tuple[str, ...]) -> pd.Index:
    import pandas as pd

    return pd.Index(names)


def source_name(path: str | os.PathLike[str]) -> str:
    """A file as a trace names it: from the data folder or the project, where it lies in one."""
    if is_remote(path):
        return str(path)
    project, whole = Project.find(), Path(os.path.abspath(path))
    homes = [home for home in (project.data_dir, project.root) if whole.is_relative_to(home)]
    return (whole.relative_to(homes[0]) if homes else Path(path)).as_posix()


def _trace(table: Table, lines: np.ndarray, member: str | None) -> dict[str, pa.Array]:
    if taken := set(FILE_AND_LINE) & set(table.cells.column_names):
        raise DqError(
            f"The file already has a column {min(taken)}.",
            file=table.path,
            advice="Read it without trace=True, to keep the trace that it has.",
        )
    member = member if table.compression == "zip" else None
    name = pa.scalar("/".join(filter(None, [source_name(table.path), member])), pa.large_string())
    columns = pa.repeat(name, len(lines)), arrays.numbers(lines).cast(pa.large_string())
    return dict(zip(FILE_AND_LINE, columns, strict=True))
