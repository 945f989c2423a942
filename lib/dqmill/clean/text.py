"""Tidying one piece of text, showing it, and the keys under which spellings count as the same."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from dqmill import notes
from dqmill.values import squeeze

SHOWN_VALUES = 10
SHOWN_CHARACTERS = 80

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LATIN_ACCENT = re.compile("[\u0300-\u036f]")
_SIGNS = str.maketrans(
    {"#": " number ", "%": " percent ", "&": " and ", **dict.fromkeys("'’`´", "")}
)


def words_of(text: str) -> list[str]:
    """Lower-case words, without accents and punctuation."""
    plain = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", squeeze(text).translate(_SIGNS)))
    kept = (char if unicodedata.category(char)[0] in "LMN" else " " for char in plain)
    return unicodedata.normalize("NFC", "".join(kept)).casefold().split()


@lru_cache(maxsize=2**15)
def snake_case(text: str) -> str:
    """`Hire Date`, `HireDate` and ` hire-date ` all give `hire_date`."""
    return "_".join(words_of(_CAMEL_HUMP.sub(" ", text)))


def quoted(value: object) -> str:
    text = notes.printable(str(value)).replace("\n", "\\n")
    return f'"{text[:SHOWN_CHARACTERS]}..."' if len(text) > SHOWN_CHARACTERS else f'"{text}"'


def some(values: Iterable[object], limit: int = SHOWN_VALUES) -> str:
    """A few values on one line."""
    every = list(values)
    more = f" and {len(every) - limit:,} more" if len(every) > limit else ""
    return ", ".join(map(quoted, every[:limit])) + more
