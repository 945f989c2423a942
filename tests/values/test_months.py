import pytest
from dqmill.values.months import MONTHS, WEEKDAYS, full_year


@pytest.mark.parametrize(
    ("word", "month"),
    [
        *(("january", 1), ("févr", 2), ("fevrier", 2), ("märz", 3), ("mrz", 3), ("maj", 5)),
        *(("août", 8), ("sept", 9), ("outubro", 10), ("dez", 12)),
        *(("jui", None), ("ma", None), ("market", None), ("#", None)),
    ],
)
def test_a_name_or_its_start_gives_one_month(word, month):
    assert MONTHS.get(word) == month


@pytest.mark.parametrize(("word", "days"), [("monday", {1}), ("sábado", {6}), ("ma", {1, 2})])
def test_a_short_name_may_stand_for_several_weekdays(word, days):
    assert WEEKDAYS[word] == days


@pytest.mark.parametrize(
    ("digits", "latest", "year"),
    [("39", 2039, 2039), ("40", 2039, 1940), ("00", 1999, 1900), ("2062", 2039, 2062)],
)
def test_two_digits_fall_in_the_hundred_years_before_the_latest(digits, latest, year):
    assert full_year(digits, latest) == year
