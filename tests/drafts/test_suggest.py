import pandas as pd
import pytest
from dqmill.check import check, suggest_suite


def spending(month, days=28, form="{day:02}/{month:02}/2021"):
    rows = range(month, month + 120)
    paid = [form.format(day=row % days + 1, month=month) for row in rows]
    return pd.DataFrame({"paid": paid, "amount": [f"{25_000 + row * 731.17:,.2f}" for row in rows]})


@pytest.mark.parametrize(
    ("column", "spoil"),
    [
        ("amount", lambda cell: cell.replace(",", "").replace(".", "")),
        ("amount", lambda cell: f"{float(cell.replace(',', '')) * 100:,.2f}"),
        ("amount", lambda cell: "REDACTED"),
        ("paid", lambda cell: "31/31/2020"),
        ("paid", lambda cell: cell[3:6] + cell[:3] + cell[6:]),
    ],
    ids=["pence", "pence with a fraction", "words", "no date", "month first"],
)
@pytest.mark.parametrize("form", ["{day:02}/{month:02}/2021", "{day:02}/{month:02}/2021 "])
def test_amounts_and_dates_as_people_spell_them(column, spoil, form):
    seen = [spending(1, days=12, form=form), spending(2, form=form), spending(3, form=form)]
    good = spending(9, form=form)
    spoilt = good.assign(**{column: good[column].map(spoil)})
    report = check(*seen, good, spoilt, suite=suggest_suite(seen))
    assert [table.success for table in report.tables] == [True] * 4 + [False]


def test_an_open_day_order_is_left_open():
    suite, later = suggest_suite(spending(1, days=12)), spending(2)
    swapped = spending(2, form="{month:02}/{day:02}/2021")
    report = check(later, swapped, later.assign(paid="31/31/2020"), suite=suite)
    assert [table.success for table in report.tables] == [True, True, False]


def test_columns_without_a_range_are_named(dq):
    spending(1).assign(fee=[1.5, 2.5] * 60).to_csv("t.csv", index=False)
    assert 'left without a range: "paid", "amount".' in dq("suggest-checks", "t.csv").stderr
