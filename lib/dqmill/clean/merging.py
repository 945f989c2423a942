"""Merging spellings of a built table's column, by rows in the table of corrections behind it."""

from collections.abc import Sequence
from pathlib import Path

from dqmill.clean.decisions import UNDECIDED
from dqmill.clean.text import quoted
from dqmill.core import DqError
from dqmill.tables import HandTable, Row
from dqmill.values import fold, snake_case, squeeze


def merge_spellings(table: Path, column: str, spellings: Sequence[str], standard: str) -> None:
    """Make `standard` of each spelling, and of whatever the table has made into one so far."""
    standard = squeeze(standard)
    if not standard or fold(standard) == UNDECIDED:
        raise DqError("The spelling to keep is empty.")
    merged = {fold(spelling): spelling for spelling in [standard, *spellings]}
    with HandTable.editing(table, ["value", "standard"], optional=["column"]) as hand:
        if not hand.header:
            hand.add_columns(["value", "standard", "column"])
        covered = set()
        for row in filter(lambda row: _is_about(row, column), hand.rows):
            value, stated = (row.values().get(name, "") for name in ("value", "standard"))
            if stated != standard and (fold(value) in merged or fold(stated) in merged):
                if fold(stated) not in (*merged, "", UNDECIDED):
                    problem = f"{quoted(value)} already becomes {quoted(stated)}."
                    raise hand.error(row, "standard", problem, "Rebuild, and look again.")
                if not row["column"]:
                    problem = f"This row makes {quoted(stated)} in every column, not just {column}."
                    raise hand.error(row, "column", problem, "Change it by hand.")
                hand.update(row, {"standard": standard})
            covered.add(fold(value))
        for key, spelling in merged.items():
            if key not in covered and spelling != standard:
                hand.append({"value": spelling, "standard": standard, "column": column})


def standards_in(table: Path, column: str) -> dict[str, str]:
    """What the table's decided rows make of each folded value, in every file."""
    rows = HandTable.load(table, ["value", "standard"], optional=["column"]).rows
    cells = (row.values() for row in rows if _is_about(row, column))
    return {fold(own["value"]): own["standard"] for own in cells if own["standard"] != UNDECIDED}


def _is_about(row: Row, column: str) -> bool:
    is_general = bool(row["value"]) and not row["file"]
    return is_general and snake_case(row["column"] or column) == snake_case(column)
