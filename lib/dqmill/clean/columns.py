"""Running a cleaner on a frame's columns, and tidying their spacing and blanks."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from dqmill.clean.arguments import as_list, check_type, require_columns, require_frame
from dqmill.clean.column_types import stack_column
from dqmill.clean.distinct import Distinct, text_of
from dqmill.clean.refusal import KEEP_THE_CURRENCY, RefusedValues, traced
from dqmill.clean.text import SHOWN_VALUES, some
from dqmill.core import DqError
from dqmill.tables import TRACE_COLUMNS
from dqmill.values import fold, squeeze


def tidy_text(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Remove invisible characters and surplus whitespace, in these columns or all that are text."""
    return _change_text(frame, columns, squeeze)


def mark_missing(
    frame: pd.DataFrame, markers: "str | Iterable[str]", *columns: str
) -> pd.DataFrame:
    """Blank the cells that hold just a marker such as `N/A`, in any letter case."""
    folded = {fold(text_of(marker)) for marker in as_list(markers)}
    return _change_text(frame, columns, lambda value: None if fold(value) in folded else value)


def convert(
    frame: pd.DataFrame,
    cleaner: Callable[..., "pd.Series | pd.DataFrame"],
    *columns: str,
    prefix: str = "",
    per: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Replace each column with what the cleaner makes of it: one column, or several parts.

    The refusals of all the columns are reported together. `prefix` goes before the parts' names.
    `per` names a column, such as `source_file`, whose groups each show their own day order.
    """
    check_type("What follows the frame", cleaner, Callable, "a cleaner, such as parse_dates")
    if not columns:
        raise DqError("No column was named.", advice="Name the columns after the cleaner.")
    require_columns(frame, [*columns, per] if per else columns)
    result = frame.copy(deep=False)
    refusals: list[RefusedValues] = []
    groups: list[Any] = [slice(None)]
    if per and len(frame):
        groups = list(frame.groupby(Distinct(frame[per]).row_codes).indices.values())
    for column in columns:
        pieces = []
        for rows in groups:
            if len(refusals) == SHOWN_VALUES:
                break
            cells = frame[column].iloc[rows]
            try:
                pieces.append(_row_for_row(cells, cleaner(cells, **options)))
            except RefusedValues as error:
                refusals.append(traced(error, frame.iloc[rows]))
        if refusals:
            continue
        if len(named := {piece.attrs.get("currency") for piece in pieces} - {None}) > 1:
            problem = f"Its groups are in several currencies: {some(sorted(map(str, named)))}."
            raise DqError(problem, column=column, advice=KEEP_THE_CURRENCY)
        cleaned = _reunite(pieces, groups, frame.index) if len(groups) > 1 else pieces[0]
        if isinstance(cleaned, pd.Series):
            result[column] = cleaned
        else:
            _put_parts(result, column, cleaned.add_prefix(prefix))
    if refusals:
        first, *others = refusals
        first.advice = "\n\n".join([first.advice or "", *map(str, others)])
        raise first
    return result


def _row_for_row(
    cells: pd.Series, cleaned: "pd.Series | pd.DataFrame"
) -> "pd.Series | pd.DataFrame":
    """pandas would align on the index, and so blank or move values without a word."""
    if isinstance(cleaned, pd.Series | pd.DataFrame) and cleaned.index.equals(cells.index):
        return cleaned
    problem = (
        "A cleaner must return a Series or DataFrame with the index of the column that it got."
    )
    raise DqError(problem, column=str(cells.name))


def _reunite(
    pieces: "list[pd.Series | pd.DataFrame]", groups: list[np.ndarray], index: pd.Index
) -> "pd.Series | pd.DataFrame":
    frames = [pd.DataFrame(piece) for piece in pieces]
    whole = pd.DataFrame({name: stack_column(frames, name) for name in frames[0].columns})
    whole = whole.iloc[np.concatenate(groups).argsort()].set_axis(index)
    return whole.iloc[:, 0] if isinstance(pieces[0], pd.Series) else whole


def _put_parts(frame: pd.DataFrame, column: str, parts: pd.DataFrame) -> None:
    place = list(frame.columns).index(column)
    del frame[column]
    if taken := [name for name in parts.columns if name in frame.columns]:
        raise DqError(
            f"Its parts would replace the columns {some(taken)}.",
            file=frame.attrs.get("source"),
            column=column,
            advice='Rename those first, or pass a prefix, such as prefix="officer_".',
        )
    for offset, (name, cells) in enumerate(parts.items()):
        frame.insert(place + offset, name, cells)


def _change_text(
    frame: pd.DataFrame, columns: Iterable[str], change: Callable[[str], str | None]
) -> pd.DataFrame:
    require_frame(frame)
    names = list(columns) or [
        name for name in frame.columns if name not in TRACE_COLUMNS and _holds_text(frame[name])
    ]
    return convert(frame, lambda cells: Distinct(cells).map(change), *names) if names else frame


def _holds_text(cells: pd.Series) -> bool:
    values = cells.cat.categories if cells.dtype == "category" else cells
    kind = pd.api.types.infer_dtype(values)
    return kind == "string" or ("mixed" in kind and any(isinstance(each, str) for each in values))
