"""Running a cleaner on a column in batches, with the result and messages of the whole column.

The cleaner runs on each share of the distinct values in turn. Before them stands the evidence: a
few values, weighted, from which it settles just what it would from all. What it has to report is
put off, and told once for all shares.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from itertools import accumulate, pairwise
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.clean.column_types import stack_column
from dqmill.clean.distinct import Distinct, Found, Tally
from dqmill.clean.shares import Share, Shares
from dqmill.core import DqError
from dqmill.tables import Batches, Column, NeedsAllRows, in_one_batch

Cleaner = TypeVar("Cleaner", bound=Callable[..., Any])
Evidence = Callable[[Shares], Tally]

# An error holds this many of the refused values. It counts them all.
MOST_REPORTED_VALUES = 100_000


def also_in_batches(evidence: Evidence | None = None) -> Callable[[Cleaner], Cleaner]:
    """For a cleaner that works through `Distinct`. One that settles anything needs `evidence`."""

    def decorate(cleaner: Cleaner) -> Cleaner:
        first = next(iter(inspect.signature(cleaner).parameters))

        @wraps(cleaner)
        def run(*arguments: Any, **options: Any) -> Any:
            if not arguments and first in options:
                arguments = (options.pop(first),)
            refuse_one_batch()
            if not (arguments and isinstance(column := arguments[0], Column)):
                return cleaner(*arguments, **options)
            return _cleaned(column, lambda part: cleaner(part, *arguments[1:], **options), evidence)

        return cast(Cleaner, run)

    return decorate


def by_kind(kinds_of: Callable[[pa.Array], "pa.Array | Sequence[str]"]) -> Evidence:
    """The first value of each kind stands for all, where values of a kind prove the same."""

    def evidence(shares: Shares) -> Tally:
        found, kinds = Tally.none(), pa.array([], pa.large_string())
        for share in shares:
            own = pa.array(kinds_of(share.tally.values), pa.large_string())
            kinds = pa.concat_arrays([kinds, own])
            found, codes = Tally.joined([found, share.tally]).grouped(kinds, count_values=True)
            kinds = kinds.take(np.unique(codes, return_index=True)[1])
        return found

    return evidence


def by_sample(step_for: Callable[[int], int]) -> Evidence:
    """Every so many of the values, in the order in which they first occur."""

    def evidence(shares: Shares) -> Tally:
        firsts = [share.tally.firsts for share in shares]
        every = np.concatenate(firsts)
        firsts.clear()
        every.sort()
        wanted = every[:: step_for(len(every))].copy()
        tallies = (share.tally for share in shares)
        found = Tally.joined([t.take(np.flatnonzero(np.isin(t.firsts, wanted))) for t in tallies])
        return found.take(found.firsts.argsort())

    return evidence


class _OfShare(Distinct):
    """The evidence, which carries the weight of the whole column, and then a share's values."""

    def __init__(self, column: Column, shares: Shares, evidence: Tally | None, own: Tally) -> None:
        weighed = own if evidence is None else evidence
        self._own, self._start = own, 0 if evidence is None else len(evidence)
        self.array = own.values if evidence is None else Tally.joined([evidence, own]).values
        self.codes = pa.array(np.arange(len(self.array), dtype=np.int32))
        self.series = pd.Series(index=pd.RangeIndex(len(self.array)), name=column.name, dtype=float)
        self._describe(column)
        unweighed = (0, len(self.array) - len(weighed))
        self.counts = np.pad(weighed.rows, unweighed)
        self.spellings = np.pad(weighed.spellings, unweighed)
        self._weighed = weighed
        self.held = shares.has_fractions, shares.has_text
        self.reports: list[tuple[Tally, Callable[[Found], None]]] = []

    def sample(self, step_for: Callable[[int], int]) -> list[str]:
        return self._weighed.values[:: step_for(len(self._weighed))].to_pylist()

    def count_spellings(self, places: np.ndarray) -> int:
        return int(self._weighed.spellings[places[places < len(self._weighed)]].sum())

    def report(self, places: "Sequence[int] | np.ndarray", tell: Callable[[Found], None]) -> None:
        own = np.asarray(places, np.int64) - self._start
        self.reports.append((self._own.take(own[own >= 0]), tell))


def _cleaned(column: Column, cleaner: Callable[[Distinct], Any], gather: Evidence | None) -> Any:
    shares = Shares(column)
    evidence = gather(shares) if gather and shares.count > 1 else None
    reports: dict[int, tuple[_Reported, Callable[[Found], None]]] = {}
    like: Any = None

    def results_of(share: Share) -> tuple[pd.DataFrame, np.ndarray]:
        nonlocal like
        result = cleaner(distinct := _OfShare(column, shares, evidence, share.tally))
        like = result.take([])
        for turn, (tally, tell) in enumerate(distinct.reports):
            reports[turn] = (reports[turn][0] if turn in reports else _Reported()).add(tally), tell
        return pd.DataFrame(result), share.codes + len(result) - len(share.tally)

    cleaned = shares.spread(results_of)
    for reported, tell in reports.values():
        if reported.rows:
            tell(reported.found(column))
    if isinstance(like, pd.Series):
        cleaned = cleaned[cleaned.columns[0]].rename(column.name)
    cleaned.attrs = like.attrs
    return cleaned


class _Reported:
    """The values of one report. Of too many, it keeps the first and the commonest."""

    def __init__(self) -> None:
        self._kept, self.rows, self._values = Tally.none(), 0, 0

    def add(self, tally: Tally) -> "_Reported":
        self.rows, self._values = self.rows + int(tally.rows.sum()), self._values + len(tally)
        both = Tally.joined([self._kept, tally])
        both, half = both.take(both.firsts.argsort()), MOST_REPORTED_VALUES // 2
        commonest = half + (-both.rows[half:]).argsort(kind="stable")[:half]
        self._kept = both.take(np.append(np.arange(min(half, len(both))), np.sort(commonest)))
        return self

    def found(self, column: Column) -> Found:
        kept, row = self._kept, int(self._kept.firsts[0])
        counts = dict(zip(kept.values.to_pylist(), kept.rows.tolist(), strict=True))
        return Found(counts, self.rows, self._values, row, column.take([row]).index[0])


def refuse_one_batch() -> None:
    if in_one_batch.get():
        raise DqError(
            "Within map_batches, this step would take one batch for the whole table.",
            advice="Run it outside, with .pipe().",
        )


def require_whole(frame: object, step: str) -> None:
    """For a step that looks at a row's neighbours, or counts rows."""
    refuse_one_batch()
    if isinstance(frame, Batches):
        raise NeedsAllRows(step, frame.attrs.get("source"))


def each(step: Callable[..., Any], table: Any, *others: Any) -> Any:
    """A step that goes row by row, on a frame or a Series, or on each batch of one."""
    return table.each(step, *others) if is_in_batches(table) else step(table, *others)


def batches_in(table: Any) -> Iterator[Any]:
    return map(table.batch, range(len(table.sizes))) if is_in_batches(table) else iter([table])


def is_in_batches(table: object) -> bool:
    return isinstance(table, Batches | Column)


def positions_in(table: Any) -> Any:
    if not is_in_batches(table):
        return pd.Series(np.arange(len(table)), table.index)
    ends = np.cumsum([0, *table.sizes])
    return table.alongside(map(pd.Series, map(np.arange, ends, ends[1:])))


def split_by(table: Any, keys: Any) -> dict[Any, Any]:
    """The rows of each key, in the order in which the keys first occur. No key may be blank."""
    if is_in_batches(table):
        return dict(table.split(map(_places_by_key, keys.batches())))
    # Each `take` would first join all the chunks of a column of text.
    places = _places_by_key(keys)
    in_order = table.take(np.concatenate([np.zeros(0, int), *places.values()]))
    ends = pairwise(accumulate(map(len, places.values()), initial=0))
    return {key: in_order.iloc[start:end] for key, (start, end) in zip(places, ends, strict=True)}


def _places_by_key(keys: pd.Series) -> dict[Any, np.ndarray]:
    codes, values = pd.factorize(keys)
    places = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    return dict(zip(values, places, strict=False))


def reunited(pieces: Sequence[Any], table: Any) -> Any:
    """One column for a table's rows, from pieces whose rows are labelled by their positions."""
    if not is_in_batches(table):
        return _in_order(pieces, []).set_axis(table.index)
    ends = np.cumsum(table.sizes)
    by_batch: list[list[tuple[Column, int]]] = [[] for _ in ends]
    # A value of each type, so that every batch gets the type that all pieces can take.
    samples = {}
    for piece in pieces:
        for number, cells in enumerate(piece.batches()):
            if len(cells):
                by_batch[ends.searchsorted(cells.index[0], "right")].append((piece, number))
            if cells.dtype not in samples and cells.count():
                samples[cells.dtype] = cells.dropna().take([0])
    loaded = ([piece.batch(number) for piece, number in own] for own in by_batch)
    return table.alongside(_in_order(own, samples.values()) for own in loaded)


def _in_order(pieces: Sequence[pd.Series], samples: Iterable[pd.Series]) -> pd.Series:
    every = [*pieces, *samples] or [pd.Series()]
    stacked = stack_column([cells.to_frame("cells") for cells in every], "cells")
    return stacked.take(np.concatenate([[], *(cells.index for cells in pieces)]).argsort())
