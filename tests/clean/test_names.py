import pandas as pd
import pytest
from dqmill import DqError, read
from dqmill.clean import RefusedValues, capitalise_names, parse_name, parse_names
from dqmill.values.name_grammar import split_name
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("Testwood, Alpha V.", "|Alpha|V|Testwood"),
        ("TESTWOOD, ALPHA V", "|Alpha|V|Testwood"),
        ("Alpha Testwood V", "|Alpha||Testwood|V"),
        ("Dr. Alpha Beta Bishop Sr.", "Dr|Alpha|Beta|Bishop|Sr"),
        ("alpha testwood", "|Alpha||Testwood"),
        ("MCDONALD,ALPHA B JR", "|Alpha|B|McDonald|Jr"),
        ("O’NEIL-MACHADO, MARY-JO", "|Mary-Jo||O'Neil-Machado"),
        ("McTEST, DeShawn", "|DeShawn||McTest"),
        ("Testwood Jr, Alpha", "|Alpha||Testwood|Jr"),
        ("Testwood, Jr., Alpha", "|Alpha||Testwood|Jr"),
        ("Alpha Testwood, 3rd", "|Alpha||Testwood|III"),
        ("Al Testwood, Jr.", "|Al||Testwood|Jr"),
        ("Ana de la Cruz", "|Ana||de la Cruz"),
        ("de la CRUZ, Ana", "|Ana||de la Cruz"),
        ("Berg, Jan van der", "|Jan||van der Berg"),
        ("TESTWOOD, ALPHA VAN", "|Alpha|Van|Testwood"),
        ("TESTWOOD, DE WITT", "|De|Witt|Testwood"),
        ("J.R. Testwood", "|J|R|Testwood"),
        ("Testwood, JD", "|JD||Testwood"),
        ('Robert ""Bob"" Testwood', "|Robert||Testwood||Bob"),
        ("TESTWOOD, Robert, Jr. (Bob)", "|Robert||Testwood|Jr|Bob"),
        ('Testwood, "Bo"', "|Bo||Testwood||Bo"),
        ("Det. Alpha Testwood", "Det|Alpha||Testwood"),
        ("Sgt Testwood", "Sgt|||Testwood"),
        ("Major R. Testwood", "|Major|R|Testwood"),
        ("TESTWOOD, ALPHA B MS.", "Ms|Alpha|B|Testwood"),
        ("TESTWOOD, ALPHA B DR PHD", "Dr|Alpha|B|Testwood||||PHD"),
        ("Alpha Testwood (née Beta)", "|Alpha||Testwood|||Beta"),
        ("JOSÉ NÚÑEZ*", "|José||Núñez"),
        ("TESTWOOD,ALPHA,B", "|Alpha|B|Testwood"),
        ("P.O. Alpha Testwood", "Officer|Alpha||Testwood"),
        ("Testwood", "|||Testwood"),
    ],
)
def test_names(raw, expected):
    parts = parse_names(pd.Series([raw])).fillna("").loc[0]
    assert "|".join(parts).rstrip("|") == expected


@pytest.mark.parametrize(
    "raw",
    [
        "12345",
        "Testwood A.",
        "Testwood Ltd",
        "Ann and Bo Testwood",
        "A. Test / B. Wood",
        "---",
        "Vel?zquez, Ana",
        "Ann Test, Bo Wood, Cy Beta",
    ],
)
def test_what_is_not_one_name_is_refused(raw):
    assert parse_name(raw) is None
    with pytest.raises(RefusedValues):
        parse_names(pd.Series([raw]))


def test_a_list_may_put_last_names_first_without_commas():
    names = parse_names(pd.Series(["TESTWOOD ALPHA B", None], index=[5, 3]), "last first")
    assert names.loc[5, ["first_name", "middle_name", "last_name"]].tolist() == [
        "Alpha",
        "B",
        "Testwood",
    ]
    assert names.loc[3].isna().all()


def test_parts_in_their_own_column_get_their_capitals():
    parts = pd.Series(["MCDONALD", "o'neil", "MACDONALD", "MACK", "van der Berg", "DeShawn"])
    expected = ["McDonald", "O'Neil", "MacDonald", "Mack", "van der Berg", "DeShawn"]
    assert capitalise_names(parts).tolist() == expected


WORDS = st.sampled_from(
    [
        "Alpha",
        "John",
        "Testwood",
        "McTest",
        "Bishop",
        "Van",
        "Major",
        "B",
        "V.",
        "A.",
        "Sen",
        "Jr",
        "Ed",
        "king",
    ]
)


@given(
    st.lists(WORDS, min_size=2, max_size=3),
    st.booleans(),
    st.sampled_from([str, str.upper, str.lower]),
)
def test_the_short_cut_for_plain_names_changes_nothing(words, comma, case):
    text = case(words[0] + "," * comma + " " + " ".join(words[1:]))
    name, sure = split_name(text, "first last")
    assert parse_name(text) == (name if sure else None)


@given(st.text("aJr. ,'\"()-VdeMc", max_size=16))
def test_any_text_gives_none_or_a_name(text):
    name = parse_name(text)
    assert name is None or name.first_name or name.last_name


@pytest.mark.parametrize(
    ("form", "least"),
    [("{0} {1} {2} {3}", 0.99), ("{2}, {0} {1} {3}", 0.999)],
)
def test_real_last_names_come_back(public_data, form, least):
    people = read(public_data("congress/legislators/legislators-historical.csv")).fillna("")
    parts = people[["first_name", "middle_name", "last_name", "suffix"]].to_numpy()
    names = parse_names(pd.Series([form.format(*row).upper() for row in parts]), errors="blank")
    right = names["last_name"].str.lower() == people["last_name"].str.lower().str.replace("’", "'")
    print(f"{right.sum()} of {len(right)}")
    assert right.mean() >= least


def test_a_list_with_last_names_first_is_not_swapped_in_silence():
    names = ["TESTWOOD MARY", "ALPHASON ROBERT", "BETAFIELD SUSAN", "JAMES WILLIAM"]
    with pytest.raises(DqError, match='order="last first"'):
        parse_names(pd.Series(names))
    assert parse_names(pd.Series(names), "first last").loc[0, "last_name"] == "Mary"
    usual = [" ".join(name.split()[1::-1]) for name in names]
    assert parse_names(pd.Series(usual)).loc[0, "first_name"] == "Mary"


def test_answers_on_ballots_and_forms_are_no_people():
    answers = "YES|NO|Scattering|All Others|Uncommitted|No Preference|None of these candidates"
    answers += "|None of the Above|Not Stated|No Name|Against|Prefer not to say|To Be Determined"
    assert [text for text in answers.split("|") if parse_name(text)] == []
    names = {"No, Ana": "No", "David No": "No", "Ann Blank": "Blank", "NOTT, AL": "Nott"}
    assert {text: parse_name(text).last_name for text in names} == names


def test_a_refusal_suggests_the_order_that_would_fit():
    with pytest.raises(RefusedValues, match='order="last first"'):
        parse_names(pd.Series(["Smith J."]))
