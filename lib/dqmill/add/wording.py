"""How much a header resembles a column's name, through abbreviations, typos and synonyms."""

import re
from functools import lru_cache

from anyascii import anyascii
from dqmill.values import (
    CURRENCY_SIGNS,
    currency_of,
    snake_case,
    standard_spellings,
    word_list,
    words_of,
)
from rapidfuzz.distance import OSA, Indel

Words = tuple[str, ...]

QUANTITIES = frozenset(words_of("amount count price percent age year latitude longitude"))
_MEANINGS = standard_spellings("header_words")
_LONGEST_PHRASE = 3
_FILLERS = frozenset(
    words_of(
        "a an the of in on at for to by per and de del des du d da do di la le el der van full"
    )
)
# The reader's name for a column without a header, and others that say as little.
_SAYS_NOTHING = re.compile(r"(?:column|col|field|fld|var|unnamed|attr|[a-z])?(?:_?\d+)+|[a-z]?")
# A year, a quarter or a question of a survey.
_NUMBERED = re.compile(r"(?:1[6-9]|20)\d\d(?:_\d+)*|q\d+(?:_\d+)*")
# These say what kind of value a column holds, and little about which.
_WEIGHTS = {"date": 0.2, "name": 0.25, "amount": 0.4, "id": 0.5, "count": 0.4}
# `Supplier type` is not about the same thing as `Supplier`, whereas `Net amount` is an amount.
_ASPECTS = frozenset(
    words_of(
        "id type status date year month time percent first last middle address city county state "
        "country postcode phone email url age sex description note total"
    )
)
# Two headers that take different words from one of these mean different things.
_CONTRASTS = (
    frozenset({"first", "middle", "last"}),
    frozenset({"birth", "start", "end", "death"}),
    frozenset({"address", "city", "county", "state", "country", "postcode"}),
    frozenset({"address", "phone", "fax", "email", "url"}),
    frozenset({"net", "gross"}),
    frozenset({"year", "month", "age"}),
    frozenset({"latitude", "longitude"}),
)
_ENDING = re.compile(r"(?<=...)(?:ations?|ments?|ions?|ings?|ies|ed|es|al|e|s|y)$")
_SOMEONE = re.compile(r".{3,}(?:er|or|ee|ant|ent|ate|man|ist|ary)")
# After a figure these are a threshold, as in `Spending over £25 000`.
_SCALES = {
    scale: re.compile(rf"(?i)(?<![\d,.])(?<!\d[ '’-])(?:{spellings})\b")
    for scale, spellings in {
        10**3: r"000s?|\b(?:thousands?|tsd|teur|in 1[ ,.]?000)|[£$€] ?k",
        10**6: r"\b(?:millions?|millionen|mio)|[£$€] ?['’]?mn?",
        10**9: r"\b(?:billions?|mrd)|[£$€] ?['’]?bn?",
    }.items()
}
_OPPOSITES = [[set(side.split()) for side in line.split("|")] for line in word_list("opposites")]
_SAME_STEM, _SHORTENED, _MISTYPED, _INITIALS, _COGNATE = 0.92, 0.85, 0.85, 0.75, 0.65
_SYNONYM, _OTHER_ASPECT, _OTHER_NUMBER = 0.97, 0.55, 0.5


def names_someone(name: str) -> bool:
    """Whether it ends as words for a person in some role do: officer, donor, payee, claimant."""
    return any(_SOMEONE.fullmatch(word) for word in meaning_of(name)[-2:] if word not in _MEANINGS)


@lru_cache(maxsize=2**14)
def says_nothing(header: str) -> bool:
    name = snake_case(header)
    is_telling = _NUMBERED.fullmatch(name) or currency_in(header)
    return bool(_SAYS_NOTHING.fullmatch(name)) and not is_telling


def numbers_differ(header: str, name: str) -> bool:
    """The values of `Pay 2021` are like those of `pay_2018`, and yet are others."""
    ours, theirs = ([n.lstrip("0") for n in re.findall(r"\d+", text)] for text in (header, name))
    return bool(ours and theirs) and ours != theirs


def opposed_words(header: str, name: str) -> tuple[str, str] | None:
    """Those by which they mean other things, as in `Total Pay` and `base_pay`."""
    ours, theirs = (set(snake_case(text).split("_")) for text in (header, name))
    for sides in _OPPOSITES:
        mine, yours = ([side for side in sides if side & words] for words in (ours, theirs))
        if mine and yours and not any(side in yours for side in mine):
            return min(mine[0] & ours), min(yours[0] & theirs)
    return None


@lru_cache(maxsize=2**14)
def scale_of(text: str) -> int:
    """What a header, a unit or a title says that amounts are to be multiplied by."""
    return next((scale for scale, words in _SCALES.items() if words.search(text)), 1)


@lru_cache(maxsize=2**14)
def currency_in(header: str) -> str | None:
    named = map(currency_of, re.findall(rf"[{CURRENCY_SIGNS}]|\b[A-Z]{{3}}\b(?=\W*$)", header))
    currency = next(filter(None, named), None)
    return "USD" if currency == "$" else currency


@lru_cache(maxsize=2**14)
def meaning_of(header: str, known: frozenset[str] = frozenset()) -> Words:
    """Its words in their standard forms. `known` words help to part those written as one."""
    written = re.findall(r"[a-z]+|\d+", anyascii(snake_case(header)).lower())
    words = [piece for word in written for piece in _pieces(word, known)]
    words += ["amount"] * bool(re.search(f"[{CURRENCY_SIGNS}]", header))
    meant: list[str] = []
    while words:
        for length in range(_LONGEST_PHRASE, 0, -1):
            if (phrase := " ".join(words[:length])) in _MEANINGS or length == 1:
                meant += _MEANINGS.get(phrase, phrase).split()
                del words[:length]
                break
    return tuple(dict.fromkeys([word for word in meant if word not in _FILLERS] or meant))


@lru_cache(maxsize=2**19)
def likeness(header: str, name: str, implied: frozenset[str] = frozenset()) -> float:
    """From 0 to 1, or -1 if they contrast. The values have `implied` some words, such as `date`."""
    if says_nothing(header) or says_nothing(name):
        return float(snake_case(header) == snake_case(name) and not re.search(r"\d", header))
    most = _OTHER_NUMBER if numbers_differ(header, name) else 1
    if snake_case(header).replace("_", "") == snake_case(name).replace("_", ""):
        return most
    ours = meaning_of(header, frozenset(snake_case(name).split("_")))
    theirs = meaning_of(name, frozenset(snake_case(header).split("_")))
    for words in _CONTRASTS:
        one, other = words.intersection(ours), words.intersection(theirs)
        if one and other and one.isdisjoint(other):
            return -1
    if _are_initials(header, name) or _are_initials(name, header):
        return _INITIALS
    (of_header, extra), (of_name, lacking) = _cover(ours, theirs), _cover(theirs, ours)
    # A header may add a word or leave one out, and adding is the more usual.
    score = max(of_name * (0.5 + 0.5 * of_header), of_header * (0.4 + 0.6 * of_name))
    # The values tell whether `Supplier ID` holds names or codes.
    aspects = ((extra - {"id"}) | lacking) & _ASPECTS - implied
    return min(most, _SYNONYM * score * (_OTHER_ASPECT if aspects else 1))


def _pieces(word: str, known: frozenset[str]) -> list[str]:
    """`hiredate` and `empno` are two words each."""
    if word in _MEANINGS or word in known:
        return [word]

    def fit(piece: str) -> int:
        if piece in known or piece in _MEANINGS:
            return len(piece) * (len(piece) > 1)
        return len(piece) - 1 if any(_is_short_for(piece, other) for other in known) else 0

    def worth(cut: int) -> int:
        first, second = fit(word[:cut]), fit(word[cut:])
        is_clear = max(first, second) >= 4 and min(cut, len(word) - cut) >= 3
        return first + second if (first and second) or is_clear else 0

    if any(
        _word_likeness(word, other) >= _SHORTENED for other in known if len(other) + 3 > len(word)
    ):
        return [word]
    cut = max(range(2, len(word) - 1), key=worth, default=0)
    return [word[:cut], word[cut:]] if cut and worth(cut) else [word]


def _cover(words: Words, others: Words) -> tuple[float, set[str]]:
    """The share of the words that the others have, and those that they lack."""
    found = {word: max((_word_likeness(word, one) for one in others), default=0) for word in words}
    weights = {word: _WEIGHTS.get(word, 1 if len(word) > 1 else 0.2) for word in words}
    share = sum(weights[word] * found[word] for word in words) / (sum(weights.values()) or 1)
    return share, {word for word in words if not found[word]}


@lru_cache(maxsize=2**16)
def _word_likeness(one: str, other: str) -> float:
    if one == other:
        return 1
    short, long = sorted((one, other), key=len)
    if (short in _MEANINGS and long in _MEANINGS) or short.isdigit():
        return 0
    if _ENDING.sub("", one) == _ENDING.sub("", other):
        return _SAME_STEM
    if short not in _MEANINGS and _is_short_for(short, long):
        return _SHORTENED
    if len(short) >= 5 and one[0] == other[0] and OSA.distance(one, other) == 1:
        return _MISTYPED
    is_akin = one[:5] == other[:5] or Indel.normalized_similarity(one, other) > 0.75
    return _COGNATE if len(short) >= 5 and is_akin else 0


def _is_short_for(short: str, long: str) -> bool:
    """Its start, as in `cand`, or its consonants, as in `rcvd`."""
    if len(short) < 2 or len(short) >= len(long) or short[0] != long[0]:
        return False
    if long.startswith(short):
        return len(short) >= 3
    letters = iter(long)
    return not re.search("[aeiou]", short[1:]) and all(letter in letters for letter in short)


def _are_initials(short: str, long: str) -> bool:
    """`HD` or `D.O.H.` for `hire_date`."""
    letters, words = snake_case(short).replace("_", ""), snake_case(long).split("_")
    initials = "".join(word[0] for word in words if word)
    spellings = (initials, f"{initials[-1:]}o{initials[:-1]}")
    return len(words) > 1 and letters in spellings and letters not in _MEANINGS
