"""Settings and rules, from a file or a program: checked, with the place of any fault."""

import json
import os
import reprlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass, replace
from datetime import date, time
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from dqmill.core.document_text import is_yaml_file, line_of, read_document, require_plain
from dqmill.core.errors import DqError
from dqmill.core.redaction import redact
from dqmill.core.spelling import choose_from

_NOUNS = {
    dict: "a mapping",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    date: "a date",
}
# What a program may pass where a file would hold the plain kind.
_ALIKE: dict[type, Any] = {dict: Mapping, list: list | tuple, str: str, int: Integral, float: Real}


@dataclass(frozen=True)
class Between:
    """Bounds a number, as in `Annotated[float, Between(0, 1)]`. `above` leaves out `low`."""

    low: float
    high: float
    above: bool = False

    def require(self, node: "Node") -> None:
        if not self.low <= node.value <= self.high or (self.above and node.value == self.low):
            low, high = (f"{bound:,.12g}" for bound in (self.low, self.high))
            span = f"above {low}, and at most {high}" if self.above else f"from {low} to {high}"
            raise node.error(f"This must be a number {span}, not {_shown(node.value)}.")


@dataclass(frozen=True, eq=False)
class OneOf:
    """Limits text, as in `Annotated[str, OneOf(["day", "week"])]`."""

    choices: Collection[str]

    def require(self, node: "Node") -> None:
        node.one_of(self.choices)


@dataclass(frozen=True)
class Node:
    """A value among settings or rules, which knows where it stands."""

    value: Any
    file: Path | None = None
    path: tuple[str | int, ...] = ()

    def __getitem__(self, key: str) -> "Node":
        """The value under a key, which is None where the key is absent."""
        return Node(self.of(dict).get(key), self.file, (*self.path, key))

    def __bool__(self) -> bool:
        return self.value is not None

    def of(self, *kinds: type) -> Any:
        """The value, which must be of one of these kinds."""
        if type(self.value) in kinds or (
            type(self.value) is not bool
            and any(isinstance(self.value, _ALIKE.get(kind, ())) for kind in kinds)
        ):
            return self.value
        wanted = " or ".join(_NOUNS[kind] for kind in kinds)
        if self.value is None:
            raise self.error(f"This is missing; it must be {wanted}.")
        raise self.error(f"This must be {wanted}, not {_shown(self.value)}.")

    def read(self, kind: Any) -> Any:
        """The value, checked against a type annotation.

        That is a plain type, `list[T]`, `dict[str, T]`, `T | None`, `Any`, `Annotated` with a
        `Between` or a `OneOf`, or a dataclass, whose defaults stand for absent keys.
        """
        origin, inner = get_origin(kind), get_args(kind)
        if kind is Any:
            return self.value
        if origin in (Union, UnionType):
            [given] = set(inner) - {NoneType}
            return self.get(given)
        if origin is Annotated:
            value = self.read(inner[0])
            inner[1].require(self)
            return value
        if origin is list:
            self.of(list)
            return [item.read(inner[0]) for item in self.each()]
        if origin is dict:
            return {self._key(key, inner[0]): self[key].read(inner[1]) for key in self.of(dict)}
        if isinstance(kind, type) and is_dataclass(kind):
            return kind(**self.fields_of(kind))
        return self.of(kind)

    def fields_of(self, dataclass_type: type, noun: str = "key") -> dict[str, Any]:
        """Those of a dataclass's fields that are given here, each checked. Null is not given."""
        kinds = get_type_hints(dataclass_type, include_extras=True)
        self.only(kinds, noun)
        return {key: self[key].read(kinds[key]) for key in self.value if self[key]}

    def get(self, kind: Any, default: Any = None) -> Any:
        return self.read(kind) if self else default

    def each(self) -> list["Node"]:
        """The items of a list that may be absent."""
        items = self.of(list) if self else []
        return [Node(item, self.file, (*self.path, i)) for i, item in enumerate(items)]

    def names(self) -> list[str]:
        """One name, or a list of them, or none."""
        if isinstance(self.value, str):
            return [self.value]
        return [str(item.of(str, int)) for item in self.each()]

    def only(self, keys: Collection[str], noun: str = "key") -> None:
        """Refuse an unknown key: a misspelt rule must not pass for lack of being run."""
        for key in self.of(dict):
            if key not in keys:
                raise self[key].error(f'There is no {noun} "{key}".', choose_from(str(key), keys))

    def filled(self, keys: Collection[str]) -> None:
        """In YAML a key with nothing after it is a rule half written, not a rule turned off."""
        for key in keys:
            if key in self.of(dict) and not self[key]:
                raise self[key].error("This has no value.", "Give it one, or remove the key.")

    def one_of(self, choices: Collection[str], default: str | None = None) -> str:
        chosen = default if default and not self else self.of(str)
        if chosen not in choices:
            raise self.error(f'"{chosen}" is not known here.', choose_from(chosen, choices))
        return chosen

    def error(self, problem: str, advice: str | None = None) -> DqError:
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        place = f"at {steps.removeprefix('.')}: " if steps else ""
        line = line_of(self.file, self.path) if self.file and self.file.is_file() else None
        return _PlacedError(place + problem, file=self.file, line=line, advice=advice)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give this place to any error of the block that has none."""
        try:
            yield
        except _PlacedError:
            raise
        except DqError as error:
            raise self.error(error.problem, error.advice) from None

    def fingerprint(self) -> str:
        # Importing hashlib loads OpenSSL, which reading a setting does not need.
        import hashlib

        return hashlib.md5(repr(self.value).encode(errors="replace")).hexdigest()

    def _key(self, key: object, kind: Any) -> Any:
        return replace(self, value=key).read(kind)


class _PlacedError(DqError):
    pass


def load_document(path: str | os.PathLike[str], *, is_yaml: bool = False) -> Node:
    """A file in JSON, or in YAML if the caller or its name says so."""
    file = Path(path)
    return Node(read_document(file, is_yaml=is_yaml or is_yaml_file(file)), file)


def as_node(given: object) -> Node:
    """Rules that a program built, as JSON would hold them: saving them then changes no verdict."""
    from decimal import Decimal

    def simplified(item: Any) -> Any:
        if isinstance(item, date | time):
            return item.isoformat()
        if isinstance(item, Decimal):
            return int(item) if item.is_finite() and item == int(item) else float(item)
        if hasattr(item, "tolist"):
            return item.tolist()
        if isinstance(item, Mapping):
            return dict(item)
        return sorted(item, key=repr) if isinstance(item, set | frozenset) else list(item)

    if isinstance(given, Node):
        return given
    try:
        value = json.loads(json.dumps(given, default=simplified))
    except (TypeError, ValueError, RecursionError) as error:
        raise DqError(f"Rules must be made of what JSON can hold: {error}.") from None
    require_plain(value)
    return Node(value)


def _shown(value: object) -> str:
    """A list or mapping goes by its kind, as it may hold a secret such as a webhook's URL."""
    if isinstance(value, dict | list):
        return _NOUNS[dict if isinstance(value, dict) else list]
    return f"{redact(value)!r:.60}" if isinstance(value, str) else reprlib.repr(value)
