"""Starts the process that scripts are forked from. `make` does so first, so this is light."""

import _socket
import os
import sys

from dqmill.project import STATE_DIR

# Set to 0 to run each script as a plain subprocess, which is the reference behaviour.
FORK_VARIABLE = "DQ_FORK"
LAST_PRELOADS = f"{STATE_DIR}/preloads"


class Forker:
    """The build's end of a socket to that process, which leaves when the socket closes."""

    def __init__(self, preloads: list[str], environment: dict[str, str]) -> None:
        self.environment = environment
        self.socket, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        actions: list[tuple] = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)]
        actions += [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
        command = [sys.executable, "-P", "-m", "dqmill.build.forker", *preloads]
        os.posix_spawn(sys.executable, command, environment, file_actions=actions)
        theirs.close()


def can_fork_scripts(environment: dict[str, str]) -> bool:
    return sys.platform == "linux" and environment.get(FORK_VARIABLE) != "0"


def for_scripts(environment: dict[str, str]) -> dict[str, str]:
    return {**environment, "PYTHONHASHSEED": "0"}


def head_start() -> Forker | None:
    """Import what the last build needed while this one is planned."""
    environment = for_scripts(dict(os.environ))
    try:
        with open(LAST_PRELOADS) as file:
            preloads = file.read().split()
        return Forker(preloads, environment) if preloads and can_fork_scripts(environment) else None
    except (OSError, ValueError):
        return None
