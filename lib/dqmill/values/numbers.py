"""Numbers and amounts of money: the ways to write one, and a column's decimal mark.

Numbers seldom repeat, but their shapes do: `$1,234.50` and `$7,605.18` are both `$9,999.99`.
So the grammar reads each shape once.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from dqmill.values.currencies import ANY_CURRENCY, split_currencies
from dqmill.values.text import LONGEST_VALUE, squeeze

Mark = Literal[".", ","]
MOST_DIGITS = 20
MOST_PLACES = 18
# What SQL and `float` read as they are. The pattern also serves Arrow.
PLAIN_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# A code such as `12E345` is not in this notation.
SCIENTIFIC = re.compile(r"(?P<mantissa>[-+]?[0-9](?:[.,][0-9]+)?)[eE](?P<power>[-+]?[0-9]{1,2})")
# R writes 100000 as `1e+05`, and loses nothing by it.
_AS_R_WRITES = re.compile(r"-?[0-9](?:\.[0-9]{1,3})?e\+[0-9]{2}")

_NINES = str.maketrans("012345678", "9" * 9)
_LATER_DIGITS = re.compile(r"(?<=[0-9.,])0|[1-8]")
_NOT_DIGITS = re.compile(r"[^0-9]+")
_LETTER = re.compile("[A-Za-z]")
# As in `US$ 5 dollars CR`. Most text has more, and needs no closer look.
_MOST_LETTERS = 12
_PLAIN_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | {"·": "."})
_NUMBER = re.compile(r"[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:[.,]-{1,2}|\.)?")
# What may stand around the number, once the currency and spaces are gone.
_SIGNS = {"#": 1, "+#": 1, "#+": 1, "#dr": 1, "#db": 1, "dr#": 1}
_SIGNS |= {"-#": -1, "#-": -1, "(#)": -1, "<#>": -1, "#cr": -1, "cr#": -1}
_PERCENT_SIGNS = {"#%": 1, "+#%": 1, "%#": 1, "-#%": -1, "(#%)": -1, "(#)%": -1}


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
    currency: str | None = None
    is_percentage: bool = False

    @property
    def likely_marks(self) -> list[str]:
        """`$45,000` is never 45 dollars, whereas `$3.459` may be a price per gallon."""
        if self.currency in ("$", "USD", "GBP") and self.places == {".": 0, ",": 3}:
            return ["."]
        return list(self.places)

    @property
    def is_in_doubt(self) -> bool:
        """Whether its size depends on the decimal mark, as that of `1,250` does."""
        return len({self.places[mark] for mark in self.likely_marks}) == 2


NO_NUMBER = Form(0, 0, {})


def shape_of(text: str) -> str:
    """Every digit as 9, but for a zero that starts a number: `0,125` is no group of thousands."""
    return _LATER_DIGITS.sub("9", text) if "0" in text else text.translate(_NINES)


def read_form(text: str) -> Form:
    """How a number is written. Scientific notation has no form until it is put `in_full`."""
    return NO_NUMBER if len(text) > LONGEST_VALUE else _read_shape(shape_of(text))


def read_number(text: str, mark: str | None = None) -> Decimal | None:
    """One cell's value; `5%` is 5. None if it is no number, or could be two without `mark`."""
    if found := SCIENTIFIC.fullmatch(text.strip()):
        return _scientific(found)
    form = read_form(text)
    if mark is None and form.places and not form.is_in_doubt:
        mark = form.likely_marks[0]
    if mark is None or mark not in form.places:
        return None
    digits = _NOT_DIGITS.sub("", text) or "0"
    return Decimal(f"{form.sign * int(digits)}e-{form.places[mark]}")


def number_key(text: str, mark: str | None = None) -> str | None:
    """The same for all spellings of one number: `1946.0`, `1,946` and `1.946e3` give `1946`."""
    number = read_number(text, mark)
    if number is None:
        return None
    digits = format(number, "f") if number else "0"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def decimal_mark(cells: Iterable[str] | Mapping[str, int]) -> Mark | None:
    """The mark that most cells call for, which may come with their counts.

    None where it matters and no cell shows it. Where it does not matter, the point.
    """
    proofs, in_doubt = Counter[str](), False
    for cell, count in Counter(cells).items():
        form = read_form(cell)
        in_doubt |= form.is_in_doubt
        if len(marks := form.likely_marks) == 1:
            proofs[marks[0]] += count
    if proofs["."] == proofs[","] and (in_doubt or proofs):
        return None
    return "," if proofs[","] > proofs["."] else "."


def in_full(text: str) -> str:
    """`1e+05` as `100000`, with the decimal mark that it had. Other text stays as it is."""
    if not (found := SCIENTIFIC.fullmatch(text)):
        return text
    digits = format(_scientific(found), "f")
    # A fourth place keeps `1.234` from being taken for a thousand.
    digits += "0" * (digits[-4:-3] == "." and digits.lstrip("-")[0] != "0")
    return digits.replace(".", ",") if "," in text else digits


def may_be_rounded(text: str) -> bool:
    """A spreadsheet saves 15,012,345 in a narrow column as `1.5E+07`."""
    found = SCIENTIFIC.fullmatch(text)
    if not found or _AS_R_WRITES.fullmatch(text):
        return False
    return len(_NOT_DIGITS.sub("", found["mantissa"])) <= int(found["power"])


def _scientific(found: re.Match[str]) -> Decimal:
    return Decimal(found[0].replace(",", "."))


@lru_cache(maxsize=2**12)
def _read_shape(shape: str) -> Form:
    if len(_LETTER.findall(shape)) > _MOST_LETTERS:
        return NO_NUMBER
    # An apostrophe in front is how a spreadsheet keeps a number as text.
    bare, currencies = split_currencies(squeeze(shape).translate(_PLAIN_SIGNS).removeprefix("'"))
    bare, currency = bare.lower(), min(currencies, default=None)
    if currency and bare.replace(" ", "") in (f"{ANY_CURRENCY}-", f"-{ANY_CURRENCY}"):
        return Form(1, 0, {".": 0, ",": 0}, currency)  # How accounting formats show zero.
    number = _NUMBER.search(bare)
    # After rupees, `Cr` may be crore.
    if not number or len(currencies) > 1 or (currency in ("INR", "Rs") and "cr" in bare):
        return NO_NUMBER
    around = f"{bare[: number.start()]}#{bare[number.end() :]}"
    around = around.replace(ANY_CURRENCY, "").replace(" ", "").replace("r.", "r")
    is_percentage = "%" in around and not currency
    sign = (_PERCENT_SIGNS if is_percentage else _SIGNS).get(around)
    digits = sum(map(str.isdigit, number[0]))
    if sign is None or digits > MOST_DIGITS:
        return NO_NUMBER
    fits = {mark: grammar.fullmatch(number[0]) for mark, grammar in _GRAMMARS.items()}
    places = {mark: len(fit["places"] or "") for mark, fit in fits.items() if fit}
    if max(places.values(), default=0) > MOST_PLACES:
        return NO_NUMBER
    return Form(sign, digits, places, currency, is_percentage)
