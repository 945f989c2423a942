"""Column names: one spelling for each, and many spellings mapped to one schema."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd
from dqmill.clean.arguments import as_list, check_type, require_columns
from dqmill.clean.spellings import DROP, header_key, signs_in
from dqmill.clean.text import quoted, some
from dqmill.core import DqError, nearest
from dqmill.tables import TRACE_COLUMNS, HandTable
from dqmill.values import snake_case

SUGGESTIONS = 50

# By a header's letters and then by its signs: the header as listed, and its column.
Targets = dict[str, dict[str, tuple[str, str]]]


def snake_case_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Rename `Hire Date` to `hire_date`, and so on."""
    require_columns(frame, [])
    names = [snake_case(str(name)) or f"column_{n}" for n, name in enumerate(frame.columns, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            twins = [old for old, new in zip(frame.columns, names, strict=True) if new == name]
            raise DqError(
                f"The columns {some(twins)} would share the name {name}.",
                file=frame.attrs.get("source"),
                advice="Rename one of them first.",
            )
    return frame.set_axis(names, axis="columns")


def map_columns(
    frame: pd.DataFrame,
    spellings: "Mapping[str, str | Iterable[str]] | str | os.PathLike[str]",
    *,
    drop: "str | Iterable[str]" = (),
    required: "str | Iterable[str]" = (),
) -> pd.DataFrame:
    """Give columns the schema's names. Every column must be mapped or dropped by name.

    `spellings` is `{"hire_date": ["Hired", "DOH"]}`, or a hand table with the columns `header`
    and `column`. Letter case, spacing and punctuation in a header do not matter.
    """
    require_columns(frame, [])
    check_type("The spellings", spellings, Mapping | str | os.PathLike, "a dict or a file")
    targets = _targets(spellings, as_list(drop))
    file = frame.attrs.get("source")
    unmapped = [str(name) for name in frame.columns if _target(name, targets) is None]
    if unmapped:
        raise DqError(
            "These columns are neither mapped nor dropped:\n"
            + "\n".join(
                f"  {quoted(name)}{_suggestion(name, targets) if place < SUGGESTIONS else ''}"
                for place, name in enumerate(unmapped)
            ),
            file=file,
            advice=f"Add each to the spellings, or drop it (drop=, or {DROP} in a hand table).",
        )
    merged: dict[str, pd.Series] = {}
    for name, cells in frame.items():
        target = _target(name, targets) or DROP
        if target != DROP:
            merged[target] = _merge(merged[target], cells, target) if target in merged else cells
    order = dict.fromkeys(target for _, target in _listed(targets) if target in merged)
    columns = {name: merged[name] for name in order}
    is_frame = isinstance(frame, pd.DataFrame)
    mapped = pd.DataFrame(columns, index=frame.index) if is_frame else frame[[]].assign(**columns)
    mapped.attrs = frame.attrs
    require_columns(mapped, as_list(required), "After mapping, the table")
    return mapped


def _target(header: object, targets: Targets) -> str | None:
    """`Amount (£)` is `Amount`, but is never `Amount ($)`."""
    listed, signs = targets.get(header_key(header), {}), signs_in(header)
    if signs in listed:
        return listed[signs][1]
    columns = {column for _, column in listed.values()}
    return columns.pop() if len(columns) == 1 and not (signs and any(listed)) else None


def _listed(targets: Targets) -> list[tuple[str, str]]:
    return [entry for by_signs in targets.values() for entry in by_signs.values()]


def _targets(
    spellings: "Mapping[str, str | Iterable[str]] | str | os.PathLike[str]", drop: list[str]
) -> Targets:
    rows: list[tuple[str, str, int | None]]
    if isinstance(spellings, Mapping):
        file = None
        rows = [
            (h, name, None)
            for name, headers in spellings.items()
            for h in as_list(headers) or [name]
        ]
    else:
        file = spellings
        required = ["header", "column"]
        table = HandTable.read(spellings, required, kind="corrections")
        hand = table.entries(required, f"{DROP} leaves a column out.")
        rows = [(row["header"], row["column"], line) for line, row in hand]
    targets: Targets = {}
    for header, column, line in [*rows, *((header, DROP, None) for header in drop)]:
        other = targets.setdefault(header_key(header), {}).setdefault(
            signs_in(header), (header, column)
        )[1]
        if other != column:
            problem = f"The header {quoted(header)} is mapped to both {other} and {column}."
            raise DqError(problem, file=file, line=line, advice="Keep one of the two.")
    for column in [*(column for _, column, _ in rows), *TRACE_COLUMNS]:
        if column != DROP:
            targets.setdefault(header_key(column), {signs_in(column): (column, column)})
    return targets


def _suggestion(header: str, targets: Targets) -> str:
    columns = {str(listed): column for listed, column in _listed(targets)}
    like = nearest(header, columns)
    return "" if like is None else f": perhaps {columns[like]}, like {quoted(like)}"


def _merge(first: pd.Series, second: pd.Series, target: str) -> pd.Series:
    """Two columns may feed one, so long as no row has to choose between them."""
    if (first.notna() & second.notna() & (first != second)).any():
        raise DqError(
            f"The columns {quoted(first.name)} and {quoted(second.name)} both map to {target}, "
            "and their values differ.",
            file=first.attrs.get("source"),
            advice="Map one of them to another column, or drop it.",
        )
    return first.fillna(second)
