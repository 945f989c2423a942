"""A segment that vanishes, appears, is renamed, falls to zero or changes its size."""

from collections.abc import Iterator, Sequence

import numpy as np
from dqmill.history.incidents import Incident, first_few
from dqmill.history.points import MIN_PERIODS, shown
from dqmill.history.segments import RECENT, Totals

# A segment that is due so many rows is not absent by chance.
_SURE_ROWS = 15
# Nor does a sum that stays above this reach zero by chance, or do three sums at once.
_SURE_SUM, _SURE_MEASURES = 10, 3
# Nor are all of so many values missing, in a column that few rows fill, such as one of tolls.
_SURE_VALUES = 10
_NEARLY_ALWAYS = 0.85
# Where newcomers arrive in more of the periods than this, one more is no news.
_OPEN_SHARE, _FIRST_WEEK = 0.1, 7
_ROWS_FACTOR, _ROWS_DEVIATIONS, _SUM_FACTOR = 2.5, 6, 20


def turnover(totals: Totals) -> Iterator[Incident]:
    rows, past = totals.rows[-1], totals.rows[:-1] > 0
    is_sure = totals.is_panel | (totals.due >= _SURE_ROWS)
    gone = (rows == 0) & _was_kept_up(past, totals) & is_sure
    first_seen = past.argmax(axis=0)[past.any(axis=0)]
    arrivals = np.unique(first_seen[first_seen >= min(_FIRST_WEEK, len(past) // 2)])
    is_news = len(arrivals) <= _OPEN_SHARE * len(past) or gone.any()
    is_large = totals.is_panel | (rows >= (_SURE_ROWS if len(arrivals) else MIN_PERIODS))
    new = (rows > 0) & ~past.any(axis=0) & is_large & is_news
    if gone.any() and gone.sum() == new.sum():
        pairs = [
            f"{shown(totals.segments[old])} is now {shown(_heir(totals, old, new))}"
            for old in np.flatnonzero(gone).tolist()
        ]
        yield _incident(totals, "renamed", "keep their names", first_few(pairs), gone | new)
        return
    if gone.any():
        found = f"no rows for {_names(totals, gone)}, against {shown(totals.due[gone].sum())}"
        yield _incident(totals, "vanished", "go on having rows", found, gone)
    if new.any():
        found = f"rows for {_names(totals, new)}, which had none before"
        yield _incident(totals, "appeared", "be those of the history", found, new)


def zeros(totals: Totals) -> Iterator[Incident]:
    now, past = np.nan_to_num(totals.sums[-1]), np.nan_to_num(totals.sums[:-1])
    # A sum that takes either sign may pass through zero.
    past = np.where((past < 0).any(axis=0) & (past > 0).any(axis=0), 0, np.abs(past))
    is_open = (totals.rows[-1] > 0) & (totals.is_panel | (totals.due >= _SURE_ROWS))
    # A whole column that is blank or zero is no matter of its segments.
    fell = (now == 0) & is_open[:, None] & now.any(axis=0) & _was_kept_up(past > 0, totals)
    if not totals.is_panel:
        fell &= ~totals.are_rare(_SURE_VALUES)
    at_once = fell.sum(axis=1, keepdims=True) >= _SURE_MEASURES
    fell &= at_once | _was_kept_up(past >= _SURE_SUM, totals)
    if fell.any():
        measures, hit = totals.measures_among(fell), fell.any(axis=1)
        found = f"{first_few(measures)} fell to nothing for {_names(totals, hit)}"
        yield _incident(totals, "zero", "not fall to zero", found, hit, measures)


def sizes(totals: Totals) -> Iterator[Incident]:
    rows, due = totals.rows[-1], totals.due
    if totals.is_panel:
        is_odd = totals.is_fixed & (rows != due) & (rows != totals.rows[-2])
    else:
        whole = totals.rows.sum(axis=1, keepdims=True).clip(1)
        like = (totals.rows / whole * whole[-1])[:-1][-2 * RECENT :]
        is_odd = (rows > _ROWS_FACTOR * like.max(axis=0)) | (rows * _ROWS_FACTOR < like.min(axis=0))
        is_odd &= np.abs(rows - due) > _ROWS_DEVIATIONS * np.sqrt(np.maximum(due, rows))
    is_odd &= (rows > 0) & (due > 0)
    if is_odd.any():
        told = [
            f"{shown(rows[at])} rows for {shown(totals.segments[at])} against {shown(due[at])}"
            for at in np.flatnonzero(is_odd)
        ]
        yield _incident(totals, "rows", "keep their size", first_few(told), is_odd)


def levels(totals: Totals) -> Iterator[Incident]:
    """Among rows that come by chance, one large value would pass for this."""
    now, past = totals.sums[-1], totals.sums[:-1][-2 * RECENT :]
    low, high = np.fmin.reduce(past, axis=0), np.fmax.reduce(past, axis=0)
    is_far = (now > _SUM_FACTOR * high) | ((now > 0) & (now * _SUM_FACTOR < low))
    is_far &= (low >= _SURE_SUM) & (is_far.mean(axis=0) < 1 / 2)
    if totals.is_panel and is_far.any():
        measures, hit = totals.measures_among(is_far), is_far.any(axis=1)
        found = f"{first_few(measures)} moved over {_SUM_FACTOR}-fold for {_names(totals, hit)}"
        yield _incident(totals, "level", "keep their level", found, hit, measures)


def _was_kept_up(held: np.ndarray, totals: Totals) -> np.ndarray:
    """Whether something held in nearly every period like this one, and has not just stopped."""
    like = held[totals.like(-1)][-RECENT:]
    as_a_rule = (like.mean(axis=0) >= _NEARLY_ALWAYS) | held[-RECENT:].all(axis=0)
    # What is missing on every Sunday has not stopped when Monday comes.
    was_due = held[:-1][totals.like(-2)][-MIN_PERIODS:].any(axis=0)
    return as_a_rule & (held[-1] | ~was_due) & held[-_FIRST_WEEK:].any(axis=0)


def _heir(totals: Totals, old: int, new: np.ndarray) -> str:
    """The new segment whose figures are nearest to the old one's last."""
    figures = np.arcsinh(np.nan_to_num(np.dstack([totals.rows[-2:], totals.sums[-2:]])))
    distances = np.abs(figures[1, new] - figures[0, old]).sum(axis=1)
    return totals.segments_among(new)[distances.argmin()]


def _incident(
    totals: Totals,
    kind: str,
    demand: str,
    found: str,
    hit: np.ndarray,
    explains: Sequence[str] | None = None,
) -> Incident:
    expected, names = f"the segments of {totals.column} must {demand}", totals.segments_among(hit)
    return Incident(f"segment-{kind}", totals.column, expected, found, explains, names)


def _names(totals: Totals, hit: np.ndarray) -> str:
    return first_few([shown(name) for name in totals.segments_among(hit)])
