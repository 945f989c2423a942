"""Tidying a cell's text before it is parsed or compared."""

import re
import unicodedata
from functools import lru_cache

# No date, amount, name or address is longer, and the parsers' time is bounded by it.
LONGEST_VALUE = 300

# Control codes, soft hyphens, zero-width spaces, direction marks and byte-order marks. The
# zero-width joiners stay: they are part of the spelling in Persian and Indic scripts.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    "|(?<![^\x00-\u024f])[\u200c\u200d]"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LATIN_ACCENT = re.compile("[\u0300-\u036f]")
_SIGNS = str.maketrans(
    {"#": " number ", "%": " percent ", "&": " and ", **dict.fromkeys("'’`´", "")}
)


def squeeze(text: str) -> str:
    """Without invisible characters, with single plain spaces, and with accents composed."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def fold(text: str) -> str:
    """The same for values that differ only in letter case and spacing."""
    return squeeze(text).casefold()


def words_of(text: str) -> list[str]:
    """Lower-case words, without accents and punctuation."""
    plain = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", squeeze(text).translate(_SIGNS)))
    kept = (char if unicodedata.category(char)[0] in "LMN" else " " for char in plain)
    return unicodedata.normalize("NFC", "".join(kept)).casefold().split()


@lru_cache(maxsize=2**15)
def snake_case(text: str) -> str:
    """`Hire Date`, `HireDate` and ` hire-date ` all give `hire_date`."""
    return "_".join(words_of(_CAMEL_HUMP.sub(" ", text)))
