import json
from xml.etree import ElementTree

import pytest

from projects import copying, script

HELPERS = """
    import pandas as pd
    from dqmill import data

    RANKS = data("hand/ranks.csv")
    UNUSED = data("hand/unused.csv")

    def fix(frame):
        return frame.merge(pd.read_csv(RANKS))

    def keep(frame, path):
        frame.to_csv(path)

    def inspect(path):
        return pd.read_excel(path)

    def where():
        return data("clean/returned.csv")

    def never_called():
        return pd.read_csv(data("hand/never.csv"))

    class Saver:
        def __init__(self, path):
            self.path = path

        def go(self, frame):
            frame.to_csv(self.path)
"""

EDGES = [
    ('pd.read_csv(data("raw/a")).to_csv(data("clean/b"))', "raw/a", "clean/b"),
    ('df.to_csv(path_or_buf=deba.data("clean/b"))', "", "clean/b"),
    ('m.save_pairs_to_excel(data("match/b.xlsx"), 0.9)', "", "match/b.xlsx"),
    ('open(data("clean/b"), "w").write(open(data("raw/a")).read())', "raw/a", "clean/b"),
    ('with data("match/b").open(mode="wb") as f: pass', "", "match/b"),
    ('shutil.copy(data("raw/a"), data("match/b"))', "raw/a", "match/b"),
    ('df.pipe(h.fix)', "hand/ranks.csv", ""),
    ('df.pipe(h.keep, data("match/b"))', "", "match/b"),
    ('h.keep(df, path=str(data("match/b")))', "", "match/b"),
    ('h.inspect(data("clean/a.xlsx"))', "clean/a.xlsx", ""),
    ('df.to_csv(h.where())', "", "clean/returned.csv"),
    ('h.Saver(data("match/b")).go(df)', "", "match/b"),
    ('p = data("raw/a"); df = read(p); p = data("match/b"); write(df, p)', "raw/a", "match/b"),
    ('a, b = data("raw/a"), data("match/b"); write(read(a), b)', "raw/a", "match/b"),
    ('for a, b in [(data("raw/a"), data("match/b"))]: write(read(a), b)', "raw/a", "match/b"),
    ('p = {"i": data("raw/a"), "o": data("match/b")}; write(read(p["i"]), p["o"])', "raw/a", "match/b"),
    ('[read(p) for p in sorted(expand(data("raw/*.csv")))]', "raw/*.csv", ""),
    ('list(map(h.inspect, [data("raw/a"), data("raw/b")]))', "raw/a raw/b", ""),
    ('fetch({"x": data("raw/a")}, data("fetched/x"))', "raw/a", "fetched/x"),
    ("""sql(f"copy '{data('raw/a')}' to '{data('clean/b')}'")""", "raw/a", "clean/b"),
    ('write(join(data("raw/a"), data("clean/a"), "k"), data("clean/b"))', "clean/a raw/a", "clean/b"),
    ('write(fuse.join(df, right=data("raw/a"), on="k"), data("clean/b"))', "raw/a", "clean/b"),
    ('from os.path import join; write(df, join(data("clean/b")))', "", "clean/b"),
    ('write(merge_clusters(data("clean/a"), "k").records, data("clean/b"))', "clean/a", "clean/b"),
    ('write(df, data("clean/b")); read(data("clean/b"))', "", "clean/b"),
    ('ids(df, ledger=data("ledger/p.csv"))', "ledger/p.csv", "ledger/p.csv"),
    ('data("clean").mkdir(exist_ok=True); print(data("clean/b"))', "", ""),
    ('(lambda data: data("raw/a").read_text())(str)', "", ""),
]  # fmt: skip


def graph(dq):
    result = dq("graph", "--json")
    assert result.exit_code == 0
    return json.loads(result.stdout), result.stderr


@pytest.mark.parametrize(("code", "inputs", "outputs"), EDGES)
def test_finds_what_a_script_reads_and_writes(project, dq, code, inputs, outputs):
    imports = "import deba\nfrom lib import helpers as h"
    project.write({"lib/helpers.py": HELPERS, "clean/s.py": script(code, imports=imports)})
    assert graph(dq)[0] == {"clean/s.py": {"inputs": inputs.split(), "outputs": outputs.split()}}


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ("import lib.helpers", "lib.helpers.fix(df)"),
        ("from lib.helpers import fix as mend", "mend(df)"),
        ("from lib.helpers import *", "fix(df)"),
        ("from lib.relay import fix", "fix(df)"),
        ("from sibling import fix", "fix(df)"),
        ("", "from lib.helpers import fix; fix(df)"),
    ],
)
def test_follows_every_form_of_import(project, dq, imports, call):
    project.write(
        {
            "lib/helpers.py": HELPERS,
            "lib/relay.py": "from .helpers import fix",
            "clean/sibling.py": "from lib.helpers import fix",
            "clean/s.py": script(call, imports=imports),
        }
    )
    assert graph(dq)[0] == {"clean/s.py": {"inputs": ["hand/ranks.csv"], "outputs": []}}


def test_takes_over_a_deba_project(project, dq):
    chain = '.str.replace("a", "b")' * 700
    project.write(
        {
            "dq_config.json": '{"stages": ["ocr", "fuse_agency"]}',
            "clean/ignored.py": copying("raw/a", "clean/a"),
            "ocr/scan_test.py": copying("raw/a", "ocr/test"),
            "ocr/scan.py": f"""
                import deba
                def clean():
                    return pd.read_csv(deba.data("raw/a.csv")).x{chain}
                if __name__ == "__main__":
                    clean().to_csv(deba.data("ocr/a.csv"))
                    clean().to_csv(deba.data("ocr/%s.csv" % year))
            """,
            "fuse_agency/all.py": copying("ocr/a.csv", "fuse_agency/a.csv"),
        }
    )
    edges, problems = graph(dq)
    assert edges == {
        "ocr/scan.py": {"inputs": ["raw/a.csv"], "outputs": ["ocr/a.csv"]},
        "fuse_agency/all.py": {"inputs": ["ocr/a.csv"], "outputs": ["fuse_agency/a.csv"]},
    }
    assert "ocr/scan.py, line 7: This file name is computed" in problems


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"clean/a.py": script('read(data(f"raw/{x}"))')}, "clean/a.py, line 4: This file name is computed"),
        ({"clean/a.py": script('write(df, data("clean") / x)')}, "clean/a.py, line 4: This file name is computed"),
        ({"clean/a.py": copying("raw/a", "clean/x"), "clean/b.py": copying("raw/a", "clean/./x")},
         "clean/b.py, line 5: Two scripts write clean/x: this one, and clean/a.py, line 5"),
        ({"clean/a.py": copying("fuse/b", "clean/a"), "fuse/b.py": copying("clean/a", "fuse/b")},
         "fuse/b.py reads clean/a (line 4), which clean/a.py writes"),
        ({"clean/a.py": copying("raw/b", "clean/a")}, "clean/a.py, line 4: Missing input: data/raw/b does not exist"),
        ({"clean/a.py": copying("raw/b", "clean/a"), "data/raw.dvc": ""}, "dvc pull"),
        ({"clean/a.py": copying("raw/*.xls", "clean/a")}, "no file matches data/raw/*.xls"),
        ({"fuse/a.py": copying("clean/old", "fuse/a"), "data/clean/old": ""}, "no script writes data/clean/old"),
        ({"clean/a.py": "\n\ndef broken(:\n"}, "clean/a.py, line 3: Syntax error"),
        ({"clean/a.py": script("pass", imports="import lib.h"), "lib/h.py": "x = ("}, "lib/h.py, line 1: Syntax error"),
        ({"clean/a.py": copying("raw/a", "raw/b")}, "clean/a.py, line 5: Scripts may not write raw/b"),
        ({"clean/a.py": copying("raw/a", "../b")}, "names no file inside the data folder"),
        ({"clean/a.py": script("pass", imports="from lib.dqmill import data")}, "load the library twice"),
        ({"dq_config.json": '{\n"stages": }'}, "dq_config.json, line 2: This is not JSON"),
        ({"dq_config.json": '{"stages": "clean"}'}, '"stages" must be a list'),
    ],
)  # fmt: skip
def test_stops_with_the_place_and_the_cause(project, files, message):
    project.write({"data/raw/a": "a", "match/fine.py": copying("raw/a", "match/fine"), **files})
    refusal = project.refusal()
    assert message in refusal
    assert "Traceback" not in refusal
    assert not (project.root / "data/match").exists()


def test_shows_the_graph_as_text_and_as_a_picture(project, dq):
    project.write(
        {
            "data/raw/<a>": "a",
            "clean/a.py": copying("raw/<a>", "clean/a"),
            "fuse/b.py": copying("clean/a", "fuse/b"),
        }
    )
    assert dq("graph").stdout.splitlines()[:3] == [
        "clean/a.py",
        "  reads   raw/<a>",
        "  writes  clean/a",
    ]
    dq("graph", "-o", "graph.svg")
    picture = ElementTree.parse("graph.svg")
    labels = {text.text: int(text.get("x")) for text in picture.findall(".//{*}text")}
    assert sorted(labels, key=labels.get) == ["raw/<a>", "clean/a.py", "fuse/b.py"]
    assert len(picture.findall(".//{*}path")) == 2
