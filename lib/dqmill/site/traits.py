"""What an entity's records say of who it is, so that a list can tell namesakes apart."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.site import rows
from dqmill.site.settings import Settings
from dqmill.site.shape import Table, Tables
from dqmill.values import snake_case, standard_spellings

# Only these are shown beside a name. An allegation there would stick to the wrong namesake.
_TELLING = (
    *("birth", "birth year", "birth date", "badge", "agency", "department", "organisation"),
    *("employer", "team", "party", "office", "rank", "city", "county", "state", "country"),
)
# What else such a header may say. `victim_birth_year` is not about the entity.
_BESIDE = {"year", "date", "name", "id"}


class Traits(NamedTuple):
    """For each entity in turn: the commonest cell of some columns, and the years of its records."""

    facts: list[tuple[str, list[str | None]]]
    years: list[str | None]


def traits_of(entities: Table, ids: pa.Array, tables: Tables, settings: Settings) -> Traits:
    facts, dated = [], [pa.table({"id": ids[:0], "year": ids[:0]})]
    for table in tables.values():
        # A row that refers to it in a role, as a supervisor, is about someone else.
        columns = [link.column for link in table.references if link.parent == entities.name]
        if table is entities:
            columns = [] if table.is_unique(table.id or "") else [table.id or ""]
        elif entities.id in columns:
            columns = [entities.id]
        if len(columns) != 1:
            continue
        owners = table.column(columns[0])
        shown = [n for n in table.columns if n in settings.columns.get(table.name, table.columns)]
        for name in shown:
            if name not in dict(table.references) and (rank := _rank_of(name)) is not None:
                facts.append((rank, name, _commonest(owners, table.column(name), ids)))
        for name in set(rows.date_columns(table)[:1]).intersection(shown):
            dated.append(pa.table({"id": owners, "year": rows.years_of(table.column(name))}))
    spans = pa.concat_tables(dated).group_by("id").aggregate([("year", "min"), ("year", "max")])
    first, last = spans["year_min"], spans["year_max"]
    years = pc.if_else(
        pc.equal(first, last), first, pc.binary_join_element_wise(first, last, " to ")
    )
    facts.sort(key=lambda fact: fact[0])
    return Traits(
        [(name, cells) for _, name, cells in facts],
        years.take(pc.index_in(ids, spans["id"].combine_chunks())).to_pylist(),
    )


def _rank_of(header: str) -> int | None:
    meanings = standard_spellings("header_words")
    words = {meanings.get(word, word) for word in snake_case(header).split("_")} - _BESIDE
    return max(map(_TELLING.index, words)) if words and words.issubset(_TELLING) else None


def _commonest(owners: pa.Array, cells: pa.Array, ids: pa.Array) -> list[str | None]:
    pairs = pa.table({"id": owners, "cell": cells}).drop_null()
    counts = pairs.group_by(["id", "cell"]).aggregate([([], "count_all")])
    counts = counts.sort_by([("count_all", "descending"), ("cell", "ascending")])
    return counts["cell"].take(pc.index_in(ids, counts["id"].combine_chunks())).to_pylist()
