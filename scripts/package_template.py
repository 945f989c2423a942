"""Puts the files that `dq init` writes into the wheel, so that git holds them only once."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TemplateHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        sys.path.insert(0, str(Path(self.root, "lib")))
        from dqmill.build.scaffold import template_files

        for name in template_files(Path(self.root), example=True):
            build_data["force_include"][str(name)] = f"dqmill/template/{name}"
