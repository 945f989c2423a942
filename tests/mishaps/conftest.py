import os
import shutil

import pytest

from fetch.loopback import Server
from mishaps import newsroom
from projects import Workspace


@pytest.fixture(scope="session")
def original(tmp_path_factory, dq):
    folder = tmp_path_factory.mktemp("newsroom")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DVC_SITE_CACHE_DIR", str(folder / "site"))
        project = Workspace(folder / "project")
        (project.root / "dq_config.json").unlink()
        patch.chdir(project.root)
        newsroom.furnish(project, dq)
    return project.root


@pytest.fixture(params=newsroom.COMMANDS)
def command(request):
    server = Server()
    url = server.add("/data.json", newsroom.CATALOGUE)
    yield newsroom.COMMANDS[request.param].replace("URL", url).split()
    server.stop()


@pytest.fixture
def fresh(original, tmp_path, monkeypatch):
    """Enters a new copy of the project, always at one path."""
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))

    def enter():
        os.chdir(tmp_path)
        shutil.rmtree("copy", ignore_errors=True)
        os.chdir(shutil.copytree(original, tmp_path / "copy"))
        return tmp_path / "copy"

    return enter


@pytest.fixture
def survived(fresh, command, dq):
    """Asserts that each thing stored is as before or as after, and that a second try ends the job."""
    root = fresh()
    states = [newsroom.stored(root)]
    for attempt in range(2):
        result = dq(*command)
        assert result.exit_code == 0 or attempt, result.output
        states.append(newsroom.stored(root))
    before, after, twice = states
    assert before != after

    def judge(root, mishap):
        found = newsroom.stored(root)
        torn = [n for n in {*found, *before} if found.get(n) not in (before.get(n), after.get(n))]
        assert not torn, mishap
        os.chdir(root)
        result = dq(*command)
        # A killed git leaves its lock, which only a person can know to be stale. It must be named.
        while named := [p for p in root.glob(".git/**/*.lock") if p.name in result.stderr]:
            for lock in named:
                lock.unlink()
            result = dq(*command)
        assert result.exit_code == 0 or found == after, (mishap, result.output)
        ended = newsroom.stored(root)
        astray = [n for n in {*ended, *after} if ended.get(n) not in (after.get(n), twice.get(n))]
        assert not astray, mishap
        assert ended in (after, twice), mishap
        return found == after

    return judge
