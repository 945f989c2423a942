"""Drafts a suite from batches that are known to be good.

The next batch will differ from these, so each range leaves room, and whatever drifts from batch
to batch (dates, running numbers) gets a type and no range.
"""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from dqmill.core import DqError
from dqmill.drafts.figures import COUNTS, MOST_CATEGORIES, Figures, ProfileRules
from dqmill.drafts.formats import AN_AMOUNT, Shape, shapes_of
from dqmill.drafts.keys import references
from dqmill.drafts.ranges import drifts, range_of, rounded
from dqmill.notes import say
from dqmill.rules import Report, Source, Suite, TableResult, listed
from dqmill.values import FILLER_DATE, NOT_AVAILABLE, PLACEHOLDER, SPREADSHEET_ERROR, is_code_column

ROWS_PER_CATEGORY = 10
# Fewer values than this can all differ, or all be of one length, by chance.
ROWS_FOR_A_KEY = 50
SPARE_BLANKS = 0.1
SPARE_ODD_VALUES = 0.02
# A shape that fewer values than this must fit says nothing.
_LEAST_SHARE = 0.1
# Fillers are ordinary in a column where more of a good batch's values than this are such.
_RARE_FILLERS = 0.1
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
        for_blanks = list(_for_blanks_and_keys(found, seen[found], rows))
        drafted, lacks_range = _for_values(found, seen[found], rows, spelt[found])
        for_fillers = _for_fillers(found, seen[found], [*for_blanks, *drafted])
        suite.expectations += [*for_blanks, *for_fillers, *drafted]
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


def _for_fillers(
    name: str, seen: list[Figures], drafted: list[Expectation]
) -> Iterator[Expectation]:
    """Against the fillers that the good batches seldom have, and that `drafted` would let by."""
    binding = (each for each in drafted if each["kwargs"].get("mostly", 1))
    demands = {re.sub("expect_column_value(s_to)?_", "", each["type"]) for each in binding}

    def is_rare(count: str) -> bool:
        return all(batch[count] <= _RARE_FILLERS * batch["filled"] for batch in seen)

    def against(demand: str, notes: str, **arguments: Any) -> Expectation:
        return _expect(f"column_values_to_{demand}", column=name, **arguments) | {"notes": notes}

    if "not_be_null" not in demands and is_rare("not_available"):
        yield against("not_be_in_set", "No failed look-up", value_set=[NOT_AVAILABLE], mostly=0.5)
    if "be_in_set" in demands:
        return
    takes_words = demands <= {"not_be_null", "be_unique", "lengths_to_be_between"}
    lost = [SPREADSHEET_ERROR] * (takes_words and is_rare("errors"))
    if (takes_words or not _is_quantity(seen, drafted)) and is_rare("filler_dates"):
        lost.append(FILLER_DATE)
    if lost:
        notes = "No spreadsheet error, or date such as 1900-01-01"
        yield against("not_match_regex_list", notes, regex_list=lost, mostly=0.5)
    # Much of a column may be withheld in an ordinary batch, and all of a few cells.
    is_full = "not_be_null" in demands and all(b["filled"] >= ROWS_FOR_A_KEY for b in seen)
    if takes_words and is_full and is_rare("placeholders"):
        notes = "No placeholder, such as Unknown"
        yield against("not_match_regex", notes, regex=PLACEHOLDER, mostly=_LEAST_SHARE)


def _is_quantity(seen: list[Figures], drafted: list[Expectation]) -> bool:
    """Numbers that all have eight digits may be dates."""
    total = _totals(seen)
    lengths = {batch[end] for batch in seen if batch["filled"] for end in ("shortest", "longest")}
    is_plain = total["numbers"] > total["filled"] / 2 and lengths != {len("YYYYMMDD")}
    return is_plain or any(each.get("notes") == AN_AMOUNT for each in drafted)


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
