"""From a workbook or the terminal to the verdicts file, and back into the match."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import (
    ColumnsIndex,
    JaroWinklerSimilarity,
    NoopIndex,
    ThresholdMatcher,
    read_verdicts,
)

BOOK = Path("data/match/pd_complaints_v_roster.xlsx")
VERDICTS = Path("data/hand/verdicts.csv")
SCORER = {"first": JaroWinklerSimilarity(), "last": JaroWinklerSimilarity()}


def table(source, **people):
    frame = pd.DataFrame([name.split() for name in people.values()], columns=["first", "last"])
    frame.attrs["source"] = source
    return frame.set_axis(pd.Index(people, name="id"))


COMPLAINTS = table("complaints.csv", c1="ann reed", c2="jon smith", c3="bill ward", c4="eve cho")
ROSTER = table("roster.csv", r1="ann reed", r2="john smith", r3="will ward", r4="zed young")


def matched(left=COMPLAINTS, right=ROSTER, index=None, **options):
    return ThresholdMatcher(index or NoopIndex(), SCORER, left, right, **options).decide(0.95)


def accepted(*tables, **options):
    pairs = matched(*tables, **options).pairs
    return sorted(f"{a}-{b}" for a, b in zip(pairs["left_id"], pairs["right_id"], strict=True))


def write_verdicts(*lines):
    VERDICTS.parent.mkdir(parents=True, exist_ok=True)
    VERDICTS.write_text("\n".join(["left_id,right_id,verdict", *lines]) + "\n")


def fill_in(sheet="All pairs", **verdicts):
    book = openpyxl.load_workbook(BOOK)
    header, *rows = book[sheet].iter_rows()
    column = {cell.value: number for number, cell in enumerate(header)}
    for row in rows:
        row[column["verdict"]].value = verdicts.get(row[column["row_key"]].value)
    book.save(BOOK)


def stored():
    return read_verdicts()


@pytest.fixture
def reviewed(dq):
    matched().save_pairs_to_excel(BOOK)
    fill_in(c2="Different", r3=" yes")
    assert (
        dq("review", "--author", "Kim").stdout == "Added 2 verdicts to data/hand/verdicts.parts.\n"
    )


def test_the_workbook_marks_differing_cells_and_is_repeatable():
    matched().save_pairs_to_excel(BOOK)
    book = openpyxl.load_workbook(BOOK)
    assert book.sheetnames == ["Sample pairs", "All pairs", "Decision"]
    cells = [cell for row in book["All pairs"].iter_rows(min_row=2) for cell in row]
    assert [cell.value for cell in cells if cell.fill.fill_type] == ["jon", "john", "bill", "will"]
    assert dict(book["Decision"].values)["number_of_matched_pairs"] == 2
    matched(COMPLAINTS[::-1], ROSTER[::-1]).save_pairs_to_excel("again.xlsx")
    assert Path("again.xlsx").read_bytes() == BOOK.read_bytes()


def test_users_text_is_no_formula_and_their_columns_are_no_verdicts(dq):
    matched(COMPLAINTS.assign(verdict="no", x="=1+1"), ROSTER).save_pairs_to_excel(BOOK)
    sheet = openpyxl.load_workbook(BOOK)["All pairs"]
    assert {c.data_type for row in sheet.iter_rows() for c in row if c.value == "=1+1"} == {"s"}
    assert dq("review", BOOK).stdout.startswith("Added 0 verdicts")


def test_verdicts_overrule_scores(dq, request):
    assert accepted() == ["c1-r1", "c2-r2"]
    request.getfixturevalue("reviewed")
    assert accepted() == ["c1-r1", "c3-r3"]
    assert accepted(ROSTER, COMPLAINTS) == ["r1-c1", "r3-c3"]
    assert accepted(verdicts=False) == ["c1-r1", "c2-r2"]
    assert {(row.author, row.time[-1]) for row in stored()} == {("Kim", "Z")}
    assert dq("review", BOOK).stdout.startswith("Added 0 verdicts")


def test_verdicts_survive_a_reissued_file(reviewed):
    reissued = table("roster_v2.csv", r9="new hire", r3="WILL WARD", r2="john smithe")
    assert accepted(COMPLAINTS[::-1], reissued.assign(rank="officer")) == ["c3-r3"]


def test_verdicts_follow_records_that_are_numbered_afresh(reviewed):
    renumbered = table("roster.csv", r1="will ward", r2="zed young", r3="john smith")
    assert accepted(COMPLAINTS, renumbered) == ["c3-r1"]


def test_verdicts_follow_records_that_have_no_ids(dq):
    left, right = (frame.reset_index(drop=True) for frame in (COMPLAINTS, ROSTER))
    matched(left, right).save_pairs_to_excel(BOOK)
    fill_in(**{"1": "different", "2": "same"})
    dq("review")
    assert accepted(left, right[::-1].reset_index(drop=True)) == ["0-3", "2-1"]


def test_verdicts_leave_other_tables_with_the_same_ids_alone(reviewed, capsys):
    left = table("other.csv", c2="mia lopez", c3="tom okafor", c7="bill ward")
    right = table("staff.csv", r2="mia lopez", r3="sue grant", r7="will ward")
    assert accepted(left, right) == ["c2-r2"]
    assert capsys.readouterr().err == ""


def test_a_verdict_whose_id_has_gone_to_someone_else_is_reported(reviewed, capsys):
    assert accepted(COMPLAINTS, table("roster.csv", r3="sue grant")) == []
    assert "r3 no longer looks like the record judged" in capsys.readouterr().err


def test_a_verdict_links_what_blocking_missed_and_beats_a_rival():
    write_verdicts("c1,r4,same", "c2,r2,unsure")
    matcher = ThresholdMatcher(ColumnsIndex("last"), SCORER, COMPLAINTS, ROSTER)
    assert matcher.get_index_pairs_within_thresholds(0.95) == [("c1", "r4")]
    assert matcher.decide(0.95).possible["reason"][0] == "unsure by verdict"
    matcher.save_pairs_to_excel(BOOK, 0.95)
    assert (
        "match: same by verdict"
        in pd.read_excel(BOOK, "All pairs", engine="openpyxl")["status"].tolist()
    )


def test_verdicts_hold_for_whole_clusters():
    frame = table("x.csv", a="ann reed", b="ann reed", c="anne reed", d="bo li", e="cy wu")
    write_verdicts("a,c,different", "d,e,same", "e,c,same")
    matcher = ThresholdMatcher(NoopIndex(), SCORER, frame)
    assert set(matcher.get_index_clusters_within_thresholds(0.9)) == {
        frozenset("ab"),
        frozenset("cde"),
    }
    matcher.save_clusters_to_excel(BOOK, 0.9)
    assert openpyxl.load_workbook(BOOK).sheetnames == ["All clusters", "Decision"]


def test_contradictions_are_named():
    write_verdicts("c1,c2,same", "c4,c1,unsure", "c2,c3,same", "c3,c1,different")
    with pytest.raises(DqError) as error:
        matched(COMPLAINTS, None)
    assert [line.strip() for line in str(error.value).splitlines()[1:4]] == [
        "data/hand/verdicts.csv, line 2: c1 and c2: same",
        "data/hand/verdicts.csv, line 4: c2 and c3: same",
        "data/hand/verdicts.csv, line 5: c3 and c1: different",
    ]


def test_changing_a_verdict_takes_replace(reviewed, dq):
    before = stored()
    fill_in(c1="same", c2="same")
    refused = dq("review")
    assert refused.exit_code == 2
    assert "contradict" in refused.stderr and "(Kim, " in refused.stderr
    assert stored() == before
    dq("review", "--replace")
    assert accepted() == ["c1-r1", "c2-r2", "c3-r3"]


def test_an_edited_workbook_moves_to_the_inbox_and_is_taken_from_there(dq):
    matched().save_pairs_to_excel(BOOK)
    fill_in("Sample pairs", c3="same")
    matched().save_pairs_to_excel(BOOK)
    assert Path("data/hand/inbox", BOOK.name).exists()
    dq("review")
    assert "c3-r3" in accepted()


def test_a_sorted_sheet_is_read_but_a_scrambled_one_is_refused(dq):
    matched().save_pairs_to_excel(BOOK)
    fill_in(c3="same")
    sheet = pd.read_excel(BOOK, "All pairs", engine="openpyxl", dtype=str)
    sheet.assign(dq_record=sheet["dq_record"].array[::-1]).to_excel("bad.xlsx", index=False)
    assert "moved without the rest" in dq("review", "bad.xlsx").stderr
    sheet.sort_values("row_key", ascending=False).to_excel("sorted.xlsx", index=False)
    dq("review", "sorted.xlsx")
    assert [(row.left.id, row.right.id) for row in stored()] == [("c3", "r3")]


def test_the_terminal_asks_the_most_doubtful_first(dq):
    twins = pd.concat([ROSTER, table("roster.csv", r5="ann reed")])
    matched(COMPLAINTS, twins).save_pairs_to_excel(BOOK)
    result = dq("review", input="what\nd\n\n\ns\nq\n")
    assert "Pair 1 of 3: score 1.000, possible match: tied with a rival" in result.stderr
    assert [(row.right.id, row.verdict) for row in stored()] == [
        ("r1", "different"),
        ("r2", "same"),
    ]
    assert "Pair 1 of 2" in dq("review", input="").stderr
    assert accepted(COMPLAINTS, twins) == ["c1-r5", "c2-r2"]


def test_mistakes_are_named(dq):
    assert "no review workbook" in dq("review").stderr
    Path("notes.xlsx").write_text("hello")
    assert "not a review workbook" in dq("review", "notes.xlsx").stderr
    matched().save_pairs_to_excel(BOOK)
    fill_in(c1="same", c2="sane")
    assert 'line 4, column verdict: "sane" is not a verdict' in dq("review").stderr
    assert not stored()


def test_evaluation_against_truth_or_verdicts(reviewed):
    truth = [("c1", "r1"), ("c3", "r3"), ("c4", "r4")]
    pd.DataFrame(truth, columns=["Left ID", "Right ID"]).to_csv("truth.csv", index=False)
    matches = matched(index=ColumnsIndex("last"), verdicts=False)
    assert matches.evaluate("truth.csv") == matches.evaluate(truth)
    assert str(matches.evaluate(truth)) == (
        "precision 0.500, recall 0.333, F1 0.400; blocking kept 0.667 of 3 true pairs"
    )
    judged = matched().evaluate()
    assert (judged.precision, judged.recall, judged.blocking_recall) == (0, 0, 1)


def test_clusters_are_evaluated_by_all_their_pairs():
    frame = table("x.csv", a="ann reed", b="ann reed", c="ann reed", d="bo li")
    result = matched(frame, None).evaluate(pd.Series({"a": 1, "b": 1, "c": 2, "d": 2}))
    assert (result.precision, result.recall) == (1 / 3, 1 / 2)
    with pytest.raises(DqError, match="No verdict applies"):
        matched(frame, None).evaluate()


def test_a_renumbered_record_is_not_mistaken_for_the_relative_who_took_its_id(reviewed):
    assert accepted(COMPLAINTS, table("roster.csv", r3="willa ward", r4="will ward")) == ["c3-r4"]


def test_lines_that_were_traced_are_no_part_of_a_record(dq):
    def traced(frame):
        return frame.reset_index(drop=True).assign(source_line=range(2, 6))

    matched(traced(COMPLAINTS), traced(ROSTER)).save_pairs_to_excel(BOOK)
    fill_in(**{"2": "same"})
    dq("review")
    assert "2-1" in accepted(traced(COMPLAINTS), traced(ROSTER[::-1]))


def test_a_verdict_by_id_can_be_kept_to_its_files():
    VERDICTS.parent.mkdir(parents=True)
    VERDICTS.write_text(
        "Left ID;Right ID;Verdict;Right source\nc4;r4;same;roster.csv\nc1;r1;no;staff.csv\n"
    )
    assert accepted() == ["c1-r1", "c2-r2", "c4-r4"]


def test_a_long_sheet_keeps_the_most_doubtful_pairs(monkeypatch):
    monkeypatch.setattr("dqmill.match.review.workbook.MOST_PAIRS", 1)
    matched().save_pairs_to_excel(BOOK)
    book = openpyxl.load_workbook(BOOK)
    assert [row[5] for row in book["All pairs"].values] == ["row_key", "c3", "r3"]
    assert dict(book["Decision"].values)["All pairs"] == "holds the 1 most doubtful of 3 pairs"


def test_two_different_people_do_not_link_to_one_record():
    left = table("complaints.csv", c1="john smith", c2="jon smith")
    assert accepted(left, links="many-to-one") == ["c1-r2", "c2-r2"]
    write_verdicts("c1,c2,different")
    assert accepted(left, links="many-to-one") == ["c1-r2"]


def test_a_verdict_does_not_carry_a_third_record_along():
    write_verdicts("j,john,same")
    matches = matched(table("x.csv", j="jo reed", joe="jo reed", john="ian reed"), None)
    assert matches.clusters.to_dict() == {"j": "j", "joe": "joe", "john": "j"}
    assert matches.possible["reason"].tolist()[0] == "weak link"
