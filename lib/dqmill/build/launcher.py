"""Starts scripts, forked on Linux and as subprocesses elsewhere, for the recipe that waits."""

import json
import marshal
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from dqmill.build.graph import Step
from dqmill.build.messages import RunRequest
from dqmill.build.preload import LAST_PRELOADS, Forker, can_fork_scripts
from dqmill.build.variables import is_of_the_session
from dqmill.core import write_whole
from dqmill.notes import NOTES_DIR_VARIABLE, REFRESH_VARIABLE, printable

# These start no thread and load no DuckDB, so a process that holds them is safe to fork.
_PRELOADABLE = re.compile(r"(numpy|pandas|dqmill\.(read|write|tables|clean))(\.\w+)?")


class Forked:
    """A script forked by the preloaded process, with the methods of `Popen` that the build uses."""

    def __init__(self, status_pipe: int) -> None:
        self._pipe = status_pipe
        self._pid = self._receive()
        self._status: int | None = None

    def wait(self, timeout: float) -> int:
        if self._status is None:
            if not select.select([self._pipe], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired("script", timeout)
            status = self._receive()
            if status is None:
                self.send_signal(signal.SIGKILL)
            self._status = -signal.SIGKILL if status is None else status
            os.close(self._pipe)
        return self._status

    def send_signal(self, number: int) -> None:
        if self._pid and self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, number)

    def _receive(self) -> int | None:
        received = os.read(self._pipe, 4)
        return int.from_bytes(received, signed=True) if received else None


class Launcher:
    """Scripts and programs hold the build's lock, so that none outlives it unnoticed."""

    def __init__(self, root: str, lock: int, head_start: Forker | None) -> None:
        self._root, self._lock, self._head_start = root, lock, head_start
        self._forker: Forker | None = None
        self._preloads: list[str] = []
        self._standing_by: dict[str, _Standby] = {}

    def expect(self, steps: Iterable[Step]) -> None:
        """Choose what to preload."""
        imported = {name for step in steps for name in step.script.packages}
        self._preloads = sorted(filter(_PRELOADABLE.fullmatch, imported))

    def start(self, job: RunRequest, streams: list[int]) -> Forked | subprocess.Popen[bytes]:
        # The job holds the environment, secrets included, so its file has no name to leave behind.
        with tempfile.TemporaryFile() as file:
            file.write(json.dumps(vars(job)).encode())
            file.seek(0)
            if can_fork_scripts(job.environment):
                return self._fork(file.fileno(), streams, job.environment)
            command = ["dqmill.build.runner", str(file.fileno())]
            return self.python(command, streams, job.environment, file.fileno())

    def _fork(self, job_file: int, streams: list[int], environment: dict[str, str]) -> Forked:
        if not self._forker:
            self._forker = self._first_forker(environment)
        status, report_status = os.pipe()
        request = " ".join([".", *self._preloads]).encode()
        try:
            shared = [*streams, report_status, job_file, self._lock]
            socket.send_fds(cast(socket.socket, self._forker.socket), [request], shared)
        finally:
            os.close(report_status)
        return Forked(status)

    def _first_forker(self, environment: dict[str, str]) -> Forker:
        with suppress(OSError):
            write_whole(LAST_PRELOADS, " ".join(self._preloads))
        early, self._head_start = self._head_start, None
        if early and self._preloads and _is_alike(early.environment, environment):
            return early
        return Forker(self._preloads, environment)

    def prepare(self, module: str, preloads: list[str], environment: dict[str, str]) -> None:
        """Let a program that `python` may soon be asked for do its imports meanwhile."""
        if module not in self._standing_by:
            ours, theirs = socket.socketpair()
            with theirs, open(os.devnull, "wb") as nowhere:
                streams = [theirs.fileno(), nowhere.fileno(), nowhere.fileno()]
                command = ["dqmill.build.standby", module, *preloads]
                process = self.python(command, streams, environment)
            self._standing_by[module] = _Standby(process, ours, environment)

    def python(
        self, module: list[str], streams: list[int], environment: dict[str, str], *shared: int
    ) -> subprocess.Popen[bytes]:
        if standby := self._standing_by.pop(module[0], None):
            with standby.connection, suppress(OSError):
                if _is_alike(standby.environment, environment):
                    socket.send_fds(standby.connection, [b"."], streams)
                    standby.connection.sendall(marshal.dumps((module[1:], environment)))
                    return standby.process
        return subprocess.Popen(
            [sys.executable, "-P", "-m", *module],
            cwd=self._root,
            env=environment,
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            pass_fds=(self._lock, *shared),
        )

    def close(self) -> None:
        """End the processes that wait. They may hold packages that have changed since."""
        for forker in filter(None, (self._forker, self._head_start)):
            forker.socket.close()
        self._forker = self._head_start = None
        while self._standing_by:
            standby = self._standing_by.popitem()[1]
            standby.connection.close()
            standby.process.kill()


@dataclass
class _Standby:
    process: subprocess.Popen[bytes]
    connection: socket.socket
    environment: dict[str, str]


def _is_alike(one: dict[str, str], other: dict[str, str]) -> bool:
    """Python and its packages read variables as they start."""
    differing = {name for name, value in one.items() ^ other.items() if value}
    return all(map(is_of_the_session, differing - {NOTES_DIR_VARIABLE, REFRESH_VARIABLE}))


_GRACE_SECONDS = 2
_POLL_SECONDS = 0.01


@dataclass
class Caller:
    connection: socket.socket
    streams: list[int]
    environment: dict[str, str]
    stopping: threading.Event

    @property
    def is_parallel(self) -> bool:
        return bool(re.search(r"--jobserver|(^| )-j( |$)", self.environment.get("MAKEFLAGS", "")))

    @property
    def has_left(self) -> bool:
        return self.stopping.is_set() or bool(select.select([self.connection], [], [], 0)[0])

    def out(self, text: str) -> None:
        self.send(1, f"{printable(text)}\n".encode())

    def err(self, text: str) -> None:
        self.send(2, f"{printable(text)}\n".encode())

    def send(self, stream: int, content: bytes) -> None:
        with suppress(OSError), open(self.streams[stream], "wb", closefd=False) as file:
            file.write(content)

    def wait_for(self, process: Forked | subprocess.Popen[bytes]) -> int | None:
        """The exit status of a process, or None if it had to be stopped or was interrupted."""
        deadline = None
        while True:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(_POLL_SECONDS)
                return None if self.has_left else status
            if deadline is None and self.has_left:
                deadline = time.monotonic() + _GRACE_SECONDS
                process.send_signal(signal.SIGTERM)
            elif deadline and time.monotonic() > deadline:
                process.send_signal(signal.SIGKILL)
