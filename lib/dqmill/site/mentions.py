"""Finds a withheld person's name or id in the cells of other rows, and masks it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.notes import counted, say
from dqmill.site.search import plain_words
from dqmill.site.shape import Tables, name_columns

MASK = "[withheld]"


@dataclass(frozen=True)
class Mention:
    """How a text names someone: the pattern of its `plain_words`, and a word that it must have."""

    word: str
    pattern: re.Pattern[str]


def mentions_of_ids(ids: set[str]) -> Iterator[Mention]:
    """An id that is a bare number cannot be told from an amount."""
    for words in plain_words(pa.array(sorted(ids))).to_pylist():
        if re.search(r"[^\d ]", words):
            yield Mention(max(words.split(), key=len), re.compile(rf"\b{words}\b"))


def mentions_of_names(names: pa.Array) -> Iterator[Mention]:
    """The first word and the last, in either order, with middle names or initials between."""
    in_order = pc.replace_substring_regex(names, "^([^,]+),(.+)$", r"\2 \1")
    for name in plain_words(in_order).to_pylist():
        whole = [word for word in name.split() if len(word) > 1] or name.split()
        words = re.sub(r" (jr|sr|ii|iii|iv)\b", "", " ".join(whole)).split()
        if len(words) == 1:
            yield Mention(words[0], re.compile(rf"\b{words[0]}\b"))
        # A second surname is often left off.
        for last in words[1:][-2:]:
            first, own = words[0], "|".join(whole)
            between = rf" (\w+ )?((\w|{own}) )*" if len(words) == 2 else rf" ((\w|{own}) )*"
            yield Mention(last, re.compile(rf"\b({first}{between}{last}|{last}{between}{first})\b"))


def mask_mentions(tables: Tables, mentions: list[Mention]) -> None:
    """Other rows may name a withheld person, in a note or as an officer who was never linked."""
    if not mentions:
        return
    namesakes = {
        name: table.column(table.id).filter(_mentioning(table.full_names(), mentions))
        for name, table in tables.items()
        if table.id and table.names
    }
    for table in tables.values():
        owners = {link.column: link.parent for link in table.references if link.parent in namesakes}
        owners |= {table.id: table.name} if table.id and table.names else {}
        is_anothers = pa.repeat(False, len(table.cells))
        for column, parent in owners.items():
            is_anothers = pc.or_(is_anothers, pc.is_in(table.column(column), namesakes[parent]))
        masked = {
            n: _mentioning(table.column(n), mentions) for n in table.columns if n not in owners
        }
        if not table.names and len(parts := name_columns(table)) > 1:
            whole = _mentioning(replace(table, names=parts).full_names(), mentions)
            masked |= {name: pc.or_(masked[name], whole) for name in parts}
        for name, found in masked.items():
            if count := (found := pc.and_not(found, is_anothers)).true_count:
                table.set_column(name, pc.if_else(found, MASK, table.column(name)))
                cells = counted(count, "cell")
                say(
                    f"{table.name}, column {name}: {MASK} replaces {cells} naming someone withheld."
                )


def _mentioning(cells: pa.Array, mentions: list[Mention]) -> pa.Array:
    distinct = cells.unique().drop_null()
    texts = plain_words(distinct)
    words = pc.split_pattern(texts, " ")
    has_word = pc.is_in(words.flatten(), pa.array([mention.word for mention in mentions]))
    places = pc.list_parent_indices(words).filter(has_word).unique()
    found = [
        cell
        for cell, text in zip(
            distinct.take(places).to_pylist(), texts.take(places).to_pylist(), strict=True
        )
        if any(mention.word in text and mention.pattern.search(text) for mention in mentions)
    ]
    return pc.is_in(cells, pa.array(found, pa.string()))
