"""Running a check's steps in order: its setup, each rule with each set of parameters, teardown."""

from __future__ import annotations

import json
import os
import reprlib
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from numbers import Number
from typing import Any, NamedTuple

from dqmill.check.python.actions import (
    Context,
    Hooked,
    SkipExecutionException,
    call_hooks,
    finished,
)
from dqmill.check.python.output import OutOfTime, Output, alarm_clock
from dqmill.core import DqError, hidden, short_path, without_secrets
from dqmill.rules import Report, Result, Status

_MAX_VALUE_LENGTH = 10_000
_ABRIDGED = reprlib.Repr()
_ABRIDGED.maxstring = _ABRIDGED.maxother = 500
SETUP, TEARDOWN = "setup", "teardown"
DEFAULT_TIMEOUT, MAX_TIMEOUT = 600, 10**7
_MAX_TEXT = 20_000
_ADVICE = {"fail": "Correct the data, or change the rule.", "error": "Correct the check's code."}


class Arguments(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        kwargs = {str(name): storable(value, str(name)) for name, value in self.kwargs.items()}
        return {"args": list(map(storable, self.args)), "kwargs": kwargs}


def argument_sets(given: object) -> list[Arguments]:
    """One for each time that the rule is to run."""
    given = given() if callable(given) else given
    if not isinstance(given, list):
        return [_arguments(given)]
    if not given:
        raise DqError("Its list of parameters is empty, so the rule would never run.")
    return [_arguments(item) for item in given]


def storable(value: object, name: str = "") -> Any:
    """The value where JSON holds it briefly, and otherwise its description. Neither has secrets."""
    return hidden(_brief(value), name)


def _brief(value: object) -> Any:
    try:
        text = json.dumps(value, allow_nan=False, default=_described)
        return json.loads(text) if len(text) <= _MAX_VALUE_LENGTH else _ABRIDGED.repr(value)
    except (TypeError, ValueError, RecursionError):
        return _ABRIDGED.repr(value)


def _described(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else _ABRIDGED.repr(value)


def _arguments(given: object) -> Arguments:
    if isinstance(given, tuple):
        return Arguments(given, {})
    if not isinstance(given, Mapping):
        kind = type(given).__name__
        raise DqError(f'Give parameters as a dict or as a tuple such as ("a",), not as {kind}.')
    args, kwargs = given.get("args", ()), given.get("kwargs", {})
    is_split = isinstance(args, tuple | list) and isinstance(kwargs, Mapping)
    if given.keys() <= {"args", "kwargs"} and is_split:
        return Arguments(tuple(args), dict(kwargs))
    return Arguments((), dict(given))


class Configured(Hooked):
    """What a runner needs of a check, besides its rules."""

    name = ""
    rules_params: Mapping[str, Any] = {}

    @classmethod
    def check_config(cls) -> dict[str, Any]:
        """Stored with each run. `timeout` and, under `rules_config`, `silenced_until` also act."""
        return {}

    @cached_property
    def _config(self) -> Mapping[str, Any]:
        return self.check_config() or {}

    def _config_of(self, rule: str) -> Mapping[str, Any]:
        return self._config.get("rules_config", {}).get(rule, {})


class Step(NamedTuple):
    """`number` says which set of parameters. None stands for all that belong to the name."""

    name: str
    number: int | None
    timeout: float
    details: dict[str, Any]

    def result(self, source: str, status: Status, found: str | None = None, **more: Any) -> Result:
        expected = f"{self.name} must raise nothing"
        result = Result(source, self.name, None, status, 1, expected, _ADVICE.get(status, ""))
        result.failed, result.found = int(status in _ADVICE), found
        result.details = {"params": None, "output": "", "traceback": None, **self.details, **more}
        return result


@dataclass
class Task:
    """Some rules of one check. `done` lets another process go on where one has died."""

    check: Configured
    rules: list[str]
    timeout: float | None = None
    # Given where the caller has run the setup and chosen the parameters.
    arguments: Arguments | None = None
    done: set[tuple[str, int | None]] = field(default_factory=set)

    def step(self, name: str, number: int | None = None, **details: Any) -> Step:
        own = self.check._config_of(name)
        timeout = own.get("timeout") or self.check._config.get("timeout") or self.timeout
        details |= {"config": storable(own)} if own else {}
        return Step(name, number, timeout or DEFAULT_TIMEOUT, details)

    def not_run(self) -> list[Result]:
        found = "It did not run, as the check's setup failed."
        waiting = [rule for rule in self.rules if (rule, None) not in self.done]
        return [self.step(rule).result(self.check.name, "error", found) for rule in waiting]


class Runner:
    """Tells `begin` of each step before it starts, and of None when it has ended."""

    def __init__(self, output: Output, begin: Callable[[Step | None], object]) -> None:
        self._output, self._begin = output, begin

    def run(self, task: Task) -> Iterator[Result]:
        if task.arguments:
            yield self.rule(task, task.rules[0], 0, task.arguments)
            return
        yield from (prepared := self.hooks(task, SETUP))
        if any(result.failed for result in prepared):
            yield from task.not_run()
        else:
            for rule in task.rules:
                if (rule, None) in task.done:
                    continue
                sets, faults = self.parameters(task, rule)
                yield from faults
                for number, arguments in enumerate(sets):
                    if (rule, number) not in task.done:
                        yield self.rule(task, rule, number, arguments)
        yield from self.hooks(task, TEARDOWN)

    def hooks(self, task: Task, hook: str) -> list[Result]:
        """A result only if it failed or printed."""
        result = self._attempt(task, task.step(hook), lambda: call_hooks(task.check, hook))
        return [result] if result.failed or (result.details or {})["output"] else []

    def parameters(self, task: Task, rule: str) -> tuple[list[Arguments], list[Result]]:
        if rule not in task.check.rules_params:
            return [Arguments((), {})], []
        given, sets = task.check.rules_params[rule], list[Arguments]()
        result = self._attempt(task, task.step(rule), lambda: sets.extend(argument_sets(given)))
        return sets, [] if sets else [result]

    def rule(self, task: Task, rule: str, number: int, arguments: Arguments) -> Result:
        step = task.step(rule, number, params=arguments.to_json())
        return self._attempt(task, step, lambda: _with_hooks(task.check, rule, arguments))

    def _attempt(self, task: Task, step: Step, work: Callable[[], object]) -> Result:
        status: Status = "pass"
        found, facts, started = None, dict[str, Any](), time.perf_counter()
        try:
            self._begin(step)
            try:
                work()
            finally:
                self._begin(None)
        except SkipExecutionException as reason:
            status, found = "warn", f"skipped {reason}".strip()
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            status = "fail" if isinstance(error, AssertionError) else "error"
            found, facts["traceback"] = described(error)
        facts |= {"output": self._output.take(), "seconds": round(time.perf_counter() - started, 6)}
        return step.result(task.check.name, status, found, **facts)


def in_this_process(work: Callable[[Runner], Any]) -> Any:
    # It is not closed: a logger that a rule sets up keeps the stream.
    output = Output()
    with alarm_clock() as alarm, output.capturing():
        return work(Runner(output, lambda step: alarm.set(step.timeout if step else 0)))


def described(error: BaseException) -> tuple[str, str]:
    """A line that says what and where, and the traceback from the user's first frame on."""
    trace = traceback.TracebackException.from_exception(error)
    here = os.path.dirname(__file__)
    frames = [f for f in trace.stack if not f.filename.startswith((here, "<frozen"))]
    trace.stack = traceback.StackSummary.from_list(frames)
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    told = str(trace) if isinstance(error, AssertionError | DqError | OutOfTime) else None
    if told is None:
        told = f"{type(error).__name__}: {trace}".removesuffix(": ")
    told = told or (own and own[-1].line) or "an assertion failed"
    place = f" ({short_path(own[-1].filename)}, line {own[-1].lineno})" if own else ""
    whole = without_secrets("".join(trace.format()))
    return f"{without_secrets(told):.500}{place}", whole[-_MAX_TEXT:]


def _with_hooks(check: Configured, rule: str, arguments: Arguments) -> None:
    context = Context(rule=rule, params=arguments._asdict())
    call_hooks(check, "before", context)
    try:
        returned = finished(getattr(check, rule)(*arguments.args, **arguments.kwargs))
        require_yes(returned)
        context["result"] = returned
    except (Exception, SystemExit, OutOfTime) as error:
        if not isinstance(error, SkipExecutionException):
            context["exception"] = error
            call_hooks(check, "on_failure", context)
        raise
    else:
        call_hooks(check, "on_success", context)
    finally:
        call_hooks(check, "after", context)


def require_yes(returned: Any, *, is_item: bool = False) -> None:
    """Raises AssertionError for a no, and DqError where it could be a no or a yes."""
    if hasattr(returned, "as_py"):
        returned = returned.as_py()
    if isinstance(returned, Report):
        if not returned:
            raise AssertionError(returned.text())
    elif _is_boolean(returned):
        if not (returned if isinstance(returned, bool) else returned.all()):
            for_some = is_item or bool(getattr(returned, "ndim", 0))
            raise AssertionError("the rule returned False" + " for some rows" * for_some)
    elif isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], str):
        try:
            require_yes(returned[0], is_item=True)
        except AssertionError:
            raise AssertionError(f"the rule returned False: {returned[1]}") from None
    elif isinstance(returned, Mapping) and not is_item:
        # Named figures are for an action to read, and only named answers are judged.
        for value in returned.values():
            if isinstance(value, Report) or _is_boolean(value):
                require_yes(value, is_item=True)
    elif _is_collection(returned):
        for item in _items(returned):
            require_yes(item, is_item=True)
    elif is_item and returned is not None:
        raise _unclear()
    elif isinstance(returned, Number | str) and returned:
        raise DqError(
            "The rule returned a number or text, which could tell of a fault or of none.",
            advice='Assert, as in `assert count == 0`. Return a figure by name: {"rows": count}.',
        )


def _is_boolean(value: Any) -> bool:
    """Also NumPy's and pandas' own, alone or in a column."""
    return isinstance(value, bool) or str(getattr(value, "dtype", "")).startswith("bool")


def _is_collection(value: Any) -> bool:
    return isinstance(value, Sized | Iterator) and not isinstance(value, str | bytes)


def _items(collection: Any) -> Any:
    if isinstance(collection, list | tuple | set | frozenset | Iterator):
        return collection
    if not hasattr(collection, "__array__"):
        if len(collection):
            raise _unclear()
        return []
    import numpy as np
    import pandas as pd

    cells = np.asarray(collection, dtype=object).ravel()
    filled = cells[pd.notna(cells)]
    # Rows that were picked for being blank hold nothing else.
    if len(cells) and not len(filled):
        raise _unclear()
    return filled


def _unclear() -> DqError:
    return DqError(
        "The rule returned rows or values, which could be the bad ones or the good ones.",
        advice="Return booleans, or assert, as in `assert bad.empty, bad`.",
    )
