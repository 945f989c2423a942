"""The base classes of rules in Python."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dqmill.check.python.actions import Hooked
from dqmill.check.python.execution import (
    MAX_TIMEOUT,
    SETUP,
    TEARDOWN,
    Configured,
    Runner,
    Task,
    in_this_process,
    storable,
)
from dqmill.core import DqError, can_fork, choose_from, forked
from dqmill.rules import PYTHON_PREFIX, Report, Result, TableResult
from dqmill.store import Store, moment_from

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

PREFIX = "rule_"
# Rules that run at once mostly wait for a database, so cores are not the limit.
AT_ONCE = 16


class Check(Configured):
    """Each method named `rule_...` is a rule, which passes if it raises nothing."""

    excluded_rules: Iterable[str] = ()
    only_run_specified_rules = False

    def __init__(
        self,
        name: str | None = None,
        rules_params: Mapping[str, Any] | None = None,
        excluded_rules: Iterable[str] | None = None,
        only_run_specified_rules: bool | None = None,
        **attributes: Any,
    ) -> None:
        self.name = name or self.name or type(self).__name__
        self.rules_params = dict(self.rules_params if rules_params is None else rules_params)
        excluded = self.excluded_rules if excluded_rules is None else excluded_rules
        self.excluded_rules = {excluded} if isinstance(excluded, str) else set(excluded)
        if only_run_specified_rules is not None:
            self.only_run_specified_rules = only_run_specified_rules
        for key, value in attributes.items():
            setattr(self, key, value)

    @classmethod
    def defined_rules(cls) -> list[str]:
        """The rules to run: by default all, in the order in which they are written."""
        names = dict.fromkeys(name for base in reversed(cls.__mro__) for name in vars(base))
        return [name for name in names if name.startswith(PREFIX) and callable(getattr(cls, name))]

    def get_rules_to_run(self) -> set[str]:
        rules = set(self.defined_rules())
        # Parameters under a misspelt name would leave the rule to pass on its defaults.
        for rule in (*rules, *self.rules_params):
            self._require(rule)
        if self.only_run_specified_rules:
            rules &= set(self.rules_params)
        return rules - set(self.excluded_rules)

    def run(self, rule: str, *, isolated: bool = False) -> Report:
        """Run one rule, between `setup` and `teardown`, and record it."""
        return self._run(self._task([self._require(rule)]), isolated)

    def run_all(self, *, isolated: bool = False) -> Report:
        """Run the rules in order, in this process or else in another, and record them."""
        return self._run(self._task(), isolated)

    def run_all_async(self) -> Report:
        """Run `setup`, and then the rules side by side in other processes."""
        return self._run_at_once(self._task())

    def run_async(self, rule: str, wait_for_completion: bool = True) -> Report | list[BaseProcess]:
        """Run a rule's sets of parameters side by side. Processes not waited for record alone."""
        from dqmill.check.python.workers import in_workers

        task = self._task([self._require(rule)])
        if wait_for_completion or not can_fork():
            report = self._run_at_once(task)
            return report if wait_for_completion else []

        def alone(part: Task) -> None:
            raise SystemExit(self._published(in_workers([part])[0]).exit_code)

        parts, results = in_this_process(lambda runner: _split(task, runner))
        if results:
            self._published(results)
        return [forked(alone, part) for part in parts]

    def _run(self, task: Task, isolated: bool) -> Report:
        if isolated:
            from dqmill.check.python.workers import in_workers

            return self._published(in_workers([task])[0])
        return self._published(in_this_process(lambda runner: list(runner.run(task))))

    def _run_at_once(self, task: Task) -> Report:
        from dqmill.check.python.workers import in_workers

        parts, results = in_this_process(lambda runner: _split(task, runner))
        results += [result for found in in_workers(parts, AT_ONCE) for result in found]
        return self._published(results + in_this_process(lambda r: r.hooks(task, TEARDOWN)))

    def _published(self, results: list[Result]) -> Report:
        return published(Report([self._table(results)]))

    def _require(self, rule: str) -> str:
        if not isinstance(rule, str) or not callable(getattr(self, rule, None)):
            advice = choose_from(str(rule), self.defined_rules())
            raise DqError(f'{type(self).__name__} has no rule "{rule}".', advice=advice)
        return rule

    def _task(self, rules: Sequence[str] = (), timeout: float | None = None) -> Task:
        if not __debug__:
            raise DqError("Python was started with -O, under which no assertion can fail.")
        # A subclass may have an __init__ of its own that never calls this one's.
        self.name = str(self.name or type(self).__name__)
        for config in (self._config, *self._config.get("rules_config", {}).values()):
            seconds = config.get("timeout", 1)
            if not isinstance(seconds, int | float) or not 0 < seconds <= MAX_TIMEOUT:
                raise DqError(f"A timeout must be a number of seconds, not {seconds!r}.")
            if config.get("silenced_until"):
                moment_from(config["silenced_until"])
        wanted = set(rules) or self.get_rules_to_run()
        ordered = rules or dict.fromkeys(rule for rule in self.defined_rules() if rule in wanted)
        return Task(self, list(ordered), timeout)

    def _table(self, results: list[Result], suite: str = "") -> TableResult:
        shared = {
            key: storable(v, str(key)) for key, v in self._config.items() if key != "rules_config"
        }
        for result in results:
            until = self._config_of(result.rule).get("silenced_until")
            if until := until or self._config.get("silenced_until"):
                result.silence(moment_from(until))
            if shared and result.details is not None:
                result.details["check_config"] = shared
        notes = [] if results else ["It has no rule to run."]
        return TableResult(
            self.name, None, 0, [], results, notes, f"{PYTHON_PREFIX} {suite}".strip()
        )


class DataCheck(Check):
    """Subclass it in a file under `checks/`, and `dq rules` and `make` run its rules."""


Given = type[Check] | Check | str
Finder = Callable[[str], type[Check]]


class SuiteDefinition(Hooked):
    """Which checks a suite holds, and with what parameters. `DataSuite` also runs them."""

    def __init__(self, name: str | None = None, actions: Sequence[Any] | None = None) -> None:
        self.name = name or type(self).__name__
        self.actions = self.actions if actions is None else actions

    @classmethod
    def checks(cls) -> Sequence[Given]:
        """Classes, instances, or the names of classes in `checks/`."""
        return []

    @classmethod
    def checks_overrides(cls) -> Mapping[str, Mapping[str, Any]] | None:
        """`{check: {rule: parameters}}`, in any form of `rules_params`."""
        return None

    @classmethod
    def suite_config(cls) -> Mapping[str, Any]:
        """`schedule` is the cron line for `dq schedule`."""
        return {}

    def _members(self, find: Finder) -> list[Check]:
        return self._overridden(self.checks(), find)

    def _overridden(self, given: Sequence[Given], find: Finder) -> list[Check]:
        checks = [_instance(find(one) if isinstance(one, str) else one) for one in given]
        for key, parameters in (self.checks_overrides() or {}).items():
            name = getattr(key, "__name__", key)
            named = [check for check in checks if name in (check.name, type(check).__name__)]
            if not named:
                advice = choose_from(name, [check.name for check in checks])
                raise DqError(f'The suite has no check "{name}" to override.', advice=advice)
            for check in named:
                check.rules_params = {**check.rules_params, **parameters}
        return checks


def _instance(given: object) -> Check:
    """An instance is copied, so that one suite's overrides do not reach another."""
    check = given() if isinstance(given, type) else copy.copy(given)
    if not isinstance(check, Check):
        raise DqError(f"A suite holds checks, and {given!r} is none.")
    check.name = check.name or type(check).__name__
    return check


def published(report: Report) -> Report:
    """A script that only calls `run_all()` still shows what happened."""
    try:
        Store().record_if_writable(report, "python")
    finally:
        print(report.text(), flush=True)
    return report


def _split(task: Task, runner: Runner) -> tuple[list[Task], list[Result]]:
    """Run the setup here, and make a task of each execution."""
    results, parts = runner.hooks(task, SETUP), []
    if any(result.failed for result in results):
        return [], results + task.not_run()
    for rule in task.rules:
        sets, faults = runner.parameters(task, rule)
        parts += [Task(task.check, [rule], task.timeout, arguments) for arguments in sets]
        results += faults
    return parts, results
