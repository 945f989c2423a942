"""The first lines of a new script, for `dq new`."""

import re
import sys
from pathlib import Path

from dqmill.core import DqError, write_whole
from dqmill.project import Project

STARTERS = {
    "fetch": """\
from dqmill import data
from dqmill.fetch import fetch

# Each file's name, and the URL or local path that it comes from.
SOURCES: dict[str, str] = {{}}

if __name__ == "__main__":
    fetch(SOURCES, data("fetched/{name}"))
""",
    "clean": """\
from dqmill import data, read, write
from dqmill.clean import snake_case_columns

if __name__ == "__main__":
    table = read(data("raw/{name}.csv"), trace=True).pipe(snake_case_columns)
    write(table, data("clean/{name}.csv"))
""",
    "match": """\
from dqmill import data, read, write
from dqmill.match import link

if __name__ == "__main__":
    left = read(data("clean/left.csv"))
    right = read(data("clean/right.csv"))
    matches = link(left, right, id="id")
    matches.save_pairs_to_excel(data("match/{name}.xlsx"))
    write(matches.pairs, data("match/{name}.csv"))
""",
    "score": """\
from dqmill import data, write
from dqmill.score import score_files

if __name__ == "__main__":
    write(score_files(data("raw/**")), data("score/{name}.csv"))
""",
    "fuse": """\
from dqmill import data, write
from dqmill.fuse import stack

if __name__ == "__main__":
    table = stack(data("clean/*.csv"))
    write(table, data("fuse/{name}.csv"))
""",
}


def start_script(project: Project, stage: str, name: str) -> Path:
    name = name.removesuffix(".py")
    if (
        not re.fullmatch(r"[^\W_][\w-]*", name)
        or name.startswith("test_")
        or name.endswith("_test")
    ):
        raise DqError(
            f'"{name}" cannot name a script.',
            advice="Use letters, digits, - and _, as in harbor_pd_roster, and no test_ or _test.",
        )
    if name in sys.stdlib_module_names or name in ("dqmill", "lib", "numpy", "pandas"):
        raise DqError(
            f"A script named {name}.py would hide the Python module of that name.",
            advice=f"Choose another name, such as {name}_table.",
        )
    path = project.root / stage / f"{name}.py"
    if path.exists():
        raise DqError("This script exists already.", file=path, advice="Choose another name.")
    write_whole(path, STARTERS[stage].format(name=name))
    return path
