"""The ways one amount can be written."""

import re
from typing import NamedTuple

from dqmill.clean.text import squeeze

MOST_DIGITS = 20
MOST_PLACES = 18

_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK "
    "JPY KES KRW MXN MYR NGN NOK NZD PEN PHP PKR PLN RON RSD RUB SAR SEK SGD THB TRY TWD TZS UAH "
    "UGX USD VND XAF XOF ZAR"
)
_SYMBOLS = "$£¥\u20a0-\u20c0฿"
_CURRENCY = re.compile(
    rf"(?:us|ca?|au?|nz|hk|r|s|mx)?\$|â?£|[{_SYMBOLS}]|{'|'.join(_CODES.lower().split())}"
    r"|dollars?|euros?|pounds?|kr\.?|rs\.?|zł|kč"
)
_SAME_CURRENCY = {
    **dict.fromkeys(["usd", "us$", "dollar", "dollars"], "$"),
    **dict.fromkeys(["gbp", "â£", "pound", "pounds"], "£"),
    **dict.fromkeys(["eur", "euro", "euros"], "€"),
}
_MINUSES = str.maketrans(dict.fromkeys("−–—‐‑‒", "-"))
_NUMBER = re.compile(r"[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:[.,]-{1,2}|\.)?")
# What may stand around the number, once the currency and spaces are gone.
_SIGNS = {"#": 1, "+#": 1, "#+": 1, "#dr": 1, "#db": 1, "dr#": 1}
_SIGNS |= {"-#": -1, "#-": -1, "(#)": -1, "#cr": -1, "cr#": -1}


def _grammar(mark: str, groupers: str) -> re.Pattern[str]:
    """Groups of three, or India's groups of two before a last group of three."""
    grouped = rf"[1-9]\d{{0,2}}(?P<g>[{groupers}])(?:(?:\d{{3}}(?P=g))*|(?:\d\d(?P=g))+)\d{{3}}"
    return re.compile(rf"(?:{grouped}|\d*)(?:[{mark}](?P<places>\d*)-*)?")


_GRAMMARS = {".": _grammar(".", ",'’ "), ",": _grammar(",", ".'’ ")}


class Form(NamedTuple):
    """`places` gives, for each decimal mark that fits, the number of digits after it."""

    sign: int
    digits: int
    places: dict[str, int]
    currency: str | None


NO_AMOUNT = Form(0, 0, {}, None)


def read_form(text: str) -> Form:
    text = squeeze(text).translate(_MINUSES).lower()
    currencies = [_SAME_CURRENCY.get(found, found) for found in _CURRENCY.findall(text)]
    currency = max(currencies, key=len, default=None)
    bare = _CURRENCY.sub("¤", text)
    if currency and re.fullmatch("¤ ?-|- ?¤", bare):
        return Form(1, 0, {".": 0, ",": 0}, currency)  # How accounting formats show zero.
    number = _NUMBER.search(bare)
    # `$5 CAD` says which dollar it is, but `$5 €` is a muddle.
    if not number or len({found for found in currencies if not found.isalpha()}) > 1:
        return NO_AMOUNT
    around = re.sub("[¤ ]", "", f"{bare[: number.start()]}\0{bare[number.end() :]}")
    sign = None if "#" in around else _SIGNS.get(around.replace("\0", "#").replace("r.", "r"))
    digits = sum(map(str.isdigit, number[0]))
    if sign is None or digits > MOST_DIGITS:
        return NO_AMOUNT
    fits = {mark: grammar.fullmatch(number[0]) for mark, grammar in _GRAMMARS.items()}
    places = {mark: len(fit["places"] or "") for mark, fit in fits.items() if fit}
    if max(places.values(), default=0) > MOST_PLACES:
        return NO_AMOUNT
    return Form(sign, digits, places, currency)
