import json
import subprocess
import sys
from pathlib import Path

import pytest
from dqmill import DqError
from dqmill.core import choose_from, load_document, nearest
from dqmill.fetch import Limits
from dqmill.project import Project

LINK = ["link", "t.csv", "t.csv"]


@pytest.mark.parametrize(
    ("file", "text", "command"),
    [
        ("s.json", '{"fields": [],\n"fields": [{"name": "a"}]}', ["check", "t.csv", "--schema", "s.json"]),
        ("s.yml", "fields: []\nfields: [{name: a}]", ["check", "t.csv", "--schema", "s.yml"]),
        ("plan.yml", "threshold: 0.9\nthreshold: 0.1", [*LINK, "--plan", "plan.yml"]),
        ("dq_config.json", '{"fetch": {"retries": 1,\n"retries": true}}', ["graph"]),
    ],
)  # fmt: skip
def test_a_key_given_twice_is_refused_with_its_line(dq, file, text, command):
    Path("t.csv").write_text("a,b\nx,y\n")
    Path(file).write_text(text)
    result = dq(*command)
    assert result.exit_code == 2
    assert f"{file}, line 2: The key" in result.stderr and "given twice" in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        [*LINK, "--column", "a=a", "--column", "a=b"],
        [*LINK, "--kind", "a=code", "--kind", "a=text"],
        ["history", "t.csv", "--threshold", "count(*)=2", "--threshold", "count(*)=9"],
    ],
)
def test_so_is_one_among_the_options(dq, command):
    Path("t.csv").write_text("a,b\nx,y\n")
    result = dq(*command)
    assert result.exit_code == 2 and "given twice" in result.stderr


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"timeout": 0}, "line 3: at fetch.timeout: This must be a number above 0"),
        ({"timeout": float("nan")}, "line 3: at fetch.timeout: This must be a number above 0"),
        ({"sleep": 0, "retries": 1.5}, "line 4: at fetch.retries: This must be a whole number"),
        ({"retries": True}, "must be a whole number, not True"),
        (["https://example.org/secret"], "line 2: at fetch: This must be a mapping, not a list.$"),
    ],
)
def test_a_wrong_setting_is_given_its_place(given, message):
    Path("dq_config.json").write_text(json.dumps({"fetch": given}, indent=1))
    with pytest.raises(DqError, match=message):
        Limits.of(Project.find())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_brackets_and_quotes_within_text_do_not_move_a_place(encoding):
    text = '{"a": "]\\"{,",\r\n\t"b": [[], {},\r\n{"c":\r\n1}]}'
    Path("s.json").write_bytes(text.encode(encoding))
    node = load_document("s.json")
    last = node["b"].each()[2]
    places = [node["a"], node["b"], last["c"], last["absent"]]
    assert [place.error("").line for place in places] == [1, 2, 3, 3]


def test_a_fault_in_the_config_is_found_with_the_standard_library_alone():
    Path("dq_config.json").write_text('{"a": 1, "a": 2}')
    code = """import sys
before = set(sys.modules)
from dqmill.core import DqError, unknown_key_warnings
from dqmill.project import Project
try:
    Project.find()
except DqError as error:
    unknown_key_warnings(["stage"])
    print(error.line, {m.partition(".")[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 {'dqmill'}\n"


@pytest.mark.parametrize(
    ("name", "meant"),
    [("amuont", "Amount"), ("HIRE-DATE", "hire_date"), ("rank", "rank at hiring"), ("zip", None), ("", None)],
)  # fmt: skip
@pytest.mark.parametrize("others", [0, 1000])
def test_what_was_meant(name, meant, others):
    known = [*(f"column {n}" for n in range(others)), "Amount", "hire_date", "rank at hiring"]
    assert nearest(name, known) == meant


def test_with_no_likely_choice_all_are_listed():
    assert choose_from("x", ["week", "day"]) == "Choose from: day, week."
