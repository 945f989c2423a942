"""Putting tables one below another by column name, and in the order of the schema."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from dqmill import notes
from dqmill.clean import (
    TEXT,
    as_list,
    as_text,
    check_type,
    quoted,
    require_columns,
    require_frame,
    stack_column,
)
from dqmill.core import DqError
from dqmill.fuse.schema import find_schema, names_under
from dqmill.project import expand
from dqmill.tables import read, with_named_index
from dqmill.values import snake_case

Source = pd.DataFrame | str | os.PathLike[str]


def stack(sources: "Source | Iterable[Source]", table: str | None = None) -> pd.DataFrame:
    """Every row of these frames, files or globs. A column that a source lacks is blank there.

    With `table`, the columns are those of that schema in `data/datavalid.yml`, in its order.
    """
    frames = _frames(sources)
    if not frames:
        raise DqError("There is nothing to stack.", advice="Pass at least one frame or file.")
    names = _union(frames) if table is None else names_under(find_schema(table), frames)
    if all(set(frame.dtypes) == {TEXT} for frame in frames):
        stacked = pd.concat(frames, ignore_index=True)
        stacked.attrs = {}
        absent = {name: TEXT for name in names if name not in stacked.columns}
        return stacked.reindex(columns=names).astype(absent)
    columns = {name: stack_column(frames, name) for name in names}
    return pd.DataFrame(columns, pd.RangeIndex(sum(map(len, frames))))


def with_index_as_columns(frame: pd.DataFrame, what: str = "The table") -> pd.DataFrame:
    """A named index holds data, as after `groupby`, and fusing gives rows a new index."""
    require_frame(frame, what)
    return with_named_index(frame)


def _frames(sources: "Source | Iterable[Source]") -> list[pd.DataFrame]:
    one = isinstance(sources, pd.DataFrame | pd.Series | str | Mapping) or not isinstance(
        sources, Iterable
    )
    listed: Any = [sources] if one else sources
    frames: list[pd.DataFrame] = []
    files = set()
    for source in listed:
        if isinstance(source, pd.DataFrame):
            frames.append(with_index_as_columns(source))
            continue
        check_type("What is stacked", source, str | os.PathLike, "a DataFrame, a file or a glob")
        for file in expand(source):
            if file.resolve() in files:
                advice = "Name it once, or narrow the globs so that they do not overlap."
                raise DqError("This file would be stacked twice.", file=file, advice=advice)
            files.add(file.resolve())
            frames.append(read(file))
    return frames


def _union(frames: list[pd.DataFrame]) -> list[str]:
    """`Paid` here and `paid` there would stack as two half-empty columns."""
    names: dict[str, None] = {}
    spellings: dict[str, str] = {}
    for frame in frames:
        for name in frame.columns:
            earlier = spellings.setdefault(snake_case(str(name)) or name, name)
            if name not in names and earlier not in frame.columns:
                raise DqError(
                    f"The column {quoted(name)} is spelled {quoted(earlier)} in an earlier table.",
                    file=frame.attrs.get("source"),
                    advice="Give them one name first, with snake_case_columns or map_columns.",
                )
            names[name] = None
    return list(names)


def arrange(frame: pd.DataFrame, table: str, *, drop: "str | Iterable[str]" = ()) -> pd.DataFrame:
    """The schema's columns in its order, once the rows have passed its rules.

    A column that the frame lacks is blank. One that the schema lacks must be named in `drop`.
    """
    from dqmill.check import check

    frame, drop = with_index_as_columns(frame), as_list(drop)
    require_columns(frame, drop)
    frame, schema = frame.drop(columns=drop), find_schema(table)
    if drop:
        # `dq commit` keeps their values out of the other tables too.
        notes.record("dropped", columns=drop)
    arranged = stack(frame).reindex(columns=names_under(schema, [frame]))
    for column in schema.columns:
        cells = arranged[column.name]
        # A blank turns pandas' integers into floats, which would be written as 42.0.
        if cells.dtype.kind == "f" and (column.options.get("integer") or cells.isna().all()):
            arranged[column.name] = as_text(cells)
    check(arranged, rules=schema, allow_empty=True).raise_for_failure(table)
    return arranged
