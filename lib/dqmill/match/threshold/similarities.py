"""datamatch's similarities, computed once for each distinct pair of values."""

from collections.abc import Callable
from typing import Any

import datamatch
import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.records import as_text, keeps_method
from rapidfuzz import process
from rapidfuzz.distance import Indel, JaroWinkler
from unidecode import unidecode

Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]
VALUES_WORTH_THREADS = 1000


class JaroWinklerSimilarity(datamatch.JaroWinklerSimilarity):
    """datamatch's class, with a `sim` that runs on current Levenshtein."""

    def sim(self, a: str, b: str) -> float:
        return JaroWinkler.similarity(unidecode(a), unidecode(b), prefix_weight=self._prefix_weight)


def compile_similarity(similarity: Any, cells: pd.Series, column: str) -> Measure:
    """The similarity of the cells at any two arrays of positions. A missing cell scores 0."""
    try:
        codes, distinct = cells.factorize()
    except TypeError:
        # Lists cannot be hashed, so each cell counts as a value of its own.
        codes, distinct = np.where(cells.isna(), -1, np.arange(len(cells))), pd.Index(cells)
    of_values = _measure(similarity, pd.Series(distinct), column)

    def measure(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        a, b = codes[a], codes[b]
        present = (a >= 0) & (b >= 0)
        if present.all():
            return of_values(a, b)
        found = np.zeros(len(a))
        found[present] = of_values(a[present], b[present])
        return found

    return measure


def _measure(similarity: Any, values: pd.Series, column: str) -> Measure:
    def is_a(*kinds: type) -> bool:
        return any(keeps_method(similarity, "sim", kind) for kind in kinds)

    if is_a(datamatch.StringSimilarity):
        return _texts(values, Indel.normalized_similarity)
    if is_a(JaroWinklerSimilarity, datamatch.JaroWinklerSimilarity):
        return _texts(values, JaroWinkler.similarity, prefix_weight=similarity._prefix_weight)
    if is_a(datamatch.DateSimilarity):
        return _dates(values, column, similarity._d_max)
    if is_a(datamatch.AbsoluteNumericalSimilarity):
        numbers = _numbers(values, column)
        return lambda a, b: _falling(abs(numbers[a] - numbers[b]), similarity._d_max)
    if is_a(datamatch.RelativeNumericalSimilarity):
        numbers = _numbers(values, column)
        return lambda a, b: _falling(_percent_apart(numbers[a], numbers[b]), similarity._pc_max)
    compare = getattr(similarity, "sim", similarity)
    if isinstance(similarity, type) or not callable(compare):
        raise DqError(
            f"{similarity!r} is not a similarity.",
            column=column,
            advice="Give an object such as JaroWinklerSimilarity(), or a function of two values.",
        )
    cells = values.tolist()
    return _once_each(
        lambda a, b: np.array(
            [compare(cells[x], cells[y]) for x, y in zip(a.tolist(), b.tolist(), strict=True)],
            float,
        )
    )


def _once_each(measure: Measure) -> Measure:
    def over_distinct(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        codes, keys = pd.factorize((a.astype(np.int64) << 32) | b)
        return measure(keys >> 32, keys & 0xFFFFFFFF)[codes]

    return over_distinct


def _texts(values: pd.Series, scorer: Any, **settings: float) -> Measure:
    texts = np.array(
        [unidecode(value if isinstance(value, str) else as_text(value)) for value in values], object
    )
    options: dict[str, Any] = {"scorer": scorer, "scorer_kwargs": settings, "dtype": np.float64}
    options["workers"] = -1 if len(texts) > VALUES_WORTH_THREADS else 1
    pair_by_pair = _once_each(lambda a, b: process.cpdist(texts[a], texts[b], **options))

    def measure(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        (rows, left), (columns, right) = pd.factorize(a), pd.factorize(b)
        # A full table costs several times less per cell than separate pairs do.
        if len(left) * len(right) > 3 * len(a):
            return pair_by_pair(a, b)
        return process.cdist(texts[left], texts[right], **options)[rows, columns]

    return measure


def _falling(distance: np.ndarray, limit: float) -> np.ndarray:
    near = distance < limit
    return np.where(near, 1 - distance / (limit or 1), 0.0)


def _percent_apart(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    larger = np.maximum(abs(a), abs(b))
    return abs(a - b) / np.where(larger == 0, 1, larger) * 100


def _numbers(values: pd.Series, column: str) -> np.ndarray:
    numbers = pd.to_numeric(values, errors="coerce")
    _refuse_unread(values[numbers.isna()], column, "a number", "parse_money")
    return numbers.to_numpy(float, na_value=np.nan)


def _dates(values: pd.Series, column: str, most_days: int) -> Measure:
    if is_text := values.dtype.kind != "M":
        texts = values.map(as_text).astype("str")
        # A year or a month alone is not a day, and scores as a missing date does.
        values = texts.mask(texts.str.fullmatch(r"(\d{4}(-\d\d)?)?"))
    # Whatever the format, pandas reads these two words off the clock.
    written = values.mask(values.isin(["now", "today"])) if is_text else values
    dates = pd.to_datetime(written, format="ISO8601", errors="coerce", utc=is_text)
    _refuse_unread(values[dates.isna()], column, "a date such as 2017-06-30", "parse_dates")
    moments = pd.to_datetime(dates, utc=True).dt.tz_localize(None).to_numpy()
    year, month, day = (
        getattr(dates.dt, part).to_numpy(float) for part in ("year", "month", "day")
    )
    as_digits = _texts(dates.dt.strftime("%Y%m%d"), Indel.normalized_similarity)

    def measure(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        days = np.floor(abs(moments[a] - moments[b]) / np.timedelta64(1, "D"))
        found = _falling(days, most_days)
        far_in_one_year = (days >= most_days) & (year[a] == year[b])
        other_month = far_in_one_year & (day[a] == day[b])
        found[other_month] = as_digits(a[other_month], b[other_month])
        found[far_in_one_year & (month[a] == day[b]) & (day[a] == month[b])] = 0.5
        return found

    return measure


def _refuse_unread(values: pd.Series, column: str, kind: str, parser: str) -> None:
    if unread := sorted(filter(None, map(as_text, values))):
        raise DqError(
            f'"{unread[0]}" is not {kind}.',
            column=column,
            advice=f"Convert the column first, for example with dqmill.clean.{parser}.",
        )
