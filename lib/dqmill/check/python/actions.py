"""Code that runs around each rule of a check, or around each check of a suite."""

from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from dqmill.core import DqError


class SkipExecutionException(Exception):
    """Raise it in `before` to skip the rule or the check."""


class Context(dict[str, Any]):
    """What hooks share. It holds `rule` and `params` or `check`, and then the outcome."""

    def get_sys(self, key: str, default: Any = None) -> Any:
        return self.get(key, default)


class Action:
    """Override any hook. It gets the check or suite and, but for the outer two, the context."""

    @staticmethod
    def setup(subject: Any) -> None: ...

    @staticmethod
    def before(subject: Any, context: Context) -> None: ...

    @staticmethod
    def on_success(subject: Any, context: Context) -> None: ...

    @staticmethod
    def on_failure(subject: Any, context: Context) -> None: ...

    @staticmethod
    def after(subject: Any, context: Context) -> None: ...

    @staticmethod
    def teardown(subject: Any) -> None: ...


class Hooked:
    """A check or a suite. Its own hooks run first, and then those of its `actions`."""

    actions: Any = ()

    def setup(self) -> None: ...

    def before(self, context: Context) -> None: ...

    def on_success(self, context: Context) -> None: ...

    def on_failure(self, context: Context) -> None: ...

    def after(self, context: Context) -> None: ...

    def teardown(self) -> None: ...

    def add_actions(self, *actions: Any) -> None:
        self.actions = [*self.actions, *actions]


def call_hooks(subject: Hooked, hook: str, *context: Context) -> None:
    # Looked up on the class, since a check may have an attribute such as `after="2020"`.
    finished(getattr(type(subject), hook)(subject, *context))
    for action in subject.actions:
        finished(getattr(action() if isinstance(action, type) else action, hook)(subject, *context))


def finished(returned: Any) -> Any:
    """What a rule or a hook gives once its body has run."""
    if isinstance(returned, CoroutineType):
        import asyncio

        returned = asyncio.run(returned)
    if isinstance(returned, GeneratorType | AsyncGeneratorType):
        raise DqError("A rule or a hook must not yield: its body would never run.")
    return returned
