import json
import sys
from pathlib import Path

import pytest

from projects import Workspace, script
from report.pages import HOSTILE, SECRET

SCHEMA = f"""
files:
  fuse/person.csv:
    schema: person
schemas:
  person:
    columns:
      - {{name: id, unique: true, no_na: true, description: The person's own number}}
      - {{name: name}}
      - {{name: rank, options: [{SECRET}chief, {SECRET}cadet]}}
      - {{name: pay, integer: true}}
"""
RULES = f"""
from dqmill.check import DataCheck

class Roster(DataCheck):
    def rule_prints(self, who="{SECRET}default"):
        print("{SECRET}printed")

    def rule_fails(self):
        assert False, "{SECRET}asserted"
"""
ROSTER = f"""Roster of {SECRET}title,,,
id,name,rank,pay
{SECRET}1,{SECRET}Jonathan,{SECRET}chief,987654
{SECRET}2,{SECRET}Jonathon,{SECRET}cadet,987655
{SECRET}3,{SECRET}Jonathon,{SECRET}cadet,987656
{SECRET}4,{HOSTILE},{SECRET}janitor,987657
"""
SCRIPTS = {
    "clean/roster.py": script(
        'write(read(data("raw/city/roster.csv")), data("clean/roster.csv"))',
        imports="from dqmill import read, write",
    ),
    "match/people.py": script(
        """
        people = read(data("clean/roster.csv")).set_index("id")
        matcher = ThresholdMatcher(NoopIndex(), {"name": JaroWinklerSimilarity()}, people)
        matcher.save_pairs_to_excel(data("match/people.xlsx"), 0.995, lower_bound=0.9)
        """,
        imports="from dqmill import read\nfrom dqmill.match import JaroWinklerSimilarity, NoopIndex, ThresholdMatcher",
    ),
    "score/sources.py": script(
        'write(score_files(data("raw/*/*.csv")), data("score/scores.csv"))',
        imports="from dqmill import write\nfrom dqmill.score import score_files",
    ),
    "fuse/person.py": script(
        'write(read(data("clean/roster.csv")), data("fuse/person.csv"))',
        imports="from dqmill import read, write",
    ),
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path / "a project")
    monkeypatch.chdir(workspace.root)
    return workspace


@pytest.fixture(scope="session")
def full(tmp_path_factory, shell):
    """A built project that has every section, fails its checks, and marks each cell value."""
    project = Workspace(tmp_path_factory.mktemp("full") / "project")
    days = "".join(f"2024-03-{day:02},{876540 + day},{SECRET}top\n" for day in range(1, 11))
    history = {
        "table": "raw/city/days.csv",
        "date_column": "day",
        "on": "latest",
        "thresholds": {"count(*)": 1.5, "max(pay)": 2, f"count_if(who = '{SECRET}top')": 2},
        "categorical": ["who"],
    }
    project.write(SCRIPTS).write(
        {
            "data/datavalid.yml": SCHEMA,
            "data/raw/city/roster.csv": ROSTER,
            "data/raw/city/days.csv": f"day,pay,who\n{days}",
            "checks/roster.py": RULES,
            "checks/days.history.json": json.dumps(history),
        }
    )
    dq = Path(sys.executable).with_name("dq")
    silence = ["Roster", "rule_fails", "--for", "3d", "--reason", f"{SECRET}reason"]
    shell(dq, "silence", *silence, cwd=project.root)
    project.said = project.output(succeeds=False)
    shell(dq, "report", cwd=project.root)
    return project


@pytest.fixture(scope="session")
def portal(tmp_path_factory, dq):
    """Twelve publishers scored by `dq run`: `p3` has three blank rows, and `p0` none."""
    root = tmp_path_factory.mktemp("portal")
    (root / "data").mkdir()
    publishers = ["id,title,homepage", f"p0,{HOSTILE},javascript:alert(1)"]
    publishers += [
        f"p{n},Office {n},https://example.org/{n}?api_key={SECRET}" for n in range(1, 12)
    ]
    sources = ["id,publisher_id,title,data,created_at", "gone,p1,Gone,gone.csv,2020-01-05"]
    for n in range(12):
        (root / f"{n}.csv").write_text(f"id,name\n1,{SECRET}\n" + ",\n" * n + "2,b\n")
        sources.append(f"s{n},p{n},File {n},{n}.csv,2020-{n + 1:02}-15")
    for name, lines in (("publishers", publishers), ("sources", sources)):
        (root / f"data/{name}.csv").write_text("\n".join(lines) + "\n")
    (root / "dq_config.json").write_text("{}")
    for command in ("run", "report"):
        assert dq(command, root / "dq_config.json").exit_code == 0
    return root
