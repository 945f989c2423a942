"""Columns of amounts, as exact decimals. The decimal mark is settled once for the column.

Amounts seldom repeat, but their shapes do: `$1,234.50` and `$7,605.18` are both `$9,999.99`. Each
shape is read once, and the digits of all the values are then converted together.
"""

from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean.distinct import Distinct
from dqmill.clean.evidence import settle
from dqmill.clean.money_forms import NO_AMOUNT, Form, read_form
from dqmill.clean.refusal import LONGEST_VALUE, OnError, check_choice, refuse_unparsed, some

Mark = Literal[".", ","]
INT64_DIGITS = 18
_TO_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))


def parse_money(
    series: pd.Series, decimal: Mark | None = None, *, errors: OnError = "raise"
) -> pd.Series:
    """Exact amounts, with at least two decimal places. `(5)`, `5-` and `5 CR` are negative."""
    distinct = Distinct(series, bulk=True)
    return distinct.spread(amounts(distinct, distinct.array, decimal, errors, "an amount", 2))


def parse_numbers(
    series: pd.Series, decimal: Mark | None = None, *, errors: OnError = "raise"
) -> pd.Series:
    """As `parse_money`, for counts and measures: whole numbers get no decimal places."""
    distinct = Distinct(series, bulk=True)
    return distinct.spread(amounts(distinct, distinct.array, decimal, errors, "a number", 0))


def amounts(
    distinct: Distinct,
    texts: pa.Array,
    mark: str | None,
    errors: OnError,
    kind: str,
    least_places: int,
) -> pa.Array:
    """The amount in each of `texts`, which stand for the column's distinct values."""
    check_choice("decimal", mark, (None, ".", ","))
    if pd.api.types.infer_dtype(distinct.series) in ("floating", "decimal", "mixed-integer-float"):
        mark = "."  # These were numbers already, and were spelled out with a point.
    shapes, raw = _shapes(texts)
    spelled = shapes.dictionary.to_pylist()
    forms = [read_form(shape) if len(shape) <= LONGEST_VALUE else NO_AMOUNT for shape in spelled]
    form_of = shapes.indices.to_numpy()
    mark = mark or _settle_mark(distinct, forms, form_of)
    unread = np.array([mark not in form.places for form in forms], bool)[form_of]
    refuse_unparsed(
        distinct,
        np.flatnonzero(unread),
        kind,
        errors,
        lambda value: f'its decimal mark is not "{mark}"' if read_form(value).places else None,
    )
    _note_currencies(distinct, forms)
    lengths = np.array([shape.count("9") + shape.count("0") for shape in spelled], np.int64)
    digits = _strings(np.append(0, lengths[form_of].cumsum()), raw.translate(None, _NOT_DIGITS))
    if (no_digits := unread | (lengths == 0)[form_of]).any():
        digits = pc.if_else(no_digits, "0", digits)
    return _decimals(digits, forms, form_of, mark, least_places, unread)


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


def _settle_mark(distinct: Distinct, forms: list[Form], form_of: np.ndarray) -> str:
    def where(fits: list[bool]) -> np.ndarray:
        return np.flatnonzero(np.array(fits, bool)[form_of])

    proofs = {mark: where([list(form.places) == [mark] for form in forms]) for mark in ".,"}
    in_doubt = [len(set(form.places.values())) == 2 for form in forms]
    # `$45,000` is never 45 dollars, whereas `$3.459` may be a price per gallon.
    if not len(proofs[","]) and any(
        doubt and form.places[","] and form.currency in ("$", "£")
        for doubt, form in zip(in_doubt, forms, strict=True)
    ):
        return "."
    meanings = {".": "decimal point", ",": "decimal comma"}
    return settle(distinct, proofs, where(in_doubt), meanings, "decimal")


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


def _note_currencies(distinct: Distinct, forms: list[Form]) -> None:
    currencies = sorted({form.currency.upper() for form in forms if form.currency})
    if len(currencies) > 1:
        distinct.say(f"The amounts are in several currencies, none converted: {some(currencies)}.")
