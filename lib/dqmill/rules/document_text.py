"""JSON and YAML as plain values, refusing whatever would lose a rule or exhaust the machine."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from dqmill.core import DqError

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 50
MAX_VALUES = 1_000_000
# Neither SQL nor UTF-8 can hold these, and an escape such as \u0000 can write them.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
# YAML 1.1 reads 010 as 8 and 12:30 as 750. People mean a code and a time.
_MISREAD_AS_NUMBER = re.compile(r"0[0-9_]{2,}$|[-+]?[0-9_]+(:[0-9]+)+(\.[0-9_]*)?$")
# Under these keys stands what cells are compared with.
_CELL_KEYS = ("value", "value_set", "parameter")
QUOTE_IT = 'YAML reads a bare yes, no, on or off as true or false. Quote it: "no".'


def parse(content: bytes, *, is_yaml: bool) -> Any:
    if len(content) > MAX_BYTES:
        raise _excess()
    value = _from_yaml(content) if is_yaml else _from_json(content)
    require_plain(value)
    return value


def require_plain(value: Any) -> None:
    """Hold a value to the limits, whether a file or a program gave it."""
    level, total = [value], 0
    for _ in range(MAX_DEPTH):
        for text in level:
            if isinstance(text, str) and _UNWRITABLE.search(text):
                raise DqError(f"The text {text!r:.60} holds a character that no cell can.")
        holders = [item for item in level if isinstance(item, dict | list)]
        if (total := total + sum(map(len, holders))) > MAX_VALUES:
            break
        if not (level := [item for holder in holders for item in _parts(holder)]):
            return
    raise _excess()


def line_of(content: bytes, path: Sequence[str | int]) -> int | None:
    """Where a key stands in text that `parse` took. JSON is YAML too, so one parser serves both."""
    import yaml

    try:
        node = yaml.compose(content.replace(b"\t", b" "), _loader())
    except yaml.YAMLError:
        return None
    line = node.start_mark.line if node else 0
    for step in path:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            marked = node = node.value[step] if step < len(node.value) else None
        else:
            pairs = node.value if isinstance(node, yaml.MappingNode) else []
            marked, node = next(((k, v) for k, v in pairs if k.value == step), (None, None))
        if marked is None:
            break
        line = marked.start_mark.line
    return line + 1


def _parts(holder: dict[Any, Any] | list[Any]) -> list[Any]:
    return [*holder, *holder.values()] if isinstance(holder, dict) else holder


def _excess() -> DqError:
    limits = f"{MAX_BYTES >> 20} MB, nest {MAX_DEPTH} deep and hold {MAX_VALUES:,} values"
    return DqError(f"Rules may take {limits}; these go beyond.")


def _given_twice(key: str, line: int | None = None) -> DqError:
    """Both formats would keep the last of two equal keys, and so drop a rule unseen."""
    return DqError(f'The key "{key}" is given twice.', line=line, advice="Merge the two.")


def _from_json(content: bytes) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) is not value and found[key] != value:
                raise _given_twice(key)
        return found

    try:
        return json.loads(content, object_pairs_hook=mapping)
    except DqError:
        raise
    except json.JSONDecodeError as error:
        raise DqError(f"This is not JSON: {error.msg}.", line=error.lineno) from None
    except RecursionError:
        raise _excess() from None
    except ValueError as error:
        raise DqError(f"This is not JSON: {error}.") from None


def _from_yaml(content: bytes) -> Any:
    import yaml

    try:
        _survey(yaml.parse(content, _loader()))
        return yaml.load(content, _loader())
    except DqError:
        raise
    # A tag such as !!bool on the wrong text fails inside PyYAML, with any of these.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise DqError(f"This is not YAML: {problem}.", line=mark and mark.line + 1) from None


@cache
def _loader() -> Any:
    import yaml

    class Loader(yaml.CSafeLoader):
        def resolve(self, kind: type, value: Any, implicit: Any) -> Any:
            if kind is yaml.ScalarNode and _MISREAD_AS_NUMBER.match(value):
                return self.DEFAULT_SCALAR_TAG
            return super().resolve(kind, value, implicit)

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            mapping = super().construct_mapping(node, deep)
            for key, value in node.value:
                if key.value in _CELL_KEYS:
                    _refuse_bare_words(value.value if value.id == "sequence" else [value])
            return mapping

    return Loader


def _refuse_bare_words(nodes: list[Any]) -> None:
    """As true, a bare yes would match no cell that says yes, and the rule would pass."""
    for node in nodes:
        if node.tag.endswith(":bool") and str(node.value).lower() not in ("true", "false"):
            problem = f"The value {node.value} must be text, or else true or false."
            raise DqError(problem, line=node.start_mark.line + 1, advice=QUOTE_IT)


@dataclass
class _Open:
    """A list or mapping that has begun, and how much had been counted by then."""

    anchor: str | None
    values: int
    letters: int
    is_mapping: bool
    items: int = 0
    keys: set[str] = field(default_factory=set)


def _survey(events: Iterator[Any]) -> None:
    """Count with aliases spelt out, before anything is built: merging them can itself explode."""
    import yaml

    opened: list[_Open] = []
    sizes: dict[str | None, tuple[int, int]] = {}
    values = letters = 0
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            ended = opened.pop()
            sizes[ended.anchor] = values - ended.values, letters - ended.letters
        if not isinstance(event, yaml.NodeEvent):
            continue
        text, is_key = getattr(event, "value", ""), False
        if opened:
            is_key = opened[-1].is_mapping and opened[-1].items % 2 == 0
            opened[-1].items += 1
        if is_key and text not in ("", "<<"):
            if text in opened[-1].keys:
                raise _given_twice(text, event.start_mark.line + 1 if event.start_mark else None)
            opened[-1].keys.add(text)
        size = int(not is_key), len(text)
        if isinstance(event, yaml.AliasEvent):
            size = sizes.get(event.anchor, size)
        elif isinstance(event, yaml.CollectionStartEvent):
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            opened.append(_Open(event.anchor, values, letters, is_mapping))
        else:
            sizes[event.anchor] = 1, len(text)
        values, letters = values + size[0], letters + size[1]
        if len(opened) > MAX_DEPTH or values > MAX_VALUES or letters > MAX_BYTES:
            raise _excess()
