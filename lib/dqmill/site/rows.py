"""Rows as the pages show them: in order, with their sources, and as HTML a column at a time."""

import re
import zlib
from typing import NamedTuple
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.site.shape import Table
from dqmill.tables import TRACE_COLUMNS
from dqmill.values import (
    DATE_KINDS,
    column_kind,
    date_keys,
    is_birth_column,
    is_code_column,
    snake_case,
)

# An address follows from its id and this number alone, so the number may never change.
ENTITY_PAGES = 4096
FILE, LINE, PAGE = "source_file", "source_line", "source_page"
_SAMPLE = 200
_YEAR = r"(?:1[6-9]|20)\d\d"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class Links(NamedTuple):
    """The ids of one table's entities, and for each the link to it from one folder down."""

    ids: pa.Array
    markup: pa.Array


def anchor_of(table: str, id: str) -> str:
    return f"{table}:{id}"


def page_of(anchor: str) -> str:
    return f"id/{zlib.crc32(anchor.encode()) % ENTITY_PAGES:03x}.html"


def address_of(table: str, id: str) -> str:
    anchor = anchor_of(table, id)
    return f"{page_of(anchor)}#{quote(anchor, safe=':')}"


def links_to(table: str, ids: pa.Array, names: pa.Array) -> Links:
    addresses = pa.array([address_of(table, id) for id in ids.to_pylist()], pa.string())
    return Links(ids, _joined('<a href="../', addresses, '">', escaped(names), "</a>"))


def escaped(cells: pa.Array) -> pa.Array:
    if pc.match_substring_regex(cells, "[&<>]").true_count:
        for sign, entity in _ESCAPES.items():
            cells = pc.replace_substring(cells, sign, entity)
    return cells.fill_null("")


def sources_of(cells: pa.Table) -> pa.Array | None:
    """Each row's file, page and line, in words."""
    if FILE not in cells.column_names:
        return None
    parts = [pc.replace_substring_regex(cells[FILE].combine_chunks(), "^(raw|fetched)/", "")]
    for name, word in ((PAGE, "page"), (LINE, "line")):
        if name in cells.column_names:
            parts.append(_joined(f", {word} ", cells[name].combine_chunks()).fill_null(""))
    return _joined(*parts)


def rows_markup(
    table: Table, cells: pa.Table, columns: list[str], links: dict[str, Links], *, source: bool
) -> pa.Array:
    """A `<tr>` for each of these rows of the table. A cell that refers to an entity links to it."""
    parents = dict(table.references) | ({table.id: table.name} if table.id and table.names else {})
    parts: list[pa.Array | str] = [pa.repeat("<tr>", len(cells))]
    for name in columns:
        column = cells[name].combine_chunks()
        shown = escaped(column)
        if known := links.get(parents.get(name, "")):
            shown = pc.coalesce(known.markup.take(pc.index_in(column, known.ids)), shown)
        parts += ["<td>", shown]
    if source and (sources := sources_of(cells)) is not None:
        parts += ['<td class="source">', escaped(sources)]
    return _joined(*parts, "</tr>")


def own_columns(columns: list[str]) -> list[str]:
    return [name for name in columns if name not in TRACE_COLUMNS]


def date_columns(table: Table) -> list[str]:
    """Those that say when a row's event was: one of dates, or a year with its month and day."""
    headers = {snake_case(n): n for n in own_columns(table.columns) if not is_birth_column(n)}
    for header in sorted(headers, key=lambda header: header != "date"):
        sample = table.cells[headers[header]].drop_null()[:_SAMPLE].to_pylist()
        if header == "date" or column_kind(sample, header).kind in DATE_KINDS:
            return [headers[header]]
    for header in headers:
        if found := re.fullmatch("(.+_)?year", header):
            parts = (f"{found[1] or ''}{part}" for part in ("year", "month", "day"))
            return [headers[part] for part in parts if part in headers]
    for header, name in headers.items():
        are_years = pc.match_substring_regex(table.cells[name], f"^{_YEAR}$")
        if pc.all(are_years).as_py() and not is_code_column(header):
            return [name]
    return []


def years_of(cells: pa.Array) -> pa.Array:
    """Of a column that `date_columns` gave."""
    keys = sort_key(cells).cast(pa.string())
    return pc.struct_field(pc.extract_regex(keys, f"^(?P<year>{_YEAR})(?:-|$)"), "year")


def sort_key(cells: pa.Array) -> pa.Array:
    """Numbers and dates in their own order, however they are spelt, and any other text as it is."""
    distinct = cells.unique().drop_null()
    if pc.all(pc.match_substring_regex(distinct, r"^-?\d{1,15}(\.\d+)?$")).as_py():
        return cells.cast(pa.float64())
    is_iso = pc.all(pc.match_substring_regex(distinct, r"^\d{4}(-|$)"), min_count=0).as_py()
    if is_iso or column_kind(distinct[:_SAMPLE].to_pylist()).kind not in DATE_KINDS:
        return cells
    return date_keys(distinct).take(pc.index_in(cells, distinct))


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
