"""One table of spellings, through every part of dqmill that gives a cell a meaning."""

from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from dqmill import read
from dqmill.check import History, Schema, Suite, check, suggest_suite
from dqmill.clean import parse_dates, parse_names, parse_numbers, parse_percentages
from dqmill.match import link
from dqmill.tables import profile

from portal.projects import portal  # noqa: F401

ROWS = 24
IDS = [f"r{chr(ord('a') + n)}" for n in range(ROWS)]
DEBITS = [Decimal("1200.50") + 317 * n for n in range(ROWS)]
CREDITS = [-amount for amount in DEBITS]
WHOLE = [Decimal(1946 + n) for n in range(ROWS)]
SMALL = [Decimal("0.0235952") + Decimal(n) / 1000 for n in range(ROWS)]
ROUND = [Decimal(100_000 * (n + 1)) for n in range(ROWS)]
DAYS = [date(1962, 7, 20) + timedelta(401 * n) for n in range(ROWS)]
MONATE = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"


def grouped(template, marks=",."):
    return lambda n: template.format(f"{abs(n):,.2f}".translate(str.maketrans(",.", marks)))


# The first cell of a column: what the column's cells mean, how they are spelled, and its type.
NUMBERS = {
    "£1,200.50": (DEBITS, grouped("£{}"), "amount"),
    "¥1,200.50": (DEBITS, grouped("¥{}"), "amount"),
    "₹ 1,200.50": (DEBITS, grouped("₹ {}"), "amount"),
    "1 200,50 SEK": (DEBITS, grouped("{} SEK", " ,"), "amount"),
    "1.200,50 €": (DEBITS, grouped("{} €", ".,"), "amount"),
    "1'200.50": (DEBITS, grouped("{}", "'."), "amount"),
    "(1,200.50)": (CREDITS, grouped("({})"), "amount"),
    "1,200.50 CR": (CREDITS, grouped("{} CR"), "amount"),
    "1200.50%": (DEBITS, "{}%".format, "amount"),
    "1946.0": (WHOLE, "{}.0".format, "number"),
    "1.0e+05": (ROUND, lambda n: f"{float(n):.1e}", "number"),
    "2.35952E-2": (SMALL, "{:.5E}".format, "number"),
}
DATES = {
    "20/07/1962": (DAYS, "{:%d/%m/%Y}".format, "date"),
    "07/20/1962": (DAYS, "{:%m/%d/%Y}".format, "date"),
    "20/07/62": (DAYS, "{:%d/%m/%y}".format, "date"),
    "20. Juli 1962": (DAYS, lambda d: f"{d.day}. {MONATE.split()[d.month - 1]} {d.year}", "date"),
}
SPELLINGS = NUMBERS | DATES
numbers, dates, both = (
    pytest.mark.parametrize("first", each) for each in (NUMBERS, DATES, SPELLINGS)
)


def column(first):
    meant, spell, _ = SPELLINGS[first]
    cells = list(map(spell, meant))
    assert cells[0] == first
    return cells


def saved(cells, header="value", name="t.csv", **others):
    pd.DataFrame({"who": IDS, header: cells, **others}).to_csv(name, index=False)
    return name


@pytest.mark.parametrize("first", [first for first in NUMBERS if "%" not in first])
def test_read_sets_the_total_aside(first):
    meant, spell, _ = NUMBERS[first]
    rows = {"who": [*IDS[:3], "Total"], "value": map(spell, [*meant[:3], sum(meant[:3])])}
    pd.DataFrame(rows).to_csv("t.csv", index=False)
    assert read("t.csv")["value"].tolist() == column(first)[:3]


@both
def test_read_finds_the_header_below_a_title(first):
    Path("t.csv").write_text("Payments,2024\n\n" + Path(saved(column(first), a="x")).read_text())
    assert read("t.csv")["value"].tolist() == column(first)


@both
def test_profile(first):
    meant, _, kind = SPELLINGS[first]
    found = profile(saved(column(first)))["value"]
    as_meant = date.fromisoformat if first in DATES else Decimal
    assert (found.type, found.misfits) == (kind, 0)
    assert list(map(as_meant, (found.histogram.low, found.histogram.high))) == [
        min(meant),
        max(meant),
    ]


@both
def test_clean(first):
    cells, meant = read(saved(column(first)))["value"], SPELLINGS[first][0]
    if first in DATES:
        assert parse_dates(cells).tolist() == list(map(str, meant))
    else:
        assert (parse_percentages if "%" in first else parse_numbers)(cells).tolist() == meant


def passes(path, rules):
    return check(path, rules=rules).success


def measured(path, **options):
    results = History(path, **options).run().results
    return {(result.rule, result.column): result.details["value"] for result in results}


@numbers
def test_history_measures_numbers(first):
    path, meant = saved(column(first), day="2024-01-01"), NUMBERS[first][0]
    found = measured(path, date_column="day", on="2024-01-01")
    assert [found["min", "value"], found["max", "value"]] == [float(min(meant)), float(max(meant))]


@dates
def test_history_places_dates(first):
    path = saved(column(first), n=range(1, ROWS + 1))
    found = measured(path, date_column="value", on=str(DAYS[4]), metrics="sum(n)")
    assert list(found.values()) == [5]


@pytest.mark.parametrize("first", [first for first in SPELLINGS if first != "20. Juli 1962"])
def test_a_drafted_suite_passes_its_column_and_no_words(first):
    suite = suggest_suite(saved(column(first)))
    assert passes("t.csv", suite)
    assert not passes(saved([cell[:-3] + "abc" for cell in column(first)]), suite)


@numbers
def test_a_score_charges_only_for_the_cell_that_is_no_number(first, portal):  # noqa: F811
    portal.configure({"options": {"schema": {"infer_schema": True}}})
    good = Path(saved(column(first))).read_bytes()
    clean, spoilt = portal.scores(good, good + b"rz,pending\n")
    assert clean == 100 > spoilt


@both
def test_link_sees_no_difference_from_the_plain_spelling(first):
    header = "born" if first in DATES or first == "1946.0" else "amount"
    plain = pd.DataFrame({"who": IDS, header: map(str, SPELLINGS[first][0]), "ref": IDS})
    plain["ref"] += "-771"

    def bits(left):
        matches = link(left, plain, id="who", verdicts=False)
        return [
            matches.explain(IDS[0], other).set_index("field")["part"].to_dict()
            for other in (IDS[0], IDS[-1])
        ]

    expected = bits(plain)
    assert expected[0][header] > 0 > expected[1][header]
    assert bits(plain.assign(**{header: column(first)})) == expected


@pytest.mark.parametrize(
    ("name", "given", "surname"),
    [("John Smith V", "John", "Smith"), ("Juan Garcia y Lopez", "Juan", "Garcia y Lopez")],
)
def test_clean_and_link_split_a_name_alike(name, given, surname):
    assert parse_names(pd.Series([name]))["last_name"][0] == surname
    whole = pd.DataFrame({"name": [name, "Mary Jones", "Peter Brown", "Susan Clark"]})
    parts = pd.DataFrame(
        {
            "first_name": [given, "Mary", "Peter", "Susan"],
            "surname": [surname, "Jones", "Brown", "Clark"],
        }
    )
    matches = link(whole, parts, verdicts=False)
    bits = matches.explain(0, 0).set_index("field")["part"]
    assert bits["given name"] > 0 and bits["surname"] > 0


@pytest.mark.parametrize(
    ("header", "spell"), [("transaction_number", "5{:03}"), ("value", "{:04}")]
)
def test_a_code_is_no_quantity(header, spell):
    path = saved([spell.format(n // 2) for n in range(ROWS)], header, day="2024-01-01")
    assert profile(path)[header].type == "code"
    read(path).to_parquet("t.parquet")
    for source in (path, "t.parquet"):
        found = measured(source, date_column="day", on="2024-01-01")
        assert ("num_unique", header) in found and ("mean", header) not in found
    beyond = saved([spell.format(987)] * ROWS, header, "next.csv", day="2024-01-01")
    assert passes(beyond, suggest_suite(path))


@pytest.mark.parametrize("spaces", [" ", "\t ", "\xa0"])
def test_a_cell_of_spaces_is_missing(spaces):
    path = saved([spaces, *range(1, ROWS)], day="2024-01-01")
    assert read(path)["value"].isna().sum() == profile(path)["value"].blanks == 1
    assert parse_numbers(pd.Series([spaces])).isna().all()
    assert measured(path, date_column="day", on="2024-01-01")["num_records", "value"] == ROWS - 1
    suite = Suite("s")
    suite.expect_column_values_to_not_be_null("value")
    assert not passes(path, suite)
    for required in (True, False):
        field = {"name": "value", "type": "integer", "constraints": {"required": required}}
        schema = Schema({"fields": [{"name": "who"}, field, {"name": "day"}]})
        assert passes(path, schema) != required
