"""Columns of numbers and dates as people spell them, turned into the text that SQL casts."""

from collections.abc import Callable
from contextlib import redirect_stderr
from io import StringIO
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.values import DATE_KINDS, NUMERIC_KINDS, column_kind, is_placeholder

# A column of numbers stays one though a few of its cells are broken.
SHARE_OF_KIND = 0.9
_CELLS_LOOKED_AT = 200
# A month or a year stands for its first day, where the periods are no shorter.
_FIRST_DAYS = {"month": {7: "-01"}, "year": {7: "-01", 4: "-01-01"}}
_SURELY_A_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d{1,30})?$"
_CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?"
_DAY_AND_CLOCK = rf"(?s)^(?P<day>.*?)(?P<clock>[ T]{_CLOCK})?$"


def kind_in(cells: pa.ChunkedArray) -> str:
    """`number`, `time` or `text`, going by cells from all over a sample."""
    # Most columns of a wide table are such, and are spared the parsers.
    if pc.all(pc.match_substring_regex(cells, _SURELY_A_NUMBER)).as_py():
        return "number"
    filled = cells.drop_null().to_pylist()
    # Not every nth cell, which could keep step with a cycle in the rows.
    some = Random(0).sample(filled, min(len(filled), _CELLS_LOOKED_AT))
    # As a number or a time, each placeholder would be reported as broken.
    if sum(map(is_placeholder, some)) >= (1 - SHARE_OF_KIND) * len(some):
        return "text"
    kind = column_kind(some, share=SHARE_OF_KIND).kind
    return "number" if kind in NUMERIC_KINDS else "time" if kind in DATE_KINDS else "text"


def plain_numbers(cells: pa.Array, decimal: Any) -> pa.Array:
    """A cell that is no number stays as it is."""
    from dqmill.clean import parse_numbers, parse_percentages

    def read(written: Any) -> Any:
        are_percentages = written.str.contains("%", regex=False).mean() > 1 / 2
        parse = parse_percentages if are_percentages else parse_numbers
        return parse(written, decimal, errors="blank")

    return _through(cells, read)


def iso_times(cells: pa.Array, order: Any, unit: str) -> pa.Array:
    """A cell that is no date stays as it is."""
    from dqmill.clean import parse_datetimes

    def read(written: Any) -> Any:
        found = parse_datetimes(written, order, excel_serials=True, errors="blank")
        for length, rest in _FIRST_DAYS.get(unit, {}).items():
            found = found.mask(found.str.len() == length, found + rest)
        return found

    # Times are nearly all distinct and days are few, so a plain clock time is not parsed.
    parts = pc.extract_regex(cells, _DAY_AND_CLOCK)
    days, clocks = (pc.struct_field(parts, name) for name in ("day", "clock"))
    return pc.binary_join_element_wise(_through(days, read), clocks, "")


def _through(cells: pa.Array, read: Callable[[Any], Any]) -> pa.Array:
    import pandas as pd

    coded = pc.dictionary_encode(cells)
    written = pd.Series(coded.dictionary, dtype="str")
    # The cleaners' notes count distinct values. The check reports these by row.
    with redirect_stderr(StringIO()):
        found = read(written)
    return pc.coalesce(pa.array(found).cast(cells.type), coded.dictionary).take(coded.indices)
