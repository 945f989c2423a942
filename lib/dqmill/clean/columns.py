"""Running a cleaner on a frame's columns, and tidying their spacing and blanks."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd
from dqmill.clean.arguments import as_list, check_type, require_columns, require_frame
from dqmill.clean.batchwise import batches_in, each, positions_in, reunited, split_by
from dqmill.clean.distinct import TEXT, Distinct, as_text, text_of
from dqmill.clean.refusal import KEEP_THE_CURRENCY, RefusedValues, traced
from dqmill.clean.text import SHOWN_VALUES, some
from dqmill.core import DqError
from dqmill.tables import TRACE_COLUMNS, Batches, Column, release_memory
from dqmill.values import fold, squeeze

_MAY_NEED_SQUEEZING = r"[^ -~]|  |^ | $|^$"


def tidy_text(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Remove invisible characters and surplus whitespace, in these columns or all that are text."""
    return _change_text(frame, columns, _squeezed)


def mark_missing(
    frame: pd.DataFrame, markers: "str | Iterable[str]", *columns: str
) -> pd.DataFrame:
    """Blank the cells that hold just a marker such as `N/A`, in any letter case."""
    folded = {fold(text_of(marker)) for marker in as_list(markers)}

    def marked(cells: pd.Series) -> pd.Series:
        return Distinct(cells).map(lambda value: None if fold(value) in folded else value)

    return _change_text(frame, columns, marked)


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
    keys = each(as_text, frame[per]).fillna("") if per and len(frame) else None
    groups = [] if keys is None else list(split_by(positions_in(frame), keys).values())
    for column in columns:
        release_memory()
        pieces = []
        parts = split_by(frame[column], keys).values() if len(groups) > 1 else [frame[column]]
        for number, cells in enumerate(parts):
            if len(refusals) == SHOWN_VALUES:
                break
            try:
                pieces.append(_row_for_row(cells, cleaner(cells, **options)))
            except RefusedValues as error:
                error.row = groups[number].take([error.row]).item() if groups else error.row
                refusals.append(traced(error, frame))
        if refusals:
            continue
        if len(named := {piece.attrs.get("currency") for piece in pieces} - {None}) > 1:
            problem = f"Its groups are in several currencies: {some(sorted(map(str, named)))}."
            raise DqError(problem, column=column, advice=KEEP_THE_CURRENCY)
        cleaned = _reunite(pieces, groups, frame) if len(groups) > 1 else pieces[0]
        if isinstance(cleaned, pd.Series | Column):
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
    if isinstance(cells, Column):
        if isinstance(cleaned, Column | Batches) and cleaned.has_rows_of(cells):
            return cleaned
    elif isinstance(cleaned, pd.Series | pd.DataFrame) and cleaned.index.equals(cells.index):
        return cleaned
    problem = (
        "A cleaner must return a Series or DataFrame with the index of the column that it got."
    )
    raise DqError(problem, column=str(cells.name))


def _reunite(pieces: list[Any], groups: list[Any], frame: pd.DataFrame) -> Any:
    def whole(parts: Iterable[Any]) -> Any:
        return reunited(list(map(_labelled, parts, groups)), frame)

    if isinstance(pieces[0], pd.Series | Column):
        return whole(pieces)
    parts = frame[[]]
    for name in pieces[0].columns:
        parts[name] = whole(piece[name] for piece in pieces)
    return parts


def _labelled(cells: Any, positions: Any) -> Any:
    labels = (batch.to_numpy() for batch in batches_in(positions))
    return each(lambda batch: batch.set_axis(next(labels)), cells)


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
    frame: pd.DataFrame, columns: Iterable[str], change: Callable[[pd.Series], pd.Series]
) -> pd.DataFrame:
    require_frame(frame)
    names = list(columns) or [
        name
        for name in frame.columns
        if name not in TRACE_COLUMNS and any(map(_holds_text, batches_in(frame[name])))
    ]
    return convert(frame, partial(each, change), *names) if names else frame


def _squeezed(cells: pd.Series) -> pd.Series:
    if cells.dtype == TEXT and not cells.str.contains(_MAY_NEED_SQUEEZING).any():
        return cells
    return Distinct(cells).map(squeeze)


def _holds_text(cells: pd.Series) -> bool:
    values = cells.cat.categories if cells.dtype == "category" else cells
    kind = pd.api.types.infer_dtype(values)
    return kind == "string" or ("mixed" in kind and any(isinstance(each, str) for each in values))
