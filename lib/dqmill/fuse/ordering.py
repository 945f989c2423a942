"""The order of a column's values, which is the same whether it holds numbers or their text."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean import Distinct, read_form, refuse, text_of
from dqmill.core import DqError
from dqmill.values import ISO_DATE, parse_date

_NUMBER = re.compile(r"-?\d{1,38}(?:\.\d{1,38})?", re.ASCII)
_SAMPLE_VALUES = 200


def ranks(distinct: Distinct, *, descending: bool = False) -> np.ndarray:
    """Each row's rank among the distinct values, from 0. Blanks come last, and 9 before 10."""
    texts = distinct.array
    keys = {"text": texts}
    if not pc.match_substring_regex(texts, f"^{_NUMBER.pattern}$").false_count:
        keys = {"number": texts.cast(pa.decimal256(76, 38)), **keys}
    order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy()
    # Trimming can make two values one.
    in_order = texts.take(order).dictionary_encode()
    count, places = len(in_order.dictionary), in_order.indices.to_numpy()
    found = np.full(len(texts) + 1, count)
    found[order] = count - 1 - places if descending else places
    return found[distinct.row_codes]


def ranks_by_rule(cells: pd.Series, rule: "str | Sequence[str]") -> np.ndarray:
    """The ranks under one entry of `prefer`."""
    distinct = Distinct(cells)
    if isinstance(rule, str) and rule in ("highest", "lowest"):
        _refuse_unparsed(distinct)
        return ranks(distinct, descending=rule == "highest")
    if isinstance(rule, str | set) or not pd.api.types.is_list_like(rule):
        problem = f'prefer takes "highest", "lowest" or a list of values, not {rule!r}.'
        raise DqError(problem, column=str(cells.name))
    places = {text_of(value): place for place, value in enumerate(rule)}
    unranked = [code for code, value in enumerate(distinct.values) if value not in places]
    refuse(distinct, unranked, "had no place in the order of precedence", "Add each to prefer.")
    return np.array([*map(places.get, distinct.values), len(rule)])[distinct.row_codes]


def _refuse_unparsed(distinct: Distinct) -> None:
    """As text, `3/1/2020` is higher than `12/1/2021`, `$900` than `$1,000`, and `n/a` than all."""
    values = distinct.values
    odd = min(
        (
            [n for n, value in enumerate(values) if not form.fullmatch(value)]
            for form in (_NUMBER, ISO_DATE)
        ),
        key=len,
    )
    sample = values[:: len(values) // _SAMPLE_VALUES + 1]
    if odd and 2 * sum(map(_is_quantity, sample)) >= len(sample):
        advice = "Use parse_dates or parse_numbers first, or list the values in their order."
        refuse(distinct, odd, "cannot be ranked as a number or an ISO date", advice)


def _is_quantity(value: str) -> bool:
    return bool(read_form(value).places or parse_date(value, "DMY") or parse_date(value, "MDY"))
