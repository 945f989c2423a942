"""Faults that no one metric shows: a period that repeats, two columns swapped, a total that falls.

Each is judged against the last two periods, so that a lasting change is found once and the
return from a fault not at all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from dqmill.history.points import MIN_PERIODS, Comparison, shown
from dqmill.history.segments import RECENT, Totals
from dqmill.rules import Status

_MOST_TOLD = 5
# Snapshots of a table that seldom changes are copies by right.
_DISTINCT_BATCHES, _DISTINCT_PERIODS = 0.75, 0.9
# The figures of fewer rows can meet those of some earlier period by chance.
_TELLING_ROWS = 5
# A swap must explain most of a move, and the move must be several times the usual one.
_SWAP_GAIN, _SWAP_MOVE, _LEAST_MOVE = 4, 4, 0.1
_USUAL_GAP, _MANY_COLUMNS = 0.6, 100
_NUMBER_METRICS = ("mean", "median", "std_dev")
_TEXT_METRICS = ("num_unique", "avg_str_len", "top_freq")
# Of a running total's steps, the least share that rise and the greatest that fall.
_RISING, _FALLING, _MIN_STEPS = 0.3, 0.03, 6
# Publishers correct their totals by a little, or by twice what they have before.
_SMALL_SHARE, _SMALL_COUNT, _LARGE_TOTAL = 0.02, 5, 100
_ROUNDING = 1e-9


@dataclass
class Incident:
    rule: str
    column: str | None
    expected: str
    found: str
    # The columns whose metrics it would upset. None stands for all of them and the row count.
    explains: Sequence[str] | None = None
    segments: Sequence[str] = ()
    status: Status = "fail"


def first_few(phrases: Sequence[str]) -> str:
    more = f" and {len(phrases) - _MOST_TOLD:,} more" if len(phrases) > _MOST_TOLD else ""
    return ", ".join(phrases[:_MOST_TOLD]) + more


def repeats(case: Comparison, noun: str) -> Iterator[Incident]:
    """Yesterday's rows, sent again, are as usual as rows can be."""
    current, is_batch = case.current, noun == "batch"
    numeric = {column for metric, column in current.values if metric == "mean"}
    # Ids may be issued anew, so where there are enough numbers they decide.
    columns = numeric if numeric and current.rows >= _TELLING_ROWS else None
    earlier = {point.figures(columns): point for point in case.before}
    twin = earlier.get(current.figures(columns))
    share = _DISTINCT_BATCHES if is_batch else _DISTINCT_PERIODS
    if not twin or len(earlier) < max(MIN_PERIODS, share * len(case.before)):
        return
    if is_batch or twin is case.before[-1] or (columns and len(earlier) == len(case.before)):
        rule = "duplicate-batch" if is_batch else "duplicate-period"
        expected = f"a {noun} must differ from those before it"
        yield Incident(rule, None, expected, f"every metric is the same as in {twin.label}")


def swaps(totals: Totals, case: Comparison) -> Iterator[Incident]:
    def profiles(metrics: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        names = [name for metric, name in case.current.values if metric == metrics[0] and name]
        figures = [
            [[point.values.get((metric, name)) or 0 for name in names] for metric in metrics]
            for point in [*case.before[-RECENT:], case.current]
        ]
        return np.array(figures, float), names

    if totals.is_panel and totals.column:
        # A segment that is closed for the day says nothing of its columns.
        is_open = (totals.rows[-3:] > 0).all(axis=0)
        yield from _swaps(totals.sums[-RECENT - 1 :, is_open], totals.measures)
    else:
        yield from _swaps(*profiles(_NUMBER_METRICS))
    yield from _swaps(*profiles(_TEXT_METRICS))


def _swaps(figures: np.ndarray, names: Sequence[str]) -> Iterator[Incident]:
    """`figures` are by period, by any features of a column, and by column."""
    if not figures.size:
        return
    sizes = np.arcsinh(np.nan_to_num(figures))
    now, past = sizes[-1], sizes[:-1]
    usual_move = np.median(np.abs(np.diff(past, axis=0)).mean(axis=1), axis=0)
    move = np.abs(now - past[-2:]).mean(axis=1).min(axis=0)
    # The more pairs there are, the further the luckiest goes.
    caution = 1 + max(np.log10(len(names) / _MANY_COLUMNS), 0)
    moved = np.flatnonzero(move > caution * np.maximum(_SWAP_MOVE * usual_move, _LEAST_MOVE))
    taken: set[int] = set()
    for one in moved.tolist():
        # How far each column is from this one's last figures, and this one from each column's.
        from_its_last = np.abs(now - past[-1][:, [one]]).mean(axis=0)
        from_their_last = np.abs(now[:, [one]] - past[-1]).mean(axis=0)
        fits = _SWAP_GAIN * from_its_last < np.minimum(move, move[one])
        fits &= move > usual_move
        # Columns that are usually alike, as in a survey, trade figures by chance.
        usual_gap = np.median(np.abs(past - past[:, :, [one]]).mean(axis=1), axis=0)
        fits &= usual_gap > _USUAL_GAP * move[one]
        fits &= from_their_last < np.minimum(move[one], _SWAP_MOVE * usual_move + _LEAST_MOVE)
        other = int(np.where(fits, from_its_last + from_their_last, np.inf).argmin())
        if fits.any() and taken.isdisjoint({one, other}):
            taken |= {one, other}
            pair = [names[at] for at in sorted({one, other})]
            found = f"{pair[0]} and {pair[1]} each hold what the other did"
            yield Incident("columns-swapped", pair[0], "columns must not swap", found, pair)


def falls(totals: Totals) -> Iterator[Incident]:
    """A running total is a sum that has often risen, and next to never fallen."""
    sums = _carried_on(totals.sums[:-1])
    steps, before = np.diff(sums, axis=0), np.fmin(sums[-1], sums[-2])
    counted = (~np.isnan(steps) & (sums[1:] > 0)).sum(axis=(0, 1))
    is_total = (
        (counted >= _MIN_STEPS)
        & ~(sums < 0).any(axis=(0, 1))
        & ((steps > 0).sum(axis=(0, 1)) >= _RISING * counted)
        & ((steps < 0).sum(axis=(0, 1)) <= _FALLING * counted)
    )
    drop = before - totals.sums[-1]
    has_fallen = is_total & (drop > _ROUNDING * before)
    if not has_fallen.any():
        return
    corrections = np.where((steps < 0) & (sums[:-1] >= _LARGE_TOTAL), -steps / sums[:-1].clip(1), 0)
    # The largest may have been a fault itself.
    usual = np.sort(corrections.reshape(-1, len(totals.measures)), axis=0)[-2]
    is_gross = (drop > np.maximum(_SMALL_SHARE, 2 * usual) * before) & (drop > _SMALL_COUNT)
    is_unheard_of = len(steps) >= 2 * RECENT and not (steps < 0)[..., is_total].any()
    is_wrong = has_fallen & (is_gross | is_unheard_of)
    fallen = is_wrong if is_wrong.any() else has_fallen
    told = [
        f"{totals.measures[measure]} fell from {shown(before[segment, measure])} to "
        + shown(totals.sums[-1, segment, measure])
        + (f" for {shown(totals.segments[segment])}" if totals.column else "")
        for segment, measure in np.argwhere(fallen)
    ]
    measures = totals.measures_among(fallen)
    yield Incident(
        *("total-fell", measures[0], "a running total must not fall", first_few(told), measures),
        segments=totals.segments_among(fallen.any(axis=1)) if totals.column else (),
        status="fail" if is_wrong.any() else "warn",
    )


def _carried_on(sums: np.ndarray) -> np.ndarray:
    """A total stands through the periods in which its segment has no rows."""
    periods = np.arange(len(sums))[:, None, None]
    latest = np.maximum.accumulate(np.where(np.isnan(sums), 0, periods), axis=0)
    return np.take_along_axis(sums, latest, axis=0)
