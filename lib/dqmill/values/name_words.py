"""The words around a person's name, and text in a column of names that is no person at all."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from dqmill.values.words import standard_spellings, word_list

# In lower case and without dots. The grammar adds these to nameparser's far longer lists.
RANKS = frozenset(word_list("ranks"))
TITLES = RANKS.union(word_list("titles"))
CREDENTIALS = frozenset(word_list("credentials"))
GENERATIONS = {word.lower(): usual for word, usual in standard_spellings("generations").items()}
SUFFIX = r"(?:[js]r|ii|iii|iv)\.?"

_PARTIES, _PARTIES_OR_NAMES = word_list("parties"), word_list("parties_or_names")
_REMARKS = (*word_list("name_remarks"), *_PARTIES, *_PARTIES_OR_NAMES)
_NO_PERSON, _SELDOM_A_NAME = word_list("no_person"), word_list("seldom_a_name")
# Every word of three letters or more that a rule of this module looks for.
TELLING_WORDS = TITLES.union(
    CREDENTIALS,
    GENERATIONS,
    " ".join([*_REMARKS, *_NO_PERSON, *_SELDOM_A_NAME]).split(),
    ["nmi", "nmn", "wpc", "pcso", "dci", "nee", "née", "party"],
)


def _any_of(phrases: Iterable[str]) -> str:
    return f"(?:{'|'.join(phrases).replace(' ', '[- ]')})"


NOT_ONE_NAME = re.compile(
    r"[\d&;@/|?<>=+$£€%\ufffd]|[ÃÂ][\x80-¿]|(?-i:^[a-z]{2,}\.[a-z]{2,}$)|^[^ ,_]*_[^ ,]*$"
    rf"|\b{_any_of(_NO_PERSON)}\b|^(?:{_any_of(_SELDOM_A_NAME)}\b[ ,.-]*)+$"
    rf"|^{_any_of(_PARTIES)}$|^(?:not|none of|same as|to be) \w|\ba\.k\.a\b|\w\w (?:or|for) \w\w",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    rf"""["“”\\]+([^"“”\\]+)["“”\\]+|\((?!{SUFFIX}\)|n[eé]e |ret\b)([^()]+)\)""", re.IGNORECASE
)
_SQUARE_BRACKETS = str.maketrans("[]", "()")
_COURTESIES = TITLES - RANKS  # `(Gen)` and `(Col)` may be nicknames.
_NO_MIDDLE_NAME = re.compile(r"(?<= )\(?NM[IN]\b\)?")
_REMARK = re.compile(
    rf"[a-z](?:-[a-z]{{2}}|-?[a-z]{{2}}-?\d+)?|{_any_of(_REMARKS)}(?:\.| party)?", re.IGNORECASE
)
_PARTY = rf"(?P<party>(?P<word>{_any_of([*_PARTIES, *_PARTIES_OR_NAMES])})(?: party)?)"
_GAP = r"(?P<gap> ?[-–—:,] ?| )"
_PARTY_AT_AN_END = [
    re.compile(rf"{_PARTY}{_GAP}(?P<name>.+)", re.IGNORECASE),
    re.compile(rf"(?P<name>.+?){_GAP}{_PARTY}\.?", re.IGNORECASE),
]
# `Al Test - D` and `Al Test, R-TX`.
_PARTY_LETTER = re.compile(r"(?: [-–—] (?=[DRIL]$)|,? (?=[DRI]-[A-Z]{2}$))(.+)")
# nameparser would take most of these for initials, which they are before a lone surname.
_BRITISH_RANK = re.compile(
    r"(?:W?PC|PCSO|PS|DC|DS|DCI|DI(?= [A-Z][a-z])|Ch\.? (?:Insp|Supt)\.?) (?=\w\w+ \w)"
)


@dataclass
class Asides:
    titles: list[str] = field(default_factory=list)
    nicknames: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # A word was left in the name that may as well be a party.
    in_doubt: bool = False


def take_asides(text: str) -> tuple[str, Asides]:
    """The name without a party and what is quoted or in brackets, and each of those by its kind."""
    text, asides = _NO_MIDDLE_NAME.sub(" ", text.translate(_SQUARE_BRACKETS)), Asides()
    if rank := _BRITISH_RANK.match(text):
        asides.titles.extend(rank[0].replace(".", "").split())
        text = text[rank.end() :]
    for quoted, bracketed in _ASIDE.findall(text):
        if bracketed.lower() not in _PARTIES and bracketed.strip(". ").lower() in _COURTESIES:
            asides.titles.append(bracketed.strip(". ").capitalize())
        elif _REMARK.fullmatch(bracketed):
            asides.remarks.append(bracketed)
        else:
            asides.nicknames.append((quoted or bracketed).strip(" ,"))
    text = " ".join(re.sub("[*#†‡]|__+", " ", _ASIDE.sub(" ", text)).split()).strip(" ,")
    return _take_party(text, asides), asides


def _take_party(text: str, asides: Asides) -> str:
    if letter := _PARTY_LETTER.search(text):
        asides.remarks.append(letter[1])
        return text[: letter.start()]
    for pattern in _PARTY_AT_AN_END:
        found = pattern.fullmatch(text)
        if not found:
            continue
        is_party = _is_party(found)
        if is_party:
            asides.remarks.append(found["party"])
            text = found["name"]
        asides.in_doubt |= is_party is None
    return text


def _is_party(found: re.Match[str]) -> bool | None:
    """None where the word may as well be a name, as in `Johnny Rep`."""
    word, gap, name = found["word"], found["gap"], found["name"]
    leads, dashed = found.start("party") == 0, gap.strip() not in ("", ",")
    if leads and "," in gap:
        return False  # `Green, Al`
    stands_out = word.isupper() and not name.isupper()
    whole_name = " " in name
    if word.lower() in _PARTIES_OR_NAMES and word == found["party"]:
        # Capitals also mark the surname, as in `Mary Ann GREEN`.
        short = len(word) <= len("LIB")
        return whole_name and ((short and stands_out) or (dashed and gap.startswith(" ")))
    if word.lower() in TITLES and not (dashed or stands_out) and (leads or "," in name):
        return False  # `Rep Al Test` is a representative.
    return dashed or stands_out or whole_name or None
