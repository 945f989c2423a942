"""One table searched, filtered, sorted and counted by its values."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

import duckdb
import pyarrow as pa
from dqmill.core import DqError, choose_from
from dqmill.query.copies import FOLDED, NUMERIC, Copy, connect, literal

PAGE_ROWS = 50
FACET_VALUES = 10
MOST_FACETS, MOST_TERMS = 12, 30
# A column of so few values is a category, and the first few of them are counted unasked.
_CATEGORY_VALUES, _USUAL_FACETS = 30, 3
OPERATORS = {
    "is": "{cell} IS NOT DISTINCT FROM nullif({value}, '')",
    "is not": "{cell} IS DISTINCT FROM nullif({value}, '')",
    # The row's words are folded already, and rule out most rows at less cost.
    "contains": "CASE WHEN contains(words, {sought}) THEN contains({folded}, {sought}) END",
    "at least": "{typed} >= {bound}",
    "at most": "{typed} <= {bound}",
}
# DuckDB would sort every row that comes before a page, which from here on takes long.
DEEP_ROWS, SAMPLED_ONE_IN, _DEVIATIONS = 5_000, 32, 4
_OPEN_COPIES = 16
_BATCH_ROWS = 32_768


class Filter(NamedTuple):
    column: str
    operator: str
    value: str


@dataclass(frozen=True)
class View:
    """A row must hold each word of `search`, and pass each filter. `facets=None` picks some."""

    search: str = ""
    filters: Sequence[Filter] = ()
    sort: str = ""
    descending: bool = False
    facets: Sequence[str] | None = None
    page: int = 1


class Facet(NamedTuple):
    column: str
    counts: list[tuple[str, int]]
    # Values beyond those that are listed.
    others: int


@dataclass(frozen=True)
class Page:
    """Each of `rows` is a line of the file, and its cells."""

    number: int
    count: int
    rows: list[tuple[int, list[str]]]
    facets: list[Facet]

    @property
    def first(self) -> int:
        return (self.number - 1) * PAGE_ROWS + 1

    @property
    def is_last(self) -> bool:
        return self.number * PAGE_ROWS >= self.count


def browse(copy: Copy, view: View) -> Page:
    facets = list(dict.fromkeys(usual_facets(copy) if view.facets is None else view.facets))
    if len(facets) > MOST_FACETS:
        raise DqError(f"At most {MOST_FACETS} columns can be counted at once.")
    counted = [_cell(copy, name) for name in facets]
    with cursor_on(copy) as cursor:
        hits = f"(SELECT rowid AS place, * FROM copy.cells WHERE {_condition(copy, view)})"
        if view.search.strip() or any(one.operator == "contains" for one in view.filters):
            # A search costs more than all the rest, so it runs once.
            key = [_sorted_on(copy, view.sort)] if view.sort else []
            needed = dict.fromkeys([*counted, *key])
            cursor.execute(
                f"CREATE TEMP TABLE hits AS SELECT {', '.join(['place', *needed])} FROM {hits}"
            )
            hits = "hits"
        ((count,),) = cursor.execute(f"SELECT count(*) FROM {hits}").fetchall()
        number = max(min(view.page, -(-count // PAGE_ROWS)), 1)
        places = _places(cursor, hits, _key(copy, view), view.descending, (number - 1) * PAGE_ROWS)
        # As a join, this fetches the rows. As a plain list, it would scan them all.
        chosen = f"SELECT unnest({places or [-1]})"
        cursor.execute(
            f"SELECT rowid, line, {_cells(copy)} FROM copy.cells WHERE rowid IN ({chosen})"
        )
        rows = {
            place: (line, [c or "" for c in cells]) for place, line, *cells in cursor.fetchall()
        }
        found = [_facet(cursor, hits, *pair) for pair in zip(facets, counted, strict=True)]
    return Page(number, count, [rows[place] for place in places], found)


def all_rows(copy: Copy, view: View, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """Every page's rows, in batches."""
    cells = ", ".join(_cell(copy, name) for name in columns or copy.columns)
    hits = f"(SELECT rowid AS place, * FROM copy.cells WHERE {_condition(copy, view)})"
    with cursor_on(copy) as cursor:
        rows = cursor.sql(f"SELECT {cells} FROM {hits} {_order(_key(copy, view), view.descending)}")
        for batch in rows.to_arrow_reader(_BATCH_ROWS):
            yield pa.Table.from_batches([batch])


def rows_with(copy: Copy, column: str, values: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each of these values of a column, the first row that has it."""
    cell, wanted = _cell(copy, column), ", ".join([*map(_text, values), "NULL"])
    firsts = f"SELECT min(rowid) FROM copy.cells WHERE {cell} IN ({wanted}) GROUP BY {cell}"
    with cursor_on(copy) as cursor:
        cursor.execute(f"SELECT {_cells(copy)} FROM copy.cells WHERE rowid IN ({firsts})")
        rows = [
            dict(zip(copy.columns, (c or "" for c in r), strict=True)) for r in cursor.fetchall()
        ]
    return {row[column]: row for row in rows}


def usual_facets(copy: Copy) -> list[str]:
    most = min(_CATEGORY_VALUES, copy.rows // 2)
    sizes = zip(copy.columns, copy.distinct, strict=True)
    return [name for name, values in sizes if 1 < values <= most][:_USUAL_FACETS]


def cursor_on(copy: Copy) -> "closing[duckdb.DuckDBPyConnection]":
    return closing(_connection(copy).cursor())


@lru_cache(_OPEN_COPIES)
def _connection(copy: Copy) -> duckdb.DuckDBPyConnection:
    """It stays open, so that what was read stays in memory."""
    return connect({"copy": copy})


def _cell(copy: Copy, column: str) -> str:
    if column not in copy.columns:
        raise DqError(f'There is no column "{column}".', advice=choose_from(column, copy.columns))
    return f"c{copy.columns.index(column)}"


def _number(copy: Copy, column: str) -> str | None:
    place = int(_cell(copy, column)[1:])
    return f"n{place}" if copy.types[place] in NUMERIC else None


def _cells(copy: Copy) -> str:
    return ", ".join(f"c{place}" for place in range(len(copy.columns)))


def _text(value: str) -> str:
    return literal(value).replace("\0", "' || chr(0) || '")


def _condition(copy: Copy, view: View) -> str:
    words = sorted(set(view.search.split()), key=len, reverse=True)
    if len(words) + len(view.filters) > MOST_TERMS:
        raise DqError(f"A view can have at most {MOST_TERMS} words and filters.")
    tests = [f"contains(words, {FOLDED.format(_text(word))})" for word in words]
    return " AND ".join([*(_test(copy, one) for one in view.filters), *tests]) or "true"


def _test(copy: Copy, given: Filter) -> str:
    if given.operator not in OPERATORS:
        raise DqError(f'"{given.operator}" is no filter.', advice=f"Use {', '.join(OPERATORS)}.")
    test, cell, value = OPERATORS[given.operator], _cell(copy, given.column), _text(given.value)
    typed, bound = cell, value
    if "{bound}" in test:
        if number := _number(copy, given.column):
            typed, bound = number, f"CAST({literal(_as_number(given))} AS DOUBLE)"
        elif _is_period(given.value):
            # At most 2020 includes all of its days.
            dated = f"regexp_matches({cell}, '^\\d{{4}}(-|$)')"
            typed = f"CASE WHEN {dated} THEN left({cell}, {len(given.value)}) END"
            if copy.types[copy.columns.index(given.column)] == "VARCHAR":
                _require_dates(copy, given, dated)
        else:
            _require_dates(copy, given, "false")
    folded, sought = FOLDED.format(cell), FOLDED.format(value)
    return test.format(
        cell=cell, value=value, typed=typed, bound=bound, folded=folded, sought=sought
    )


def _is_period(text: str) -> bool:
    return bool(re.fullmatch(r"\d{4}(-\d\d){0,2}", text))


def _require_dates(copy: Copy, given: Filter, dated: str) -> None:
    """As text, 9 is more than 10, and 25/03/2011 later than 01/09/2015."""
    cell = _cell(copy, given.column)
    with cursor_on(copy) as cursor:
        cursor.execute(f"SELECT 1 FROM copy.cells WHERE {cell} NOT NULL AND NOT {dated} LIMIT 1")
        if cursor.fetchall():
            raise DqError(
                f'"{given.operator} {given.value}" cannot be tested on {given.column}.',
                advice="It takes a column of plain numbers, or one of dates like 2024-03-25, "
                "and a number, year, month or day that is written likewise.",
            )


def _as_number(given: Filter) -> float:
    try:
        return float(given.value)
    except ValueError:
        problem = f'{given.column} holds numbers, and "{given.value}" is none.'
        raise DqError(problem, advice="Write it like 1250.50.") from None


def _key(copy: Copy, view: View) -> str:
    stored = view.sort and _sorted_on(copy, view.sort)
    return f"lower({stored})" if stored.startswith("c") else stored


def _sorted_on(copy: Copy, column: str) -> str:
    cell = _cell(copy, column)
    return f"n{cell[1:]}" if int(cell[1:]) in copy.spelt else _number(copy, column) or cell


def _order(key: str, descending: bool) -> str:
    """DuckDB keeps the file's order by itself."""
    return key and f"ORDER BY {key} {'DESC' if descending else 'ASC'} NULLS LAST, place"


def _places(
    cursor: duckdb.DuckDBPyConnection, hits: str, key: str, descending: bool, start: int
) -> list[int]:
    """Of a page's rows. Deep in a sort, a sample says between which keys they lie."""
    order = _order(key, descending)

    def page(rows: str, skipped: int) -> list[int]:
        cursor.execute(f"SELECT place FROM {rows} {order} LIMIT {PAGE_ROWS} OFFSET {skipped}")
        return [place for (place,) in cursor.fetchall()]

    if not key or start < DEEP_ROWS:
        return page(hits, start)
    middle = start // SAMPLED_ONE_IN
    reach = _DEVIATIONS * isqrt(middle)
    sample = f"SELECT {key} FROM {hits} WHERE hash(place) % {SAMPLED_ONE_IN} = 0 {order}"
    cursor.execute(f"{sample} LIMIT {2 * reach + 1} OFFSET {max(middle - reach, 0)}")
    keys = [found for (found,) in cursor.fetchall() if found is not None]
    if keys:
        first, last = (_text(str(end)) for end in (keys[0], keys[-1]))
        before = ">" if descending else "<"
        cursor.execute(f"SELECT count(*) FROM {hits} WHERE {key} {before} {first}")
        ((skipped,),) = cursor.fetchall()
        is_closed = len(keys) > 2 * reach
        near = f"({key} {before} {first}) IS NOT TRUE"
        near += f" AND {key} {before}= {last}" * is_closed
        found = page(f"{hits} WHERE {near}", start - skipped) if skipped <= start else []
        if len(found) == PAGE_ROWS or (found and not is_closed):
            return found
    return page(hits, start)


def _facet(cursor: duckdb.DuckDBPyConnection, hits: str, column: str, cell: str) -> Facet:
    found = cursor.execute(
        f"WITH tally AS MATERIALIZED (SELECT {cell}, count(*) AS n FROM {hits} GROUP BY {cell}) "
        f"SELECT *, (SELECT count(*) FROM tally) FROM tally "
        f"ORDER BY n DESC, {cell} LIMIT {FACET_VALUES}"
    ).fetchall()
    others = found[0][2] - len(found) if found else 0
    return Facet(column, [(value or "", count) for value, count, _ in found], others)
