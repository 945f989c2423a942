import pandas as pd
import pytest
from dqmill.check import check, suggest_suite
from dqmill.drafts import figures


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
    assert 'left without a range: "paid".' in dq("suggest-checks", "t.csv").stderr


@pytest.mark.parametrize(
    "spell",
    ["{:,.2f}".format, "£{:,.2f}".format, lambda n: f"{n:_.2f} €".translate({95: ".", 46: ","})],
    ids=["groups", "a sign", "a decimal comma"],
)
def test_spelt_amounts_get_a_range(spell):
    def batch(month, odd=None):
        amounts = [2_000 + (row * 731.17 + month) % 9_000 for row in range(200)]
        amounts[:20] = [odd] * 20 if odd else amounts[:20]
        return pd.DataFrame({"row": range(200), "amount": list(map(spell, amounts))})

    suite = suggest_suite(map(batch, (1, 2, 3)))
    assert suite.expectations[-1]["notes"] == "Between 0 and 30,000"
    report = check(*(batch(9, odd) for odd in (None, 29_999.99, 30_000, 4e6, -500)), suite=suite)
    assert [table.success for table in report.tables] == [True, True, False, False, False]


def test_batches_too_large_to_keep_give_the_same_draft(monkeypatch):
    for month in (1, 2, 3):
        frame = spending(month).assign(fee=["NA", "2.5", "4"] * 40, kind=["a", "b"] * 60, note=None)
        frame.to_csv(f"{month}.csv", index=False)
    batches = ["1.csv", "2.csv", "3.csv", spending(4).assign(fee=3.5, kind="a", note=None)]
    at_once = suggest_suite(batches).to_json()
    monkeypatch.setattr(figures, "CELLS_A_QUERY", 400)
    monkeypatch.setattr(figures, "KEPT_BYTES", 0)
    assert suggest_suite(batches).to_json() == at_once
    fees = [e["kwargs"] for e in at_once["expectations"] if e["kwargs"].get("column") == "fee"]
    assert fees[-1].items() >= {"min_value": 0, "max_value": 6}.items()


def test_a_draft_takes_more_expectations():
    suite = suggest_suite(spending(1)).expect_column_values_to_be_null("paid")
    [problem] = check(spending(1), suite=suite).tables[0].problems
    assert problem.rule == suite.expectations[-1]["type"] == "expect_column_values_to_be_null"


def delivery(month):
    rows = range(100)
    columns = {
        "supplier": [f"Firm {'abcdefg'[: row % 7]}{chr(97 + row % 26)}" for row in rows],
        "paid": [f"{row % 28 + 1:02}/{month:02}/2021" for row in rows],
        "due": [f"2021-{month:02}-{row % 28 + 1:02}" for row in rows],
        "booked": [f"2021{month:02}{row % 28 + 1:02}" for row in rows],
        "short": [f"{row % 28 + 1:02}-Mar-21" for row in rows],
        "remark": [None if row % 10 else f"see {row}" for row in rows],
        "fee": [None if row % 10 else row / 4 for row in rows],
        "unused": None,
    }
    return pd.DataFrame(columns)


def verdicts(good, *later):
    good.to_csv("good.csv", index=False)
    names = [f"{number}.csv" for number in range(len(later))]
    for name, frame in zip(names, later, strict=True):
        frame.to_csv(name, index=False)
    return [table.success for table in check(*names, suite=suggest_suite("good.csv")).tables]


@pytest.mark.parametrize("error", ["#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#N/A", "########"])
def test_any_column_that_has_become_an_error_fails(error):
    later = delivery(2)
    spoilt = [later.assign(**{name: error}) for name in later]
    assert verdicts(delivery(1), later, *spoilt) == [True] + [False] * len(spoilt)


def test_a_column_that_has_become_a_filler_fails():
    fillers = [("paid", "01/01/1900"), ("paid", "30/12/1899"), ("paid", "31/12/9999")]
    fillers += [("due", "1970-01-01"), ("due", "1970-01-01 00:00:01"), ("due", "0001-01-01")]
    fillers += [("booked", "19000101"), ("short", "01-Jan-00"), ("supplier", "1/1/1970")]
    fillers += [("supplier", "Unknown"), ("supplier", "(not known)"), ("supplier", "---")]
    spoilt = [delivery(2).assign(**{name: filler}) for name, filler in fillers]
    assert verdicts(delivery(1), *spoilt) == [False] * len(spoilt)


def test_ordinary_changes_are_no_fillers():
    later = delivery(2)
    assert all(
        verdicts(
            delivery(1),
            later.assign(paid="01/01/2022", due="2021-12-31", booked="20220101", short="01-Jan-22"),
            later.assign(supplier=later["supplier"].mask(later.index < 60, "REDACTED")),
            later.assign(due=later["due"].mask(later.index < 3, "1970-01-01")),
            later.assign(remark=["none", *[None] * 99], unused="N/A"),
            later.assign(unused="000100"),
        )
    )


def test_a_filler_that_the_good_batches_had_is_allowed_and_no_other():
    good = delivery(1).assign(due="1900-01-01", remark=["#N/A"] * 90 + ["late"] * 10)
    good.loc[:3, "supplier"] = "#REF!"
    later = [good, good.assign(remark="#REF!"), good.assign(supplier="#REF!")]
    assert verdicts(good, *later) == [True, False, False]


def test_typed_dates_that_have_become_a_filler_fail():
    good = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=60)})
    report = check(good, good.assign(day=pd.Timestamp(0)), suite=suggest_suite(good))
    assert [table.success for table in report.tables] == [True, False]
