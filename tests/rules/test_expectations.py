import re
import sys
from datetime import date

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Suite, check, suggest_suite

TABLE = """\
n,m,code,day,note
1,1.0,0042,2020-01-01,a_b
2,9,42,2020-01-03,
10,x,0042,2020-01-02,NA
0,0,7,03/01/2020,[1]
"""


def suite(name, **kwargs):
    kind = name if name.startswith("unexpected") else f"expect_{name}"
    return {"expectations": [{"type": kind, "kwargs": kwargs}]}


@pytest.mark.parametrize(
    ("name", "kwargs", "lines"),
    [
        ("column_values_to_be_between", {"column": "m", "min_value": 1, "max_value": 8}, [3, 4, 5]),
        ("column_values_to_be_between", {"column": "day", "min_value": "2020-01-02"}, [2, 5]),
        ("column_values_to_be_between", {"column": "n", "min_value": 50, "mostly": 0}, None),
        ("column_values_to_be_between", {"column": "n", "min_value": 1, "mostly": 0.75}, None),
        ("column_values_to_be_between", {"column": "n", "min_value": 1, "mostly": 0.76}, [5]),
        ("column_min_to_be_between", {"column": "n", "min_value": 0, "max_value": 5}, None),
        ("column_max_to_be_between", {"column": "n", "max_value": 9}, []),
        ("column_mean_to_be_between", {"column": "m", "max_value": 100}, [4]),
        ("column_values_to_not_be_null", {"column": "note"}, [3, 4]),
        ("column_values_to_be_unique", {"column": "code"}, [2, 4]),
        ("column_values_to_be_in_set", {"column": "code", "value_set": ["42", 7]}, [2, 4]),
        ("column_values_to_be_increasing", {"column": "n"}, [5]),
        ("column_values_to_be_increasing", {"column": "day"}, [4, 5]),
        ("column_values_to_be_of_type", {"column": "m", "type_": "float64"}, [4]),
        ("column_type_to_be", {"column": "n", "type_": "INTEGER"}, None),
        ("column_values_to_match_like_pattern", {"column": "note", "like_pattern": "_!_%", "escape": "!"}, [5]),
        ("column_values_to_be_json_parseable", {"column": "note"}, [2]),
        ("column_values_to_not_be_outliers", {"column": "n"}, [4]),
        ("column_values_to_not_be_outliers", {"column": "n", "method": "std", "multiplier": 2}, None),
        ("column_proportion_of_non_null_values_to_be_between", {"column": "note", "min_value": 0.8}, []),
        ("column_distinct_values_to_equal_set", {"column": "n", "value_set": [0, 1, 2, 10]}, None),
        ("multicolumn_values_to_be_equal", {"column_list": ["n", "m"]}, [3, 4]),
        ("multicolumn_values_to_be_unique", {"column_list": ["n", "m"]}, [2, 5]),
        ("multicolumn_sum_to_equal", {"column_list": ["n", "m"], "sum_total": 2}, [3, 4, 5]),
        ("column_values_to_not_be_null", {"column": "Note"}, [1]),
        ("table_row_count_to_equal_other_table", {"other_table_name": "other"}, []),
        ("unexpected_rows_expectation", {"unexpected_rows_query": "SELECT * FROM {batch} WHERE n > 9 AND code = '0042'"}, [4]),
        ("query_results_to_match_comparison", {"base_query": "SELECT max(n) FROM {batch}", "comparison_data_source_name": "other.csv", "comparison_query": "SELECT k FROM other"}, None),
    ],
)  # fmt: skip
def test_expectations_on_a_file(file, failures, name, kwargs, lines):
    file("other.csv", "k\n10\n")
    report = check(file("t.csv", TABLE), suite=suite(name, **kwargs))
    assert list(failures(report).values()) == ([] if lines is None else [lines])
    assert report.exit_code == (lines is not None)


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ('n > 1 & code == "42"', [3]),
        ("1 < `n` <= 10 or note.isnull()", [3, 4]),
        ('col("note").notNull()', [2, 5]),
        ("note IS NULL OR n = 0", [3, 4, 5]),
        ("n not in [1, 2] and note != 'a & b'", [4, 5]),
        ({"type": "comparison", "column": {"name": "n"}, "operator": "IN", "parameter": [0]}, [5]),
        ({"type": "or", "conditions": [{"type": "nullity", "column": {"name": "note"}, "is_null": True}]}, [3, 4]),
    ],
)  # fmt: skip
def test_row_conditions(file, failures, condition, lines):
    rules = suite("column_values_to_be_null", column="n", row_condition=condition)
    assert list(failures(check(file("t.csv", TABLE), suite=rules)).values()) == [lines]


def test_one_rule_does_not_replace_its_twin(file):
    rules = Suite("s").expect_column_values_to_match_regex("code", r"\d")
    rules.expect_column_values_to_match_regex("code", "^0", severity="warning")
    report = check(file("t.csv", TABLE), suite=rules)
    assert [result.status for result in report.results] == ["pass", "warn"] and report.success


def test_a_blank_does_not_hide_a_row(file):
    rules = Suite("s").expect_column_pair_values_a_to_be_greater_than_b("end", "start", True)
    assert not check(file("t.csv", "start,end,note\n9,2,\n"), suite=rules)


def test_an_empty_table_fails_unless_allowed(file):
    path, rules = file("t.csv", "a,b\n"), suite("column_values_to_not_be_null", column="a")
    report = check(path, suite=rules)
    assert (report.results[0].status, report.exit_code) == ("empty", 1)
    assert check(path, suite=rules, allow_empty=True).success


@pytest.mark.parametrize("text", ["a,b\n1,2\n,\n\n3,4\n", 'a\n1\n""\n\n3\n'])
def test_a_row_of_blanks_fails_a_rule_against_blanks_but_an_empty_line_does_not(file, text):
    report = check(file("t.csv", text), suite=suite("column_values_to_not_be_null", column="a"))
    assert [(r.status, r.lines.tolist()) for r in report.results] == [
        ("warn", [3, 4]),
        ("fail", [3]),
    ]


def test_casts_respect_offsets_and_refuse_two_signs(file):
    rules = Suite("s").expect_column_values_to_be_between("at", "2020-01-01")
    rules.expect_column_values_to_be_between("n", -9, 9)
    path = file("t.csv", "at,n\n2020-01-01T00:30:00+02:00,+-5\n2019-12-31 23:00:00-02:00,-5\n")
    assert [result.lines.tolist() for result in check(path, suite=rules).results] == [[2], [2]]


@pytest.mark.parametrize("start", ["^", "^(?!x)"])
@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"\d+$", "12", "\u0661\u0662"),
        (r"[\d$]+$", "$12", "12\n"),
        (r"[^\D]\D$", "1\u0662", "\u0661a"),
        (r"\S+$", "ab", "a\x85b"),
        (r"(?#from [0 up)\d", "5", "a"),
        (r"(?m:a$)", "a\nb", "ab"),
    ],
)
def test_a_pattern_means_the_same_with_a_lookaround(start, pattern, good, bad):
    rules = suite("column_values_to_match_regex", column="a", regex=start + pattern)
    assert check(pd.DataFrame({"a": [good, bad]}), suite=rules).results[0].lines.tolist() == [3]


@pytest.mark.parametrize(
    ("name", "kwargs", "good", "bad"),
    [
        ("column_min_to_be_between", {"min_value": "1900-01-01"}, "2020-01-01", "0000-01-01"),
        ("column_max_to_be_between", {"min_value": "1900-01-01"}, "9999-12-31 23:59:59.5", "9999-12-31T23:59-05:00"),
        ("column_values_to_be_dateutil_parseable", {}, "1 May 2020", "9" * 30 + "h"),
        ("column_value_z_scores_to_be_less_than", {"threshold": 3}, "5", "-1.7976931348623157e308"),
        ("column_values_to_not_be_outliers", {"method": "std", "multiplier": 3}, "5", "1e200"),
    ],
)  # fmt: skip
def test_a_value_too_large_to_reckon_with_is_shown(failures, name, kwargs, good, bad):
    frame = pd.DataFrame({"a": [bad, *[good] * 20]})
    assert list(failures(check(frame, suite=suite(name, column="a", **kwargs))).values()) == [[2]]


def test_result_fields():
    rules = Suite("s").expect_column_values_to_be_between("a", 0, 5, result_format="COMPLETE")
    (result,) = check(pd.DataFrame({"a": [1, 9, None, 9, 2]}), suite=rules).results
    wanted = {"element_count": 5, "missing_percent": 20, "unexpected_percent": 50}
    wanted |= {"unexpected_list": [9, 9], "unexpected_index_list": [1, 3]}
    assert {key: result.details[key] for key in wanted} == wanted


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"expectations": [{"kwargs": {}}]}, "type: This is missing"),
        ({"expectations": [], "meta": {"missing_value": ["-"]}}, 'mean "missing_values"'),
        (suite("table_row_count_to_equal", value={"$PARAMETER": "n"}), "has no value"),
    ],
)
def test_a_bad_suite_is_refused_with_its_place(file, rules, message):
    with pytest.raises(DqError, match=message):
        Suite.load(file("suite.json", rules))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (suite("column_values_to_be_uniqe", column="a"), "line 4: .*no expectation"),
        (suite("column_values_to_be_unique", column="a", mosty=1), 'line 7: .*no argument "mosty"'),
        (suite("column_values_to_be_unique"), "kwargs.column: This is missing"),
        (suite("column_values_to_be_unique", column="a", mostly=90), "between 0 and 1"),
        (suite("column_values_to_be_between", column="a", min_value="5"), "in quotes"),
        (suite("unexpected_rows_expectation", unexpected_rows_query="DROP TABLE t"), "one SELECT"),
        (suite("column_mean_to_be_between", column="a", mostly=1), 'no argument "mostly"'),
        (suite("column_values_to_be_of_type", column="a", type_="wood"), "not known"),
        (suite("column_values_to_be_in_type_list", column="a", type_list=["wood", "bool"]), "not known"),
        (suite("column_values_to_be_null", column="a", row_condition="open('x')"), "not understood"),
    ],
)  # fmt: skip
def test_what_cannot_be_run_is_one_error_and_the_rest_runs(file, rules, message):
    known = suite("column_values_to_be_unique", column="a")["expectations"]
    path = file("suite.json", {"expectations": rules["expectations"] + known})
    report = check(file("t.csv", "a\n1\n1\n"), suite=path)
    assert [result.status for result in report.results] == ["error", "fail"]
    assert re.search(message, report.results[0].found) and report.exit_code == 2


@pytest.mark.parametrize(
    ("names", "good", "bad"),
    [
        (["BIT"], "1", "2"),
        (["UUID"], "123e4567-e89b-12d3-a456-426614174000", "123"),
        (["JSONB"], "[1]", "[1"),
        (["TIME"], "10:30:00", "25:00:00"),
        (["timedelta64[ns]", "<M8[ns]"], "2 days 01:00:00", "soon"),
        (["ByteType()", "Int8Dtype", "int_"], "1", "x"),
    ],
)
def test_the_type_names_of_other_engines(file, failures, names, good, bad):
    rules = Suite("s").expect_column_values_to_be_in_type_list("a", names)
    rules.expect_column_values_to_be_in_type_list("a", ["NCHAR", "dtype('O')", "category", "wood"])
    report = check(file("t.csv", f"a\n{good}\n{bad}\n"), suite=rules)
    assert list(failures(report).values()) == [[3]]


def test_an_argument_that_asks_for_what_is_done_anyway(file):
    rules = suite("column_values_to_be_between", column="a", min_value=0)
    rules["expectations"][0]["kwargs"]["allow_cross_type_comparisons"] = True
    assert check(file("t.csv", "a\n1\n"), suite=rules)


@pytest.mark.parametrize(
    ("stated", "blank", "odd"),
    [(None, [3, 4, 5, 7], [6]), ([], [7], [3, 4, 5, 6]), (["-"], [6, 7], [3, 4, 5])],
)
def test_missing_values_are_those_of_pandas_unless_stated(file, stated, blank, odd):
    rules = Suite("s", missing_values=stated).expect_column_values_to_not_be_null("a")
    saved = rules.expect_column_values_to_be_between("a", 0).save("s.json")
    report = check(file("t.csv", "n,a\n1,5\n2,NULL\n3,N/A\n4,NaN\n5,-\n6,\n"), suite=saved)
    assert [result.lines.tolist() for result in report.results] == [blank, odd]


def test_a_missing_word_is_no_copy_and_no_part_of_a_mean_but_can_be_forbidden(file):
    rules = Suite("s").expect_column_values_to_be_unique("a")
    rules.expect_column_mean_to_be_between("a", 3, 3).expect_column_values_to_be_json_parseable("a")
    rules.expect_column_values_to_not_be_in_set("a", ["NA"])
    report = check(file("t.csv", "a\n2\nNA\nNA\n4\n"), suite=rules)
    assert [result.failed for result in report.results] == [0, 0, 0, 2]


def test_a_source_with_nulls_of_its_own_has_no_missing_words(file):
    frame, rules = pd.DataFrame({"a": ["NA"]}), suite("column_values_to_not_be_null", column="a")
    frame.to_parquet("t.parquet")
    assert check(frame, "t.parquet", file("t.json", [{"a": "NA"}]), suite=rules)


def test_a_query_cannot_read_a_file(file):
    query = f"SELECT * FROM read_csv('{file('private.csv', TABLE)}')"
    rules = suite("unexpected_rows_expectation", unexpected_rows_query=query)
    assert check(file("t.csv", TABLE), suite=rules).results[0].status == "error"


@pytest.mark.parametrize(
    ("header", "query", "status"),
    [
        ("Amount,amount", 'SELECT * FROM {batch} WHERE "amount" > 50', "error"),
        ("Amount,amount", "SELECT * FROM {batch}", "fail"),
        ("a,dq_line", "SELECT * FROM {batch}", "error"),
        ("a,b", "WITH Big AS (SELECT * FROM {batch} WHERE a > 50) SELECT * FROM big", "pass"),
    ],
)
def test_a_query_does_not_mistake_names_that_differ_in_case(file, header, query, status):
    rules = suite("unexpected_rows_expectation", unexpected_rows_query=query)
    assert check(file("t.csv", f"{header}\n1,100\n"), suite=rules).results[0].status == status


MIXED = """Paid,due,opened,closed,zip,name,day
1000,999,02/02/2020,03/01/2020,02134,Ada,2020-01-02
n/a,"1,000.00",01/01/2020,02/01/2020,10001,7,n/a
5,6,01/01/2020,02/01/2020,10002,Bo,2020-01-03
"""
NUMBERS = "TRY_CAST(paid AS DOUBLE) AS paid, CAST(REPLACE(due, ',', '') AS DOUBLE) AS due"


@pytest.mark.parametrize(
    ("query", "outcome"),
    [
        ("FROM {batch} WHERE paid > due", '"Paid" is text, because of cells like "n/a"'),
        ("FROM {batch} WHERE paid > 5", "AS DOUBLE"),
        ("FROM {batch} WHERE opened BETWEEN '01/01/2020' AND closed", "STRPTIME(opened"),
        ("FROM {batch} WHERE REPLACE(due, ',', '') > '999'", '"1,000.00"'),
        ("SELECT 1 FROM {batch} HAVING MAX(DISTINCT due) = '1,000.00'", '"due"'),
        ("SELECT SUM(due) FROM {batch}", '"due"'),
        ("WITH t(x) AS (SELECT COALESCE(due, '0') FROM {batch}) FROM t WHERE x < '0'", '"due"'),
        ("FROM (SELECT name AS x FROM {batch} UNION SELECT due FROM {batch}) WHERE x < '0'", '"due"'),
        ("FROM {batch} a WHERE EXISTS (FROM {batch} b WHERE b.name > a.due)", '"due"'),
        ("FROM {batch} QUALIFY LAG(name) OVER (ORDER BY closed) = 'x'", '"closed"'),
        ("SELECT due AS x FROM {batch} ORDER BY 1 LIMIT 1", '"due"'),
        (f"SELECT {NUMBERS} FROM {{batch}} WHERE paid > due", '"Paid"'),
        (f"FROM (SELECT {NUMBERS} FROM {{batch}}) WHERE paid > due", 1),
        (f"WITH t AS (SELECT * REPLACE ({NUMBERS}) FROM {{batch}}) FROM t WHERE paid > due", 1),
        (f"SELECT {NUMBERS} FROM {{batch}} ORDER BY due LIMIT 2", 2),
        ("FROM {batch} WHERE CAST(REPLACE(NULLIF(paid, 'n/a'), ',', '') AS DOUBLE) > 999", 1),
        ("FROM {batch} WHERE STRPTIME(opened, '%d/%m/%Y') > STRPTIME(closed, '%d/%m/%Y')", 1),
        ("FROM {batch} WHERE CAST(due AS TEXT) > '7'", 1),
        ("FROM {batch} WHERE zip < '10000' AND name < 'B' AND day < '2020-01-03'", 1),
        ("FROM {batch} WHERE paid = 'n/a' AND LENGTH(due) > 3 ORDER BY opened", 1),
    ],
)  # fmt: skip
def test_a_query_does_not_order_numbers_or_dates_as_text(file, query, outcome):
    rules = suite("unexpected_rows_expectation", unexpected_rows_query=query)
    [result] = check(file("t.csv", MIXED), suite=rules).results
    if isinstance(outcome, str):
        assert result.status == "error" and outcome in result.found
    else:
        assert (result.status, result.failed) == ("fail", outcome)


def test_a_query_reckons_in_utc_on_any_machine(file, shell):
    query = "SELECT * FROM {batch} WHERE YEAR(CAST(paid AS TIMESTAMPTZ)) <> 2020"
    rules = file("suite.json", suite("unexpected_rows_expectation", unexpected_rows_query=query))
    command = "check", file("t.csv", "paid\n2020-01-01T02:00:00Z\n"), "--suite", rules
    shell(sys.executable, "-m", "dqmill", *command, env={"TZ": "America/New_York"})


def test_a_saved_suite_checks_as_it_did(file):
    rules = Suite("s", {"most": 3}).expect_column_values_to_be_between("day", date(2020, 1, 2))
    rules.expect_table_row_count_to_equal({"$PARAMETER": "most + 1"}).save()
    path = file("t.csv", TABLE)
    results = check(path, suite=Suite.load("s")).results
    assert results == check(path, suite=rules).results
    assert [result.failed for result in results] == [2, 0]


def batch(number):
    ids = range(number * 300, number * 300 + 300)
    sums, kinds = [20 + (i * 37 % 991) / 10 for i in ids], ["ab"[i % 2] for i in ids]
    return pd.DataFrame({"id": ids, "sum": sums, "kind": kinds, "day": f"2020-0{number}-01"})


def test_a_suggested_suite_passes_unseen_batches_and_fails_spoilt_ones():
    rules, good = suggest_suite([batch(1), batch(2), batch(3)]), batch(9)
    spoilt = [good[:100], good.assign(sum=good["sum"] * 100), good.assign(kind="c")]
    spoilt += [good.assign(day=None), good.assign(id=1), good.drop(columns="day")]
    report = check(good, *spoilt, suite=rules)
    assert [table.success for table in report.tables] == [True] + [False] * 6
