"""Putting tables one below another, by column name."""

import os
from collections.abc import Iterable

import pandas as pd
from dqmill.clean.column_types import stack_column
from dqmill.clean.refusal import quoted, require_columns
from dqmill.clean.text import snake_case
from dqmill.errors import DqError
from dqmill.fuse.schema import find_schema, names_under
from dqmill.project import expand

Source = pd.DataFrame | str | os.PathLike[str]


def stack(sources: "Source | Iterable[Source]", table: str | None = None) -> pd.DataFrame:
    """Every row of these frames, files or globs. A column that a source lacks is blank there.

    With `table`, the columns are those of that schema in `data/datavalid.yml`, in its order.
    """
    frames = _frames(sources)
    if not frames:
        raise DqError("There is nothing to stack.", advice="Pass at least one frame or file.")
    for frame in frames:
        require_columns(frame, frame.columns)
    names = _union(frames) if table is None else names_under(find_schema(table), frames)
    return pd.DataFrame({name: stack_column(frames, name) for name in names})


def _frames(sources: "Source | Iterable[Source]") -> list[pd.DataFrame]:
    from dqmill.tables import read

    frames: list[pd.DataFrame] = []
    for source in [sources] if isinstance(sources, pd.DataFrame | str | os.PathLike) else sources:
        frames += [source] if isinstance(source, pd.DataFrame) else map(read, expand(source))
    return frames


def _union(frames: list[pd.DataFrame]) -> list[str]:
    """`Paid` here and `paid` there would stack as two half-empty columns."""
    names: dict[str, None] = {}
    spellings: dict[str, str] = {}
    for frame in frames:
        for name in frame.columns:
            earlier = spellings.setdefault(snake_case(str(name)) or name, name)
            if name not in names and earlier not in frame.columns:
                raise DqError(
                    f"The column {quoted(name)} is spelled {quoted(earlier)} in an earlier table.",
                    file=frame.attrs.get("source"),
                    advice="Give them one name first, with snake_case_columns or map_columns.",
                )
            names[name] = None
    return list(names)
