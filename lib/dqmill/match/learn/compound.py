"""Several columns that hold one value: a date as year, month and day, or a list of badges."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.code import Badge
from dqmill.match.comparisons.column import MOST, Column
from dqmill.match.encoded import Values
from dqmill.values import MONTHS

DATE_PARTS = {"year": "year|yr|yyyy", "month": "month|mon|mo|mm", "day": "day|dd"}
_WHOLE = r"(\d{1,4})(\.0)?"


def join_columns(columns: list[Column], usual: np.ndarray, stated: Collection[str]) -> list[Column]:
    """The first column of each such set takes in the others."""
    badges = [own for own in columns if Badge.heads(own) and (not own.sample or own.has_digits)]
    sets = [(parts, _as_dates) for parts in _split_dates(columns)]
    sets += [(badges[:1] + [own for own in badges[1:] if own.name not in stated], _as_lists)]
    by_name = {column.name: column for column in columns}
    for (first, *others), combine in (own for own in sets if len(own[0]) > 1):
        if not any(own.name in stated for own in others):
            whole = Column.of(first.name, _combined([first, *others], combine), usual)
            joined = tuple(by_name.pop(own.name).name for own in others)
            by_name[first.name] = replace(whole, joined=joined)
    return list(by_name.values())


def _split_dates(columns: list[Column]) -> list[list[Column]]:
    by_stem: defaultdict[str, dict[str, Column]] = defaultdict(dict)
    for column in columns:
        for part, words in DATE_PARTS.items():
            stem, found = re.subn(rf"(\b|(?<=birth))({words})\b", "", column.header)
            if found == 1 and column.sample and (part == "month" or column.share(_WHOLE) > MOST):
                by_stem[stem.strip()][part] = column
    # A bare year and month are as often two facts about a publication.
    return [
        [parts[part] for part in DATE_PARTS if part in parts]
        for stem, parts in by_stem.items()
        if {"year", "month"} <= parts.keys() and (stem or "day" in parts)
    ]


def _combined(columns: list[Column], combine: Callable[[list[pa.Array]], pa.Array]) -> Values:
    """`combine` sees each distinct set of cells once."""
    key = np.zeros(len(columns[0].values.codes), np.int64)
    for column in columns:
        key = pd.factorize(key * (len(column.values.distinct) + 1) + column.values.codes + 1)[0]
    rows = np.zeros(key.max(initial=-1) + 1, int)
    rows[key] = np.arange(len(key))
    cells = combine([column.values.of_records(rows).cells() for column in columns])
    return Values.of(cells).of_records(key)


def _as_lists(cells: list[pa.Array]) -> pa.Array:
    joined = pc.binary_join_element_wise(*cells, ";", null_handling="replace")
    joined = pc.utf8_trim(pc.replace_substring_regex(joined, ";;+", ";"), ";")
    return pc.if_else(pc.equal(joined, ""), None, joined)


def _as_dates(cells: list[pa.Array]) -> pa.Array:
    def number(cell: str) -> int:
        digits = re.fullmatch(_WHOLE, cell.strip())
        return int(digits[1]) if digits else MONTHS.get(cell.strip(" .").lower(), 0)

    def written(*parts: str) -> str | None:
        numbers = [*map(number, parts), 0]
        return "-".join(f"{own:02}" for own in numbers[: numbers.index(0)]) or None

    return pa.array(map(written, *(own.fill_null("").to_pylist() for own in cells)), pa.string())
