import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError, read, write
from dqmill.fetch import fetch

from warehouses.servers import PASSWORD

pytestmark = pytest.mark.slow
on_postgres = pytest.mark.xdist_group("postgres")
COLUMNS = {"code": "text", "n": "integer", "day": "date"}
ROWS = [("007", 1, date(2020, 1, 31)), ("b", None, None)]


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def run(postgres, statement):
    with postgres.connect() as connection:
        found = connection.execute(statement)
        return found.fetchall() if found.description else None


def test_every_engine_is_read_as_text(engine):
    table = engine.load("to_read", COLUMNS, ROWS)
    if not isinstance(table, str):
        table.write.parquet(str(Path("t").absolute()))
        table = f"spark:///?path={Path('t').absolute()}"
    assert sorted(cells(read(table))) == [["007", "1", "2020-01-31"], ["b", None, None]]


@on_postgres
def test_commands_take_a_url_and_a_query_and_show_no_password(postgres, dq):
    url = postgres.load("commands", COLUMNS, ROWS)
    Path("old.csv").write_text("code,n,day\n007,2,2020-01-31\nb,,\n")
    query = "SELECT code FROM commands WHERE code LIKE '0%';"
    results = [
        dq("read", postgres.address, "--query", query),
        dq("profile", url, "--json"),
        dq("diff", "old.csv", url, "--key", "code"),
        dq("read", url + "x"),
        dq("read", postgres.address, "--query", "DELETE FROM commands RETURNING *"),
        dq("read", postgres.address, "--query", "SELECT 1; COMMIT; DELETE FROM commands"),
        dq("diff", url),
    ]
    assert [result.exit_code for result in results] == [0, 0, 0, 2, 2, 2, 2]
    assert results[0].stdout == "code\n007\n"
    assert json.loads(results[1].stdout)["rows"] == 2 and "2 → 1" in results[2].stdout
    assert not any(PASSWORD in result.output for result in results)
    assert PASSWORD not in read(url, trace=True).to_csv() and len(read(url)) == 2


@on_postgres
def test_what_is_written_reads_back(postgres):
    url = f"{postgres.address}?table=written"
    texts = ["007", 'a "b",\nc', "\\.", "NULL", None]
    frame = pd.DataFrame({'odd "name"; --': texts, "n": range(5), "paid": [Decimal("0.10")] * 5})
    write(frame, url)
    assert cells(read(url)) == [[text, str(n), "0.10"] for n, text in enumerate(texts)]
    assert run(postgres, "SELECT sum(n), sum(paid) FROM written") == [(10, Decimal("0.50"))]
    write(frame.head(0)[["n"]], url)
    assert read(url).shape == (0, 1)


@on_postgres
def test_a_table_is_replaced_whole_or_not_at_all(postgres):
    url = f"{postgres.address}?table=whole"
    run(postgres, "CREATE TABLE whole (n int PRIMARY KEY); CREATE VIEW seen AS SELECT n FROM whole")
    write(pd.DataFrame({"n": ["2", "1"]}), url)
    for faulty in ({"n": ["3", "3"]}, {"n": ["3", "x"]}, {"other": ["3"]}, {"n" * 64: ["3"]}):
        with pytest.raises(DqError) as refusal:
            write(pd.DataFrame(faulty), url)
        assert PASSWORD not in str(refusal.value)
        assert cells(read(url)) == [["1"], ["2"]]
    assert run(postgres, "SELECT count(*) FROM seen") == [(2,)]


@on_postgres
def test_a_fetched_table_is_kept_until_a_refresh(postgres, monkeypatch):
    url = postgres.load("fetched", COLUMNS, ROWS)
    sources = {"all.csv": url, "count.csv": (postgres.address, "SELECT count(*) FROM fetched")}
    assert fetch([url], "one") == fetch([url], "one") == [Path("one/fetched.csv")]
    fetch(sources, "two")
    run(postgres, "INSERT INTO fetched VALUES ('c')")
    assert len(read(fetch(sources, "two")[0])) == 2
    monkeypatch.setenv("DQ_REFRESH", "1")
    table, count = map(read, fetch(sources, "two"))
    assert len(table) == 3 and cells(count) == [["3"]]
    assert PASSWORD not in Path("two/.manifest.json").read_text()


@on_postgres
def test_a_refresh_reruns_a_script_that_reads_a_database_and_a_release_goes_into_one(postgres, dq, shell):  # fmt: skip
    url, out = postgres.load("live", COLUMNS, ROWS), "data/fuse/copied.csv"
    dq("init")
    start = "from dqmill import data, read, write\nfrom dqmill.fetch import fetch\n"
    Path("fuse/copied.py").write_text(f"{start}write(read({url!r}), data('fuse/copied.csv'))\n")
    shell("sh", "-c", "git init -q && make && git add . && git commit -qm start")
    run(postgres, "INSERT INTO live VALUES ('c')")
    shell("make", "refresh")
    assert len(read(out)) == 3
    assert "reads a database" in shell("dq", "commit", "-m", "one", expect=2).stderr
    Path("fetch/live.py").write_text(f"{start}fetch([{url!r}], data('fetched/db'))\n")
    Path("fuse/copied.py").write_text(f"{start}write(read(data('fetched/db/live.csv')), data('fuse/copied.csv'))\n")  # fmt: skip
    shell("sh", "-c", "make && git add . && git commit -qm fetch && dq commit -m one")
    results = [dq("export", "-o", postgres.address, *force) for force in ([], [], ["--force"])]
    assert [result.exit_code for result in results] == [0, 2, 0]
    assert not any(PASSWORD in result.output for result in results)
    assert run(postgres, "SELECT code FROM copied ORDER BY 1") == [("007",), ("b",), ("c",)]
