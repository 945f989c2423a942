"""The entities, each with the rows that are about it.

Hosts take few files, so entities share a fixed number of pages, and the style sheet shows the one
that the address names. That needs no script, and no address moves when the project grows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.notes import counted
from dqmill.pages import heading, template
from dqmill.site import rows
from dqmill.site.aliases import aliases_of
from dqmill.site.privacy import Successors
from dqmill.site.search import Card
from dqmill.site.settings import Settings
from dqmill.site.shape import Reference, Table, Tables
from dqmill.site.traits import traits_of
from markupsafe import Markup

# An entity's page lists this many rows of one table, and links to the rest.
MOST_ROWS = 1000
_DETAILS, _LONGEST_DETAIL = 3, 40
_MOST_ALIASES = 10
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Section:
    """The rows of one table that refer to entities by one column, sorted by entity and time."""

    table: str
    column: str
    title: str
    head: Markup
    markup: pa.ChunkedArray
    # Where each entity's rows start, and then where the last one's end.
    starts: list[int]

    def count(self, place: int) -> int:
        return self.starts[place + 1] - self.starts[place]

    def rows(self, place: int) -> Markup:
        some = self.markup.slice(self.starts[place], min(self.count(place), MOST_ROWS))
        return Markup("\n".join(some.to_pylist()))


class Entities:
    """Those of one table. Each goes by its place among the `ids`."""

    def __init__(
        self, table: Table, tables: Tables, settings: Settings, retired: Successors
    ) -> None:
        assert table.id
        shown = settings.columns.get(table.name, table.columns)
        self.table, every = table, table.column(table.id)
        distinct = every.unique().drop_null()
        firsts = pc.index_in(distinct, every)
        names = table.full_names().take(firsts)
        names = pc.if_else(pc.equal(names, ""), distinct, names)
        self.ids: list[str] = distinct.to_pylist()
        self.names: list[str] = names.to_pylist()
        self.links = rows.links_to(table.name, distinct, names)
        # Where an id repeats, the rows are events, and none of them speaks for the entity.
        self.has_own_rows = len(distinct) == len(every) - every.null_count
        cells = table.cells.take(firsts)
        facts = [n for n in rows.own_columns(shown) if n not in (table.id, *table.names)]
        self._facts = {name: cells[name].to_pylist() for name in facts if self.has_own_rows}
        sources = rows.sources_of(cells) if self.has_own_rows else None
        self._sources = sources.to_pylist() if sources is not None else [None] * len(self.ids)
        self.aliases = aliases_of(table, tables)
        self.traits = traits_of(table, distinct, tables, settings)
        self.sections: list[Section] = []
        self.earlier: dict[str, list[str]] = defaultdict(list)
        known = set(self.ids)
        own = retired.get(table.name) or retired.get(table.id.removesuffix("_id"))
        # Another table's ledger may have the same ids, so a ledger of any other name must be alone.
        for old, new in (
            own or (next(iter(retired.values())) if len(retired) == 1 else {})
        ).items():
            if new in known and old not in known:
                self.earlier[new].append(old)

    def facts(self, place: int) -> list[tuple[str, str]]:
        return [(name, cells[place]) for name, cells in self._facts.items() if cells[place]]

    def cards(self) -> Iterator[Card]:
        for place, (id, name) in enumerate(zip(self.ids, self.names, strict=True)):
            earlier, aliases = self.earlier.get(id, []), self.aliases.get(id, [])
            yield Card(name, self.table.name, id, self.details(place), earlier, aliases)

    def details(self, place: int) -> str:
        """What tells it from a namesake."""
        id, count = self.ids[place], sum(section.count(place) for section in self.sections)
        # `rows` is the count of records over again.
        facts = [fact for fact in self.facts(place) if fact != ("rows", str(count))]
        facts += [(name, cell) for name, cells in self.traits.facts if (cell := cells[place])]
        short: dict[str, str] = {}
        for name, cell in facts:
            if len(cell) <= _LONGEST_DETAIL and cell not in short.values():
                short.setdefault(name.replace("_", " "), cell)
        details = [f"also {alias}" for alias in self.aliases.get(id, ())[:1]]
        details += [f"{name}: {cell}" for name, cell in short.items()][:_DETAILS]
        if count:
            details.append(
                ", ".join(filter(None, [counted(count, "record"), self.traits.years[place]]))
            )
        return " · ".join(details)

    def entry(self, place: int) -> dict[str, Any]:
        id = self.ids[place]
        return {
            "table": self.table.name,
            "id": id,
            "anchor": rows.anchor_of(self.table.name, id),
            "name": self.names[place],
            "aliases": self.aliases.get(id, [])[:_MOST_ALIASES],
            "facts": self.facts(place),
            "source": self._sources[place],
            "earlier": self.earlier.get(id, []),
            "sections": [
                (section, section.count(place), section.rows(place))
                for section in self.sections
                if section.count(place)
            ],
        }


def gather_entities(tables: Tables, settings: Settings, retired: Successors) -> dict[str, Entities]:
    found = {
        name: Entities(table, tables, settings, retired)
        for name, table in tables.items()
        if table.names
    }
    links = {name: entities.links for name, entities in found.items()}
    for table in sorted(tables.values(), key=lambda table: not table.name.startswith("event")):
        about = [link for link in table.references if link.parent in found]
        if table.id and table.names and not found[table.name].has_own_rows:
            about.insert(0, Reference(table.id, table.name))
        for column, parent in about:
            is_alone = [other for _, other in about].count(parent) == 1 and parent != table.name
            title = table.name if is_alone or column == table.id else f"{table.name}, as {column}"
            found[parent].sections.append(_section(table, column, title, parent, links, settings))
    return found


def _section(
    table: Table,
    column: str,
    title: str,
    parent: str,
    links: dict[str, rows.Links],
    settings: Settings,
) -> Section:
    dated = [
        n for n in settings.order.get(table.name, ()) if n in table.columns
    ] or rows.date_columns(table)
    owners = pc.index_in(table.column(column), links[parent].ids)
    keys = [owners, *(rows.sort_key(table.column(name)) for name in dated)]
    sortable = pa.table({str(n): key for n, key in enumerate(keys)})
    order = pc.sort_indices(sortable, [(name, "ascending") for name in sortable.column_names])
    order = order[: len(owners) - owners.null_count]
    usual = [*dated, *(name for name in table.columns if name not in (*dated, column))]
    # A key that a program made says nothing to a reader. A case number does.
    usual = [name for name in usual if table.names or not _is_digest(table, name)]
    shown = [n for n in settings.columns.get(table.name, usual) if n in table.columns]
    shown = rows.own_columns(shown)
    markup = [
        rows.rows_markup(
            table, table.cells.take(order[n : n + _ROWS_AT_ONCE]), shown, links, source=True
        )
        for n in range(0, len(order), _ROWS_AT_ONCE)
    ]
    starts = np.searchsorted(owners.take(order).to_numpy(), np.arange(len(links[parent].ids) + 1))
    heads = shown + ["source"] * (rows.FILE in table.columns)
    macros: Any = template("pages/parts.html").module
    head = macros.head([], list(map(heading, heads)))
    return Section(
        table.name, column, title, head, pa.chunked_array(markup, pa.string()), starts.tolist()
    )


def _is_digest(table: Table, name: str) -> bool:
    if not name.endswith("_id") or not len(cells := table.cells[name].drop_null()):
        return False
    return pc.all(pc.match_substring_regex(cells, "^[0-9a-f]{16,}$")).as_py()


def entity_pages(every: dict[str, Entities]) -> dict[str, Callable[[], dict[str, Any]]]:
    """For each page's path, what gathers its entities and its retired ids."""
    places: dict[str, list[tuple[Entities, int]]] = defaultdict(list)
    retired: dict[str, list[dict[str, str]]] = defaultdict(list)
    for table, entities in every.items():
        for place, id in enumerate(entities.ids):
            places[rows.page_of(rows.anchor_of(table, id))].append((entities, place))
            for old in entities.earlier.get(id, ()):
                anchor, address = rows.anchor_of(table, old), rows.address_of(table, id)
                moved = {"anchor": anchor, "id": old, "successor": id, "address": address}
                retired[rows.page_of(anchor)].append(moved | {"name": entities.names[place]})

    def gather(page: str) -> dict[str, Any]:
        entries = [entities.entry(place) for entities, place in places[page]]
        return {"entities": entries, "retired": retired[page]}

    return {page: partial(gather, page) for page in sorted({*places, *retired})}
