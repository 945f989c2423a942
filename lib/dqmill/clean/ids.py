"""Ids that depend on chosen values alone, so that they survive a new row order or a new run."""

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from typing import Literal

import numpy as np
import pandas as pd
from dqmill.clean.columns import traced
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import RefusedValues, as_list, check_choice, refuse, require_columns
from dqmill.errors import DqError

ID_DIGITS = 16


def add_id(
    frame: pd.DataFrame,
    name: str,
    columns: "str | Iterable[str]",
    *,
    prefix: str = "",
    repeats: Literal["raise", "share", "number"] = "raise",
) -> pd.DataFrame:
    """Put a column of ids first. Rows that agree in `columns` are refused, or as `repeats` says.

    With "share" they get one id; with "number" the later ones end in `-2`, `-3`.
    """
    check_choice("repeats", repeats, ("raise", "share", "number"))
    columns = as_list(columns)
    require_columns(frame, columns)
    file = frame.attrs.get("source")
    if not columns or name in frame.columns:
        problem = f"The table already has a column {name}." if columns else "No column was named."
        raise DqError(problem, file=file)
    cells = [_texts(frame[column]) for column in columns]
    rows = list(zip(*cells, strict=True))
    counts = Counter(rows)
    if repeats == "share" and ("",) * len(columns) in counts:
        _refuse_rows(frame, columns, rows, {("",) * len(columns)}, "had nothing to make an id from")
    if repeats == "raise" and len(counts) < len(rows):
        repeated = {row for row, count in counts.items() if count > 1}
        _refuse_rows(frame, columns, rows, repeated, "would share an id with another row")
    known = {row: prefix + _digest(row) for row in counts}
    ids = pd.Series([known[row] for row in rows], dtype="str")
    if repeats == "number":
        turn = ids.groupby(ids).cumcount() + 1
        ids = ids.where(turn == 1, ids + "-" + turn.astype("str"))
    result = frame.copy(deep=False)
    result.insert(0, name, ids.array)
    return result


def _texts(cells: pd.Series) -> list[str]:
    distinct = Distinct(cells)
    return np.array([*distinct.values, ""], object)[distinct.row_codes].tolist()


def _digest(row: tuple[str, ...]) -> str:
    # Lengths keep ("ab", "c") apart from ("a", "bc"). Users store these ids: never change this.
    spelled = "".join([f"{len(value)}:{value}" for value in row])
    return sha256(spelled.encode()).hexdigest()[:ID_DIGITS]


def _refuse_rows(
    frame: pd.DataFrame,
    columns: list[str],
    rows: list[tuple[str, ...]],
    refused: set[tuple[str, ...]],
    problem: str,
) -> None:
    shown = [
        " | ".join(value or "(blank)" for value in row) if row in refused else None for row in rows
    ]
    keys = pd.Series(shown, index=frame.index, name=", ".join(columns), dtype="str")
    keys.attrs = frame.attrs
    distinct = Distinct(keys)
    advice = (
        'Add a column that tells the rows apart. Or pass repeats="share" if they are one thing, '
        'or repeats="number" if they are not.'
    )
    try:
        refuse(distinct, range(len(distinct.array)), problem, advice)
    except RefusedValues as error:
        raise traced(error, frame) from None
