from datetime import date

import pytest
from dqmill.values import date_key, first_day, is_date, parse_date
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("2017", "2017"),
        ("1946.0", "1946"),
        ("1946,0", "1946"),
        ("19460314.0", "1946-03-14"),
        ("14. März 2021", "2021-03-14"),
        ("14. MA\u0308RZ 2021", "2021-03-14"),
        ("20/07/62", "1962-07-20"),
        ("2009-10", "2009-10"),
        ("2009–09", "2009-09"),
        ("2009–10–05", "2009-10-05"),
        ("2017-06", "2017-06"),
        ("6/2017", "2017-06"),
        ("June 2017", "2017-06"),
        ("Jun-17", "2017-06"),
        ("2017-06-30", "2017-06-30"),
        ("2017/6/30", "2017-06-30"),
        ("20170630", "2017-06-30"),
        ("06302017", "2017-06-30"),
        ("30.06.2017", "2017-06-30"),
        ("6/30/17", "2017-06-30"),
        ("30-JUN-17", "2017-06-30"),
        ("30JUN2017:00:00:00", "2017-06-30"),
        ("Friday, June 30th, 2017", "2017-06-30"),
        ("the 30th of June, 2017", "2017-06-30"),
        ("Sept. 3, 2017", "2017-09-03"),
        ("\u200b30\u00a0June 2017 ", "2017-06-30"),
        ("2017-06-30T23:59:59.123-05:00", "2017-06-30"),
        ("6/30/2017 2:05 PM", "2017-06-30"),
        ("6/30/2017 2:05 PM EST", "2017-06-30"),
        ("Fri Jun 30 10:00:00 EST 2017", "2017-06-30"),
        ("4/4/2017", "2017-04-04"),
    ],
)
def test_a_date_keeps_the_precision_given(raw, expected):
    assert parse_date(raw) == expected


@pytest.mark.parametrize("raw", ["2009–10", "2009 — 10", "1946.5", "1946.000", "46.0", "2012-13"])
@pytest.mark.parametrize("order", [None, "DMY", "YMD"])
def test_what_is_no_date_in_any_order(raw, order):
    assert parse_date(raw, order) is None


def test_one_value_is_none_where_it_is_in_doubt():
    assert parse_date("03/04/2020") is None
    assert parse_date("03/04/2020", "MDY") == "2020-03-04"
    assert parse_date("25/04/2020") == "2020-04-25"
    assert parse_date("2011/12") is None


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        *((raw, True) for raw in ("03/04/2020", "1/2/20", "14. März 2021", "Jun-17", "2017-06")),
        *((raw, False) for raw in ("", "2017", "1946.0", "20170630", "May", "12 High Street")),
        *((raw, False) for raw in ("31/02/2020", "1,200.50", "2009–10")),
    ],
)
def test_any_cell_can_be_asked_whether_it_is_a_date(raw, expected):
    assert is_date(raw) is expected


@pytest.mark.parametrize(
    ("iso", "key", "first"),
    [
        ("1946", "19460000", date(1946, 1, 1)),
        ("1946-03", "19460300", date(1946, 3, 1)),
        ("1946-03-14T09:30", "19460314", date(1946, 3, 14)),
    ],
)
def test_a_partial_date_has_a_key_and_a_first_day(iso, key, first):
    assert (date_key(iso), first_day(iso)) == (key, first)


@given(
    st.dates(date(1940, 1, 1), date(2039, 12, 31)),
    st.sampled_from(
        ["%d/%m/%Y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d", "%a %d %b %Y %H:%M"]
    ),
)
def test_any_day_survives_its_spelling(day, spelling):
    assert parse_date(day.strftime(spelling), "DMY") == day.isoformat()


@given(st.text("0123456789/-. :,MarchJunTZ+٣", max_size=20))
def test_any_text_gives_none_or_a_date_that_reads_as_itself(text):
    parsed = parse_date(text, "MDY")
    assert parsed is None or parse_date(parsed) == parsed
