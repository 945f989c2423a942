"""The process that serves one `make`. It holds the project's lock until that `make` has ended."""

import marshal
import os
import select
import signal
import socket
import subprocess
import threading
import time
import traceback
from contextlib import chdir, suppress
from pathlib import Path

from dqmill.build.builder import Builder
from dqmill.build.caller import Caller
from dqmill.build.client import SOCKET_FILE
from dqmill.core import EXIT_COULD_NOT_RUN, DqError, explained

AFTER_A_FAULT = "The last good files are kept. Fix this, then run make again."


class Server:
    def __init__(self, builder: Builder, keys: dict[str, str], scratch: Path) -> None:
        self._builder = builder
        self._scripts = {key: script for script, key in keys.items()}
        self._stopping = threading.Event()
        self._listener = socket.socket(socket.AF_UNIX)
        with chdir(scratch):
            self._listener.bind(SOCKET_FILE)
        self._listener.listen(socket.SOMAXCONN)

    def serve_while_alive(self, make_pid: int) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._stopping.set())
        woken, wake = socket.socketpair()
        threading.Thread(target=_wait_for_end, args=(make_pid, wake), daemon=True).start()
        threads: list[threading.Thread] = []
        while woken not in select.select([self._listener, woken], [], [])[0]:
            threads = [thread for thread in threads if thread.is_alive()]
            threads.append(threading.Thread(target=self._answer, args=self._listener.accept()[:1]))
            threads[-1].start()
        self._stopping.set()
        self._listener.close()
        for thread in threads:
            thread.join()
        with suppress(OSError):
            self._builder.close()

    def _answer(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, EOFError):
            size, streams, *_ = socket.recv_fds(connection, 4, 3)
            try:
                message = connection.recv(int.from_bytes(size), socket.MSG_WAITALL)
                request, environment = marshal.loads(message)
                status = self._do(request, Caller(connection, streams, environment, self._stopping))
            finally:
                for stream in streams:
                    os.close(stream)
            connection.send(bytes([status]))

    def _do(self, request: list[str], caller: Caller) -> int:
        try:
            if caller.has_left:
                return EXIT_COULD_NOT_RUN
            if request == ["finish"]:
                return self._builder.finish(caller)
            action = {"run": self._builder.run, "settle": self._builder.settle}[request[0]]
            action(self._scripts[request[1]], caller)
            return 0
        except DqError as error:
            if str(error):
                caller.err(str(error))
        except OSError as error:
            caller.err(str(explained(error, AFTER_A_FAULT)))
        except Exception:
            caller.err(traceback.format_exc())
        return EXIT_COULD_NOT_RUN


def _wait_for_end(pid: int, wake: socket.socket) -> None:
    """Wake the server when a process has ended, even if nothing has collected its status."""
    try:
        select.select([os.pidfd_open(pid)], [], [])
    except (AttributeError, OSError):
        asked = ["ps", "-o", "stat=", "-p", str(pid)]
        while subprocess.run(asked, capture_output=True).stdout.strip()[:1] not in (b"", b"Z"):
            time.sleep(0.2)
    finally:
        wake.close()
