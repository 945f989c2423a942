"""Names in any script as Latin letters, and keys on which their many romanisations agree."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

LATIN = "Latin"
# Scripts that leave some vowels out, and those that write the surname first, as one syllable.
WITHOUT_VOWELS = frozenset(
    {"Arabic", "Hebrew", "Thai", "Devanagari", "Bengali", "Gujarati", "Gurmukhi"}
)
SYLLABIC = frozenset({"Hangul", "Chinese"})

_GOOD_PART = 0.1
_NAMES_KEPT = 2**17
_BEYOND_LATIN = re.compile("[^\x00-\u036f\u1e00-\u2bff]")
_SYLLABIC_NAME = re.compile("([\uac00-\ud7a3\u4e00-\u9fff]) ?([\uac00-\ud7a3\u4e00-\u9fff]{1,3})")
# In Bulgarian the hard sign is a vowel, and in Russian it is rare.
_BEFORE_ROMANISING = str.maketrans({"ъ": "a", "Ъ": "A", "ь": "", "Ь": "", "ة": "a", "\u0902": "n"})
# Greek pairs of letters that are one sound, which anyascii spells letter by letter.
_GREEK_PAIRS = [
    (r"(?<=ο)[υύ]", "u"),
    (r"(?<=[αε])[υύ](?=[θκξπστφχ])", "f"),
    (r"(?<=[αε])[υύ]", "v"),
    (r"\bμπ", "b"),
    (r"\bντ", "d"),
    (r"\bγκ", "g"),
    (r"γ(?=γ)", "n"),
]
_DOUBLED = re.compile(r"(.)(?=\1)")
_ARABIC_ARTICLE = re.compile(r"(?i)\b(?:[ae]l[- ]|ال)(?=\w\w)")
_SERVANT_OF = re.compile(r"(?i)\b(abd|عبد)(?:[aeiou]l|ال|[aeiou]\b)?[- ]*(?=\w\w)")


def scripts_of(texts: Sequence[str]) -> frozenset[str]:
    """The scripts that a good part of the texts are written in."""
    found = Counter(
        _script(other[0]) if other else LATIN for other in map(_BEYOND_LATIN.search, texts)
    )
    return frozenset(script for script, uses in found.items() if uses >= _GOOD_PART * len(texts))


def is_latin(text: str) -> bool:
    return text.isascii() or not _BEYOND_LATIN.search(text)


def _script(letter: str) -> str:
    word = unicodedata.name(letter, LATIN).split()[0] if letter.isalpha() else LATIN
    return "Chinese" if word == "CJK" else word.capitalize()


def romanise(text: str) -> str:
    """Text in Latin letters is left as it is, with its accents."""
    if is_latin(text):
        return text
    from anyascii import anyascii

    composed = unicodedata.normalize("NFC", text)
    if "Greek" in scripts_of([composed]):
        for pair, sound in _GREEK_PAIRS:
            composed = re.sub(pair, sound, composed.lower())
        composed = composed.title()
    return anyascii(composed.translate(_BEFORE_ROMANISING)).replace("`", "")


def romanise_name(text: str) -> str:
    """`홍길동` is `Hong, Gildong`, and `Abd al-Karim` one word, as `عبد الكريم` then is."""
    if found := _SYLLABIC_NAME.fullmatch(unicodedata.normalize("NFC", text.strip())):
        return ", ".join(romanise(part).capitalize() for part in found.groups())
    return romanise(_SERVANT_OF.sub(r"\1", _ARABIC_ARTICLE.sub("", text)))


def _respelling(*rules: tuple[str, str]) -> Callable[[str], str]:
    """Applies all rules in one pass, the earliest that fits at each place, and drops doubles."""
    compiled = cache(lambda: re.compile("|".join(f"({written})" for written, _ in rules)))

    @lru_cache(maxsize=_NAMES_KEPT)
    def respell(word: str) -> str:
        usual = compiled().sub(lambda found: rules[(found.lastindex or 0) - 1][1], word)
        return _DOUBLED.sub("", usual) or word

    return respell


# Each takes a word in lower case. English, French and German habits give `Zhukov`, `Joukov` and
# `Schukow`.
spelling_key = _respelling(
    ("shch|sht|chtch", "st"),
    ("t?s?ch|t[sz]|cz", "c"),
    ("sh|sz", "s"),
    ("d?zh|dj", "j"),
    ("kh", "h"),
    ("ph", "f"),
    ("th", "t"),
    ("dh", "d"),
    ("gh|gu(?=[ei])", "g"),
    ("ck|q|c(?=[aoulrt]|$)", "k"),
    ("x", "ks"),
    ("w|ff$", "v"),
    ("ou|oo", "u"),
    ("^[yi]e", "e"),
    ("y|ee|(?<=[aeiou])j(?![aeiou])", "i"),
)
# `Lee`, `Yi` and `Rhee`; `Park` and `Bak`; `Chung`, `Jung` and `Jeong`.
_korean_key = _respelling(
    ("^(?:l|rh?|y)(?:ee|i)", "i"),
    ("^[lr](?=y)|w(?=oo|u)|(?<=[aeiou])[hr](?![aeiouwy])", ""),
    ("^r(?=[ao])", "n"),
    ("ch", "j"),
    ("sh", "s"),
    ("k", "g"),
    ("p", "b"),
    ("t", "d"),
    ("r", "l"),
    ("oi", "oe"),
    ("eo[ou]?|oo|ou|eu(?!i)", "u"),
    ("e?ui|ee|y(?![aeiou])", "i"),
    ("a[ei]", "e"),
)
_without_vowels = _respelling(("[aeiouv]|h$", ""), ("g", "j"), ("c", "s"), ("[pf]", "b"))
_sound = _respelling(("[aeiouvh]", ""), ("g", "k"), ("[cjz]", "s"), ("d", "t"), ("b", "p"))


def romanised_key(word: str, script: str) -> str:
    """What the romanisations of a word from this script have in common."""
    if script == "Hangul":
        return _korean_key(word)
    return _without_vowels(spelling_key(word)) if script in WITHOUT_VOWELS else spelling_key(word)


def sound_key(word: str) -> str:
    """The consonants, and those only roughly. Many different names share one."""
    return _sound(spelling_key(word))
