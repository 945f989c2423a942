"""A cell that has a type in its source is judged by it, and a format is for text alone."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dqmill.check import Suite, check, suggest_suite

TYPE = "type-or-format-error"


def saved(ending, values):
    if ending == "parquet":
        pq.write_table(pa.table({"n": range(len(values)), "x": values}), "t.parquet")
    else:
        from openpyxl import Workbook

        book = Workbook()
        for row in [("n", "x"), *enumerate(values)]:
            book.active.append([None, *row] if ending == "indented" else row)
        book.save("t.xlsx")
    return "t.parquet" if ending == "parquet" else "t.xlsx"


def schema(**field):
    return {"fields": [{"name": "n"}, {"name": "x", **field}]}


@pytest.mark.parametrize("ending", ["xlsx", "indented", "parquet"])
@pytest.mark.parametrize(
    ("field", "good", "bad", "code"),
    [
        ({"type": "date", "format": "%d/%m/%Y", "maximum": "02/03/2020"}, date(2020, 3, 2), date(2020, 3, 3), "maximum-constraint"),
        ({"type": "date", "format": "%d %b %Y"}, datetime(2020, 3, 2), datetime(2020, 3, 2, 9), TYPE),
        ({"type": "date"}, datetime(2020, 3, 2), datetime(2020, 3, 2, 9), TYPE),
        ({"type": "datetime", "maximum": "2020-03-02T08:00:00Z"}, datetime(2020, 3, 2), datetime(2020, 3, 2, 9), "maximum-constraint"),
        ({"type": "time", "format": "%H.%M", "maximum": "10.30"}, time(10, 30), time(10, 31), "maximum-constraint"),
        ({"type": "number", "decimalChar": ",", "groupChar": ".", "maximum": 2}, 1.234, 2.5, "maximum-constraint"),
        ({"type": "integer"}, Decimal("10.00"), Decimal("10.50"), TYPE),
        ({"type": "boolean", "trueValues": ["Y"], "falseValues": ["N"], "enum": ["Y"]}, True, False, "enumerable-constraint"),
    ],
)  # fmt: skip
def test_a_typed_cell_needs_no_format(failures, ending, field, good, bad, code):
    assert failures(check(saved(ending, [good, bad]), schema=schema(**field))) == {(code, "x"): [3]}


def test_text_in_a_workbook_keeps_to_the_format(failures):
    rules = schema(type="date", format="%d/%m/%Y")
    mixed = saved("xlsx", [date(2020, 3, 2), "02/03/2020", "03/31/2020"])
    assert failures(check(mixed, schema=rules)) == {(TYPE, "x"): [4]}
    assert failures(check(saved("xlsx", ["2020-03-02"]), schema=rules)) == {(TYPE, "x"): [2]}


def test_a_frames_times_and_a_json_files_numbers_and_lists(file, failures):
    frame = pd.DataFrame({"n": [1], "x": [datetime(2020, 3, 2, 9, tzinfo=UTC)]})
    assert check(frame, schema=schema(type="datetime"))
    numbers = file("t.json", '[{"n": 1, "x": 10.0},\n{"n": 2, "x": 10.5}]')
    assert failures(check(numbers, schema=schema(type="integer"))) == {(TYPE, "x"): [2]}
    lists = file("t.json", '[{"n": 1, "x": [1, 2]},\n{"n": 2, "x": ["a"]}]')
    rules = schema(type="list", itemType="integer")
    assert failures(check(lists, schema=rules)) == {(TYPE, "x"): [2]}


def test_a_parquet_column_of_text_is_of_no_other_type():
    path = saved("parquet", ["2020-01-01", "2020-01-02"])
    rules = Suite("s").expect_column_values_to_be_of_type("n", "INTEGER")
    rules.expect_column_values_to_be_of_type("x", "DATE")
    assert [result.status for result in check(path, suite=rules).results] == ["pass", "fail"]
    assert check(path, suite=suggest_suite(path))
