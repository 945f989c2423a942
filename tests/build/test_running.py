import gzip
import re
import sys
from textwrap import dedent

import pytest

from projects import copying, script, wait_until


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('open("data/raw/b").read()', "clean/a.py, line 5: The script uses raw/b without declaring it"),
        ('list(map(data, ["raw/b"]))', "clean/a.py, line 5: The script uses raw/b without declaring it"),
        ('open("data/clean/b", "w")', "clean/a.py, line 5: The script writes clean/b"),
        ('open("data/raw/a", "w")', "clean/a.py, line 5: The script writes raw/a"),
        ('import os; os.remove("data/raw/a")', "clean/a.py, line 5: The script writes raw/a"),
        ('try: open("data/raw/b")\nexcept: pass', "clean/a.py, line 5: The script uses raw/b"),
        ('if False: data("clean/b").write_text("")', "line 5: The script ended without writing data/clean/b"),
        ("import os; os._exit(0)", "ended abruptly"),
        ("import os; os.kill(os.getpid(), 9)", "clean/a.py: The script was ended by"),
    ],
)  # fmt: skip
def test_a_script_is_held_to_what_it_declares(project, code, message):
    first = 'data("clean/a").write_text(data("raw/a").read_text())'
    project.write({"data/raw/a": "a", "data/raw/b": "b", "clean/a.py": script(first, code)})
    assert message in project.refusal()
    assert project.built_files() == {}
    assert project.read("data/raw/a") == "a"


def test_a_failure_shows_the_scripts_own_traceback(either_mode):
    either_mode.write(
        {
            "lib/h.py": "def f():\n    return 1 / 0",
            "clean/a.py": script("f()", imports="from lib.h import f"),
        }
    )
    lines = either_mode.refusal().splitlines()
    frames = [line.split("/")[-2:] for line in lines if line.startswith("  File")]
    assert frames == [["clean", 'a.py", line 4, in <module>'], ["lib", 'h.py", line 2, in f']]
    assert "ZeroDivisionError: division by zero" in lines


def test_a_script_runs_as_it_would_alone(either_mode):
    body = """
        import atexit, os, pickle, sys
        import numpy
        unclosed = open(data("clean/NAME"), "w")
        atexit.register(unclosed.write, "bye")
        facts = [hash("a"), sys.argv[1:], os.environ["SETTING"], pickle.loads(pickle.dumps(f))()]
        unclosed.write(f"{numpy.random.random()} {facts} ")
    """
    for name in "ab":
        code = script(body.replace("NAME", name), imports="def f(): return 7")
        either_mode.write({f"clean/{name}.py": code})
    either_mode.make("SETTING=on")
    a, b = (either_mode.read(f"data/clean/{name}").split(" ", 1) for name in "ab")
    assert a[0] != b[0]
    assert a[1] == b[1]
    assert a[1].endswith("[], 'on', 7] bye")


@pytest.mark.parametrize(
    "leaving",
    [
        'file = gzip.open(data("clean/a"), "wt")\nfile.write("last")',
        'def keeper(file):\n    with file:\n        yield file.write("last")\n'
        'pandas.kept = keeper(gzip.open(data("clean/a"), "wt"))\nnext(pandas.kept)',
    ],
)
def test_what_a_script_leaves_open_is_closed_as_it_ends(project, leaving):
    project.write({"clean/a.py": script(leaving, imports="import gzip, pandas")}).make()
    assert gzip.decompress((project.root / "data/clean/a").read_bytes()) == b"last"


def test_a_script_also_runs_without_make(project, shell):
    imports = "import deba\nfrom lib.h import N"
    project.write(
        {
            "lib/h.py": "N = '1'",
            "clean/a.py": script('deba.data("clean/a").write_text(N)', imports=imports),
        }
    )
    shell("python", "clean/a.py")
    assert project.read("data/clean/a") == "1"


def test_parallel_scripts_overlap_but_their_text_does_not(project):
    body = """
        import os, time
        print("{me} starts", flush=True)
        open("{me}.started", "w").close()
        while not os.path.exists("{other}.started"): time.sleep(0.01)
        print("{me} ends", flush=True)
    """
    for me, other in ("ab", "ba"):
        project.write({f"clean/{me}.py": script(body.format(me=me, other=other))})
    text = project.output("-j2")
    assert "a starts\na ends\nbuilt    clean/a.py" in text
    assert "b starts\nb ends\nbuilt    clean/b.py" in text


def test_keep_going_builds_what_does_not_need_the_failure(project):
    project.write(
        {
            "data/raw/a": "a",
            "clean/a.py": copying("raw/a", "clean/a", "1 / 0"),
            "clean/b.py": copying("raw/a", "clean/b"),
            "fuse/a.py": copying("clean/a", "fuse/a"),
        }
    ).refusal("-k")
    assert project.built_files() == {"data/clean/b": b"a"}


@pytest.mark.parametrize("name", ["data/datavalid.yaml", "datavalid.yaml"])
def test_a_misplaced_file_of_rules_stops_the_build(project, name):
    project.write({"data/raw/a": "n\n1\n", "clean/a.py": copying("raw/a", "clean/a.csv")}).make()
    project.write({name: "files: {clean/a.csv: {schema: s}}\nschemas: {s: {}}"})
    assert "It belongs at data/datavalid.yml" in project.refusal()
    (project.root / name).rename(project.root / "data/datavalid.yml")
    project.make()


def test_dq_check_says_that_the_build_is_stale(project, dq):
    project.write(
        {
            "data/raw/a": "n\n1\n",
            "fuse/a.py": copying("raw/a", "fuse/a.csv"),
            "checks/s.yml": "fields: [{name: n, type: integer}]\ntables: fuse/a.csv",
        }
    ).make()
    assert dq("check").stderr == ""
    project.write({"data/raw/a": "n\nx\n"})
    result = dq("check", "--json")
    assert (result.exit_code, "The build is stale" in result.stderr) == (0, True)


def test_an_idle_make_loads_only_the_short_way_out(project):
    project.write({"data/raw/a.txt": "a", "clean/a.py": copying("raw/a.txt", "clean/a.txt")})
    project.make()
    project.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    # A file that changed a moment ago keeps the build from idling.
    wait_until(lambda: "dqmill.build.session" not in project.output())
    loaded = set(re.findall(r"\| +([\w.]+)$", project.output(), re.MULTILINE))
    assert "dqmill.build.idle" in loaded
    assert not loaded & {"numpy", "pandas", "pyarrow", "duckdb", "click", "jinja2", "ast"}


@pytest.mark.skipif(sys.platform != "linux", reason="scripts are forked only on Linux")
def test_a_forked_script_finds_its_imports_loaded_and_no_duckdb(project):
    imports = """
        import sys
        LOADED = [name for name in ("duckdb", "pandas", "pyarrow") if name in sys.modules]
        from dqmill import read, write
        from dqmill.clean import convert, parse_dates
        from dqmill.tables import profile
    """
    body = 'data("clean/a.txt").write_text(" ".join(LOADED))'
    project.write({"clean/a.py": script(body, imports=dedent(imports))})
    project.make()
    assert project.read("data/clean/a.txt") == "pandas pyarrow"


def test_always_make_is_found_after_a_long_option(project):
    project.write({"data/raw/a": "a", "clean/a.py": copying("raw/a", "clean/a")}).make()
    assert project.make("-I", "Bob", "NAME=Bob") == []
    assert project.make("--no-print-directory", "-B") == ["clean/a.py"]
    # As Make 3.81 spells them.
    project.write({"Makefile": "MAKEFLAGS := --no-print-directory -B\n" + project.read("Makefile")})
    assert project.make() == ["clean/a.py"]
