"""A project that holds everything that users store, and each command that writes to it."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing

import openpyxl
from reportlab.platypus import SimpleDocTemplate, Table

from projects import script

NAMES = ["Ada Quill", "Bo Marsh", "Cy Dunmore", "Di Farrow", "Ed Winslow", "Flo Tennant"]
FILES = {
    "data/raw/left.csv": "id,name,born\n"
    + "".join(f"a{n},{name},198{n}-0{n + 1}-11\n" for n, name in enumerate(NAMES)),
    "data/raw/right.csv": "id,name,born\n"
    + "".join(f"b{n},{name},198{n}-0{n + 1}-11\n" for n, name in enumerate(NAMES)),
    "data/raw/days.csv": "day,n\n" + "".join(f"2024-01-{d:02},1\n" for d in range(1, 29)),
    "data/hand/verdicts.csv": "left_id,right_id,verdict\na0,b0,same\n",
    "data/publishers.csv": "id,title\ncity,The City\n",
    "data/sources.csv": "id,publisher_id,data,created_at\nleft,city,data/raw/left.csv,2024-01-01\n",
    "data/datavalid.yml": """
        files: {fuse/person.csv: {schema: person}}
        schemas:
          person:
            columns: [{name: id, unique: true, no_na: true}, {name: name}, {name: born}, {name: person_id}]
    """,
    "checks/rules.py": """
        from dqmill.check import DataCheck

        class Sane(DataCheck):
            def rule_sum(self):
                assert 1 + 1 == 2
    """,
    "fuse/person.py": script(
        'people = read(data("raw/left.csv"))',
        'ids = assign_ids(people.set_index("id")["name"], data("ledger/person.csv"))',
        'write(people.assign(person_id=ids.to_numpy()), data("fuse/person.csv"))',
        imports="from dqmill import read, write\nfrom dqmill.match import assign_ids",
    ),
}
LINK = "link data/raw/left.csv data/raw/right.csv --id id"
COMMANDS = {
    "init": "init --folder_path other",
    "add": "add data/raw/left.csv --table staff",
    "new": "new clean extra",
    "graph": "graph -o old.svg",
    "extract": "extract report.pdf -o tables",
    "suggest": "suggest data/raw/left.csv name -o names.csv",
    "link": f"{LINK} -o old.csv --review new.xlsx --save-plan plan.json",
    "resolve": "resolve data/raw/left.csv data/raw/right.csv --id id -o old.csv --review new.xlsx",
    "dedupe": "dedupe data/raw/left.csv --id id -o old.csv",
    "review": "review pairs.xlsx --author Tester",
    "check": "check --junit old.xml --force",
    "suggest-checks": "suggest-checks data/raw/left.csv -o drafted.json",
    "history": "history data/raw/days.csv --date-column day --on 2024-01-28",
    "rules": "rules",
    "silence": "silence fuse/person.csv --until 2999-01-01",
    "diff": "diff data/raw/left.csv data/raw/right.csv --key name -o old.csv",
    "commit": "commit -m Second",
    "track": "track",
    "export": "export -o old.sqlite --force",
    "site": "site -o public",
    "report": "report -o site",
    "generate": "generate datajson URL",
    "run": "run",
    "deploy": "deploy",
}
CATALOGUE = {
    "dataset": [
        {
            "identifier": "pay",
            "title": "Payroll",
            "publisher": {"name": "The County"},
            "distribution": [{"downloadURL": "https://example.org/pay.csv", "format": "CSV"}],
        }
    ]
}
_OF_THE_MOMENT = re.compile(
    rb'\d{4}-\d\d-\d\d[ T]\d\d:\d\d[\d:.+Z]*|[0-9a-f]{32,40}|time="[\d.]+"|/[\w/.-]*/copy\w*'
    rb"|\bv[0-9a-f]{12}\b|\d{8}-\d{6}-[0-9a-f]{12}"
)
_DRAWN = re.compile(r"\d{8}-\d{6}-[0-9a-f]{12}")


def furnish(project, dq):
    """One release and one score run, and then an edit and verdicts that await their commands."""

    def run(*commands):
        for command in commands:
            result = dq(*command.split())
            assert result.exit_code == 0, result.output

    run("init")
    config = project.root / "dq_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"site": {"public": ["born"]}}))
    project.write(FILES | dict.fromkeys(["old.csv", "old.svg", "old.xml", "old.sqlite"], "old"))
    grid = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
    rows = [["Name", "Pay"], *([name, "12"] for name in NAMES)]
    SimpleDocTemplate("report.pdf").build([Table(rows, style=grid)])
    git("init -q -b master", "init -q --bare .git/remote", "remote add origin .git/remote")
    project.make()
    run("run", f"{LINK} --review pairs.xlsx")
    git("add .", "commit -qm Start")
    run("commit -m First")
    project.edit("data/raw/left.csv", "a5,", "a9,")
    project.write({"data/raw/letter.txt": "Enclosed."})
    project.make()
    workbook = openpyxl.load_workbook("pairs.xlsx")
    header, *rows = workbook["All pairs"].iter_rows()
    for row in rows:
        row[[cell.value for cell in header].index("verdict")].value = "same"
    workbook.save("pairs.xlsx")


def git(*commands):
    return [subprocess.check_output(["git", *command.split()], text=True) for command in commands]


def stored(root):
    """All that a command may change, with times and random ids masked."""
    found = {}
    for path in root.rglob("*"):
        name = path.relative_to(root)
        hidden = any(part.startswith(".") or part == "__pycache__" for part in name.parts)
        if path.is_file() and not hidden:
            # A page tells of the moment in too many ways, so only its being whole is compared.
            content = path.read_bytes()
            if path.name == "pairs.xlsx":
                # A reviewed workbook that could not be sealed is only offered for review again.
                content = re.sub(rb".\0dqmill \w{32}$", b"\0\0", content)
            page = path.suffix == ".html" and content.rstrip().endswith(b"</html>")
            found[_DRAWN.sub("", str(name))] = page or _OF_THE_MOMENT.sub(b"", content)
    with closing(sqlite3.connect(root / ".dq/results.sqlite")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = ("dq_runs", "dq_tables", "dq_results", "dq_silences")
        found["store"] = [store.execute(f"SELECT count(*) FROM {t}").fetchone() for t in tables]
    found["commits"] = git(f"-C {root} fsck --no-dangling", f"-C {root} rev-list --count HEAD")
    return found
