"""Released tables with their schema's types and keys, wherever the cells bear these out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.notes import say
from dqmill.release.manifest import Released, Snapshot, listed
from dqmill.tables import read_table, settle_long_rows

# A double, and so a spreadsheet, keeps 15 digits. A leading zero marks a code, not a number.
_EXACT_DIGITS = 15
_NUMBERS = {
    "integer": (r"^-?(0|[1-9]\d*)(\.0+)?$", pa.int64()),
    "number": (r"^-?(0|[1-9]\d*)(\.\d{1,300})?$", pa.float64()),
}


class Link(NamedTuple):
    columns: list[str]
    parent: str
    parent_columns: list[str]


@dataclass
class Typed:
    name: str
    cells: pa.Table
    fields: dict[str, dict[str, Any]]
    key: list[str]
    # Whether every row has the key, and no two share it.
    is_keyed: bool
    links: list[Link] = field(default_factory=list)


def load(release: Snapshot, files: dict[str, Path]) -> list[Typed]:
    tables = {name: _typed(table, files[name]) for name, table in release.tables.items()}
    by_resource = {release.tables[name].resource["name"]: table for name, table in tables.items()}
    for name, table in tables.items():
        declared = [
            (listed(link["fields"]), parent, listed(link["reference"]["fields"]))
            for link in release.tables[name].schema.get("foreignKeys", [])
            if (parent := by_resource.get(link["reference"].get("resource"), table))
        ]
        for columns, parent, targets in [*declared, *_namesakes(table, list(tables.values()))]:
            link = Link(columns, parent.name, targets)
            if link not in table.links and _holds(table, link, parent):
                table.links.append(link)
    return list(tables.values())


def cells_of(file: Path) -> pa.Table:
    return settle_long_rows(read_table(file, keep_all=True, trim=False), "refuse").cells


def _typed(table: Released, file: Path) -> Typed:
    cells = cells_of(file)
    fields = {field["name"]: field for field in table.schema["fields"]}
    for place, name in enumerate(cells.column_names):
        if (kind := fields.get(name, {}).get("type")) in _NUMBERS:
            if (numbers := _as_numbers(cells[name], *_NUMBERS[kind])) is None:
                say(f"{table.name}, column {name}: kept as text, since numbers would alter it.")
            else:
                cells = cells.set_column(place, name, numbers)
    key = table.facts["key"] if set(table.facts["key"]) <= set(cells.column_names) else []
    is_keyed = bool(key) and len(_distinct(cells, key)) == len(cells)
    return Typed(table.name, cells, fields, key, is_keyed)


def _as_numbers(texts: pa.ChunkedArray, pattern: str, kind: pa.DataType) -> pa.ChunkedArray | None:
    digits = pc.utf8_length(pc.replace_substring_regex(texts, r"^[-0.]+|\.0+$|\.", ""))
    is_plain = pc.all(pc.match_substring_regex(texts, pattern), min_count=0).as_py()
    if not is_plain or (pc.max(digits).as_py() or 0) > _EXACT_DIGITS:
        return None
    return texts.cast(pa.float64()).cast(kind)


def _namesakes(table: Typed, tables: list[Typed]) -> list[tuple[list[str], Typed, list[str]]]:
    """datavalid.yml cannot state a foreign key, so a column named as a key stands for one."""
    keys = [other.key for other in tables]
    return [
        (parent.key, parent, parent.key)
        for parent in tables
        if parent is not table and parent.key and keys.count(parent.key) == 1
    ]


def _holds(table: Typed, link: Link, parent: Typed) -> bool:
    if not (parent.is_keyed and link.parent_columns == parent.key):
        return False
    if not set(link.columns) <= set(table.cells.column_names):
        return False
    used = _distinct(table.cells, link.columns).rename_columns(parent.key)
    known = parent.cells.select(parent.key)
    if used.schema.types != known.schema.types:
        return False
    return not len(used.join(known, parent.key, join_type="left anti"))


def _distinct(cells: pa.Table, columns: list[str]) -> pa.Table:
    return cells.select(columns).drop_null().group_by(columns).aggregate([])
