"""The recipe that is waiting for an answer: where its text goes, and whether it still waits."""

import re
import select
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from dqmill.build.launcher import Forked
from dqmill.notes import printable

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
