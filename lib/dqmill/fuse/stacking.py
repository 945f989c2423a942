"""Putting tables one below another, by column name."""

import os
from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
from dqmill.clean.distinct import as_text
from dqmill.clean.refusal import quoted, require_columns
from dqmill.clean.text import snake_case
from dqmill.errors import DqError
from dqmill.fuse.schema import Schema
from dqmill.project import expand

Source = pd.DataFrame | str | os.PathLike[str]


def stack(sources: "Source | Iterable[Source]", table: str | None = None) -> pd.DataFrame:
    """Every row of these frames, files or globs. A column that a source lacks is blank there.

    With `table`, the columns are those of that schema in `data/datavalid.yml`, in its order.
    """
    frames = _frames(sources)
    if not frames:
        raise DqError("There is nothing to stack.", advice="Pass at least one frame or file.")
    for frame in frames:
        require_columns(frame, frame.columns)
    if table is None:
        names = _union(frames)
    else:
        schema = Schema.find(table)
        names = schema.names
        for frame in frames:
            schema.refuse_strangers(frame)
    return pd.DataFrame({name: _column(frames, name) for name in names})


def _frames(sources: "Source | Iterable[Source]") -> list[pd.DataFrame]:
    from dqmill.tables import read

    frames = []
    for source in [sources] if isinstance(sources, pd.DataFrame | str | os.PathLike) else sources:
        frames += [source] if isinstance(source, pd.DataFrame) else map(read, expand(source))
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


def _column(frames: list[pd.DataFrame], name: str) -> pd.Series:
    filled = {
        place: keeping_integers(frame[name])
        for place, frame in enumerate(frames)
        if name in frame.columns and frame[name].notna().any()
    }
    dtypes = {cells.dtype for cells in filled.values()}
    scales = [_decimal_scale(dtype) for dtype in dtypes]
    if len(dtypes) == 1:
        dtype = dtypes.pop()
    elif dtypes and min(scales) >= 0:
        dtype = pd.ArrowDtype(pa.decimal128(38, max(scales)))
    else:
        dtype = pd.api.types.pandas_dtype("str")
        filled = {place: as_text(cells) for place, cells in filled.items()}
    pieces = [
        filled[place].astype(dtype)
        if place in filled
        else pd.Series(index=range(len(frame)), dtype=dtype)
        for place, frame in enumerate(frames)
    ]
    stacked = pd.concat(pieces, ignore_index=True)
    stacked.attrs = {}
    return stacked


def keeping_integers(cells: pd.Series) -> pd.Series:
    """A type that can hold a blank, so that 42 does not become 42.0 beside one."""
    return cells.convert_dtypes() if cells.dtype.kind in "iub" else cells


def _decimal_scale(dtype: object) -> int:
    return getattr(getattr(dtype, "pyarrow_dtype", None), "scale", -1)
