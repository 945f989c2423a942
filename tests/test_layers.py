"""What import-linter cannot see: names in strings, and the modules behind a package's names."""

import ast
import re
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LIBRARY = ROOT / "lib"
# Other packages may import these as modules.
PUBLIC_MODULES = {
    f"dqmill.{name}"
    for name in (
        *("build.idle", "build.preload", "build.session"),
        *("cli.pdf_scripts", "core.lazy", "pdf.azure"),
        *("portal.plugins", "rules.expressions", "store.runs", "tables.arrays", "tables.limits"),
    )
}
# `make` enters at build.session, which projects name, and starts these as programs.
STARTED_FROM_BELOW = {
    ("dqmill.build.session", "dqmill.match.recording"),
    ("dqmill.build.outcome", "dqmill.check.gate"),
    ("dqmill.build.postbuild", "dqmill.report.__main__"),
}


def package_of(module):
    return ".".join(module.split(".")[:2])


class Library:
    def __init__(self):
        self.imports, self.strings, self.registries = {}, {}, {}
        for path in LIBRARY.glob("dqmill/**/*.py"):
            name = ".".join(path.relative_to(LIBRARY).with_suffix("").parts)
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
            name = name.removesuffix(".__init__")
            self.imports[name] = [pair for node in nodes for pair in imported(node)]
            self.strings[name] = [found for node in nodes for found in named(node)]
            if re.search(r"import_module\(f.(dqmill|\{__)", text := path.read_text("utf-8")):
                self.registries[name] = text

    def home(self, module, name):
        """The module that defines what `from module import name` gives."""
        if f"{module}.{name}" in self.imports:
            return f"{module}.{name}"
        passed_on = (source for source, found in self.imports[module] if name and found == name)
        return next((self.home(source, name) for source in passed_on), module)

    def members(self, module):
        """What a registry imports by a name that it builds: those it mentions, or all it finds."""
        text = self.registries.get(module, "")
        package = module if f"{module}." in " ".join(self.imports) else module.rpartition(".")[0]
        inside = (name for name in self.imports if name.startswith(f"{package}."))
        return {n for n in inside if "iter_modules" in text or f'"{n.split(".")[-1]}"' in text}

    def started_by(self, module):
        programs = (f"{text}.__main__" for text in self.strings[module])
        return {
            program if program in self.imports else program.removesuffix(".__main__")
            for program in programs
        } & self.imports.keys()


def imported(node):
    if isinstance(node, ast.Import):
        return [(alias.name, None) for alias in node.names if alias.name.startswith("dqmill")]
    if isinstance(node, ast.ImportFrom) and node.module.startswith("dqmill"):
        return [(node.module, alias.name) for alias in node.names]
    return []


def named(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return [node.value] if is_text and re.fullmatch(r"dqmill(\.\w+)+", node.value) else []


@pytest.fixture(scope="module")
def library():
    return Library()


def test_no_two_modules_need_each_other(library):
    needs = {
        module: {library.home(*pair) for pair in pairs}
        | library.started_by(module)
        | library.members(module)
        for module, pairs in library.imports.items()
    }
    TopologicalSorter({module: found - {module} for module, found in needs.items()}).prepare()


def test_names_in_strings_point_down(library):
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    layers = contracts["contracts"][0]["layers"]
    depth = {
        f"dqmill.{name}": n for n, row in enumerate(layers) for name in re.findall(r"\w+", row)
    }
    # The top package, which offers `read`, lies above every layer.
    depth["dqmill"] = -1
    upward = {
        (module, target)
        for module in library.imports
        for target in library.started_by(module)
        if package_of(target) != package_of(module)
        and depth[package_of(target)] <= depth[package_of(module)]
    }
    assert upward == STARTED_FROM_BELOW


def test_packages_reach_each_other_through_their_names(library):
    reached = {
        (module, target)
        for module, pairs in library.imports.items()
        for source, name in pairs
        for target in [f"{source}.{name}" if f"{source}.{name}" in library.imports else source]
        if package_of(target) not in (package_of(module), target) and target not in PUBLIC_MODULES
    }
    assert sorted(reached) == []
