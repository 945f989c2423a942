"""The portal's part of a project's config, checked before any work starts."""

import codecs
import os
import re
import reprlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dqmill.config_keys import BUILD_AND_CHECK_KEYS, warn_of_unknown
from dqmill.core import VERSION_FIELD, VERSIONS, DqError
from dqmill.fetch import Limits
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

_KINDS = {
    bool: "true or false",
    str: "text",
    float: "a number from 0",
    list: "a list of texts",
    dict: "an object",
}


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
        warn_of_unknown(_keys(project.config, "", known), known)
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
        value, default = self.given(key), DEFAULTS[key]
        if value is None:
            return default
        if isinstance(default, float):
            fits = type(value) in (int, float) and 0 <= value < 1e6
        elif isinstance(default, list):
            fits = isinstance(value, list) and all(map(_is_text, value))
        else:
            fits = _is_text(value) if isinstance(default, str) else type(value) is type(default)
        if not fits:
            raise self.error(f'"{key}" must be {_KINDS[type(default)]}, not {reprlib.repr(value)}.')
        return value

    def given(self, key: str, *names: str) -> Any:
        """What the config holds under a dotted key, and under `names` within that."""
        first, *rest = [*key.split("."), *names]
        value, reached = self.project.setting(first), first
        for part in rest:
            if value is None:
                break
            if not isinstance(value, dict):
                raise self.error(f'"{reached}" must be an object, not {reprlib.repr(value)}.')
            value, reached = value.get(part), f"{reached}.{part}"
        return value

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


def _is_text(value: object) -> bool:
    """Without what no file name or command can hold."""
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def _keys(section: dict[str, Any], prefix: str, known: set[str]) -> Iterator[str]:
    for name, value in section.items():
        if "." in name and prefix != f"{OPTIONS}.":
            # A dot stands for nesting in the docs alone. In brackets, the key is not a known one.
            yield f"{prefix}[{name}]"
        elif isinstance(value or {}, dict) and any(k.startswith(f"{prefix}{name}.") for k in known):
            yield from _keys(value or {}, f"{prefix}{name}.", known)
        else:
            yield prefix + name
