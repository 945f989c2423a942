"""Scoring files and their publishers."""

from importlib import import_module
from typing import TYPE_CHECKING

from dqmill.score.layout import scaffold
from dqmill.score.settings import DEFAULT_CONFIG

if TYPE_CHECKING:
    from dqmill.score.generators import BaseGenerator
    from dqmill.score.stage import score_files

__all__ = ["DEFAULT_CONFIG", "BaseGenerator", "scaffold", "score_files"]

# These load on first use, so that `dq init` waits for neither pandas nor requests.
_HOMES = {"BaseGenerator": "generators", "score_files": "stage"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
