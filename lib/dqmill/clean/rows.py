"""Refusing whole rows, and saying which line of which file they came from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from dqmill.clean.distinct import Distinct, as_text
from dqmill.clean.refusal import RefusedValues, refuse
from dqmill.project import Project
from dqmill.tables import FILE_AND_LINE


def traced(error: RefusedValues, frame: pd.DataFrame) -> RefusedValues:
    """A stacked frame has no one source, but its rows may each name theirs."""
    if set(FILE_AND_LINE) <= set(frame.columns):
        file, line = frame[list(FILE_AND_LINE)].iloc[error.row]
        if isinstance(file, str) and str(line).isdigit():
            in_data = Project.find().data_dir / file
            error.file, error.line = str(in_data) if in_data.exists() else file, int(line)
    return error


def refuse_rows(
    frame: pd.DataFrame,
    columns: list[str],
    positions: "Sequence[int] | np.ndarray | pd.Index",
    problem: str,
    advice: str,
) -> None:
    """Stop if there are `positions`, showing those rows by their values in `columns`."""
    if not len(positions):
        return
    rows = frame.iloc[np.asarray(positions)]
    cells = zip(*(as_text(rows[name]).fillna("(blank)") for name in columns), strict=True)
    keys = pd.Series(map(" | ".join, cells), rows.index, "str", ", ".join(columns))
    keys.attrs = frame.attrs
    distinct = Distinct(keys)
    try:
        refuse(distinct, range(len(distinct.array)), problem, advice, noun="row")
    except RefusedValues as error:
        raise traced(error, rows) from None
