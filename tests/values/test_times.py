import pytest
from dqmill.values import parse_time, read_datetime


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("2:05 pm", "14:05"),
        ("12:05 A.M.", "00:05"),
        ("12 pm", "12:00"),
        ("1405", "14:05"),
        ("930 hrs", "09:30"),
        ("14:05:09.5Z", "14:05:09.5+00:00"),
        ("noon", "12:00"),
        *[(raw, None) for raw in ("25:00", "14", "13:00 am", "9:75", "0.25", "9-5")],
    ],
)
def test_times(raw, expected):
    assert parse_time(raw) == expected


@pytest.mark.parametrize(
    ("raw", "day", "time"),
    [
        ("30/6/2017 2:05 pm", "2017-06-30", "14:05"),
        ("14. März 2021 um 9.30 Uhr", "2021-03-14", "09:30"),
        ("20170630T140509Z", "2017-06-30", "14:05:09+00:00"),
        ("2017-06-30", "2017-06-30", None),
        ("2017-06 10:30", None, None),
    ],
)
def test_a_time_after_a_date(raw, day, time):
    readings, found = read_datetime(raw)
    assert (readings.DMY, found) == (day, time)
