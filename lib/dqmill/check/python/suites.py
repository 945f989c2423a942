"""Suites: checks that run together, with other parameters or on each member of a group."""

import copy
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dqmill.check.python.actions import Hooked
from dqmill.check.python.checks import Check
from dqmill.core import DqError, hidden
from dqmill.rules import Report, choose_from

Given = type[Check] | Check | str
Finder = Callable[[str], type[Check]]


class DataSuite(Hooked):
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

    def run(self) -> Report:
        """Run the checks one after another, in another process, and record them."""
        from dqmill.check.python.batch import run_suite

        return run_suite(self, parallel=False)

    def run_async(self) -> Report:
        """The same, with the checks side by side."""
        from dqmill.check.python.batch import run_suite

        return run_suite(self, parallel=True)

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


def _instance(given: object) -> Check:
    """An instance is copied, so that one suite's overrides do not reach another."""
    check = given() if isinstance(given, type) else copy.copy(given)
    if not isinstance(check, Check):
        raise DqError(f"A suite holds checks, and {given!r} is none.")
    check.name = check.name or type(check).__name__
    return check


def _described(member: object) -> object:
    """Never by its address, which would give it a new name, and a new history, in each run."""
    is_plain = type(member).__str__ is object.__str__ and type(member).__repr__ is object.__repr__
    return getattr(member, "__dict__", type(member).__name__) if is_plain else str(member)
