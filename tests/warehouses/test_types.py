"""A warehouse's column is judged by the type that it was declared with."""

import pytest
from dqmill.check import Suite, check

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("postgres")]
COLUMNS = {
    "digits": ("text", "'1'", "VARCHAR", "INTEGER"),
    "spelt": ("text", "'2020-01-01'", "NCHAR", "DATE"),
    "day": ("date", "'2020-01-01'", "DATE", "TEXT"),
    "key": ("uuid", "gen_random_uuid()", "UUID", "TEXT"),
    "extra": ("jsonb", "'[1]'", "JSONB", "UUID"),
    "clock": ("time", "'10:30'", "TIME", "DATE"),
    "share": ("real", "99.9", "REAL", "INTEGER"),
    "note": ("text", "'NA'", "TEXT", "JSON"),
}


@pytest.fixture(scope="module")
def table(postgres):
    values = ", ".join(f"CAST({v} AS {kind}) AS {n}" for n, (kind, v, _, _) in COLUMNS.items())
    with postgres.connect() as connection:
        connection.execute(f"CREATE TABLE declared AS SELECT {values}")
    return f"{postgres.address}?table=declared"


def test_only_the_declared_type_passes(table):
    suite = Suite("s")
    for name, (_, _, right, wrong) in COLUMNS.items():
        suite.expect_column_values_to_be_of_type(name, right).expect_column_type_to_be(name, wrong)
    assert [r.status for r in check(table, suite=suite).results] == ["pass", "fail"] * len(COLUMNS)


def test_a_real_is_the_number_that_it_shows(table):
    suite = Suite("s").expect_column_values_to_be_between("share", 99.9, 99.9)
    assert check(table, suite=suite.expect_column_values_to_be_in_set("share", [99.9]))


def test_words_are_missing_only_where_stated(table):
    assert check(table, suite=Suite("s").expect_column_values_to_not_be_null("note"))
    stated = Suite("s", missing_values=["NA"]).expect_column_values_to_be_null("note")
    assert check(table, suite=stated.expect_column_values_to_be_between("share", 99, 100))


def test_a_typed_column_needs_no_format(table):
    fields = [
        {"name": "day", "type": "date", "format": "%d %b %Y", "maximum": "01 Jan 2020"},
        {"name": "clock", "type": "time", "format": "%H.%M", "minimum": "10.30"},
        {"name": "share", "type": "number", "decimalChar": ",", "maximum": 99.9},
    ]
    assert check(table, schema={"fields": fields, "fieldsMatch": "subset"})
