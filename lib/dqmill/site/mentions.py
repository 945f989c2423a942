"""Finds a withheld person's name or id in the cells of other rows, and masks it.

People are named loosely, so a near spelling counts too, unless it is someone else's name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.notes import counted, say
from dqmill.site.aliases import aliases_of
from dqmill.site.search import plain_words
from dqmill.site.shape import Table, Tables, name_columns
from dqmill.values import TITLES, are_two_names, is_given_name, is_latin, short_forms
from rapidfuzz import process
from rapidfuzz.distance import OSA

MASK = "[withheld]"
# From so many letters, a word may have one typo, and two. A surname alone needs `_LONG` for one.
_SHORT, _LONG = 4, 7
_MOST_WORDS_BETWEEN = 4


class Fit(IntEnum):
    """How a text gives a name, from the closest."""

    WHOLE = 0
    NEAR = 1
    INITIAL = 2
    TITLE = 3
    SURNAME = 4
    NONE = 5


def _typos(word: str) -> int:
    return (len(word) >= _SHORT) + (len(word) > _LONG)


def _is_near(word: str, name: str) -> bool:
    return OSA.distance(word, name) <= _typos(name)


@dataclass(frozen=True)
class Name:
    """The `plain_words` of a name, with the surname last and no initials or generation."""

    words: tuple[str, ...]

    @cached_property
    def surnames(self) -> tuple[str, ...]:
        """A second surname is often left off."""
        return self.words[1:][-2:] or self.words

    @cached_property
    def given(self) -> tuple[str, ...]:
        """Some go by their middle name."""
        return (self.words[0], *filter(is_given_name, self.words[1:-1]))

    @cached_property
    def run_together(self) -> set[str]:
        """As in an email address or a file's name."""
        first, last = self.words[0], self.words[-1]
        return {first + last, last + first, *[first[0] + last] * (len(last) >= _LONG)}

    def fit(self, words: list[str], place: int) -> tuple[Fit, str]:
        """Of the text's word at this place as the surname, and the given name that goes with it."""
        word, last = words[place], self.words[-1]
        is_single = len(self.words) == 1
        # Some scripts put no space around a name.
        if word in self.run_together or (is_single and (word == last or _is_within(last, word))):
            return Fit.WHOLE, ""
        fits = [
            (max(fit, Fit.WHOLE if word == surname else Fit.NEAR), other)
            for surname in self.surnames
            if not is_single and _is_near(word, surname)
            for other in self._beside(words, place)
            if (fit := self._fit_of_given(other, surname)) < Fit.INITIAL
        ]
        if word == last or (len(last) >= _LONG and OSA.distance(word, last) == 1):
            beside = [*words[max(place - 2, 0) : place], *words[place + 1 : place + 2]]
            has_initial = any(name[0] in beside for name in self.given)
            has_title = place > 0 and words[place - 1] in TITLES
            fits.append(
                (Fit.INITIAL if has_initial else Fit.TITLE if has_title else Fit.SURNAME, "")
            )
        return min(fits, default=(Fit.NONE, ""))

    def _beside(self, words: list[str], place: int) -> Iterator[str]:
        """On either side, past initials, the name's own words, and a middle name that it lacks."""
        for side in (words[:place][::-1], words[place + 1 :]):
            spare = int(len(self.words) == 2)
            for word in side[: _MOST_WORDS_BETWEEN + 1]:
                yield word
                spare -= len(word) > 1 and word not in self.words
                if spare < 0:
                    break

    def _fit_of_given(self, word: str, surname: str) -> Fit:
        given = [name for name in self.given if name != surname] or self.words[:1]
        if word in given:
            return Fit.WHOLE
        for name in given:
            is_short = word in short_forms().get(name, ()) or (word[2:] and name.startswith(word))
            is_slip = OSA.distance(word, name) <= max(_typos(word), _typos(name))
            if is_short or (is_slip and not are_two_names(word, name)):
                return Fit.NEAR
        return Fit.NONE


def _is_within(name: str, word: str) -> bool:
    return len(name) > 1 and name in word and not is_latin(name)


def _names(written: Iterable[str]) -> list[Name]:
    cells = pa.array(written, pa.string())
    in_order = pc.replace_substring_regex(cells, "^([^,]+),(.+)$", r"\2 \1")
    found = []
    for text in plain_words(in_order).to_pylist():
        words = re.sub(r" (jr|sr|ii|iii|iv)\b", "", text).split()
        if words := [word for word in words if len(word) > 1] or words:
            found.append(Name(tuple(words)))
    return found


def names_by_id(entities: Table, tables: Tables) -> dict[str, list[str]]:
    """Every way in which each entity's name is written."""
    aliases, ids = aliases_of(entities, tables), entities.column(entities.id or "").to_pylist()
    names = zip(reversed(ids), reversed(entities.full_names().to_pylist()), strict=True)
    return {id: [name, *aliases.get(id, ())] for id, name in names if id}


class Mentions:
    """The names and ids of those who are withheld, and the names of those who stay."""

    def __init__(self) -> None:
        self._names: list[Name] = []
        self._ids: set[str] = set()
        self._staying: dict[str, list[set[str]]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._names or self._ids)

    def add(self, ids: Iterable[str] = (), names: Iterable[str] = ()) -> None:
        """An id that is a bare number cannot be told from an amount."""
        texts = plain_words(pa.array(ids, pa.string())).to_pylist()
        self._ids |= {text for text in texts if re.search(r"[^\d ]", text)}
        self._names += _names(names)

    def spare(self, names: Iterable[str]) -> None:
        for text in plain_words(pa.array(names, pa.string())).to_pylist():
            for word in (words := set(text.split())):
                self._staying[word].append(words)

    def among(self, cells: pa.Array) -> dict[str, list[str]]:
        """The cells that may name someone withheld, each with its words."""
        distinct = cells.unique().drop_null()
        words = pc.split_pattern(plain_words(distinct), " ")
        every = words.flatten()
        used = every.unique()
        spelt = used.filter(pc.match_substring_regex(used, r"\pL.*\pL")).to_pylist()
        sought = {max(id.split(), key=len) for id in self._ids}
        for name in self._names:
            sought |= {*name.run_together, *name.surnames}
            for last in name.surnames:
                near = process.extract_iter(
                    last, spelt, scorer=OSA.distance, score_cutoff=_typos(last)
                )
                sought |= {word for word, *_ in near}
                if not is_latin(last):
                    sought |= {word for word in spelt if _is_within(last, word)}
        has_word = pc.is_in(every, pa.array(sought, pa.string()))
        places = pc.list_parent_indices(words).filter(has_word).unique()
        return dict(
            zip(distinct.take(places).to_pylist(), words.take(places).to_pylist(), strict=True)
        )

    def fit(self, cell: str, words: list[str], owners: Iterable[str] = ()) -> Fit:
        """The closest mention that fits no name of the row's `owners` as well."""
        if any(f" {id} " in f" {' '.join(words)} " for id in self._ids):
            return Fit.WHOLE
        own, best = _names(owners), Fit.NONE
        for name in self._names:
            for place, word in enumerate(words):
                fit, given = name.fit(words, place)
                if fit < best and not (
                    self._is_anothers(fit, word, given)
                    or (fit > Fit.NEAR and _is_ordinary(word, cell))
                    or any(other.fit(words, place)[0] <= fit for other in own)
                    or any(set(words) <= set(other.words) for other in own)
                ):
                    best = fit
        return best

    def are_in(self, text: str) -> bool:
        found = self.among(pa.array([text])) if self else {}
        return any(self.fit(cell, words) < Fit.NONE for cell, words in found.items())

    def _is_anothers(self, fit: Fit, surname: str, given: str) -> bool:
        bearers = self._staying.get(surname, ())
        if fit == Fit.NEAR:
            return any(given in words for words in bearers)
        return fit == Fit.SURNAME and bool(bearers)


def _is_ordinary(word: str, cell: str) -> bool:
    """As in "Found in a marsh"."""
    return not cell.islower() and word in cell.replace(",", " ").rstrip(".").split()


def mask_mentions(tables: Tables, mentions: Mentions, public: set[tuple[str, str]]) -> None:
    """Other rows may name a withheld person, in a note or as an officer who was never linked."""
    if not mentions:
        return
    staying = {name: names_by_id(t, tables) for name, t in tables.items() if t.id and t.names}
    mentions.spare([one for some in staying.values() for names in some.values() for one in names])
    for table in tables.values():
        parents = {link.column: link.parent for link in table.references if link.parent in staying}
        parents |= {table.id: table.name} if table.id and table.names else {}
        owners = [(table.column(column), staying[parent]) for column, parent in parents.items()]
        # A name in parts is judged whole, lest another's surname be masked for standing alone.
        parts = table.names or name_columns(table)
        alone = [[name] for name in table.columns if name not in (*parts, *parents)]
        for columns in [parts] * bool(parts) + alone:
            cells = replace(table, names=columns).full_names()
            is_public = (table.name, columns[0]) in public
            fits = _fits(cells, mentions, owners, spares_labels=is_public)
            if not fits:
                continue
            found = pc.is_in(pa.array(range(len(cells))), pa.array(fits.keys()))
            for name in columns:
                table.set_column(name, pc.if_else(found, MASK, table.column(name)))
            _tell(table, columns, list(fits.values()))


def _fits(
    cells: pa.Array,
    mentions: Mentions,
    owners: list[tuple[pa.Array, dict[str, list[str]]]],
    *,
    spares_labels: bool,
) -> dict[int, Fit]:
    """By row. A label is a cell of one word, such as the colour White."""
    candidates = {
        cell: words
        for cell, words in mentions.among(cells).items()
        if (fit := mentions.fit(cell, words)) < Fit.NONE
        and not (spares_labels and fit == Fit.SURNAME and len(words) == 1)
    }
    found = {}
    for row in pc.indices_nonzero(pc.is_in(cells, pa.array(candidates, pa.string()))).to_pylist():
        own = [name for ids, names in owners for name in names.get(ids[row].as_py(), ())]
        cell = cells[row].as_py()
        if (fit := mentions.fit(cell, candidates[cell], own)) < Fit.NONE:
            found[row] = fit
    return found


def _tell(table: Table, columns: list[str], fits: list[Fit]) -> None:
    bare = fits.count(Fit.SURNAME)
    say(
        f"{table.name}, column {', '.join(columns)}: {MASK} replaces "
        f"{counted(len(fits), 'cell')} naming someone withheld"
        + (f", {bare:,} by the surname alone." if bare else ".")
    )
