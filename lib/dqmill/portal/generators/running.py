"""Finding a generator by its name, running it, and reading what it wrote."""

import inspect
import os
from collections.abc import Sequence

from dqmill.core import DqError
from dqmill.fetch import Client
from dqmill.portal import generators, plugins
from dqmill.portal.layout import load_descriptor, source_column
from dqmill.portal.settings import Settings
from dqmill.portal.sheets import Sheet, column_key
from dqmill.tables import inert

BUILT_IN = {
    "ckan": generators.CkanGenerator,
    "socrata": generators.SocrataGenerator,
    "datajson": generators.DataJsonGenerator,
}
TOKEN_VARIABLE = "DQ_PORTAL_TOKEN"
TABLES = ("source_file", "publisher_file")
# A shorter token could be any word's part.
_SHORTEST_TOKEN = 8


def start_generator(
    name: str, url: str, settings: Settings, class_path: str | None, hosts: list[str]
) -> generators.BaseGenerator:
    if class_path := class_path or settings["generator"].get(name):
        kind = plugins.load(str(class_path), settings)
        if not isinstance(kind, type) or not issubclass(kind, generators.BaseGenerator):
            raise DqError(f"{class_path} is not a subclass of BaseGenerator.")
        with plugins.blamed_on(f"Starting {class_path}"):
            takes_package = len(inspect.signature(kind).parameters) > 1
            generator = kind(url, _package(settings)) if takes_package else kind(url)
    elif name in BUILT_IN:
        generator = BUILT_IN[name](url)
    else:
        raise DqError(
            f"There is no generator named {name!r}.",
            advice=f"Use one of {', '.join([*BUILT_IN, *settings['generator']])}, "
            "or give your own with --generator_class_path module.Class.",
        )
    # A custom generator may have a client of its own under this name.
    if type(generator).client is generators.BaseGenerator.client and "client" not in vars(
        generator
    ):
        headers = {generator.token_header: _token()} if _token() else {}
        generator.client = Client(settings.limits(), allowed_hosts=hosts, portal=url, token=headers)
    return generator


def _token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def _package(settings: Settings) -> object:
    from datapackage import Package

    folder = settings.path("datapackage_file").parent
    return Package(load_descriptor(settings), base_path=str(folder))


def run_generator(
    generator: generators.BaseGenerator, file_types: Sequence[str], settings: Settings
) -> tuple[Sheet, Sheet]:
    """The generator writes beside the real tables, where it may expect to find files of its own."""
    real = [settings.path(key) for key in TABLES]
    sources, publishers = (settings.path("data_dir") / f".new-{path.name}" for path in real)
    settings.path("data_dir").mkdir(parents=True, exist_ok=True)
    for left_by_a_kill in (sources, publishers):
        left_by_a_kill.unlink(missing_ok=True)
    try:
        with plugins.blamed_on("The harvest changed nothing: the generator"):
            generator.generate_sources(str(sources), file_types=list(file_types))
            generator.generate_publishers(str(publishers))
        for path, target in zip((sources, publishers), real, strict=True):
            if not path.exists():
                raise DqError(f"The generator wrote nothing at the path given for {target.name}.")
        found = Sheet.load(sources, ["id"]), Sheet.load(publishers, ["id"])
    finally:
        sources.unlink(missing_ok=True)
        publishers.unlink(missing_ok=True)
    token = _token()
    for sheet in found:
        for row in sheet.rows:
            # A catalogue's text must not run as a formula when someone opens the table.
            row.cells = {key: inert(row[key]) for key in row.cells}
            if len(token) >= _SHORTEST_TOKEN and any(token in cell for cell in row.cells.values()):
                raise DqError(
                    f"The harvest changed nothing: it would store {TOKEN_VARIABLE} in a table.",
                    advice="Have the generator list addresses that need no token.",
                )
    for row in found[0].rows:
        for name in ("data", "format"):
            if name in row.cells:
                row.cells.setdefault(column_key(source_column(name, settings)), row[name])
    return found
