"""Metrics, times and options: what is sound is measured rightly, and anything else gives a report
that JSON can hold, or a DqError.
"""

import json
import operator
from contextlib import suppress
from datetime import date

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import History
from dqmill.history.check import OPTIONS
from dqmill.history.periods import span_of
from hypothesis import example, given
from hypothesis import strategies as st

DAYS = pd.date_range("2024-01-01", periods=6).astype(str)
FRAME = pd.DataFrame({"day": DAYS, "a": ["1", "0", "-2", "1e308", "3", "1e308"], "b": list("xyzxyz")})  # fmt: skip
FORMS = [
    *("sum({})", "max({})", "count({})", "count(distinct {})", "median({})", "mode({})", "list({})"),
    *("countif({})", "stddev({})", "histogram({})", "-{}", "({})", "{} / {}", "{} * {}", "{} > {}"),
    *("{} in ({})", "{} between {} and {}", "coalesce({}, {})", "case {} when {} then {} end"),
    *("case when {} then {} end", "cast({} as int)", "cast({} as date)", "{} || {}", "{}.{}"),
    *("count(*) filter (where {})", "{} is null", "quantile_cont({}, {})", "interval {} day", "{} {}"),
]  # fmt: skip
ATOMS = st.sampled_from(["a", "b", "day", "*", "0", "0.5", "'x'", "'2024-01-02'", "null", "`a`", "?", ""])  # fmt: skip
METRICS = st.recursive(
    ATOMS, lambda part: st.builds(str.format, st.sampled_from(FORMS), part, part, part), max_leaves=9
)  # fmt: skip
VALUES = st.sampled_from(
    [0, -1, 3, 10**30, 1.5, float("inf"), True, "", "a", "latest", "year", "2024", "0001", "9999",
     "builds", "batches", [], [1], ["a"], {}, {1: 2}, {"count(*)": "2"}, {"sheet": []}]
)  # fmt: skip


def judged(frame=FRAME, **options):
    report = History(frame, **{"date_column": "day", "on": "latest", **options}).run()
    assert report.results and report.text()
    json.dumps(report.to_json(), allow_nan=False)
    return report


def run(**options):
    with suppress(DqError):
        judged(**options)


AGGREGATES = {"sum(a)": sum, "min(a)": min, "max(a)": max, "count(a)": len, "count(distinct a)": lambda cells: len(set(cells))}  # fmt: skip
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
AGGREGATE, OPERATOR = st.sampled_from(list(AGGREGATES)), st.sampled_from(list(OPERATORS))


@pytest.mark.slow
@given(st.lists(st.integers(-99, 99), min_size=1, max_size=5), AGGREGATE, OPERATOR, AGGREGATE)
def test_a_sound_metric_has_its_value(cells, first, sign, second):
    frame = pd.DataFrame({"day": [DAYS[0], *[DAYS[1]] * len(cells)], "a": map(str, [1000, *cells])})
    (result,) = judged(frame, metrics=[f"{first} {sign} {second}"]).results
    expected = OPERATORS[sign](AGGREGATES[first](cells), AGGREGATES[second](cells))
    assert result.details["value"] == expected


@pytest.mark.parametrize("metric", ["a", "sum(c)", "sum(", "(select 1)", "count(?)"])
def test_an_unsound_metric_is_refused(metric):
    with pytest.raises(DqError):
        judged(metrics=[metric])


@given(
    st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.sampled_from(["%Y-%m-%d", "%Y-%m-%dT14:00"])
)
def test_a_sound_time_has_its_day(day, spelling):
    assert [str(end)[:10] for end in span_of(day.strftime(spelling), "on")] == [str(day)] * 2


@given(st.builds(str.format, st.sampled_from(FORMS[:10]), METRICS) | METRICS, st.sampled_from([None, 2]))  # fmt: skip
@example("max(a)", None)
def test_any_metric(metric, threshold):
    run(metrics=[metric], threshold=threshold)


@given(st.dictionaries(st.sampled_from(OPTIONS), VALUES, max_size=2))
def test_any_options(options):
    run(**{"metrics": "count(*)", **options})


PIECES = [*"-/ T:+Z0W", "2024", "0001", "9999", "12", "31", "02", "March", "today", "٢"]


@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_time(text):
    with suppress(DqError):
        first, last = span_of(text, "on")
        assert first <= last and first.year == last.year
