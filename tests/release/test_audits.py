import json

import pytest

MATCH = """\
from dqmill import data, read
from dqmill.match import link

if __name__ == "__main__":
    people = read(data("raw/person.csv"))
    link(people, people, id="person_id").save_pairs_to_excel(data("match/people.xlsx"))
"""


@pytest.mark.slow
def test_a_release_keeps_the_audit_of_its_own_links(dq, enter):
    project = enter("released")
    people = "person_id,name,badge\nP1,Ann Testwood,007\nP2,Carl Mott,12\n"
    project.write({"match/people.py": MATCH, "data/raw/person.csv": people})
    project.git("add", "match")
    project.git("commit", "--quiet", "-m", "Link")
    project.make()
    dq("review", "--audit", input="s\nd\n")
    project.git("add", "data/hand")
    project.git("commit", "--quiet", "-m", "Audit")
    project.make()
    released = dq("commit", "-m", "Audited")
    assert released.exit_code == 0, released.stderr
    manifest = project.root / "data/release/datapackage.json"
    [audit] = json.loads(manifest.read_text())["dqmill"]["audits"]
    assert (audit["precision"], audit["interval"]) == (0.5, [0.0945, 0.9055])
    recorded = json.loads(manifest.read_text())["dqmill"]
    [match] = recorded["linking"]
    assert (match["audit"], match["accepted"]) == (audit["name"], 1) and "false_links" in match
    assert {result["table"] for result in recorded["checks"]["results"]} == {"person", "event"}
    assert "Testwood" not in manifest.read_text()
    assert "precision 0.500 (95% interval 0.095 to 0.905)" in dq("log").stdout

    project.write({"data/raw/person.csv": f"{people}P3,Dora Vane,3\n"})
    project.make()
    assert dq("commit", "-m", "More").exit_code == 0
    assert "audits" not in json.loads(manifest.read_text())["dqmill"]
