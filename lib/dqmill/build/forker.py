"""One process per build that imports pandas once, and forks a copy of itself for each script.

It holds no project module, no DuckDB and no thread of its own, so each copy starts clean.
"""

import atexit
import gc
import io
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from pkgutil import resolve_name

from dqmill.build.messages import RunRequest
from dqmill.build.runner import run

# What pandas loads on first use, which nearly every script would pay for.
_PANDAS_EXTRAS = ["pandas.io.formats.csvs", "pandas.core.reshape.merge", "pyarrow.pandas_compat"]
_LONGEST_REQUEST = 2**16


def _serve(build: socket.socket) -> int | None:
    """Fork on request. Returns a job file in each copy, and None here once the build is over."""
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno(), warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    status_pipes: dict[int, int] = {}
    while True:
        if woken in select.select([build, woken], [], [])[0]:
            woken.recv(4096)
            _report_ended(status_pipes)
            continue
        request, descriptors, *_ = socket.recv_fds(build, _LONGEST_REQUEST, 6)
        if not request:
            for pid in status_pipes:
                os.kill(pid, signal.SIGKILL)
            return None
        preload(request.decode().split()[1:])
        *streams, status_pipe, job_file, lock = descriptors
        if pid := os.fork():
            status_pipes[pid] = status_pipe
            _tell(status_pipe, pid)
            for descriptor in (*streams, job_file, lock):
                os.close(descriptor)
            continue
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for standard, descriptor in enumerate(streams):
            os.dup2(descriptor, standard)
        for descriptor in (*streams, status_pipe, *status_pipes.values()):
            os.close(descriptor)
        for connection in (build, woken, wake):
            connection.close()
        return job_file


def _report_ended(status_pipes: dict[int, int]) -> None:
    for pid in list(status_pipes):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            _tell(status_pipes[pid], os.waitstatus_to_exitcode(status))
            os.close(status_pipes.pop(pid))


def _tell(pipe: int, number: int) -> None:
    with suppress(BrokenPipeError):
        os.write(pipe, number.to_bytes(4, signed=True))


def preload(names: list[str]) -> None:
    gc.disable()
    _load(names)
    _load(_PANDAS_EXTRAS if "pandas" in sys.modules else [])
    # Collecting the preloaded objects would make every copy rewrite their memory.
    gc.freeze()
    gc.enable()


def _load(names: list[str]) -> None:
    for name in names:
        # A script that needs the name will meet the same fault, and show it.
        with suppress(Exception):
            resolve_name(name)


def _leave_early(finished: list[RunRequest]) -> None:
    """Taking pandas apart is most of a small script's time. Skip that where it changes nothing.

    It could if native code holds a file, or if an object that the script left has a finalizer.
    """
    if not finished or finished[0].is_unwatched or "duckdb" in sys.modules:
        return
    left = gc.get_objects()
    finalized = tuple(kind for kind in set(map(type, left)) if hasattr(kind, "__del__"))
    with suppress(Exception):
        if all(isinstance(o, io.IOBase) and o.closed for o in left if type(o) in finalized):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)


if __name__ == "__main__":
    finished: list[RunRequest] = []
    # Exit handlers run in reverse, so this one comes after those of the packages too.
    atexit.register(_leave_early, finished)
    preload(sys.argv[1:])
    if job := _serve(socket.socket(fileno=os.dup(0))):
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        sys.stdout.reconfigure(line_buffering=os.isatty(1))  # type: ignore[union-attr]
        finished.append(run(job))
    else:
        os._exit(0)
