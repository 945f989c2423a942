"""The last step before a fused table is written."""

from collections.abc import Iterable

import pandas as pd
from dqmill.clean.distinct import as_text
from dqmill.clean.refusal import as_list, require_columns
from dqmill.fuse.schema import Schema
from dqmill.fuse.stacking import stack


def arrange(frame: pd.DataFrame, table: str, *, drop: "str | Iterable[str]" = ()) -> pd.DataFrame:
    """The schema's columns in its order, once the rows have passed its rules.

    A column that the frame lacks is blank. One that the schema lacks must be named in `drop`.
    """
    require_columns(frame, as_list(drop))
    arranged = stack(frame.drop(columns=as_list(drop)), table)
    for column in Schema.find(table).columns:
        # A blank turns pandas' integers into floats, which would be written as 42.0.
        if column.get("integer") and arranged[column["name"]].dtype.kind == "f":
            arranged[column["name"]] = as_text(arranged[column["name"]])
    return arranged
