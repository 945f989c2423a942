"""JSON and YAML as plain values, refusing whatever would lose an entry or exhaust the machine."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from dqmill.core.errors import DqError

# Every script reads the config through this module, and `typing` is slow to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

YAML_ENDINGS = (".yml", ".yaml")
MAX_BYTES = 16 * 2**20
MAX_DEPTH = 50
MAX_VALUES = 1_000_000
_SHOWN_LETTERS = 8
# Neither SQL nor UTF-8 can hold these, and an escape such as \u0000 can write them.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
# YAML 1.1 reads 010 as 8 and 12:30 as 750. People mean a code and a time.
_MISREAD_AS_NUMBER = re.compile(r"0[0-9_]{2,}$|[-+]?[0-9_]+(:[0-9]+)+(\.[0-9_]*)?$")
# Under these keys stands what cells are compared with.
_CELL_KEYS = ("value", "value_set", "parameter")
_JSON_TOKEN = r'"(?:[^"\\]|\\.)*+"|[{}\[\],\n]|[^\s{}\[\],:"]+'
QUOTE_IT = 'YAML reads a bare yes, no, on or off as true or false. Quote it: "no".'


def is_yaml_file(file: Path) -> bool:
    return file.suffix.lower() in YAML_ENDINGS


def read_document(file: Path, *, is_yaml: bool = False) -> Any:
    try:
        return parse(_content(file), is_yaml=is_yaml)
    except DqError as error:
        error.file = str(file)
        raise


def parse(content: bytes, *, is_yaml: bool) -> Any:
    if len(content) > MAX_BYTES:
        raise _excess()
    value = _from_yaml(content) if is_yaml else _from_json(content)
    require_plain(value)
    return value


def once_each(
    pairs: Iterable[tuple[str, Any]], line_of_key: Callable[[str], int | None] = lambda key: None
) -> dict[str, Any]:
    """A mapping, in which no key may be given two values."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        # 1 equals true, and means something else.
        first = found.setdefault(key, value)
        if first is not value and (
            first != value or (type(first) is bool) != (type(value) is bool)
        ):
            raise _given_twice(key, line_of_key(key))
    return found


def require_plain(value: Any) -> None:
    """Hold a value to the limits, whether a file or a program gave it."""
    level, total = [value], 0
    for _ in range(MAX_DEPTH):
        for text in level:
            if isinstance(text, str) and (found := _UNWRITABLE.search(text)):
                # No more of the text is shown, as it may be a secret.
                around = text[: found.end()][-_SHOWN_LETTERS:]
                raise DqError(f"The text at {around!r} holds a character that no cell can.")
        holders = [item for item in level if isinstance(item, dict | list)]
        if (total := total + sum(map(len, holders))) > MAX_VALUES:
            break
        if not (level := [item for holder in holders for item in _parts(holder)]):
            return
    raise _excess()


def line_of(file: Path, path: Sequence[str | int]) -> int | None:
    """Where a key stands in a file that `read_document` took, or else what would hold it."""
    content = _content(file)
    try:
        json.loads(content)
    except ValueError:
        return _yaml_line(content, path)
    return [line for place, line in _json_places(content) if place == tuple(path[: len(place)])][-1]


def _content(file: Path) -> bytes:
    try:
        with open(file, "rb") as opened:
            return opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise DqError(f"{error.strerror}.") from None


def _json_places(content: bytes) -> Iterator[tuple[tuple[str | int, ...], int]]:
    """The path and line of each key and item, in order. The `json` module keeps no lines."""
    path: list[str | int] = []
    line, starts_entry = 1, True
    text = content.decode(json.detect_encoding(content), "replace")
    for token in (found[0] for found in re.finditer(_JSON_TOKEN, text)):
        if token == "\n":
            line += 1
            continue
        if token in ("}", "]"):
            path.pop()
        elif starts_entry:
            if path:
                path[-1] = path[-1] + 1 if isinstance(path[-1], int) else json.loads(token)
            yield tuple(path), line
        if token in ("{", "["):
            path.append("" if token == "{" else -1)
        starts_entry = token in ("{", "[", ",")


def _yaml_line(content: bytes, path: Sequence[str | int]) -> int | None:
    import yaml

    try:
        node = yaml.compose(content, _loader())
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
    return DqError(f"Settings and rules may take {limits}; these go beyond.")


def _given_twice(key: str, line: int | None = None) -> DqError:
    """Both formats would keep the last of two equal keys, and so drop the first unseen."""
    return DqError(
        f'The key "{key}" is given twice.', line=line, advice="Keep one, or merge the two."
    )


def _from_json(content: bytes) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return once_each(pairs, line_of_second)

    def line_of_second(key: str) -> int | None:
        seen = set()
        for place, line in _json_places(content):
            if place in seen and place[-1] == key:
                return line
            seen.add(place)
        return None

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


class _Open:
    """A list or mapping that has begun, and how much had been counted by then."""

    def __init__(self, anchor: str | None, values: int, letters: int, is_mapping: bool) -> None:
        self.anchor, self.values, self.letters = anchor, values, letters
        self.is_mapping, self.items = is_mapping, 0
        self.keys: set[str] = set()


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
