"""The last step before a fused table is written."""

from collections.abc import Iterable

import pandas as pd
from dqmill.clean import as_list, as_text, require_columns
from dqmill.fuse.schema import find_schema, names_under
from dqmill.fuse.stacking import stack, with_index_as_columns


def arrange(frame: pd.DataFrame, table: str, *, drop: "str | Iterable[str]" = ()) -> pd.DataFrame:
    """The schema's columns in its order, once the rows have passed its rules.

    A column that the frame lacks is blank. One that the schema lacks must be named in `drop`.
    """
    from dqmill.check import check

    frame = with_index_as_columns(frame)
    require_columns(frame, as_list(drop))
    frame, schema = frame.drop(columns=as_list(drop)), find_schema(table)
    arranged = stack(frame).reindex(columns=names_under(schema, [frame]))
    for column in schema.columns:
        cells = arranged[column.name]
        # A blank turns pandas' integers into floats, which would be written as 42.0.
        if cells.dtype.kind == "f" and (column.options.get("integer") or cells.isna().all()):
            arranged[column.name] = as_text(cells)
    check(arranged, rules=schema, allow_empty=True).raise_for_failure(table)
    return arranged
