"""Make the example's raw files. `make` runs this only when data/raw is wholly absent.

Real projects have no such file: their raw files come from people, or from `dvc pull`.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from dqmill.scripts import Project, say
from fiction.agencies import write_files
from fiction.world import invent


def matches_pointers(project: Project) -> bool:
    """Put the files in DVC's cache, as `dvc pull` would, and see if they are the tracked ones."""
    pointers = {path: path.read_bytes() for path in project.data_dir.glob("*.pointers/**/*.dvc")}
    if not pointers or not (project.root / ".git").exists():
        return True
    try:
        commit = [sys.executable, "-m", "dvc", "commit", "--force", "--quiet", *map(str, pointers)]
        # It fails where a pointer names a file that the example does not make.
        if subprocess.run(commit, cwd=project.root).returncode:
            return False
        return all(path.read_bytes().split() == old.split() for path, old in pointers.items())
    finally:
        for path, old in pointers.items():
            path.write_bytes(old)


def make_raw(project: Project) -> None:
    raw, fetched = project.data_dir / "raw", project.data_dir / "fetched"
    partial = project.state_dir / "raw"
    shutil.rmtree(partial, ignore_errors=True)
    write_files(invent(), partial)
    made: list[Path] = [raw]
    if not fetched.exists():
        made.append(fetched)
        subprocess.run([sys.executable, "fetch/state_portal.py"], cwd=project.root, check=True)
    shutil.move(partial, raw)
    if not matches_pointers(project):
        for folder in made:
            shutil.rmtree(folder)
        sys.exit("DVC tracks other files than the example's own. Run `dvc pull` to get them.")
    say("Made the example's fictional raw files in data/raw.")


if __name__ == "__main__":
    make_raw(Project.find())
