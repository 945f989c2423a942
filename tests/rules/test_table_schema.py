import csv
import sys

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Schema, check

TYPE, ENUM = "type-or-format-error", "enumerable-constraint"
LONG = 9007199254740993


def field(kind, **rest):
    own = {
        k: rest.pop(k)
        for k in list(rest)
        if k.endswith(("Char", "Number", "Values", "format", "Type", "delimiter"))
    }
    return {"name": "x", "type": kind, "constraints": rest, **own}


@pytest.mark.parametrize(
    ("described", "good", "code", "bad"),
    [
        (field("integer"), ["1", "-2", " 3", "007", ""], TYPE, ["1.5", "1.0", "1e3", "0x1F"]),
        (field("number"), ["1.5", "-1e3", "NaN", "-INF"], TYPE, ["1,5", "$4", "one"]),
        (field("number", decimalChar=",", groupChar="."), ["1.234,5"], TYPE, ["1,2,3"]),
        (field("number", bareNumber=False, minimum=0), ["$7", "95%"], "minimum-constraint", ["-$7"]),
        (field("number", bareNumber=False, minimum=0), ["7 (net)"], "minimum-constraint", ["($7.50)", "7-", "\u22127"]),
        (field("number", groupChar=","), ["1,500", "-1,234,567.5", "1,00,000", "1500"], TYPE, ["1,50", "1.234,56", ",50", "0,500", "1234,567", "1,,000"]),
        (field("number", groupChar=",", bareNumber=False, minimum=0), ["7 DR", "7 acres", "CRC 7"], "minimum-constraint", ["1,200.50 CR", "£7cr", "CR 7", "\u20137"]),
        (field("number", bareNumber=False, minimum=0), ["1.5 m", "5kg", "£5 monthly"], TYPE, ["£1.5m", "$2 bn", "45k", "£1.5 m", "3 million", "1.5m€"]),
        (field("integer", groupChar=" ", bareNumber=False), ["EUR 1 500", "7 %", " 50"], TYPE, ["1 50", "12 3456"]),
        (field("number", decimalChar=","), ["1,5"], TYPE, ["1.234"]),
        (field("date", format="any"), ["2020-03-01", "1850-01", "May 2020", "1850"], TYPE, ["5", "45", "May", "3 May"]),
        (field("number"), [" 1.5 ", "\u00a07", "+.5", "5."], TYPE, ["555 123 4567", "1_0", "1 . 5", "- 5", "+-5"]),
        (field("number", groupChar=" "), ["1 500", "1\u00a0500.5"], TYPE, ["1 50", "1_500"]),
        (field("datetime"), ["2024-01-26T15:00:00", "2024-01-26T15:00:00.300-05:00", "2024-01-26T15:00:00.000Z"], TYPE, ["2024-01-26 15:00:00", "2024-01-26T15:00", "2023-02-29T00:00:00"]),
        (field("datetime", maximum="2024-01-26T15:00:00+01:00"), ["2024-01-26T14:00:00Z", "2024-01-26T16:00:00+02:00"], "maximum-constraint", ["2024-01-26T14:00:00.001", "2024-01-26T10:00:00-05:00"]),
        (field("datetime", format="%Y-%m-%dT%H:%M:%SZ"), ["2024-01-26T15:00:00Z"], TYPE, ["2024-01-26T15:00:00"]),
        (field("time", maximum="10:30:00.5"), ["10:30:00.5", "11:30:00+01:00"], "maximum-constraint", ["10:30:00.6", "10:00:00-01:00"]),
        (field("list", itemType="integer", delimiter=";"), ["1;2", "3"], TYPE, ["1,2", "1;x", "1;"]),
        (field("list", itemType="date"), ["2020-01-01,2020-02-29"], TYPE, ["2021-02-29"]),
        (field("list", maxLength=2), ["long,longer"], "maximum-length-constraint", ["a,b,c"]),
        (field("list", itemType="integer", enum=[[1, 2], "3"]), ["01,2", "3"], ENUM, ["2,1"]),
        (field("string", pattern=r"\p{Lu}[\p{L} ]+"), ["José Ó"], "pattern-constraint", ["josé", "A1"]),
        (field("string", pattern=r"(?!X)\P{Nd}+"), ["José"], "pattern-constraint", ["Xi", "a1"]),
        (field("string", pattern="[a-z-[aeiou]]+"), ["xyz"], "pattern-constraint", ["abc", "b]"]),
        (field("date", format="any", maximum="2020-06-01"), ["2020-01-12", "03/02/2020"], "maximum-constraint", ["01/12/2020"]),
        (field("string", format="email"), ["a.b+c@example.org"], TYPE, ["a@example.org, b@example.org", "a@example,com.org", ".a@example.org", "a@example.org:"]),
        (field("string", format="email"), ["o'neil@example.co.uk", "zoë@bücher.example"], TYPE, ["a@example"]),
        (field("yearmonth"), ["1850-01"], TYPE, ["12020-01", "20-01", "2020-13"]),
        (field("string", format="binary"), ["YQ=="], TYPE, ["!!!!"]),
        (field("number", minimum=0), ["0"], "minimum-constraint", ["NaN", "-0.1"]),
        (field("integer", maximum=LONG - 1), [str(LONG - 1)], "maximum-constraint", [str(LONG)]),
        (field("integer", exclusiveMaximum=5), ["4"], "maximum-constraint", ["5"]),
        (field("boolean", trueValues=["Y"], falseValues=["N"]), ["Y", "N"], TYPE, ["true"]),
        (field("date"), ["2020-02-29", "2020-1-5"], TYPE, ["2021-02-29", "20-01-01", "2020/01/01"]),
        (field("date", format="%d/%m/%Y"), ["31/12/2020"], TYPE, ["12/31/2020", "1/1/20"]),
        (field("date", format="%d %b %Y", maximum="01 Jan 2020"), ["02 Dec 2019"], "maximum-constraint", ["01 Feb 2020"]),
        (field("date", format="any"), ["3 March 2020"], TYPE, ["never"]),
        (field("time", minimum="09:00:00"), ["09:00:00"], "minimum-constraint", ["08:59:59"]),
        (field("time"), ["23:59:59"], TYPE, ["24:00:00", "12:00"]),
        (field("datetime"), ["2020-01-01T10:00:00Z"], TYPE, ["2020-01-01"]),
        (field("datetime", format="any", maximum="2020-01-02 12:00"), ["2020-01-01 21:00 EST", "2020-01-02 11:00 UTC", "2020-01-02 11:00"], "maximum-constraint", ["2020-01-02 10:00 EST"]),
        (field("datetime", format="any", minimum="2020-01-01 12:00"), ["2020-01-02 03:00 JST"], "minimum-constraint", ["2020-01-01 13:00 JST"]),
        (field("datetime", format="any", unique=True), ["2020-01-01 10:00 EST", "2020-01-01 10:00 PST", "2020-01-01 10:00"], "unique-constraint", ["1 Jan 2020 10am EST"]),
        (field("time", format="any", maximum="08:00"), ["10:00+03:00", "7am"], "maximum-constraint", ["06:00-05:00", "06:00 EST"]),
        (field("time", format="%H:%M %z", maximum="08:00 +0000"), ["10:00 +0300"], "maximum-constraint", ["06:00 -0500"]),
        (field("datetime", format="any", maximum="2020-01-01 08:00"), ["2020-01-01 10:00 GMT+0300", "2020-01-01 10:00 UTC +03:00"], "maximum-constraint", ["2020-01-01 07:00 GMT-2"]),
        (field("date", format="%d/%m/%Y"), ["01/01/0001"], TYPE, ["01/01/0000"]),
        (field("date"), ["0001-01-01"], TYPE, ["0000-01-01", "0000-1-1"]),
        (field("year"), ["1999"], TYPE, ["99"]),
        (field("yearmonth", minimum="2020-02"), ["2020-10"], "minimum-constraint", ["2020-1"]),
        (field("duration", maximum="PT10H"), ["PT9H"], "maximum-constraint", ["P1D"]),
        (field("object"), ['{"a": 1}'], TYPE, ["[1]", "{"]),
        (field("array", maxLength=2), ["[100, 200]"], "maximum-length-constraint", ["[1,2,3]"]),
        (field("geopoint"), ["90, 45"], TYPE, ["200, 45"]),
        (field("geojson"), ['{"type": "Point", "coordinates": [1, 2]}'], TYPE, ["{}"]),
        (field("string", format="email"), ["a@example.org"], TYPE, ["a"]),
        (field("string", format="uri"), ["https://example.org"], TYPE, ["example"]),
        (field("string", pattern="a|bc"), ["a", "bc"], "pattern-constraint", ["ab", "abc"]),
        (field("string", pattern=r"\w+"), ["José"], "pattern-constraint", ["a b"]),
        (field("string", pattern=r"(?!00)\d+"), ["012"], "pattern-constraint", ["001"]),
        (field("string", minLength=2), ["ab", ""], "minimum-length-constraint", ["é"]),
        (field("string", required=True), ["NA", "None", "null"], "required-constraint", [""]),
        (field("integer", missingValues=["NA"], required=True), ["1"], "required-constraint", ["NA"]),
        (field("integer", missingValues=["NA"]), ["NA"], TYPE, [""]),
        (field("number", enum=[1, "2.5"]), ["1.0", "2.50"], ENUM, ["3"]),
        (field("string", enum=["it's", "a\\"]), ["it's", "a\\"], ENUM, ["' OR '1'='1"]),
        (field("integer", unique=True), ["17", "", "", str(LONG), str(LONG - 1)], "unique-constraint", ["017"]),
        (field("string", unique=True), ["0042", "42"], "unique-constraint", ["42"]),
    ],
)  # fmt: skip
def test_types_formats_and_constraints(failures, described, good, code, bad):
    with open("t.csv", "w", newline="") as out:
        csv.writer(out).writerows([("n", "x"), *enumerate(good + bad)])
    report = check("t.csv", schema={"fields": [{"name": "n"}, described]})
    assert failures(report) == {(code, "x"): [len(good) + 2 + i for i in range(len(bad))]}


def test_a_zones_name_is_read_alike_on_any_machine(file, shell):
    described = field("datetime", format="any", maximum="2020-01-01 16:00")
    schema = file("schema.json", {"fields": [described]})
    command = "check", file("t.csv", "x\n2020-01-01 10:00 EST\n"), "--schema", schema
    for zone in ("UTC", "America/New_York"):
        done = shell(sys.executable, "-m", "dqmill", *command, env={"TZ": zone}, expect=1)
        assert "wherever a zone such as EST may lie" in done.stdout


def test_a_bound_names_no_zone():
    described = field("datetime", format="any", maximum="2020-01-01 12:00 EST")
    with pytest.raises(DqError, match="settles no offset"):
        check(pd.DataFrame({"x": ["2020"]}), schema={"fields": [described]})


def test_cells_are_checked_under_their_heading_wherever_it_stands(file, failures):
    fields = [{"name": "paid", "type": "integer"}, {"name": "due", "type": "date"}]
    path = file("t.csv", "due,paid\n2020-01-01,5\n2020-01-02,x\n")
    wrong_type = {(TYPE, "paid"): [3]}
    in_order = failures(check(path, schema={"fields": fields}))
    assert in_order == {("non-matching-header", None): [1], **wrong_type}
    assert failures(check(path, schema={"fields": fields, "fieldsMatch": "equal"})) == wrong_type


def test_names_never_alter_the_sql(failures):
    names = ['a"; DROP TABLE cells; --', "pos", "part", "c0", "A", "a", ":x", "?"]
    schema = {"fields": [{"name": name, "type": "integer"} for name in names], "primaryKey": names}
    frame = pd.DataFrame([["1"] * 8, ["x"] + ["2"] * 7], columns=names)
    assert failures(check(frame, schema=schema)) == {(TYPE, names[0]): [3]}


def package(file, parent, child, **reference):
    fields = [{"name": "id", "type": "integer"}, {"name": "to", "type": "integer"}]
    key = {"fields": "to", "reference": {"resource": "parent", "fields": "id", **reference}}
    file("parent.csv", parent)
    file("child.csv", child)
    resources = [
        {"name": "child", "path": "child.csv", "schema": {"fields": fields, "foreignKeys": [key]}},
        {"name": "parent", "path": "parent.csv", "schema": {"fields": fields}},
    ]
    return check(file("datapackage.json", {"resources": resources}))


def test_a_foreign_key_compares_typed_values_and_skips_blanks(file, failures):
    report = package(file, "id,to\n1,\n2,\n", "id,to\n1,01\n2,\n3,9\n")
    assert failures(report) == {("foreign-key", "to"): [4]}


def test_a_table_may_refer_to_itself(file, failures):
    report = package(file, "id,to\n9,\n", "id,to\n1,2\n2,\n3,9\n", resource="")
    assert failures(report) == {("foreign-key", "to"): [4]}


@pytest.mark.parametrize("parent", ["id,to\n1,bad\n2,\n", 'id,to\n1,"3\n2,4\n5,6\n'])
def test_a_parents_error_does_not_spread(file, parent):
    report = package(file, parent, "id,to\n1,1\n2,2\n")
    assert [(r.source, r.failed) for r in report.results if r.failed] == [("parent.csv", 1)]


def test_a_package_may_hold_its_rows_but_not_reach_outside_its_folder(file, failures):
    schema = {"fields": [{"name": "n", "type": "integer"}]}
    inline = {"resources": [{"name": "r", "data": [{"n": 1}, {"n": "x"}], "schema": schema}]}
    assert failures(check(file("p.json", inline))) == {(TYPE, "n"): [3]}
    with pytest.raises(DqError, match="inside the package's folder"):
        check(file("p/p.json", {"resources": [{"path": "../t.csv", "schema": schema}]}))


@pytest.mark.parametrize(
    ("described", "message"),
    [
        (field("intger"), 'line 5: at fields.0..type: .*\nDid you mean "integer"'),
        (field("string", pattern="("), "line 7: at fields.0..constraints.pattern"),
        (field("string", requierd=True), 'Did you mean "required"'),
        (field("date", minimum="soon"), "'soon' is not a date"),
        (field("string", minimum=1), "has no minimum"),
        (field("string", enum="a"), "must be a list"),
    ],
)
def test_a_bad_schema_is_refused_with_its_place(file, described, message):
    with pytest.raises(DqError, match=message):
        Schema.load(file("schema.json", {"fields": [described]}))
