import json
import shutil
from pathlib import Path

import pytest
from dqmill.report.sections.results import without_literals

from report.pages import LOCAL, SECRET, leaks, sections, words


def test_the_public_report_holds_no_value_or_pair(full, dq):
    assert {name.partition("-")[0] for name in leaks(full.root / LOCAL)} == {
        "check",
        "checks.html",
        "match",
        "step",
        "table",
    }
    assert dq("report", full.root / "dq_config.json", "--public", "-o", "site").exit_code == 0
    assert leaks("site") == []
    assert sections("site") == sections(full.root / LOCAL)
    assert "1 of 4 rows" in words("site", "check-data-fuse-person*")
    assert all(str(full.root) not in path.read_text() for path in Path("site").iterdir())


def test_nothing_is_left_of_a_local_report_in_the_same_folder(full, portal, dq):
    for project in (full.root, portal):
        shutil.copytree(full.root / LOCAL, "site", dirs_exist_ok=True)
        shutil.copy("site/pipeline.html", "site/pipeline (copy).html")
        shutil.copy("site/pipeline.html", "site/.pipeline.html.1234.dq-partial")
        assert dq("report", project / "dq_config.json", "--public", "-o", "site").exit_code == 0
        assert leaks("site") == []


def test_a_public_report_never_shares_the_folder_that_make_rewrites(dq):
    assert dq("report", "--public").stdout == ".dq/report-public/index.html\n"
    assert dq("report", "--public", "-o", LOCAL).exit_code == 2


def test_deploy_sends_the_public_report_and_withdraws_old_pages(full, portal, dq, shell):
    shutil.copytree(portal, "project")
    shutil.copytree(full.root / LOCAL, "project/report")
    Path("project/report/notes.txt").write_text("Not for anyone else.")
    shell("git", "init", "--bare", "remote")
    for command in ("init", "remote add origin ../remote"):
        shell("git", *command.split(), cwd="project")
    sources, publishers = (Path(f"project/data/{name}.csv") for name in ("sources", "publishers"))
    assert "password or token" in dq("deploy", "project/dq_config.json").stderr
    publishers.write_text(publishers.read_text().replace(f"?api_key={SECRET}", ""))
    assert dq("deploy", "project/dq_config.json").exit_code == 0
    for table in (sources, publishers):
        table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    assert dq("deploy", "project/dq_config.json").exit_code == 0
    shell("git", "clone", "--branch", "master", "remote", "clone")
    assert leaks("clone/report") == []
    assert len(list(Path("clone/report").glob("publisher-*"))) == 11
    assert "1 of 12 files is valid" in words("clone/report", "index")
    assert not Path("clone/report/notes.txt").exists()


@pytest.mark.parametrize(
    ("metric", "shown"),
    [
        ("count_if(who = 'O''Hara')", "count_if(who = …)"),
        ('countif(`who` in ("Ada", "Bo"))', "countif(`who` in (…))"),
        ("count_if(who = $$Ada$$) / count(*)", "count_if(who = …)"),
        ("count_if(pay > 987654)", "count_if(pay > …)"),
        ('max("Gross pay")', "max(Gross pay)"),
        ('countif(`who` in ("Ada"))', "countif(`who` in (…))"),
    ],
)
def test_no_literal_of_a_metric_is_published(metric, shown):
    assert without_literals(metric) == shown


def test_no_folder_of_a_machine_is_published(dq):
    folders = ["/home/{}", "C:\\Users\\{}", "file:///home/{}", "~/{}", "../../{}", "\\\\{}"]
    lines = [f"s{n},p,{f.format(SECRET)}/a.csv,2020-01-01\n" for n, f in enumerate(folders)]
    Path("data").mkdir()
    Path("data/sources.csv").write_text("".join(["id,publisher_id,data,created_at\n", *lines]))
    Path("data/publishers.csv").write_text("id\np\n")
    assert dq("run").exit_code == dq("report", "--public", "-o", "site").exit_code == 0
    assert leaks("site") == []


def test_a_row_that_stands_in_for_a_lost_header_is_not_published(dq):
    Path("data/raw").mkdir(parents=True)
    Path("data/raw/a.csv").write_text(f"{SECRET}1,{SECRET}2,{SECRET}2\n1,,x\n")
    rules = {
        "files": {"raw/a.csv": {"schema": "a"}},
        "schemas": {"a": {"columns": [{"name": "id"}]}},
    }
    Path("data/datavalid.yml").write_text(json.dumps(rules))
    Path("dq_config.json").write_text("{}")
    fields = [{"name": "id"}, {"name": "name", "constraints": {"required": True}}]
    Path("schema.json").write_text(json.dumps({"fields": fields}))
    assert dq("check", "data/raw/a.csv", "--schema", "schema.json").exit_code == 1
    assert dq("report", "--public", "-o", "site").exit_code == 0
    assert "checks" in sections("site")
    assert leaks("site") == []
