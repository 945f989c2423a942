import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dqmill import DqError
from dqmill.check import Action, Check, DataCheck, SkipExecutionException, Store


class Fruit(DataCheck):
    def setup(self):
        super().setup()
        self.content = "Apple"

    def rule_good(self, data="Hello"):
        print("saw", data)
        assert (data, self.content) == ("Hello", "Apple"), "not hello"

    def rule_bad(self):
        raise AssertionError("rotten")

    def rule_broken(self):
        return {}["key"]

    def helper(self):
        raise AssertionError


def statuses(report):
    return [(result.rule, result.status) for result in report.results]


@pytest.mark.parametrize(
    "run", [Fruit.run_all, Fruit.run_all_async, lambda c: c.run_all(isolated=True)]
)
def test_every_execution_is_stored(run):
    report = run(Fruit(name="Mine", after="2020"))
    assert statuses(report) == [
        ("rule_good", "pass"),
        ("rule_bad", "fail"),
        ("rule_broken", "error"),
    ]
    good, bad, broken = (stored["details"] for stored in Store().executions(source="Mine"))
    assert (good["output"], good["traceback"], bad["output"]) == ("saw Hello\n", None, "")
    assert "AssertionError: rotten" in bad["traceback"]
    assert "KeyError" in broken["traceback"]
    assert "execution.py" not in broken["traceback"]


FORMS = [{"data": "Hi"}, ("Hi",), {"args": ("Hi",), "kwargs": {}}]


@pytest.mark.parametrize("run", [Fruit.run, Fruit.run_async])
@pytest.mark.parametrize("given", [*FORMS, FORMS, lambda: FORMS[0], lambda: FORMS])
def test_the_forms_of_parameters(run, given):
    report = run(Fruit(rules_params={"rule_good": given}), "rule_good")
    times = 3 if FORMS in (given, callable(given) and given()) else 1
    assert [(r.status, r.details["output"]) for r in report.results] == [
        ("fail", "saw Hi\n")
    ] * times
    assert report.results[0].details["params"] in (
        {"args": [], "kwargs": {"data": "Hi"}},
        {"args": ["Hi"], "kwargs": {}},
    )


@pytest.mark.parametrize("given", ["Hello", [], {"nope": 1}, lambda: 1 / 0])
def test_bad_parameters_are_errors(given):
    assert statuses(Fruit(rules_params={"rule_good": given}).run("rule_good")) == [
        ("rule_good", "error")
    ]


def test_choosing_rules():
    assert Fruit(excluded_rules=["rule_bad"]).get_rules_to_run() == {"rule_good", "rule_broken"}
    only = Fruit(rules_params={"rule_good": {}}, only_run_specified_rules=True, colour="red")
    assert (only.get_rules_to_run(), only.colour, only.name) == ({"rule_good"}, "red", "Fruit")
    with pytest.raises(DqError, match='Did you mean "rule_good"'):
        Fruit(rules_params={"rule_god": {}}).run_all()

    class Fewer(Fruit):
        @classmethod
        def defined_rules(cls):
            return ["rule_good"]

    assert statuses(Fewer().run_all()) == [("rule_good", "pass")]


def test_a_rule_cannot_pass_without_running():
    class Sly(Check):
        async def rule_awaits(self):
            raise AssertionError

        def rule_yields(self):
            yield

        def rule_answers(self):
            return np.bool_(False)

        def rule_exits(self):
            sys.exit(0)

    assert [status for _, status in statuses(Sly().run_all())] == ["fail", "error", "fail", "error"]


ROWS = pd.DataFrame({"id": ["1", "2"], "ref": ["AB1", None]})


@pytest.mark.parametrize(
    ("returned", "status"),
    [
        (pd.Series([True, None, False], dtype=object), "fail"),
        (ROWS.notna(), "fail"),
        ([True, np.False_], "fail"),
        ([ROWS.id.notna(), ROWS.ref.notna()], "fail"),
        (map(bool, [1, 0]), "fail"),
        ((False, "why"), "fail"),
        ((True, False), "fail"),
        ({"rows": 2, "complete": False}, "fail"),
        (pa.array([True, False]), "fail"),
        (pa.scalar(False), "fail"),
        (ROWS[ROWS.ref.isna()], "error"),
        (ROWS.ref[ROWS.ref.isna()], "error"),
        (ROWS.to_dict("records"), "error"),
        (["1", "2"], "error"),
        (pd.Series([True, None], dtype=object), "pass"),
        (ROWS[["id"]].notna(), "pass"),
        (ROWS[ROWS.id.isna()], "pass"),
        ((True, "fine"), "pass"),
        ([None, True], "pass"),
        ({"rows": 0}, "pass"),
        ({"rows": 2}, "pass"),
        (ROWS.id.isna().sum(), "pass"),
        (ROWS.ref.isna().sum(), "error"),
        ("Too few people", "error"),
    ],
)
def test_a_rule_that_answers_no_does_not_pass(returned, status):
    class Answering(Check):
        def rule_answers(self):
            return returned

    assert statuses(Answering().run_all()) == [("rule_answers", status)]


def test_a_failed_setup_fails_every_rule():
    class Unready(Fruit):
        def setup(self):
            raise OSError("no database")

    for report in (Unready().run_all(), Unready().run_all_async()):
        assert [status for _, status in statuses(report)] == ["error"] * 4


def test_check_config_silences_and_limits_time(dq):
    class Quiet(Fruit):
        def rule_hangs(self):
            time.sleep(60)

        @classmethod
        def check_config(cls):
            rules = {
                "rule_bad": {"silenced_until": "2999-08-22 00:00:00.359828-00"},
                "rule_broken": {"silenced_until": "2021-08-22 00:00:00.359828-00"},
                "rule_hangs": {"timeout": 0.1},
            }
            return {"description": "fruit", "rules_config": rules}

    report = Quiet().run_all()
    assert [status for _, status in statuses(report)] == ["pass", "silenced", "error", "error"]
    [stored] = Store().executions(rule="rule_bad")
    assert stored["details"]["check_config"] == {"description": "fruit"}
    assert "rotten" in stored["details"]["traceback"]
    assert "Silenced: Quiet, rule rule_bad until 2999-08-22" in dq("runs").stdout


def test_async_rules_run_side_by_side():
    class Meeting(DataCheck):
        def rule_meet(self, mine, other):
            Path(mine).touch()
            while not os.path.exists(other):
                time.sleep(0.01)

        @classmethod
        def check_config(cls):
            return {"timeout": 30}

    assert Meeting(rules_params={"rule_meet": [("a", "b"), ("b", "a")]}).run_all_async()
    check = Meeting(rules_params={"rule_meet": [("c", "d"), ("d", "c")]})
    processes = check.run_async("rule_meet", wait_for_completion=False)
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0]
    assert Store().counts() == {"pass": 4}


def test_actions_surround_each_rule():
    seen = []

    class Log(Action):
        @staticmethod
        def before(check, context):
            if context.get_sys("rule") == "rule_broken":
                raise SkipExecutionException

    for hook in ("setup", "on_success", "on_failure", "after", "teardown"):
        setattr(Log, hook, staticmethod(lambda *_, hook=hook: seen.append(hook)))
    report = Fruit(actions=[Log]).run_all()
    assert seen == ["setup", "on_success", "after", "on_failure", "after", "teardown"]
    assert (report.results[2].status, report.results[2].found) == ("warn", "skipped")


def test_where_nothing_is_forked_rules_run_in_turn_and_can_still_time_out(
    checks, rules, monkeypatch
):
    monkeypatch.setattr("dqmill.check.python.workers.can_fork", lambda: False)
    checks(f"""
    class Pay(DataCheck):
        def rule_slow(self): time.sleep(30)
        def rule_here(self): assert os.getpid() == {os.getpid()}
        def rule_wrong(self): assert False
    """)
    code, results = rules("--timeout", "0.3", "--parallel")
    assert (code, [result["status"] for result in results]) == (2, ["error", "pass", "fail"])
