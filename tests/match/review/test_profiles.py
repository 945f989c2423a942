"""What one verdict covers, and how it fares when its records change."""

from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import (
    Mention,
    Verdict,
    dedupe,
    link,
    read_verdicts,
    record_verdicts,
    undo_verdict,
)

ADA, BO = "Ada,Quill,1970-01-11,1995-08-07", "Bo,Marsh,1980-02-02,2004-12-05"
CY, WED = "Cy,Fenn,1990-03-03,2015-09-26", "Cy,Fairweather,1991-04-03,2015-09-26"


def table(source, **rows):
    columns = ["first_name", "last_name", "birth_date", "hired"]
    frame = pd.DataFrame([row.split(",") for row in rows.values()], columns=columns)
    frame.attrs["source"] = source
    return frame.set_axis(pd.Index(rows, name="id"))


ROSTER = table("roster.csv", r1=ADA, r2=BO, r3=CY)
EVENTS = table("events.csv", c1=ADA, c2=ADA, c3=BO, c4=WED, c5=WED).assign(case=list("vwxyz"))


def judge(left, right, word, tables=(EVENTS, ROSTER), overrule=False, **more):
    sides = (
        Mention.of(name, frame.attrs["source"], frame.loc[name].to_dict())
        for name, frame in zip((left, right), tables, strict=True)
    )
    return record_verdicts([Verdict(*sides, word, **more)], "Kim", overrule=overrule)[0]


def typed(*rows):
    Path("data/hand").mkdir(parents=True)
    Path("data/hand/verdicts.csv").write_text("\n".join(["left_id,right_id,verdict,scope", *rows]))


def links(events=EVENTS, roster=ROSTER):
    pairs = link(events, roster, links="many-to-one").pairs
    return " ".join(sorted(pairs["left_id"] + pairs["right_id"]))


def test_one_answer_covers_equal_rows_and_next_months():
    assert links() == "c1r1 c2r1 c3r2"
    judge("c1", "r1", "different")
    judge("c4", "r3", "same")
    assert links() == "c3r2 c4r3 c5r3"
    later = table("events.csv", c7=ADA, c8=BO, c9=WED).assign(case=list("abc"))
    assert links(later) == "c8r2 c9r3"


def test_a_typed_verdict_covers_equal_rows_too():
    typed("c1,r1,different,", "r3,c4,same,")
    assert links() == "c3r2 c4r3 c5r3"


def test_an_answer_covers_equal_rows_within_one_table():
    judge("c1", "c3", "same", (EVENTS, EVENTS))
    clusters = dedupe(EVENTS, kinds={"case": "ignore"}).clusters
    assert clusters.tolist() == ["c1", "c1", "c1", "c4", "c4"]


def test_a_single_row_can_be_moved():
    judge("c1", "r1", "same")
    judge("c2", "r2", "same", scope="row")
    assert links() == "c1r1 c2r2 c3r2"


def test_a_single_row_can_leave_its_equals():
    frame = table("x.csv", a=ADA, b=ADA, c=ADA, d=BO)
    judge("b", "a", "different", (frame, frame), scope="row")
    assert dedupe(frame).clusters.tolist() == ["a", "b", "a", "d"]


@pytest.mark.parametrize(
    ("second", "expected"), [("c2,r1,different,", "c1r1 c3r2"), ("c2,r2,same,", "c1r1 c2r2 c3r2")]
)
def test_typed_verdicts_that_tell_equal_rows_apart_go_by_row(second, expected):
    typed("c1,r1,same,", second)
    assert links() == expected


def test_two_answers_for_one_profile_can_contradict():
    judge("c1", "r1", "same")
    judge("c2", "r1", "different")
    with pytest.raises(DqError, match="contradict"):
        links()


@pytest.mark.parametrize("mended", [ADA, ADA.replace("Quill", "Quil")])
def test_a_refusal_follows_records_that_are_corrected_and_reissued(mended):
    judge("c1", "r1", "different")
    roster = table("roster.csv", r9=mended, r2=BO)
    assert links(roster=roster) == "c3r2"
    assert links(table("events.csv", c8=mended, c3=BO), roster) == "c3r2"


def test_a_refusal_that_loses_its_record_stops_the_link_and_nothing_else():
    judge("c1", "r1", "different")
    assert links(roster=table("roster.csv", r2=BO)) == "c3r2"
    changed = table("roster.csv", r9="Ada,Quil,1970-01-11,1995-08-08", r2=BO)
    with pytest.raises(DqError, match="r1 cannot be found, and r9"):
        links(roster=changed)


@pytest.mark.parametrize("reissued", [ADA, ADA.replace("Quill", "Quil")])
def test_a_typed_refusal_whose_id_is_gone_stops_the_link(reissued):
    typed("c1,r1,different,")
    assert links() == "c3r2"
    with pytest.raises(DqError, match=r"(?s)line 2.*r1 cannot be found, and r9"):
        links(roster=table("roster.csv", r9=reissued, r2=BO))


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        (CY.replace("Fenn", "Fen"), "c1r1 c2r1 c3r2 c4r3 c5r3"),
        (CY.replace("Cy", "Jo"), "c1r1 c2r1 c3r2"),
    ],
)
def test_a_verdict_does_not_pass_to_a_twin_who_takes_the_row_number(today, expected):
    judge("c4", "r3", "same")
    assert links(roster=table("roster.csv", r1=ADA, r2=BO, r3=today)) == expected


def test_a_verdict_on_a_record_with_zeros_is_not_for_one_without():
    typed("c1,0042,different,")
    assert links(roster=table("roster.csv", **{"42": ADA, "43": BO})) == "c142 c242 c343"


def test_undoing_brings_back_what_was_overruled(dq):
    first = judge("c1", "r1", "different", note="Another badge", audit="May")
    second = judge("c1", "r1", "same", overrule=True)
    assert read_verdicts() == [second]
    assert undo_verdict(second.key, "Kim") == second
    assert [(one.note, one.audit) for one in read_verdicts()] == [("Another badge", "May")]
    assert "c1 and r1: different (Kim" in dq("review", "--undo", first.key).stdout
    assert links() == "c1r1 c2r1 c3r2"
    with pytest.raises(DqError, match="No verdict in force"):
        undo_verdict(first.key, "Kim")
    assert len(list(Path("data/hand").rglob("*.csv"))) == 1
