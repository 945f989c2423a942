"""`dq merge`, after two branches both released."""

import json

import pytest


def test_with_no_merge_nothing_is_released(enter, dq):
    project = enter("edited")
    before, result = project.state(), dq("merge")
    assert (result.exit_code, project.state()) == (2, before)
    assert "no merge" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_other_conflicts_are_left_and_every_release_opens(enter, dq, shell, how):
    project, shown = enter("released"), {}

    def release(row):
        project.write({"data/hand/extra.txt": row}).make()
        project.git("commit", "--quiet", "-am", "Add a row")
        assert dq("commit", "-m", row).exit_code == 0
        shown[row.strip()] = dq("show", "person").stdout

    project.git("switch", "--quiet", "-c", "side")
    release("P5,Ed,5\n")
    project.git("switch", "--quiet", "main")
    release("P6,Flo,6\n")
    project.edit("data/raw/event.csv", "10.50", "11")
    project.make()
    assert dq("commit", "-m", "Pay").exit_code == 0
    shell("git", how, "side", expect=1)

    assert "data/hand/extra.txt" in dq("merge").stderr
    project.write({"data/hand/extra.txt": "P5,Ed,5\nP6,Flo,6\n"}).git("add", "data/hand")
    assert dq("merge").exit_code == 0
    assert project.git("status", "--porcelain") == ""
    assert dq("show", "person").stdout.endswith("P5,Ed,5\nP6,Flo,6\n")
    assert ",11" in dq("show", "event").stdout
    commits = {one["message"]: one["commit"] for one in json.loads(dq("log", "--json").stdout)}
    for message, table in shown.items():
        assert dq("show", f"person@{commits[message]}").stdout == table
