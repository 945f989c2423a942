"""Whether git holds a file, which may be missing from the disk."""

import subprocess
from pathlib import Path


def is_committed(path: Path) -> bool:
    folder = next(parent for parent in path.absolute().parents if parent.is_dir())
    name = path.absolute().relative_to(folder).as_posix()
    try:
        asked = ["git", "cat-file", "-e", f"HEAD:./{name}"]
        return subprocess.run(asked, cwd=folder, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False
