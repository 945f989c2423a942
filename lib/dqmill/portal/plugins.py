"""Users' own code that a config names: generators, processors and post tasks."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from dqmill.core import DqError, redact
from dqmill.portal.settings import BATCH, Settings

DOTTED_NAME = re.compile(r"[^\W\d]\w*([.:][^\W\d]\w*)+")


def load(name: str, settings: Settings) -> Any:
    """The module or the object at `module.name`. Modules may lie beside the config."""
    for folder in (str(settings.project.root), os.getcwd()):
        if folder not in sys.path:
            sys.path.append(folder)
    module, _, attribute = name.replace(":", ".").rpartition(".")
    with blamed_on(f"Importing {name}"):
        if not module:
            return import_module(attribute)
        return getattr(import_module(module), attribute, None) or import_module(name)


@contextmanager
def blamed_on(step: str) -> Iterator[None]:
    """Report an exception in users' code with its file and line, in place of a traceback."""
    try:
        yield
    except DqError:
        raise
    except Exception as error:
        from traceback import extract_tb

        frames = [
            frame
            for frame in extract_tb(error.__traceback__)
            if not frame.filename.startswith((sys.prefix, sys.base_prefix, "<", _LIBRARY))
        ]
        raise DqError(
            redact(f"{step} failed: {type(error).__name__}: {error}"),
            file=frames[-1].filename if frames else None,
            line=frames[-1].lineno if frames else None,
        ) from error


def post_task(key: str, settings: Settings) -> Callable[[dict[str, Any]], None]:
    """A Python function gets the facts as a dict, and a shell command as JSON on its input."""
    task = settings[f"{BATCH}.{key}"]
    function = load(task, settings) if DOTTED_NAME.fullmatch(task) else None

    def perform(facts: dict[str, Any]) -> None:
        with blamed_on(f'The "{key}"'):
            if function:
                function(facts)
            elif task:
                given = json.dumps(facts).encode() + b"\n"
                done = subprocess.run(task, shell=True, input=given, cwd=settings.project.root)
                if done.returncode:
                    raise settings.error(f'The "{key}" command exited with {done.returncode}.')

    return perform


_LIBRARY = os.path.dirname(os.path.dirname(__file__))
