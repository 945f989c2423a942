"""One table of dirty text, and rules of every spelling that bite on it."""

import random

VALUES = {
    "amount": [
        *("1", "007", "+3", "-2.50", "1.5", ".5", "5.", " 12 ", "\t4\n", "1e3", "1E-2", "0", "-0"),
        *("1e999", "1e-999", "NaN", "inf", "-Infinity", "1d", "2f", "0x10", "1_000", "1,234", "$5"),
        *(
            "N/A",
            "١٢",
            "1 000",
            "--1",
            "1e",
            "9007199254740993",
            "9007199254740992",
            "1" + "0" * 45,
        ),
    ],
    "count": ["1", "01", "2", "3", "3.0", "1.5", " 7", "-4", "+5", "x", "2147483648", "1e2", "NA"],
    "day": [
        *("2020-02-29", "2021-02-29", "1900-02-29", "2000-02-29", "2020-13-01", "2020-04-31"),
        *("2020-1-2", "2019-12-31", "0000-01-01", "2020", "2020-01", "today", "31/12/2020"),
    ],
    "moment": [
        *("2020-01-02T03:04:05Z", "2020-01-02 03:04:05", "2020-01-02T03:04", "2020-01-02"),
        *("2020-01-01T23:30:00-02:00", "2020-01-02T01:00:00+0230", "2020-01-02 01:00:00+02"),
        *("2020-01-01 23:59:59.9999999", "2020-01-02 25:00:00", "2020-02-30T00:00:00Z", "now"),
        *("2020-01-02 00:00:00 UTC", "2020-01-02 03", "2020-01-02 23:59:60"),
    ],
    "local": ["31/12/2020", "1/2/2020", "29/02/2021", "12/31/2020", "01.02.2020", "20200102"],
    "name": [
        *("José", "jose", "Zoë Ünal", "ébène noir", "O'Brien", 'say "hi"', "back\\slash", "a%b"),
        *(
            "line\nbreak",
            "end\n",
            "李",
            "😀",
            "Apple",
            "apple",
            "Banana",
            "${env:HOME}",
            " ",
            "a_b",
        ),
    ],
    "flag": ["true", "TRUE", " False ", "0", "1", "yes", "t"],
    "money": ["$1.234,50", "-€7", "7 %", "1.000", "free", "€-0,5"],
    "team": ["a", "b", "A"],
    "id": [str(number) for number in range(150)],
    "boss": ["1", "01", "2", "3.0", "149", "999", "x"],
    "y": ["2020", "2020", "2020.0", "2019", "20", "2999", "x"],
    "m": ["1", "2", "02", "12", "13"],
    "d": ["1", "2", "3", "28", "30", "31", "1.5"],
}
COLUMNS = dict.fromkeys(VALUES, "text")


def rows():
    draw = random.Random(1)
    columns = []
    for values in VALUES.values():
        cells = ([*values, None, ""] * 160)[:160]
        draw.shuffle(cells)
        columns.append(cells)
    made = list(zip(*columns, strict=True))
    return made + made[:6]


def field(name, kind="string", **more):
    constraints = {
        k: more.pop(k)
        for k in list(more)
        if k not in ("format", "groupChar", "decimalChar", "bareNumber")
    }
    return {"name": name, "type": kind, "constraints": constraints, **more}


SCHEMA = {
    "fields": [
        field("amount", "number", minimum=0, maximum=9007199254740992, unique=True),
        field("count", "integer", required=True, enum=[1, 2, 7], pattern="[^-]+"),
        field("day", "date", minimum="2000-01-01"),
        field("moment", "datetime", maximum="2020-01-01T00:00:00Z"),
        field("local", "date", format="%d/%m/%Y", maximum="01/06/2020"),
        field("name", pattern=r"\w+", minLength=2, maxLength=4),
        field("flag", "boolean", enum=[True]),
        field("money", "number", groupChar=".", decimalChar=",", bareNumber=False, minimum=0),
        field("team", enum=["a", "b"]),
        field("id", "integer"),
        field("boss", "integer"),
        field("y", "year"),
        field("m", "integer", maximum=12),
        field("d", "number"),
    ],
    "missingValues": ["", "N/A"],
    "primaryKey": ["team", "m"],
    "foreignKeys": [{"fields": "boss", "reference": {"resource": "", "fields": "id"}}],
}

DATAVALID = """
files:
  dirty.csv: {schema: dirty}
schemas:
  dirty:
    columns:
      - {name: amount, float: true, range: [0, 100]}
      - {name: count, integer: true, no_na: true}
      - {name: name, title_case: true, match_regex: "[A-Z]"}
      - {name: id, unique: true}
      - {name: team, options: [a, b]}
    validation_tasks:
      - {name: one a month, unique: [y, m], group_by: team}
      - name: no large ones
        empty: {and: [{column: amount, op: greater_than, value: 10}, {column: team, op: not_equal, value: a}]}
      - name: real dates
        valid_date: {date_from: &date {year_column: y, month_column: m, day_column: d}, min_date: 2020-01-01}
      - {name: days apart, group_by: team, no_consecutive_date: {date_from: *date}}
      - name: months apart
        where: {column: flag, op: equal, value: true}
        no_more_than_once_per_30_days: {date_from: *date}
"""

_QUANTILES = {"quantiles": [0, 0.3, 0.5, 1], "value_ranges": [[0, 1], [0, 5], [0, 5], [0, 5]]}
_BINS = {"bins": [0, 2, 40], "weights": [0.5, 0.5]}
EXPECTATIONS = [
    ("column_values_to_not_be_null", "name", {"mostly": 0.8}),
    ("column_values_to_be_null", "team", {"row_condition": 'count > 2 and name != "Apple"'}),
    ("column_values_to_be_unique", "id", {"row_condition": 'team == "a"'}),
    ("column_values_to_be_between", "amount", {"min_value": 0, "max_value": 12}),
    ("column_values_to_be_between", "amount", {"max_value": 9007199254740992}),
    ("column_values_to_be_between", "moment", {"min_value": "2020-01-02"}),
    ("column_values_to_be_between", "name", {"min_value": "B", "max_value": "b"}),
    (
        "column_values_to_be_in_set",
        "name",
        {"value_set": ["O'Brien", "back\\slash", "${env:HOME}", "😀", "end\n", 'say "hi"']},
    ),
    ("column_values_to_not_be_in_set", "count", {"value_set": [1, 3]}),
    ("column_values_to_match_regex", "name", {"regex": r"(?i)^[a-jé]\w+$"}),
    ("column_values_to_match_regex", "name", {"regex": r"^\S.{2,8}?k$|[^\w\s]"}),
    ("column_values_to_not_match_regex", "amount", {"regex": r"^\d+$"}),
    ("column_values_to_match_like_pattern", "name", {"like_pattern": "a!%_", "escape": "!"}),
    ("column_values_to_match_like_pattern", "name", {"like_pattern": "%e_%"}),
    ("column_values_to_match_strftime_format", "local", {"strftime_format": "%Y%m%d"}),
    ("column_value_lengths_to_equal", "name", {"value": 1}),
    ("column_value_z_scores_to_be_less_than", "d", {"threshold": 1}),
    ("column_values_to_not_be_outliers", "count", {}),
    ("column_values_to_be_between", "amount", {"min_value": -1e308}),
    ("column_values_to_be_between", "moment", {"min_value": "0001-01-01"}),
    ("column_min_to_be_between", "name", {"min_value": "A"}),
    ("column_max_to_be_between", "moment", {"max_value": "2020-01-02"}),
    ("column_mean_to_be_between", "d", {"min_value": 1, "row_condition": 'team == "b"'}),
    ("column_mean_to_be_between", "d", {"min_value": 1, "row_condition": 'team == "none"'}),
    ("column_median_to_be_between", "id", {"min_value": 1}),
    ("column_sum_to_be_between", "m", {"max_value": 10}),
    ("column_stdev_to_be_between", "m", {"max_value": 10}),
    ("column_unique_value_count_to_be_between", "name", {"max_value": 18}),
    ("column_proportion_of_unique_values_to_be_between", "id", {"min_value": 0.99}),
    (
        "column_proportion_of_non_null_values_to_be_between",
        "team",
        {"min_value": 0.5, "row_condition": "m > 1"},
    ),
    ("column_quantile_values_to_be_between", "d", {"quantile_ranges": _QUANTILES}),
    ("column_distinct_values_to_equal_set", "team", {"value_set": ["a", "b"]}),
    ("column_most_common_value_to_be_in_set", "y", {"value_set": [2020]}),
    ("column_kl_divergence_to_be_less_than", "d", {"partition_object": _BINS, "threshold": 0.1}),
    ("column_to_exist", "absent", {}),
    (
        "column_pair_values_a_to_be_greater_than_b",
        None,
        {"column_A": "amount", "column_B": "count"},
    ),
    ("column_pair_values_to_be_equal", None, {"column_A": "count", "column_B": "boss"}),
    (
        "column_pair_values_to_be_in_set",
        None,
        {"column_A": "team", "column_B": "m", "value_pairs_set": [["a", "1"], ["b", 2]]},
    ),
    ("compound_columns_to_be_unique", None, {"column_list": ["team", "m", "d"]}),
    ("multicolumn_sum_to_equal", None, {"column_list": ["m", "d"], "sum_total": 3.5}),
    ("table_row_count_to_equal", None, {"value": 166}),
]


def suite(expectations=EXPECTATIONS):
    return {
        "name": "dirty",
        # Left unstated, a file has missing words that a warehouse has not.
        "meta": {"missing_values": ["n/a"]},
        "expectations": [
            {"type": f"expect_{name}", "kwargs": ({"column": column} if column else {}) | kwargs}
            for name, column, kwargs in expectations
        ],
    }
