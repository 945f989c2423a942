"""Ledgers and verdicts in git: what it holds, what a clone needs, and what a plain merge gives."""

import hashlib
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import (
    Mention,
    Verdict,
    assign_ids,
    dedupe,
    id_changes,
    read_ledger,
    read_verdicts,
    record_verdicts,
    undo_verdict,
)

LEDGER = Path("data/ledger/person.csv")
PEOPLE = {
    "u1": ("Ann Testwood", "1980-01-02"),
    "u2": ("Bo Quillfeather", "1971-03-04"),
    "u3": ("Cy Mockford", "1990-05-06"),
    "u4": ("Di Sampleton", "1965-07-08"),
    "u5": ("Ed Fakeley", "1958-09-10"),
}
RECORDS = pd.DataFrame(PEOPLE, ["name", "born"]).T.rename_axis("id")


def build(clusters, records=RECORDS):
    """`build("12 3")` is two people."""
    labels = {f"u{record}": group for group in clusters.split() for record in group}
    return assign_ids(pd.Series(labels), LEDGER, records=records).to_dict()


def judge(one, other, word, author):
    sides = (Mention.of(name, "", RECORDS.loc[name].to_dict()) for name in (one, other))
    return record_verdicts([Verdict(*sides, word)], author)[0]


@pytest.fixture
def git(shell):
    def run(*commands):
        return [shell("git", *command.split()).stdout for command in commands][-1]

    run("init -b main", "commit --allow-empty -m Start")
    Path(".gitignore").write_text(".dq/\n")
    return run


@pytest.fixture
def commit(git):
    return lambda *then: git("add .", "commit -m Work", *then)


def test_git_holds_no_cell_and_no_record_id(git, commit):
    build("1 2")
    judge("u1", "u2", "different", "Kim")
    commit()
    held = b"".join(Path(name).read_bytes() for name in git("ls-files").split())
    assert b"Kim" in held
    assert not [word for word in (b"u1", b"estwood", b"1980-01-02") if word in held]


def test_the_sum_in_a_pointer_cannot_be_had_by_guessing_the_cells():
    sums = set()
    for _ in range(2):
        shutil.rmtree("data", ignore_errors=True)
        build("1")
        judge("u1", "u2", "same", "Kim")
        sums |= {hashlib.md5(path.read_bytes()).digest() for path in Path().rglob("*.private")}
    assert len(sums) == 4


def test_a_trial_leaves_no_mark(git, commit):
    released = build("12 3 4")
    commit()
    for trial in ("1234", "1 2 3 4 5", "1"):
        build(trial)
    assert build("12 3 4") == released
    assert not git("status --porcelain")


def test_ids_hold_from_one_uncommitted_build_to_the_next_and_through_the_commit(git, commit):
    build("2")
    commit()
    first, second = build("2 5"), build("1 2 3 5")
    assert second.items() > first.items() and len(set(second.values())) == 4
    assert git("status --porcelain").count("\n") == 1
    commit()
    assert build("1 2 3 5") == second
    assert not git("status --porcelain")


def test_the_same_files_give_the_same_new_ids(git, commit):
    build("1")
    commit()
    ids = build("1 2 3")
    git("clean -fq")
    assert build("3 2 1") == ids


@pytest.mark.parametrize("joining", ["merge --no-edit main", "rebase main"])
@pytest.mark.parametrize("has_a_ledger", [True, False])
def test_two_branches_add_people_and_verdicts(git, commit, joining, has_a_ledger):
    if has_a_ledger:
        build("1")
    commit("branch side")
    ours = build("1 2 4")
    judge("u1", "u2", "different", "Kim")
    commit("switch side")
    theirs = build("1 3 4")
    judge("u1", "u3", "different", "Lee")
    commit(joining)
    merged = build("1 2 3 4")
    assert len(set(merged.values())) == 4
    ledger = read_ledger(LEDGER)
    for record, person in [*ours.items(), *theirs.items()]:
        assert ledger.successor(person) == merged[record]
    assert {verdict.author for verdict in read_verdicts()} == {"Kim", "Lee"}


@pytest.mark.parametrize("other", [PEOPLE["u3"], ("Cy Quillfeather", "1971-03-04")])
def test_two_branches_that_give_one_record_id_to_two_people_keep_them_apart(git, commit, other):
    records = RECORDS.copy()
    records.loc["u3"] = other
    build("1")
    commit("branch side")
    ours = build("1 2")
    commit("switch side")
    theirs = build("1 2", records.drop("u2").rename({"u3": "u2"}))
    commit("merge --no-edit main")
    assert build("1 2 3", records) == {**ours, "u3": theirs["u2"]}


def test_an_id_that_two_branches_issued_in_the_first_format_is_refused(git, commit):
    LEDGER.parent.mkdir(parents=True)
    LEDGER.write_text("event,id,record,successor\nnew,P000001,u1,\n")
    commit("branch side")
    for record, then in (("2", "switch side"), ("3", "merge --no-edit main")):
        LEDGER.write_text(f"{LEDGER.read_text()}new,P000002,u{record},\n")
        build(f"1 {record}")
        commit(then)
    with pytest.raises(DqError, match="P000002 was issued to other people"):
        build("1 2 3")


def test_parts_stay_out_of_git_on_a_branch_from_before_them(git, commit):
    commit("branch older")
    build("1")
    commit("switch older")
    assert list(Path().rglob("*.private")) and not git("status --porcelain")


def test_verdicts_that_two_branches_contradict_name_both_authors(git, commit):
    commit("branch side")
    kims = judge("u1", "u2", "same", "Kim")
    commit("switch side")
    judge("u2", "u1", "different", "Lee")
    commit("merge --no-edit main")
    with pytest.raises(DqError, match=r"(?s)contradict.*same \(Kim.*different \(Lee"):
        dedupe(RECORDS)
    undo_verdict(kims.key, "Lee")
    assert dedupe(RECORDS).clusters.is_unique
    assert {line[:2] for line in git("status --porcelain").splitlines()} == {"??"}


def test_a_missing_private_part_stops_and_is_not_replaced(git, commit):
    build("1")
    judge("u1", "u2", "different", "Kim")
    commit("clean -xfq")
    for action in (lambda: build("1 2"), read_verdicts, lambda: dedupe(RECORDS)):
        with pytest.raises(DqError, match="dvc pull"):
            action()
    assert not git("status --porcelain")


def test_a_ledger_that_was_committed_without_its_parts_is_no_fresh_start(git):
    build("1")
    git(f"add {LEDGER}", "commit -m Half", "clean -xfdq")
    with pytest.raises(DqError, match="entries of this ledger are missing"):
        build("2")


def test_a_part_that_was_changed_is_refused():
    build("1")
    next(LEDGER.parent.rglob("*.private")).write_bytes(b"other")
    with pytest.raises(DqError, match="not the one that its pointer names"):
        build("1")


def test_changes_since_a_commit(git, commit):
    ids = build("12 3 4 5")
    commit()
    now = build("1 2 34")
    for since in ("HEAD", "HEAD~"):
        (changes,) = id_changes(LEDGER.parent, since)
        assert (changes.before, changes.new, changes.vanished) == (4, 1, [ids["u5"]])
        assert (changes.merged, changes.split) == ({ids["u4"]: ids["u3"]}, {ids["u1"]: now["u2"]})
        git("add .", "commit --allow-empty -m More")


@pytest.mark.slow
def test_a_clone_has_the_same_ids_and_verdicts_after_dvc_pull(dq, git, commit, shell, tmp_path):
    dq("init")
    shell("dvc", "remote", "modify", "store", "url", tmp_path / ".dvc-store")
    shell("dvc", "cache", "dir", ".dq/elsewhere")
    ids, verdict = build("1 2"), judge("u1", "u2", "different", "Kim")
    commit()
    shell("dvc", "push")
    git("clone . clone")
    os.chdir("clone")
    shell("dvc", "pull")
    assert (build("1 2"), read_verdicts()) == (ids, [verdict])
    assert not git("status --porcelain")
