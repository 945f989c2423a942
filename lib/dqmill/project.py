"""Where a project's files are, and what its `dq_config.json` says.

An idle `make` loads this module, so anything slow to import is imported where it is used.
"""

from __future__ import annotations

import os
import sys

from dqmill.core import VERSION_FIELD, DqError, require_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

    from dqmill.core import Node

CONFIG_FILE = "dq_config.json"
SCHEMA_FILE = "datavalid.yml"
STATE_DIR = ".dq"
REPORT_FOLDER = "report"
# `make refresh` changes it, and so reruns the scripts that read a database, which consult it.
LAST_REFRESH = f"{STATE_DIR}/last-refresh"
BUILT_FOLDERS = ("clean", "match", "score", "fuse")


class Project:
    """A folder of scripts and data. Every key of its config is optional, as is the file."""

    def __init__(self, config_file: str | os.PathLike[str]) -> None:
        from pathlib import Path

        self.config_file = Path(os.path.abspath(config_file))
        self.root = self.config_file.parent
        self.config = _load_config(self.config_file)

    @classmethod
    def find(cls, start: str | os.PathLike[str] | None = None) -> Project:
        """The project that holds `start`, or else the running script or the working folder."""
        return cls(os.path.join(find_root(start), CONFIG_FILE))

    def setting(self, key: str, default: Any = None) -> Any:
        """A config value. The build reruns a script when a key that it asked for changes."""
        sys.audit("dqmill.setting", key)
        return self.config.get(key, default)

    def setting_node(self, key: str) -> Node:
        """The same, to be checked: `project.setting_node("allow_empty").get(bool, False)`."""
        from dqmill.core import Node

        return Node(self.setting(key), self.config_file, (key,))

    def folder(self, key: str, default: str) -> Path:
        """The folder that a config key names, relative to the project."""
        name = self.setting(key, default)
        if not isinstance(name, str) or not name:
            raise DqError(f'"{key}" must be a folder name, not {name!r}.', file=self.config_file)
        return self.root / name

    @property
    def data_dir(self) -> Path:
        return self.folder("data_dir", "data")

    @property
    def schema_file(self) -> Path:
        """`datavalid.yml` in the data folder, or in the root if that is the only one."""
        usual, in_root = (folder / SCHEMA_FILE for folder in (self.data_dir, self.root))
        return in_root if not consult(usual).exists() and consult(in_root).exists() else usual

    @property
    def state_dir(self) -> Path:
        return self.root / STATE_DIR

    def hide_state_from_git(self) -> None:
        """The store and the report hold cell values, and not every project has a `.gitignore`."""
        from contextlib import suppress

        with suppress(OSError):
            self.state_dir.mkdir(exist_ok=True)
            with open(self.state_dir / ".gitignore", "x") as file:
                file.write("*\n")

    def notes_of(self, script: str) -> Path:
        """The folder where a script's last good run left its notes."""
        return self.state_dir / "notes" / script


def data(name: str) -> Path:
    """The path of a file under the project's data folder.

    Give it a literal: the build reads scripts without running them, and learns from these calls
    what each one reads and writes.
    """
    from contextlib import suppress

    path = Project.find().data_dir / name
    sys.audit("dqmill.data", os.fspath(path))
    if name.partition("/")[0] in BUILT_FOLDERS and "*" not in name:
        # A script that runs alone writes with plain pandas, which makes no folders.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
    return path


def consult(path: Path) -> Path:
    """Tell the build that the running script depends on a file that it did not name.

    For library code that looks in a standard place, such as the schema or the verdicts. The file
    or folder may be absent: its arrival then counts as a change.
    """
    sys.audit("dqmill.consult", os.path.abspath(path))
    return path


def expand(path: str | os.PathLike[str]) -> list[Path]:
    """The files that a name stands for, sorted: a glob's matches, a folder's files, or itself."""
    from pathlib import Path

    from dqmill.core import files_under

    found = files_under(os.fspath(path))
    if not found:
        raise DqError("No file matches this name.", file=path, advice="Check its spelling.")
    return [Path(file) for file in found]


def find_root(start: str | os.PathLike[str] | None = None) -> str:
    """The nearest folder with a config: above `start`, or the working folder, or the script."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    starts = [start] if start is not None else [os.getcwd()]
    if start is None and script and script.endswith(".py") and not script.endswith("__main__.py"):
        starts.append(os.path.dirname(os.path.abspath(script)))
    for folder in map(os.path.abspath, starts):
        while not os.path.isfile(os.path.join(folder, CONFIG_FILE)):
            if folder == (folder := os.path.dirname(folder)):
                break
        else:
            return folder
    return os.path.abspath(starts[0])


def expose_helpers() -> None:
    """Let a script that runs alone, or a notebook, import its project's `lib.NAME`."""
    root = find_root()
    if root not in sys.path and os.path.isfile(os.path.join(root, CONFIG_FILE)):
        sys.path.append(root)


def _load_config(path: Path) -> dict[str, Any]:
    from dqmill.core import read_document

    config = read_document(path) if path.exists() else {}
    if not isinstance(config, dict):
        raise DqError("The config must be a JSON object, such as {}.", file=path)
    require_known("config", config.get(VERSION_FIELD), path)
    return config
