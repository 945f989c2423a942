import pandas as pd
import pytest
from dqmill import DqError, read
from dqmill.clean import RefusedValues, capitalise_names, parse_name, parse_names
from dqmill.match import dedupe
from dqmill.values import KEY_SEPARATOR, name_key, part_key
from dqmill.values.name_grammar import split_name
from hypothesis import given, settings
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
        ("Juan Garcia y Lopez", "|Juan||Garcia y Lopez"),
        ("JUNIOR, ALPHA", "|Alpha||Junior"),
        ("Testwood-Rep", "|||Testwood||||Rep"),
        ("ALPHA TESTWOOD - DEM", "|Alpha||Testwood||||DEM"),
        ("Alpha Testwood Dem", "|Alpha||Testwood||||Dem"),
        ("Alpha Testwood, Republican", "|Alpha||Testwood||||Republican"),
        ("Alpha Testwood [D]", "|Alpha||Testwood||||D"),
        ("Alpha Testwood (Rep)", "|Alpha||Testwood||||Rep"),
        ("Alpha Testwood (Green)", "|Alpha||Testwood||||Green"),
        ("Alpha Testwood - Green", "|Alpha||Testwood||||Green"),
        ("Alpha Testwood - R", "|Alpha||Testwood||||R"),
        ("Alpha Testwood, D-TX", "|Alpha||Testwood||||D-TX"),
        ("DEM Alpha R. Testwood", "|Alpha|R|Testwood||||DEM"),
        ("IND Alpha Testwood", "|Alpha||Testwood||||IND"),
        ("Rep. Alpha Testwood", "Rep|Alpha||Testwood"),
        ("Rep Alpha Testwood", "Rep|Alpha||Testwood"),
        ("Alpha Testwood-Green", "|Alpha||Testwood-Green"),
        ("Mary Ann Green", "|Mary|Ann|Green"),
        ("Green, Al", "|Al||Green"),
        ("Con Testwood", "|Con||Testwood"),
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
        "Johnny Rep",
        "DEM TESTWOOD",
        "Republican",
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


WORDS = """Alpha John Dorothy Testwood TESTWOOD Barbara-Ann McTest O'Neil MacDonald Núñez Иванов
DUPONT ROUX CPA Bishop Van de y Major B V. A. Li Sen Dr. Jr 3rd Ed king (Bobby) (Chair) DEM Green
Council City Zaqoba Mart9n"""


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=5),
    st.booleans(),
    st.sampled_from([str, str, str.upper, str.lower]),
    st.sampled_from(["first last", "last first"]),
)
def test_reading_a_name_by_its_shape_changes_nothing(words, comma, case, order):
    text = case(words[0] + "," * comma + " " + " ".join(words[1:])).strip(", ")
    name, sure = split_name(text, order)
    assert parse_name(text, order) == (name if sure else None)
    surname = name_key(text, order).split(KEY_SEPARATOR)[2]
    assert surname.lower() == (name.last_name or "").lower()


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("John Smith V", "john||smith|v"),
        ("SMITH, JOHN V", "john|v|smith"),
        ("John Smith II", "john||smith|jr"),
        ("Juan Garcia y Lopez", "juan||garcia y lopez"),
        ('Dr. Rafael "Ted" Testwood [R]', "rafael||testwood|||ted"),
        ("Ana Maria Torres Martin", "ana|maria|martin||torres|torres"),
        ("J0hn Testwood", "j0hn||testwood"),
        ("Alpha {0} Testwood", "alpha|0|testwood"),
        ("", ""),
    ],
)
def test_the_parts_that_are_compared(raw, expected):
    assert name_key(raw, "first last").lower().replace(KEY_SEPARATOR, "|").rstrip("|") == expected


@pytest.mark.parametrize(
    ("part", "words", "expected"),
    [
        ("surname", "junior", "||junior"),
        ("surname", "testwood junior", "||testwood|Jr"),
        ("surname", "testwood v", "||testwood|V"),
        ("surname", "judge", "||judge"),
        ("surname", "jr", ""),
        ("given_name", "junior", "junior"),
        ("given_name", "dr alpha v", "alpha|v"),
        ("given_name", "mr", ""),
    ],
)
def test_a_part_in_its_own_column(part, words, expected):
    assert part_key(part, words, "", "").replace(KEY_SEPARATOR, "|").rstrip("|") == expected


def test_equal_rows_with_the_surname_junior_are_one_person():
    rows = [("JUNIOR", "ALPHA", "1983-02-14")] * 3
    rows += [("O'TEST", "BETA", "1950-01-02"), ("SAMPLE BY", "GAMMA", "1961-07-30")]
    people = pd.DataFrame(rows, columns=["last_name", "first_name", "birth_date"])
    assert dedupe(people).clusters.iloc[:3].nunique() == 1
