import pytest

from projects import Workspace


@pytest.fixture
def project(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path / "a project")
    monkeypatch.chdir(workspace.root)
    return workspace


@pytest.fixture(params=["forked", "plain"])
def either_mode(request, project):
    project.environment["DQ_FORK"] = str(int(request.param == "forked"))
    return project
