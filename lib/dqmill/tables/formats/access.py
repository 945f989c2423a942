"""Access databases, from Access 2000 on."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from dqmill.tables import limits
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.formats import OpenFile
from dqmill.tables.formats.records import chosen_sheets, content_of, from_single, refusing_damage
from dqmill.tables.grid import Content
from dqmill.tables.options import Options


def parse_all(source: OpenFile, options: Options) -> Iterator[Content]:
    if not find_spec("pyopenvba"):
        raise UnreadableFileError(
            'An Access database needs an extra: run pip install ".[access]" in the dqmill clone.'
        )
    from pyopenvba import AccessDatabase

    whole = limits.held_whole(iter(lambda: source.stream.read(limits.MB), b""))
    with refusing_damage("Access database"):
        database = AccessDatabase(bytes(whole))
        for name in chosen_sheets(database.table_names(), options):
            table = database.table(name)
            names = list(table.column_names)
            records = _records(table)
            yield content_of("access", names, records, sheet=name)


def _records(table: Any) -> Iterator[list[object]]:
    names = list(table.column_names)
    singles = [column.name for column in table.columns if column.type_name == "Single"]
    for row in table.rows():
        row |= {name: from_single(row[name]) for name in singles if row[name] is not None}
        yield [row[name] for name in names]
