"""Suites of checks, and running those of a project: what `dq rules` and `make` do."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from dqmill.check.python.actions import Context, Hooked, SkipExecutionException, call_hooks
from dqmill.check.python.checks import AT_ONCE, Check, Finder, Given, SuiteDefinition, published
from dqmill.check.python.discovery import Catalogue
from dqmill.check.python.execution import MAX_TIMEOUT, Task
from dqmill.core import Between, DqError, Node, hidden
from dqmill.project import Project
from dqmill.rules import CHECKS_FOLDER, Report, TableResult

_AROUND_EACH = ("before", "on_success", "on_failure", "after")


class DataSuite(SuiteDefinition):
    """Subclass it in a file under `checks/`, and list its checks."""

    def run(self) -> Report:
        """Run the checks one after another, in another process, and record them."""
        return _run_suite(self, parallel=False)

    def run_async(self) -> Report:
        """The same, with the checks side by side."""
        return _run_suite(self, parallel=True)


class GroupDataSuite(DataSuite):
    """Runs every check on every member, which the check finds under the group's name."""

    @classmethod
    def group_name(cls) -> str:
        return "member"

    @classmethod
    def group(cls) -> Sequence[Any]:
        return []

    @classmethod
    def group_checks(cls) -> Sequence[Given]:
        return []

    def _members(self, find: Finder) -> list[Check]:
        checks, group = [], self.group_name()
        for member in self.group():
            for check in self._overridden(self.group_checks(), find):
                setattr(check, group, member)
                told = hidden(json.loads(json.dumps(member, default=_described)), group)
                check.name = f"{check.name}::{group}-{json.dumps(told)}"
                checks.append(check)
        return checks


def _described(member: object) -> object:
    """Never by its address, which would give it a new name, and a new history, in each run."""
    is_plain = type(member).__str__ is object.__str__ and type(member).__repr__ is object.__repr__
    return getattr(member, "__dict__", type(member).__name__) if is_plain else str(member)


class PythonRules:
    def __init__(self, project: Project, parallel: bool = False, timeout: float | None = None):
        given = (
            Node(timeout, path=("timeout",)) if timeout else project.setting_node("rule_timeout")
        )
        self._timeout = given.get(Annotated[float, Between(0, MAX_TIMEOUT, above=True)])
        self._workers = AT_ONCE if parallel else 1
        self.catalogue = Catalogue(project, self._timeout)
        self._attempt = self.catalogue.attempt
        self._tables: list[TableResult] = []
        self._in_suites: set[tuple[str, str]] = set()

    def run(self, names: Sequence[str] = (), excluded: Sequence[str] = ()) -> Report:
        """With no names: every suite, and then every check that no suite holds."""
        found = self.catalogue
        suites, checks = found.select(names) if names else (found.suites, found.checks)
        found.select(excluded)
        for kind in suites:
            if suite := self._attempt(kind.__name__, "checks", kind):
                self.add_suite(suite, excluded)
        alone = [c for c in checks if names or _identity(c) not in self._in_suites]
        made = [
            self._attempt(c.__name__, "__init__", c) for c in alone if c.__name__ not in excluded
        ]
        self._add_checks([check for check in made if check is not None])
        return self.report()

    def report(self) -> Report:
        return Report([*self.catalogue.faults, *self._tables])

    def add_suite(self, suite: SuiteDefinition, excluded: Sequence[str] = ()) -> None:
        name = getattr(suite, "name", type(suite).__name__)
        checks = self._attempt(name, "checks", _members, suite, self.catalogue) or []
        self._in_suites |= {_identity(type(check)) for check in checks}
        checks = [check for check in checks if type(check).__name__ not in excluded]
        if name in excluded or not checks:
            return
        if (is_wanted := self._attempt(name, "setup", _hooks, suite, "setup")) is False:
            self._add_skipped(checks, name)
        elif is_wanted:
            # Hooks must see each check end before the next begins, which takes a process each.
            one_by_one = self._workers == 1 and _has_hooks(suite)
            for group in [[check] for check in checks] if one_by_one else [checks]:
                self._add_with_hooks(suite, name, group)
        self._attempt(name, "teardown", _hooks, suite, "teardown")

    def _add_with_hooks(self, suite: SuiteDefinition, name: str, checks: list[Check]) -> None:
        if not _has_hooks(suite):
            self._add_checks(checks, name)
            return
        contexts = {}
        for check in checks:
            context = Context(check=check)
            if is_wanted := self._attempt(name, "before", _hooks, suite, "before", context):
                contexts[id(check)] = context
            elif is_wanted is False:
                self._add_skipped([check], name)
        for check, table in self._add_checks([c for c in checks if id(c) in contexts], name):
            context = contexts[id(check)]
            context["result"] = table
            for hook in ("on_success" if table.success else "on_failure", "after"):
                self._attempt(name, hook, _hooks, suite, hook, context)

    def _add_skipped(self, checks: list[Check], suite: str) -> None:
        for check in checks:
            self._tables.append(check._table([], suite))
            self._tables[-1].notes = ["Its suite skipped it."]

    def _add_checks(self, checks: list[Check], suite: str = "") -> list[tuple[Check, TableResult]]:
        if not checks:
            return []
        from dqmill.check.python.workers import in_workers

        tasks: list[Task] = []
        sound: list[Check] = []
        for check in checks:
            name = check.name or type(check).__name__
            if task := self._attempt(name, "defined_rules", check._task, (), self._timeout):
                tasks.append(task)
                sound.append(check)
        outcomes = zip(sound, in_workers(tasks, self._workers), strict=True)
        judged = [(check, check._table(results, suite)) for check, results in outcomes]
        self._tables += [table for _, table in judged]
        return judged


def run_rules(
    names: Sequence[str], excluded: Sequence[str], parallel: bool, timeout: float | None
) -> Report:
    report = PythonRules(Project.find(), parallel, timeout).run(names, excluded)
    if not report.tables:
        advice = f"Define a subclass of dqmill.check.DataCheck in {CHECKS_FOLDER}/NAME.py."
        raise DqError("There are no Python rules to run.", advice=advice)
    return report


def _run_suite(suite: SuiteDefinition, parallel: bool) -> Report:
    run = PythonRules(Project.find(), parallel)
    # Other files are read only so that checks can be found by name.
    run.catalogue.faults.clear()
    run.add_suite(suite)
    return published(run.report())


def _members(suite: SuiteDefinition, catalogue: Catalogue) -> list[Check]:
    if not (checks := suite._members(catalogue.check_named)):
        raise DqError("The suite has no checks, or its group has no members.")
    return checks


def _hooks(suite: SuiteDefinition, hook: str, *context: Context) -> bool:
    """False if one of them asks to skip."""
    try:
        call_hooks(suite, hook, *context)
    except SkipExecutionException:
        return False
    return True


def _has_hooks(suite: SuiteDefinition) -> bool:
    overridden = (getattr(type(suite), hook) is not getattr(Hooked, hook) for hook in _AROUND_EACH)
    return bool(suite.actions) or any(overridden)


def _identity(check: type) -> tuple[str, str]:
    """The same whether a suite imported its file as `checks.NAME` or as `NAME`."""
    return check.__module__.removeprefix(f"{CHECKS_FOLDER}."), check.__qualname__
