"""Tasks in forked processes, so that a rule that hangs or dies takes no other with it."""

import math
import signal
import sys
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection, wait

from dqmill.check.python.execution import SETUP, TEARDOWN, Runner, Step, Task, in_this_process
from dqmill.check.python.output import Output, overdue
from dqmill.core import Worker, can_fork
from dqmill.rules import Result

# A rule's own child can hold the pipe open after the worker has died.
_LOOK_SECONDS = 0.5


def in_workers(tasks: Sequence[Task], workers: int = 1) -> list[list[Result]]:
    """The results of each task. One process serves task after task for as long as it lives."""
    if not can_fork():
        return in_this_process(lambda runner: [list(runner.run(task)) for task in tasks])
    results: list[list[Result]] = [[] for _ in tasks]
    waiting = list(reversed(range(len(tasks))))
    running: list[_RuleWorker] = []
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                running.append(_RuleWorker(tasks, results, waiting))
            left = min(worker.deadline for worker in running) - time.monotonic()
            wait([worker.pipe for worker in running], max(0, min(left, _LOOK_SECONDS)))
            running = [worker for worker in running if worker.attend()]
    finally:
        for worker in running:
            worker.stop()
    return results


class _RuleWorker:
    def __init__(self, tasks: Sequence[Task], results: list[list[Result]], waiting: list[int]):
        self._tasks, self._results, self._waiting = tasks, results, waiting
        self._output, self.deadline = Output(), math.inf
        self._worker = Worker(self._serve)
        self.pipe, self._process = self._worker.pipe, self._worker.process
        self._hand_over()

    def attend(self) -> bool:
        """Take what it has sent. False once it is gone."""
        is_alive = self._process.is_alive()
        try:
            while self.pipe.poll():
                if not self._receive(self.pipe.recv()):
                    self.stop(patience=2)
                    return False
        except (EOFError, OSError):
            self._process.join(_LOOK_SECONDS)
            is_alive = False
        if is_alive and time.monotonic() < self.deadline:
            return True
        found = overdue(self._step.timeout) if is_alive else _death(self._process.exitcode)
        self._give_up(found)
        return False

    def stop(self, patience: float = 0) -> str:
        """End it, with any program that a rule has started, and return its last output."""
        self._worker.stop(patience)
        last = self._output.take()
        self._output.close()
        return last

    def _hand_over(self) -> None:
        self._number = self._waiting.pop()
        task = self._tasks[self._number]
        self._step = task.step(task.rules[0] if task.arguments else SETUP)
        self.pipe.send((self._number, task.done))

    def _receive(self, message: Step | Result | None) -> bool:
        if isinstance(message, Step):
            self._step, self.deadline = message, time.monotonic() + message.timeout
        elif message:
            self._results[self._number].append(message)
            self._mark_done()
        elif self._waiting:
            self._hand_over()
        else:
            self.pipe.send(None)
            return False
        return True

    def _mark_done(self) -> None:
        self._tasks[self._number].done.add((self._step.name, self._step.number))

    def _give_up(self, found: str) -> None:
        task, results = self._tasks[self._number], self._results[self._number]
        results.append(self._step.result(task.check.name, "error", found, output=self.stop()))
        self._mark_done()
        if self._step.name == SETUP:
            results += task.not_run()
        elif self._step.name != TEARDOWN and not task.arguments:
            self._waiting.append(self._number)

    def _serve(self, pipe: Connection) -> None:
        self._output.capture_programs()
        runner = Runner(self._output, lambda step: pipe.send(step) if step else None)
        with self._output.capturing():
            while order := pipe.recv():
                task = self._tasks[order[0]]
                task.done = order[1]
                for result in runner.run(task):
                    pipe.send(result)
                pipe.send(None)
        sys.stdout.flush()


def _death(code: int | None) -> str:
    if code is not None and code < 0:
        return f"Its process was killed: {signal.strsignal(-code)}."
    return f"It ended its process, with the exit code {code}."
