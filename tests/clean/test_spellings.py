"""Each line of `spellings/KIND.txt` is a model-labelled value, and what `parse_KIND` makes of it."""

from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError, clean

FILES = sorted(Path(__file__).with_name("spellings").glob("*.txt"))
KINDS = [file.stem for file in FILES] + ["datetimes", "numbers", "currencies"]


def reading(kind, raw):
    region, value = raw.split("|") if kind == "phones" else (None, raw)
    try:
        parsed = getattr(clean, f"parse_{kind}")([value], *filter(None, [region]))
    except clean.RefusedValues:
        return "refused"
    return "|".join("" if pd.isna(p) else str(p) for p in pd.DataFrame(parsed).loc[0]).rstrip("|")


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_what_publishers_write(file):
    expected = dict(line.split(" => ") for line in file.read_text("utf-8").splitlines())
    assert {raw: reading(file.stem, raw) for raw in expected} == expected


@pytest.mark.parametrize("kind", KINDS)
def test_any_cleaner_takes_empty_columns_and_keeps_the_index(kind):
    cleaner = getattr(clean, f"parse_{kind}")
    assert cleaner([]).empty
    for dtype in ("str", float, object, "category"):
        parsed = cleaner(pd.Series([None, None], [7, 7], dtype))
        assert parsed.index.tolist() == [7, 7] and parsed.isna().all(axis=None)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("given", [None, 5, "text", {"a": "1"}, pd.DataFrame({"a": ["1"]})])
def test_what_is_no_column_is_refused(kind, given):
    with pytest.raises(DqError, match="one column"):
        getattr(clean, f"parse_{kind}")(given)


@pytest.mark.parametrize(
    ("cleaner", "inside", "outside"),
    [
        (clean.parse_organisations, "a" * 300, "a" * 301),
        (clean.parse_dates, "1 Jan 1600", "31 Dec 1599"),
        (clean.parse_dates, "1000-01-01", "0999-12-31"),
        (clean.parse_dates, "2299-12-31", "2300-01-01"),
        (clean.parse_numbers, "9" * 20, "9" * 21),
        (clean.parse_numbers, "0." + "9" * 18, "0." + "9" * 19),
        (clean.parse_periods, "x" * 1995 + " 2020", "x" * 1999 + " 2020"),
    ],
    ids=range(7),
)
def test_the_limits_are_as_stated(cleaner, inside, outside):
    with pytest.raises(clean.RefusedValues) as refusal:
        cleaner([inside, outside])
    assert list(refusal.value.values) == [outside]


def test_a_refused_year_is_told_the_range():
    with pytest.raises(clean.RefusedValues, match="years run from 1600 to 2299"):
        clean.parse_dates(["4 March 1560"])
