"""Verdicts, ledgers, truth files, plans and workbooks as people and accidents leave them."""

import csv
import json
import threading
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from dqmill import DqError, read, write
from dqmill.build import is_sealed
from dqmill.match import Plan, assign_ids, link, read_ledger, recording
from dqmill.match.review import session
from dqmill.match.verdicts import read_verdicts

VERDICTS, LEDGER, BOOK = Path("data/hand/verdicts.csv"), Path("person.csv"), Path("pairs.xlsx")
LEFT = "id,name,born\n001,Ada Quill,1970-01-11\n002,Bo Marsh,1980-02-02\n003,Cy Fenn,1990-03-03\n"
RIGHT = LEFT.replace("\n00", "\n01")


@pytest.fixture(autouse=True)
def files(outside_the_example):
    VERDICTS.parent.mkdir(parents=True)
    Path("left.csv").write_text(LEFT)
    Path("right.csv").write_text(RIGHT)


def matched():
    return link(read("left.csv"), read("right.csv"), id="id")


def linked():
    return sorted(matched().pairs["left_id"])


def judge(path=BOOK, **verdicts):
    """Write verdicts by left id, as `_001="same"`."""
    book = openpyxl.load_workbook(BOOK)
    for row in book["All pairs"].iter_rows(min_row=2):
        row[3].value = verdicts.get(f"_{row[5].value}")
    book.save(path)


@pytest.fixture
def workbook():
    matched().save_pairs_to_excel(BOOK)


def test_verdicts_and_truth_find_ids_that_lost_their_zeros():
    VERDICTS.write_text("Verdict;Right ID;Left ID\nDIFFERENT;12;2\n;;\n")
    Path("truth.csv").write_text("RIGHT_ID;LEFT_ID\n11;1\n13;3\n")
    assert linked() == ["001", "003"]
    assert matched().evaluate("truth.csv").f1 == 1


def test_an_id_that_two_records_could_have_lost_is_not_guessed():
    Path("left.csv").write_text(LEFT.replace("003", "02"))
    VERDICTS.write_text("left_id,right_id,verdict\n2,012,different\n")
    assert linked() == ["001", "002", "02"]


def test_a_rounded_id_is_refused():
    VERDICTS.write_text("left_id,right_id,verdict\n1.23457E+15,012,different\n")
    with pytest.raises(DqError, match="line 2, column left_id: A spreadsheet has rounded"):
        matched()


def test_a_refused_link_does_not_return_when_its_record_is_edited(dq, workbook):
    judge(_002="different")
    dq("review", BOOK)
    for name, text in ("left.csv", LEFT), ("right.csv", RIGHT):
        Path(name).write_text(text.replace("Bo Marsh,1980-02-02", '"Marsh, Bo",2 Feb 80'))
    assert linked() == ["001", "003"]
    assert matched().possible["left_id"].tolist() == ["002"]


def test_a_verdict_on_line_numbers_follows_its_record(dq):
    for name, text in ("left.csv", LEFT), ("right.csv", RIGHT):
        Path(name).write_text("".join(line.partition(",")[2] + "\n" for line in text.split("\n")))
    dq("link", "left.csv", "right.csv", "--review", BOOK)
    judge(_4="different")
    dq("review", BOOK)
    write(read("left.csv")[::-2], "left.csv")
    dq("link", "left.csv", "right.csv", "-o", "links.csv")
    assert read("links.csv")[["left_id", "right_id"]].to_numpy().tolist() == [["3", "2"]]


def test_rows_and_columns_that_people_add_are_kept_and_formulas_stay_text(dq, workbook):
    VERDICTS.write_text("left_id,right_id,verdict,note,desk\n003,013,,ask the clerk,metro\n")
    judge(_001="same")
    dq("review", BOOK, "--author", "=cmd()")
    assert VERDICTS.read_text().endswith("desk\n003,013,,ask the clerk,metro\n")
    (batch,) = VERDICTS.parent.glob("verdicts.parts/*.csv")
    assert [row["author"] for row in csv.DictReader(batch.read_text().splitlines())] == ["'=cmd()"]
    assert read_verdicts(VERDICTS)[0].author == "=cmd()"


def test_a_sheet_saved_as_csv_with_numbers_for_ids_is_read(dq, workbook):
    judge(_002="no")
    sheet = read(BOOK, sheet="All pairs").rename(columns=str.upper)
    sheet.assign(ROW_KEY=sheet["ROW_KEY"].astype(int)).iloc[::-1, ::-1].to_csv("pairs.csv", sep=";")
    assert dq("review", "pairs.csv").exit_code == 0
    assert linked() == ["001", "003"]


def test_a_workbook_without_its_hidden_column_is_refused_and_not_skipped(dq, workbook):
    judge(_002="no")
    Path("data/match").mkdir()
    write(read(BOOK, sheet="All pairs").drop(columns="dq_record"), "data/match/pairs.xlsx")
    assert "dq_record was deleted" in dq("review").stderr


def test_two_reviews_at_once_lose_no_verdict(workbook, monkeypatch):
    judge("one.xlsx", _001="no")
    judge("two.xlsx", _002="no")
    both_have_read, write_verdicts = threading.Barrier(2), recording._add_batch

    def slow_write(*arguments):
        with pytest.raises(threading.BrokenBarrierError):
            both_have_read.wait(0.5)
        write_verdicts(*arguments)

    monkeypatch.setattr(recording, "_add_batch", slow_write)
    reviews = [
        threading.Thread(target=session.review_pairs, args=([Path(name)], "Kim", False, False))
        for name in ("one.xlsx", "two.xlsx")
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        for review in reviews:
            step(review)
    assert linked() == ["003"]


def test_a_workbook_saved_again_during_a_review_is_not_marked_as_taken(dq, workbook, monkeypatch):
    judge(_001="no")
    monkeypatch.setattr(recording, "_add_batch", lambda *_: judge(_001="no", _002="no"))
    dq("review", BOOK)
    assert not is_sealed(BOOK)


def test_a_record_too_long_for_a_cell_can_be_judged(dq):
    notes = {f"note {n}": '"' * 300 for n in range(100)}
    left = read("left.csv").assign(**notes)
    link(left, read("right.csv"), id="id").save_pairs_to_excel(BOOK)
    judge(_001="no")
    dq("review", BOOK)
    assert sorted(link(left, read("right.csv"), id="id").pairs["left_id"]) == ["002", "003"]


def test_a_wide_table_has_fewer_pairs_and_columns_on_a_sheet(monkeypatch):
    monkeypatch.setattr("dqmill.match.review.workbook.MOST_CELLS", 7)
    monkeypatch.setattr("dqmill.match.review.workbook.MOST_COLUMNS", 1)
    matched().save_pairs_to_excel(BOOK)
    sheet = read(BOOK, sheet="All pairs")
    assert (len(sheet), "name" in sheet, "born" in sheet) == (4, True, False)


def test_a_ledger_that_went_through_a_spreadsheet_gives_the_same_ids():
    clusters = pd.Series({"007": 1, "012": 2, "ab": 1})
    LEDGER.write_text("ID;Event;Record;Successor;Why\n1;NEW;7;;x\n1;ADD;AB;;\n2;NEW;12;;\n")
    after = assign_ids(pd.concat([clusters, pd.Series({"z": 3})]), LEDGER, prefix="")
    assert after.tolist() == ["000001", "000002", "000001", "000003"]
    assert after.name == "person_id"
    assert b";Why\n1;NEW;7;;x" in read_ledger(LEDGER).parts[0].original


def test_a_sorted_or_cut_ledger_is_refused():
    LEDGER.write_text("event,id,record,successor\nnew,P1,a,\nnew,P2,b,\nmerge,P2,,P1\nadd,P1,b,\n")
    events = read(LEDGER)
    for harmed, cause in (
        (events.sort_values("id", kind="stable"), "sorted"),
        (events[:-1], "deleted"),
    ):
        write(harmed, LEDGER)
        with pytest.raises(DqError, match=cause):
            read_ledger(LEDGER)


def test_a_later_format_is_refused_and_left_alone(dq, workbook):
    later = "dqmill_format,pair\n3,x\n"
    VERDICTS.write_text(later)
    LEDGER.write_text(later)
    judge(_001="no")
    assert "verdicts format 3" in dq("review", BOOK).stderr
    with pytest.raises(DqError, match="ledger format 3"):
        assign_ids(pd.Series({"a": 1}), LEDGER)
    assert VERDICTS.read_text() == LEDGER.read_text() == later
    Plan(threshold=0.9).save("plan.yml")
    assert Plan.of("plan.yml", {}) == Plan(threshold=0.9)
    Path("plan.yml").write_text(Path("plan.yml").read_text().replace("format: 1", "format: 2"))
    with pytest.raises(DqError, match="plan format 2"):
        Plan.of("plan.yml", {})


@pytest.mark.parametrize(
    "text",
    [
        "[" * 200_000,
        "a: &a [x]\nb: *a",
        "#" * (16 * 2**20 + 1),
        "prior: 2020-13-45",
        "\0",
        json.dumps([1]),
    ],
    ids=["deep", "alias", "huge", "date", "binary", "list"],
)
def test_a_file_that_is_no_plan_is_refused(dq, text):
    Path("plan.yml").write_text(text)
    result = dq("link", "left.csv", "right.csv", "--plan", "plan.yml")
    assert (result.exit_code, "plan.yml" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--truth", "x.csv", "-o", "x.csv"],
        ["--review", "x.xlsx", "-o", "x.xlsx"],
        ["--plan", "x.csv", "-o", "x.csv"],
        ["-o", VERDICTS],
        ["--review", "x.csv"],
    ],
)
def test_an_output_never_replaces_another_file_of_the_run(dq, arguments):
    Path("x.csv").write_text("kept")
    assert dq("link", "left.csv", "right.csv", *arguments).exit_code == 2
    assert Path("x.csv").read_text() == "kept"
    assert not VERDICTS.exists()


def test_what_is_no_table_is_named():
    with pytest.raises(DqError, match="data frame, not a str"):
        link("left.csv", "right.csv")
    with pytest.raises(DqError, match="Series, not a list"):
        assign_ids(["a"], LEDGER)
    with pytest.raises(DqError, match="pairs of ids"):
        matched().evaluate([1, 2])
