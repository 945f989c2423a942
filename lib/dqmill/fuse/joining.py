"""Joins that state their cardinality and account for every row."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean import (
    as_list,
    as_text,
    as_written,
    keeping_integers,
    refuse_rows,
    require_columns,
    require_frame,
    some,
)
from dqmill.core import DqError, check_choice
from dqmill.fuse.stacking import stack, with_index_as_columns
from dqmill.tables import TRACE_COLUMNS

Cardinality = Literal["one_to_one", "many_to_one", "one_to_many"]
Leftovers = Literal["raise", "keep", "drop"]


def join(
    left: pd.DataFrame,
    right: pd.DataFrame,
    on: "str | Iterable[str]",
    cardinality: Cardinality = "many_to_one",
    *,
    unmatched: Leftovers = "raise",
    unused: Leftovers | None = None,
    suffix: str | None = None,
) -> pd.DataFrame:
    """The left rows in their order, each with the columns of its partner on the right.

    `unmatched` is for left rows without a partner and `unused` for right ones, which by default
    are dropped from a look-up and refused where they are the many. Keys are compared as text,
    and a blank key has no partner. `suffix` renames right columns whose name is taken.
    """
    check_choice("cardinality", cardinality, ("one_to_one", "many_to_one", "one_to_many"))
    check_choice("unmatched", unmatched, ("raise", "keep", "drop"))
    unused = unused or ("raise" if cardinality == "one_to_many" else "drop")
    check_choice("unused", unused, ("raise", "keep", "drop"))
    if not (on := as_list(on)):
        raise DqError("No column to join on was named.")
    left = with_index_as_columns(left, "The left table")
    right = with_index_as_columns(right, "The right table")
    left_keys, right_keys = _keys(left, on, "left"), _keys(right, on, "right")
    left_is, right_is = cardinality.split("_to_")
    for side, frame, keys, stated in (
        ("left", left, left_keys, left_is),
        ("right", right, right_keys, right_is),
    ):
        if stated == "one":
            repeated = keys.index[keys.duplicated(keep=False)]
            advice = "Remove the repeats, join on more columns, or state another cardinality."
            problem = f"on the {side} shared a key, but the join is {cardinality}"
            refuse_rows(frame, on, repeated, problem, advice)
    pairs = left_keys.reset_index(names="left").merge(right_keys.reset_index(names="right"))
    lone_left = _account(left, on, pairs["left"], "left", "unmatched", unmatched)
    lone_right = _account(right, on, pairs["right"], "right", "unused", unused)
    left_rows = np.append(pairs["left"], lone_left)
    right_rows = np.append(pairs["right"], np.full(len(lone_left), -1))
    order = np.lexsort((right_rows, left_rows))
    right = _without_clashes(left, right, on, suffix)
    # A row has one trace: a line of the left file must not stand beside a page of the right.
    trace = [name for name in TRACE_COLUMNS if name in left.columns and name not in on]
    foreign = [name for name in TRACE_COLUMNS if trace and name in right.columns]
    added = right.drop(columns=[*on, *foreign]).reset_index(drop=True)
    if len(lone_left):
        added = pd.DataFrame({n: keeping_integers(cells) for n, cells in added.items()})
    sides = [left.iloc[left_rows[order]], added.reindex(right_rows[order])]
    joined = pd.concat([side.reset_index(drop=True) for side in sides], axis="columns")
    return stack([joined, right.iloc[lone_right]]) if len(lone_right) else joined


def _keys(frame: pd.DataFrame, on: list[str], side: str) -> pd.DataFrame:
    """The filled keys, indexed by row position."""
    require_columns(frame, on, f"The {side} table")
    return pd.DataFrame({n: _key_text(frame[name]).array for n, name in enumerate(on)}).dropna()


def _key_text(cells: pd.Series) -> pd.Series:
    """A timestamp at midnight is the date that `parse_dates` gives."""
    return as_text(as_written(cells) if cells.dtype.kind == "M" else cells)


def _account(
    frame: pd.DataFrame, on: list[str], paired: pd.Series, side: str, argument: str, choice: str
) -> np.ndarray:
    """Report the rows that found no partner, and return those of them that stay."""
    lone = np.flatnonzero(np.bincount(paired, minlength=len(frame)) == 0)
    problem = f"on the {side} had no partner in the join"
    if choice == "raise":
        advice = f'Correct the keys, or pass {argument}="keep" or {argument}="drop".'
        refuse_rows(frame, on, lone, problem, advice)
    elif len(lone):
        keys = frame[on].iloc[lone].astype("str").drop_duplicates().fillna("(blank)")
        shown = some(map(" | ".join, keys.to_numpy()), 3)
        outcome = "kept" if choice == "keep" else "left out"
        notes.say(
            f"{', '.join(on)}: {notes.counted(len(lone), 'row')} {problem} ({outcome}): {shown}"
        )
        notes.record("unjoined", side=side, on=on, rows=len(lone), kept=choice == "keep")
    return lone if choice == "keep" else lone[:0]


def _without_clashes(
    left: pd.DataFrame, right: pd.DataFrame, on: list[str], suffix: str | None
) -> pd.DataFrame:
    shared = [name for name in right.columns if name in left.columns and name not in on]
    if suffix:
        trace = [] if set(shared).isdisjoint(TRACE_COLUMNS) else TRACE_COLUMNS
        renamed = [name for name in [*shared, *trace] if name not in on]
        right = right.rename(columns={name: f"{name}{suffix}" for name in renamed})
        require_frame(right, "With the suffix, the right table")
        shared = [name for name in right.columns if name in left.columns and name not in on]
    if clashes := [name for name in shared if name not in TRACE_COLUMNS]:
        raise DqError(
            f"Both tables of the join have the columns {some(clashes)}.",
            advice='Drop them from one side, join on them too, or pass suffix="_other".',
        )
    return right
