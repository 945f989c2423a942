"""Listening on loopback, with a token that lasts as long as the process."""

import errno
import logging
import secrets
import socket
from contextlib import suppress

import waitress
from dqmill.core import DqError
from dqmill.project import Project
from dqmill.serve.guards import LOOPBACK, UPLOAD_BYTES

USUAL_PORT = 8642
_THREADS = 8


class Server:
    def __init__(self, project: Project, port: int | None = None) -> None:
        if not project.config_file.is_file():
            advice = "Go to a project's folder, or start one with `dq init`."
            raise DqError("There is no project here.", file=project.root, advice=advice)
        self._project, self._token = project, secrets.token_urlsafe(24)
        self._socket = _listen(port)
        self._ticket = secrets.token_urlsafe(24)
        start = f"http://{LOOPBACK}:{self._socket.getsockname()[1]}/?token="
        self.address = start + self._token
        # Every user of a machine can read a browser's command line, so this one works only once.
        self.address_for_browser = start + self._ticket

    def run(self) -> None:
        """Until Ctrl-C."""
        # The screens load pandas and DuckDB, while the browser starts.
        from dqmill.serve.app import create_app

        # It would warn whenever a request waits for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        waitress.create_server(
            create_app(self._project, self._token, self._ticket),
            sockets=[self._socket],
            threads=_THREADS,
            max_request_body_size=UPLOAD_BYTES,
            ident="dqmill",
        ).run()


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        why = "is taken" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise DqError(f"Port {port} {why}.", advice="--port 0 takes any free one.") from None
