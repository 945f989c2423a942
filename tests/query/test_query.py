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
def test_other_tables_are_text(query, table):
    assert query(f"SELECT amount, typeof(year) t FROM {table} LIMIT 1") == [
        "amount,t",
        "0.10,VARCHAR",
    ]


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
def test_numbers_held_as_text_are_put_in_order_by_value(query, sql, lines):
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


def test_spelt_numbers_are_not_sorted_as_text_unasked(query, file):
    file("data/raw/pay.csv", 'name,pay\nAl,£9\nBo,"£1,200.50"\n')
    assert "pay::TEXT" in query('SELECT max(pay) FROM raw."pay.csv"', status=2)
    assert query('SELECT name FROM raw."pay.csv" ORDER BY pay::TEXT') == ["name", "Bo", "Al"]
