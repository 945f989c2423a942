"""Checking the arguments of a cleaner. Loads no pandas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from dqmill.clean.text import quoted, some
from dqmill.core import DqError, choose_from
from dqmill.values import snake_case

if TYPE_CHECKING:
    import pandas as pd
    from dqmill.tables import Batches


def check_type(argument: str, given: object, kind: Any, wanted: str) -> None:
    if not isinstance(given, kind):
        raise DqError(f"{argument} must be {wanted}, not {type(given).__name__}.")


def check_mapping(argument: str, given: object, example: str) -> None:
    check_type(argument, given, Mapping, f"a dict, such as {example}")


def as_list(names: str | Iterable[str]) -> list[str]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def require_columns(
    frame: pd.DataFrame | Batches, columns: Iterable[str], what: str = "The table"
) -> None:
    import pandas as pd
    from dqmill.tables import Batches

    check_type(what, frame, pd.DataFrame | Batches, "a DataFrame")
    counts = Counter(frame.columns.tolist())
    for column in columns:
        if isinstance(column, list | set | dict):
            raise DqError(f"Give one column's name here, not {column!r}.")
        if (times := counts[column]) == 1:
            continue
        present = [str(name) for name in frame.columns]
        hint = "" if times else choose_from(str(column), present, otherwise="")
        raise DqError(
            f"{what} has {'more than one' if times else 'no'} column {quoted(column)}.",
            file=frame.attrs.get("source"),
            advice=f"{hint} Its columns are {some(present, 40)}.".lstrip(),
        )


def require_frame(frame: pd.DataFrame | Batches, what: str = "The table") -> None:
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
