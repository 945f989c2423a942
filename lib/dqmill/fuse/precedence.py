"""What `prefer` and `together` of `merge_clusters` mean for a table's columns."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean import Distinct, as_list, check_mapping, require_columns, text_of
from dqmill.core import DqError
from dqmill.fuse.ordering import Column
from dqmill.fuse.parts import Table, refuse_unless
from dqmill.fuse.text_ranks import refuse_misranked
from dqmill.tables import TRACE_COLUMNS

Preference = str | Sequence[str]
_WITH_OFFSET = r"^\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+ ?(Z|[-+]\d\d:?(\d\d)?)$"


class MergeRules(NamedTuple):
    by: str
    prefer: Mapping[str, Preference]
    trace: list[str]
    # All other columns, each with those that must come from the same row.
    groups: list[list[str]]

    @classmethod
    def of(
        cls,
        frame: Table,
        by: str,
        prefer: Mapping[str, Preference],
        together: Iterable[Sequence[str]],
    ) -> "MergeRules":
        """It goes by the frame's names and types alone."""
        check_mapping("prefer", prefer, '{"year": "highest"}')
        require_columns(frame, [by, *prefer])
        groups = _groups(frame, by, together)
        grouped = {name for group in groups for name in group}
        require_columns(frame, sorted(grouped, key=str))
        if by in ("column", "kept", "other"):
            raise DqError(f"Conflicts have their own column {by}.", advice="Rename it first.")
        trace = [name for name in TRACE_COLUMNS if name in frame.columns]
        taken = {by, *trace, *grouped}
        groups += [[name] for name in frame.columns if name not in taken]
        ranking = {name: _by_categories(frame[name].dtype, rule) for name, rule in prefer.items()}
        return cls(by, ranking, trace, groups)


def _by_categories(dtype: Any, rule: Preference) -> Preference:
    """Ordered categories have their own highest and lowest."""
    if getattr(dtype, "ordered", False) and isinstance(rule, str) and rule in ("highest", "lowest"):
        return list(dtype.categories[:: -1 if rule == "highest" else 1])
    return copy(rule)


def _groups(frame: Table, by: str, together: Iterable[Sequence[str]]) -> list[list[str]]:
    """Those stated, and the parts of each date: mixed, they would give a day that no row has."""
    stated: list[Any] = as_list(together)  # type: ignore[arg-type]
    is_flat = stated and all(isinstance(group, str) for group in stated)
    groups = [stated] if is_flat else [as_list(group) for group in stated]
    free = set(frame.columns.tolist()).difference([by], *groups)
    prefixes = [str(name).removesuffix("month") for name in frame if str(name).endswith("month")]
    dates = ([prefix + part for part in ("year", "month", "day")] for prefix in prefixes)
    return groups + [parts for parts in dates if free.issuperset(parts)]


def refuse_unranked(table: Table, name: str, rule: Preference) -> None:
    """Stop unless this entry of `prefer` gives each value a sound place."""
    if isinstance(rule, str) and rule in ("highest", "lowest"):
        refuse_misranked(table, name)
    elif isinstance(rule, str | set) or not pd.api.types.is_list_like(rule):
        problem = f'prefer takes "highest", "lowest" or a list of values, not {rule!r}.'
        raise DqError(problem, column=str(name))
    else:
        listed = pa.array([*map(text_of, rule), None], pa.large_string())
        problem, advice = "had no place in the order of precedence", "Add each to prefer."
        refuse_unless(table, name, partial(pc.is_in, value_set=listed), problem, advice)


def ranks_under(distinct: Distinct, rule: Preference, is_numbers: bool | None) -> np.ndarray:
    """Each row's rank under one entry of `prefer`. Blanks come last."""
    if isinstance(rule, str):
        ranks = Column(_in_utc(distinct.array), is_numbers).ranks()
        ranks = len(ranks) - 1 - ranks if rule == "highest" else ranks
        return np.append(ranks, len(ranks))[distinct.row_codes]
    places = {text_of(value): place for place, value in enumerate(rule)}
    return np.array([*map(places.get, distinct.values), len(rule)])[distinct.row_codes]


def _in_utc(texts: pa.Array) -> pa.Array:
    """`19:00-05:00` is later than `23:00+00:00`."""
    if not (has_offset := pc.match_substring_regex(texts, _WITH_OFFSET)).true_count:
        return texts
    written = texts.filter(has_offset)
    moments = pd.to_datetime(written.to_pandas(), utc=True, format="ISO8601", errors="coerce")
    in_utc = pa.array(moments.dt.as_unit("us")).cast(texts.type)
    return pc.replace_with_mask(texts, has_offset, pc.coalesce(in_utc, written))
