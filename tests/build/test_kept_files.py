import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import openpyxl
import pytest

from projects import copying, script


@pytest.fixture
def portal(tmp_path):
    folder = tmp_path / "portal"
    folder.mkdir()
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def send_header(self, keyword, value):
            if keyword != "Last-Modified":  # Whole seconds would hide the test's quick edits.
                super().send_header(keyword, value)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_a_fetched_file_is_a_source_until_refresh(project, portal):
    folder, address, requests = portal
    (folder / "a.csv").write_text("old")
    fetching = f'fetch(["{address}/a.csv"], data("fetched/portal"))'
    project.write(
        {
            "fetch/portal.py": script(fetching, imports="from dqmill.fetch import fetch"),
            "clean/a.py": copying("fetched/portal/a.csv", "clean/a"),
        }
    ).make()
    (folder / "a.csv").write_text("new")
    project.make("clean", "all")
    assert (requests, project.read("data/clean/a")) == (["/a.csv"], "old")
    assert project.make("refresh") == ["clean/a.py", "fetch/portal.py"]
    assert project.read("data/clean/a") == "new"
    assert project.make("refresh") == ["fetch/portal.py"]


def test_a_file_that_left_the_list_is_not_read_unawares(project, portal):
    folder, address, _ = portal
    for name in ("jan.csv", "jan-corrected.csv", "feb.csv"):
        (folder / name).write_text(name)
    calls = [f'fetch("{address}/{name}.csv", data("fetched/portal"))' for name in ("jan", "feb")]
    project.write({"fetch/portal.py": script(*calls, imports="from dqmill.fetch import fetch")})
    project.make()
    assert project.make("refresh") == ["fetch/portal.py"]
    project.edit("fetch/portal.py", "jan.csv", "jan-corrected.csv")
    for _ in range(2):
        assert "1 file that it fetched before:\n  data/fetched/portal/jan.csv" in project.refusal()
    project.edit("fetch/portal.py", 'portal"))', 'portal"), keep_unlisted=True)')
    assert project.make() == ["fetch/portal.py"]
    project.edit("fetch/portal.py", ", keep_unlisted=True", "")
    (project.root / "data/fetched/portal/jan.csv").unlink()
    assert project.make() == ["fetch/portal.py"]


def test_a_missing_committed_ledger_is_never_a_fresh_start(project, shell):
    project.write({"match/ids.py": script('data("ledger/ids").open("a").close()')}).make()
    for command in ("init", "add data/ledger", "commit -m Ledger"):
        shell("git", *command.split())
    (project.root / "data/ledger/ids").unlink()
    assert "git checkout HEAD -- data/ledger/ids" in project.refusal()


@pytest.mark.parametrize("goal", ["all", "clean"])
def test_an_edited_workbook_moves_to_the_inbox(project, goal):
    project.write(
        {
            "match/m.py": script(
                'Workbook().save(data("match/m.xlsx"))', imports="from openpyxl import Workbook"
            )
        }
    ).make()
    project.make("clean", "all")
    assert not (project.root / "data/hand/inbox").exists()
    book = openpyxl.load_workbook("data/match/m.xlsx")
    book.active["A1"] = "same"
    book.save("data/match/m.xlsx")
    assert "dq review" in project.output(goal)
    assert openpyxl.load_workbook("data/hand/inbox/m.xlsx").active["A1"].value == "same"


def test_the_inbox_stays_out_of_git_whatever_the_projects_own_rules(project, shell):
    project.write({"data/hand/inbox/old.xlsx": "cells", "data/raw/a": "a"})
    shell("git", "init")
    shell("git", "add", "data/hand")
    project.write({"data/hand/inbox/new.xlsx": "cells", "clean/a.py": copying("raw/a", "clean/a")})
    assert "git rm -r --cached data/hand/inbox" in project.output()
    shell("git", "rm", "-r", "--cached", "data/hand/inbox")
    shell("git", "add", ".")
    assert "inbox" not in shell("git", "ls-files").stdout


def test_a_workbook_from_a_script_run_alone_is_no_review(project, shell):
    saving = script('Workbook().save(data("fuse/a.xlsx"))', imports="from openpyxl import Workbook")
    project.write({"fuse/a.py": saving})
    shell("python", "fuse/a.py")
    project.make()
    assert not (project.root / "data/hand").exists()


def test_clean_removes_only_what_can_be_built_again(project):
    kept = [
        "data/raw/a",
        "data/fetched/a",
        "data/hand/a",
        "data/ledger/a",
        "data/release/a",
        ".dq/results.sqlite",
    ]
    project.write({**dict.fromkeys(kept, "kept"), "clean/a.py": copying("raw/a", "clean/a")}).make()
    project.make("clean")
    assert project.built_files() == {}
    assert {project.read(name) for name in kept} == {"kept"}
    assert project.make() == ["clean/a.py"]


def test_failed_checks_fail_every_make_until_the_data_is_fixed(project):
    schema = """
        files:
          fuse/a.csv: {schema: a}
        schemas:
          a:
            columns:
              - {name: id, unique: true}
    """
    files = {"data/datavalid.yml": schema, "fuse/a.py": copying("raw/a", "fuse/a.csv")}
    project.write({**files, "data/raw/a": "id,x\n1,a\n1,b\n"})
    for _ in range(3):
        assert "unique" in project.refusal()
    project.edit("data/datavalid.yml", "name: id", "name: x")
    assert project.make() == []
    project.write({"data/raw/a": "id,x\n1,a\n2,a\n"}).refusal()
    assert "3 rows" in project.write({"data/raw/a": "id,x\n1,a\n2,b\n3,c\n"}).output()


def test_clean_keeps_what_no_script_could_make_again(project):
    project.write({"data/raw/a": "a", "clean/a.py": copying("raw/a", "clean/a")}).make()
    for text in ("first", "second"):
        project.write({"data/clean/notes.txt": text}).output("clean")
    kept = sorted((project.root / ".dq/displaced/clean").iterdir())
    assert [file.read_text() for file in kept] == ["second", "first"]
    assert project.built_files() == {}


@pytest.mark.parametrize("goal", ["all", "clean"])
def test_scripts_are_never_taken_for_built_files(project, goal):
    text = copying("raw/a", "clean/a")
    project.write({"dq_config.json": '{"data_dir": "."}', "raw/a": "a", "clean/a.py": text})
    assert "folder of its own" in project.refusal(goal)
    assert project.read("clean/a.py") == text


def test_a_misspelt_config_key_is_named(project):
    project.write({"dq_config.json": '{"result_store": "x"}'})
    assert 'Did you mean "results_store"?' in project.output()
