import pandas as pd
import pytest
from dqmill import DqError
from dqmill.clean import RefusedValues, parse_addresses, parse_organisations, parse_phones


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("The A.B.C. Company Limited", "The A.B.C. Company|Ltd|abc co"),
        ("ABC Co. Ltd", "ABC Co.|Ltd|abc co"),
        ("Test & Wood, L.L.P.", "Test & Wood|LLP|test and wood"),
        ("Testwood (UK) p.l.c.", "Testwood (UK)|PLC|testwood uk"),
        ("Müller GmbH & Co. KG", "Müller|GmbH & Co KG|muller"),
        ("Testwood Pty. Ltd.", "Testwood|Pty Ltd|testwood"),
        ("Limited Editions", "Limited Editions||limited editions"),
        ("The Limited", "The Limited||limited"),
    ],
)
def test_organisations(raw, expected):
    assert "|".join(parse_organisations(pd.Series([raw])).fillna("").loc[0]) == expected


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
        "1 Oak St, Salem, OR 97301; 2 Elm St, Bend, OR 97701",
    ],
)
def test_what_is_no_one_american_address_is_refused(raw):
    with pytest.raises(RefusedValues):
        parse_addresses(pd.Series([raw]))


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("(202) 555-0142", "+12025550142"),
        ("202.555.0142 ext. 12", "+12025550142 x12"),
        ("+44 20 7946 0000", "+442079460000"),
        *[(raw, "") for raw in ("555-0142", "000-000-0000", "202-555-0142 / 202-555-0143", "none")],
    ],
)
def test_phones(raw, expected):
    assert parse_phones(pd.Series([raw]), "US", errors="blank").fillna("")[0] == expected


def test_a_national_number_needs_its_country():
    with pytest.raises(DqError, match="region="):
        parse_phones(pd.Series(["020 7946 0000"]))
    with pytest.raises(DqError, match="two-letter"):
        parse_phones(pd.Series(["020 7946 0000"]), "UK")
