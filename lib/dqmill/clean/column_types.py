"""Giving the pieces of a column one type, without changing a value."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.clean.distinct import TEXT
from dqmill.tables import text_table


def stack_column(frames: list[pd.DataFrame], name: str) -> pd.Series:
    """One column of all the frames, blank where one lacks it. Unlike types become text."""
    filled = {
        place: keeping_integers(frame[name])
        for place, frame in enumerate(frames)
        if name in frame.columns and frame[name].notna().any()
    }
    dtype = _common_type(list(filled.values()))
    if dtype is None:
        dtype, filled = TEXT, {place: as_written(cells) for place, cells in filled.items()}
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


def as_written(cells: pd.Series) -> pd.Series:
    """As the text that `write` gives it."""
    if cells.dtype == TEXT:
        return cells
    texts = text_table(cells.to_frame("cells")).column(0).cast(pa.large_string())
    return pd.Series(TEXT.__from_arrow__(texts), cells.index).mask(cells.isna().to_numpy())


def _common_type(pieces: list[pd.Series]) -> Any:
    """One that holds every value exactly. As text, numbers would be summed by joining them."""
    dtypes = {cells.dtype for cells in pieces}
    if len(dtypes) <= 1:
        return dtypes.pop() if dtypes else None
    others = {dtype for dtype in dtypes if dtype.kind not in "iu" or dtype == pd.UInt64Dtype()}
    if not others:
        return pd.Int64Dtype()
    if min(map(_decimal_scale, others)) >= 0:
        return pd.ArrowDtype(pa.decimal128(38, max(map(_decimal_scale, others))))
    integers = (cells for cells in pieces if cells.dtype not in others)
    if others == {np.dtype(float)} and all(cells.abs().max() <= 2**53 for cells in integers):
        return others.pop()
    return None


def _decimal_scale(dtype: object) -> int:
    return getattr(getattr(dtype, "pyarrow_dtype", None), "scale", -1)
