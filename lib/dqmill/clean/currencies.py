"""The signs, codes and words that name a currency."""

import re

_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HRK HUF IDR ILS INR "
    "ISK JPY KES KRW MXN MYR NGN NOK NZD PEN PHP PKR PLN RON RSD RUB SAR SEK SGD THB TRY TWD TZS "
    "UAH UGX USD VND XAF XOF ZAR"
)
# A sign that several countries share stands for itself.
_SPELLINGS = {
    "$": "$ dollar dollars",
    "USD": "us$",
    "CAD": "c$ ca$",
    "AUD": "a$ au$",
    "NZD": "nz$",
    "HKD": "hk$",
    "BRL": "r$",
    "SGD": "s$",
    "MXN": "mx$",
    "GBP": "£ â£ pound pounds",
    "EUR": "€ â‚¬ euro euros",
    "CHF": "fr fr. sfr sfr.",
    "INR": "₹",
    "PLN": "zł zl",
    "CZK": "kč",
    "HUF": "ft",
    "RON": "lei",
    "BGN": "лв лв.",
    "kr": "kr kr.",
    "Rs": "rs rs.",
}
_CURRENCY_OF = {code.lower(): code for code in _CODES.split()} | {
    spelling: currency for currency, others in _SPELLINGS.items() for spelling in others.split()
}
_SPELLED = "|".join(map(re.escape, sorted(_CURRENCY_OF, key=len, reverse=True)))
CURRENCY = re.compile(rf"{_SPELLED}|[¥฿\u20a0-\u20c0]")
_USERS = {
    "$": {"USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN", "ARS", "CLP", "COP"},
    "kr": {"DKK", "ISK", "NOK", "SEK"},
    "Rs": {"INR", "PKR"},
    "¥": {"CNY", "JPY"},
}


def currencies_in(text: str) -> set[str]:
    """Those that lower-case text names. In `$5 CAD` the code says which dollar it is."""
    named = {_CURRENCY_OF.get(found, found) for found in CURRENCY.findall(text)}
    return {name for name in named if named.isdisjoint(_USERS.get(name, ()))}
