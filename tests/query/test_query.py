import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from dqmill.query import copies

SCHEMA = """\
files:
  fuse/payment.csv: {schema: payment}
schemas:
  payment:
    columns:
      - {name: code}
      - {name: amount, float: true}
      - {name: year, integer: true}
      - {name: account, integer: true}
"""
SCRIPT = """\
from dqmill import data

if __name__ == "__main__":
    data("fuse/payment.csv").write_text(data("raw/payment.csv").read_text())
"""
PAYMENTS = "code,amount,year,account\n007,0.10,9,012\n1e3,0.20,10,13\n,,11,14\n"


@pytest.fixture
def query(dq, file):
    file("dq_config.json", {})
    file("data/datavalid.yml", SCHEMA)
    file("fuse/payment.py", SCRIPT)
    for folder in ("raw", "fuse", "clean"):
        file(f"data/{folder}/payment.csv", PAYMENTS)

    def run(sql, *options, status=0):
        run.result = dq("query", sql, *options)
        assert run.result.exit_code == status, run.result.output
        return run.result.stdout.splitlines() if status == 0 else run.result.stderr

    return run


def test_fused_tables_have_their_schemas_types(query):
    assert query("SELECT max(year) y, sum(amount) a, min(code) c FROM payment") == [
        "y,a,c",
        "11,0.30,007",
    ]


def test_a_column_that_a_cast_would_alter_stays_text_and_says_so(query):
    assert query("SELECT account FROM Payment LIMIT 1") == ["account", "012"]
    assert "account: read as text" in query.result.stderr


@pytest.mark.parametrize("table", ["clean.payment", 'raw."payment.csv"'])
def test_other_tables_have_numbers_and_text(query, table):
    sql = f"SELECT code, amount, account, typeof(year) FROM {table} LIMIT 1"
    assert query(sql)[1:] == ["007,0.10,012,BIGINT"]


@pytest.mark.parametrize(
    ("sql", "lines"),
    [
        ("SELECT code FROM payment WHERE false", ["code"]),
        ("SELECT code FROM payment;", ["code", "007", "1e3", '""']),
        ("SELECT 1 a, 'x,\"' a, [1, 2] b -- ;", ["a,a,b", '1,"x,""","[1, 2]"']),
        ("SHOW TABLES", ["name", "payment"]),
        ("SELECT year FROM payment ORDER BY year DESC", ["year", "11", "10", "9"]),
        ("PIVOT (SELECT year FROM payment) ON year USING count(*)", ["10,11,9", "1,1,1"]),
    ],
)
def test_answers(query, sql, lines):
    assert query(sql) == lines


@pytest.mark.parametrize(
    "sql",
    [
        "COPY payment TO 'out.csv'",
        "SELECT 1; COPY payment TO 'out.csv'",
        "COPY payment TO 'out.csv'; SELECT 1",
        "EXPLAIN ANALYZE COPY payment TO 'out.csv'",
        "COPY (PIVOT payment ON year) TO 'out.csv'",
        "WITH x AS (PIVOT payment ON year) INSERT INTO \"copy 0\".cells (c0) SELECT 'x' FROM x",
        "ATTACH 'out.csv'",
        "SET enable_external_access = true",
        "DELETE FROM payment",
        "FROM 'secret.csv'",
        "FROM read_text('secret.csv')",
        "FROM glob('*')",
        "FROM query('FROM read_csv(''secret.csv'')')",
        'FROM raw."../../secret.csv"',
        "",
    ],
)
def test_it_neither_writes_nor_reads_outside_the_data(query, file, sql):
    file("secret.csv", "a,b\nhush,now\n")
    assert "hush" not in query(sql, status=2)
    assert query.result.stdout == ""
    assert not Path("out.csv").exists()


def test_errors_name_their_cause(query, file):
    assert "clean.payment" in query("FROM paymnt", status=2)
    assert "Could not convert" in query("SELECT CAST(code || 'x' AS INT) FROM payment", status=2)
    assert query.result.stdout == ""
    file("data/clean/ragged.csv", "a,b\n1,2\n3,4,5\n6,7\n")
    assert "line 3" in query("FROM clean.ragged", status=2)


def test_a_copy_follows_its_file_and_leaves_no_older_one(query, file):
    assert query("SELECT count(*) n FROM payment") == ["n", "3"]
    file("data/fuse/payment.csv", PAYMENTS + "8,1,12,15\n")
    assert query("SELECT count(*) n FROM payment") == ["n", "4"]
    assert len(list(Path(".dq/tables").glob("*.duckdb"))) == 1


@pytest.mark.slow
def test_a_release_is_queried_as_it_was(query, dq, file, shell):
    file("data/datavalid.yml", SCHEMA.replace("account, integer: true", "account"))
    dq("init")
    shell("git", "init")
    assert "Nothing has been released" in query("FROM payment", "--release", "HEAD", status=2)
    shell("make")
    shell("git", "add", "-A")
    shell("git", "commit", "-m", "Start")
    shell("dq", "commit", "-m", "First")
    file("data/fuse/payment.csv", PAYMENTS + "8,1,12,15\n")
    assert query("SELECT max(year) y FROM payment", "--release", "HEAD") == ["y", "11"]


def test_a_terminal_gets_a_table_in_which_cells_stay_text(query, file):
    file("data/clean/odd.csv", "word,n\n[bold]x[/bold]\x1b[31m,1\n" + "y,2\n" * 250)
    ours, its = pty.openpty()
    command = ["dq", "query", "FROM clean.odd"]
    with subprocess.Popen(command, stdout=its, stderr=subprocess.PIPE, text=True) as run:
        os.close(its)
        printed = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while piece := terminal.read(4096):
                printed += piece
        assert "251 rows, of which 200 are shown" in run.stderr.read()
    assert rb"[bold]x[/bold]\x1b[31m" in printed and b"y,2" not in printed


@pytest.mark.parametrize(
    ("sql", "lines"),
    [
        ("SELECT year FROM clean.payment ORDER BY year DESC LIMIT 2", ["11", "10"]),
        ("SELECT 'é😀' e, p.\"year\" FROM clean.payment p ORDER BY 2 LIMIT 1", ["é😀,9"]),
        ("SELECT min(Year), max(p.year) FROM clean.payment p", ["9,11"]),
        ("SELECT DISTINCT year FROM clean.payment ORDER BY year", ["9", "10", "11"]),
        ("SELECT year, count(*) FROM clean.payment GROUP BY ALL ORDER BY 1 LIMIT 1", ["9,1"]),
        ("SELECT rank() OVER (ORDER BY year) FROM clean.payment ORDER BY amount", ["1", "2", "3"]),
        ("SELECT year FROM clean.payment ORDER BY year::TEXT", ["10", "11", "9"]),
        ("SELECT 'x' || year AS year FROM clean.payment ORDER BY year LIMIT 1", ["x10"]),
        ("SELECT year AS y FROM clean.payment ORDER BY y", ["9", "10", "11"]),
        ("SELECT max(code) FROM clean.payment", ["1e3"]),
    ],
)
def test_numbers_without_a_schema_are_put_in_order_by_value(query, sql, lines):
    assert query(sql)[1:] == lines


@pytest.mark.slow
def test_each_column_of_a_wide_table_has_its_own_type(query, file, monkeypatch):
    monkeypatch.setattr(copies, "_CELLS_A_QUERY", 1000)
    ends = {"7": "BIGINT", "7.5": "DECIMAL(18,2)", "7.125": "DOUBLE", "07": "VARCHAR"}
    names = [f"n{at}" for at in range(40)]
    rows = [names, *[["1"] * 40] * 300, list(ends) * 10]
    file("data/fuse/payment.csv", "\n".join(map(",".join, rows)))
    columns = [{"name": name, "float": True} for name in names]
    rules = {"files": {"fuse/payment.csv": {"schema": "s"}}, "schemas": {"s": {"columns": columns}}}
    file("data/datavalid.yml", rules)
    described = query("SELECT column_type FROM (DESCRIBE payment)")[1:]
    assert [kind.strip('"') for kind in described] == list(ends.values()) * 10


@pytest.mark.parametrize("table", ["p", "clean.p", 'raw."p.csv"'])
@pytest.mark.parametrize(
    ("sql", "line"),
    [
        ("SELECT median(amount), max(amount) FROM @", "1100.00,1500.00"),
        ("SELECT arg_max(firm, amount), min_by(firm, amount) FROM @", "Acme,Dune"),
        ("SELECT count(*) FROM @ WHERE amount > '900'", "4"),
        ("SELECT count(*) FROM @ WHERE amount BETWEEN 900 AND 1100", "2"),
        ("SELECT sum(amount), max(greatest(amount, days)) FROM @", "5350.00,1500.00"),
        ("SELECT max(a) FROM (SELECT amount a FROM @ UNION SELECT blank FROM @)", "1500.00"),
        ("SELECT * FROM (SELECT days, firm FROM @) ORDER BY ALL LIMIT 1", "9,Birch"),
    ],
)
def test_every_function_takes_plain_numbers_as_numbers(query, file, table, sql, line):
    rows = "Acme,1500.00,10, Birch,950.00,9, Cobalt,1100.00,30, Dune,600.00,100, Elm,1200.00,11,"
    for folder in ("fuse", "clean", "raw"):
        file(f"data/{folder}/p.csv", "\n".join(["firm,amount,days,blank", *rows.split()]))
    assert query(sql.replace("@", table))[1:] == [line]


@pytest.mark.parametrize(
    "cells",
    ["007 12", "14.1 14.10", "14.2 15 14.25", "0.125 3", "12E4 1200", "1234567890123456789012 1"],
)
def test_what_may_be_a_code_comes_back_as_written(query, file, cells):
    file("data/clean/law.csv", "\n".join(["section", *cells.split()]))
    assert query("FROM clean.law")[1:] == cells.split()
    assert query("SELECT count(DISTINCT section) FROM clean.law")[1] == str(len(cells.split()))


@pytest.fixture
def pay(file):
    rows = 'Al,£9,25/03/2011,7,007,open\nBo,"£1,200.50",01/09/2015,901,A2,none\n'
    file("data/clean/pay.csv", f"name,pay,paid,badge,code,year\n{rows}")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT max(pay) FROM @",
        "SELECT max(paid) FROM @",
        "SELECT median(pay) FROM @",
        "SELECT arg_max(name, pay) FROM @",
        "SELECT list(name ORDER BY pay) FROM @",
        "SELECT list_sort(list(pay)) FROM @",
        "SELECT rank() OVER (ORDER BY pay) FROM @",
        "SELECT max(replace(pay, '£', '')) FROM @",
        "FROM @ WHERE pay > '900'",
        "FROM @ WHERE paid BETWEEN '01/01/2012' AND '31/12/2015'",
        "FROM @ a JOIN @ b ON a.pay < b.pay",
        "WITH own AS (SELECT pay AS x FROM @) FROM own ORDER BY ALL",
        "SELECT badge FROM @ UNION SELECT pay FROM @ ORDER BY 1",
        "SELECT year FROM @ UNION SELECT year FROM clean.payment ORDER BY 1",
        "PIVOT @ ON name USING max(pay)",
        "SELECT max(account) FROM payment",
    ],
)
def test_numbers_and_dates_that_stay_text_are_not_put_in_its_order(query, pay, sql):
    assert "where 9 follows 10" in query(sql.replace("@", "clean.pay"), status=2)


@pytest.mark.parametrize(
    ("sql", "line"),
    [
        ("SELECT name FROM @ ORDER BY pay COLLATE C LIMIT 1", "Bo"),
        ("SELECT arg_max(name, regexp_replace(pay, '[£,]', '', 'g')::DOUBLE) FROM @", "Bo"),
        ("SELECT arg_max(name, strptime(paid, '%d/%m/%Y')) FROM @", "Bo"),
        ("SELECT arg_min(pay, badge), max(code) FROM @", "£9,A2"),
        ("SELECT pay, count(*) FROM @ WHERE pay = '£9' GROUP BY ALL ORDER BY 2", "£9,1"),
        ("SELECT column_type FROM (DESCRIBE @) WHERE column_name = 'pay'", "VARCHAR"),
        ("PIVOT (SELECT name, pay FROM @) ON name USING count(pay)", "1,1"),
        ("SELECT 'é', count(*) FROM @ a JOIN @ b ON a.badge = TRY_CAST(b.code AS INT)", "é,1"),
        ("SELECT count(*) FROM @ a JOIN @ b ON a.badge::TEXT = b.code", "0"),
        ("SELECT count(*) FROM @ WHERE badge > 900.5", "1"),
        ("SELECT name FROM @ WHERE strptime(paid, '%d/%m/%Y') = '2011-03-25'", "Al"),
        ("SELECT name FROM @ WHERE paid = '25/03/2011'", "Al"),
        ("SELECT count(*) FROM payment WHERE account = 13", "1"),
    ],
)
def test_they_serve_for_all_else(query, pay, sql, line):
    assert query(sql.replace("@", "clean.pay"))[1:] == [line]


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("FROM @ WHERE badge > '900.5'", "without quotes"),
        ("FROM payment WHERE amount IN ('0.101')", "without quotes"),
        ("FROM @ a JOIN @ b ON a.badge = b.code", "007 would equal 7"),
        ("FROM @ JOIN (SELECT code AS badge FROM @) USING (badge)", "007 would equal 7"),
        ("FROM @ WHERE paid = '2011-03-25'", "strptime(paid"),
        ("FROM @ WHERE paid IN ('2011-03-25', '2015-09-01')", "strptime(paid"),
        ("FROM @ WHERE badge LIKE '9%'", "badge::TEXT"),
    ],
)
def test_text_and_numbers_are_not_mixed_unasked(query, pay, sql, said):
    assert said in query(sql.replace("@", "clean.pay"), status=2)
