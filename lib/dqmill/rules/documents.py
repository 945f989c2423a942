"""Files of rules, in JSON or YAML, read so that any fault in them can be given its place."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from dqmill.core import DqError
from dqmill.project import Project, consult
from dqmill.rules.document_text import MAX_BYTES, line_of, parse, require_plain
from dqmill.rules.rule import slug

CHECKS_FOLDER = "checks"
YAML_ENDINGS = (".yml", ".yaml")
# Common keys that hold no rule. Knowing them spares most files the search for a misspelling.
_DESCRIPTIVE = {"name", "title", "description", "example", "id", "notes", "meta", "$schema"}
_KINDS = {
    dict: "a mapping",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    date: "a date",
}


@dataclass(frozen=True)
class Node:
    """A value in a file of rules, which knows where it stands."""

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
        if type(self.value) in kinds or (float in kinds and type(self.value) is int):
            return self.value
        wanted = " or ".join(_KINDS[kind] for kind in kinds)
        if self.value is None:
            raise self.error(f"This is missing; it must be {wanted}.")
        raise self.error(f"This must be {wanted}, not {self.value!r:.60}.")

    def get(self, kind: type, default: Any = None) -> Any:
        return self.of(kind) if self else default

    def each(self) -> list["Node"]:
        """The items of a list that may be absent."""
        items = self.get(list, [])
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

    def spelt_right(self, keys: Collection[str], others: Collection[str] = ()) -> None:
        """Where people may add keys of their own, refuse those that nearly spell one of `keys`."""
        for key in self.of(dict):
            if key in keys or key in others or key in _DESCRIPTIVE or str(key).startswith("x-"):
                continue
            # Beside "type", a "dtype" is someone's own.
            free = [known for known in keys if not isinstance(self.value.get(known), str)]
            if meant := _misspelling_of(str(key), free):
                advice = f'Did you mean "{meant}"? If the key is your own, call it "x-{key}".'
                raise self[key].error(f'The key "{key}" would be ignored.', advice)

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
        return _PlacedError(place + problem, file=self.file, line=self._line(), advice=advice)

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
        return hashlib.md5(repr(self.value).encode(errors="replace")).hexdigest()

    def _line(self) -> int | None:
        return (
            line_of(_content(self.file), self.path) if self.file and self.file.is_file() else None
        )


class _PlacedError(DqError):
    pass


def load_document(path: str | os.PathLike[str]) -> Node:
    file = consult(Path(path))
    try:
        return Node(parse(_content(file), is_yaml=file.suffix.lower() in YAML_ENDINGS), file)
    except DqError as error:
        error.file = os.fspath(file)
        raise


def as_node(given: object) -> Node:
    """Rules that a program built, as JSON would hold them: saving them then changes no verdict."""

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


def saved_as(name: str, ending: str, project: Project) -> Path:
    """Where the project keeps the suite, schema or asset of this name."""
    if not name or name.startswith(".") or Path(name).name != name:
        raise DqError(f'"{name}" cannot be the name of a file in {CHECKS_FOLDER}/.')
    return project.root / CHECKS_FOLDER / (name.removesuffix(ending) + ending)


def choose_from(given: str, choices: Collection[str]) -> str:
    import difflib

    if close := difflib.get_close_matches(given, list(choices), 1, 0.75):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(sorted(choices))}." if len(choices) < 25 else "See the docs."


def _misspelling_of(given: str, choices: Collection[str]) -> str | None:
    from rapidfuzz.distance import OSA

    slips = {choice: OSA.distance(slug(given), slug(choice)) for choice in choices}
    near = [choice for choice in choices if slips[choice] <= (2 if len(choice) > 7 else 1)]
    return min(near, key=slips.__getitem__, default=None)


def _content(file: Path) -> bytes:
    try:
        with open(file, "rb") as opened:
            return opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise DqError(f"{error.strerror}.") from None
