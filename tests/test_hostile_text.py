"""Text that looks like code, in cells, headers and file names, stays text through a whole project."""

import csv
import re
import sqlite3
import zipfile
from contextlib import closing
from html.parser import HTMLParser

import pytest

from projects import Workspace, script

pytestmark = pytest.mark.slow

TEXTS = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "'); DROP TABLE dq_runs; --",
    '=HYPERLINK("#A1")',
    "$(shell touch ran) `touch ran`",
    "\x1b[31m\x1b]0;title\x07",
    "{{ 7 * 7 }} [red]%s{0}",
]
NAME = "<img src=x onerror=alert(1)> $(shell touch ran) `touch ran` it's #1 \x1b[31m"
RAW = f"data/raw/{NAME}.csv"
HEADER = ["id", "day", *TEXTS]


def save(path, shift):
    with open(path, "w", newline="") as file:
        rows = (
            [
                f"{TEXTS[n % 7]}{n}",
                f"2024-01-{n + 1:02}",
                *(TEXTS[(n + c + shift) % 7] for c in range(7)),
            ]
            for n in range(14)
        )
        csv.writer(file).writerows([HEADER, *rows])


class Tags(HTMLParser):
    def __init__(self):
        super().__init__()
        self.code = []

    def handle_starttag(self, tag, attributes):
        self.code += [f"{name}={value}" for name, value in attributes if name.startswith("on")]

    def handle_data(self, text):
        if self.cdata_elem == "script" and text.strip() == "alert(1)":
            self.code.append(text)


def test_no_command_takes_users_text_for_code(tmp_path, monkeypatch, dq, shell):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    project = Workspace(tmp_path / NAME.replace("\x1b", ""))
    monkeypatch.chdir(project.root)
    said = []

    def run(*command, status=0):
        result = dq(*command)
        assert result.exit_code == status, result.output
        said.append(result.output)

    run("init")
    save(RAW, 0)
    save("data/raw/other.csv", 1)
    steps = [
        f"frame = read(data({RAW.removeprefix('data/')!r}), trace=True)",
        f"write(frame, data({f'clean/{NAME}.xlsx'!r}))",
        'write(frame, data("fuse/people.csv"))',
        'write(score_files(data("raw/*.csv")), data("score/scores.csv"))',
        'matches = link(frame, read(data("raw/other.csv"), trace=True), id="id")',
        'matches.save_pairs_to_excel(data("match/people.xlsx"))',
    ]
    imports = "from dqmill import read, write\nfrom dqmill.match import link\nfrom dqmill.score import score_files"
    project.write({f"fuse/{NAME}.py": script(*steps, imports=imports)})
    for shift in (0, 2):
        save(RAW, shift)
        said.append(project.output())
        shell("sh", "-c", "git init -q && git add . && git commit -q --allow-empty -m Scripts")
        run("commit", "-m", TEXTS[0] + TEXTS[4] + TEXTS[5])
    run("profile", RAW)
    run("profile", RAW, "--schema")
    (project.root / "schema.json").write_text(said.pop().replace('"string"', '"integer"'))
    run("check", RAW, "--schema", "schema.json", "--save-failing", "failing.csv", status=1)
    run("suggest-checks", RAW, "-o", "suite.json")
    run("check", RAW, "--suite", "suite.json")
    run("history", RAW, "--date-column", "day", "--on", "2024-01-14", "--allow-empty")
    run("suggest", RAW, TEXTS[2], "-o", "corrections.csv")
    run("dedupe", RAW, "--id", "id", "-o", "clusters.csv", "--review", "clusters.xlsx")
    run("diff", RAW, "data/raw/other.csv", "--key", "id")
    run("diff", RAW, "data/raw/other.csv", "--key", "id", "-o", "diff.html")
    run("silence", RAW, "--for", "1d", "--reason", TEXTS[5])
    run("export", "-o", "people.xlsx")
    run("export", "-o", "people.sqlite")
    for command in ("why", "graph", "graph -o graph.svg", "runs", "log", "report -o site"):
        run(*command.split())
    run("report", "--public", "-o", "public")

    assert not [text for text in said if "\x1b" in text or "\x07" in text]
    assert not list(tmp_path.rglob("ran"))
    pages = [*project.root.rglob("*.html"), project.root / "graph.svg"]
    assert any("&lt;script&gt;alert" in page.read_text() for page in pages)
    for page in pages:
        (tags := Tags()).feed(page.read_text())
        assert not [code for code in tags.code if "alert" in code], page
    workbooks = list(project.root.rglob("*.xlsx"))
    assert len(workbooks) == 4
    for workbook in workbooks:
        with zipfile.ZipFile(workbook) as parts:
            sheets = b"".join(parts.read(n) for n in parts.namelist() if "worksheets/" in n)
        assert not re.search(rb"<f[ >]|<hyperlink", sheets), workbook
    with closing(sqlite3.connect("people.sqlite")) as database:
        first = database.execute("SELECT * FROM people").fetchone()
    assert sorted(first[2:9]) == sorted(TEXTS)
