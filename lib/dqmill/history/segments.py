"""The segments of a table, such as its regions or agencies: finding them, and adding them up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from statistics import median
from typing import Any

import numpy as np
from dqmill.core import DqError
from dqmill.history.bands import alike
from dqmill.history.measurable import FILE_NUMBER, Files
from dqmill.history.measuring import Measurer
from dqmill.history.points import MIN_PERIODS, Point
from dqmill.history.queries import grouped
from dqmill.rules import Expr, sql
from sqlglot import exp

MAX_SEGMENTS = 10_000
MAX_MEASURES = 100
SOURCE_FILE = "source file"
RECENT = 14
_FIXED_SHARE, _LEAST_OTHERS = 0.85, 0.02
_MOST_FOUND_SEGMENTS = 1000
_MOST_FOUND_COLUMNS = 3
_MOST_GROUPS_A_PERIOD = 5000
_MOST_PERCENT_BLANK = 10
# Of the segments of one period, the share that the next must have too.
_LASTING_SHARE = 0.8
_LETTERS_OF_A_NAME = 8
_FOR_ZEROS = ("num_records", "num_zero", "mean")


@dataclass
class Grouping:
    """What the lines and columns of `Point.totals[column]` stand for."""

    # None for the table as a whole.
    column: str | None
    segments: list[str]
    measures: list[str]


class Totals:
    """A grouping's figures over time. The last period is the one that is judged."""

    def __init__(self, grouping: Grouping, points: Sequence[Point]) -> None:
        self.column, self.segments = grouping.column, grouping.segments
        self.measures, self._seasons = grouping.measures, [point.season for point in points]
        self._last = points[-2]
        stacked = np.stack([point.totals[self.column] for point in points])
        # By period and segment, and by period, segment and measure.
        self.rows, self.sums = stacked[..., 0], stacked[..., 1:]
        recent = self.rows[:-1][-RECENT:]
        usual = np.sort(recent, axis=0)[-2]
        self.is_fixed = ((recent == usual) | (recent == 0)).mean(axis=0) >= _FIXED_SHARE
        # Where each segment has its one row, or its usual few, chance plays no part.
        is_seen = (recent > 0).mean(axis=0) > 1 / 2
        self.is_panel = bool(is_seen.any() and self.is_fixed[is_seen].mean() >= _FIXED_SHARE)
        self.due = usual if self.is_panel else self._due_by_share()

    def are_rare(self, few: int) -> np.ndarray:
        """By segment and measure: whether most rows hold nothing, and under `few` make its sum."""
        last = self._last
        figures = [[last.values.get((m, name)) for name in self.measures] for m in _FOR_ZEROS]
        filled, zeros, mean = np.array(figures, float)
        size = np.abs(mean * filled) / (filled - zeros).clip(1)
        usual = np.median(np.abs(np.nan_to_num(self.sums[:-1][-RECENT:])), axis=0)
        return (filled - zeros < last.rows / 2) & (usual < few * size)

    def like(self, period: int) -> np.ndarray:
        """Which of the periods before this one are of its season."""
        seasons, own = self._seasons[:period], self._seasons[period]
        depth = len(own) if own in seasons else alike(seasons, own)
        return np.array([season[:depth] == own[:depth] for season in seasons])

    def segments_among(self, hit: np.ndarray) -> list[str]:
        return list(compress(self.segments, hit))

    def measures_among(self, hit: np.ndarray) -> list[str]:
        return list(compress(self.measures, np.ravel(hit.any(axis=0))))

    def _due_by_share(self) -> np.ndarray:
        """The rows of the other segments say how busy the period was."""
        whole = self.rows.sum(axis=1)
        shares = (self.rows / whole[:, None].clip(1))[:-1]
        share = np.minimum(np.median(shares[self.like(-1)], axis=0), shares[-RECENT:].max(axis=0))
        return share * (whole[-1] - self.rows[-1]) / np.maximum(1 - share, _LEAST_OTHERS)


def measure_segments(
    measurer: Measurer,
    points: Mapping[Any, Point],
    period: Expr,
    where: Expr | None = None,
    key_of: Callable[[Any], Any] = lambda key: key,
) -> list[Grouping]:
    """Fill in each point's totals, by one more scan. The first grouping is the whole table."""
    options, columns = measurer.options, measurer.columns
    stated = [columns.find(name) for name in options.group_by]
    if not (options.profiles_all or stated) or len(points) <= MIN_PERIODS:
        return []
    profiled = {metric.column for metric in measurer.metrics if metric.name == "mean"}
    cast = (name for metric in measurer.metrics for name, kind in metric.casts if kind == "number")
    measures = [name for name in dict.fromkeys(cast) if name not in stated][:MAX_MEASURES]
    keys = {name: columns.as_text(name) for name in stated or _candidates(points)}
    files = measurer.table.sources if isinstance(measurer.table, Files) else ()
    if not stated and options.against == "periods" and 1 < len(files) <= len(points) / 2:
        keys.setdefault(SOURCE_FILE, exp.var(FILE_NUMBER))
    whole = Grouping(None, [""], [name for name in measures if name in profiled])
    for point in points.values():
        point.totals[None] = _whole_totals(point, whole.measures)
    groupings = [whole] * options.profiles_all
    if not keys:
        return groupings
    sums = [sql("COUNT(*)"), *(sql("SUM(:n)", n=columns.as_number(name)) for name in measures)]
    query = grouped(period, sums, where, measurer.table, by=list(keys.values()))
    places = {key: place for place, key in enumerate(points)}
    lines = [line for line in measurer.table.run(query) if key_of(line[0]) in places]
    periods = np.array([places[key_of(line[0])] for line in lines], int)
    figures = np.array([line[1 + len(keys) :] for line in lines], float)
    for position, name in enumerate(keys, start=1):
        cells = [line[position] for line in lines]
        if name not in columns.kinds:
            cells = [files[number].name for number in cells]
        if not stated and not _are_lasting(cells, periods):
            continue
        grouping = Grouping(name, sorted(set(cells) - {None}), measures)
        if len(grouping.segments) > MAX_SEGMENTS:
            problem = f"This has {len(grouping.segments):,} values, and the limit of segments is"
            advice = "Group by a coarser column."
            raise DqError(f"{problem} {MAX_SEGMENTS:,}.", column=name, advice=advice)
        totals = _added_up(grouping.segments, cells, periods, figures, len(points))
        for point, own in zip(points.values(), totals, strict=True):
            point.totals[name] = own
        groupings.append(grouping)
    return groupings


def _whole_totals(point: Point, measures: Sequence[str]) -> np.ndarray:
    means = np.array([point.values.get(("mean", name)) for name in measures], float)
    filled = np.array([point.values.get(("num_records", name)) for name in measures], float)
    return np.array([[point.rows, *(means * filled)]])


def _candidates(points: Mapping[Any, Point]) -> list[str]:
    """Columns with a steady number of values: the finest first, and names before codes."""
    history = list(points.values())
    ranked = []
    for name in [column for metric, column in history[-1].values if metric == "top" and column]:
        distinct, blank, letters = (
            [point.values.get((metric, name)) or 0 for point in history]
            for metric in ("num_unique", "percent_null", "avg_str_len")
        )
        usual = median(distinct)
        is_steady = median(abs(count - usual) for count in distinct) <= (1 - _LASTING_SHARE) * usual
        if 1 < usual <= _MOST_FOUND_SEGMENTS and is_steady and median(blank) <= _MOST_PERCENT_BLANK:
            ranked.append((usual, min(median(letters), _LETTERS_OF_A_NAME), name))
    rows, groups = median(point.rows for point in history), 1.0
    chosen: list[str] = []
    # A key that is new in each row, such as an order number, would take a real column's place.
    room = _MOST_FOUND_COLUMNS + sum(usual > _LASTING_SHARE * rows for usual, _, _ in ranked)
    for usual, _, name in sorted(ranked, reverse=True):
        if len(chosen) < room and min(groups * usual, rows) <= _MOST_GROUPS_A_PERIOD:
            groups *= usual
            chosen.append(name)
    return chosen


def _are_lasting(cells: Sequence[str | None], periods: np.ndarray) -> bool:
    """Whether most periods have several of these values, and much the same as the one before."""
    present: dict[int, set[str | None]] = {}
    for period, cell in zip(periods.tolist(), cells, strict=True):
        present.setdefault(period, set()).add(cell)
    sets = [present[period] for period in sorted(present)]
    kept = [len(one & other) / len(one) for one, other in pairwise(sets)]
    is_bounded = len(set(cells)) <= MAX_SEGMENTS
    return is_bounded and median(map(len, sets)) > 1 and median(kept) >= _LASTING_SHARE


def _added_up(
    segments: Sequence[str],
    cells: Sequence[str | None],
    periods: np.ndarray,
    figures: np.ndarray,
    length: int,
) -> np.ndarray:
    """By period, segment and figure. A sum of no cells is NaN, and blank keys are left out."""
    places = {segment: place for place, segment in enumerate(segments)}
    at = periods, np.array([places.get(cell or "", len(segments)) for cell in cells], int)
    shape = length, len(segments) + 1, figures.shape[1]
    totals, is_filled = np.zeros(shape), np.zeros(shape, bool)
    np.add.at(totals, at, np.nan_to_num(figures))
    np.logical_or.at(is_filled, at, ~np.isnan(figures))
    is_filled[..., 0] = True
    return np.where(is_filled, totals, np.nan)[:, :-1]
