"""The type that a column appears to have, judged on its distinct values."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.amounts import Shapes, amounts_of
from dqmill.values import (
    BOOLEANS,
    CLEAR_SHARE,
    DATE_KINDS,
    NUMERIC_KINDS,
    column_kind,
    is_missing,
    is_placeholder,
    number_kind,
)

_SAMPLE = 100
# A sample only says what to try on the whole column, so it gets the benefit of the doubt.
_SAMPLE_SHARE = 0.65
# The kinds of cell that a column of each kind holds.
_HOLDS = {
    "integer": {"integer"},
    "code": {"integer", "code"},
    "number": {"integer", "code", "number"},
    "amount": {"integer", "code", "number", "amount"},
}
# The spellings that a schema can state. Arrow reads these a column at a time.
_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d, %Y"] + [
    mark.join([*order, year])
    for mark in "/.-"
    for year in ("%y", "%Y")
    for order in (("%d", "%m"), ("%m", "%d"))
]
_CLOCKS = [" %H:%M:%S", "T%H:%M:%S", "T%H:%M:%SZ", " %H:%M"]
_CLOCK = r",?[ T]([01]?\d|2[0-3])(:[0-5]\d){1,2}(\.\d+)?( ?[AaPp][Mm])?(Z| ?[-+]\d\d:?\d\d)?$"


@dataclass(frozen=True)
class Apparent:
    """`fits` and `positions` run over the distinct values. Dates are placed in seconds."""

    type: str
    fits: np.ndarray
    formats: tuple[str, ...] = ()
    positions: np.ndarray | None = None


def apparent_type(values: pa.Array, counts: np.ndarray, header: str) -> Apparent:
    text = Apparent("text", np.ones(len(values), bool))
    if not len(values):
        return Apparent("empty", text.fits)
    kind = column_kind(_sample(values, counts), header, _SAMPLE_SHARE).kind
    if kind in _HOLDS:
        found = _as_numbers(values, counts, header)
    elif kind in DATE_KINDS:
        found = _as_dates(values, counts, header)
        if not _is_clear(found, values, counts):
            found = _as_any_dates(values, counts, header, kind)
    elif kind == "boolean":
        found = Apparent(kind, _matching(values, f"(?i){'|'.join(BOOLEANS)}"))
    else:
        return text
    return found if _is_clear(found, values, counts) else text


def _sample(values: pa.Array, counts: np.ndarray) -> Counter[str]:
    """Cells at even steps through the column. Placeholders may fill most of it, and say nothing."""
    if len(values) <= _SAMPLE:
        return Counter(dict(zip(values.to_pylist(), counts.tolist(), strict=True)))
    commonest = int(counts.argmax())
    if is_placeholder(values[commonest].as_py()):
        counts = np.where(np.arange(len(counts)) == commonest, 0, counts)
    steps = np.linspace(1, counts.sum(), _SAMPLE)
    return Counter(values.take(arrays.numbers(counts.cumsum().searchsorted(steps))).to_pylist())


def _is_clear(found: Apparent, values: pa.Array, counts: np.ndarray) -> bool:
    fitting = counts[found.fits].sum()
    if fitting >= CLEAR_SHARE * counts.sum():
        return True
    others = np.flatnonzero(~found.fits)
    commonest = others[np.argsort(-counts[others])[:_SAMPLE]].tolist()
    cells = ((values[place].as_py(), counts[place]) for place in commonest)
    unsaid = sum(count for cell, count in cells if is_missing(cell) or is_placeholder(cell))
    return bool(fitting and fitting >= CLEAR_SHARE * (counts.sum() - unsaid))


def _matching(values: pa.Array, pattern: str) -> np.ndarray:
    return arrays.mask_of(pc.match_substring_regex(values, f"^(?:{pattern})$"))


def _as_numbers(values: pa.Array, counts: np.ndarray, header: str) -> Apparent:
    """Every value has a say, through its shape: one `2.50` among integers makes them numbers."""
    shapes = Shapes(values)
    tally = dict(zip(shapes.spelled, np.bincount(shapes.codes, counts).tolist(), strict=True))
    kind, mark, _ = column_kind(tally, header)
    holds = _HOLDS.get(kind, set())
    fits = np.array([number_kind(shape) in holds for shape in shapes.spelled])[shapes.codes]
    if kind not in NUMERIC_KINDS or mark is None:
        return Apparent(kind, fits)
    fitting = values.filter(arrays.booleans(fits))
    if kind != "amount":
        return Apparent(kind, fits, positions=arrays.numbers_of(fitting.cast(pa.float64())))
    sizes = amounts_of(pa.chunked_array([fitting]), mark)
    fits[fits] = ~np.isnan(sizes)
    return Apparent(kind, fits, positions=sizes[~np.isnan(sizes)])


def _as_any_dates(values: pa.Array, counts: np.ndarray, header: str, kind: str) -> Apparent:
    """Spellings that no one format covers. Days are few, so each is read once, without its time."""
    from dqmill.values import read_dates

    days = pc.replace_substring_regex(values, _CLOCK, "").dictionary_encode()
    codes = arrays.numbers_of(days.indices)
    rows = np.bincount(codes, counts).astype(int).tolist()
    read = read_dates(days.dictionary.to_pylist(), rows, name=header)
    moments = np.array([day or "NaT" for day in read.dates], "datetime64[s]")[codes]
    fits = ~np.isnat(moments)
    return Apparent(kind, fits, positions=None if read.order_doubt else moments[fits].astype(int))


def _in_their_century(values: pa.Array, seconds: np.ndarray, form: str, header: str) -> np.ndarray:
    """strptime takes `62` for 2062. One date of each year is enough to ask the real parser."""
    from dqmill.values import read_dates

    moments = seconds.astype("datetime64[s]")
    months = moments.astype("datetime64[M]")
    years, examples, codes = np.unique(
        months.astype(int) // 12 + 1970, return_index=True, return_inverse=True
    )
    order = "MDY" if form.startswith("%m") else "DMY"
    dates = read_dates(values.take(arrays.numbers(examples)).to_pylist(), None, order, name=header)
    right = np.array(
        [int(day[:4]) if day else y for day, y in zip(dates.dates, years, strict=True)]
    )
    return (months + 12 * (right - years)[codes] + (moments - months)).astype(int)


def _as_dates(values: pa.Array, counts: np.ndarray, header: str) -> Apparent:
    """Day order is left open where both orders fit equally well."""
    sample = values[:: len(values) // 200 + 1]
    timed = _matching(sample, ".*:.*")
    spellings = _DAYS * (not timed.all())
    spellings += [day + clock for day in _DAYS for clock in _CLOCKS if timed.any()]
    hits = {spelling: int(_parsed(sample, spelling)[0].sum()) for spelling in spellings}
    likely = [spelling for spelling in spellings if hits[spelling] >= max(1, *hits.values())]
    readings = {spelling: _parsed(values, spelling) for spelling in likely or spellings[:1]}
    most = max(counts[fits].sum() for fits, _ in readings.values())
    formats = tuple(name for name, (fits, _) in readings.items() if counts[fits].sum() == most)
    if "%m" not in formats[0]:
        formats = formats[:1]
    fits, seconds = readings[formats[0]]
    if "%y" in formats[0] and len(formats) == 1 and fits.any():
        seconds = _in_their_century(values.filter(arrays.booleans(fits)), seconds, *formats, header)
    name = "datetime" if "%H" in formats[0] else "date"
    return Apparent(name, fits, formats, seconds if len(formats) == 1 else None)


def _parsed(values: pa.Array, spelling: str) -> tuple[np.ndarray, np.ndarray]:
    """Which values are dates in this spelling, and those dates in seconds."""
    moments = pc.strptime(values, spelling, "s", error_is_null=True)
    fits = arrays.mask_of(moments.is_valid())
    if fits.any():
        # strptime takes 30 February for a day in March, "20" for %Y and "Jan" for %B.
        day = re.sub("%[^d]", r"\\w+?", spelling.partition("%d")[0]).replace(".", r"\.")
        digits = pc.extract_regex(values, rf"^{day}(?P<day>\d\d?)").field("day")
        written = pc.utf8_ltrim(digits, "0")
        same_day = pc.equal(written, pc.day(moments).cast(pa.string()))
        fits = arrays.mask_of(pc.and_kleene(same_day, moments.is_valid()))
        if "%Y" in spelling:
            fits = fits & _matching(
                values, r"\d{4}.*" if spelling.startswith("%Y") else r".+\d{4}.*"
            )
            fits = fits & ~_matching(values, r"(.*\D)?0000(\D.*)?")
        if "%B" in spelling:
            fits = fits & _matching(values, r".*([A-Za-z]{4}|May).*")
    return fits, arrays.numbers_of(moments.filter(arrays.booleans(fits)).cast(pa.int64()))
