import os
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest
from dqmill import DqError
from dqmill.check import Store
from dqmill.check.python.schedule import trigger

SHOP = """
class Price(DataCheck):
    def rule_cheap(self, price=1):
        assert price < 10

class Stock(DataCheck):
    def rule_named(self):
        assert self.shop != "west"
"""
SUITES = """
from checks.mine import Price, Stock

class Daily(DataSuite):
    @classmethod
    def checks(cls):
        return ["Price", Price(name="Again")]

    @classmethod
    def checks_overrides(cls):
        return {"Again": {"rule_cheap": [(2,), {"price": 20}]}}

    @classmethod
    def suite_config(cls):
        return {"schedule": "30 6 * * 1"}

class Shops(GroupDataSuite):
    @classmethod
    def group_name(cls):
        return "shop"

    @classmethod
    def group(cls):
        return ["east", "west"]

    @classmethod
    def group_checks(cls):
        return [Stock]
"""


def brief(results, key="rule"):
    return [(result[key], result["status"]) for result in results]


@pytest.mark.parametrize("flags", [[], ["--parallel"]])
def test_a_rule_that_hangs_or_dies_stops_no_other(checks, rules, flags):
    checks("""
        class Wild(DataCheck):
            def setup(self): self.ready = True
            def rule_hangs(self):
                print("waiting")
                while True:
                    try: time.sleep(60)
                    except BaseException: pass
            def rule_exits(self): os._exit(0)
            def rule_killed(self): os.kill(os.getpid(), 9)
            def rule_noisy(self): assert os.system("echo from a program") == 0 and self.ready
            @classmethod
            def check_config(cls): return {"rules_config": {"rule_hangs": {"timeout": 0.5}}}
        class Stillborn(DataCheck):
            def setup(self): os._exit(3)
            def rule_never(self): pass
        class Tame(DataCheck):
            def rule_fine(self): pass
    """)
    code, results = rules(*flags)
    assert code == 2
    assert [r["status"] for r in results] == [*["error"] * 3, "pass", "error", "error", "pass"]
    assert [r["result"]["output"] for r in results[:4]] == ["waiting\n", "", "", "from a program\n"]
    assert "stopped after 0.5 s" in results[0]["found"]


def test_discovery(checks, rules, dq):
    checks("print('hello')\nclass A(DataCheck):\n    def rule_a(self): pass", "deep/er/a-1.py")
    checks("class B(DataCheck):\n    def rule_b(self): assert False", "b.py")
    assert rules()[0] == 1
    assert brief(rules("A")[1]) == brief(rules("--exclude", "B")[1]) == [("rule_a", "pass")]
    assert dq("rules", "C").exit_code == 2
    checks("def (", "broken.py")
    code, results = rules()
    assert (code, brief(results)) == (
        2,
        [("import", "error"), ("rule_b", "fail"), ("rule_a", "pass")],
    )
    assert not list(Path("checks").rglob("__pycache__"))


def test_a_file_that_hangs_on_import_hides_no_other(checks, rules):
    checks("time.sleep(60)", "a.py")
    checks(SHOP)
    assert brief(rules("Price", "--timeout", "1")[1]) == [
        ("import", "error"),
        ("rule_cheap", "pass"),
    ]


def test_no_rules_is_no_pass(checks, dq):
    assert dq("rules").exit_code == 2


def test_assertions_that_python_strips_are_refused(checks, shell):
    checks("class B(DataCheck):\n    def rule_b(self): assert False")
    assert "-O" in shell("dq", "rules", env={"PYTHONOPTIMIZE": "1"}, expect=2).stdout


def test_suites_groups_and_overrides(checks, rules):
    checks(SHOP)
    checks(SUITES, "suites.py")
    groups = [('Stock::shop-"east"', "pass"), ('Stock::shop-"west"', "fail")]
    daily = [("Price", "pass"), ("Again", "pass"), ("Again", "fail")]
    assert brief(rules()[1], "source") == daily + groups
    assert brief(rules("Shops")[1], "source") == groups
    checks(SUITES.replace('{"Again"', '{"Agin"'), "suites.py")
    assert 'no check "Agin"' in rules("Daily")[1][0]["found"]


def test_a_suite_s_actions_surround_each_check(checks, rules):
    checks(SHOP)
    checks(SUITES + """
class Log(Action):
    def before(self, suite, context):
        if context["check"].name == "Price":
            raise SkipExecutionException
    def on_failure(self, suite, context):
        open("log", "a").write(context["check"].name)
Daily.actions = [Log]
""", "suites.py")  # fmt: skip
    assert {result["source"] for result in rules("Daily")[1]} == {"Again"}
    assert Path("log").read_text() == "Again"


def test_a_thousand_rules_are_stored(checks, rules):
    checks(
        "class Many(DataCheck):\n" + "".join(f"    def rule_{i}(self): pass\n" for i in range(1000))
    )
    assert rules()[0] == 0
    assert Store().counts() == {"pass": 1000}


@pytest.mark.parametrize(
    ("line", "due"),
    [
        ("0 8 * * *", "01-03 08:00"),
        ("0 8 * * 0", "01-07 08:00"),
        ("0 8 * * 7", "01-07 08:00"),
        ("0 8 * * 1", "01-08 08:00"),
        ("0 8 * * FRI-SUN", "01-05 08:00"),
        ("0 8 20 * 4", "01-04 08:00"),
        ("@monthly", "02-01 00:00"),
    ],
)
def test_cron_lines_mean_what_they_mean_to_cron(line, due):
    wednesday = datetime(2024, 1, 3).astimezone()
    assert f"{trigger(line).get_next_fire_time(None, wednesday):%m-%d %H:%M}" == due


@pytest.mark.parametrize("line", ["daily", "61 * * * *", "0 8 * * 9", "0 8 * * */0"])
def test_bad_cron_lines(line):
    with pytest.raises(DqError):
        trigger(line)


@pytest.mark.slow
def test_the_schedule_runs_suites_again_and_again(checks, dq):
    checks(SHOP)
    checks(SUITES, "suites.py")
    listed = dq("schedule", "--list").stdout
    assert "Daily: 30 6 * * 1" in listed
    assert "Shops: 0 8 * * *" in listed
    with open(os.devnull, "w") as quiet:
        command = ["dq", "schedule", "Daily", "--cron", "* * * * * *"]
        scheduler = subprocess.Popen(command, stdout=quiet, stderr=quiet)
    try:
        for _ in range(600):
            if len(runs := Store().runs()) >= 2:
                break
            time.sleep(0.1)
    finally:
        scheduler.terminate()
        scheduler.wait()
    assert [run["exit_code"] for run in runs[:2]] == [1, 1]


def test_rules_and_hooks_that_could_pass_unseen(checks, rules):
    checks("""
    import numpy as np
    class Rows(DataCheck):
        def rule_some(self): return np.array([1, 2]) > 1
        def rule_all(self): return np.array([1, 2]) > 0
        def rule_one(self): return np.False_
        async def teardown(self): assert False
    """)
    assert [result["status"] for result in rules()[1]] == ["fail", "pass", "fail", "fail"]


@pytest.mark.parametrize("arguments", [["schedule", "--list"], ["rules", "--timeout", "nan"]])
def test_a_bad_setting_is_a_message(checks, dq, arguments):
    checks("""
    class Nightly(DataSuite):
        checks = classmethod(lambda cls: [])
        suite_config = classmethod(lambda cls: "0 8 * * *")
    """)
    assert dq(*arguments).exit_code == 2


@pytest.mark.parametrize("between", ["", "class Pay(DataCheck):\n"])
def test_a_rule_does_not_replace_its_twin(checks, rules, between):
    checks(f"class Pay(DataCheck):\n    def rule_a(self): assert False\n{between}    def rule_a(self): pass\n")  # fmt: skip
    code, results = rules()
    assert code == 2 and "is defined on lines" in results[0]["found"]
