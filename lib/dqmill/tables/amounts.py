"""The rough size of written amounts: enough to test a total or draw a histogram."""

import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.lines import CURRENCY_CODE

_NOT_AMOUNT = re.compile(rf"[\s£$€()+%]|CR$|{CURRENCY_CODE}")
_GROUPED = {
    ".": re.compile(r"-?(?:\d*|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:[eE]-?\d+)?-?"),
    ",": re.compile(r"-?(?:\d*|\d{1,3}(?:\.\d{3})+)(?:,\d*)?-?"),
}


def amounts_of(column: pa.ChunkedArray, mark: str) -> np.ndarray:
    """Floats, given the decimal mark, and NaN where a cell is no amount."""
    texts = pa.concat_arrays(column.chunks).cast(pa.string()).fill_null(arrays.scalar(""))
    plain = pc.match_substring_regex(texts, r"^-?\d+(\.\d+)?$" if mark == "." else r"^-?\d+$")
    is_plain = arrays.mask_of(plain)
    amounts = np.empty(len(texts))
    amounts[is_plain] = arrays.numbers_of(texts.filter(plain).cast(pa.float64()))
    others = texts.filter(pc.invert(plain)).dictionary_encode()
    sizes = np.array([_amount(text, mark) for text in others.dictionary.to_pylist()])
    amounts[~is_plain] = sizes[arrays.numbers_of(others.indices)]
    return amounts


def _amount(text: str, mark: str) -> float:
    digits = _NOT_AMOUNT.sub("", text).replace("−", "-")
    if not _GROUPED[mark].fullmatch(digits):
        return np.nan
    try:
        size = float(digits.strip("-").replace("," if mark == "." else ".", "").replace(",", "."))
    except ValueError:
        return np.nan
    if math.isinf(size):
        return np.nan
    negative = "(" in text or text.endswith("CR") or "-" in (digits[0], digits[-1])
    return -size if negative else size
