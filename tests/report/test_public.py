import shutil
from pathlib import Path

from report.pages import LOCAL, leaks, sections, words


def test_the_public_report_holds_no_value_or_pair(full, dq):
    assert {name.partition("-")[0] for name in leaks(full.root / LOCAL)} == {
        "check",
        "checks.html",
        "match",
        "pipeline.html",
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
    assert dq("deploy", "project/dq_config.json").exit_code == 0
    sources, publishers = (Path(f"project/data/{name}.csv") for name in ("sources", "publishers"))
    for table in (sources, publishers):
        table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    assert dq("deploy", "project/dq_config.json").exit_code == 0
    shell("git", "clone", "--branch", "master", "remote", "clone")
    assert leaks("clone/report") == []
    assert len(list(Path("clone/report").glob("publisher-*"))) == 11
    assert "1 of 12 files is valid" in words("clone/report", "index")
    assert not Path("clone/report/notes.txt").exists()
