"""What `bench_grid.py` feeds each feature: invented payments to people, plain or awkward."""

import json
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import police
from dqmill import read, write
from people import SYLLABLES, mistyped, people, with_duplicates
from reportlab.platypus import PageBreak, SimpleDocTemplate, Table

# Each awkward shape, with what its size counts and the smaller of its two sizes.
AWKWARD = {
    "wide": ("columns", 200),
    "long text": ("notes of 5 kB", 2_000),
    "mostly bad": ("rows", 20_000),
    "skewed": ("rows", 20_000),
    "tiny files": ("files of 5 rows", 300),
}
PERSON = ["id", "first_name", "last_name", "born", "town", "postcode"]
KINDS = ["goods", "services", "grant"]
FIELDS = {
    "id": ("integer", {"unique": True}),
    "born": ("date", {}),
    "postcode": ("string", {"pattern": "[0-9]{5}"}),
    "paid": ("date", {}),
    "amount": ("number", {"minimum": 0, "maximum": 100_000}),
    "kind": ("string", {"enum": KINDS}),
}
HISTORY = "{table: raw/t, date_column: paid, period: month, 'on': 2023-12-01}"


def payments(size: int, shape: str) -> pd.DataFrame:
    random = np.random.default_rng(7)
    rows = {"wide": 1000, "tiny files": 5 * size}.get(shape, size)
    frame = with_duplicates(rows, seed=7).drop(columns="person").reset_index(names="id")
    days = np.arange("2023-01-01", "2024-01-01", dtype="datetime64[D]").astype(str)
    frame["paid"] = random.choice(days, rows)
    frame["amount"] = random.lognormal(5, 1.5, rows).round(2)
    frame["kind"] = random.choice(KINDS, rows)
    frame = frame.astype("str")
    if shape == "wide":
        more = random.integers(1000, size=(rows, size - frame.shape[1]))
        frame = frame.join(pd.DataFrame(more).add_prefix("answer_").astype("str"))
    elif shape == "long text":
        words = np.array([a + b for a in SYLLABLES[:150] for b in SYLLABLES[:150]], object)
        frame["note"] = [" ".join(random.choice(words, 770)) for _ in range(rows)]
    elif shape == "mostly bad":
        for name in ("born", "postcode", "amount", "kind"):
            frame[name] = frame[name].where(random.random(rows) < 0.1, "see note " + frame["id"])
    elif shape == "skewed":
        frame.loc[random.random(rows) < 0.5, ["last_name", "town", "postcode"]] = (
            "Ng",
            "Ely",
            "10001",
        )
    return frame


def table(project: Path, size: int, shape: str) -> None:
    """`raw/t/*.csv`, which is one file but for the tiny ones, and a schema for it."""
    frame = payments(size, shape)
    if shape == "tiny files":
        header, *lines = frame.to_csv(index=False).splitlines(keepends=True)
        (project / "data/raw/t").mkdir()
        for n in range(size):
            (project / f"data/raw/t/{n}.csv").write_text("".join([header, *lines[5 * n :][:5]]))
    else:
        write(frame, project / "data/raw/t/0.csv")
    answer = ("integer", {"maximum": 999})
    kinds = {n: FIELDS.get(n, answer if "answer" in n else ("string", {})) for n in frame}
    fields = [{"name": n, "type": kind, "constraints": rest} for n, (kind, rest) in kinds.items()]
    (project / "schema.json").write_text(json.dumps({"fields": fields, "tables": ["raw/t/*.csv"]}))
    (project / "history.yml").write_text(HISTORY)


def workbook(project: Path, size: int, shape: str) -> None:
    write(payments(size, shape), project / "data/raw/t.xlsx")


def web_page(project: Path, size: int, shape: str) -> None:
    (project / "data/raw").mkdir(parents=True, exist_ok=True)
    payments(size, shape).to_html(project / "data/raw/t.html", index=False, na_rep="")


def as_published(project: Path, size: int, shape: str) -> None:
    """Names, dates and amounts that are yet to be cleaned."""
    frame = payments(size, shape)
    amounts = pd.to_numeric(frame["amount"], errors="coerce")
    published = frame.assign(
        name=(frame["last_name"] + ", " + frame["first_name"]).str.upper(),
        paid=pd.to_datetime(frame["paid"]).dt.strftime("%d %b %Y"),
        amount=amounts.map("${:,.2f}".format).where(amounts.notna(), frame["amount"]),
    )
    write(published.drop(columns=["first_name", "last_name"]), project / "data/raw/t/0.csv")


def two_versions(project: Path, size: int, shape: str) -> None:
    old = payments(size, shape)
    new = old.sample(frac=0.99, random_state=1)
    changed = new.index % 100 < (90 if shape == "mostly bad" else 1)
    write(old, project / "data/raw/old.csv")
    write(new.assign(amount=new["amount"].mask(changed, "0.01")), project / "data/raw/new.csv")


def one_roster(project: Path, size: int, shape: str) -> None:
    frame = payments(size, shape).drop(columns=["paid", "amount", "kind"])
    write(frame, project / "data/raw/left.csv")


def two_rosters(project: Path, size: int, shape: str) -> None:
    everyone = people(size * 3 // 2, seed=7)
    sides = {"left": everyone[:size], "right": mistyped(everyone[-size:], seed=7)}
    for name, side in sides.items():
        shuffled = side.sample(frac=1, random_state=1, ignore_index=True)
        numbered = shuffled.assign(id=name[0] + shuffled.index.astype(str))
        write(numbered[PERSON], project / f"data/raw/{name}.csv")


def police_records(project: Path, size: int, shape: str) -> None:
    for name, rows in police.records(size // 10, size).items():
        write(rows.drop(columns="person"), project / f"data/raw/{name}.csv")


def added(project: Path, size: int, shape: str) -> None:
    write(payments(size, shape), project / "inbox/payments.csv")
    _run(project, "dq add inbox --table payment")


def resolved(project: Path, size: int, shape: str) -> None:
    """Added tables about the same people, built, and the id of one of them."""
    police_records(project, size, shape)
    for file in sorted((project / "data/raw").glob("*.csv")):
        _run(project, f"mv {file} .; dq add {file.name} --table {file.stem} --entity person")
    _run(project, "make -j2")
    (project / "person.id").write_text(read(project / "data/fuse/person.csv").iloc[0, 0])


def related(project: Path, size: int, shape: str) -> None:
    two_versions(project, size, shape)
    key = {"foreign_key_column": "id", "foreign_table": "old", "foreign_table_key_column": "id"}
    rule = {"type": "expect_column_values_to_be_present_in_other_table", "kwargs": key}
    suite = {"meta": {"tables": ["raw/new.csv"]}, "expectations": [rule]}
    (project / "suite.json").write_text(json.dumps(suite))


def portal(project: Path, size: int, shape: str) -> None:
    table(project, size, "tiny files")
    rows = [f"s{n},p{n % 20},data/raw/t/{n}.csv,,2024-01-01\n" for n in range(size)]
    header = "id,publisher_id,data,schema,created_at\n"
    (project / "data/sources.csv").write_text("".join([header, *rows]))
    (project / "data/publishers.csv").write_text("id\n" + "".join(f"p{n}\n" for n in range(20)))


def served(project: Path, size: int, shape: str) -> None:
    table(project, size, "tiny files")
    site = _serve(project / "data/raw/t")
    (project / "data/raw/urls.txt").write_text("".join(f"{site}/{n}.csv\n" for n in range(size)))


def catalogue(project: Path, size: int, shape: str) -> None:
    datasets = [
        {
            "identifier": f"d{n}",
            "title": f"Payments, part {n}",
            "publisher": {"name": f"Council {n % 50}"},
            "distribution": [{"downloadURL": f"https://example.org/{n}.csv", "format": "CSV"}],
        }
        for n in range(size)
    ]
    (project / "data.json").write_text(json.dumps({"dataset": datasets}))
    (project / "catalogue.url").write_text(f"{_serve(project)}/data.json")


def _serve(folder: Path) -> str:
    """The URL of a folder on loopback, where each answer takes 20 ms, as from a near host."""

    class Near(SimpleHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            time.sleep(0.02)
            super().do_GET()

        def log_message(self, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Near, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def python_rules(project: Path, size: int, shape: str) -> None:
    rules = "".join(f"    def rule_{n}(self):\n        assert True\n" for n in range(size))
    head = "from dqmill.check import DataCheck\nclass Many(DataCheck):\n"
    (project / "checks/many.py").write_text(head + rules)


def pdf(project: Path, size: int, shape: str) -> None:
    frame = payments(30 * size, "plain")[["last_name", "town", "paid", "amount", "kind"]].fillna("")
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
    pages = (
        Table([[*frame], *frame[n : n + 30].to_numpy().tolist()], style=style)
        for n in range(0, len(frame), 30)
    )
    story = [part for page in pages for part in (page, PageBreak())]
    SimpleDocTemplate(str(project / "data/raw/report.pdf")).build(story)


def built(project: Path, size: int, shape: str) -> None:
    """A fused table that is ready for its first release."""
    table(project, size, shape)
    (project / "fuse/t.py").write_text(
        "from dqmill import data, read, write\n"
        'write(read(data("raw/t/0.csv")), data("fuse/t.csv"))\n'
    )
    _run(project, "git init -q; git config user.name A; git config user.email a@example.org")
    _run(project, "make && git add . && git commit -qm Start")


def released(project: Path, size: int, shape: str) -> None:
    built(project, size, shape)
    _run(project, "dq commit -m First && sed -i.old 2d data/raw/t/0.csv && rm data/raw/t/*.old")
    _run(project, "make && dq commit -m Second")


def to_review(project: Path, size: int, shape: str) -> None:
    """A workbook in which every pair has been given a verdict."""
    two_rosters(project, 2 * size, shape)
    _run(project, "dq link data/raw/left.csv data/raw/right.csv --id id --review pairs.xlsx")
    workbook = openpyxl.load_workbook(project / "pairs.xlsx")
    header, *rows = workbook["All pairs"].iter_rows()
    for row in rows[::2]:
        row[[cell.value for cell in header].index("verdict")].value = "different"
    workbook.save(project / "pairs.xlsx")


def _run(project: Path, command: str) -> None:
    subprocess.run(command, shell=True, cwd=project, check=True, capture_output=True)
