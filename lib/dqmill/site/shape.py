"""Which tables list entities, which columns name them, and which refer to other tables."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import Node, choose_from
from dqmill.release import Released, listed
from dqmill.site.settings import Settings
from dqmill.tables import TRACE_COLUMNS
from dqmill.values import is_code_column, snake_case, standard_spellings, word_list

_NAME_PARTS = ("first name", "middle name", "last name")
_SHORT_PARTS = {"first": "first name", "middle": "middle name", "last": "last name"}


class Reference(NamedTuple):
    column: str
    parent: str


@dataclass
class Table:
    """`id` tells its rows apart. An entity's table has `names`, and may repeat an id."""

    released: Released
    cells: pa.Table
    id: str | None = None
    names: list[str] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.released.name

    @property
    def columns(self) -> list[str]:
        return self.cells.column_names

    def column(self, name: str) -> pa.Array:
        return self.cells[name].combine_chunks()

    def set_column(self, name: str, cells: pa.Array) -> None:
        self.cells = self.cells.set_column(self.columns.index(name), name, cells)

    def is_unique(self, name: str) -> bool:
        return pc.count_distinct(self.cells[name]).as_py() == len(self.cells)

    def full_names(self) -> pa.Array:
        parts = [self.column(name).fill_null("") for name in self.names]
        joined = pc.binary_join_element_wise(*parts, " ")
        return pc.utf8_trim_whitespace(pc.replace_substring_regex(joined, r"\s+", " "))


Tables = dict[str, Table]


def find_shape(tables: Tables, ledgers: Collection[str], settings: Settings, node: Node) -> None:
    """Give each table its `id`, `names` and `references`."""
    for table in tables.values():
        table.id = _key_of(table)
    for name, given in (settings.entities or {}).items():
        place = node["entities"][name]
        table = table_named(tables, name, place)
        table.id, table.names = given.id or table.id, given.name or name_columns(table)
        if not (table.id and table.names):
            raise place.error('Give "id" and "name": this table does not show which they are.')
        require_columns(table, [table.id, *table.names], place)
    for table in tables.values():
        table.references = _references(table, tables)
    if settings.entities is None:
        _find_entities(tables, ledgers)


def table_named(tables: Tables, name: str, place: Node) -> Table:
    if name not in tables:
        raise place.error(f'The release has no table "{name}".', choose_from(name, tables))
    return tables[name]


def require_columns(table: Table, names: list[str], place: Node) -> None:
    for name in names:
        if name not in table.columns:
            advice = choose_from(name, table.columns)
            raise place.error(f'The table {table.name} has no column "{name}".', advice)


def name_columns(table: Table) -> list[str]:
    """The parts of a person's name, or else the one column that names a row."""
    meanings = standard_spellings("header_words") | _SHORT_PARTS
    words = {snake_case(name).replace("_", " "): name for name in reversed(table.columns)}
    own = snake_case(table.name).replace("_", " ").removesuffix("s")
    bare = {word.removeprefix(f"{own} "): name for word, name in words.items()}
    parts = {meanings.get(re.sub("^name (.+)", r"\1 name", w)): name for w, name in bare.items()}
    if "last name" in parts:
        return [parts[part] for part in _NAME_PARTS if part in parts] + (
            [words["suffix"]] if "suffix" in words else []
        )
    wanted = ["full name", "fullname", "name", f"{own} name", *word_list("name_headers"), own]
    if found := [words[word] for word in wanted if word in words]:
        return found[:1]
    stem = snake_case(table.id or "").replace("_", " ").removesuffix(" id")
    return [words[word] for word in (f"{stem} name", "title") if word in words][:1]


def _key_of(table: Table) -> str | None:
    """The schema's key, or else a leading column of codes that are all there and all differ."""
    if key := table.released.facts["key"]:
        return key[0] if len(key) == 1 and key[0] in table.columns else None
    own = f"{snake_case(table.name).removesuffix('s')}_id"
    likely = [name for name in table.columns if snake_case(name) in (own, "id")]
    likely += [name for name in table.columns[:1] if is_code_column(name)]
    return next((name for name in likely if table.is_unique(name)), None)


def _references(table: Table, tables: Tables) -> list[Reference]:
    by_resource = {other.released.resource["name"]: other for other in tables.values()}
    found = {}
    for link in table.released.schema.get("foreignKeys", []):
        parent = by_resource.get(
            link["reference"].get("resource") or table.released.resource["name"]
        )
        if parent and listed(link["reference"]["fields"]) == [parent.id]:
            found[listed(link["fields"])[0]] = parent.name
    # Of several tables with one key, the one that it is named after is the parent.
    for parent in sorted(
        tables.values(), key=lambda t: (not _is_named_for_key(t), not name_columns(t))
    ):
        if key := snake_case(parent.id or ""):
            key = f"{snake_case(parent.name).removesuffix('s')}_id" if key == "id" else key
            for name in table.columns:
                if name not in TRACE_COLUMNS and re.fullmatch(f"(.+_)?{key}", snake_case(name)):
                    found.setdefault(name, parent.name)
    return [
        Reference(name, parent)
        for name, parent in found.items()
        if name in table.columns and (parent, name) != (table.name, table.id)
    ]


def _is_named_for_key(table: Table) -> bool:
    return snake_case(table.id or "").startswith(snake_case(table.name).removesuffix("s"))


def _find_entities(tables: Tables, ledgers: Collection[str]) -> None:
    """A keyed table of names lists entities, unless its rows are about those of another."""
    named = {name: t for name, t in tables.items() if t.id and name_columns(t)}
    parents = {parent for table in tables.values() for _, parent in table.references}
    for name, table in named.items():
        is_about = any(parent in named and parent != name for _, parent in table.references)
        # A complaint's `title`, or its `complaint`, says what it is and names nobody.
        is_listed = name in parents and name_columns(table)[0].lower() not in (
            "title",
            name,
            name[:-1],
        )
        if name in ledgers or is_listed or not is_about:
            table.names = name_columns(table)
    if any(table.names for table in tables.values()):
        return
    # With no table of their own, entities are known by the id that their rows share.
    shared = {f"{name}_id" for name in (*ledgers, "person", "entity")}
    for table in tables.values():
        ids = [name for name in table.columns if snake_case(name) in shared]
        if ids and name_columns(table):
            table.id, table.names = ids[0], name_columns(table)
            for other in tables.values():
                other.references = _references(other, tables)
            return
