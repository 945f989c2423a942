"""The signs, codes and words that name a currency."""

import re

from dqmill.values.words import word_list

# Stands in a text for a currency that was taken out of it.
ANY_CURRENCY = "¤"
_TOKEN = re.compile(r"(?i:â‚¬|â£|us \$)|[^\W\d_]+[$.]?|[^\w\s.,]")


def _load() -> tuple[dict[str, str], dict[str, set[str]]]:
    currency_of, users = {}, {}
    for line in word_list("currencies"):
        spellings, _, codes = map(str.split, line.partition("="))
        currency = spellings[0].lstrip("!")
        users[currency] = set(codes)
        for spelling in spellings:
            currency_of[spelling[1:] if spelling[0] == "!" else spelling.lower()] = currency
    return currency_of, users


_CURRENCY_OF, _USERS = _load()
# Fit for a character class, in Python's patterns and in Arrow's or DuckDB's.
CURRENCY_SIGNS = "".join(sign for sign in _CURRENCY_OF if len(sign) == 1 and not sign.isalpha())


def currency_of(word: str) -> str | None:
    """A code such as `GBP`, or a sign that several currencies share, such as `$`."""
    return _CURRENCY_OF.get(word) or _CURRENCY_OF.get(word.lower().replace(" ", ""))


def split_currencies(text: str) -> tuple[str, set[str]]:
    """The text with `¤` for each currency, and those. In `$5 CAD` the code says which dollar."""
    named: set[str] = set()

    def replaced(token: str) -> str:
        if currency := currency_of(token):
            named.add(currency)
            return ANY_CURRENCY
        if len(token) > 1 and token[-1] in "$.":
            return replaced(token[:-1]) + replaced(token[-1])
        return token

    bare = _TOKEN.sub(lambda token: replaced(token[0]), text)
    return bare, {name for name in named if named.isdisjoint(_USERS[name])}
