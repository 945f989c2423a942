"""The routes that large, wide and long input takes give what the plain one does."""

import random

import pandas as pd
import pytest
from dqmill.check import Suite, check
from dqmill.rules import buffer, evaluation, scan, sections


@pytest.mark.parametrize("spills", [False, True])
def test_judging_each_value_once_finds_the_same_rows(file, failures, monkeypatch, spills):
    draw = random.Random(1).choice
    cells = ["1", "07", "-3", "x", "", "NA", "2020-02-30", "2020-01-01", "a@b.org"]
    rows = "".join(f"{n % 2990},{draw(cells)},{draw(cells)},{draw(cells)}\n" for n in range(3000))
    file("t.csv", f"id,n,day,mail\n{rows}")
    fields = [
        {"name": "id", "type": "integer", "unique": True},
        {"name": "n", "type": "integer", "required": True, "minimum": 0, "enum": [*range(5, 999)]},
        {"name": "day", "type": "date", "missingValues": ["NA"]},
        {"name": "mail", "format": "email"},
    ]
    suite = Suite("s").expect_column_values_to_be_between("n", 0, row_condition="day == 'x'")
    suite.expect_column_values_to_be_in_set("day", ["x"], row_condition="day != 'NA'")
    by_row = check("t.csv", schema={"fields": fields}, suite=suite)
    monkeypatch.setattr(sections, "FEWEST_CELLS", 1)
    if spills:
        monkeypatch.setattr(buffer, "MEMORY_BYTES", 0)
        monkeypatch.setattr(scan, "CHUNK_BYTES", 0)
    by_value = check("t.csv", schema={"fields": fields}, suite=suite)
    assert by_value.to_json() == by_row.to_json() and failures(by_value) == failures(by_row)
    assert len(failures(by_row)) == 9


@pytest.mark.parametrize(
    ("values", "bad"), [([*range(500)], [4, 5, 6]), ([*map(str, range(500)), "it's"], [3, 4, 5])]
)
def test_a_long_list_is_searched_like_a_short_one(failures, values, bad):
    frame = pd.DataFrame({"a": ["7", "-0.0", "7.5", "500", "it's", None]})
    report = check(frame, suite=Suite("s").expect_column_values_to_be_in_set("a", values))
    assert list(failures(report).values()) == [bad]


def test_a_wide_table_keeps_a_few_cells_of_each_failing_row(file):
    names = [f"c{n}" for n in range(130)]
    file("t.csv", ",".join(names) + "\n" + "1," * 129 + "x" * 9000 + "\n")
    suite = Suite("s").expect_multicolumn_sum_to_equal(names[:-1], 129)
    for name in names:
        suite.expect_column_max_to_be_between(name, 1, 1)
    [result] = check("t.csv", suite=suite).tables[0].problems
    cells = result.rows[0]["cells"]
    assert list(cells) == [*names[: evaluation.LEADING_COLUMNS], "c129"]
    assert cells["c129"] == "x" * evaluation.CELL_CHARACTERS + "..."
