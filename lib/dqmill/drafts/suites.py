"""Drafts a suite from batches that are known to be good.

The next batch will differ from these, so each range leaves room, and whatever drifts from batch
to batch (dates, running numbers) gets a type and no range.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from dqmill.core import DqError
from dqmill.drafts.figures import COUNTS, MOST_CATEGORIES, Figures, ProfileRules
from dqmill.drafts.formats import Shape, shapes_of
from dqmill.drafts.keys import references
from dqmill.drafts.ranges import drifts, range_of, rounded
from dqmill.notes import say
from dqmill.rules import Report, Source, Suite, TableResult, listed
from dqmill.values import is_code_column

ROWS_PER_CATEGORY = 10
# Fewer values than this can all differ, or all be of one length, by chance.
ROWS_FOR_A_KEY = 50
SPARE_BLANKS = 0.1
SPARE_ODD_VALUES = 0.02
# A shape that fewer values than this must fit says nothing.
_LEAST_SHARE = 0.1
# An entry of a suite's JSON.
Expectation = dict[str, Any]


def draft_suite(name: str, batches: list[Source], measured: ProfileRules, report: Report) -> Suite:
    """`report` is that of checking the batches with `measured`."""
    if not report.tables:
        raise DqError("There is nothing to learn from.", advice="Give at least one good batch.")
    if not report.success:
        raise DqError(f"These are not all good batches.\n{report.text(passed=False)}")
    profiles, rows = list(map(measured.figures, batches)), [table.rows for table in report.tables]
    shared = [name for name in profiles[0] if all(name in found for found in profiles)]
    seen = {found: [profile[found] for profile in profiles] for found in shared}
    spelt = _cells(measured, batches, [found for found in shared if _may_be_spelt(seen[found])])
    suite, unbounded = Suite(name), []
    suite.expectations += _for_table(report.tables, shared)
    for found in shared:
        suite.expectations += _for_blanks_and_keys(found, seen[found], rows)
        drafted, lacks_range = _for_values(found, seen[found], rows, spelt[found])
        suite.expectations += drafted
        unbounded += [found] * lacks_range
    suite.expectations += [
        _expect("column_values_to_be_present_in_other_table", **reference._asdict())
        for reference in references(batches, shared)
    ]
    if unbounded:
        names = listed(unbounded, len(unbounded))
        say(f"These numbers and dates are left without a range: {names}.")
    return suite


def _expect(kind: str, **arguments: Any) -> Expectation:
    return {"type": f"expect_{kind}", "kwargs": arguments}


def _may_be_spelt(seen: list[Figures]) -> bool:
    total = _totals(seen)
    is_plain = total["filled"] in (total["numbers"], total["dates"])
    return total["with_digits"] > total["filled"] / 2 and not is_plain


def _cells(
    measured: ProfileRules, batches: list[Source], names: list[str]
) -> dict[str, list[pa.ChunkedArray]]:
    """These columns' filled cells in each batch."""
    found = defaultdict(list)
    for batch in batches if names else ():
        if (cells := measured.cells(batch, names)) is not None:
            for name in names:
                if len(filled := cells[name].drop_null()):
                    found[name].append(filled)
    return found


def _for_table(tables: list[TableResult], shared: list[str]) -> Iterator[Expectation]:
    if all(table.header == shared for table in tables):
        yield _expect("table_columns_to_match_ordered_list", column_list=shared)
    else:
        yield _expect("table_columns_to_match_set", column_set=shared, exact_match=False)
    fewest, most = min(t.rows for t in tables), max(t.rows for t in tables)
    # The more the sizes have varied, and the less is known of them, the wider the range.
    room = (1.6 if len(tables) > 2 else 3) * math.sqrt(most / fewest)
    low, high = rounded(fewest / room, math.floor), rounded(most * room, math.ceil)
    ends = {"min_value": max(int(low), 1), "max_value": math.ceil(high)}
    yield _expect("table_row_count_to_be_between", **ends)


def _totals(seen: list[Figures]) -> dict[str, int]:
    return {key: sum(batch[key] for batch in seen) for key in COUNTS}


def _is_key(total: dict[str, int]) -> bool:
    is_distinct = total["distinct"] == total["filled"] >= ROWS_FOR_A_KEY
    return is_distinct and total["dates"] < total["filled"] and not total["fractions"]


def _chance(rows: Sequence[int]) -> float:
    """Chance alone moves a small batch further than a large one."""
    return 2 / min(rows)


def _for_blanks_and_keys(name: str, seen: list[Figures], rows: list[int]) -> Iterator[Expectation]:
    blank = max(1 - batch["filled"] / count for batch, count in zip(seen, rows, strict=True))
    is_key = _is_key(_totals(seen))
    if is_key and not blank:
        yield _expect("column_values_to_not_be_null", column=name)
    elif (mostly := _share(1 - 2 * blank - SPARE_BLANKS - _chance(rows))) > 0.3:
        yield _expect("column_values_to_not_be_null", column=name, mostly=mostly)
    if is_key and is_code_column(name):
        yield _expect("column_values_to_be_unique", column=name)


def _for_values(
    name: str, seen: list[Figures], rows: list[int], spelt: list[pa.ChunkedArray]
) -> tuple[list[Expectation], bool]:
    """With whether the column holds numbers or dates, and gets no range."""
    seen = [batch for batch in seen if batch["filled"]]
    if not seen:
        return [], False
    total, mostly = _totals(seen), _share(1 - SPARE_ODD_VALUES - _chance(rows))
    is_numeric = total["numbers"] >= 0.995 * total["filled"] and not total["codes"]
    is_code = is_code_column(name) and not total["fractions"]
    # Where a column is declared to be text, no expectation of another type can pass.
    is_text = any(batch["type"] == "text" for batch in seen)

    def each(demand: str, **arguments: Any) -> list[Expectation]:
        return [_expect(f"column_values_to_be_{demand}", column=name, **arguments)]

    if total["dates"] == total["filled"]:
        if is_text:
            return each("between", min_value="0001-01-01"), True
        return each("of_type", type_="datetime"), True
    is_all_numbers = is_numeric and total["numbers"] == total["filled"]
    if is_all_numbers and (_is_key(total) or is_code or drifts(_ends(seen))):
        if is_text:
            return each("between", min_value=-sys.float_info.max), True
        return each("in_type_list", type_list=["int", "float"]), True
    if is_numeric and not is_code:
        ranges = list(_for_range(name, [batch for batch in seen if batch["numbers"]], mostly))
        return ranges, not ranges
    if spelt and (shapes := shapes_of(spelt)):
        kept = [(shape, _share(shape.share * mostly)) for shape in shapes]
        kept = [(shape, least) for shape, least in kept if least >= _LEAST_SHARE]
        drafted = [_for_shape(name, shape, least) for shape, least in kept]
        return drafted, not any(shape.is_range for shape, _ in kept)
    if values := _categories(seen, total["filled"]):
        return each("in_set", value_set=values, mostly=mostly), is_numeric
    return list(_for_lengths(name, seen, mostly)), is_numeric


def _for_shape(name: str, shape: Shape, mostly: float) -> Expectation:
    arguments = {"column": name, shape.kind: shape.form, "mostly": mostly}
    notes = {"notes": shape.meaning} if shape.meaning else {}
    return _expect(f"column_values_to_match_{shape.kind}", **arguments) | notes


def _for_lengths(name: str, seen: list[Figures], mostly: float) -> Iterator[Expectation]:
    if sum(batch["filled"] for batch in seen) >= ROWS_FOR_A_KEY:
        shortest, longest = min(b["shortest"] for b in seen), max(b["longest"] for b in seen)
        low, high = (shortest, longest) if shortest == longest else (shortest // 2, longest * 2)
        ends = {"min_value": low, "max_value": high}
        yield _expect("column_value_lengths_to_be_between", column=name, **ends, mostly=mostly)


def _for_range(name: str, seen: list[Figures], mostly: float) -> Iterator[Expectation]:
    if not (allowed := range_of(_ends(seen))):
        return
    ends = {"min_value": allowed[0], "max_value": allowed[1]}
    yield _expect("column_values_to_be_between", column=name, **ends, mostly=mostly)
    # The median of a code or of a handful of values jumps, so it says nothing.
    if all(b["distinct"] > ROWS_FOR_A_KEY and b["numbers"] == b["filled"] for b in seen):
        least, most = min(b["median"] for b in seen), max(b["median"] for b in seen)
        if least > (max(b["high"] for b in seen) - min(b["low"] for b in seen)) / 50:
            low, high = rounded(least / 3, math.floor), rounded(most * 3, math.ceil)
            yield _expect("column_median_to_be_between", column=name, min_value=low, max_value=high)


def _ends(seen: list[Figures]) -> list[tuple[float, float]]:
    return [(batch["low"], batch["high"]) for batch in seen]


def _categories(seen: list[Figures], filled: int) -> list[str]:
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
