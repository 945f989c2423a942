"""Checking the arguments of a cleaner, and suggesting what was meant. Loads no pandas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from dqmill.clean.text import quoted, some
from dqmill.core import DqError
from dqmill.values import snake_case

if TYPE_CHECKING:
    import pandas as pd

_SHORTLIST = 200


def check_type(argument: str, given: object, kind: Any, wanted: str) -> None:
    if not isinstance(given, kind):
        raise DqError(f"{argument} must be {wanted}, not {type(given).__name__}.")


def check_mapping(argument: str, given: object, example: str) -> None:
    check_type(argument, given, Mapping, f"a dict, such as {example}")


def as_list(names: str | Iterable[str]) -> list[str]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known spelling that `name` was probably meant to be."""
    from rapidfuzz import fuzz, process, utils

    options = list(known)
    if len(options) > _SHORTLIST:
        best = process.extract(
            name, options, scorer=fuzz.ratio, processor=utils.default_process, limit=_SHORTLIST
        )
        options = [option for option, _, _ in best]
    found = process.extractOne(
        name, options, scorer=fuzz.WRatio, processor=snake_case, score_cutoff=75
    )
    return found[0] if found else None


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    found = nearest(name, known)
    return None if found is None else f"did you mean {quoted(found)}?"


def require_columns(frame: pd.DataFrame, columns: Iterable[str], what: str = "The table") -> None:
    import pandas as pd

    check_type(what, frame, pd.DataFrame, "a DataFrame")
    counts = Counter(frame.columns.tolist())
    for column in columns:
        if isinstance(column, list | set | dict):
            raise DqError(f"Give one column's name here, not {column!r}.")
        if (times := counts[column]) == 1:
            continue
        present = [str(name) for name in frame.columns]
        found = nearest(str(column), present)
        raise DqError(
            f"{what} has {'more than one' if times else 'no'} column {quoted(column)}.",
            file=frame.attrs.get("source"),
            advice=(f"Did you mean {quoted(found)}? " if found and not times else "")
            + f"Its columns are {some(present, 40)}.",
        )


def require_frame(frame: pd.DataFrame, what: str = "The table") -> None:
    """A frame in which each name means one column."""
    require_columns(frame, [], what)
    if not frame.columns.is_unique:
        require_columns(frame, frame.columns, what)


def find_column(frame: pd.DataFrame, name: str, what: str = "The table") -> str:
    """The column that `name` means, though the file spells it `Hire Date` for `hire_date`."""
    wanted = snake_case(str(name))
    alike = [header for header in frame.columns if snake_case(str(header)) == wanted]
    found = alike[0] if len(alike) == 1 else name
    require_columns(frame, [found], what)
    return found
