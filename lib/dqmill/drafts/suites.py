"""Drafts a suite from batches that are known to be good.

The next batch will differ from these, so each range leaves room, and whatever drifts from batch
to batch (dates, running numbers) gets a type and no range.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from dqmill.core import DqError
from dqmill.drafts.formats import shapes_of
from dqmill.drafts.keys import columns_of, references
from dqmill.notes import say
from dqmill.rules import (
    Header,
    Judgement,
    Report,
    Rule,
    RuleSet,
    Source,
    Suite,
    TableResult,
    column,
    listed,
    missing_words,
    number,
    regex_like,
    sql,
    timestamp,
    with_missing,
)
from dqmill.values import is_code_column

MOST_CATEGORIES = 20
ROWS_PER_CATEGORY = 10
# Fewer values than this can all differ, or all be of one length, by chance.
ROWS_FOR_A_KEY = 50
SPARE_BLANKS = 0.1
SPARE_ODD_VALUES = 0.02
# A code such as 12E345 also reads as a number.
_BEYOND_AMOUNTS = 1e30
# A shape that fewer values than this must fit says nothing.
_LEAST_SHARE = 0.1
_PROFILE = "profile"
_METRICS = {
    "filled": "COUNT(:text)",
    "distinct": "COUNT(DISTINCT :text)",
    "numbers": "COUNT(:number)",
    "fractions": "COUNT(CASE WHEN :number <> FLOOR(:number) THEN 1 END)",
    "codes": "COUNT(CASE WHEN :code THEN 1 END)",
    "dates": "COUNT(:moment)",
    "with_digits": "COUNT(CASE WHEN :digit THEN 1 END)",
    "low": "PERCENTILE_DISC(:number, 0.005)",
    "median": "MEDIAN(:number)",
    "high": "PERCENTILE_DISC(:number, 0.995)",
    "shortest": "MIN(LENGTH(:text))",
    "longest": "MAX(LENGTH(:text))",
    "values": f"CASE WHEN COUNT(DISTINCT :text) <= {MOST_CATEGORIES} "
    "THEN ARRAY_AGG(DISTINCT :text) END",
}


class ProfileRules(RuleSet):
    """Rules that only measure each column."""

    name, fingerprint = _PROFILE, None

    def rules(self, header: Header) -> list[Rule]:
        written = {name.strip() for name in header.written}
        words = missing_words(header, None)
        return [with_missing(self._measure(n), words) for n in header.names if n in written]

    def _measure(self, name: str) -> Rule:
        text = column(name)
        parts = {
            "number": number(text),
            "moment": timestamp(text),
            "code": regex_like(text, r"^0\d"),
            "digit": regex_like(text, "[0-9]"),
        }
        metrics = {key: sql(template, text=text, **parts) for key, template in _METRICS.items()}
        return Rule(
            _PROFILE,
            "",
            (name,),
            metrics=metrics,
            judge=lambda f: Judgement(
                details={**f.metrics, "type": f.layout.header.declared_type(name)}
            ),
        )


def draft_suite(name: str, batches: list[Source], report: Report) -> Suite:
    """`report` is that of checking the batches with `ProfileRules`."""
    if not report.tables:
        raise DqError("There is nothing to learn from.", advice="Give at least one good batch.")
    if not report.success:
        raise DqError(f"These are not all good batches.\n{report.text(passed=False)}")
    suite, tables = Suite(name), report.tables
    profiles = [{r.column: r.details for r in t.results if r.rule == _PROFILE} for t in tables]
    shared = [str(name) for name in profiles[0] if all(name in found for found in profiles)]
    _suggest_shape(suite, tables, shared)
    seen: dict[str, list[Any]] = {
        found: [profile[found] for profile in profiles] for found in shared
    }
    spelt = _cells(batches, [found for found in shared if _may_be_spelt(seen[found])])
    unbounded = [
        found
        for found in shared
        if _suggest_column(suite, found, seen[found], tables, spelt[found])
    ]
    for reference in references(batches, shared):
        suite.expect_column_values_to_be_present_in_other_table(*reference)
    if unbounded:
        names = listed(unbounded, len(unbounded))
        say(f"These numbers and dates are left without a range: {names}.")
    return suite


def _may_be_spelt(seen: list[Any]) -> bool:
    filled, with_digits, numbers, dates = (
        sum(batch[key] for batch in seen) for key in ("filled", "with_digits", "numbers", "dates")
    )
    return with_digits > filled / 2 and filled not in (numbers, dates)


def _cells(batches: list[Source], names: list[str]) -> dict[str, list[pa.ChunkedArray]]:
    """These columns' filled cells in each batch. A pipe or a warehouse is not read again."""
    found = defaultdict(list)
    for batch in batches if names else ():
        if batch.size or batch.frame is not None:
            cells = columns_of(batch, names)
            for name in names:
                if len(filled := cells[name].drop_null()):
                    found[name].append(filled)
    return found


def _suggest_shape(suite: Suite, tables: list[TableResult], shared: list[str]) -> None:
    if all(table.header == shared for table in tables):
        suite.expect_table_columns_to_match_ordered_list(shared)
    else:
        suite.expect_table_columns_to_match_set(shared, exact_match=False)
    fewest, most = min(t.rows for t in tables), max(t.rows for t in tables)
    # The more the sizes have varied, and the less is known of them, the wider the range.
    room = (1.6 if len(tables) > 2 else 3) * math.sqrt(most / fewest)
    low, high = _rounded(fewest / room, math.floor), _rounded(most * room, math.ceil)
    suite.expect_table_row_count_to_be_between(max(int(low), 1), math.ceil(high))


def _suggest_column(
    suite: Suite,
    name: str,
    seen: list[Any],
    tables: Sequence[TableResult],
    spelt: list[pa.ChunkedArray],
) -> bool:
    """True where it holds numbers or dates, and gets no range."""
    blank = max(1 - batch["filled"] / table.rows for batch, table in zip(seen, tables, strict=True))
    seen = [batch for batch in seen if batch["filled"]]
    total = {key: sum(batch[key] for batch in seen) for key in list(_METRICS)[:6]}
    if not total["filled"]:
        return False
    is_dated = total["dates"] == total["filled"]
    is_numeric = total["numbers"] >= 0.995 * total["filled"] and not total["codes"]
    is_key = total["distinct"] == total["filled"] >= ROWS_FOR_A_KEY
    is_key = is_key and not is_dated and not total["fractions"]
    is_code = is_code_column(name) and not total["fractions"]
    # Chance alone moves a small batch further than a large one.
    chance = 2 / min(table.rows for table in tables)
    if is_key and not blank:
        suite.expect_column_values_to_not_be_null(name)
    elif (mostly := _share(1 - 2 * blank - SPARE_BLANKS - chance)) > 0.3:
        suite.expect_column_values_to_not_be_null(name, mostly=mostly)
    if is_key and is_code_column(name):
        suite.expect_column_values_to_be_unique(name)
    mostly = _share(1 - SPARE_ODD_VALUES - chance)
    # Where a column is declared to be text, no expectation of another type can pass.
    is_text = any(batch["type"] == "text" for batch in seen)
    if is_dated and is_text:
        suite.expect_column_values_to_be_between(name, "0001-01-01")
    elif is_dated:
        suite.expect_column_values_to_be_of_type(name, "datetime")
    elif (
        is_numeric and total["numbers"] == total["filled"] and (is_key or is_code or _drifts(seen))
    ):
        if is_text:
            suite.expect_column_values_to_be_between(name, -sys.float_info.max)
        else:
            suite.expect_column_values_to_be_in_type_list(name, ["int", "float"])
    elif is_numeric and not is_code:
        return not _suggest_range(suite, name, [b for b in seen if b["numbers"]], mostly)
    elif spelt and (shapes := shapes_of(spelt)):
        for kind, form, share in shapes:
            if (least := _share(share * mostly)) >= _LEAST_SHARE:
                getattr(suite, f"expect_column_values_to_match_{kind}")(name, form, mostly=least)
        return True
    elif values := _categories(seen, total["filled"]):
        suite.expect_column_values_to_be_in_set(name, values, mostly=mostly)
    elif total["filled"] >= ROWS_FOR_A_KEY:
        shortest, longest = min(b["shortest"] for b in seen), max(b["longest"] for b in seen)
        ends = (shortest, longest) if shortest == longest else (shortest // 2, longest * 2)
        suite.expect_column_value_lengths_to_be_between(name, *ends, mostly=mostly)
    return is_dated or is_numeric


def _suggest_range(suite: Suite, name: str, seen: list[Any], mostly: float) -> bool:
    low, high = min(batch["low"] for batch in seen), max(batch["high"] for batch in seen)
    if max(-low, high) > _BEYOND_AMOUNTS:
        return False
    room = max(high - low, abs(high) / 2, 1) * (1 if len(seen) > 2 else 3)
    floor = 0 if low >= 0 else _rounded(low - room, math.floor)
    ceiling = _rounded(high + room, math.ceil)
    suite.expect_column_values_to_be_between(name, floor, ceiling, mostly=mostly)
    # The median of a code or of a handful of values jumps, so it says nothing.
    if all(b["distinct"] > ROWS_FOR_A_KEY and b["numbers"] == b["filled"] for b in seen):
        least, most = min(b["median"] for b in seen), max(b["median"] for b in seen)
        if least > (high - low) / 50:
            ends = _rounded(least / 3, math.floor), _rounded(most * 3, math.ceil)
            suite.expect_column_median_to_be_between(name, *ends)
    return True


def _drifts(seen: list[Any]) -> bool:
    return max(batch["low"] for batch in seen) > min(batch["high"] for batch in seen)


def _categories(seen: list[Any], filled: int) -> list[str]:
    """The values of a column that draws on a short list, the same for every batch."""
    if any(batch["values"] is None for batch in seen):
        return []
    sets = [set(batch["values"]) - {None} for batch in seen]
    values = set.union(*sets)
    is_steady = set.intersection(*sets) if len(seen) > 1 else len(values) > 1
    is_short = len(values) <= min(MOST_CATEGORIES, filled / ROWS_PER_CATEGORY)
    return sorted(values) if is_steady and is_short else []


def _share(value: float) -> float:
    return max(math.floor(round(value * 100, 6)) / 100, 0)


def _rounded(value: float, direction: Any) -> float:
    """To two significant digits, outwards."""
    if abs(value) < 1 / _BEYOND_AMOUNTS:
        return 0
    digits = 1 - math.floor(math.log10(abs(value)))
    rounded = round(direction(value * 10**digits) / 10**digits, digits)
    return int(rounded) if rounded == int(rounded) else rounded
