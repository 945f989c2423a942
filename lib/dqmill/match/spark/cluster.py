"""The steps of a match as Spark jobs. What they return stays on the executors' disks."""

import io
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from dqmill.match.comparisons.base import KINDS
from dqmill.match.spark.parcels import ROWS, SPARK_ROWS, Address, Packer, Parcel, rows_of, unpack
from dqmill.match.spark.tasks import (
    REPORT,
    SHARED_OUT,
    Assembly,
    Report,
    Results,
    Step,
    packed,
    written_files,
)
from dqmill.match.workers import Workers, is_spark
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

# The driver takes in about this many bytes at a time.
FETCHED_AT_ONCE = 4 << 20
ROWS_A_PART = 50_000
# Each task of a step gets a copy of the model, which past this costs more than it saves.
MOST_TASKS = 64
# Tasks go to partitions by a hash, and seldom to the same one if those are this many times more.
SPARE_PARTITIONS = 3
# A column that a caller's frame will not have.
_SPARE = "dqmill_value"


@dataclass(eq=False)
class Held:
    """A value on the executors. Wherever a step refers to it, the step gets the value."""

    rows: DataFrame
    assemble: Assembly
    # In bytes, and as `len` would give it.
    size: int
    length: int

    def __len__(self) -> int:
        return self.length


class Cluster(Workers):
    def __init__(self, session: SparkSession) -> None:
        self.session = session

    @cached_property
    def width(self) -> int:  # type: ignore[override]
        # Spark plans a range in as many partitions as it has cores.
        numbers = self.session.range(1 << 16).select(sql.spark_partition_id())
        [[last]] = numbers.groupBy().max().collect()
        return min(int(last) + 1, MOST_TASKS)

    def hold(self, frame: Any) -> Any:
        if not is_spark(frame):
            return super().hold(frame)
        names, plain = frame.columns, frame.toDF(*map("c{}".format, range(len(frame.columns))))
        # Arrow gets times in UTC, where a date stored as local midnight can fall on the day before.
        zoned = [name for name, kind in plain.dtypes if kind == "timestamp"]
        plain = plain.withColumns({name: plain[name].cast("timestamp_ntz") for name in zoned})
        rows, reports = _kept(plain.mapInArrow(_packed_batches, SPARK_ROWS))
        assemble = partial(_as_frame, plain.limit(0).toArrow(), names)
        return _held(rows, reports, 0, assemble, sum(report.outline for report in reports))

    def run(self, step: Callable[..., Any], *given: Any, **named: Any) -> Any:
        rows, [report] = self._job(partial(_whole, partial(step, *given, **named)))
        is_tuple, lengths = report.outline
        held = [
            _held(rows, [report], slot, _only if length is None else _firsts, length or 0)
            for slot, length in enumerate(lengths)
        ]
        return tuple(held) if is_tuple else held[0]

    def each(self, step: Callable[[Any], Any], parts: Any) -> Any:
        rows, reports = self._job(partial(_each, step, parts.assemble), parts)
        return _held(rows, reports, 0, _firsts, len(parts))

    def regroup(self, step: Callable[[Any], list[Any]], parts: Any) -> Any:
        rows, reports = self._job(partial(_regrouped, step, parts.assemble), parts)
        return _held(rows, reports, 0, list, max(report.outline for report in reports))

    def fetch(self, held: Any) -> Any:
        return held.assemble([[own] for own in _fetched(held.rows, held.size)])

    def write(self, target: Path, step: Callable[[Path], object]) -> None:
        folder, name = (target, "") if target.is_dir() else (target.parent, target.name)
        for file, content in self.fetch(self.run(written_files, step, name)).items():
            (folder / file).write_bytes(content)

    def spark_frame(self, step: Callable[[], pd.DataFrame]) -> DataFrame:
        """The frame that a step gives, spread over the executors."""
        held, parts = self.run(lambda: _in_parts(step()))
        empty = self.fetch(held)

        def batches(rows: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for opener in unpack(rows_of(rows)).values():
                yield pa.ipc.read_record_batch(opener(), empty.schema)

        schema = self.session.createDataFrame(empty).schema
        return parts.rows.repartition(self.width, "part").mapInArrow(batches, schema)

    @staticmethod
    def attached(frame: DataFrame, found: DataFrame, column: str) -> DataFrame:
        """The frame, with the value that `found` has beside each of its ids in a column."""
        id = found.columns[0]
        keyed = found.toDF("id", "value")
        keyed = keyed.select(keyed["id"].cast(frame.schema[id].dataType).alias("id"), "value")
        # Spark cannot know its size, and might send it through the driver.
        keyed = keyed.hint("merge")
        joined = frame.join(keyed, frame[f"`{id.replace('`', '``')}`"] == keyed["id"], "left")
        both = joined.select(frame["*"], keyed["value"].alias(_SPARE))
        return both.withColumn(column, both[_SPARE]).drop(_SPARE)

    def _job(self, work: Callable[..., Results], parts: Held | None = None) -> Any:
        """One task, or several that share out the `parts`. Each gets all else that is held."""
        needed: list[Held] = []

        class StepPacker(Packer):
            def persistent_id(self, value: object) -> int | None:
                if not isinstance(value, Held):
                    return None
                needed.extend([value] * (value not in needed))
                return needed.index(value)

        StepPacker(stream := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump((dict(KINDS), work))
        tasks = min(self.width, len(parts)) if parts else 1
        every_task = sql.explode(sql.sequence(sql.lit(0), sql.lit(tasks - 1)))
        inputs = [_routed(own.rows, every_task, slot) for slot, own in enumerate(needed)]
        if parts:
            inputs.append(_routed(parts.rows, sql.col("part") % tasks, SHARED_OUT))
        # A task must start even if it needs nothing.
        start = self.session.range(tasks, numPartitions=1)
        inputs.append(start.selectExpr("id", str(REPORT), "0", "0", "1", "0", "X'00'"))
        partitions = 1 if tasks == 1 else SPARE_PARTITIONS * tasks
        routed = reduce(lambda rows, more: rows.union(more), inputs).toDF("task", *ROWS.names)
        step = Step(stream.getvalue(), [own.assemble for own in needed])
        return _kept(routed.repartition(partitions, "task").mapInArrow(step.run, SPARK_ROWS))


def _routed(rows: DataFrame, task: Any, slot: int) -> DataFrame:
    return rows.select(task.alias("task"), sql.lit(slot), *ROWS.names[1:])


def _kept(rows: DataFrame) -> tuple[DataFrame, list[Report]]:
    """Run a job, and pass on what its tasks said.

    Rows that are lost cannot be made again: a source may not give the same ones twice.
    """
    rows = rows.localCheckpoint(eager=False, storageLevel=StorageLevel.DISK_ONLY)
    reports: list[Report] = _fetched(rows.where(f"slot = {REPORT}"), 0)
    for report in reports:
        sys.stderr.write(report.said)
        if report.error:
            raise report.error
    return rows, reports


def _fetched(rows: DataFrame, size: int) -> list[Any]:
    turns = size // FETCHED_AT_ONCE + 1
    found = rows.collect() if turns == 1 else rows.repartition(turns).toLocalIterator()
    return [opener() for opener in unpack(found).values()]


def _held(
    rows: DataFrame, reports: list[Report], slot: int, assemble: Assembly, length: int
) -> Held:
    size = sum(report.sizes[slot] for report in reports)
    return Held(rows.where(f"slot = {slot}"), assemble, size, length)


def _only(parts: list[list[Any]]) -> Any:
    return parts[0][0]


def _firsts(parts: list[list[Any]]) -> list[Any]:
    return [part[0] for part in parts]


def _whole(step: Callable[[], Any], _: object, report: Report) -> Results:
    result = step()
    values = result if type(result) is tuple else (result,)
    report.outline = values is result, [len(own) if type(own) is list else None for own in values]
    for slot, value in enumerate(values):
        for part, own in enumerate(value if type(value) is list else [value]):
            yield Address(slot, part), own


def _each(step: Callable[[Any], Any], assemble: Assembly, parts: Any, _: Report) -> Results:
    for number, openers in parts.items():
        yield Address(0, number), step(*assemble([[opener() for opener in openers]]))


def _regrouped(
    step: Callable[[Any], list[Any]], assemble: Assembly, parts: Any, report: Report
) -> Results:
    for source, results in _each(step, assemble, parts, report):
        assert isinstance(results, list)
        report.outline = len(results)
        yield from ((Address(0, part, source.part), own) for part, own in enumerate(results))


def _packed_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    context, report = TaskContext.get(), Report(outline=0)
    assert context
    for place, batch in enumerate(batches):
        report.outline += len(batch)
        # pandas takes these as they are, and would copy plain strings.
        table = _with_texts(pa.table(batch), pa.large_string())
        yield from packed([(Address(0, context.partitionId(), place), table)], report)
    yield from Parcel(report).rows(Address(REPORT, context.partitionId()))


def _as_frame(empty: pa.Table, names: list[str], parts: list[list[pa.Table]]) -> pd.DataFrame:
    table = pa.concat_tables([own for part in parts for own in part] or [empty])
    # Spark's own conversion would turn whole numbers with a blank among them into floats.
    return table.to_pandas(integer_object_nulls=True).set_axis(names, axis=1)


def _in_parts(frame: pd.DataFrame) -> tuple[pa.Table, list[pa.Buffer]]:
    table = _with_texts(pa.Table.from_pandas(frame, preserve_index=False), pa.string())
    return table.schema.empty_table(), [own.serialize() for own in table.to_batches(ROWS_A_PART)]


def _with_texts(table: pa.Table, kind: pa.DataType) -> pa.Table:
    texts = pa.string(), pa.large_string()
    return table.cast(
        pa.schema(own.with_type(kind) if own.type in texts else own for own in table.schema)
    )
