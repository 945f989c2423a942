"""Columns of amounts, as exact decimals. The decimal mark is settled once for the column.

Amounts seldom repeat, but their shapes do: `$1,234.50` and `$7,605.18` are both `$9,999.99`. Each
shape is read once, and the digits of all the values are then converted together.
"""

import re
from decimal import Decimal
from math import isfinite
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean.distinct import Distinct
from dqmill.clean.money_evidence import only_currency, settle_mark
from dqmill.clean.money_forms import Form, read_form
from dqmill.clean.refusal import OnError, refuse_unparsed
from dqmill.core import DqError, check_choice

Mark = Literal[".", ","]
INT64_DIGITS = 18
# R writes 100000 as `1e+05`. A capital E, or more digits, may be a spreadsheet's rounding.
_EXPONENT = re.compile(r"-?[0-9](?:\.[0-9]{1,3})?e[+-][0-9]{2}")
_TO_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))


def parse_money(
    series: pd.Series,
    decimal: Mark | None = None,
    *,
    mixed_currencies: bool = False,
    errors: OnError = "raise",
) -> pd.Series:
    """Exact amounts, with at least two decimal places. `(5)`, `5-` and `5 CR` are negative.

    Several currencies are refused without `mixed_currencies`, since the result keeps none.
    """
    distinct = Distinct(series, bulk=True)
    return distinct.spread(
        amounts(distinct, distinct.array, decimal, errors, "an amount", 2, mixed_currencies)
    )


def parse_numbers(
    series: pd.Series,
    decimal: Mark | None = None,
    *,
    mixed_currencies: bool = False,
    errors: OnError = "raise",
) -> pd.Series:
    """As `parse_money`, for counts and measures: whole numbers get no decimal places."""
    distinct = Distinct(series, bulk=True)
    return distinct.spread(
        amounts(distinct, distinct.array, decimal, errors, "a number", 0, mixed_currencies)
    )


def amounts(
    distinct: Distinct,
    texts: pa.Array,
    mark: str | None,
    errors: OnError,
    kind: str,
    least_places: int,
    mixed_currencies: bool,
) -> pa.Array:
    """The amount in each of `texts`, which stand for the column's distinct values."""
    check_choice("decimal", mark, (None, ".", ","))
    fractions, has_text = _held(distinct.series)
    if fractions and not has_text:
        mark = "."  # These were numbers already, and were spelled out with a point.
    shapes, raw = _shapes(texts)
    spelled = shapes.dictionary.to_pylist()
    if any(map(_EXPONENT.fullmatch, spelled)):
        shapes, raw = _shapes(pa.array(map(_in_full, texts.to_pylist()), pa.large_string()))
        spelled = shapes.dictionary.to_pylist()
    forms = [read_form(shape) for shape in spelled]
    form_of = shapes.indices.to_numpy()
    # For `convert`, which compares the groups of a column.
    distinct.attrs["currency"] = (
        None if mixed_currencies else only_currency(distinct, forms, form_of)
    )
    mark = mark or settle_mark(distinct, forms, form_of, is_money=least_places > 0)
    if fractions and mark == ",":
        problem = "It holds both numbers, and text with a decimal comma."
        advice = "Read the file with dqmill.read, or convert the text on its own."
        raise DqError(problem, file=distinct.file, column=distinct.column, advice=advice)
    unread = np.array([mark not in form.places for form in forms], bool)[form_of]
    refuse_unparsed(
        distinct,
        np.flatnonzero(unread),
        kind,
        errors,
        lambda value: f'its decimal mark is not "{mark}"' if read_form(value).places else None,
    )
    lengths = np.array([shape.count("9") + shape.count("0") for shape in spelled], np.int64)
    digits = _strings(np.append(0, lengths[form_of].cumsum()), raw.translate(None, _NOT_DIGITS))
    if (no_digits := unread | (lengths == 0)[form_of]).any():
        digits = pc.if_else(no_digits, "0", digits)
    return _decimals(digits, forms, form_of, mark, least_places, unread)


def _in_full(text: str) -> str:
    return format(Decimal(text), "f") if _EXPONENT.fullmatch(text) else text


def _held(series: pd.Series) -> tuple[bool, bool]:
    """Whether a column holds numbers with a fraction, and whether it holds text."""
    cells = series.cat.categories if series.dtype == "category" else series
    kind = pd.api.types.infer_dtype(cells)
    if kind not in ("mixed", "mixed-integer"):
        return kind in ("floating", "decimal", "mixed-integer-float"), kind == "string"
    numbers = (cell for cell in cells.dropna() if isinstance(cell, float | Decimal))
    return any(number != int(number) for number in numbers if isfinite(number)), True


def _shapes(texts: pa.Array) -> tuple[pa.DictionaryArray, bytes]:
    """Every digit as 9, but for a zero that starts a number: `0,125` is no group of thousands."""
    _, offset_buffer, content = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(texts) + 1, texts.offset * 8)
    raw = content.to_pybytes()[offsets[0] : offsets[-1]] if content else b""
    offsets = offsets - offsets[0]
    shape = np.frombuffer(bytearray(raw.translate(_TO_NINES)), np.uint8)
    starts_number = np.append(True, (shape != ord("9")) & (shape != ord(".")) & (shape != ord(",")))
    starts_number[offsets] = True
    shape[starts_number[:-1] & (np.frombuffer(raw, np.uint8) == ord("0"))] = ord("0")
    return _strings(offsets, shape).dictionary_encode(), raw


def _strings(offsets: np.ndarray, content: "bytes | np.ndarray") -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def _decimals(
    digits: pa.Array,
    forms: list[Form],
    form_of: np.ndarray,
    mark: str,
    least_places: int,
    unread: np.ndarray,
) -> pa.Array:
    usable = [form for form in forms if mark in form.places]
    scale = max([least_places, *(form.places[mark] for form in usable)])
    width = scale + max((form.digits - form.places[mark] for form in usable), default=0)
    factors = [form.sign * 10 ** (scale - form.places.get(mark, scale)) for form in forms]
    if width > INT64_DIGITS:
        units = [
            int(text) * factors[n] for text, n in zip(digits.to_pylist(), form_of, strict=True)
        ]
        return pa.array(units, pa.decimal128(38), mask=unread).view(pa.decimal128(38, scale))
    # The narrow type leaves Arrow the room that it needs to multiply amounts.
    small = digits.cast(pa.int64()).to_numpy() * np.array(factors, np.int64)[form_of]
    whole = pa.array(small, mask=unread if unread.any() else None).cast(pa.decimal128(19))
    return whole.view(pa.decimal128(INT64_DIGITS, scale))
