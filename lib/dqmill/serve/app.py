"""The application: its screens, its assets, and errors as pages."""

import os
from importlib import import_module
from pathlib import Path

from dqmill.core import DqError, explained
from dqmill.pages import assets
from dqmill.project import Project
from dqmill.serve.guards import cookie_name, guard
from dqmill.serve.workbench import Workbench, page
from flask import Flask, Response, abort, send_file
from flask.sessions import SecureCookieSessionInterface
from werkzeug.exceptions import HTTPException

SCREENS = (
    "person",
    "source",
    "home",
    "review",
    "values",
    "tables",
    "changes",
    "report",
)
_ASSETS = Path(__file__).with_name("assets")
_HEADLINES = {
    404: "There is no such page",
    413: "That is too much to send at once",
    500: "The workbench met a fault of its own",
}


class _Messages(SecureCookieSessionInterface):
    def get_cookie_name(self, app: Flask) -> str:
        return cookie_name("messages")


def create_app(project: Project, token: str, ticket: str | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.secret_key = os.urandom(32)
    app.config["SESSION_COOKIE_SAMESITE"] = "Strict"
    app.session_interface = _Messages()
    app.extensions["workbench"] = Workbench(project)
    guard(app, token, ticket)
    for name in SCREENS:
        app.register_blueprint(import_module(f"dqmill.serve.screens.{name}").screen)
    files = assets() | {file.name: file for file in _ASSETS.iterdir()}

    @app.get("/assets/<name>")
    def asset(name: str) -> Response:
        return send_file(files[name]) if name in files else abort(404)

    @app.errorhandler(DqError)
    def refused(error: DqError) -> tuple[str, int]:
        return page("error", "That could not be done", text=str(error)), 400

    @app.errorhandler(OSError)
    def failed(error: OSError) -> tuple[str, int]:
        return refused(explained(error))

    @app.errorhandler(HTTPException)
    def unanswered(error: HTTPException) -> tuple[str, int]:
        code = error.code or 500
        text = "The terminal that runs `dq serve` shows where." if code == 500 else ""
        return page("error", _HEADLINES.get(code, error.name), text=text), code

    return app
