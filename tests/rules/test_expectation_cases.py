"""Great Expectations' own cases, run on frames built as its test runner builds them."""

import json
import math

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Suite, check

pytestmark = pytest.mark.slow

NOT_EXPORTED = ("chisquare", "ks_test", "cramers_phi", "suppressed")
# Each deliberate difference, as docs/reference/expectations.md lists them, with the cases that show it.
DIFFERENCES = {
    "cells are text, cast by each rule": [
        "column_value_lengths_to_be_between:test_error_handling_values_are_integers",
        "column_values_to_be_between:error:_improperly_mixed_types_again",
        "column_values_to_be_between:error:_improperly_mixed_types_once_more",
        "column_values_to_be_between:error_on_string-to-int_comparisons",
        "column_values_to_be_dateutil_parseable:test_raising_exception_for_wrong_input_data_type",
        "column_values_to_be_json_parseable:negative_test_integers",
    ],
    "types are compared by family": [
        "column_values_to_be_of_type:negative_pandas_datetime_with_timezone",
    ],
    "a minimum above the maximum is an error in the suite": [
        "column_value_lengths_to_be_between:negative_test_with_max_lt_min",
    ],
    "an aggregate with no bounds only reports its value": [
        "column_min_to_be_between:raise_valueerror_with_both_max_and_min_are_missing",
        "column_sum_to_be_between:raise_valueerror_with_both_max_and_min_are_missing",
    ],
    "result fields: a number for a query, and counts for several columns too": [
        "unexpected_rows_expectation:basic_positive_test",
        "unexpected_rows_expectation:basic_negative_test",
        *(
            f"{name}:unexpected_values_exact_match_out_without_unexpected_index_list"
            for name in (
                "compound_columns_to_be_unique",
                "select_column_values_to_be_unique_within_record",
            )
        ),
    ],
}
EXPECTED_TO_DIFFER = {case for cases in DIFFERENCES.values() for case in cases}


def test_every_case_agrees_but_for_the_listed_differences(public_data, tmp_path):
    disagreements, count = {}, 0
    for path in sorted(public_data("expectations/cases").glob("*/*.json")):
        if any(word in path.name for word in NOT_EXPORTED):
            continue
        document = json.loads(path.read_text())
        kind = document["expectation_type"]
        for dataset in document["datasets"]:
            frame = frame_of(dataset, tmp_path)
            for case in filter(lambda case: is_for_us(kind, dataset, case), dataset["tests"]):
                count += 1
                if problem := disagreement(kind, frame, case):
                    disagreements[f"{kind.removeprefix('expect_')}:{case['title']}"] = problem
    print(f"{count} cases, {len(disagreements)} differ")
    assert count > 450
    assert {k: v for k, v in disagreements.items() if k not in EXPECTED_TO_DIFFER} == {}
    assert set(disagreements) == EXPECTED_TO_DIFFER


def test_real_suites_load_and_run(public_data):
    paths = sorted(public_data("expectations/suites").glob("*/*.json"))
    batch = public_data("taxi") / "yellow_tripdata_sample_2019-01.csv"
    assert len(paths) > 10
    for path in paths:
        wanted = [
            e.get("type") or e["expectation_type"]
            for e in json.loads(path.read_text())["expectations"]
        ]
        results = check(batch, suite=path).results
        assert [result.rule for result in results] == (wanted or ["empty-suite"])
        assert {result.status for result in results} <= {"pass", "fail", "warn"}


def is_for_us(kind, dataset, case):
    """The cases for pandas, or for SQL where an expectation exists only there."""
    if any(word in kind for word in ("like_pattern", "other_table", "unexpected_rows")):
        backends = {"sqlalchemy", "postgresql"}
    else:
        backends = {"pandas", "pandas>=024", "v3_api"}
    return all(
        backends & set(part.get("only_for") or backends)
        and not backends & set(part.get("suppress_test_for") or ())
        for part in (dataset, case)
    )


def frame_of(dataset, folder):
    data = dataset["data"]
    if isinstance(data, list):
        for table in data:
            pd.DataFrame(table["data"]).to_csv(folder / f"{table['dataset_name']}.csv", index=False)
        data = data[0]["data"]
    frame = pd.DataFrame(data)
    for name, kind in dataset.get("schemas", {}).get("pandas", {}).items():
        if name in frame and kind.lower().startswith(("datetime", "timestamp")):
            moments = pd.to_datetime(frame[name], format="mixed", utc=True)
            frame[name] = moments if "tz" in name else moments.dt.tz_localize(None)
        elif name in frame and kind == "str":
            frame[name] = frame[name].astype("str").astype(object)
    return frame


def disagreement(kind, frame, case):
    kwargs, wanted = case.get("in", case.get("input")), case.get("out", case.get("output"))
    must_refuse = "traceback_substring" in wanted or "error" in case or not wanted
    entry = {"type": kind, "kwargs": {"result_format": "COMPLETE", **kwargs}}
    try:
        report = check(frame, suite=Suite.from_json({"expectations": [entry]}), allow_empty=True)
        if report.results[-1].status == "error":
            raise DqError(report.results[-1].found)
    except DqError as error:
        is_right = must_refuse or (kwargs.get("catch_exceptions") and not wanted["success"])
        return None if is_right else f"refused: {error}"
    if must_refuse:
        return "passed where an error is due" if report.success else None
    if report.success != wanted.get("success", report.success):
        return f"success is {report.success}: {report}"
    found = report.results[-1].details or {}
    found = found | found.get("details", {})
    wanted = {**wanted.get("result", {}), **wanted}
    if indexes := wanted.get("unexpected_index_list"):
        wanted["unexpected_index_list"] = [i["pk_index"] if type(i) is dict else i for i in indexes]
    for key in wanted.keys() - {"success", "result", "observed_value_list"}:
        if not alike(wanted[key], found.get(key), case.get("tolerance", 1e-4)):
            return f"{key} is {found.get(key)}, not {wanted[key]}"
    return None


def alike(wanted, found, tolerance):
    if isinstance(wanted, dict) and isinstance(found, dict):
        return all(alike(value, found.get(key), tolerance) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(found, list):
        pairs = zip(wanted, found, strict=False)
        return len(wanted) == len(found) and all(alike(*pair, tolerance) for pair in pairs)
    if isinstance(wanted, int | float) and isinstance(found, int | float):
        return math.isclose(wanted, found, rel_tol=tolerance, abs_tol=1e-8)
    if isinstance(wanted, str) and isinstance(found, str) and wanted != found:
        moments = pd.to_datetime([wanted, found], format="mixed", errors="coerce", utc=True)
        return moments[0] == moments[1]
    return wanted == found
