"""A person's name: its parts, the order of a column's names, and the parts that are compared.

The grammar is slow, and treats all ordinary words alike. So it reads a name's shape, in which a
stand-in takes the place of each such word, and a million names have few shapes.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Literal

from dqmill.values.given_names import is_given_name
from dqmill.values.name_case import recase
from dqmill.values.name_grammar import (
    MORE_TITLES,
    NAME_OR_TITLE,
    TRAILING_TITLES,
    Name,
    lexicon,
    split_name,
)
from dqmill.values.name_words import CREDENTIALS, GENERATIONS, TELLING_WORDS, TITLES
from dqmill.values.text import LONGEST_VALUE, squeeze
from dqmill.values.words import word_list

NameOrder = Literal["first last", "last first"]
NAME_ORDERS = ("first last", "last first")
# `third_name` is the last of three or more given names, which is often a first surname.
KEY_PARTS = ("given_name", "middle_name", "surname", "suffix", "third_name", "alias")
KEY_SEPARATOR = "\t"

_SAMPLE_NAMES = 500
_SHAPES_KEPT, _WORDS_KEPT = 2**14, 2**18
_WORD = re.compile(r"(\w+(?:['-]\w+)*)")
_ORDINARY = re.compile(r"(?:[Oo]')?[^\W\d_]{3,}(?:-[^\W\d_]{3,})*(?<![ÃÂ])")
_TELLING = TELLING_WORDS | TRAILING_TITLES | NAME_OR_TITLE | MORE_TITLES
_NAME_KINDS = ("given", "family", "familiar")
_HONORIFICS, _POSTNOMINALS = (frozenset(word_list(own)) for own in ("honorifics", "postnominals"))
_NO_PART = TITLES | CREDENTIALS | GENERATIONS.keys()
# A scanner's or a typist's slip, as in `Mart9n`.
_WITH_A_DIGIT = re.compile(r"(?=.{4})[A-Za-z]*[0-9][A-Za-z]*")
_Sort = Literal["given", "other", "with a digit"]
# Each sort of word has a stand-in for each place in the name.
_MOST_WORDS = 8
_SORTS: dict[_Sort, list[str]] = {
    "given": ["barbara", "dorothy", "gregory", "kenneth", "lucinda", "matilda", "theresa", "wanda"],
    "other": [f"zaqo{letter}a" for letter in "bdfgklmn"],
    "with a digit": [f"zaq0{letter}a" for letter in "bdfgklmn"],
}
_PLACES = {word: place for words in _SORTS.values() for place, word in enumerate(words)}
_STAND_IN = re.compile("|".join(_PLACES), re.IGNORECASE)
# Letters outside Latin-1 are taken to be capitals, which costs time and no accuracy.
_TWO_CAPITALS = re.compile(r"[^\W\d_a-zß-ÿ][-']?[^\W\d_a-zß-ÿ]")
# Amid small letters, capitals may be a rank or a degree unless they are a word of this length.
_LONG_WORD = re.compile(r"(?=.*[AEIOUY]).{5,}")
# A lone letter that is no numeral or particle, and the letters that stand in for such.
_INITIAL = re.compile(r"(?<![^ ,])(?:[A-HJ-UWYZ]|[b-df-hj-np-uwz])(?=\.? |\.?$)")
_INITIALS = "BCFG"
# `Test, Al B. Jr.` and `Albert B. Test`.
_NAME = r"[^\W\d_]+(?:['-][^\W\d_]+)*"
_LISTED = re.compile(rf"({_NAME}), ?({_NAME}\.?(?: {_NAME}\.?)*)")
_SPOKEN = re.compile(rf"((?=\S{{3}}){_NAME})((?: [A-Z]\.?)*) ((?=\S{{3}}){_NAME})")
# `Testov Ivan Petrovich`
_PATRONYMIC_LAST = re.compile(r"(?i)[^ ,]+ [^ ,]+ \w+([eo]v[iy]ch|[eio]vna|[ео]вич|[еіої]вна)")
_ABBREVIATION = re.compile(r"(\w\w+)\.")


def parse_name(text: str, order: NameOrder = "first last") -> Name | None:
    """None for text that is not surely one person's name."""
    shape, words = _shape(_tidy(text))
    name, sure = _split_shape(shape, order)
    if not (sure and words):
        return name if sure else None

    def written(stand_in: re.Match[str]) -> str:
        word = words[_PLACES[stand_in[0].lower()]]
        return word if stand_in[0] in shape else _recased(word)

    return Name(*[part and _STAND_IN.sub(written, part) for part in name])


def capitalise_name(text: str) -> str:
    """For a part of a name: `MCDONALD` gives `McDonald`."""
    return recase(squeeze(text).replace("’", "'"))


def last_name_first(names: Sequence[str]) -> str | None:
    """An example, if known given names or patronymics show that a column reads `Smith John`."""
    sample = names[:: name_sample_step(len(names))]
    if len(fathered := list(filter(_PATRONYMIC_LAST.fullmatch, sample))) > len(sample) / 2:
        return fathered[0]
    starts = {name: name.split()[:2] for name in sample if "," not in name}
    # `DUPONT Marie` says its own order.
    pairs = {n: w for n, w in starts.items() if len(w) == 2 and w[0].isupper() == w[1].isupper()}
    if len(pairs) < 3:
        return None
    known = {name: [*map(is_given_name, words)] for name, words in pairs.items()}
    swapped = [name for name, each in known.items() if each == [False, True]]
    usual = sum(each == [True, False] for each in known.values())
    return swapped[0] if len(swapped) > max(2, 3 * usual, len(pairs) / 5) else None


def name_sample_step(count: int) -> int:
    """Of so many names, `last_name_first` looks at one in this many."""
    return max(1, -(-count // _SAMPLE_NAMES))


def name_key(text: str, order: NameOrder) -> str:
    """The `KEY_PARTS` of a whole name with `KEY_SEPARATOR` between them, not yet folded.

    A name that `parse_name` refuses gets its likeliest parts: they are weighed, not believed.
    """
    text = _unwrapped(_tidy(text[:LONGEST_VALUE]))
    if plain := _plain_key(text, order):
        return plain
    shape, words = _shape(text)
    initials = _INITIAL.findall(shape)
    if words and 0 < len(initials) <= len(_INITIALS):
        stand_ins = iter(_INITIALS if initials[0].isupper() else _INITIALS.lower())
        shape = _INITIAL.sub(lambda _: next(stand_ins), shape)
    else:
        initials = []
    return _key_of_shape(shape, order, bool(words), len(initials)).format(*words, *initials)


def _unwrapped(text: str) -> str:
    """Without the honorifics that nameparser takes for names, while two words are left."""
    words = text.split()
    for end, known in (0, _HONORIFICS), (-1, _POSTNOMINALS):
        while len(words) > 2 and words[end].lower().replace(".", "").strip("()") in known:
            del words[end]
    return " ".join(words).rstrip(",")


def _plain_key(text: str, order: NameOrder) -> str | None:
    """The key of a name that can be read in one way only, which needs no grammar."""
    if listed := _LISTED.fullmatch(text):
        surname, after = listed[1], listed[2].replace(".", "").split()
        given = [word for word in after if len(word) == 1 or word.lower() not in _NO_PART]
        suffixes = [word for word in after if len(word) > 1 and word.lower() in GENERATIONS]
        is_abbreviated = not _NO_PART.issuperset(_ABBREVIATION.findall(text.lower()))
        if is_abbreviated or given[:1] != after[:1] or text.islower() != after[-1].islower():
            return None
    elif (spoken := _SPOKEN.fullmatch(text)) and order == "first last":
        # Capitals may mark a surname, and an unknown first word may be a title.
        is_marked = spoken[1].isupper() != spoken[3].isupper()
        if is_marked or not is_given_name(spoken[1]):
            return None
        surname, given, suffixes = spoken[3], [spoken[1], *spoken[2].replace(".", "").split()], []
    else:
        return None
    if surname.lower() in _NO_PART or given[0].lower() in _NO_PART:
        return None
    return _key(given, surname, "".join(suffixes[:1]), "")


def part_key(part: str, before_comma: str, after_comma: str, nickname: str) -> str:
    """The same from the folded words of a cell that holds only a given name or a surname."""
    words, after = before_comma.split(), after_comma.split()
    if part != "surname":
        words, after = words + after, []
    suffix = ""
    if after or not _NO_PART.isdisjoint(words):
        # A first word such as `Junior` is a name, and `V` after a given name is an initial.
        names = {"junior", "senior", "v"}.intersection(words[:1])
        names |= set() if part == "surname" else {"v"}
        suffix = next((w for w in words[1:] + after if w in GENERATIONS and w not in names), "")
        titles = [word for word in words if word in TITLES or word in CREDENTIALS]
        words = [word for word in words if word not in _NO_PART or word in names]
        if part == "surname" and not words:
            words = titles[-1:]  # `Judge`
    given, surname = ([], "".join(words)) if part == "surname" else (words, "")
    return _key(given, surname, suffix, nickname)


def suffix_key(suffix: str) -> str:
    """One file's `II` is often another's `Jr`. Empty for a word that names no generation."""
    usual = GENERATIONS.get(suffix.lower(), "")
    return "Jr" if usual == "II" else usual


def _key(given: list[str], surname: str, suffix: str, nickname: str) -> str:
    first, middle, *_ = *given, "", ""
    third = given[-1] if len(given) > 2 else ""
    parts = first, middle, surname, suffix_key(suffix), third, nickname or third
    return KEY_SEPARATOR.join(parts)


def _tidy(text: str) -> str:
    return squeeze(text).replace("’", "'").strip(", ")


def _shape(text: str) -> tuple[str, list[str]]:
    """The text with stand-ins, and the words that they stand for."""
    pieces = _WORD.split(text)
    if len(pieces) > 2 * _MOST_WORDS + 1:
        return text, []
    # Only capitals amid small letters can mark a surname.
    marked = not text.isupper() and _TWO_CAPITALS.search(text) is not None
    words: list[str] = []
    for at in range(1, len(pieces), 2):
        word = pieces[at]
        if stand_ins := _stand_ins(word, marked):
            pieces[at] = stand_ins[len(words)]
            words.append(word)
        elif len(word) > 1 and _STAND_IN.search(word):
            return text, []
    return "".join(pieces), words


@lru_cache(maxsize=_WORDS_KEPT)
def _stand_ins(word: str, marked: bool) -> tuple[str, ...] | None:
    """One for each place, in the word's letter case. None unless the word can only be a name."""
    sort: _Sort
    if _is_ordinary(word):
        sort = "given" if marked and is_given_name(word) else "other"
    elif _WITH_A_DIGIT.fullmatch(word) and not marked:
        sort = "with a digit"
    else:
        return None
    if word.isupper():
        return None if marked and not _LONG_WORD.match(word) else _in_case(sort, str.upper)
    if word.islower():
        return _in_case(sort, str.lower)
    as_written = all(piece[0].isupper() and piece[-2:].islower() for piece in word.split("-"))
    return _in_case(sort, str.capitalize) if as_written else None


def _is_ordinary(word: str) -> bool:
    lower = word.lower()
    return bool(_ORDINARY.fullmatch(word)) and all(
        piece not in _TELLING and all(r.kind in _NAME_KINDS for r in lexicon().readings_of(piece))
        for piece in {lower, *lower.split("-")}
    )


@cache
def _in_case(sort: _Sort, case: Callable[[str], str]) -> tuple[str, ...]:
    return tuple(map(case, _SORTS[sort]))


_split_shape = lru_cache(maxsize=_SHAPES_KEPT)(split_name)
_recased = lru_cache(maxsize=_WORDS_KEPT)(recase)


@lru_cache(maxsize=_SHAPES_KEPT)
def _key_of_shape(shape: str, order: NameOrder, has_stand_ins: bool, initials: int) -> str:
    """A format string, whose fields are the places of the stand-ins and then of the initials."""
    name, _ = split_name(shape, order)
    given = f"{name.first_name or ''} {name.middle_name or ''}".split()
    suffix = (name.suffix or "").partition(" ")[0]
    key = _key(given, name.last_name or "", suffix, name.nickname or "")
    key = key.replace("{", "").replace("}", "")
    if not has_stand_ins:
        return key
    words = len(_STAND_IN.findall(shape))
    for place, letter in enumerate(_INITIALS[:initials], words):
        key = re.sub(rf"(?i)\b{letter}\b(?!['-])", f"{{{place}}}", key)
    return _STAND_IN.sub(lambda stand_in: f"{{{_PLACES[stand_in[0].lower()]}}}", key)
