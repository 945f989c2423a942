"""A release, a plan, rules and fetched files from an earlier dqmill. Those files never change."""

import json
import shutil
from pathlib import Path

import pytest
from dqmill.fetch import fetch


@pytest.fixture(autouse=True)
def stored_project(tmp_path, shell):
    shutil.copytree(Path(__file__).parent / "released_project", tmp_path, dirs_exist_ok=True)
    shell("sh", "-c", "git init -q && git add . && git commit -qm First")


def test_the_release_is_listed_shown_and_exported(dq):
    assert "3 added" in dq("log").stdout
    assert dq("show", "person").stdout == Path("data/raw/left.csv").read_text()
    assert dq("export", "-o", "out.sqlite").exit_code == 0


def test_the_plan_gives_the_same_scores(dq):
    link = "link data/raw/left.csv data/raw/right.csv --id id --plan plan.yml"
    assert dq(*link.split()).stdout.split()[1:] == ["a1,b1,0.999994", "a2,b2,0.999994"]


def test_the_asset_is_checked_against_its_suite(dq):
    results = json.loads(dq("check", "--json").stdout)["results"]
    assert [r["status"] for r in results if r["rule"].startswith("expect_")] == ["pass"] * 3


def test_a_fetched_copy_needs_no_original():
    [copy] = fetch(["inbox/left.csv"], "data/fetched/city")
    assert copy.read_bytes() == Path("data/raw/left.csv").read_bytes()


def test_a_later_config_is_refused(dq):
    Path("dq_config.json").write_text('{"dqmill_format": 2}')
    result = dq("check")
    assert (result.exit_code, "Upgrade dqmill" in result.stderr) == (2, True)
