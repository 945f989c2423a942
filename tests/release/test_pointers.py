"""Raw data and its pointers: a clone that has not pulled them is told so, and drops nothing."""

import os
import shutil

import pytest

from projects import REPOSITORY

NEW = "data/raw/new, ü.csv"


@pytest.fixture
def pair(enter, dq, tmp_path):
    """Two clones in step. The working folder is the first's."""
    ann = enter("released").write({"data/raw/unread.txt": "old"})
    assert dq("track").exit_code == 0
    ann.git("commit", "--quiet", "-m", "Add a file")
    return ann, ann.copy(tmp_path / "ben")


def pulled_by(ben, ann, dq):
    assert dq("track").exit_code == 0
    ann.git("commit", "--quiet", "-m", "Deliver")
    ben.git("pull", "--quiet", "--ff-only", ann.root, "main")
    os.chdir(ben.root)


@pytest.mark.parametrize(
    ("name", "text"), [(NEW, "a"), ("data/raw/unread.txt", "new"), ("data/raw/unread.txt", None)]
)
def test_data_behind_its_pointer_stops_everything(pair, dq, name, text):
    ann, ben = pair
    ann.write({name: text}) if text else (ann.root / name).unlink()
    pulled_by(ben, ann, dq)
    before = ben.state()
    for said in (dq("commit", "-m", "Next").stderr, dq("track").stderr, ben.refusal()):
        assert name in said
        assert "dvc pull" in said
    assert ben.state() == before
    assert dq("track", "--force").exit_code == 0
    assert ben.make() == []


def test_a_clone_that_never_built_knows_a_withdrawn_file(pair, dq):
    ann, ben = pair
    shutil.rmtree(ben.root / ".dq")
    (ann.root / "data/raw/unread.txt").unlink()
    pulled_by(ben, ann, dq)
    assert "unread.txt" in dq("track").stderr


def test_ones_own_changes_pass(pair, dq):
    ann, _ = pair
    (ann.root / "data/raw/unread.txt").rename(ann.root / NEW)
    ann.edit("data/raw/person.csv", "Bo", "Bob")
    ann.make("clean")
    ann.make()
    assert "data/raw/unread.txt" in dq("commit", "-m", "Next").stderr
    assert ann.git("status", "--porcelain") == ""
    assert "unread" not in ann.git("ls-files")


def test_pointers_that_git_would_ignore_are_refused(pair, dq):
    pair[0].write({".git/info/exclude": "*.txt*\n"})
    assert "git ignores these pointers" in dq("track").stderr


@pytest.mark.slow
def test_an_idle_make_notices_a_new_pointer(pair, dq):
    ann, ben = pair
    for _ in range(2):
        ben.make()
    assert (ben.root / ".dq/idle.snapshot").exists()
    pulled_by(ben, ann.write({NEW: "a"}), dq)
    assert "dvc pull" in ben.refusal()


@pytest.mark.slow
def test_a_pointer_to_the_whole_folder_is_replaced(enter, dq, shell, tmp_path):
    ann = enter("built")
    shell("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    shutil.copy(REPOSITORY / "tests/stored/scripts_0_2_0/scripts/dvc_add.sh", "scripts")
    shell("scripts/dvc_add.sh")
    ann.git("add", ".")
    ann.git("commit", "--quiet", "-m", "As 0.2.0 kept it")
    shell("dvc", "push")
    ben = ann.clone(tmp_path / "ben")
    shell("dvc", "pull", cwd=ben.root)

    ann.write({NEW: "a"})
    shell("sh", "-c", "scripts/dvc_add.sh && git commit -am More && dvc push")
    ben.git("pull", "--quiet")
    shell("dvc", "fetch", cwd=ben.root)
    assert NEW in ben.write({"data/raw/bens.csv": "b"}).refusal()

    ann.make()
    assert dq("commit", "-m", "First").exit_code == 0
    assert not (ann.root / "data/raw.dvc").exists()
    shell("scripts/dvc_add.sh")
    assert ann.git("status", "--porcelain") == ""
    shell("dvc", "push")
    ben.git("pull", "--quiet")
    shell("dvc", "pull", cwd=ben.root)
    ben.make()
    assert (ben.read(NEW), ben.read("data/raw/bens.csv")) == ("a", "b")
    ann.git("checkout", "--quiet", "HEAD~2")
    shell("dvc", "checkout")
    assert sorted(os.listdir("data/raw")) == ["event.csv", "person.csv"]
