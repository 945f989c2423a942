import os
import py_compile
import shutil

import pytest

from projects import copying, script

HELPERS = """
    MARK = "!"

    def shout(text):
        return text.upper() + MARK

    def whisper(text):
        return text.lower()
"""


@pytest.fixture
def built(project):
    project.write(
        {
            "lib/h.py": HELPERS,
            "data/raw/a": "a",
            "data/raw/b": "B",
            "clean/a.py": copying("raw/a", "clean/a", "shout(text)", "from lib.h import shout"),
            "clean/b.py": copying("raw/b", "clean/b", "h.whisper(text)", "from lib import h"),
            "fuse/all.py": script(
                'text = "".join(p.read_text() for p in expand(data("clean/*")))',
                'data("fuse/all").write_text(text)',
            ),
        }
    )
    assert project.make("-j2") == ["clean/a.py", "clean/b.py", "fuse/all.py"]
    assert project.read("data/fuse/all") == "A!b"
    return project


def test_touches_comments_and_layout_run_nothing(built):
    assert "Nothing to do: 3 scripts up to date." in built.output()
    for path in built.root.rglob("*"):
        os.utime(path)
    built.edit("clean/a.py", "if __name__", "# A comment.\n\nif   __name__")
    built.edit("lib/h.py", "def whisper", "import re\n\ndef new(): pass\n\ndef whisper")
    assert built.make() == []


def test_an_edit_with_the_same_output_goes_no_further(built):
    built.edit("clean/a.py", "shout(text)", "shout(text.strip())")
    assert built.make() == ["clean/a.py"]


def test_a_helper_edit_reruns_only_the_scripts_that_reach_it(built, dq):
    built.edit("lib/h.py", '"!"', '"?"')
    assert dq("why").stdout.splitlines() == [
        "clean/a.py",
        "  lib/h.py changed: MARK",
        "fuse/all.py",
        "  waits for clean/a.py, and reruns only if clean/* changes",
    ]
    assert dq("why", "data/clean/b").stdout == "data/clean/b is up to date.\n"
    assert dq("why", "data/clean/c").exit_code == 2
    assert built.make() == ["clean/a.py", "fuse/all.py"]
    assert built.read("data/fuse/all") == "A?b"
    assert dq("why").stdout == "Everything is up to date.\n"


def test_new_data_counts_whatever_its_size_and_time(built, dq):
    raw = built.root / "data/raw/a"
    before = raw.stat()
    raw.write_text("z")
    os.utime(raw, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "input raw/a changed" in dq("why", "data/fuse/all").stdout
    assert built.make() == ["clean/a.py", "fuse/all.py"]


def test_a_deleted_or_edited_output_is_rebuilt_alone(built):
    (built.root / "data/clean/a").unlink()
    assert built.make() == ["clean/a.py"]
    built.write({"data/clean/b": "by hand"})
    assert built.make() == ["clean/b.py"]
    assert built.read("data/fuse/all") == "A!b"


def test_a_script_that_is_gone_leaves_nothing_for_a_glob(built):
    (built.root / "clean/b.py").unlink()
    built.write({"data/clean/stray": "never built"})
    assert built.make() == ["fuse/all.py"]
    assert built.built_files() == {"data/clean/a": b"A!", "data/fuse/all": b"A!"}
    assert built.read(".dq/displaced/clean/stray") == "never built"


def test_one_output_by_name_and_a_users_own_rule(built):
    built.write({"data/raw/a": "x", "data/raw/b": "y"})
    assert built.make("data/clean/a") == ["clean/a.py"]
    built.write({"Makefile": built.read("Makefile") + "copy: data/fuse/all\n\tcp $< $@\n"})
    assert built.make("copy") == ["clean/b.py", "fuse/all.py"]
    assert built.read("copy") == "X!y"


def test_a_users_rule_may_run_make_again(built):
    built.write(
        {"data/raw/a": "x", "Makefile": built.read("Makefile") + "nested:\n\t$(MAKE) all\n"}
    )
    assert built.make("nested") == ["clean/a.py", "fuse/all.py"]


def test_a_helper_that_can_no_longer_be_imported_fails_its_users(built):
    built.edit("lib/h.py", "MARK = ", "import no_such_package\nMARK = ")
    assert "No module named 'no_such_package'" in built.refusal()


def test_a_dry_run_changes_nothing_and_always_make_runs_all(built):
    built.write({"data/raw/a": "x"})
    assert built.make("-n") == []
    assert built.read("data/clean/a") == "A!"
    assert len(built.make("-B")) == 3


def test_a_copy_of_a_project_looks_at_its_own_files(built, tmp_path):
    built.make()
    built.root = shutil.copytree(built.root, tmp_path / "copy")
    built.write({"data/raw/b": "C"})
    assert built.make() == ["clean/b.py", "fuse/all.py"]


@pytest.mark.parametrize(
    ("helper", "imports", "change"),
    [
        ("N = 1\ndef f(): return N", "from lib.h import *", "f()"),
        ("N = 1", "from lib import h", 'getattr(h, "N")'),
        ('N = 1\ndef f(): return globals()["N"]', "from lib.h import f", "f()"),
        ('T = {}\nT["n"] = 1', "from lib.h import T", 'T["n"]'),
        ("T = []\ndef add(f): T.append(f())\n@add\ndef one(): return 1", "from lib.h import T", "T[0]"),
        ("N = 1\ndef f(N=N): return N", "from lib.h import f", "f()"),
        ("N = [1]\ndef f(): return [N for N in N][0]", "from lib.h import f", "f()"),
        ("N = 1\nclass C:\n    N = N", "from lib.h import C", "C.N"),
        ("N = 1", "import importlib", 'importlib.import_module("lib.h").N'),
        ("N = 1", "import sys; sys.path.append('lib'); import h", "h.N"),
    ],
)  # fmt: skip
def test_no_helper_edit_goes_unseen(project, helper, imports, change):
    project.write({"lib/h.py": helper, "data/raw/a": ""})
    project.write({"clean/a.py": copying("raw/a", "clean/a", f"str({change})", imports)}).make()
    project.edit("lib/h.py", "1", "2")
    project.make()
    assert project.read("data/clean/a") == "2"


FRAME = "import pandas as pd\nD = pd.DataFrame({'x': [0]})\n"


@pytest.mark.parametrize(
    ("helper", "imports", "change"),
    [
        ("", FRAME + "from lib.h import N", 'D.eval("x + @N")[0]'),
        ("", FRAME + "from lib import h", 'D.eval("x + @h.N")[0]'),
        ("def f(d): return d.eval('x + @N')[0]", FRAME + "from lib.h import f", "f(D)"),
        ("def f(d, text): return d.eval(text)[0]", FRAME + "from lib.h import f", 'f(D, "x + @N")'),
        ("Q = 'x + @N'", FRAME + "from lib.h import N, Q", "D.eval(Q)[0]"),
        ("import pyarrow\nT = pyarrow.table({'x': [N]})", "import duckdb\nfrom lib.h import T", 'duckdb.sql("FROM T").fetchall()[0][0]'),
        ("", "from lib.h import N", '"{N}".format(**globals())'),
        ("", "import lib.h", 'eval("lib.h." + "n".upper())'),
    ],
)  # fmt: skip
def test_a_name_that_only_a_text_uses_counts(project, helper, imports, change):
    project.write({"lib/h.py": f"N = 1\n{helper}", "data/raw/a": ""})
    project.write({"clean/a.py": copying("raw/a", "clean/a", f"str({change})", imports)}).make()
    project.edit("lib/h.py", "1", "2")
    project.make()
    assert project.read("data/clean/a") == "2"


def test_a_query_that_is_written_out_reaches_only_what_it_names(project):
    helper = "N = 1\nM = 5\ndef f(d): return d.query('x < @N')\n"
    text = copying("raw/a", "clean/a", "str(len(h.f(D)))", FRAME + "from lib import h")
    project.write({"lib/h.py": helper, "data/raw/a": "", "clean/a.py": text}).make()
    project.edit("lib/h.py", "5", "6")
    assert project.make() == []


def test_removing_an_imported_name_fails_as_a_clean_build_would(built):
    built.edit("clean/a.py", "import shout", "import shout, MARK as unused, whisper")
    built.make()
    built.edit("lib/h.py", "def whisper", "def mutter")
    built.edit("clean/b.py", "whisper", "mutter")
    assert "cannot import name 'whisper'" in built.refusal()


def test_config_keys_and_other_files_count_for_the_scripts_that_use_them(built):
    imports = "from dqmill.project import Project"
    change = 'open("lookup.txt").read() + Project.find().setting("encoding", "")'
    built.write(
        {"lookup.txt": "1", "match/m.py": copying("raw/a", "match/m", change, imports)}
    ).make()
    assert built.write({"dq_config.json": '{"branch": "main"}'}).make() == []
    assert built.write({"dq_config.json": '{"encoding": "x"}'}).make() == ["match/m.py"]
    assert built.write({"lookup.txt": "2"}).make() == ["match/m.py"]
    assert built.read("data/match/m") == "2x"


def test_an_optional_input_counts_when_it_arrives(project):
    body = (
        'fixes = data("hand/fixes")',
        'data("clean/a").write_text(fixes.read_text() if fixes.exists() else "")',
    )
    project.write({"clean/a.py": script(*body)}).make()
    assert project.write({"data/hand/fixes": "fix"}).make() == ["clean/a.py"]


@pytest.mark.parametrize("folder", ["site-packages", "checkout"])
def test_a_package_counts_by_its_release_or_else_its_source(built, tmp_path, folder):
    installed = tmp_path / folder
    (installed / "gadget-1.0.dist-info").mkdir(parents=True)
    (installed / "gadget-1.0.dist-info/RECORD").write_text("gadget.py,,\n")
    (installed / "gadget.py").write_text("NAME = 'old'")
    paths = [str(installed), *filter(None, [os.environ.get("PYTHONPATH")])]
    built.environment["PYTHONPATH"] = os.pathsep.join(paths)
    built.write({"match/m.py": copying("raw/a", "match/m", "gadget.NAME", "import gadget")}).make()
    (installed / "gadget.py").write_text("NAME = 'newer'")
    if folder == "site-packages":
        (installed / "gadget-1.0.dist-info").rename(installed / "gadget-2.0.dist-info")
    assert built.make() == ["match/m.py"]
    assert built.read("data/match/m") == "newer"


@pytest.mark.parametrize("name", ["a b", "$(shell touch x)$y", "a#b:c%d", 'it\'s "é"', "a;b=c|d\\"])
def test_any_name_stays_text(project, name):
    project.write(
        {
            f"data/raw/{name}.csv": "1",
            f"clean/{name}.py": copying(f"raw/{name}.csv", f"clean/{name}.csv"),
            "fuse/b.py": copying(f"clean/{name}.csv", "fuse/b"),
        }
    )
    by_name = [] if "=" in name else project.make(f"data/clean/{name}.csv")
    assert by_name + project.make() == [f"clean/{name}.py", "fuse/b.py"]
    assert project.make() == []
    assert not (project.root / "x").exists()


def test_the_time_zone_counts_however_it_is_set(either_mode):
    hour = copying("raw/a", "clean/a", "str(time.localtime(0).tm_hour)", "import time")
    project = either_mode.write({"data/raw/a": "a", "clean/a.py": hour})
    project.environment.pop("TZ", None)
    project.make()
    assert project.make() == []
    assert (project.make("TZ=EAST-3"), project.read("data/clean/a")) == (["clean/a.py"], "3")
    project.environment["TZ"] = "EAST-3"
    assert project.make() == []
    project.environment["TZ"] = "EAST-9"
    assert (project.make(), project.read("data/clean/a")) == (["clean/a.py"], "9")


def test_a_variable_that_a_script_reads_counts_however_it_is_set(either_mode):
    change = "text + os.getenv('YEAR', '?')"
    project = either_mode.write(
        {"data/raw/a": "a", "clean/a.py": copying("raw/a", "clean/a", change, "import os")}
    )
    project.make()
    assert project.make() == []
    assert project.make("YEAR=2020") == ["clean/a.py"]
    project.environment |= {"YEAR": "2020", "UNRELATED": "1"}
    assert project.make() == []
    project.environment["YEAR"] = "a secret"
    assert project.make("data/clean/a") == ["clean/a.py"]
    assert project.read("data/clean/a") == "aa secret"
    state = [file for file in (project.root / ".dq").rglob("*") if file.is_file()]
    assert not [file for file in state if b"a secret" in file.read_bytes()]


@pytest.mark.parametrize(
    "reading",
    [
        """str(duckdb.sql("SELECT max(n) FROM 'data/raw/*.csv'").fetchall()[0][0])""",
        """subprocess.check_output("tail -n 1 ./data/raw/a.csv", shell=True).decode().strip()""",
    ],
)
def test_a_plain_path_given_to_an_unwatched_reader_counts(project, reading):
    text = script(f'data("clean/a").write_text({reading})', imports="import duckdb, subprocess")
    project.write({"data/raw/a.csv": "n\n1\n", "clean/a.py": text}).make()
    assert project.make() == []
    project.write({"data/raw/a.csv": "n\n2\n"}).make()
    assert project.read("data/clean/a") == "2"


def test_a_glob_takes_an_extension_in_any_letter_case_and_each_file_once(project):
    joined = '"".join(p.read_text() for p in expand(data("raw/**/*.csv")))'
    project.write(
        {"data/raw/feb.csv": "f", "clean/a.py": script(f'data("clean/a").write_text({joined})')}
    ).make()
    (project.root / "data/raw/loop").symlink_to(".")
    project.write({"data/raw/JAN.CSV": "j"}).make()
    assert project.read("data/clean/a") == "jf"


def test_cached_bytecode_hides_no_edit_in_a_folder_put_on_the_path(either_mode):
    """Python's cache goes by a file's size and its time in whole seconds."""
    project, imports = either_mode, "import sys; sys.path.append('tools'); import h"
    project.write({"tools/h.py": "N = 1", "data/raw/a": ""})
    project.write({"clean/a.py": copying("raw/a", "clean/a", "str(h.N)", imports)})
    helper = project.root / "tools/h.py"
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    second = helper.stat().st_mtime
    project.make()
    project.edit("tools/h.py", "1", "2")
    os.utime(helper, (second, second))
    project.make()
    assert project.read("data/clean/a") == "2"


@pytest.mark.slow
def test_a_script_in_batches_depends_on_what_it_would_whole(project):
    script = """
        from dqmill import data, read, write
        from dqmill.clean import correct

        rows = read(data("raw/a.csv"), batches=1).pipe(correct, data("hand/ranks.csv"), "rank")
        write(rows, data("clean/a.csv"))
        """
    hand = {"data/hand/ranks.csv": "value,standard\nSgt,sergeant\n"}
    project.write({"clean/a.py": script, "data/raw/a.csv": "id,rank\n1,Sgt\n2,Sgt\n", **hand})
    assert [project.make(), project.make()] == [["clean/a.py"], []]
    for name, old, new in ("data/raw/a.csv", "2,", "3,"), (*hand, "sergeant", "Sergeant"):
        project.edit(name, old, new)
        assert project.make() == ["clean/a.py"]
    assert project.read("data/clean/a.csv") == "id,rank\n1,Sergeant\n3,Sergeant\n"
