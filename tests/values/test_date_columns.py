from datetime import date

import pytest
from dqmill.values import is_birth_column, possible_orders, read_dates
from hypothesis import given
from hypothesis import strategies as st

EITHER = [f"{day:02}/{month:02}/2020" for day in range(1, 13) for month in range(1, 13)]
LATE = [f"{day}/04/2020" for day in range(13, 31)]


def doubted(values, doubt):
    return [values[place] for place in doubt.places] if doubt else []


@pytest.mark.parametrize(
    ("rows", "order", "in_doubt"),
    [
        ({"03/04/2020": 1, "25/04/2020": 1}, "DMY", []),
        ({"03/04/2020": 30, "04/25/2020": 1}, "MDY", []),
        ({"03/04/2020": 1, "2020-04-25": 1}, "DMY", ["03/04/2020"]),
        ({"25/04/2020": 1, "04/26/2020": 9}, "MDY", ["25/04/2020"]),
        ({"21-03-08": 1, "21-03-25": 1}, "YMD", ["21-03-08", "21-03-25"]),
        ({"03/04/2020": 3000, "25/04/2020": 1}, "DMY", ["25/04/2020"]),
        ({"04/04/2020": 3000, "25/04/2020": 1}, "DMY", []),
        (dict.fromkeys(EITHER, 20) | {"25/04/2020": 100}, "DMY", ["25/04/2020"]),
        (dict.fromkeys(EITHER, 20) | dict.fromkeys(LATE[:3], 1), "DMY", LATE[:3]),
        (dict.fromkeys(EITHER, 20) | dict.fromkeys(LATE, 1), "DMY", []),
    ],
)
def test_the_order_and_what_leaves_it_in_doubt(rows, order, in_doubt):
    column = read_dates(list(rows), list(rows.values()))
    assert (column.order, doubted(list(rows), column.order_doubt)) == (order, in_doubt)


@pytest.mark.parametrize(
    ("name", "written", "years", "in_doubt"),
    [
        ("day", "62", "1962", ""),
        ("day", "37", "1937", "37"),
        ("day", "28", "2028", ""),
        ("day", "61 19", "1961 2019", ""),
        ("day", "24 35", "2024 2035", ""),
        ("day", "1900 20", "1900 2020", ""),
        ("day", "70 80 90 00 10 20 28", "1970 1980 1990 2000 2010 2020 2028", ""),
        ("day", "28 62", "1928 1962", "28"),
        ("day", "28 62 85", "1928 1962 1985", "28"),
        ("day", "12 25 35 48", "1912 1925 1935 1948", "12 25 35"),
        ("day", "2028 62", "2028 1962", ""),
        ("dob", "28", "1928", "28"),
        ("dob", "28 95 01", "1928 1995 2001", "28"),
        ("dob", "61 19", "1961 1919", "19"),
        ("dob", "1931 25", "1931 1925", "25"),
        ("dob", "55 70 85 99 04", "1955 1970 1985 1999 2004", ""),
        ("dob", "15 18 24", "2015 2018 2024", ""),
    ],
)
def test_the_century_and_what_leaves_it_in_doubt(name, written, years, in_doubt):
    column = read_dates([f"3/14/{year}" for year in written.split()], order="MDY", name=name)
    assert column.dates == [f"{year}-03-14" for year in years.split()]
    assert doubted(written.split(), column.century_doubt) == in_doubt.split()


def test_a_stated_latest_year_leaves_no_doubt():
    column = read_dates(["3/14/28", "3/14/62"], name="dob", latest_year=2030)
    assert (column.dates, column.century_doubt) == (["2028-03-14", "1962-03-14"], None)


@pytest.mark.parametrize(
    ("values", "dates"),
    [
        (["2009-10"], ["2009-10"]),
        (["2009-09", "2009-10"], ["2009-09", "2009-10"]),
        (["2009–10"], [None]),
        (["2009–10", "2010-11", "2020-01-01"], [None, None, "2020-01-01"]),
        (["2009-10", "2012-2013"], [None, None]),
        (["1946.0", "1969"], ["1946", "1969"]),
    ],
)
def test_years_months_and_spans_of_years(values, dates):
    assert read_dates(values).dates == dates


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, True) for name in ("DOB", "D.O.B.", "officerDOB", "birth_date", "Geburtsdatum")),
        *((name, False) for name in (None, "hired", "adobe_licence", "Osborne", "airborne_at")),
    ],
)
def test_a_header_shows_births(name, expected):
    assert is_birth_column(name) is expected


@given(
    st.lists(st.dates(date(1915, 1, 1), date(2005, 12, 31)), unique=True, max_size=30),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
)
def test_a_column_without_doubt_is_read_rightly(days, spelling):
    column = read_dates([day.strftime(spelling) for day in days])
    assert column.order_doubt or column.dates == [day.isoformat() for day in days]


@pytest.mark.parametrize(
    ("names", "orders"),
    [
        (["sales_03_04_2020.csv", "sales_25_04_2020.csv"], ["DMY"]),
        (["03-04-2020.csv", "04-25-2020.csv"], ["MDY"]),
        (["03-04-2020.csv", "05-04-2020.csv"], ["DMY", "MDY"]),
        (["21-03-08.csv", "21-03-25.csv"], ["YMD", "DMY", "MDY"]),
        (["2020-03-04.csv", "May 2020.csv"], ["DMY"]),
    ],
)
def test_the_dates_in_file_names_settle_their_order(names, orders):
    assert possible_orders(names) == orders
