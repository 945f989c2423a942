"""Keeping the memory that one step has freed from lying idle during the next."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

# With fewer bytes than this in Arrow arrays, the tables are too small for memory to matter.
WORTH_RELEASING = 16 << 20
_M_ARENA_MAX = -8


def release_memory() -> None:
    """Arrow keeps what it has freed, which NumPy and Python cannot use."""
    pools = pa.default_memory_pool(), pa.system_memory_pool()
    if sum(pool.bytes_allocated() for pool in pools) > WORTH_RELEASING:
        pa.default_memory_pool().release_unused()


@contextmanager
def one_heap() -> Iterator[None]:
    """Have Arrow, NumPy and all threads share one. That lasts, so it is for commands only."""
    usual = pa.default_memory_pool()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        pa.set_memory_pool(pa.system_memory_pool())
    try:
        yield
    finally:
        pa.set_memory_pool(usual)
