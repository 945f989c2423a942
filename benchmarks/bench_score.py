"""Times `dq run` beside goodtables, and beside fetching in turn.

python benchmarks/bench_score.py [--quick] [structure] [schema] [fetch]
"""

import argparse
import hashlib
import json
import random
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import DQ, report, time_command

HOSTS = 10
DELAY_SECONDS = 0.1
ROWS = 200
FIELDS = [
    {"name": "id", "type": "integer", "constraints": {"required": True, "unique": True}},
    {"name": "paid_on", "type": "date"},
    {"name": "supplier", "constraints": {"required": True}},
    {"name": "kind", "constraints": {"enum": ["goods", "services", "grant"]}},
    {"name": "reference", "constraints": {"pattern": "[A-Z]{2}[0-9]+"}},
    {"name": "amount", "type": "number", "constraints": {"minimum": 0}},
    {"name": "items", "type": "integer"},
    {"name": "note"},
]

# One table at a time is goodtables' quickest way: given many, it starts a thread for each.
GOODTABLES = """
import csv, goodtables
for source in csv.DictReader(open("data/sources.csv")):
    schema = source["schema"] or None
    goodtables.validate(source["data"], schema=schema, row_limit=-1, error_limit=-1)
"""
IN_TURN = """
import csv, pathlib, requests
with requests.Session() as session:
    for source in csv.DictReader(open("data/sources.csv")):
        pathlib.Path(source["id"]).write_bytes(session.get(source["data"]).content)
"""


def payments(seed: int) -> bytes:
    """A file in which about one row in 200 has a bad cell, and as many are repeated."""
    chance = random.Random(seed)
    lines = [",".join(field["name"] for field in FIELDS)]
    for number in range(ROWS):
        n = chance.randrange(10**6)
        amount = "n/a" if chance.random() < 0.005 else n / 100
        kind = ("goods", "services", "grant")[n % 3]
        line = (
            f"{number},2024-{n % 12 + 1:02}-{n % 28 + 1:02},Supplier {n % 997} Ltd,{kind},"
            f'PO{n},{amount},{n % 40},"Order {n}, as agreed"'
        )
        lines += [line] * (1 + (chance.random() < 0.005))
    return "\n".join([*lines, ""]).encode()


def write_project(folder: Path, addresses: list[str], schema: str = "") -> None:
    (folder / "data").mkdir()
    arguments = {"batch": {"schema_key": "schema"}}
    config = {"allowed_hosts": ["127.0.0.1"], "goodtables": {"arguments": arguments}}
    (folder / "dq_config.json").write_text(json.dumps(config))
    (folder / "schema.json").write_text(json.dumps({"fields": FIELDS}))
    publishers = [f"p{number}\n" for number in range(20)]
    (folder / "data/publishers.csv").write_text("".join(["id\n", *publishers]))
    sources = [f"s{n},p{n % 20},{a},{schema},2024-01-01\n" for n, a in enumerate(addresses)]
    header = "id,publisher_id,data,schema,created_at\n"
    (folder / "data/sources.csv").write_text("".join([header, *sources]))


def scoring(folder: Path, count: int, schema: str) -> None:
    names = [f"{number}.csv" for number in range(count)]
    for number, name in enumerate(names):
        (folder / name).write_bytes(payments(number))
    write_project(folder, names, schema)
    ours = time_command([DQ, "run"], cwd=folder, runs=3)
    theirs = time_command([sys.executable, "-c", GOODTABLES], cwd=folder)
    case = f"Score {count:,} files of {ROWS} rows, {'with a schema' if schema else 'structure'}"
    report(case, ours, "goodtables", theirs, "10x")


def fetching(folder: Path, count: int) -> None:
    files = {f"/{number}.csv": payments(number) for number in range(count)}
    bodies = []

    class Slow(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            time.sleep(DELAY_SECONDS)
            tag = f'"{hashlib.md5(files[self.path]).hexdigest()}"'
            body = b"" if self.headers["If-None-Match"] == tag else files[self.path]
            bodies.extend([self.path] if body else [])
            self.send_response(200 if body else 304)
            self.send_header("ETag", tag)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments: object) -> None:
            pass

    servers = [ThreadingHTTPServer(("127.0.0.1", 0), Slow) for _ in range(HOSTS)]
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    ports = [server.server_port for server in servers]
    write_project(folder, [f"http://127.0.0.1:{ports[n % HOSTS]}{p}" for n, p in enumerate(files)])
    first = time_command([DQ, "run"], cwd=folder)
    bodies.clear()
    second = time_command([DQ, "run"], cwd=folder)
    again = f"Second run, which downloaded {len(bodies)} bodies"
    theirs = time_command([sys.executable, "-c", IN_TURN], cwd=folder)
    case = f"First run: fetch and score {count} files from {HOSTS} hosts with 100 ms of delay"
    report(case, first, "fetching in turn", theirs, "10x")
    report(again, second, "fetching in turn", theirs, "no body")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["structure", "schema", "fetch"])
    parser.add_argument("--quick", action="store_true", help="a twentieth of the files")
    arguments = parser.parse_args()
    share = 20 if arguments.quick else 1
    cases = {
        "structure": lambda folder: scoring(folder, 1000 // share, ""),
        "schema": lambda folder: scoring(folder, 1000 // share, "schema.json"),
        "fetch": lambda folder: fetching(folder, 600 // share),
    }
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as scratch:
            cases[name](Path(scratch))
