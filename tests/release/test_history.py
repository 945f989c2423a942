import json
import shutil

import pytest
from dqmill.release import changes, releases

from projects import copying


def counts(found):
    return found["added"], found["removed"], found["changed"]


@pytest.mark.parametrize(
    ("state", "words", "expected"),
    [
        ("edited", [], (2, 1, 1)),
        ("edited", ["person"], (2, 1, 1)),
        ("edited", ["data/fuse/person.csv"], (2, 1, 1)),
        ("edited", ["event"], (0, 0, 0)),
        ("edited", ["person", "--key", "name"], (3, 2, 0)),
        ("edited", ["--ignore", "name"], (2, 1, 0)),
        ("edited", ["person", "--ignore", "name"], (2, 1, 0)),
        ("built", [], (4, 0, 0)),
        ("twice", [], (0, 0, 0)),
        ("twice", ["v1"], (2, 1, 1)),
        ("twice", ["v2", "v1"], (1, 2, 1)),
        ("twice", ["v1..v2"], (2, 1, 1)),
        ("twice", ["person", "HEAD~1"], (2, 1, 1)),
        ("twice", ["person", "v1", "v2"], (2, 1, 1)),
        ("twice", ["person@v1"], (2, 1, 1)),
        ("twice", ["person@v1", "person@v2"], (2, 1, 1)),
        ("twice", ["person@v1", "data/raw/person.csv"], (2, 1, 1)),
        ("twice", ["HEAD~2", "v1"], (4, 0, 0)),
    ],
)
def test_diff_takes_tables_and_revisions(enter, dq, state, words, expected):
    enter(state)
    assert counts(json.loads(dq("diff", *words, "--json").stdout)) == expected


def test_diff_of_every_table_starts_with_a_line_for_each(enter, dq):
    enter("edited")
    lines = dq("diff").stdout.splitlines()
    assert lines[:2] == ["event   no changes", "person  2 added, 1 removed, 1 changed"]
    assert "<h2>person</h2>" in dq("diff", "--format", "html").stdout


def test_diff_warns_of_a_stale_build(enter, dq):
    enter("released").edit("data/raw/event.csv", "2020", "2019")
    assert "Run `make`" in dq("diff").stderr


def test_changes_since_the_last_release(enter):
    project = enter("edited")
    found = changes()
    assert found.since == project.git("rev-parse", "v1").strip()
    assert (found.tables["person"].key, found.identical) == (["person_id"], {"event": 2})
    shutil.rmtree(".dvc/cache")
    (project.root / "data/release/person.csv").unlink()
    assert "dvc fetch" in changes().unavailable["person"]


def test_log_needs_no_data(enter, dq):
    enter("twice")
    shutil.rmtree(".dvc/cache")
    lines = dq("log").stdout.splitlines()
    assert "(v2)" in lines[0] and lines[0].endswith("Test  Second")
    assert lines[1] == "  person  2 added, 1 removed, 1 changed (3 rows)"
    assert [entry["message"] for entry in json.loads(dq("log", "event", "--json").stdout)] == [
        "First"
    ]


def test_log_counts_a_revert_afresh(enter):
    enter("twice").git("revert", "--no-edit", "HEAD")
    assert counts(releases()[0].tables["person"]) == (1, 2, 1)


def test_a_merge_is_no_release(enter):
    project = enter("twice")
    project.git("checkout", "--quiet", "-b", "side", "v1")
    project.git("commit", "--quiet", "--allow-empty", "-m", "Elsewhere")
    project.git("merge", "--quiet", "--no-edit", "main")
    assert [release.message for release in releases()] == ["Second", "First"]


def test_the_history_of_a_row(enter, dq):
    enter("twice")

    def history(*arguments):
        return [event["change"] for event in json.loads(dq("log", *arguments, "--json").stdout)]

    assert "  ~ person_id=P1  name: Ann → Anne" in dq("log", "person", "--key", "P1").stdout
    assert history("person", "--key", "P2") == ["removed", "added"]
    assert history("person", "--key", "badge=007") == ["changed", "added"]
    assert history("event", "--key", "P1", "--key", "2020") == ["added"]
    assert history("person", "--key", "P99") == []


@pytest.mark.slow
def test_several_rows_are_followed_by_their_keys(enter, dq):
    project = enter("released")
    project.write({"data/raw/event.csv": "person_id,year,pay\nP1,2021,7\nP1,2020,9\nP1,2022,1\n"})
    project.make()
    dq("commit", "-m", "Pay")
    assert dq("log", "event", "--key", "person_id=P1", "-n", 1).stdout.splitlines()[1:] == [
        "  ~ person_id=P1 year=2020  pay: 10.50 → 9",
        "  ~ person_id=P1 year=2021  pay: (blank) → 7",
        "  + person_id=P1 year=2022 pay=1",
    ]


def test_a_row_that_ceases_to_match_was_changed_and_not_removed(enter, dq):
    enter("twice")
    for name in ("Ann", "Anne"):
        lines = dq("log", "person", "--key", f"name={name}").stdout.splitlines()
        assert lines[1] == "  ~ person_id=P1  name: Ann → Anne"


@pytest.mark.slow
def test_a_row_that_only_moved_in_its_source_has_not_changed(enter, dq):
    project = enter("built")
    project.write({"fuse/unit.py": copying("raw/unit.csv", "fuse/unit.csv")})
    project.git("add", "fuse")
    project.git("commit", "--quiet", "-m", "Units")
    for line in (2, 3):
        project.write({"data/raw/unit.csv": f"id,source_file,source_line\n1,a.csv,{line}\n"}).make()
        assert dq("commit", "unit", "-m", f"Line {line}").exit_code == 0
    assert "Line 3" not in dq("log", "unit", "--key", "id=1").stdout
    assert dq("diff", "unit", "HEAD~1", "--exit-code").exit_code == 0
    assert dq("diff", "unit", "HEAD~1", "--exit-code", "--compare-lines").exit_code == 1


def test_a_later_layout_is_neither_read_nor_written_over(enter, dq):
    project = enter("edited")
    project.edit("data/release/datapackage.json", '"format": 1', '"format": 2')
    project.git("commit", "--quiet", "-am", "Later")
    before = project.state()
    for arguments in (["log"], ["show", "person"], ["commit", "-m", "Second"]):
        assert "release format 2" in dq(*arguments).stderr
    assert project.state() == before


def test_show_prints_the_released_bytes(enter, dq, projects):
    enter("twice")
    assert dq("show", "person@v1").stdout == projects["built"].read("data/fuse/person.csv")
    assert "Anne" in dq("show", "person").stdout


def test_a_damaged_copy_is_never_shown(enter, dq):
    project = enter("twice")
    for file in (project.root / ".dvc/cache").rglob("*"):
        if file.is_file() and b"P2,Bo" in file.read_bytes():
            file.chmod(0o644)
            file.write_text("person_id\nP0\n")
    assert "damaged" in dq("show", "person@v1").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "persn"], 'Did you mean "person"?'),
        (["show", "person@v9"], 'no revision "v9"'),
        (["show", "person@v1~1"], "Nothing has been released"),
        (["diff", "person", "v9"], '"v9"'),
        (["diff", "--key", "name"], "one table"),
        (["diff", "--ignore", "nam"], "to ignore"),
        (["log", "people"], "not a released table"),
        (["log", "event", "--key", "P1"], "keyed by person_id, year"),
        (["log", "person", "-k", "name=Ann", "-k", "name=Bo"], "names a column twice"),
    ],
)
def test_mistakes_are_explained(enter, dq, arguments, message):
    enter("twice")
    result = dq(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_history_of_a_retired_id_says_where_it_went(enter, dq):
    ledger = "event,id,record,successor\nnew,P1,a,\nnew,P2,b,\nmerge,P2,,P1\nadd,P1,b,\n"
    enter("twice").write({"data/ledger/person.csv": ledger, "data/ledger/own.csv": "a,b\n1,2\n"})
    assert "P2 was merged into P1" in dq("log", "person", "--key", "P2").stdout
    assert "merged" not in dq("log", "person", "--key", "P3").stdout
    assert len(json.loads(dq("log", "person", "--key", "P2", "--json").stdout)) == 2


def test_the_history_of_an_id_follows_a_merge_that_was_undone(enter, dq):
    merged = "event,id,record,successor\nnew,P1,a,\nnew,P2,b,\nmerge,P2,,P1\nadd,P1,b,\n"
    enter("twice").write({"data/ledger/person.csv": f"{merged}split,P1,,P3\nnew,P3,b,\n"})
    assert "P2 is now P3" in dq("log", "person", "--key", "P2").stdout
