import pandas as pd
import pytest
from dqmill.clean import parse_organisations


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
