"""Judging a few cells for many, and many columns as one, finds what judging every cell does."""

import csv
import random
import sys

import pytest
from dqmill.check import Suite, check
from dqmill.rules import duck, plan, sections, stand_ins, twins

ROWS = 400
ODD = [
    *("", " ", "NA", "-", ".", "-.5", "5.", ".5", "-0", "-0.0", "+7", " 7", "7 ", "007", "1e2"),
    *("0", "100", "100.0", "-5", "0.25", "100.00000000000000001", "99.99999999999999", "-999"),
    *("1_0", "0x10", "+-5", "nan", "-nan", "inf", "٣", "1,5", "9" * 18, "9" * 19, "9" * 400),
    *("AB-1234", "ab-1234", "AB-12345", "ÅB-1234", "AB-1234\n", "AB_1234", "é" * 7, "AQ-0000"),
]
MALFORMED = ["1.2.3", "--5", "2020-01-01", "5-5"]
USUAL = {
    "whole": lambda draw: str(draw.randrange(-900, 4000)),
    "decimal": lambda draw: f"{draw.uniform(-20, 140):.4f}",
    "code": lambda draw: f"A{draw.choice('BCQz')}-{draw.randrange(12_000)}",
    "few": lambda draw: draw.choice(["3", "300", "AB-1234"]),
}
FIELDS = [
    {"type": "integer", "required": True, "minimum": 0, "maximum": 100},
    {"type": "integer", "exclusiveMinimum": -5, "missingValues": ["-999", "7", "NA"]},
    {"type": "integer", "enum": [*range(0, 900, 3)], "unique": True},
    {"type": "integer", "maximum": 10**18 - 2},
    {"type": "number", "minimum": 0.25, "exclusiveMaximum": 100, "unique": True},
    {"type": "number", "maximum": 100, "maxLength": 7},
    {"type": "number", "decimalChar": ",", "minimum": 0},
    {"type": "year", "minimum": 0},
    {"pattern": "[A-P]{2}-[1-9][0-9]{3}", "required": True},
    {"pattern": r"\w\w.\d+|-?[^5]*", "maxLength": 7, "missingValues": ["AQ-0000"]},
    {"pattern": "(?i)ab-[0-9]+"},
    {"pattern": "A[BC]-1.*", "missingValues": []},
    {"minLength": 3, "maxLength": 7},
    {"required": True},
    {"enum": ["3", "100", "AB-1234"]},
]


def write_table(columns):
    with open("t.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


def cells(draw, usual, odd):
    drawn = [*odd, *(USUAL[usual](draw) for _ in range(ROWS - len(odd)))]
    return draw.sample(drawn, ROWS)


def findings(**rules):
    results = check("t.csv", **rules).results
    return [(r.to_json(), None if r.lines is None else r.lines.tolist()) for r in results]


def plainly(monkeypatch, **rules):
    """With no stand-in, no two columns in a stack, and every row a suspect of being a twin."""
    form_of = plan.form_of

    def unlike(trees):
        form, names = form_of(trees)
        return (*form, *names), names

    with monkeypatch.context() as patch:
        patch.setattr(sections, "FEWEST_CELLS", sys.maxsize)
        patch.setattr(plan, "form_of", unlike)
        patch.setattr(twins.Twins, "suspects", lambda *_: twins.np.arange(ROWS))
        return findings(**rules)


@pytest.fixture(autouse=True)
def few_cells_are_many(monkeypatch):
    monkeypatch.setattr(sections, "FEWEST_CELLS", 1)
    monkeypatch.setattr(stand_ins, "_CELLS_AT_ONCE", 150)


@pytest.mark.parametrize("usual", USUAL)
def test_a_schema_finds_the_same_rows(monkeypatch, usual):
    draw, odd = random.Random(usual), ODD + MALFORMED * (usual == "decimal")
    fields = [{"name": f"f{n}", **field} for n, field in enumerate(FIELDS + FIELDS[::4])]
    write_table({field["name"]: cells(draw, usual, odd) for field in fields})
    found = findings(schema={"fields": fields})
    assert found == plainly(monkeypatch, schema={"fields": fields})
    assert sum(result["status"] == "fail" for result, _ in found) > len(fields)


@pytest.mark.parametrize("usual", USUAL)
def test_a_suite_finds_the_same_rows(monkeypatch, usual):
    draw, suite = random.Random(usual), Suite("s", missing_values=["NA", "-999", "7"])
    write_table({name: cells(draw, usual, ODD) for name in "abcdefg"})
    for name in "ab":
        suite.expect_column_values_to_be_between(name, -5, 99.5, strict_min=True)
    suite.expect_column_values_to_not_be_in_set("c", [0, 100, "AB-1234"])
    suite.expect_column_values_to_match_regex("d", r"[B-D]-\d{4}|^1")
    suite.expect_column_value_lengths_to_be_between("e", 2, 7)
    suite.expect_column_values_to_be_between("f", "A", "AC")
    suite.expect_column_values_to_be_null("g", row_condition="g > 50")
    suite.expect_column_pair_values_to_be_equal("a", "g")
    found = findings(suite=suite)
    assert found == plainly(monkeypatch, suite=suite)
    assert sum(result["status"] == "fail" for result, _ in found) >= 8


def test_a_column_may_have_more_rules_than_a_query(monkeypatch):
    monkeypatch.setattr(plan, "RULES_A_QUERY", 3)
    write_table({name: cells(random.Random(name), "whole", ODD) for name in "ab"})
    suite = Suite("s")
    for name, most in [("a", 5), ("b", 5), ("a", 500), ("b", 500), ("a", 50)]:
        suite.expect_column_values_to_be_between(name, 0, most)
    assert findings(suite=suite) == plainly(monkeypatch, suite=suite)


@pytest.mark.parametrize("key", [None, "filled", "blank"])
def test_copies_are_found_whatever_tells_rows_apart(key):
    """Here the columns with the most values tell no more than one of them."""
    columns = {name: [n % 50 for n in range(ROWS)] for name in "abc"}
    columns["d"] = [n // 50 for n in range(ROWS)]
    columns["id"] = [n if key == "filled" else "" for n in range(ROWS)]
    write_table({name: [*values, values[3]] for name, values in columns.items()})
    fields = [{"name": n, "type": "integer", "unique": bool(key and n == "id")} for n in columns]
    [copies] = check("t.csv", schema={"fields": fields}).tables[0].problems
    assert (copies.rule, copies.lines.tolist()) == ("duplicate-row", [ROWS + 2])


def test_duckdb_sees_few_cells_of_sound_columns(monkeypatch):
    draw, heights, run_sql = random.Random(1), [], duck.run_sql
    fields = [{"name": f"n{n}", "type": "number", "minimum": -50} for n in range(30)]
    fields.append({"name": "code", "pattern": "[A-Z][A-z]-[0-9]+"})
    write_table(
        {f["name"]: cells(draw, "code" if "pattern" in f else "decimal", []) for f in fields}
    )

    def counted(select, cells):
        heights.extend([] if "HASH" in select else [cells.num_rows])
        return run_sql(select, cells=cells)

    monkeypatch.setattr(duck, "run_sql", counted)
    assert check("t.csv", schema={"fields": fields})
    assert len(heights) == 1 and heights[0] < ROWS / 20
