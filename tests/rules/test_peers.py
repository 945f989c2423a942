"""goodtables' scenarios, and generated tables judged by both dqmill and the peer."""

import csv
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
import yaml
from dqmill.check import Datavalid, Schema, check, check_each
from dqmill.rules.documents import load_rules

pytestmark = pytest.mark.slow

# As docs/reference/table-schema.md lists them.
DIFFERENT_SCENARIOS = {"missing_headers", "multilingual"}


def errors_of(table):
    """As goodtables lists them: (line, column number, code), with no line for the header."""
    errors = []
    for result in table.problems:
        for row in result.rows:
            name = (result.column or "").split(", ")[0]
            first = table.header.index(name) + 1 if name else row.get("column_number")
            line = None if result.rule.endswith("header") else row["line"]
            errors += [(line, first and first + i, result.rule) for i in range(row.get("count", 1))]
    return sorted(errors, key=in_order)


def in_order(error):
    return error[0] or 0, error[1] or 0, error[2]


def written(rows, name="t.csv"):
    with open(name, "w", newline="") as out:
        csv.writer(out).writerows(rows)
    return name


def test_goodtables_scenarios(public_data):
    root, scenarios, differing = public_data("table-schema"), {}, {}
    for path in (root / "tests/scenarios").glob("*.yml"):
        scenarios |= yaml.safe_load(path.read_text()) or {}
    for name, scenario in scenarios.items():
        given, schema = scenario["source"], scenario.get("schema")
        if scenario.get("preset") == "nested":
            sources = [root / part["source"] for part in given]
        else:
            sources = [root / given if isinstance(given, str) else written(given)]
        if schema:
            descriptor = load_rules(root / schema) if isinstance(schema, str) else schema
            whole = "structure" in scenario.get("checks", ["structure"])
            order = scenario.get("order_fields", False)
            schema = Schema(descriptor, order_fields=order, structure=whole)
        tables = enumerate(check(*sources, schema=schema).tables, 1)
        found = [[number, *error] for number, table in tables for error in errors_of(table)]
        # The limits only cut goodtables' list short.
        found = [error for error in found if (error[1] or 0) <= scenario.get("row_limit", 10**9)]
        if found[: scenario.get("error_limit")] != scenario["report"]:
            differing[name] = found[:5]
    assert len(scenarios) > 20
    assert differing.keys() == DIFFERENT_SCENARIOS, differing


FIELDS = [
    ("integer", {"minimum": 0, "maximum": 9}, ["1", "01", "-3", "12", " 4", "1.0", "x", "+7"]),
    ("number", {"minimum": 0.5, "enum": [1, 2.5]}, ["1", "1.0", "2.5", "1e0", ".1", "1,5", "INF"]),
    ("string", {"pattern": "[a-c]+", "minLength": 2}, ["ab", "a", "abd", "é", "NA", " ab"]),
    ("string", {"enum": ["a", "b,c"], "maxLength": 2}, ["a", "b,c", "A", 'q"r', "ééé"]),
    ("date", {"maximum": "2020-06-30"}, ["2020-02-29", "2021-02-29", "2020-7-1", "1/1/2020"]),
    ("boolean", {}, ["true", "True", "1", "0", "yes", "FALSE"]),
    ("year", {"minimum": 2000}, ["1999", "2020", "20", "year"]),
    ("time", {}, ["10:00:00", "1:2:3", "25:00:00", "10:00"]),
    ("datetime", {}, ["2020-01-01T00:00:00Z", "2020-01-01 00:00:00", "2020-13-01T00:00:00Z"]),
]


def generated(seed):
    draw, fields, pools = random.Random(seed), [], []
    for number, (kind, constraints, pool) in enumerate(draw.sample(FIELDS, 4)):
        chosen = {**constraints, "required": True, "unique": True}.items()
        kept = {key: value for key, value in chosen if draw.random() < 0.5}
        fields.append({"name": f"field_{number}", "type": kind, "constraints": kept})
        pools.append([*pool, ""])
    # goodtables never checks a column for duplicates if its first cell has an error.
    rows = [[pool[0] for pool in pools]]
    for _ in range(15):
        row = [draw.choice(pool) for pool in pools]
        rows.append(
            draw.choices([row, rows[-1], [""] * 4, row[:3], [*row, "x"]], [12, 1, 1, 1, 1])[0]
        )
    return written([[f["name"] for f in fields], *rows], f"{seed}.csv"), {"fields": fields}


def test_generated_tables_get_goodtables_errors():
    import goodtables

    cases, codes = [generated(seed) for seed in range(80)], Counter()
    for (path, schema), table in zip(cases, check_each(cases).tables, strict=True):
        told = goodtables.validate(
            path,
            schema=schema,
            encoding="utf-8",
            delimiter=",",
            doublequote=True,
            skipinitialspace=False,
        )
        theirs = [
            (e.get("row-number"), e.get("column-number"), e["code"])
            for e in told["tables"][0]["errors"]
        ]
        assert errors_of(table) == sorted(theirs, key=in_order), (schema, Path(path).read_text())
        codes.update(code for _, _, code in theirs)
    assert len(codes) == 13


DATE = {"date_from": {"year_column": "y", "month_column": "m", "day_column": "d"}}
COLUMNS = [
    *(
        {"name": "word", **o}
        for o in ({"unique": True}, {"title_case": True}, {"match_regex": "[Ab]"})
    ),
    *({"name": "kind", **o} for o in ({"no_na": True}, {"options": ["a", "b"]})),
    *({"name": "size", **o} for o in ({"integer": True}, {"float": True}, {"range": [1, 5]})),
]
TASKS = [
    {"unique": ["word", "y"]},
    {
        "empty": {
            "and": [
                {"column": "m", "op": "greater_equal", "value": 3},
                {"column": "kind", "op": "not_equal", "value": "a"},
            ]
        }
    },
    {"no_more_than_once_per_30_days": DATE},
    {"no_consecutive_date": DATE},
    {"valid_date": {**DATE, "min_date": "2019-02-02"}},
]
POOLS = {
    "word": ["Ann Lee", "bo", "al Noor", "cy di", "Eve", "Ann"],
    "kind": ["a", "a", "b", "c", "", "NA"],
    "size": ["1", "2", "5", "2.5", "7", "", "3", "x"],
    "y": [2019, 2020],
    "m": [1, 2, 3],
    "d": [1, 2, 3, 28, 30],
}


def test_generated_tables_get_datavalids_verdict_or_a_note(capsys):
    from datavalid.config import Config

    outcomes = Counter()
    for seed in range(250):
        draw = random.Random(seed)
        pd.DataFrame({k: draw.choices(pool, k=4) for k, pool in POOLS.items()}).to_csv(
            "t.csv", index=False
        )
        where = {"where": {"column": "d", "op": "less_than", "value": 29}}
        task = {"name": "t", **draw.choice(TASKS), **draw.choice([{}, where, {"group_by": "kind"}])}
        schema = draw.choice([{"columns": [draw.choice(COLUMNS)]}, {"validation_tasks": [task]}])
        config = {"files": {"t.csv": {"schema": "s"}}, "schemas": {"s": schema}}
        Path("datavalid.yml").write_text(yaml.dump(config))
        ours = check("t.csv", rules=Datavalid.load("datavalid.yml").schemas["s"])
        theirs = Config(Path(), **config, no_spinner=True).run() == 0
        told = capsys.readouterr().out
        notes = [
            note for note in ours.tables[0].notes if ours.success != theirs or " may " not in note
        ]
        assert (ours.success != theirs) == bool(notes), (
            schema,
            Path("t.csv").read_text(),
            told,
            ours,
        )
        outcomes[ours.success, theirs] += 1
    assert min(outcomes[True, True], outcomes[False, False]) > 50
