import io
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from dqmill import DqError, read
from dqmill.clean import correct, suggest_corrections, verify

RANKS = "value,standard\nSgt.,sergeant\nLt,lieutenant\nN/A,(missing)\nCpl,corporal\n"


def roster(*ranks):
    return pd.DataFrame({"rank": pd.Series(ranks, dtype="str")})


def hand(text, name="ranks.csv"):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    "text", [RANKS, RANKS.replace(",", ";").replace("value", "Value").replace("\nLt", "\n\nLt")]
)
def test_whole_values_are_corrected_and_unused_rows_reported(text, capsys):
    once = correct(roster("SGT.", " lt", "Sergeant", "n/a", None), hand(text), "rank")
    assert once["rank"].fillna("-").tolist() == ["sergeant", "lieutenant", "sergeant", "-", "-"]
    assert '1 row not used for rank: "Cpl"' in capsys.readouterr().err
    assert correct(once, "ranks.csv", "rank").equals(once)


def test_uncovered_values_stop_the_script_unless_kept(capsys):
    frame = roster("Lt Col", "sergent", "sergent")
    with pytest.raises(DqError, match=r'"sergent" \(2 rows\): did you mean "sergeant"'):
        correct(frame, hand(RANKS), "rank")
    assert correct(frame, "ranks.csv", "rank", errors="keep").equals(frame)
    assert "3 cells had no row in ranks.csv (kept as written)" in capsys.readouterr().err


def test_one_table_may_serve_several_columns():
    table = hand("column,value,standard\nsex,M,male\nstatus,M,married\n,?,(missing)\n")
    frame = pd.DataFrame({"sex": ["M", "?"], "status": ["M", "M"], "size": ["M", "?"]})
    assert correct(frame, table).loc[0].tolist() == ["male", "married", "M"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("value,standard\nLt,lieutenant\nLT,lieut\n", "line 3: .*both.*line 2"),
        ("value,standard\na,b\nb,c\n", "both"),
        ("value,standard\nLt,lieutenant\nSgt,\n", "line 3, column standard"),
        (
            "value,standard\nLt,lieutenant\nCpl,corporal\nSgt, 1st,sergeant\n",
            "line 4: .*more cells",
        ),
        ("value,standard,Standard\nLt,a,b\n", "more than one column"),
        ("from,to\nLt,lieutenant\n", "needs the columns"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(text, message):
    with pytest.raises(DqError, match=message):
        correct(roster("Lt"), hand(text), "rank")


def test_verify_holds_a_column_to_a_reference():
    reference = hand("Code,Rank\n1,sergeant\n2,corporal\n")
    assert verify(roster("corporal", None), "rank", reference).equals(roster("corporal", None))
    with pytest.raises(DqError, match='did you mean "sergeant"'):
        verify(roster("Sergeant"), "rank", reference)
    blanked = verify(roster("a", "b"), "rank", ["a"], errors="blank")
    assert blanked["rank"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    "variant", ["SERGEANT MAJOR", "Sergeant-Major.", "Sergaent Major", "SergeantMajor"]
)
def test_near_spellings_take_the_commonest(variant):
    draft = suggest_corrections(pd.Series([variant, "Sergeant Major", "Sergeant Major"]))
    assert draft["standard"].tolist() == ["Sergeant Major"] * 2


@pytest.mark.parametrize(
    "pair",
    [
        *("Male|Female", "Sustained|Unsustained", "Sustained|Not Sustained", "Active|Inactive"),
        *("Officer I|Officer II", "District 11|District 12", "Troop A|Troop B", "Cpl|Col"),
        *("North Division|South Division", "A+|A-", "<18|>18", "1.5|15", "1 5|15", "?|-"),
        *(
            "Hired|Fired",
            "Consultant|Consultancy",
            "Authorized|Unauthorized",
            "Promoted|Demoted",
            "Increase|Decrease",
        ),
    ],
)
def test_different_things_stay_apart(pair):
    first, second = pair.split("|")
    for values in ([first, first, second], [second, second, first]):
        assert suggest_corrections(pd.Series(values))["why"].isna().all()


def test_a_draft_is_a_table_that_correct_takes(dq):
    hand("Name,Job Title\nA,Sergeant\nB,Sergeant\nC,SERGEANT\nD,Sergent\nE,Clerk\n", "roster.csv")
    assert dq("suggest", "roster.csv", "job_title", "-o", "draft.csv").exit_code == 0
    corrected = correct(read("roster.csv"), "draft.csv", "Job Title")
    assert corrected["Job Title"].tolist() == ["Sergeant"] * 4 + ["Clerk"]


def test_a_draft_may_list_only_what_is_new(dq):
    hand("name,rank\nA,Lt\nB,Sergent\nC,Sergent\n", "roster.csv")
    printed = dq("suggest", "roster.csv", "rank", "--known", hand(RANKS)).stdout
    assert pd.read_csv(io.StringIO(printed)).to_numpy().tolist() == [
        ["Sergent", "sergeant", 2, "spelling"]
    ]


def test_a_draft_never_replaces_a_table(dq):
    hand("name,rank\nA,Lt\n", "roster.csv")
    assert dq("suggest", "roster.csv", "rank", "-o", hand(RANKS)).exit_code == 2
    assert Path("ranks.csv").read_text() == RANKS


def test_an_unknown_column_lists_the_real_ones(dq):
    result = dq("suggest", hand("name,rank\nA,Lt\n", "roster.csv"), "grade")
    assert result.exit_code == 2 and '"name", "rank"' in result.stderr


def test_a_dict_may_hold_numbers():
    corrected = correct(roster("no", "1", "?"), {"no": 0, 1.0: 1, "?": None}, "rank")
    assert corrected["rank"].fillna("-").tolist() == ["0", "1", "-"]


def test_a_workbook_with_a_title_and_remarks_is_a_table():
    rows = [["Ranks, agreed in May"], [], ["VALUE", "Standard ", "Why"], ["Lt", "lieutenant"], []]
    rows += [[None, None, "The rest are codes"], [7, "sergeant"]]
    with xlsxwriter.Workbook("ranks.xlsx") as workbook:
        workbook.add_worksheet("Empty")
        workbook.add_worksheet("Authors").write_row(0, 0, ["name", "day"])
        sheet = workbook.add_worksheet()
        for line, cells in enumerate(rows):
            sheet.write_row(line, 0, cells)
    assert correct(roster("LT", "7"), "ranks.xlsx", "rank")["rank"].tolist() == [
        "lieutenant",
        "sergeant",
    ]


def test_a_table_in_a_later_layout_is_refused():
    layout = "value,standard,dqmill_format\nLt,lieutenant,{}\n"
    assert correct(roster("Lt"), hand(layout.format(1)), "rank")["rank"][0] == "lieutenant"
    with pytest.raises(DqError, match="Upgrade"):
        correct(roster("Lt"), hand(layout.format(2)), "rank")


@pytest.mark.parametrize("draft", ["draft.csv", "draft.xlsx"])
def test_a_draft_holds_no_formula_and_still_covers_its_values(dq, draft):
    hand("name,rank\nA,=1+1\nB,@x\nC,-5\nD,'tis\n", "roster.csv")
    assert dq("suggest", "roster.csv", "rank", "-o", draft).exit_code == 0
    assert correct(read("roster.csv"), draft, "rank").equals(read("roster.csv"))
    if draft.endswith("csv"):
        assert "'=1+1,'=1+1" in Path(draft).read_text()


def test_too_many_spellings_are_refused():
    with pytest.raises(DqError, match="limit is 50,000"):
        suggest_corrections(pd.Series(range(50_001)))


@pytest.mark.parametrize(
    ("rows", "others", "proposed"),
    [(40, 60, False), (3, 60, False), (2, 10, True), (4, 100, True)],
)
def test_no_slip_is_proposed_between_two_common_spellings(rows, others, proposed):
    draft = suggest_corrections(pd.Series(["STOCKTON"] * rows + ["STICKTON"] * others))
    assert draft["why"].notna().any() == proposed


@pytest.mark.parametrize(
    ("rare", "usual", "proposed"),
    [
        ("HERTFORDSHIRE", "HEREFORDSHIRE", False),
        ("Painting", "Printing", False),
        ("Norfolk", "Norwolk", False),
        ("Sergeamt", "Sergeant", True),
        ("Prinring", "Printing", True),
        ("Licence", "License", True),
        ("Separate", "Seperate", True),
    ],
)
def test_a_wrong_letter_is_a_slip_only_if_it_is_like_the_right_one(rare, usual, proposed):
    draft = suggest_corrections(pd.Series([rare] + [usual] * 100))
    assert draft["why"].notna().any() == proposed
