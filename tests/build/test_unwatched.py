import pandas as pd
import pytest

from projects import script

IMPORTS = "import duckdb, os, pandas as pd, pyarrow.parquet as pq\nfrom pathlib import Path"


def writing(value, *before):
    return script(*before, f'data("clean/a").write_text(str({value}))', imports=IMPORTS)


@pytest.mark.parametrize(
    ("file", "reading"),
    [
        ("r.parquet", 'pd.read_parquet("r.parquet").n[0]'),
        ("data/raw/r.parquet", 'pd.read_parquet("data/raw/r.parquet").n[0]'),
        ("../r.parquet", 'pq.read_table("../r.parquet")["n"][0]'),
        ("rates/part.parquet", 'pd.read_parquet("rates").n[0]'),
        ("my rates/r.parquet", """duckdb.sql("SELECT * FROM 'my rates/*.parquet'").fetchall()[0][0]"""),
        ("data/raw/r.parquet", 'duckdb.sql(open("lib/q.sql").read()).fetchall()[0][0]'),
        ("r.parquet", 'duckdb.sql(data("hand/q.sql").read_text()).fetchall()[0][0]'),
    ],
)  # fmt: skip
def test_a_file_that_a_text_names_counts(project, dq, file, reading):
    def save(number):
        (project.root / file).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"n": [number]}).to_parquet(project.root / file)

    query = f"-- It's the rates.\nSELECT * FROM '{file}'"
    save(1)
    project.write({"lib/q.sql": query, "data/hand/q.sql": query, "clean/a.py": writing(reading)})
    project.make()
    assert project.write({"notes.txt": ""}).make() == []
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
