"""A Spark cluster on loopback: two executor processes, and a driver with little memory.

python benchmarks/small_driver.py FOLDER CALL... [--one-machine]

Each call is `link`, `dedupe` or `resolve`, of the Parquet files in FOLDER/CALL. Spark writes its
result to FOLDER/CALL.parquet. The last line is how many MB the driver's Python grew by.
With --one-machine, pandas frames give FOLDER/CALL.here.parquet.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyspark
from dqmill.match import dedupe, link, resolve
from pyspark.sql import DataFrame, SparkSession

HOST = "127.0.0.1"
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# A column that gives a table its bulk, and is not compared.
BULK = "statement"


@contextmanager
def cluster() -> Iterator[SparkSession]:
    with tempfile.TemporaryDirectory() as home:
        # The workers keep their files in Spark's own folder.
        for name in "bin", "jars", "python":
            Path(home, name).symlink_to(Path(pyspark.__file__).with_name(name))
        os.environ.update(
            SPARK_HOME=home,
            SPARK_SCALA_VERSION="2.13",
            SPARK_LOCAL_DIRS=home,
            SPARK_LOCAL_IP=HOST,
            SPARK_LOCAL_HOSTNAME=HOST,
            PYSPARK_PYTHON=sys.executable,
        )
        settings = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.driver.memory": "512m",
            "spark.driver.maxResultSize": "16m",
            "spark.driver.extraJavaOptions": QUICK_START,
            "spark.executor.extraJavaOptions": QUICK_START,
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.cores.max": "2",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": home,
        }
        session = SparkSession.builder.config(map=settings).getOrCreate()
        try:
            yield session
        finally:
            session.stop()


def matched(call: str, tables: dict[str, Any]) -> Any:
    bulk = [BULK] * any(BULK in own.columns for own in tables.values())
    choices = {"id": "id", "ignore": bulk, "verdicts": False}
    if call == "resolve":
        return resolve(tables, **choices)
    return (link if call == "link" else dedupe)(*tables.values(), **choices)


def on_one_machine(call: str, folder: Path) -> pd.DataFrame:
    files = sorted((folder / call).iterdir())
    result = matched(call, {file.stem: pd.read_parquet(file) for file in files})
    if call == "dedupe":
        return result.clusters.reset_index()
    return result.pairs if call == "link" else result.ids


def on_spark(call: str, folder: Path, session: SparkSession) -> DataFrame:
    files = sorted((folder / call).iterdir())
    result = matched(call, {file.stem: session.read.parquet(str(file)) for file in files})
    return result.to_spark("clusters") if call == "dedupe" else result.to_spark()


def peak_mb() -> float:
    """`getrusage` would give the peak of the process that started this one, if that is higher."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def main(folder: Path, calls: list[str]) -> None:
    if calls[-1] == "--one-machine":
        for call in calls[:-1]:
            on_one_machine(call, folder).to_parquet(folder / f"{call}.here.parquet")
        return
    with cluster() as session:
        before = peak_mb()
        for call in calls:
            on_spark(call, folder, session).write.parquet(str(folder / f"{call}.parquet"))
        print(peak_mb() - before)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
