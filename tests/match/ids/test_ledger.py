import shutil
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import assign_ids, clusters_from_pairs, read_ledger
from hypothesis import given, settings
from hypothesis import strategies as st

LEDGER = Path("ledger/person.csv")


def run(clusters):
    """`run("ab c")` is two people, and gives each record's number."""
    labels = {record: group for group in clusters.split() for record in group}
    return {record: int(one[1:7]) for record, one in assign_ids(pd.Series(labels), LEDGER).items()}


def files():
    return {path: path.read_bytes() for path in LEDGER.parent.rglob("*") if path.is_file()}


def test_ids_stay_as_records_arrive_and_leave():
    assert run("mn p") == {"m": 1, "n": 1, "p": 2}
    assert run("a bnm") == {"a": 3, "b": 1, "m": 1, "n": 1}
    assert run("z") == {"z": 4}
    assert run("p") == {"p": 2}


@pytest.mark.parametrize(
    "today", ["quill smith baker clark davis evans", "baker clark davis evans"]
)
def test_an_id_does_not_pass_to_whoever_takes_the_row_number_of_a_common_name(today):
    def ids(surnames):
        names = [f"john {surname}" for surname in surnames.split()]
        records = pd.DataFrame({"name": names}).rename(index="row{}".format)
        clusters = pd.Series(range(len(names)), records.index)
        return dict(zip(assign_ids(clusters, LEDGER, records=records), names, strict=True))

    before, after = ids("smith baker clark davis evans"), ids(today)
    assert after == {one: before.get(one, name) for one, name in after.items()}


def test_the_same_input_in_any_order_appends_nothing():
    run("ab c")
    before = files()
    run("c ba")
    assert files() == before


def test_a_merge_keeps_the_older_id_and_the_other_leads_to_it():
    run("a bc d")
    assert run("a bcd") == {"a": 1, "b": 2, "c": 2, "d": 2}
    assert run("abcd e") == {"a": 1, "b": 1, "c": 1, "d": 1, "e": 4}
    assert ("merge", "P000003", "P000002") in read_ledger(LEDGER).events
    assert read_ledger(LEDGER).successor("P000003") == "P000001"


def test_a_split_leaves_the_id_with_most_of_its_records():
    run("abc")
    assert run("a bc") == {"a": 2, "b": 1, "c": 1}
    assert ("split", "P000001", "P000002") in read_ledger(LEDGER).events
    assert read_ledger(LEDGER).successor("P000001") == "P000001"


def test_after_a_merge_is_undone_the_old_id_is_back():
    run("a b")
    run("ab")
    assert run("a b") == {"a": 1, "b": 2}
    assert read_ledger(LEDGER).successor("P000002") == "P000002"


@settings(max_examples=40)
@given(
    st.lists(st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 3), min_size=1), max_size=5)
)
def test_any_history_gives_one_id_to_a_cluster_and_reuses_none(runs):
    shutil.rmtree(LEDGER.parent, ignore_errors=True)
    before, holders = {}, {}
    for labels in runs:
        clusters = pd.Series(labels)
        ids = assign_ids(clusters, LEDGER)
        assert ids.factorize()[0].tolist() == clusters.factorize()[0].tolist()
        for person, records in ids.index.groupby(ids).items():
            assert person not in holders or holders[person] & set(records)
        assert files().items() >= before.items()
        before = files()
        assert assign_ids(clusters[::-1], LEDGER).to_dict() == ids.to_dict()
        assert files() == before
        ledger = read_ledger(LEDGER)
        for entry in ledger.entries.to_pylist():
            holders.setdefault(entry["id"], set()).add(entry["record"])
        assert not ledger.merged.keys() & {*ids, *map(ledger.successor, holders)}


def test_row_numbers_are_not_record_ids():
    with pytest.raises(DqError, match="does not change when the rows move"):
        assign_ids(pd.Series(["x", "y"]), LEDGER)


def test_an_id_issued_on_two_branches_is_refused():
    LEDGER.parent.mkdir()
    LEDGER.write_text("event,id,record,successor\nnew,P000001,a,\nnew,P000001,z,\n")
    with pytest.raises(DqError, match="line 3: P000001 is issued twice"):
        run("a z")


def test_a_committed_ledger_that_is_missing_is_no_fresh_start(shell):
    run("a")
    for command in ("init", "add .", "commit -m ledger", "clean -xfq"):
        shell("git", *command.split())
    with pytest.raises(DqError, match="dvc pull"):
        run("b")
    shutil.rmtree("ledger")
    with pytest.raises(DqError, match="in git but missing"):
        run("b")


def test_links_become_clusters():
    assert clusters_from_pairs("dcba", [("d", "b"), ("b", "c")]).tolist() == list("bbba")
    with pytest.raises(DqError, match='names "x"'):
        clusters_from_pairs("ab", [("a", "x")])


def test_merges_and_splits_are_announced_with_their_records(capsys):
    run("ab c def")
    assert not capsys.readouterr().err
    run("abc d ef")
    said = capsys.readouterr().err
    assert "P000002 (c) merged into P000001 (a, b)" in said
    assert "P000003 (e, f) split, and P000004 took d" in said
    assert "verdict" in said
    run("abc d ef g")
    assert not capsys.readouterr().err
