"""Rules that name another table, and users' own SQL, inside the engines."""

import pytest
from dqmill.check import Suite, check, check_history

from warehouses import servers

JOIN = (
    "SELECT b.* FROM {batch} b LEFT JOIN payee p ON b.payee_id = p.id "
    "WHERE b.payee_id IS NOT NULL AND p.id IS NULL"
)
DAYS = [f"2020-01-0{day}" for day in range(1, 6)]


def on(name):
    return lambda test: pytest.mark.slow(pytest.mark.xdist_group(name)(test))


@pytest.fixture(scope="session")
def invoices(engine):
    engine.load("payee", {"id": "integer", "paid": "text"}, [(1, "0.1"), (2, "10.2")])
    columns = {"payee_id": "integer", "amount": "number"}
    columns |= {"source_file": "text", "source_line": "integer"}
    rows = [(1, 10.3, "a.csv", 2), (None, None, "a.csv", 3), (9, 0.0, "b.csv", 31)]
    return engine.load("invoice", columns, rows)


def test_orphans_are_found_in_place(invoices):
    schema = {
        "fieldsMatch": "subset",
        "fields": [{"name": "payee_id", "type": "integer"}],
        "foreignKeys": [{"fields": "payee_id", "reference": {"resource": "payee", "fields": "id"}}],
    }
    suite = Suite("s").unexpected_rows_expectation(JOIN)
    suite.expect_column_values_to_be_present_in_other_table("payee_id", "payee", "id")
    report = check(invoices, schema=schema, suite=suite)
    assert [(r.status, r.failed) for r in report.tables[0].problems] == [("fail", 1)] * 3
    assert report.text().count("(from b.csv, line 31)") == 3


def test_counts_sums_and_queries_are_compared_in_place(invoices):
    suite = Suite("s").expect_table_row_count_to_equal_other_table("payee")
    suite.expect_column_sum_to_equal_other_table("amount", "payee", "paid")
    suite.expect_column_sum_to_equal_other_table("amount", "payee", "id")
    suite.expect_query_results_to_match_comparison(
        "SELECT MIN(payee_id) AS a FROM {batch}", "payee", "SELECT MIN(id) AS a FROM payee"
    )
    suite.expect_table_row_count_to_equal_other_table("nobody")
    *results, absent = check(invoices, suite=suite).results
    assert [(result.status, result.found) for result in results] == [
        ("fail", "found 3 against 2"),
        ("pass", "found 10.3 against 10.3"),
        ("fail", "found 10.3 against 3"),
        ("pass", "0 of 1 row differ"),
    ]
    assert (absent.status, "There is no table" in absent.found) == ("error", True)


def test_numbers_held_as_text_are_not_ordered(invoices):
    suite = Suite("s")
    for test in ("p.paid > '9'", "CAST(p.paid AS DOUBLE) > 9", "source_file > 'c'"):
        suite.unexpected_rows_expectation(f"SELECT p.id FROM {{batch}} b, payee p WHERE {test}")
    refused, cast, words = check(invoices, suite=suite).results
    assert (refused.status, cast.failed, words.status) == ("error", 3, "pass")
    assert '"paid" is text' in refused.found


def history(source, metric, date_column="day"):
    options = {"date_column": date_column, "on": DAYS[-1], "thresholds": {metric: 1.5}}
    [result] = check_history(source, **options).results
    return result.status, result.details["value"]


@on("postgres")
def test_a_metric_finds_empty_text(postgres, file):
    rows = [(day, email) for day in DAYS for email in ("a@example.org", "")] + [(DAYS[-1], "")] * 2
    url = postgres.load("mailed", {"day": "date", "email": "text"}, [*rows, (DAYS[-1], None)])
    path = file("t.csv", "day,email\n" + "".join(f"{day},{email}\n" for day, email in rows))
    for source in (url, path):
        assert history(source, "count(*) filter (where email='')") == ("fail", 3)


@on("bigquery")
def test_a_metric_reads_a_nested_field(bigquery):
    bigquery.client.query(
        f"CREATE TABLE {servers.DATASET}.nested (day DATE, amount INT64, rec STRUCT<amount INT64>)"
    ).result()
    rows = [{"day": d, "amount": 1, "rec": {"amount": 50 if d == DAYS[-1] else 5}} for d in DAYS]
    assert not bigquery.client.insert_rows_json(f"{servers.PROJECT}.{servers.DATASET}.nested", rows)
    url = f"bigquery://{servers.PROJECT}/{servers.DATASET}/nested?emulator={bigquery.endpoint}"
    assert history(url, "sum(rec.amount)") == ("fail", 50)


@on("bigquery")
@pytest.mark.parametrize("field", ["day", None])
def test_every_query_of_a_partitioned_table_has_its_filter(bigquery, monkeypatch, field):
    """The emulator demands no filter and keeps no time of ingestion, so `day` stands in for it."""
    from dqmill.databases import BigQuery
    from google.cloud.bigquery import TimePartitioning

    url = bigquery.load(f"parted_{field}", {"day": "timestamp"}, [(f"{d} 00:00:00",) for d in DAYS])
    name, describe, fetch, sent = field or "_PARTITIONTIME", BigQuery.table, BigQuery.fetch, []

    def partitioned(self):
        table = describe(self)
        table.time_partitioning = TimePartitioning(field=field)
        table.require_partition_filter = True
        return table

    def recorded(self, query):
        sent.append(query)
        return fetch(self, query.replace("_PARTITIONTIME", "day"))

    monkeypatch.setattr(BigQuery, "table", partitioned)
    monkeypatch.setattr(BigQuery, "fetch", recorded)
    assert history(url, "count(*)", name) == ("pass", 1)
    suite = Suite("s").expect_table_row_count_to_equal(5).expect_table_column_count_to_equal(1)
    suite.unexpected_rows_expectation("SELECT a.day FROM {batch} a, {batch} b WHERE a.day IS NULL")
    assert check(url, suite=suite)
    for query in sent:
        assert query.count(f"`{name}` >= '0001-01-01'") == query.count(f"`parted_{field}`") > 0
