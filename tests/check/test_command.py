import json
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Asset, Store, Suite, check

SCHEMA = {"fields": [{"name": "id"}, {"name": "n", "type": "integer"}]}
PATTERN = r"(?P<year>\d{4})-(?P<month>\d\d)\.csv"


def test_a_bad_first_file_fails_the_run_in_every_output(file, dq):
    file("bad.csv", "id,n\n" + "".join(f"{i},=x\x1b<{i}\n" for i in range(30)))
    arguments = [
        "check",
        "bad.csv",
        file("good.csv", "id,n\n1,2\n"),
        "--schema",
        file("s.json", SCHEMA),
    ]
    shown = dq(*arguments, "--junit", "out.xml", "--save-failing", "out.csv")
    assert shown.exit_code == 1
    assert 'line 2: "=x\\x1b<0"' in shown.stdout and "and 25 more" in shown.stdout
    assert ElementTree.parse("out.xml").getroot().get("failures") == "1"
    saved = pd.read_csv("out.csv")
    assert saved["dq_line"].tolist() == list(range(2, 32)) and saved["n"][0].startswith("'=")
    told = json.loads(dq(*arguments, "--json").stdout)
    typed = [r for r in told["results"] if r["rule"] == "type-or-format-error"]
    assert [(r["source"], r["status"], r["failed"]) for r in typed] == [
        ("bad.csv", "fail", 30),
        ("good.csv", "pass", 0),
    ]
    assert told["success"] is False and len(Store().runs()) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to check"),
        (["t.csv", "--schema", "broken.json"], "broken.json, line 2: This is not JSON"),
        (["t.csv", "--suite", "absent.json"], "absent.json: No such file"),
        (["t.csv", "--save-failing", "t.csv"], "is being checked"),
        (["t.csv", "--store", "broken.json"], "results store failed"),
        (["--dir", "nowhere"], "no such folder"),
        (["--batch", "year=1"], "Add --asset"),
    ],
)
def test_what_cannot_run_exits_2(file, dq, arguments, message):
    file("t.csv", "id,n\n1,2\n")
    file("broken.json", '{\n"fields": }' + " " * 200)
    result = dq("check", *arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_a_plain_check_does_not_load_pandas(file, shell):
    file("t.csv", "id,n\n1,x\n1,x\n2\n")
    command = [sys.executable, "-X", "importtime", "-m", "dqmill", "check", "t.csv"]
    loaded = shell(*command, "--schema", file("s.json", SCHEMA), expect=1).stderr
    assert "duckdb" in loaded and " pandas\n" not in loaded and "goodtables" not in loaded


def test_a_frame_is_split_and_shown():
    frame = pd.DataFrame({"id": ["a", "b", "c"], "n": ["1", "<b>", None]}, index=[7, 7, 9])
    report = check(frame, schema=SCHEMA)
    good, bad = report.split()
    assert good["id"].tolist() == ["a", "c"]
    assert bad["dq_failed"].to_dict() == {7: "type-or-format-error (n)"}
    assert "&lt;b&gt;" in report._repr_html_() and "<b>" not in report._repr_html_()


@pytest.fixture
def trips(file):
    file("dq_config.json", {})
    for name, fare in (("2019-01", 500), ("2019-02", 7), ("2020-01", 8)):
        file(f"data/raw/t_{name}.csv", f"id,fare\n1,{fare}\n")
    Suite("fares").expect_column_values_to_be_between("fare", 5, 100).save()
    Asset("trips", "data/raw", PATTERN, suites=["fares"]).save()


def test_a_request_selects_batches_and_each_gets_its_result(trips, dq, file):
    report = Asset.load("trips").check(year=2019)
    assert {t.source: t.success for t in report.tables} == {
        "year_2019-month_01": False,
        "year_2019-month_02": True,
    }
    assert dq("check", "--asset", "trips", "--batch", "month=2").exit_code == 0
    assert dq("check", "--asset", "trips", "--batch", "month=12").exit_code == 2
    file("data/raw/t_2020_02.csv", "id,fare\n")
    assert 'leaves out 1 file: "t_2020_02.csv"' in dq("check").stdout
    file("data/raw/old/t_2020-01.csv", "id,fare\n")
    with pytest.raises(DqError, match="both the batch year_2020-month_01"):
        Asset.load("trips").batches()


def test_suggested_checks_are_saved_once_and_run(trips, dq):
    arguments = [
        "suggest-checks",
        "--asset",
        "trips",
        "--batch",
        "year=2019",
        "-o",
        "checks/new.json",
    ]
    assert [dq(*arguments).exit_code, dq(*arguments).exit_code] == [0, 2]
    assert dq("check", "--asset", "trips", "--batch", "year=2019", "--suite", "new").exit_code == 0
    assert "new.json was not run" in dq("check").stdout


def test_the_gate_checks_only_new_and_changed_batches(trips, file, shell, tmp_path):
    def gate():
        shell(sys.executable, "-m", "dqmill.check.gate", "out.json")
        store = Store()
        tables = store.report(store.runs()[0]["id"]).tables
        return json.loads((tmp_path / "out.json").read_text()), [t.reused for t in tables]

    first, reused = gate()
    assert (first["status"], reused) == (1, [False] * 3)
    needed = [
        "data/raw",
        "data/raw/t_2019-01.csv",
        "checks",
        "checks/fares.json",
        "data/datavalid.yml",
    ]
    assert {str(tmp_path / name) for name in needed} <= set(first["consulted"])
    file("data/raw/t_2019-02.csv", "id,fare\n1,9\n")
    file("data/raw/t_2020-02.csv", "id,fare\n1,9\n")
    second, reused = gate()
    assert (second["status"], reused) == (1, [True, False, True, False])
    assert 'line 2: "500"' in second["text"]
    Suite("fares").expect_column_values_to_be_between("fare", 5, 500).save()
    third, reused = gate()
    assert (third["status"], reused) == (0, [False] * 4)


def test_a_suite_names_its_tables_and_the_config_allows_an_empty_one(file, dq):
    rules = Suite("s").expect_column_values_to_not_be_null("a")
    rules.meta["tables"] = ["fuse/*.csv"]
    file("dq_config.json", {})
    rules.save()
    assert dq("check").exit_code == 2
    file("data/fuse/t.csv", "a,b\n")
    assert dq("check").exit_code == 1
    file("dq_config.json", {"allow_empty": ["fuse/t.csv"]})
    assert dq("check").exit_code == 0


def test_files_that_are_read_ahead_each_get_their_own_result(dq, tmp_path):
    rows = "".join(f"{number},some text\n" for number in range(30_000))
    endings = {"a.csv": "", "b.csv": "7,some text\n", "c.csv": '1,"open\n', "d.csv": "1,2,3\n"}
    for name, ending in endings.items():
        (tmp_path / name).write_text(f"id,text\n{rows}{ending}")
    results = json.loads(dq("check", *endings, "--json").stdout)["results"]
    assert [(r["source"], r["rule"], r["rows"][0]["line"]) for r in results if r["failed"]] == [
        ("b.csv", "duplicate-row", 30_002),
        ("c.csv", "source-error", 30_002),
        ("d.csv", "extra-value", 30_002),
    ]


@pytest.mark.parametrize("option", ["--save-failing", "--junit", "--doc"])
def test_an_output_replaces_only_its_own_kind_unless_forced(file, dq, option):
    file("datavalid.yml", "files: {t.csv: {schema: s}}\nschemas: {s: {}}")
    file("t.csv", "id,n\n1\n")
    kept = file("kept.csv", "id,n\n1,2\n")
    refused = dq("check", option, kept)
    assert refused.exit_code == 2 and "--force" in refused.stderr
    assert kept.read_text() == "id,n\n1,2\n"
    assert dq("check", option, kept, "--force").exit_code < 2
    assert dq("check", option, kept).exit_code < 2 and "1,2" not in kept.read_text()


def test_saved_bad_rows_are_not_checked_by_a_glob(file, dq):
    rules = "files: {'*.csv': {schema: s}}\nsave_bad_rows_to: bad.csv\nschemas: {s: {}}"
    file("datavalid.yml", rules)
    file("t.csv", "id,n\n1\n")
    assert [dq("check").exit_code, dq("check").exit_code] == [1, 1]


def test_rows_that_a_rule_never_saw_are_not_split_off_as_good():
    frame = pd.DataFrame({"id": ["a"], "other": ["x"]})
    suite = Suite("s").expect_column_values_to_not_be_null("n")
    for report in (check(frame, schema=SCHEMA), check(frame, suite=suite)):
        with pytest.raises(DqError, match="No row is known to be good"):
            report.split()


def test_a_batch_that_was_asked_for_must_be_there(trips, dq):
    result = dq("check", "--asset", "trips", "--batch", "year=2019", "--batch", "month=2,3")
    assert result.exit_code == 2 and "year=2019, month=3" in result.stderr


def test_reading_options_reach_batches_and_drafts(trips, dq):
    told = dq("check", "--asset", "trips", "--batch", "month=2", "--separator", ";", "--limit", "0")
    assert 'no column "fare"' in told.stdout and "line 1" not in told.stdout
    assert '"id,fare"' in dq("suggest-checks", "--asset", "trips", "--separator", ";").stdout


def test_a_guessed_encoding_is_told(file, dq):
    file("t.csv", b"name,n\nCaf\xe9,1\n")
    assert 'read as cp1252, which gives "Café"' in dq("check", "t.csv").stdout
    assert "read as" not in dq("check", "t.csv", "--encoding", "cp1252").stdout


@pytest.mark.parametrize(
    "content",
    [
        "Staff,,\n,,\nid,name,pay\n1,Al,3\n2,,4\n",
        "id,name,pay\n1,Al,3\n   \n2,,4\n",
        'id, name, pay\n1, "Testwood, Al", 3\n2, , 4\n',
    ],
)
def test_a_file_as_people_save_it_has_the_same_blanks(file, content):
    report = check(
        file("t.csv", content), suite=Suite("s").expect_column_values_to_not_be_null("name")
    )
    assert (report.tables[0].rows, report.results[-1].failed) == (2, 1)


def test_a_draft_passes_the_batch_that_it_came_from(file, dq):
    file("t.csv", "id ,Net pay ,code\n1,5e-324,1E308\n2,3,-17E307\n3,4,5\n")
    assert dq("suggest-checks", "t.csv", "-o", "s.json").exit_code == 0
    assert dq("check", "t.csv", "--suite", "s.json").exit_code == 0


@pytest.mark.parametrize("name", ["fuse/t.csv", "data/fuse/t.csv"])
def test_the_only_datavalid_file_may_lie_in_the_root(file, dq, name):
    file("dq_config.json", "{}")
    rules = f"files: {{{name}: {{schema: s}}}}\nschemas: {{s: {{columns: [{{name: id, unique: true}}]}}}}"
    file("datavalid.yml", rules)
    file("data/fuse/t.csv", "id\n1\n1\n")
    assert dq("check").exit_code == 1
    file("data/datavalid.yml", rules)
    assert "would not be run" in dq("check").stderr
