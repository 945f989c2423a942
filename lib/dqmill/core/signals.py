"""Ctrl-C, `kill` and a closed terminal, while a step must not be cut in two."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def on_stop_signals(handler: Callable[..., object] | signal.Handlers) -> Iterator[None]:
    """Handle them so within the block. Only the main thread can."""
    numbers = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, usual in before.items():
            signal.signal(number, usual)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """They take effect once the block has ended."""
    caught: list[int] = []
    try:
        with on_stop_signals(lambda number, _: caught.append(number)):
            yield
    finally:
        for number in caught:
            signal.raise_signal(number)
