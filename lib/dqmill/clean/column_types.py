"""Giving the pieces of a column one type, without changing a value."""

import pandas as pd
import pyarrow as pa
from dqmill.clean.distinct import as_text


def stack_column(frames: list[pd.DataFrame], name: str) -> pd.Series:
    """One column of all the frames, blank where one lacks it. Unlike types become text."""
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
