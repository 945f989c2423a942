"""Names of organisations, apart from their legal forms."""

import re
from typing import NamedTuple

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse_unparsed
from dqmill.clean.text import words_of
from dqmill.values import squeeze

# Each form's standard spelling, and the others. Dots, spaces and letter case are free.
LEGAL_FORMS = {
    "Ltd": ["limited", "cyf", "cyfyngedig"],
    "Pty Ltd": ["pty limited", "proprietary limited"],
    "Pvt Ltd": ["pvt limited", "private limited", "private ltd"],
    "Pte Ltd": ["pte limited"],
    "PLC": ["public limited company", "public ltd co"],
    "LLC": ["limited liability company", "limited liability co"],
    "LLP": ["limited liability partnership"],
    "LP": ["limited partnership"],
    "CIC": ["community interest company"],
    "CIO": ["charitable incorporated organisation"],
    "Inc": ["incorporated"],
    "Corp": ["corporation"],
    "GmbH": ["gesellschaft mit beschränkter haftung"],
    "GmbH & Co KG": [],
    "AG": ["aktiengesellschaft"],
    "SA": ["société anonyme", "sociedad anónima"],
    "SA de CV": [],
    "Sp. z o.o.": [],
    "Sdn Bhd": [],
}
_ABBREVIATIONS = "PLLC PC DAC ULC KG SAS SARL SRL SL BV NV AB A/S ApS Oy Oyj Ltda Bhd KK"
_ABBREVIATIONS += " SpA SLU ASA gGmbH eV sro Kft Zrt Lda BVBA SPRL"
LEGAL_FORMS |= {form: [] for form in _ABBREVIATIONS.split()}
_LONGEST_FORM = 6
# Written as words, these are words: `Leamington Spa`, `Same As`.
_WORD = re.compile("[Ss]pa|SPA|[Aa]sa?|[Ee]v")


def _letters(text: str) -> str:
    return "".join(words_of(text))


_STANDARD = {_letters(s): form for form, others in LEGAL_FORMS.items() for s in [form, *others]}


class Organisation(NamedTuple):
    organisation: str
    legal_form: str | None
    organisation_key: str


def parse_organisations(series: pd.Series, *, errors: OnError = "raise") -> pd.DataFrame:
    """The name as written, its standard legal form, and a key for comparing names.

    `The A.B.C. Company Limited` and `ABC Co. Ltd` have the form `Ltd` and the key `abc co`.
    """
    distinct = Distinct(series)
    parsed = parse_each(distinct, _parse)
    refuse_unparsed(distinct, missing_places(parsed), "an organisation's name", errors)
    return distinct.spread_parts(Organisation._fields, parsed)


def _parse(text: str) -> Organisation | None:
    name, form = re.sub(r"(?i)(?: \(the\)|, the)$", "", squeeze(text)), None
    article = squeeze(text)[len(name) :]
    starts = [found.end() for found in re.finditer(r"[ ,]+\(?|(?<=\w\w)\.(?=\w)", name)]
    for start in starts[-_LONGEST_FORM:]:
        standard, before = _STANDARD.get(_letters(name[start:])), name[:start].rstrip(" ,(-")
        if _WORD.fullmatch(name, start):
            continue
        if standard and words_of(before) not in ([], ["the"]) and not before.endswith("&"):
            name, form = before, standard
            break
    words = ["co" if word == "company" else word for word in words_of(name.replace("+", "&"))]
    if len(words) > 1 and "the" in (words[0], words[-1]):
        words.pop(0 if words[0] == "the" else -1)
    key = re.sub(r"(?<!\w\w)(?<=[^\W\d]) (?=[^\W\d](?!\w))", "", " ".join(words))
    return Organisation(name if form else name + article, form, key) if key else None
