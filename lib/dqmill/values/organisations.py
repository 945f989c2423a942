"""Names of organisations, apart from their legal forms."""

import re
from typing import NamedTuple

from dqmill.values.text import squeeze, words_of
from dqmill.values.words import standard_spellings

_LONGEST_FORM = 6
# Written as words, these are words: `Leamington Spa`, `Same As`.
_WORD = re.compile("[Ss]pa|SPA|[Aa]sa?|[Ee]v")


def _letters(text: str) -> str:
    return "".join(words_of(text))


_STANDARD = {_letters(text): form for text, form in standard_spellings("legal_forms").items()}
LEGAL_FORMS = tuple(dict.fromkeys(_STANDARD.values()))

# These stand before a name as often as after it.
_LEADING = {"OOO", "OAO", "ZAO", "PAO", "JSC", "OJSC", "CJSC", "PJSC", "LLC"}


def take_legal_form(words: list[str]) -> tuple[list[str], str | None]:
    """Folded words without a legal form at either end, and the one at the end, if any."""
    for length in range(min(_LONGEST_FORM, len(words) - 1), 0, -1):
        if _STANDARD.get("".join(words[:length])) in _LEADING:
            words = words[length:]
            break
    for length in range(min(_LONGEST_FORM, len(words) - 1), 0, -1):
        if form := _STANDARD.get("".join(words[-length:])):
            return words[:-length], form
    return words, None


class Organisation(NamedTuple):
    organisation: str
    legal_form: str | None
    organisation_key: str


def parse_organisation(text: str) -> Organisation | None:
    """None for text without a letter or a digit."""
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
