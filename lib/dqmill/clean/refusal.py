"""What every cleaner does with values that it cannot use: count them, show them, and stop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean.batchwise import also_in_batches, each
from dqmill.clean.distinct import Distinct, Found, as_text
from dqmill.clean.text import SHOWN_VALUES, quoted, some
from dqmill.core import DqError, check_choice
from dqmill.project import Project
from dqmill.tables import FILE_AND_LINE, Batches, read_blocks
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
    # In batches, `values` has a limit. This many are past it.
    unlisted = 0
    # They are no values of the kind at all, and not just in doubt.
    is_unparsed = False


def parse_each(distinct: Distinct, parse: Callable[[str], Parsed | None]) -> list[Parsed | None]:
    return [parse(value) if len(value) <= LONGEST_VALUE else None for value in distinct]


def parse_parts(
    distinct: Distinct, parse: Callable[[str], Sequence[str | None] | None], fields: Sequence[str]
) -> tuple[pd.DataFrame, list[int]]:
    """A column for each field, and the places of the values that did not parse."""
    missing = []

    def results() -> Iterator[Sequence[str | None] | None]:
        for place, value in enumerate(distinct):
            if (parts := parse(value) if len(value) <= LONGEST_VALUE else None) is None:
                missing.append(place)
            yield parts

    return distinct.spread_parts(fields, results()), missing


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
    is_unparsed: bool = False,
) -> None:
    """Stop for the distinct values at `places`, or else say what became of them.

    `problem` follows "3 cells", as in "cannot be read as a date". The report lists faults.
    """
    check_choice("errors", errors, choices)
    file, column = distinct.file, distinct.column

    def tell(found: Found) -> None:
        outcome = {"raise": "", "blank": " (left blank)", "keep": " (kept as written)"}[errors]
        if errors == "keep":
            # Kept values lose nothing, so a line is enough.
            shown = f" {some(found.counts, 3, found.values)}"
        else:
            shown = f"\n{listing(found.counts, hint, found.values - len(found.counts))}"
        text = f"{notes.counted(found.rows, noun)} {problem}{outcome}:{shown}"
        if errors != "raise":
            distinct.say(text)
            if is_fault:
                kept = errors == "keep"
                notes.record("refused", column=column, cells=found.rows, problem=problem, kept=kept)
            return
        line = _line_of(next(iter(found.counts)), file, column, found.label)
        error = RefusedValues(text, file=file, line=line, column=column, advice=advice)
        error.values, error.row, error.is_unparsed = found.counts, found.row, is_unparsed
        error.unlisted = found.values - len(found.counts)
        raise error

    distinct.report(places, tell)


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
    problem = f"cannot be read as {kind}"
    refuse(distinct, places, problem, advice, errors, hint=hint, is_unparsed=True)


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
    wanted, start = squeeze(value), 0
    found: dict[str, int] = {}
    same_row = int(label) if isinstance(label, int | np.integer) else -1
    try:
        for lines, table in read_blocks(file):
            own = same_row - start
            for name, cells in zip(table.column_names, table.columns, strict=True):
                if 0 <= own < len(lines) and squeeze(cells[own].as_py() or "") == wanted:
                    return int(lines[own])
                if snake_case(name) not in found and (row := cells.index(value).as_py()) >= 0:
                    found[snake_case(name)] = int(lines[row])
            start += len(lines)
    except (DqError, OSError):
        return None  # The script read it with options that are not known here.
    # With the value in several columns and none of this name, any line would be a guess.
    return found.get(
        snake_case(column or ""), next(iter(found.values())) if len(found) == 1 else None
    )


def traced(error: RefusedValues, frame: pd.DataFrame | Batches) -> RefusedValues:
    """A stacked frame has no one source, but its rows may each name theirs."""
    if set(FILE_AND_LINE) <= set(frame.columns):
        file, line = frame[list(FILE_AND_LINE)].take([error.row]).iloc[0]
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
    if len(positions):
        refuse_all(frame.iloc[np.asarray(positions)], columns, problem, advice)


def refuse_all(rows: pd.DataFrame | Batches, columns: list[str], problem: str, advice: str) -> None:
    """The same for every row of a frame, or of batches."""
    try:
        with_keys(rows, columns, partial(refuse, problem=problem, advice=advice, noun="row"))
    except RefusedValues as error:
        raise traced(error, rows) from None


def with_keys(
    rows: pd.DataFrame | Batches, columns: list[str], tell: Callable[[Distinct, np.ndarray], None]
) -> None:
    """Hand a message the rows' values in `columns`, each row's as one, and the places of all."""

    def keys_of(batch: pd.DataFrame) -> pd.Series:
        cells = (as_text(batch[name]).fillna("(blank)").array for name in columns)
        joined = reduce(lambda keys, more: keys + " | " + more, cells)
        keys = pd.Series(joined, batch.index, name=", ".join(columns))
        keys.attrs = batch.attrs
        return keys

    @also_in_batches()
    def tell_of_all(keys: pd.Series) -> pd.Series:
        distinct = Distinct.of(keys)
        tell(distinct, np.arange(len(distinct.array)))
        return distinct.spread(distinct.array)

    if len(rows):
        tell_of_all(each(keys_of, rows))
