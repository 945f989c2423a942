"""The choices of a match. Whatever is left out is worked out from the data."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from dqmill.core import VERSION_FIELD, VERSIONS, DqError, require_known, write_whole
from dqmill.match.comparisons.base import KINDS
from dqmill.match.decide import LINK_KINDS

LARGEST_PLAN, DEEPEST_PLAN = 3_000_000, 10

LINKS = tuple(LINK_KINDS)

EXPLANATIONS = {
    "kinds": f"What each column holds: {', '.join(KINDS)} or ignore.",
    "right_kinds": "The same for the right table.",
    "columns": "Which right column each left one is compared with. Name parts pair up by kind.",
    "ignore": "Columns that are not compared.",
    "keys": "Records are compared if they share one of these keys. With none, all pairs are.",
    "budget": "About the most pairs that the keys may give.",
    "weights": 'Bits of evidence for each level. The rarity of the value is added to "same".',
    "caps": "The most bits that a field adds once another one agrees.",
    "prior": "The log odds, in bits, of a pair before it is compared.",
    "relatives": "Pairs of relatives at one address, for each true pair.",
    "doubt": "The odds of two people where names or birth dates conflict and no id agrees.",
    "links": f"One of {', '.join(LINKS)}.",
    "threshold": "The lowest score of a match.",
    "possible": "The lowest score of a possible match.",
    "cohesion": "Two groups merge only if the mean score between them is above this.",
}


@dataclass(frozen=True)
class Plan:
    kinds: dict[str, str] = field(default_factory=dict)
    right_kinds: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    ignore: list[str] = field(default_factory=list)
    keys: list[list[str]] | None = None
    budget: int | None = None
    weights: dict[str, dict[str, float]] = field(default_factory=dict)
    caps: dict[str, dict[str, float]] | None = None
    prior: float | None = None
    relatives: float | None = None
    doubt: float | None = None
    links: str | None = None
    threshold: float | None = None
    possible: float | None = None
    cohesion: float | None = None

    @classmethod
    def of(
        cls, source: "Plan | str | os.PathLike[str] | None", choices: Mapping[str, Any]
    ) -> "Plan":
        """A plan or its file, with some choices replaced. Mappings are merged entry by entry."""
        file = None if source is None or isinstance(source, Plan) else source
        given = _load(file) if file else asdict(source) if isinstance(source, Plan) else {}
        given = _checked(given, file)
        for name, value in _checked(choices, None).items():
            given[name] = given.get(name, {}) | value if isinstance(value, dict) else value
        return cls(**given)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the plan as YAML, to edit and to pass back as `plan=`."""
        import yaml

        sections = [f"{VERSION_FIELD}: {VERSIONS['plan']}\n"]
        sections += ["# Delete any entry to have it worked out afresh.\n"]
        for name, value in asdict(self).items():
            if value is not None and (value or name in ("keys", "caps") or value == 0):
                text = yaml.safe_dump(
                    {name: value},
                    sort_keys=False,
                    allow_unicode=True,
                    default_flow_style=None if name == "keys" else False,
                )
                sections.append(f"# {EXPLANATIONS[name]}\n{text}")
        write_whole(path, "\n".join(sections))


def _load(path: str | os.PathLike[str]) -> Mapping[str, Any]:
    import yaml

    try:
        with open(path, "rb") as file:
            text = file.read(LARGEST_PLAN + 1)
    except OSError as error:
        raise DqError(f"The plan cannot be read: {error.strerror}.", file=path) from None
    if len(text) > LARGEST_PLAN:
        raise DqError(f"A plan holds at most {LARGEST_PLAN:,} bytes.", file=path)
    try:
        depth = 0
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            # An alias can stand for a billion values, and deep nesting overflows the stack.
            if isinstance(event, yaml.AliasEvent) or depth > DEEPEST_PLAN:
                raise ValueError(f"it has an alias, or is nested over {DEEPEST_PLAN} deep")
        loaded = yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"This is not a plan in YAML: {getattr(error, 'problem', error)}."
        raise DqError(problem, file=path, line=mark and mark.line + 1) from None
    if not isinstance(loaded or {}, dict):
        raise DqError("A plan is a mapping, such as `threshold: 0.9`.", file=path)
    loaded = loaded or {}
    require_known("plan", loaded.pop(VERSION_FIELD, None), path)
    return loaded


def _is_number(value: Any, low: float = -200, high: float = 200) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high


def _is_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)


def _is_mapping(value: Any, holds: Any) -> bool:
    return isinstance(value, dict) and _is_names(list(value)) and all(map(holds, value.values()))


_KINDS = (
    lambda v: _is_mapping(v, lambda k: k in (*KINDS, "ignore")),
    f"a kind for each column: {', '.join(KINDS)} or ignore",
)
_BITS = (
    lambda v: _is_mapping(v, lambda w: _is_mapping(w, _is_number)),
    "bits by name, for each field",
)
_SHARE = lambda v: _is_number(v, 0, 1), "a number from 0 to 1"
_RULES = {
    "kinds": _KINDS,
    "right_kinds": _KINDS,
    "columns": (
        lambda v: _is_mapping(v, lambda name: isinstance(name, str)),
        "column names in pairs",
    ),
    "ignore": (_is_names, "a list of column names"),
    "keys": (
        lambda v: isinstance(v, list) and all(key and _is_names(key) for key in v),
        "a list of lists of field names",
    ),
    "budget": (lambda v: isinstance(v, int) and _is_number(v, 1, 1e10), "a whole number above 0"),
    "weights": _BITS,
    "caps": _BITS,
    "prior": (_is_number, "a number from -200 to 200"),
    "relatives": (lambda v: _is_number(v, 0, 1000), "a number from 0 to 1000"),
    "doubt": (lambda v: _is_number(v, 0, 1000), "a number from 0 to 1000"),
    "links": (lambda v: v in LINKS, f"one of {', '.join(LINKS)}"),
    "threshold": _SHARE,
    "possible": _SHARE,
    "cohesion": _SHARE,
}


def _checked(choices: Mapping[str, Any], file: str | os.PathLike[str] | None) -> dict[str, Any]:
    for name, value in choices.items():
        if name not in _RULES:
            known = ", ".join(choice.name for choice in fields(Plan))
            raise DqError(
                f'There is no choice "{name}".', file=file, advice=f"Use one of: {known}."
            )
        holds, wanted = _RULES[name]
        if value is not None and not holds(value):
            raise DqError(f'"{name}" must be {wanted}.', file=file)
    return {name: value for name, value in choices.items() if value is not None}
