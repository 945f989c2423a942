"""Interpreter settings that suit a short run, most of which is spent on loading libraries."""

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
def tuned_for_loading() -> Iterator[None]:
    """For a call that imports libraries while a thread reads. It leaves nothing changed."""
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    # Of two calls that overlap, only the first knows what to restore.
    if thresholds[0] in (0, _NEW_OBJECTS_PER_COLLECTION):
        yield
        return
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This moves the new objects to the oldest generation, with no search among them.
            gc.freeze()
            gc.unfreeze()
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)


@contextmanager
def tuned_for_one_run() -> Iterator[None]:
    # NumPy starts a thread for each core, and they spin while they wait for work that never comes.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    atexit.register(gc.freeze)
    with tuned_for_loading():
        yield
