"""Generated schemas and cells, judged by dqmill and by frictionless in its own environment."""

import csv
import json
import random
import re
import subprocess
from collections import Counter

import pytest
from dqmill.check import check_each

from warehouses import servers

pytestmark = pytest.mark.slow

SEEDS, ROWS = 240, 40
PEER = """
import json, sys
from frictionless import Dialect, Resource, Schema

def errors(path, schema):
    dialect = Dialect.from_descriptor({"csv": {"delimiter": ",", "skipInitialSpace": False}})
    table = Resource(path, schema=Schema.from_descriptor(schema), dialect=dialect, encoding="utf-8")
    return table.validate().flatten(["rowNumber", "type"])

json.dump([errors(*case) for case in json.load(sys.stdin)], sys.stdout)
"""
NUMBERS = ["0", "1", "01", "-3", "+7", "12", "2.5", "1.0", "1e3", ".5", "1500", "NaN", "-INF"]
TIMES = ["10:30:00", "00:00:00", "23:59:59", "10:30:00.5", "10:30:00Z", "10:30:00+01:00"]
DAYS = ["2020-02-29", "2021-02-28", "1999-12-31", "2020-07-01"]
BOUNDS = {"minimum": 1, "maximum": 12, "enum": [1, 12]}
# A field, the constraints that it may get, and the cells from which its rows are made.
FIELDS = [
    ({"type": "integer"}, BOUNDS, NUMBERS),
    ({"type": "integer", "bareNumber": False}, BOUNDS, ["$7", "12%", "EUR 95", "-3"]),
    ({"type": "number"}, BOUNDS, NUMBERS),
    ({"type": "number", "groupChar": ","}, BOUNDS, ["1,500", "1,234,567.5", *NUMBERS]),
    ({"type": "number", "groupChar": ".", "decimalChar": ","}, BOUNDS, ["1.500", "2,5", "12"]),
    ({"type": "number", "bareNumber": False}, BOUNDS, ["$7.50", "12%", "EUR 95", "-3"]),
    ({"type": "string"}, {"pattern": "[a-c]+", "minLength": 2, "maxLength": 3}, ["ab", "é", "abcd"]),
    ({"type": "string"}, {"enum": ["a", "b,c"]}, ["a", "b,c", "A", 'q"r']),
    ({"type": "string", "format": "email"}, {}, ["ann@example.org", "a.b+c@mail.example.org"]),
    ({"type": "string", "format": "uri"}, {}, ["https://example.org/a?b=1", "mailto:a@example.org"]),
    ({"type": "string", "format": "uuid"}, {}, ["123e4567-e89b-42d3-a456-426614174000"]),
    ({"type": "string", "format": "binary"}, {}, ["YQ==", "YWJj", "YWI="]),
    ({"type": "boolean"}, {"enum": [True]}, ["true", "False", "1", "0", "TRUE", "yes"]),
    ({"type": "boolean", "trueValues": ["Y"], "falseValues": ["N"]}, {}, ["Y", "N", "true"]),
    ({"type": "date"}, {"minimum": "2000-01-01", "maximum": "2020-06-30"}, DAYS),
    ({"type": "date", "format": "%d/%m/%Y"}, {"maximum": "30/06/2020"}, ["29/02/2020", "1/7/2020"]),
    ({"type": "date", "format": "%d %b %y"}, {}, ["29 Feb 20", "1 jul 99"]),
    ({"type": "date", "format": "any"}, {}, [*DAYS, "3 March 2020", "1850-01"]),
    ({"type": "time"}, {}, TIMES),
    ({"type": "time", "format": "%H.%M"}, {"maximum": "12.00"}, ["10.30", "23.59"]),
    ({"type": "datetime"}, {}, [f"{day}T{time}" for day in DAYS[:2] for time in TIMES]),
    ({"type": "datetime", "format": "%Y%m%d %H:%M"}, {}, ["20200229 10:30", "19991231 23:59"]),
    ({"type": "year"}, {"minimum": 2000}, ["1999", "2020", "0800"]),
    ({"type": "yearmonth"}, {"minimum": "2020-02"}, ["2020-01", "2020-12", "1999-06"]),
    ({"type": "duration"}, {}, ["P1Y2M3DT4H5M6.5S", "PT10H", "P3D", "-P1M"]),
    ({"type": "object"}, {"maxLength": 1}, ['{"a": 1}', '{"a": [], "b": 2}', "{}"]),
    ({"type": "array"}, {"minLength": 2}, ["[1, 2]", '["a"]', "[]"]),
    ({"type": "list", "itemType": "integer"}, {"maxLength": 2}, ["1,2", "3", "4,5,6"]),
    ({"type": "geopoint"}, {}, ["90.5, 45.5", "-180,90", "0,0"]),
    ({"type": "geopoint", "format": "array"}, {}, ["[90.5, 45.5]", "[0, -90]"]),
    ({"type": "geopoint", "format": "object"}, {}, ['{"lon": 90.5, "lat": 45.5}']),
    ({"type": "geojson"}, {}, ['{"type": "Point", "coordinates": [1, 2]}']),
]  # fmt: skip

# As docs/reference/table-schema.md lists them: the fields, the cells, and what we may say of them.
DIFFERENCES = {
    "a cell of spaces is empty": ("", r"^ +$", ("pass", "constraint")),
    "spaces around a truth value": ("boolean", r"^ | $", ("pass", "constraint")),
    "Python's own spellings of numbers": ("integer|number|year", "_", ("type",)),
    "a year has four digits, and a month one or two": ("year", r"^(?![0-9]{4}(-[0-9][0-9]?)?$)", ("type",)),
    "a groupChar parts thousands": ("groupChar", r"[.,]", ("type",)),
    "a sign or point after a currency": ("bareNumber", r"^\D*(-\D|\.\d)", ("pass", "constraint", "type")),
    "NaN repeats NaN": ("number", "^NaN$", ("unique",)),
    "no zone is UTC": ("time", r":00Z?$", ("unique",)),
    "one digit for a part of a time": ("time", r"[-T:]\d(\D|$)", ("pass",)),
    "T parts date and time": ('datetime", "constraints', r"^.{10}[^T]", ("type",)),
    "a format of digits is read one way": ("%Y%m%d", r"^(?!\d{8} \d)", ("type",)),
    "any date needs a year": ("any", r"^(?!.*\d{4})", ("type",)),
    "base64 has nothing else in it": ("binary", r"[^A-Za-z0-9+/=]|=[^=]|===", ("type",)),
}  # fmt: skip


def mistyped(draw, cell):
    at = draw.randrange(len(cell) + 1)
    return cell[:at] + draw.choice(["", *"01249 -+.,:_Tx"]) + cell[at + draw.randrange(2) :]


def generated(seed):
    draw = random.Random(seed)
    field, constraints, pool = FIELDS[seed % len(FIELDS)]
    kept = {k: v for k, v in (constraints | {"required": True}).items() if draw.random() < 0.4}
    cells = draw.choices([*pool, *pool, *pool, "", "NA"], k=ROWS)
    if seed % 7 == 0 and field["type"] not in ("object", "array", "list", "geojson"):
        # One difference would echo through every later copy, so these cells are left whole.
        kept = {"unique": True}
    else:
        cells = [mistyped(draw, cell) if draw.random() < 0.6 else cell for cell in cells]
    schema = {"fields": [{"name": "n"}, {"name": "x", **field, "constraints": kept}]}
    schema |= draw.choice([{}, {"missingValues": ["", "NA"]}])
    with open(f"{seed}.csv", "w", newline="", encoding="utf-8") as out:
        csv.writer(out, quoting=csv.QUOTE_ALL).writerows([("n", "x"), *enumerate(cells)])
    return (f"{seed}.csv", schema), cells


def verdict(codes):
    kinds = {"type" if "type" in c else "unique" if "unique" in c else "constraint" for c in codes}
    return min(kinds, default="pass")


def verdicts(python):
    """Each cell's field, its text, our verdict and theirs."""
    cases, cells = zip(*map(generated, range(SEEDS)), strict=True)
    told = subprocess.run(
        [python, "-c", PEER], input=json.dumps(cases), capture_output=True, text=True
    )
    assert told.returncode == 0, told.stderr
    tables = check_each(cases).tables
    for (_, schema), texts, table, errors in zip(
        cases, cells, tables, json.loads(told.stdout), strict=True
    ):
        assert all(line for line, _ in errors), (schema, errors)
        for line, text in enumerate(texts, 2):
            ours = verdict(result.rule for result in table.problems if line in result.lines)
            theirs = verdict(code for at, code in errors if at == line)
            yield schema["fields"][1], text, ours, theirs


def reason_for(field, text, ours):
    for reason, (fields, cells, said) in DIFFERENCES.items():
        if ours in said and re.search(fields, json.dumps(field)) and re.search(cells, text):
            return reason
    return None


def test_every_verdict_agrees_but_for_the_listed_differences():
    python = servers.environment("DQ_TEST_FRICTIONLESS") / "bin/python"
    agreed, reasons, unexplained = Counter(), Counter(), []
    for field, text, ours, theirs in verdicts(python):
        if ours == theirs:
            agreed[ours] += 1
        elif reason := reason_for(field, text, ours):
            reasons[reason] += 1
        else:
            unexplained.append((field, text, ours, theirs))
    print(f"{agreed.total()} of {SEEDS * ROWS} agree", agreed, reasons)
    assert unexplained == []
    assert reasons.keys() == DIFFERENCES.keys()
    assert len(agreed) == 4 and min(agreed.values()) > ROWS
