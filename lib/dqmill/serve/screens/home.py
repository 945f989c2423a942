"""Whether the data passes, and what needs a person."""

from dqmill.serve.workbench import page
from flask import Blueprint

screen = Blueprint("home", __name__)


@screen.get("/")
def index() -> str:
    return page("home", "Home")
