import json
import os
import shutil
import signal
import subprocess

import pytest
from datapackage import Package

from projects import script, wait_until


def hook(project, body):
    path = project.root / ".git/hooks/pre-commit"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_one_commit_holds_the_pointers_and_the_ledger(enter):
    project = enter("released")
    assert project.git("show", "--name-only", "--format=%s").split() == [
        "First",
        "data/.gitignore",
        "data/ledger/ids.txt",
        "data/raw.pointers/event.csv.dvc",
        "data/raw.pointers/person.csv.dvc",
        "data/release/.gitignore",
        "data/release/datapackage.json",
        "data/release/event.csv.dvc",
        "data/release/person.csv.dvc",
    ]
    assert project.git("status", "--porcelain") == ""
    assert project.read("data/release/person.csv") == project.read("data/fuse/person.csv")
    package = Package("data/release/datapackage.json")
    assert package.valid
    assert package.get_resource("event").schema.primary_key == ["person_id", "year"]


def test_nothing_new_makes_no_commit(enter, dq):
    project = enter("released")
    before, result = project.state(), dq("commit", "-m", "Again")
    assert (result.exit_code, project.state()) == (0, before)
    assert "Nothing to release" in result.stdout


def test_other_work_stays_out_of_the_commit(enter, dq):
    project = enter("edited")
    project.write({"notes.txt": "mine", ".dvc/config.local": "[core]\nautostage = true\n"})
    project.write({"data/.gitignore": project.read("data/.gitignore") + "/mine\n"})
    project.git("add", "notes.txt")
    assert "2 added, 1 removed, 1 changed" in dq("commit", "-m", "Second").stdout
    assert project.git("status", "--porcelain") == " M data/.gitignore\nA  notes.txt\n"


@pytest.mark.slow
def test_naming_a_table_leaves_the_others(enter, dq):
    project = enter("edited")
    project.edit("data/raw/event.csv", "10.50", "11")
    project.make()
    result = dq("commit", "event", "-m", "Pay")
    assert "not released: person" in result.stderr
    assert "Ann," in project.read("data/release/person.csv")
    assert json.loads(dq("diff", "--json").stdout)["tables"]["person"]["added"] == 2


def test_a_table_that_is_no_longer_built_is_withdrawn(enter, dq):
    project = enter("released")
    project.git("rm", "--quiet", "fuse/event.py")
    project.edit("data/datavalid.yml", "  fuse/event.csv: {schema: event}\n", "")
    project.git("commit", "--quiet", "-am", "Drop the events")
    assert "event   2 removed" in dq("diff").stdout
    assert "event  withdrawn" in dq("commit", "-m", "Without events").stdout
    assert not list(project.root.glob("data/release/event*"))
    assert "2021" in dq("show", "event@v1").stdout


def ignore_the_hand_file(project):
    project.git("rm", "--quiet", "--cached", "data/hand/extra.txt")
    project.write({".git/info/exclude": "extra.txt\n"}).git("commit", "--quiet", "-m", "Forget")


def fail_a_check(project):
    project.edit("data/raw/person.csv", "P3", "P1")
    project.refusal()


def edit_a_hand_file(project):
    project.write({"data/hand/extra.txt": "P9,Zed,9\n"}).make()


def delete_a_script(project):
    (project.root / "fuse/event.py").unlink()


@pytest.mark.parametrize(
    ("spoil", "status", "message"),
    [
        (lambda p: p.edit("data/raw/event.csv", "2020", "2019"), 2, "input raw/event.csv changed"),
        (lambda p: p.edit("data/fuse/event.csv", "2020", "2019"), 2, "differs from what was built"),
        (lambda p: p.edit("fuse/event.py", "from", "# Why.\nfrom"), 2, "  fuse/event.py"),
        (lambda p: p.edit("data/datavalid.yml", "Never", "Not"), 2, "  data/datavalid.yml"),
        (lambda p: p.write({"data/hand/new.csv": "a\n"}), 2, "  data/hand/new.csv"),
        (lambda p: p.write({".git/MERGE_HEAD": ""}), 2, "merge is unfinished"),
        (lambda p: p.git("checkout", "--quiet", "--detach"), 2, "on no branch"),
        (lambda p: shutil.rmtree(p.root / ".dvc"), 2, "dvc init"),
        (lambda p: hook(p, "echo not today; exit 1"), 2, "not today"),
        (lambda p: p.write({".dvcignore": "event.*\n"}), 2, "DVC ignores:\n  data/raw/event.csv"),
        (delete_a_script, 2, "  fuse/event.py"),
        (edit_a_hand_file, 2, "  data/hand/extra.txt"),
        (ignore_the_hand_file, 2, "extra.txt (git ignores it)"),
        (fail_a_check, 1, "unique"),
    ],
)
def test_a_refusal_changes_nothing(enter, dq, spoil, status, message):
    project = enter("edited")
    spoil(project)
    before, result = project.state(), dq("commit", "-m", "Second")
    assert (result.exit_code, project.state()) == (status, before)
    assert message in result.stderr


def test_a_lost_release_does_not_block_the_next(enter, dq):
    project = enter("edited")
    shutil.rmtree(".dvc/cache")
    (project.root / "data/release/person.csv").unlink()
    assert "person  not counted" in dq("commit", "-m", "Second").stdout
    assert "Anne" in dq("show", "person").stdout


def test_a_failed_first_release_leaves_no_folder(enter, dq):
    project = enter("built")
    hook(project, "exit 1")
    before = project.state()
    assert (dq("commit", "-m", "First").exit_code, project.state()) == (2, before)


@pytest.mark.slow
def test_a_file_fetched_from_outside_the_project_is_released_with_it(enter, dq, tmp_path):
    project = enter("built")
    (tmp_path / "drive.csv").write_text("a\n1\n")
    fetching = f'fetch([{str(tmp_path / "drive.csv")!r}], data("fetched/drive"))'
    project.write({"fetch/drive.py": script(fetching, imports="from dqmill.fetch import fetch")})
    project.make()
    project.git("add", "fetch")
    project.git("commit", "--quiet", "-m", "Fetch")
    assert dq("commit", "-m", "First").exit_code == 0


def test_outside_a_repository(dq):
    assert "git init" in dq("commit", "-m", "First").stderr


def test_a_project_below_the_top_of_its_repository(enter, dq, tmp_path):
    project = enter("built")
    shutil.rmtree(project.root / ".git")
    project.git("init", "--quiet", tmp_path)
    project.git("add", "--", ".", ":!data/raw")
    project.git("commit", "--quiet", "-m", "Start")
    assert dq("commit", "-m", "First").exit_code == 0
    assert project.git("status", "--porcelain", ".") == ""
    assert "Ann" in dq("show", "person").stdout


def test_without_an_identity_git_says_so_and_nothing_changes(enter, dq, monkeypatch):
    project = enter("edited")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "")
    before, result = project.state(), dq("commit", "-m", "Second")
    assert (result.exit_code, "ident" in result.stderr, project.state()) == (2, True, before)


@pytest.mark.slow
def test_a_worktree_whose_checkout_has_windows_line_ends(enter, dq, tmp_path, monkeypatch):
    project = enter("released")
    project.git("config", "core.autocrlf", "true")
    project.write({".git/info/attributes": "Makefile -text\n"})
    project.git("worktree", "add", "--quiet", "-b", "side", tmp_path / "side")
    side = project.at(tmp_path / "side")
    shutil.copytree(project.root / "data/raw", side.root / "data/raw")
    monkeypatch.chdir(side.root)
    side.make()
    side.edit("data/raw/person.csv", "Bo", "Bob")
    side.make()
    assert dq("commit", "-m", "Second").exit_code == 0
    assert dq("show", "person").stdout == side.read("data/fuse/person.csv")
    assert side.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_linked_files_never_alter_the_cache(enter, dq, shell):
    project = enter("edited")
    project.write({".dvc/config.local": "[cache]\ntype = symlink\n"})
    shell("dvc", "checkout", "--relink", "data/release/person.csv.dvc")
    assert dq("commit", "-m", "Second").exit_code == 0
    assert "P2,Bo" in dq("show", "person@v1").stdout


def test_a_kill_that_emptied_dvcs_list_of_locks_blocks_no_release(enter, dq):
    enter("edited").write({".dvc/tmp/rwlock": ""})
    assert dq("commit", "-m", "Second").exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_release_is_undone(enter, dq, tmp_path, number):
    project = enter("edited")
    waiting = hook(project, f"touch '{tmp_path}/reached'; sleep 60")
    before = project.state()
    process = subprocess.Popen(["dq", "commit", "-m", "Second"], start_new_session=True)
    wait_until((tmp_path / "reached").exists)
    assert "Another `dq commit`" in dq("commit", "-m", "Rival").stderr
    os.killpg(process.pid, number)
    process.wait()
    if number == signal.SIGKILL:
        assert "Clearing up" in dq("commit", "absent", "-m", "Second").stderr
    assert project.state() == before
    waiting.unlink()
    assert dq("commit", "-m", "Second").exit_code == 0
