"""Ids that depend on chosen values alone, so that they survive a new row order or a new run."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Literal

import pandas as pd
from dqmill.clean.arguments import as_list, require_columns
from dqmill.clean.batchwise import each, refuse_one_batch
from dqmill.clean.distinct import texts_of
from dqmill.clean.refusal import refuse_all
from dqmill.clean.shares import rows_with_same_text
from dqmill.core import DqError, check_choice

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
    refuse_one_batch()

    def ids_of(batch: pd.DataFrame) -> pd.Series:
        cells = [texts_of(batch[column]).tolist() for column in columns]
        ids = [prefix + _digest(row) for row in zip(*cells, strict=True)]
        return pd.Series(ids, batch.index, "str")

    ids = each(ids_of, frame[list(dict.fromkeys(columns))])
    if repeats == "share" and (blank := ids == prefix + _digest(("",) * len(columns))).any():
        advice = "Leave those rows out, or add a column that they have."
        refuse_all(frame[blank], columns, "had nothing to make an id from", advice)
    if repeats == "raise" and (repeated := rows_with_same_text(ids) > 1).any():
        advice = (
            'Add a column that tells them apart. Or pass repeats="share" if they are one thing, '
            'or repeats="number" if they are not.'
        )
        refuse_all(frame[repeated], columns, "would share an id with another", advice)
    if repeats == "number":
        turn = rows_with_same_text(ids, only_above=True) + 1
        ids = ids.where(turn == 1, ids + "-" + turn.astype("str"))
    result = frame.copy(deep=False)
    result.insert(0, name, ids)
    return result


def _digest(row: tuple[str, ...]) -> str:
    # Lengths keep ("ab", "c") apart from ("a", "bc"). Users store these ids: never change this.
    spelled = "".join([f"{len(value)}:{value}" for value in row])
    return sha256(spelled.encode()).hexdigest()[:ID_DIGITS]
