"""A match of Spark frames: where it runs, and a result that stays on the executors."""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import isfunction
from operator import attrgetter, methodcaller
from typing import Any

import pandas as pd
from dqmill.core import DqError
from dqmill.match.workers import HERE, Workers, is_spark


def workers_for(frames: Iterable[Any], ids: Iterable[str | None]) -> Workers:
    remote = [(frame, id) for frame, id in zip(frames, ids, strict=False) if is_spark(frame)]
    if not remote:
        return HERE
    if any(id is None for _, id in remote):
        raise DqError("A Spark frame's rows have no numbers.", advice="Name its ids with id=.")
    from dqmill.match.spark.cluster import Cluster

    return Cluster(remote[0][0].sparkSession)


class HeldResult:
    """Stands for a result that the executors hold. Only what is asked of it comes to the driver."""

    def __init__(self, workers: Any, held: Any, summary: str, known: dict[str, Any]) -> None:
        self._workers, self._held, self._summary = workers, held, summary
        vars(self).update(known)

    def _ask(self, question: Callable[[Any], Any]) -> Any:
        held = self._held
        # In a dictionary, a tuple or a list stays whole.
        return self._workers.fetch(self._workers.run(lambda: {0: question(held)}))[0]

    def _in_spark(self, question: Callable[[Any], pd.DataFrame]) -> Any:
        return self._workers.spark_frame(partial(question, self._held))

    def __repr__(self) -> str:
        return self._summary


class _Remote:
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.is_method = any(isfunction(vars(base).get(name)) for base in owner.__mro__)

    def __get__(self, result: HeldResult | None, owner: type) -> Any:
        if result is None:
            return self
        if self.is_method:
            return lambda *given, **named: result._ask(methodcaller(self.name, *given, **named))
        return vars(result).setdefault(self.name, result._ask(attrgetter(self.name)))


def remote() -> Any:
    """In a `HeldResult`, the method or attribute of this name as an executor works it out."""
    return _Remote()
