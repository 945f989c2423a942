"""The type that a column appears to have, judged on its distinct values."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.tables.amounts import amounts_of

# A column has a type when this share of its filled cells fit it. The rest are its misfits.
_CLEAR_SHARE = 0.8
AMOUNT = r"[-+(]?[£$€]? ?-?\d[\d,.]*[-)%]? ?(€|CR)?"
_PATTERNS = {
    "integer": r"[-+]?(0|[1-9]\d{0,14})",
    "code": r"\d+",
    "number": r"[-+]?((0|[1-9]\d*)(\.\d+)?|\.\d+)([eE][-+]?\d{1,2})?",
    "amount": AMOUNT,
    "boolean": r"(?i)true|false|yes|no|y|n",
}
_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d, %Y"] + [
    mark.join([*order, year])
    for mark in "/.-"
    for year in ("%y", "%Y")
    for order in (("%d", "%m"), ("%m", "%d"))
]
_CLOCKS = [" %H:%M:%S", "T%H:%M:%S", "T%H:%M:%SZ", " %H:%M"]
_DATE_LIKE = r"(\d{1,4}[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{1,4}|[A-Za-z]{3} \d\d?, \d{4})"


@dataclass(frozen=True)
class Apparent:
    """`fits` and `positions` run over the distinct values. Dates are placed in seconds."""

    type: str
    fits: np.ndarray
    formats: tuple[str, ...] = ()
    positions: np.ndarray | None = None


def apparent_type(values: pa.Array, counts: np.ndarray) -> Apparent:
    everything = np.ones(len(values), bool)
    if not len(values):
        return Apparent("empty", everything)
    needed = _CLEAR_SHARE * counts.sum()
    if counts[_matching(values, f"{_DATE_LIKE}.*")].sum() >= needed:
        dates = _as_dates(values, counts)
        return dates if counts[dates.fits].sum() >= needed else Apparent("text", everything)
    name, fits, best = "text", everything, 0
    for candidate, pattern in _PATTERNS.items():
        matching = _matching(values, pattern)
        share = counts[matching].sum()
        if share >= needed and share > best:
            name, fits, best = candidate, matching, share
        if matching.all():
            break
    if name not in ("integer", "number", "amount"):
        return Apparent(name, fits)
    return Apparent(name, fits, positions=_sizes(values.filter(arrays.booleans(fits)), name))


def _matching(values: pa.Array, pattern: str) -> np.ndarray:
    return arrays.mask_of(pc.match_substring_regex(values, f"^(?:{pattern})$"))


def _sizes(values: pa.Array, name: str) -> np.ndarray:
    if name != "amount":
        return arrays.numbers_of(values.cast(pa.float64()))
    return read_amounts(pa.chunked_array([values]))[1]


def read_amounts(cells: pa.ChunkedArray) -> tuple[str, np.ndarray]:
    """The decimal mark under which the most cells are amounts, and their sizes."""
    readings = [(mark, amounts_of(cells, mark)) for mark in ".,"]
    return min(readings, key=lambda reading: np.isnan(reading[1]).sum())


def _as_dates(values: pa.Array, counts: np.ndarray) -> Apparent:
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
