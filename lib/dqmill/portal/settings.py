"""The portal's part of a project's config, checked before any work starts."""

import codecs
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from dqmill.core import (
    BUILD_AND_CHECK_KEYS,
    VERSION_FIELD,
    VERSIONS,
    Between,
    DqError,
    Node,
    unknown_key_warnings,
)
from dqmill.fetch import Limits
from dqmill.notes import say
from dqmill.project import Project

BATCH = "goodtables.arguments.batch"
PIPELINE = "goodtables.arguments.pipeline"
OPTIONS = f"{PIPELINE}.options"

FILES = {
    "publisher_file": "publishers.csv",
    "source_file": "sources.csv",
    "run_file": "runs.csv",
    "result_file": "results.csv",
    "performance_file": "performance.csv",
}

DEFAULT_CONFIG: dict[str, Any] = {
    VERSION_FIELD: VERSIONS["config"],
    "data_dir": "data",
    "cache_dir": "data/fetched",
    **FILES,
    "remotes": ["origin"],
    "branch": "master",
    "assess_timeliness": False,
    "timeliness": {},
    "goodtables": {"arguments": {"pipeline": {}, "batch": {"data_key": "data"}}},
}

# Each key's default, whose type is also the type that the key takes.
DEFAULTS: dict[str, Any] = {
    **FILES,
    "data_dir": "data",
    "cache_dir": "fetched",
    "datapackage_file": "datapackage.json",
    "report_dir": "report",
    "remotes": ["origin"],
    "branch": "master",
    "generator": {},
    "allowed_hosts": [],
    "dead_hosts": [],
    "fetch": {},
    "assess_timeliness": False,
    "timeliness.timeliness_strategy": [],
    "timeliness.extract_period": False,
    "timeliness.max_empty_relevance_period": 10.0,
    "timeliness.date_order": "",
    "timeliness.timeliness_period": 1.0,
    "goodtables.goodtables_web": "",
    f"{PIPELINE}.processors": ["structure", "schema"],
    f"{PIPELINE}.encoding": "",
    f"{PIPELINE}.format": "",
    f"{OPTIONS}.structure.ignore_empty_rows": False,
    f"{OPTIONS}.structure.ignore_duplicate_rows": False,
    f"{OPTIONS}.structure.ignore_empty_columns": False,
    f"{OPTIONS}.structure.ignore_duplicate_columns": False,
    f"{OPTIONS}.structure.ignore_headerless_columns": False,
    f"{OPTIONS}.structure.empty_strings": [],
    f"{OPTIONS}.schema.schema": "",
    f"{OPTIONS}.schema.ignore_field_order": True,
    f"{OPTIONS}.schema.infer_schema": False,
    f"{OPTIONS}.schema.process_extra_fields": False,
    f"{OPTIONS}.schema.case_insensitive_headers": False,
    f"{BATCH}.data_key": "data",
    f"{BATCH}.schema_key": "",
    f"{BATCH}.format_key": "",
    f"{BATCH}.encoding_key": "",
    f"{BATCH}.sleep": 0.0,
    f"{BATCH}.post_task": "",
    f"{BATCH}.pipeline_post_task": "",
}

_NARROWED: dict[type, Any] = {float: Annotated[float, Between(0, 1e6)], list: list[str]}


class Settings:
    """`settings["timeliness.date_order"]` is that key's value, or its default."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @classmethod
    def load(cls, config_file: str | None) -> "Settings":
        """The named config, or else the nearest one, with every key checked."""
        project = Project(config_file) if config_file else Project.find()
        if config_file and not project.config_file.is_file():
            raise DqError("There is no such config.", file=config_file, advice="Run `dq init`.")
        settings = cls(project)
        settings.check()
        custom = {f"{OPTIONS}.{name}" for name in settings[f"{PIPELINE}.processors"]}
        known = {*DEFAULTS, *BUILD_AND_CHECK_KEYS, *custom}
        for warning in unknown_key_warnings(_keys(project.config, "", known), known):
            say(warning)
        return settings

    def check(self) -> None:
        for key in DEFAULTS:
            self[key]
        if self["timeliness.date_order"].upper() not in ("", "DMY", "MDY", "YMD"):
            raise self.error('"timeliness.date_order" must be "DMY", "MDY" or "YMD".')
        if not is_encoding(encoding := self[f"{PIPELINE}.encoding"] or "utf-8"):
            raise self.error(f"{encoding!r} is not the name of an encoding.")
        if not self[f"{BATCH}.data_key"].strip():
            raise self.error('"data_key" must name the column that holds the addresses.')
        owners: dict[str, str] = {}
        for key in (*FILES, "datapackage_file"):
            if (other := owners.setdefault(os.path.realpath(self.path(key)), key)) != key:
                raise self.error(f'"{other}" and "{key}" name one file, and each needs its own.')

    def __getitem__(self, key: str) -> Any:
        kind = type(DEFAULTS[key])
        return self.node(key).get(_NARROWED.get(kind, kind), DEFAULTS[key])

    def node(self, key: str, *names: str) -> Node:
        """What the config holds under a dotted key, and under `names` within that."""
        first, *rest = [*key.split("."), *names]
        node = self.project.setting_node(first)
        for part in rest:
            node = node[part] if node else node
        return node

    def path(self, key: str) -> Path:
        """The five tables lie in the data folder. Other names start at the config's folder."""
        return (self.path("data_dir") if key in FILES else self.project.root) / self[key]

    def limits(self) -> Limits:
        limits = Limits.of(self.project)
        return replace(limits, sleep=max(limits.sleep, self[f"{BATCH}.sleep"]))

    def error(self, problem: str, advice: str | None = None) -> DqError:
        return DqError(problem, file=self.project.config_file, advice=advice)


def is_encoding(name: str) -> bool:
    try:
        return bool(codecs.lookup(name)) and isinstance("".encode(name), bytes)
    except (LookupError, ValueError):
        return False


def _keys(section: dict[str, Any], prefix: str, known: set[str]) -> Iterator[str]:
    for name, value in section.items():
        if "." in name and prefix != f"{OPTIONS}.":
            # A dot stands for nesting in the docs alone. In brackets, the key is not a known one.
            yield f"{prefix}[{name}]"
        elif isinstance(value or {}, dict) and any(k.startswith(f"{prefix}{name}.") for k in known):
            yield from _keys(value or {}, f"{prefix}{name}.", known)
        else:
            yield prefix + name
