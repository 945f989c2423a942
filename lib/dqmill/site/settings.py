"""The `site` key of the config."""

import re
from dataclasses import dataclass, field

from dqmill.core import Node
from dqmill.project import Project

# Each colour's name, and the style sheet's.
COLOURS = {"accent": "blue", "background": "paper", "text": "ink"}


@dataclass(frozen=True)
class EntitySettings:
    id: str | None = None
    name: list[str] | None = None


@dataclass(frozen=True)
class Settings:
    title: str | None = None
    description: str | None = None
    publisher: str | None = None
    contact: str | None = None
    licence: str | None = None
    url: str | None = None
    colours: dict[str, str] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    entities: dict[str, EntitySettings] | None = None
    order: dict[str, list[str]] = field(default_factory=dict)
    templates: str | None = None
    public: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    withheld_ids: list[str] = field(default_factory=list)


def read_settings(project: Project) -> tuple[Settings, Node]:
    """With the node that they came from, which gives an error its line."""
    node = project.setting_node("site")
    node = node if node else Node({}, node.file, node.path)
    settings: Settings = node.read(Settings)
    if settings.colours:
        node["colours"].only(COLOURS, "colour")
    for name, colour in settings.colours.items():
        if not re.fullmatch("#([0-9a-fA-F]{3}){1,2}", colour):
            raise node["colours"][name].error("This must be a colour such as #1f5c8f.")
    if settings.url and not re.fullmatch(r"https?://\S+", settings.url):
        raise node["url"].error("This must be the site's address, starting with https://.")
    if settings.templates and not (project.root / settings.templates).is_dir():
        raise node["templates"].error(f'The project has no folder "{settings.templates}".')
    return settings, node
