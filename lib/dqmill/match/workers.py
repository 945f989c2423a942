"""Where the steps of a match run: in this process, or on a cluster that `spark` reaches."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import pandas as pd
from dqmill.match.encoded import in_threads
from dqmill.match.records import require_frame
from dqmill.tables import release_memory

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


class Workers:
    """This process. A match is written once against these methods, and a cluster replaces them.

    A cluster holds what a step returns: a tuple item by item, and a list as parts. The caller may
    only hand that to further steps, or `fetch` it. A step must return whatever it changes.
    """

    # Work that can be shared out should come in at least this many parts.
    width = 1

    def hold(self, frame: Any) -> pd.DataFrame:
        require_frame(frame)
        return frame

    def run(self, step: Callable[P, R], *given: P.args, **named: P.kwargs) -> R:
        release_memory()
        return step(*given, **named)

    def each(self, step: Callable[[T], R], parts: list[T]) -> list[R]:
        """Here the parts take turns, as a comparison uses every core already."""
        release_memory()
        return list(map(step, parts))

    def regroup(self, step: Callable[[T], list[R]], parts: list[T]) -> list[list[R]]:
        """Each part gives a list. The first items of all become one part, and so on."""
        release_memory()
        return list(map(list, zip(*in_threads(step, parts), strict=True)))

    def fetch(self, held: T) -> T:
        return held

    def write(self, target: Path, step: Callable[[Path], object]) -> None:
        """Let a step write the file `target`, or files into that folder."""
        step(target)


HERE = Workers()


def is_spark(frame: object) -> bool:
    return type(frame).__module__.startswith("pyspark.sql.")
