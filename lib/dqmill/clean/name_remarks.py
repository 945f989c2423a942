"""What stands in a column of names and is no part of one, or is no person at all."""

import re
from typing import NamedTuple

from dqmill.clean.name_words import RANKS, TITLES

# None of these is anyone's name. A surname such as Council, Trust or Blank needs its phrase below.
NO_PERSON = frozenset({
    "and", "aka", "ltd", "limited", "inc", "llc", "llp", "plc", "corp", "corporation", "gmbh",
    "holdings", "services", "associates", "association", "committee", "department", "university",
    "foundation", "hospital", "unknown", "unidentified", "anonymous", "redacted", "withheld",
    "confidential", "vacant", "available", "applicable", "votes", "ballots", "voters", "overvotes",
    "undervotes", "scattering", "scattered", "others", "miscellaneous", "uncommitted", "unpledged",
    "uninstructed", "undecided", "undeclared", "unspecified", "undisclosed", "unnamed",
    "candidates", "preference", "abstain", "abstentions", "illegible",
})  # fmt: skip
# These are refused alone, with nothing but each other, or in the phrases below.
SELDOM_A_NAME = frozenset({
    "none", "null", "nan", "unk", "tbd", "tba", "other", "various", "total", "council", "for",
    "yes", "no", "not", "against", "blank", "blanks", "void", "spoiled", "spoilt", "invalid",
    "rejected", "exhausted", "vote", "over", "under", "totals", "subtotal", "all", "misc",
    "candidate", "nominee", "name", "answer", "response", "data", "record", "one", "nobody", "nil",
    "same", "above", "ditto", "missing", "pending", "refused", "declined", "scatter",
})  # fmt: skip
NOT_ONE_NAME = re.compile(
    r"[\d&;@/|?<>=+$£€%\ufffd]|[ÃÂ][\x80-¿]|(?-i:^[a-z]{2,}\.[a-z]{2,}$)|^[^ ,_]*_[^ ,]*$"
    rf"|\b(?:{'|'.join(sorted(NO_PERSON))})\b"
    rf"|^(?:(?:{'|'.join(sorted(SELDOM_A_NAME))})\b[ ,.-]*)+$"
    r"|^(?:not|none of|same as|to be) \w|\b(?:not|declined?) to\b|^(?:see|as) (?:above|below)$"
    r"|\b(?:city|county|borough|district|parish|town) council\b|\b(?:estate|friends) of\b"
    r"|\bwrite[- ]ins?\b|\ba\.k\.a\b|\bet al\b|\w\w (?:or|for) \w\w",
    re.IGNORECASE,
)
SUFFIX = r"(?:[js]r|ii|iii|iv)\.?"
_ASIDE = re.compile(
    rf"""["“”\\]+([^"“”\\]+)["“”\\]+|\((?!{SUFFIX}\)|n[eé]e |ret\b)([^()]+)\)""", re.IGNORECASE
)
_COURTESIES = TITLES - RANKS  # `(Gen)` and `(Col)` may be nicknames.
_NO_MIDDLE_NAME = re.compile(r"(?<= )\(?NM[IN]\b\)?")
_REMARK = re.compile(
    r"[a-z](?:-[a-z]{2}|-?[a-z]{2}-?\d+)?|deceased|retired|resigned|incumbent|acting|interim"
    r"|(?:vice[- ])?chair(?:man|woman)?|labour|conservative|democrat|republican|independent",
    re.IGNORECASE,
)
# nameparser would take most of these for initials, which they are before a lone surname.
_BRITISH_RANK = re.compile(
    r"(?:W?PC|PCSO|PS|DC|DS|DCI|DI(?= [A-Z][a-z])|Ch\.? (?:Insp|Supt)\.?) (?=\w\w+ \w)"
)


class Asides(NamedTuple):
    titles: list[str]
    nicknames: list[str]
    remarks: list[str]


def take_asides(text: str) -> tuple[str, Asides]:
    """The name without what is quoted or in brackets, and each of those under its kind."""
    text, asides = _NO_MIDDLE_NAME.sub(" ", text), Asides([], [], [])
    if rank := _BRITISH_RANK.match(text):
        asides.titles.extend(rank[0].replace(".", "").split())
        text = text[rank.end() :]
    for quoted, bracketed in _ASIDE.findall(text):
        if bracketed.strip(". ").lower() in _COURTESIES:
            asides.titles.append(bracketed.strip(". ").capitalize())
        elif _REMARK.fullmatch(bracketed):
            asides.remarks.append(bracketed)
        else:
            asides.nicknames.append((quoted or bracketed).strip(" ,"))
    return " ".join(re.sub("[*#†‡]|__+", " ", _ASIDE.sub(" ", text)).split()).strip(" ,"), asides
