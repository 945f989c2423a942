"""What every cleaner does with values that it cannot use: count them, show them, and stop."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean.distinct import Distinct
from dqmill.clean.text import snake_case, squeeze
from dqmill.errors import DqError

OnError = Literal["raise", "blank"]
Parsed = TypeVar("Parsed")

SHOWN_VALUES = 10
SHOWN_CHARACTERS = 80
# No date, amount, name or address is longer, and the parsers' time is bounded by it.
LONGEST_VALUE = 300


class RefusedValues(DqError):
    """`values` maps each refused value to its rows; `row` is the position of the first such row."""

    values: dict[str, int]
    row: int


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
) -> None:
    """Stop for the distinct values at `places`, or else say what became of them.

    `problem` follows "3 cells", as in "cannot be read as a date".
    """
    check_choice("errors", errors, choices)
    if not len(places):
        return
    counts: dict[str, int] = {}
    for place in places:
        value = distinct.values[place]
        counts[value] = counts.get(value, 0) + int(distinct.counts[place])
    row = int(np.isin(distinct.row_codes, places).argmax())
    first = distinct.values[distinct.row_codes[row]]
    file, column, cells = distinct.file, distinct.column, sum(counts.values())
    outcome = {"raise": "", "blank": " (left blank)", "keep": " (kept as written)"}[errors]
    # Kept values lose nothing, so a line is enough.
    shown = f" {some(counts, 3)}" if errors == "keep" else f"\n{listing(counts, hint)}"
    text = f"{notes.counted(cells, noun)} {problem}{outcome}:{shown}"
    if errors != "raise":
        distinct.say(text)
        notes.record("unparsed", file=file, column=column, cells=cells, kept=errors == "keep")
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
    refuse(distinct, places, f"cannot be read as {kind}", advice, errors, hint=hint)


def listing(
    counts: Mapping[str, int], hint: Callable[[str], str | None] = lambda value: None
) -> str:
    """The commonest values, a line each, with their counts."""
    lines = []
    for value in sorted(counts, key=lambda value: -counts[value])[:SHOWN_VALUES]:
        remark = hint(value) if len(value) <= LONGEST_VALUE else None
        rows = notes.counted(counts[value], "row")
        lines.append(f"  {quoted(value)} ({rows})" + (f": {remark}" if remark else ""))
    if len(counts) > SHOWN_VALUES:
        lines.append(f"  and {notes.counted(len(counts) - SHOWN_VALUES, 'other value')}")
    return "\n".join(lines)


def quoted(value: object) -> str:
    text = notes.printable(str(value)).replace("\n", "\\n")
    return f'"{text[:SHOWN_CHARACTERS]}..."' if len(text) > SHOWN_CHARACTERS else f'"{text}"'


def some(values: Iterable[object], limit: int = SHOWN_VALUES) -> str:
    """A few values on one line."""
    every = list(values)
    more = f" and {len(every) - limit:,} more" if len(every) > limit else ""
    return ", ".join(map(quoted, every[:limit])) + more


def check_choice(argument: str, given: object, choices: Sequence[object]) -> None:
    if given not in choices:
        raise DqError(f"{argument} must be one of {', '.join(map(repr, choices))}, not {given!r}.")


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known spelling that `name` was probably meant to be."""
    from rapidfuzz import fuzz, process

    found = process.extractOne(
        name, list(known), scorer=fuzz.WRatio, processor=snake_case, score_cutoff=75
    )
    return found[0] if found else None


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    found = nearest(name, known)
    return None if found is None else f"did you mean {quoted(found)}?"


def require_columns(frame: pd.DataFrame, columns: Iterable[str], what: str = "The table") -> None:
    present = [str(name) for name in frame.columns]
    for column in columns:
        if (times := list(frame.columns).count(column)) == 1:
            continue
        found = nearest(str(column), present)
        raise DqError(
            f"{what} has {'more than one' if times else 'no'} column {quoted(column)}.",
            file=frame.attrs.get("source"),
            advice=(f"Did you mean {quoted(found)}? " if found and not times else "")
            + f"Its columns are {some(present, 40)}.",
        )


def find_column(frame: pd.DataFrame, name: str, what: str = "The table") -> str:
    """The column that `name` means, though the file spells it `Hire Date` for `hire_date`."""
    alike = [header for header in frame.columns if snake_case(str(header)) == snake_case(name)]
    found = alike[0] if len(alike) == 1 else name
    require_columns(frame, [found], what)
    return found


def as_list(names: "str | Iterable[str]") -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _line_of(value: str, file: str | None, column: str | None, label: object) -> int | None:
    """Find a value in its file, though the script may have renamed columns and dropped rows."""
    if not file:
        return None
    from dqmill.tables import read_table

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
