"""Noticing a file that the table has already: in a new edition, another format, or as a summary."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from math import comb
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.add.draft import Draft
from dqmill.add.samples import NUMBER, Sample
from dqmill.add.scripts import Dating
from dqmill.add.wording import meaning_of
from dqmill.clean import READ, Part, file_answer
from dqmill.tables import amounts_of, significant_digits
from dqmill.values import cell_kind

# Two rosters of one force share most rows by right, but a person has to say so.
_MOST_ROWS = 0.8
# A file that comes again under its old name is a correction, unless nearly all of it is new.
_MOST_ROWS_OF_A_NAMESAKE = 0.2
_FEWEST_ROWS, _FEWEST_COLUMNS = 5, 3
_ODDS_AGAINST_CHANCE = 100
_STAMPS = ("download", "export", "extract", "generat", "load", "print", "refresh", "run")
# Rosters of successive years share these dates by right.
_OF_A_LIFE = ("appoint", "birth", "death", "hir")


class _Sum(NamedTuple):
    """A column's, in one table or in those of a file that have the same headers."""

    value: str
    names: frozenset[str]
    header: str
    rows: int


def doubt_repeats(
    parts: Sequence[Part], arriving: Collection[str], renamed: Collection[str], draft: Draft
) -> None:
    """The `renamed` parts came under a name that the table had already."""
    owners: dict[int, Part] = {}
    sizes: dict[str, int] = {}
    for part in sorted(parts, key=lambda part: (part.name in arriving, part.name in renamed)):
        if len(part.headers) < _FEWEST_COLUMNS or file_answer(draft.decisions, part.name) != READ:
            continue
        rows = _distinct_rows(part)
        shared = Counter(owners[row].name for row in rows if row in owners)
        for other, count in shared.most_common(1) if part.name in arriving else ():
            size = min(len(rows), sizes[other])
            if count >= max(_FEWEST_ROWS, _MOST_ROWS * size) or (
                part.name in renamed and count >= _MOST_ROWS_OF_A_NAMESAKE * size
            ):
                why = f"{count:,} of its rows are in {other} too. To read both counts them twice."
                draft.put("file", None, file=part.name, why=why)
        sizes[part.name] = len(rows)
        owners |= dict.fromkeys(rows, part)


def dating_of(
    cleaners: Mapping[str, str | None], samples: Mapping[str, Sequence[Sample]]
) -> Dating | None:
    """Rows go by the most varied of their dates. One such as `extract_date` is not theirs."""
    dates = [column for column, cleaner in cleaners.items() if "date" in (cleaner or "")]
    stamps = [name for name in dates if _has_word(name, _STAMPS)]
    dates = [name for name in dates if not _has_word(name, _STAMPS + _OF_A_LIFE)]
    counters = [name for name in cleaners if any(map(_counts_rows, samples.get(name, ())))]
    days = {name: sum(len(one.counts) for one in samples.get(name, ())) for name in dates}
    day = max(dates, key=days.__getitem__, default=None)
    return Dating(day, stamps + counters) if day else None


def _has_word(name: str, starts: tuple[str, ...]) -> bool:
    return any(word.startswith(starts) for word in meaning_of(name))


def _counts_rows(sample: Sample) -> bool:
    """A sample of several files starts again with each."""
    numbers = sample.quantities
    is_counting = sample.family == NUMBER and len(numbers) > 1 and numbers[0] in (0, 1)
    return bool(is_counting and not sample.fractions and np.mean(np.diff(numbers) > 0) > _MOST_ROWS)


def doubt_summaries(parts: Sequence[Part], arriving: Collection[str], draft: Draft) -> None:
    """A summary has the sum of the records in fewer rows. The newcomer is the one in doubt."""
    by_file = defaultdict(list)
    for part in parts:
        if part.table and file_answer(draft.decisions, part.name) == READ:
            by_file[part.path].append(part)
    scopes = [list(_sums_of(tables)) for tables in by_file.values()]
    for scope in [*scopes, list(chain.from_iterable(scopes))]:
        for summary, records in _summaries_among(scope):
            is_new = not summary.names.isdisjoint(arriving)
            doubted, other = (summary, records) if is_new else (records, summary)
            why = (
                f"Its {doubted.header} adds up to the same as {other.header} in "
                f"{min(other.names)}{' and the tables like it' * (len(other.names) > 1)}. "
                "If one sums up the other, to read both counts the amounts twice."
            )
            for name in doubted.names.intersection(arriving):
                draft.put("file", None, file=name, why=why)


def _summaries_among(sums: Sequence[_Sum]) -> Iterator[tuple[_Sum, _Sum]]:
    """Each with its records. The more sums there are, the more digits must agree."""
    by_value = defaultdict(list)
    for one in sums:
        if 10 ** significant_digits(float(one.value)) >= _ODDS_AGAINST_CHANCE * comb(len(sums), 2):
            by_value[one.value].append(one)
    for equal in by_value.values():
        records = max(equal, key=lambda one: one.rows)
        for one in equal:
            if 2 * one.rows <= records.rows and one.names.isdisjoint(records.names):
                yield one, records


def _sums_of(tables: Sequence[Part]) -> Iterator[_Sum]:
    alike = defaultdict(list)
    for part in tables:
        for header, total, rows in _column_sums(part):
            alike[tuple(part.headers), header].append((part.name, total, rows))
    for (_, header), columns in alike.items():
        for some in [[column] for column in columns] + [columns] * (len(columns) > 1):
            names, totals, counts = zip(*some, strict=True)
            yield _Sum(f"{sum(totals):.2f}", frozenset(names), header, sum(counts))


def _column_sums(part: Part) -> Iterator[tuple[str, float, int]]:
    """With the first decimal mark that leaves most of a column readable."""
    assert part.table
    for header, column in zip(part.headers, part.table.columns, strict=True):
        first = column[:_FEWEST_ROWS].to_pylist()
        for mark in ".," if "number" in map(cell_kind, filter(None, first)) else "":
            amounts = amounts_of(column, mark)
            rows = int(np.count_nonzero(~np.isnan(amounts)))
            if 2 * rows > len(column) - column.null_count:
                yield header, float(np.nansum(amounts)), rows
                break


def _distinct_rows(part: Part) -> set[int]:
    assert part.table
    columns = [column.cast(pa.string()) for column in part.table.columns]
    joined = pc.binary_join_element_wise(*columns, "\x1f", null_handling="replace")
    return set(map(hash, joined.to_pylist()))
