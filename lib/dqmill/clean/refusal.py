"""What every cleaner does with values that it cannot use: count them, show them, and stop."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean.distinct import Distinct, as_text
from dqmill.clean.text import SHOWN_VALUES, quoted, some
from dqmill.core import DqError, check_choice
from dqmill.project import Project
from dqmill.tables import FILE_AND_LINE, read_table
from dqmill.values import LONGEST_VALUE, snake_case, squeeze

OnError = Literal["raise", "blank"]
Parsed = TypeVar("Parsed")

KEEP_THE_CURRENCY = (
    "Keep parse_currencies of this column in a column of its own, and pass mixed_currencies=True."
)


class RefusedValues(DqError):
    """`values` maps each refused value to its rows; `row` is the position of the first such row."""

    values: dict[str, int]
    row: int
    # They are no values of the kind at all, and not just in doubt.
    is_unparsed = False


def parse_each(distinct: Distinct, parse: Callable[[str], Parsed | None]) -> list[Parsed | None]:
    return [parse(value) if len(value) <= LONGEST_VALUE else None for value in distinct.values]


def missing_places(results: Sequence[object]) -> list[int]:
    return [place for place, result in enumerate(results) if result is None]


def refuse(
    distinct: Distinct,
    places: "Sequence[int] | np.ndarray",
    problem: str,
    advice: str,
    errors: str = "raise",
    *,
    hint: Callable[[str], str | None] = lambda value: None,
    choices: Sequence[str] = ("raise", "blank"),
    noun: str = "cell",
    is_fault: bool = True,
) -> None:
    """Stop for the distinct values at `places`, or else say what became of them.

    `problem` follows "3 cells", as in "cannot be read as a date". The report lists faults.
    """
    check_choice("errors", errors, choices)
    if not len(places):
        return
    counts: dict[str, int] = {}
    chosen = np.asarray(places)
    for value, rows in zip(
        distinct.array.take(chosen).to_pylist(), distinct.counts[chosen].tolist(), strict=True
    ):
        counts[value] = counts.get(value, 0) + rows
    row = int(np.isin(distinct.row_codes, chosen).argmax())
    first = distinct.array[distinct.row_codes[row]].as_py()
    file, column, cells = distinct.file, distinct.column, sum(counts.values())
    outcome = {"raise": "", "blank": " (left blank)", "keep": " (kept as written)"}[errors]
    # Kept values lose nothing, so a line is enough.
    shown = f" {some(counts, 3)}" if errors == "keep" else f"\n{listing(counts, hint)}"
    text = f"{notes.counted(cells, noun)} {problem}{outcome}:{shown}"
    if errors != "raise":
        distinct.say(text)
        if is_fault:
            kept = errors == "keep"
            notes.record("refused", column=column, cells=cells, problem=problem, kept=kept)
        return
    line = _line_of(first, file, column, distinct.series.index[row])
    error = RefusedValues(text, file=file, line=line, column=column, advice=advice)
    error.values, error.row = counts, row
    raise error


def refuse_unparsed(
    distinct: Distinct,
    places: "Sequence[int] | np.ndarray",
    kind: str,
    errors: OnError,
    hint: Callable[[str], str | None] = lambda value: None,
) -> None:
    advice = (
        'Fix these in a corrections table (correct, with errors="keep"), declare them with '
        'mark_missing, or pass errors="blank" to go on without them.'
    )
    try:
        refuse(distinct, places, f"cannot be read as {kind}", advice, errors, hint=hint)
    except RefusedValues as error:
        error.is_unparsed = True
        raise


def listing(
    counts: Mapping[str, int],
    hint: Callable[[str], str | None] = lambda value: None,
    others: int = 0,
) -> str:
    """The commonest values, a line each, with their counts. `others` are known only by number."""
    lines = []
    for value in sorted(counts, key=lambda value: -counts[value])[:SHOWN_VALUES]:
        remark = hint(value) if len(value) <= LONGEST_VALUE else None
        rows = notes.counted(counts[value], "row")
        lines.append(f"  {quoted(value)} ({rows})" + (f": {remark}" if remark else ""))
    if others := others + max(len(counts) - SHOWN_VALUES, 0):
        lines.append(f"  and {notes.counted(others, 'other value')}")
    return "\n".join(lines)


def _line_of(value: str, file: str | None, column: str | None, label: object) -> int | None:
    """Find a value in its file, though the script may have renamed columns and dropped rows."""
    if not file:
        return None
    try:
        table = read_table(file)
    except (DqError, OSError):
        return None  # The script read it with options that are not known here.
    wanted, found = squeeze(value), {}
    same_row = (
        int(label) if isinstance(label, int | np.integer) and label < len(table.lines) else -1
    )
    for name, cells in zip(table.cells.column_names, table.cells.columns, strict=True):
        if same_row >= 0 and squeeze(cells[same_row].as_py() or "") == wanted:
            return int(table.lines[same_row])
        if (row := cells.index(value).as_py()) >= 0:
            found[snake_case(name)] = row
    # With the value in several columns and none of this name, any line would be a guess.
    row = found.get(snake_case(column or ""), next(iter(found.values())) if len(found) == 1 else -1)
    return None if row < 0 else int(table.lines[row])


def traced(error: RefusedValues, frame: pd.DataFrame) -> RefusedValues:
    """A stacked frame has no one source, but its rows may each name theirs."""
    if set(FILE_AND_LINE) <= set(frame.columns):
        file, line = frame[list(FILE_AND_LINE)].iloc[error.row]
        if isinstance(file, str) and str(line).isdigit():
            in_data = Project.find().data_dir / file
            error.file, error.line = str(in_data) if in_data.exists() else file, int(line)
    return error


def refuse_rows(
    frame: pd.DataFrame,
    columns: list[str],
    positions: "Sequence[int] | np.ndarray | pd.Index",
    problem: str,
    advice: str,
) -> None:
    """Stop if there are `positions`, showing those rows by their values in `columns`."""
    if not len(positions):
        return
    rows = frame.iloc[np.asarray(positions)]
    cells = zip(*(as_text(rows[name]).fillna("(blank)") for name in columns), strict=True)
    keys = pd.Series(map(" | ".join, cells), rows.index, "str", ", ".join(columns))
    keys.attrs = frame.attrs
    distinct = Distinct(keys)
    try:
        refuse(distinct, range(len(distinct.array)), problem, advice, noun="row")
    except RefusedValues as error:
        raise traced(error, rows) from None
