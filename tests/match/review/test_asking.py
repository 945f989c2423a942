"""What the workbook and the terminal ask about a learned match, and its audit."""

import re

import openpyxl
import pandas as pd
import pytest
from dqmill import write
from dqmill.match import read_verdicts

from match.tables import table

LINK = "link", "left.csv", "right.csv", "--id", "id", "--review", "book.xlsx", "-o", "links.csv"


@pytest.fixture
def doubts(dq):
    complaints = ["c1|Eve Quill|1990-01-17", "c2|Ann Testwood|1961-05-09", "c3|J Mott|1955-08-21"]
    complaints += [f"d{n}|Dora Vane|1958-02-12" for n in range(4)]
    roster = ["r1|Eve Quill|1990-01-17", "r2|Ann Testwood|1980-03-04", "r3|Joan Mott|1955-08-21"]
    roster += ["r4|Dora Vane|1977-11-30", "r5|Jack Mott|1955-08-21"]
    write(table("id|name|born", *complaints), "left.csv")
    write(table("id|name|born", *roster), "right.csv")
    return dq(*LINK, "--links", "many-to-one")


@pytest.fixture
def links(dq, rosters):
    for name, frame in zip(("left.csv", "right.csv"), rosters, strict=True):
        write(frame.reset_index(names="id"), name)
    dq(*LINK)


def sheet(name):
    return pd.read_excel("book.xlsx", name, engine="openpyxl")


def test_each_doubt_is_asked_once_with_its_rivals_and_before_any_sure_link(dq, doubts):
    assert "(4 to ask about)" in doubts.stderr
    assert openpyxl.load_workbook("book.xlsx").active.title == "Questions"
    asked = sheet("Questions")[1::2]
    assert asked["row_key"].tolist()[0] == "r4"
    assert asked["rows_moved"].tolist() == [4, 1, 1, 1]
    assert asked.set_index("row_key")["question_idx"][["r3", "r5"]].nunique() == 1

    said = dq("review", "book.xlsx", input="\n" * 9).stderr
    shown = re.findall(r"(Pair|Link) \d of (\d).*\n.*\n +id +\w+ +(\w+)", said)
    assert shown[:4] == [("Pair", "4", right) for right in asked["row_key"]]
    assert {kind for kind, *_ in shown[4:]} <= {"Link"}
    assert "moves 4 rows" in said
    assert re.search(r"c3 +r3 +\(rival r5\)\n\* name +J Mott +Joan Mott +Jack Mott", said)


def test_a_weaker_rival_is_shown_and_not_counted(dq):
    write(table("id|name|town", "c1|Ann Testwood|"), "left.csv")
    write(table("id|name|town", "r1|Ann Testwood|York", "r2|Annie Testwood|Leeds"), "right.csv")
    dq(*LINK, "--threshold", "0.99", "--links", "one-to-one")
    shown = sheet("Questions")[1::2]
    assert shown["row_key"].tolist() == ["r1", "r2"]
    assert shown["question_idx"].count() == 1
    said = dq("review", "book.xlsx", input="q\n").stderr
    assert "Pair 1 of 1" in said
    assert "(rival r2)" in said


def test_an_audit_measures_precision_and_can_be_continued(dq, links):
    first = dq("review", "book.xlsx", "--audit", "--sample", "10", input="s\n\ns\nd\nq\n")
    assert "precision 0.667 (95% interval 0.208 to 0.939), from 3 links: 1 false" in first.stdout
    assert "score" not in first.stderr
    dq(*LINK)
    rest = dq("review", "book.xlsx", "--audit", "--sample", "10", input="u\n" + "s\n" * 20)
    assert "Link 4 of 10" in rest.stderr
    assert "0.889 (95% interval 0.490 to 0.982), from 10 links: 1 false, 1 unsure" in rest.stdout


def test_resolved_people_can_be_audited(dq, links):
    command = "resolve", "left.csv", "right.csv", "--id", "id", "--review", "book.xlsx"
    dq(*command, "--precision", "0.99")
    dq("review", "book.xlsx", "--audit", input="s\nd\nq\n")
    dq(*command, "--precision", "0.99")
    said = dq("review", "book.xlsx", "--audit", input="s\nq\n").stdout
    assert "left.csv and right.csv" in said
    assert "from 3 links: 1 false" in said


def test_only_the_audit_sheet_counts_towards_an_audit(dq, links):
    book = openpyxl.load_workbook("book.xlsx")
    for name, rows in ("Audit", (2, 4)), ("All pairs", (2,)):
        column = [cell.value for cell in book[name][1]].index("verdict") + 1
        for row in rows:
            book[name].cell(row, column, "same")
    book.save("book.xlsx")
    assert "precision 1.000 (95% interval 0.342 to 1.000), from 2 links" in (
        dq("review", "book.xlsx").stdout
    )
    assert len(read_verdicts()) == 3


def test_new_data_starts_a_new_audit(dq, links, rosters):
    dq("review", "book.xlsx", "--audit", input="d\nq\n")
    write(rosters[1][5:].reset_index(names="id"), "right.csv")
    dq(*LINK)
    assert "no link of the sample is judged yet" in dq("review", "book.xlsx", "--audit").stdout
