"""Real PostgreSQL, Spark and a BigQuery emulator on loopback, each able to load a table."""

import glob
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

HOST = "127.0.0.1"
PASSWORD = "s3cret-word"
PROJECT, DATASET = "test-project", "checks"
_TYPES = {
    "text": ("text", "STRING", "string"),
    "integer": ("bigint", "INT64", "bigint"),
    "number": ("double precision", "FLOAT64", "double"),
    "boolean": ("boolean", "BOOL", "boolean"),
    "date": ("date", "DATE", "date"),
    "timestamp": ("timestamptz", "TIMESTAMP", "timestamp"),
}


def free_port():
    with socket.socket() as listener:
        listener.bind((HOST, 0))
        return listener.getsockname()[1]


def environment(variable):
    """The folder of a program that has an environment of its own."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set; run `source .ci/services.sh` first")
    return Path(os.environ[variable])


class Postgres:
    def __init__(self, port):
        self.port = port
        self.address = f"postgresql://tester:{PASSWORD}@{HOST}:{port}/postgres"

    def connect(self):
        import psycopg

        return psycopg.connect(self.address, autocommit=True)

    def load(self, name, columns, rows):
        """`columns` maps names to kinds. Returns what `check` takes as a source."""
        listed = ", ".join(
            f'"{c.replace(chr(34), chr(34) * 2)}" {_TYPES[k][0]}' for c, k in columns.items()
        )
        with self.connect() as connection:
            connection.execute(f"CREATE TABLE {name} ({listed})")
            with connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        return f"{self.address}?table={name}"


@contextmanager
def postgres_server():
    pytest.importorskip("psycopg")
    folders = [os.environ.get("DQ_TEST_POSTGRES_BIN", ""), *glob.glob("/usr/lib/postgresql/*/bin")]
    initdb = shutil.which("initdb", path=os.pathsep.join([*folders, os.environ["PATH"]]))
    if not initdb:
        pytest.skip("PostgreSQL is not installed; run `source .ci/services.sh` first")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        # A linguistic collation and a far time zone, so that no test passes by their absence.
        locale = ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en"]
        run("initdb", "-N", "-U", "tester", "-A", "scram-sha-256", "--pwfile=password", *locale)
        port = free_port()
        options = f"-h {HOST} -p {port} -k '' -F -c timezone=Pacific/Auckland -c datestyle=SQL,DMY"
        run("pg_ctl", "-o", options, "-l", "log", "-w", "start")
        try:
            yield Postgres(port)
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


class BigQuery:
    def __init__(self, port):
        from google.auth.credentials import AnonymousCredentials
        from google.cloud import bigquery

        self.endpoint = f"http://{HOST}:{port}"
        options = {"api_endpoint": self.endpoint}
        self.client = bigquery.Client(PROJECT, AnonymousCredentials(), client_options=options)

    def load(self, name, columns, rows):
        from google.cloud import bigquery

        schema = [bigquery.SchemaField(column, _TYPES[kind][1]) for column, kind in columns.items()]
        table = self.client.create_table(bigquery.Table(f"{PROJECT}.{DATASET}.{name}", schema))
        records = json.loads(
            json.dumps([dict(zip(columns, row, strict=True)) for row in rows], default=str)
        )
        if records:
            assert self.client.insert_rows_json(table, records) == []
        return f"bigquery://{PROJECT}/{DATASET}/{name}?emulator={self.endpoint}"


@contextmanager
def bigquery_emulator():
    pytest.importorskip("google.cloud.bigquery")
    folder, port = environment("DQ_TEST_BQEMULATOR"), free_port()
    with tempfile.TemporaryDirectory() as home, open(f"{home}/log", "w+") as log:
        variables = {
            "HOME": home,
            "PATH": os.environ["PATH"],
            "BQEMU_ENABLE_FORMAT_EXTENSIONS": "false",
        }
        # The emulator would download this extension, unless it finds it installed.
        spatial = next(folder.glob("lib/*/site-packages/**/spatial.duckdb_extension"))
        install = "import duckdb, sys; duckdb.install_extension(sys.argv[1])"
        subprocess.run([folder / "bin/python", "-c", install, spatial], env=variables, check=True)
        command = [folder / "bin/bqemulator", "start", "--ephemeral"]
        command += ["--rest-host", HOST, "--rest-port", str(port)]
        command += ["--grpc-host", HOST, "--grpc-port", str(free_port())]
        with subprocess.Popen(command, env=variables, cwd=home, stdout=log, stderr=log) as process:
            try:
                while not _listens(port):
                    assert process.poll() is None, Path(log.name).read_text()
                    time.sleep(0.2)
                emulator = BigQuery(port)
                emulator.client.create_dataset(DATASET)
                yield emulator
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Spark:
    def __init__(self, session):
        self.session = session

    def load(self, name, columns, rows):
        import pyarrow as pa

        listed = ", ".join(f"`{column}` {_TYPES[kind][2]}" for column, kind in columns.items())
        cells = pa.table({column: [row[i] for row in rows] for i, column in enumerate(columns)})
        # A checkpoint keeps Spark from working each query out in its planner.
        frame = self.session.createDataFrame(cells, listed).coalesce(2).localCheckpoint()
        frame.createOrReplaceTempView(name)
        return f"spark:///{name}"


@contextmanager
def spark_session():
    pyspark = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Java is not installed; run `source .ci/services.sh` first")
    os.environ["SPARK_LOCAL_IP"] = os.environ["SPARK_LOCAL_HOSTNAME"] = HOST
    os.environ["PYSPARK_PYTHON"] = sys.executable
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.master": "local[2]",
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.session.timeZone": "Pacific/Auckland",
            "spark.sql.warehouse.dir": folder,
        }
        session = pyspark.SparkSession.builder.config(map=settings).getOrCreate()
        try:
            yield Spark(session)
        finally:
            session.stop()
