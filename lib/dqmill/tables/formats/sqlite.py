"""SQLite databases, GeoPackages among them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from dqmill.tables import limits
from dqmill.tables.formats import OpenFile
from dqmill.tables.formats.records import chosen_sheets, content_of, on_disk, refusing_damage
from dqmill.tables.grid import Content
from dqmill.tables.options import Options

# A view or a virtual table is a program, which need never end.
_TABLES = """
    SELECT name FROM sqlite_master
    WHERE type = 'table' AND rootpage > 0
      AND NOT (name GLOB 'sqlite_*' OR name GLOB 'gpkg_*' OR name GLOB 'rtree_*')
"""


def parse_all(source: OpenFile, options: Options) -> Iterator[Content]:
    with on_disk(source) as path, refusing_damage("SQLite database"):
        # Recent rows may lie in a log beside the file. With no log, leave none behind.
        logs = (path.with_name(f"{path.name}-{ending}") for ending in ("wal", "journal"))
        mode = "mode=ro" if any(log.exists() for log in logs) else "immutable=1"
        with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.ROW_BYTES)
            database.execute("PRAGMA trusted_schema = OFF")
            for table in chosen_sheets([name for (name,) in database.execute(_TABLES)], options):
                if encoding := options.encoding:
                    database.text_factory = lambda text: text.decode(encoding)
                quoted = table.replace('"', '""')
                rows = database.execute(f'SELECT * FROM "{quoted}"')
                names = [name for name, *_ in rows.description]
                yield content_of("sqlite", names, rows, sheet=table)
