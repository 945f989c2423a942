import socket

import pytest
from dqmill.check import check
from dqmill.check.engines import Remote


def test_files_and_warehouse_tables_are_reported_in_the_order_given(file):
    pytest.importorskip("psycopg")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"postgresql://127.0.0.1:{unheard.getsockname()[1]}/db?table="
        good, short = file("good.csv", "a,b\n1,2\n"), file("short.csv", "a,b\n1,2\n3\n")
        report = check(Remote(f"{url}one"), good, f"{url}two", short)
    assert [table.source for table in report.tables] == [
        f"{url}one",
        "good.csv",
        f"{url}two",
        "short.csv",
    ]
    assert [list(table.counts()) for table in report.tables] == [
        ["connection-error"],
        [],
        ["connection-error"],
        ["missing-value"],
    ]
    assert {table.rules for table in report.tables} == {"structure"}
