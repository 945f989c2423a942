"""Joins that state their cardinality and account for every row."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import pandas as pd
from dqmill import notes
from dqmill.clean import (
    Found,
    as_list,
    keeping_integers,
    refuse_all,
    require_columns,
    require_frame,
    some,
    with_keys,
)
from dqmill.core import DqError, check_choice
from dqmill.fuse.key_store import key_store
from dqmill.fuse.pairing import Pairing, Pairs, Side, SpilledPairing
from dqmill.fuse.parts import Source, Table, identifying, opened
from dqmill.fuse.placeholders import account_for_placeholders
from dqmill.fuse.stacking import stack
from dqmill.tables import TRACE_COLUMNS, Batches

Cardinality = Literal["one_to_one", "many_to_one", "one_to_many"]
Leftovers = Literal["raise", "keep", "drop"]
_KEYS_SHOWN = 3


def join(
    left: Source,
    right: Source,
    on: "str | Iterable[str]",
    cardinality: Cardinality = "many_to_one",
    *,
    unmatched: Leftovers = "raise",
    unused: Leftovers | None = None,
    suffix: str | None = None,
    real_keys: "str | Iterable[str]" = (),
) -> pd.DataFrame:
    """The left rows in their order, each with the columns of its partner on the right.

    `unmatched` is for left rows without a partner and `unused` for right ones, which by default
    are dropped from a look-up and refused where they are the many. Keys are compared as text,
    and a blank key has no partner. `suffix` renames right columns whose name is taken.
    Rows are not paired on a placeholder for an id, such as `N/A`, unless `real_keys` lists it.
    Two frames give a frame. If either side is a file or in batches, the result is in batches.
    """
    check_choice("cardinality", cardinality, ("one_to_one", "many_to_one", "one_to_many"))
    check_choice("unmatched", unmatched, ("raise", "keep", "drop"))
    unused = unused or ("raise" if cardinality == "one_to_many" else "drop")
    check_choice("unused", unused, ("raise", "keep", "drop"))
    if not (on := as_list(on)):
        raise DqError("No column to join on was named.")
    left, right = opened(left, "The left table"), opened(right, "The right table")
    require_columns(left, on, "The left table")
    require_columns(right, on, "The right table")
    renamed = _without_clashes(left, right, on, suffix)
    # A row has one trace: a line of the left file must not stand beside a page of the right.
    trace = [name for name in TRACE_COLUMNS if name in left.columns and name not in on]
    foreign = [name for name in TRACE_COLUMNS if trace and name in renamed.columns]
    sides: dict[Side, Table] = {"left": identifying(left, on), "right": identifying(right, on)}
    many: Side = "right" if cardinality == "one_to_many" else "left"
    lookup, rows = (left, right) if many == "right" else (right, left)
    account_for_placeholders(lookup, rows, on, many, as_list(real_keys))
    with _pairing({"left": left, "right": right}, on, many) as pairing:
        for (side, table), stated in zip(sides.items(), cardinality.split("_to_"), strict=True):
            if stated == "one":
                advice = "Remove the repeats, join on more columns, or state another cardinality."
                problem = f"on the {side} shared a key, but the join is {cardinality}"
                refuse_all(pairing.repeated(side, table), on, problem, advice)
        keeps_left = _account(pairing.lone("left", sides["left"]), on, "left", unmatched)
        keeps_right = _account(pairing.lone("right", sides["right"]), on, "right", unused)
        pairs = pairing.pairs(left, renamed.drop(columns=[*on, *foreign]), keeps_left)
        whole: Any = next if isinstance(pairing, Pairing) else Batches.of
        joined = whole(_side_by_side(part, keeps_left) for part in pairs)
        return stack([joined, pairing.lone("right", renamed)]) if keeps_right else joined


@contextmanager
def _pairing(tables: dict[Side, Table], on: list[str], many: Side) -> Iterator[Any]:
    if any(isinstance(table, Batches) for table in tables.values()):
        with key_store() as store:
            yield SpilledPairing(store, tables, on, many)
    else:
        yield Pairing(tables, on, many)


def _side_by_side(pairs: Pairs, has_blanks: bool) -> pd.DataFrame:
    left, right, partners = pairs
    if has_blanks:
        right = pd.DataFrame({name: keeping_integers(cells) for name, cells in right.items()})
    sides = [left, right.reindex(partners)]
    return pd.concat([side.reset_index(drop=True) for side in sides], axis="columns")


def _account(lone: Table, on: list[str], side: Side, choice: Leftovers) -> bool:
    """Report the rows that found no partner, and say whether any of them stay."""
    problem = f"on the {side} had no partner in the join"
    if choice == "raise":
        argument = "unmatched" if side == "left" else "unused"
        advice = f'Correct the keys, or pass {argument}="keep" or {argument}="drop".'
        refuse_all(lone, on, problem, advice)

    def tell(found: Found) -> None:
        outcome = "kept" if choice == "keep" else "left out"
        rows, shown = (
            notes.counted(found.rows, "row"),
            some(found.counts, _KEYS_SHOWN, found.values),
        )
        notes.say(f"{', '.join(on)}: {rows} {problem} ({outcome}): {shown}")
        notes.record("unjoined", side=side, on=on, rows=found.rows, kept=choice == "keep")

    with_keys(lone, on, lambda keys, places: keys.report(places, tell))
    return choice == "keep" and len(lone) > 0


def _without_clashes(left: Table, right: Table, on: list[str], suffix: str | None) -> Table:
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
