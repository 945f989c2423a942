import pandas as pd
import pytest

from projects import copying, script

IMPORTS = "import duckdb, os, pandas as pd, pyarrow.parquet as pq\nfrom pathlib import Path"


def writing(value, *before):
    return script(*before, f'data("clean/a").write_text(str({value}))', imports=IMPORTS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "reading"),
    [
        ("r.parquet", 'pd.read_parquet("r.parquet").n[0]'),
        ("data/raw/r.parquet", 'pd.read_parquet("data/raw/r.parquet").n[0]'),
        ("../r.parquet", 'pq.read_table("../r.parquet")["n"][0]'),
        ("../r.parquet", 'pd.read_parquet(Path.cwd().parent / "r.parquet").n[0]'),
        ("../r.parquet", 'pd.read_parquet("linked.parquet").n[0]'),
        ("../far/r.parquet", 'pd.read_parquet("linked/r.parquet").n[0]'),
        ("rates/part.parquet", 'pd.read_parquet("rates").n[0]'),
        ("my rates/r.parquet", """duckdb.sql("SELECT * FROM 'my rates/*.parquet'").fetchall()[0][0]"""),
        ("data/raw/r.parquet", 'duckdb.sql(open("lib/q.sql").read()).fetchall()[0][0]'),
        ("data/raw/r.parquet", 'pd.read_parquet("/".join(["data", "raw", "r.parquet"])).n[0]'),
        ("r.parquet", 'os.popen(f"{os.sys.executable} lib/helper.py").read().strip()'),
        ("r.parquet", 'duckdb.sql(data("hand/q.sql").read_text()).fetchall()[0][0]'),
    ],
)  # fmt: skip
def test_a_file_that_is_opened_out_of_sight_counts(project, dq, file, reading):
    def save(number):
        (project.root / file).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"n": [number]}).to_parquet(project.root / file)

    query = f"-- It's the rates.\nSELECT * FROM '{file}'"
    save(1)
    for link, target in {"linked.parquet": "../r.parquet", "linked": "../far"}.items():
        if f'"{link}' in reading:
            (project.root / link).symlink_to(target)
    project.write(
        {"lib/helper.py": "import pandas\nprint(pandas.read_parquet('r' + '.parquet').n[0])"}
    )
    project.write(
        {
            "notes.txt": "",
            "lib/q.sql": query,
            "data/hand/q.sql": query,
            "clean/a.py": writing(reading),
        }
    )
    project.make()
    assert project.write({"notes.txt": "edited"}).make() == []
    save(2)
    assert "which it looks at, changed" in dq("why").stdout
    project.make()
    assert project.read("data/clean/a") == "2"


@pytest.mark.parametrize("probe", ['Path("flag").exists()', 'os.path.isfile("fl" + "ag")'])
def test_a_file_that_a_script_looks_for_counts(either_mode, dq, probe):
    project = either_mode.write({"clean/a.py": writing(probe)})
    project.make()
    assert project.make() == []
    project.write({"flag": ""})
    assert "flag, which it looks for, is new" in dq("why").stdout
    project.make()
    assert project.read("data/clean/a") == "True"
    (project.root / "flag").unlink()
    project.make()
    assert project.read("data/clean/a") == "False"


def test_a_scripts_scratch_files_do_not_make_it_stale(project):
    text = writing(
        1,
        'os.path.exists("work") or os.mkdir("work")',
        'os.system("echo $$ >> work/log.txt")',
        'duckdb.connect("work/db.duckdb").execute("CREATE OR REPLACE TABLE t AS SELECT random()")',
    )
    project.write({"clean/a.py": text, "clean/b.py": text.replace("clean/a", "clean/b")})
    assert project.make() == project.make("-B") == ["clean/a.py", "clean/b.py"]
    assert project.make() == []


POOLED = """
import os, signal
from multiprocessing import Pool
from dqmill import data

def work(name):
    return open(name).read()

if __name__ == "__main__":
    with Pool(2) as pool:
        text = "".join(pool.map(work, [{name!r}]))
        {then}
    data("clean/a").write_text(text)
"""


def test_what_a_worker_reads_counts_or_is_refused(project):
    project.write(
        {"rate": "1", "data/raw/x": "", "clean/a.py": POOLED.format(name="rate", then="")}
    )
    project.make()
    project.write({"rate": "2"}).make()
    assert project.read("data/clean/a") == "2"
    project.write({"clean/a.py": POOLED.format(name="data/raw/x", then="")})
    assert "raw/x without declaring" in project.refusal()


def test_the_workers_of_a_killed_script_end_with_it(project):
    killed = POOLED.format(name="rate", then="os.kill(os.getpid(), signal.SIGKILL)")
    assert "ended by" in project.write({"rate": "1", "clean/a.py": killed}).refusal()
    assert project.write({"clean/a.py": POOLED.format(name="rate", then="")}).make() == [
        "clean/a.py"
    ]


@pytest.mark.parametrize(
    ("value", "change", "then"),
    [
        ('open(".env").read()', {".env": "B"}, "B"),
        ('(data("raw/a").read_text(), len(os.listdir("data/raw")))[1]', {"data/raw/b": ""}, "2"),
        ('os.popen("ls data/raw | wc -l").read().strip()', {"data/raw/b": ""}, "2"),
    ],
)
def test_a_listing_and_a_file_of_variables_count(project, value, change, then):
    text = script(f'data("clean/a").write_text(str({value}))', imports="import os")
    project.write({".env": "A", "data/raw/a": "", "clean/a.py": text}).make()
    project.write(change).make()
    assert project.read("data/clean/a") == then


def test_a_missing_input_stops_only_what_needs_it(project):
    for name in "abc":
        project.write({f"clean/{name}.py": script(f'data("clean/{name}").write_text(data("raw/{name}").read_text())')})  # fmt: skip
    project.write({"data/raw/b": "1", "data/raw/c": "2"})
    assert "raw/a does not exist" in project.refusal() and project.built_files() == {}
    assert project.make("data/clean/b") == ["clean/b.py"]
    project.refusal("-k")
    assert project.read("data/clean/c") == "2"


def test_a_file_that_is_written_only_before_an_exception_is_no_output(project):
    text = script('if data("raw/a").read_text():\n        data("why.txt").write_text("x")\n        raise ValueError("odd")', 'data("clean/a").write_text("1")')  # fmt: skip
    assert project.write({"data/raw/a": "", "clean/a.py": text}).make() == ["clean/a.py"]
    assert "ValueError: odd" in project.write({"data/raw/a": "x"}).refusal()


SPAWNED = """
import multiprocessing, os
from dqmill import data

def work(name):
    return os.environ.get(name, "A")

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        data("clean/a").write_text(pool.apply(work, ["YE" + "AR"]))
"""


def plainly(value, *before):
    imports = "import glob, os, subprocess, tempfile\nfrom pathlib import Path"
    return script(*before, f'data("clean/a").write_text(str({value}).strip())', imports=imports)


@pytest.mark.parametrize(
    "text",
    [
        plainly('os.environ.get("".join(["YE", "AR"]), "A")'),
        plainly('os.environb.get(b"YEAR", b"A").decode()'),
        plainly('os.path.expandvars("$YEAR").replace("$YEAR", "A")'),
        plainly('max(["A", *(v for k, v in os.environ.items() if k.startswith("YEA"))])'),
        plainly('subprocess.check_output("echo ${YEAR:-A}", shell=True, text=True)'),
        SPAWNED,
    ],
)
def test_a_variable_counts_though_the_script_never_spells_it(project, text):
    project.write({"clean/a.py": text}).make()
    project.environment |= {"TERM_SESSION_ID": "another window"}
    assert project.make("-j2") == []
    assert project.read("data/clean/a") == "A"
    project.make("YEAR=B")
    assert project.read("data/clean/a") == "B"


@pytest.mark.parametrize(
    ("value", "file"),
    [
        ('os.popen("sh lib/look.sh").read()', "data/hand/extra"),
        ('"AB"[not subprocess.call(["test", "-f", "data/hand/extra"])]', "data/hand/extra"),
        ('os.popen("ls clean | grep -x B || echo A").read()', "clean/B"),
        ('getattr(os, "po" + "pen")("cat rate").read()', "rate"),
        ('"AB"[bool(glob.glob("flag"))]', "flag"),
        ('"AB"[any(Path("rates").glob("*.csv"))]', "rates/new.csv"),
        ('"AB"[os.access("flag", os.R_OK)]', "flag"),
        ('"AB"[os.path.getsize("empty")]', "empty"),
        ('"AB"[os.stat("empty").st_size]', "empty"),
        ('Path(".settings/rate").read_text()', ".settings/rate"),
        ('subprocess.check_output(["cat", ".settings/rate"], text=True)', ".settings/rate"),
        ('subprocess.check_output(["cat", Path.cwd().parent / "rate"], text=True)', "../rate"),
    ],
)
def test_what_is_looked_for_hidden_or_outside_counts(project, value, file):
    files = dict.fromkeys(["rate", "../rate", ".settings/rate", "data/hand/other"], "A")
    files |= {"empty": "", "lib/look.sh": "cat data/hand/extra 2>/dev/null || echo A"}
    project.write({**files, "clean/a.py": plainly(value)})
    assert project.make() == ["clean/a.py"] and project.read("data/clean/a") == "A"
    assert project.make() == []
    project.write({file: "B"}).make()
    assert project.read("data/clean/a") == "B"


def test_a_tool_that_works_in_a_temporary_folder_reruns_only_for_its_input(project):
    text = plainly(
        "text",
        """
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["cp", data("raw/a"), f"{folder}/copy"])
            text = Path(folder, "copy").read_text()
        """,
    )
    assert project.write({"data/raw/a": "A", "clean/a.py": text}).make() == ["clean/a.py"]
    assert project.write({"data/raw/b": "", "notes.txt": ""}).make() == []
    assert project.write({"data/raw/a": "B"}).make() == ["clean/a.py"]


def test_an_idle_make_still_sees_what_the_makefile_exports(project):
    files = {"clean/a.py": plainly('os.getenv("YEAR")'), "fuse/b.py": copying("clean/a", "fuse/b")}
    rules = "\nexport YEAR = $(shell cat year)\nold: export YEAR = 1999\nold: data/fuse/b\n"
    project.write({**files, "year": "2020", "Makefile": project.read("Makefile") + rules})
    for goals, year in [((), "2021"), (("old",), "1999"), (("-j2",), "2021")]:
        project.make(), project.make()
        project.write({"year": "2021"}).make(*goals)
        assert project.read("data/fuse/b") == year
        project.write({"year": "2020"})
