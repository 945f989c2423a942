"""Users' own processors, which are goodtables checks and run in goodtables."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

import goodtables
from dqmill.core import DqError
from dqmill.portal import OPTIONS, Settings, plugins
from dqmill.score.formula import CUSTOM_WEIGHT
from dqmill.tables import Table
from goodtables.registry import registry


class Processors:
    def __init__(self, names: list[str], settings: Settings) -> None:
        self._checks: list[tuple[dict[str, Any], float]] = []
        self.weights: dict[str, float] = {}
        for name in sorted(names, key=lambda name: "." not in name):
            options = settings.node(OPTIONS, name).value or {}
            weight = options.get("weight", CUSTOM_WEIGHT) if isinstance(options, dict) else None
            if not isinstance(weight, int | float) or not 0 <= weight <= 100:
                raise settings.error(f'The options of {name} need a "weight" from 0 to 100.')
            own = {key: value for key, value in options.items() if key != "weight"}
            self._checks += [({check: own}, weight) for check in _register(name, settings)]
        with plugins.blamed_on("Starting a processor"):
            registry.compile_checks([check for check, _ in self._checks], [])

    def count(self, batches: Iterable[Table], schema: dict[str, Any] | None) -> Counter[str]:
        first, *rest = batches
        columns = ([c.fill_null("").to_pylist() for c in b.cells.columns] for b in (first, *rest))
        rows = [
            first.header,
            *map(list, chain.from_iterable(zip(*c, strict=True) for c in columns)),
        ]
        counts: Counter[str] = Counter()
        for check, weight in self._checks:
            with plugins.blamed_on(f"The processor {next(iter(check))}"):
                report = goodtables.validate(
                    rows, schema=schema, checks=[check], row_limit=-1, error_limit=-1
                )
            for error in report["tables"][0]["errors"]:
                counts[error["code"]] += 1
                if weight != CUSTOM_WEIGHT:
                    self.weights[error["code"]] = weight
        return counts


def _register(name: str, settings: Settings) -> list[str]:
    """The goodtables checks that a name stands for: a check, `module.check`, or a whole module."""
    if name in _registered():
        return [name]
    try:
        found = plugins.load(name.replace("-", "_"), settings)
    except DqError as error:
        error.advice = 'A processor is "structure", "schema", a goodtables check or module.check.'
        raise
    names = [
        check
        for check, function in _registered().items()
        if function is found or function.__module__ == getattr(found, "__name__", None)
    ]
    if not names and callable(found):
        goodtables.check(name, type="custom", context="body")(found)
        return [name]
    if not names:
        raise settings.error(f"The module {name} registers no goodtables check.")
    return names


def _registered() -> dict[str, Any]:
    # goodtables offers no public list of its checks.
    return {name: check["func"] for name, check in registry._Registry__checks.items()}
