from pathlib import Path

import pytest
from dqmill import read, write


@pytest.fixture
def files(rosters):
    for name, frame in zip(("left.csv", "right.csv"), rosters, strict=True):
        write(frame, name)
    return "left.csv", "right.csv"


REACHED = [
    "febrl4",
    "febrl3",
    "dblp_acm",
    "congress_fec",
    "historical_50k",
    "chicago_ece",
    "autofj_governmentagency",
]


def test_link_writes_pairs_a_plan_and_a_workbook(dq, files):
    extras = "--save-plan", "plan.yml", "--review", "review.xlsx"
    assert dq("link", *files, "--id", "person", "-o", "links.csv", *extras).exit_code == 0
    links = read("links.csv")
    assert list(links) == ["left_id", "right_id", "score"]
    assert len(links) > 190
    assert (links["left_id"] == links["right_id"]).all()
    assert Path("review.xlsx").exists()
    again = dq("link", *files, "--id", "person", "--plan", "plan.yml", "--truth", "links.csv")
    assert read_text(again.stdout).equals(links)
    assert "precision 1.000" in again.stderr


def read_text(text):
    Path("printed.csv").write_text(text)
    return read("printed.csv")


def test_dedupe_lists_every_record_by_its_line_when_there_are_no_ids(dq):
    Path("in.csv").write_text(
        "name,born\nAnn Testwood,1970-03-04\nCarl Mott,1955-08-21\nANN TESTWOOD,4 March 1970\n"
    )
    assert dq("dedupe", "in.csv").stdout == "id,cluster_id\n2,2\n3,3\n4,2\n"


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ("1,Ann\n1,Bo\n", [], "more than once"),
        ("1,Ann\n,Bo\n", [], "no id in 1 row"),
        ("1,Ann\n2,Bo\n", ["-o", "in.csv"], "also an input"),
        ("1,Ann\n2,Bo\n", ["--kind", "name"], "with = between"),
    ],
)
def test_bad_input_is_refused(dq, rows, arguments, message):
    Path("in.csv").write_text("id,name\n" + rows)
    result = dq("dedupe", "in.csv", "--id", "id", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_hash_seed_changes_nothing(shell, files):
    command = "dq", "link", *files, "--id", "person"
    one, other = (shell(*command, env={"PYTHONHASHSEED": seed}) for seed in "12")
    assert (one.stdout, one.stderr) == (other.stdout, other.stderr)


@pytest.mark.slow
def test_the_public_sets_reach_their_targets(dq, bench, public_data, tmp_path):
    public_data("linkage")
    for name in REACHED:
        paths, truth = bench.blind(name, tmp_path, quick=False, seed=1)
        dq("link" if len(paths) == 2 else "dedupe", *paths, "--id", "id", "-o", "found.csv")
        assert bench.accuracy(tmp_path / "found.csv", truth)[2] >= bench.F1_TARGETS[name], name
