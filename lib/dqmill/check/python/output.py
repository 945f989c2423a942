"""What rules print, and how long they may take."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from dqmill.core import without_secrets

MAX_OUTPUT_BYTES = 100_000


class Output:
    """It gathers in a file, where it outlives a process that dies."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile("a+", 1, "utf-8", errors="replace")  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def capturing(self) -> Iterator[None]:
        with redirect_stdout(self._file), redirect_stderr(self._file):
            yield

    def capture_programs(self) -> None:
        """Also what C code and other programs write. There is no way back, so only in a worker."""
        for stream in (1, 2):
            os.dup2(self._file.fileno(), stream)

    def take(self) -> str:
        """All since the last call. Of a long output, the start and the end."""
        self._file.flush()
        number, half = self._file.fileno(), MAX_OUTPUT_BYTES // 2
        if not (size := os.fstat(number).st_size):
            return ""
        if size <= MAX_OUTPUT_BYTES:
            text = os.pread(number, size, 0)
        else:
            gap = f"\n[{size - 2 * half:,} bytes left out]\n".encode()
            text = os.pread(number, half, 0) + gap + os.pread(number, half, size - half)
        self._file.seek(0)
        self._file.truncate()
        return without_secrets(text.decode(errors="replace"))


class OutOfTime(BaseException):
    """No `except Exception` in a rule catches it."""


def overdue(seconds: float) -> str:
    return f"It was stopped after {seconds:g} s."


@contextmanager
def alarm_clock() -> Iterator["Alarm"]:
    """Interrupts code in this process. Only the main thread can be interrupted."""
    alarm = Alarm(threading.current_thread() is threading.main_thread())
    before = alarm.works and signal.signal(signal.SIGALRM, alarm.ring)
    try:
        yield alarm
    finally:
        alarm.set(0)
        if alarm.works:
            signal.signal(signal.SIGALRM, before or signal.SIG_DFL)


class Alarm:
    def __init__(self, works: bool) -> None:
        self.works, self._seconds = works, 0.0

    def set(self, seconds: float) -> None:
        self._seconds = seconds
        if self.works:
            signal.setitimer(signal.ITIMER_REAL, seconds)

    def ring(self, *_: object) -> None:
        raise OutOfTime(overdue(self._seconds))
