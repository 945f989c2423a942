"""Every recipe runs this file. It hands the request, with its own streams, to the build's server.

It starts once per script, so it imports only what is built into Python.
"""

import _signal
import _socket
import marshal
import os
import sys

LOCK_FILE = ".dq/lock"
SOCKET_FILE = "socket"
STREAMS = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))


def ask(request: list[str]) -> int:
    server = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    with open(LOCK_FILE, "rb") as lock:
        os.chdir(lock.read())  # A socket's path may have only about 100 bytes.
    server.connect(SOCKET_FILE)
    message = marshal.dumps((request, dict(os.environ)))
    server.sendmsg([len(message).to_bytes(4)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, STREAMS)])
    server.sendall(message)
    # On a signal, ask the server to stop the script, and stay until it has restored the files.
    for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
        _signal.signal(number, lambda *_: server.send(b"!"))
    return server.recv(1)[0]


if __name__ == "__main__":
    try:
        os._exit(ask(sys.argv[1:]))
    except (OSError, IndexError):
        print("The build was stopped. Run make again.", file=sys.stderr)
    except KeyboardInterrupt:
        pass
    sys.exit(2)
