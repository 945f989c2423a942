import gzip
import io
import json
import zipfile
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from dqmill.score import score_files
from dqmill.score.formula import Assessment, harmonic
from hypothesis import given
from hypothesis import strategies as st

CLEAN = b"id,name,paid\n1,Ada,10\n2,Bo,20\n3,Cy,30\n"
SCHEMA = {
    "fields": [
        {"name": "id", "type": "integer"},
        {"name": "name", "constraints": {"required": True}},
        {"name": "paid", "type": "number"},
    ]
}


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", content)
    return buffer.getvalue()


def workbook(*sheets):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        for content in sheets:
            sheet = book.add_worksheet()
            for number, line in enumerate(content.decode().splitlines()):
                sheet.write_row(number, 0, line.split(","))
    return buffer.getvalue()


FILES = {
    "clean": (CLEAN, 100),
    "semicolons": (CLEAN.replace(b",", b";"), 100),
    "windows": (CLEAN.replace(b"Ada", b"Ad\xe9").replace(b"\n", b"\r\n"), 100),
    "workbook": (workbook(CLEAN), 100),
    "first of two sheets": (workbook(CLEAN + b"3,Cy,30\n", CLEAN), 95),
    "duplicate row": (CLEAN + b"3,Cy,30\n", 95),
    "three duplicates": (CLEAN + b"3,Cy,30\n" * 3, 92),
    "short row": (CLEAN + b"4,Di\n5,Ed,50\n", 91),
    "very short row": (CLEAN + b"4\n5,Ed,50\n", 91),
    "very long row": (CLEAN + b"4,Di,40,x,y\n", 91),
    "blank row": (CLEAN + b"\n4,Di,40\n", 91),
    "blank and duplicate": (CLEAN + b",,\n3,Cy,30\n", 86),
    "title": (b"Payments 2020\n" + CLEAN, 91),
    "title and blank": (b"Payments 2020,,\n,,\n" + CLEAN, 82),
    "blank header": (CLEAN.replace(b"name", b""), 97),
    "duplicate header": (CLEAN.replace(b"name", b"id"), 97),
    "stray quote": (CLEAN + b'4,"Di" Testwood,40\n', 100),
    "json that is no table": (b'{"errors": [{"code": 1}], "links": [{"to": 2}]}', 0),
    "hopeless": (CLEAN + b",,\n" * 500 + b"4,Di,40\n", 0),
    "gzip": (gzip.compress(CLEAN), 0),
    "zip": (zipped(CLEAN), 0),
    "html": (b"<!DOCTYPE html>\n<html><body>Moved, sorry</body></html>", 0),
    "error text": (b"Not Found", 0),
    "apology": (b"Sorry, this file has been moved\n", 0),
    "two lines of prose": (b"Service unavailable\nPlease try again later\n", 0),
    "heading and prose": (b"Oops\n\nSorry, we could not find that\n", 0),
    "french prose": ("Désolé, ce fichier est introuvable.\n".encode(), 0),
    "json error": (b'{"error":"not found",\n"code":404}\n', 0),
    "json message": (b'{"message": "Forbidden"}', 0),
    "one json record": (b'{"id": 1, "name": "Ada"}\n', 100),
    "header alone": (b"id,margin of error\n", 100),
    "spaced header alone": (b"Date, Supplier name, Invoice No.\n", 100),
    "one short column": (b"Supplier name\nAcme Trading Ltd.\n", 100),
    "one row about an error": (b"id, note\n1, file not found\n", 100),
    "empty": (b"", 0),
    "unclosed quote": (b'id,item\n1,"bolt\n2,nut\n3,pin\n', 0),
}


@pytest.mark.parametrize("name", FILES)
def test_score_of(name):
    content, score = FILES[name]
    Path("a.csv").write_bytes(content)
    assert score_files("a.csv")["score"].tolist() == [score]


def test_a_run_scores_as_the_stage_does(portal):
    contents, scores = zip(*FILES.values(), strict=True)
    assert portal.scores(*contents, "missing.csv") == [*scores, 0]
    assert str(Path.cwd()) not in Path("data/results.csv").read_text()


def test_the_stage_takes_globs_and_a_schema_and_names_files_from_the_data_folder(portal):
    Path("data/raw").mkdir()
    Path("data/raw/a.csv").write_bytes(CLEAN + b"x,Di,40\n")
    [row] = score_files(Path("data/raw/*.csv").absolute(), schema=SCHEMA).to_dict("records")
    assert (row["file"], row["rows"], row["errors"], row["score"]) == ("raw/a.csv", 4, 1, 91)


def test_the_summary_says_where_points_went_and_the_best_repair():
    summary = Assessment({"duplicate-row": 1, "blank-row": 2}, days_late=60).summary
    assert summary == (
        "Lost 12.0 for blank-row (2); 5.0 for duplicate-row (1); 2.0 for being 60 days late. "
        "Best repair: remove the blank rows (+12)."
    )


@given(st.integers(1, 3000))
def test_the_harmonic_number_is_right(count):
    assert harmonic(count) == pytest.approx(
        float(sum(Fraction(1 / n) for n in range(1, count + 1)))
    )


@given(st.dictionaries(st.sampled_from(["blank-row", "duplicate-row", "x"]), st.integers(0, 10**9)))
def test_another_error_never_raises_a_score(counts):
    worse = {**counts, "blank-row": counts.get("blank-row", 0) + 1}
    assert 0 <= Assessment(worse).score <= Assessment(counts).score <= 100


@pytest.mark.parametrize(
    ("option", "value", "content", "before", "after"),
    [
        ("ignore_empty_rows", True, FILES["blank row"][0], 91, 100),
        ("ignore_duplicate_rows", True, FILES["duplicate row"][0], 95, 100),
        ("ignore_empty_columns", True, FILES["blank header"][0], 97, 100),
        ("ignore_duplicate_columns", True, FILES["duplicate header"][0], 97, 100),
        ("ignore_headerless_columns", True, FILES["very long row"][0], 91, 100),
        ("empty_strings", ["-"], CLEAN + b"-,-,\n4,Di,-\n", 100, 91),
    ],
)
def test_structure_option(portal, option, value, content, before, after):
    assert portal.scores(content) == [before]
    portal.configure({"options": {"structure": {option: value}}})
    assert portal.scores() == [after]


LATE_TEXT = (
    b"id,name,paid,n\n" + b"".join(b"%d,A,1,%d\n" % (n, n + 5) for n in range(9)) + b"9,A,1,x\n"
)


@pytest.mark.parametrize(
    ("option", "value", "content", "schema", "before", "after"),
    [
        ("ignore_field_order", False, b"name,id,paid\nAda,1,10\n", "s.json", 100, 88),
        ("case_insensitive_headers", True, CLEAN.replace(b"name", b"NAME"), "s.json", 91, 100),
        ("process_extra_fields", True, LATE_TEXT, "s.json", 100, 91),
        ("infer_schema", True, LATE_TEXT, "", 100, 91),
        ("schema", "s.json", CLEAN + b"4,,40\n", "", 100, 91),
    ],
)
def test_schema_option(portal, option, value, content, schema, before, after):
    Path("s.json").write_text(json.dumps(SCHEMA))
    portal.configure(batch={"schema_key": "schema"})
    assert portal.scores({"data": content, "schema": schema}) == [before]
    portal.configure({"options": {"schema": {option: value}}}, {"schema_key": "schema"})
    assert portal.scores() == [after]


@pytest.mark.parametrize(
    ("processors", "score"),
    [(["structure", "schema"], 86), (["structure"], 95), (["schema"], 91), (["blank-row"], 100)],
)
def test_processors_choose_what_counts(portal, processors, score):
    Path("s.json").write_text(json.dumps(SCHEMA))
    portal.configure({"processors": processors}, {"schema_key": "schema"})
    assert portal.scores({"data": CLEAN + b"3,Cy,30\nx,Di,40\n", "schema": "s.json"}) == [score]


def test_a_workbook_of_real_dates_scores_as_its_csv_does():
    schema = {"fields": [{"name": "n"}, {"name": "day", "type": "date", "format": "%d/%m/%Y"}]}
    Path("a.csv").write_text("n,day\n1,31/01/2020\n2,01/02/2020\n")
    days = pd.to_datetime(["2020-01-31", "2020-02-01"])
    pd.DataFrame({"n": [1, 2], "day": days}).to_excel("a.xlsx", index=False)
    assert score_files("a.*", schema=schema)["score"].tolist() == [100, 100]


def test_an_old_style_schema_is_understood():
    fields = [
        {"name": "Date", "type": "date", "format": "fmt:DD/MM/YYYY"},
        {"name": "Amount", "type": "number", "format": "currency"},
        {"name": "Postcode", "constraints": {"required": False}},
    ]
    Path("a.csv").write_text('Date,Amount\n31/01/2020,"£1,250.00"\n01/31/2020,-£7\n')
    assert score_files("a.csv", schema={"fields": fields})["errors"].tolist() == [1]


def test_each_source_may_name_its_encoding_and_format(portal):
    Path("s.json").write_text(json.dumps({"fields": [{"name": "город"}, {"name": "n"}]}))
    russian = {"data": "город,n\nОмск,1\n".encode("cp1251"), "schema": "s.json"}
    keys = {"schema_key": "schema", "encoding_key": "enc", "format_key": "kind"}
    portal.configure({"encoding": "utf-8"}, keys)
    tabs = b"a,b\tc\n1,2\t3\n4,5,6\t7\n8,9\t0\n"
    assert portal.scores(
        {**russian, "enc": "cp1251"},
        russian,
        {"data": tabs, "kind": "tsv"},
        {"data": b'[{"error": "busy"}]', "kind": "csv"},
        {"data": workbook(CLEAN), "kind": "excel"},
    ) == [100, 0, 100, 0, 100]


def test_the_format_column_is_the_listed_format_unless_told_otherwise(portal):
    records = b'[{"id": 1}, {"id": 2}]'
    assert portal.scores(*({"data": records, "format": f} for f in ("csv", "json"))) == [0, 100]


CHECKS = """
from goodtables import Error, check

@check("no-bo", type="custom", context="body")
def no_bo(cells):
    return [Error("no-bo", cell, message="Bo") for cell in cells if cell.get("value") == "Bo"]
"""


def test_custom_processors_are_goodtables_checks(portal):
    Path("house_rules.py").write_text(CHECKS)
    portal.configure({"processors": ["structure", "house_rules.no_bo"]})
    assert portal.scores(CLEAN) == [99]
    options = {"blacklisted-value": {"column": "name", "blacklist": ["Cy"], "weight": 20}}
    portal.configure({"processors": ["house_rules", "blacklisted-value"], "options": options})
    assert portal.scores(CLEAN) == [79]
    assert "blacklisted-value" in portal.rows("results")[-1]["summary"]


def test_a_processor_that_does_not_exist_stops_the_run(portal):
    portal.configure({"processors": ["structur"]})
    portal.list(CLEAN)
    assert "structur" in portal.run(expect=2).stderr


def test_the_stage_holds_files_to_the_configs_schema_as_a_run_does(portal):
    Path("s.json").write_text(json.dumps(SCHEMA))
    portal.configure({"options": {"schema": {"schema": "s.json"}}})
    assert portal.scores(CLEAN + b"x,Di,40\n") == score_files("0.csv")["score"].tolist() == [91]


def test_inference_charges_for_neither_pence_nor_ids_that_look_like_dates(portal):
    portal.configure({"options": {"schema": {"infer_schema": True}}})
    rows = b"".join(b"2020010%d,%d\n" % (n, n) for n in range(1, 10))
    assert portal.scores(b"id,paid\n" + rows + b"99999999,7.50\n") == [100]
