from decimal import Decimal

import pandas as pd
import pytest
from dqmill import DqError, read, write
from dqmill.clean import (
    RefusedValues,
    convert,
    parse_currencies,
    parse_money,
    parse_numbers,
    parse_percentages,
    parse_salaries,
)
from hypothesis import given
from hypothesis import strategies as st


def column(*values):
    return pd.Series(values, dtype="str", name="amount")


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("-48.50 USD", "-48.50"),
        ("-$7", "-7"),
        ("$-7", "-7"),
        ("−7", "-7"),
        ("($1,234.50)", "-1234.50"),
        ("$ (12.00)", "-12"),
        ("12.50-", "-12.50"),
        ("£12.50 CR", "-12.50"),
        ("12.50Dr", "12.50"),
        ("$45,000", "45000"),
        ("1.234,56 €", "1234.56"),
        ("1\u202f234,5", "1234.5"),
        ("CHF 1'234.–", "1234"),
        ("Rs. 12,34,567.00", "1234567"),
        ("Rs.500", "500"),
        ("1,234,567", "1234567"),
        ("0,125", "0.125"),
        ("1234.567", "1234.567"),
        (".5", "0.5"),
        ("0042", "42"),
        (" £-   ", "0"),
        ("Â£5", "5"),
        ("12345678901234567.89", "12345678901234567.89"),
    ],
)
def test_amounts(raw, expected):
    assert parse_money(column(raw)).tolist() == [Decimal(expected)]


@pytest.mark.parametrize(
    "raw",
    [
        *(
            "-",
            "$",
            "N/A",
            "12%",
            "5k",
            "1.5m",
            "10-20",
            "$5 - $10",
            "1.2.3",
            "1,23.45",
            "(5",
            "--5",
        ),
        *(
            "(-5)",
            "-5 CR",
            "1.5E+07",
            "12 34",
            "5 apples",
            "2020-01-01",
            "9" * 40,
            "$5 €",
            "½",
            "５",
        ),
    ],
)
def test_what_is_no_one_amount_is_refused(raw):
    with pytest.raises(RefusedValues) as refusal:
        parse_money(column("1.50", raw))
    assert refusal.value.values == {raw: 1}


def test_one_value_settles_the_mark_for_the_column():
    assert parse_money(column("1.234", "7.5"))[0] == Decimal("1.234")
    assert parse_money(column("1.234", "7,5"))[0] == 1234
    assert parse_money(column("1.234"), ",")[0] == 1234


@pytest.mark.parametrize("values", [("1,234", "12"), ("1.234",), ("€1,234",), ("$3.459",)])
def test_a_column_without_evidence_is_refused(values):
    with pytest.raises(DqError, match="decimal="):
        parse_money(column(*values))


def test_a_column_with_both_marks_is_refused():
    with pytest.raises(RefusedValues) as refusal:
        parse_money(column("1.50", "2.50", "3,50"))
    assert refusal.value.values == {"3,50": 1}


def test_sums_are_exact_and_are_written_as_they_are():
    amounts = parse_money(column("0.10", None, "0.2", "junk"), errors="blank")
    assert amounts.sum() == Decimal("0.3")
    assert (amounts * 12)[0] == Decimal("1.2")
    write(pd.DataFrame({"id": list("abcd"), "amount": amounts}), "out.csv")
    assert read("out.csv")["amount"].fillna("").tolist() == ["0.10", "", "0.20", ""]


def test_numbers_and_cleaned_amounts_pass_through():
    once = parse_money(pd.Series([1.234, None]))
    assert parse_money(once).tolist()[0] == Decimal("1.234")
    assert str(parse_numbers(column("1,234,567"))[0]) == "1234567"
    assert parse_money(column()).empty


@pytest.mark.parametrize("cleaner", [parse_money, parse_numbers, parse_salaries])
@pytest.mark.parametrize("odd", ["£5", "5 CAD", "$5 CAD"])
def test_several_currencies_are_refused(cleaner, odd):
    with pytest.raises(RefusedValues, match="another currency") as refusal:
        cleaner(column("$5", "6 USD", "7", odd), errors="blank")
    assert refusal.value.values == {odd: 1}


def test_each_currency_can_be_read_on_its_own():
    frame = column("$1,234.50", "1.234,50 €", "7", "£9 an hour").to_frame()
    frame["currency"] = parse_currencies(frame["amount"])
    assert frame["currency"].fillna("").tolist() == ["$", "EUR", "", "GBP"]
    with pytest.raises(DqError, match="several currencies"):
        convert(frame[:3], parse_money, "amount", per="currency")
    options = {"per": "currency", "mixed_currencies": True}
    amounts = convert(frame[:3], parse_money, "amount", **options)["amount"]
    assert amounts.tolist() == [Decimal("1234.5"), Decimal("1234.5"), 7]


@pytest.mark.parametrize(
    "cells", [["1,250", "2,500", "3,750", "12,000", "1,25"], ["$45,000", "2,5"], [1.234, "7,5"]]
)
def test_a_stray_value_does_not_move_the_mark_of_the_rest(cells):
    with pytest.raises(DqError, match="decimal"):
        parse_money(pd.Series(cells))


@pytest.mark.parametrize("dtype", ["float32", "category", object])
def test_numbers_of_any_type_keep_their_value(dtype):
    assert parse_money(pd.Series([1.234, None], dtype=dtype))[0] == Decimal("1.234")


@given(
    st.lists(st.integers(-(10**19), 10**19).map(lambda cents: Decimal(cents) / 100), max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["-${}", "({})", "{}-", "{} CR", "EUR -{}"]),
)
def test_any_amounts_survive_their_spelling(amounts, marks, negative):
    digits = [f"{abs(amount):,.2f}".translate(str.maketrans(",.", marks)) for amount in amounts]
    spelled = [negative.format(d) if a < 0 else d for a, d in zip(amounts, digits, strict=True)]
    assert parse_money(column(*spelled)).tolist() == amounts


@pytest.mark.parametrize(
    ("raw", "salary", "frequency"),
    [
        ("$18.50/hr", "18.5", "hourly"),
        ("18.50 an hour", "18.5", "hourly"),
        ("£45,000 p.a.", "45000", "yearly"),
        ("Annual: $45,000", "45000", "yearly"),
        ("$45.5k per year", "45500", "yearly"),
        ("1,923.08 (Bi-Weekly)", "1923.08", "biweekly"),
        ("2000 semi-monthly", "2000", "semimonthly"),
        ("2000", "2000", "monthly"),
    ],
)
def test_salaries(raw, salary, frequency):
    assert parse_salaries(column(raw), "monthly").loc[0].tolist() == [Decimal(salary), frequency]


@pytest.mark.parametrize("raw", ["$40,000 - $50,000 a year", "hourly", "7h30", "$5 biannual"])
def test_what_is_no_one_salary_is_refused(raw):
    with pytest.raises(RefusedValues):
        parse_salaries(column(raw))


def test_a_long_column_without_repeats_reads_the_same():
    amounts = column(*(f" {n:,}.50" for n in range(30_000)), None, "", "junk", "junk")
    with pytest.raises(RefusedValues) as refusal:
        parse_money(amounts)
    assert refusal.value.values == {"junk": 2} and refusal.value.row == 30_002
    parsed = parse_money(amounts, errors="blank")
    assert parsed[29_999] == Decimal("29999.5") and parsed.isna().sum() == 4


def test_whole_numbers_lose_the_point_that_pandas_gave_them():
    write(pd.DataFrame({"id": ["a", "b"], "born": parse_numbers(column("1946.0", None))}), "o.csv")
    assert read("o.csv")["born"][0] == "1946"
    assert list(map(str, parse_numbers(column("1946.0", "2.5")))) == ["1946.0", "2.5"]


def test_scientific_notation_is_read_unless_digits_may_be_lost():
    cells = column("2.35952E-2", "1e+05", "1.234567E+06", "1.234e+00")
    assert list(map(float, parse_numbers(cells))) == [0.0235952, 100000, 1234567, 1.234]
    with pytest.raises(RefusedValues, match="rounded=True"):
        parse_numbers(column("1.5E+07"))
    assert parse_numbers(column("1.5E+07"), rounded=True)[0] == 15_000_000


def test_percentages():
    cells = column("96,04 %", "-2%", "0")
    assert parse_percentages(cells).tolist() == [Decimal("96.04"), -2, 0]
    with pytest.raises(RefusedValues, match="parse_percentages"):
        parse_numbers(cells)
    with pytest.raises(RefusedValues, match="no % sign"):
        parse_percentages(column("96.04%", "0.5"))
