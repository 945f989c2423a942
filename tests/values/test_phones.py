import re

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.clean import parse_phones
from hypothesis import given, settings
from hypothesis import strategies as st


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


PIECES = "202 555 0142 020 7946 +44 +1 00 x ext 12 .0 ( ) - / , tel ٣"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=4), st.integers(0, 3))
def test_a_number_amid_noise_is_refused_or_reads_as_itself(noise, place):
    pieces = ["202", "555", "0142"]
    text = " ".join(pieces[:place] + noise + pieces[place:])
    for number in parse_phones([text], "US", errors="blank").dropna():
        assert re.fullmatch(r"\+[0-9]{7,15}( x[0-9]+)?", number)
        assert parse_phones([number])[0] == number
