"""Answers Make's recipes: run a script if it is still stale, then make sure that nothing is."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dqmill.build import postbuild
from dqmill.build.attempt import Attempt
from dqmill.build.disk import TICK_NS
from dqmill.build.graph import Step
from dqmill.build.launcher import Caller, Launcher
from dqmill.build.plan import BuildPlan
from dqmill.build.preload import for_scripts
from dqmill.build.sweep import rescue_if_edited, sweep_left_behind
from dqmill.core import DqError
from dqmill.notes import REFRESH_VARIABLE

_ROUNDS = 5


class ScriptFailed(DqError):
    """The terminal has already shown why."""


class Builder:
    """Requests come on their own threads. All but the waiting for a script is done in turn."""

    def __init__(
        self,
        plan: BuildPlan,
        stale: list[str],
        forced: set[str],
        refreshing: bool,
        launcher: Launcher,
        scratch: Path,
    ) -> None:
        self._plan, self._forced, self._refreshing = plan, forced, refreshing
        self._launcher, self._scratch = launcher, scratch
        self._turn = threading.Condition()
        self._waiting = set(stale)
        self._running: set[str] = set()
        self._built: set[str] = set()
        self._swept = self._has_told_of_missing = False
        self._started = time.monotonic()
        launcher.expect(plan.graph.steps[path] for path in stale)

    def run(self, script: str, caller: Caller) -> None:
        with self._turn:
            self._plan.environment = caller.environment
            self._sweep(caller)
            if step := self._plan.graph.steps.get(script):
                self._build(step, caller)

    def run_before_finishing(self, script: str, caller: Caller) -> None:
        with self._turn:
            postbuild.prepare(self._plan, self._launcher, caller)
        self.run(script, caller)

    def settle(self, script: str, caller: Caller) -> None:
        with self._turn:
            self._settle(caller, script)

    def finish(self, caller: Caller) -> int:
        with self._turn:
            self._settle(caller)
            outcome, written = postbuild.check_and_report(
                self._plan, self._launcher, caller, self._scratch
            )
            seconds = time.monotonic() - self._started
            caller.out(postbuild.summary(self._plan, outcome, written, len(self._built), seconds))
            postbuild.allow_idling(self._plan, outcome, written)
            return outcome.status

    def report_failure(self, error: DqError) -> None:
        with self._turn:
            postbuild.report_failure(self._plan.project, error)

    def close(self) -> None:
        with self._turn:
            self._launcher.close()
            self._plan.disk.save()

    def _settle(self, caller: Caller, goal: str | None = None) -> None:
        """Look at everything again, since any file may have changed while the build ran."""
        for _ in range(_ROUNDS):
            self._turn.wait_for(lambda: not self._running)
            time.sleep(TICK_NS / 1e9 if self._built else 0)
            plan = self._plan = BuildPlan(self._plan.project, self._plan.disk, caller.environment)
            target = plan.graph.steps.get(goal or "")
            plan.require_no_problems(
                self._refreshing, plan.graph.upstream(target) if target else None
            )
            self._swept = False
            self._sweep(caller)
            self._waiting = set(plan.stale(self._forced))
            if goal is not None and goal not in plan.graph.steps:
                raise DqError("This script is gone.", file=goal, advice="Run make again.")
            wanted = (
                plan.graph.upstream(plan.graph.steps[goal]) if goal else plan.graph.steps.values()
            )
            stale = [step for step in wanted if step.path in self._waiting]
            if not stale:
                return
            self._launcher.close()
            self._launcher.expect(stale)
            for step in stale:
                self._build(step, caller)
        raise DqError(
            f"Its files keep changing while it runs: {'; '.join(plan.reasons(stale[0]))}.",
            file=stale[0].path,
            advice="Stop whatever is changing them, then run make again.",
        )

    def _sweep(self, caller: Caller) -> None:
        if not self._swept:
            for message in sweep_left_behind(self._plan):
                caller.err(message)
            self._swept = True

    def _build(self, step: Step, caller: Caller) -> None:
        """Run a script if it is stale. One that changed since the plan is left to `_settle`."""
        self._turn.wait_for(lambda: step.path not in self._running)
        plan = self._plan
        if plan.lacking:
            self._require_own_inputs(step)
        if step.path not in self._waiting or not self._waiting.isdisjoint(step.needs):
            return
        if step.path in self._forced or plan.reasons(step):
            attempt = Attempt(plan, step, self._scratch)
            if plan.analyst.script(step.path) != step.script:
                return
            self._require_inputs(step)
            if not self._attempt(attempt, step, caller):
                return
            self._built.add(step.path)
            self._forced.discard(step.path)
        self._waiting.discard(step.path)

    def _require_own_inputs(self, step: Step) -> None:
        """The first script that lacks one tells of them all, and `make -k` goes on in silence."""
        if step.path in self._plan.lacking:
            if self._has_told_of_missing:
                raise DqError("")
            self._has_told_of_missing = True
        self._plan.require_no_problems(self._refreshing, [step])

    def _require_inputs(self, step: Step) -> None:
        """What a fetch brings is known only once it has run."""
        for name, use in step.inputs.items():
            if name not in step.optional and not self._plan.graph.names_on_disk(name):
                raise use.error(
                    f"Missing input: there is no {self._plan.shown(name)}.",
                    "Correct its name, or add it to the script that fetches or writes it.",
                )

    def _attempt(self, attempt: Attempt, step: Step, caller: Caller) -> bool:
        for name in step.outputs:
            for message in rescue_if_edited(self._plan, name):
                caller.err(message)
        environment = for_scripts(caller.environment)
        if self._refreshing:
            environment[REFRESH_VARIABLE] = "1"
        started = time.monotonic()
        outcome = "FAILED"
        try:
            job = attempt.begin(environment)
            with self._streams(caller) as streams:
                process = self._launcher.start(job, streams)
                with self._letting_others_work(step):
                    status = caller.wait_for(process)
            if status is None:
                outcome = "stopped"
                raise DqError("")
            stamped = attempt.conclude(status)
            outcome = "built" if stamped else "outdated"
            return stamped
        except DqError as error:
            if str(error):
                caller.err(str(error))
            raise ScriptFailed("", file=step.path) from None
        finally:
            attempt.roll_back_unless_stamped()
            caller.out(f"{outcome:<8} {step.path}  {time.monotonic() - started:.2f} s")

    @contextmanager
    def _streams(self, caller: Caller) -> Iterator[list[int]]:
        """Under `-j`, hold a script's text back and show it in one piece."""
        if not caller.is_parallel:
            yield caller.streams
            return
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            yield [caller.streams[0], out.fileno(), err.fileno()]
            for stream, held in ((1, out), (2, err)):
                held.seek(0, os.SEEK_SET)
                while chunk := held.read(2**20):
                    caller.send(stream, chunk)

    @contextmanager
    def _letting_others_work(self, step: Step) -> Iterator[None]:
        self._running.add(step.path)
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
            self._running.discard(step.path)
            self._turn.notify_all()
