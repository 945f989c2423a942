"""Taking turns at one host."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from dqmill.fetch.limits import Limits


class Host:
    def __init__(self, limits: Limits, stopped: threading.Event) -> None:
        # A pause between requests means nothing while several run at once.
        self.lanes = 1 if limits.sleep else limits.per_host
        self.has_answered = False
        self._slots = threading.Semaphore(self.lanes)
        self._sleep = limits.sleep
        self._stopped = stopped
        self._free_at = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._slots:
            while (wait := self._free_at - time.monotonic()) > 0 and not self._stopped.wait(wait):
                pass
            if self._stopped.is_set():
                raise InterruptedError
            try:
                yield
            finally:
                self.hold(self._sleep)

    def hold(self, seconds: float) -> None:
        """Start no request to this host for that long."""
        self._free_at = max(self._free_at, time.monotonic() + seconds)
