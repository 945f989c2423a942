import os
import shutil
import subprocess

import pytest

from projects import Workspace, copying, script

SCHEMA = """
    files:
      fuse/person.csv: {schema: person}
      fuse/event.csv: {schema: event}
    schemas:
      person:
        columns:
          - {name: person_id, unique: true, no_na: true, description: Never reused.}
          - {name: name, no_na: true}
          - {name: badge, integer: true}
      event:
        columns:
          - {name: person_id, no_na: true}
          - {name: year, no_na: true, integer: true}
          - {name: pay, float: true}
        validation_tasks:
          - {name: One a year, unique: [person_id, year]}
"""
FILES = {
    ".gitignore": ".dq/\n__pycache__/\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvc/config": "[core]\nanalytics = false\ncheck_update = false\n",
    "data/.gitignore": "/fuse/\n",
    "data/datavalid.yml": SCHEMA,
    "data/raw/person.csv": "person_id,name,badge\nP1,Ann,007\nP2,Bo,12\n",
    "data/raw/event.csv": "person_id,year,pay\nP1,2020,10.50\nP1,2021,\n",
    "data/hand/extra.txt": "",
    "fuse/event.py": copying("raw/event.csv", "fuse/event.csv"),
    "fuse/person.py": script(
        'text = data("raw/person.csv").read_text() + data("hand/extra.txt").read_text()',
        'data("fuse/person.csv").write_text(text)',
        'data("ledger/ids.txt").parent.mkdir(exist_ok=True)',
        'data("ledger/ids.txt").write_text(str(text.count("P")))',
    ),
}


class Repository(Workspace):
    def git(self, *arguments):
        return subprocess.check_output(["git", *map(str, arguments)], cwd=self.root, text=True)

    def at(self, root):
        other = object.__new__(Repository)
        other.root, other.environment = root, self.environment
        return other

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return self.at(root)

    def clone(self, root, origin=None):
        self.git("clone", "--quiet", origin or self.root, root)
        return self.at(root)

    def state(self):
        """All that a release could disturb."""
        own = (".git/", ".dq/", ".dvc/cache", ".dvc/tmp")
        paths = {path.relative_to(self.root).as_posix(): path for path in self.root.rglob("*")}
        tree = {
            name: path.is_file() and path.read_bytes()
            for name, path in paths.items()
            if not name.startswith(own)
        }
        return tree, self.git("ls-files", "--stage"), self.git("rev-parse", "HEAD")


@pytest.fixture(scope="session")
def projects(tmp_path_factory, dq):
    """A project that is built; the same after release v1; and after an edit, built again."""
    folder = tmp_path_factory.mktemp("releases")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DVC_SITE_CACHE_DIR", str(folder / "site"))
        built = Repository(folder / "built").write(FILES)
        built.git("init", "--quiet", "--initial-branch=main")
        built.git("add", "--", ".", ":!data/raw")
        built.git("commit", "--quiet", "-m", "Start")
        built.make()
        released = built.copy(folder / "released")
        patch.chdir(released.root)
        result = dq("commit", "-m", "First")
        assert result.exit_code == 0, result.output
        released.git("tag", "v1")
        edited = released.copy(folder / "edited")
        edited.write(
            {"data/raw/person.csv": "person_id,name,badge\nP3,Cy,3\nP1,Anne,007\nP4,Di,4\n"}
        )
        edited.make()
        twice = edited.copy(folder / "twice")
        patch.chdir(twice.root)
        assert dq("commit", "-m", "Second").exit_code == 0
        twice.git("tag", "v2")
    return {"built": built, "released": released, "edited": edited, "twice": twice}


@pytest.fixture
def enter(projects, tmp_path, monkeypatch):
    """Work in a copy of one of the projects."""
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))

    def copied(name):
        project = projects[name].copy(tmp_path / name)
        os.chdir(project.root)
        return project

    return copied
