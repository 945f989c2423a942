"""`dq site` on 100,000 people with a million events, and a reader's first search in Chromium."""

import argparse
import shutil
import statistics
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DQ, time_command
from people import people
from playwright.sync_api import sync_playwright

SCRIPT = """\
import shutil

from dqmill import data

if __name__ == "__main__":
    shutil.copyfile(data("raw/person.csv"), data("fuse/person.csv"))
    shutil.copyfile(data("raw/event.csv"), data("fuse/event.csv"))
"""
RELEASE = "make && git add . && git commit -qm Start && dq commit -m First"
SEARCHES = 20
# From the last key to the results, in milliseconds.
TIMED = """(query) => new Promise((done) => {
  const [input, start] = [document.querySelector("#query"), performance.now()];
  const watcher = new MutationObserver(() => done(performance.now() - start));
  watcher.observe(document.querySelector("output"), { childList: true });
  input.value = query;
  input.dispatchEvent(new Event("input"));
})"""


def release(project: Path, count: int) -> pd.DataFrame:
    random, events = np.random.default_rng(0), 10 * count
    person = people(count)[["first_name", "last_name", "town"]]
    person.insert(0, "person_id", [f"P{n:06}" for n in range(count)])
    days = np.arange("1990-01-01", "2025-01-01", dtype="datetime64[D]").astype(str)
    event = {
        "event_id": [f"{n:016x}" for n in random.integers(2**62, size=events)],
        "person_id": random.choice(person["person_id"], events),
        "kind": random.choice(["hired", "promoted", "complaint received", "left"], events),
        "date": random.choice(days, events),
        "agency": random.choice(person["town"], events),
        "amount": random.integers(10**6, size=events),
        "source_file": [f"raw/agency_{n}.csv" for n in random.integers(200, size=events)],
        "source_line": random.integers(2, 10_000, size=events),
    }
    time_command(["sh", "-c", f"git init -q && {DQ} init"], cwd=project)
    for folder in ("data/raw", "fuse"):
        (project / folder).mkdir(parents=True, exist_ok=True)
    person.to_csv(project / "data/raw/person.csv", index=False)
    pd.DataFrame(event).to_csv(project / "data/raw/event.csv", index=False)
    (project / "fuse/tables.py").write_text(SCRIPT)
    author = "git config user.name Benchmark && git config user.email benchmark@example.org"
    time_command(
        ["sh", "-c", f'PATH="{Path(DQ).parent}:$PATH"; {author} && {RELEASE}'], cwd=project
    )
    return person


def first_searches(site: Path, sought: pd.DataFrame) -> tuple[list[int], list[float]]:
    """Each one's time and uncompressed bytes, with the page's own, from an empty cache."""
    sizes: list[int] = []
    times = []

    class Counting(SimpleHTTPRequestHandler):
        def log_request(self, *_: object) -> None:
            sizes[-1] += Path(self.translate_path(self.path)).stat().st_size

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    handler = partial(Counting, directory=str(site.parent))
    with Server(("127.0.0.1", 0), handler) as server, sync_playwright() as driver:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for id, first, last, _ in sought.to_numpy():
            sizes.append(0)
            tab = browser.new_page()
            tab.goto(f"http://127.0.0.1:{server.server_port}/{site.name}/index.html")
            times.append(tab.evaluate(TIMED, query := f"{last[1]}{last[0]}{last[2:]} {first}"))
            if id not in tab.inner_text("#results"):
                raise SystemExit(f'"{query}" did not find {id}.')
            tab.close()
        server.shutdown()
    return sizes, times


def measure(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        project = Path(name)
        person = release(project, count)
        took = time_command([DQ, "site", "-o", "public"], cwd=project)
        files = [file.stat().st_size for file in project.glob("public/**/*") if file.is_file()]
        print(f"| Site of {count:,} people and {10 * count:,} events | {took} | | | 60 s |")
        print(f"| Its files | {len(files):,}, {sum(files) / 1e6:.0f} MB in all | | | 20,000 |")
        print(f"| The largest | {max(files) / 1e6:.1f} MB | | | 25 MB |", flush=True)
        sizes, times = first_searches(project / "public", person.sample(SEARCHES, random_state=0))
        print(f"| Largest of {SEARCHES} first searches | {max(sizes) / 1e3:.0f} kB | | | 500 kB |")
        print(f"| Their median time | {statistics.median(times):.0f} ms | | | 300 ms |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the size")
    measure(10_000 if parser.parse_args().quick else 100_000)
