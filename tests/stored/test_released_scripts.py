"""A project keeps the Makefile and the scripts that 0.2.0 gave it, and programs keep its names."""

import shutil
import sys
from pathlib import Path

import pypdfium2
import pytest

from projects import REPOSITORY, Workspace, copying

RELEASED = Path(__file__).with_name("scripts_0_2_0")
NAMES = Path(__file__).with_name("names_0_2_0.txt").read_text().split()


@pytest.fixture
def project(tmp_path):
    workspace = Workspace(tmp_path / "project")
    shutil.copytree(RELEASED, workspace.root, dirs_exist_ok=True)
    return workspace


def test_make_builds_idles_rebuilds_and_cleans(project):
    project.write({"data/raw/a.txt": "one", "clean/a.py": copying("raw/a.txt", "clean/a.txt")})
    assert project.make() == ["clean/a.py"]
    assert project.make() == []
    project.write({"data/raw/a.txt": "another"})
    assert project.make() == ["clean/a.py"]
    assert project.built_files() == {"data/clean/a.txt": b"another"}
    project.output("clean")
    assert project.built_files() == {}


def test_the_pdf_scripts_run(project, shell):
    document = pypdfium2.PdfDocument.new()
    document.new_page(200, 200)
    document.save(project.root / "one.pdf")
    shell(sys.executable, "scripts/split_pdf.py", "one.pdf", "pages", cwd=project.root)
    assert (project.root / "pages/0000.pdf").exists()
    for name, word in (("edit_fr_table", "TABLE_TAG"), ("extract_tables_from_doc", "DOC_URL")):
        assert word in shell(sys.executable, f"scripts/{name}.py", "-h", cwd=project.root).stdout


def test_the_example_makes_its_raw_files(project, shell):
    shutil.copytree(REPOSITORY / "scripts/fiction", project.root / "scripts/fiction")
    (project.root / "data/fetched").mkdir(parents=True)
    said = shell(sys.executable, "scripts/make_raw.py", cwd=project.root).stderr
    assert "fictional raw files" in said
    assert list((project.root / "data/raw").rglob("*.csv"))


def test_public_data_is_copied_only_from_a_folder_that_was_named(project, tmp_path):
    scripts = project.root / "scripts"
    (scripts / "make_raw_from_public.py").replace(scripts / "make_raw.py")
    project.environment.pop("DQ_PUBLIC_DATA", None)
    assert "make SOURCE=" in project.refusal()
    (tmp_path / "trips.csv").write_text("id\n1\n")
    project.output(f"SOURCE={tmp_path}")
    assert project.read("data/raw/trips.csv") == "id\n1\n"


def test_every_name_in_its_docs_resolves(shell):
    """In a new process, where no other test has loaded the modules. Airflow has its own tests."""
    program = "import pkgutil, sys; print(len([pkgutil.resolve_name(n) for n in sys.argv[1:]]))"
    assert int(shell(sys.executable, "-c", program, *NAMES).stdout) == len(NAMES)
