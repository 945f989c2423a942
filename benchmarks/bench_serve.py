"""The workbench, and `dq trace`: python benchmarks/bench_serve.py [--quick] [table|review|trace]"""

import csv
import itertools
import random
import re
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import lxml.html
import requests
from harness import DQ, HERE, PUBLIC_DATA, Timing, peer_environment, report, time_command

COLUMNS = ["case_number", "officer", "agency", "allegation", "finding", "received", "amount"]
FACETS = ["agency", "allegation", "finding"]
RUNS = 7
# Each view as the workbench spells it, and as Datasette does. Both count the three facets.
VIEWS = {
    "First page": ("", ""),
    "Search for a rare name": ("q=zzyzx", "_search=zzyzx"),
    "Search for a common word": ("q=force", "_search=force"),
    "Filter": ("column=finding&test=is&value=exonerated", "finding=exonerated"),
    "Sort": ("sort=amount&desc=1", "_sort_desc=amount"),
}
RESOLVE = """\
from dqmill import data, expand, read, write
from dqmill.match import resolve

tables = {path.stem: read(path, trace=True) for path in expand(data("raw/*.csv"))}
people = resolve(tables, id="id", ledger=data("ledger/person.csv"))
write(people.attach("roster", "person_id"), data("fuse/roster.csv"))
write(people.attach("complaints", "person_id"), data("fuse/complaints.csv"))
write(people.attach("awards", "person_id"), data("fuse/awards.csv"))
write(people.attach("salaries", "person_id"), data("fuse/salaries.csv"))
write(people.attach("force", "person_id"), data("fuse/force.csv"))
"""


def complaints(count):
    draw = random.Random(1)
    syllables = ["ba", "del", "fin", "gor", "han", "kel", "lo", "mar", "nis", "per", "son", "tov"]
    names = ["".join(parts).title() for parts in itertools.product(syllables, repeat=3)]
    allegations = ["excessive force", "discourtesy", "unlawful search", "neglect of duty"]
    findings = ["sustained", "unfounded", "exonerated", "withdrawn"]
    for number in range(count):
        surname = "Zzyzx" if number % (count // 10) == 7 else draw.choice(names)
        yield [
            f"C-{number:07}",
            f"{draw.choice(names)} {surname}",
            f"agency {draw.randrange(25)}",
            draw.choice(allegations),
            draw.choice(findings),
            f"{draw.randrange(2000, 2025)}-{draw.randrange(1, 13):02}-{draw.randrange(1, 29):02}",
            draw.randrange(10**7) / 100,
        ]


def fetch(session, address, **form):
    reply = session.request("POST" if form else "GET", address, data=form, timeout=600)
    reply.raise_for_status()
    return reply.text


def seconds_for(action, runs=RUNS):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return Timing(statistics.median(times))


@contextmanager
def running(command, folder):
    with (
        requests.Session() as session,
        subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server,
    ):
        session.trust_env = False
        try:
            yield server, session
        finally:
            server.terminate()


@contextmanager
def workbench(folder, case):
    start = time.perf_counter()
    with running([DQ, "serve", "--port", "0", "--no-open"], folder) as (server, session):
        address = server.stdout.readline().strip()
        fetch(session, address)
        alone(f"Ready, {case}", Timing(time.perf_counter() - start), "2 s")
        yield session, address.partition("/?")[0]


@contextmanager
def datasette(folder, count):
    """At its best: a full-text index, an index on each column in use, and an immutable file."""
    program = peer_environment("datasette", "datasette") / "datasette"
    with closing(sqlite3.connect(folder / "peer.db")) as database:
        database.execute(f"CREATE TABLE complaint ({' TEXT, '.join(COLUMNS)} REAL)")
        database.executemany("INSERT INTO complaint VALUES (?,?,?,?,?,?,?)", complaints(count))
        for column in [*FACETS, "amount"]:
            database.execute(f"CREATE INDEX by_{column} ON complaint ({column})")
        indexed = f'{", ".join(COLUMNS)}, content="complaint"'
        database.execute(f"CREATE VIRTUAL TABLE complaint_fts USING FTS5 ({indexed})")
        database.execute("INSERT INTO complaint_fts (complaint_fts) VALUES ('rebuild')")
        database.commit()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # By default it gives up on a slow facet, and suggests others, which the workbench does not.
    settings = {"sql_time_limit_ms": 60_000, "facet_time_limit_ms": 60_000, "suggest_facets": "off"}
    settings |= {"default_page_size": 50, "default_facet_size": 10}
    options = [str(word) for pair in settings.items() for word in ("--setting", *pair)]
    with running([program, "-i", "peer.db", "-p", str(port), *options], folder) as (
        server,
        session,
    ):
        while server.poll() is None:
            try:
                fetch(session, f"http://127.0.0.1:{port}/")
                break
            except requests.ConnectionError:
                time.sleep(0.1)
        yield session, f"http://127.0.0.1:{port}"


def alone(case, ours, target):
    print(f"| {case} | {ours} | | | {target} |", flush=True)


def rows_found(page):
    text = lxml.html.fromstring(page).text_content()
    return re.search(r"([\d,]+)(?: of [\d,]+)? rows", text)[1]


def table(folder, quick):
    count = 20_000 if quick else 1_000_000
    (folder / "data/fuse").mkdir(parents=True)
    (folder / "dq_config.json").write_text("{}")
    with open(folder / "data/fuse/complaint.csv", "w", newline="") as file:
        csv.writer(file).writerows(itertools.chain([COLUMNS], complaints(count)))
    with (
        datasette(folder, count) as (peer, theirs),
        workbench(folder, f"{count:,} rows") as (session, ours),
    ):
        ours += "/tables/fuse/complaint?" + "".join(f"facet={name}&" for name in FACETS)
        theirs += "/peer/complaint?" + "".join(f"_facet={name}&" for name in FACETS)
        alone(
            "First look, which copies the table", seconds_for(lambda: fetch(session, ours), 1), ""
        )
        for case, (own, other) in VIEWS.items():
            sides = (session, ours + own), (peer, theirs + other)
            if len(counts := {rows_found(fetch(*side)) for side in sides}) > 1:
                sys.exit(f"{case}: the two found different numbers of rows, {counts}.")
            times = [seconds_for(lambda side=side: fetch(*side)) for side in sides]
            report(f"{case}, {count:,} rows", times[0], "Datasette", times[1], "2x, 0.2 s")
        middle = count // 100
        for case, own in {
            "Last page": f"page={count}",
            "The middle page, by a number": f"sort=amount&page={middle}",
            "The middle page, by a name": f"sort=officer&page={middle}",
            "The facet of a name": "facet=officer",
        }.items():
            alone(case, seconds_for(lambda own=own: fetch(session, ours + own)), "0.2 s")


def review(folder, quick):
    """On examples/congress, or with --quick on the small example."""
    if quick:
        time_command([DQ, "init", "--example"], cwd=folder)
        time_command(["make", "-j2"], cwd=folder)
    elif (PUBLIC_DATA / "congress").exists():
        made = shutil.ignore_patterns(".dq", "raw", "ledger", "*.xlsx")
        shutil.copytree(HERE.parent / "examples/congress", folder, ignore=made, dirs_exist_ok=True)
        places = f"TOOLS={HERE.parent}/", f"SOURCE={PUBLIC_DATA / 'congress'}"
        time_command(["make", "-j2", *places], cwd=folder)
    else:
        return print("The congress files are absent; set DQ_PUBLIC_DATA.", file=sys.stderr)
    with workbench(folder, "the example" if quick else "congress") as (session, root):
        for screen in ("/", "/review", "/values", "/tables/fuse/person?q=john", "/changes"):
            alone(screen, seconds_for(lambda s=screen: fetch(session, root + s)), "0.2 s")
        person = re.search(r'href="(/person/[^"]+)"', fetch(session, f"{root}/person?q=john"))[1]
        for screen in ("/person?q=john", person):
            alone(screen, seconds_for(lambda s=screen: fetch(session, root + s)), "0.2 s")
        command = [DQ, "trace", person.rpartition("/")[2]]
        alone("dq trace", time_command(command, cwd=folder, runs=3), "1 s")
        shown, times = fetch(session, f"{root}/review"), []
        while len(times) < 50 and (
            forms := lxml.html.fromstring(shown).xpath("//form[@action='/review/answer']")
        ):
            start = time.perf_counter()
            fields = dict(forms[0].form_values(), answer="unsure")
            shown = fetch(session, f"{root}/review/answer", **fields)
            times.append(time.perf_counter() - start)
        answers = Timing(statistics.median(times))
        alone(f"The next question after each of {len(times)} answers", answers, "0.1 s")


def trace(folder, quick):
    """Most of its time goes to building the project."""
    from grid_inputs import police_records

    count = 20_000 if quick else 1_000_000
    time_command([DQ, "init"], cwd=folder)
    police_records(folder, count, "plain")
    (folder / "match/people.py").write_text(RESOLVE)
    time_command(["make"], cwd=folder)
    with open(folder / "data/fuse/complaints.csv", newline="") as file:
        *_, last = csv.DictReader(file)
    person, name = last["person_id"], f"{last['first_name']} {last['last_name']}"
    for case, asked, runs, target in [
        ("The first dq trace", person, 1, ""),
        ("dq trace of an id", person, 3, "1 s"),
        ("dq trace of a name", name, 3, "1 s"),
    ]:
        timing = time_command([DQ, "trace", asked], cwd=folder, runs=runs)
        alone(f"{case}, {count:,} rows", timing, target)
    with workbench(folder, f"{count:,} rows resolved") as (session, root):
        for screen in (f"/person?q={name}", f"/person/{person}"):
            alone(screen, seconds_for(lambda s=screen: fetch(session, root + s)), "0.2 s")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (table, review, trace)}
    for name in [word for word in sys.argv[1:] if word != "--quick"] or cases:
        with tempfile.TemporaryDirectory() as scratch:
            cases[name](Path(scratch), "--quick" in sys.argv)
