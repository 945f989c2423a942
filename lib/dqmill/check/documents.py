"""Files of rules, in JSON or YAML, read so that any fault in them can be given its place."""

import difflib
import hashlib
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dqmill.errors import DqError
from dqmill.project import Project, consult

CHECKS_FOLDER = "checks"
# Both are reached only by YAML aliases that nest or multiply; real rules stay far below.
MAX_DEPTH = 50
MAX_VALUES = 5_000_000
_KINDS = {
    dict: "a mapping",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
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
        """JSON is YAML too, so one parser finds the line in both."""
        import yaml

        if self.file is None:
            return None
        try:
            text = self.file.read_text("utf-8-sig").replace("\t", " ")
            node = yaml.compose(text, yaml.SafeLoader)
        except (yaml.YAMLError, OSError, UnicodeError):
            return None
        line = node.start_mark.line if node else 0
        for step in self.path:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                marked = node = node.value[step]
            else:
                pairs = node.value if isinstance(node, yaml.MappingNode) else []
                marked, node = next(((k, v) for k, v in pairs if k.value == step), (None, None))
            if marked is None:
                break
            line = marked.start_mark.line
        return line + 1


class _PlacedError(DqError):
    pass


def load_document(path: str | os.PathLike[str]) -> Node:
    file = consult(Path(path))
    try:
        content = file.read_bytes()
        is_yaml = file.suffix.lower() in (".yml", ".yaml")
        value = _from_yaml(content, file) if is_yaml else json.loads(content)
    except json.JSONDecodeError as error:
        raise DqError(f"This is not JSON: {error.msg}.", file=file, line=error.lineno) from None
    except OSError as error:
        raise DqError(f"{error.strerror}.", file=file) from None
    except (UnicodeError, RecursionError) as error:
        raise DqError(f"The rules cannot be read: {error}.", file=file) from None
    _refuse_excess(value, file)
    return Node(value, file)


def saved_as(name: str, ending: str, project: Project) -> Path:
    """Where the project keeps the suite, schema or asset of this name."""
    if not name or name.startswith(".") or Path(name).name != name:
        raise DqError(f'"{name}" cannot be the name of a file in {CHECKS_FOLDER}/.')
    return project.root / CHECKS_FOLDER / (name.removesuffix(ending) + ending)


def choose_from(given: str, choices: Collection[str]) -> str:
    if close := difflib.get_close_matches(given, list(choices), 1, 0.75):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(sorted(choices))}." if len(choices) < 25 else "See the docs."


def _from_yaml(content: bytes, file: Path) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
            """YAML would keep the last of two equal keys, and so drop a rule unseen."""
            node, seen = super().compose_mapping_node(anchor), set()
            for key, _ in node.value:
                if (name := str(key.value)) in seen and name != "<<":
                    line = key.start_mark.line + 1
                    raise DqError(f'The key "{name}" is given twice.', file=file, line=line)
                seen.add(name)
            return node

    try:
        return yaml.load(content, Loader)
    except DqError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = mark.line + 1 if mark else None
        raise DqError(f"This is not YAML: {problem}.", file=file, line=line) from None


def _refuse_excess(value: Any, file: Path) -> None:
    level, total = [value], 0
    for _ in range(MAX_DEPTH):
        holders = [
            v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)
        ]
        total += sum(map(len, holders))
        if total > MAX_VALUES:
            break
        if not (level := [item for holder in holders for item in holder]):
            return
    problem = f"Rules may nest {MAX_DEPTH} deep and hold {MAX_VALUES:,} values; these go beyond."
    raise DqError(problem, file=file)
