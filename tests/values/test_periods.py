import csv
import json
import re
from datetime import date

import pytest
from dqmill.values import find_period, read_periods
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Q1 2014", "2014-01-01 2014-03-31"),
        ("Q4 2014/15", "2015-01-01 2015-03-31"),
        ("Spend 201920 Q2.csv", "2019-07-01 2019-09-30"),
        ("2011-12 quarter 1", "2011-04-01 2011-06-30"),
        ("Second quarter of 2014", "2014-04-01 2014-06-30"),
        ("Q1-Q2 2014", "2014-01-01 2014-06-30"),
        ("Q3 13-14", "2013-10-01 2013-12-31"),
        ("Q1 (April to June) 2014", "2014-04-01 2014-06-30"),
        ("Apr-Jun 13", "2013-04-01 2013-06-30"),
        ("April, May and June 2013", "2013-04-01 2013-06-30"),
        ("Nov to Feb 2014", "2013-11-01 2014-02-28"),
        ("2013 Nov - Feb", "2013-11-01 2014-02-28"),
        ("April 12 - March 13", "2012-04-01 2013-03-31"),
        ("April 2013 - 2014", "2013-04-01 2013-04-30"),
        ("April 15 - June 30, 2013", "2013-04-15 2013-06-30"),
        ("14-15 March 2020", "2020-03-14 2020-03-15"),
        ("Period 2 2013/14 (28 April 2013 – 25 May 2013)", "2013-04-28 2013-05-25"),
        ("1 April 2013-27 April 2013", "2013-04-01 2013-04-27"),
        ("01-04-2013/30-04-2013", "2013-04-01 2013-04-30"),
        ("2013-04-01 to 2013-06-30", "2013-04-01 2013-06-30"),
        ("January 2016 (revised 3 May 2016)", "2016-01-01 2016-01-31"),
        ("February 2015/16", "2016-02-01 2016-02-29"),
        ("Spend over £2000 in Febuary 21", "2021-02-01 2021-02-28"),
        ("Invoices over 25 May 20", "2020-05-01 2020-05-31"),
        ("SpendOver25kMay19.csv", "2019-05-01 2019-05-31"),
        ("https://example.org/2015/01/moj-data-aug-10.csv", "2010-08-01 2010-08-31"),
        ("https://example.org/f/spend%20June%202012.csv", "2012-06-01 2012-06-30"),
        ("spending_2010_12.csv", "2010-12-01 2010-12-31"),
        ("spend-04-2013.csv", "2013-04-01 2013-04-30"),
        ("2011-12", "2011-12-01 2011-12-31"),
        ("2011/12", "2011-04-01 2012-03-31"),
        ("2009–10", "2009-04-01 2010-03-31"),
        ("Spend 2009 — 10.csv", "2009-04-01 2010-03-31"),
        ("2009â€“10", "2009-04-01 2010-03-31"),
        ("2009–09", "2009-09-01 2009-09-30"),
        ("2009–10–05", "2009-10-05 2009-10-05"),
        ("1 April 2009 – 10 May 2009", "2009-04-01 2009-05-10"),
        ("1 avril 2009 – 10 mai 2009", "2009-04-01 2009-05-10"),
        ("01.04.2009–10.05.2009", "2009-04-01 2009-05-10"),
        ("Financial year 2011-12", "2011-04-01 2012-03-31"),
        ("2011 – 2013", "2011-01-01 2013-12-31"),
        ("Figures may change in 2019", "2019-01-01 2019-12-31"),
        ("October", None),
        ("Spend over £25,000", None),
        ("Marketing decisions 12", None),
    ],
)
def test_periods_in_running_text(text, expected):
    period = find_period(text)
    assert (period and f"{period.start} {period.end}") == expected


def test_the_order_and_the_fiscal_year_can_be_stated():
    assert find_period("to 03/04/2014", "MDY").start == date(2014, 3, 4)
    assert find_period("Q1 2014/15", fiscal_start=7).start == date(2014, 7, 1)


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (["2009-10"], "2009-10-01 2009-10-31"),
        (["2009-10", "2009-11"], "2009-10-01 2009-10-31"),
        (["2009-10", "2010-10", "2010-11"], "2009-10-01 2009-10-31"),
        (["2009-10", "2010-11"], "2009-04-01 2010-03-31"),
        (["2009-10", "2012-13"], "2009-04-01 2010-03-31"),
        (["Budget 2009-10", "Budget 2012-13 (draft)"], "2009-04-01 2010-03-31"),
        (["2009-10-05", "2010-11", "2012-13"], "2009-10-05 2009-10-05"),
    ],
)
def test_the_column_tells_a_month_from_a_split_year(column, first):
    (period, *_), doubt = read_periods(column)
    assert (f"{period.start} {period.end}", doubt.places) == (first, [])


WORDS = [
    "may",
    "Jan",
    "2014",
    "2013",
    "0000",
    "31",
    "13",
    "00",
    "1",
    "Q4",
    "to",
    "-",
    "/",
    " ",
    "fy",
]


@given(st.lists(st.sampled_from(WORDS), max_size=12).map("".join))
def test_any_text_gives_none_or_a_period_that_runs_forward(text):
    period = find_period(text)
    assert period is None or period.start <= period.end


def agrees(period, label):
    """The set labels a range by its first or last month, and other periods by their year."""
    if re.fullmatch(r"\d{4}-\d\d", label):
        ends = {f"{day:%Y-%m}" for day in period}
        return label in ends and (period.end - period.start).days < 125
    if "Q" in label:
        month = int(label[:4]) * 12 + 3 * int(label[6])
        return (period.start.year, period.start.month - 1) == divmod(month, 12)
    if "P" in label:
        weeks = (
            period.start
            - date(period.start.year - (period.end.month < 4 and period.start.month < 4), 4, 1)
        ).days / 7
        return round(weeks / 4) + 1 == int(label[6:]) and (period.end - period.start).days < 40
    return period == (date(int(label), 1, 1), date(int(label), 12, 31))


def test_real_titles(public_data):
    indexes = public_data("uk-spend/council-titles").glob("*.json")
    files = [file for index in indexes for file in json.loads(index.read_bytes())["files"]]
    named = [file for file in files if re.search(r"\d", file["name"])]
    right = sum(bool(p := find_period(f["name"])) and agrees(p, f["month"]) for f in named)
    print(f"{right} of {len(named)} titles")
    assert right / len(named) >= 0.97


def test_real_sources_agree_with_their_published_periods(public_data):
    with open(public_data("uk-spend/database/data/sources.csv"), encoding="utf-8") as file:
        sources = list(csv.DictReader(file))
    found = [find_period(source["title"]) or find_period(source["data"]) for source in sources]
    published = [source["period_id"] for source in sources]
    spelled = [p and f"{p.start:%d-%m-%Y}/{p.end:%d-%m-%Y}" for p in found]
    same = sum(ours == theirs for ours, theirs in zip(spelled, published, strict=True))
    print(f"{same} of {len(sources)} sources")
    assert same / len(sources) >= 0.97
