"""Starts scripts, forked on Linux and as subprocesses elsewhere, for the recipe that waits."""

import json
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
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from dqmill.build.graph import Step
from dqmill.build.messages import RunRequest
from dqmill.notes import printable

# Set to 0 to run each script as a plain subprocess, which is the reference behaviour.
FORK_VARIABLE = "DQ_FORK"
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
    """Every process that it starts holds the build's lock, so none outlives it unnoticed."""

    def __init__(self, root: str, lock: int) -> None:
        self._root, self._lock = root, lock
        self._forker: socket.socket | None = None
        self._preloads: list[str] = []

    def expect(self, steps: Iterable[Step]) -> None:
        """Choose what to preload. A process preloaded earlier may hold outdated packages."""
        self.close()
        imported = {name for step in steps for name in step.script.packages}
        self._preloads = sorted(filter(_PRELOADABLE.fullmatch, imported))

    def start(self, job: RunRequest, streams: list[int]) -> Forked | subprocess.Popen[bytes]:
        # The job holds the environment, secrets included, so its file has no name to leave behind.
        with tempfile.TemporaryFile() as file:
            file.write(json.dumps(vars(job)).encode())
            file.seek(0)
            if sys.platform == "linux" and job.environment.get(FORK_VARIABLE) != "0":
                return self._fork(file.fileno(), streams, job.environment)
            command = ["dqmill.build.runner", str(file.fileno())]
            return self.python(command, streams, job.environment, file.fileno())

    def _fork(self, job_file: int, streams: list[int], environment: Mapping[str, str]) -> Forked:
        if self._forker is None:
            self._forker, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs, open(os.devnull, "r+b") as nowhere:
                command = ["dqmill.build.forker", str(theirs.fileno()), *self._preloads]
                self.python(command, [nowhere.fileno()] * 3, environment, theirs.fileno())
        status, report_status = os.pipe()
        try:
            socket.send_fds(self._forker, [b"."], [*streams, report_status, job_file])
        finally:
            os.close(report_status)
        return Forked(status)

    def python(
        self, module: list[str], streams: list[int], environment: Mapping[str, str], *shared: int
    ) -> subprocess.Popen[bytes]:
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
        if self._forker:
            self._forker.close()
            self._forker = None


_GRACE_SECONDS = 2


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
                status = process.wait(0.1)
                return None if self.has_left else status
            if deadline is None and self.has_left:
                deadline = time.monotonic() + _GRACE_SECONDS
                process.send_signal(signal.SIGTERM)
            elif deadline and time.monotonic() > deadline:
                process.send_signal(signal.SIGKILL)
