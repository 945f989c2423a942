"""Running a check's steps in order: its setup, each rule with each set of parameters, teardown."""

from __future__ import annotations

import os
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from dqmill.check.python.actions import (
    Context,
    Hooked,
    SkipExecutionException,
    call_hooks,
    finished,
)
from dqmill.check.python.output import OutOfTime, Output, alarm_clock
from dqmill.check.python.parameters import Arguments, argument_sets, storable
from dqmill.check.python.returned import require_yes
from dqmill.core import DqError, short_path, without_secrets
from dqmill.rules import Result, Status

SETUP, TEARDOWN = "setup", "teardown"
DEFAULT_TIMEOUT, MAX_TIMEOUT = 600, 10**7
_MAX_TEXT = 20_000
_ADVICE = {"fail": "Correct the data, or change the rule.", "error": "Correct the check's code."}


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
