"""The ways one amount can be written."""

import re
from typing import NamedTuple

from dqmill.clean.currencies import CURRENCY, currencies_in
from dqmill.values import LONGEST_VALUE, squeeze

MOST_DIGITS = 20
MOST_PLACES = 18

_PLAIN_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | {"·": "."})
_NUMBER = re.compile(r"[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:[.,]-{1,2}|\.)?")
# What may stand around the number, once the currency and spaces are gone.
_SIGNS = {"#": 1, "+#": 1, "#+": 1, "#dr": 1, "#db": 1, "dr#": 1}
_SIGNS |= {"-#": -1, "#-": -1, "(#)": -1, "<#>": -1, "#cr": -1, "cr#": -1}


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
    if len(text) > LONGEST_VALUE:
        return NO_AMOUNT
    # An apostrophe in front is how a spreadsheet keeps a number as text.
    text = squeeze(text).translate(_PLAIN_SIGNS).lower().removeprefix("'").replace("us $", "us$")
    currencies = currencies_in(text)
    currency = min(currencies, default=None)
    bare = CURRENCY.sub("¤", text)
    if currency and re.fullmatch("¤ ?-|- ?¤", bare):
        return Form(1, 0, {".": 0, ",": 0}, currency)  # How accounting formats show zero.
    number = _NUMBER.search(bare)
    # After rupees, `Cr` may be crore.
    if not number or len(currencies) > 1 or (currency in ("INR", "Rs") and "cr" in bare):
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
