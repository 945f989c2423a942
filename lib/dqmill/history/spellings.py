"""Columns of numbers and dates as people spell them, turned into the text that SQL casts."""

import re
from collections.abc import Callable
from contextlib import redirect_stderr
from io import StringIO
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.rules import as_moment, text_array
from dqmill.tables import kind_of

# A column of numbers stays one though a few of its cells are broken.
SHARE_OF_KIND = 0.9
_CELLS_LOOKED_AT = 200
# A month or a year stands for its first day, where the periods are no shorter.
_FIRST_DAYS = {"month": {7: "-01"}, "year": {7: "-01", 4: "-01-01"}}
_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_COULD_BE_DATE = re.compile(r"(?=.{6,50}$).*\d\d.*")
_CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?"
_DAY_AND_CLOCK = rf"(?s)^(?P<day>.*?)(?P<clock>[ T]{_CLOCK})?$"


def kind_in(cells: pa.ChunkedArray) -> str:
    """`number`, `time` or `text`, going by cells from all over a sample."""
    filled = cells.drop_null().to_pylist()
    # Not every nth cell, which could keep step with a cycle in the rows.
    some = [c.strip() for c in Random(0).sample(filled, min(len(filled), _CELLS_LOOKED_AT))]
    if _mostly(_PLAIN_NUMBER.fullmatch, some):
        return "number"
    if _mostly(lambda cell: kind_of(cell) == "number", some):
        try:
            # Telephone numbers and the like only look like amounts.
            read = plain_numbers(text_array(some), None).to_pylist()
            if _mostly(_PLAIN_NUMBER.fullmatch, read):
                return "number"
        except DqError:
            # They are numbers whichever the decimal mark is.
            return "number"
    return "time" if _mostly(_is_date, some) else "text"


def plain_numbers(cells: pa.Array, decimal: Any) -> pa.Array:
    """A cell that is no number stays as it is."""
    from dqmill.clean import parse_numbers

    def read(written: Any) -> Any:
        return parse_numbers(written, decimal, errors="blank").astype("str")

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
    written = pd.Series(coded.dictionary.to_pylist(), dtype="str")
    # The cleaners' notes count distinct values. The check reports these by row.
    with redirect_stderr(StringIO()):
        found = read(written)
    return text_array(found.fillna(written).tolist()).take(coded.indices)


def _mostly(test: Callable[[str], object], cells: list[Any]) -> bool:
    return sum(map(bool, map(test, cells))) > SHARE_OF_KIND * len(cells)


def _is_date(cell: str) -> bool:
    if (is_iso := bool(as_moment(cell))) or not _COULD_BE_DATE.fullmatch(cell):
        return is_iso
    from dqmill.values import parse_date

    return bool(parse_date(cell, "DMY") or parse_date(cell, "MDY"))
