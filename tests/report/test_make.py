import shutil
from zipfile import ZipFile

import pytest

from projects import copying, script
from report.pages import LOCAL, sections, words

SCHEMA = "files: {fuse/a.csv: {schema: a}}\nschemas: {a: {columns: [{name: id, unique: true}]}}"


def files():
    return {path.name: path.stat().st_ino for path in LOCAL.iterdir()}


@pytest.fixture
def built(project):
    for name in "ab":
        project.write({f"data/raw/{name}.csv": "id\n1\n"})
        project.write({f"fuse/{name}.py": copying(f"raw/{name}.csv", f"fuse/{name}.csv")})
    project.make()
    return project


def test_a_failed_build_still_names_its_report(full):
    assert "The report is .dq/report/index.html" in full.said
    assert "Review 1 doubtful pair " in full.said


def test_only_the_pages_that_changed_are_written_again(built):
    assert sections(LOCAL) == ["index", "tables", "pipeline"]
    before = files()
    built.write({"data/raw/a.csv": "id\n1\n2\n"}).make()
    changed = {name[:7] for name, inode in files().items() if inode != before[name]}
    assert changed == {"index.h", "tables.", "table-a", "pipelin"}
    assert "2 rows" in words(LOCAL, "table-a*")


def test_an_idle_make_leaves_the_report_alone_until_it_is_deleted(built):
    before = files()
    built.make()
    assert built.output("--dry-run").startswith("cat .dq/idle.txt")
    assert files() == before
    for remove in ((LOCAL / "tables.html").unlink, lambda: shutil.rmtree(LOCAL)):
        remove()
        assert built.make() == []
        assert files().keys() == before.keys()


def test_profiles_wait_for_dq_report_and_never_outlive_their_table(built, dq):
    assert "distinct" not in words(LOCAL, "table-a*")
    dq("report")
    built.write({"data/raw/a.csv": "id\n1\n2\n"}).make()
    assert "distinct" not in words(LOCAL, "table-a*")
    assert "1 distinct" in words(LOCAL, "table-b*")


@pytest.mark.slow
def test_the_verdict_follows_the_checks_and_says_when_it_is_old(built, dq):
    built.write({"data/datavalid.yml": SCHEMA}).make()
    assert "The data passes every check" in words(LOCAL, "index")
    built.write({"data/raw/a.csv": "id\n1\n1\n"})
    dq("report")
    assert "Files have changed since the data passed" in words(LOCAL, "index")
    built.refusal()
    assert "The data fails its checks" in words(LOCAL, "index")
    assert "Newly failing 1 result" in words(LOCAL, "index")
    built.write({"data/datavalid.yml": "files: ["}).refusal()
    assert "The checks could not run" in words(LOCAL, "index")
    (built.root / "data/datavalid.yml").unlink()
    built.make()
    assert "checks" not in sections(LOCAL)


def test_a_report_that_cannot_be_written_does_not_fail_the_build(built):
    shutil.rmtree(LOCAL)
    LOCAL.write_text("in the way")
    assert "The report was not written" in built.output()
    LOCAL.unlink()
    assert "The report is" in built.output()


def test_a_large_graph_is_drawn_by_folder(project, dq):
    project.write({"data/raw/a.csv": "id\n1\n"})
    project.write({f"clean/s{n}.py": copying("raw/a.csv", f"clean/{n}.csv") for n in range(100)})
    project.write({"fuse/a.py": copying("clean/7.csv", "fuse/a.csv")})
    dq("report")
    assert "clean · out of date 100 scripts fuse · out of date a" in words(LOCAL, "pipeline")


def test_a_table_without_rules_is_not_said_to_pass(built):
    built.write({"data/datavalid.yml": SCHEMA}).make()
    assert "passes every check, but 1 table has none" in words(LOCAL, "index*")
    assert "b.csv. Describe each" in words(LOCAL, "index*")


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["1 / 0", "def ("])
def test_a_failed_build_is_never_said_to_pass(built, dq, fault):
    built.write({"data/datavalid.yml": SCHEMA}).make()
    good = built.read("fuse/b.py")
    built.write({"fuse/b.py": f"{good}\n{fault}\n"}).refusal()
    dq("report", "--public", "-o", "site")
    for folder in (LOCAL, "site"):
        assert "The build failed in fuse/b.py" in words(folder, "index")
        assert "passes every check" not in words(folder, "index") + words(folder, "checks")
    built.write({"fuse/b.py": good}).make()
    assert "failed" not in words(LOCAL, "index")


def test_rows_add_up_and_only_true_faults_are_remarked_on(project):
    body = """
        people = read(data("raw/a.csv")).pipe(correct, data("hand/days.csv"), "day", errors="keep")
        people = convert(people, parse_dates, "day", errors="blank")
        write(people[people["id"] != "3"], data("fuse/a.csv"))
        write(read(data("hand/days.csv")), data("fuse/days.csv"))
    """
    imports = (
        "from dqmill import read, write\nfrom dqmill.clean import convert, correct, parse_dates"
    )
    project.write(
        {
            "fuse/a.py": script(body, imports=imports),
            "data/raw/a.csv": "id,day\n1,2020-01-31\n,\n2,soon\n3,2020-02-01\n",
            "data/hand/days.csv": "value,standard\nnever,2020-01-01\n",
        }
    ).make()
    assert (
        "2 rows to fuse/a.csv; 1 row to fuse/days.csv. 1 cell of day cannot be read as a date: "
        "left blank. 1 row of days.csv matched no value. 4 1 1 or in another file 2"
    ) in (said := words(LOCAL, "pipeline"))
    good = project.read("fuse/a.py")
    project.write({"fuse/a.py": f"1 / 0\n{good}"}).refusal()
    assert project.write({"fuse/a.py": good}).make() == []
    assert words(LOCAL, "pipeline") == said


def test_members_of_an_archive_that_look_alike_each_count(project):
    body = """
        both = [read(data("raw/a.zip"), member=name) for name in ("x.csv", "y.csv")]
        write(both[0], data("fuse/a.csv"))
    """
    project.write({"fuse/a.py": script(body, imports="from dqmill import read, write")})
    (project.root / "data/raw").mkdir(parents=True, exist_ok=True)
    with ZipFile(project.root / "data/raw/a.zip", "w") as archive:
        for name in "xy":
            archive.writestr(f"{name}.csv", f"id,name\n1,{name}\n,\n2,{name}\n")
    project.make()
    assert "6 2 2 2" in words(LOCAL, "pipeline")
    assert "raw/a.zip: y.csv blank row: 1 3 1" in words(LOCAL, "step-*")
