"""The example, built by `make` in a fresh clone, against the truth that its generator knows."""

import csv
import shutil
import sys
from collections import defaultdict

import datapackage
import openpyxl
import pytest

from projects import REPOSITORY, clone_of_working_tree, scripts_built

sys.path.insert(0, str(REPOSITORY / "scripts"))
from fiction.world import invent

# These tests share one build, so they stay on one worker.
pytestmark = pytest.mark.xdist_group("example")


@pytest.fixture(scope="module")
def built(tmp_path_factory, shell):
    folder = clone_of_working_tree(tmp_path_factory.mktemp("example") / "a clone")
    (folder.parent / "output").write_text(shell("make", "-j2", cwd=folder).stdout)
    return folder


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def table(folder, name):
    with open(folder / "data" / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def outputs(folder):
    files = [
        f
        for name in ("clean", "match", "score", "fuse")
        for f in (folder / "data" / name).iterdir()
    ]
    return {file.relative_to(folder): file.read_bytes() for file in files}


def person_ids(folder):
    hires = [row for row in table(folder, "fuse/event.csv") if row["kind"] == "officer_hire"]
    return {(row["agency"], row["badge"]): row["person_id"] for row in hires}


def test_each_person_has_one_id_of_their_own(built):
    ids, people = person_ids(built), defaultdict(set)
    for job in invent().jobs:
        people[ids[job.agency, job.badge]].add(job.person)
    found = {
        row["person_id"]: (
            row["first_name"],
            row["middle_name"],
            row["last_name"],
            row["birth_date"],
        )
        for row in table(built, "fuse/person.csv")
    }
    assert found == {i: (p.first, p.middle, p.last, str(p.born)) for i, (p,) in people.items()}
    assert len(people) == len({job.person for job in invent().jobs}) < len(ids)


def test_each_complaint_names_its_officer_or_nobody(built):
    ids = person_ids(built)
    *clear, unclear = invent().complaints
    truth = {
        (c.job.agency, c.case): (
            ids[c.job.agency, c.job.badge],
            str(c.received),
            c.allegation,
            c.finding,
        )
        for c in clear
    }
    truth[unclear.job.agency, unclear.case] = (
        "",
        str(unclear.received),
        unclear.allegation,
        unclear.finding,
    )
    assert truth == {
        (row["agency"], row["case_number"]): (
            row["person_id"],
            row["received_date"],
            row["allegation"],
            row["finding"],
        )
        for row in table(built, "fuse/allegation.csv")
    }


def test_careers_have_their_true_dates(built):
    truth = {
        (job.agency, job.badge, kind, str(day), job.rank)
        for job in invent().jobs
        for kind, day in (("officer_hire", job.hired), ("officer_left", job.left))
        if day
    }
    events = [row for row in table(built, "fuse/event.csv") if row["badge"]]
    assert {(e["agency"], e["badge"], e["kind"], e["date"], e["rank"]) for e in events} == truth


def test_a_fused_row_leads_back_to_its_line(built):
    rows = [
        r
        for r in table(built, "fuse/event.csv")
        if r["source_file"] == "raw/brackwater_so/roster.csv"
    ]
    lines = (built / "data/raw/brackwater_so/roster.csv").read_text("cp1252").splitlines()
    assert rows and all(lines[int(r["source_line"]) - 1].startswith(r["badge"]) for r in rows)


def test_make_ends_with_scores_workbooks_a_package_and_a_summary(built):
    scores = {row["file"]: int(row["score"]) for row in table(built, "score/scores.csv")}
    assert scores["raw/alder_pd/roster.xlsx"] < scores["raw/cinder_pd/roster.csv"] == 100
    book = openpyxl.load_workbook(built / "data/match/people.xlsx")
    assert {"Sample pairs", "All pairs", "Questions", "Decision"} <= set(book.sheetnames)
    package = datapackage.Package(str(built / "data/fuse/datapackage.json"), strict=True)
    rows = {resource.name: len(resource.read()) for resource in package.resources}
    summary = " ".join((built.parent / "output").read_text().split())
    assert sorted(rows) == ["allegation", "event", "person"]
    assert all(f"data/fuse/{name}.csv {count} rows" in summary for name, count in rows.items())


def test_a_fresh_make_leaves_git_and_dvc_clean(built, shell):
    assert shell("git", "status", "--porcelain", cwd=built).stdout == ""
    assert shell("dvc", "status", "--json", cwd=built).stdout.strip() == "{}"


def test_only_what_depends_on_an_edit_runs_again(copy, shell):
    assert scripts_built(shell("make", cwd=copy).stdout) == []
    script = copy / "clean/alder_pd_complaints.py"
    script.write_text(script.read_text().replace("write(complaints,", "write(complaints[1:],"))
    assert scripts_built(shell("make", cwd=copy).stdout) == [
        "clean/alder_pd_complaints.py",
        "fuse/allegation.py",
        "fuse/event.py",
        "match/people.py",
    ]


def test_datavalid_passes_until_a_row_is_broken(copy, shell):
    datavalid = (sys.executable, "-m", "datavalid", "--dir", "data")
    shell(*datavalid, cwd=copy)
    person = copy / "data/fuse/person.csv"
    person.write_text(person.read_text().replace("P000002", "P000001"))
    shell(*datavalid, cwd=copy, expect=1)


@pytest.mark.slow
def test_data_goes_through_dvc_to_another_clone(built, copy, shell, tmp_path):
    store, roster = tmp_path / "store", copy / "data/raw/alder_pd/roster.xlsx"
    original = roster.read_bytes()
    roster.unlink()
    assert "dvc checkout" in shell("make", cwd=copy, expect=2).stderr
    shell("dvc", "checkout", cwd=copy)
    assert roster.read_bytes() == original
    (copy / "data/raw/letter.txt").write_text("A new file.")
    shell("dvc", "remote", "modify", "store", "url", store, cwd=copy)
    shell("scripts/dvc_add.sh", cwd=copy)
    shell("git", "commit", "-am", "Add a letter", cwd=copy)
    shell("dvc", "push", cwd=copy)

    shell("git", "clone", copy, "other")
    other = tmp_path / "other"
    assert "dvc pull" in shell("make", cwd=other, expect=2).stderr
    shell("dvc", "pull", cwd=other)
    shell("make", cwd=other, env={"DQ_FORK": "0"})
    assert (other / "data/raw/letter.txt").read_text() == "A new file."
    assert outputs(other) == outputs(built)
    assert shell("git", "status", "--porcelain", cwd=other).stdout == ""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["alder_pd_roster", "fused_dataset"])
def test_the_notebooks_run_and_plot(built, name):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(built / "notebooks" / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": built / "notebooks"}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert any("image/png" in output for output in shown)


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_dqmill_builds_the_same_dataset(built, shell, tmp_path, route, monkeypatch):
    """The new environment borrows this one's packages, so that nothing is downloaded."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    shell(sys.executable, "-m", "venv", "--without-pip", "env")
    python, site = tmp_path / "env/bin/python", next(tmp_path.glob("env/lib/*/site-packages"))
    (site / "borrowed.pth").write_text(
        "\n".join(p for p in sys.path if p.endswith("site-packages"))
    )
    pip = (python, "-m", "pip", "--isolated", "--disable-pip-version-check")
    offline = ("--no-deps", "--no-index", "--no-build-isolation")
    source = f"git+{built.as_uri()}"
    if route == "wheel":
        shell(*pip, "wheel", *offline, "-w", tmp_path, built)
        source = next(tmp_path.glob("*.whl"))
    shell(*pip, "install", *offline, "--ignore-installed", source)
    assert str(site) in shell(python, "-c", "import dqmill; print(dqmill.__file__)").stdout

    stranger = {"PATH": "/usr/bin:/bin"}
    shell(tmp_path / "env/bin/dq", "init", "--example", "--folder_path", "example", env=stranger)
    shell("make", "-j2", cwd=tmp_path / "example", env=stranger)
    assert outputs(tmp_path / "example") == outputs(built)
    shell(tmp_path / "env/bin/dq", "init", "--folder_path", "empty", env=stranger)
    assert "dq new clean" in shell("make", cwd=tmp_path / "empty", env=stranger).stdout
