"""Valid files of rules, damaged at random. DQ_FUZZ multiplies the number of tries."""

import copy
import json
import os
from pathlib import Path

import pytest
import yaml
from dqmill import DqError
from dqmill.check import Datavalid, Schema, Suite, check
from dqmill.core.document_text import parse
from hypothesis import given, settings
from hypothesis import strategies as st

TIMES = int(os.environ.get("DQ_FUZZ", 1))
TABLE = "id,n,day,y,m,d\n1,5,2020-01-01,2020,1,1\n1,-2,x,2020,1,2\n,1e999,,,,\n"
PARTS = {"year_column": "y", "month_column": "m", "day_column": "d"}
ABOVE = {"type": "comparison", "column": {"name": "n"}, "operator": ">", "parameter": -9}


def suite(kind, **kwargs):
    return "suite", {"expectations": [{"type": f"expect_{kind}", "kwargs": kwargs}]}


def schema(column, *, whole=None, **field):
    fields = [{"name": column, **field}]
    return "schema", {"fields": fields, "fieldsMatch": "subset", **(whole or {})}


def datavalid(**schema):
    return "datavalid", {"files": {"t.csv": {"schema": "s"}}, "schemas": {"s": schema}}


def task(**parts):
    return datavalid(validation_tasks=[{"name": "t", **parts}])


# Each holds one rule, which the table breaks.
DOCUMENTS = [
    schema("n", type="number", groupChar=",", bareNumber=False, constraints={"minimum": 0}),
    schema("id", type="integer", missingValues=["", "NA"], constraints={"enum": [2, "3"]}),
    schema("id", constraints={"pattern": "[a-z]"}),
    schema("n", constraints={"maxLength": 2}),
    schema("id", constraints={"required": True}),
    schema("day", type="date", format="%Y-%m-%d"),
    schema("day", type="datetime", format="any", constraints={"maximum": "2001-01-01"}),
    schema("id", type="boolean", trueValues=["Y"], falseValues=["N"]),
    schema("id", constraints={"jsonSchema": {"type": "string"}}),
    schema("id", whole={"primaryKey": ["id"]}),
    schema("id", whole={"uniqueKeys": [["id"]]}),
    ("schema", {"fields": [{"name": "id"}, {"name": "n"}], "fieldsMatch": "subset",
                "foreignKeys": [{"fields": ["id"], "reference": {"resource": "", "fields": ["n"]}}]}),
    suite("column_values_to_be_between", column="n", min_value=0, mostly=1, row_condition=ABOVE),
    suite("column_values_to_be_in_set", column="id", value_set=[2, "a"], row_condition="y > 1"),
    suite("column_values_to_match_regex_list", column="id", regex_list=["a"], match_on="all"),
    suite("column_values_to_match_like_pattern", column="id", like_pattern="a%", escape="!"),
    suite("column_values_to_match_strftime_format", column="day", strftime_format="%d %b"),
    suite("column_values_to_be_in_type_list", column="day", type_list=["int"]),
    suite("column_mean_to_be_between", column="y", max_value={"$PARAMETER": "1 + 2"}),
    suite("column_max_to_be_between", column="y", max_value=3, result_format={"result_format": "BASIC"}),
    suite("column_value_z_scores_to_be_less_than", column="d", threshold=0.1),
    suite("column_quantile_values_to_be_between", column="y",
          quantile_ranges={"quantiles": [0.5], "value_ranges": [[0, 1]]}),
    suite("column_kl_divergence_to_be_less_than", column="d", threshold=0.1,
          partition_object={"bins": [0, 1, 9], "weights": [0.9, 0.1]}),
    suite("column_kl_divergence_to_be_less_than", column="d", threshold=0.1,
          partition_object={"values": [1, 2], "weights": [0.9, 0.1]}),
    suite("column_distinct_values_to_equal_set", column="d", value_set=[1]),
    suite("column_pair_values_to_be_in_set", column_A="m", column_B="d", value_pairs_set=[[1, 1]]),
    suite("multicolumn_sum_to_equal", column_list=["m", "d"], sum_total=2),
    suite("table_columns_to_match_set", column_set=["id"], exact_match=True),
    suite("table_row_count_to_equal_other_table", other_table_name="absent"),
    suite("query_results_to_match_comparison", base_query="select m from {batch}",
          comparison_data_source_name="t", comparison_query="select d from t"),
    datavalid(columns=[{"name": "n", "range": [0, 9]}]),
    datavalid(columns=[{"name": "id", "options": ["a", 2]}]),
    datavalid(columns=[{"name": "id", "match_regex": "a"}]),
    task(unique=["id"], group_by="y"),
    task(empty={"and": [{"column": "d", "op": "greater_than", "value": 1}]}),
    task(valid_date={"date_from": PARTS, "min_date": "2021-01-01"}),
    task(no_consecutive_date={"date_from": PARTS}, where={"column": "m", "op": "equal", "value": 1}),
]  # fmt: skip
ODD = [
    *(None, True, False, 0, -1, 1.5, 10**40, -(10**400), 1e308, float("nan"), float("inf")),
    *("", " ", "x", "1", "%", "%Q", "%d%d", "(", "\\", "\\E", "\0", "\ud800", "'", "{x}", "1e999999999"),
    *("0001-01-01T00:00+09:00", "31/12/2020", "id", "a" * 5000),
    *([], [[]], [None], [{}], [1, "a"], [[1, [2]]], {}, {"value": []}, {"$PARAMETER": "now()"}),
]  # fmt: skip


def places(value):
    """Each holder in a document, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [found for key in keys for found in [(value, key), *places(value[key])]]


def outcome(kind, document):
    Path("t.csv").write_text(TABLE)
    path = Path("rules.yml" if kind == "datavalid" else "rules.json")
    path.write_text(yaml.safe_dump(document) if kind == "datavalid" else json.dumps(document))
    try:
        if kind == "datavalid":
            config = Datavalid.load(path)
            config.to_markdown()
            report = check("t.csv", rules=config.files.get("t.csv"))
        else:
            report = check("t.csv", **{kind: (Schema if kind == "schema" else Suite).load(path)})
    except DqError:
        return 2
    assert (
        report.text() and report.junit().encode() and json.dumps(report.to_json(), allow_nan=False)
    )
    return report.exit_code


@settings(max_examples=100 * TIMES)
@given(st.sampled_from(DOCUMENTS), st.data())
def test_a_wrong_or_missing_value_gives_a_verdict_or_a_message(example, data):
    kind, document = copy.deepcopy(example)
    holder, key = data.draw(st.sampled_from(places(document)))
    if (choice := data.draw(st.integers(0, len(ODD)))) == len(ODD):
        del holder[key]
    else:
        holder[key] = ODD[choice]
    assert outcome(kind, document) in (0, 1, 2)


@settings(max_examples=60 * TIMES)
@given(st.sampled_from(DOCUMENTS), st.data())
def test_a_misspelt_key_never_lets_bad_data_pass(example, data):
    kind, document = copy.deepcopy(example)
    # A JSON Schema may hold any key, and a file's name is no rule.
    known = [(h, k) for h, k in places(document) if isinstance(h, dict) and k != "t.csv"]
    holder, key = data.draw(st.sampled_from([p for p in known if p[0] != {"type": "string"}]))
    at = data.draw(st.integers(0, len(key) - 1))
    slips = [
        key[:at] + key[at + 1 :],
        key[: at + 1] + key[at:],
        key[:at] + key[at : at + 2][::-1] + key[at + 2 :],
        key[:at] + "x" + key[at + 1 :],
        key.upper(),
    ]
    holder[data.draw(st.sampled_from(slips))] = holder.pop(key)
    assert outcome(kind, document) != 0


WORDS = [
    "n",
    "`a b`",
    'col("n")',
    "1",
    "-",
    "'x'",
    "[1, None]",
    "(",
    ")",
    "<",
    ">=",
    "=",
    "<>",
    "&",
]
WORDS += [
    "in",
    "not",
    "is",
    "null",
    "or",
    "~",
    ".isnull()",
    ".isin",
    "date('2020-01-01')",
    "{}",
    "1j",
]


@settings(max_examples=100 * TIMES)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6))
def test_any_condition_is_run_or_refused(words):
    example = suite("column_values_to_be_null", column="id", row_condition=" ".join(words))
    assert outcome(*example) in (0, 1, 2)


MARKS = ["a", ": ", "- ", "\n", "  ", "[", "]", "{", "}", ",", "&x ", "*x", "<<", "? ", '"', "010"]
MARKS += ["!!bool ", "!!int ", "!!set ", "!!binary ", "!!timestamp ", "2020-13-01", "---", "\xff"]


@pytest.mark.parametrize("is_yaml", [True, False])
@settings(max_examples=150 * TIMES)
@given(st.lists(st.sampled_from(MARKS), max_size=10))
def test_any_text_is_parsed_or_refused(is_yaml, marks):
    try:
        parse("".join(marks).encode("latin-1"), is_yaml=is_yaml)
    except DqError as error:
        assert error.problem
