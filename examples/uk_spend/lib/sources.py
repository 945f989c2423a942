"""Which tables the raw files hold, and which of their rows are payments."""

import zipfile

from dqmill import data, read
from dqmill.project import expand


def raw_tables():
    """Each table's name under data/, its path, its member if zipped, and why it is left out."""
    left_out = read(data("hand/left_out.csv")).set_index("file")["reason"]
    for path in expand(data("raw/*/*/*")):
        for member in _members(path):
            name = "/".join(filter(None, [*path.parts[-4:], member]))
            yield name, path, member, left_out.get(name)


def is_nil_return(frame):
    """A body with nothing to declare sends one row that says NIL throughout."""
    cells = frame.drop(columns=["source_file", "source_line"], errors="ignore")
    return cells.eq("NIL").all(axis="columns")


def _members(path):
    if path.suffix != ".zip":
        return [None]
    with zipfile.ZipFile(path) as archive:
        return sorted(archive.namelist())
