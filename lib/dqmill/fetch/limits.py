"""How much, how long and how often the fetcher may ask."""

from dataclasses import dataclass, fields, replace
from typing import Self

from dqmill.core import DqError
from dqmill.notes import say
from dqmill.project import Project


@dataclass(frozen=True)
class Limits:
    per_host: int = 4
    retries: int = 3
    timeout: float = 20
    max_seconds: float = 1800
    max_wait: float = 120
    max_megabytes: float = 2000
    sleep: float = 0

    @classmethod
    def of(cls, project: Project) -> Self:
        """The defaults, changed by the config's `fetch` object."""
        given = project.setting("fetch", {})
        if not isinstance(given, dict):
            raise DqError('"fetch" must be an object, such as {}.', file=project.config_file)
        kinds = {field.name: field.type for field in fields(cls)}
        for key, value in given.items():
            if key not in kinds:
                say(f'Warning: the config key "fetch.{key}" is unknown and has no effect.')
                continue
            whole, may_be_zero = kinds[key] is int, key in ("retries", "sleep", "max_wait")
            is_number = type(value) is int or (type(value) is float and not whole)
            if not is_number or not 0 <= value < 1e9 or not (value or may_be_zero):
                wanted = f"{'whole ' * whole}number {'from' if may_be_zero else 'above'} 0"
                raise DqError(
                    f'"fetch.{key}" must be a {wanted}, not {value!r}.', file=project.config_file
                )
        return replace(cls(), **{key: given[key] for key in given.keys() & kinds})
