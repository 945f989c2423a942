"""The choices of a match. Whatever is left out is worked out from the data."""

import os
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any

from dqmill.core import (
    VERSION_FIELD,
    VERSIONS,
    Between,
    DqError,
    Node,
    OneOf,
    load_document,
    require_known,
    write_whole,
)
from dqmill.match.comparisons.base import KINDS
from dqmill.match.decide import LINK_KINDS

LINKS = tuple(LINK_KINDS)

# A view, so that it takes in a kind that is defined later.
Kind = Annotated[str, OneOf(ChainMap[str, Any](KINDS, {"ignore": None}))]
Bits = Annotated[float, Between(-200, 200)]
Odds = Annotated[float, Between(0, 1000)]
Share = Annotated[float, Between(0, 1)]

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
    "lessons": "What verdicts taught: bits to add at a level, or for each bit that a field has.",
    "links": f"One of {', '.join(LINKS)}.",
    "threshold": "The lowest score of a match.",
    "precision": "The share of links that should be true. It sets the threshold.",
    "possible": "The lowest score of a possible match.",
    "cohesion": "Two groups merge only if the mean score between them is above this.",
}


@dataclass(frozen=True)
class Plan:
    kinds: dict[str, Kind] = field(default_factory=dict)
    right_kinds: dict[str, Kind] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    ignore: list[str] = field(default_factory=list)
    keys: list[list[str]] | None = None
    budget: Annotated[int, Between(1, 10**10)] | None = None
    weights: dict[str, dict[str, Bits]] = field(default_factory=dict)
    caps: dict[str, dict[str, Bits]] | None = None
    prior: Bits | None = None
    relatives: Odds | None = None
    doubt: Odds | None = None
    lessons: dict[str, dict[str, Bits]] | None = None
    links: Annotated[str, OneOf(LINKS)] | None = None
    threshold: Share | None = None
    precision: Share | None = None
    possible: Share | None = None
    cohesion: Share | None = None

    @classmethod
    def of(
        cls, source: "Plan | str | os.PathLike[str] | None", choices: Mapping[str, Any]
    ) -> "Plan":
        """A plan or its file, with some choices replaced. Mappings are merged entry by entry."""
        if isinstance(source, Plan):
            node = Node(asdict(source))
        else:
            node = _load(source) if source else Node({})
        given = node.fields_of(cls, "choice")
        stated = Node(choices).fields_of(cls, "choice")
        if "threshold" in stated:
            if "precision" in stated:
                raise DqError("A precision sets the threshold.", advice="Give only one of them.")
            given.pop("precision", None)
        for name, value in stated.items():
            given[name] = given.get(name, {}) | value if isinstance(value, dict) else value
        if not all(given.get("keys", [])):
            raise DqError("Each of the keys must name at least one field.", file=node.file)
        return cls(**given)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the plan as YAML, to edit and to pass back as `plan=`."""
        import yaml

        sections = [f"{VERSION_FIELD}: {VERSIONS['plan']}\n"]
        sections += ["# Delete any entry to have it worked out afresh.\n"]
        for name, value in asdict(self).items():
            if value is not None and (value or name in ("keys", "caps", "lessons") or value == 0):
                text = yaml.safe_dump(
                    {name: value},
                    sort_keys=False,
                    allow_unicode=True,
                    default_flow_style=None if name == "keys" else False,
                )
                sections.append(f"# {EXPLANATIONS[name]}\n{text}")
        write_whole(path, "\n".join(sections))


def _load(path: str | os.PathLike[str]) -> Node:
    node = load_document(path, is_yaml=True)
    choices = node.get(dict, {})
    require_known("plan", choices.pop(VERSION_FIELD, None), path)
    return replace(node, value=choices)
