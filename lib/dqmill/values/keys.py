"""The keys on which values are compared, made for a whole Arrow column at once.

Equal things get equal keys, and a cell that says nothing gets null.
"""

import html
from collections.abc import Callable
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.values.date_columns import read_dates
from dqmill.values.dates import date_key, is_span
from dqmill.values.missing import PLACEHOLDERS
from dqmill.values.scripts import romanise
from dqmill.values.words import standard_spellings, word_list

# Time and memory grow with every word of a text, and only its rarest few are compared.
LONGEST_TEXT = 2000
_PHONE_DIGITS = 10
_LONGEST_DATE = 100
_UNDECOMPOSED = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i"}
# Two records that both say "unknown" agree on nothing. Na is a surname.
_NOT_KNOWN = "|".join(sorted(PLACEHOLDERS - {"na"}))
_SAYS_NOTHING = (
    f"^(|((name|address) )?({_NOT_KNOWN})|{'|'.join(word_list('unidentified'))}"
    "|x{3,}( x{3,})*|.*name (with+eld|redacted)"
    r"|(\w+ ){0,2}(unknown|unidentified|undisclosed|unspecified|redacted|withheld)( \w+){0,2})$"
)
# What people and programs write when a cell must be filled.
_RUNS = "|".join(f"{digit}{{7,}}" for digit in range(1, 9))
_NO_CODE = f"^(|9{{5,}}|{_RUNS}|1234567890?|987654321)$"
_NO_DATE = "^(0|9999|2999|1111|17530101|1899123[01]|1900010[01]|19010101|20991231)"
# P.L.C. is PLC.
_INITIALS = r"\b([a-z]) ([a-z])\b" + r"(?: ([a-z])\b)?" * 3
# The SEC writes where a firm is registered after its name: `Test Corp /OH/`.
_STATE_TAG = r" /[A-Z]{2,3}/?$"

# With neither a point nor a sign, as in `12E3`, it may be a code.
_EXPONENT = r"^ *\d(\.\d{1,20}[eE]\+?|[eE]\+)\d\d? *$"
_ISO_DAY = r"^(\d{4})-?(\d\d)-?(\d\d)([ T].*)?$"


def fold_cells(cells: pa.Array) -> pa.Array:
    """Lower case, without accents or HTML escapes."""
    cells = unescape_cells(cells)
    return pc.ascii_lower(_where(cells, pc.invert(pc.string_is_ascii(cells)), _unaccent))


def unescape_cells(cells: pa.Array) -> pa.Array:
    return _where(cells, pc.match_substring(cells, "&"), lambda some: _each(html.unescape, some))


def romanise_cells(cells: pa.Array) -> pa.Array:
    return _where(cells, pc.invert(pc.string_is_ascii(cells)), lambda some: _each(romanise, some))


def word_keys(cells: pa.Array) -> pa.Array:
    """Folded words with one space between them."""
    cells = fold_cells(cells)
    plain = pc.match_substring_regex(cells, "^[a-z0-9]+( [a-z0-9]+)*$")
    return _null_where(_where(cells, pc.invert(plain), _drop_punctuation), _SAYS_NOTHING)


def compact_keys(cells: pa.Array) -> pa.Array:
    return pc.replace_substring(word_keys(cells), " ", "")


def text_keys(cells: pa.Array) -> pa.Array:
    """A model number is one word, so that XA-12 is XA12 and is not XB-12."""
    start = pc.replace_substring_regex(
        pc.utf8_slice_codeunits(cells, 0, LONGEST_TEXT), _STATE_TAG, ""
    )
    joined = pc.replace_substring_regex(start, r"\b(\pL{1,4})-(\d)|(\d)-(\pL{1,2})\b", r"\1\2\3\4")
    words = pc.replace_substring_regex(word_keys(joined), _INITIALS, r"\1\2\3\4\5")
    return _respell(words, standard_spellings("organisation_words"))


def address_keys(cells: pa.Array) -> pa.Array:
    return _respell(word_keys(cells), standard_spellings("street_words"))


def code_keys(cells: pa.Array) -> pa.Array:
    """Spreadsheets drop leading zeros, and a run of one digit stands for "not known"."""
    return _null_where(
        pc.ascii_ltrim(compact_keys(_from_floats(_from_exponents(cells))), "0"), _NO_CODE
    )


def phone_keys(cells: pa.Array) -> pa.Array:
    """The last digits, which are the same with or without a country's prefix."""
    cells = _from_floats(_from_exponents(cells))
    digits = pc.replace_substring_regex(cells, r"(?i)\s*(x|ext).*|\D", "")
    return code_keys(pc.utf8_slice_codeunits(digits, -_PHONE_DIGITS))


def date_keys(cells: pa.Array, header: str | None = None) -> pa.Array:
    """Eight digits. An impossible ISO date keeps its digits, since most of them are still right.

    The `header` shows whether they are births, which settles the century of `3/14/28`.
    """
    cells = _from_exponents(cells)
    digits = pc.replace_substring_regex(cells, _ISO_DAY, r"\1\2\3")
    year_first, year_last = (
        pc.match_substring_regex(digits, form).true_count
        for form in (r"^[12]\d{3}[01]\d[0-3]\d$", r"^[0-3]?\d[0-3]\d(19|20)\d\d$")
    )
    if year_last > year_first:
        # A spreadsheet drops the zero of 04051940.
        keys = _read_dates(pc.replace_substring_regex(cells, r"^(\d{7})$", r"0\1"), header)
    else:
        other = pc.invert(pc.match_substring_regex(cells, _ISO_DAY))
        keys = _where(digits, other, lambda some: _read_dates(some, header))
    return _null_where(keys, _NO_DATE)


def _read_dates(cells: pa.Array, header: str | None) -> pa.Array:
    """In the likeliest order, or else in the other. If that is wrong, swaps show."""
    texts = pc.utf8_slice_codeunits(cells.fill_null(""), 0, _LONGEST_DATE).to_pylist()
    column = read_dates(texts, name=header, excel_serials=True)
    dates = dict(zip(texts, column.dates, strict=True))
    if unread := [text for text in texts if not dates[text] and not is_span(text)]:
        other_order = "MDY" if column.order == "DMY" else "DMY"
        dates.update(
            zip(unread, read_dates(unread, None, other_order, name=header).dates, strict=True)
        )
    return pa.array([iso and date_key(iso) for iso in map(dates.get, texts)], pa.string())


def _from_exponents(cells: pa.Array) -> pa.Array:
    """`7.301E+03` is `7301`. `1.23457E+11` has lost digits, and so could be anyone's."""

    def written_out(text: str) -> str:
        number = Decimal(text.strip())
        is_exact = int(number.as_tuple().exponent) <= 0 and number == int(number)
        return str(int(number)) if is_exact else ""

    found = pc.match_substring_regex(cells, _EXPONENT)
    return _where(cells, found, lambda some: _each(written_out, some))


def _from_floats(cells: pa.Array) -> pa.Array:
    """`1946.0` is `1946`, unless other codes have decimals, as a diagnosis such as `250.1` has."""
    with_point = cells.filter(pc.match_substring(cells, "."))
    if not pc.match_substring_regex(with_point, r"^\d+\.0$").true_count:
        return cells
    if pc.match_substring_regex(with_point, r"^\d+\.(\d\d+|[1-9])$").true_count:
        return cells
    return pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1")


def _respell(words: pa.Array, standards: dict[str, str]) -> pa.Array:
    split = pc.split_pattern(words.fill_null(""), " ")
    each = split.flatten()
    found = pc.index_in(each, pa.array(list(standards)))
    if found.null_count == len(found):
        return words
    respelt = pc.coalesce(pa.array(list(standards.values())).take(found), each)
    joined = pc.binary_join(pa.ListArray.from_arrays(split.offsets, respelt), " ")
    return pc.if_else(words.is_null(), None, joined)


def _unaccent(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_lower(pc.utf8_normalize(cells, "NFKD"))
    for letter, plain in _UNDECOMPOSED.items():
        cells = pc.replace_substring(cells, letter, plain)
    return pc.replace_substring_regex(cells, "[\u0300-\u036f\u02bb\u02bc\u2019]", "")


def _drop_punctuation(cells: pa.Array) -> pa.Array:
    cells = pc.replace_substring(pc.replace_substring(cells, "'", ""), "&", " and ")
    return pc.utf8_trim(pc.replace_substring_regex(cells, r"[^\pL\pM\pN]+", " "), " ")


def _where(cells: pa.Array, chosen: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply a slow change to only the values that need it."""
    chosen = chosen.fill_null(False)
    if not chosen.true_count:
        return cells
    return pc.replace_with_mask(cells, chosen, change(cells.filter(chosen)))


def _null_where(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(cells, pattern), None, cells)


def _each(change: Callable[[str], str | None], cells: pa.Array) -> pa.Array:
    return pa.array([change(text) for text in cells.to_pylist()], pa.string())
