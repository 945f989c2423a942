"""Corrections as rows of a hand table, and verification against a reference."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal

import pandas as pd
import pyarrow as pa
from dqmill import notes
from dqmill.clean.arguments import check_type, find_column, require_frame
from dqmill.clean.batchwise import also_in_batches
from dqmill.clean.columns import convert
from dqmill.clean.distinct import Distinct, text_of
from dqmill.clean.refusal import refuse
from dqmill.clean.spellings import MISSING
from dqmill.clean.text import quoted, some
from dqmill.core import DqError, did_you_mean, short_path
from dqmill.project import Project
from dqmill.tables import HandTable
from dqmill.values import fold, snake_case

OnUncovered = Literal["raise", "keep", "blank"]
UNCOVERED_CHOICES = ("raise", "keep", "blank")

Rows = list[tuple[int | None, dict[str, str]]]


def correct(
    frame: pd.DataFrame,
    table: "str | os.PathLike[str] | Mapping[str, str | None]",
    *columns: str,
    errors: OnUncovered = "raise",
) -> pd.DataFrame:
    """Replace whole values by their standard, ignoring letter case and spacing.

    The table has the columns `value` and `standard`, and perhaps `column`, which limits a row to
    one column. `errors` says what becomes of a value that no row covers.
    """
    require_frame(frame)
    check_type("The corrections", table, Mapping | str | os.PathLike, "a file or a dict")
    rows: Rows
    if isinstance(table, Mapping):
        file = None
        rows = [
            (None, {"value": text_of(old), "standard": _standard(new)})
            for old, new in table.items()
        ]
    else:
        file, rows = os.fspath(table), _read_rows(table)
    if not columns:
        limited = {snake_case(row["column"]) for _, row in rows if "column" in row}
        columns = tuple(name for name in frame.columns if snake_case(str(name)) in limited)
    if not columns:
        advice = 'Name the columns: correct(frame, table, "rank").'
        raise DqError("It is not clear which columns to correct.", file=file, advice=advice)
    name = short_path(file) if file else "the corrections"
    seen: dict[str, set[str]] = {}

    @also_in_batches()
    def correct_column(cells: pd.Series) -> pd.Series:
        distinct = Distinct.of(cells)
        column = str(distinct.column)
        standards = _standards([row for row in rows if _applies(row[1], column)], file)
        keys = [fold(value) for value in distinct.values]
        seen.setdefault(column, set()).update(standards.keys() & keys)
        refuse(
            distinct,
            [place for place, key in enumerate(keys) if key not in standards],
            f"had no row in {name}",
            'Add a row for each (`dq suggest` drafts them), or pass errors="keep".',
            errors,
            hint=lambda value: did_you_mean(value, filter(None, standards.values())),
            choices=UNCOVERED_CHOICES,
            is_fault=errors != "keep",
        )
        pairs = zip(keys, distinct.values, strict=True)
        return distinct.spread(
            [standards.get(key, value if errors == "keep" else None) for key, value in pairs]
        )

    corrected = convert(frame, correct_column, *columns)
    _report_unused(rows, seen, name)
    if file:
        record_corrected(file, seen)
    return corrected


def record_corrected(table: str | os.PathLike[str], columns: Iterable[str]) -> None:
    """Tells the workbench where a merge of these columns' spellings belongs."""
    if notes.notes_dir():
        place = os.path.relpath(table, Project.find().data_dir)
        notes.record("corrections", table=place, columns=list(columns))


def verify(
    frame: pd.DataFrame,
    column: str,
    reference: "pd.DataFrame | Iterable[str] | str | os.PathLike[str]",
    reference_column: str | None = None,
    *,
    errors: OnUncovered = "raise",
) -> pd.DataFrame:
    """Hold every filled cell of a column to a reference: a file, a frame, or the values."""
    name = "the reference"
    if isinstance(reference, str | os.PathLike):
        from dqmill.tables import read

        name, reference = short_path(reference), read(reference)
    if isinstance(reference, pd.DataFrame):
        reference = reference[find_column(reference, reference_column or column, "The reference")]
    known = dict.fromkeys(Distinct(reference).values)

    @also_in_batches()
    def strangers_in(cells: pd.Series) -> pd.Series:
        distinct = Distinct.of(cells)
        strangers = [place for place, value in enumerate(distinct.values) if value not in known]
        refuse(
            distinct,
            strangers,
            f"had no match in {name}",
            'Correct them, add them to the reference, or pass errors="keep" to report them only.',
            errors,
            hint=lambda value: did_you_mean(value, known),
            choices=UNCOVERED_CHOICES,
        )
        return distinct.spread(pa.array([value not in known for value in distinct.values], "bool"))

    def verify_column(cells: pd.Series) -> pd.Series:
        strangers = strangers_in(cells)
        return cells.mask(strangers.fillna(False).astype(bool)) if errors == "blank" else cells

    return convert(frame, verify_column, column)


def known_standards(table: str | os.PathLike[str], column: str) -> dict[str, str | None]:
    """What a corrections table makes of each folded value of one column."""
    rows = [row for row in _read_rows(table) if _applies(row[1], column)]
    return _standards(rows, os.fspath(table))


def _standard(given: str | None) -> str:
    return MISSING if pd.isna(given) or given == "" else text_of(given)


def _read_rows(table: str | os.PathLike[str]) -> Rows:
    hint = f"A standard of {MISSING} blanks a value."
    required = ["value", "standard"]
    found = HandTable.read(table, required, optional=["column"], kind="corrections")
    return list(found.entries(required, hint))


def _applies(row: dict[str, str], column: str) -> bool:
    return snake_case(row.get("column", column)) == snake_case(column)


def _standards(rows: Rows, file: str | None) -> dict[str, str | None]:
    """Each folded value's standard. A standard stands for itself, so correcting twice is safe."""
    chosen: dict[str, tuple[str, int | None]] = {}
    stated = [(row["value"], row["standard"], line) for line, row in rows]
    implied = [(standard, standard, line) for _, standard, line in stated]
    for value, standard, line in stated + implied:
        other, other_line = chosen.setdefault(fold(value), (standard, line))
        if other != standard and fold(value) != MISSING:
            where = "" if other_line is None else f" (line {other_line})"
            raise DqError(
                f"{quoted(value)} would become both {quoted(standard)} and {quoted(other)}{where}.",
                file=file,
                line=line,
                advice="Give each value one standard, and spell each standard in one way.",
            )
    return {key: None if fold(new) == MISSING else new for key, (new, _) in chosen.items()}


def _report_unused(rows: Rows, seen: dict[str, set[str]], name: str) -> None:
    unused = []
    for _, row in rows:
        met = [fold(row["value"]) in keys for column, keys in seen.items() if _applies(row, column)]
        if met and not any(met) and row["value"] != row["standard"]:
            unused.append(row["value"])
    if unused:
        count = notes.counted(len(unused), "row")
        notes.say(f"{name}: {count} not used for {', '.join(seen)}: {some(unused, 5)}")
        notes.record("unused_corrections", file=name, values=unused)
