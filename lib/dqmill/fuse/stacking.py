"""Putting tables one below another by column name, and in the order of the schema."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import pandas as pd
from dqmill import notes
from dqmill.clean import (
    TEXT,
    as_list,
    as_text,
    batches_in,
    check_type,
    quoted,
    require_columns,
    stack_column,
)
from dqmill.core import DqError
from dqmill.fuse.parts import Source, Table, gathered, opened, with_index_as_columns
from dqmill.fuse.schema import find_schema, names_under
from dqmill.project import expand
from dqmill.tables import Batches, has_times_in, read
from dqmill.values import snake_case


def stack(
    sources: "Source | Iterable[Source]", table: str | None = None, *, batches: bool | int = False
) -> pd.DataFrame:
    """Every row of these frames, files or globs. A column that a source lacks is blank there.

    With `table`, the columns are those of that schema in `data/datavalid.yml`, in its order.
    With `batches`, or if any source is in batches, so are the files and the result.
    """
    is_one = isinstance(sources, Table | pd.Series | str | Mapping)
    listed = [sources] if is_one or not isinstance(sources, Iterable) else list(sources)
    if not batches and not any(isinstance(source, Batches) for source in listed):
        frames = list(_tables(listed, batches=False))
        return _stacked(frames, _names(frames, table))
    tables = list(_tables(listed, batches or True))
    specimens = [_specimens(pd.concat(map(_specimens, batches_in(each)))) for each in tables]
    names = _names(specimens, table)
    of_all = _specimens(_stacked(specimens, names))
    # Below the specimens, a batch takes the types that it has in the whole stack.
    parts = gathered(
        _stacked([of_all, pd.concat([own, frame])], names).iloc[len(of_all) + len(own) :]
        for source, own in zip(tables, specimens, strict=True)
        for frame in batches_in(source)
    )
    return cast(pd.DataFrame, Batches.of(parts))


def _names(frames: list[pd.DataFrame], table: str | None) -> list[str]:
    if not frames:
        raise DqError("There is nothing to stack.", advice="Pass at least one frame or file.")
    return _union(frames) if table is None else names_under(find_schema(table), frames)


def _stacked(frames: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    if all(set(frame.dtypes) == {TEXT} for frame in frames):
        stacked = pd.concat(frames, ignore_index=True)
        stacked.attrs = {}
        absent = {name: TEXT for name in names if name not in stacked.columns}
        return stacked.reindex(columns=names).astype(absent)
    columns = {name: stack_column(frames, name) for name in names}
    return pd.DataFrame(columns, pd.RangeIndex(sum(map(len, frames))))


def _specimens(frame: pd.DataFrame) -> pd.DataFrame:
    """A few rows that decide a stack's types as all would: by a value, the extremes, or a time."""
    rows = set()
    for _, cells in frame.items():
        if (is_filled := cells.notna()).any():
            rows.add(is_filled.argmax())
            if cells.dtype.kind in "iu":
                rows |= {cells.argmin(), cells.argmax()}
            elif cells.dtype.kind == "M" and has_times_in(cells):
                rows.add((is_filled & (cells != cells.dt.floor("D"))).argmax())
    return frame.take(sorted(rows))


def _tables(sources: list[Any], batches: bool | int) -> Iterator[Any]:
    files = set()
    for source in sources:
        if isinstance(source, Table):
            yield opened(source)
            continue
        check_type("What is stacked", source, str | os.PathLike, "a DataFrame, a file or a glob")
        for file in expand(source):
            if file.resolve() in files:
                advice = "Name it once, or narrow the globs so that they do not overlap."
                raise DqError("This file would be stacked twice.", file=file, advice=advice)
            files.add(file.resolve())
            yield read(file, batches=batches)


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
