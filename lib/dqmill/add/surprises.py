"""Columns of single files that must not go the way of their header."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
from dqmill.add.layouts import SAMPLE_ROWS, Layout
from dqmill.add.samples import NUMBER, TEXT, Sample
from dqmill.clean import DROP, quoted
from dqmill.values import currency_of, fold, words_of

_DEBITS = frozenset(words_of("d db dr debit soll debe"))
_CREDITS = frozenset(words_of("c cr credit haben haber"))
# Of a column's cells, the share that other files have under another header, and under its own.
_MOVED, _STAYED = 0.5, 0.1
_FEWEST_ROWS = 3


class Surprise(NamedTuple):
    why: str
    suggestion: str = ""
    needs_own_row: bool = False


class _Use(NamedTuple):
    """A header in a file. It `is_settled` if an earlier `dq add` or a person decided it."""

    file: str
    header: str
    column: str
    cells: pa.ChunkedArray
    is_settled: bool


def find_surprises(
    layouts: Sequence[Layout], mapped: Sequence[Sequence[str | None]], arriving: Collection[str]
) -> dict[tuple[str, str], Surprise]:
    """By file and header. `mapped` has each layout's columns, or None where it is undecided."""
    texts: dict[tuple[str, ...], list[_Use]] = defaultdict(list)
    signs, currencies = list[_Use](), list[_Use]()
    for layout, columns in zip(layouts, mapped, strict=True):
        pairs = list(zip(layout.samples, columns, strict=True))
        has_numbers = any(one.family == NUMBER and to not in (None, DROP) for one, to in pairs)
        for place, (sample, column) in enumerate(pairs):
            if column is None or sample.family != TEXT:
                continue
            uses = []
            for part in layout.parts:
                assert part.table
                is_settled = place in layout.fixed and part.name not in arriving
                cells = part.table.columns[place]
                uses.append(_Use(part.name, sample.header, column, cells, is_settled))
            texts[tuple(layout.headers)] += uses
            if column == DROP and has_numbers:
                signs += uses * _holds_signs(sample)
                currencies += uses * _holds_currencies(sample)
    found = [*_credits(signs), *_other_currencies(currencies)]
    found += (pair for uses in texts.values() for pair in _exchanged(uses))
    return {(use.file, use.header): surprise for use, surprise in found if not use.is_settled}


def _holds_signs(sample: Sample) -> bool:
    """Single letters are also grades and parties, so the header has to name both sides."""
    marks, words = set(map(_mark, sample.counts)), set(words_of(sample.header))
    is_named = bool(words & _DEBITS and words & _CREDITS)
    return marks <= _DEBITS | _CREDITS and (is_named or any(len(mark) > 1 for mark in marks))


def _holds_currencies(sample: Sample) -> bool:
    return all(currency_of(cell.strip()) for cell in sample.counts)


def _mark(cell: str) -> str:
    return "".join(words_of(cell))


def _values(use: _Use) -> list[str]:
    return list(use.cells.drop_null().unique().to_pylist())


def _credits(uses: list[_Use]) -> Iterator[tuple[_Use, Surprise]]:
    marked = [use for use in uses if _CREDITS.intersection(map(_mark, _values(use)))]
    why = "It marks credits. Without it they would count as debits, so give it a column."
    if not any(use.is_settled for use in marked):
        yield from ((use, Surprise(why)) for use in marked)


def _other_currencies(uses: list[_Use]) -> Iterator[tuple[_Use, Surprise]]:
    named = [{one for cell in _values(use) if (one := currency_of(cell.strip()))} for use in uses]
    usual = {one for use, own in zip(uses, named, strict=True) if use.is_settled for one in own}
    counts = Counter(one for own in named for one in sorted(own))
    usual = usual or {one for one, _ in counts.most_common(1)}
    for use, own in zip(uses, named, strict=True):
        if others := own - usual:
            why = f"It says that some amounts are in {min(others)}, and others in {min(usual)}."
            yield use, Surprise(f"{why} Give it a column, or they would be mixed.")


def _exchanged(uses: list[_Use]) -> Iterator[tuple[_Use, Surprise]]:
    """Two columns of a file that have each other's values, by the files with the same headers."""
    if all(use.is_settled for use in uses):
        return
    by_file, files_with = defaultdict(list), defaultdict[str, Counter[str]](Counter)
    for use in uses:
        counts = Counter(map(fold, use.cells[:SAMPLE_ROWS].drop_null().to_pylist()))
        by_file[use.file].append((use, counts))
        for value in counts:
            files_with[value][use.header] += 1
    found = []
    for columns in by_file.values():
        homes = {use.header: _home(use, counts, columns, files_with) for use, counts in columns}
        column_of = {use.header: use.column for use, _ in columns}
        for use, _ in columns:
            home = homes[use.header]
            if home and homes.get(home) == use.header and use.column != column_of[home]:
                found.append((use, home, column_of[home]))
    # Of two new files, either may be the one that is wrong.
    is_tied = {use.file for use, *_ in found if not use.is_settled} == by_file.keys()
    for use, home, column in found:
        why = f"In other files its values stand under {quoted(home)}."
        yield use, Surprise(why, "" if is_tied else column, needs_own_row=is_tied)


def _home(
    use: _Use,
    counts: Counter[str],
    beside: list[tuple[_Use, Counter[str]]],
    files_with: dict[str, Counter[str]],
) -> str | None:
    """The other header under which other files have this column's values, if not under its own."""

    def share(header: str, own: Counter[str]) -> float:
        known = (n for value, n in counts.items() if files_with[value][header] > (value in own))
        return sum(known) / counts.total()

    if counts.total() < _FEWEST_ROWS or share(use.header, counts) > _STAYED:
        return None
    headers = {header for value in counts for header in files_with[value]}
    shares = [(share(one.header, own), one.header) for one, own in beside if one.header in headers]
    best, header = max(shares)
    return header if best >= _MOVED else None
