"""What a rule's return value says. One that answers no, for a table or a row, must not pass."""

from collections.abc import Iterator, Mapping, Sized
from typing import Any

from dqmill.core import DqError
from dqmill.rules import Report


def require_yes(returned: Any, *, is_item: bool = False) -> None:
    """Raises AssertionError for a no, and DqError where it could be a no or a yes."""
    if hasattr(returned, "as_py"):
        returned = returned.as_py()
    if isinstance(returned, Report):
        if not returned:
            raise AssertionError(returned.text())
    elif _is_boolean(returned):
        if not (returned if isinstance(returned, bool) else returned.all()):
            for_some = is_item or bool(getattr(returned, "ndim", 0))
            raise AssertionError("the rule returned False" + " for some rows" * for_some)
    elif isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], str):
        try:
            require_yes(returned[0], is_item=True)
        except AssertionError:
            raise AssertionError(f"the rule returned False: {returned[1]}") from None
    elif isinstance(returned, Mapping) and not is_item:
        # Named figures are for an action to read, and only named answers are judged.
        for value in returned.values():
            if isinstance(value, Report) or _is_boolean(value):
                require_yes(value, is_item=True)
    elif _is_collection(returned):
        for item in _items(returned):
            require_yes(item, is_item=True)
    elif is_item and returned is not None:
        raise _unclear()


def _is_boolean(value: Any) -> bool:
    """Also NumPy's and pandas' own, alone or in a column."""
    return isinstance(value, bool) or str(getattr(value, "dtype", "")).startswith("bool")


def _is_collection(value: Any) -> bool:
    return isinstance(value, Sized | Iterator) and not isinstance(value, str | bytes)


def _items(collection: Any) -> Any:
    if isinstance(collection, list | tuple | set | frozenset | Iterator):
        return collection
    if not hasattr(collection, "__array__"):
        if len(collection):
            raise _unclear()
        return []
    import numpy as np
    import pandas as pd

    cells = np.asarray(collection, dtype=object).ravel()
    filled = cells[pd.notna(cells)]
    # Rows that were picked for being blank hold nothing else.
    if len(cells) and not len(filled):
        raise _unclear()
    return filled


def _unclear() -> DqError:
    return DqError(
        "The rule returned rows or values, which could be the bad ones or the good ones.",
        advice="Return booleans, or assert, as in `assert bad.empty, bad`.",
    )
