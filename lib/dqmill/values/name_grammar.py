"""One name through nameparser, with what public records do that it does not expect."""

import re
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Literal, NamedTuple

from dqmill.values.given_names import is_given_name
from dqmill.values.name_case import recase
from dqmill.values.name_words import (
    CREDENTIALS,
    GENERATIONS,
    NOT_ONE_NAME,
    RANKS,
    SUFFIX,
    take_asides,
)

if TYPE_CHECKING:
    from nameparser import Lexicon, ParsedName, Parser

# Forms filled in as `Last, First` often end in one of these.
TRAILING_TITLES = {"mr", "mrs", "ms", "dr", "rev", "hon", "sen", "rep", "sgt", "msgt", "lt", "col"}
# nameparser knows these as something else.
MORE_TITLES = {"dep", "revd"}
# With no first name after them these are first names, as in `Major R. Owens`.
NAME_OR_TITLE = {"baron", "major", "prince", "king", "duke", "earl", "queen", "dean", "ed"}
# `Test, Jr., Al`, `TEST,AL,B`, `AlbertB. Test` and `P.O. Al Test`, as nameparser expects them.
_RESPELLINGS = [
    (re.compile(rf"^([^,]+), ?({SUFFIX}),? ([^,]+)$", re.IGNORECASE), r"\1, \3, \2"),
    (re.compile(r"^([^,]+,[^,]+), ?(\w\.?)$"), r"\1 \2"),
    (re.compile(r"(?<=[a-z]{3})(?=[A-Z]\. )"), " "),
    (re.compile(r"^P\.O\. (?=\w\w+ \w)"), "OFFICER "),
    (re.compile(r"(?<=\w\w)(?: - ?|- )(?=\w\w)"), "-"),
]
_NUMERAL = re.compile(r"\b(?:the )?(\d(?:nd|rd|th|d))\b", re.IGNORECASE)
# `Testwood A.`, `Testwood A` and `Testwood AB`, whose surname may as well come first.
_INITIALS = re.compile(r"(?:\w\. ?)+|[A-Za-z]|(?!NG)[B-DF-HJ-NP-TV-XZ]{2}")


class Name(NamedTuple):
    title: str | None = None
    first_name: str | None = None
    middle_name: str | None = None
    last_name: str | None = None
    suffix: str | None = None
    nickname: str | None = None
    maiden_name: str | None = None
    credentials: str | None = None


@cache
def lexicon() -> "Lexicon":
    from nameparser import Lexicon

    return Lexicon.default()


@cache
def _parser(order: str, is_extended: bool) -> "Parser":
    from nameparser import FAMILY_FIRST, GIVEN_FIRST, Parser, Policy

    words = lexicon()
    for kind, more in _more_words().items() if is_extended else ():
        words = words.add(*sorted(more), kind=kind)
    policy = Policy(name_order=GIVEN_FIRST if order == "first last" else FAMILY_FIRST)
    return Parser(lexicon=words, policy=policy)


@cache
def _more_words() -> dict[Literal["title", "credential"], set[str]]:
    ranks, credentials = (
        {word for word in own if not lexicon().readings_of(word)} for own in (RANKS, CREDENTIALS)
    )
    return {"title": ranks | MORE_TITLES, "credential": credentials}


def _parse(text: str, order: str) -> "ParsedName":
    """To extend the lexicon takes as long as to read hundreds of names, and few need it."""
    words = set(re.findall(r"\w+", text.lower().replace(".", ""))) | set(
        re.findall(r"\w+", text.lower())
    )
    return _parser(order, any(words & more for more in _more_words().values())).parse(text)


def split_name(text: str, order: str) -> tuple[Name, bool]:
    """The likeliest parts, and whether the text is surely one person's name with those parts."""
    one_case = text.isupper() or text.islower()
    text, asides = take_asides(text)
    text = _NUMERAL.sub(lambda nth: GENERATIONS.get(nth[1].lower(), nth[0]), text)
    sure = not (asides.in_doubt or NOT_ONE_NAME.search(text))
    for pattern, usual in _RESPELLINGS:
        text = pattern.sub(usual, text)
    parsed = _parse(text, order)
    if not one_case and "," not in text and order == "first last":
        marked = _marked_surname(text, parsed)
        if marked is None:
            sure = False
        elif marked != text:
            text, parsed = marked, _parse(marked, order)
    if any(doubt.kind.value == "comma-structure" for doubt in parsed.ambiguities):
        sure = False
    titles, credentials = _words(parsed.title), parsed.credentials.replace(",", " ").split()
    given, last = [parsed.given, *_words(parsed.middle)], parsed.family
    generations = _words(parsed.generation)
    if "," in text:
        given, last = _keep_to_the_comma(text, parsed, given, one_case)
        given = _take_back_initials(text, given, generations, credentials, last)
        titles += _pop_trailing_titles(given, credentials, one_case)
    if len(titles) == 1 and titles[0].lower() in NAME_OR_TITLE and len(given[0].strip(".")) <= 1:
        given = [titles.pop(), *filter(None, given)]
    if not last and len(given) == 1 and not titles:
        given, last = [""], given[0]
    if given == [""] and last.lower().startswith("al ") and not titles:
        given, last = [last[:2]], last[3:]  # `Al Gore, Jr.`, taken for the Arabic particle.
    in_doubt = _INITIALS.fullmatch(last) and (
        "." in last or ("," not in text and order == "first last")
    )
    if in_doubt or not any(map(str.isalpha, given[0] + last)):
        sure = False
    nickname = recase(", ".join(filter(None, [*asides.nicknames, parsed.nickname])), whole=one_case)
    suffixes = (GENERATIONS.get(word.lower(), word.upper()) for word in generations)
    parts = (
        " ".join([*asides.titles, *recase(" ".join(titles)).split()]),
        recase(" ".join(_words(given[0])), whole=one_case) or nickname,
        recase(" ".join(_words(" ".join(given[1:]))), whole=one_case),
        recase(last, whole=one_case or last.isupper()),
        " ".join(dict.fromkeys(suffixes)),
        nickname,
        recase(parsed.maiden, whole=one_case),
        " ".join([*credentials, *asides.remarks]),
    )
    return Name(*(part or None for part in parts)), sure


def _marked_surname(text: str, parsed: "ParsedName") -> str | None:
    """Capitals mark the surname in `DUPONT Marie` and `Ana GARCIA LOPEZ`. Give those a comma."""
    roles = ("given", "middle", "family")
    spans = [token.span for token in parsed.tokens if token.role.value in roles and token.span]
    if not spans:
        return text
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    words = text[start:end].split()
    runs = [(upper, list(run)) for upper, run in groupby(words, _is_in_capitals)]
    if len(runs) != 2:
        return text
    (leads, first), (_, second) = runs
    family, given = (first, second) if leads else (second, first)
    # `JOHN Smith` may be a slip of the shift key, and `Smith JA` a surname with initials.
    could_mislead = is_given_name(family[0]) if leads else len(family[0]) == 2
    if len(words) == 2 and could_mislead and not is_given_name(given[0]):
        return None
    is_word = any(len(word) > 2 and re.search("[AEIOUYÀ-Ý]", word) for word in family)
    if not is_word or not (leads or len(family) > 1) or (given[-1].islower() and not leads):
        return text
    if leads and len(family) == 1 and len(family[0]) <= 4 and len(given) > 1:
        return None  # `ROUX Marie Claire` looks like a name after an unlisted rank.
    return f"{' '.join(family)}, {text[:start]}{' '.join(given)}{text[end:]}"


def _is_in_capitals(word: str) -> bool:
    return word.isupper() and len(word) > 1 and "." not in word


def _words(part: str) -> list[str]:
    return re.sub("[.,]", " ", part.replace(".-", "-")).split()


def _keep_to_the_comma(
    text: str, parsed: "ParsedName", given: list[str], one_case: bool
) -> tuple[list[str], str]:
    """In `WARD, JASPER DELOS` the last name ends at the comma, though Delos can be a particle."""
    comma = text.index(",")
    family = [token for token in parsed.tokens if token.role.value == "family" and token.span]
    after = [token.text for token in family if token.span and token.span.start > comma]
    before = [token.text for token in family if token.span and token.span.start < comma]
    if not family and len(given) == 1 and text.startswith(given[0]):
        return [""], given[0]
    # `Berg, Jan van der` is the Dutch way to list van der Berg.
    dutch = not one_case and all(map(str.islower, after)) and given[0]
    if not after or not before or dutch:
        return given, parsed.family
    return [*filter(None, given), *after], " ".join(before)


def _take_back_initials(
    text: str, given: list[str], generations: list[str], credentials: list[str], last: str
) -> list[str]:
    """`SMITH, JOHN V` has a middle initial far more often than four namesakes."""
    tail = _words(text.split(",")[1])
    numeral = generations[0] if generations else ""
    if len(numeral) == 1 and len(given) == 1 and numeral in tail and (given[0] or " " not in last):
        return [*filter(None, given), generations.pop(0)]
    if given == [""] and " " not in last and credentials == tail and len("".join(tail)) == 2:
        return [credentials.pop()]  # `Miniear, JD`
    return given


def _pop_trailing_titles(given: list[str], credentials: list[str], one_case: bool) -> list[str]:
    titles: list[str] = []
    while len(given) > 1 and given[-1].lower() in TRAILING_TITLES:
        titles.insert(0, given.pop())
    for word in list(credentials):
        if word.strip(".").lower() == "ms" and (one_case or word != "MS"):
            credentials.remove(word)
            titles.append("Ms")
    return [title.capitalize() for title in titles]
