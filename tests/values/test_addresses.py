import re

import pandas as pd
import pytest
from dqmill import read
from dqmill.clean import RefusedValues, parse_addresses
from hypothesis import given, settings
from hypothesis import strategies as st


def test_addresses():
    raw = ["12 N. Main St Apt 4B, Boston, MA 02134-1001", "PO Box 7\nSalem, OR 97301"]
    street, box = (row.dropna().to_dict() for _, row in parse_addresses(pd.Series(raw)).iterrows())
    assert street == {
        "street_number": "12",
        "street": "N. Main St",
        "unit": "Apt 4B",
        "city": "Boston",
        "state": "MA",
        "zip_code": "02134-1001",
    }
    assert box == {"po_box": "PO Box 7", "city": "Salem", "state": "OR", "zip_code": "97301"}


@pytest.mark.parametrize(
    "raw",
    [
        "1 Test Road, Leeds LS1 4AB",
        "unknown",
        "10 Testwood Street, London",
        "221B Testwood Street London NW1",
        "Flat 2, 10 High Street, London SW1",
        "4 Mill Lane, Chipping Sodbury",
        "1 Oak St, Salem, OR 97301; 2 Elm St, Bend, OR 97701",
    ],
)
def test_what_is_no_one_american_address_is_refused(raw):
    with pytest.raises(RefusedValues):
        parse_addresses(pd.Series([raw]))


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("30 Sample Drive West Hills CA 91307", "Sample Drive|West Hills|CA"),
        ("12 Testwood St East Hartford CT", "Testwood St|East Hartford|CT"),
        ("12 Testwood St East Hartford CT 06103", "Testwood St East|Hartford|CT"),
        ("12 Testwood St East, Hartford, CT", "Testwood St East|Hartford|CT"),
        ("12 Oak Ave North Minneapolis MN 55401", "Oak Ave North|Minneapolis|MN"),
        ("12 Oak St St. Louis MO", "Oak St|St. Louis|MO"),
        ("12 Main St Charles MI", "Main St|Charles|MI"),
        ("5 Oak St Apt 2 South Charleston West Virginia", "Oak St|South Charleston|West Virginia"),
        ("12 Old Hartford Ct", "Old Hartford Ct"),
        ("Testwood Place, SE", "Testwood Place SE"),
        ("Testwood Avenue, N.E.", "Testwood Avenue N.E."),
        ("14th Street, NW", "14th Street NW"),
        ("Grand Island, NE", "|Grand Island|NE"),
        ("Omaha, NE", "|Omaha|NE"),
        ("12 Oak St, Chicago", "Oak St|Chicago"),
        ("12 Oak St, London, KY", "Oak St|London|KY"),
        ("12 London Road", "London Road"),
    ],
)
def test_where_the_street_ends(raw, expected):
    parts = parse_addresses([raw]).fillna("").loc[0, ["street", "city", "state"]]
    assert "|".join(parts).rstrip("|") == expected


WORDS = (
    "12 1/2 Oak St Place West Hills Hartford London CT CA SE NE 91307 -1001 PO Box Apt # & USA é"
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*WORDS.split(), ",", ".", "\n", "("]), max_size=9).map(" ".join))
def test_any_text_is_refused_or_split_with_no_word_lost(text):
    parts = parse_addresses([text], errors="blank").loc[0].dropna()
    if len(parts):
        assert sorted(re.findall(r"\w+", " ".join(parts))) == sorted(re.findall(r"\w+", text))


def test_real_offices_are_in_their_city(public_data):
    offices = read(public_data("congress/legislators/legislators-current.csv"))["address"].dropna()
    assert set(parse_addresses(offices)["city"]) == {"Washington"}
