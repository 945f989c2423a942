"""Matching Spark frames. The records come to the driver, and the pairs go to the executors."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from dqmill.core import DqError
from dqmill.match.encoded import Spread, in_threads

# The weights rest on how often each value occurs, so the driver holds every record.
MOST_RECORDS = 20_000_000


def gathered(frames: list[Any], ids: list[str | None]) -> tuple[list[pd.DataFrame], Spread]:
    """The frames in pandas, and what runs the work on their pairs."""
    remote = [frame for frame in frames if _is_spark(frame)]
    local = [_collected(f, id) if _is_spark(f) else f for f, id in zip(frames, ids, strict=True)]
    return local, _on_executors(remote[0].sparkSession) if remote else in_threads


def _is_spark(frame: object) -> bool:
    return type(frame).__module__.startswith("pyspark.sql.")


def _collected(frame: Any, id: str | None) -> pd.DataFrame:
    if id is None:
        raise DqError("A Spark frame's rows have no numbers.", advice="Name its ids with id=.")
    if (count := frame.count()) > MOST_RECORDS:
        problem = f"This frame has {count:,} records, and the limit is {MOST_RECORDS:,}."
        raise DqError(problem, advice="Match it in parts, such as one region at a time.")
    # Arrow gets times in UTC, where a date stored as local midnight can fall on the day before.
    zoned = [name for name, kind in frame.dtypes if kind == "timestamp"]
    for name in zoned:
        frame = frame.withColumn(name, frame[f"`{name.replace('`', '``')}`"].cast("timestamp_ntz"))
    # Spark's own conversion would turn whole numbers with a blank among them into floats.
    return frame.toArrow().to_pandas(integer_object_nulls=True)


def _on_executors(session: Any) -> Spread:
    def spread(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                for task in batch.to_pylist():
                    done = pickle.dumps(work(pickle.loads(task["item"])))
                    yield pa.RecordBatch.from_pylist([task | {"item": done}], batch.schema)

        if not (pickled := [pickle.dumps(item) for item in items]):
            return []
        tasks = session.createDataFrame(pa.table({"number": range(len(pickled)), "item": pickled}))
        answers = tasks.mapInArrow(run, tasks.schema).toArrow().sort_by("number")
        return [pickle.loads(answer) for answer in answers["item"].to_pylist()]

    return spread
