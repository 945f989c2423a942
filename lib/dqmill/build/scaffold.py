"""Writes a new project, or the first lines of a new script."""

import re
import shutil
import sys
from pathlib import Path

from dqmill.build.layout import STAGES
from dqmill.core import DqError, write_whole
from dqmill.project import Project

EVERY_PROJECT = [
    "Makefile",
    ".gitattributes",
    ".gitignore",
    ".dvcignore",
    ".dvc/.gitignore",
    ".dvc/config",
    "data/.gitignore",
    "scripts/dvc_add.sh",
    "scripts/edit_fr_table.py",
    "scripts/extract_tables_from_doc.py",
    "scripts/split_pdf.py",
    "scripts/write_deps.py",
]
EXAMPLE = [
    *STAGES,
    "checks",
    "notebooks",
    "dq_config.json",
    "data/datavalid.yml",
    "data/hand",
    "data/ledger",
    "lib/columns.py",
    "lib/officers.py",
    "scripts/make_raw.py",
    "scripts/fiction",
]
PYTHON_NOTE = ".dq-python"
_LITTER = {"__pycache__", ".ipynb_checkpoints", "inbox"}


def write_project(project: Project, example: bool) -> tuple[list[Path], list[Path]]:
    """The files written, and those left as they were because they exist and differ."""
    from dqmill.build.automation import WORKFLOW, requirements, workflow

    if example and project.data_dir != project.root / "data":
        raise DqError(
            "The example keeps its files in data/, but this config names another folder.",
            file=project.config_file,
            advice="Write the example into an empty folder, with --folder_path.",
        )
    source = _template_folder()
    written, kept = [], []
    for name in template_files(source, example):
        file = source / name
        in_data = name.parts[0] == "data"
        target = project.data_dir.joinpath(*name.parts[1:]) if in_data else project.root / name
        if not target.exists():
            write_whole(target, file.read_bytes())
            shutil.copymode(file, target)
            written.append(target)
        elif target.read_bytes() != file.read_bytes():
            kept.append(target)
    if not example:
        for folder in (*STAGES, "checks", "lib", "notebooks"):
            (project.root / folder).mkdir(exist_ok=True)
        for folder in ("raw", "hand"):
            (project.data_dir / folder).mkdir(parents=True, exist_ok=True)
    for relative, text in (("requirements.txt", requirements), (WORKFLOW, workflow)):
        if not (project.root / relative).exists():
            write_whole(project.root / relative, text())
            written.append(project.root / relative)
    note = project.root / PYTHON_NOTE
    if not note.exists() or not Path(note.read_text().rstrip("\n")).exists():
        write_whole(note, f"{sys.executable}\n")
    return written, kept


def template_file(name: str) -> Path:
    return _template_folder() / name


def _template_folder() -> Path:
    """A wheel holds a copy of these files. A checkout is the original."""
    package = Path(__file__).parent.parent
    return package / "template" if (package / "template").is_dir() else package.parent.parent


def template_files(source: Path, example: bool) -> list[Path]:
    listed = [source / name for name in ([*EVERY_PROJECT, *EXAMPLE] if example else EVERY_PROJECT)]
    found = [file for path in listed for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    names = [file.relative_to(source) for file in found]
    return [name for name in names if _LITTER.isdisjoint(name.parts)]


SCRIPT_TEMPLATES = {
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


def require_script_name(name: str) -> None:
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


def new_script(project: Project, stage: str, name: str) -> Path:
    name = name.removesuffix(".py")
    require_script_name(name)
    path = project.root / stage / f"{name}.py"
    if path.exists():
        raise DqError("This script exists already.", file=path, advice="Choose another name.")
    write_whole(path, SCRIPT_TEMPLATES[stage].format(name=name))
    return path
