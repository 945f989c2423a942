"""Columns of amounts, as exact decimals. The decimal mark is settled once for the column."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean.batchwise import also_in_batches, by_kind
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import KEEP_THE_CURRENCY, OnError, refuse, refuse_unparsed
from dqmill.clean.text import quoted
from dqmill.core import DqError, check_choice
from dqmill.tables import Shapes
from dqmill.values import SCIENTIFIC, Form, Mark, in_full, may_be_rounded, read_form, settle

INT64_DIGITS = 18
_FIRST_FEW = 1000
_NUMBER, _PERCENTAGE = "a number", "a percentage"
_MEANINGS = {".": "decimal point", ",": "decimal comma"}
_WHOLE = r"[.,]0*\D*$"


def kinds_of_amounts(texts: pa.Array) -> pa.Array:
    """The same for amounts that tell the same about their column's mark, currency and places."""
    shapes = Shapes(texts)
    if any(map(SCIENTIFIC.fullmatch, shapes.spelled)):
        written = texts.to_pylist()
        kinds = kinds_of_amounts(pa.array(map(in_full, written), pa.large_string())).to_pylist()
        pairs = zip(kinds, map(may_be_rounded, written), strict=True)
        return pa.array(map(str, pairs), pa.large_string())
    kinds = [
        f"{shape} {is_whole}" if read_form(shape).places else ""
        for shape in shapes.spelled
        for is_whole in (False, True)
    ]
    are_whole = pc.match_substring_regex(texts, _WHOLE).to_numpy(zero_copy_only=False)
    return pa.array(kinds, pa.large_string()).take(2 * shapes.codes + are_whole)


@also_in_batches(by_kind(kinds_of_amounts))
def parse_money(
    series: pd.Series,
    decimal: Mark | None = None,
    *,
    mixed_currencies: bool = False,
    rounded: bool = False,
    errors: OnError = "raise",
) -> pd.Series:
    """Exact amounts, with at least two decimal places. `(5)`, `5-` and `5 CR` are negative.

    Several currencies are refused without `mixed_currencies`, since the result keeps none.
    `1.5E+07`, which may have lost digits in a spreadsheet, is refused without `rounded`.
    """
    distinct = Distinct.of(series, bulk=True)
    return distinct.spread(
        amounts(distinct, distinct.array, decimal, errors, "an amount", mixed_currencies, rounded)
    )


@also_in_batches(by_kind(kinds_of_amounts))
def parse_numbers(
    series: pd.Series,
    decimal: Mark | None = None,
    *,
    mixed_currencies: bool = False,
    rounded: bool = False,
    errors: OnError = "raise",
) -> pd.Series:
    """As `parse_money`, for counts and measures: whole numbers get no decimal places."""
    distinct = Distinct.of(series, bulk=True)
    return distinct.spread(
        amounts(distinct, distinct.array, decimal, errors, _NUMBER, mixed_currencies, rounded)
    )


@also_in_batches(by_kind(kinds_of_amounts))
def parse_percentages(
    series: pd.Series, decimal: Mark | None = None, *, errors: OnError = "raise"
) -> pd.Series:
    """`96.04%` as 96.04. A number without the sign is refused: `0.5` may be 0.5% or 50%."""
    distinct = Distinct.of(series, bulk=True)
    return distinct.spread(amounts(distinct, distinct.array, decimal, errors, _PERCENTAGE))


def amounts(
    distinct: Distinct,
    texts: pa.Array,
    mark: str | None,
    errors: OnError,
    kind: str,
    mixed_currencies: bool = False,
    rounded: bool = False,
) -> pa.Array:
    """The amount in each of `texts`, which stand for the column's distinct values."""
    check_choice("decimal", mark, (None, ".", ","))
    is_money = kind not in (_NUMBER, _PERCENTAGE)
    fractions, has_text = distinct.held
    if fractions and not has_text:
        mark = "."  # These were numbers already, and were spelled out with a point.
    shapes = Shapes(texts)
    if any(map(SCIENTIFIC.fullmatch, shapes.spelled)):
        full = (t if may_be_rounded(t) and not rounded else in_full(t) for t in texts.to_pylist())
        shapes = Shapes(pa.array(full, pa.large_string()))
    forms, form_of = [_form(shape, kind) for shape in shapes.spelled], shapes.codes
    # For `convert`, which compares the groups of a column.
    distinct.attrs["currency"] = (
        None if mixed_currencies else _only_currency(distinct, forms, form_of)
    )
    mark = mark or _settle_mark(distinct, forms, form_of, is_money=is_money)
    if fractions and mark == ",":
        problem = "It holds both numbers, and text with a decimal comma."
        advice = "Read the file with dqmill.read, or convert the text on its own."
        raise DqError(problem, file=distinct.file, column=distinct.column, advice=advice)
    unread = np.array([mark not in form.places for form in forms], bool)[form_of]
    refuse_unparsed(
        distinct, np.flatnonzero(unread), kind, errors, lambda value: _hint(value, kind, mark)
    )
    numbers = _decimals(shapes.digits(unread), forms, form_of, mark, 2 if is_money else 0, unread)
    return numbers if is_money else _whole_if_all_are(numbers)


def _form(shape: str, kind: str) -> Form:
    form = read_form(shape)
    is_of_kind = form.is_percentage == (kind == _PERCENTAGE) or shape == "0"
    return form if is_of_kind else form._replace(places={})


def _hint(value: str, kind: str, mark: str) -> str | None:
    if may_be_rounded(value) and kind in ("an amount", _NUMBER):
        return "a spreadsheet may have cut digits off; rounded=True takes it as it is"
    if _form(value, kind).places:
        return f'its decimal mark is not "{mark}"'
    if read_form(value).places:
        return "it has no % sign" if kind == _PERCENTAGE else "parse_percentages reads it"
    return None


def _whole_if_all_are(numbers: pa.Array) -> pa.Array:
    """pandas writes 1946 as `1946.0` in a column that has a blank."""
    # The first few settle most columns, and a cast is slow to fail on many.
    try:
        for some in (numbers[:_FIRST_FEW], numbers):
            whole = some.cast(pa.decimal128(numbers.type.precision))
    except pa.ArrowInvalid:
        return numbers
    return whole


def _settle_mark(
    distinct: Distinct, forms: list[Form], form_of: np.ndarray, *, is_money: bool
) -> str:
    marks = [form.likely_marks for form in forms]
    proofs = {mark: _where([each == [mark] for each in marks], form_of) for mark in _MEANINGS}
    in_doubt = [form.is_in_doubt for form in forms]
    mark, doubt = settle(
        proofs,
        _where(in_doubt, form_of),
        _MEANINGS,
        "decimal",
        rows_at=lambda places: distinct.counts[places].sum(),
        value_at=lambda place: distinct.array[place].as_py(),
    )
    if doubt:
        refuse(distinct, *doubt)
    # Money seldom has three places, so a stray `1,25` must not make `1,250` and `12,000` fractions.
    long = [form.places.get(mark, 0) >= 3 for form in forms]
    doubtful = _where(np.logical_and(long, in_doubt), form_of)
    proven = np.array(long, bool)[form_of[proofs[mark]]].any()
    if doubt or not is_money or proven or not len(doubtful):
        return mark
    if distinct.count_spellings(doubtful) > 3 * distinct.count_spellings(proofs[mark]) ** 2:
        problem = (
            f"would have three decimal places, and only {_example(distinct, proofs[mark])} says so"
        )
        refuse(distinct, doubtful, problem, 'Pass decimal="." or decimal=",".')
    return mark


def _only_currency(distinct: Distinct, forms: list[Form], form_of: np.ndarray) -> str | None:
    named = ["USD" if form.currency == "$" else form.currency for form in forms]
    currencies = sorted(
        {name for name, form in zip(named, forms, strict=True) if name and form.places}
    )
    if len(currencies) < 2:
        return currencies[0] if currencies else None
    places = {each: _where([name == each for name in named], form_of) for each in currencies}
    usual = places.pop(max(currencies, key=lambda each: distinct.counts[places[each]].sum()))
    refuse(
        distinct,
        np.concatenate(list(places.values())),
        f"had another currency than {_example(distinct, usual)}, so the amounts cannot be summed",
        KEEP_THE_CURRENCY,
    )
    return None


def _where(fits: "list[bool] | np.ndarray", form_of: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.array(fits, bool)[form_of])


def _example(distinct: Distinct, places: np.ndarray) -> str:
    return quoted(distinct.array[places[0]].as_py())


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
