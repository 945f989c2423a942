"""Which record ids only number the rows, and so say little about who a record is."""

from collections import Counter
from string import digits

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.cells import BATCH_ROWS, places

# Numbers have shifted if this many, and this share of those whose values changed, are another's.
FEWEST_SHIFTED, SHIFTED_SHARE = 2, 0.25
_NUMBER = r"(?P<number>\d{1,18})$"


def _series(records: pa.Array) -> pa.Array:
    """What stands before each id's number, as `row` in `row17`. Null where it has none."""
    stems = pc.utf8_rtrim(records, digits)
    return pc.if_else(pc.equal(stems, records), None, stems)


def have_shifted(changed: pa.Array, is_anothers: np.ndarray) -> np.ndarray:
    """For the ids whose values changed, whether many of the same series went to someone else."""
    series = _series(changed)
    every, passed = (Counter(own.to_pylist()) for own in (series, series.filter(is_anothers)))
    shifted = [
        stem
        for stem, count in passed.items()
        if stem is not None and count >= max(FEWEST_SHIFTED, SHIFTED_SHARE * every[stem])
    ]
    return places(series, shifted) >= 0


def count_the_rows(some: pa.Array, records: pa.Array) -> np.ndarray:
    """For some of the record ids, whether their series runs without a gap."""
    wanted = _series(some).drop_null().unique()
    if not len(wanted):
        return np.zeros(len(some), bool)
    lowest = np.full(len(wanted), np.iinfo(np.int64).max)
    highest, counts = np.zeros((2, len(wanted)), np.int64)
    for start in range(0, len(records), BATCH_ROWS):
        batch = records.slice(start, BATCH_ROWS)
        series = places(_series(batch), wanted)
        numbers = pc.extract_regex(batch.filter(series >= 0), _NUMBER).field(0).cast(pa.int64())
        series = series[series >= 0]
        np.minimum.at(lowest, series, numbers.to_numpy())
        np.maximum.at(highest, series, numbers.to_numpy())
        np.add.at(counts, series, 1)
    is_gapless = (highest - lowest + 1 == counts) & (highest > lowest)
    return places(_series(some), wanted.filter(is_gapless)) >= 0
