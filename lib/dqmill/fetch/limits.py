"""How much, how long and how often the fetcher may ask."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Self

from dqmill.core import Between, unknown_key_warnings
from dqmill.notes import say
from dqmill.project import Project

_FROM_ZERO, _ABOVE_ZERO = Between(0, 1e9), Between(0, 1e9, above=True)


@dataclass(frozen=True)
class Limits:
    per_host: Annotated[int, _ABOVE_ZERO] = 4
    retries: Annotated[int, _FROM_ZERO] = 3
    timeout: Annotated[float, _ABOVE_ZERO] = 20
    max_seconds: Annotated[float, _ABOVE_ZERO] = 1800
    max_wait: Annotated[float, _FROM_ZERO] = 120
    max_megabytes: Annotated[float, _ABOVE_ZERO] = 2000
    sleep: Annotated[float, _FROM_ZERO] = 0

    @classmethod
    def of(cls, project: Project) -> Self:
        """The defaults, changed by the config's `fetch` object."""
        node = project.setting_node("fetch")
        given, known = node.get(dict, {}), [field.name for field in fields(cls)]
        dotted = ([f"fetch.{key}" for key in keys] for keys in (given, known))
        for warning in unknown_key_warnings(*dotted):
            say(warning)
        return replace(node, value={key: given.get(key) for key in known}).read(cls)
