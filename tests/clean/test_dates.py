import subprocess
import sys
from datetime import date

import pandas as pd
import pytest
from dqmill import DqError, read
from dqmill.clean import (
    RefusedValues,
    convert,
    parse_dates,
    parse_datetimes,
    parse_periods,
    snake_case_columns,
    split_dates,
)


def column(*values):
    return pd.Series(values, dtype="str", name="day")


@pytest.mark.parametrize(
    "raw",
    [
        *("14-15 March", "14-15 March 2020", "March 14-15, 2020", "March-April 2020", "2017-18"),
        *("June 17", "17-Jun", "3/4", "March", "Monday", "10:30", "today", "N/A", "12", "43831"),
        *("2019-02-29", "13/31/19", "1/2/202", "0217-06-30", "00/00/0000", "1/2/2020 - 3/2/2020"),
        *("before 3 March 2020", "2017-06 10:30", "3 March 2020" + " " * 400 + "x"),
    ],
)
def test_what_is_no_one_date_is_refused(raw):
    with pytest.raises(RefusedValues) as refusal:
        parse_dates(column("2020-01-01", raw, raw), "DMY")
    assert refusal.value.values == {raw: 2}


def test_day_first_leaves_iso_dates_alone():
    assert parse_dates(column("2021-03-08", "08/03/2021"), "DMY").tolist() == ["2021-03-08"] * 2


def test_one_value_settles_the_order_for_the_column():
    assert parse_dates(column("03/04/2020", "25/04/2020"))[0] == "2020-04-03"
    assert parse_dates(column("03/04/2020", "04/25/2020"))[0] == "2020-03-04"


@pytest.mark.parametrize("errors", ["raise", "blank"])
def test_a_column_without_evidence_is_refused(errors):
    with pytest.raises(DqError, match='order="DMY" or order="MDY"'):
        parse_dates(column("03/04/2020", "2020-04-25", "25 April 2020"), errors=errors)


def test_a_column_with_both_orders_shows_the_odd_values():
    with pytest.raises(RefusedValues, match="25/04/2020") as refusal:
        parse_dates(column("25/04/2020", "26/04/2020", "04/27/2020", "03/04/2020"))
    assert refusal.value.values == {"04/27/2020": 1}


def test_a_column_that_looks_year_first_is_refused():
    with pytest.raises(DqError, match="YMD"):
        parse_dates(column("21-03-08", "21-03-25", "21-04-01", "21-04-30"))
    with pytest.raises(DqError, match="YMD"):
        parse_dates(column("21-03-08", "21-03-25"))
    assert parse_dates(column("08-03-21", "25-03-21", "01-04-21"))[0] == "2021-03-08"


def test_a_stated_order_is_never_swapped():
    with pytest.raises(DqError, match="not month/day/year"):
        parse_dates(column("25/04/2020"), "MDY")


def test_two_digit_years_follow_the_cut_off():
    assert parse_dates(column("5/9/61", "5/9/19"), "MDY").tolist() == ["1961-05-09", "2019-05-09"]
    assert parse_dates(column("5/9/35"), "MDY", latest_year=2010)[0] == "1935-05-09"
    assert parse_dates(column("21-03-08"), "YMD")[0] == "2021-03-08"


def test_the_thirties_need_a_century_unless_the_column_is_recent():
    with pytest.raises(RefusedValues, match="latest_year=") as refusal:
        parse_dates(column("5/9/61", "5/9/35"), "MDY")
    assert refusal.value.values == {"5/9/35": 1}
    assert parse_dates(column("5/9/24", "5/9/35"), "MDY")[1] == "2035-05-09"
    assert parse_dates(column("5/9/35"), "MDY", latest_year=2039)[0] == "2035-05-09"


@pytest.mark.parametrize("years", [["2011/12"], ["2010-11", "2011-12"], ["20102011", "20112012"]])
def test_spans_of_years_are_no_dates(years):
    with pytest.raises(RefusedValues, match="span of years"):
        parse_dates(column(*years))


def test_a_month_that_looks_like_a_span_is_read_among_months():
    assert parse_dates(column("2011/11", "2011/12")).tolist() == ["2011-11", "2011-12"]
    assert parse_dates(column("2011/12", "2012/13"), errors="blank").isna().all()


def test_a_weekday_shows_the_order():
    assert parse_dates(column("Fri 03/04/2020", "05/06/2020")).tolist() == [
        "2020-04-03",
        "2020-06-05",
    ]


def test_a_stated_year_first_holds_for_a_named_month():
    assert parse_dates(column("21-Mar-08"), "YMD")[0] == "2021-03-08"
    assert parse_dates(column("01-Jan-15", "01-Jan-16", "01-Jan-17"))[0] == "2015-01-01"


def test_a_range_of_hours_is_no_offset():
    with pytest.raises(RefusedValues):
        parse_datetimes(column("2017-06-30 9:00-10:30"))
    assert parse_datetimes(column("2017-06-30T09:00-10:00"))[0] == "2017-06-30T09:00-10:00"


def test_spreadsheet_day_numbers_are_read_on_request():
    days = column("43831", "43831.75", "2017")
    assert parse_datetimes(days, excel_serials=True).tolist() == [
        "2020-01-01",
        "2020-01-01T18:00:00",
        "2017",
    ]


def test_blanking_is_counted(capsys):
    parsed = parse_dates(column("soon", "2020-01-01", "soon", None, " "), errors="blank")
    assert parsed.isna().tolist() == [True, False, True, True, True]
    assert '"soon" (2 rows)' in capsys.readouterr().err


@pytest.mark.parametrize(
    "cells",
    [[2017.0, None], [2017, None], [pd.Timestamp("2017-01-01"), None], [date(2017, 1, 1), None]],
)
def test_a_column_of_another_type_keeps_its_index(cells):
    parsed = parse_dates(pd.Series(cells, index=[7, 7]))
    assert parsed.iloc[0].startswith("2017") and pd.isna(parsed.iloc[1])
    assert parsed.index.tolist() == [7, 7]


@pytest.mark.parametrize(
    "cleaner", [lambda f: parse_dates(f["hired"]), lambda f: convert(f, parse_dates, "hired")]
)
def test_a_refusal_names_the_file_line_and_column(tmp_path, cleaner):
    (tmp_path / "roster.csv").write_text("Name,Hired\nAda,2020-01-01\n\nBo,13/31/19\nCy,13/31/19\n")
    roster = read("roster.csv").pipe(snake_case_columns).tail(2).reset_index(drop=True)
    with pytest.raises(
        DqError, match=r'(?s)roster.csv, line 4, column hired: .*"13/31/19" \(2 rows'
    ):
        cleaner(roster)


def test_datetimes_never_drop_a_time():
    assert parse_datetimes(column("30/6/2017 2:05 pm", "2017-06")).tolist() == [
        "2017-06-30T14:05",
        "2017-06",
    ]
    with pytest.raises(RefusedValues):
        parse_datetimes(column("Fri Jun 30 10:00:00 EST 2017"))


def test_split_dates_stops_where_the_date_does():
    parts = split_dates(column("2017-06-03", "2017")).fillna("")
    assert parts.to_numpy().tolist() == [["2017", "6", "3"], ["2017", "", ""]]


def test_the_functions_for_one_value_load_no_pandas():
    code = "import sys; from dqmill.clean import parse_date, find_period; print(*sys.modules)"
    assert "pandas" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_one_slip_does_not_turn_a_monthly_series_into_januaries():
    monthly = [f"01/{month:02}/{year}" for year in (2020, 2021) for month in range(1, 13)]
    with pytest.raises(RefusedValues, match=r"all in one month:\s+.01/13/2021"):
        parse_dates(column(*monthly, "01/13/2021"))
    assert parse_dates(column(*monthly, "15/12/2021"))[1] == "2020-02-01"
    assert parse_dates(column(*monthly[:12], "01/13/2020"))[1] == "2020-01-02"


def test_blanking_does_not_keep_just_the_misread_dates():
    july = [f"07/{day:02}/2020" for day in (1, 2, 14, 21, 28)]
    with pytest.raises(RefusedValues, match='order="MDY"'):
        parse_dates(column(*july), order="DMY", errors="blank")
    assert parse_dates(column(*july[:3]), order="DMY", errors="blank").count() == 2


def test_a_column_of_periods_refuses_to_guess():
    assert parse_periods(pd.Series(["Q1 2014"])).loc[0].tolist() == ["2014-01-01", "2014-03-31"]
    with pytest.raises(DqError, match="order="):
        parse_periods(pd.Series(["as of 03/04/2014"]))
    with pytest.raises(DqError, match="October"):
        parse_periods(pd.Series(["October"]))


def test_a_fiscal_year_with_one_number_is_refused():
    with pytest.raises(DqError, match="both its years"):
        parse_periods(pd.Series(["FY2019"]))
    assert parse_periods(pd.Series(["FY2019"]), fiscal_start=1).iloc[0, 0] == "2019-01-01"


def test_one_typo_among_thousands_settles_nothing():
    either = [f"{day:02}/{month:02}/2020" for day in range(1, 13) for month in range(1, 13)] * 20
    with pytest.raises(RefusedValues, match="too few to settle the 2,640") as refusal:
        parse_dates(column(*either, "25/04/2020"), errors="blank")
    assert refusal.value.values == {"25/04/2020": 1}
    assert parse_dates(column(*either, "25/04/2020"), "DMY")[1] == "2020-02-01"


def test_a_birth_is_never_put_in_the_future():
    births = pd.DataFrame({"Date of birth": ["3/14/28", "7/20/99"]})
    with pytest.raises(RefusedValues, match="latest_year=") as refusal:
        convert(births, parse_dates, "Date of birth")
    assert refusal.value.values == {"3/14/28": 1}
    assert parse_dates(births["Date of birth"], latest_year=2020)[0] == "1928-03-14"


def test_dates_that_a_spreadsheet_read_in_the_other_order_are_refused():
    cells = ["2024-03-02", "2024-07-02", "2024-11-03", "2/13/2024", "2/20/2024", "3/28/2024"]
    with pytest.raises(DqError, match="swapped=True"):
        parse_dates(cells, "MDY", errors="blank")
    assert parse_dates(cells, swapped=False).tolist()[:3] == cells[:3]
    restored = ["2024-02-03", "2024-02-07", "2024-03-11", "2024-02-13"]
    assert parse_dates(cells, swapped=True).tolist()[:4] == restored


def test_firsts_of_the_month_beside_month_ends_were_not_swapped():
    firsts = [f"2024-{month:02}-01" for month in range(2, 7)]
    ends = [f"30/{month:02}/2024" for month in (4, 6, 9, 11)]
    assert parse_dates(firsts + ends).tolist()[:5] == firsts
