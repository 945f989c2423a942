"""The capitals of a name. A word in mixed case, such as `DeShawn`, stays as its owner wrote it."""

import re
from functools import lru_cache

_WORD = re.compile(r"[^\s-]+")
_PREFIXED_CAPITALS = re.compile(r"(Ma?c|De|Di|Du|La|Le|Van|[dD]')([A-Z]{2,})")


def recase(part: str, *, whole: bool = True) -> str:
    """Repair a part of a name. `whole` is false where its writer did use both cases elsewhere.

    Then `de la CRUZ` keeps its particles, and `JD` stays a pair of initials.
    """
    all_words = whole and (part.isupper() or part.islower())

    def repair(found: re.Match[str]) -> str:
        word = found[0]
        shouted = len(word) > 2 and word[-2:].isupper()
        final = word.islower() and " " not in part and "-" not in part
        return recase_word(word) if all_words or shouted or final else word

    return _WORD.sub(repair, part)


@lru_cache(maxsize=2**16)
def recase_word(word: str) -> str:
    if prefixed := _PREFIXED_CAPITALS.fullmatch(word):
        return prefixed[1] + prefixed[2].capitalize()
    if not (word.isupper() or word.islower()):
        return word
    if word[:3].lower() == "mac" and word.isalpha():
        # Only a list tells MacDonald from Machado.
        from nameparser import parse

        return parse(f"JOHN {word.upper()}").capitalized().family or word.title()
    word = re.sub(r"(?<=\w\w')\w", lambda letter: letter[0].lower(), word.title())
    word = word.replace("i\u0307", "i")  # What Python makes of a Turkish İ.
    return re.sub(r"^Mc(\w)(?=\w)", lambda found: f"Mc{found[1].upper()}", word)
