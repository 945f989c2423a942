"""Events for what raises no audit event: reading a variable, looking for a file, a new worker."""

import _posixsubprocess
import os
import sys
from collections.abc import Callable, Container
from functools import wraps
from pathlib import Path
from typing import Any

_ENVIRON = type(os.environ)
# For each event, the functions that raise it, and which argument it is about. None is the result.
_ANNOUNCED: list[tuple[str, object, tuple[str, ...], int | None]] = [
    ("dqmill.probe", os.path, ("exists", "lexists", "isfile", "isdir", "islink"), 0),
    ("dqmill.probe", Path, ("exists", "is_file", "is_dir", "is_symlink"), 0),
    ("dqmill.probe", os, ("access",), 0),
    ("dqmill.measure", os.path, ("getsize",), 0),
    ("dqmill.measure", Path, ("stat",), 0),
    ("dqmill.measure", os, ("stat",), 0),
    ("dqmill.path", os.path, ("join", "abspath", "expanduser", "expandvars"), None),
    ("dqmill.path", Path, ("__truediv__", "joinpath", "expanduser", "resolve"), None),
    ("dqmill.variable", _ENVIRON, ("__getitem__",), 1),
    ("dqmill.environment", _ENVIRON, ("__iter__",), 0),
    ("dqmill.spawn", _posixsubprocess, ("fork_exec",), 0),
]
# Libraries look for a function in these to learn which options it takes.
_ABILITIES = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks)


def announce_silent_calls(hook: Callable[..., None], events: Container[str]) -> None:
    """Each event gives its subject and the file of the code that made the call."""
    for event, owner, names, position in _ANNOUNCED:
        for name in names if event in events else ():
            silent = getattr(owner, name)
            announcing = _announcing(silent, event, position, hook)
            if owner is os:
                announcing.__module__ = os.__name__
            for able in (*_ABILITIES, os.supports_effective_ids):
                if silent in able:
                    able.add(announcing)
            setattr(owner, name, announcing)


def _announcing(
    silent: Callable[..., Any], event: str, position: int | None, hook: Callable[..., None]
) -> Callable[..., Any]:
    @wraps(silent)
    def announcing(*arguments: Any, **options: Any) -> Any:
        caller = sys._getframe(1).f_code.co_filename
        if position is None:
            hook(event, (result := silent(*arguments, **options), caller))
            return result
        if len(arguments) > position:
            hook(event, (arguments[position], caller))
        return silent(*arguments, **options)

    return announcing
