"""One spelling for each kind of value, so that equal things compare as equal."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.learn.values import Values, compact, where, words
from dqmill.values import from_excel_serial, read_datetime

# Time and memory grow with every word of a text, and only its rarest few are compared.
LONGEST_TEXT = 2000
# A two-digit year is a birth or a past event far more often than a date to come.
LATEST_YEAR = 2035
PHONE_DIGITS = 10
# What people and programs write when a cell must be filled.
_RUNS = "|".join(f"{digit}{{7,}}" for digit in range(1, 9))
NO_CODE = f"^(|9{{5,}}|{_RUNS}|1234567890?|987654321)$"
NO_DATE = "^(0|9999|2999|1111|17530101|1899123[01]|1900010[01]|19010101|20991231)"
# P.L.C. is PLC.
INITIALS = r"\b([a-z]) ([a-z])\b" + r"(?: ([a-z])\b)?" * 3

STREET_FORMS = {
    "street": "st", "road": "rd", "avenue": "ave", "av": "ave", "boulevard": "blvd",
    "drive": "dr", "lane": "ln", "place": "pl", "court": "ct", "square": "sq",
    "highway": "hwy", "parkway": "pkwy", "terrace": "ter", "crescent": "cres",
    "suite": "ste", "apartment": "apt", "floor": "fl", "saint": "st",
    "north": "n", "south": "s", "east": "e", "west": "w",
}  # fmt: skip
FIRM_FORMS = {
    "limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co",
    "centre": "center", "ctr": "center", "dept": "department", "intl": "international",
    "saint": "st", "brothers": "bros", "services": "service", "svcs": "service",
}  # fmt: skip


def texts(values: pa.Array) -> pa.Array:
    """A model number is one word, so that XA-12 is XA12 and is not XB-12."""
    start = pc.utf8_slice_codeunits(values, 0, LONGEST_TEXT)
    joined = pc.replace_substring_regex(start, r"\b(\pL{1,4})-(\d)|(\d)-(\pL{1,2})\b", r"\1\2\3\4")
    return _respell(pc.replace_substring_regex(words(joined), INITIALS, r"\1\2\3\4\5"), FIRM_FORMS)


def addresses(values: pa.Array) -> pa.Array:
    return _respell(words(values), STREET_FORMS)


def codes(values: pa.Array) -> pa.Array:
    """Spreadsheets drop leading zeros, and a run of one digit stands for "not known"."""
    plain = pc.ascii_ltrim(compact(values), "0")
    return pc.if_else(pc.match_substring_regex(plain, NO_CODE), None, plain)


def phones(values: pa.Array) -> pa.Array:
    """The last digits, which are the same with or without a country's prefix."""
    digits = pc.replace_substring_regex(values, r"(?i)\s*(x|ext).*|\D", "")
    return codes(pc.utf8_slice_codeunits(digits, -PHONE_DIGITS))


def numbers(values: pa.Array) -> pa.Array:
    decimal_comma = pc.match_substring_regex(values, r",(\d\d?|\d{4,})\D*$").true_count
    dropped, point = (".", ",") if decimal_comma * 4 > len(values) else (",", ".")
    plain = pc.replace_substring(pc.replace_substring(values, dropped, ""), point, ".")
    found = pc.extract_regex(plain, r"(?P<sign>-?)\D{0,4}?(?P<number>\d{1,30}(?:\.\d+)?)")
    sign, number = (pc.struct_field(found, part) for part in (0, 1))
    return pc.binary_join_element_wise(sign, number, "").cast("float64").cast("string")


def dates(values: pa.Array) -> pa.Array:
    """Eight digits. An impossible date keeps its digits, since most of them are still right."""
    digits = _as_digits(values)
    return pc.if_else(pc.match_substring_regex(digits, NO_DATE), None, digits)


def _as_digits(values: pa.Array) -> pa.Array:
    iso = r"^(\d{4})-?(\d\d)-?(\d\d)([ T].*)?$"
    other = pc.invert(pc.match_substring_regex(values, iso))
    digits = pc.replace_substring_regex(values, iso, r"\1\2\3")
    year_first, year_last = (
        pc.match_substring_regex(digits, form).true_count
        for form in (r"^[12]\d{3}[01]\d[0-3]\d$", r"^[0-3]?\d[0-3]\d(19|20)\d\d$")
    )
    if year_last > year_first:
        # A spreadsheet drops the zero of 04051940.
        return _read_dates(pc.replace_substring_regex(values, r"^(\d{7})$", r"0\1"))
    return where(digits, other, _read_dates)


def _read_dates(values: pa.Array) -> pa.Array:
    """Read in the order that makes dates of the most values. If that is wrong, swaps show."""
    written = (from_excel_serial(text) or text[:100] for text in values.to_pylist())
    readings = [read_datetime(text, LATEST_YEAR)[0] for text in written]
    day_first = np.sum([bool(r.DMY) - bool(r.MDY) for r in readings]) >= 0
    chosen = [(r.DMY or r.MDY) if day_first else (r.MDY or r.DMY) for r in readings]
    return pa.array([iso and iso.replace("-", "").ljust(8, "0") for iso in chosen], pa.string())


def _respell(values: pa.Array, forms: dict[str, str]) -> pa.Array:
    split = pc.split_pattern(values.fill_null(""), " ")
    vocabulary = Values.of(split.flatten())
    found = pc.index_in(vocabulary.distinct, pa.array(list(forms)))
    if found.null_count == len(found):
        return values
    respelt = pc.coalesce(pa.array(list(forms.values())).take(found), vocabulary.distinct)
    joined = pc.binary_join(
        pa.ListArray.from_arrays(split.offsets, respelt.take(vocabulary.codes)), " "
    )
    return pc.if_else(values.is_null(), None, joined)
