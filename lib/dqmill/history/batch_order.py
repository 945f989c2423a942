"""The order in which batches arrived, going by their names."""

import os
import re
from collections.abc import Mapping

from dqmill.core import DqError
from dqmill.values import MONTHS

_NO_MONTH = r"(?:1[3-9]|[23]\d)"
_PROOFS = {
    "DMY": re.compile(rf"(?<!\d){_NO_MONTH}[\W_]\d\d?[\W_]\d\d"),
    "MDY": re.compile(rf"(?<!\d)\d\d?[\W_]{_NO_MONTH}[\W_]\d\d"),
}


def in_order(batches: Mapping[str, str], order: str | None) -> list[str]:
    """The paths by their dates, if all have one, or else by the names that they map to."""
    by_name = sorted(batches, key=lambda path: re.sub(r"\d+|[^\W\d_]+", _sortable, batches[path]))
    shared = len(os.path.commonpath(by_name))
    names = {path: path[shared:] for path in batches}
    shapes = {re.sub(r"\d+", "0", name) for name in names.values()}
    # These sort as they are, and 2011-12 would be taken for a fiscal year.
    if len(shapes) == 1 and all(re.match(r"\D*((19|20)\d\d|$)", n) for n in names.values()):
        return by_name
    from dqmill.values import find_period

    readings = []
    proven = [each for each, form in _PROOFS.items() if any(map(form.search, names.values()))]
    for each in [order] if order else proven or list(_PROOFS):
        periods = {path: find_period(name, each) for path, name in names.items()}
        if starts := all(periods.values()) and {p: one.start for p, one in periods.items() if one}:
            readings.append(sorted(by_name, key=starts.__getitem__))
    if readings and readings[0] != readings[-1]:
        advice = "Give the order of day and month: --date-order DMY or MDY."
        raise DqError("The dates in the files' names leave their order in doubt.", advice=advice)
    return readings[0] if readings else by_name


def order_of(groups: Mapping[str, int]) -> str | None:
    """The order of a date's parts, where an asset's pattern names all three."""
    order = "".join(name[0].upper() for name in groups if name in ("day", "month", "year"))
    return order if order in ("DMY", "MDY", "YMD") else None


def _sortable(part: re.Match[str]) -> str:
    """Batch 9 comes before batch 10, and May before June."""
    text = str(MONTHS.get(part[0].lower(), part[0]))
    return text.zfill(20) if text.isdecimal() else text
