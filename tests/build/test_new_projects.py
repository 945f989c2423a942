import json

import pytest

from projects import script, scripts_built


def test_an_empty_project_builds_and_says_what_to_add(dq, shell):
    assert dq("init").exit_code == 0
    assert "dq new clean" in shell("make", env={"PATH": "/usr/bin:/bin"}).stdout
    assert "make refresh" in shell("make", "help").stdout


def test_init_follows_the_config_and_overwrites_nothing(dq, tmp_path):
    (tmp_path / "dq_config.json").write_text(config := json.dumps({"data_dir": "tables"}))
    (tmp_path / "Makefile").write_text("mine")
    assert "Kept your Makefile" in dq("init").stderr
    assert (tmp_path / "Makefile").read_text() == "mine"
    assert (tmp_path / "dq_config.json").read_text() == config
    assert (tmp_path / "tables/sources.csv").exists() and not (tmp_path / "data").exists()


def test_every_starter_runs_once_its_files_exist(dq, shell, tmp_path):
    dq("init")
    for name in ("left", "right"):
        (tmp_path / f"data/raw/{name}.csv").write_text("ID,Name\n1,Ada Quill\n2,Bo Marsh\n")
        dq("new", "clean", name)
    for stage in ("fetch", "match", "score", "fuse"):
        assert dq("new", stage, "all").stdout == f"{stage}/all.py\n"
    (tmp_path / "lib/mine.py").write_text("TEXT = 'mine'")
    own = script('data("score/own").write_text(TEXT)', imports="from lib.mine import TEXT")
    (tmp_path / "score/own.py").write_text(own)
    assert len(scripts_built(shell("make", "-j2").stdout)) == 7
    assert len((tmp_path / "data/fuse/all.csv").read_text().splitlines()) == 5


@pytest.mark.parametrize("name", ["taken", "csv", "../up", "a b", "test_a"])
def test_new_refuses_a_name_that_would_do_harm(dq, tmp_path, name):
    (tmp_path / "clean").mkdir()
    (tmp_path / "clean/taken.py").write_text("mine")
    assert dq("new", "clean", name).exit_code == 2
    assert [(f.name, f.read_text()) for f in tmp_path.rglob("*.py")] == [("taken.py", "mine")]
