"""What a whole column of amounts shows: its decimal mark, and whether it is in one currency.

`forms` are the shapes that its values have, and `form_of` gives each distinct value's.
"""

import numpy as np
from dqmill.clean.distinct import Distinct
from dqmill.clean.evidence import settle
from dqmill.clean.money_forms import Form
from dqmill.clean.refusal import KEEP_THE_CURRENCY, refuse
from dqmill.clean.text import quoted

_MEANINGS = {".": "decimal point", ",": "decimal comma"}


def settle_mark(
    distinct: Distinct, forms: list[Form], form_of: np.ndarray, *, is_money: bool
) -> str:
    marks = [_marks(form) for form in forms]
    proofs = {mark: _where([each == [mark] for each in marks], form_of) for mark in _MEANINGS}
    in_doubt = [
        len({form.places[mark] for mark in each}) == 2
        for form, each in zip(forms, marks, strict=True)
    ]
    mark = settle(distinct, proofs, _where(in_doubt, form_of), _MEANINGS, "decimal")
    # Money seldom has three places, so a stray `1,25` must not make `1,250` and `12,000` fractions.
    long = [form.places.get(mark, 0) >= 3 for form in forms]
    doubtful = _where(np.logical_and(long, in_doubt), form_of)
    proven = np.array(long, bool)[form_of[proofs[mark]]].any()
    if is_money and not proven and len(doubtful) > 3 * len(proofs[mark]) ** 2:
        problem = (
            f"would have three decimal places, and only {_example(distinct, proofs[mark])} says so"
        )
        refuse(distinct, doubtful, problem, 'Pass decimal="." or decimal=",".')
    return mark


def only_currency(distinct: Distinct, forms: list[Form], form_of: np.ndarray) -> str | None:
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


def _marks(form: Form) -> list[str]:
    """`$45,000` is never 45 dollars, whereas `$3.459` may be a price per gallon."""
    if form.currency in ("$", "USD", "GBP") and form.places == {".": 0, ",": 3}:
        return ["."]
    return list(form.places)


def _where(fits: "list[bool] | np.ndarray", form_of: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.array(fits, bool)[form_of])


def _example(distinct: Distinct, places: np.ndarray) -> str:
    return quoted(distinct.array[places[0]].as_py())
