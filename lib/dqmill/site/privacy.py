"""Takes what is withheld out of the tables, before anything is written from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError, Node, choose_from
from dqmill.notes import counted
from dqmill.release import LISTING, Released
from dqmill.site.mentions import Mentions, mask_mentions, names_by_id
from dqmill.site.rows import sources_of
from dqmill.site.search import plain_words
from dqmill.site.shape import Table, Tables
from dqmill.values import (
    BIRTH_DATE,
    has_full_dates,
    is_birth_column,
    sensitive_kind,
    showing_kind,
    snake_case,
)

Successors = dict[str, dict[str, str]]
# A column of kinds, such as that of an event, has no more distinct values.
_MOST_KINDS = 200


@dataclass
class Withheld:
    """What was taken out, for whatever else might speak of it."""

    columns: set[tuple[str, str]] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)
    mentions: Mentions = field(default_factory=Mentions)

    def is_in(self, text: str) -> bool:
        """Whether a text, such as a release's message, names a withheld column or person."""
        if not (self.columns or self.mentions):
            return False
        words, *headers = plain_words(pa.array([text, *(c for _, c in self.columns)])).to_pylist()
        return any(f" {name} " in f" {words} " for name in headers) or self.mentions.are_in(text)

    def scrubbed(self, value: Any) -> Any:
        """Metadata, without the texts that name what is withheld."""
        if isinstance(value, dict):
            kept = {key: self.scrubbed(item) for key, item in value.items() if not self.is_in(key)}
            return {key: item for key, item in kept.items() if item is not None}
        if isinstance(value, list):
            return [item for item in map(self.scrubbed, value) if item is not None]
        return None if isinstance(value, str) and self.is_in(value) else value


def withhold(
    tables: Tables, ever: set[tuple[str, str]], retired: Successors, node: Node
) -> Withheld:
    """`ever` has each column of any release, and `retired` the ids that are retired today."""
    withheld = Withheld(_listed(node["withheld"], ever))
    public = _listed(node["public"], ever) - withheld.columns
    _withhold_people(tables, retired, node["withheld_ids"], withheld)
    for table in tables.values():
        gone = [name for name in table.columns if (table.name, name) in withheld.columns]
        if LISTING.issubset(table.columns):
            headers = {name for _, name in withheld.columns}
            table.cells = table.cells.filter(pc.invert(_among(table, "column", headers)))
        table.cells = table.cells.drop_columns(gone)
        table.id = None if table.id in gone else table.id
        table.names = [name for name in table.names if table.id and name not in gone]
        table.references = [link for link in table.references if link.column not in gone]
    for name in [name for name, table in tables.items() if not table.columns]:
        del tables[name]
    mask_mentions(tables, withheld.mentions, public)
    _require_decided(tables, public, node)
    for table in tables.values():
        table.released = _described(table, withheld)
    return withheld


def _listed(node: Node, ever: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """A misspelt name is refused, since it would withhold nothing."""
    chosen = set()
    for item in node.each():
        found = {(t, c) for t, c in ever if item.value in (c, f"{t}.{c}")}
        if not found:
            names = sorted({name for t, c in ever for name in (c, f"{t}.{c}")})
            problem = f'No release has a column "{item.value}".'
            raise item.error(problem, choose_from(item.value, names))
        chosen |= found
    return chosen


def _withhold_people(tables: Tables, retired: Successors, node: Node, withheld: Withheld) -> None:
    entities = [table for table in tables.values() if table.names]
    names = {table.name: names_by_id(table, tables) for table in entities if node.value}
    for item in node.each():
        kind, _, bare = item.value.partition(":")
        is_qualified = bool(bare) and kind in tables
        asked = bare if is_qualified else item.value
        ids = {asked}
        for successors in retired.values():
            now = successors.get(asked, asked)
            ids |= {now, *(old for old, new in successors.items() if new == now)}
        sought = [tables[kind]] if is_qualified else entities
        holders = [
            table for table in sought if table.id and _among(table, table.id, ids).true_count
        ]
        if not holders and len(ids) == 1:
            advice = (
                "Copy it from the entity's page. If it has left the data, take it off the list."
            )
            raise item.error(f'No entity of this release has the id "{asked}".', advice)
        if len(holders) > 1:
            choices = " or ".join(f'"{table.name}:{asked}"' for table in holders)
            raise item.error("Several tables have this id.", f"Write {choices}.")
        withheld.ids |= ids
        withheld.mentions.add(ids=ids)
        for table in holders:
            theirs = _among(table, table.id or "", ids)
            for id in table.column(table.id or "").filter(theirs).unique().to_pylist():
                withheld.mentions.add(names=names.get(table.name, {}).get(id, ()))
            table.cells = table.cells.filter(pc.invert(theirs))
            _remove_rows_about(tables, table, ids)


def _among(table: Table, column: str, ids: set[str]) -> pa.Array:
    return pc.is_in(pc.utf8_trim_whitespace(table.column(column)), pa.array(ids, pa.string()))


def _remove_rows_about(tables: Tables, parent: Table, ids: set[str]) -> None:
    """And the rows about those rows. One who merely had them as a supervisor stays."""
    for table in tables.values():
        for column in (link.column for link in table.references if link.parent == parent.name):
            if not (theirs := _among(table, column, ids)).true_count:
                continue
            if table.names and column not in (table.id, parent.id):
                table.set_column(column, pc.if_else(theirs, None, table.column(column)))
                continue
            keys = (
                set(table.column(table.id).filter(theirs).drop_null().to_pylist())
                if table.id
                else set()
            )
            table.cells = table.cells.filter(pc.invert(theirs))
            if keys:
                _remove_rows_about(tables, table, keys)


def _require_decided(tables: Tables, public: set[tuple[str, str]], node: Node) -> None:
    found = {
        f"{table.name}.{column}": kind + _where(table, column, kind)
        for table in tables.values()
        for column, kind in _sensitive(table)
        if (table.name, column) not in public
    }
    if found:
        names = ", ".join(f'"{name}"' for name in found)
        lines = "".join(f"\n  {name} seems to hold {kind}" for name, kind in found.items())
        raise DqError(
            f"These columns may be private:{lines}",
            file=node.file,
            advice='Look at each, and list it as "withheld" or "public", as in\n  '
            f'"site": {{"withheld": [{names}], "public": []}}\n'
            "Nothing was written.",
        )


def _where(table: Table, column: str, kind: str) -> str:
    """The rows to look at, if only some cells are of the kind. The message quotes none."""
    count = (telling := showing_kind(table.column(column), kind)).true_count
    if not count or count == len(telling) - telling.null_count:
        return ""
    first = pc.index(telling, True).as_py()
    sources = sources_of(table.cells.slice(first, 1))
    source = sources[0].as_py() if sources is not None else None
    place = source or f"row {table.column(table.id)[first] if table.id else first + 1}"
    return f" ({counted(count, 'row')}, as in {place})"


def _sensitive(table: Table) -> Iterator[tuple[str, str]]:
    distinct = {name: table.column(name).unique().drop_null() for name in table.columns}
    # Also those that are withheld, which still tell what the others are.
    headers = table.released.columns
    # In a table of events, a birth is a row of one kind.
    births = pa.repeat(False, len(table.cells))
    for name, cells in distinct.items():
        if len(cells) <= _MOST_KINDS and snake_case(name).endswith(
            ("kind", "type", "event", "column")
        ):
            kinds = pa.array(filter(is_birth_column, cells.to_pylist()), pa.string())
            births = pc.or_(births, pc.is_in(table.column(name), kinds))
    for name, cells in distinct.items():
        kind = sensitive_kind(name, cells, is_of_people=bool(table.names), beside=headers)
        if kind:
            yield name, kind
        elif re.search("date|value|kept", name.lower()) and has_full_dates(
            table.column(name).filter(births)
        ):
            yield name, BIRTH_DATE


def _described(table: Table, withheld: Withheld) -> Released:
    """Only types and descriptions are kept of a schema, whose rules can list cells."""
    declared = {field["name"]: field for field in table.released.schema["fields"]}
    fields = [
        {"name": name, "type": declared.get(name, {}).get("type", "string")}
        | withheld.scrubbed({"description": declared.get(name, {}).get("description")})
        for name in table.columns
    ]
    key = table.released.facts["key"]
    facts = {"key": key if set(key) <= set(table.columns) else [], "rows": len(table.cells)}
    resource = {name: table.released.resource[name] for name in ("name", "path")}
    resource |= withheld.scrubbed({"description": table.released.resource.get("description")})
    return replace(
        table.released, resource=resource | {"schema": {"fields": fields}, "dqmill": facts}
    )
