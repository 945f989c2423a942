import pytest

CLEAN = b"id,name\n1,Ada\n"


def source(created, **cells):
    return {"data": CLEAN, "created_at": created, **cells}


@pytest.fixture
def timely(portal):
    return lambda **options: portal.configure(assess_timeliness=True, timeliness=options)


@pytest.mark.parametrize(("months", "scores"), [(1, [100, 100, 97]), (0, [100, 99, 96])])
def test_a_point_goes_for_every_thirty_days_after_the_allowance(portal, timely, months, scores):
    timely(timeliness_strategy=["month"], timeliness_period=months)
    days = "2020-01-10", "2020-03-01", "2020-05-30"
    assert portal.scores(*(source(day, month="January 2020", mine="x") for day in days)) == scores
    assert portal.rows("sources")[0]["period_id"] == "01-01-2020/31-01-2020"
    assert portal.rows("sources")[0]["mine"] == "x"


def test_columns_are_tried_in_order(portal, timely):
    timely(extract_period=True, timeliness_strategy=["title", "note"])
    portal.scores(
        source("2021-01-01", title="Spend over £25,000, April 2020", note="May 2020"),
        source("2021-01-01", title="Spend", note="May 2020"),
    )
    assert [row["period_id"][:10] for row in portal.rows("sources")] == ["01-04-2020", "01-05-2020"]


@pytest.mark.parametrize(("order", "day"), [("DMY", "03-04-2020"), ("MDY", "04-03-2020")])
def test_date_order_settles_a_period_once(portal, timely, order, day):
    timely(date_order=order)
    assert portal.scores(source("2021-01-01", period_id="03/04/2020")) == portal.scores()
    assert portal.rows("sources")[0]["period_id"] == f"{day}/{day}"


def test_a_publisher_s_other_dates_settle_the_order_of_a_period(portal, timely):
    timely(extract_period=True)
    titles = {"us": ["03/04/2020", "03/25/2020"], "uk": ["03/04/2020", "25/03/2020"]}
    portal.scores(
        *(
            source("2021-01-01", title=f"Payments {day}", publisher_id=publisher)
            for publisher, days in titles.items()
            for day in days
        )
    )
    starts = [row["period_id"][:5] for row in portal.rows("sources")]
    assert starts == ["04-03", "25-03", "03-04", "25-03"]


def test_titles_are_searched_only_when_periods_are_to_be_extracted(portal, timely):
    timely()
    portal.list(source("2020-05-30", title="January 2020"))
    assert "extract_period" in portal.run(expect=2).stderr
    timely(extract_period=True)
    assert portal.scores() == [97]


def test_too_many_sources_without_a_period_stop_the_run(portal, timely):
    portal.list(source("2020-05-30", title="January 2020"), source("2020-05-30", title="Spend"))
    timely(extract_period=True, max_empty_relevance_period=50)
    assert portal.scores() == [97, 100]
    assert portal.rows("sources")[1]["period_id"] == "30-05-2020/30-05-2020"
    timely(extract_period=True)
    before = portal.snapshot()
    assert "line 3" in portal.run(expect=2).stderr
    assert portal.snapshot() == before


def test_a_period_that_a_person_wrote_overrules_the_title_and_stays(portal, timely):
    timely(extract_period=True)
    portal.list(source("2020-05-30", title="Spend, January 2020", period_id="May 2020"))
    assert portal.scores() == portal.scores() == [100]
    assert portal.rows("sources")[0]["period_id"] == "May 2020"


def test_a_cell_that_is_no_period_is_not_written_over(portal, timely):
    timely(max_empty_relevance_period=100)
    portal.scores(source("2020-05-30", period_id="ask Ada"))
    assert "'ask Ada' is not a period" in portal.run().stderr
    assert portal.rows("sources")[0]["period_id"] == "ask Ada"
