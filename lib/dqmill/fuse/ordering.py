"""The order of a column's values, which is the same whether it holds numbers or their text."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
from dqmill.clean.distinct import Distinct

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?", re.ASCII)


def ranks(cells: pd.Series, *, descending: bool = False) -> np.ndarray:
    """Each row's rank among the distinct values, from 0. Blanks come last, and 9 before 10."""
    distinct = Distinct(cells)
    values = list(dict.fromkeys(distinct.values))
    numeric = all(map(_NUMBER.fullmatch, values))
    values.sort(key=(lambda text: (Decimal(text), text)) if numeric else None, reverse=descending)
    rank_of = {value: rank for rank, value in enumerate(values)}
    return np.array([*map(rank_of.get, distinct.values), len(values)])[distinct.row_codes]
