"""What `prefer` and `together` of `merge_clusters` mean for a table's columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dqmill.clean import Distinct, as_list, check_mapping, refuse, require_columns, text_of
from dqmill.core import DqError
from dqmill.fuse.ordering import NUMBER, Column
from dqmill.tables import TRACE_COLUMNS
from dqmill.values import ISO_DATE, is_date, read_form

Preference = str | Sequence[str]
_SAMPLE_VALUES = 200


class MergeRules(NamedTuple):
    by: str
    prefer: Mapping[str, Preference]
    trace: list[str]
    # All other columns, each with those that must come from the same row.
    groups: list[list[str]]

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        by: str,
        prefer: Mapping[str, Preference],
        together: Iterable[Sequence[str]],
    ) -> "MergeRules":
        """It goes by the frame's names alone."""
        check_mapping("prefer", prefer, '{"year": "highest"}')
        require_columns(frame, [by, *prefer])
        groups = _groups(frame, by, together)
        grouped = {name for group in groups for name in group}
        require_columns(frame, sorted(grouped, key=str))
        if by in ("column", "kept", "other"):
            raise DqError(f"Conflicts have their own column {by}.", advice="Rename it first.")
        trace = [name for name in TRACE_COLUMNS if name in frame.columns]
        taken = {by, *trace, *grouped}
        return cls(by, dict(prefer), trace, groups + [[n] for n in frame.columns if n not in taken])


def _groups(frame: pd.DataFrame, by: str, together: Iterable[Sequence[str]]) -> list[list[str]]:
    """Those stated, and the parts of each date: mixed, they would give a day that no row has."""
    stated: list[Any] = as_list(together)  # type: ignore[arg-type]
    is_flat = stated and all(isinstance(group, str) for group in stated)
    groups = [stated] if is_flat else [as_list(group) for group in stated]
    free = set(frame.columns.tolist()).difference([by], *groups)
    prefixes = [str(name).removesuffix("month") for name in frame if str(name).endswith("month")]
    dates = ([prefix + part for part in ("year", "month", "day")] for prefix in prefixes)
    return groups + [parts for parts in dates if free.issuperset(parts)]


def refuse_unranked(distinct: Distinct, rule: Preference) -> None:
    """Stop unless this entry of `prefer` gives each value a sound place."""
    if isinstance(rule, str) and rule in ("highest", "lowest"):
        return _refuse_unparsed(distinct)
    if isinstance(rule, str | set) or not pd.api.types.is_list_like(rule):
        problem = f'prefer takes "highest", "lowest" or a list of values, not {rule!r}.'
        raise DqError(problem, column=distinct.column)
    listed = set(map(text_of, rule))
    unranked = [code for code, value in enumerate(distinct.values) if value not in listed]
    refuse(distinct, unranked, "had no place in the order of precedence", "Add each to prefer.")


def ranks_under(distinct: Distinct, rule: Preference, is_numbers: bool | None) -> np.ndarray:
    """Each row's rank under one entry of `prefer`. Blanks come last."""
    if isinstance(rule, str):
        ranks = Column(distinct.array, is_numbers).ranks()
        ranks = len(ranks) - 1 - ranks if rule == "highest" else ranks
        return np.append(ranks, len(ranks))[distinct.row_codes]
    places = {text_of(value): place for place, value in enumerate(rule)}
    return np.array([*map(places.get, distinct.values), len(rule)])[distinct.row_codes]


def _refuse_unparsed(distinct: Distinct) -> None:
    """As text, `3/1/2020` is higher than `12/1/2021`, `$900` than `$1,000`, and `n/a` than all."""
    values = distinct.values
    odd = min(
        (
            [n for n, value in enumerate(values) if not form.fullmatch(value)]
            for form in (NUMBER, ISO_DATE)
        ),
        key=len,
    )
    sample = values[:: len(values) // _SAMPLE_VALUES + 1]
    if odd and 2 * sum(map(_is_quantity, sample)) >= len(sample):
        advice = "Use parse_dates or parse_numbers first, or list the values in their order."
        refuse(distinct, odd, "cannot be ranked as a number or an ISO date", advice)


def _is_quantity(value: str) -> bool:
    return bool(read_form(value).places or is_date(value))
