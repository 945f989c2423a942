"""The other ways in which an entity's own records write its name."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.site.search import plain_words
from dqmill.site.shape import Table, Tables, name_columns

_SAMPLE = 200
# A cell with more words beside the name is a note about its bearer.
_MOST_OTHER_WORDS = 3


def aliases_of(entities: Table, tables: Tables) -> dict[str, list[str]]:
    """By id, the names that have a word which the entity's earlier ones lack."""
    assert entities.id
    ids, names = entities.column(entities.id), entities.full_names()
    own = plain_words(names)
    found: dict[str, list[str]] = defaultdict(list)
    known: dict[str, set[str]] = {}
    for owners, written in _namings(entities, tables, ids, own):
        pairs = pa.table({"id": owners, "name": written}).drop_null()
        pairs = pairs.group_by(["id", "name"], use_threads=False).aggregate([])
        texts = plain_words(pairs["name"].combine_chunks())
        usual = own.take(pc.index_in(pairs["id"], ids))
        pairs = pairs.append_column("text", texts).append_column("usual", usual)
        differing = pairs.filter(pc.not_equal(texts, usual)).to_pydict()
        for id, name, text, usual_text in zip(*differing.values(), strict=True):
            words, seen = set(text.split()), known.setdefault(id, set(usual_text.split()))
            if len(words) > 1 and not words <= seen:
                found[id].append(name)
                seen |= words
    return dict(found)


def _namings(
    entities: Table, tables: Tables, ids: pa.Array, own: pa.Array
) -> Iterator[tuple[pa.Array, pa.Array]]:
    """Ids, and the cells beside them that usually give that entity's name and not a victim's."""
    for table in tables.values():
        columns = [link.column for link in table.references if link.parent == entities.name]
        if table is entities:
            yield ids, table.full_names()
        for column in columns:
            linked = table.cells.filter(pc.is_in(table.cells[column], ids))
            step = len(linked) // _SAMPLE + 1
            sample = replace(
                table, cells=linked.take(pa.array(range(0, len(linked), step), "int64"))
            )
            wanted = own.take(pc.index_in(sample.column(column), ids)).to_pylist()
            parts = name_columns(table)
            for names in [parts] * (len(parts) > 1) + [[name] for name in table.columns]:
                given = plain_words(replace(sample, names=names).full_names()).to_pylist()
                agreeing = [_agree(a, b) for a, b in zip(given, wanted, strict=True) if a]
                if 2 * sum(agreeing) >= len(agreeing) > 0:
                    yield table.column(column), replace(table, names=names).full_names()


def _agree(cell: str, name: str) -> bool:
    words, own = set(cell.split()), set(name.split())
    return len(words & own) >= min(2, len(own) or 1) and len(words - own) <= _MOST_OTHER_WORDS
