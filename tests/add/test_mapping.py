import random
import sys
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from dqmill import read
from dqmill.add import decide, undecided

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows])


def days(seed, year=2020):
    return [date(year, 1, 1) + timedelta(n) for n in random.Random(seed).sample(range(900), 30)]


def later(dates):
    return [day + timedelta(3 + n) for n, day in enumerate(dates)]


@pytest.mark.parametrize(
    ("header", "column", "cells"),
    [
        ("D.O.B.", "birth_date", days(1, 1970)),
        ("HIRE_DT", "hire_date", days(1)),
        ("Nachname", "last_name", ["Quill", "Marsh", "Dunmore"]),
        ("Fecha de nacimiento", "birth_date", days(1, 1970)),
        ("Entuty", "entity", ["North", "South"]),
        ("candidatevotes", "votes", [120, 4500, 77]),
        ("Contact", "email", ["a@example.org", "b@example.org"]),
    ],
)
def test_a_header_is_known_by_other_spellings(add, header, column, cells):
    text = table(**{header: cells, "Checked": ["yes"] * len(cells)})
    assert add("--columns", column, a=text)["a"] == {header: column, "Checked": None}


@pytest.mark.parametrize(
    ("header", "column", "cells"),
    [
        ("First Name", "last_name", ["Ada", "Edward"]),
        ("End Date", "start_date", days(1)),
        ("Country", "county", ["Spain", "Peru"]),
        ("Supplier Type", "supplier", ["Small", "Large"]),
        ("Overtime", "salary", [120.5, 80.25]),
    ],
)
def test_a_header_that_only_resembles_a_column_is_not_mapped(add, header, column, cells):
    text = table(**{"Id": range(len(cells)), header: cells})
    assert add("--columns", f"id,{column}", a=text)["a"][header] is None


def test_of_two_dates_it_knows_which_comes_first(add):
    named = table(Ordered=days(1), Shipped=later(days(1)))
    vague = table(Field1=later(days(2)), Field2=days(2))
    found = add("--columns", "ordered,shipped", named=named, vague=vague)
    assert found["vague"] == {"Field1": "shipped", "Field2": "ordered"}


def test_two_dates_in_no_order_stay_open(add):
    named, vague = table(Ordered=days(1), Shipped=days(2)), table(Field1=days(3), Field2=days(4))
    found = add("--columns", "ordered,shipped", named=named, vague=vague)
    assert set(found["vague"].values()) == {None} and "2 headers" in add.result.stderr


def answers(seed, headers):
    chance = random.Random(seed)
    return table(Id=range(60), **{header: chance.choices(range(1000), k=60) for header in headers})


@pytest.mark.parametrize("count", [12, 24, 36])
@pytest.mark.parametrize("spelling", ["V{}", "k{0}x{0}z", "Answer k{}z"])
def test_headers_that_could_change_places_stay_open_however_many(add, spelling, count):
    columns, vague = [f"answer_{n}" for n in range(24)], [*map(spelling.format, range(100, 136))]
    files = {"a": answers(1, columns), "b": answers(2, columns), "c": answers(3, vague[:count])}
    found = add(**files)
    assert list(found["a"].values()) == ["id", *columns]
    assert list(found["c"].values()) == ["id", *[None] * count]
    assert f"{count} headers" in add.result.stderr


@pytest.mark.parametrize(
    "headers",
    [
        ["2018", "2019", "2020"],
        ["V1", "V2", "V3"],
        [f"Q{n}" for n in range(14, 0, -1)],
        ["Q1_1", "Q11", "Q1_2", "Q2_1"],
    ],
)
def test_numbered_headers_become_columns_with_their_own_cells(add, built, headers):
    add(a=answers(1, headers))
    given, table = read("inbox/a.csv"), built()
    assert [table[header.lower()] for header in headers] == [list(given[h]) for h in headers]


@pytest.mark.parametrize("spelling", ["{}", "FY{}", "Pay {}"])
def test_a_new_year_does_not_fill_the_column_of_an_old_one(add, spelling):
    years = [spelling.format(year) for year in range(2018, 2022)]
    found = add(a=answers(1, years[:3]), b=answers(2, years[:3]), c=answers(3, years[1:]))
    assert found["c"] == {**{h: found["a"][h] for h in ["Id", *years[1:3]]}, years[3]: None}
    assert None not in found["a"].values() and "1 header" in add.result.stderr


def test_a_vague_header_of_a_later_layout_is_not_mapped_by_its_name(add):
    add(a=answers(1, ["V1", "V2"]))
    found = add(b=answers(2, ["V2", "V1", "V3"]), c=answers(3, ["V2", "V1", "V3"]))
    assert found["b"] == {"Id": "id", "V2": None, "V1": None, "V3": None}


def test_many_columns_are_found_by_their_names_in_any_order(add):
    columns = [f"answer_{n}" for n in range(60)]
    found = add(a=answers(1, columns), b=answers(2, random.Random(0).sample(columns, 60)))
    assert found["a"] == found["b"] == {"Id": "id", **{name: name for name in columns}}


@pytest.mark.parametrize("header", ["Amount (£000)", "Amount ($)"])
def test_amounts_in_other_units_stay_open(add, header):
    def payments(header, seed):
        return table(Date=days(seed), **{header: [f"{n}1.50" for n in range(30)]})

    files = {"a": payments("Amount (£)", 1), "b": payments("Amount £", 2), "c": payments(header, 3)}
    assert add("--columns", "date,amount", **files)["c"] == {"Date": "date", header: None}


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import bench_add

    yield bench_add
    for name in ("bench_add", "layouts", "harness"):
        del sys.modules[name]


@pytest.mark.slow
def test_generated_layouts_on_seven_subjects(bench):
    counts = Counter()
    for name, fields in (bench.layouts.SUBJECTS | bench.layouts.HELD_OUT).items():
        truth = bench.layouts.write_files(Path(name), fields, publishers=8, seed=99)
        found = bench.add(truth, name, columns=bench.layouts.wanted(fields), dry_run=True)
        counts += bench.tally(found.headers, truth)
    assert counts["right"] >= 0.85 * counts["wanted"] and counts["wrong"] <= 0.03 * counts["wanted"]


@pytest.mark.slow
def test_uk_spending_comes_out_as_in_the_example(bench, public_data, shell, dq, tmp_path):
    from projects import REPOSITORY

    source = public_data("uk-spend/raw")
    columns = set(read(bench.EXAMPLE / "hand/headers.csv")["column"]) - {"(drop)"}
    dq("init")
    found = bench.add(sorted(source.glob("*/*/*")), "payment", columns=sorted(columns)).headers
    counts = bench.tally(found, bench.spending_truth(found))
    assert counts["agreed"] >= 0.95 * counts["headers"] > 95 * counts["wrong"]
    # The example keeps each file's rows as published.
    (overlap,) = [question for question in undecided() if question.kind == "overlap"]
    assert overlap.about["file"].endswith("NEHV 07 - October.csv") and "9 of its" in overlap.why
    decide(overlap, "read")
    shell("make")
    shell("cp", "-r", bench.EXAMPLE.parent, example := tmp_path / "example")
    shell("make", f"TOOLS={REPOSITORY}/", f"SOURCE={source}", cwd=example)
    ours, theirs = (read(root / "data/fuse/payment.csv") for root in (tmp_path, example))
    assert len(ours) == len(theirs)
    assert sum(map(Decimal, ours["amount"].dropna())) == sum(
        map(Decimal, theirs["amount"].dropna())
    )
    dated = ours["date"].notna()
    assert dated.mean() > 0.999 and ours["date"][dated].equals(theirs["date"][dated])
