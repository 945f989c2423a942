"""Repairs for tables that came from scans: wrapped rows, shifted cells and misread digits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean.arguments import (
    as_list,
    check_mapping,
    check_type,
    require_columns,
    require_frame,
)
from dqmill.clean.batchwise import also_in_batches, require_whole
from dqmill.clean.distinct import Distinct, Found, as_text, texts_of
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse_rows, refuse_unparsed
from dqmill.clean.text import quoted
from dqmill.core import DqError, check_choice
from dqmill.tables import TRACE_COLUMNS
from dqmill.values import CURRENCY_SIGNS

_LOOKALIKES = str.maketrans("OoQDIl|!iZzSsGB", "000011111225568")
_NUMERIC = re.compile(rf"[-+({CURRENCY_SIGNS} ]*(?:[0-9][0-9 .,/:'-]*[)%]?|[.,][0-9]+\)?)")
# `5B`, `12s` and `3D` may be meant: billions, seconds, a flat. `S100` may be $100.
_UNIT_LIKE = re.compile(r"[^A-Za-z]*[0-9] ?[BDGsi]|[BDGQZ][0-9-]+|[-+( ]*S.*")


@also_in_batches()
def fix_digits(series: pd.Series, *, errors: OnError = "raise") -> pd.Series:
    """In a column of numbers or numeric dates, read `1O5` as `105` and `l2/O3` as `12/03`.

    A value must hold at least as many true digits as slips, so that a word never becomes a number.
    """
    distinct = Distinct.of(series)
    fixed = parse_each(distinct, _fix)
    refuse_unparsed(distinct, missing_places(fixed), "digits", errors)
    changed = [n for n, value in enumerate(distinct.values) if fixed[n] not in (value, None)]

    def tell(found: Found) -> None:
        shown = ", ".join(f"{quoted(text)} as {_fix(text)}" for text in islice(found.counts, 3))
        cells = notes.counted(found.rows, "cell")
        distinct.say(f"Read letters as digits in {cells}, such as {shown}.")

    distinct.report(changed, tell)
    return distinct.spread(fixed)


def _fix(text: str) -> str | None:
    fixed = text.translate(_LOOKALIKES)
    slips = sum(old != new for old, new in zip(text, fixed, strict=True))
    if slips > sum(map(str.isdigit, text)) or _UNIT_LIKE.fullmatch(text):
        return None
    return fixed if _NUMERIC.fullmatch(fixed) else None


def rejoin_rows(frame: pd.DataFrame, anchor: "str | Iterable[str]") -> pd.DataFrame:
    """Append each row whose `anchor` columns are all blank to the row above, cell by cell."""
    require_whole(frame, "rejoin_rows")
    anchors = as_list(anchor)
    require_frame(frame)
    require_columns(frame, anchors)
    if not anchors:
        raise DqError("No anchor was named.", advice="Name a column that every record fills.")
    starts = np.any([as_text(frame[name]).notna() for name in anchors], axis=0)
    record = starts.cumsum() - 1
    advice = "Remove what stands above the first record, or choose another anchor."
    refuse_rows(frame, anchors, np.flatnonzero(record < 0), "had no row above to continue", advice)
    joined = frame[starts].copy()
    for name in frame.columns.difference(list(TRACE_COLUMNS)):
        texts = texts_of(frame[name])
        cells = texts[starts]
        wrapped = np.flatnonzero(~starts & (texts != "")).tolist()
        for row in wrapped:
            above = cells[record[row]]
            broken_off = re.fullmatch(r"\w[-/]", above[-2:])
            if not broken_off and all(map(_NUMERIC.fullmatch, (above, texts[row]))):
                problem = f"would be appended to the number {quoted(above)} above it"
                advice = "It looks like a record of its own. Add this column to the anchors."
                refuse_rows(frame, [name], [row], problem, advice)
            cells[record[row]] = ("" if broken_off else " ").join([above, texts[row]])
        if len(wrapped):
            joined[name] = as_text(pd.Series(cells)).array
    if len(joined) < len(frame):
        notes.say(f"Rejoined {notes.counted(len(frame) - len(joined), 'wrapped row')}.")
    return joined


def shift_cells(
    frame: pd.DataFrame, patterns: Mapping[str, str], *, errors: str = "raise"
) -> pd.DataFrame:
    """Move cells sideways in rows that break `patterns`, where just one placing would fit.

    A pattern must match a column's whole cell; a blank is tried as "". Cells keep their order and
    none is lost. A row with no such placing, or several, is refused unless `errors` is "keep".
    """
    require_whole(frame, "shift_cells")
    check_choice("errors", errors, ("raise", "keep"))
    check_mapping("patterns", patterns, '{"badge": r"\\d+"}')
    require_frame(frame)
    require_columns(frame, patterns)
    for pattern in patterns.values():
        check_type("A pattern", pattern, str, "text")
    names = [name for name in frame.columns if name not in TRACE_COLUMNS]
    try:
        rules = [re.compile(patterns.get(name, ".*"), re.DOTALL) for name in names]
    except re.error as error:
        raise DqError(f"{quoted(error.pattern)} is not a regular expression: {error}.") from None
    grid = np.column_stack([texts_of(frame[name]) for name in names])
    broken = [row for row, cells in enumerate(grid) if not _fits(cells, rules)]
    placings = {row: _only_placing(list(grid[row]), rules) for row in broken}
    stuck = [row for row in broken if placings[row] is None]
    if errors == "raise":
        advice = 'Correct them, give more columns a pattern, or pass errors="keep".'
        refuse_rows(frame, names, stuck, "broke the patterns, and no one shift mends that", advice)
    result = frame.copy()
    moved = [row for row in broken if placings[row] is not None]
    if moved:
        grid[moved] = [placings[row] for row in moved]
        for name, cells in zip(names, grid.T, strict=True):
            result[name] = as_text(pd.Series(cells)).array
    if broken:
        notes.say(
            f"Shifted cells in {notes.counted(len(moved), 'row')}; {len(stuck):,} still broken."
        )
    return result


def _fits(cells: Iterable[str], rules: list[re.Pattern[str]]) -> bool:
    return all(rule.fullmatch(cell) for cell, rule in zip(cells, rules, strict=True))


def _only_placing(cells: list[str], rules: list[re.Pattern[str]]) -> list[str] | None:
    """Counts the ways to lay the filled cells out, column by column, keeping at most two."""
    filled = [cell for cell in cells if cell]
    blanks = len(cells) - len(filled)
    # By the number of cells placed so far: the columns that each layout leaves blank.
    ways: dict[int, list[tuple[int, ...]]] = {0: [()]}
    for column, rule in enumerate(rules):
        extended: dict[int, list[tuple[int, ...]]] = defaultdict(list)
        for used, layouts in ways.items():
            if used < len(filled) and rule.fullmatch(filled[used]):
                extended[used + 1] += layouts
            if column - used < blanks and rule.fullmatch(""):
                extended[used] += [(*layout, column) for layout in layouts]
        ways = {used: layouts[:2] for used, layouts in extended.items()}
    complete = ways.get(len(filled), [])
    if len(complete) != 1:
        return None
    for column in complete[0]:
        filled.insert(column, "")
    return filled
