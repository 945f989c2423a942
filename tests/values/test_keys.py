import pyarrow as pa
import pytest
from dqmill import values


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("word", {"O’Neil  &amp; Søn": "oneil and son", "Not Known": None, "Na": "na", " ": None}),
        ("compact", {"Mary-Jo": "maryjo", "Name withheld": None, "No fixed abode": None}),
        ("text", {"A.B.C. Company Limited": "abc co ltd", "XA-12": "xa12"}),
        ("address", {"12 North Oak Avenue": "12 n oak ave", "12 N. Oak Av": "12 n oak ave"}),
        ("code", {"00-123": "123", "1946.0": "1946", "999999": None, "0": None}),
        ("code", {"250.0": "2500", "250.1": "2501"}),
        ("phone", {"+1 (202) 555-0142 x12": "2025550142", "2025550142.0": "2025550142"}),
        ("date", {"1946.0": "19460000", "2011-02-31": "20110231", "1900-01-01": None}),
        ("date", {"25/04/2020": "20200425", "03/04/2020": "20200403", "14. März 2021": "20210314"}),
        ("date", {"4051940": "19400504", "25051940": "19400525"}),
    ],
)
def test_keys(kind, expected):
    keys = getattr(values, f"{kind}_keys")(pa.array([*expected, None]))
    assert keys.to_pylist() == [*expected.values(), None]


def test_a_birth_lies_in_the_past():
    assert values.date_keys(pa.array(["3/14/28"]), "dob").to_pylist() == ["19280314"]
