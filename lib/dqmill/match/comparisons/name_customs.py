"""Reading several tables' names alike, whatever the script and naming custom of each."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.match.comparisons.column import Column
from dqmill.match.comparisons.name_parts import name_parts
from dqmill.match.comparisons.substitutions import learn_substitutions
from dqmill.match.encoded import Values
from dqmill.values import (
    LATIN,
    SYLLABIC,
    is_given_name,
    is_latin,
    romanise_name,
    romanised_key,
    words_of,
)

# A table's columns of names, or the parts that they give, by kind.
Names = dict[str, Values]
Rewriting = Callable[[str], str]

SAMPLED_NAMES = 3000
# Another reading must find this many times as many of the other table's names, and so many more.
MORE_FOUND, FEWEST_FOUND = 2, 3
# A word is an honorific if it leads this many names and this share of them.
FEWEST_HONOURED, HONOURED = 5, 0.02
# Two lists of this many names in one language share at least this much of their words.
ENOUGH_NAMES, LEAST_SHARED = 30, 0.03
# The surname and what goes before it, as `García López` or `de la Vega López` has them.
_TWO_SURNAMES = re.compile(r"([^,]+?) ((?:(?:de|del|la|los) )*\S{3,} (?:(?:de|del|la|y|i) )*\S+)")


def read_names(
    tables: list[dict[str, Column]], births: list[Column | None]
) -> tuple[list[Names], bool]:
    """Each table's parts of names, and whether they were brought together from several scripts."""
    scripts = Counter(s for table in tables for own in table.values() for s in own.scripts)
    foreign = sorted(scripts.keys() - {LATIN})
    written = [{kind: own.values for kind, own in table.items()} for table in tables]
    latin = [{kind: _romanised(own) for kind, own in names.items()} for names in written]
    if len(scripts) < 2:
        names = written if foreign else latin
        return _in_one_custom(names, name_parts), False
    key = partial(romanised_key, script=foreign[0] if len(foreign) == 1 else LATIN)
    latin = [{kind: _rewritten(own, romanise_name) for kind, own in t.items()} for t in written]
    if not SYLLABIC.isdisjoint(foreign):
        latin = _surname_first(latin, key, is_usual=SYLLABIC.issuperset(foreign))

    def keyed_parts(names: Names) -> Names:
        return _respelt(name_parts(names), key)

    parts = _in_one_custom(latin, keyed_parts)
    dates = [own.dates for own in births if own]
    if len(dates) == len(parts) == 2 and all(
        {"given_name", "surname"} <= own.keys() for own in parts
    ):
        letters = learn_substitutions(list(map(_whole_names, parts)), dates)
        parts = [_respelt(own, lambda word: word.translate(letters)) for own in parts]
    _require_shared_words(parts, sorted(scripts))
    return parts, True


def _respelt(parts: Names, change: Rewriting) -> Names:
    def by_word(text: str) -> str:
        return " ".join(map(change, text.split(" ")))

    return {
        kind: own if kind == "suffix" else _rewritten(own, by_word) for kind, own in parts.items()
    }


def _whole_names(parts: Names) -> list[str]:
    cells = (parts[kind].cells().fill_null("") for kind in ("given_name", "surname"))
    return pc.binary_join_element_wise(*cells, " ").to_pylist()


def _romanised(column: Values) -> Values:
    if pc.all(pc.string_is_ascii(column.distinct)).as_py():
        return column
    return _rewritten(column, lambda text: text if is_latin(text) else romanise_name(text))


def _rewritten(column: Values, change: Rewriting) -> Values:
    return column.map(lambda texts: pa.array(map(change, texts.to_pylist()), pa.string()))


def _surname_first(tables: list[Names], key: Rewriting, is_usual: bool) -> list[Names]:
    """`Hong Gil Dong` and `Gil-dong Hong` as `Hong, Gildong`, by the names that have a comma."""

    def keys(*parts: str) -> list[str]:
        return [key("".join(words_of(part))) for part in parts]

    wholes: list[list[str]]
    wholes = [t["full_name"].distinct.to_pylist() if "full_name" in t else [] for t in tables]
    listed = [keys(*text.split(",", 1)) for texts in wholes for text in texts if "," in text]
    listed += [
        [*keys(surname), ""]
        for t in tables
        if "surname" in t
        for surname in t["surname"].distinct.to_pylist()
    ]
    surnames, given = ({name[part] for name in listed} for part in (0, 1))

    def readings(text: str) -> list[tuple[int, str]]:
        """With the surname first and with it last: how many parts are known, and the name."""
        before, comma, after = text.partition(",")
        words = text.split()
        both = [(words[0], words[1:]), (words[-1], words[:-1])] if words[1:] else []
        both = [(before, after.split())] * 2 if comma else both
        found = []
        for surname, rest in both:
            joined = "".join(rest).replace("-", "").capitalize()
            ours = keys(surname, joined)
            found.append(((ours[0] in surnames) + (ours[1] in given), f"{surname}, {joined}"))
        return found

    def rewrite(text: str, usual: int) -> str:
        if not (found := readings(text)):
            return text
        known, name = max(found[usual], found[1 - usual], key=lambda reading: reading[0])
        return name if is_usual or known == 2 else text

    rewritten = []
    for names, texts in zip(tables, wholes, strict=True):
        known = np.array([[own for own, _ in found] for found in map(readings, texts) if found])
        changes: dict[str, Rewriting] = {
            "full_name": partial(rewrite, usual=int(np.argmax(known.sum(axis=0))))
        }
        if is_usual:
            changes["given_name"] = lambda text: text.replace(" ", "")
        rewritten.append(
            {kind: _rewritten(own, changes.get(kind, str)) for kind, own in names.items()}
        )
    return rewritten


def _in_one_custom(tables: list[Names], split: Callable[[Names], Names]) -> list[Names]:
    """Read a table's whole names in another way, where that finds the other tables' names."""
    parts = list(map(split, tables))
    if len(tables) < 2 or not all({"given_name", "surname"} <= own.keys() for own in parts):
        return parts
    rows = list(map(_some_names, parts))
    # Two tables in opposite orders agree whichever is turned, so the less familiar one is.
    familiar = [np.mean([is_given_name(name[0]) for name in own] or [False]) for own in rows]
    for n in np.argsort(familiar, kind="stable"):
        if tables[n].keys() != {"full_name"}:
            continue
        others = [name for m, own in enumerate(rows) if m != n for name in own]
        if change := _better_reading(rows[n], others):
            parts[n] = split({"full_name": _rewritten(tables[n]["full_name"], change)})
            rows[n] = _some_names(parts[n]) if "given_name" in parts[n] else []
    return parts


def _some_names(parts: Names) -> list[tuple[str, ...]]:
    """A sample of the given, middle, third and last names. Blanks are empty."""
    rows = np.arange(len(parts["surname"].codes))
    rows = rows[:: len(rows) // SAMPLED_NAMES + 1]
    cells = [
        parts[kind].of_records(rows).cells().fill_null("").to_pylist()
        if kind in parts
        else [""] * len(rows)
        for kind in ("given_name", "middle_name", "third_name", "surname")
    ]
    return list(set(zip(*cells, strict=True)))


def _better_reading(
    names: list[tuple[str, ...]], others: list[tuple[str, ...]]
) -> Rewriting | None:
    known = {(given, surname) for given, _, _, surname in others}
    plain = [name for name in names if (name[0], name[3]) not in known]
    turned = sum((middle or last, first) in known for first, middle, _, last in plain)
    doubled = sum((first, third or middle) in known for first, middle, third, _ in plain)
    if max(turned, doubled) > MORE_FOUND * (len(names) - len(plain)) + FEWEST_FOUND:
        return _turned if turned > doubled else _doubled
    # `Datuk Ali Omar` is `Ali Omar`, if that is so for many and nobody there is called Datuk.
    leads = Counter(first for first, middle, _, last in plain if (middle, last) in known)
    fewest = max(FEWEST_HONOURED, HONOURED * len(names))
    honorifics = {word for word, times in leads.items() if times >= fewest}
    honorifics -= {word for name in others for word in name}
    return partial(_without, honorifics) if honorifics else None


def _turned(text: str) -> str:
    return text if "," in text else text.strip().replace(" ", ", ", 1)


def _doubled(text: str) -> str:
    found = _TWO_SURNAMES.fullmatch(text.strip())
    return f"{found[2]}, {found[1]}" if found and "," not in text else text


def _without(honorifics: set[str], text: str) -> str:
    return " ".join(word for word in text.split() if "".join(words_of(word)) not in honorifics)


def _require_shared_words(tables: list[Names], scripts: list[str]) -> None:
    if len(tables) != 2 or not all(tables):
        return
    words = [
        {
            word
            for kind in ("given_name", "surname")
            if kind in parts
            for word in parts[kind].distinct.to_pylist()
        }
        for parts in tables
    ]
    fewer = min(map(len, words))
    if fewer >= ENOUGH_NAMES and len(words[0] & words[1]) < LEAST_SHARED * fewer:
        raise DqError(
            f"The names are in different scripts ({' and '.join(scripts)}), and have next to "
            "nothing in common when both are put in Latin letters.",
            advice="Add a column with the names in the other table's script. To link by the other "
            "columns alone, leave the names out with ignore= (--ignore).",
        )
