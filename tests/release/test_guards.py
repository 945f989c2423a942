"""What must not reach a release: private columns, and changes that nobody has looked at."""

import json
from pathlib import Path

import pytest

from projects import REPOSITORY, copying, script

MERGING = script(
    'merged = merge_clusters(read(data("raw/secret.csv")), "person_id")',
    'write(arrange(merged.records, "person", drop="ssn"), data("fuse/person.csv"))',
    'write(merged.conflicts, data("fuse/conflicts.csv"))',
    'write(merged.origins, data("fuse/origins.csv"))',
    'write(merged.records, data("fuse/whole.csv"))',
    'write(merged.conflicts[merged.conflicts["column"] != "ssn"], data("fuse/fit.csv"))',
    imports="from dqmill import read, write\nfrom dqmill.fuse import arrange, merge_clusters",
)


def built_and_committed(project, files):
    project.write(files).make()
    project.git("add", ".")
    project.git("commit", "--quiet", "--allow-empty", "-m", "Work")
    return project


def people(numbers):
    return {
        "data/raw/person.csv": "person_id,name,badge\n" + "".join(f"P{n},A,1\n" for n in numbers)
    }


@pytest.mark.slow
def test_a_dropped_column_reaches_no_release(enter, dq):
    secret = "person_id,name,ssn\nP1,Ann,000-01\nP1,Anne,000-02\n"
    built_and_committed(
        enter("released"), {"data/raw/secret.csv": secret, "fuse/person.py": MERGING}
    )
    assert "only when you name it: conflicts, fit," in dq("commit", "-m", "All").stderr
    assert dq("diff", "--exit-code").exit_code == 0
    for table in ("conflicts", "origins", "whole"):
        refused = dq("commit", table, "-m", "Named")
        assert (refused.exit_code, "values of ssn" in refused.stderr) == (2, True)
    assert dq("commit", "fit", "-m", "Named").exit_code == 0
    assert dq("export", "-o", "out").exit_code == 0
    exported = "".join(file.read_text() for file in Path("out").iterdir())
    assert "Anne" in exported
    assert "000-0" not in exported


@pytest.mark.slow
def test_a_released_table_that_turns_out_to_be_private_is_withdrawn(enter, dq):
    files = {
        "data/raw/secret.csv": "person_id,name,ssn\nP1,Ann,000-01\n",
        "fuse/copy_all.py": copying("raw/secret.csv", "fuse/all.csv"),
    }
    project = built_and_committed(enter("released"), files)
    assert dq("commit", "all", "-m", "Named").exit_code == 0
    built_and_committed(project, {"fuse/person.py": MERGING})
    assert "all     withdrawn" in dq("commit", "-m", "Next").stdout


@pytest.mark.slow
def test_a_sharp_change_needs_a_flag_which_the_release_records(enter, dq):
    project = enter("released")
    for numbers, objection in [
        (range(100), None),
        (range(90), None),
        (range(50, 140), "50 of the 90 keys of person vanish"),
        (range(50, 60), "person shrinks from 90 rows to 10"),
        (range(50, 55), None),
    ]:
        project.write(people(numbers)).make()
        before, result = project.state(), dq("commit", "-m", "Next")
        if objection:
            assert (result.exit_code, project.state()) == (2, before)
            assert objection in result.stderr
            result = dq("commit", "-m", "Next", "--accept")
            assert "Nothing to release" in dq("commit", "-m", "Again").stdout
        assert result.exit_code == 0
        latest = json.loads(dq("log", "--json", "-n", 1).stdout)[0]
        assert latest["accepted"] == ([objection] if objection else [])


@pytest.mark.slow
def test_many_ids_that_move_need_the_flag_and_are_summarised(enter, dq):
    ids = script(
        'rows = read(data("raw/person.csv")).set_index("person_id")',
        'assign_ids(rows["name"], data("ledger/who.csv"))',
        imports="from dqmill import read\nfrom dqmill.match import assign_ids",
    )

    def paired(count):
        rows = (f"P{n},N{n // 2 if n < 2 * count else n},1\n" for n in range(100))
        return {"data/raw/person.csv": "person_id,name,badge\n" + "".join(rows)}

    project = built_and_committed(enter("released"), {"match/ids.py": ids} | paired(0))
    assert dq("commit", "-m", "Apart").exit_code == 0
    project.write(paired(2)).make()
    assert dq("commit", "-m", "A correction").exit_code == 0
    project.write(paired(22)).make()
    assert "of the 98 ids in data/ledger/who.csv, 20 merge" in dq("commit", "-m", "Loose").stderr
    summary = dq("diff", "--format", "markdown").stdout
    assert "| `who` | 98 | 0 | 20 | 0 | 0 |" in summary
    assert summary.count("merged into") == 20
    assert dq("commit", "-m", "Loose", "--accept").exit_code == 0
    project.write(paired(0)).make()
    assert "22 split" in dq("commit", "-m", "Strict").stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("how", "theirs", "unwanted", "count"),
    [
        ("merge", "sgt,sargent\nlt,lieutenant\n", "sgt,sargent\n", "1 row"),
        ("rebase", "sgt,sargent\nlt,lieutenant\n", "sgt,sargent\n", "1 row"),
        ("merge", "sgt,serjeant\n", "sgt,serjeant\n", "2 rows"),
    ],
)
def test_a_row_that_a_merge_should_not_have_kept_is_named(enter, dq, how, theirs, unwanted, count):
    project = enter("released")
    attributes = (REPOSITORY / ".gitattributes").read_text()

    def commit(files):
        project.write(files).git("add", ".")
        project.git("commit", "--quiet", "-m", "Correct")

    commit({".gitattributes": attributes, "data/hand/t.csv": "value,standard\nsgt,sargent\n"})
    project.git("switch", "--quiet", "-c", "side")
    commit({"data/hand/t.csv": f"value,standard\n{theirs}"})
    project.git("switch", "--quiet", "main")
    commit({"data/hand/t.csv": "value,standard\nsgt,sergeant\n"})
    project.git(how, "side", *["--no-edit"] * (how == "merge"))
    project.write(people(range(3))).make()
    assert f"a merge kept {count} that one side removed" in dq("commit", "-m", "Next").stderr
    commit({"data/hand/t.csv": project.read("data/hand/t.csv").replace(unwanted, "")})
    assert dq("commit", "-m", "Next").exit_code == 0


@pytest.mark.slow
def test_a_fresh_clone_fails_a_gutted_table_by_the_releases(enter, dq, tmp_path):
    check = "table: fuse/person.csv\nagainst: builds\nthresholds:\n  count(*): 1.2\n  count(badge): 1.2\n  max(badge): 2\n"
    files = {"checks/person.history.yml": check, "data/.gitignore": "/fuse/\n/raw\n"}
    project = built_and_committed(enter("built"), files | people(range(100)))
    for count in (100, 101, 102):
        project.write(people(range(count))).make()
        assert dq("commit", "-m", "Next").exit_code == 0
    assert "count(badge)" in project.read("data/release/datapackage.json")
    assert "max(" not in project.read("data/release/datapackage.json")

    clone = project.copy(tmp_path / "clone")
    (clone.root / ".dq/results.sqlite").unlink()
    clone.write(people(range(103))).make()
    (clone.root / ".dq/results.sqlite").unlink()
    assert "count(*)" in clone.write(people(range(10))).refusal()
    blanked = people(range(103))["data/raw/person.csv"].replace(",1\n", ",\n", 60)
    assert "count(badge)" in clone.write({"data/raw/person.csv": blanked}).refusal()
