"""Interpreter settings that suit a process which runs one command and exits."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# The reading thread hands the lock back after each short step, and must not wait 5 ms for it.
_SWITCH_SECONDS = 0.0001
# Collecting garbage among freshly imported modules finds none, and costs a tenth of a short run.
_NEW_OBJECTS_PER_COLLECTION = 500_000


@contextmanager
def tuned_for_one_run() -> Iterator[None]:
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    # NumPy starts a thread for each core, and they spin while they wait for work that never comes.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)
