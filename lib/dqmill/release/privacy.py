"""Keeps a column that `arrange` dropped out of every released table."""

from collections.abc import Iterable

from dqmill.core import DqError
from dqmill.release.fused import Fused

# The listings of `merge_clusters` hold any column's values, with its name under `column`.
LISTING = {"column", "kept"}


def require_no_dropped_values(fused: Fused, names: Iterable[str]) -> None:
    for name in names:
        if leaked := dropped_columns_in(fused, name):
            raise DqError(
                f"This table holds values of {', '.join(leaked)}, which `arrange` drops.",
                file=fused.file(name),
                advice="Drop the column before you merge or write this table. If it is meant to "
                "be public here, list it in this table's schema. Nothing was released.",
            )


def dropped_columns_in(fused: Fused, name: str) -> list[str]:
    """Those that the table's own schema does not list."""
    dropped = {column for fact in fused.facts("dropped") for column in fact["columns"]}
    if not dropped or name not in fused.paths:
        return []
    from dqmill.tables import open_table

    held: set[str] = set()
    for batch in open_table(fused.file(name), keep_all=True):
        held.update(batch.cells.column_names)
        if not LISTING.issubset(batch.cells.column_names):
            break
        held.update(batch.cells["column"].unique().to_pylist())
    return sorted((held & dropped) - fused.declared_columns(name))
