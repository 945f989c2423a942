"""Hebrew and Arabic, from the order in which a page shows them to that in which they are read."""

import re
import unicodedata

_LETTERS = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LATIN = rf"[^\W\d_{_LETTERS}]"
_NUMBER = r"[$£€₪]?\d+(?:[.,:/\u066b\u066c-]\d+)*%?"
# What keeps its order within a line that runs from the right.
_ISLAND = re.compile(rf"\d*{_LATIN}(?:[^{_LETTERS}]*(?:{_LATIN}|\d))?|{_NUMBER}|.", re.DOTALL)
_STRETCH = re.compile(rf"[{_LETTERS}](?:(?:(?!{_LATIN}).)*[{_LETTERS}])?")
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")
_CLOSES_FIRST = re.compile(r"[^(]*\)")


def runs_from_the_right(text: str) -> bool:
    if text.isascii():
        return False
    return len(RIGHT_TO_LEFT.findall(text)) > len(re.findall(_LATIN, text))


def in_reading_order(shown: str) -> str:
    """`shown` has one line's characters from left to right."""
    if shown.isascii() or not RIGHT_TO_LEFT.search(shown):
        return shown
    if runs_from_the_right(shown):
        text = _reversed(shown)
    else:
        text = _STRETCH.sub(lambda stretch: _reversed(stretch[0]), shown)
    # Fonts name a letter by its shape at the start, middle or end of a word.
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)


def _reversed(shown: str) -> str:
    text = "".join(reversed(_ISLAND.findall(shown)))
    # Files name a bracket either by its look or by its role.
    return text.translate(str.maketrans("()", ")(")) if _CLOSES_FIRST.match(text) else text
